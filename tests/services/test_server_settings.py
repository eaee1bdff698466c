"""How the servers' URLs are read, and which of the database's answers are outages."""

from contextlib import closing

import pytest
from pymongo import ReadPreference
from pymongo.errors import BulkWriteError, DuplicateKeyError, OperationFailure

from judgeline.errors import InputError
from services.messaging.nodes import node_urls
from services.runtime.settings import Settings
from services.store.store import SharedStore, is_database_outage


@pytest.mark.parametrize(
    ("url", "nodes"),
    [
        ("amqp://one", ["amqp://one"]),
        ("amqp://u:p,q@one:1/a,b", ["amqp://u:p,q@one:1/a,b"]),
        ("amqps://u:p@a, b:2/v?x=1,2", ["amqps://u:p@a/v?x=1,2", "amqps://u:p@b:2/v?x=1,2"]),
        ("amqp://[::1]:1,[::2]?x=1", ["amqp://[::1]:1?x=1", "amqp://[::2]?x=1"]),
    ],
)
def test_a_brokers_url_names_one_node_or_several(url, nodes):
    assert node_urls(url) == nodes
    assert Settings(amqp_url=url, mongo_url="mongodb://db").amqp_url.get_secret_value() == url


@pytest.mark.parametrize("nodes", ["a,", ",a", "a,b:0", "a,b:port"])
def test_every_node_needs_a_usable_address(monkeypatch, nodes):
    monkeypatch.setenv("JUDGELINE_AMQP_URL", f"amqp://user:hush@{nodes}/")
    with pytest.raises(InputError, match="JUDGELINE_AMQP_URL") as refusal:
        Settings.read()
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("url", ["mongodb://db:1/a", "mongodb://user:hush@db:1/a?tls=true"])
def test_stages_are_one_installation_whatever_their_users_and_options(url):
    assert Settings(amqp_url="amqp://one", mongo_url=url).installation == "db:1/a"


async def test_reads_go_to_the_primary_whatever_the_url_prefers():
    options = "readPreference=secondary&maxStalenessSeconds=120&readConcernLevel=local"
    with closing(SharedStore(f"mongodb://127.0.0.1:1/?{options}")) as shared:
        store = shared.of("shop")
        for collection in (shared.leases._raw, store.judgings._raw, store.blobs._documents):
            assert collection.read_preference == ReadPreference.PRIMARY
            assert collection.read_concern.level == "majority"


def bulk(*codes, concern=()):
    refusals = [{"code": code} for code in codes]
    return BulkWriteError({"writeErrors": refusals, "writeConcernErrors": list(concern)})


@pytest.mark.parametrize(
    ("error", "is_outage"),
    [
        (bulk(concern=[{"code": 189}]), True),
        (bulk(11000, 11602), True),
        (OperationFailure("no majority yet", 134), True),
        (OperationFailure("out of space", 14031), True),
        (bulk(11000), False),
        (DuplicateKeyError("twice", 11000), False),
        (OperationFailure("not allowed", 13), False),
    ],
)
def test_a_failover_is_an_outage_in_whatever_form_it_comes(error, is_outage):
    assert is_database_outage(error) == is_outage
