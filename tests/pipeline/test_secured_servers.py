"""One pipeline over TLS, and platforms with the broker users that are made for them."""

import asyncio
import contextlib
import json
import re
from pathlib import Path
from types import SimpleNamespace

import aio_pika
import pytest
from aiormq.exceptions import ChannelAccessRefused
from pymongo import MongoClient
from yarl import URL

from judgeline.errors import InputError, JudgelineError
from services.local.broker_users import BrokerUser, definitions
from services.messaging.bus import Bus
from services.runtime.settings import Settings
from services.stages import STAGES
from services.store.store import SharedStore
from tests.support import tls
from tests.support.pipeline import Pipeline, submission, sums
from tests.support.stages import NOT_FORKED
from tests.support.up import PATIENCE_SECONDS, eventually, run_judgeline

pytestmark = pytest.mark.extended

AWKWARD_PASSWORD = "hush/p@ss:w%41rd?#"


@pytest.fixture(scope="module")
def secured(own_servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    ca = tls.authority(folder, "ca")
    server, client = tls.issued_by(ca, "server"), tls.issued_by(ca, "client").with_suffix(".pem")
    with (
        own_servers.virtual_host() as plain_amqp,
        tls.mongodb_with_tls(folder / "mongodb", ca, server) as plain_mongo,
    ):
        stages = BrokerUser("stages", AWKWARD_PASSWORD)
        own_servers.import_definitions(json.dumps(definitions(URL(plain_amqp).name, stages)))
        amqp = URL(plain_amqp).with_scheme("amqps").with_user("stages")
        amqp = amqp.with_port(tls.listen_with_tls(own_servers, ca, server))
        amqp = amqp.with_password(AWKWARD_PASSWORD) % {"cafile": str(ca), "certfile": str(client)}
        mongo = URL(plain_mongo) % {"tlsCAFile": str(ca), "tlsCertificateKeyFile": str(client)}
        with contextlib.closing(Pipeline(str(amqp), str(mongo), folder, {})) as pipeline:
            pipeline.start(*STAGES, env={"JUDGELINE_LOG_LEVEL": "debug"}, command=NOT_FORKED)
            yield SimpleNamespace(
                pipeline=pipeline,
                problem_id=pipeline.add_problem(sums()),
                amqp=amqp,
                mongo=mongo,
                plain_amqp=URL(plain_amqp),
                other_ca=str(tls.authority(folder, "other")),
            )


@pytest.fixture(scope="module")
def platforms(secured, own_servers):
    """The URLs of two users of `default`, whose names begin alike."""
    urls = {}
    for name in ("shop", "shop-2"):
        made = run_judgeline("broker-user", name, "--virtual-host", secured.plain_amqp.name)
        user, password = re.search(r"User: (\S+)\nPassword: (\S+)", made.stderr).groups()
        assert password not in made.stdout
        own_servers.import_definitions(made.stdout)
        urls[name] = secured.plain_amqp.with_user(user).with_password(password)
    return urls


def test_every_stage_judges_over_tls_and_shows_no_secret(secured):
    pipeline = secured.pipeline
    assert pipeline.judge(secured.problem_id)["verdict"] == "accepted"
    with MongoClient(str(secured.mongo)) as client:
        over_tls = client.admin.command("serverStatus")["transportSecurity"]
    assert over_tls["1.2"] + over_tls["1.3"] > 2 * len(STAGES)
    for stage in pipeline.processes:
        shown = stage.log + Path(f"/proc/{stage.process.pid}/cmdline").read_text()
        assert not re.search(f"hush|{secured.mongo.password}|{pipeline.token}", shown)


WRONG_FOR_AMQP = {
    "certificate verify failed": lambda s: s.amqp % {"cafile": s.other_ca},
    "Hostname mismatch": lambda s: s.amqp.with_host("localhost"),
    "cannot be read: No such file": lambda s: s.amqp % {"cafile": f"{s.other_ca}.absent"},
    "TLS failed": lambda s: s.amqp.with_port(s.plain_amqp.port),
    "user name or the password": lambda s: s.amqp.with_password("hush"),
    "no such virtual host": lambda s: s.amqp.with_path("/absent").with_query(s.amqp.query),
}
WRONG_FOR_MONGO = {
    "certificate verify failed": lambda s: s.mongo % {"tlsCAFile": s.other_ca},
    "Hostname mismatch": lambda s: s.mongo.with_host("localhost"),
    "not readable": lambda s: s.mongo % {"tlsCAFile": f"{s.other_ca}.absent"},
    "Authentication failed": lambda s: s.mongo.with_password("hush"),
}


@pytest.mark.parametrize("cause", WRONG_FOR_AMQP)
async def test_a_wrong_broker_url_is_refused_by_cause(secured, cause):
    with pytest.raises(JudgelineError, match=f"JUDGELINE_AMQP_URL: .*{cause}") as refusal:
        await Bus(str(WRONG_FOR_AMQP[cause](secured)), "default", ()).connect()
    assert "hush" not in str(refusal.value)


async def test_a_wrong_database_url_is_refused_by_cause(secured):
    async def check(cause, url):
        with (
            pytest.raises(JudgelineError, match=f"JUDGELINE_MONGO_URL: .*{cause}") as refusal,
            contextlib.closing(SharedStore(str(url))) as store,
        ):
            await store.connect()
        assert url.password not in str(refusal.value)

    await asyncio.gather(*(check(cause, url(secured)) for cause, url in WRONG_FOR_MONGO.items()))


def test_a_stage_that_is_refused_stops_and_says_why(secured, platforms):
    env = secured.pipeline.env | {"JUDGELINE_AMQP_URL": str(platforms["shop"])}
    done = run_judgeline("serve", "policy", env=env | {"JUDGELINE_HTTP_PORT": "0"})
    assert done.returncode == 3
    assert "Error: JUDGELINE_AMQP_URL: a stage's user needs every permission" in done.stderr
    assert platforms["shop"].password not in done.stderr


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("amqp://user:12/hush@127.0.0.1/", "percent-encoded"),
        ("amqp://user:p@hush@127.0.0.1/", "percent-encoded"),
        ("amqp://user:hush@127.0.0.1/?cafile=ca.crt", "amqps://"),
        ("amqp://user:hush@/", "host"),
    ],
)
def test_a_url_that_would_be_misread_is_refused_and_not_quoted(monkeypatch, url, named):
    monkeypatch.setenv("JUDGELINE_AMQP_URL", url)
    with pytest.raises(InputError, match=named) as refusal:
        Settings.read()
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("connect", "options"),
    [
        (aio_pika.connect, {"exclusive": True}),
        (aio_pika.connect_robust, {"exclusive": True}),
        (aio_pika.connect_robust, {"name": "shop.results", "durable": True}),
    ],
)
async def test_a_platform_submits_and_listens(secured, platforms, connect, options):
    event = submission(secured.problem_id)
    async with asyncio.timeout(PATIENCE_SECONDS), await connect(platforms["shop"]) as connection:
        channel = await connection.channel()
        results = await channel.declare_queue(**options)
        await results.bind(await channel.get_exchange("judgeline.events"), "submission.judged")
        incoming = await channel.get_exchange("judgeline.in")
        await incoming.publish(aio_pika.Message(json.dumps(event).encode()), "submission.received")
        async with results.iterator() as messages:
            heard = json.loads((await anext(messages)).body)
    assert heard["submission_id"] == event["submission_id"]
    assert heard["result"]["verdict"] == "accepted"


