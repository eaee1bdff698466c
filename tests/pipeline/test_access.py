import json
import os
import re
from datetime import datetime, timedelta

import httpx
import pytest

from services.stages import STAGES
from services.store.documents import now
from services.store.tokens import token_id
from tests.support.contest import Contest
from tests.support.pipeline import ADD, new_id, running_pipeline, submission, sums
from tests.support.up import eventually, run_judgeline


@pytest.fixture(scope="module")
def problem_id(pipeline):
    return pipeline.add_problem(sums())


def operations(pipeline):
    paths = pipeline.http.get("/v1/openapi.json").json()["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods]


def filled(path, **values):
    return re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], "1"), path)


def test_no_route_answers_without_a_token(pipeline):
    with httpx.Client(base_url=pipeline["ingest"].url, trust_env=False) as stranger:
        for method, path in operations(pipeline):
            assert stranger.request(method, filled(path)).status_code == 401, path


def test_a_member_reaches_nothing_of_anothers_on_any_route(pipeline, problem_id):
    others = pipeline.submit(problem_id)
    pipeline.platform.ending(others)
    member = pipeline.client_as("member", new_id("member"))
    for method, path in operations(pipeline):
        address = filled(path, problem_id=problem_id, submission_id=others)
        reply = member.request(method, address, json={"role": "member", "member_id": "x"})
        if method != "GET" or "{submission_id}" in path:
            assert reply.status_code in (403, 404, 422), (method, path)
        assert others not in reply.text or reply.status_code == 404, (method, path)


def test_a_member_submits_as_themselves_under_the_tokens_assignment(pipeline, problem_id):
    member = pipeline.client_as("member", "ada", problem_id, assignment={"feedback": "verdict"})
    event = {"problem_id": problem_id, "language": "python3", "source": ADD}
    reply = member.post("/v1/submissions", json=event)
    assert (reply.status_code, reply.json()["member_id"]) == (202, "ada")
    address = f"/v1/submissions/{reply.json()['submission_id']}"
    status = member.get(address, params={"wait": 60}).json()
    assert (status["verdict"], status["tests"]) == ("accepted", [])
    assert member.get(address, params={"reveal": True}).status_code == 403
    assert member.get(f"{address}/attempts", params={"reveal": True}).status_code == 403
    assert member.get(f"/v1/problems/{problem_id}/versions").status_code == 403


def test_a_members_submission_has_the_handle_and_the_email_of_its_token(pipeline, problem_id):
    known = {"handle": "Ada", "email": "ada@example.org"}
    member = pipeline.client_as("member", "ada", problem_id, **known)
    made = member.post("/v1/submissions", json=submission(problem_id, member=None)).json()
    assert pipeline.database.submissions.find_one(made["submission_id"])["member"] == {
        "id": "ada",
        **known,
    }


@pytest.mark.parametrize("language", ["cobol", "", None])
def test_a_members_language_cannot_cause_an_infrastructure_failure(pipeline, problem_id, language):
    event = submission(problem_id, member=None, language=language)
    reply = pipeline.client_as("member", "ada", problem_id).post("/v1/submissions", json=event)
    assert (reply.status_code, reply.json()["detail"].startswith("language: ")) == (422, True)


def test_a_members_own_id_tells_a_repeat_and_takes_nobodys_id(pipeline, problem_id):
    event = submission(problem_id, "1 +", member=None)
    ada, bob = (pipeline.client_as("member", name, problem_id) for name in ("ada", "bob"))
    first, again, others = (
        each.post("/v1/submissions", json=event).json()["submission_id"] for each in (ada, ada, bob)
    )
    assert first == again and len({first, others, event["submission_id"]}) == 3
    assert pipeline.http.post("/v1/submissions", json=event | {"member": {"id": "cy"}}).is_success


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"member": {"id": "someone else"}}, "member.id"),
        ({"member": {"id": "ada", "email": "other@example.org"}}, "member.email"),
        ({"member": {"id": "ada", "handle": "the champion"}}, "member.handle"),
        ({"assignment": {}}, "assignment"),
        ({"metadata": False}, "metadata"),
        ({"submitted_at": "2020-01-01T00:00:00Z"}, "submitted_at"),
        ({"source": None, "source_url": "a.py"}, "source_url"),
        ({"problem_id": "another"}, "cannot submit to 'another'"),
    ],
)
def test_a_member_cannot_set_what_the_platform_decides(pipeline, problem_id, fields, named):
    event = submission(problem_id, member={"id": "ada"}) | fields
    reply = pipeline.client_as("member", "ada", problem_id).post("/v1/submissions", json=event)
    assert (reply.status_code, named in reply.json()["detail"]) == (403, True)


