"""Outages of the broker and the database. An outage pauses work, and is never a message's fault.

The client libraries sometimes swallow a task's cancellation, or turn it into an error. So every
loop here checks for a pending cancellation itself, and a stage that is told to stop does stop.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from aio_pika.exceptions import AMQPError, ChannelInvalidStateError
from aiormq.exceptions import (
    AuthenticationError,
    ChannelAccessRefused,
    InvalidFrameError,
    ProbableAuthenticationError,
)

from services.store.objects import ObjectStoreOutage
from services.store.store import is_database_outage
from services.telemetry import metrics
from services.telemetry.logs import log

T = TypeVar("T")

TIMEOUT_SECONDS = 20
_PAUSE_SECONDS = 1
_BEST_EFFORT_SECONDS = 3


class BrokerOutage(Exception):
    """The broker did not confirm. It may or may not have done what was asked."""


class Leaderless(BrokerOutage):
    """One queue of a cluster has lost most of its replicas. The others may still work."""


def is_outage(error: BaseException) -> bool:
    return isinstance(error, BrokerOutage | ObjectStoreOutage) or is_database_outage(error)


def broker_refusal(error: BaseException | None) -> str | None:
    """Returns the reason if a failure to connect is a mistake in the settings, and no outage."""
    match error:
        case None | ssl.SSLEOFError() | ssl.SSLZeroReturnError() | ssl.SSLSyscallError():
            return None
        case ssl.SSLError():
            return f"TLS failed: {error}"
        case FileNotFoundError() | IsADirectoryError():
            return f"its cafile, certfile or keyfile cannot be read: {error.strerror}"
        case ProbableAuthenticationError() | AuthenticationError():
            return "RabbitMQ refuses the user name or the password"
        case ChannelAccessRefused():
            return f"a stage's user needs every permission on its virtual host: {error}"
        # The client drops the broker's own words for this.
        case InvalidFrameError() if "Connection.OpenOk" in str(error):
            return "RabbitMQ has no such virtual host, or none that this user may enter"
        case _:
            return broker_refusal(error.__cause__)


@asynccontextmanager
async def with_timeout(seconds: float | None = TIMEOUT_SECONDS) -> AsyncIterator[None]:
    """Wraps a call to RabbitMQ. Whichever way the client reports an outage, this raises ours."""
    try:
        async with asyncio.timeout(seconds):
            yield
    # The client raises a bare RuntimeError for a connection that is being reopened.
    except (AMQPError, ChannelInvalidStateError, OSError, RuntimeError) as error:
        raise BrokerOutage(f"RabbitMQ: {type(error).__name__} {error}") from error
    except Exception as error:
        # It raises a bare Exception for a request whose connection closes under it.
        if type(error) is not Exception:
            raise
        raise BrokerOutage("RabbitMQ: the connection closed") from error
    except asyncio.CancelledError as error:
        # A channel that closes cancels the requests that wait on it.
        raise BrokerOutage("RabbitMQ: the channel closed") from error
    finally:
        # Our own cancellation is no outage, and the client swallows one while it closes a channel.
        _stop_if_cancelled()


async def retry_during_outage(action: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await action()
        except Exception as error:
            if not is_outage(error):
                raise
            metrics.OUTAGES.inc()
            log.warning("waiting out an outage", error=str(error)[:300])
        finally:
            _stop_if_cancelled()
        await asyncio.sleep(_PAUSE_SECONDS)


async def send_best_effort(sending: Awaitable[object]) -> None:
    """Gives up soon in an outage. The caller has stored its change, so a sweep sends it later."""
    await best_effort(sending, _BEST_EFFORT_SECONDS)


async def best_effort(action: Awaitable[object], seconds: float) -> None:
    """Gives up after `seconds`, or at an outage of either server."""
    try:
        async with asyncio.timeout(seconds):
            await action
    except Exception as error:
        if not (is_outage(error) or isinstance(error, TimeoutError)):
            raise


async def repeat(action: Callable[[], Awaitable[object]], every_seconds: float) -> None:
    """Runs until it is cancelled. A round that fails is logged, and the next one tries again."""
    while True:
        try:
            await retry_during_outage(action)
        except (Exception, asyncio.CancelledError):
            if was_cancelled():
                raise
            log.exception("a periodic task failed")
            await asyncio.sleep(_PAUSE_SECONDS)
        await asyncio.sleep(every_seconds)


def was_cancelled() -> bool:
    """Whether the current task itself was cancelled, and not only something that it awaited."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


def _stop_if_cancelled() -> None:
    if was_cancelled():
        raise asyncio.CancelledError
