"""A worker's slots, shared by all of its queues. A free one goes to the most urgent lane.

Idle work only borrows a slot: when another lane finds none free, it is interrupted.
"""

import asyncio
import contextvars
import heapq
import itertools
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from contracts.work import Lane
from judgeline.errors import Interrupted
from judgeline.interrupt import Interrupt
from services.runtime import metrics

T = TypeVar("T")
_IDLE_RANK = list(Lane).index(Lane.IDLE)


@dataclass(frozen=True)
class Slot:
    core: int | None
    thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    recall: Interrupt | None = None
    """Of a slot that is lent to idle work."""

    def give_way(self) -> None:
        if self.recall:
            self.recall.set()

    async def run(self, work: Callable[[Interrupt], T]) -> T:
        """When cancelled, interrupts the work and waits for it, so that the slot is really free."""
        interrupt = self.recall or Interrupt()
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
        self._lent: dict[asyncio.Future[Slot], Slot] = {}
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
                self._lent.pop(turn, None)
                self._free.append(replace(turn.result(), recall=None))
                self._serve()

    def close(self) -> None:
        self.closing = True
        self._serve()

    def _serve(self) -> None:
        while self._waiting and (self._free or self.closing):
            rank, _, turn = heapq.heappop(self._waiting)
            if turn.cancelled():
                continue
            if self.closing:
                turn.set_exception(Interrupted("the worker is closing"))
            elif rank == _IDLE_RANK:
                self._lent[turn] = replace(self._free.pop(), recall=Interrupt())
                turn.set_result(self._lent[turn])
            else:
                turn.set_result(self._free.pop())
        wanted = sum(rank < _IDLE_RANK and not turn.done() for rank, _, turn in self._waiting)
        # Always from the front, so that a slot which is already on its way back is counted.
        for slot in itertools.islice(self._lent.values(), None if self.closing else wanted):
            slot.give_way()
