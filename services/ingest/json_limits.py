"""Limits on the shape of incoming JSON. They are checked before any of it is parsed."""

import re
from typing import NamedTuple

from judgeline.model.base import MIB
from services.ingest.refusal import Refusal, TooLarge

MAX_REQUEST_BYTES = MIB
SMALL_REQUESTS = "any request but a submission or a package"
MAX_DEPTH = 64
MAX_TOKENS = 200_000

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])|,', re.DOTALL)
_STEP_OF_GROUP = {None: 0, 1: 1, 2: -1}


class Excess(NamedTuple):
    offset: int
    reason: str


def check_shape(body: bytes) -> None:
    if excess := first_excess(body):
        raise Refusal(None, excess.reason)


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


def check_request(body: bytes) -> None:
    if len(body) > MAX_REQUEST_BYTES:
        raise TooLarge(None, MAX_REQUEST_BYTES, SMALL_REQUESTS)
    check_shape(body)
