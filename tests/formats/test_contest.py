"""A contest's folder or zip stands for all its problems."""

import io
import json

import pytest
from click.testing import CliRunner

from judgeline.errors import InputError, PackageError
from judgeline.formats.contest import opened_contest
from judgeline.formats.load import MARKERS
from judgeline_cli.main import judgeline
from tests.support.packages import DOUBLE, bare_tests, inside, kattis, write_package, zip_package

PACKED = zip_package(io.BytesIO(), kattis()).getvalue()


JSON_TESTS = json.dumps([{"input": "1", "expected": "2"}])


def empty(*names):
    return dict.fromkeys(names, "")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (empty("problems.yaml", "p10/problem.yaml", "p2/domjudge-problem.ini"), ["p2", "p10"]),
        (empty("c/contest.xml", "c/problems/a/problem.xml", "c/statements/a.tex"), ["a"]),
        (
            empty("1/a/problem.yaml", "2/a/problem.yaml", "2/b/problem.yaml"),
            ["1-a", "2-a", "b"],
        ),
        (empty("a/problem.yaml", "lost/data/secret/1.in", "dmoj/init.yml"), ["a", "dmoj", "lost"]),
        (empty("a/problem.yaml", ".git/b/problem.yaml") | {"a.zip": PACKED}, ["a"]),
        ({"a-3$linux.zip": PACKED, "b.kpp": PACKED, "cut.zip": PACKED[:50]}, ["a", "b", "cut"]),
        ({"1/a.zip": PACKED, "2/a.zip": PACKED}, ["1-a", "2-a"]),
        ({"a.json": JSON_TESTS, "b/problem.json": "[]", "package.json": "{}"}, ["a", "b"]),
        ({"a.json": JSON_TESTS.encode("utf-16"), "b.zip": PACKED}, ["a", "b"]),
        (inside("tests", bare_tests()) | {"copy.json": JSON_TESTS}, []),
        (empty("problem.yaml", "old/problem.yaml"), []),
        (empty("wrapper/a/problem.yaml"), []),
        (inside("tests", bare_tests()) | {"old.zip": PACKED}, []),
    ],
)
@pytest.mark.parametrize("write", [write_package, zip_package])
def test_the_problems_are_found(tmp_path, write, files, ids):
    with opened_contest(write(tmp_path / "contest", files), MARKERS) as contest:
        assert list(contest.ids().values()) == ids
        assert all((contest.folder / problem).exists() for problem in contest.problems)


@pytest.mark.parametrize("naming", [(), ("input/input{}.txt", "output/output{}.txt")])
def test_bare_tests_among_packages_are_pointed_out(tmp_path, naming):
    write_package(tmp_path, inside("a", kattis()) | inside("b", bare_tests(*naming)))
    with opened_contest(tmp_path, MARKERS) as contest:
        assert contest.problems == ["a"]
        assert contest.warnings[0].startswith("b: holds tests but is no package")


URLS = "".join(f'<problem url="https://polygon.example/p/jury/{name}"/>' for name in ("a", "lost"))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("problems.yaml", "- {id: a, label: A}\n- {id: lost, label: B}\n"),
        ("problemset.yaml", "problems: [{short-name: a}, {short-name: lost}]"),
        ("contest.yaml", "name: Finals\ntasks: [A, lost]\n"),
        ("contest.yaml", "problemi:\r\n- a\r\n- lost".encode("utf-16")),
        ("contest.xml", f"<contest><problems>{URLS}</problems></contest>"),
    ],
)
@pytest.mark.parametrize("write", [write_package, zip_package])
def test_a_list_names_what_is_missing_and_keeps_spare_problems_out(tmp_path, write, file, text):
    day = empty("problems/a/task.yaml", "problems/spare/task.yaml") | {file: text}
    files = inside("day1", day) | empty("day2/b/task.yaml", "contest.yaml")
    with opened_contest(write(tmp_path / "contest", files), MARKERS) as contest:
        assert contest.problems == ["day1/problems/a", "day2/b", "day1/lost"]
        (warning,) = contest.warnings
        assert warning.startswith(f"day1/problems/spare: is not listed in day1/{file}")
        assert contest.path_of("day1/problems/a").is_dir()
        with pytest.raises(InputError, match=f"is listed in day1/{file}, but no package"):
            contest.path_of("day1/lost")


def test_a_list_of_other_problems_is_ignored(tmp_path):
    write_package(tmp_path, empty("a/task.yaml") | {"contest.yaml": "tasks: [b]"})
    with opened_contest(tmp_path, MARKERS) as contest:
        assert (contest.problems, contest.refusals) == (["a"], {})
        assert contest.warnings == ["contest.yaml: names none of the problems here, and is ignored"]


@pytest.mark.parametrize("text", ["- id: [a", "- label: A"])
def test_no_problem_is_taken_under_a_broken_list(tmp_path, text):
    write_package(tmp_path, empty("a/problem.yaml") | {"problems.yaml": text})
    ran = CliRunner().invoke(judgeline, ["verify", str(tmp_path)])
    assert (ran.exit_code, "Correct this list of the problems" in ran.stderr) == (2, True)


@pytest.mark.parametrize("padding", [0, 2**20])
@pytest.mark.parametrize("write", [write_package, zip_package])
def test_a_folder_with_json_tests_is_not_taken_for_tps(load_files, write, padding):
    package = load_files({"problem.json": JSON_TESTS + " " * padding, "a.py": DOUBLE}, write)
    assert (package.type, package.name) == ("json-tests@1", "double")


def test_a_contest_is_not_loaded_as_one_problem(load_files):
    with pytest.raises(PackageError, match=r"holds these: a, b\. "):
        load_files(inside("a", kattis()) | inside("b", kattis()), time_limit_ms=1000)


@pytest.mark.system
def test_verify_reports_every_problem_and_each_solution_as_it_ends(tmp_path):
    def solved(source):
        return kattis("limits: {time_limit: 10}", {"submissions/accepted/s.py": source})

    files = inside("a", kattis("limits: 1")) | inside("b", solved("pass"))
    contest = zip_package(tmp_path / "c.zip", files | inside("c", solved(DOUBLE)))
    ran = CliRunner().invoke(judgeline, ["verify", "--json", str(contest)])
    report = json.loads(ran.stdout)
    assert (ran.exit_code, report["ok"]) == (2, False)
    assert [error["problem"] for error in report["errors"]] == [f"{contest}/a"]
    assert [(row["problem"], row["ok"]) for row in report["solutions"]] == [
        (f"{contest}/b", False),
        (f"{contest}/c", True),
    ]
    ran = CliRunner().invoke(judgeline, ["verify", str(contest)])
    line = f"{contest}/c: submissions/accepted/s.py: ok, accepted\n"
    assert line in ran.stderr
    assert f"s.py: MISMATCH, wrong_answer: {report['solutions'][0]['detail']}\n" in ran.stderr
    assert ran.output.index(line) < ran.output.index("1 as expected")
    summary = [row.split()[0] for row in ran.stdout.splitlines()[-3:]]
    assert summary == ["REFUSED", "MISMATCH", "ok"]
