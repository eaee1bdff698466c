"""`/v1/set-aside`: messages that were refused, or that no worker could finish."""

import asyncio
from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from judgeline.model.base import Frozen
from services.ingest.api.access import OPERATORS_ONLY, Given

router = APIRouter(prefix="/v1/set-aside", tags=["operations"], dependencies=OPERATORS_ONLY)


class SetAsideView(Frozen):
    id: str
    queue: str
    reason: str
    at: datetime


class SetAsideList(Frozen):
    messages: list[SetAsideView]


@router.get("")
async def list_set_aside(
    services: Given, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> SetAsideList:
    """Newest first."""
    kept = await services.runtime.store.set_aside.newest(limit)
    return SetAsideList(messages=[SetAsideView(**m.model_dump(exclude={"body"})) for m in kept])


@router.get("/{message_id}/body")
async def get_set_aside_body(message_id: str, services: Given) -> Response:
    """The message's bytes, as they came."""
    store = services.runtime.store
    if (kept := await store.set_aside.get(message_id)) is None:
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such message.")
    body = await asyncio.to_thread(store.blobs.read, kept.body)
    return Response(body, media_type="application/octet-stream")
