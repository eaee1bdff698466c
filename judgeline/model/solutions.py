"""The jury's own solutions, and what the package expects of them."""

from pydantic import Field

from judgeline.model.base import Frozen, is_unset
from judgeline.model.program import Program
from judgeline.model.verdict import Verdict


class Expectation(Frozen):
    """One claim about a solution's result. A field left empty claims nothing."""

    overall: tuple[Verdict, ...] = ()
    """The result's verdict is one of these."""
    permitted: tuple[Verdict, ...] = ()
    """Every test that is run gets one of these."""
    required: tuple[Verdict, ...] = ()
    """Some test gets one of these."""
    message: str = ""
    """The jury program says this, among other things, on some test."""
    tests: tuple[int, ...] | None = None
    """The ordinals of the tests that the last three fields cover. None covers all."""
    score: tuple[float, float] | None = None
    """The least and the greatest score, both included."""
    partial_score: bool = False
    """The result earns something, but not everything."""
    group: str | None = None
    """The group whose `score` is meant. None means the whole result's."""


class SubtaskClaim(Frozen):
    """One claim about a solution on some subtasks. A test that earns only a part is `partial`."""

    subtasks: tuple[str, ...]
    """The names of groups that hold nothing but tests."""
    some_test_gets: tuple[Verdict, ...] = ()
    """If it is empty, the claim is that every test is accepted in full."""
    earns_points: bool = False
    """Whether the solution must also score above 0 there."""


MODEL_SOLUTION = "model_solution"
"""What is `expected` of the solution that makes an olympiad task's answers."""
ACCEPTED = Expectation(overall=(Verdict.ACCEPTED,))
WE_LACK = "we lack"
"""A `skip_reason` starts with these words if the solution's language is to blame.

Stored packages hold these words and those of `OPT_IN_LANGUAGE`, so neither may be reworded.
"""
LACKED_LANGUAGE = f"{WE_LACK} its language"
OPT_IN_LANGUAGE = "its language is opt-in, and a package's solutions in those are not run"


class JurySolution(Frozen):
    path: str
    program: Program | None
    """The program is None if it cannot be run, and `skip_reason` then says why."""
    faster_program: Program | None = None
    """The same source on a faster runtime, which the jury may have used. It gets a second try."""
    skip_reason: str = LACKED_LANGUAGE
    expected: str = "accepted"
    """What the package expects, in the package's own word."""
    expectations: tuple[Expectation, ...] = (ACCEPTED,)
    """All of these must hold."""
    subtask_claims: tuple[SubtaskClaim, ...] = Field(default=(), exclude_if=is_unset)
    """These stand in the place of `expectations`, and no test is run that cannot decide one."""
    timed_tests: tuple[int, ...] | None = ()
    """The tests on which the solution must not time out, and so sets a derived limit.

    None means all.
    """

    @property
    def must_pass(self) -> bool:
        return any(
            claim.tests is None and (Verdict.ACCEPTED,) in (claim.overall, claim.permitted)
            for claim in self.expectations
        )

    @property
    def is_broken(self) -> bool:
        """Whether it cannot be run through a fault of the package, and not for its language."""
        return self.program is None and not self.skip_reason.startswith((WE_LACK, OPT_IN_LANGUAGE))

    @property
    def is_timed(self) -> bool:
        return self.program is not None and self.timed_tests != ()


class TimeLimitRule(Frozen):
    """The limit is the slowest timed run times `multiplier`, rounded up to `resolution_ms`."""

    multiplier: float = Field(gt=0)
    resolution_ms: int = Field(ge=1)
    stands_for: str | None = Field(default=None, exclude_if=is_unset)
    """The setting that the package lacks, as `file: key`, unless it is that of a Kattis package."""
