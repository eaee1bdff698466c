"""Deciding what to run next, or that the judging is over, as outcomes come in.

A result is defined by the one-slot run, which takes steps one at a time in tree order. `Replay`
follows that run as far as the known outcomes allow, and looks at no others. So neither the order of
outcomes, nor extra ones, nor the number of slots can change a result. Where the replay lacks an
outcome, `Lookahead` has the tests that may still be needed. Both go on from where they stood, so a
decision costs only as much as its new outcomes.
"""

from collections.abc import Iterable, Iterator

from judgeline.model.groups import Group
from judgeline.model.outcome import Outcome, Step, TestOutcome
from judgeline.model.problem import Language, Problem
from judgeline.model.result import Result
from judgeline.model.verdict import Verdict
from judgeline.scoring.lookahead import Lookahead
from judgeline.scoring.marks import Marks
from judgeline.scoring.replay import Faulted, Replay, borrowed_runs
from judgeline.scoring.results import ResultDraft, failed, skipped

_BYTES_OF_A_TEST = 48
_BYTES_OF_ANYTHING_ELSE = 300


class Scorer:
    def __init__(self, problem: Problem, language: Language | None = None) -> None:
        self.problem = problem
        self._borrowed = borrowed_runs(problem, language)
        self._marks = Marks(len(problem.tests))
        self._lookahead = Lookahead(problem, self._borrowed)
        self._replay = Replay(problem, self._marks, self._borrowed, self._lookahead.note_group)
        self._group_count = sum(1 for _ in problem.scoring.walk())
        self._missing: Step | None = None
        self._without_verdict: Result | None = None
        if not problem.tests:
            self._without_verdict = skipped(problem.skip_reason)
        elif not _has_a_test_that_counts(problem.scoring):
            self._without_verdict = skipped("None of the problem's tests counts towards a verdict.")
        self.add(())

    @property
    def is_done(self) -> bool:
        return self._missing is None

    @property
    def reached(self) -> tuple[int, int]:
        """How many tests are sure to be in the result, and how many of those have failed.

        One that was run ahead may not be in it.
        """
        return self._replay.test_count, self._replay.failure_count

    @property
    def size_bytes(self) -> int:
        """An estimate of its memory, without the problem's."""
        others = self._group_count + len(self._borrowed) + self._marks.unusual_count
        return len(self.problem.tests) * _BYTES_OF_A_TEST + others * _BYTES_OF_ANYTHING_ELSE

    def has(self, key: int | str) -> bool:
        return self._marks.has(key)

    def add(self, outcomes: Iterable[Outcome]) -> None:
        """Take in more outcomes. Of two for the same step, the first stands."""
        for outcome in outcomes:
            is_of_no_test = isinstance(outcome.key, int) and outcome.key > len(self.problem.tests)
            if is_of_no_test or self._marks.has(outcome.key):
                continue
            self._marks.add(outcome)
            if isinstance(outcome.key, int):
                passed = isinstance(outcome, TestOutcome) and outcome.verdict is Verdict.ACCEPTED
                self._lookahead.note_run(outcome.key, passed=passed)
        try:
            self._missing = None if self._without_verdict else self._replay.go_on()
        except Faulted as stop:
            self._missing = None
            self._without_verdict = failed(stop.fault.cause, stop.fault.message, stop.fault.private)

    def steps(self) -> Iterator[Step]:
        """Yield the steps that may be needed. The first surely is, and only it can be a grader."""
        if self._missing is None:
            return
        yield self._missing
        seen = {self._missing}
        for run in self._lookahead.wanted():
            if run not in seen:
                seen.add(run)
                yield run

    def needs(self, step: Step) -> bool:
        """Return whether `steps` would yield this one."""
        is_wanted = isinstance(step, int) and self._lookahead.wants(step)
        return step == self._missing or (is_wanted and not self.is_done)

    def ending(self) -> Result | ResultDraft:
        """Once it is done, return a result that has no tests, or else the draft of one that has."""
        assert self.is_done
        if self._without_verdict:
            return self._without_verdict
        replay = Replay(self.problem, self._marks, self._borrowed, keeps_tests=True)
        replay.go_on()
        return ResultDraft(self.problem, replay)

    def result(self, outcomes: Iterable[Outcome]) -> Result:
        """Once it is done, return the whole result. `outcomes` are those that it has taken in."""
        ending = self.ending()
        return ending if isinstance(ending, Result) else ending.whole(outcomes)


def _has_a_test_that_counts(group: Group) -> bool:
    return any(
        isinstance(child, int) or (child.counts and _has_a_test_that_counts(child))
        for child in group.children
    )
