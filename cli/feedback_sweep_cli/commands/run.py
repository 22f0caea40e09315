"""`feedback-sweep run`: one sweep."""

import json
import sys
from argparse import Namespace

from botocore.exceptions import BotoCoreError, ClientError

from feedback_sweep.model.errors import ConfigError
from feedback_sweep.model.report import Report
from feedback_sweep.model.routing import Arguments
from feedback_sweep.model.run import Outcome
from feedback_sweep.render.summary import render_summary
from feedback_sweep_cli.findings import with_findings
from feedback_sweep_cli.targets import target_of

EXIT_STATUS = {
    Outcome.COMPLETED: 0,
    Outcome.FAILED: 1,
    Outcome.INVALID_CONFIG: 2,
    Outcome.NEEDS_SETUP: 2,
    Outcome.PARTIAL: 3,
    Outcome.ABORTED_LOCKED: 4,
}


def run(options: Namespace) -> int:
    try:
        Arguments.parse(options.tokens)
        target = target_of(options.repo, options.stack)
        report = with_findings(target.sweep(options.tokens), target.table())
    except ConfigError as error:
        report = Report(outcome=Outcome.INVALID_CONFIG, notes=[str(error)])
    except (BotoCoreError, ClientError, OSError) as error:
        report = Report(outcome=Outcome.FAILED, notes=[str(error)])
    status = EXIT_STATUS[report.outcome]
    if status == EXIT_STATUS[Outcome.INVALID_CONFIG]:
        print("feedback-sweep: " + "\n".join(report.notes), file=sys.stderr)
    elif not options.json:
        print(render_summary(report))
    if options.json:
        print(json.dumps(report.model_dump(mode="json"), indent=2))
    return status
