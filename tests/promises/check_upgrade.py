"""Release 0.1.0 holds a contest and is stopped in mid-work. This version then takes its folder.

`make test-upgrade` runs this. `JUDGELINE_FIRST_RELEASE` names that release's `judgeline` command.
"""

import json
import os
import shutil
import signal
import subprocess
import zipfile
from contextlib import ExitStack, closing
from subprocess import PIPE, STDOUT
from types import SimpleNamespace

import httpx
import pytest
from pymongo import MongoClient

from services.backup.manifest import MANIFEST
from services.store.format_mark import MARK
from tests.promises.test_stored_data import only_what_was, without_what_is_now_secret
from tests.support.backups import back_up
from tests.support.outside import MailServer
from tests.support.pipeline import ADD, EXAMPLES, submission, sums
from tests.support.platform import Platform
from tests.support.stages import StageProcess
from tests.support.up import PATIENCE_SECONDS, Up, eventually

pytestmark = pytest.mark.extended

PROBLEMS = ("distinct/problem.json", "staircase", "factor", "guess", "queens", "tour")
VERDICTS = {
    "distinct/solutions/right.py": "accepted",
    "distinct/solutions/crash.py": "runtime_error",
    "staircase/submissions/accepted/formula.c": "accepted",
    "staircase/submissions/wrong_answer/overflow.c": "wrong_answer",
    "factor/solutions/right.cpp": "accepted",
    "factor/solutions/forbidden.py": "policy_violation",
    "factor/solutions/typo.c": "compilation_error",
    "guess/solutions/right.py": "accepted",
    "queens/solutions/right": "accepted",
}
SOLUTION_IDS = {path.replace("/", "-"): path for path in VERDICTS}
ENTRANTS = ("better", "weak")
"""They are in the order of their places."""
FROZEN_IN_TURN = ("notify", "execute", "score", "build", "policy")
C_ADDER = '#include <stdio.h>\nint main() { int a, b; scanf("%d%d", &a, &b); printf("%d", a + b); }'
IN_FLIGHT = [
    *(f"at-{stage}-{language}" for stage in FROZEN_IN_TURN for language in ("py", "c", "checked")),
    "at-ingest",
]


def client(up, token=None):
    headers = {"Authorization": f"Bearer {token or up.endpoints['token']}"}
    return httpx.Client(base_url=up.endpoints["http_url"], headers=headers, trust_env=False)


def member(name):
    return {"id": name, "email": f"{name}@example.org"}


