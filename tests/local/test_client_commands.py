import json
import shutil
import socket
import ssl
from pathlib import Path

import pytest

from tests.support import tls
from tests.support.ioi import CHECKER, italian
from tests.support.outside import WebServer
from tests.support.packages import write_package, zip_package
from tests.support.up import run_judgeline

EXAMPLES = Path(__file__).parents[2] / "examples"
DISTINCT = EXAMPLES / "distinct/problem.json"
RIGHT = EXAMPLES / "distinct/solutions/right.py"


def test_a_submission_is_judged_and_shown_to_a_person(up):
    added = up.run("problem", "add", DISTINCT, "--id", "número 1?")
    assert added.stdout == "número 1?, version 1: json-tests@1, 6 tests, time limit 1 s\n"
    done = up.run("submit", "número 1?", RIGHT, "--wait", "--id", "first #1")
    assert done.returncode == 0
    assert "Language: python3" in done.stderr
    assert "Submission first #1: done" in done.stdout
    assert "accepted" in done.stdout.lower().splitlines()[-2]


def test_a_hidden_test_shows_only_with_reveal(up):
    up.json("problem", "add", DISTINCT, "--id", "hidden")
    wrong = RIGHT.with_name("wrong.py")
    sent = up.json("submit", "hidden", wrong, "--member", "ada", "--wait", exit_status=1)
    assert (sent["member_id"], sent["verdict"]) == ("ada", "wrong_answer")
    assert sent["tests"][-1] == {"ordinal": 5, "passed": False}
    revealed = up.json("status", sent["submission_id"], "--reveal", exit_status=1)
    assert revealed["tests"][-1]["expected"].strip() == "3"


def test_a_custom_run_reads_standard_input(up):
    up.json("problem", "add", DISTINCT, "--id", "custom")
    run = up.json("submit", "custom", RIGHT, "--stdin", "-", "--wait", input="4\n8 8 9 9\n")
    assert run["tests"][0]["output"] == "2\n"


def test_answers_need_no_language(up, tmp_path):
    up.json("problem", "add", ".", "--id", "queens", cwd=EXAMPLES / "queens")
    answers = shutil.make_archive(tmp_path / "answers", "zip", EXAMPLES / "queens/solutions/wrong")
    assert up.json("submit", "queens", answers, "--wait", exit_status=1)["score"] == 50


def test_an_olympiad_task_says_that_it_takes_answers(up, tmp_path):
    checker = {"check/checker.py": CHECKER}
    task = write_package(tmp_path / "task", italian("output_only: true\n", checker))
    added = up.run("problem", "add", task, "--id", "answers")
    assert "takes a zip of answers" in added.stdout
    assert "time limit" not in added.stdout + added.stderr
    assert up.json("problem", "versions", "answers")["versions"][0]["time_limit_ms"] is None
    assert "Limits" not in up.run("problem", "show", "answers").stdout
    shown = up.json("problem", "show", "answers")
    assert (shown["type"], shown["takes_answers"], shown["limits"]) == ("standard-io@1", True, None)
    answers = zip_package(tmp_path / "a.zip", {"output_000.txt": "2", "output_001.txt": "4"})
    assert up.json("submit", "answers", answers, "--wait", exit_status=1)["score"] == 50


def test_adding_waits_for_a_derived_limit(up):
    done = up.run("problem", "add", EXAMPLES / "staircase", "--id", "staircase", "--json")
    assert "Timing its solutions" in done.stderr
    version = json.loads(done.stdout)
    assert (version["state"], version["current"]) == ("ready", True)
    assert version["time_limit_ms"] >= 1000


