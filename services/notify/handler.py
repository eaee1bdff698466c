"""Publish a judging's event. It stays due until the broker has confirmed it."""

from dataclasses import dataclass

from contracts.work import Ticket
from services.notify.events import ending_event
from services.runtime.consuming import Delivery
from services.runtime.results import participant_result
from services.runtime.runtime import Runtime
from services.store.judgings import Judging, Stage


@dataclass(frozen=True)
class NotifyHandler:
    runtime: Runtime

    async def __call__(self, judging: Judging, ticket: Ticket, delivery: Delivery) -> None:
        assert judging.ending is not None
        store = self.runtime.store
        submission = await store.submissions.require(judging.submission_id)
        result = await participant_result(store.blobs, judging.ending)
        await self.runtime.bus.announce(ending_event(submission, judging, result))
        await self.runtime.flow.move(judging, Stage.SETTLED)
