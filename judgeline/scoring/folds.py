"""How a group makes one verdict and one score of its children's."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from judgeline.model.groups import Group, ScoreFold, VerdictFold
from judgeline.model.verdict import Verdict
from judgeline.scoring.points import rounded, snapped, tidied


class Failure(NamedTuple):
    verdict: Verdict
    ordinal: int | None
    """The test to blame. A grader can refuse a group in which no test failed."""


class GroupScore(NamedTuple):
    """How a test or a group ended."""

    failure: Failure | None
    """The failure behind the verdict, or None if the verdict is accepted."""
    score: float
    flaw: Failure | None
    """The first reason why not all its tests passed, even if a fold forgave it."""
    ran: bool = True

    @property
    def verdict(self) -> Verdict:
        return self.failure.verdict if self.failure else Verdict.ACCEPTED


_SEVERITY = {
    Verdict.RUNTIME_ERROR: 5,
    Verdict.MEMORY_LIMIT: 4,
    Verdict.TIME_LIMIT: 3,
    Verdict.OUTPUT_LIMIT: 2,
    Verdict.WRONG_ANSWER: 1,
}

SCORE_FOLDS: dict[ScoreFold, Callable[[Sequence[float]], float]] = {
    ScoreFold.SUM: lambda scores: tidied(math.fsum(scores)),
    ScoreFold.MIN: min,
    ScoreFold.MAX: max,
    # Scores are added in test order, as marathon platforms do. Newer Pythons' `sum` rounds
    # differently.
    ScoreFold.MEAN: lambda scores: reduce(operator.add, scores) / len(scores),
}


def fold_verdict(group: Group, children: Sequence[GroupScore]) -> Failure | None:
    failures = [child.failure for child in children if child.failure]
    any_accepted = len(failures) < len(children)
    if not failures or (group.accept_if_any_accepted and any_accepted):
        return None
    match group.verdict_fold:
        case VerdictFold.FIRST_ERROR:
            return failures[0]
        case VerdictFold.WORST_ERROR:
            return max(failures, key=lambda failure: _SEVERITY.get(failure.verdict, 0))
        case VerdictFold.ALWAYS_ACCEPT:
            return None
        case VerdictFold.PARTIAL_IF_ANY_PASSED:
            return Failure(Verdict.PARTIAL, failures[0].ordinal) if any_accepted else failures[0]


def fold_score(group: Group, children: Sequence[GroupScore], accepted: bool) -> float:
    if group.score_fold is ScoreFold.PASS_FAIL:
        return (group.max_score or 0) if accepted else 0
    if group.score_fold is ScoreFold.PRODUCT:
        whole = group.max_score
        if not (whole and children):
            return 0
        return tidied(whole * math.prod(child.score / whole for child in children))
    return SCORE_FOLDS[group.score_fold]([child.score for child in children]) if children else 0


def fold_maxima(group: Group, maxima: Sequence[float]) -> float:
    """Return the most that a group can score, which is when each child earns its maximum."""
    best = SCORE_FOLDS[group.score_fold](maxima)
    return rounded_for(group, snapped(best, round(best, 9)))


def maximum_of(group: Group) -> float | None:
    """Return the group's maximum, rounded as its score is."""
    return None if group.max_score is None else rounded_for(group, group.max_score)


def rounded_for(group: Group, score: float) -> float:
    return rounded(score, group.round_to_decimals, to_even=group.rounds_like_cms)


def can_forgive(group: Group) -> bool:
    """Return whether the group may be accepted although a child is not."""
    return bool(
        group.grader
        or group.accept_if_any_accepted
        or group.verdict_fold is VerdictFold.ALWAYS_ACCEPT
    )
