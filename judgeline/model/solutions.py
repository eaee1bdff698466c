"""The jury's own solutions, and what the package expects of them."""

from judgeline.model.base import Frozen
from judgeline.model.program import Program


class JurySolution(Frozen):
    path: str
    program: Program | None
    """None when it is written in a language that we lack."""
    expected: str = "accepted"
    """What the package expects, in a word."""


class TimeLimitRule(Frozen):
    multiplier: float
    resolution_ms: int
