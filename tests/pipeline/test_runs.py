"""Runs over HTTP and the broker. The tests that disturb stages are in `test_run_turns.py`."""

import asyncio
import base64
import json
import random
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from contracts.runs import MAX_REQUEST_BYTES
from contracts.topology import NOTIFY_QUEUE
from judgeline.model.base import MIB
from judgeline_cli.commands.runs import wait_for_run
from services.maintenance.retention import GRACE, Retention, RetentionSettings
from services.store.blobs import blob_of
from services.store.documents import now
from tests.support.pipeline import ADD, new_id, running_pipeline, sums
from tests.support.schemas import validator
from tests.support.stores import open_store
from tests.support.up import eventually

ECHO = "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())\n"
WAIT = {"wait": 60}


def order(source=ADD, **fields):
    return {"language": "python3", "source": source, "tests": [{"stdin": "1 2"}]} | fields


def run(client, source=ADD, **fields):
    status = client.post("/v1/runs", json=order(source, **fields), params=WAIT)
    status = status.raise_for_status().json()
    while status["state"] != "done":
        status = client.get(f"/v1/runs/{status['run_id']}", params=WAIT).json()
    return status


def in_base64(data):
    return base64.b64encode(data).decode()


def test_a_run_is_answered_read_again_and_announced(pipeline):
    client = pipeline.client_as("platform")
    tests = [{"stdin": "1 2", "expected": "4"}, {"stdin": "2 2", "expected": "4"}, {"stdin": "x"}]
    status = run(client, language="python", tests=tests, metadata={"user": 7})
    assert (status["status"], status["verdict"]) == ("judged", "wrong_answer")
    assert (status["language"], status["metadata"]) == ("python3", {"user": 7})
    assert [(t["verdict"], t["exit_code"], t["stdout"]) for t in status["tests"]] == [
        ("wrong_answer", 0, "3\n"),
        ("accepted", 0, "4\n"),
        ("runtime_error", 1, ""),
    ]
    assert client.get(f"/v1/runs/{status['run_id']}").json() == status
    event = pipeline.platform.event("run.finished", run_id=status["run_id"])
    validator("run.finished").validate(event)
    assert status.items() <= event.items()


def test_without_a_wait_the_answer_comes_at_once(pipeline):
    reply = pipeline.http.post("/v1/runs", json=order(f"# {new_id('new')}\nsyntax error"))
    assert (reply.status_code, reply.json()["verdict"], reply.json()["tests"]) == (202, None, [])
    ended = pipeline.platform.event("run.finished", run_id=reply.json()["run_id"])
    assert (ended["verdict"], ended["tests"]) == ("compilation_error", [])
    assert "SyntaxError" in ended["compile_log"]


def test_an_id_runs_once_and_conflicts_with_other_content(pipeline):
    run_id, source = new_id("run"), "import os\nprint(os.urandom(8).hex())"
    first = run(pipeline.http, source, run_id=run_id)
    assert run(pipeline.http, source, run_id=run_id) == first
    for other in ({"source": ADD}, {"tests": [{"stdin": "2"}]}, {"limits": {"timeMs": 900}}):
        reply = pipeline.http.post("/v1/runs", json=order(source, run_id=run_id) | other)
        assert (reply.status_code, reply.json()["detail"][:7]) == (409, "run_id:")


def test_a_run_is_no_submission_though_they_share_an_id(pipeline):
    shared = new_id("both")
    run(pipeline.http, run_id=shared)
    assert pipeline.http.get(f"/v1/submissions/{shared}").status_code == 404
    assert pipeline.judge(pipeline.add_problem(sums(1)), submission_id=shared)["score"] == 100
    run(pipeline.http)
    listed = pipeline.http.get("/v1/submissions", params={"verdict": "accepted", "limit": 1})
    assert [each["submission_id"] for each in listed.json()["submissions"]] == [shared]


def test_replaying_the_message_that_failed_a_run_rejudges_no_submission(pipeline):
    database, run_id = pipeline.database, run(pipeline.http)["run_id"]
    eventually(lambda: database.judgings.find_one({"run.id": run_id, "stage": "settled"}))
    failure = {"$set": {"ending.status": "infrastructure_failure"}}
    judging = database.judgings.find_one_and_update({"run.id": run_id}, failure)

    async def put_aside():
        with open_store(pipeline.env["JUDGELINE_MONGO_URL"]) as store:
            body = await store.blobs.save(json.dumps({"judging_id": judging["_id"]}).encode())
            return await store.set_aside.keep(NOTIFY_QUEUE, body, "It killed its workers.")

    kept, rejudges = asyncio.run(put_aside()), database.rejudges.count_documents({})
    reply = pipeline.http.post(f"/v1/set-aside/{kept.id}/replay")
    database.set_aside.delete_one({"_id": kept.id})
    assert database.rejudges.count_documents({}) == rejudges
    assert reply.status_code == 409 and run_id in reply.json()["detail"]


def test_only_platforms_and_operators_run_and_each_platform_sees_its_own(pipeline):
    run_id = run(pipeline.http)["run_id"]
    member = pipeline.client_as("member", "ann", submits_to="any")
    for client in (member, pipeline.client_as("author")):
        assert client.post("/v1/runs", json=order()).status_code == 403
        assert client.get(f"/v1/runs/{run_id}").status_code == 403
        assert client.delete(f"/v1/runs/{run_id}").status_code == 403
    eventually(lambda: pipeline.database.feed.find_one({"events.type": "run.finished"}))
    assert "run.finished" not in member.get("/v1/events", params={"limit": 1000}).text
    second = pipeline.add_platform()
    assert second.http.get(f"/v1/runs/{run_id}").status_code == 404
    theirs = run(second.client_as("platform"), "print('theirs')", run_id=run_id)
    assert theirs["tests"][0]["stdout"] == "theirs\n"


