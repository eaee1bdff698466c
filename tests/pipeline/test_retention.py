import asyncio
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from pymongo import MongoClient

from judgeline.errors import InfrastructureError
from judgeline.files.blobs import BlobFolder
from services.maintenance.retention import GRACE, Retention, RetentionSettings
from services.store.blobs import INLINE_BYTES, blob_of
from services.store.documents import now
from services.store.outbox import BROKER, DUE_EMAILS, OutboxMessage
from tests.support.background_jobs import squares
from tests.support.contest import Contest, scoring
from tests.support.outside import WebServer
from tests.support.pipeline import ADD, running_pipeline, submission, sums
from tests.support.stores import open_store
from tests.support.up import eventually

ZERO_AGES = {f"JUDGELINE_{name.upper()}": "0" for name in RetentionSettings.model_fields}
SQUARE_IN_C = '#include <stdio.h>\nint main() { long n; scanf("%ld", &n); printf("%ld", n * n); }'
SHARED = f"{ADD}# Run in the editor first, then submitted.\n"
EDITOR_ONLY = "print('only ever run in the editor')\n"


def outlast_the_grace(database):
    earlier = now() - 2 * GRACE
    for collection in (database.blobs, database.builds):
        collection.update_many({"used_at": {"$exists": True}}, {"$set": {"used_at": earlier}})
    database.large_blobs.files.update_many({}, {"$set": {"uploadDate": earlier}})


async def retain(mongo_url, **days):
    with open_store(mongo_url) as store:
        await Retention(store, RetentionSettings(**days))()


def rejudge(pipeline, **order):
    address = f"/v1/rejudges/{pipeline.http.post('/v1/rejudges', json=order).json()['rejudge_id']}"
    eventually(lambda: pipeline.http.get(address).json()["done"])
    return address


def everything_read(pipeline, ids, contest):
    paths = [f"/v1/submissions/{id}/{part}" for id in ids for part in ("attempts", "source")]
    paths += [f"/v1/submissions/{ids[-1]}/artifacts/provisional/reviews.json"]
    paths += [f"{contest.url}/leaderboards/provisional"]
    return [pipeline.http.get(p, params={"reveal": True}).raise_for_status().text for p in paths]


@pytest.fixture(scope="module")
def swept(servers, tmp_path_factory):
    """A pipeline with some of everything, after two copies of score have run with zero ages."""
    with running_pipeline(servers, tmp_path_factory.mktemp("retention")) as pipeline:
        database, ending = pipeline.database, pipeline.platform.ending
        adding, paused = pipeline.add_problem(sums()), pipeline.add_problem(sums())
        squaring = pipeline.add_problem(squares() | {"languages": ["c"]})
        contest = Contest(pipeline)
        contest.post("phases/open/open")
        pipeline.http.post(f"/v1/problems/{paused}/pause")
        waiting = pipeline.submit(paused, "print(input()[::-1])", mode="custom", stdin="waiting")
        runs = [pipeline.submit(adding, text, mode="samples") for text in (SHARED, EDITOR_ONLY)]
        list(map(ending, runs))
        ids = [
            pipeline.submit(squaring, SQUARE_IN_C, language="c11-gcc"),
            pipeline.submit(adding, SHARED),
            contest.submit("ann", scoring(7)),
        ]
        pipeline.platform.publish(refused := submission(adding, mode="turbo"))
        list(map(ending, [*ids, refused["submission_id"]]))
        contest.settle()
        preview = rejudge(pipeline, problem_id=adding, preview=True)
        eventually(lambda: database.judgings.count_documents({"stage": {"$ne": "settled"}}) == 1)
        read = everything_read(pipeline, ids, contest)

        def counts():
            names = ("slices", "builds", "blobs", "set_aside", "rejudges", "judgings", "feed")
            return {name: database[name].count_documents({}) for name in names}

        outlast_the_grace(database)
        before = counts()
        asyncio.run(retain(pipeline.env["JUDGELINE_MONGO_URL"]))
        by_default = counts()
        pipeline.start("score", "score", env=ZERO_AGES)
        for copy in pipeline.processes[-2:]:
            eventually(lambda copy=copy: "removed what was old" in copy.log)
            assert "failed" not in copy.log
        yield SimpleNamespace(
            pipeline=pipeline,
            contest=contest,
            paused=paused,
            waiting=waiting,
            ids=ids,
            runs=runs,
            preview=preview,
            read=read,
            before=before,
            by_default=by_default,
            after=counts(),
        )


