"""What a scan reports, and the bound on its work."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_MENTIONS = 50_000


class Finding(NamedTuple):
    offset: int
    rule: str
    matched: str


class Violation(NamedTuple):
    line: int
    rule: str
    matched: str


class TooInvolved(Exception):
    """A source past one of the scan's limits. No honest program comes near them."""


class Budget:
    """Lexing is linear, but each name costs a look around it. One budget serves a submission."""

    def __init__(self) -> None:
        self._left = MAX_MENTIONS

    def spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise TooInvolved(
                f"it has more than {MAX_MENTIONS:,} directives, imports and names to look up"
            )


def by_line(
    findings: Iterable[Finding], text: bytes, splices: Sequence[int] = ()
) -> list[Violation]:
    """In source order, each once. `splices` are where line ends were taken out of `text`."""
    violations: dict[Violation, None] = {}
    line, counted = 1, 0
    for offset, rule, matched in sorted(findings):
        line += text.count(b"\n", counted, offset)
        counted = offset
        violations[Violation(line + bisect_right(splices, offset), rule, matched)] = None
    return list(violations)