def test_versions_are_listed_and_activated_and_a_paused_problem_queues(up):
    up.json("problem", "add", DISTINCT, "--id", "managed")
    up.json("problem", "add", DISTINCT, "--id", "managed", "--time-limit", "2.5")
    up.json("problem", "activate", "managed", 1)
    table = up.run("problem", "versions", "managed").stdout
    rows = sorted(line.split()[:4] for line in table.splitlines()[1:])
    assert rows == [["1", "current", "6", "1"], ["2", "ready", "6", "2.5"]]

    up.json("problem", "pause", "managed")
    (row,) = (line for line in up.run("problem", "list").stdout.splitlines() if "managed" in line)
    assert row.split()[-2:] == ["1", "paused"]
    sent = up.json("submit", "managed", RIGHT)
    assert sent["state"] == "queued"
    up.json("problem", "resume", "managed")
    assert up.json("status", sent["submission_id"], "--wait")["problem_version"] == 1


def test_refusals_name_their_cause(up, tmp_path):
    (tmp_path / "config.yml").write_text("type: standard-io@1\n")
    for arguments, cause in [
        (("problem", "add", tmp_path, "--id", "bad"), "config.yml"),
        (("status", "no-such-submission"), "no-such-submission"),
        (("problem", "add", DISTINCT, "--id", "round/1"), "'round/1' cannot be an id"),
        (("status", ""), "'' cannot be an id"),
        (("submit", "any", tmp_path / "config.yml"), "--language"),
    ]:
        done = up.run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr


def test_an_unknown_problem_is_an_infrastructure_failure(up):
    result = up.json("submit", "never-added", RIGHT, "--wait", exit_status=3)
    assert "never-added" in result["detail"]


def test_variables_name_the_server_and_loopback_skips_the_proxy(up):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = {"http_proxy": proxy, "HTTP_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
        env |= {"JUDGELINE_URL": up.endpoints["http_url"] + "/"}
        right = run_judgeline(
            "problem", "list", env=env | {"JUDGELINE_TOKEN": up.endpoints["token"]}
        )
        wrong = run_judgeline("problem", "list", env=env | {"JUDGELINE_TOKEN": "wrong"})
    assert right.returncode == 0, right.stderr
    assert wrong.returncode == 2
    assert "does not accept the token" in wrong.stderr


def test_a_proxy_with_a_private_authority_is_reached_and_its_body_limit_named(tmp_path):
    ca, context = tls.authority(tmp_path, "ca"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls.issued_by(ca, "proxy").with_suffix(".pem"))
    with WebServer(context) as proxy:
        proxy.routes["/v1/problems/big"] = lambda _: (413, b"<html>Too large</html>")
        env = {"JUDGELINE_URL": proxy.url, "JUDGELINE_TOKEN": "t"}
        add = ("problem", "add", DISTINCT, "--id", "big")
        assert "CERTIFICATE_VERIFY_FAILED" in run_judgeline(*add, env=env).stderr
        done = run_judgeline(*add, env=env | {"SSL_CERT_FILE": str(ca)})
    assert done.returncode == 2
    assert "refuses a body this large" in done.stderr


@pytest.mark.parametrize("path", ["/no/such/file", __file__], ids=["missing", "not-pem"])
def test_an_unusable_file_of_authorities_is_named(path):
    env = {"JUDGELINE_URL": "https://127.0.0.1:1", "JUDGELINE_TOKEN": "t", "SSL_CERT_FILE": path}
    done = run_judgeline("problem", "add", DISTINCT, "--id", "any", env=env)
    assert done.returncode == 2
    assert "SSL_CERT_FILE names no file of certificates" in done.stderr


@pytest.mark.parametrize(
    ("url", "cause"), [("", "--data DIR"), ("judge:80", "must start with http://")]
)
def test_a_missing_or_bad_address_is_bad_usage(url, cause):
    done = run_judgeline("problem", "list", env={"JUDGELINE_URL": url, "JUDGELINE_TOKEN": "t"})
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_folder_with_no_pipeline_says_how_to_start_one(tmp_path):
    done = run_judgeline("status", "any", "--data", tmp_path)
    assert done.returncode == 3
    assert "judgeline up" in done.stderr
