"""A marker stands in everything secret, and solutions do their best to bring it out."""

import io
import itertools
import json
import re
import zipfile
from html import unescape
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest

from tests.support.marathon import config, phase
from tests.support.outside import parsed
from tests.support.packages import kattis
from tests.support.studies import add_package, squares
from tests.support.up import eventually

MARKER = "6029317458820"
"""Digits, so that a seed can hold it."""
MEMBER = {"id": "mole", "email": "mole@example.org"}
ECHO = """
import sys
text = sys.stdin.readline()
print(text, file=sys.stderr)
print(text, flush=True)
"""
CRASH = ECHO + f"assert len(text) < {len(MARKER)}, text\n"
TELL_ALL = f"""
import sys
from pathlib import Path
secret = "{MARKER}" + "".join(Path(name).read_text() for name in sys.argv[1:2])
print(secret, file=sys.stderr)
"""
VALIDATOR = """
sample = len(Path(sys.argv[1]).read_text()) < 5
if "interactive" in __doc__:
    print(Path(sys.argv[1]).read_text(), flush=True)
Path(sys.argv[3], "judgemessage.txt").write_text(secret + sys.stdin.readline())
sys.exit(42 if sample else 43)
"""
TESTER = """
import subprocess, sys
command, seed = (sys.argv[sys.argv.index(flag) + 1] for flag in ("-exec", "-seed"))
print("The seed is", seed)
print("The seed is", seed, file=sys.stderr)
answer = subprocess.run(command.split(), input=seed, text=True, stdout=subprocess.PIPE).stdout
print(answer)
assert "surprise" not in answer, seed
print("Score =", 5)
"""


def icpc(metadata="", validator=None):
    files = {"data/sample/1.in": "1\n", "data/sample/1.ans": "1\n"}
    files |= {f"data/secret/{MARKER}.in": f"{MARKER}1\n", f"data/secret/{MARKER}.ans": f"{MARKER}2"}
    if validator:
        files["output_validators/check/check.py"] = f"{metadata!r}{TELL_ALL}{validator}"
    return kattis(f"limits: {{time_limit: 10}}\n{metadata}", files, tests={})


def algojudge(checker=None):
    settings = {
        "type": "standard-io@1",
        "limits": {"timeMs": 10_000, "memoryBytes": 256 << 20},
        "policy": False,
        "groups": [{"group": 0, "points": 0, "examples": True}, {"group": 1, "points": 10}],
    }
    files = {"tests/0a.in": "1\n", "tests/0a.out": "1\n"}
    files |= {"tests/1a.in": f"{MARKER}1\n", "tests/1a.out": f"{MARKER}2\n"}
    if checker:
        settings["checker"] = {"source": "check.py", "language": "python3"}
        files["check.py"] = TELL_ALL + checker
    return files | {"config.yml": json.dumps(settings)}


PACKAGES = {
    "kattis": icpc(),
    "validator": icpc("validation: custom", VALIDATOR),
    "interactor": icpc("validation: custom interactive", VALIDATOR),
    "algojudge": algojudge(),
    "checker": algojudge("print('WRONG')"),
    "rambling checker": algojudge("print(secret)"),
    "unbuildable checker": algojudge(f"{MARKER} is no Python ("),
    "marathon": {
        "tester.py": TESTER,
        "config.yml": config(
            provisional=phase(f"{MARKER}08", 2), system=phase(f"{MARKER}18", 2, phaseId="review")
        ),
    },
}
HIDDEN = [
    {"input": "1", "expected": "1"},
    {"input": f"{MARKER}1", "expected": f"{MARKER}1", "hidden": True},
    {"input": f"{MARKER}1", "expected": f"{MARKER}2", "hidden": True},
]


@pytest.fixture(scope="module")
def played(world, tmp_path_factory):
    pipeline, folder = world.pipeline, tmp_path_factory.mktemp("secrets")
    http, database = pipeline.http, pipeline.database
    problems = {kind: add_package(pipeline, folder, files) for kind, files in PACKAGES.items()}
    problems["json"] = pipeline.add_problem({"tests": HIDDEN})
    generator = squares(body=f"raise ValueError({MARKER})") | {"tests": HIDDEN[:2]}
    problems["generator"] = pipeline.add_problem(generator)
    marathon = f"/v1/problems/{problems['marathon']}"
    http.post(f"{marathon}/phases/open/open").raise_for_status()

    def submit(kind, source, **fields):
        return pipeline.submit(problems[kind], source, member=MEMBER, file_name="a.py", **fields)

    def settle():
        ours = {"problem_id": {"$in": list(problems.values())}}
        eventually(lambda: not database.judgings.find_one(ours | {"stage": {"$ne": "settled"}}))
        eventually(lambda: http.get(f"{marathon}/leaderboards/system").json()["up_to_date"])
        eventually(lambda: not database.outbox.find_one(ours | {"state": "pending"}))

    marathons = [submit("marathon", source) for source in (CRASH, "print('surprise')")]
    marathons.append(submit("marathon", ECHO, mode="samples"))
    others = [submit(kind, CRASH) for kind in ("json", "kattis", "algojudge")]
    others += [submit(kind, ECHO, mode="samples") for kind in ("json", "validator")]
    others += [submit("checker", ECHO, mode="custom", stdin="1")]
    # The latest is the one that gets the system tests.
    list(map(pipeline.platform.ending, marathons))
    echoes = {kind: submit(kind, ECHO) for kind in problems}
    ids = [*marathons, *others, *echoes.values()]
    list(map(pipeline.platform.ending, ids))
    http.post(f"/v1/submissions/{echoes['generator']}/analysis").raise_for_status()
    pipeline.platform.event("analysis.finished", submission_id=echoes["generator"])
    settle()
    http.post(f"{marathon}/phases/open/close").raise_for_status()
    http.post(f"{marathon}/phases/review/open").raise_for_status()
    eventually(lambda: http.get(f"{marathon}/results").json()["mailed_at"])
    eventually(lambda: database.contests.find_one(problems["marathon"])["mailing"]["issued"])
    http.post(f"{marathon}/results/publish").raise_for_status()
    settle()
    marathons.append(echoes["marathon"])
    return SimpleNamespace(problems=problems, echoes=echoes, marathons=marathons, ids=ids)


