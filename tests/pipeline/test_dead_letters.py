"""What becomes of a message that reaches the broker's limit of deliveries."""

import asyncio

import aio_pika

from contracts.topology import INGEST_QUEUE, MAX_DELIVERIES, SET_ASIDE_QUEUE
from services.maintenance.dead_letters import dead_letter_consumer
from services.messaging.bus import Bus
from services.messaging.delivery import Delivery, History
from tests.support.in_memory import World
from tests.support.stores import open_store
from tests.support.up import PATIENCE_SECONDS

DELAY_MS = 1


async def take_without_acknowledging(connection, name):
    async with connection.channel() as channel:
        queue = await channel.get_queue(name)
        while not (message := await queue.get(fail=False)):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return Delivery(message, name, max_retries=1)


async def test_a_message_returns_to_its_queue_although_it_once_expired_to_be_retried(
    amqp_url, mongo_url
):
    bus = Bus(amqp_url, "default", [DELAY_MS])
    await bus.connect()
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), await aio_pika.connect(amqp_url) as client:
            await bus.send_later(INGEST_QUEUE, b"confirmed", History(tries=1), DELAY_MS)
            for _ in range(MAX_DELIVERIES + 1):
                await take_without_acknowledging(client, INGEST_QUEUE)
            dead = await take_without_acknowledging(client, SET_ASIDE_QUEUE)
            with open_store(mongo_url) as store:
                await dead_letter_consumer(store, bus, World().flow).handle(dead)
                assert not await store.dump.count(store.set_aside.name, limit=1)
            returned = await take_without_acknowledging(client, INGEST_QUEUE)
    finally:
        await bus.close()
    assert (returned.body, returned.tries) == (b"confirmed", 1)
