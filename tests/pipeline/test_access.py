import json
import re

import httpx
import pytest

from services.stages import STAGES
from tests.support.pipeline import new_id, submission, sums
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


def test_a_member_submits_and_reads_as_themselves(pipeline, problem_id):
    member = pipeline.client_as("member", "ada")
    event = submission(problem_id, member={"id": "ada"})
    assert member.post("/v1/submissions", json=event).status_code == 202
    address = f"/v1/submissions/{event['submission_id']}"
    assert member.get(address, params={"wait": 60}).json()["verdict"] == "accepted"
    assert member.get(address, params={"reveal": True}).status_code == 403
    assert member.get(f"{address}/attempts", params={"reveal": True}).status_code == 403
    assert member.get(f"/v1/problems/{problem_id}/versions").status_code == 403


@pytest.mark.parametrize(
    "fields",
    [
        {"member": {"id": "someone else"}},
        {"member": {"id": "ada", "email": "other@example.org"}},
        {"assignment": {"limits": {"timeMs": 9000}}},
        {"submitted_at": "2020-01-01T00:00:00Z"},
    ],
)
def test_a_member_cannot_set_what_the_platform_decides(pipeline, problem_id, fields):
    event = submission(problem_id, member={"id": "ada"}) | fields
    assert (
        pipeline.client_as("member", "ada").post("/v1/submissions", json=event).status_code == 403
    )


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
