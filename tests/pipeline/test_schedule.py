"""Problems that open and close."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.contest import Contest
from tests.support.outlets import read_everything, signed_in
from tests.support.pipeline import ADD, new_id, submission, sums

OPENS, CLOSES = "2020-01-01T09:00:00Z", "2020-01-01T10:00:00Z"


def tomorrow():
    return (datetime.now(UTC) + timedelta(days=1)).isoformat()


def answers(member, problem_id):
    """What the member is told about the problem by each route, without its id."""
    replies = read_everything(
        member, problem_id=problem_id, phase="provisional", language="python3"
    )
    sent = {"problem_id": problem_id, "language": "no such language", "source": ADD}
    replies["submit"] = member.post("/v1/submissions", json=sent)
    return {
        path: (reply.status_code, reply.text.replace(problem_id, "ID"))
        for path, reply in replies.items()
        if "problem" in path or path == "submit"
    }


@pytest.fixture(scope="module")
def closed(pipeline):
    return pipeline.add_problem(sums(1), opens_at=OPENS, closes_at=CLOSES)


@pytest.mark.parametrize("by_http", [False, True])
@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"submitted_at": "2020-01-01T08:59:59Z"}, "not open yet"),
        ({"submitted_at": "2020-01-01T08:59:59Z", "mode": "samples"}, "not open yet"),
        ({"submitted_at": "2020-01-01T11:59:59+02:00"}, None),
        ({}, "closed at 2020-01-01 10:00:00 UTC"),
    ],
)
def test_submitted_at_decides(pipeline, closed, fields, detail, by_http):
    event = submission(closed, **fields)
    if by_http:
        pipeline.http.post("/v1/submissions", json=event).raise_for_status()
    else:
        pipeline.platform.publish(event)
    result = pipeline.platform.ending(event["submission_id"])["result"]
    if detail:
        assert (result["status"], result["tests"]) == ("skipped", [])
        assert detail in result["detail"]
    else:
        assert result["verdict"] == "accepted"


def test_times_change_one_at_a_time_and_stay_in_order(pipeline):
    problem_id = pipeline.add_problem(sums(1), opens_at=OPENS, closes_at=CLOSES)
    address = f"/v1/problems/{problem_id}"
    pipeline.add_problem(sums(2), problem_id)
    for refused in ({"opens_at": CLOSES}, {"closes_at": "2030-01-01T00:00:00"}):
        assert pipeline.http.patch(address, json=refused).status_code == 422
    assert pipeline.http.patch(address, json={}).json()["closes_at"] == CLOSES
    changed = pipeline.http.patch(address, json={"closes_at": None}).json()
    assert (changed["opens_at"], changed["closes_at"]) == (OPENS, None)
    assert pipeline.judge(problem_id)["verdict"] == "accepted"


def test_to_a_member_a_marathon_does_not_exist_before_a_phase_opens(pipeline):
    contest, member = Contest(pipeline), pipeline.client_as("member", new_id("member"))
    assert answers(member, contest.id) == answers(member, new_id("unknown"))
    board = f"problems/{contest.id}/leaderboards/provisional"
    browser = signed_in(pipeline, member.headers["Authorization"].split()[1])
    assert browser.get(f"/console/{board}").status_code == 404
    contest.post("phases/open/open")
    contest.post("phases/open/close")
    assert member.get(f"/v1/{board}").is_success


def test_to_a_member_a_problem_does_not_exist_before_it_opens(pipeline):
    problem_id, unknown = pipeline.add_problem(sums(1), opens_at=tomorrow()), new_id("unknown")
    member_id = new_id("member")
    pipeline.judge(problem_id, member={"id": member_id})
    named = pipeline.client_as("member", member_id, problems=[problem_id, unknown], may_submit=True)
    members = (named, pipeline.client_as("member", member_id))
    for member in members:
        assert answers(member, problem_id) == answers(member, unknown)
        assert member.get("/v1/problems").json() == {"problems": [], "next": None}
    assert pipeline.client_as("platform").get(f"/v1/problems/{problem_id}").json()["samples"]

    pipeline.http.patch(f"/v1/problems/{problem_id}", json={"opens_at": OPENS, "closes_at": CLOSES})
    for member in members:
        assert member.get(f"/v1/problems/{problem_id}").json()["samples"]
        assert len(member.get("/v1/problems").json()["problems"]) == 1


def test_pages_of_problems_hold_and_name_only_what_a_member_may_see(pipeline):
    first, hidden, second, last = sorted(new_id("paged") for _ in range(4))
    for problem_id in (first, second):
        pipeline.add_problem(sums(1), problem_id)
    for problem_id in (hidden, last):
        pipeline.add_problem(sums(1), problem_id, opens_at=tomorrow())
    member = pipeline.client_as("member", new_id("member"), problems=[first, hidden, second, last])

    def page(**query):
        reply = member.get("/v1/problems", params=query).json()
        return [each["problem_id"] for each in reply["problems"]], reply["next"]

    assert page() == ([first, second], None)
    assert page(limit=1) == ([first], first)
    assert page(limit=1, after=first) == ([second], None)
