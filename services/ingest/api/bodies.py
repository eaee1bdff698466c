"""Request bodies, read under a limit."""

from collections.abc import AsyncIterator

from fastapi import Request

from services.ingest.refusal import TooLarge


async def bounded_body(request: Request, max_bytes: int, setting: str) -> AsyncIterator[bytes]:
    if int(request.headers.get("Content-Length", 0)) > max_bytes:
        raise TooLarge(None, max_bytes, setting)
    received_bytes = 0
    async for chunk in request.stream():
        received_bytes += len(chunk)
        if received_bytes > max_bytes:
            raise TooLarge(None, max_bytes, setting)
        yield chunk
