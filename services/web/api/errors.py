"""The errors that routes raise, and the status and sentence with which each is answered."""

import errno
from http import HTTPStatus
from typing import TypeVar

from fastapi import HTTPException
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from judgeline.errors import InputError, JudgelineError
from judgeline.model.base import cause_of
from services.messaging.outages import BrokerOutage, is_outage
from services.store.objects import ObjectStoreOutage
from services.store.store import DatabaseError
from services.submissions.refusal import Conflict, OverQuota, Refusal, TooLarge

T = TypeVar("T")
_STATUSES: dict[type[Exception], HTTPStatus] = {
    Conflict: HTTPStatus.CONFLICT,
    TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    OverQuota: HTTPStatus.TOO_MANY_REQUESTS,
    Refusal: HTTPStatus.UNPROCESSABLE_ENTITY,
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    ClientDisconnect: HTTPStatus.BAD_REQUEST,
    JudgelineError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_SERVERS = ((BrokerOutage, "broker"), (ObjectStoreOutage, "object storage"))
EXPLAINED = (
    *_STATUSES,
    RequestValidationError,
    DatabaseError,
    BrokerOutage,
    ObjectStoreOutage,
    OSError,
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class NotFound(HTTPException):
    def __init__(self, detail: str) -> None:
        super().__init__(HTTPStatus.NOT_FOUND, detail)


class Forbidden(HTTPException):
    def __init__(self, detail: str) -> None:
        super().__init__(HTTPStatus.FORBIDDEN, detail)


def or_404(value: T | None, what: str) -> T:
    if value is None:
        raise NotFound(f"There is no {what}.")
    return value


def explanation(error: Exception) -> tuple[HTTPStatus, str]:
    """Raises the error again if it is a fault of ours, which then gets status 500."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] or first["loc"]))
        return HTTPStatus.UNPROCESSABLE_ENTITY, f"{place}: {cause_of(first)}"
    if is_outage(error):
        server = next((name for kind, name in _SERVERS if isinstance(error, kind)), "database")
        return HTTPStatus.SERVICE_UNAVAILABLE, f"The {server} is down. Try again."
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        detail = f"The server cannot write to its disk: {error.strerror}. Try again."
        return HTTPStatus.SERVICE_UNAVAILABLE, detail
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    raise error


def retry_headers(error: Exception) -> dict[str, str]:
    seconds = error.retry_seconds if isinstance(error, OverQuota) else None
    return {"Retry-After": str(seconds)} if seconds else {}
