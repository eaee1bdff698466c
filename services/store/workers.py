"""The leases of the running processes, and the routes: the queues that workers can consume."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from cachetools import TTLCache
from pydantic import Field

from contracts.topology import Route, split_name
from judgeline.model.base import Frozen
from judgeline.model.program import USUAL_ARCHITECTURE, is_usual_architecture
from services.store.documents import Bson, Collection, Document, ExpiringCollection, now

_RECENT_SECONDS = 2
ROUTE_LIFE = timedelta(days=30)
"""Workers leave a route that no work has taken for this long."""


class Trouble(Frozen):
    """Why a worker does not yet take from a queue that it offers."""

    queue: str
    reason: str


class WorkerCapabilities(Frozen):
    slots: int
    problem_types: tuple[str, ...]
    toolchains: tuple[str, ...]
    """An empty list of problem types or toolchains means all of them."""
    troubles: tuple[Trouble, ...] = ()
    architecture: str = Field(default=USUAL_ARCHITECTURE, exclude_if=is_usual_architecture)
    """Its processor's. It is left out for `x86_64`."""

    def covers(self, route: Route) -> bool:
        if route.stage == "execute" and route.architecture != self.architecture:
            return False
        return (not self.problem_types or route.problem_type in self.problem_types) and (
            not self.toolchains or set(route.toolchains) <= set(self.toolchains)
        )


class CompilerKey(Frozen):
    """The part of a build's key that comes from its builder."""

    language: str
    profile: str | None
    key: str


class WorkerLease(Document):
    stage: str
    offer: WorkerCapabilities | None
    queues: tuple[str, ...]
    holding: tuple[str, ...]
    """The ids of the judgings and background jobs that the process is handling."""
    expires_at: datetime
    compilers: tuple[CompilerKey, ...] = ()
    platforms: tuple[str, ...] = ()
    """The platforms whose data the process may still write."""
    barrier_passed: int = 0
    crowded_out: bool = False
    """Its work waits for cores that another installation or a local command is using."""

    def to_bson(self) -> Bson:
        """A backup holds a lease while an earlier release runs, whose stages read every lease."""
        return super().to_bson() | {"format": 1}

    def seen_from(self, platform: str) -> "WorkerLease":
        """Leaves out the queues of other platforms, and gives the rest their plain names."""
        own = tuple(name for name, owner in map(split_name, self.queues) if owner == platform)
        return self.model_copy(update={"queues": own})

    def capabilities_for(self, route: Route) -> WorkerCapabilities | None:
        fits = self.stage == route.stage and self.offer and self.offer.covers(route)
        return self.offer if fits else None


class Leases(ExpiringCollection[WorkerLease]):
    """A process has one lease for all platforms, which names its queues as the broker does."""

    name = "workers"
    document = WorkerLease
    indexes = ()
    """The index that clears away old leases belongs to `FormatMark`."""

    async def alive(self) -> list[WorkerLease]:
        return await self._find({"expires_at": {"$gt": now()}})

    async def forget_work_of_the_dead(self) -> None:
        """A lease that has run out is kept for a while, and may name an erased submission."""
        await self._raw.update_many({"expires_at": {"$lte": now()}}, {"$set": {"holding": []}})


class Workers:
    """The leases as one platform sees them."""

    def __init__(self, leases: Leases, platform: str) -> None:
        self._leases, self._platform = leases, platform
        self._recent: TTLCache[None, list[WorkerLease]] = TTLCache(1, _RECENT_SECONDS)

    async def alive(self) -> list[WorkerLease]:
        return [lease.seen_from(self._platform) for lease in await self._leases.alive()]

    async def recently_alive(self) -> list[WorkerLease]:
        """Callers that ask for every message get an answer that may be a moment old."""
        if (leases := self._recent.get(None)) is None:
            leases = self._recent[None] = await self.alive()
        return leases

    async def execute_slots(self) -> Counter[str]:
        """Returns how many slots there are for running tests, by architecture."""
        slots: Counter[str] = Counter()
        for lease in await self.recently_alive():
            if lease.stage == "execute" and lease.offer:
                slots[lease.offer.architecture] += lease.offer.slots
        return slots

    async def can_run(self, architecture: str) -> bool:
        """While no execute worker is alive, any architecture may be the one that comes."""
        slots = await self.execute_slots()
        return not slots or architecture in slots

    async def in_progress(self) -> set[str]:
        """Returns the ids of the judgings and jobs that some live process is handling.

        Other platforms' ids are among them. An equal id only makes the sweep wait for a while.
        """
        return {held for lease in await self.alive() for held in lease.holding}


class RouteRecord(Document):
    route: Route


class Routes(Collection[RouteRecord]):
    name = "routes"
    document = RouteRecord

    async def queues(self) -> list[str]:
        return await self._raw.distinct("_id")

    async def of_stage(self, stage: str) -> list[Route]:
        return [record.route for record in await self._find(_in_use_at(stage))]

    async def use(self, route: Route) -> bool:
        """Returns whether the route is new, or was out of use."""
        new = {"$setOnInsert": RouteRecord(id=route.queue, route=route).to_bson()}
        before = await self._raw.find_one_and_update(
            {"_id": route.queue}, new | {"$set": {"used_at": now()}}, upsert=True
        )
        return not before or before.get("used_at", now()) < now() - ROUTE_LIFE

    async def keep(self, queues: Iterable[str]) -> None:
        """Marks these as used now, and so too those of the first release, which have no date."""
        chosen = {"$or": [{"_id": {"$in": list(queues)}}, {"used_at": None}]}
        await self._raw.update_many(chosen, {"$set": {"used_at": now()}})

    async def unused(self, since: datetime) -> list[str]:
        return await self._raw.distinct("_id", {"used_at": {"$lt": since}})

    async def remove_if_unused(self, queue: str, since: datetime) -> None:
        await self._raw.delete_one({"_id": queue, "used_at": {"$lt": since}})

    async def wait_for_another(self, stage: str, known: Callable[[], set[str]]) -> None:
        """Waits until the stage has a route whose queue is not among those that `known` gives."""
        await self._wait_for(lambda: _in_use_at(stage) | {"_id": {"$nin": list(known())}})


def _in_use_at(stage: str) -> Bson:
    return {"route.stage": stage, "used_at": {"$not": {"$lt": now() - ROUTE_LIFE}}}
