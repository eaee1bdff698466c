"""Writes stored/format-N.json: a small database, and what the API answered about it."""

import json
import tempfile
from pathlib import Path

from bson import json_util

from services.store.migrations import FORMAT_VERSION
from tests.support.contest import Contest, scoring
from tests.support.pipeline import EXAMPLES, running_pipeline, sums
from tests.support.servers import running_servers
from tests.support.up import eventually

STORED = Path(__file__).with_name("stored")
# Leases are of the moment.
LEFT_OUT = {"workers"}


def hold_a_contest(pipeline):
    """Returns the addresses whose answers must never change."""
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
    marathon.await_emails("scoring_complete", 2)
    marathon.post("phases/open/close")
    marathon.post("phases/review/open")
    marathon.await_emails("system_test_results", 2)
    marathon.settle()
    platform.event("analysis.finished")
    platform.event("trial.finished")
    platform.ending("right", attempt=2)

    http.post("/v1/problems/sums/pause").raise_for_status()
    pipeline.submit("sums", submission_id="waiting")
    eventually(lambda: pipeline.status("waiting").get("waiting_for"))
    eventually(lambda: len(http.get("/v1/events").json()["events"]) >= len(platform.heard))
    return [
        *("/v1/problems", "/v1/problems/sums/versions", "/v1/set-aside", "/v1/tokens"),
        *("/v1/events", f"/v1/submissions/{analysed}/analysis", "/v1/trials/limits"),
        f"/v1/rejudges/{rejudge}/changes",
        *(f"{marathon.url}/{path}" for path in ("phases", "results", "leaderboards/system")),
        *(
            f"/v1/submissions/{each}{path}"
            for each in ids
            for path in ("", "/attempts?reveal=true")
        ),
    ]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        running_pipeline(servers, Path(folder)) as pipeline,
    ):
        addresses = hold_a_contest(pipeline)
        answers = {each: pipeline.http.get(each).raise_for_status().json() for each in addresses}
        names = sorted(set(pipeline.database.list_collection_names()) - LEFT_OUT)
        collections = {name: list(pipeline.database[name].find()) for name in names}
    stored = {"answers": answers, "collections": json.loads(json_util.dumps(collections))}
    STORED.mkdir(exist_ok=True)
    with (STORED / f"format-{FORMAT_VERSION}.json").open("x") as file:
        json.dump(stored, file, separators=(",", ":"))


if __name__ == "__main__":
    main()
