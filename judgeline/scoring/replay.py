"""Replaying the one-slot run from known outcomes, and finding duplicate tests that share a run."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

from judgeline.model.groups import Group
from judgeline.model.outcome import Fault, Grade, Grading, Step
from judgeline.model.problem import Language, Problem, Test, Visibility
from judgeline.model.submission_spec import AnswersSpec
from judgeline.model.verdict import Verdict
from judgeline.scoring.folds import Failure, GroupScore, fold_score, fold_verdict, rounded_for
from judgeline.scoring.marks import Mark, Marks
from judgeline.scoring.points import BadScore, earned, snapped, within_reason

# This lists what does not affect a run, so that a new field keeps tests apart until someone adds
# it.
_SCORING_AND_LABELS = {"name", "visibility", "max_score", "failure_score", "jury_score", "same_as"}
_what_decides_the_run = attrgetter(*(Test.model_fields.keys() - _SCORING_AND_LABELS - {"limits"}))


@dataclass
class Faulted(Exception):
    """The run ends here, without a verdict."""

    fault: Fault


@dataclass(slots=True)
class ReachedTest:
    ordinal: int
    run: int
    """The ordinal of the test whose run serves it."""
    passed: bool
    score: float
    group: Group
    counts: bool
    decimals: int | None
    forfeited: bool = False
    """Whether another test's failure zeroed this one's score."""


class Replay:
    """The run is a generator, which yields each step whose outcome is missing until it is there."""

    def __init__(
        self,
        problem: Problem,
        marks: Marks,
        borrowed: Mapping[int, int],
        on_group: Callable[[str, GroupScore], None] = lambda *_: None,
        *,
        keeps_tests: bool = False,
    ) -> None:
        self._problem, self._marks, self._borrowed = problem, marks, borrowed
        self._on_group, self._keeps_tests = on_group, keeps_tests
        self.test_count = self.failure_count = 0
        self.tests: list[ReachedTest] = []
        """It stays empty without `keeps_tests`."""
        self.groups: dict[str, GroupScore] = {}
        """The groups that have ended or were skipped, by name."""
        self._run = self._settle(problem.scoring, counts=True, decimals=None)

    def go_on(self) -> Step | None:
        """Return the step that the run needs next, or None at its end. It may raise `Faulted`."""
        return next(self._run, None)

    def _settle(
        self, group: Group, counts: bool, decimals: int | None
    ) -> Generator[Step, None, GroupScore]:
        for name in group.requires:
            if unmet := self.groups[name].flaw:
                self._pass_over([group], unmet)
                return self.groups[group.name]
        if group.round_to_decimals is not None and not group.rounds_like_cms:
            decimals = group.round_to_decimals
        first_test = len(self.tests)
        folded: list[GroupScore] = []
        flaw = None
        for index, child in enumerate(group.children):
            if isinstance(child, int):
                run = self._borrowed.get(child, child)
                while (mark := self._marks.of_test(run)) is None:
                    yield run
                scored = self._settle_test(child, mark)
                if self._keeps_tests:
                    passed, score = scored.failure is None, scored.score
                    self.tests.append(
                        ReachedTest(child, run, passed, score, group, counts, decimals)
                    )
            else:
                scored = yield from self._settle(child, counts and child.counts, decimals)
            flaw = flaw or scored.flaw
            if isinstance(child, int) or child.counts:
                # Most tests end like the one before, and then share its record.
                folded.append(folded[-1] if folded and folded[-1] == scored else scored)
                if scored.failure and group.stop_on_failure:
                    if rest := group.children[index + 1 :]:
                        self._pass_over(rest, scored.failure)
                        flaw = flaw or scored.failure
                    break

        failure, score = yield from self._fold(group, folded)
        if group.zero_on_failure and any(child.failure for child in folded):
            score = 0
            for test in self.tests[first_test:]:
                test.forfeited = True
        score = rounded_for(group, snapped(score, group.max_score))
        self._end(group, GroupScore(failure, score, flaw))
        return self.groups[group.name]

    def _settle_test(self, ordinal: int, mark: Mark | Fault) -> GroupScore:
        if isinstance(mark, Fault):
            raise Faulted(mark)
        test = self._problem.test(ordinal)
        try:
            score = earned(test, mark)
        except BadScore as error:
            raise _broken(ordinal, "checker", f"On test {test.name} it {error}.") from error
        failure = None if mark.verdict is Verdict.ACCEPTED else Failure(mark.verdict, ordinal)
        self.test_count += 1
        self.failure_count += failure is not None
        return GroupScore(failure, score, failure)

    def _fold(
        self, group: Group, children: Sequence[GroupScore]
    ) -> Generator[Step, None, tuple[Failure | None, float]]:
        if group.grader is None:
            failure = fold_verdict(group, children)
            return failure, fold_score(group, children, accepted=failure is None)
        lines = tuple((child.verdict, child.score) for child in children)
        grading = Grading(group=group.name, children=lines)
        while (grade := self._marks.of_group(group.name)) is None:
            yield grading
        if not isinstance(grade, Grade):
            raise Faulted(grade)
        try:
            score = within_reason(grade.score)
        except BadScore as error:
            raise _broken(group.name, "grader", f"For group {group.name} it {error}.") from error
        if grade.verdict is Verdict.ACCEPTED:
            return None, score
        alike = (child.failure for child in children if child.verdict is grade.verdict)
        return next(alike, Failure(grade.verdict, None)), score

    def _pass_over(self, children: Iterable[int | Group], reason: Failure) -> None:
        # The reason stands in for a verdict, so that no parent takes what never ran as accepted.
        for child in children:
            if isinstance(child, Group):
                for group in child.walk():
                    self._end(group, GroupScore(reason, 0, reason, ran=False))

    def _end(self, group: Group, scored: GroupScore) -> None:
        self.groups[group.name] = scored
        self._on_group(group.name, scored)


def _broken(key: int | str, role: str, private: str) -> Faulted:
    message = f"The problem's {role} broke the rules for scores."
    return Faulted(Fault(key=key, cause=f"broken_{role}", message=message, private=private))


def borrowed_runs(problem: Problem, language: Language | None) -> dict[int, int]:
    """Map each duplicate test to the earlier test whose run serves it too.

    That run is made whenever either test is reached, even if the earlier one is skipped.
    """
    if isinstance(problem.takes, AnswersSpec):
        return {}
    borrowed: dict[int, int] = {}
    lenders: dict[int, list[int]] = {}
    for ordinal, test in enumerate(problem.tests, start=1):
        if test.same_as is None or not 1 <= test.same_as < ordinal:
            continue
        family = lenders[ordinal] = lenders.setdefault(test.same_as, [test.same_as])
        for lender in family:
            if _serves(problem, problem.test(lender), test, language):
                borrowed[ordinal] = lender
                break
        else:
            family.append(ordinal)
    return borrowed


def _serves(problem: Problem, lender: Test, test: Test, language: Language | None) -> bool:
    # Only a visible test's run keeps the excerpts that a visible test shows.
    if test.visibility is Visibility.VISIBLE and lender.visibility is not Visibility.VISIBLE:
        return False
    if lender.limits != test.limits and (
        language is None
        or problem.limits_for(lender, language) != problem.limits_for(test, language)
    ):
        return False
    return bool(_what_decides_the_run(lender) == _what_decides_the_run(test))
