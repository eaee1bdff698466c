"""Declaring queues, and replacing those that a crash of the broker has left dead.

RabbitMQ saves a new quorum queue's name lazily. Killed before then, it loses the queue's messages
and brings it back without a leader: it can be declared, looks empty, and never answers again.

A dead queue of job messages is deleted and made anew, and the sweep refills it. A queue that holds
the only copy of its messages is not used until its name has surely been saved. An exchange named
after the queue records that, and from then on we never delete the queue.

In a cluster, a full queue that waits for an election or for its replicas looks just like a dead
one, and its consumers on other nodes would never learn that it was deleted. So there every queue
gets such a record before its first use. One without it counts as dead only if it stays silent for
longer than an election takes, while a lasting queue answers. One with it is left alone until it
answers, since sending to it or consuming from it would jam the connection for all other queues.
"""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial

import aio_pika
from aio_pika import Connection
from aio_pika.abc import AbstractChannel
from aio_pika.exceptions import ChannelNotFoundEntity
from aiormq.exceptions import ConnectionInternalError
from cachetools import TTLCache

from contracts import topology
from services.messaging.outages import BrokerOutage, Leaderless, with_timeout
from services.telemetry.logs import log

_SAVING_SECONDS = 1.5
_REPAIR_SECONDS = 120
_PROBE_SECONDS = 2
_PROBES = 2
_PROBES_IN_A_CLUSTER = 15


