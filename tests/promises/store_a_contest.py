"""Writes stored/format-N.json: a small database, what the API answered about it, and specimens."""

import base64
import json
import sys
import tempfile
import zlib
from pathlib import Path
from unittest.mock import Mock, patch

from bson import encode, json_util

from judgeline.model.settings import read_judge_settings
from services.stages import STAGES
from services.store.blobs import INLINE_BYTES
from services.store.migrations import FORMAT_VERSION
from services.store.objects import ObjectStore
from tests.promises.specimens import document_specimens, json_specimens
from tests.support.backups import back_up, restore
from tests.support.contest import Contest, scoring
from tests.support.ioi import MANAGER, tps, with_graders
from tests.support.judge0 import judge0_client, zipped
from tests.support.outlets import whole_feed
from tests.support.packages import DOUBLE, zip_package
from tests.support.pipeline import ADD, EXAMPLES, running_pipeline, sums
from tests.support.servers import running_servers
from tests.support.stores import open_store
from tests.support.up import eventually

STORED = Path(__file__).with_name("stored")
# A stage that opens a sample might wait for its leases' holders, so only specimens show leases.
LEFT_OUT = {"workers"}
COMPRESSED = "$zlib"
"""Long bytes are written as an object with this key, whose value is in base64."""
_LONG_BYTES = 512
SECOND_PLATFORM = "school"
WHY = {"reason": "The jury has decided so.", "by": "the jury"}


def answer_at(pipeline, address):
    judge0s_header = {"X-Auth-Token": pipeline.token}
    return pipeline.http.get(address, headers=judge0s_header).raise_for_status().json()


def status_addresses(submission_ids):
    paths = ("", "/attempts?reveal=true")
    return [f"/v1/submissions/{each}{path}" for each in submission_ids for path in paths]


def leave_one_waiting(pipeline):
    pipeline.http.post("/v1/problems/sums/pause").raise_for_status()
    pipeline.submit("sums", submission_id="waiting")
    eventually(lambda: pipeline.status("waiting").get("waiting_for"))


def judge_a_large_test(pipeline):
    """Returns the addresses whose answers must never change, as the next functions do."""
    test = {"input": f"1{' ' * INLINE_BYTES}2\n", "expected": "3\n", "hidden": True}
    pipeline.add_problem({"tests": [test]}, "large")
    assert pipeline.judge("large", submission_id="large")["verdict"] == "accepted"
    eventually(lambda: whole_feed(pipeline.http))
    return ["/v1/problems/large/versions", *status_addresses(["large"])]


