import base64
import json
import zlib
from collections import defaultdict
from unittest.mock import Mock

import pytest
from bson import decode, encode, json_util
from pydantic import TypeAdapter
from pymongo import MongoClient

from judgeline.errors import InfrastructureError
from judgeline.model.files import Blob
from services.maintenance.retention import RetentionSettings
from services.stages import STAGES
from services.store import migrations
from services.store.blobs import Blobs, blob_of
from services.store.objects import ObjectStore
from tests.promises.specimens import STORED_AS_JSON, collections_by_name
from tests.promises.store_a_contest import COMPRESSED, SECOND_PLATFORM, STORED, answer_at
from tests.support.pipeline import running_pipeline
from tests.support.stores import open_store
from tests.support.up import eventually

# The data only gets older, and must not be tidied away before it has been read.
KEEP_EVERYTHING = {f"JUDGELINE_{name.upper()}": "36500" for name in RetentionSettings.model_fields}
VERSIONS = range(1, migrations.FORMAT_VERSION + 1)

_WITH_TIME_ZONES = json_util.JSONOptions(tz_aware=True)
_SECOND_PREFIX = f"platform.{SECOND_PLATFORM}."
_ONLY_FOR_QUERIES = {
    "contests": ["wake_at"],
    "erasures": ["expires_at"],
    "outbox": ["expires_at", "gone"],
    "routes": ["used_at"],
}


def only_what_was(now, then):
    """Later releases may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: only_what_was(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(only_what_was, now, then))
    return now


def without_what_is_now_secret(answer):
    """The first release told participants more of a secret test. `reveal` still has it all."""
    if isinstance(answer, list):
        return list(map(without_what_is_now_secret, answer))
    if not isinstance(answer, dict):
        return answer
    gone = ()
    if answer.get("visibility") == "secret":
        gone = ("message", "memory_bytes", *(["time_ms"] if "max_score" in answer else []))
    elif any(test.get("visibility") == "secret" for test in answer.get("tests", ())):
        gone = ("time_ms", "memory_bytes", *(["detail"] if answer["failed_test"] else []))
    return {k: without_what_is_now_secret(v) for k, v in answer.items() if k not in gone}


def secret_tests_in(answer):
    if isinstance(answer, dict) and answer.get("visibility") == "secret":
        yield answer
    elif isinstance(answer, dict | list):
        for part in answer.values() if isinstance(answer, dict) else answer:
            yield from secret_tests_in(part)


def read_sample(version):
    def as_stored(fields):
        if COMPRESSED in fields:
            return zlib.decompress(base64.b64decode(fields[COMPRESSED]))
        return json_util.object_hook(fields, _WITH_TIME_ZONES)

    return json.loads((STORED / f"format-{version}.json").read_text(), object_hook=as_stored)


def documents_by_kind(sample):
    """Joins the documents of both platforms and the specimens, under their collection's name."""
    found = defaultdict(list, sample.get("document_specimens", {}))
    for name, documents in sample["collections"].items():
        found[name.removeprefix(_SECOND_PREFIX)] += documents
    return found


def fill_from_stored(database, version):
    for name, documents in read_sample(version)["collections"].items():
        if documents:
            database[name].insert_many(documents)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_database_of_every_format_opens_whole_and_judging_goes_on(servers, tmp_path, version):
    answers = read_sample(version)["answers"]
    with running_pipeline(servers, tmp_path, stages=(), env=KEEP_EVERYTHING) as pipeline:
        fill_from_stored(pipeline.database, version)
        pipeline.start(*STAGES)
        http = pipeline.http
        platforms = [{"platform": name} for name in pipeline.database.platforms.distinct("_id")]
        for platform in platforms:
            eventually(lambda chosen=platform: http.get("/v1/problems", params=chosen).is_success)

        for address, then in answers.items():
            now, expected = answer_at(pipeline, address), then
            if version == 1 and "reveal=true" not in address:
                expected = without_what_is_now_secret(then)
                for test in secret_tests_in(now):
                    assert test == without_what_is_now_secret(test), address
            assert only_what_was(now, expected) == expected, address

        for platform in platforms:
            http.post("/v1/problems/sums/resume", params=platform).raise_for_status()
            assert verdict_of_the_waiting(pipeline, platform) == "accepted"
        with_programs = ["factor", "guess", "pair", "twice", "talk", "queens", "large"]
        submitted = {"problem_id": {"$in": with_programs}, "request": {"$ne": None}}
        for judging in list(pipeline.database.judgings.find(submitted)):
            order = {"submission_id": judging["submission_id"]}
            http.post("/v1/rejudges", json=order).raise_for_status()
            again = pipeline.platform.ending(judging["submission_id"], attempt=2)["result"]
            for field in ("verdict", "score"):
                assert again[field] == judging["ending"][field], judging["_id"]


