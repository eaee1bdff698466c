"""Every way in which a result is made. All give the operator's full view."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from judgeline.model.evaluation import (
    AnyOutput,
    Checker,
    Communication,
    Compare,
    Interactor,
    JuryProtocol,
)
from judgeline.model.groups import Group
from judgeline.model.outcome import Outcome, TestOutcome
from judgeline.model.problem import Problem, Visibility
from judgeline.model.program import Rejection
from judgeline.model.result import BUILD_TIME_LIMIT, GroupResult, Result, Status, TestResult
from judgeline.model.verdict import Verdict
from judgeline.scoring.folds import GroupScore, maximum_of
from judgeline.scoring.points import falls_short, rounded
from judgeline.scoring.replay import ReachedTest, Replay
from judgeline.scoring.wording import all_passed, describe, headline, in_words, one_line


def skipped(reason: str) -> Result:
    return Result(status=Status.SKIPPED, detail=reason)


def failed(cause: str, message: str, private: str = "") -> Result:
    return Result(
        status=Status.INFRASTRUCTURE_FAILURE,
        cause=cause,
        detail=message,
        private_detail=private or None,
    )


def rejected(problem: Problem, rejection: Rejection) -> Result:
    verdict, detail = rejection.verdict, rejection.detail
    cause = BUILD_TIME_LIMIT if rejection.timed_out else None
    if stand_in := problem.precedence.rejection_verdict:
        # The verdict no longer tells the cause, so the detail must.
        cause = verdict
        last_line = one_line(rejection.log.strip().rpartition("\n")[2])
        quoted = "" if last_line in detail else f" ({last_line})"
        verdict, detail = stand_in, f"{in_words(verdict).capitalize()}: {detail}{quoted}"
    return Result(
        status=Status.JUDGED,
        verdict=verdict,
        detail=detail,
        cause=cause,
        # Where a failed test scores below zero, a program that does not build must not score
        # higher.
        score=min([0, *(test.failure_score for test in problem.tests)]),
        max_score=problem.scoring.max_score,
        compile_log=rejection.log,
        test_count=len(problem.tests),
    )


class ResultDraft:
    """The result of a replay that reached its end. Outcomes are filled in one at a time."""

    def __init__(self, problem: Problem, replay: Replay) -> None:
        self._problem, self._replay = problem, replay
        self._scored = replay.groups[problem.scoring.name]
        self._blamed = _test_to_blame(problem, self._scored, replay.tests)
        self._unfilled = defaultdict[int, list[int]](list)
        for place, test in enumerate(replay.tests):
            self._unfilled[test.run].append(place)
        self._blamed_test: TestResult | None = None
        self._cause: Verdict | None = None
        self._isolations: set[str | None] = set()
        self._time_ms: int | None = None
        self._memory_bytes: int | None = None

    @property
    def is_filled(self) -> bool:
        return not self._unfilled

    def fill(self, outcome: Outcome) -> Iterator[tuple[int, TestResult]]:
        """Yield each test that the outcome serves, with its place among the result's tests."""
        if not isinstance(outcome, TestOutcome):
            return
        for place in self._unfilled.pop(outcome.key, ()):
            test = _test_result(self._problem, self._replay.tests[place], outcome)
            if test.ordinal == self._blamed:
                self._blamed_test, self._cause = test, outcome.cause
            self._isolations.add(outcome.isolation)
            self._time_ms = highest((self._time_ms, test.time_ms))
            self._memory_bytes = highest((self._memory_bytes, test.memory_bytes))
            yield place, test

    def head(self) -> Result:
        """Return the result but for its tests."""
        assert self.is_filled
        root, *groups = self._problem.scoring.walk()
        result = Result(
            status=Status.JUDGED,
            verdict=_shown_verdict(root, self._scored),
            score=self._scored.score,
            max_score=root.max_score,
            time_ms=self._time_ms,
            memory_bytes=self._memory_bytes,
            groups=tuple(_group_result(group, self._replay.groups[group.name]) for group in groups),
            test_count=len(self._problem.tests),
            failed_test=self._blamed,
            cause=self._cause,
            isolation=", ".join(sorted(filter(None, self._isolations))) or None,
        )
        return result.replace(detail=self._detail(result))

    def whole(self, outcomes: Iterable[Outcome]) -> Result:
        tests = dict(placed for outcome in outcomes for placed in self.fill(outcome))
        return self.head().replace(tests=[tests[place] for place in range(len(tests))])

    def _detail(self, result: Result) -> str:
        if self._blamed_test:
            return describe(result, self._blamed_test)
        if self._problem.evaluation == Compare(rule=AnyOutput()):
            return "The program ran to its end. Its output is not checked."
        if result.verdict != Verdict.ACCEPTED or self._replay.failure_count:
            return headline(result)
        return all_passed(self._replay.test_count)