def hold_a_contest(pipeline):
    http, platform = pipeline.http, pipeline.platform
    pipeline.add_problem(sums(2), "sums")
    pipeline.add_problem(EXAMPLES / "factor", "factor")
    pipeline.add_problem(EXAMPLES / "guess", "guess")
    pipeline.add_problem(EXAMPLES / "distinct/problem.json", "distinct")
    ids = [
        pipeline.submit("sums", submission_id="right", metadata={"a.$b": [2**70]}),
        pipeline.submit("sums", "print(", submission_id="broken"),
        pipeline.submit("sums", submission_id="custom", mode="custom", stdin="20 22"),
        pipeline.submit("sums", submission_id="failed", language="cobol"),
        *(
            pipeline.submit(name, (EXAMPLES / name / "solutions" / file).read_text())
            for name, file in (
                ("factor", "wrong.py"),
                ("guess", "right.py"),
                ("distinct", "right.py"),
            )
        ),
    ]
    for submission_id in ids:
        platform.ending(submission_id)
    analysed = ids[-1]
    platform.publish({"submission_id": analysed}, "analysis.requested")
    platform.publish({"trial_id": "limits", "problem_id": "factor"}, "trial.requested")
    platform.publish(b"no event")
    pipeline.add_problem(sums(3), "sums")
    rejudge = http.post("/v1/rejudges", json={"submission_id": "right"}).json()["rejudge_id"]
    http.post("/v1/tokens", json={"role": "platform"}).raise_for_status()

    marathon = Contest(pipeline)
    marathon.post("phases/open/open")
    ids += [marathon.submit(member, scoring(n)) for n, member in enumerate(("one", "two"), 1)]
    ids.append(marathon.submit("three", scoring(3)))
    marathon.await_emails("scoring_complete", 3)
    http.post(f"/v1/submissions/{ids[-1]}/disqualify", json=WHY).raise_for_status()
    marathon.post("phases/open/close")
    marathon.post("phases/review/open")
    marathon.await_emails("system_test_results", 2)
    marathon.settle()
    platform.event("analysis.finished")
    platform.event("trial.finished")
    platform.ending("right", attempt=2)

    ids.append(pipeline.submit("sums", submission_id="settled", assignment={"limits": 3}))
    platform.ending("settled")
    http.post("/v1/submissions/settled/settle", json=WHY).raise_for_status()
    platform.event("submission.decided", submission_id="settled")
    draft = {"tests": [{"input": "1 1\n", "expected": "11\n"}]}
    uploaded = pipeline.put_problem(draft, "sums", activate=False).raise_for_status().json()
    order = {"problem_id": "sums", "preview": True, "version": uploaded["version"]}
    preview = http.post("/v1/rejudges", json=order).raise_for_status().json()["rejudge_id"]
    eventually(lambda: http.get(f"/v1/rejudges/{preview}").json()["done"])
    # These store a session, and the key for sessions.
    http.post("/v1/submissions/right/stream-tickets").raise_for_status()
    http.get("/console/", follow_redirects=True)
    assert pipeline.database["keys"].find_one()
    return [
        *("/v1/problems", "/v1/problems/sums/versions", "/v1/set-aside", "/v1/tokens"),
        *("/v1/events", f"/v1/submissions/{analysed}/analysis", "/v1/trials/limits"),
        *(f"/v1/rejudges/{each}{path}" for each in (rejudge, preview) for path in ("", "/changes")),
        *(f"{marathon.url}/{path}" for path in ("phases", "results", "leaderboards/system")),
        *status_addresses(ids),
    ]


def judge_functions_and_olympiad_tasks(pipeline):
    pair, folder = EXAMPLES / "pair", pipeline.folder
    talk = tps({"grader/manager.py": MANAGER}, type="Communication")
    tasks = {
        "pair": (pair / "problem.json", (pair / "solutions/right.py").read_text()),
        "twice": (zip_package(folder / "twice.zip", with_graders()), "def twice(n): return 2"),
        "talk": (zip_package(folder / "talk.zip", talk), DOUBLE),
    }
    for name, (package, source) in tasks.items():
        pipeline.add_problem(package, name)
        pipeline.judge(name, source, submission_id=name)
    pipeline.add_problem(EXAMPLES / "queens", "queens")
    answers = {path.name: path.read_text() for path in EXAMPLES.glob("queens/solutions/right/*")}
    upload = {"source_base64": zipped(answers), "file_name": "answers.zip", "language": None}
    assert pipeline.judge("queens", None, submission_id="queens", **upload)["verdict"] == "accepted"
    names = [*tasks, "queens"]
    return [*(f"/v1/problems/{name}/versions" for name in names), *status_addresses(names)]


def make_runs(pipeline):
    tests = [{"stdin": "1 2", "expected": "3"}, {"stdin": "two words"}]
    runs = {
        "sum": {"source": ADD, "tests": tests, "metadata": {"a": 1}},
        "typo": {"source": "print("},
        "files": {"source": "print(open('a').read())", "files": {"a": "NDI="}, "arguments": ["b"]},
    }
    for name, fields in runs.items():
        pipeline.platform.publish({"run_id": name, "language": "python3"} | fields, "run.requested")
        pipeline.platform.event("run.finished", run_id=name)
    order = {"language_id": 71, "source_code": ADD, "stdin": "20 22", "expected_output": "42"}
    with judge0_client(pipeline, "judge0") as judge0:
        token = judge0.post("/submissions?wait=true", json=order).raise_for_status().json()["token"]
    pipeline.platform.event("run.finished", run_id=token)
    return [*(f"/v1/runs/{name}" for name in runs), f"/judge0/submissions/{token}"]


