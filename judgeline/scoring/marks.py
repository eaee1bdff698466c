"""What scoring needs of each outcome. Without times and excerpts, a test takes a few bytes."""

from typing import NamedTuple

from judgeline.model.outcome import Fault, Grade, Outcome, TestOutcome
from judgeline.model.verdict import Verdict


class Mark(NamedTuple):
    verdict: Verdict
    points: float | None = None
    fraction: float | None = None


PLAIN_PASS = Mark(Verdict.ACCEPTED)


class Marks:
    def __init__(self, test_count: int) -> None:
        self._tests: list[Mark | Fault | None] = [None] * (test_count + 1)
        self._groups: dict[str, Grade | Fault] = {}
        self.unusual_count = 0
        """How many are not `PLAIN_PASS`, and so take memory of their own."""

    def add(self, outcome: Outcome) -> None:
        kept: Mark | Grade | Fault
        if isinstance(outcome, TestOutcome):
            mark = Mark(outcome.verdict, outcome.points, outcome.fraction)
            kept = self._tests[outcome.key] = PLAIN_PASS if mark == PLAIN_PASS else mark
        elif isinstance(outcome, Fault) and isinstance(outcome.key, int):
            kept = self._tests[outcome.key] = outcome
        else:
            kept = self._groups[str(outcome.key)] = outcome
        self.unusual_count += kept is not PLAIN_PASS

    def of_test(self, ordinal: int) -> Mark | Fault | None:
        return self._tests[ordinal]

    def of_group(self, name: str) -> Grade | Fault | None:
        return self._groups.get(name)

    def has(self, key: int | str) -> bool:
        if isinstance(key, str):
            return key in self._groups
        return key < len(self._tests) and self._tests[key] is not None
