"""What each slice of tests gave. The first outcome wins."""

from collections.abc import AsyncIterator, Iterable
from datetime import datetime, timedelta

from judgeline.model.outcome import Outcome, TestOutcome
from services.store.documents import Collection, Document, pages

_SLICES_IN_A_REPLY = 16
"""A slice of visible tests can take a few megabytes."""


def slice_id(judging_id: str, number: int) -> str:
    return f"{judging_id}/{number}"


class SliceOutcome(Document):
    number: int
    outcomes: tuple[Outcome, ...]
    """A slice may have been cut short, and then these cover only its first steps."""
    worker: str
    finished_at: datetime

    @property
    def started_at(self) -> datetime:
        wall_ms = sum(each.wall_ms for each in self.outcomes if isinstance(each, TestOutcome))
        return self.finished_at - timedelta(milliseconds=wall_ms)


class Slices(Collection[SliceOutcome]):
    name = "slices"
    document = SliceOutcome

    async def among(self, judging_id: str, numbers: Iterable[int]) -> AsyncIterator[SliceOutcome]:
        """Yields those that are stored, in any order."""
        for ids in pages(slice_id(judging_id, number) for number in numbers):
            async for found in self._raw.find({"_id": {"$in": ids}}, batch_size=_SLICES_IN_A_REPLY):
                yield self._read(found)
