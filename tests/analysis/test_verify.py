"""`judgeline verify` on whole packages, in the real sandbox."""

import json

import pytest
from click.testing import CliRunner

from judgeline.analysis.verify.solutions import verify as verify_package
from judgeline.evaluation import steps
from judgeline.judge import Judge
from judgeline_cli.main import judgeline
from tests.support.packages import DOUBLE, kattis, write_package

pytestmark = pytest.mark.system

LIMIT = "limits: {time_limit: 5}\n"
NEW = "problem_format_version: 2025-09\n" + LIMIT
WRONG_THEN_CRASH = "assert input() == '1'\nprint(0)"
ONLY_ONE = "print(2)"
VALIDATOR = """\
import sys
wanted, given = open(sys.argv[2]).read().split(), sys.stdin.read().split()
open(sys.argv[3] + "judgemessage.txt", "w").write(f"got {given}")
sys.exit(42 if given == wanted else 43)
"""
GRADER = """\
import sys
print("AC", sum(int(sys.argv[1]) for line in sys.stdin if line.startswith("AC")))
"""


@pytest.fixture
def verify(tmp_path):
    def run(metadata, solutions, files=None, tests=None):
        sources = {f"submissions/{name}": source for name, source in solutions.items()}
        write_package(tmp_path, kattis(metadata, sources | (files or {}), tests))
        ran = CliRunner().invoke(judgeline, ["verify", "--json", str(tmp_path)])
        rows = json.loads(ran.stdout)["solutions"]
        return ran.exit_code, {row["path"].removeprefix("submissions/"): row for row in rows}

    return run


@pytest.fixture
def limits_of_runs(monkeypatch):
    limits_ms, run_case = [], steps.run_case
    monkeypatch.setattr(
        steps, "run_case", lambda case: limits_ms.append(case.limits.time_ms) or run_case(case)
    )
    return limits_ms


def test_agreement_and_a_language_that_we_lack(verify):
    solutions = {"accepted/a.py": DOUBLE, "accepted/b.hs": "", "wrong_answer/c.py": ONLY_ONE}
    status, rows = verify("limits: {time_resolution: 5}", solutions)
    assert status == 0
    assert [(r["language"], r["expected"], r["verdict"], r["ok"]) for r in rows.values()] == [
        ("python3", "accepted", "accepted", True),
        (None, "accepted", "skipped", None),
        ("python3", "wrong_answer", "wrong_answer", True),
    ]
    assert rows["accepted/a.py"]["time_limit_ms"] == 5000


def test_each_mismatch_is_explained_once_there_is_a_limit(verify):
    solutions = {"accepted/a.py": ONLY_ONE, "wrong_answer/b.py": DOUBLE}
    assert verify("", solutions) == (2, {})
    status, rows = verify(LIMIT, solutions)
    assert status == 1
    assert rows["accepted/a.py"]["detail"] == "secret/1 gets wrong_answer"
    assert rows["wrong_answer/b.py"]["detail"].startswith("no test gets wrong_answer")


def test_a_solution_that_does_not_compile_is_not_a_failure_that_was_expected(verify):
    status, rows = verify(NEW, {"rejected/a.py": "def"})
    assert (status, rows["rejected/a.py"]["verdict"]) == (1, "compilation_error")


@pytest.mark.parametrize(("metadata", "status"), [(LIMIT, 0), (NEW, 1)])
def test_only_legacy_lets_a_crashing_solution_be_wrong_first(verify, metadata, status):
    assert verify(metadata, {"run_time_error/a.py": WRONG_THEN_CRASH})[0] == status


def test_a_slow_solution_is_run_once_with_more_time_to_measure_its_margin(verify, limits_of_runs):
    metadata = "limits: {time_limit: 0.2, time_safety_margin: 3}"
    solutions = {"time_limit_exceeded/a.py": "while True: pass"}
    status, rows = verify(metadata, solutions, tests={"secret/1": 1})
    row = rows["time_limit_exceeded/a.py"]
    assert (status, row["stopped"], row["time_limit_ms"]) == (0, True, 200)
    assert row["time_ms"] >= 600
    assert limits_of_runs == [600]


