"""The many ways in which the client says that RabbitMQ is gone, as one exception."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aio_pika.exceptions import AMQPError, ChannelInvalidStateError

TIMEOUT_SECONDS = 20


class BrokerOutage(Exception):
    """The broker did not confirm. It may or may not have done what was asked."""


def was_cancelled() -> bool:
    """Tells our own task's cancellation from that of something which it awaited."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


def stop_if_cancelled() -> None:
    """A client may swallow our cancellation, or turn it into an error, and a loop would go on."""
    if was_cancelled():
        raise asyncio.CancelledError


@asynccontextmanager
async def answered(seconds: float | None = TIMEOUT_SECONDS) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    # The client raises a bare RuntimeError for a connection that is being reopened.
    except (AMQPError, ChannelInvalidStateError, OSError, RuntimeError) as error:
        raise BrokerOutage(f"RabbitMQ: {type(error).__name__} {error}") from error
    except Exception as error:
        # And a bare Exception for a request on a connection that closes under it.
        if type(error) is not Exception:
            raise
        raise BrokerOutage("RabbitMQ: the connection closed") from error
    except asyncio.CancelledError as error:
        # A channel that closes cancels the requests that wait on it.
        if was_cancelled():
            raise
        raise BrokerOutage("RabbitMQ: the channel closed") from error
