"""What a package says about measuring solutions."""

from pydantic import Field

from judgeline.model.base import MIB, Frozen
from judgeline.model.files import Blob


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