async def test_a_platform_can_do_nothing_else(secured, platforms):
    async with await aio_pika.connect(platforms["shop-2"]) as other:
        await (await other.channel()).declare_queue("shop-2.results", durable=True)
    to_our_queue = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "judgeline.notify"}
    attempts = [
        lambda c: c.basic_publish(b"{}", exchange="judgeline.events", routing_key="a"),
        lambda c: c.basic_publish(b"{}", exchange="judgeline.retry.1000ms", routing_key="a"),
        lambda c: c.queue_bind("shop.mine", "judgeline.in", "#"),
        lambda c: c.exchange_bind("judgeline.events", "judgeline.in", "#"),
        lambda c: c.exchange_delete("judgeline.in"),
        lambda c: c.exchange_delete("judgeline.events"),
        lambda c: c.queue_declare("shop.relay", durable=True, arguments=to_our_queue),
        lambda c: c.queue_declare("judgeline.execute.live.new.none", durable=True),
        lambda c: c.queue_unbind("judgeline.ingest", "judgeline.in", "submission.received"),
    ]
    for name in ("judgeline.ingest", "judgeline.notify", "shop-2.results"):
        attempts += [
            lambda c, name=name: c.basic_get(name),
            lambda c, name=name: c.basic_consume(name, print),
            lambda c, name=name: c.basic_publish(b"{}", routing_key=name),
            lambda c, name=name: c.queue_bind(name, "judgeline.events", "#"),
            lambda c, name=name: c.queue_purge(name),
            lambda c, name=name: c.queue_delete(name),
        ]
    async with await aio_pika.connect(platforms["shop"]) as connection:
        await (await connection.channel()).declare_queue("shop.mine", exclusive=True)
        for attempt in attempts:
            channel = await (await connection.channel()).get_underlay_channel()
            with pytest.raises(ChannelAccessRefused):
                await attempt(channel)


async def test_a_job_message_that_a_platform_lets_expire_ends_no_judging(secured, platforms):
    pipeline = secured.pipeline
    pipeline.http.post(f"/v1/problems/{secured.problem_id}/pause").raise_for_status()
    waiting = pipeline.submit(secured.problem_id)
    eventually(lambda: pipeline.status(waiting).get("waiting_for"))
    pipeline["ingest"].stop()
    body = json.dumps({"judging_id": f"{waiting}/main/1"}).encode()
    async with await aio_pika.connect(platforms["shop"]) as connection:
        incoming = await (await connection.channel()).get_exchange("judgeline.in")
        await incoming.publish(aio_pika.Message(body, expiration=0.001), "submission.received")
    eventually(lambda: pipeline.database.set_aside.count_documents({}))
    pipeline.start("ingest")
    pipeline.http.post(f"/v1/problems/{secured.problem_id}/resume").raise_for_status()
    assert pipeline.platform.ending(waiting)["result"]["verdict"] == "accepted"


@pytest.mark.parametrize("name", ["judgeline", "amq", "a.b", ".*", "", "shop\n"])
def test_a_name_that_could_reach_others_queues_is_refused(name):
    with pytest.raises(InputError, match="name is"):
        BrokerUser.for_platform("default", name, "password")
