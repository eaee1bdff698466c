"""Limits on the shape of incoming JSON, which are checked before any of it is parsed.

The event that refuses a message quotes what can still be read of it within those limits.
"""

import re
from typing import Any, NamedTuple

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from contracts.incoming import MAX_OBJECT_BYTES
from judgeline.files.saved_text import as_utf8
from judgeline.model.base import MIB
from services.submissions.refusal import Refusal, TooLarge

MAX_SMALL_REQUEST_BYTES = MIB
SMALL_REQUESTS = "any request but a submission or a package"
MAX_DEPTH = 64
MAX_TOKENS = 200_000

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])|,', re.DOTALL)
_STEP_OF_GROUP = {None: 0, 1: 1, 2: -1}


class Excess(NamedTuple):
    offset: int
    reason: str


def checked_json(body: bytes) -> bytes:
    """Returns the body as UTF-8, however the file that it came from was saved."""
    try:
        body = as_utf8(body)
    except UnicodeError:
        raise Refusal(None, "The JSON is damaged UTF-16. Send it as UTF-8.") from None
    if excess := first_excess(body):
        raise Refusal(None, excess.reason)
    return body


def first_excess(body: bytes) -> Excess | None:
    depth = 0
    for count, token in enumerate(_TOKEN.finditer(body), 1):
        depth += _STEP_OF_GROUP[token.lastindex]
        if depth > MAX_DEPTH:
            reason = f"The JSON is nested over the limit of {MAX_DEPTH} levels."
            return Excess(token.start(), reason)
        if count > MAX_TOKENS:
            reason = f"The JSON is over the limit of {MAX_TOKENS} strings, brackets and commas."
            return Excess(token.start(), reason)
    return None


def checked_request(body: bytes) -> bytes:
    if len(body) > MAX_SMALL_REQUEST_BYTES:
        raise TooLarge(None, MAX_SMALL_REQUEST_BYTES, SMALL_REQUESTS)
    return checked_json(body)


_MAX_ID_LENGTH = 320


def legible(body: bytes) -> dict[str, Any]:
    try:
        body = as_utf8(body)
        if excess := first_excess(body):
            body = body[: excess.offset]
        fields = from_json(body, allow_partial=True)
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def as_id(value: object) -> str | None:
    return str(value)[:_MAX_ID_LENGTH] if isinstance(value, str | int) else None


def as_metadata(value: JsonValue) -> JsonValue:
    return value if len(to_json(value)) <= MAX_OBJECT_BYTES else None