def test_a_members_token_only_reads_and_lasts_a_day_by_default(pipeline, problem_id):
    order = {"role": "member", "member_id": "ada", "problems": [problem_id]}
    made = pipeline.http.post("/v1/tokens", json=order).json()
    assert timedelta(hours=23) < datetime.fromisoformat(made["expires_at"]) - now() <= timedelta(1)
    event = submission(problem_id, member={"id": "ada"})
    reply = pipeline.client(made["token"]).post("/v1/submissions", json=event)
    assert (reply.status_code, "can only read" in reply.json()["detail"]) == (403, True)


def test_a_members_token_of_the_first_release_only_reads_and_gets_an_end(servers, tmp_path):
    with running_pipeline(servers, tmp_path, stages=()) as own:
        old = {"format": 1, "role": "member", "member_id": "ada", "expires_at": None}
        own.database.tokens.insert_one(old | {"_id": token_id("jl_old")})
        own.start("ingest")
        ada, event = own.client("jl_old"), submission("a", member={"id": "ada"})
        assert ada.get("/v1/submissions").is_success
        assert ada.post("/v1/submissions", json=event).status_code == 403
        assert (own.database.tokens.find_one()["expires_at"] - now()).days in (29, 30)


def test_a_member_knows_only_the_tokens_problems_or_else_those_submitted_to(pipeline, problem_id):
    member_id, marathon = new_id("member"), Contest(pipeline)
    marathon.post("phases/open/open")
    pipeline.platform.ending(pipeline.submit(problem_id, "1 +", member={"id": member_id}))
    for named, known, unknown in [
        ([], problem_id, marathon.id),
        ([marathon.id], marathon.id, problem_id),
    ]:
        member = pipeline.client_as("member", member_id, problems=named)
        assert [p["problem_id"] for p in member.get("/v1/problems").json()["problems"]] == [known]
        assert member.get(f"/v1/problems/{known}").is_success
        assert member.get(f"/v1/problems/{unknown}").status_code == 404
    assert member.get(f"{marathon.url}/leaderboards/provisional").is_success
    outsider = pipeline.client_as("member", member_id, problem_id)
    for part in ("phases", "leaderboards/provisional"):
        assert outsider.get(f"{marathon.url}/{part}").status_code == 404


@pytest.mark.parametrize(
    ("order", "named"),
    [
        ({"problems": []}, "may_submit needs problems"),
        ({"role": "platform", "member_id": None}, "only with the role member"),
        ({"may_submit": False, "assignment": {}}, "assignment needs may_submit"),
        ({"assignment": {"limit": {}}}, "assignment: limit: unknown key"),
        ({"assignment": {"feedback": "comments"}}, "assignment.feedback: "),
        ({"assignment": {"languages": ["pyton"]}}, "'pyton' is neither"),
        ({"assignment": {"groups": [{"group": 7}]}}, "no group 7"),
        ({"assignment": {"limits": {"timeMs": 99_999}}}, "limits.timeMs: "),
        ({"may_submit": False, "email": "a@example.org"}, "email needs may_submit"),
    ],
)
def test_a_token_that_could_not_work_is_refused(pipeline, problem_id, order, named):
    sound = {"role": "member", "member_id": "a", "problems": [problem_id], "may_submit": True}
    reply = pipeline.http.post("/v1/tokens", json=sound | order)
    assert (reply.status_code, named in reply.json()["detail"]) == (422, True)


