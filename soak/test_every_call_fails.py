"""Fails every outside call of a run in turn. FAULTS, a regular expression, picks cases by name."""

import os
import re
from collections import Counter

import pytest

from tests.faults.attended_trials import QuestionsTrial, RollbackTrial
from tests.faults.trial import Trial, cases, on_trial

pytestmark = pytest.mark.usefixtures("embedding_model")


@pytest.fixture(params=[Trial, QuestionsTrial, RollbackTrial], ids=["unattended", "questions", "rollback"])
def trial(world, clock, request):
    with on_trial(world, clock, request.param) as started:
        yield started


def _urgency(case):
    """So that a run that is cut short has done the most telling cases."""
    call, when = case
    return () if call.is_write else (when == "after", call.service in ("dynamodb", "sqlite"))


def test_whichever_call_fails_the_result_is_the_same(trial):
    matrix = cases(filter(trial.disturbs, trial.made))
    outcomes, failures = Counter(), []
    for call, when in sorted(matrix, key=_urgency):
        if re.search(os.environ.get("FAULTS", ""), name := f"{call}.{when}"):
            try:
                outcome = trial.fail(call, when).outcome.value
            except AssertionError as error:
                outcome = "WRONG"
                failures.append(name)
                print(f"{name}: {str(error)[:900]}")
            outcomes[outcome] += 1
            print(f"{name} {outcome}", flush=True)
    print(f"{outcomes.total()} of {len(matrix)} cases: {dict(outcomes)}")
    assert (failures, bool(outcomes)) == ([], True)


def test_if_every_event_comes_twice_the_result_is_the_same(trial):
    trial.repeat_every_event()
