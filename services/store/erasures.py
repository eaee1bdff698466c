"""Orders to erase. One names its subjects only until their records are gone."""

import asyncio
import time
from collections.abc import Collection as Many
from datetime import datetime, timedelta
from enum import StrEnum

from pymongo import IndexModel

from judgeline.errors import Interrupted
from services.store import in_flight
from services.store.documents import Bson, Collection, Document, now

PATIENCE_SECONDS = 30
_LOOK_SECONDS = 0.1
_KEPT_ONCE_DONE = timedelta(days=30)


class ErasureKind(StrEnum):
    MEMBER = "member"
    SUBMISSION = "submission"
    PROBLEM = "problem"
    PLATFORM = "platform"
    RUN = "run"


class ErasureState(StrEnum):
    REMOVING_RECORDS = "removing_records"
    REMOVING_FILES = "removing_files"
    DONE = "done"


class Erasure(Document):
    kind: ErasureKind
    subjects: tuple[str, ...]
    state: ErasureState = ErasureState.REMOVING_RECORDS
    ordered_at: datetime
    finished_at: datetime | None = None
    claimed_by: str | None = None
    """The process that is carrying it out."""


class Erasures(Collection[Erasure]):
    name = "erasures"
    document = Erasure
    indexes = (
        IndexModel([("state", 1)]),
        IndexModel([("subjects", 1)]),
        IndexModel([("expires_at", 1)], expireAfterSeconds=0),
    )

    async def covers(self, **ids: str | None) -> bool:
        """Whether any of these is being erased. Each keyword is an `ErasureKind`."""
        named = {ErasureKind(kind): key for kind, key in ids.items() if key}
        # The server would plan each branch of an `$or` anew, for every submission.
        orders = await self._find({"subjects": {"$in": list(named.values())}})
        return any(named.get(order.kind) in order.subjects for order in orders)

    async def wait_until_free(self, seconds: float = PATIENCE_SECONDS, **ids: str | None) -> None:
        """Call this before storing anything under these ids, or it could be erased as well."""
        deadline = time.monotonic() + seconds
        while await self.covers(**ids):
            if time.monotonic() > deadline:
                raise Interrupted("An id in this request is still being erased. Try again.")
            await asyncio.sleep(_LOOK_SECONDS)
            in_flight.begin_anew()  # Otherwise it and the erasure would wait for each other.

    async def any_in(self, state: ErasureState) -> bool:
        return bool(await self._raw.find_one({"state": state}, ["_id"]))

    async def wait_for_any_in(self, state: ErasureState) -> None:
        await self._wait_for(lambda: {"state": state})

    async def claim(self, state: ErasureState, process_id: str, alive: Many[str]) -> list[Erasure]:
        """Takes every order in that state which no other live process has."""
        others = [each for each in alive if each != process_id]
        free = {"state": state, "claimed_by": {"$nin": others}}
        await self._raw.update_many(free, {"$set": {"claimed_by": process_id}})
        return await self._find({"state": state, "claimed_by": process_id})

    async def still_claimed(self, orders: Many[Erasure]) -> list[Erasure]:
        return await self._find(_unchanged(orders)) if orders else []

    async def record_records_removed(self, orders: Many[Erasure]) -> None:
        await self._advance(orders, {"state": ErasureState.REMOVING_FILES, "subjects": []})

    async def record_done(self, orders: Many[Erasure]) -> None:
        times = {"finished_at": now(), "expires_at": now() + _KEPT_ONCE_DONE}
        await self._advance(orders, {"state": ErasureState.DONE} | times)

    async def _advance(self, orders: Many[Erasure], fields: Bson) -> None:
        if orders:
            await self._raw.update_many(_unchanged(orders), {"$set": fields | {"claimed_by": None}})


def _unchanged(claimed_together: Many[Erasure]) -> Bson:
    ids = {"_id": {"$in": [order.id for order in claimed_together]}}
    return ids | next(iter(claimed_together)).model_dump(include={"state", "claimed_by"})
