"""A loaded package: the problem, and what its author shipped beside it."""

from pydantic import Field

from judgeline.model.base import Frozen
from judgeline.model.calibration import Calibration, Generator
from judgeline.model.problem import Problem
from judgeline.model.solutions import JurySolution, TimeLimitRule

MAIN_PHASE = "main"


class Phase(Frozen):
    name: str = MAIN_PHASE
    problem: Problem


class Package(Frozen):
    type: str
    """Such as `standard-io@1`. It only routes."""
    name: str
    phases: tuple[Phase, ...] = Field(min_length=1)
    solutions: tuple[JurySolution, ...] = ()
    time_limit_rule: TimeLimitRule | None = None
    """Set while the time limit is a placeholder that the jury's solutions must replace."""
    time_safety_margin: float = Field(default=2, ge=1)
    """A solution that must be too slow should still be, at this many times the limit."""
    calibration: Calibration = Calibration()
    generator: Generator | None = None
    warnings: tuple[str, ...] = ()

    @property
    def problem(self) -> Problem:
        """The first phase's. Only a marathon has more than one."""
        return self.phases[0].problem
