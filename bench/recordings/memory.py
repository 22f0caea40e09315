"""Measures the `analyze` command's peak memory, at the sample's length and at ten times that."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.recordings.clips.repeat import write_repeated
from bench.recordings.processes import analyze_command, run, script_command
from bench.recordings.report import Report, Row

REPETITIONS = 10
MAX_BYTES = 1_000_000_000


def measure_memory(report: Report, sample: Path) -> None:
    report.rows.append(_peak("peak memory", sample))
    with TemporaryDirectory() as scratch:
        repeated = Path(scratch, f"repeated{sample.suffix}")
        write_repeated(sample, repeated, REPETITIONS)
        report.rows.append(_peak(f"peak memory at {REPETITIONS}x the length", repeated))


def _peak(measure: str, recording: Path) -> Row:
    output = run(script_command("peak_rss.py", *analyze_command(recording))).output
    finding, _, peak = output.rstrip().rpartition("\n")
    # Stopping early says nothing about the memory that the whole recording needs.
    is_partial = bool(json.loads(finding).get("partial"))
    value = f"{int(peak) / 1e6:.0f} MB{' (partial finding)' * is_partial}"
    return Row(measure, value, f"< {MAX_BYTES / 1e9:g} GB", int(peak) < MAX_BYTES and not is_partial)
