"""A barrier across all processes, by which an erasure waits for the work that is in flight.

Raising it gives it a new number. Each process that sees this waits for the operations that it has
begun so far, and then puts the number in its lease. One whose lease has run out is not waited for.
"""

import asyncio
from itertools import count

from pymongo import ReturnDocument

from services.store.documents import FORMAT_VERSION, Bson, Collection, Database, Document
from services.store.workers import Leases
from services.telemetry.logs import log

_ID = "barrier"
_LOOK_SECONDS = 0.1
_LOOKS_BETWEEN_WARNINGS = 600


class BarrierRecord(Document):
    number: int = 0
    purges: int = 0
    """When this has risen, a process also purges its disk before it passes."""
    erased_platforms: tuple[str, ...] = ()
    """A folder on a process's disk may be named after one of these."""


class Barrier(Collection[BarrierRecord]):
    name = "barrier"
    document = BarrierRecord

    def __init__(self, database: Database, leases: Leases) -> None:
        super().__init__(database)
        self._leases = leases

    async def current(self) -> BarrierRecord:
        return await self.get(_ID) or BarrierRecord(id=_ID)

    async def wait_until_raised(self, number: int) -> None:
        await self._wait_for(lambda: {"number": {"$ne": number}})

    async def wait_for_all(self, *, purge: bool = False) -> None:
        """Never call this within an operation, which would wait for itself."""
        raised = await self._change({"$inc": {"number": 1, "purges": int(purge)}})
        for looks in count(1):
            await asyncio.sleep(_LOOK_SECONDS)
            alive = await self._leases.alive()
            if not (behind := [each.id for each in alive if each.barrier_passed < raised.number]):
                return
            if looks % _LOOKS_BETWEEN_WARNINGS == 0:
                log.warning("an erasure waits for work that began before it", processes=behind)

    async def record_erased(self, platform: str) -> None:
        await self._change({"$addToSet": {"erased_platforms": platform}})

    async def _change(self, update: Bson) -> BarrierRecord:
        found = await self._raw.find_one_and_update(
            {"_id": _ID},
            update | {"$setOnInsert": {"format": FORMAT_VERSION}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
        return self._read(found)