def test_no_token_outlives_the_one_that_made_it(pipeline):
    def made(maker, role, **order):
        reply = pipeline.client(maker).post("/v1/tokens", json={"role": role, **order})
        return reply.raise_for_status().json()

    def works(token):
        return pipeline.client(token["token"]).get("/v1/submissions").is_success

    operator = made(pipeline.token, "operator", lifetime_seconds=3600)
    platform, unrelated = made(operator["token"], "platform"), made(pipeline.token, "platform")
    member, dismissed = (made(platform["token"], "member", member_id="a") for _ in range(2))
    assert operator["expires_at"] == platform["expires_at"] == member["expires_at"]
    address = f"/v1/tokens/{dismissed['token_id']}"
    assert pipeline.client(unrelated["token"]).delete(address).status_code == 403
    assert pipeline.client(platform["token"]).delete(address).status_code == 204
    assert (works(member), works(dismissed)) == (True, False)
    pipeline.http.delete(f"/v1/tokens/{operator['token_id']}").raise_for_status()
    assert list(map(works, (operator, platform, member, unrelated))) == [False] * 3 + [True]


def test_the_submit_command_takes_the_member_from_its_token(pipeline, problem_id, tmp_path):
    order = {"role": "member", "member_id": new_id("ada"), "problems": [problem_id]}
    token = pipeline.http.post("/v1/tokens", json=order | {"may_submit": True}).json()["token"]
    env = {"JUDGELINE_URL": pipeline["ingest"].url, "JUDGELINE_TOKEN": token}
    (source := tmp_path / "a.py").write_text("pass")
    sent = run_judgeline("submit", problem_id, source, "--mode", "samples", "--json", env=env)
    assert json.loads(sent.stdout)["member_id"] == order["member_id"]
    assert "(samples)" in run_judgeline("submissions", env=env).stdout
    refused = run_judgeline("submit", problem_id, source, "--member", "operator", env=env)
    assert "The token submits only as" in refused.stderr


def test_the_command_makes_a_token_that_may_submit(pipeline, problem_id):
    order = ("token", "create", "--role", "member", "--member", "ada", "--problem", problem_id)
    order += ("--may-submit", "--handle", "Ada")
    made = json.loads(pipeline.run(*order, "--assignment", '{"policy": true}', "--json").stdout)
    rights = [made[name] for name in ("problems", "may_submit", "assignment", "handle")]
    assert rights == [[problem_id], True, {"policy": True}, "Ada"]
    for option, value, cause in [
        ("--assignment", "{policy}", "--assignment is not JSON"),
        ("--days", "nan", "must be finite"),
        ("--email", os.fsdecode(b"ren\xe9@example.org"), "not UTF-8"),
    ]:
        done = pipeline.run(*order, option, value)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_platform_makes_members_tokens_and_cannot_operate(pipeline, problem_id):
    platform = pipeline.client_as("platform")
    assert platform.post("/v1/tokens", json={"role": "member", "member_id": "a"}).is_success
    assert platform.post("/v1/tokens", json={"role": "operator"}).status_code == 403
    assert platform.post(f"/v1/problems/{problem_id}/pause").status_code == 403
    assert platform.post("/v1/rejudges", json={"problem_id": problem_id}).status_code == 403


def test_a_token_is_made_listed_and_revoked_by_command(pipeline):
    made = json.loads(pipeline.run("token", "create", "--role", "platform", "--json").stdout)
    client = pipeline.client(made["token"])
    assert client.get("/v1/problems").is_success
    listed = pipeline.run("token", "list").stdout
    assert made["token_id"] in listed
    assert made["token"] not in listed + str(list(pipeline.database.tokens.find()))
    assert pipeline.run("token", "revoke", made["token_id"]).returncode == 0
    assert client.get("/v1/problems").status_code == 401


def test_a_token_expires(pipeline):
    made = pipeline.http.post("/v1/tokens", json={"role": "platform", "lifetime_seconds": 0.2})
    client = pipeline.client(made.json()["token"])
    eventually(lambda: client.get("/v1/problems").status_code == 401)


def test_ingest_has_no_default_token(pipeline):
    env = pipeline.env | {"JUDGELINE_OPERATOR_TOKEN": "", "JUDGELINE_HTTP_PORT": "0"}
    done = run_judgeline("serve", "ingest", env=env)
    assert done.returncode == 2
    assert "JUDGELINE_OPERATOR_TOKEN" in done.stderr


@pytest.mark.parametrize("stage", STAGES)
def test_every_stage_serves_health_and_metrics(pipeline, stage):
    assert pipeline[stage].get("/healthz").is_success
    assert pipeline[stage].metric("process_resident_memory_bytes") > 0
