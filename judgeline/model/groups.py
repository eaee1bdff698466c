"""The tree that folds tests into a score and a verdict."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Self

from pydantic import Field

from judgeline.model.base import Frozen, is_unset
from judgeline.model.evaluation import JuryProgram


class ScoreFold(StrEnum):
    SUM = "sum"
    MIN = "min"
    MAX = "max"
    MEAN = "mean"
    PRODUCT = "product"
    """Each child's share of the group's `max_score` multiplies that maximum."""
    PASS_FAIL = "pass_fail"
    """The score is the group's `max_score` if the group is accepted, and 0 otherwise."""


class VerdictFold(StrEnum):
    FIRST_ERROR = "first_error"
    WORST_ERROR = "worst_error"
    ALWAYS_ACCEPT = "always_accept"
    PARTIAL_IF_ANY_PASSED = "partial_if_any_passed"


class Grader(Frozen):
    """A jury program that replaces a group's folds."""

    program: JuryProgram
    arguments: tuple[str, ...] = ()


class Group(Frozen):
    name: str
    """The name is unique in its problem. The root's name is not shown."""
    children: "tuple[int | Group, ...]"
    """Subgroups and test ordinals, in the order in which they are judged."""
    max_score: float | None
    """The maximum is None if the score has no ceiling, or if lower is better."""
    score_fold: ScoreFold = ScoreFold.SUM
    verdict_fold: VerdictFold = VerdictFold.FIRST_ERROR
    accept_if_any_accepted: bool = False
    stop_on_failure: bool = False
    zero_on_failure: bool = False
    """Whether one failure zeroes the score of the group, and of each of its tests."""
    requires: tuple[str, ...] = ()
    """Earlier groups whose tests must all pass, or this one scores 0 and is not run."""
    counts: bool = True
    """This is false for a group that is run and shown, but left out of its parent's folds."""
    round_to_decimals: int | None = None
    """The group's score and its tests' shown scores are rounded so, halves away from zero."""
    rounds_like_cms: bool = Field(default=False, exclude_if=is_unset)
    """Whether only the group's own score is rounded instead, and halves go to the even digit."""
    grader: Grader | None = None

    @classmethod
    def pass_fail(cls, name: str, test_count: int) -> Self:
        """Make a root group that earns 100 if every test passes, and stops at the first failure."""
        children, fold = tuple(range(1, test_count + 1)), ScoreFold.PASS_FAIL
        return cls(
            name=name, children=children, max_score=100, score_fold=fold, stop_on_failure=True
        )

    def walk(self) -> Iterator["Group"]:
        """Yield this group and all below it, parents first."""
        yield self
        for child in self.children:
            if isinstance(child, Group):
                yield from child.walk()

    def ordinals(self) -> Iterator[int]:
        for child in self.children:
            if isinstance(child, Group):
                yield from child.ordinals()
            else:
                yield child
