"""How work moves between stages: store the change, then send the message that it calls for.

`Flow` is what judgings and background jobs share. A message only names a stored record, so sending
one twice is harmless, and the sweep can replace one that is lost. One that names an erased record
is dropped.
"""

import asyncio
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from cachetools import TTLCache
from structlog.contextvars import bind_contextvars

from contracts.job_messages import JobMessage, Lane
from contracts.topology import Route, score_queue
from judgeline.errors import InfrastructureError
from judgeline.model.result import Result, Status
from judgeline.scoring.results import failed
from services.judging.states import Transition, as_state, end_early
from services.messaging.bus import Bus
from services.messaging.consumers import Consumer
from services.messaging.delivery import Delivery, M, parse_body
from services.messaging.outages import send_best_effort
from services.messaging.poison import set_aside_failed
from services.store.judgings import Judging, Slice, Stage
from services.store.store import Store
from services.store.work import W, WorkRecords
from services.telemetry.logs import log

_ROUTE_RENEWAL_SECONDS = 3600

State = TypeVar("State", bound=Judging)
Handler = Callable[[W, Delivery[M]], Awaitable[None]]


class Flow(ABC, Generic[W, M]):
    message_type: type[M]

    def __init__(
        self, records: WorkRecords[W], store: Store, bus: Bus, in_progress: Counter[str]
    ) -> None:
        """`in_progress` is listed in the process's lease, so that the sweep leaves those alone."""
        self.records = records
        self._store = store
        self._bus = bus
        self._in_progress = in_progress
        self._routes_recorded: TTLCache[Route, bool] = TTLCache(math.inf, _ROUTE_RENEWAL_SECONDS)

    @abstractmethod
    async def dispatch(self, record: W, /) -> None:
        """Sends whatever the record waits for."""

    @abstractmethod
    def log_fields(self, record: W, /) -> dict[str, object]: ...

    @abstractmethod
    def _id_in(self, message: M) -> str: ...

    @abstractmethod
    async def _end_as_failure(self, record: W, error: InfrastructureError, /) -> bool:
        """Returns False if someone else has changed the record first."""

    async def dispatch_best_effort(self, records: Iterable[W]) -> None:
        await send_best_effort(asyncio.gather(*map(self.dispatch, records)))

    def consumer(self, handle: Handler[W, M], prefetch: int = 16) -> Consumer[M]:
        """The consumer calls `handle` with the stored record that each message names."""

        async def on_message(delivery: Delivery[M]) -> None:
            taken = Counter([record_id := self._id_in(delivery.message)])
            self._in_progress += taken
            try:
                if record := await self.records.get(record_id):
                    bind_contextvars(**self.log_fields(record))
                    await handle(record, delivery)
            except InfrastructureError:
                if not await self.is_about_nothing(delivery.body):
                    raise
            finally:
                self._in_progress -= taken

        return Consumer(self.message_type, on_message, self.give_up, prefetch)

    async def give_up(self, delivery: Delivery, error: InfrastructureError) -> None:
        """Ends the message's record as an infrastructure failure, or sets the message aside.

        One that kills processes gets both, since an operator must look at it.
        """
        body = delivery.body
        if error.cause == "worker_lost" and not await self.is_about_nothing(body):
            await set_aside_failed(self._store, delivery, error)
            await self.fail(body, error)
        elif not (await self.fail(body, error) or await self.is_about_nothing(body)):
            await set_aside_failed(self._store, delivery, error)

    async def is_about_nothing(self, body: bytes) -> bool:
        """Whether this is a message of ours whose record is gone."""
        message = parse_body(self.message_type, body)
        return message is not None and await self.records.get(self._id_in(message)) is None

    async def fail(self, body: bytes, error: InfrastructureError) -> bool:
        """Returns False if the message names no record that still lacks a result."""
        if message := parse_body(self.message_type, body):
            while (record := await self.records.get(self._id_in(message))) and not record.ending:
                if await self._end_as_failure(record, error):
                    return True
        return False

    async def _record_route(self, route: Route) -> None:
        """Workers learn from the stored routes which queues there are to consume."""
        if route not in self._routes_recorded:
            if await self._store.routes.use(route):
                await self._bus.ready_count(route.queue)  # Retention may have deleted the queue.
            self._routes_recorded[route] = True


class JudgingFlow(Flow[Judging, JobMessage]):
    message_type = JobMessage

    def consumer_for(
        self, handle: Handler[State, JobMessage], *states: type[State], prefetch: int = 16
    ) -> Consumer[JobMessage]:
        """The consumer calls `handle` only for a judging that is in one of `states`."""

        async def if_in_state(judging: Judging, delivery: Delivery[JobMessage]) -> None:
            if isinstance(state := as_state(judging), states):
                await handle(state, delivery)
            elif delivery.repeated:
                await self.dispatch(judging)

        return self.consumer(if_in_state, prefetch)

    async def move(self, transition: Transition) -> Judging | None:
        """Returns None if someone else has changed the judging first, and so has taken it on."""
        if moved := await self.records.apply(transition):
            # The fields are given anew, since one judging's handler may move the member's next.
            log.info("moved", to=moved.stage, **self.log_fields(moved))
            await self.dispatch(moved)
        return moved

    async def cancel(self, judging: Judging, detail: str) -> bool:
        """Returns False if the judging already has another result."""
        result = Result(status=Status.CANCELLED, detail=detail)
        while not judging.ending:
            if moved := await self.records.apply(end_early(judging, result)):
                await self.dispatch_best_effort([moved])
                return True
            if (fresh := await self.records.get(judging.id)) is None:
                return True
            judging = fresh
        return judging.ending.status is Status.CANCELLED

    async def dispatch(self, judging: Judging, slices: Iterable[Slice] | None = None) -> None:
        """At the execute stage it sends a message for each of `slices`, or of all that are open."""
        if (queue := judging.queue) is None:
            return
        if route := judging.route:
            await self._record_route(route)
        if judging.stage is Stage.NOTIFY and judging.lane is Lane.LIVE:
            # This goes first, so that whatever repeats the message after a crash repeats it too.
            await self._bus.wake_up(judging.run.id if judging.run else judging.submission_id)
        if judging.stage is not Stage.EXECUTE:
            await self._bus.send(queue, JobMessage(judging_id=judging.id))
            return
        await asyncio.gather(
            *(
                self._bus.send(queue, JobMessage(judging_id=judging.id, slice_number=each.number))
                for each in (judging.open_slices if slices is None else slices)
            )
        )

    async def send_to_score(self, judging: Judging, slice_number: int | None = None) -> None:
        """Tells score that a slice has ended. The judging stays at the execute stage meanwhile."""
        message = JobMessage(judging_id=judging.id, slice_number=slice_number)
        await self._bus.send(score_queue(judging.lane), message)

    def log_fields(self, judging: Judging) -> dict[str, object]:
        if judging.run:
            return {"run_id": judging.run.id}
        return judging.model_dump(include={"submission_id", "phase", "attempt"})

    def _id_in(self, message: JobMessage) -> str:
        return message.judging_id

    async def _end_as_failure(self, judging: Judging, error: InfrastructureError) -> bool:
        result = failed(error.cause, str(error), error.private)
        return await self.move(end_early(judging, result)) is not None
