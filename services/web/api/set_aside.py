"""`/v1/set-aside`: messages that were refused, or that no worker could finish."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from contracts.job_messages import JobMessage
from judgeline.model.base import Frozen
from judgeline.model.result import Status
from services.messaging.delivery import parse_body
from services.store.documents import Period
from services.store.rejudges import Selection
from services.store.set_aside import SetAsideMessage
from services.store.store import Store
from services.submissions.refusal import Conflict
from services.web.api.access import OPERATORS_ONLY
from services.web.api.errors import or_404
from services.web.api.listing import Since, Until
from services.web.api.openapi import replies_with
from services.web.dependencies import Deps

router = APIRouter(prefix="/v1/set-aside", tags=["operations"], dependencies=OPERATORS_ONLY)


class SetAsideView(Frozen):
    id: str
    queue: str
    reason: str
    at: datetime
    replayed_at: datetime | None


class SetAsideList(Frozen):
    messages: list[SetAsideView]


@router.get("")
async def list_set_aside(
    deps: Deps,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> SetAsideList:
    """Lists the messages, newest first."""
    kept = await deps.store.set_aside.newest(limit, Period(since, until))
    return SetAsideList(messages=[_view(message) for message in kept])


@router.get("/{message_id}/body", **replies_with("application/octet-stream"))
async def get_set_aside_body(message_id: str, deps: Deps) -> Response:
    """Returns the message's bytes, as they came."""
    _, body = await _message_and_body(deps.store, message_id)
    return Response(body, media_type="application/octet-stream")


@router.post("/{message_id}/replay")
async def replay_set_aside(message_id: str, deps: Deps) -> SetAsideView:
    """Sends the message to its queue again, or rejudges the submission that failed with it."""
    kept, body = await _message_and_body(deps.store, message_id)
    message = parse_body(JobMessage, body)
    judging = message and await deps.store.judgings.get(message.judging_id)
    if judging and judging.ending and judging.ending.status is Status.INFRASTRUCTURE_FAILURE:
        if judging.run:
            reason = (
                f"The run {judging.run.id!r} has failed with it. Send it again, under a new id."
            )
            raise Conflict(None, reason)
        if judging.request is None:
            reason = f"A check of the problem {judging.problem_id!r} has failed with it."
            raise Conflict(None, f"{reason} Add the problem again.")
        selection = Selection(submission_id=judging.submission_id, failures_only=True)
        await deps.rejudging.order(selection)
    else:
        await deps.bus.send(kept.queue, body)
    return _view(await deps.store.set_aside.mark_replayed(kept))


async def _message_and_body(store: Store, message_id: str) -> tuple[SetAsideMessage, bytes]:
    kept = or_404(await store.set_aside.get(message_id), f"message {message_id!r}")
    return kept, await store.blobs.load(kept.body)


def _view(message: SetAsideMessage) -> SetAsideView:
    return SetAsideView(**message.model_dump(exclude={"body"}))
