"""Backing up while the data changes, and restoring."""

import asyncio
import io
import json
import os
import stat
import zipfile
from contextlib import closing, contextmanager
from datetime import datetime

import pytest
from bson import json_util
from pymongo import MongoClient

from contracts.emails import EMAIL_TOPIC
from judgeline.errors import HostError, InputError
from judgeline_cli.commands.backup import _new_file
from services.backup.restoring import open_backup
from services.backup.writing import LEFT_OUT
from services.local import mongodb
from services.local.data_folder import DataFolder
from services.stages import STAGES
from services.store.blobs import INLINE_BYTES
from services.store.outbox import DUE_EMAILS, OutboxMessage
from services.store.store import SharedStore
from tests.promises.store_a_contest import STORED
from tests.support.backups import back_up, restore
from tests.support.contest import Contest, scoring
from tests.support.object_storage import Bucket
from tests.support.pipeline import QUICK_RECOVERY, running_pipeline, submission, sums
from tests.support.platform import Platform
from tests.support.schemas import validator
from tests.support.stores import open_store
from tests.support.up import eventually, run_judgeline

LARGE = b"a" * (INLINE_BYTES + 1)


def start_a_stage(mongo_url):
    async def connect():
        with closing(SharedStore(mongo_url)) as shared:
            await shared.connect()

    asyncio.run(connect())


@contextmanager
def database_at(url):
    with MongoClient(url, tz_aware=True) as client:
        yield client.get_default_database()


@pytest.fixture
def old_url(servers):
    """A database as the first release wrote it."""
    stored = json.loads((STORED / "format-1.json").read_text())["collections"]
    with servers.database() as url, database_at(url) as database:
        for name, documents in json_util.loads(json.dumps(stored)).items():
            if documents:
                database[name].insert_many(documents)
        yield url


@pytest.fixture
def new_url(servers):
    with servers.database() as url:
        yield url


def test_the_first_releases_data_comes_back_whole(old_url, new_url, tmp_path):
    back_up(old_url, tmp_path / "b.zip")
    start_a_stage(new_url)
    restore(new_url, tmp_path / "b.zip")
    changed = {"judgings", "leaderboards", "contests", "outbox"}
    with database_at(old_url) as old, database_at(new_url) as new:
        for name in set(old.list_collection_names()) - {*LEFT_OUT, "tokens"}:
            if name.startswith("large_blobs"):
                continue
            for document in old[name].find():
                copy = new[name].find_one({"_id": document["_id"]})
                assert copy, (name, document["_id"])
                assert copy == document or name in changed or "file" in document, name
                assert copy.get("ending") == document.get("ending")
    with pytest.raises(InputError, match="holds data"):
        restore(new_url, tmp_path / "b.zip")


def test_an_event_that_had_not_reached_the_feed_is_published_again(old_url, new_url, tmp_path):
    with database_at(old_url) as old:
        old.feed.delete_many({})
        published = {"stage": "settled", "preview": False, "request": {"$ne": None}}
        expected = old.judgings.distinct("_id", published)
    back_up(old_url, tmp_path / "b.zip")
    restore(new_url, tmp_path / "b.zip")
    with database_at(new_url) as new:
        assert expected
        assert set(new.judgings.distinct("_id", {"queue": "judgeline.notify"})) >= set(expected)


def test_a_marathon_without_its_final_emails_is_held_and_a_due_email_gets_a_new_id(
    old_url, new_url, tmp_path
):
    due = OutboxMessage.of(DUE_EMAILS, "old-id", "verdict", "{}", ("p", "s"))
    with database_at(old_url) as old:
        marathon = old.contests.find_one_and_update({}, {"$set": {"mailing": None, "held": False}})
        old.outbox.insert_one(due.to_bson())
    back_up(old_url, tmp_path / "b.zip")
    assert restore(new_url, tmp_path / "b.zip") == [("default", marathon["_id"])]
    with database_at(new_url) as new:
        assert new.contests.find_one(marathon["_id"])["held"]
        (pending,) = new.outbox.find({"submission_id": "s", "state": "pending"})
        assert pending["event_id"] != due.event_id


