import base64
import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.pipeline import ADD, EXAMPLES, new_id, submission, sums
from tests.support.skips import real_data
from tests.support.up import PATIENCE_SECONDS, run_judgeline

SPECIMENS = Path(__file__).parents[1] / "specimens"
LANGUAGES = {".py": "python3", ".c": "c11-gcc", ".cpp": "cpp20-gcc"}
MEASURED = ("time_ms", "memory_bytes", "problem_version")


def unmeasured(result):
    tests = [{k: v for k, v in test.items() if k not in MEASURED} for test in result["tests"]]
    return {k: v for k, v in result.items() if k not in MEASURED} | {"tests": tests}


def judged_both_ways(pipeline, package, source, problem_id, *options):
    language = LANGUAGES[source.suffix]
    result = pipeline.judge(
        problem_id, source.read_text(), language=language, file_name=source.name
    )
    local = run_judgeline("judge", package, source, "--language", language, "--json", *options)
    local_result = {name: json.loads(local.stdout)[name] for name in result}
    assert unmeasured(result) == unmeasured(local_result)
    return result


def test_a_client_that_imports_nothing_of_ours_gets_its_result(pipeline):
    client, problem_id = Path(__file__).with_name("plain_client.py"), pipeline.add_problem(sums())
    printed = subprocess.check_output(
        [sys.executable, "-I", client, pipeline.env["JUDGELINE_AMQP_URL"], problem_id],
        timeout=PATIENCE_SECONDS,
    )
    assert json.loads(printed)["result"]["verdict"] == "accepted"


def test_the_event_echoes_what_the_platform_sent(pipeline):
    metadata = {"$odd.key": [2**70, "ä\x00"], "": None}
    sent = submission(
        pipeline.add_problem(sums()),
        metadata=metadata,
        submitted_at="2026-03-01T12:00:00.250+02:00",
        a_field_of_the_future=True,
    )
    pipeline.platform.publish(sent)
    event = pipeline.platform.ending(sent["submission_id"])
    assert (event["problem_id"], event["member_id"]) == (sent["problem_id"], sent["member"]["id"])
    assert (event["metadata"], event["attempt"], event["version"]) == (metadata, 1, 1)
    assert datetime.fromisoformat(event["submitted_at"]) == datetime.fromisoformat(
        sent["submitted_at"]
    )
    assert event["result"]["problem_version"] == 1
    assert event["result"]["isolation"]


@pytest.mark.parametrize(
    ("package", "source", "verdict"),
    [
        ("distinct/problem.json", "distinct/solutions/wrong.py", "wrong_answer"),
        ("distinct/problem.json", "distinct/solutions/crash.py", "runtime_error"),
        ("factor", "factor/solutions/right.cpp", "accepted"),
        ("factor", "factor/solutions/typo.c", "compilation_error"),
        ("factor", "factor/solutions/forbidden.py", "policy_violation"),
        ("guess", "guess/solutions/right.py", "accepted"),
        ("guess", "guess/solutions/wrong.py", "wrong_answer"),
    ],
)
def test_the_pipeline_and_the_local_judge_agree(pipeline, package, source, verdict):
    problem_id = pipeline.add_problem(EXAMPLES / package)
    result = judged_both_ways(pipeline, EXAMPLES / package, EXAMPLES / source, problem_id)
    assert result["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "source", "verdict", "score"),
    [
        ("absurdistan2", "absurdistan2.py", "accepted", None),
        ("etoile", "etoile.cpp", "accepted", None),
        ("numbertree", "numbertree.c", "accepted", None),
        ("skattkarta", "skattkarta.py", "accepted", 100),
        ("skattkarta", "skattkarta_always_sushi.py", "partial", 40),
    ],
)
def test_they_agree_on_real_contest_problems(pipeline, name, source, verdict, score):
    package = real_data(name)
    problem_id = pipeline.add_problem(package, time_limit_ms=10_000)
    solution = SPECIMENS / "real_data" / source
    result = judged_both_ways(pipeline, package, solution, problem_id, "--time-limit", 10)
    assert result["verdict"] == verdict
    assert score in (None, result["score"])


@pytest.mark.parametrize(("answers", "verdict"), [("right", "accepted"), ("wrong", "wrong_answer")])
def test_answers_need_no_language(pipeline, tmp_path, answers, verdict):
    packed = tmp_path / "answers.zip"
    files = sorted((EXAMPLES / "queens/solutions" / answers).iterdir())
    subprocess.run([sys.executable, "-m", "zipfile", "-c", packed, *files], check=True, timeout=60)
    content = base64.b64encode(packed.read_bytes()).decode()
    problem_id = pipeline.add_problem(EXAMPLES / "queens")
    result = pipeline.judge(problem_id, None, source_base64=content, language=None)
    assert result["verdict"] == verdict


