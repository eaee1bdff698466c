"""Whole packages through `Judge`, in the real sandbox."""

import os
from concurrent.futures import ThreadPoolExecutor
from tempfile import mkdtemp

import pytest

import judgeline
from judgeline import Judge, Submission
from judgeline.model.problem import Feedback
from tests.support.algojudge import algojudge, python_program
from tests.support.packages import DOUBLE, Link, write_package, zip_package

pytestmark = pytest.mark.system

CHECKER = """
import os, sys
given, wanted = (int(open(sys.argv[n]).read()) for n in (2, 3))
note = os.environ['AJ_TEST'] + ' of ' + os.environ['AJ_GROUP']
print({0: 'OK', 1: f'OK\\n{note}\\n50'}.get(given - wanted, 'WRONG\\ntoo far'))
"""
CHECKED = {"files": {"checker.py": CHECKER}, "checker": python_program("checker.py")}
OUTPUT_ONLY = {"type": "output-only@1"}
ANSWERS = {"0a.out": "0", "1a.out": "2", "1b.out": "2", "2a.out": "4"}


@pytest.fixture(scope="module")
def judge():
    with Judge() as opened:
        yield opened


@pytest.fixture
def send(judge, tmp_path):
    """A table of files is sent as a zip. `config` is for `algojudge`."""

    def run(content, name=None, language="python3", on_outcome=None, **config):
        folder = tmp_path / mkdtemp(dir=tmp_path)
        problem = judge.load(write_package(folder, algojudge(**config))).problem
        if isinstance(content, dict):
            content = zip_package(folder / "sent.zip", content).read_bytes()
        blob = judge.blobs.add_bytes(content.encode() if isinstance(content, str) else content)
        submission = Submission(content=blob, language=language, file_name=name)
        return judge.judge(problem, submission, on_outcome)

    return run


@pytest.fixture
def containers(judge, monkeypatch):
    """The spec of every container that is started."""
    specs, start = [], judge.builder.sandbox.start
    monkeypatch.setattr(judge.builder.sandbox, "start", lambda s: specs.append(s) or start(s))
    return specs


def test_a_right_program_gets_every_test_once_and_full_marks(send):
    outcomes = []
    result = send(DOUBLE, on_outcome=outcomes.append)
    assert (result.status, result.verdict, result.score) == ("judged", "accepted", 100)
    assert sorted(outcome.key for outcome in outcomes) == [1, 2, 3, 4]
    assert result.time_ms > 0 and result.memory_bytes > 0 and result.isolation


def test_the_first_failure_is_the_verdict_and_later_groups_still_score(send):
    result = send("n = int(input()); assert n; print(n * n)")
    assert (result.verdict, result.score, result.failed_test) == ("runtime_error", 60, 1)
    assert [group.verdict for group in result.groups] == [
        "runtime_error",
        "wrong_answer",
        "accepted",
    ]


def test_a_program_may_read_its_input_twice(send):
    source = "import sys; a = int(input()); sys.stdin.seek(0); print(a + int(input()))"
    assert send(source).verdict == "accepted"


def test_a_checker_gives_partial_points_and_a_comment(send):
    result = send("n = int(input()); print(2 * n + (n == 2))", **CHECKED)
    assert (result.verdict, result.score, result.tests[3].message) == ("partial", 70, "2a of 2")


def test_an_interactor_needs_no_test_files_and_the_program_is_given_none(send):
    interactor = """
import os, sys
print(os.environ['AJ_GROUP'], flush=True)
open(sys.argv[2], 'w').write('OK' if input() == '14' else 'WRONG')
"""
    config = {"files": {"talk.py": interactor}, "interactor": python_program("talk.py")}
    config |= {"tests": (), "groups": [{"group": 7, "points": 9, "tests": 2}], "policy": False}
    source = "import os; assert not os.path.exists('/in') and 'AJ_TEST' not in os.environ\n"
    result = send(source + DOUBLE, **config)
    assert (result.verdict, result.score, len(result.tests)) == ("accepted", 9, 2)


def test_a_violation_reaches_no_compiler(send, containers):
    result = send('\n#include "unistd.h"\nint main() {}', language="c11-gcc")
    assert (result.verdict, result.score, containers) == ("policy_violation", 0, [])
    assert "unistd.h" in result.detail and "line 2" in result.detail


def test_raw_bytes_in_a_compilers_message_are_escaped(send):
    result = send(b'#pragma message "\\377"\n#error \xff\x01 here\n', language="c11-gcc")
    assert (result.verdict, result.score, result.tests) == ("compilation_error", 0, ())
    assert r"\xff" in result.compile_log and "\x01" not in result.compile_log
    assert type(result).model_validate_json(result.model_dump_json()) == result


