"""Released names, kept for programs that import them from here. `feedback-sweep approve` itself is in `operate`."""

from argparse import Namespace

from feedback_sweep.operating.desk import approve_held
from feedback_sweep_cli.commands.operate import operate
from feedback_sweep_cli.outcome import explaining_errors

__all__ = ["approve", "approve_held"]


def approve(options: Namespace) -> int:
    return explaining_errors(operate, Namespace(**vars(options) | {"command": "approve", "words": [options.source]}))
