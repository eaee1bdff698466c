"""The connection to one RabbitMQ node. Once it is lost, the bus discards it and opens another.

It has two sockets. Under a memory or disk alarm, the broker stops reading from any socket that has
published, and the acknowledgements that would end the alarm must still get through.

We do not use the client's own reconnection. It would resume consuming at once, but a crash of the
broker can leave a queue dead, and `queues` has to check and repair each one first.
"""

import asyncio
import time
import uuid
import warnings
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self, cast

import aio_pika
from aio_pika import ExchangeType
from aio_pika.abc import AbstractChannel, AbstractExchange, AbstractIncomingMessage
from aio_pika.exceptions import DeliveryError, PublishError
from faststream import AckPolicy
from faststream.rabbit import (
    Channel,
    QueueType,
    RabbitBroker,
    RabbitMessage,
    RabbitQueue,
    RabbitRouter,
)

from contracts import topology
from services.messaging.outages import BrokerOutage, with_timeout
from services.messaging.queues import Queues

_PING_SECONDS = 5
_SILENT_SECONDS = 3
_GONE_SECONDS = 10
"""A node that takes this long to answer is left. The client's heartbeat would wait for 183 s."""
_MAJORITY_SECONDS = 15
_CLOSE_SECONDS = 2

# The client warns like this when a connection that never opened is collected in another thread.
warnings.filterwarnings("ignore", r"coroutine '\w*Connection\.close' was never awaited")


class Rejected(BrokerOutage):
    """One of a message's queues is full or has failed. The others may have taken it."""


async def _undecoded(message: RabbitMessage) -> RabbitMessage:
    return message


@dataclass(frozen=True)
class Subscription:
    """FastStream acknowledges nothing by itself here, so the handler or a middleware must."""

    handle: Callable[..., Awaitable[None]]
    prefetch: int
    lookahead: int = 0
    parser: Callable[..., Any] | None = None
    decoder: Callable[..., Any] = _undecoded
    middlewares: Sequence[Any] = ()