def test_no_language_is_not_a_verdict(send):
    result = send(DOUBLE, "a.py", language=None)
    assert (result.status, result.cause) == ("infrastructure_failure", "missing_language")
    assert (result.verdict, result.score) == (None, None)


@pytest.mark.parametrize(
    ("checker", "cause"),
    [("import os; os.abort()", "broken_checker"), ("secret secret", "broken_jury_build")],
)
def test_a_broken_checker_leaves_no_score_and_the_next_judging_goes_on(send, checker, cause):
    result = send(DOUBLE, **CHECKED | {"files": {"checker.py": checker}})
    assert (result.status, result.cause, result.score) == ("infrastructure_failure", cause, None)
    assert "secret" not in judgeline.participant_view(result, Feedback.TESTS).model_dump_json()
    assert send(DOUBLE, **CHECKED).verdict == "accepted"


def test_threads_may_share_a_judge(send):
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(send, [DOUBLE, "print(2)", "print(4)"])
    assert [result.score for result in results] == [100, 40, 60]


def test_a_judge_has_no_more_slots_than_cores_and_leaves_no_blobs():
    with Judge(slots=9999) as judge:
        stored = judge.blobs.path(judge.blobs.add_bytes(b"x"))
        assert stored.exists() and judge.slots == len(os.sched_getaffinity(0))
    assert not stored.exists()
    with pytest.raises(ValueError, match="at least one slot"):
        Judge(slots=0)


@pytest.mark.parametrize(
    "answers",
    [
        ANSWERS,
        {f"my answers/{name}": text for name, text in ANSWERS.items()} | {"README": "hello"},
        {name.upper(): f"{text}\r\n".encode("utf-16") for name, text in ANSWERS.items()},
        ANSWERS | {"old/2a.out": "5", "__MACOSX/._2a.out": "\0"},
    ],
    ids=["flat", "in a folder", "from Windows", "with leftovers"],
)
def test_a_zip_of_answers_is_judged_and_nothing_runs(send, containers, answers):
    result = send(answers, "answers.zip", None, **OUTPUT_ONLY)
    assert (result.verdict, result.score, containers) == ("accepted", 100, [])


def test_a_missing_answer_costs_only_its_group(send):
    result = send({"0a.out": "0", "1a.out": "2", "2a.out": "4"}, **OUTPUT_ONLY)
    assert (result.verdict, result.score) == ("wrong_answer", 60)
    assert result.tests[2].message == "No answer was uploaded for this test."


@pytest.mark.parametrize(("text", "score"), [("2", 5), ("print(2)", 0), ("", 0)])
def test_one_file_answers_a_problem_with_one_test(send, text, score):
    config = OUTPUT_ONLY | {"tests": ("1a",), "groups": [{"group": 1, "points": 5}]}
    assert send(text, "anything.py", **config).score == score


def test_answers_go_to_the_checker(send):
    result = send(ANSWERS | {"1a.out": "3", "2a.out": "9"}, **OUTPUT_ONLY, **CHECKED)
    assert (result.verdict, result.score) == ("wrong_answer", 30)
    assert result.tests[3].message == "too far"


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("2", "1a.out", "has 4 tests, so it takes a zip"),
        ("2", "answers.zip", "not a zip"),
        (b"PK\3\4\0\0", None, "truncated or damaged"),
        ({}, None, "holds nothing"),
        ({"1a.txt": "2"}, None, "such as 0a.out, and it holds 1a.txt"),
        (dict.fromkeys("abcde", "2"), None, "it holds a, b, c and 2 more."),
        ({"a/1a.out": "2", "b/1a.out": "3"}, None, "two answers for test 1a"),
        (ANSWERS | {"../1a.out": "2"}, None, "'../1a.out' leaves the zip"),
        (ANSWERS | {"1b.out": Link("1a.out")}, None, "'1b.out' is a link"),
        (dict.fromkeys(map(str, range(10_001)), ""), None, "more than 10,000 entries"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_a_verdict_that_says_what_is_wrong(send, content, name, words):
    result = judgeline.participant_view(send(content, name, **OUTPUT_ONLY), Feedback.VERDICT)
    assert (result.status, result.verdict, result.score) == ("judged", "wrong_answer", 0)
    assert words in result.detail


def test_a_checker_may_read_all_of_the_tests_folder(send):
    checker = """
import os, sys
own = open(sys.argv[1]).read() == os.environ['AJ_GROUP'] + '\\n'
others = [open(f'/in/{name}').read() for name in ('2a.out', 'words.txt', 'more/words.txt')]
print('OK' if own and others == ['4\\n', 'one\\n', 'two\\n'] else 'WRONG')
"""
    files = {"checker.py": checker, "tests/words.txt": "one", "tests/more/words.txt": "two"}
    assert send(DOUBLE, files=files, checker=python_program("checker.py")).verdict == "accepted"