def test_a_loop_that_prints_for_ever_counts_as_too_slow(verify):
    status, rows = verify(LIMIT, {"time_limit_exceeded/a.py": "while True: print('x' * 9999)"})
    assert (status, rows["time_limit_exceeded/a.py"]["verdict"]) == (0, "output_limit_exceeded")


@pytest.mark.parametrize(("limit", "ok"), [("time_resolution", True), ("time_limit", False)])
def test_a_late_crash_gets_extra_time_only_under_a_derived_limit(verify, limit, ok):
    late = "import time\nwhile time.process_time() < 0.7: pass\n1 / 0"
    metadata = f"limits: {{{limit}: 0.5, time_multiplier: 1, time_safety_margin: 8}}"
    solutions = {"accepted/a.py": DOUBLE, "run_time_error/b.py": late}
    row = verify(metadata, solutions, tests={"secret/1": 1})[1]["run_time_error/b.py"]
    assert (row["ok"], row["time_limit_ms"]) == (ok, 500)
    assert ("only with 8 times the time limit" in row["detail"]) is ok


def test_a_solution_that_was_timed_is_not_run_again(verify, limits_of_runs):
    status, rows = verify("limits: {time_resolution: 60}", {"accepted/a.py": DOUBLE})
    assert (status, rows["accepted/a.py"]["score"], limits_of_runs) == (0, 100, [30_000] * 2)


def test_claims_about_some_tests_and_about_messages(verify):
    rules = """
        odd/a.py: {sample: {required: [WA]}, secret: {permitted: [AC]}}
        odd/b.py: {sample: {required: [WA]}, secret: {permitted: [AC]}}
        odd/c.py: {message: "got ['7']"}
        odd/d.py: {message: "got ['8']"}
    """
    sources = {"a": "print(4)", "b": "print(5)", "c": "print(7)", "d": "print(7)"}
    _, rows = verify(
        NEW,
        {f"odd/{name}.py": source for name, source in sources.items()},
        {"submissions/submissions.yaml": rules, "output_validator/v.py": VALIDATOR},
    )
    assert [row["ok"] for row in rows.values()] == [True, False, True, False]


def test_scores_from_a_grader_against_folders_and_tags(verify):
    _, rows = verify(
        LIMIT + "type: scoring",
        {
            "partially_accepted/a.py": ONLY_ONE,
            "partially_accepted/b.py": DOUBLE,
            "other/c.py": f"{ONLY_ONE}  # @EXPECTED_RESULTS@: CORRECT\n# @EXPECTED_SCORE@: 7",
            "other/d.py": f"{ONLY_ONE}  # @EXPECTED_SCORE@: 8",
        },
        {
            "graders/grader.py": GRADER,
            "data/secret/testdata.yaml": "grading: custom\ngrader_flags: 7\non_reject: continue\n"
            "range: 0 14",
        },
        {"secret/1": 1, "secret/2": 2},
    )
    assert {path[-4]: row["ok"] for path, row in rows.items()} == {
        "a": True,
        "b": False,
        "c": True,
        "d": False,
    }


def test_an_interactive_validator_started_by_a_script_saved_on_windows(verify):
    files = {
        "output_validator/run": '#!/bin/sh\r\nread n < "$1"\r\necho $n\r\nread m\r\n'
        '[ "$m" = $((2 * n)) ] && exit 42\r\nexit 43'
    }
    solutions = {"accepted/a.py": DOUBLE, "wrong_answer/b.py": ONLY_ONE}
    assert verify(NEW + "type: interactive", solutions, files)[0] == 0


