"""What build and execute share: a sandbox, slots, and the queues of the work that they offer.

A worker consumes a queue only once each toolchain that the queue needs has passed its smoke test.
After a host error it runs those tests again, and leaves the queue to others until they pass.
"""

import asyncio
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import anyio.to_thread

from contracts.job_messages import Lane
from contracts.topology import Route
from judgeline.build.builder import Builder
from judgeline.cores.fairness import Urgency
from judgeline.cores.pool import Demand
from judgeline.errors import HostError, InfrastructureError, Interrupted
from services.judging.turns import MAX_LOOKAHEAD, Turns
from services.messaging.consumers import Consumer
from services.messaging.delivery import Delivery
from services.runtime.slots import Slots
from services.runtime.tenants import Tenant
from services.store import in_flight
from services.store.judgings import Stage
from services.store.workers import CompilerKey, Trouble, WorkerCapabilities
from services.telemetry.logs import log

_LONGEST_BACKOFF_SECONDS = 30


@dataclass(frozen=True)
class WorkerResources:
    """What a build or execute process has once, for all the platforms that it serves."""

    id: str
    stage: Stage
    architecture: str
    builder: Builder
    slots: Slots
    problem_types: tuple[str, ...]
    toolchains: tuple[str, ...]
    member_window: int
    review_seconds: float
    """This often, the worker leaves the queues that it should no longer take from."""
    smoke_tested: set[str] = field(default_factory=set)
    smoke_locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """A toolchain's lock is held while its smoke test runs."""
    troubles: dict[str, str] = field(default_factory=dict)
    """For each queue that the process cannot take from yet, the reason."""
    languages_built: set[tuple[str, str | None]] = field(default_factory=set)

    def capabilities(self) -> WorkerCapabilities:
        return WorkerCapabilities(
            slots=self.slots.count,
            architecture=self.architecture,
            problem_types=self.problem_types,
            toolchains=self.toolchains,
            troubles=tuple(Trouble(queue=q, reason=why) for q, why in self.troubles.items()),
        )

    async def smoke_test(self, toolchain: str, lane: Lane) -> None:
        """One pass serves all the queues that need the toolchain, on every platform.

        The lock is taken only with a slot in hand. Otherwise a live queue could wait behind an idle
        one, which a busy host never gives a slot.
        """
        # A download holds no slot, and does not keep the process from stopping.
        await anyio.to_thread.run_sync(self.builder.install, toolchain, abandon_on_cancel=True)
        urgency = Urgency.IDLE if lane is Lane.IDLE else Urgency.LIVE
        demand, running = Demand((f"{self.id} {toolchain}",), urgency), self.smoke_locks[toolchain]
        while True:
            async with running:  # This waits, without a slot, for a test that is under way.
                if toolchain in self.smoke_tested:
                    return
            async with self.slots.take(demand) as slot:
                if running.locked() or toolchain in self.smoke_tested:
                    continue
                async with running:
                    # Its files are in no store, so a purge must wait for it.
                    with in_flight.operation():
                        await slot.run(partial(self.builder.smoke, toolchain, core=slot.core))
                    self.smoke_tested.add(toolchain)
                    return

    def compilers(self) -> tuple[CompilerKey, ...]:
        """Returns the current keys of the compilers in use, by which policy looks up builds."""
        found = []
        for language, profile in self.languages_built:
            with suppress(InfrastructureError):
                key = self.builder.compiler_key(language, profile)
                found.append(CompilerKey(language=language, profile=profile, key=key))
        return tuple(found)


