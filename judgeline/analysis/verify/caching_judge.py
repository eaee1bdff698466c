"""Judging the jury's solutions without timing any of them twice.

One solution is judged under several time limits: a generous one to derive the limit, the limit
itself, and the safety margin beyond it. A run often tells how it would have ended under another
limit, and the test is then not run again. A solution that should be too slow is run with the margin
from the start, so that one run gives both its verdict and by how much it is too slow.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile

from judgeline.evaluation.parallel import OnOutcome
from judgeline.judge import Judge, RunOnCore
from judgeline.model.limits import LONGEST_LIMIT_MS, LimitOverride
from judgeline.model.outcome import Outcome, Step, TestOutcome
from judgeline.model.problem import Language, Problem
from judgeline.model.program import Program
from judgeline.model.result import Result
from judgeline.model.verdict import Verdict

_Runs = dict[int, TestOutcome]
"""The outcomes of one solution on one test, by the time limit that each had."""
_CHANGED_IN_EXCERPTS = {"limits", "same_as", "jury_score", "max_score"}


@dataclass(frozen=True)
class CachingJudge:
    """It serves one problem and its excerpts, which may differ only in their time limits."""

    judge: Judge
    slots: Callable[[], int] | None = None
    """How many of the judge's slots it may use at the moment. By default it uses all."""
    runs: defaultdict[Program, defaultdict[str, _Runs]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )

    def toolchain_of(self, program: Program) -> Language:
        return self.judge.catalog.get(program.language)

    def judge_entry(
        self,
        problem: Problem,
        program: Program,
        on_outcome: OnOutcome | None = None,
        *,
        margin: float = 1,
    ) -> Result:
        """Tests get `margin` times their limit until one needs more. The result is the same."""
        by_test = self.runs[program]
        runs = [by_test[t.model_dump_json(exclude=_CHANGED_IN_EXCERPTS)] for t in problem.tests]
        runner = _CachingRunner(problem, self.toolchain_of(program), runs, margin)
        return self.judge.judge_entry(
            problem, program, on_outcome, slots=self.slots, through=runner
        )


def with_margin(problem: Problem, language: Language, margin: float) -> Problem:
    """Multiply the time limit that each test has in this language."""
    tests = []
    for test in problem.tests:
        time_ms = min(round(problem.limits_for(test, language).time_ms * margin), LONGEST_LIMIT_MS)
        tests.append(test.replace(limits=(test.limits or LimitOverride()).replace(time_ms=time_ms)))
    return problem.replace(tests=tests)


def outcome_within(limit_ms: int, outcome: TestOutcome, had_ms: int) -> TestOutcome | None:
    """Return how a run that had `had_ms` would have ended under `limit_ms`, if that is certain."""
    if had_ms == limit_ms:
        return outcome
    if outcome.verdict is Verdict.TIME_LIMIT:
        is_too_slow = had_ms > limit_ms
    elif max(outcome.time_ms, outcome.wall_ms) <= limit_ms:
        # The wall time counts too, as a tighter limit might have stopped a program that sleeps.
        return outcome
    else:
        # Any other failure may have come before the limit or after it.
        is_too_slow = outcome.verdict is Verdict.ACCEPTED and outcome.time_ms > limit_ms
    if not is_too_slow:
        return None
    time_ms = min(outcome.time_ms, limit_ms)
    return TestOutcome(key=outcome.key, verdict=Verdict.TIME_LIMIT, time_ms=time_ms)


class _CachingRunner:
    """Stands between one judging and its slots. Steps that it leaves out are planned again."""

    def __init__(
        self, problem: Problem, language: Language, runs: Sequence[_Runs], margin: float
    ) -> None:
        self._problem, self._language, self._runs = problem, language, runs
        self._roomy = with_margin(problem, language, margin) if margin > 1 else problem

    def __call__(self, run: RunOnCore, steps: Sequence[Step]) -> Generator[Outcome, None, None]:
        if self._known(steps[0]):
            yield from filter(None, takewhile(bool, map(self._known, steps)))
            return
        problem = self._problem_for(steps[0])
        with closing(run(problem, steps)) as outcomes:
            for step in steps:
                if self._known(step) or self._problem_for(step) is not problem:
                    return
                if not isinstance(outcome := next(outcomes, None), TestOutcome):
                    yield from filter(None, [outcome])
                    return
                self._remember(problem, outcome)
                if not (known := self._known(step)):
                    return
                yield known

    def _known(self, step: Step) -> TestOutcome | None:
        if not isinstance(step, int):
            return None
        limit_ms = self._limit_ms(self._problem, step)
        for had_ms, outcome in list(self._runs[step - 1].items()):
            if known := outcome_within(limit_ms, outcome, had_ms):
                return known.replace(key=step)
        return None

    def _problem_for(self, step: Step) -> Problem:
        roomy = self._roomy
        is_new = isinstance(step, int) and self._limit_ms(roomy, step) not in self._runs[step - 1]
        return roomy if is_new else self._problem

    def _remember(self, problem: Problem, outcome: TestOutcome) -> None:
        self._runs[outcome.key - 1][self._limit_ms(problem, outcome.key)] = outcome
        if outcome.verdict is Verdict.TIME_LIMIT:
            self._roomy = self._problem

    def _limit_ms(self, problem: Problem, ordinal: int) -> int:
        return problem.limits_for(problem.test(ordinal), self._language).time_ms