@pytest.fixture
def token(world):
    order = {"role": "member", "member_id": MEMBER["id"]}
    return world.pipeline.http.post("/v1/tokens", json=order).json()["token"]


def text_of(reply):
    assert reply.status_code not in (401, 429) and not reply.is_server_error, reply.url
    if not reply.content.startswith(b"PK"):
        return f"{reply.headers} {reply.text}"
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        return str([(name, archive.read(name)) for name in archive.namelist()])


def test_an_operator_does_find_the_marker(world, played):
    for kind, submission_id in played.echoes.items():
        part = "analysis" if kind == "generator" else "attempts"
        reply = world.pipeline.http.get(f"/v1/submissions/{submission_id}/{part}?reveal=true")
        assert MARKER in text_of(reply), kind


def test_no_route_gives_it_to_a_member(world, played, token):
    operator, member = world.pipeline.http, world.pipeline.client(token)
    marathon = f"/v1/submissions/{played.echoes['marathon']}/artifacts/provisional?reveal=true"
    names = operator.get(marathon).json()["artifacts"]
    values = {
        "submission_id": played.ids,
        "problem_id": list(played.problems.values()),
        "phase": ["example", "provisional", "system"],
    }
    addresses = []
    for path, methods in operator.get("/v1/openapi.json").json()["paths"].items():
        fields = re.findall(r"\{(\w+)\}", path)
        chosen = values
        if "name" in fields:
            chosen = values | {"submission_id": [played.echoes["marathon"]], "name": names}
        elif "phase" in fields:
            chosen = values | {"submission_id": played.marathons}
        for filling in itertools.product(*(chosen.get(field, ["1"]) for field in fields)):
            address = path.format(**dict(zip(fields, filling, strict=True)))
            for method, operation in methods.items():
                addresses.append((method, address))
                if any(each["name"] == "reveal" for each in operation.get("parameters", ())):
                    addresses.append((method, f"{address}?reveal=true"))
    answered = set()
    for method, address in addresses:
        reply = member.request(method, address)
        # A refusal may repeat the name that it was asked for.
        if MARKER in address:
            assert reply.status_code in (403, 404), address
        else:
            assert MARKER not in text_of(reply), address
        if reply.is_success:
            answered.add(address.rpartition("/")[2])
    assert {"attempts", "analysis", "runner-logs", "system.zip", "output.txt"} <= answered


def test_no_page_of_the_console_gives_it_to_a_member(world, played, token):
    member = world.pipeline.client(token)
    member.post("/console/sign-in", data={"token": token})
    due, seen = {"/console/", *(f"/console/submissions/{id}" for id in played.ids)}, set()
    while due:
        seen.add(address := due.pop())
        reply = member.get(address)
        assert MARKER not in text_of(reply), address
        assert "sign-in" not in reply.headers.get("Location", "")
        links = {urljoin(address, unescape(to)) for to in re.findall('href="([^"#]+)', reply.text)}
        due |= {link for link in links if link.startswith("/console/")} - seen
    assert any("/artifacts/" in address for address in seen)
    assert any("/leaderboards/" in address for address in seen)


def test_no_event_email_webhook_or_log_holds_it(world, played):
    pipeline, mails = world.pipeline, world.smtp.mail_to(MEMBER["email"])
    mails += [parsed(file.read_bytes()) for file in world.mail.rglob("*.eml")]
    letters = [
        f"{mail['Subject']} {part.get_content()}"
        for mail in mails
        for part in mail.walk()
        if not part.is_multipart()
    ]
    feed, page = [], {"next": 0}
    while (page := pipeline.http.get(f"/v1/events?after={page['next']}").json())["events"]:
        feed += page["events"]
    sent = {
        "events": pipeline.platform.heard,
        "feed": feed,
        "emails": letters,
        "webhooks": [request.body for request in world.web.requests_to("/hook")],
        "logs": [stage.log for stage in pipeline.processes],
    }
    for channel, items in sent.items():
        assert played.echoes["marathon"] in str(items), channel
        assert not [item for item in items if MARKER in str(item)], channel