def test_a_damaged_backup_is_refused_and_no_stage_starts_on_half_a_restore(
    old_url, new_url, tmp_path
):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    manifest = back_up(old_url, good)
    data = bytearray(good.read_bytes())
    bad.write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="damaged"):
        restore(new_url, bad)
    entry = next(part.entry for part in manifest.parts if part.collection == "blobs")
    info = zipfile.ZipFile(io.BytesIO(data)).getinfo(entry)
    data[info.header_offset + info.compress_size // 2] ^= 0xFF
    bad.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        restore(new_url, bad)
    with pytest.raises(HostError, match="judgeline restore"):
        start_a_stage(new_url)
    restore(new_url, good)
    start_a_stage(new_url)


def test_a_database_with_a_mistaken_name_gives_no_backup(new_url, tmp_path):
    done = run_judgeline("backup", tmp_path / "b.zip", env={"JUDGELINE_MONGO_URL": new_url})
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "is empty" in done.stderr


def test_a_file_that_appears_during_a_backup_is_not_replaced(tmp_path):
    path = tmp_path / "b.zip"
    with pytest.raises(InputError, match="exists"), _new_file(path):
        path.write_text("another backup")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["another backup"]


def test_a_backup_in_a_pipe_is_not_called_damaged(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    held_open = os.open(pipe, os.O_RDWR)
    with pytest.raises(InputError, match="from a pipe"), open_backup(pipe):
        pass
    os.close(held_open)


def test_blobs_move_between_the_database_and_object_storage(bucket, old_url, new_url, tmp_path):
    with open_store(old_url, blob_url=bucket.url) as store, open_store(old_url) as plain:
        in_object, lost = store.blobs.put(LARGE), store.blobs.put(LARGE + b"lost")
        in_file = plain.blobs.put(LARGE + b"file", disposable=True)
    bucket.remove(next(name for name in bucket.names() if lost.sha256 in name))
    manifest = back_up(old_url, tmp_path / "b.zip", bucket.url)
    assert manifest.lost_blobs == (f"blobs/default/{lost.sha256}",)
    with pytest.raises(InputError, match="holds objects"):
        restore(new_url, tmp_path / "b.zip", bucket.url)
    restore(new_url, tmp_path / "b.zip")
    with open_store(new_url) as store, database_at(new_url) as new:
        assert (store.blobs.read(in_object), store.blobs.read(in_file)) == (LARGE, LARGE + b"file")
        assert "used_at" in new.blobs.find_one({"_id": in_file.sha256})
        assert "used_at" not in new.blobs.find_one({"_id": in_object.sha256})


@pytest.mark.extended
def test_a_folder_of_up_keeps_its_passwords(tmp_path):
    file, first, second = tmp_path / "b.zip", tmp_path / "first", tmp_path / "second"
    with DataFolder.claim(first) as folder, mongodb.running_alone(folder, print):
        with open_store(mongodb.url(folder)) as store:
            blob = store.blobs.put(b"kept")
        assert run_judgeline("backup", file, "--data", first).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    done = run_judgeline("restore", file, "--data", second, "--json")
    assert json.loads(done.stdout or "null"), done.stderr
    restored = DataFolder(second).state
    assert (restored.token, restored.name == folder.state.name) == (folder.state.token, False)
    piped = run_judgeline("backup", "-", "--data", second, encoding="latin-1")
    assert piped.returncode == 0, piped.stderr
    assert piped.stdout.startswith("PK")
    assert run_judgeline("backup", file, "--data", second).returncode == 2
    with zipfile.ZipFile(file) as archive:
        assert any(blob.sha256.encode() in archive.read(name) for name in archive.namelist())


def feed_of(pipeline, after=0):
    return pipeline.http.get("/v1/events", params={"after": after, "limit": 1000}).json()


def test_after_a_restore_no_event_id_has_other_content_and_platforms_catch_up(
    object_storage, bucket, servers, tmp_path
):
    file, new_bucket = tmp_path / "b.zip", Bucket(object_storage)
    env = QUICK_RECOVERY | {"JUDGELINE_EMAILS": "verdict,scoring_complete"}
    (tmp_path / "old").mkdir()
    (tmp_path / "new").mkdir()
    member = {"id": "ada", "email": "ada@example.org"}

    def do_what_the_restore_undoes(pipeline):
        marathon.pipeline = pipeline
        pipeline.platform.publish_all([late, b"no JSON"])
        pipeline.http.post("/v1/rejudges", json={"submission_id": done}).raise_for_status()
        marathon.submit("bob", scoring(2), submission_id="entry")
        pipeline.platform.ending(late["submission_id"])
        pipeline.platform.ending(done, attempt=2)
        pipeline.platform.event("submission.refused")
        eventually(lambda: len(marathon.standings()) == 2)
        marathon.settle()
        return marathon.get("leaderboards/provisional")["revision"]

    def between_collections(part):
        if part == "default: problems":
            old.http.post(f"/v1/problems/{problem}/resume").raise_for_status()
            old.platform.ending(unfinished)
        if part == "default: versions":
            old.add_problem(sums(1, checker="def check(i, o, e): return False"), problem + "2")
            old.http.delete("/v1/members/gone").raise_for_status()

    with running_pipeline(
        servers, tmp_path / "old", env=env | {"JUDGELINE_BLOB_URL": bucket.url}
    ) as old:
        shop, problem = old.add_platform("shop"), old.add_problem(sums(1))
        token = shop.http.post("/v1/tokens", json={"role": "platform"}).json()["token"]
        large = {"tests": [{"input": "1 1\n" + LARGE.decode(), "expected": "2", "hidden": True}]}
        shop.add_problem(large, "large")
        marathon = Contest(old)
        marathon.post("phases/open/open")
        marathon.submit("ann", scoring(1))
        done, gone = (old.submit(problem, member=each) for each in (member, {"id": "gone"}))
        for each in (done, gone):
            old.platform.ending(each)
        old.http.post(f"/v1/problems/{problem}/pause").raise_for_status()
        unfinished, late = old.submit(problem, member=member), submission(problem, member=member)
        eventually(lambda: old.status(unfinished).get("waiting_for"))
        manifest = back_up(old.env["JUDGELINE_MONGO_URL"], file, bucket.url, between_collections)
        with pytest.raises(InputError, match="Stop every stage"):
            restore(old.env["JUDGELINE_MONGO_URL"], file)
        old_revision = do_what_the_restore_undoes(old)
        before = feed_of(old)

    with running_pipeline(
        servers, tmp_path / "new", stages=(), env=env | {"JUDGELINE_BLOB_URL": new_bucket.url}
    ) as new:
        assert (ran := run_judgeline("restore", file, env=new.env)).returncode == 0, ran.stderr
        with closing(Platform(new.env["JUDGELINE_AMQP_URL"], "shop")) as listener:
            new.start(*STAGES)
            told = listener.event("database.restored")
            validator("database.restored").validate(told)
            assert datetime.fromisoformat(told["backed_up_at"]) == manifest.began_at
            new.client(token).post("/v1/submissions", json=submission("large")).raise_for_status()
            assert listener.event("submission.judged")["result"]["verdict"] == "accepted"
        assert new.status(done)["verdict"] == "accepted"
        assert new.http.get(f"/v1/submissions/{late['submission_id']}").status_code == 404
        assert new.platform.ending(unfinished)["result"]["verdict"] == "accepted"
        # The backup has only a part of the upload, so it is a draft until it is sent again.
        assert new.database.versions.find_one({"problem_id": problem + "2"})["draft"]
        new.add_problem(sums(1, checker="def check(i, o, e): return False"), problem + "2")
        assert do_what_the_restore_undoes(new) > old_revision
        eventually(lambda: not new.database.submissions.find_one({"_id": gone}))
        kinds = {"submission.judged", "submission.refused", "leaderboard.updated", EMAIL_TOPIC}
        eventually(lambda: kinds <= {e["type"] for e in feed_of(new, before["next"])["events"]})
        after = feed_of(new, before["next"])["events"]
        assert after[0]["type"] == "database.restored"
        assert not new.platform.events("submission.failed")

    contents = {entry["event_id"]: entry["event"] for entry in before["events"]}
    assert [e for e in after if contents.get(e["event_id"], e["event"]) != e["event"]] == []
    # The feed drops an id that it has, so only the broker shows a changed repeat of one.
    heard = [event for _, event in new.platform.heard if "event_id" in event]
    assert [each for each in heard if contents.get(each["event_id"], each) != each] == []
