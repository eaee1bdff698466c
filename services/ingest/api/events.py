"""`/v1/events`."""

import time
from contextlib import aclosing
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field, JsonValue
from pydantic_core import to_json

from judgeline.model.base import MIB, Frozen
from services.ingest.api.access import Caller, Given
from services.store.feed import Feed, FeedEvent

router = APIRouter(prefix="/v1/events", tags=["events"])
_REPLY_BYTES = 8 * MIB


class FeedEntry(Frozen):
    cursor: int
    type: str = Field(description="The routing key.")
    event_id: str
    event: dict[str, JsonValue] = Field(description="The message, as it was published.")


class FeedPage(Frozen):
    events: list[FeedEntry]
    next: int = Field(description="Pass it as `after`, also when there were no events.")
    latest: int = Field(description="The end of the feed. There is more while `next` is below it.")


@router.get("", response_model=FeedPage)
async def list_events(
    services: Given,
    caller: Caller,
    after: Annotated[int, Query(ge=0, description="A cursor. 0 is the oldest that is kept.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for an event.")] = 0,
) -> Response:
    """Each event once, oldest first. A member gets those about their own submissions."""
    feed, deadline = services.runtime.store.feed, time.monotonic() + wait
    head = await feed.head()
    if after > head:
        detail = f"after: The feed ends at {head}, so this cursor is from another database."
        raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, detail)
    while True:
        entries, reached = await _read(feed, after, head, caller.member_id, limit)
        # Asked after reading, in case they went meanwhile.
        if 0 < after < head and after < (forgotten := await feed.forgotten()):
            detail = f"after: Events up to {forgotten} are no longer kept. Go on from there."
            raise HTTPException(HTTPStatus.GONE, detail)
        after = reached
        if entries or (head := await services.feed.head_beyond(after, deadline)) == after:
            body = b'{"events":[%b],"next":%d,"latest":%d}' % (b",".join(entries), after, head)
            return Response(body, media_type="application/json")


async def _read(
    feed: Feed, after: int, head: int, member_id: str | None, limit: int
) -> tuple[list[bytes], int]:
    entries, size_bytes = [], 0
    async with aclosing(feed.between(after, head, member_id)) as events:
        async for cursor, event in events:
            entries.append(_entry(cursor, event))
            size_bytes += len(event.body)
            if len(entries) == limit or size_bytes >= _REPLY_BYTES:
                return entries, cursor
    return entries, head


def _entry(cursor: int, event: FeedEvent) -> bytes:
    """The message goes in as stored, so that it is neither parsed nor changed."""
    fields = to_json({"cursor": cursor, "type": event.type, "event_id": event.event_id})
    return b'%b,"event":%b}' % (fields[:-1], event.body)