def test_nothing_young_is_removed(swept):
    assert all(swept.before.values())
    assert all(swept.by_default[name] >= count for name, count in swept.before.items())


def test_caches_and_leftovers_are_removed(swept):
    pipeline = swept.pipeline
    assert not any(swept.after[name] for name in ("slices", "builds", "set_aside", "rejudges"))
    assert swept.after["feed"] < swept.before["feed"]
    assert not pipeline.database.judgings.count_documents({"preview": True})
    for path in (swept.preview, *(f"/v1/submissions/{run}" for run in swept.runs)):
        assert pipeline.http.get(path).status_code == 404
    listed = pipeline.http.get("/v1/submissions").json()["submissions"]
    assert {row["submission_id"] for row in listed} == {*swept.ids, swept.waiting}
    disposable = pipeline.database.blobs.find({"used_at": {"$exists": True}})
    assert {found["data"] for found in disposable} == {b"print(input()[::-1])", b"waiting"}
    assert not pipeline.database.blobs.find_one(blob_of(EDITOR_ONLY.encode()).sha256)


def test_old_results_read_whole_and_can_be_judged_again(swept):
    pipeline = swept.pipeline
    assert everything_read(pipeline, swept.ids, swept.contest) == swept.read
    analysis = f"/v1/submissions/{swept.ids[0]}/analysis"
    assert "Rejudge it first" in pipeline.http.post(analysis).json()["detail"]
    for submission_id in swept.ids:
        rejudge(pipeline, submission_id=submission_id)
        status = pipeline.status(submission_id)
        assert (status["attempt"], status["verdict"]) == (2, "accepted")
    swept.contest.settle()
    assert swept.contest.standings() == [("ann", 100, 1)]
    assert pipeline.http.post(analysis).status_code == 202


def test_an_editor_run_that_still_waits_keeps_its_files(swept):
    swept.pipeline.http.post(f"/v1/problems/{swept.paused}/resume")
    assert "gnitiaw" in json.dumps(swept.pipeline.platform.ending(swept.waiting))


@pytest.fixture
async def store(mongo_url):
    with open_store(mongo_url) as opened, MongoClient(mongo_url) as client:
        opened.database = client.get_default_database()
        yield opened
        client.drop_database(opened.database)


@pytest.mark.parametrize("size_bytes", [10, INLINE_BYTES + 1])
@pytest.mark.parametrize("disposable", [False, True])
@pytest.mark.parametrize("way", ["put", "upload"])
async def test_content_that_is_stored_again_during_a_round_stays(
    store, tmp_path, monkeypatch, way, disposable, size_bytes
):
    again, forgotten = b"a" * size_bytes, b"f" * size_bytes
    blobs, folder = store.blobs, BlobFolder(tmp_path)
    for data in (again, forgotten):
        blobs.put(data, disposable=True)
    outlast_the_grace(store.database)

    async def meanwhile():
        if way == "put":
            blobs.put(again, disposable=disposable)
        else:
            blobs.upload([folder.add_bytes(again)], folder, disposable=disposable)
        yield "the digest of something else"

    monkeypatch.setattr(store.garbage_collector, "digests_in_use", meanwhile)
    await Retention(store, RetentionSettings())()
    assert blobs.read(blob_of(again)) == again
    with pytest.raises(InfrastructureError, match="missing"):
        blobs.read(blob_of(forgotten))

    monkeypatch.undo()
    outlast_the_grace(store.database)
    await Retention(store, RetentionSettings())()
    assert blobs.renew([blob_of(again)]) is not disposable
    files = store.database.large_blobs.files.count_documents({})
    assert files == (not disposable and size_bytes > INLINE_BYTES)


