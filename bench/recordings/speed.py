"""Times the `analyze` command against a bare decode of the same file."""

import json
from pathlib import Path
from statistics import median

from bench.recordings.processes import analyze_command, run, script_command
from bench.recordings.report import Report, Row

ROUNDS = 3
MAX_RATIO = 3


def measure_speed(report: Report, sample: Path) -> None:
    decodes, analyses = [], []
    # Interleaved, so that other load on the machine slows both alike.
    for _ in range(ROUNDS):
        decodes.append(run(script_command("bare_decode.py", str(sample))))
        analyses.append(run(analyze_command(sample)))
    analysis = median(each.seconds for each in analyses)
    process = median(each.seconds for each in decodes)
    decode_alone = median(float(each.output) for each in decodes)

    def ratio(baseline: float) -> str:
        return f"{analysis / baseline:.2f}x ({analysis:.1f} s / {baseline:.1f} s)"

    report.rows += [
        Row("analyze / bare decode", ratio(process), f"<= {MAX_RATIO}x", analysis <= MAX_RATIO * process),
        Row("  without the decoder's start-up", ratio(decode_alone)),
    ]
    if any(json.loads(each.output).get("partial") for each in analyses):
        report.rows.append(Row("  timed finding", "partial", "complete", passed=False))
