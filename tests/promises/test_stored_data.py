import json
from contextlib import closing

import pytest
from bson import decode, encode, json_util

from judgeline.errors import InfrastructureError
from services.maintenance.retention import RetentionSettings
from services.stages import STAGES
from services.store import migrations
from services.store.blobs import Blobs, blob_of
from services.store.documents import Collection
from services.store.store import SharedStore
from tests.promises.store_a_contest import SECOND_PLATFORM, STORED, answer_at
from tests.support.pipeline import running_pipeline
from tests.support.up import eventually

# The data only gets older, and must not be tidied away before it has been read.
KEEP_EVERYTHING = {f"JUDGELINE_{name.upper()}": "36500" for name in RetentionSettings.model_fields}
VERSIONS = range(1, migrations.FORMAT_VERSION + 1)

_WITH_TIME_ZONES = json_util.JSONOptions(tz_aware=True)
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


def stored_collections(version):
    collections = json.loads((STORED / f"format-{version}.json").read_text())["collections"]
    return json_util.loads(json.dumps(collections), json_options=_WITH_TIME_ZONES)


def fill_from_stored(database, version):
    for name, documents in stored_collections(version).items():
        if documents:
            database[name].insert_many(documents)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_database_of_every_format_opens_whole_and_judging_goes_on(servers, tmp_path, version):
    answers = json.loads((STORED / f"format-{version}.json").read_text())["answers"]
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
        with_programs = ["factor", "guess", "pair", "twice", "talk"]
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
    with closing(SharedStore(mongo_url)) as shared:
        parts = [*vars(shared).values(), *vars(shared.of("default")).values()]
    readers = {part.name: part for part in parts if isinstance(part, Collection)}
    for full_name, documents in stored_collections(version).items():
        if (name := full_name.removeprefix(f"platform.{SECOND_PLATFORM}.")) == Blobs.name:
            assert all(blob_of(each["data"]).sha256 == each["_id"] for each in documents)
            continue
        for document in documents:
            read = decode(encode(readers[name]._read(document).to_bson()), _WITH_TIME_ZONES)
            then = {k: v for k, v in document.items() if k not in _ONLY_FOR_QUERIES.get(name, ())}
            then["format"] = migrations.FORMAT_VERSION
            assert only_what_was(read, then) == then, (full_name, document["_id"])


def test_steps_bring_an_old_document_up_to_date_in_order(monkeypatch):
    monkeypatch.setattr(migrations, "FORMAT_VERSION", 4)
    monkeypatch.setitem(migrations.STEPS, ("tokens", 1), lambda old: old | {"count": 20})
    monkeypatch.setitem(migrations.STEPS, ("tokens", 3), lambda old: {"count": old["count"] + 1})
    assert migrations.up_to_date("tokens", {"format": 1})["count"] == 21
    assert migrations.up_to_date("tokens", {"format": 3, "count": 1})["count"] == 2


def test_a_document_of_a_newer_release_is_refused():
    with pytest.raises(InfrastructureError, match="upgrade"):
        migrations.up_to_date("tokens", {"format": migrations.FORMAT_VERSION + 1})
