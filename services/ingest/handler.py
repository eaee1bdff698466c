"""Submissions that come by AMQP. A refused one is set aside, and an event tells its sender."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from contracts.events import SubmissionRefused
from contracts.incoming import SubmissionReceived
from contracts.topcoder import as_submission_received
from judgeline.errors import InfrastructureError
from services.judging.flow import JudgingFlow
from services.messaging.bus import Bus
from services.messaging.delivery import Delivery
from services.messaging.poison import set_aside
from services.store.store import Store
from services.submissions.intake import Intake
from services.submissions.json_limits import as_id, as_metadata, legible
from services.submissions.pacing import Pacing
from services.submissions.quotas import BROKER_PATIENCE_SECONDS, waiting_up_to
from services.submissions.refusal import Refusal
from services.telemetry import metrics

_PATIENCE_SECONDS = 2
"""A message whose ids are being erased then goes to the back of the queue, and lets others by."""


@dataclass(frozen=True)
class IngestHandler:
    store: Store
    bus: Bus
    flow: JudgingFlow
    intake: Intake
    pacing: Pacing

    async def __call__(self, delivery: Delivery) -> None:
        await self.pacing.wait_for_turn()
        try:
            event = _dated(self.intake.read(delivery.body), delivery)
            wait = waiting_up_to(BROKER_PATIENCE_SECONDS)
            accepted = await self.intake.accept(event, _PATIENCE_SECONDS, wait)
        except Refusal as refusal:
            await self._refuse(delivery, refusal)
        else:
            await asyncio.gather(*map(self.flow.dispatch, accepted.untouched))

    async def give_up(self, delivery: Delivery, error: InfrastructureError) -> None:
        if error.cause == "worker_lost" and await self._was_accepted(delivery):
            # An earlier delivery stored the submission, so the sweep carries it to a result.
            await set_aside(self.store, delivery.queue, delivery.body, str(error))
            return
        field = "source_url" if error.cause == "download" else None
        await self._refuse(delivery, Refusal(field, str(error)))

    async def _was_accepted(self, delivery: Delivery) -> bool:
        """The source is not compared, because reading it may be what crashes the process."""
        fields = _legible_fields(delivery)
        if not (submission_id := as_id(fields.get("submission_id"))):
            return False
        sender = as_id(fields.get("problem_id")), _member_id(fields)
        judgings = await self.store.judgings.of_submission(submission_id)
        return any((judging.problem_id, judging.member_id) == sender for judging in judgings)

    async def _refuse(self, delivery: Delivery, refusal: Refusal) -> None:
        kept = await set_aside(self.store, delivery.queue, delivery.body, str(refusal))
        fields = _legible_fields(delivery)
        await self.bus.announce(
            SubmissionRefused(
                event_id=self.store.restores.event_id(
                    SubmissionRefused.routing_key, kept.id, kept.at
                ),
                occurred_at=kept.at,
                submission_id=as_id(fields.get("submission_id")),
                problem_id=as_id(fields.get("problem_id")),
                member_id=_member_id(fields),
                metadata=as_metadata(fields.get("metadata")),
                field=refusal.field,
                reason=str(refusal),
            )
        )
        metrics.SUBMISSIONS.labels("refused").inc()


def _dated(event: SubmissionReceived, delivery: Delivery) -> SubmissionReceived:
    """An undated submission gets the broker's time, so that our backlog cannot make it late."""
    arrived_ms = delivery.history.arrived_at_ms
    if event.submitted_at or not arrived_ms:
        return event
    arrived_at = datetime.fromtimestamp(min(arrived_ms / 1000, time.time()), UTC)
    return event.model_copy(update={"submitted_at": arrived_at})


def _legible_fields(delivery: Delivery) -> dict[str, Any]:
    fields = legible(delivery.body)
    return as_submission_received(fields) or fields


def _member_id(fields: dict[str, Any]) -> str | None:
    member = fields.get("member")
    return as_id(member.get("id")) if isinstance(member, dict) else None