def hold_a_contest(up, first_release):
    def run(*arguments):
        command = [first_release, *arguments, "--data", up.data, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def submit(problem_id, source, name):
        sender = ("--id", name, "--member", name, "--email", member(name)["email"])
        return run("submit", problem_id, source, *sender, "--wait")

    sums_file = up.data.with_name("sums.json")
    sums_file.write_text(json.dumps(sums(3, languages=["c", "python"])))
    run("problem", "add", sums_file, "--id", "sums")
    for path in PROBLEMS:
        run("problem", "add", EXAMPLES / path, "--id", path.partition("/")[0])
    for name, path in SOLUTION_IDS.items():
        if (source := EXAMPLES / path).is_dir():
            source = shutil.make_archive(up.data.with_name("answers"), "zip", source)
        assert submit(path.partition("/")[0], source, name)["verdict"] == VERDICTS[path]
    run("phase", "open", "tour", "submission")
    for name in ENTRANTS:
        submit("tour", EXAMPLES / f"tour/solutions/{name}.py", name)


def back_up_with_this_release(up, http):
    """The first release must go on reading the leases, among which the backup holds one."""
    replies = []
    back_up(
        up.endpoints["mongo_url"],
        up.data.with_name("backup.zip"),
        before=lambda part: replies.append(http.get("/v1/workers").raise_for_status().text),
    )
    assert "backup" in replies[0]


def leave_work_at_every_stage(up, http, platform, stack):
    """A frozen stage is killed at the end, so the broker delivers its messages again."""
    database = stack.enter_context(MongoClient(up.endpoints["mongo_url"])).get_default_database()

    def freeze(stage):
        os.kill(pid := up.endpoints["pids"][stage], signal.SIGSTOP)
        stack.callback(os.kill, pid, signal.SIGKILL)

    for stage in FROZEN_IN_TURN:
        freeze(stage)
        checked = (EXAMPLES / "factor/solutions/right.cpp").read_text()
        for kind, problem_id, source, language in (
            ("py", "sums", f"{ADD}# {stage}", "python3"),
            ("c", "sums", f"{C_ADDER} // {stage}", "c11-gcc"),
            ("checked", "factor", f"{checked}// {stage}", "cpp17-gcc"),
        ):
            name = f"at-{stage}-{kind}"
            fields = {"submission_id": name, "member": member(name), "language": language}
            event = submission(problem_id, source, **fields)
            http.post("/v1/submissions", json=event).raise_for_status()
            there = {"submission_id": name, "stage": stage}
            eventually(lambda there=there: database.judgings.find_one(there))
    freeze("ingest")
    platform.publish(submission("sums", submission_id="at-ingest", member=member("at-ingest")))


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    first_release, mail = os.environ["JUDGELINE_FIRST_RELEASE"], MailServer()
    data = tmp_path_factory.mktemp("upgrade") / "data"
    env = {
        "JUDGELINE_EMAILS": "verdict,scoring_complete,system_test_results",
        "JUDGELINE_SMTP_URL": f"smtp://127.0.0.1:{mail.port}",
    }
    old, new = Up(data, env, (first_release, "up")), Up(data, env)
    with ExitStack() as stack:
        old.start()
        stack.callback(old.process.wait, PATIENCE_SECONDS)
        stack.callback(old.process.terminate)
        hold_a_contest(old, first_release)
        http = stack.enter_context(client(old))
        tokens = {
            order["role"]: http.post("/v1/tokens", json=order).raise_for_status().json()["token"]
            for order in ({"role": "platform"}, {"role": "member", "member_id": ENTRANTS[0]})
        }
        queued_count = len(VERDICTS) + len(ENTRANTS)
        pending = {"url": "/v1/deliveries", "params": {"state": "pending"}}
        eventually(lambda: len(http.get(**pending).json()["deliveries"]) >= queued_count)
        addresses = [
            *(f"/v1/submissions/{name}/attempts?reveal=true" for name in SOLUTION_IDS),
            *(f"/v1/submissions/{name}?reveal=true" for name in ENTRANTS),
            *(f"/v1/problems/{path.partition('/')[0]}/versions" for path in PROBLEMS),
            "/v1/problems/tour/leaderboards/provisional",
        ]
        answers = {each: http.get(each).raise_for_status().json() for each in addresses}
        feed = http.get("/v1/events").json()
        back_up_with_this_release(old, http)
        platform_url = old.endpoints["platform_amqp_url"]
        with closing(Platform(old.endpoints["amqp_url"])) as platform:
            leave_work_at_every_stage(old, http, platform, stack)
    with ExitStack() as stack:
        mail.start()
        stack.callback(mail.stop)
        new.start()
        stack.callback(new.stop)
        http = stack.enter_context(client(new))
        yield SimpleNamespace(
            up=new,
            http=http,
            mail=mail,
            tokens=tokens,
            answers=answers,
            feed=feed,
            platform_url=platform_url,
        )


def status_at_the_end(http, name):
    def finished():
        status = http.get(f"/v1/submissions/{name}").json()
        return status if status.get("state") == "done" else None

    return eventually(finished)


def test_all_that_was_stored_reads_the_same(upgraded):
    for address, then in upgraded.answers.items():
        assert only_what_was(upgraded.http.get(address).json(), then) == then, address
    then = without_what_is_now_secret(upgraded.feed["events"])
    now = upgraded.http.get("/v1/events").json()["events"][: len(then)]
    assert only_what_was(now, then) == then


def test_tokens_and_the_broker_user_still_work(upgraded):
    assert upgraded.up.endpoints["platform_amqp_url"] == upgraded.platform_url
    for role, token in upgraded.tokens.items():
        with client(upgraded.up, token) as http:
            own, others = (http.get(f"/v1/submissions/{name}").status_code for name in ENTRANTS)
        assert (own, others) == (200, 200 if role == "platform" else 404)


@pytest.mark.parametrize("name", IN_FLIGHT)
def test_work_in_flight_finishes(upgraded, name):
    assert status_at_the_end(upgraded.http, name)["verdict"] == "accepted"


def test_queued_mail_is_sent(upgraded):
    for name in (*SOLUTION_IDS, *ENTRANTS, *IN_FLIGHT):
        mails = eventually(lambda name=name: upgraded.mail.mail_to(member(name)["email"]))
        assert len({each["Message-ID"] for each in mails}) == 1, name


def test_a_rejudge_gives_the_same_verdicts(upgraded):
    for name, path in SOLUTION_IDS.items():
        upgraded.http.post("/v1/rejudges", json={"submission_id": name}).raise_for_status()
        eventually(lambda name=name: status_at_the_end(upgraded.http, name)["attempt"] == 2)
        assert status_at_the_end(upgraded.http, name)["verdict"] == VERDICTS[path]


def test_the_marathon_goes_on_to_its_final_results(upgraded):
    upgraded.up.json("phase", "close", "tour", "submission")
    upgraded.up.json("phase", "open", "tour", "review")
    for name in ENTRANTS:
        eventually(lambda name=name: len(upgraded.mail.mail_to(member(name)["email"])) == 2)
    entries = upgraded.up.json("leaderboard", "tour", "--phase", "system")["entries"]
    assert [each["member_id"] for each in entries] == list(ENTRANTS)


def test_nothing_was_set_aside(upgraded):
    assert upgraded.http.get("/v1/set-aside").json()["messages"] == []


def test_the_first_release_no_longer_starts_on_the_database(upgraded, tmp_path):
    endpoints, command = upgraded.up.endpoints, (os.environ["JUDGELINE_FIRST_RELEASE"],)
    env = {f"JUDGELINE_{name.upper()}": endpoints[name] for name in ("amqp_url", "mongo_url")}
    stage = StageProcess("score", tmp_path / "score", env, command).start()
    eventually(lambda: not stage.is_running or stage.is_ready())
    assert stage.stop() != 0
    assert MARK in stage.log


def all_that_is_stored(up, file):
    up.json("backup", file)
    with zipfile.ZipFile(file) as backup:
        return {name: backup.read(name) for name in backup.namelist() if name != MANIFEST}


def test_the_first_releases_up_refuses_the_folder_and_does_no_harm(upgraded, tmp_path):
    """It starts both servers with its own settings before any stage can see the mark."""
    up, http, school = upgraded.up, upgraded.http, {"platform": "school"}
    http.post("/v1/platforms", json={"name": "school"}).raise_for_status()
    url = eventually(lambda: up.endpoints["platform_amqp_urls"].get("school"))
    up.json(
        "problem", "add", up.data.with_name("sums.json"), "--id", "sums", "--platform", "school"
    )
    # Its queue keeps the event until it listens again.
    Platform(up.endpoints["amqp_url"], "school").close()
    judged = submission("sums", submission_id="judged")
    http.post("/v1/submissions", params=school, json=judged).raise_for_status()
    eventually(lambda: http.get("/v1/events", params=school).json()["events"])
    http.post("/v1/problems/sums/pause", params=school).raise_for_status()
    waiting = submission("sums", submission_id="waiting")
    http.post("/v1/submissions", params=school, json=waiting).raise_for_status()
    assert up.stop() == 0
    before = all_that_is_stored(up, tmp_path / "before.zip")

    command = [os.environ["JUDGELINE_FIRST_RELEASE"], "up", "--data", up.data]
    with subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True) as old:
        try:
            said, _ = old.communicate(timeout=PATIENCE_SECONDS)
        finally:
            old.terminate()
    assert old.returncode != 0
    assert MARK in said
    assert all_that_is_stored(up, tmp_path / "after.zip") == before

    up.start()
    assert up.endpoints["platform_amqp_urls"]["school"] == url
    with client(up) as http, closing(Platform(up.endpoints["amqp_url"], "school")) as platform:
        http.post("/v1/problems/sums/resume", params=school).raise_for_status()
        for name in ("judged", "waiting"):
            assert platform.ending(name)["result"]["verdict"] == "accepted"
