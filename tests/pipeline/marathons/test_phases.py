import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from services.marathon.phases import reason_to_skip
from services.store.marathons import MarathonRecord, PhaseRules, Switch
from tests.support.contest import SYSTEM_SEED, Contest, scoring
from tests.support.marathon import phase
from tests.support.pipeline import new_id, running_pipeline, sums
from tests.support.up import eventually

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def at(minute):
    return None if minute is None else NOON + timedelta(minutes=minute)


@pytest.mark.parametrize(
    ("clock", "commands", "submitted", "received", "reason"),
    [
        ((None, None), {}, 5, 5, "not open yet"),
        ((0, 10), {}, -1, 5, "not open yet"),
        ((0, 10), {}, 0, 0, None),
        ((0, 10), {}, 9, 99, None),
        ((0, 10), {}, 10, 10, "closed at 2026-06-01 12:10:00"),
        ((0, 10), {5: False}, 6, 6, "closed at 2026-06-01 12:05:00"),
        ((0, 10), {20: True}, 15, 25, "closed at"),
        ((0, 10), {20: True}, 21, 25, None),
        ((None, 10), {20: True}, 15, 25, "not open yet"),
        ((None, None), {0: True, 10: False}, 9, 99, None),
        ((None, None), {0: True}, -5, 1, None),
        ((None, None), {0: True}, -5, -4, "not open yet"),
    ],
)
def test_late_or_in_time(clock, commands, submitted, received, reason):
    rules = PhaseRules(
        name="example",
        id="p",
        opens_at=at(clock[0]),
        closes_at=at(clock[1]),
        test_count=1,
        digest="",
    )
    switches = [Switch(phase_id="p", open=opens, at=at(when)) for when, opens in commands.items()]
    contest = MarathonRecord(id="c", switches=switches)
    found = reason_to_skip(rules, contest, at(submitted), at(received))
    assert found is None if reason is None else reason in found


def test_a_closed_phase_skips_with_a_reason_and_a_repeat_changes_nothing(world):
    contest = Contest(world.pipeline)
    early = contest.submit("ann", scoring(1))
    for name in ("example", "provisional"):
        result = contest.result(early, name)
        assert (result["status"], result["verdict"]) == ("skipped", None)
        assert result["detail"] == "The phase 'open' was not open yet."
    contest.post("phases/open/open")
    listed = json.loads(world.pipeline.run("phase", "list", "--json").stdout)["phases"]
    assert [each["open"] for each in listed if each["problem_id"] == contest.id] == [
        True,
        True,
        False,
    ]
    contest.submit("ann", scoring(1), submission_id=early)
    contest.post("phases/review/open")
    contest.settle()
    found = world.pipeline.http.get(f"/v1/submissions/{early}/summations").json()["summations"]
    assert [each["metadata"]["marathonMatchScoringSkipped"] for each in found] == [True, True]
    assert contest.standings() == contest.emails("scoring_complete") == []


def test_the_clock_closes_one_phase_and_opens_the_next(world):
    closing = datetime.now(UTC) - timedelta(hours=1)
    times = {"opensAt": NOON.replace(year=2020).isoformat(), "closesAt": closing.isoformat()}
    contest = Contest(world.pipeline, example=None, provisional=phase(0, **times))
    in_time = contest.submit("ann", scoring(1), submitted_at=times["opensAt"])
    late = contest.submit("ann", scoring(2))
    assert contest.result(in_time)["score"] == 1
    assert "closed at" in contest.result(late)["detail"]
    soon = datetime.now(UTC) + timedelta(seconds=2)
    contest.add_version(system=phase(SYSTEM_SEED, phaseId="review", opensAt=soon.isoformat()))
    (mail,) = contest.await_emails("system_test_results", 1)
    assert mail["submissionId"] == in_time
    ending = world.pipeline.platform.ending(in_time, phase="system")
    assert datetime.fromisoformat(ending["occurred_at"]) > soon


