import json

import pytest

from contracts.events import SubmissionRefused
from services.store.outbox import OutboxMessage
from tests.support.pipeline import ADD, new_id, sums
from tests.support.up import eventually

WRONG = "print(0)\n"


@pytest.fixture(scope="module")
def sent(pipeline):
    """By name. `a` to `d` share a moment, so their ids order them."""
    problem_id, ada, bob = pipeline.add_problem(sums(1)), new_id("ada"), new_id("bob")
    plan = {
        "a": (ada, ADD, {}),
        "b": (bob, WRONG, {}),
        "c": (ada, WRONG, {"mode": "samples"}),
        "d": (bob, ADD, {}),
        "e": (ada, ADD, {"submitted_at": "1960-01-01T00:00:00Z"}),
        "f": (bob, ADD, {"assignment": {"no such key": 1}, "submitted_at": "2002-01-01T00:00:00Z"}),
    }
    for name, (member_id, source, fields) in plan.items():
        given = {"submission_id": f"{problem_id}-{name}", "submitted_at": "2001-01-01T00:00:00Z"}
        pipeline.submit(problem_id, source, member={"id": member_id}, **given | fields)
    for name in plan:
        pipeline.platform.ending(f"{problem_id}-{name}")
    return {"problem_id": problem_id, "ada": ada, "bob": bob}


def names(client, **params):
    """Of every page."""
    page, found = {"next": ""}, ""
    while page["next"] is not None:
        reply = client.get("/v1/submissions", params=params | {"after": page["next"]})
        page = reply.raise_for_status().json()
        found += "".join(row["submission_id"][-1] for row in page["submissions"])
    return found


@pytest.mark.parametrize("limit", [1, 2, 50])
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "fdcbae"),
        ({"verdict": "accepted"}, "dae"),
        ({"status": "judged"}, "dcbae"),
        ({"status": "infrastructure_failure"}, "f"),
        ({"status": "pending"}, ""),
        ({"verdict": "wrong_answer", "mode": "submit"}, "b"),
        ({"language": "rust"}, ""),
        ({"language": " Python "}, "fdcbae"),
        ({"language": "python3", "until": "2001-01-01T00:00:00Z"}, "e"),
        ({"since": "2001-01-01T01:00:00+01:00"}, "fdcba"),
        ({"since": "2000-01-01T00:00:00Z", "until": "2002-01-01T00:00:00Z"}, "dcba"),
        ({"since": "2000-01-01T00:00:00Z", "verdict": "accepted"}, "da"),
        ({"member": "nobody"}, ""),
        ({"verdict": "of_a_newer_worker"}, ""),
    ],
)
def test_filters_and_pages(pipeline, sent, filters, expected, limit):
    assert names(pipeline.http, problem_id=sent["problem_id"], limit=limit, **filters) == expected


def test_a_member_lists_only_their_own(pipeline, sent):
    ada = pipeline.client_as("member", sent["ada"])
    assert names(ada, limit=2) == names(pipeline.http, member_id=sent["ada"]) == "cae"
    assert names(ada, verdict="accepted", problem_id=sent["problem_id"]) == "ae"
    assert ada.get("/v1/submissions", params={"member_id": sent["bob"]}).status_code == 403


def test_a_person_finds_a_member_by_id_or_handle_and_a_program_by_id_alone(pipeline):
    problem_id, name = pipeline.add_problem(sums(1)), new_id("Émile")
    members = {
        "a": {"id": name},
        "b": {"id": name.upper()},
        "c": {"id": new_id("other"), "handle": f"{name.lower()} "},
        "d": {"id": name.replace("É", "E")},
    }
    for letter, member in members.items():
        given = {"submission_id": f"{problem_id}-{letter}", "submitted_at": "2001-01-01T00:00:00Z"}
        pipeline.platform.ending(pipeline.submit(problem_id, member=member, **given))
    assert names(pipeline.http, member=f" {name} ", limit=1) == "cba"
    assert names(pipeline.http, member_id=name) == "a"
    assert names(pipeline.client_as("member", name), member=name) == "a"
    listed = json.loads(
        pipeline.run("submissions", "--member", name, "--limit", "2", "--json").stdout
    )
    assert [row["submission_id"][-1] for row in listed["submissions"]] == ["c", "b"]
    assert "accepted" in pipeline.run("submissions", "--problem", problem_id).stdout


@pytest.mark.parametrize(
    "params",
    [
        {"after": "é"},
        {"after": "e30"},
        {"limit": 0},
        {"verdct": "x"},
        {"since": "2001-01-01T00:00"},
    ],
)
def test_a_bad_query_is_refused_by_name(pipeline, params):
    reply = pipeline.http.get("/v1/submissions", params=params)
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith(f"{next(iter(params))}: ")


