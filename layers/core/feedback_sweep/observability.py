"""Logs and metrics. Both carry ids and counts, never customers' text."""

import sys
from collections.abc import Mapping

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from feedback_sweep.model.report import Counts, Report
from feedback_sweep.model.run import Outcome

SERVICE = "feedback-sweep"

logger = Logger(service=SERVICE, stream=sys.stderr)


def count_run(report: Report) -> None:
    totals = {name: sum(getattr(counts, name) for counts in report.counts.values()) for name in Counts.model_fields}
    _emit(
        {
            "Runs": 1,
            "RunsPartial": int(report.outcome == Outcome.PARTIAL),
            "RunsFailed": int(report.outcome in (Outcome.FAILED, Outcome.INVALID_CONFIG)),
            "RunsLocked": int(report.outcome == Outcome.ABORTED_LOCKED),
            **{f"Items{name.title().replace('_', '')}": total for name, total in totals.items() if report.counts},
        }
    )


def _emit(values: Mapping[str, int]) -> None:
    # Ephemeral, because handlers share a process when the state machine runs in a checkout.
    metrics = EphemeralMetrics(namespace="FeedbackSweep", service=SERVICE)
    for name, value in values.items():
        metrics.add_metric(name, MetricUnit.Count, value)
    metrics.flush_metrics()
