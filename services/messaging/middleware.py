"""The FastStream middleware around every handler, from the outermost to the innermost.

A message is acknowledged only after its handler has stored and published all that it had to. An
outage, a lost connection and a full disk are waited out, and cost the message no try. A handler
that fails is tried again after each of a few delays, and then its consumer gives up: `poison` says
what becomes of the message.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from faststream import BaseMiddleware, ContextRepo
from structlog.contextvars import bound_contextvars

from contracts.topology import MAX_DELIVERIES
from judgeline.errors import InfrastructureError, Interrupted
from services.messaging.bus import Bus
from services.messaging.delivery import Delivery
from services.messaging.outages import BrokerOutage, is_outage, retry_during_outage, with_timeout
from services.messaging.poison import NEVER_FINISHED, set_aside_failed
from services.store import in_flight
from services.store.store import Store
from services.store.suspects import suspect_id
from services.telemetry import metrics
from services.telemetry.logs import log

Next = Callable[[Delivery], Awaitable[object]]
GiveUp = Callable[[Delivery, InfrastructureError], Awaitable[None]]

_SUSPECT_DELIVERIES = 3
_SUSPECT_PAUSE_SECONDS = 3
_FULL_DISK_PAUSE_SECONDS = 1


@dataclass(frozen=True)
class ProcessFacts:
    """What the middleware must know of the process that it runs in."""

    stage: str
    id: str
    lease_seconds: float
    retry_delays_ms: Sequence[int]
    disk_trouble: Callable[[], str | None]


@dataclass(frozen=True)
class InHand:
    """Each message is handled in a task of its own."""

    deliveries: set[asyncio.Task[object]] = field(default_factory=set)
    """Each of these ends when its message is settled, or the broker has taken it back."""
    handlers: dict[asyncio.Task[object], Delivery] = field(default_factory=dict)


@dataclass(frozen=True)
class MiddlewareOptions:
    process: ProcessFacts
    bus: Bus
    store: Store
    give_up: GiveUp
    in_hand: InHand


class _Middleware(BaseMiddleware):
    def __init__(self, options: MiddlewareOptions, raw: Any, /, *, context: ContextRepo) -> None:
        super().__init__(raw, context=context)
        self.options = options

    async def consume_scope(self, call_next: Next, msg: Any) -> None:
        await self.around(call_next, msg)

    async def around(self, call_next: Next, delivery: Delivery) -> None:
        """FastStream's hook, typed for the `Delivery` that our parser makes."""
        raise NotImplementedError


class LogContext(_Middleware):
    async def around(self, call_next: Next, delivery: Delivery) -> None:
        with bound_contextvars(platform=self.options.bus.platform, queue=delivery.queue):
            await call_next(delivery)


class OutliveChannel(_Middleware):
    """The client cancels a delivery's task when its channel closes, as at the consumer timeout.

    The handler goes on in a task of its own, or work that takes longer would never end.
    """

    async def around(self, call_next: Next, delivery: Delivery) -> None:
        deliveries, handlers = self.options.in_hand.deliveries, self.options.in_hand.handlers
        if task := asyncio.current_task():
            deliveries.add(task)
            task.add_done_callback(deliveries.discard)
        while delivery.redelivered and (earlier := self._handlers_of(delivery)):
            await asyncio.wait(earlier)
            delivery.unsettled_count = 0  # This process has just survived it.
        handler = asyncio.ensure_future(call_next(delivery))
        handlers[handler] = delivery
        handler.add_done_callback(handlers.pop)
        await asyncio.shield(handler)

    def _handlers_of(self, delivery: Delivery) -> list[asyncio.Task[object]]:
        return [
            task
            for task, other in self.options.in_hand.handlers.items()
            if (other.queue, other.body) == (delivery.queue, delivery.body)
        ]


class Acknowledgement(_Middleware):
    async def around(self, call_next: Next, delivery: Delivery) -> None:
        settle: Callable[[], Awaitable[None]] = delivery.ack
        try:
            await call_next(delivery)
        except Exception:
            log.exception("could not give up on a message")
            await asyncio.sleep(_SUSPECT_PAUSE_SECONDS)
            settle = partial(delivery.reject, requeue=True)
        # On a closed channel nothing can be acknowledged, and the broker delivers it again.
        with suppress(BrokerOutage):
            async with with_timeout(None):
                await settle()


