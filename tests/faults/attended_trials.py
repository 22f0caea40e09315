"""Trials of the runs that a person starts: one that asks questions, and a rollback."""

import re
from contextlib import contextmanager

from tests.faults.scenario import make_a_run_to_regret, raise_two_questions
from tests.faults.trial import Trial
from tests.support.person import AT_A_TERMINAL, Person

_ANSWERS = {"breaker:slack": {"choice": "approve"}, "claims": {"choice": "accept"}}


class _FromTheStart(Trial):
    """Its phases loop, so a case cannot begin at one of them."""

    functions = ()

    def disturbs(self, call):
        return call.function in self.functions and super().disturbs(call)

    @contextmanager
    def _from(self, _):
        self.start.restore()
        yield


class QuestionsTrial(_FromTheStart):
    """The person comes back for every run, and gives the same answers."""

    functions = ("Breaker", "Ask", "Decide")

    def __init__(self, *arguments):
        super().__init__(*arguments)
        # The accepted claim is proven by the run after the one that asks.
        self._run()
        self.expected, self.expected_marks = self._result(), dict(self.calls.marks)

    def _set_the_scene(self):
        return raise_two_questions(self.world, self._clock)

    def _run(self):
        return self.world.sweep(AT_A_TERMINAL, Person(self.world, _ANSWERS))

    def _timeless(self, value):
        """Which of a run's questions it was does not matter either."""
        return re.sub(r"later/\d", "later", super()._timeless(value))


class RollbackTrial(_FromTheStart):
    """As its summary tells them to, the person runs a rollback again until it has completed."""

    functions = ("Rollback", "WrapUp")

    def _set_the_scene(self):
        self._regretted, fix = make_a_run_to_regret(self.world, self._clock)
        return fix

    def _run(self):
        self._last = self.world.roll_back(self._regretted)
        return self._last

    def check(self):
        if self._last.outcome != "completed" or self.world.table.lease():  # The next run of any kind reclaims it.
            self._run()
            is_done = any("has been rolled back already" in note for note in self._last.notes)
            assert self._last.outcome == "completed" or is_done, self._last.notes
        self._assert_as_undisturbed()