async def test_content_kept_for_good_never_becomes_disposable(store, tmp_path):
    blob, folder = store.blobs.put(b"source"), BlobFolder(tmp_path)
    store.blobs.put(b"source", disposable=True)
    store.blobs.upload([folder.add_bytes(b"source")], folder, disposable=True)
    assert not store.blobs.dispose(blob.sha256, now() + timedelta(days=1))


async def test_the_slices_of_a_judging_under_way_stay(store):
    for stage in ("execute", "settled"):
        store.database.judgings.insert_one({"_id": f"{stage}/main/1", "stage": stage})
        store.database.slices.insert_one({"_id": f"{stage}/main/1/0", "finished_at": now()})
    await store.garbage_collector.remove_slices(now() + timedelta(days=1))
    assert store.database.slices.distinct("_id") == ["execute/main/1/0"]


async def test_a_build_that_is_used_again_stays(store):
    for key in ("used", "unused"):
        executable = {"language": "python3", "files": []}
        build = {"_id": key, "format": 1, "executable": executable, "used_at": now()}
        store.database.builds.insert_one(build)
    outlast_the_grace(store.database)
    assert await store.builds.use("used")
    await Retention(store, RetentionSettings(keep_builds_days=0))()
    assert store.database.builds.distinct("_id") == ["used"]


async def test_a_sent_copy_expires_and_the_letter_that_stops_a_second_email_does_not(store):
    await store.outbox.create_indexes()
    for channel in (DUE_EMAILS, BROKER, "smtp"):
        item = await store.outbox.insert_once(
            OutboxMessage.of(channel, "id", "topic", "{}", ("p", "s"))
        )
        await store.outbox.record_sent(item)
    outbox = store.database.outbox
    assert outbox.index_information()["expires_at_1"]["expireAfterSeconds"] == 0
    assert set(outbox.distinct("channel", {"expires_at": {"$gt": now()}})) == {BROKER, "smtp"}


def test_a_removed_editor_run_that_is_sent_again_owes_nothing_to_the_first(
    servers, tmp_path, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        WebServer() as web,
        running_pipeline(servers, tmp_path, env={"JUDGELINE_SOURCE_HOSTS": web.url}) as pipeline,
    ):
        web.routes["/run"] = lambda _: (200, b"print(2)")
        problem_id = pipeline.add_problem([{"input": "", "expected": "2", "hidden": False}])
        run = submission(problem_id, None, source_url=f"{web.url}/run", mode="samples")

        def verdict():
            pipeline.http.post("/v1/submissions", json=run).raise_for_status()
            return pipeline.status(run["submission_id"], wait=60)["verdict"]

        assert verdict() == "accepted"
        eventually(lambda: pipeline.database.judgings.find_one({"stage": "settled"}))
        outlast_the_grace(pipeline.database)
        mongo_url = pipeline.env["JUDGELINE_MONGO_URL"]
        asyncio.run(retain(mongo_url, keep_editor_runs_days=0, keep_builds_days=0))
        assert not pipeline.database.blobs.find_one(blob_of(b"print(2)").sha256)
        pipeline.add_problem([{"input": "", "expected": "3", "hidden": False}], problem_id)
        assert (verdict(), len(web.requests)) == ("wrong_answer", 2)


async def test_a_round_reads_no_large_collection_whole(store):
    await store.create_indexes()
    await store.garbage_collector.create_indexes()
    store.blobs.put(b"so that the collection exists")
    store.database.command("profile", 2)
    await Retention(store, RetentionSettings())()
    store.database.command("profile", 0)
    plans = store.database.system.profile.find({"planSummary": {"$exists": True}})
    scanned = {plan["ns"].partition(".")[2] for plan in plans if plan["planSummary"] == "COLLSCAN"}
    assert store.database.system.profile.find_one({"ns": {"$regex": "slices$"}})
    assert scanned == set()