def test_a_bad_archive_of_answers_is_a_verdict(pipeline):
    problem_id = pipeline.add_problem(EXAMPLES / "queens")
    result = pipeline.judge(problem_id, "PK\x03\x04 cut", language=None, file_name="answers.zip")
    assert result["status"] == "judged"
    assert "zip" in result["detail"]


def test_a_hidden_test_shows_only_whether_it_passed(pipeline):
    tests = [
        {"input": "1 2", "expected": "3", "hidden": False},
        {"input": "987654 1", "expected": "987655", "hidden": True},
        {"input": "1 1", "expected": "2", "hidden": True},
    ]
    source = "import sys\ntext = input()\nprint(text, file=sys.stderr)\nprint(3)\n"
    submission_id = pipeline.submit(pipeline.add_problem(tests), source)
    result = pipeline.platform.ending(submission_id)["result"]
    assert result["tests"][0]["input"] == "1 2"
    assert result["tests"][1:] == [{"ordinal": 2, "passed": False}]
    assert "98765" not in json.dumps([result, pipeline.status(submission_id)])
    assert pipeline.status(submission_id, reveal=True)["tests"][1]["input"] == "987654 1"


def test_samples_mode_runs_only_visible_tests(pipeline):
    tests = [
        {"input": "1 2", "expected": "3", "hidden": False},
        {"input": "1 1", "expected": "2", "hidden": True},
    ]
    result = pipeline.judge(pipeline.add_problem(tests), "print(3)", mode="samples")
    assert (result["verdict"], len(result["tests"])) == ("accepted", 1)


def test_custom_mode_runs_once_on_the_given_input(pipeline):
    result = pipeline.judge(pipeline.add_problem(sums()), mode="custom", stdin="20 22\n")
    assert [test["output"] for test in result["tests"]] == ["42\n"]


def test_an_assignment_is_laid_over_the_package(pipeline):
    problem_id = pipeline.add_problem(EXAMPLES / "factor")
    result = pipeline.judge(problem_id, assignment={"languages": ["c11-gcc"]})
    assert result["verdict"] == "policy_violation"
    assert "c11-gcc" in result["detail"]


def test_feedback_narrows_the_event(pipeline):
    result = pipeline.judge(pipeline.add_problem(sums()), assignment={"feedback": "verdict"})
    assert (result["verdict"], result["tests"]) == ("accepted", [])


def test_bytes_that_are_not_text_are_stored_and_delivered(pipeline):
    problem_id = pipeline.add_problem(
        [{"input": "", "expected": "1", "hidden": False}], new_id("bytes")
    )
    result = pipeline.judge(problem_id, "import sys\nsys.stdout.buffer.write(b'a\\xff\\x00b')")
    assert result["verdict"] == "wrong_answer"
    assert result["tests"][0]["output"].startswith("a\\xff")

    source = base64.b64encode(b"#error a\xff\x00b\n").decode()
    problem_id = pipeline.add_problem(EXAMPLES / "factor")
    result = pipeline.judge(problem_id, None, source_base64=source, language="c11-gcc")
    assert result["verdict"] == "compilation_error"
    assert "#error" in result["compile_log"]


def test_a_source_is_built_once_for_all_who_send_it(pipeline):
    problem_id, source = pipeline.add_problem(sums()), f"# {new_id('source')}\n{ADD}"

    def misses_after_judging():
        assert pipeline.judge(problem_id, source)["verdict"] == "accepted"
        return pipeline["build"].metric(
            "judgeline_cache_lookups_total", cache="builds", outcome="miss"
        )

    assert misses_after_judging() == misses_after_judging()


@pytest.mark.parametrize("test_count", [1, 40], ids=["carried", "in a blob"])
def test_one_request_submits_and_gets_the_result_and_so_does_its_repeat(pipeline, test_count):
    sent = submission(pipeline.add_problem(sums(test_count)))
    first, repeat = (
        pipeline.http.post("/v1/submissions", json=sent, params={"wait": 60}).json() for _ in "12"
    )
    assert (first["state"], first["verdict"], len(first["tests"])) == (
        "done",
        "accepted",
        test_count,
    )
    assert first == repeat == pipeline.status(sent["submission_id"])
    assert pipeline.platform.ending(sent["submission_id"])["result"]["tests"] == first["tests"]
    stored = pipeline.database.judgings.find_one({"submission_id": sent["submission_id"]})
    assert ("carried" in stored["ending"]) == (test_count == 1)