class Worker:
    """The process's work for one platform."""

    def __init__(self, resources: WorkerResources, tenant: Tenant) -> None:
        self.resources = resources
        self.id, self.builder, self.slots = resources.id, resources.builder, resources.slots
        self.turns = Turns(tenant, self.id, self.slots)
        self._tenant = tenant
        self._smoke_tested, self._troubles = resources.smoke_tested, resources.troubles
        self._joining: dict[str, asyncio.Task[None]] = {}
        self._backoff_until: dict[str, float] = {}
        self._failure_counts: Counter[str] = Counter()

    @property
    def queues(self) -> set[str]:
        """The queues that the worker consumes, or is getting ready to consume."""
        return {*self._tenant.consumers.queues, *self._joining}

    def serve(self, judgings: Consumer, idle: Consumer | None = None) -> None:
        """From now on the worker joins each queue that it can serve."""
        count, window = self.slots.count, self.resources.member_window
        # The workers of a queue together take more messages than one member can have in it, so
        # that the next member's work always reaches one of them, and gets its turn.
        for_each_judging = count if self.resources.stage is Stage.EXECUTE else 1
        lookahead = min(max(window * for_each_judging - count + 1, window), MAX_LOOKAHEAD)
        consumers = dict.fromkeys(Lane, replace(judgings, prefetch=count, lookahead=lookahead))
        if idle:
            consumers[Lane.IDLE] = replace(idle, prefetch=count)
        self._tenant.lifecycle.every(0, partial(self._look_for_routes, consumers))

    async def _look_for_routes(self, consumers: dict[Lane, Consumer]) -> None:
        capabilities, taken = self.resources.capabilities(), self.queues
        routes, stage, unserved = self._tenant.store.routes, self.resources.stage, set[str]()
        wanted = await self._routes_to_serve()
        for queue in set(self._tenant.consumers.queues) - {route.queue for route in wanted}:
            await self._tenant.consumers.remove(queue)
        for route in wanted:
            queue = route.queue
            may_retry = self._backoff_until.get(queue, 0) <= time.monotonic()
            if not capabilities.covers(route):
                unserved.add(queue)
            elif queue not in taken and may_retry:
                self._joining[queue] = asyncio.create_task(self._join(route, consumers[route.lane]))
        with suppress(TimeoutError):
            async with asyncio.timeout(self.resources.review_seconds):
                await routes.wait_for_another(stage, lambda: self.queues | unserved)

    async def _routes_to_serve(self) -> list[Route]:
        store, stage = self._tenant.store, self.resources.stage
        routes, architecture = await store.routes.of_stage(stage), self.resources.architecture
        if stage is Stage.BUILD and routes and not await store.workers.can_run(architecture):
            reason = f"no execute worker could run what is built on {architecture}"
            self._troubles.update((route.queue, reason) for route in routes)
            return []
        return routes

    async def _join(self, route: Route, consumer: Consumer) -> None:
        try:
            if await self._self_test(route):
                guarded = replace(consumer, handle=partial(self._guarded, route, consumer))
                await self._tenant.consumers.add(route.queue, guarded)
        except Interrupted:
            pass
        except Exception:
            log.exception("could not join a queue", queue=route.queue)
        finally:
            del self._joining[route.queue]

    async def _guarded(self, route: Route, consumer: Consumer, delivery: Delivery) -> None:
        try:
            await consumer.handle(delivery)
        except HostError as error:
            self._smoke_tested -= set(route.toolchains)
            if await self._self_test(route):
                raise
            await self._tenant.consumers.remove(route.queue)
            raise Interrupted("this worker leaves the work to others") from error

    async def _self_test(self, route: Route) -> bool:
        try:
            for toolchain in route.toolchains:
                if toolchain not in self._smoke_tested:
                    self._troubles[route.queue] = f"preparing {toolchain}"
                    await self.resources.smoke_test(toolchain, route.lane)
            await asyncio.to_thread(self.builder.blobs.add_bytes, b"the disk takes writes\n")
        except (InfrastructureError, OSError) as error:
            log.error("not taking work", queue=route.queue, error=str(error))
            self._troubles[route.queue] = str(error)
            self._failure_counts[route.queue] += 1
            wait_seconds = min(self._failure_counts[route.queue] ** 2, _LONGEST_BACKOFF_SECONDS)
            self._backoff_until[route.queue] = time.monotonic() + wait_seconds
            return False
        self._failure_counts.pop(route.queue, None)
        self._troubles.pop(route.queue, None)
        return True
