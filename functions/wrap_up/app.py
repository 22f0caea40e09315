"""Commits, records the run, releases the lease and reports."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedback_sweep.model.payloads import Ending
from feedback_sweep.model.report import Report
from feedback_sweep.observability import count_run
from feedback_sweep.phases.wrap_up import wrap_up
from feedback_sweep.runtime import Event, open_home, task


@task
def handler(event: Event, context: LambdaContext) -> Report:
    ending = Ending.model_validate(event)
    report = wrap_up(ending, open_home(ending.execution))
    count_run(report)
    return report
