"""A worker's slots, shared by all of its queues. A free one goes to the most urgent lane."""

import asyncio
import contextvars
import heapq
import itertools
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from contracts.work import Lane
from judgeline.errors import Interrupted
from judgeline.interrupt import Interrupt
from services.runtime import metrics

T = TypeVar("T")


@dataclass(frozen=True)
class Slot:
    core: int | None
    thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    async def run(self, work: Callable[[Interrupt], T]) -> T:
        """When cancelled, interrupts the work and waits for it, so that the slot is really free."""
        interrupt = Interrupt()
        running = asyncio.wrap_future(
            self.thread.submit(contextvars.copy_context().run, work, interrupt)
        )
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            interrupt.set()
            await asyncio.gather(running, return_exceptions=True)
            raise


class Slots:
    def __init__(self, stage: str, count: int) -> None:
        cores = sorted(os.sched_getaffinity(0))
        # With fewer slots than cores, other workers may share the host and would pick the same.
        self._free = [Slot(cores[n] if count == len(cores) else None) for n in range(count)]
        self._waiting: list[tuple[int, int, asyncio.Future[Slot]]] = []
        self._arrivals = itertools.count()
        self._stage = stage
        self.count = count
        self.closing = False
        metrics.SLOTS.labels(stage).set(count)

    @asynccontextmanager
    async def take(self, lane: Lane) -> AsyncIterator[Slot]:
        """Raises `Interrupted` once the worker is closing."""
        turn: asyncio.Future[Slot] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (list(Lane).index(lane), next(self._arrivals), turn))
        self._serve()
        try:
            slot = await turn
            with metrics.SLOTS_IN_USE.labels(self._stage, lane).track_inprogress():
                yield slot
        finally:
            if turn.done() and not turn.cancelled() and not turn.exception():
                self._free.append(turn.result())
                self._serve()

    def close(self) -> None:
        self.closing = True
        self._serve()

    def _serve(self) -> None:
        while self._waiting and (self._free or self.closing):
            *_, turn = heapq.heappop(self._waiting)
            if turn.cancelled():
                continue
            if self.closing:
                turn.set_exception(Interrupted("the worker is closing"))
            else:
                turn.set_result(self._free.pop())
