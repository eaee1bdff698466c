"""The requests that wait for runs and submissions in one process.

Whoever ends a live judging sends a wake-up with its run's or its submission's id, which reaches
every copy of ingest. It only tells a waiter to read again, so one too many is harmless. One may
also be missed, so every waiter reads again after a lost connection, and every few seconds anyway.
"""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from services.messaging.bus import Bus
from services.messaging.outages import retry_during_outage, send_best_effort
from services.runtime.lifecycle import Lifecycle
from services.store import in_flight

_SELDOM_SECONDS = 5
"""No wake-up comes while the broker is away, or tells of a member's or a problem's erasure."""


@dataclass(eq=False)
class Waiter:
    lifecycle: Lifecycle
    deadline: float
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    async def news(self, longest_seconds: float = math.inf) -> bool:
        """Waits until it is worth reading again. Returns False once the wait is over."""
        if (left_seconds := self.deadline - time.monotonic()) <= 0:
            return False
        if not self.lifecycle.taking_work:
            return False
        in_flight.stop_writing()  # Otherwise an erasure would last as long as the wait.
        with suppress(TimeoutError):
            async with asyncio.timeout(min(left_seconds, longest_seconds, _SELDOM_SECONDS)):
                await self.woken.wait()
        self.woken.clear()
        return True


class Waiters:
    def __init__(self, bus: Bus, lifecycle: Lifecycle) -> None:
        self._bus, self._lifecycle = bus, lifecycle
        self._waiters: dict[str, set[Waiter]] = {}
        lifecycle.on_stop.append(lambda: self._wake(None))

    async def start(self) -> None:
        await retry_during_outage(lambda: self._bus.listen_for_wake_ups(self._wake))

    @contextmanager
    def watch(self, subject: str, seconds: float) -> Iterator[Waiter]:
        """Enter this before reading the subject, so that no wake-up falls between the two."""
        waiter = Waiter(self._lifecycle, time.monotonic() + seconds)
        (waiters := self._waiters.setdefault(subject, set())).add(waiter)
        try:
            yield waiter
        finally:
            waiters.remove(waiter)
            if not waiters:
                del self._waiters[subject]

    async def wake_everywhere(self, subject: str) -> None:
        await send_best_effort(self._bus.wake_up(subject))

    def _wake(self, subject: str | None) -> None:
        for each in self._waiters if subject is None else (subject,):
            for waiter in self._waiters.get(each, ()):
                waiter.woken.set()