def highest(readings: Iterable[int | None]) -> int | None:
    return max((reading for reading in readings if reading is not None), default=None)


def _shown_verdict(group: Group, scored: GroupScore) -> Verdict:
    if scored.failure is None and falls_short(scored.score, maximum_of(group)):
        return Verdict.PARTIAL
    return scored.verdict


def _test_to_blame(problem: Problem, root: GroupScore, tests: list[ReachedTest]) -> int | None:
    """Choose the test behind the verdict, or else one that lost points, or else any that failed."""
    if root.failure:
        return root.failure.ordinal
    failures = [test for test in tests if not test.passed]
    suspects = [test for test in failures if test.counts]
    if _shown_verdict(problem.scoring, root) is Verdict.PARTIAL:
        suspects += (
            test
            for test in tests
            if test.counts and falls_short(test.score, problem.test(test.ordinal).max_score)
        )
    return next((test.ordinal for test in suspects + failures), None)


def _group_result(group: Group, scored: GroupScore) -> GroupResult:
    return GroupResult(
        name=group.name,
        verdict=_shown_verdict(group, scored) if scored.ran else None,
        score=scored.score,
        max_score=maximum_of(group),
    )


def _without_data(problem: Problem, outcome: TestOutcome) -> TestOutcome:
    """Remove withheld test data from an outcome.

    One that the first release stored holds the data, and a testlib message quotes it.
    """
    is_testlib = any(jury.protocol is JuryProtocol.TESTLIB for jury in problem.jury_programs)
    message = "" if is_testlib and outcome.message == outcome.jury_message else outcome.message
    return outcome.replace(input="", expected="", message=message)


def _test_result(problem: Problem, reached: ReachedTest, outcome: TestOutcome) -> TestResult:
    test, passed = problem.test(reached.ordinal), reached.passed
    partial = passed and falls_short(reached.score, test.max_score)
    if test.shown_on_failure and not passed:
        test = test.replace(visibility=Visibility.VISIBLE)
    visible = test.visibility is Visibility.VISIBLE
    if visible and problem.withholds_test_files and not test.example:
        outcome = _without_data(problem, outcome)
    message, jury_message = outcome.message, outcome.jury_message
    if visible and test.hint and not passed:
        message = f"{message}\nHint: {test.hint}".lstrip()
    if not visible and problem.test(outcome.key).visibility is Visibility.VISIBLE:
        # A message written for a visible duplicate may quote data, and so give this test away.
        message, jury_message = "", jury_message or message
    is_comment = (
        isinstance(problem.evaluation, Checker | Interactor | Communication)
        and outcome.verdict in (Verdict.ACCEPTED, Verdict.WRONG_ANSWER)
        and test.visibility is Visibility.SECRET
    )
    nothing = "" if visible else None
    return TestResult(
        ordinal=reached.ordinal,
        passed=passed,
        name=test.name,
        group=None if reached.group is problem.scoring else reached.group.name,
        visibility=test.visibility,
        verdict=Verdict.PARTIAL if partial else outcome.verdict,
        score=0 if reached.forfeited else rounded(reached.score, reached.decimals),
        max_score=None if test.max_score is None else rounded(test.max_score, reached.decimals),
        time_ms=outcome.time_ms,
        memory_bytes=outcome.memory_bytes,
        message=message,
        comment=message if message and is_comment else None,
        jury_message=jury_message or None,
        input=outcome.input or nothing,
        expected=outcome.expected or nothing,
        output=outcome.output or nothing,
        stderr=outcome.stderr or nothing,
        stdout=outcome.stdout,
        flagged=outcome.flagged or None,
    )
