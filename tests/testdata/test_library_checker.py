"""Library Checker's problems: generated, loaded and verified."""

import hashlib
import json
import shutil

import pytest

from judgeline.analysis.verify.solutions import verify
from judgeline.errors import PackageError
from judgeline.formats.load import load_package
from judgeline.model.settings import read_judge_settings
from judgeline.testdata.generate import generate
from tests.support.generated import INFO, as_windows_saves, library_checker
from tests.support.packages import write_package

PROBLEM = "math/double"


def with_hashes(**texts):
    hashes = {
        "large_01." + ending: hashlib.sha256(text.encode()).hexdigest()
        for ending, text in texts.items()
    }
    return library_checker() | {f"{PROBLEM}/hash.json": json.dumps(hashes)}


def test_the_copy_is_verified_without_its_repository(local_judge, tmp_path):
    repository = write_package(tmp_path / "r", with_hashes(**{"in": "999\n", "out": "1998\n"}))
    generate(repository / PROBLEM, tmp_path / "out", local_judge)
    shutil.rmtree(repository)

    (tmp_path / "out/in/large_02.in").write_text("5\n")
    package = local_judge.load(tmp_path / "out")
    assert package.warnings[0].startswith("in/large_02.in: is not among the tests of info.toml")
    assert [
        (test.name, test.visibility, int(local_judge.blobs.read(test.answer)))
        for test in package.problem.tests
    ] == [("example_00", "visible", 6), ("large_00", "secret", 2000), ("large_01", "secret", 1998)]
    verification = verify(package, local_judge)
    assert [(check.path, check.verdict, check.ok) for check in verification.solutions] == [
        ("sol/correct.cpp", "accepted", True),
        ("sol/wa.cpp", "wrong_answer", True),
        ("sol/function.cpp", "accepted", True),
    ]
    assert [(check.path, check.ok) for check in verification.validators] == [("verifier.cpp", True)]


@pytest.mark.parametrize("ending", ["in", "out"])
def test_a_file_with_another_hash_is_refused(local_judge, tmp_path, ending):
    repository = write_package(tmp_path / "r", with_hashes(**{ending: "other"}))
    with pytest.raises(PackageError, match=f"^{ending}/large_01.{ending}: .*hash.json"):
        generate(repository / PROBLEM, tmp_path / "out", local_judge)


def test_an_ungenerated_problem_is_told_the_command(tmp_path, blobs, catalog):
    folder = write_package(tmp_path, library_checker()) / PROBLEM
    with pytest.raises(PackageError, match=r"^in/example_00.in: .*judgeline generate"):
        load_package(folder, blobs, catalog, read_judge_settings())


def test_a_test_that_only_the_hashes_list_is_pointed_out(warnings_of_plan):
    files = library_checker() | {f"{PROBLEM}/hash.json": '{"large_01.in": "", "lost_00.in": ""}'}
    assert warnings_of_plan(files, PROBLEM) == [
        "in/lost_00.in: is in hash.json but not in info.toml, so it is left out"
    ]


def test_files_saved_on_windows_give_the_same_plan(plan):
    files = with_hashes(out="1998\n")
    assert plan(as_windows_saves(files), PROBLEM) == plan(files, PROBLEM)


def test_a_problem_without_its_repository_lacks_the_common_headers(plan):
    files = library_checker()
    del files["common/reading.h"]
    with pytest.raises(PackageError, match=r"^common: is missing"):
        plan(files, PROBLEM)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timelimit", "time_limit", "timelimit"),
        ("expect", "expected", "if 'expect' is meant"),
        ("number = 2", "number = 999999999", "more than 100,000 tests"),
        ("large.cpp", "example.cpp", "two entries make the test example_00"),
        ("number = 1", "number = 2", "gen/example_01.in: is missing"),
        ("large.cpp", "../large.cpp", "not a plain relative path"),
        ("[params]", "[params", "is not TOML"),
    ],
)
def test_a_mistake_is_named(plan, old, new, message):
    with pytest.raises(PackageError, match=message):
        plan(library_checker(INFO.replace(old, new)), PROBLEM)
