import json
import shutil

import pytest

from tests.support.pipeline import ADD, EXAMPLES, new_id, sums
from tests.support.up import eventually


def with_a_wrong_test():
    problem = sums()
    problem["tests"][2]["expected"] = "7\n"
    return problem


FITS_THE_WRONG_TEST = "n = sum(map(int, input().split()))\nprint(7 if n == 6 else n)\n"


def printed(pipeline, *arguments):
    done = pipeline.run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def rejudged(pipeline, **order):
    rejudge_id = pipeline.http.post("/v1/rejudges", json=order).json()["rejudge_id"]
    eventually(lambda: pipeline.http.get(f"/v1/rejudges/{rejudge_id}").json()["done"])
    return pipeline.http.get(f"/v1/rejudges/{rejudge_id}").json()


def history(pipeline, submission_id):
    attempts = pipeline.http.get(f"/v1/submissions/{submission_id}/attempts").json()["attempts"]
    results = [attempt["result"] for attempt in attempts]
    return [(each["problem_version"], each["verdict"] or each["status"]) for each in results]


def test_a_wrong_test_is_corrected_during_a_live_contest(pipeline):
    problem_id, platform = pipeline.add_problem(with_a_wrong_test()), pipeline.platform
    right, lucky, wrong = (
        pipeline.submit(problem_id, source) for source in (ADD, FITS_THE_WRONG_TEST, "print(0)")
    )
    editor_run = pipeline.submit(problem_id, mode="samples")
    for each in (right, lucky, wrong, editor_run):
        platform.ending(each)

    pipeline.http.post(f"/v1/problems/{problem_id}/pause").raise_for_status()
    meanwhile = pipeline.submit(problem_id)
    eventually(lambda: "paused" in (pipeline.status(meanwhile).get("waiting_for") or ""))
    pipeline.add_problem(sums(), problem_id)

    preview = printed(pipeline, "rejudge", "--problem", problem_id, "--preview")
    assert {
        change["submission_id"]: (change["before"]["verdict"], change["after"]["verdict"])
        for change in preview["changes"]
        if change["before"]
    } == {right: ("wrong_answer", "accepted"), lucky: ("accepted", "wrong_answer")}
    assert pipeline.status(right)["verdict"] == "wrong_answer"

    pipeline.http.post(f"/v1/problems/{problem_id}/resume").raise_for_status()
    shown = pipeline.run("rejudge", "--problem", problem_id, "--wait").stdout
    assert right in shown
    assert wrong not in shown

    assert history(pipeline, right) == [(1, "wrong_answer"), (2, "accepted")]
    assert history(pipeline, lucky) == [(1, "accepted"), (2, "wrong_answer")]
    assert len(history(pipeline, editor_run)) == 1
    assert platform.ending(meanwhile)["result"]["problem_version"] == 2
    assert platform.ending(right, attempt=2)["result"]["verdict"] == "accepted"
    assert [e["attempt"] for e in platform.events("submission.judged", submission_id=right)] == [
        1,
        2,
    ]
    assert (pipeline.status(right)["attempt"], pipeline.status(right)["verdict"]) == (2, "accepted")


def test_a_preview_can_try_a_version_that_is_not_current(pipeline):
    problem_id = pipeline.add_problem(with_a_wrong_test())
    pipeline.add_problem(sums(), problem_id)
    assert pipeline.judge(problem_id)["verdict"] == "accepted"
    preview = rejudged(pipeline, problem_id=problem_id, preview=True, version=1)
    changes = pipeline.http.get(f"/v1/rejudges/{preview['rejudge_id']}/changes").json()["changes"]
    assert [change["after"]["verdict"] for change in changes] == ["wrong_answer"]


def test_a_broken_checker_fails_after_bounded_tries_and_is_rejudged_once_mended(pipeline, tmp_path):
    package = shutil.copytree(EXAMPLES / "factor", tmp_path / "factor")
    (package / "checker/checker.py").write_text("import os\nos.abort()\n")
    broken, healthy = pipeline.add_problem(package), pipeline.add_problem(sums())
    execute, score = pipeline["execute"], pipeline["score"]
    retries = execute.metric("judgeline_retries_total")
    failures = score.metric("judgeline_infrastructure_failures_total", cause="broken_checker")

    source = (EXAMPLES / "factor/solutions/wrong.py").read_text()
    failing, behind = pipeline.submit(broken, source), pipeline.submit(healthy)
    assert pipeline.platform.ending(behind)["result"]["verdict"] == "accepted"
    result = pipeline.platform.event("submission.failed", submission_id=failing)["result"]
    assert (result["cause"], result["verdict"], result["score"]) == ("broken_checker", None, None)
    assert 2 <= execute.metric("judgeline_retries_total") - retries <= 2 * 5
    eventually(
        lambda: (
            score.metric("judgeline_infrastructure_failures_total", cause="broken_checker")
            == failures + 1
        )
    )

    assert f"judgeline status {failing} --reveal" in pipeline.run("status", failing).stderr

    pipeline.add_problem(EXAMPLES / "factor", broken)
    rejudged(pipeline, failures_only=True)
    assert history(pipeline, failing) == [(1, "infrastructure_failure"), (2, "wrong_answer")]
    assert len(history(pipeline, behind)) == 1


def test_a_submission_that_came_before_its_problem_can_be_rejudged(pipeline):
    problem_id = new_id("late")
    early = pipeline.submit(problem_id)
    pipeline.platform.ending(early)
    pipeline.add_problem(sums(), problem_id)
    assert rejudged(pipeline, submission_id=early)["total"] == 1
    assert pipeline.status(early)["verdict"] == "accepted"


