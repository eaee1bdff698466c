"""RabbitMQ. Every message is persistent, and is sent only once the broker has confirmed it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

from aio_pika import ExchangeType
from aio_pika.abc import AbstractChannel, AbstractRobustConnection
from aio_pika.exceptions import AMQPError, ChannelInvalidStateError, PublishError
from faststream import AckPolicy
from faststream.rabbit import Channel, QueueType, RabbitBroker, RabbitMessage, RabbitQueue

from contracts import topology
from contracts.events import Event

SENT_AT_HEADER = "judgeline-sent-at-ms"
TRIES_HEADER = "judgeline-tries"
_TIMEOUT_SECONDS = 20

Unsubscribe = Callable[[], Awaitable[None]]


class BrokerOutage(Exception):
    """The broker did not confirm. It may or may not have done what was asked."""


@asynccontextmanager
async def _answered() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            yield
    # The client raises a bare RuntimeError for a connection that is being reopened.
    except (AMQPError, ChannelInvalidStateError, OSError, RuntimeError) as error:
        raise BrokerOutage(f"RabbitMQ: {type(error).__name__} {error}") from error
    except asyncio.CancelledError as error:
        # A channel that closes cancels the requests that wait on it.
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise BrokerOutage("RabbitMQ: the channel closed") from error


async def _undecoded(message: RabbitMessage) -> RabbitMessage:
    """A body that FastStream failed to decode would never reach its handler, or be settled."""
    return message


class Bus:
    def __init__(self, url: str, retry_delays_ms: Sequence[int]) -> None:
        self._broker = RabbitBroker(
            url,
            default_channel=Channel(on_return_raises=True),
            reconnect_interval=1,
            graceful_timeout=None,
            apply_types=False,
            logger=None,
        )
        self._retry_delays_ms = retry_delays_ms
        self._connection: AbstractRobustConnection | None = None
        self._declared: set[str] = set()

    @property
    def connected(self) -> bool:
        return self._connection is not None and self._connection.connected.is_set()

    async def connect(self) -> None:
        async with _answered():
            self._connection = await self._broker.connect()
            await self._broker.start()
        async with self._channel() as channel:
            for name in (topology.IN_EXCHANGE, topology.EVENTS_EXCHANGE):
                await channel.declare_exchange(name, ExchangeType.TOPIC, durable=True)
            for delay_ms in self._retry_delays_ms:
                name, arguments = topology.retry_queue(delay_ms), topology.retry_arguments(delay_ms)
                await channel.declare_exchange(name, ExchangeType.FANOUT, durable=True)
                queue = await channel.declare_queue(name, durable=True, arguments=dict(arguments))
                await queue.bind(name)
        for name in (topology.SET_ASIDE_QUEUE, *topology.BINDINGS):
            await self.declare(name)

    async def close(self) -> None:
        async with _answered():
            await self._broker.stop()

    async def declare(self, name: str) -> int:
        """Returns how many of the queue's messages are ready, leaving out those in hand."""
        async with self._channel() as channel:
            arguments = topology.queue_arguments(name)
            queue = await channel.declare_queue(name, durable=True, arguments=dict(arguments))
            for exchange, routing_key in topology.BINDINGS.get(name, ()):
                await queue.bind(exchange, routing_key)
        self._declared.add(name)
        return queue.declaration_result.message_count or 0

    async def send(self, queue: str, body: bytes, *, tries: int = 0) -> None:
        if queue not in self._declared:
            await self.declare(queue)
        async with _answered():
            try:
                await self._publish("", queue, body, _headers(tries))
            except PublishError:
                self._declared.discard(queue)
                raise

    async def send_later(self, queue: str, body: bytes, *, tries: int, delay_ms: int) -> None:
        async with _answered():
            await self._publish(topology.retry_queue(delay_ms), queue, body, _headers(tries))

    async def announce(self, event: Event) -> None:
        await self.announce_json(event.routing_key, event.event_id, event.model_dump_json())

    async def announce_json(self, routing_key: str, event_id: str, body: str) -> None:
        async with _answered():
            await self._broker.publish(
                body.encode(),
                exchange=topology.EVENTS_EXCHANGE,
                routing_key=routing_key,
                content_type="application/json",
                message_id=event_id,
                persist=True,
                # Nobody has to be listening.
                mandatory=False,
            )

    async def subscribe(
        self, queue: str, handle: Callable[[RabbitMessage], Awaitable[None]], *, prefetch: int
    ) -> Unsubscribe:
        """`handle` must settle each message itself."""
        await self.declare(queue)
        arguments = cast(Any, topology.queue_arguments(queue))
        subscriber = self._broker.subscriber(
            RabbitQueue(queue, queue_type=QueueType.QUORUM, arguments=arguments),
            channel=Channel(prefetch_count=prefetch),
            ack_policy=AckPolicy.MANUAL,
            decoder=cast(Any, _undecoded),
            no_reply=True,
            persistent=False,
        )
        subscriber(handle)
        # FastStream sets this only after the broker's reply, and ignores what arrives before.
        subscriber.running = True
        async with _answered():
            await subscriber.start()

        async def unsubscribe() -> None:
            async with _answered():
                await subscriber.stop()

        return unsubscribe

    async def _publish(
        self, exchange: str, routing_key: str, body: bytes, headers: Mapping[str, int]
    ) -> None:
        await self._broker.publish(
            body,
            exchange=exchange,
            routing_key=routing_key,
            headers=dict(headers),
            content_type="application/json",
            persist=True,
        )

    @asynccontextmanager
    async def _channel(self) -> AsyncIterator[AbstractChannel]:
        """One of its own, since a refused declaration closes the channel that asked."""
        assert self._connection is not None
        async with _answered(), self._connection.channel(publisher_confirms=False) as channel:
            yield channel


def _headers(tries: int) -> dict[str, int]:
    return {TRIES_HEADER: tries, SENT_AT_HEADER: time.time_ns() // 1_000_000}
