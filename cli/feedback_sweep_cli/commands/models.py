"""`feedback-sweep models`: downloads the speech model, once."""

import sys
from argparse import Namespace

from feedback_sweep_cli import progress
from feedback_sweep_insight.models import fetch_models


def models(_: Namespace) -> int:
    try:
        fetch_models(progress.say)
    except Exception as error:  # The hub's client, its transport and the disk share no kind of error.
        print(f"feedback-sweep: the speech model could not be downloaded: {error}", file=sys.stderr)
        return 1
    progress.say("The models are ready")
    return 0
