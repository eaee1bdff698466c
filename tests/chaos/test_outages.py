import asyncio
import contextlib
import signal
import time
import uuid

import aio_pika
import pytest
from pymongo.errors import PyMongoError

from contracts import topology
from services.local import broker_health, rabbitmq
from services.messaging import queues
from services.messaging.bus import Bus
from services.messaging.connection import Rejected, Subscription
from services.messaging.outages import Leaderless, is_outage, retry_during_outage
from services.store.store import SharedStore
from services.store.tokens import Token
from tests.chaos.run import Plan, run
from tests.chaos.wires import Wire, url_of_all
from tests.support.algojudge import algojudge
from tests.support.packages import DOUBLE, write_package
from tests.support.pipeline import QUICK_RECOVERY, running_pipeline, submission
from tests.support.servers import running_servers
from tests.support.up import PATIENCE_SECONDS, eventually

ONE_LONG_TEST = algojudge(
    tests=["1a"],
    groups=[{"group": 1, "points": 100}],
    limits={"timeMs": 30_000, "memoryBytes": 1 << 28},
)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """Not even `own_servers`, on which the shared pipeline may be running."""
    with running_servers(tmp_path_factory.mktemp("doomed")) as started:
        yield started


@pytest.mark.timeout(1200)
def test_nothing_goes_wrong_while_everything_is_killed_and_paused(servers, tmp_path):
    assert run(Plan(seed=1, size=40, full=False), servers, tmp_path) == []


@contextlib.asynccontextmanager
async def bus_on(url):
    async with contextlib.AsyncExitStack() as cleanup:
        bus = Bus(url, "default", ())
        cleanup.push_async_callback(bus.close)
        await retry_during_outage(bus.connect)
        yield bus


async def first_in(queue, bus):
    bodies = asyncio.Queue()

    async def take(message):
        await bodies.put(message.body)  # Unsettled, so that no second one comes.

    await retry_during_outage(lambda: bus.subscribe(queue, Subscription(take, prefetch=1)))
    return await bodies.get()


async def declare(queue, url):
    async with await aio_pika.connect(url) as connection:
        channel, arguments = await connection.channel(), topology.queue_arguments(queue)
        await channel.declare_queue(queue, durable=True, arguments=arguments)


async def round_trip(queue, url):
    async with bus_on(url) as bus:
        await retry_during_outage(lambda: bus.send(queue, b"after"))
        return await first_in(queue, bus)


async def test_queues_work_after_the_broker_was_killed_as_they_were_made(servers):
    internal, incoming = topology.NOTIFY_QUEUE, topology.INGEST_QUEUE
    with servers.virtual_host() as ready, servers.virtual_host() as half_made:
        async with asyncio.timeout(PATIENCE_SECONDS), bus_on(ready) as survivor:
            await survivor.send(incoming, b"before")
            await asyncio.gather(declare(internal, ready), declare(incoming, half_made))
            servers.restart("rabbitmq")
            assert await asyncio.gather(
                first_in(incoming, survivor),
                round_trip(internal, ready),
                *(round_trip(incoming, half_made) for _ in range(3)),
            ) == [b"before", *[b"after"] * 4]


async def test_all_that_a_database_says_while_it_shuts_down_is_an_outage(servers):
    with servers.database() as url, contextlib.closing(SharedStore(url)) as store:
        errors = []

        async def write_until_it_is_gone():
            while not errors or "Connection refused" not in str(errors[-1]):
                try:
                    await store.tokens.insert_once(Token(id=uuid.uuid4().hex, role="platform"))
                except PyMongoError as error:
                    errors.append(error)

        await store.connect()
        writers = asyncio.gather(*(write_until_it_is_gone() for _ in range(8)))
        await asyncio.sleep(0.2)
        servers.supervisor.children["mongodb"].send(signal.SIGTERM)
        await writers
        servers.restart("mongodb")
    assert [error for error in errors if not is_outage(error)] == []


