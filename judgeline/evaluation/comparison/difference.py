"""What every comparator offers, and what it finds."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Difference:
    place: str
    """Says where, and quotes nothing, so it is safe to show for any test."""
    quotation: str = ""
    early: bool = False
    """Found in what was written, without waiting for the output to end."""


class Comparator(Protocol):
    """What it finds never depends on where the output is cut into chunks."""

    def feed(self, chunk: bytes) -> Difference | None:
        """Must not be called again once it has found a difference."""

    def finish(self) -> Difference | None: ...
