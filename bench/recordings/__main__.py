"""Measures the analyzer's accuracy, speed and memory. Exits with 1 when a target is missed."""

import argparse
import sys
from pathlib import Path

from bench.recordings.accuracy import measure_accuracy
from bench.recordings.clips.cache import accuracy_clips, sample_clip
from bench.recordings.memory import measure_memory
from bench.recordings.report import Report
from bench.recordings.speed import measure_speed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.recordings", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="which clips to generate (default: 0)")
    parser.add_argument("--only", choices=("accuracy", "speed", "memory"))
    parser.add_argument(
        "--sample", type=Path, metavar="FILE", help="for speed and memory (default: a generated minute)"
    )
    options = parser.parse_args()
    if options.sample and not options.sample.is_file():
        parser.error(f"no such file: {options.sample}")

    report = Report()
    try:
        if options.only in (None, "accuracy"):
            # Imported late: speed and memory run the analyzer only in other processes.
            from feedback_sweep_insight.analyzer import analyze_file

            measure_accuracy(report, accuracy_clips(options.seed), analyze_file)
        for name, measure in (("speed", measure_speed), ("memory", measure_memory)):
            if options.only in (None, name):
                sample = options.sample or sample_clip(options.seed)
                print(f"Measuring {name}...", file=sys.stderr)
                measure(report, sample)
    finally:
        # A later measure that stops the run does not cost the earlier results.
        if report.rows:
            print(report)
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