class _Socket:
    def __init__(self, broker: RabbitBroker, connection: aio_pika.Connection) -> None:
        self.broker, self.connection = broker, connection
        self._pinged_at: float | None = None
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, url: str) -> Self:
        broker = RabbitBroker(
            url,
            timeout=_GONE_SECONDS,
            reconnect_interval=1,
            graceful_timeout=None,
            apply_types=False,
            logger=None,
        )
        async with with_timeout():
            return cls(broker, await broker.connect())

    @property
    def answers(self) -> bool:
        return self._pinged_at is None or time.monotonic() - self._pinged_at < _SILENT_SECONDS

    async def is_blocked(self) -> bool:
        """Whether the broker has said that an alarm keeps it from reading."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0.1):
                if transport := self.connection.transport:
                    await transport.connection.ready()
            return False
        return True

    async def keep_pinging(self, patience_seconds: float | None) -> None:
        """Returns when the socket fails, or has been silent for too long."""
        with suppress(BrokerOutage):
            async with with_timeout(patience_seconds):
                channel = await aio_pika.Channel(self.connection, None, False)
            while True:
                self._pinged_at = time.monotonic()
                async with with_timeout(patience_seconds):
                    await channel.set_qos()
                self._pinged_at = None
                await asyncio.sleep(_PING_SECONDS)

    async def close(self) -> None:
        """With a silent node, the closing goes on by itself. Cancelled, it could leave it open."""
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.wait([self._closing], timeout=_CLOSE_SECONDS)

    async def _close(self) -> None:
        with suppress(BrokerOutage):
            async with with_timeout(None):
                await self.connection.close()


class Connection:
    _default_exchange: AbstractExchange
    _wake_ups: AbstractExchange

    def __init__(self, consuming: _Socket, publishing: _Socket, *, clustered: bool) -> None:
        self.queues = Queues(consuming.connection, clustered=clustered)
        self.lost = asyncio.Event()
        self._clustered = clustered
        self._consuming, self._publishing = consuming, publishing
        self._exchanges: dict[str, AbstractExchange] = {}
        self._subscribers: dict[str, list[Any]] = {}
        # An alarm silences the publishing socket on every node, so it is no reason to move.
        watches = [consuming.keep_pinging(_GONE_SECONDS), publishing.keep_pinging(None)]
        watches += [self._keep_checking_majority()] if clustered else []
        self._watches = list(map(asyncio.create_task, watches))
        for watch in self._watches:
            watch.add_done_callback(lambda _: self.lost.set())
        for socket in (consuming, publishing):
            socket.connection.close_callbacks.add(lambda *_: self.lost.set())

    @classmethod
    async def open(
        cls, url: str, platform: str, retry_delays_ms: Sequence[int], *, clustered: bool
    ) -> Self:
        async with AsyncExitStack() as undo:
            undo.push_async_callback((consuming := await _Socket.open(url)).close)
            undo.push_async_callback((publishing := await _Socket.open(url)).close)
            if clustered:
                await _require_majority(consuming.connection)
            undo.push_async_callback(
                (connection := cls(consuming, publishing, clustered=clustered)).close
            )
            await connection._declare_exchanges(platform, retry_delays_ms)
            await connection.queues.declare_lasting_queues(platform, retry_delays_ms)
            undo.pop_all()
        return connection

    @property
    def answers(self) -> bool:
        return not self.lost.is_set() and self._consuming.answers and self._publishing.answers

    @property
    def exchange_names(self) -> list[str]:
        return list(self._exchanges)

    async def close(self) -> None:
        self.lost.set()
        for watch in self._watches:
            watch.cancel()
        await asyncio.gather(self._consuming.close(), self._publishing.close())

    async def publish(
        self,
        exchange: str,
        routing_key: str,
        body: bytes,
        *,
        headers: Mapping[str, int] | None = None,
        message_id: str | None = None,
        mandatory: bool = True,
    ) -> None:
        """It calls the client itself, since FastStream's publishing costs half as much again."""
        target = self._exchanges[exchange] if exchange else self._default_exchange
        message = aio_pika.Message(
            body,
            headers=dict(headers or {}),
            content_type="application/json",
            message_id=message_id,
            delivery_mode=aio_pika.DeliveryMode.PERSISTENT,
        )
        try:
            async with with_timeout():
                await target.publish(message, routing_key, mandatory=mandatory)
        except BrokerOutage as outage:
            match outage.__cause__:
                case PublishError():
                    # Someone has deleted the queue. A new connection declares everything again.
                    self.lost.set()
                case DeliveryError():
                    if self._clustered and not exchange:
                        self.queues.checked.discard(routing_key)  # It may have no leader.
                    raise Rejected("RabbitMQ: a queue rejected the message") from outage
                case TimeoutError() if self._clustered and not await self._publishing.is_blocked():
                    # What waits for a queue without a leader holds up the messages behind it.
                    self.lost.set()
            raise

    async def wake_up(self, platform: str, subject: str) -> None:
        """The broker neither stores nor confirms it, so it is much quicker than `publish`."""
        message = aio_pika.Message(subject.encode())
        async with with_timeout():
            await self._wake_ups.publish(message, platform, mandatory=False)

    async def listen_for_wake_ups(self, platform: str, wake: Callable[[str], None]) -> None:
        async def on_message(message: AbstractIncomingMessage) -> None:
            wake(message.body.decode())

        async def listen() -> None:
            name = f"{topology.WAKE_UPS_EXCHANGE}.{uuid.uuid4().hex}"
            channel = await self._lasting_channel(self._consuming, confirms=False)
            queue = await channel.declare_queue(name, exclusive=True)
            await queue.bind(topology.WAKE_UPS_EXCHANGE, platform)
            await queue.consume(on_message, no_ack=True)

        await self._change_or_disconnect(listen)

    def consumes(self, queue: str) -> bool:
        return queue in self._subscribers

    async def consume(self, queue: str, subscription: Subscription) -> None:
        await self.queues.declare(queue)
        arguments = cast(Any, topology.queue_arguments(queue))
        declared = RabbitQueue(queue, queue_type=QueueType.QUORUM, arguments=arguments)
        subscribers = [await self._subscriber(declared, subscription, subscription.prefetch, 0)]
        if subscription.lookahead:
            # The broker turns to a consumer of lower priority only when all the others are full.
            # FastStream would give an equal queue the first one's channel, with its prefetch.
            same = RabbitQueue(queue, queue_type=QueueType.QUORUM, declare=False)
            subscribers += [await self._subscriber(same, subscription, subscription.lookahead, -1)]
        self._subscribers[queue] = subscribers

    async def stop_consuming(self, queue: str) -> None:
        # The lookahead goes first, or it would be given what the other no longer takes.
        for subscriber in reversed(self._subscribers.pop(queue, [])):
            await self._change_or_disconnect(subscriber.stop)

    async def _subscriber(
        self, queue: RabbitQueue, subscription: Subscription, prefetch: int, priority: int
    ) -> Any:
        router = RabbitRouter(middlewares=subscription.middlewares)
        self._consuming.broker.include_router(router)
        subscriber = router.subscriber(
            queue,
            channel=Channel(prefetch_count=prefetch),
            consume_args={"x-priority": priority},
            ack_policy=AckPolicy.MANUAL,
            parser=subscription.parser,
            decoder=subscription.decoder,
            no_reply=True,
            persistent=False,
        )
        subscriber(subscription.handle)
        # FastStream sets this only after the broker's reply, and ignores what arrives before.
        subscriber.running = True
        await self._change_or_disconnect(subscriber.start)
        return subscriber

    async def _change_or_disconnect(self, change: Callable[[], Awaitable[object]]) -> None:
        """A consumer that is half started or stopped would keep messages that nobody handles."""
        try:
            async with with_timeout():
                await change()
        except BrokerOutage:
            self.lost.set()
            raise

    async def _lasting_channel(self, socket: _Socket, *, confirms: bool) -> AbstractChannel:
        """The broker may close one channel alone, as when an exchange has been deleted."""
        channel = aio_pika.Channel(socket.connection, None, confirms, on_return_raises=confirms)
        channel.close_callbacks.add(lambda *_: self.lost.set())
        return await channel

    async def _declare_exchanges(self, platform: str, retry_delays_ms: Sequence[int]) -> None:
        topics = (topology.IN_EXCHANGE, topology.EVENTS_EXCHANGE, topology.FEED_EXCHANGE)
        kinds = dict.fromkeys(topics, ExchangeType.TOPIC)
        kinds |= dict.fromkeys(map(topology.retry_queue, retry_delays_ms), ExchangeType.FANOUT)
        async with with_timeout():
            confirmed = await self._lasting_channel(self._publishing, confirms=True)
            self._default_exchange = confirmed.default_exchange
            for plain_name, kind in kinds.items():
                name = topology.broker_name(plain_name, platform)
                self._exchanges[name] = await confirmed.declare_exchange(name, kind, durable=True)
            unconfirmed = await self._lasting_channel(self._publishing, confirms=False)
            self._wake_ups = await unconfirmed.declare_exchange(
                topology.WAKE_UPS_EXCHANGE, durable=True
            )

    async def _keep_checking_majority(self) -> None:
        with suppress(BrokerOutage):
            while True:
                await asyncio.sleep(_MAJORITY_SECONDS)
                await _require_majority(self._consuming.connection)


async def _require_majority(connection: aio_pika.Connection) -> None:
    """A node that is cut off from the others answers pings, but delivers and confirms nothing.

    Even the deletion of an exchange that does not exist needs the agreement of most nodes.
    """
    async with with_timeout(_GONE_SECONDS):
        channel = await aio_pika.Channel(connection, None, False)
        await channel.exchange_delete("judgeline.majority-check")
        await channel.close()
