"""Every published event, numbered from 1. Only a restore leaves a gap.

A batch of events is one document, a page, whose id is its first number. A writer can only number
a page after one that it has read, and of two that race, one insert fails whole. So no event ever
appears behind one that a reader has seen. A unique index over all pages keeps repeats out.
An erased event leaves a blank, so the others keep their numbers.
"""

import asyncio
import math
import time
import uuid
from collections.abc import AsyncGenerator, Callable, Sequence
from datetime import datetime

from pymongo import IndexModel
from pymongo.errors import DuplicateKeyError

from judgeline.model.base import Frozen
from services.store.documents import Bson, Collection, Document, now

_FRESH_SECONDS = 1
"""A writer goes on from its own last page for this long, before retention could pass it."""


class FeedEvent(Frozen):
    event_id: str
    type: str
    member_id: str | None
    """The member whose submission the event is about."""
    body: bytes
    view_is_safe: bool = False
    """This is False for the first release's events, whose results reveal too much of secret tests.
    """


class Page(Document):
    last: int
    at: datetime
    events: tuple[FeedEvent, ...]


class Feed(Collection[Page]):
    name = "feed"
    document = Page
    indexes = (
        IndexModel([("last", 1)]),
        IndexModel([("events.member_id", 1), ("last", 1)]),
        IndexModel([("events.event_id", 1)], unique=True),
    )
    _durable = 0
    _appended_at = -math.inf

    async def append(self, events: Sequence[FeedEvent]) -> int:
        """Returns the feed's length, once each event is in it for good."""
        new = {event.event_id: event for event in events}
        is_fresh = time.monotonic() - self._appended_at < _FRESH_SECONDS
        head = self._durable if is_fresh else await self.head()
        while new:
            page = Page(
                id=str(head + 1), last=head + len(new), at=now(), events=tuple(new.values())
            )
            try:
                await self._raw.insert_one(page.to_bson())
            except DuplicateKeyError:
                query = {"events.event_id": {"$in": list(new)}}
                for known in await self._raw.distinct("events.event_id", query):
                    new.pop(known, None)
                head = await self.head()
            else:
                self._durable, self._appended_at = max(self._durable, page.last), time.monotonic()
                break
        return self._durable

    async def skip_to(self, number: int, event: FeedEvent) -> None:
        """Appends an event with that number, so that a reader at any lower cursor gets it."""
        head = await self.head()
        page = Page(id=str(head + 1), last=max(number, head + 1), at=now(), events=(event,))
        await self._raw.insert_one(page.to_bson())

    async def has(self, event_id: str) -> bool:
        return bool(await self._raw.find_one({"events.event_id": event_id}, ["_id"]))

    async def period(self) -> tuple[datetime, datetime] | None:
        """Returns when the oldest and the newest page were recorded."""
        oldest, newest = [await self._raw.find_one({}, ["at"], sort=[("last", n)]) for n in (1, -1)]
        return (oldest["at"], newest["at"]) if oldest and newest else None

    async def head(self) -> int:
        """Returns the feed's length, counting only what a crash of the database cannot undo."""
        while True:
            page = await self._raw.find_one({}, ["last"], sort=[("last", -1)])
            if page is None or page["last"] <= self._durable:
                return self._durable
            # A page can be read before it is durable. A write that changes nothing waits for that.
            if (await self._raw.update_one(page, {"$max": {"last": page["last"]}})).matched_count:
                self._durable = max(self._durable, page["last"])
                return self._durable

    async def forgotten(self) -> int:
        """Returns how many events retention has removed from the feed's beginning."""
        page = await self._raw.find_one({}, ["_id"], sort=[("last", 1)])
        return int(page["_id"]) - 1 if page else 0

    async def forget_before(self, moment: datetime) -> int:
        """Returns how many pages went. The newest always stays, since it carries the numbering."""
        recent = await self._raw.find_one({"at": {"$gte": moment}}, ["last"], sort=[("last", 1)])
        kept = recent["last"] if recent else await self.head()
        return (await self._raw.delete_many({"last": {"$lt": kept}})).deleted_count

    async def has_events_of(self, member_id: str) -> bool:
        return bool(await self._raw.find_one({"events.member_id": member_id}, ["_id"]))

    async def erase(self, is_erased: Callable[[FeedEvent], bool]) -> None:
        """A blank has an id of its own, so that a later event with the erased id is no repeat."""
        async for found in self._raw.find({}, batch_size=32):
            await asyncio.sleep(0)  # The cursor gives others no turn within a batch.
            if blanks := {
                f"events.{place}": FeedEvent(
                    event_id=uuid.uuid4().hex, type="", member_id=None, body=b""
                ).model_dump()
                for place, event in enumerate(self._read(found).events)
                if event.body and is_erased(event)
            }:
                await self._raw.update_one({"_id": found["_id"]}, {"$set": blanks})

    async def between(
        self, after: int, through: int, member_id: str | None
    ) -> AsyncGenerator[tuple[int, FeedEvent], None]:
        """Yields events in order, with their numbers. `through` is a length that `head` gave."""
        query: Bson = {"last": {"$gt": after, "$lte": through}}
        if member_id is not None:
            query["events.member_id"] = member_id
        async with self._raw.find(query, sort=[("last", 1)], batch_size=32) as pages:
            async for found in pages:
                page = self._read(found)
                for number, event in enumerate(page.events, page.last - len(page.events) + 1):
                    if number > after and event.body and member_id in (None, event.member_id):
                        yield number, event
