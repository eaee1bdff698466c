"""Waiting for documents that other processes write, at one query a second for all who wait.

Each platform has collections of its own. With a query for each, most of an idle judge's work would
be asking every platform whether it has anything to do.
"""

import asyncio
import contextvars
from collections.abc import Callable
from typing import NamedTuple

from motor.motor_asyncio import AsyncIOMotorCollection

from services.store.migrations import Bson

_LOOK_SECONDS = 1
_COLLECTIONS_IN_A_QUERY = 100
"""Each takes one of the 200 steps that MongoDB allows in an aggregation."""


class _Wait(NamedTuple):
    collection: AsyncIOMotorCollection[Bson]
    query: Callable[[], Bson]
    found: asyncio.Future[None]


class Lookout:
    def __init__(self) -> None:
        self._waits: dict[object, _Wait] = {}
        self._looking: asyncio.Task[None] | None = None

    async def wait_for(
        self, collection: AsyncIOMotorCollection[Bson], query: Callable[[], Bson]
    ) -> None:
        """Returns at the next look that finds a match, or raises the error of one that fails."""
        found = asyncio.get_running_loop().create_future()
        self._waits[found] = _Wait(collection, query, found)
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._keep_looking(), context=contextvars.Context())
        try:
            await found
        finally:
            del self._waits[found]

    async def _keep_looking(self) -> None:
        while self._waits:
            await asyncio.sleep(_LOOK_SECONDS)
            waits = list(self._waits.values())
            for start in range(0, len(waits), _COLLECTIONS_IN_A_QUERY):
                await _look(waits[start : start + _COLLECTIONS_IN_A_QUERY])


async def _look(waits: list[_Wait]) -> None:
    def steps_of(place: int) -> list[Bson]:
        answer = {"_id": {"$literal": place}}
        return [{"$match": waits[place].query()}, {"$limit": 1}, {"$replaceWith": answer}]

    try:
        steps = steps_of(0) + [
            {"$unionWith": {"coll": waits[place].collection.name, "pipeline": steps_of(place)}}
            for place in range(1, len(waits))
        ]
        # One batch holds every row, and a plain command costs less than a cursor.
        first = waits[0].collection
        reply = await first.database.command(
            "aggregate", first.name, pipeline=steps, cursor={"batchSize": len(waits) + 1}
        )
    except Exception as error:
        for wait in waits:
            if not wait.found.done():
                wait.found.set_exception(error)
        return
    for row in reply["cursor"]["firstBatch"]:
        if not (found := waits[row["_id"]].found).done():
            found.set_result(None)
