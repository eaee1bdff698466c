"""Holding a solution to claims about subtasks, on no more tests than it takes to decide them.

An olympiad's jury keeps many solutions that are too slow for most subtasks, and judging one in
full costs a time limit for each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from judgeline.analysis.verify.caching_judge import CachingJudge
from judgeline.model.groups import ScoreFold
from judgeline.model.outcome import Outcome, TestOutcome
from judgeline.model.problem import JuryScore, Problem
from judgeline.model.program import Program
from judgeline.model.result import Result, Status, TestResult
from judgeline.model.solutions import SubtaskClaim
from judgeline.model.verdict import Verdict
from judgeline.scoring.advance import Done, advance
from judgeline.scoring.replay import borrowed_runs

_TESTS_PER_SLOT = 8
"""A test that earns only a part stops no judging, so the claims are looked at this often."""


@dataclass
class SubtaskCheck:
    problem: Problem
    program: Program
    judge: CachingJudge
    tests: dict[int, TestResult] = field(default_factory=dict)
    """The results of the runs so far, by ordinal. A shared test has only its first."""

    def __post_init__(self) -> None:
        self._toolchain = self.judge.toolchain_of(self.program)
        self._borrowed = borrowed_runs(self.problem, self._toolchain)
        self._groups = {group.name: group for group in self.problem.scoring.walk()}
        self._outcomes: dict[int | str, Outcome] = {}

    def decide(self, claims: Sequence[SubtaskClaim]) -> Result | None:
        """Run tests until every claim holds or one does not.

        Return a result only if no test could be run, as after a compilation error.
        """
        for claim in claims:
            while wanted := self._wanted(claim):
                result = self._run(wanted[: _TESTS_PER_SLOT * self.judge.judge.slots])
                if result.status is not Status.JUDGED or not result.tests:
                    return result
            if self.unmet(claim):
                break
        return None

    def unmet(self, claim: SubtaskClaim) -> str | None:
        """Say how the tests that were run disprove a claim, if they do."""
        if self._wanted(claim):
            return None
        place = _in_words(claim.subtasks)
        if not claim.some_test_gets:
            odd = next(iter(self._not_accepted(claim)), None)
            return f"{odd.name} gets {odd.verdict}{place}" if odd else None
        if not self._is_shown(claim):
            if not (others := self._not_accepted(claim)):
                return f"every test{place} is accepted"
            wanted, odd = " or ".join(claim.some_test_gets), others[0]
            return f"no test{place} gets {wanted}, but {odd.name} gets {odd.verdict}"
        return (
            f"it scores nothing{place}" if claim.earns_points and not self._earns(claim) else None
        )

    def verdict(self, claims: Sequence[SubtaskClaim]) -> str:
        """Return the verdict that bears out the last such claim, or else the first that failed."""
        failed = [test.verdict for _, test in sorted(self.tests.items()) if _falls_short(test)]
        for claim in reversed(claims):
            if claim.earns_points and not self.unmet(claim) and not self._wanted(claim):
                return Verdict.PARTIAL
            for test in self._not_accepted(claim):
                if test.verdict in claim.some_test_gets:
                    return test.verdict or ""
        return next(filter(None, failed), Verdict.ACCEPTED)

    def score(self) -> float | None:
        """Return the score, if the tests that were run happen to decide it."""
        decision = advance(self.problem, self._outcomes, self._toolchain)
        return decision.result.score if isinstance(decision, Done) else None

    def _wanted(self, claim: SubtaskClaim) -> list[int]:
        """Return the tests to run next, or none once the claim is decided."""
        units = list(self._units(claim))
        if not claim.some_test_gets:
            units = [] if self._not_accepted(claim) else units
        elif claim.earns_points and not self._earns(claim):
            units = [unit for unit in units if not self._has_failed(unit)]
        elif self._is_shown(claim):
            units = []
        else:
            # A subtask that has failed in another way is likely to go on doing so.
            units.sort(key=self._has_failed)
        return list(dict.fromkeys(n for unit in units for n in unit if n not in self.tests))

    def _units(self, claim: SubtaskClaim) -> Iterator[list[int]]:
        """Yield each set of runs that earns its points only if none of them fails."""
        for name in claim.subtasks:
            group = self._groups[name]
            runs = [self._borrowed.get(ordinal, ordinal) for ordinal in group.ordinals()]
            yield from ([run] for run in runs) if group.score_fold is ScoreFold.SUM else [runs]

    def _has_failed(self, unit: Sequence[int]) -> bool:
        return any(not self.tests[n].passed for n in unit if n in self.tests)

    def _earns(self, claim: SubtaskClaim) -> bool:
        units = self._units(claim)
        return any(all(n in self.tests and self.tests[n].passed for n in unit) for unit in units)

    def _is_shown(self, claim: SubtaskClaim) -> bool:
        return any(test.verdict in claim.some_test_gets for test in self._not_accepted(claim))

    def _not_accepted(self, claim: SubtaskClaim) -> list[TestResult]:
        known = (self.tests[n] for unit in self._units(claim) for n in unit if n in self.tests)
        return list(filter(_falls_short, known))

    def _run(self, ordinals: Sequence[int]) -> Result:
        excerpt = self.problem.excerpt(ordinals, stop_on_failure=True)
        # Each test is worth a point, so that a part of it shows even where its subtask has none.
        tests = [test.replace(max_score=1, jury_score=JuryScore.OPTIONAL) for test in excerpt.tests]

        def remember(outcome: Outcome) -> None:
            if isinstance(outcome, TestOutcome):
                ordinal = ordinals[outcome.key - 1]
                self._outcomes[ordinal] = outcome.replace(key=ordinal)

        result = self.judge.judge_entry(excerpt.replace(tests=tests), self.program, remember)
        self.tests |= {ordinals[test.ordinal - 1]: test for test in result.tests}
        return result


def _falls_short(test: TestResult) -> bool:
    return test.verdict != Verdict.ACCEPTED


def _in_words(subtasks: Sequence[str]) -> str:
    if not any(subtasks):
        return ""
    return f" in subtask{'s' * (len(subtasks) > 1)} {', '.join(subtasks)}"
