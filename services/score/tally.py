"""A judging's finished slices, added up as they come, so that a decision reads only the new ones.

A tally follows from the stored slices alone. So it may be lost at any time, and several copies of
score may each have one. It lets most outcomes go, and reads them once more for the result.
"""

from collections.abc import AsyncIterator
from datetime import datetime

from judgeline.errors import InfrastructureError
from judgeline.model.base import KIB
from judgeline.model.outcome import Outcome, TestOutcome
from judgeline.model.problem import Language, Problem
from judgeline.model.verdict import Verdict
from judgeline.scoring.scorer import Scorer
from services.store.judgings import Judging
from services.store.slices import SliceOutcome, Slices, slice_id

_MAX_KEPT_BYTES = 512 * KIB
"""It keeps this much of the slices whole, so that a usual judging reads none twice."""
_BYTES_OF_AN_OUTCOME = 2000
_BYTES_OF_A_SLICE = 200


class Tally:
    def __init__(
        self, slices: Slices, judging_id: str, problem: Problem, language: Language | None
    ) -> None:
        self._slices, self._judging_id = slices, judging_id
        self.problem, self._language = problem, language
        self.started_at: datetime | None = None
        self._slice_count = 0
        self._awaited: set[int] = set()
        self._given_up: set[int] = set()
        """These slices were closed before they ended, because nothing in them was needed."""
        self._finished_at: dict[int, datetime] = {}
        self._kept: dict[int, SliceOutcome] = {}
        self._kept_bytes = 0
        self._has_repeats = False
        self._start_counting()

    @property
    def pace_ms(self) -> float | None:
        return self._wall_ms / self.run_count if self.run_count else None

    @property
    def size_bytes(self) -> int:
        """An estimate of its memory, without the problem's."""
        return self.scorer.size_bytes + self._kept_bytes + self._slice_count * _BYTES_OF_A_SLICE

    def has_slice(self, number: int) -> bool:
        return number in self._finished_at

    async def catch_up(self, judging: Judging) -> None:
        """If this raises, the tally must not be used again."""
        self._awaited.update(range(self._slice_count, judging.slice_count))
        self._slice_count = max(self._slice_count, judging.slice_count)
        await self._take(self._awaited)
        # The judging was read before the slices, so one that it closed as finished has been found.
        closed = {number for number in self._awaited if number < judging.slice_count}
        closed -= {each.number for each in judging.open_slices}
        self._awaited -= closed
        if self.scorer.is_done:
            # Some may have been stored after all, and a fresh tally would have seen those.
            await self._take(self._given_up)
        self._given_up |= closed

    async def outcomes(self) -> AsyncIterator[Outcome]:
        """Yields all that it has taken in. Of two for one step, the one that stands is first."""
        unseen = dict(self._finished_at)
        async for each in self._slices_again():
            if unseen.pop(each.number) != each.finished_at:
                raise _changed()
            for outcome in each.outcomes:
                yield outcome
        if unseen:
            raise _changed()

    async def _take(self, numbers: set[int]) -> None:
        """Takes in those of the slices that are stored, and removes them from `numbers`."""
        found_repeats = False
        async for each in self._slices.among(self._judging_id, sorted(numbers)):
            numbers.remove(each.number)
            self._remember(each)
            for outcome in each.outcomes:
                found_repeats |= not self._count(outcome)
        if found_repeats:
            # Where a step ran in two slices the earlier run stands, whichever was read first.
            self._has_repeats = True
            self._start_counting()
            async for outcome in self.outcomes():
                self._count(outcome)

    def _start_counting(self) -> None:
        self.scorer = Scorer(self.problem, self._language)
        self.run_count = self.failure_count = self._wall_ms = 0

    def _count(self, outcome: Outcome) -> bool:
        """Returns False if its step already has an outcome."""
        if self.scorer.has(outcome.key):
            return False
        self.scorer.add([outcome])
        if isinstance(outcome, TestOutcome):
            self.run_count += 1
            self.failure_count += outcome.verdict is not Verdict.ACCEPTED
            self._wall_ms += outcome.wall_ms
        return True

    def _remember(self, finished: SliceOutcome) -> None:
        self._finished_at[finished.number] = finished.finished_at
        started_at = finished.started_at
        self.started_at = min(started_at, self.started_at or started_at)
        size_bytes = sum(map(_size_bytes, finished.outcomes))
        if self._kept_bytes + size_bytes <= _MAX_KEPT_BYTES:
            self._kept[finished.number] = finished
            self._kept_bytes += size_bytes

    async def _slices_again(self) -> AsyncIterator[SliceOutcome]:
        if self._has_repeats:
            for _, number in sorted((at, number) for number, at in self._finished_at.items()):
                yield await self._slices.require(slice_id(self._judging_id, number))
            return
        for each in self._kept.values():
            yield each
        others = sorted(self._finished_at.keys() - self._kept.keys())
        async for each in self._slices.among(self._judging_id, others):
            yield each


def _size_bytes(outcome: Outcome) -> int:
    texts = [value for value in vars(outcome).values() if isinstance(value, str)]
    capture = outcome.capture if isinstance(outcome, TestOutcome) else None
    captured_bytes = len(capture.stdout) + len(capture.stderr) if capture else 0
    return _BYTES_OF_AN_OUTCOME + sum(map(len, texts)) + captured_bytes


def _changed() -> InfrastructureError:
    """Either the judging has been erased, or the next try starts from what is stored now."""
    return InfrastructureError("missing_data", "the outcomes of some tests are no longer stored")
