"""Reading request bodies, under limits on their size and on stalling, and sending files."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import quote

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeline.errors import InfrastructureError
from services.store import in_flight
from services.store.store import DatabaseError
from services.submissions.json_limits import MAX_SMALL_REQUEST_BYTES, SMALL_REQUESTS, checked_json
from services.submissions.refusal import Refusal, TooLarge
from services.web.api.access import authenticate
from services.web.api.errors import explanation


def declared_bytes(request: Request) -> int:
    return int(request.headers.get("Content-Length", 0))


async def stream_body(request: Request, max_bytes: int, setting: str) -> AsyncIterator[bytes]:
    """A route with a size limit of its own reads its body with this, once it knows the caller."""
    if declared_bytes(request) > max_bytes:
        raise TooLarge(None, max_bytes, setting)
    silence_seconds = request.app.state.site.settings.body_silence_seconds
    chunks = Request(request.scope, request.state.unguarded_receive).stream()
    received_bytes = 0
    while chunk := await _next_within(chunks, silence_seconds):
        in_flight.begin_anew()  # A slow sender must not hold up an erasure.
        received_bytes += len(chunk)
        if received_bytes > max_bytes:
            raise TooLarge(None, max_bytes, setting)
        yield chunk


async def read_body(request: Request, max_bytes: int, setting: str) -> bytes:
    return b"".join([chunk async for chunk in stream_body(request, max_bytes, setting)])


def attachment_headers(file_name: str) -> dict[str, str]:
    """With these, no browser shows a user's text as our page."""
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='')}",
        "X-Content-Type-Options": "nosniff",
    }


@dataclass(frozen=True)
class BodyGuard:
    """Authenticates the caller and limits the body's size before FastAPI reads the body.

    Without this middleware, FastAPI would parse any body whole before it checked the token.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        request, unread = Request(scope), True
        request.state.unguarded_receive = receive

        async def guarded_receive() -> Message:
            nonlocal unread
            if not unread:
                return await receive()
            unread = False
            return {"type": "http.request", "body": await _small_body(request)}

        return await self.app(scope, guarded_receive, send)


async def _small_body(request: Request) -> bytes:
    # While it reads a body, FastAPI turns every error but `HTTPException` into a bare 400.
    try:
        if request.scope["path"].startswith("/v1/"):
            await authenticate(request)
        return checked_json(await read_body(request, MAX_SMALL_REQUEST_BYTES, SMALL_REQUESTS))
    except (Refusal, InfrastructureError) as error:
        raise HTTPException(*explanation(error)) from None
    except DatabaseError as error:
        detail = "The database is down. Try again."
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, detail) from error


async def _next_within(chunks: AsyncIterator[bytes], seconds: float) -> bytes:
    try:
        async with asyncio.timeout(seconds):
            return await anext(chunks, b"")
    except TimeoutError:
        detail = f"The body stood still for {seconds:g} s (JUDGELINE_BODY_SILENCE_SECONDS)."
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, detail, {"Connection": "close"}) from None