class Queues:
    """A queue is checked once for each connection, since no connection outlives a crash."""

    def __init__(self, connection: Connection, *, clustered: bool) -> None:
        self._clustered = clustered
        self._witness: str | None = None
        self._connection = connection
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._leaderless: TTLCache[str, bool] = TTLCache(math.inf, _PROBE_SECONDS)
        self.lasting: set[str] = set()
        self.checked: set[str] = set()

    async def declare_lasting_queues(self, platform: str, retry_delays_ms: Sequence[int]) -> None:
        """Declares and binds the queues that no sweep could refill. Call it before `declare`."""
        named = partial(topology.broker_name, platform=platform)
        bindings = {
            named(queue): [(named(exchange), key) for exchange, key in sources]
            for queue, sources in topology.BINDINGS.items()
        }
        bindings[dead_letters := named(topology.SET_ASIDE_QUEUE)] = []
        retries = {
            named(topology.retry_queue(ms)): topology.retry_arguments(ms) for ms in retry_delays_ms
        }
        lasting = retries | {name: topology.queue_arguments(name) for name in bindings}
        young = [name for name in lasting if not await self._has_settled(name)]
        for name in young:
            await self._repair(name, lasting[name])
        if young:
            await asyncio.sleep(_SAVING_SECONDS)
        async with self._channel() as channel:
            for name, arguments in lasting.items():
                await channel.declare_exchange(_record_of(name), durable=True, internal=True)
                queue = await channel.declare_queue(name, durable=True, arguments=dict(arguments))
                for exchange, routing_key in bindings.get(name, [(name, name)]):
                    await queue.bind(exchange, routing_key)
        self.lasting.update(lasting)
        self.checked.update(() if self._clustered else lasting)
        self._witness = dead_letters

    async def declare(self, name: str) -> int:
        """Returns how many of the queue's messages are ready, which no consumer has taken."""
        arguments = topology.queue_arguments(name)
        async with self._locks[name]:
            if name not in self.checked:
                await (self._settle if self._clustered else self._repair)(name, arguments)
                self.checked.add(name)
        return (await self._counts(name, arguments))[0]

    async def is_empty(self, name: str) -> bool:
        """Raises an outage if the queue cannot say."""
        ready, consumers = await self._counts(name, topology.queue_arguments(name))
        if ready or consumers:
            return not ready
        if (has_message := await self._probe(name)) is None:
            raise BrokerOutage(f"RabbitMQ: {name} does not answer")
        return not has_message

    async def delete(self, *, exchanges: Iterable[str], queues: Iterable[str]) -> None:
        """Any of them may be gone already."""
        for name in exchanges:
            async with self._channel() as channel:
                await channel.exchange_delete(name)
        for name in queues:
            async with self._channel() as channel:
                await channel.exchange_delete(_record_of(name))
                await channel.queue_delete(name)

    async def _has_settled(self, name: str) -> bool:
        async with self._channel() as channel:
            try:
                await channel.get_exchange(_record_of(name))
            except ChannelNotFoundEntity:
                return False
        return True

    async def _settle(self, name: str, arguments: topology.QueueArguments) -> None:
        if not await self._has_settled(name):
            await self._repair(name, arguments)
            await asyncio.sleep(_SAVING_SECONDS)
            async with self._channel() as channel:
                await channel.declare_exchange(_record_of(name), durable=True, internal=True)
        elif name in self._leaderless or not await self._has_leader(name, arguments):
            self._leaderless.setdefault(name, True)
            raise Leaderless(f"RabbitMQ: {name} has no leader")

    async def _has_leader(self, name: str, arguments: topology.QueueArguments) -> bool:
        try:
            return await self._is_alive(name, arguments)
        except BrokerOutage as outage:
            # If the last known leader is gone, the broker ends the probe's connection at once.
            if isinstance(outage.__cause__, ConnectionInternalError):
                return False
            raise

    async def _repair(self, name: str, arguments: topology.QueueArguments) -> None:
        if await self._is_alive(name, arguments):
            return
        async with self._repair_lock(name):
            # Probing again outlasts a pause of the broker, or a deletion by the last holder.
            for _ in range(_PROBES_IN_A_CLUSTER if self._clustered else _PROBES):
                if self._witness:
                    await self.is_empty(self._witness)
                if await self._is_alive(name, arguments):
                    return
            log.warning("replacing a queue that does not answer", queue=name)
            async with self._channel() as channel:
                await channel.queue_delete(name)
            await self._counts(name, arguments)

    @asynccontextmanager
    async def _repair_lock(self, name: str) -> AsyncIterator[None]:
        """Two deletions at once can leave the name unusable until the broker restarts.

        The lock is an exclusive queue. Whoever is refused it sees an outage, and comes back.
        """
        async with (
            with_timeout(_REPAIR_SECONDS),
            await aio_pika.connect(self._connection.url) as own,
        ):
            await (await own.channel()).declare_queue(f"{name}.mending", exclusive=True)
            yield

    async def _is_alive(self, name: str, arguments: topology.QueueArguments) -> bool:
        return any(await self._counts(name, arguments)) or await self._probe(name) is not None

    async def _counts(self, name: str, arguments: topology.QueueArguments) -> tuple[int, int]:
        """Returns the numbers of ready messages and of consumers."""
        async with self._channel() as channel:
            queue = await channel.declare_queue(name, durable=True, arguments=dict(arguments))
        declared = queue.declaration_result
        return declared.message_count or 0, declared.consumer_count or 0

    async def _probe(self, name: str) -> bool | None:
        """Returns whether the queue offers a message, or None if it does not answer.

        A dead queue jams the connection that asks, so the probe opens one of its own.
        """
        async with with_timeout(), await aio_pika.connect(self._connection.url) as connection:
            channel = await connection.channel(publisher_confirms=False)
            queue = await channel.get_queue(name, ensure=False)
            try:
                return await queue.get(fail=False, timeout=_PROBE_SECONDS) is not None
            except TimeoutError:
                return None

    @asynccontextmanager
    async def _channel(self) -> AsyncIterator[AbstractChannel]:
        """Each use gets a new channel, since a refused declaration closes the one that asked."""
        async with with_timeout(), aio_pika.Channel(self._connection, None, False) as channel:
            yield channel


def _record_of(queue: str) -> str:
    return f"{queue}.settled"