def test_c_that_older_compilers_took_still_builds(verify):
    source = 'main() { int n; scanf("%d", &n); printf("%d", 2 * abs(n)); return 0; }'
    assert verify(LIMIT, {"accepted/old.c": source})[0] == 0


def test_an_included_driver_starts_the_solution(verify):
    driver = {"include/python3/main.py": "import twice\nprint(twice.of(int(input())))"}
    assert verify(NEW, {"accepted/twice.py": "def of(n): return 2 * n"}, driver)[0] == 0


def test_a_broken_validator_is_an_infrastructure_failure(verify):
    status, rows = verify(NEW, {"accepted/a.py": DOUBLE}, {"output_validator/v.py": "pass"})
    assert (status, rows["accepted/a.py"]["verdict"]) == (3, "infrastructure_failure")


def test_an_interruption_stops_every_solution(tmp_path):
    def interrupt(check):
        raise KeyboardInterrupt

    sources = {"accepted/a.py": DOUBLE} | {
        f"wrong_answer/{n}.py": f"import time; time.sleep(3000 + {n})" for n in range(3)
    }
    files = {f"submissions/{name}": source for name, source in sources.items()}
    write_package(tmp_path, kattis("limits: {time_limit: 3000}", files))
    with Judge() as judge:
        package = judge.load(tmp_path)
        with pytest.raises(KeyboardInterrupt):
            verify_package(package, judge, on_check=interrupt)
        again = package.replace(solutions=package.solutions[:1])
        assert verify_package(again, judge).solutions[0].ok


def test_an_output_only_task_is_headed_by_its_files_and_no_time_limit(tmp_path):
    write_package(tmp_path, {"input/input0.txt": "1", "output/output0.txt": "2"})
    (tmp_path / "task.yaml").write_text("name: double\noutput_only: true\n")
    ran = CliRunner().invoke(judgeline, ["verify", str(tmp_path)])
    assert "double (output only; solutions read input.txt and write output.txt)" in ran.stdout
    ran = CliRunner().invoke(judgeline, ["verify", str(tmp_path), "--json"])
    assert json.loads(ran.stdout)["problems"][0]["time_limit_ms"] is None


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return output != '0'", []),
        ("return output != '7'", ["rejects test 3's own `expected`"]),
        ("return output > 0", ["TypeError"]),
    ],
)
def test_a_json_problems_checker_is_tried_on_the_expected_results(tmp_path, body, said):
    tests = [{"name": "same", "input": "", "expected": text} for text in ("", "2", "7")]
    checker = f"def check(input, output, expected): {body}"
    (tmp_path / "p.json").write_text(json.dumps({"tests": tests, "checker": checker}))
    with Judge() as judge:
        *warnings, advice = verify_package(judge.load(tmp_path / "p.json"), judge).warnings
    assert "judgeline judge" in advice
    assert all(part in warning for part, warning in zip(said, warnings, strict=True))


def test_a_weak_sandbox_is_warned_of_once_for_all_problems(tmp_path, monkeypatch):
    monkeypatch.setattr("judgeline.judge.Judge.warnings", ("Memory is only sampled.",))
    paths = [str(write_package(tmp_path / name, kattis(LIMIT))) for name in "ab"]
    ran = CliRunner().invoke(judgeline, ["verify", *paths])
    assert ran.stderr.count("Memory is only sampled.") == 1


def test_a_bad_package_does_not_keep_the_next_from_its_table(tmp_path):
    bad = write_package(tmp_path / "bad", {"problem.yaml": "limits: 3"})
    good = write_package(tmp_path / "good", kattis(LIMIT, {"submissions/accepted/a.py": DOUBLE}))
    ran = CliRunner().invoke(judgeline, ["verify", str(bad), str(good)])
    assert ran.exit_code == 2
    assert "problem.yaml: limits" in ran.stderr
    assert "good (time limit 5 s)" in ran.stdout
    assert "1 as expected, 0 not, 0 skipped." in ran.stdout
