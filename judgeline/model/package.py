"""A loaded package: the problem, and what its author shipped beside it."""

from enum import StrEnum

from pydantic import AwareDatetime, Field

from judgeline.model.base import MIB, Frozen, is_unset
from judgeline.model.files import Blob
from judgeline.model.problem import Problem
from judgeline.model.solutions import JurySolution, TimeLimitRule
from judgeline.model.submission_spec import AnswersSpec, ProgramSpec
from judgeline.model.validators import InputValidator

MAIN_PHASE = "main"


class SuggestionRule(Frozen):
    """A suggested limit is `measured * factor + add`, rounded up to a multiple of `round_to`."""

    factor: float = Field(default=1, gt=0)
    add: float = Field(default=0, ge=0)
    round_to: float = Field(default=0, ge=0)


class Calibration(Frozen):
    time_ms: SuggestionRule = SuggestionRule(factor=3, round_to=100)
    memory_bytes: SuggestionRule = SuggestionRule(add=16 * MIB, round_to=MIB)


class Generator(Frozen):
    """Python source that defines `SIZES` and `generate(n)`."""

    source: Blob
    expected_complexity: str | None = None


class Direction(StrEnum):
    MAXIMIZE = "MAXIMIZE"
    MINIMIZE = "MINIMIZE"


class Ranking(Frozen):
    """How a marathon's raw scores become a leaderboard."""

    direction: Direction = Direction.MAXIMIZE
    relative: bool = True


class Phase(Frozen):
    name: str = MAIN_PHASE
    problem: Problem
    id: str | None = None
    """The id by which the phase is opened and closed.

    Phases that share an id share their times too.
    """
    opens_at: AwareDatetime | None = None
    closes_at: AwareDatetime | None = None


class Package(Frozen):
    type: str
    """The problem's type, such as `standard-io@1`. It is used only to route work to workers."""
    name: str
    url: str | None = None
    phases: tuple[Phase, ...] = Field(min_length=1)
    ranking: Ranking | None = None
    """Only a marathon has a ranking, and every marathon has one."""
    solutions: tuple[JurySolution, ...] = ()
    solution_spec: ProgramSpec | None = Field(default=None, exclude_if=is_unset)
    """How the solutions of a problem that takes answers are run to make them."""
    input_validators: tuple[InputValidator, ...] = ()
    time_limit_rule: TimeLimitRule | None = None
    """This is set while the time limit is a placeholder that the jury's solutions must replace."""
    time_safety_margin: float = Field(default=2, ge=1)
    """A solution that must be too slow should still be too slow at this many times the limit."""
    calibration: Calibration = Calibration()
    generator: Generator | None = None
    warnings: tuple[str, ...] = ()

    @property
    def problem(self) -> Problem:
        """The first phase's problem. Only a marathon has more than one phase."""
        return self.phases[0].problem

    @property
    def time_limit_ms(self) -> int | None:
        """The limit to report. There is none until it is derived, and none for uploaded answers."""
        if self.time_limit_rule or isinstance(self.problem.takes, AnswersSpec):
            return None
        return self.problem.limits.time_ms

    @property
    def problem_for_solutions(self) -> Problem:
        spec = self.solution_spec
        return self.problem.replace(takes=spec) if spec else self.problem