def test_a_cancelled_submission_stays_so_until_it_is_rejudged_by_name(pipeline):
    problem_id = pipeline.add_problem(sums())
    pipeline.http.post(f"/v1/problems/{problem_id}/pause").raise_for_status()
    cancelled = pipeline.submit(problem_id)
    eventually(lambda: pipeline.status(cancelled).get("waiting_for"))
    assert printed(pipeline, "cancel", cancelled)["status"] == "cancelled"
    assert pipeline.platform.ending(cancelled)["result"]["status"] == "cancelled"
    assert pipeline.http.post(f"/v1/submissions/{cancelled}/cancel").is_success

    pipeline.http.post(f"/v1/problems/{problem_id}/resume").raise_for_status()
    assert rejudged(pipeline, problem_id=problem_id)["total"] == 0
    rejudged(pipeline, submission_id=cancelled)
    assert history(pipeline, cancelled) == [(None, "cancelled"), (1, "accepted")]
    assert pipeline.http.post(f"/v1/submissions/{cancelled}/cancel").status_code == 409


def standing(pipeline, submission_id):
    """The attempt, state and verdict, on which the status and the list must agree."""
    status = pipeline.status(submission_id)
    query = {"problem_id": status["problem_id"], "verdict": status["verdict"]}
    rows = pipeline.http.get("/v1/submissions", params=query).json()["submissions"]
    (row,) = [row for row in rows if row["submission_id"] == submission_id]
    fields = ("attempt", "state", "verdict")
    assert [row[field] for field in fields] == [status[field] for field in fields]
    return tuple(row[field] for field in fields)


def test_a_rejudge_that_is_under_way_cancelled_stopped_or_failed_hides_nothing(pipeline, tmp_path):
    problem_id, http = pipeline.add_problem(EXAMPLES / "factor"), pipeline.http
    source = (EXAMPLES / "factor/solutions/wrong.py").read_text()
    submission_id = pipeline.submit(problem_id, source)
    pipeline.platform.ending(submission_id)

    def held_rejudge():
        order = http.post("/v1/rejudges", json={"problem_id": problem_id}).json()
        eventually(lambda: "paused" in (pipeline.status(submission_id)["waiting_for"] or ""))
        return order["rejudge_id"]

    http.post(f"/v1/problems/{problem_id}/pause").raise_for_status()
    held_rejudge()
    assert standing(pipeline, submission_id) == (1, "queued", "wrong_answer")
    assert "still: wrong answer" in pipeline.run("cancel", submission_id).stdout
    assert standing(pipeline, submission_id) == (1, "done", "wrong_answer")

    stopped = printed(pipeline, "rejudge", "--stop", held_rejudge())
    assert (stopped["stopped"], stopped["total"], stopped["changes"]) == (True, 1, [])
    assert http.post(f"/v1/rejudges/{stopped['rejudge_id']}/stop").is_success
    assert standing(pipeline, submission_id) == (1, "done", "wrong_answer")

    http.post(f"/v1/problems/{problem_id}/resume").raise_for_status()
    package = shutil.copytree(EXAMPLES / "factor", tmp_path / "factor")
    (package / "checker/checker.py").write_text("import os\nos.abort()\n")
    pipeline.add_problem(package, problem_id)
    rejudged(pipeline, problem_id=problem_id)
    assert standing(pipeline, submission_id) == (1, "done", "wrong_answer")

    pipeline.add_problem(EXAMPLES / "factor", problem_id)
    mended = rejudged(pipeline, problem_id=problem_id, failures_only=True)["rejudge_id"]
    assert standing(pipeline, submission_id) == (5, "done", "wrong_answer")
    assert http.get(f"/v1/rejudges/{mended}/changes").json()["changes"] == []
    assert http.post(f"/v1/rejudges/{mended}/stop").status_code == 409
    pipeline.platform.ending(submission_id, attempt=5)
    heard = pipeline.platform.events("submission.judged", submission_id=submission_id)
    assert [event["attempt"] for event in heard] == [1, 2, 5]


def test_a_rejudge_leaves_alone_a_cancellation_that_score_has_yet_to_store(pipeline):
    problem_id = pipeline.add_problem(sums())
    submission_id = pipeline.submit(problem_id)
    mine, judgings = {"submission_id": submission_id}, pipeline.database.judgings
    eventually(lambda: judgings.count_documents(mine | {"stage": "settled"}))
    # It stays at its last stage, so that score leaves it as it is.
    unstored = {"ending": None, "early_result": {"status": "cancelled", "detail": ""}}
    judgings.update_one(mine, {"$set": unstored})
    pipeline.add_problem(sums(4), problem_id)
    assert rejudged(pipeline, problem_id=problem_id)["total"] == 0
    judgings.delete_one(mine)


def test_a_running_submission_can_be_cancelled_and_a_finished_one_cannot(pipeline):
    problem_id = pipeline.add_problem(sums(500))
    running = pipeline.submit(problem_id, f"import time\ntime.sleep(0.2)\n{ADD}")
    eventually(lambda: pipeline.status(running).get("state") == "running")
    pipeline.http.post(f"/v1/submissions/{running}/cancel").raise_for_status()
    assert pipeline.platform.ending(running)["result"]["status"] == "cancelled"

    finished = pipeline.submit(problem_id, "print(0)")
    pipeline.platform.ending(finished)
    assert pipeline.http.post(f"/v1/submissions/{finished}/cancel").status_code == 409


@pytest.mark.parametrize(
    ("order", "status"),
    [
        ({}, 422),
        ({"submission_id": "nobody's"}, 404),
        ({"problem_id": "nowhere"}, 404),
        ({"failures_only": True, "version": 1}, 422),
    ],
)
def test_an_order_that_chooses_nothing_is_refused(pipeline, order, status):
    assert pipeline.http.post("/v1/rejudges", json=order).status_code == status