def fill_a_second_platform(school):
    """It has the same ids as the first, with other content, and a member who has been erased."""
    http = school.http
    school.add_problem(sums(1), "sums")
    school.judge("sums", "print(0)", submission_id="erased", member={"id": "leaver"})
    eventually(lambda: http.get("/v1/events").json()["events"])
    erasure_id = http.delete("/v1/members/leaver").raise_for_status().json()["erasure_id"]
    eventually(lambda: http.get(f"/v1/erasures/{erasure_id}").json()["state"] == "done")
    school.platform.heard.clear()

    school.judge("sums", "print(3)", submission_id="right")
    school.add_problem(sums(1), "closed")
    http.patch("/v1/problems/closed", json={"closes_at": "2020-01-01T00:00:00Z"}).raise_for_status()
    school.judge("closed", submission_id="late")
    # A member's token expires, so no answer lists this platform's tokens.
    school.client_as("member", "ada", submits_to="sums", assignment={"languages": ["python3"]})
    school.client_as("author")
    addresses = ["/v1/problems", "/v1/events", *status_addresses(["right", "late"])]
    return [f"{each}{'&' if '?' in each else '?'}platform={SECOND_PLATFORM}" for each in addresses]


def fill(pipeline):
    school = pipeline.add_platform(
        SECOND_PLATFORM,
        share=2,
        cors_origins=["https://school.example"],
        quotas={"problems": 10},
        mail={"sender": "judge@school.example"},
    )
    addresses = [
        "/v1/platforms",
        *fill_a_second_platform(school),
        *hold_a_contest(pipeline),
        *judge_functions_and_olympiad_tasks(pipeline),
        *make_runs(pipeline),
    ]
    for each in (pipeline, school):
        leave_one_waiting(each)
        eventually(lambda each=each: len(whole_feed(each.http)) >= len(each.platform.heard))
    return addresses


def store_an_object(mongo_url):
    """Returns the object's content by its URL. A sample has no bucket, so it holds that itself."""
    content = b"o" * (INLINE_BYTES + 1)
    with (
        patch.object(ObjectStore, "_client", Mock()),
        open_store(mongo_url, blob_url="s3://bucket/prefix") as store,
    ):
        blob = store.blobs.put(content)
        store.blobs.condemn([blob.sha256], "an erasure that was cut short")
        (url,) = store.blobs.large_contents().digests_by_url
    return {url: content}


def ignoring_load(folder):
    """On a busy machine, a marathon's seeds would otherwise wait for cores or fail as stalled."""
    (pool := folder / "cores").mkdir()
    return {"JUDGELINE_CORE_POOL": str(pool), "JUDGELINE_SEED_LOSS_PERCENT": "100000"}


def make_sample(servers, folder):
    """Most of it is stored after a restore, which drops the records of work in hand."""
    env, backup = ignoring_load(folder), folder / "backup.zip"
    (original := folder / "original").mkdir()
    with running_pipeline(servers, original, env=env) as pipeline:
        addresses = judge_a_large_test(pipeline)
        back_up(pipeline.env["JUDGELINE_MONGO_URL"], backup)
    with running_pipeline(servers, folder, stages=(), env=env) as pipeline:
        restore(mongo_url := pipeline.env["JUDGELINE_MONGO_URL"], backup)
        pipeline.start(*STAGES)
        addresses += fill(pipeline)
        objects = store_an_object(mongo_url)
        names = sorted(set(pipeline.database.list_collection_names()) - LEFT_OUT)
        return {
            "answers": {each: answer_at(pipeline, each) for each in addresses},
            "collections": {name: list(pipeline.database[name].find()) for name in names},
            "objects": objects,
            "document_specimens": document_specimens(mongo_url),
            "json_specimens": json_specimens(),
        }


def as_json(value):
    if isinstance(value, bytes) and len(value) > _LONG_BYTES:
        return {COMPRESSED: base64.b64encode(zlib.compress(value, 9)).decode()}
    return json_util.default(value)


def main():
    with tempfile.TemporaryDirectory() as folder, running_servers(Path(folder)) as servers:
        sample = make_sample(servers, Path(folder))
    content = encode(sample["collections"]) + json.dumps(sample["answers"]).encode()
    for path in (folder, EXAMPLES.parent, sys.prefix, read_judge_settings().cache):
        assert str(path).encode() not in content, f"what is stored names {path}"
    with (STORED / f"format-{FORMAT_VERSION}.json").open("x") as file:
        json.dump(sample, file, separators=(",", ":"), default=as_json)


if __name__ == "__main__":
    main()
