"""Sending to RabbitMQ and subscribing to it, across lost connections.

A bus serves one platform, on a connection of its own, and turns the names in `contracts.topology`
into that platform's. Every message but a wake-up is persistent, and counts as sent only once the
broker has confirmed it.
"""

import asyncio
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from pydantic import BaseModel

from contracts import topology
from contracts.events import Event
from judgeline.errors import HostError
from services.messaging.connection import Connection, Rejected, Subscription
from services.messaging.delivery import History
from services.messaging.nodes import node_urls
from services.messaging.outages import BrokerOutage, Leaderless, broker_refusal
from services.telemetry import metrics
from services.telemetry.logs import log

_PAUSE_SECONDS = 1
_ELECTION_SECONDS = 15
_CALM_SECONDS = 30
_NEW = History()


class Bus:
    def __init__(self, url: str, platform: str, retry_delays_ms: Sequence[int]) -> None:
        self.platform = platform
        self._nodes = node_urls(url)
        self._last_node: str | None = None
        self._retry_delays_ms = retry_delays_ms
        self._newest: Connection | None = None
        self._reconnecting: asyncio.Task[None] | None = None
        self._resuming: list[asyncio.Task[None]] = []
        self._subscriptions: dict[str, Subscription] = {}
        self._wake: Callable[[str | None], None] | None = None
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._first_rejected_at = self._last_rejected_at = -math.inf

    @property
    def connected(self) -> bool:
        return self._newest is not None and self._newest.answers

    async def connect(self) -> None:
        """From now on the bus reconnects by itself, and renews its subscriptions."""
        try:
            self._newest = await self._open()
        except BrokerOutage as error:
            if refusal := broker_refusal(error):
                raise HostError("broker", f"JUDGELINE_AMQP_URL: {refusal}") from error
            raise
        self._reconnecting = asyncio.create_task(self._stay_connected(self._newest))

    async def close(self) -> None:
        if self._reconnecting:
            self._reconnecting.cancel()
        if self._newest:
            await self._newest.close()

    async def ready_count(self, name: str) -> int:
        """Declares the queue, and returns how many of its messages no consumer has taken."""
        return await self._connection.queues.declare(self._named(name))

    async def is_empty(self, name: str) -> bool:
        """A queue without a leader has a count of 0 too. Here that is an outage."""
        return await self._connection.queues.is_empty(self._named(name))

    async def send(self, queue: str, message: BaseModel | bytes, history: History = _NEW) -> None:
        connection, queue = self._connection, self._named(queue)
        if queue not in connection.queues.checked:
            await connection.queues.declare(queue)
        body = message if isinstance(message, bytes) else message.model_dump_json().encode()
        await connection.publish("", queue, body, headers=history.headers())

    async def send_later(self, queue: str, body: bytes, history: History, delay_ms: int) -> None:
        exchange, queue = self._named(topology.retry_queue(delay_ms)), self._named(queue)
        await self._connection.publish(exchange, queue, body, headers=history.headers())

    async def announce(self, event: Event) -> None:
        await self.announce_json(event.routing_key, event.event_id, event.model_dump_json())

    async def announce_json(self, routing_key: str, event_id: str, body: str) -> None:
        """Only the feed must take the event. A listener whose queue stays full misses it."""
        publish = partial(
            self._connection.publish,
            routing_key=routing_key,
            body=body.encode(),
            message_id=event_id,
        )
        try:
            await publish(self._named(topology.EVENTS_EXCHANGE), mandatory=False)
        except Rejected:
            if self._may_be_an_election():
                raise
            # The broker does not say which queue it was. The feed drops a repeat.
            await publish(self._named(topology.FEED_EXCHANGE))
            metrics.REJECTED_EVENTS.labels(self.platform).inc()

    async def wake_up(self, subject: str) -> None:
        """Tells every process that listens, if there is one. Nothing is kept for later."""
        await self._connection.wake_up(self.platform, subject)

    async def listen_for_wake_ups(self, wake: Callable[[str | None], None]) -> None:
        """`wake` gets each subject, and None after a time in which some may have been missed."""
        await self._connection.listen_for_wake_ups(self.platform, wake)
        self._wake = wake
        wake(None)

    async def delete_queue(self, name: str) -> None:
        await self._connection.queues.delete(exchanges=(), queues=[self._named(name)])

    async def delete_all(self, queues: Iterable[str]) -> None:
        """Deletes these queues, and every queue and exchange that the platform was opened with."""
        connection = self._connection
        queues = {*map(self._named, queues), *connection.queues.lasting, *connection.queues.checked}
        await connection.queues.delete(
            exchanges=filter(self._is_own, connection.exchange_names),
            queues=filter(self._is_own, queues),
        )

    async def subscribe(self, queue: str, subscription: Subscription) -> None:
        queue = self._named(queue)
        self._subscriptions[queue] = subscription
        try:
            await self._consume(connection := self._connection, queue)
        except Leaderless:
            self._resume(connection, queue)

    async def unsubscribe(self, queue: str) -> None:
        queue = self._named(queue)
        self._subscriptions.pop(queue, None)
        async with self._locks[queue]:
            await self._connection.stop_consuming(queue)

    @property
    def _connection(self) -> Connection:
        if self._newest is None or self._newest.lost.is_set():
            raise BrokerOutage("RabbitMQ: not connected")
        return self._newest

    def _may_be_an_election(self) -> bool:
        """A queue that has just lost its leader rejects as a full one does, but not for long."""
        moment = time.monotonic()
        if moment - self._last_rejected_at > _CALM_SECONDS:
            self._first_rejected_at = moment
        self._last_rejected_at = moment
        return len(self._nodes) > 1 and moment - self._first_rejected_at < _ELECTION_SECONDS

    def _is_own(self, name_in_broker: str) -> bool:
        return topology.split_name(name_in_broker)[1] == self.platform

    def _named(self, name: str) -> str:
        return topology.broker_name(name, self.platform)

    async def _open(self) -> Connection:
        """Tries each node once, at random to spread the load. The one used last comes last."""
        failures = []
        for node in sorted(self._nodes, key=lambda url: (url == self._last_node, random.random())):
            try:
                connection = await Connection.open(
                    node, self.platform, self._retry_delays_ms, clustered=len(self._nodes) > 1
                )
            except BrokerOutage as error:
                failures.append(error)
            else:
                self._last_node = node
                return connection
        raise next(filter(broker_refusal, failures), failures[-1])

    async def _consume(self, connection: Connection, queue: str) -> None:
        async with self._locks[queue]:
            if queue in self._subscriptions and not connection.consumes(queue):
                await connection.consume(queue, self._subscriptions[queue])

    def _resume(self, connection: Connection, queue: str) -> None:
        """Each queue gets a task, so that one which is slow to come back delays no other."""
        self._resuming.append(asyncio.create_task(self._resubscribe(connection, queue)))

    async def _resubscribe(self, connection: Connection, queue: str) -> None:
        while not connection.lost.is_set():
            with suppress(BrokerOutage):
                await self._consume(connection, queue)
                return
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _stay_connected(self, connection: Connection) -> None:
        while True:
            for queue in self._subscriptions:
                self._resume(connection, queue)
            try:
                await connection.lost.wait()
            finally:
                while self._resuming:
                    self._resuming.pop().cancel()
            await connection.close()
            self._newest = connection = await self._reopened()
            log.info("connected to RabbitMQ again")
            if self._wake:
                # A failure counts as a lost connection, so the next round tries again.
                with suppress(BrokerOutage):
                    await connection.listen_for_wake_ups(self.platform, self._wake)
                    self._wake(None)

    async def _reopened(self) -> Connection:
        while True:
            try:
                return await self._open()
            except Exception as error:
                log.warning("cannot connect to RabbitMQ", error=str(error)[:300])
            await asyncio.sleep(_PAUSE_SECONDS)