@contextlib.contextmanager
def consumer_timeout(servers, milliseconds):
    """It holds for the channels that are opened meanwhile."""
    setting = (
        "application:set_env(rabbit, consumer_timeout, {}), "
        "application:set_env(rabbit, channel_tick_interval, {})"
    )
    servers.in_broker(setting.format(milliseconds, milliseconds // 4))
    try:
        yield
    finally:
        servers.in_broker(setting.format(1_800_000, 60_000))


def test_an_outage_and_a_test_may_outlast_the_consumer_timeout_many_times(
    servers, tmp_path, timeout_ms=400, outage_seconds=0, test_seconds=7
):
    def timeouts_of_ingest():
        log = servers.supervisor.children["rabbitmq"].log.path.read_text()
        return log.count(f"queue '{topology.INGEST_QUEUE}' in vhost 'test_")

    stages = ("ingest", "policy", "build", "execute", "score", "notify")
    with (
        consumer_timeout(servers, timeout_ms),
        running_pipeline(servers, tmp_path, stages, QUICK_RECOVERY) as pipeline,
    ):
        problem_id = pipeline.add_problem(write_package(tmp_path / "package", ONE_LONG_TEST))
        slow = pipeline.submit(problem_id, f"import time\ntime.sleep({test_seconds})\n{DOUBLE}")
        eventually(lambda: pipeline.status(slow).get("state") in ("running", "done"))
        with servers.paused("mongodb"):
            before, confirmed = timeouts_of_ingest(), pipeline.submit(problem_id, DOUBLE)
            time.sleep(outage_seconds)
            eventually(lambda: timeouts_of_ingest() > before + topology.MAX_DELIVERIES)
        for submission_id in (slow, confirmed):
            result = pipeline.platform.ending(submission_id)["result"]
            assert result["verdict"] == "accepted", result
        assert not pipeline.database.set_aside.find_one()
        assert not any(each.metric("judgeline_retries_total") for each in pipeline.processes)


def test_the_api_starts_and_takes_submissions_without_the_broker(servers, tmp_path):
    with running_pipeline(servers, tmp_path, (), QUICK_RECOVERY) as pipeline:
        wire = Wire(pipeline.env["JUDGELINE_AMQP_URL"])
        with contextlib.closing(wire):
            with wire.cut():
                ingest = pipeline.start("ingest", env={"JUDGELINE_AMQP_URL": wire.url})
                pipeline.http.post("/v1/submissions", json=submission("a")).raise_for_status()
            eventually(lambda: pipeline.database.workers.find_one({"queues": topology.RUNS_QUEUE}))
            pipeline.platform.publish(b"unreadable")
            pipeline.platform.event("submission.refused")
            with wire.cut():
                eventually(
                    lambda: (
                        pipeline.http.get("/v1/queues").json()["queues"][0]["ready_messages"]
                        is None
                    )
                )
                assert ingest.is_ready()


async def test_acknowledgements_get_through_an_alarm(servers):
    queue, taken = topology.NOTIFY_QUEUE, asyncio.Queue()

    async def take(message):
        await taken.put(message)

    async def send_until_blocked(bus):
        """The alarm takes a moment to reach a connection, so the first may get through."""
        while bus.connected:
            await retry_during_outage(lambda: bus.send(queue, b"3"))
            await asyncio.sleep(0.1)

    with servers.virtual_host() as url:
        async with asyncio.timeout(PATIENCE_SECONDS), bus_on(url) as bus:
            for body in (b"1", b"2"):
                await bus.send(queue, body)
            await bus.subscribe(queue, Subscription(take, prefetch=1))
            with servers.alarmed("rabbitmq", "memory"):
                blocked = asyncio.create_task(send_until_blocked(bus))
                while bus.connected:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                await (await taken.get()).ack()
                assert (await taken.get()).body == b"2"
            blocked.cancel()
            await retry_during_outage(lambda: bus.send(queue, b"4"))


async def test_a_bus_recovers_when_the_broker_closes_the_channel_that_publishes(servers):
    with servers.virtual_host() as url:
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            bus_on(url) as bus,
            await aio_pika.connect(url) as connection,
        ):
            await (await connection.channel()).exchange_delete(topology.EVENTS_EXCHANGE)
            await retry_during_outage(lambda: bus.announce_json("test", "id", "{}"))
            assert await first_in(topology.FEED_QUEUE, bus) == b"{}"


def test_a_bus_moves_to_another_node_of_its_url(servers):
    async def send_while_each_is_cut(wires):
        both = url_of_all([wire.url for wire in wires])
        async with asyncio.timeout(PATIENCE_SECONDS), bus_on(both) as bus:
            for wire in wires:
                with wire.cut():
                    await retry_during_outage(lambda: bus.send(topology.NOTIFY_QUEUE, b"{}"))
            assert not await retry_during_outage(lambda: bus.is_empty(topology.NOTIFY_QUEUE))
            assert await retry_during_outage(lambda: bus.is_empty(topology.INGEST_QUEUE))

    with servers.virtual_host() as url, contextlib.ExitStack() as cleanup:
        wires = [cleanup.enter_context(contextlib.closing(Wire(url))) for _ in range(2)]
        asyncio.run(send_while_each_is_cut(wires))


def as_a_cluster(url):
    return url_of_all([url, url])


async def test_in_a_cluster_a_full_queue_without_a_leader_is_kept_and_delays_no_other(
    servers, monkeypatch
):
    monkeypatch.setattr(queues, "_PROBES_IN_A_CLUSTER", 1)
    monkeypatch.setattr(queues, "_SAVING_SECONDS", 0)
    full, other, taken = topology.NOTIFY_QUEUE, topology.RESCORE_QUEUE, asyncio.Queue()

    async def take(message):
        await taken.put(message.body)

    with servers.virtual_host() as url:
        async with asyncio.timeout(PATIENCE_SECONDS), bus_on(as_a_cluster(url)) as earlier:
            await retry_during_outage(lambda: earlier.send(full, b"kept"))
            async with bus_on(as_a_cluster(url)) as bus:
                with servers.replica_stopped(full, url.rpartition("/")[2]):
                    await bus.subscribe(full, Subscription(take, prefetch=1))
                    with pytest.raises(Leaderless):
                        await bus.send(full, b"refused")
                    await retry_during_outage(lambda: bus.send(other, b"through"))
                    assert await first_in(other, bus) == b"through"
                assert await taken.get() == b"kept"


async def test_in_a_cluster_a_listener_misses_no_event_that_its_queue_rejects_briefly(servers):
    arguments = {"x-max-length": 0, "x-overflow": "reject-publish"}
    with servers.virtual_host() as url:
        async with (
            asyncio.timeout(PATIENCE_SECONDS),
            bus_on(as_a_cluster(url)) as bus,
            await aio_pika.connect(url) as connection,
        ):
            channel = await connection.channel()
            listener = await channel.declare_queue(exclusive=True, arguments=arguments)
            await listener.bind(topology.EVENTS_EXCHANGE, "#")
            with pytest.raises(Rejected):
                await bus.announce_json("test", "id", "{}")
            bus._first_rejected_at -= 60
            await bus.announce_json("test", "id", "{}")  # It stays full, and holds up no more.


async def test_a_document_is_inserted_if_a_failover_undoes_the_one_in_its_way(servers):
    with servers.database() as url, contextlib.closing(SharedStore(url)) as store:
        tokens, get = store.tokens, store.tokens.get

        async def get_after_a_rollback(token_id):
            await tokens._raw.delete_one({"_id": token_id})
            return await get(token_id)

        await tokens.insert_once(Token(id="t", role="operator"))
        tokens.get = get_after_a_rollback
        assert (await tokens.insert_once(Token(id="t", role="platform"))).role == "platform"
        assert (await get("t")).role == "platform"


def test_a_broker_that_refuses_our_login_is_due_for_a_restart(servers, monkeypatch):
    monkeypatch.setattr(broker_health, "_LOGIN_EVERY_SECONDS", 0)
    health = broker_health.BrokerHealth(servers.folder, print)
    assert [health(), health()] == [None, None]
    change = 'rabbit_auth_backend_internal:change_password(<<"{0}">>, <<"{1}">>, <<"{0}">>)'
    servers.in_broker(change.format(rabbitmq.USER, "other"))
    try:
        assert eventually(health) == "refuses every login"
    finally:
        servers.in_broker(change.format(rabbitmq.USER, servers.folder.state.rabbitmq_password))
