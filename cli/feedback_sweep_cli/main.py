"""The `feedback-sweep` command."""

import importlib
import io
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

_STATUSES = "exit status: 0 completed, 1 failed, 2 usage, config or setup needed, 3 partial, 4 aborted-locked"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    if arguments is None:
        signal.signal(signal.SIGINT, _interrupted)
    # Imported late, so that `--help` does not wait for boto3 and moto.
    command = importlib.import_module(f"feedback_sweep_cli.commands.{options.command}")
    try:
        status: int = getattr(command, options.command)(options)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    return status


def _interrupted(*_: object) -> None:
    """Stop dead. Unwinding would leave handlers marking items on the engine's threads."""
    os.write(2, b"\nfeedback-sweep: interrupted. Nothing is lost; the next run carries on.\n")
    os._exit(128 + signal.SIGINT)


def _parse(arguments: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="feedback-sweep", description="Turns customers' reports into one rolling plan.")
    parser.add_argument("--version", action="version", version=version("feedback-sweep"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="watch three sweeps against local stand-ins")
    demo.add_argument("--dir", type=Path, help="a new or empty directory for the demo's repository")

    run = commands.add_parser("run", help="sweep once", epilog=_STATUSES)
    run.add_argument(
        "tokens", nargs="*", metavar="TOKEN", help="mode:non-interactive, mode:headless, setup or reconfigure"
    )
    run.add_argument("--json", action="store_true", help="print the report as one JSON document")

    approve = commands.add_parser("approve", help="release a batch that the circuit breaker held")
    approve.add_argument("source", metavar="SOURCE", help="the source's id")

    analyze = commands.add_parser("analyze", help="watch and listen to one recording, screenshot or log")
    analyze.add_argument("file", type=Path, metavar="FILE")
    analyze.add_argument("--sensitive", action="store_true", help="give times and counts, and quote nothing")
    analyze.add_argument("--json", action="store_true", help="print the finding as one JSON document")

    commands.add_parser("models", help="download the speech model, once")

    for command in (run, approve):
        where = command.add_mutually_exclusive_group()
        where.add_argument("--repo", type=Path, metavar="DIR", help="a checkout (default: the current one)")
        where.add_argument("--stack", metavar="NAME", help="a deployed stack")

    options, rest = parser.parse_known_args(arguments)
    # Tokens may stand on either side of a flag, which argparse's own positionals may not.
    if rest and (options.command != "run" or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if options.command == "run":
        options.tokens += rest
    return options
