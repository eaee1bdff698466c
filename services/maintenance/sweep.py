"""Finding judgings and background jobs whose message is lost, or is with a worker that has hung.

Such a record waits on an empty queue, and no live worker's lease lists it. Leases are renewed more
often than the sweep runs, so a record that looks like that twice in a row, unchanged, is sent
again. A backlog is left alone however long it is.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from contracts.topology import score_queue
from services.background.flow import JobFlow
from services.judging.admission import AdmissionControl
from services.judging.flow import Flow, JudgingFlow
from services.messaging.bus import Bus
from services.messaging.outages import Leaderless
from services.store import in_flight
from services.store.background_jobs import JobRecord
from services.store.backlog import Waiting
from services.store.judgings import Judging, Stage
from services.store.store import Store
from services.telemetry import metrics
from services.telemetry.logs import log

_PAGE = 500

F = TypeVar("F", bound=Flow[Any, Any])


@dataclass
class Sweep(ABC, Generic[F]):
    store: Store
    bus: Bus
    flow: F
    _suspects: set[tuple[str, int]] = field(default_factory=set, init=False)

    async def __call__(self) -> None:
        with in_flight.operation():
            await self._look()

    async def _look(self) -> None:
        earlier, self._suspects = self._suspects, set()
        found = await self._without_a_message()
        in_progress = await self.store.workers.in_progress() if found else set()
        for each in found:
            if each.id in in_progress:
                continue
            if (each.id, each.revision) not in earlier:
                self._suspects.add((each.id, each.revision))
            elif (now := await self.flow.records.get(each.id)) and now.revision == each.revision:
                log.warning("sending again", queue=now.queue, **self.flow.log_fields(now))
                await self._resend(now)

    async def _is_empty(self, queue: str) -> bool:
        try:
            return not await self.bus.ready_count(queue)
        except Leaderless:
            return False

    @abstractmethod
    async def _without_a_message(self) -> Sequence[Waiting | JobRecord]: ...

    @abstractmethod
    async def _resend(self, record: Any, /) -> None: ...


@dataclass
class JudgingSweep(Sweep[JudgingFlow]):
    admission: AdmissionControl

    async def __call__(self) -> None:
        # The order matters. During an outage of the broker the sweep raises, so no judging is
        # released whose message could not be sent.
        await super().__call__()
        await self.admission.release_overdue()

    async def _without_a_message(self) -> list[Waiting]:
        found: list[Waiting] = []
        for queue in await self.store.backlog.queues_awaited():
            if await self._is_empty(queue):
                found += await self.store.backlog.awaiting(queue, limit=_PAGE)
        # A slice that has run may be waiting in score's queue, and is then not lost.
        for lane in {judging.lane for judging in found}:
            if not await self._is_empty(score_queue(lane)):
                found = [j for j in found if (j.stage, j.lane) != (Stage.EXECUTE, lane)]
        return found

    async def _resend(self, judging: Judging) -> None:
        metrics.SWEPT_JUDGINGS.inc()
        await self.flow.dispatch(judging)
        if judging.stage is Stage.EXECUTE:
            await self.flow.send_to_score(judging)


class JobSweep(Sweep[JobFlow]):
    async def _without_a_message(self) -> list[JobRecord]:
        found: list[JobRecord] = []
        for route in await self.store.jobs.routes_awaited():
            if await self._is_empty(route.queue):
                found += await self.store.jobs.awaiting(route, limit=_PAGE)
        return found + await self.store.jobs.unannounced(limit=_PAGE)

    async def _resend(self, job: JobRecord) -> None:
        metrics.SWEPT_JOBS.inc()
        await self.flow.dispatch(job)
