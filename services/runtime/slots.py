"""A worker's slots, shared by all of its queues. The pool says whose turn it is."""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from judgeline.cores.fairness import Urgency
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.pool import CorePool, Demand, Turn
from judgeline.errors import Interrupted
from services.telemetry import metrics
from services.telemetry.logs import log

T = TypeVar("T")

_NOTABLE_WAIT_SECONDS = 2


@dataclass(frozen=True)
class HeldSlot:
    core: int | None
    extra_cores: tuple[int, ...]
    interrupt: Interrupt
    threads: ThreadPoolExecutor

    async def run(self, work: Callable[[Interrupt], T]) -> T:
        """When cancelled, interrupts the work and waits for it, so that the slot is really free."""
        running = asyncio.wrap_future(
            self.threads.submit(contextvars.copy_context().run, work, self.interrupt)
        )
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            self.interrupt.set()
            await asyncio.gather(running, return_exceptions=True)
            raise


class Slots:
    def __init__(self, stage: str, pool: CorePool) -> None:
        self._stage, self._pool = stage, pool
        self._turns: set[Turn] = set()
        self._threads = ThreadPoolExecutor(pool.slots)
        self.count = pool.slots
        self.closing = False
        self._was_crowded_out = False
        metrics.SLOTS.labels(stage).set(self.count)

    @asynccontextmanager
    async def take(
        self, demand: Demand, interrupt: Interrupt | None = None
    ) -> AsyncIterator[HeldSlot]:
        """Raises `Interrupted` if `interrupt` is set first, or once the worker is closing."""
        if self.closing:
            raise Interrupted("the worker is closing")
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        interrupt = interrupt or Interrupt()
        turn = self._pool.request(demand, interrupt, partial(loop.call_soon_threadsafe, woken.set))
        self._turns.add(turn)
        lane = demand.urgency.name.lower()
        try:
            if not turn.is_granted:
                loop.add_reader(interrupt, woken.set)
                try:
                    with metrics.SLOTS_AWAITED.labels(self._stage, lane).track_inprogress():
                        await woken.wait()
                finally:
                    loop.remove_reader(interrupt)
            interrupt.check()
            began = time.monotonic()
            try:
                with metrics.SLOTS_IN_USE.labels(self._stage, lane).track_inprogress():
                    yield HeldSlot(turn.core, turn.extra_cores, interrupt, self._threads)
            finally:
                if demand.platform:
                    used = metrics.PLATFORM_SLOT_SECONDS.labels(demand.platform, self._stage, lane)
                    used.inc(time.monotonic() - began)
        finally:
            self._turns.remove(turn)
            self._pool.release(turn)

    def report_crowding(self) -> bool:
        """Returns whether others on the host keep all our work waiting, and logs each change."""
        is_crowded_out = self._pool.is_crowded_out(_NOTABLE_WAIT_SECONDS)
        if is_crowded_out and not self._was_crowded_out:
            log.warning("waiting for cores that another installation or a local command is using")
        elif self._was_crowded_out and not is_crowded_out:
            log.info("no longer waiting for cores")
        self._was_crowded_out = is_crowded_out
        return is_crowded_out

    def close(self) -> None:
        """Work that is running may finish, unless it is a background job's."""
        self.closing = True
        for turn in self._turns:
            if not turn.is_granted or turn.claim.urgency is Urgency.IDLE:
                turn.interrupt.set()