def test_set_aside_messages_and_deliveries_are_filtered_by_time_too(pipeline):
    refused, failed = new_id("refused"), new_id("failed")
    pipeline.platform.publish({"submission_id": refused})
    kept_at = pipeline.platform.ending(refused)["occurred_at"]
    message = OutboxMessage.of_event(
        SubmissionRefused(**pipeline.platform.ending(refused)), failed, refused
    )
    stored = message.replace(id=failed, state="failed", created_at=kept_at)
    pipeline.database.outbox.insert_one(stored.to_bson())
    for path in ("/v1/set-aside", "/v1/deliveries"):
        assert kept_at in pipeline.http.get(path, params={"since": kept_at}).text
        assert kept_at not in pipeline.http.get(path, params={"until": kept_at}).text
    assert kept_at in pipeline.run("set-aside", "list", "--since", kept_at, "--json").stdout


def test_only_the_attempt_that_counts_is_found(pipeline):
    problem_id = pipeline.add_problem(sums(1))
    submission_id = pipeline.submit(problem_id, WRONG, submission_id=f"{problem_id}-a")
    pipeline.platform.ending(submission_id)
    pipeline.add_problem({"tests": [{"input": "", "expected": "0"}]}, problem_id)
    pipeline.http.post("/v1/rejudges", json={"submission_id": submission_id})
    pipeline.platform.ending(submission_id, attempt=2)
    assert names(pipeline.http, problem_id=problem_id, verdict="wrong_answer") == ""
    assert names(pipeline.http, problem_id=problem_id, verdict="accepted") == "a"


def test_operators_see_what_is_held_and_who_works(pipeline):
    problem_id = pipeline.add_problem(sums(1))
    pipeline.http.post(f"/v1/problems/{problem_id}/pause")
    submission_id = pipeline.submit(problem_id, submission_id=f"{problem_id}-a")
    eventually(lambda: names(pipeline.http, problem_id=problem_id, status="pending") == "a")
    eventually(lambda: pipeline.http.get("/v1/queues").json()["held_for_problem"])
    pipeline.http.post(f"/v1/problems/{problem_id}/resume")
    pipeline.platform.ending(submission_id)
    queues = {queue["name"]: queue for queue in pipeline.http.get("/v1/queues").json()["queues"]}
    assert queues["judgeline.ingest"]["ready_messages"] == 0
    assert queues["judgeline.ingest"]["workers"] == queues["judgeline.feed"]["workers"] == 1
    eventually(lambda: pipeline.http.get("/v1/workers").json()["missing_stages"] == [])
    for path in ("/v1/queues", "/v1/workers"):
        assert pipeline.client_as("platform").get(path).status_code == 403


def test_no_list_scans_a_collection_or_sorts_in_memory(pipeline, sent):
    database = pipeline.database
    database.command("profile", 2)
    try:
        by_member = ({"member_id": sent["ada"]}, {"member": sent["ada"].upper()})
        by_time = {"since": "2000-01-01T00:00:00Z", "until": "2002-01-01T00:00:00Z"}
        for filters in ({}, {"problem_id": sent["problem_id"]}, *by_member, by_time):
            for outcome in ({}, {"verdict": "accepted"}, {"status": "pending"}):
                params = filters | outcome | {"limit": 1}
                after = pipeline.http.get("/v1/submissions", params=params).json()["next"]
                pipeline.http.get("/v1/submissions", params=params | {"after": after})
        for client in (pipeline.http, pipeline.client_as("member", sent["ada"])):
            client.get("/v1/events", params={"after": 1})
        pipeline.http.get("/v1/workers")
        for path in ("/v1/deliveries", "/v1/set-aside"):
            pipeline.http.get(path, params=by_time).raise_for_status()
    finally:
        database.command("profile", 0)
    ours = [
        {"command.find": {"$in": ["submissions", "feed", "workers", "set_aside"]}},
        {"command.find": "outbox", "command.sort.created_at": -1},
        {"command.find": "judgings", "command.sort.submitted_at": -1},
        {"command.find": "judgings", "command.filter.preview": False},
    ]
    plans = list(database.system.profile.find({"$or": ours}))
    assert len(plans) > 20
    slow = [p["command"] for p in plans if "COLLSCAN" in p["planSummary"] or p.get("hasSortStage")]
    assert not slow


def test_a_page_of_problems_reads_only_its_own_records(pipeline):
    ids = sorted(new_id("paged") for _ in range(6))
    for problem_id in ids:
        pipeline.add_problem(sums(1), problem_id)
    member = pipeline.client_as("member", new_id("member"), problems=ids[3:])
    database, query = pipeline.database, {"after": ids[0], "limit": 1}
    database.command("profile", 2)
    try:
        pages = [each.get("/v1/problems", params=query).json() for each in (pipeline.http, member)]
    finally:
        database.command("profile", 0)
    assert [page["next"] for page in pages] == [ids[1], ids[3]]
    reads = database.system.profile.find({"command.filter._id.$gt": {"$in": ids}})
    assert [read["docsExamined"] for read in reads] == [2, 2]
    assert pipeline.http.get("/v1/problems", params={"limit": 10**30}).json()["next"] is None
