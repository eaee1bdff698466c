"""Making the event for an ended judging, and publishing events to the broker and webhooks."""

from collections.abc import Collection
from dataclasses import dataclass

from contracts.events import DatabaseRestored, SubmissionFailed, SubmissionJudged
from judgeline.model.base import MIB
from judgeline.model.result import Result
from services.judging.results import about_judging, ending_event_id, ending_kind
from services.judging.states import AtNotify
from services.messaging.bus import Bus
from services.notify.dispatcher import OutboxDispatcher
from services.store.outbox import OutboxMessage
from services.store.restores import Restores
from services.store.submissions import SubmissionRecord

MAX_RESULT_BYTES = 8 * MIB
"""This is half of what RabbitMQ takes in one message by default."""
_EXCERPTS = ("input", "expected", "output", "stdout", "stderr", "message")


def ending_event(
    restores: Restores, submission: SubmissionRecord, judging: AtNotify, result: Result
) -> SubmissionJudged | SubmissionFailed:
    """The event follows from stored data alone, so a repeat is identical."""
    return ending_kind(judging.ending)(
        event_id=ending_event_id(restores, judging, submission),
        occurred_at=judging.ending.at,
        **about_judging(submission, judging),
        result=_fitted(result),
    )


def _fitted(result: Result) -> Result:
    """Drops excerpts, and then tests, until the result fits. The HTTP API still gives them all."""
    if _fits(result):
        return result
    tests = tuple(test.replace(**dict.fromkeys(_EXCERPTS)) for test in result.tests)
    return plain if _fits(plain := result.replace(tests=tests)) else result.replace(tests=())


def _fits(result: Result) -> bool:
    return len(result.model_dump_json().encode()) <= MAX_RESULT_BYTES


@dataclass(frozen=True)
class Publisher:
    bus: Bus
    dispatcher: OutboxDispatcher
    webhook_channels: Collection[str]
    webhook_topics: Collection[str]

    async def __call__(self, message: OutboxMessage) -> None:
        if message.topic in (*self.webhook_topics, DatabaseRestored.routing_key):
            for channel in self.webhook_channels:
                await self.dispatcher.enqueue(message.passed_on(channel))
        await self.bus.announce_json(message.topic, message.event_id, message.body)