def verdict_of_the_waiting(pipeline, platform):
    return eventually(lambda: pipeline.status("waiting", **platform).get("verdict"))


@pytest.mark.parametrize("version", VERSIONS)
def test_every_stored_record_is_read_with_all_its_fields(mongo_url, version):
    """No answer shows some records, such as a slice, an erasure or a token that has expired."""
    readers = collections_by_name(mongo_url)
    for name, documents in documents_by_kind(read_sample(version)).items():
        if name in Blobs.collections:
            continue
        for document in documents:
            read = decode(encode(readers[name]._read(document).to_bson()), _WITH_TIME_ZONES)
            unread = ("format", *_ONLY_FOR_QUERIES.get(name, ()))
            then = {k: v for k, v in document.items() if k not in unread}
            assert only_what_was(read, then) == then, (name, document["_id"])


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_all_that_is_stored_as_json_is_read_with_all_its_fields(version):
    for name, text in read_sample(version)["json_specimens"].items():
        adapter, then = TypeAdapter(list[STORED_AS_JSON[name]]), json.loads(text)
        read = json.loads(adapter.dump_json(adapter.validate_json(text)))
        assert only_what_was(read, then) == then, name


@pytest.mark.parametrize("version", VERSIONS)
def test_every_stored_blob_is_read_from_where_it_lies(servers, monkeypatch, version):
    sample = read_sample(version)

    def get_object(Bucket, Key):
        return {"Body": Mock(iter_chunks=lambda _: [sample["objects"][f"s3://{Bucket}/{Key}"]])}

    monkeypatch.setattr(ObjectStore, "_client", Mock(get_object=get_object))
    with servers.database() as url, MongoClient(url) as client:
        fill_from_stored(client.get_default_database(), version)
        listed = set()
        for platform, prefix in (("default", ""), (SECOND_PLATFORM, _SECOND_PREFIX)):
            with open_store(url, platform, "s3://another") as store:
                for document in sample["collections"].get(prefix + Blobs.name, ()):
                    blob = Blob(sha256=document["_id"], size_bytes=document["size_bytes"])
                    assert blob_of(store.blobs.read(blob)) == blob
                listed.update(store.blobs.large_contents().digests_by_url)
    assert listed == set(sample.get("objects", ()))


def test_the_newest_sample_has_every_kind_that_can_be_stored(mongo_url):
    """A release that stores a new kind raises the format, and so gets a sample of its own."""
    sample = read_sample(migrations.FORMAT_VERSION)
    filled = {name for name, documents in documents_by_kind(sample).items() if documents}
    assert filled == {*collections_by_name(mongo_url), *Blobs.collections}
    assert sample["json_specimens"].keys() == STORED_AS_JSON.keys()


def test_steps_bring_an_old_document_up_to_date_in_order(monkeypatch):
    monkeypatch.setattr(migrations, "FORMAT_VERSION", 4)
    monkeypatch.setitem(migrations.STEPS, ("tokens", 1), lambda old: old | {"count": 20})
    monkeypatch.setitem(migrations.STEPS, ("tokens", 3), lambda old: {"count": old["count"] + 1})
    assert migrations.up_to_date("tokens", {"format": 1})["count"] == 21
    assert migrations.up_to_date("tokens", {"format": 3, "count": 1})["count"] == 2


def test_a_document_of_a_newer_release_is_refused():
    with pytest.raises(InfrastructureError, match="upgrade"):
        migrations.up_to_date("tokens", {"format": migrations.FORMAT_VERSION + 1})
