"""The platforms that a process serves. Each gets its own store, bus, consumers and handlers.

So a handler cannot reach another platform's data, and one platform's backlog stands in no other's
queue. The process follows the stored list of platforms while it runs.
"""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from structlog.contextvars import bind_contextvars

from contracts.topology import DEFAULT_PLATFORM
from judgeline.errors import InfrastructureError
from services.messaging.bus import Bus
from services.messaging.consumers import Consumers
from services.messaging.middleware import ProcessFacts
from services.messaging.outages import (
    TIMEOUT_SECONDS,
    BrokerOutage,
    best_effort,
    retry_during_outage,
)
from services.runtime.lifecycle import Lifecycle
from services.runtime.settings import Settings
from services.store.platform_settings import Quotas
from services.store.platforms import PlatformRecord, PlatformSettings
from services.store.store import SharedStore
from services.telemetry import metrics
from services.telemetry.first_samples import start_platform_at_zero
from services.telemetry.logs import log

T = TypeVar("T")

FAREWELL_SECONDS = 2
FOLLOW_SECONDS = 1.2
"""A process learns this soon of a platform that is added, changed or erased."""
_BROKER_PATIENCE_SECONDS = 5


class Tenant:
    """One platform in one process."""

    def __init__(
        self, record: PlatformRecord, process: ProcessFacts, settings: Settings, shared: SharedStore
    ) -> None:
        self.name = record.id
        self.record = record
        self.store = shared.of(self.name)
        self.bus = Bus(settings.amqp_url.get_secret_value(), self.name, settings.retry_delays_ms)
        self.consumers = Consumers(process, self.bus, self.store)
        self.lifecycle = Lifecycle()
        start_platform_at_zero(process.stage, self.name, Quotas.model_fields)

    @property
    def settings(self) -> PlatformSettings:
        """Read this at each use, since an operator may change it."""
        return self.record.settings

    async def connect_now_or_later(self, subscribe: Callable[[], Awaitable[None]]) -> None:
        """Connects to the broker and subscribes. If it is down, both are done once it is back."""
        deadline = time.monotonic() + _BROKER_PATIENCE_SECONDS

        async def connect_in_time() -> bool:
            try:
                await self.bus.connect()
            except BrokerOutage:
                if time.monotonic() < deadline:
                    raise
                return False
            return True

        async def connect_later() -> None:
            await retry_during_outage(self.bus.connect)
            await subscribe()
            await asyncio.Event().wait()  # Only a refusal by the broker leads to another round.

        if await retry_during_outage(connect_in_time):
            await subscribe()
        else:
            self.lifecycle.every(TIMEOUT_SECONDS, connect_later)

    async def stop_taking_work(self) -> None:
        self.lifecycle.begin_to_stop()
        await self.consumers.close(FAREWELL_SECONDS)

    async def close(self, drain_seconds: float) -> None:
        await self.consumers.drain(drain_seconds)
        await self.lifecycle.stop_periodic_tasks()
        await best_effort(self.bus.close(), FAREWELL_SECONDS)
        metrics.forget_platform(self.name)


@dataclass(frozen=True)
class _Served(Generic[T]):
    tenant: Tenant
    wiring: asyncio.Task[T]

    @property
    def has_failed(self) -> bool:
        return self.wiring.done() and (self.wiring.cancelled() or bool(self.wiring.exception()))


class Tenants(Generic[T]):
    """`wire` starts a stage's work for one platform, and `wired_for` gives what it returned."""

    def __init__(
        self,
        process: ProcessFacts,
        settings: Settings,
        shared: SharedStore,
        wire: Callable[[Tenant], Awaitable[T]],
        *,
        needs_broker: bool,
    ) -> None:
        """Unless the stage `needs_broker`, `wire` must call `connect_now_or_later`."""
        self._process, self._settings, self._shared, self._wire = process, settings, shared, wire
        self.needs_broker = needs_broker
        self._served: dict[str, _Served[T]] = {}
        self._known: list[PlatformRecord] = []
        self._following = asyncio.Lock()
        self._stopping = False

    @property
    def all(self) -> list[Tenant]:
        return [each.tenant for each in self._served.values()]

    async def start(self) -> None:
        """Only `default` is awaited. What fails for it is a mistake in the process's settings."""
        await retry_during_outage(self.follow)
        await self._served[DEFAULT_PLATFORM].wiring

    async def follow(self) -> None:
        """Starts, changes and stops tenants, until they are as the stored platforms say."""
        async with self._following:
            self._known = await self._shared.platforms.all()
            records = {record.id: record for record in self._known if not record.erasing}
            for name, served in list(self._served.items()):
                record = records.get(name)
                is_same = record and record.created_at == served.tenant.record.created_at
                if record and is_same and not served.has_failed:
                    served.tenant.record = record
                elif name != DEFAULT_PLATFORM:
                    await self._remove(served)
            for name in () if self._stopping else records.keys() - self._served.keys():
                tenant = Tenant(records[name], self._process, self._settings, self._shared)
                wiring = asyncio.create_task(self._open(tenant), context=contextvars.Context())
                self._served[name] = _Served(tenant, wiring)

    async def follow_next_change(self) -> None:
        """A process that was frozen while a platform was erased learns of that at the timeout."""
        is_settled = all(
            each.wiring.done() and not each.has_failed for each in self._served.values()
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(
                self._settings.lease_seconds if is_settled else FOLLOW_SECONDS
            ):
                await self._shared.platforms.wait_for_change(self._known)
        await self.follow()

    async def wired_for(self, name: str, seconds: float = TIMEOUT_SECONDS) -> T | None:
        """Returns None if there is no such platform. For a new one, it waits until it is served."""
        if name not in self._served:
            await self.follow()
        if (served := self._served.get(name)) is None:
            return None
        if not served.wiring.done():
            await asyncio.wait([served.wiring], timeout=seconds)
        if served.has_failed or not served.wiring.done():
            raise InfrastructureError("starting", "The platform is not ready yet. Try again.")
        return served.wiring.result()

    async def stop_taking_work(self) -> None:
        self._stopping = True
        await asyncio.gather(*map(_stop_taking_work, self._served.values()))

    async def close(self, drain_seconds: float) -> None:
        await asyncio.gather(*(tenant.close(drain_seconds) for tenant in self.all))

    async def _open(self, tenant: Tenant) -> T:
        bind_contextvars(platform=tenant.name)
        await retry_during_outage(tenant.store.create_indexes)
        if self.needs_broker:
            await retry_during_outage(tenant.bus.connect)
        wired = await self._wire(tenant)
        tenant.lifecycle.taking_work = True
        return wired

    async def _remove(self, served: _Served[T]) -> None:
        name = served.tenant.name
        if served.has_failed and not served.wiring.cancelled():
            log.error("cannot serve a platform", platform=name, exc_info=served.wiring.exception())
        await _stop_taking_work(served)
        await served.tenant.close(0)
        del self._served[name]


async def _stop_taking_work(served: _Served[T]) -> None:
    served.wiring.cancel()
    await asyncio.wait([served.wiring], timeout=FAREWELL_SECONDS)
    await served.tenant.stop_taking_work()