def test_a_bad_request_is_refused_at_once(pipeline):
    for fields, said in (
        ({"language": "klingon"}, "language: unknown language"),
        ({"files": {"../up": ""}}, "files.../up: "),
        ({"tests": [{}] * 101}, "tests: "),
    ):
        reply = pipeline.http.post("/v1/runs", json=order(**fields))
        assert (reply.status_code, reply.json()["detail"].startswith(said)) == (422, True)
    for body in (b"", b"[]", b'{"language": "c", "source": "\\ud800"}', b"[" * 1000):
        assert pipeline.http.post("/v1/runs", content=body).status_code == 422
    assert pipeline.http.post("/v1/runs", content=bytes(MAX_REQUEST_BYTES + 1)).status_code == 413


def test_the_broker_takes_runs_and_answers_those_that_it_refuses(pipeline):
    platform, run_id = pipeline.platform, new_id("run")
    validator("run.requested").validate(message := order(run_id=run_id))
    platform.publish_all([message, message], "run.requested")
    assert platform.event("run.finished", run_id=run_id)["tests"][0]["stdout"] == "3\n"
    refused = {
        "run_id": order(metadata=new_id("nameless")),
        "limits.timeMs": order(run_id="r", limits={"timeMs": 0}, metadata=new_id("limits")),
    }
    platform.publish_all(refused.values(), "run.requested")
    for field, message in refused.items():
        event = platform.event("run.refused", metadata=message["metadata"])
        validator("run.refused").validate(event)
        assert event["field"] == field
    platform.publish(order("print(1)", run_id=run_id), "run.requested")
    assert "other content" in platform.event("run.refused", run_id=run_id)["reason"]
    assert len({e["event_id"] for e in platform.events("run.finished", run_id=run_id)}) == 1


def test_large_exact_bytes_come_back_whole_and_their_event_still_fits(pipeline):
    data = random.Random(1).randbytes(3 * MIB)
    status = run(pipeline.http, ECHO, tests=[{"stdin_base64": in_base64(data)}])
    (test,) = status["tests"]
    assert (base64.b64decode(test["stdout_base64"]), test["stdout_truncated"]) == (data, False)
    (announced,) = pipeline.platform.event("run.finished", run_id=status["run_id"])["tests"]
    assert announced["stdout_truncated"]
    assert data.startswith(base64.b64decode(announced["stdout_base64"]))


def test_tests_that_outlast_a_slice_all_run_in_order(pipeline):
    source = "import time\ntime.sleep(0.6)\nprint(input())"
    tests = [{"stdin": str(n), "expected": str(n or 9)} for n in range(5)]
    status = run(pipeline.http, source, tests=tests)
    assert [test["stdout"] for test in status["tests"]] == [f"{n}\n" for n in range(5)]
    assert [test["verdict"] for test in status["tests"]] == ["wrong_answer"] + ["accepted"] * 4
    assert pipeline.database.judgings.find_one({"run.id": status["run_id"]})["slice_count"] > 1


def test_the_commands_send_and_show_a_run(pipeline, tmp_path):
    (source := tmp_path / "add.py").write_text(ADD)
    (stdin := tmp_path / "in.txt").write_text("20 22")
    run_id = new_id("run")
    sent = pipeline.run("run", source, "--stdin", stdin, "--remote", "--id", run_id)
    assert (sent.returncode, sent.stdout) == (0, "42\n")
    assert json.loads(pipeline.run("runs", "show", run_id, "--json").stdout)["run_id"] == run_id


@pytest.mark.extended
def test_retention_keeps_a_runs_blobs_for_as_long_as_the_run(servers, tmp_path):
    async def retain(**days):
        long_ago = {"$set": {"used_at": now() - GRACE - timedelta(hours=1)}}
        pipeline.database.blobs.update_many({"used_at": {"$exists": True}}, long_ago)
        with open_store(pipeline.env["JUDGELINE_MONGO_URL"]) as store:
            await Retention(store, RetentionSettings(**days))()

    with running_pipeline(servers, tmp_path, ("ingest", "build", "execute", "notify")) as pipeline:
        text = "too large to be carried\n" * 10_000
        status = run(pipeline.http, ECHO, tests=[{"stdin": text}])
        address, judgings = f"/v1/runs/{status['run_id']}", pipeline.database.judgings
        settled = eventually(lambda: judgings.find_one({"stage": "settled"}))
        digests = [blob_of(text.encode()).sha256, settled["ending"]["result"]["sha256"]]
        asyncio.run(retain())
        assert pipeline.http.get(address).json() == status
        assert pipeline.database.blobs.count_documents({"_id": {"$in": digests}}) == 2
        asyncio.run(retain(keep_runs_days=0))
        assert pipeline.http.get(address).status_code == 404
        assert pipeline.database.blobs.count_documents({"_id": {"$in": digests}}) == 0


def test_the_command_says_once_why_a_run_waits(capsys):
    waiting = {"run_id": "r", "state": "queued", "waiting_for": "a worker"}
    client = SimpleNamespace(poll=Mock(side_effect=[waiting, {"state": "done"}]))
    assert wait_for_run(client, waiting) == {"state": "done"}
    assert capsys.readouterr().err.count("Waiting for a worker.") == 1