class CountDeaths(_Middleware):
    """A process signs for a redelivered message before it begins, and clears that when it ends."""

    async def around(self, call_next: Next, delivery: Delivery) -> None:
        if not delivery.redelivered:
            await call_next(delivery)
            return
        if delivery.unsettled_count >= _SUSPECT_DELIVERIES:
            # Jitter keeps a poison message from being handled together with healthy ones.
            await asyncio.sleep(random.uniform(0, _SUSPECT_PAUSE_SECONDS))
        key = suspect_id(delivery.queue, delivery.body)
        delivery.is_poison = await retry_during_outage(partial(self._is_poison, key))
        await call_next(delivery)
        await retry_during_outage(partial(self.options.store.suspects.remove, key))

    async def _is_poison(self, key: str) -> bool:
        store, process = self.options.store, self.options.process
        limit = MAX_DELIVERIES - 1  # Nobody signs for the first delivery.
        if len(others := await store.suspects.begin(key, process.id)) < limit:
            return False
        # By then the dead have lost their leases, and those who waited out an outage have new ones.
        await asyncio.sleep(process.lease_seconds)
        return len(others - {lease.id for lease in await store.workers.alive()}) >= limit


class Metrics(_Middleware):
    async def around(self, call_next: Next, delivery: Delivery) -> None:
        stage = self.options.process.stage
        if delivery.queued_seconds is not None:
            metrics.WAITING_SECONDS.labels(stage).observe(delivery.queued_seconds)
        with metrics.HANDLING_SECONDS.labels(stage).time():
            await call_next(delivery)


class WaitOutOutages(_Middleware):
    async def around(self, call_next: Next, delivery: Delivery) -> None:
        async def attempt() -> None:
            try:
                with in_flight.operation():
                    await call_next(delivery)
            finally:
                delivery.repeated = True

        await retry_during_outage(attempt)


class Retries(_Middleware):
    async def around(self, call_next: Next, delivery: Delivery) -> None:
        if delivery.is_poison:
            await self._give_up(delivery, InfrastructureError("worker_lost", NEVER_FINISHED))
            return
        try:
            await call_next(delivery)
        except Interrupted:
            await self._hand_back(delivery)
        except Exception as error:
            if is_outage(error):
                raise
            await self._after_failure(delivery, error)

    async def _after_failure(self, delivery: Delivery, error: Exception) -> None:
        process, tries = self.options.process, delivery.tries
        is_final = isinstance(error, InfrastructureError) and not error.retryable
        if not is_final and (trouble := process.disk_trouble()):
            log.error("leaving the work to others", error=trouble)
            await asyncio.sleep(_FULL_DISK_PAUSE_SECONDS)
            await self._hand_back(delivery)
            return
        failure = _as_failure(error)
        if is_final or delivery.last_try:
            await self._give_up(delivery, failure)
        else:
            log.warning("trying again later", cause=failure.cause, error=str(failure))
            metrics.RETRIES.labels(process.stage, failure.cause).inc()
            history = replace(delivery.history, tries=tries + 1, since=None)
            delay_ms = process.retry_delays_ms[tries]
            await self.options.bus.send_later(delivery.queue, delivery.body, history, delay_ms)

    async def _hand_back(self, delivery: Delivery) -> None:
        await self.options.bus.send(delivery.queue, delivery.body, delivery.history)

    async def _give_up(self, delivery: Delivery, failure: InfrastructureError) -> None:
        try:
            await self.options.give_up(delivery, failure)
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("could not answer a message")
            await set_aside_failed(self.options.store, delivery, failure)


MIDDLEWARE = (
    LogContext,
    OutliveChannel,
    Acknowledgement,
    Metrics,
    CountDeaths,
    WaitOutOutages,
    Retries,
)


def _as_failure(error: Exception) -> InfrastructureError:
    if isinstance(error, InfrastructureError):
        return error
    log.exception("a handler failed")
    return InfrastructureError(
        "internal_error", "the judge failed unexpectedly", private=repr(error)[:2000]
    )