def test_a_rejudge_takes_a_submission_into_the_phases_that_its_problem_has_now(world):
    pipeline, problem_id = world.pipeline, new_id("marathon")
    early = pipeline.submit(problem_id, scoring(3))
    assert pipeline.platform.ending(early)["result"]["cause"] == "unknown_problem"
    contest = Contest(pipeline, problem_id, example=None)
    contest.post("phases/open/open")
    for preview in (True, False):
        (change,) = contest.rejudge(failures_only=True, preview=preview)
        assert (change["phase"], change["after"]["score"]) == ("provisional", 3)
    assert contest.result(early, attempt=2)["score"] == 3
    assert [entry[1:] for entry in contest.standings()] == [(100, 1)]
    assert contest.rejudge(failures_only=True) == []

    contest.add_version(example=phase(0), provisional=None)
    (change,) = contest.rejudge()
    assert (change["phase"], change["after"]["score"]) == ("example", 3)

    pipeline.add_problem({"tests": [{"input": "0", "expected": "3"}]}, problem_id)
    pipeline.http.post("/v1/rejudges", json={"submission_id": early})
    assert contest.result(early, "main", attempt=4)["verdict"] == "accepted"
    assert pipeline.status(early)["phase"] == "main"


def test_a_samples_run_is_neither_ranked_nor_mailed(world):
    contest = Contest(world.pipeline)
    contest.post("phases/open/open")
    run = contest.submit("ann", scoring(7), mode="samples")
    assert contest.result(run, "example")["score"] == 7
    contest.post("phases/review/open")
    contest.settle()
    assert world.pipeline.database.judgings.count_documents({"submission_id": run}) == 1
    assert contest.standings("example") == contest.emails("scoring_complete") == []


def test_a_wrong_name_is_answered_with_the_right_ones(world):
    contest, http = Contest(world.pipeline), world.pipeline.http
    assert "only open, review" in http.post(f"{contest.url}/phases/system/open").json()["detail"]
    assert "only example, provisional, system" in http.get(f"{contest.url}/leaderboards/x").text
    plain = world.pipeline.add_problem(sums())
    assert "not a marathon" in http.get(f"/v1/problems/{plain}/phases").json()["detail"]


def test_a_marathon_that_is_only_a_draft_does_not_keep_the_others_from_being_listed(world):
    contest, pipeline, draft = Contest(world.pipeline), world.pipeline, new_id("draft")
    package = pipeline.http.get(f"{contest.url}/versions/1/package").content
    pipeline.http.put(f"/v1/problems/{draft}?activate=false", content=package).raise_for_status()
    listed = json.loads(pipeline.run("phase", "list", "--json").stdout)["phases"]
    assert {each["problem_id"] for each in listed} & {contest.id, draft} == {contest.id}
    assert "no current version yet" in pipeline.http.get(f"/v1/problems/{draft}/phases").text


def test_topcoders_own_event_is_judged_and_its_member_looked_up(world):
    contest, platform = Contest(world.pipeline, example=None), world.pipeline.platform
    contest.post("phases/open/open")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("src/Solution.py", scoring(3))
    world.web.routes["/download"] = lambda _: (200, packed.getvalue())
    everyone = b"""[{"userId": 1, "email": "other@example.org"},
        {"userId": 40001, "handle": "tourist", "email": "found@example.org"}]"""
    world.web.routes["/v6/members"] = lambda request: (
        (200, everyone) if request.headers["Authorization"] == "Bearer a-token" else (401, b"")
    )
    payload = {
        "submissionId": new_id("theirs"),
        "challengeId": contest.id,
        "submissionUrl": f"{world.web.url}/download?signature=a/b",
        "memberId": 40001,
        "submittedDate": datetime.now(UTC).isoformat(),
    }
    topic = "marathonmatch.submission.received"
    platform.publish({"topic": topic, "payload": payload}, topic)
    assert contest.result(payload["submissionId"])["score"] == 3
    (mail,) = contest.await_emails("scoring_complete", 1)
    assert (mail["to"], mail["memberHandle"]) == ("found@example.org", "tourist")
    assert "userId=40001" in [request.query for request in world.web.requests_to("/v6/members")]
    form = world.web.requests_to("/token")[0].body
    assert form == b"grant_type=client_credentials&client_id=judge&client_secret=hush"

    platform.publish(payload | {"submissionId": "no-member", "memberId": None}, topic)
    assert platform.ending("no-member")["field"] == "memberId"
    platform.publish(payload | {"submissionId": "no-source", "submissionUrl": None}, topic)
    assert platform.ending("no-source")["field"] == "submissionUrl"


def test_a_submission_without_a_date_is_not_made_late_by_our_backlog(own_servers, tmp_path):
    with running_pipeline(own_servers, tmp_path, ["ingest"]) as pipeline:
        pipeline["ingest"].stop()
        submission_id = pipeline.submit("any")
        published_at = datetime.now(UTC)
        pipeline.start("ingest")
        stored = eventually(lambda: pipeline.database.submissions.find_one({"_id": submission_id}))
        assert stored["submitted_at"] <= published_at < stored["received_at"]
