"""Runs the measured commands, each in a fresh process."""

import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    output: str


def analyze_command(recording: Path) -> list[str]:
    executable = Path(sys.executable).with_name("feedback-sweep")
    if not executable.exists():
        raise SystemExit(f"{executable} is missing: install the project into this environment.")
    return [str(executable), "analyze", str(recording), "--json"]


def script_command(name: str, *arguments: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(name)), *arguments]


def run(command: list[str]) -> Run:
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"`{shlex.join(command)}` exited with {result.returncode}:\n{result.stderr}")
    return Run(time.perf_counter() - started, result.stdout)
