"""Packages that lack some of their tests."""

import pytest

from judgeline.errors import PackageError
from tests.support.packages import doubling_tests

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"
GENERATORS = """
data:
  sample:
    data: [{"": {in: "1"}}, {talk: {interaction: "<1"}}]
  secret:
    data:
      - small:
          data:
            - random: {generate: "gen.py {seed}", count: 2}
            - random: gen.py 7
      - large:
          include: [small]
          data: {07: null}
  invalid_input:
    data: {empty: {in: ""}}
"""
SMALL = ("2-random-1", "3-random-2", "4-random")
GENERATED = [
    "sample/1",
    *(f"secret/{group}/{name}" for group in ("1-small", "2-large") for name in SMALL),
    "secret/2-large/07",
]


def generated(without=None):
    files = {"generators/generators.yaml": GENERATORS, "data/sample/2-talk.interaction": ""}
    return "", files, {name: 1 for name in GENERATED if name != without}


def test_a_package_with_all_its_generated_tests_loads(load):
    assert len(load(*generated()).problem.tests) == len(GENERATED)


@pytest.mark.parametrize("missing", GENERATED)
def test_one_ungenerated_test_is_noticed(load, missing):
    folder = missing.rpartition("/")[0]
    with pytest.raises(PackageError, match=f"^generators/generators.yaml: data/{folder} lacks"):
        load(*generated(without=missing))


def test_ungenerated_settings_are_noticed(load):
    rules = "data: {secret: {test_group.yaml: {output_validator_args: [case_sensitive]}}}"
    with pytest.raises(PackageError, match="data/secret lacks the settings file"):
        load(files={"generators/generators.yaml": rules})


def test_samples_alone_are_refused(load):
    with pytest.raises(PackageError, match=r"^data/secret: has no tests"):
        load(tests={"sample/1": 1})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"data/secret/2.ans": "4"}, "data/secret/2.ans: has no .in"),
        ({"data/secret/2.in": "2"}, "data/secret/2.ans: is missing"),
        ({"data/secret/b/testdata.yaml": ""}, "data/secret/b/testdata.yaml: .*has no tests"),
        ({"data/secret/1.in": POINTER}, "data/secret/1.in: .*git lfs pull"),
        ({"data/secret/1.ans": POINTER.replace("\n", "\r\n")}, "data/secret/1.ans: .*Git LFS"),
        ({"data/secret/1.in": "../sample/1.in"}, "data/secret/1.in: is a link .* saved as text"),
        ({"data/secret/2.in.gz": ""}, "data/secret/2.in.gz: looks like test data"),
        ({"data/secret/2.IN": ""}, "data/secret/2.IN: looks like test data"),
        ({"data/secret/large.zip": ""}, "data/secret/large.zip: looks like test data"),
        (doubling_tests({"samples/2": 2}), "data/samples: tests belong in"),
        (doubling_tests({"hidden/2": 2}), "data/hidden: tests belong in"),
        (doubling_tests({"subtask2/2": 2}), "data/subtask2: tests belong in"),
    ],
)
def test_a_test_that_would_be_passed_over_is_named(load, files, message):
    with pytest.raises(PackageError, match=f"^{message}"):
        load(files=files)


@pytest.mark.parametrize("folder", ["manual_tests", "invalid_input", "testing_tool_test"])
def test_the_jurys_other_data_is_no_test(load, folder):
    assert load(files=doubling_tests({f"{folder}/2": 2})).problem == load().problem


def test_an_input_may_be_a_path(load, blobs):
    problem = load(files={"data/secret/1.in": "../a/b"}).problem
    assert blobs.read(problem.test(2).input) == b"../a/b\n"


def test_another_folder_beside_the_tests_is_pointed_out(load):
    (warning,) = load(files={"data/extra/1.in": "1\n", "data/extra/1.ans": "2\n"}).warnings
    assert warning == "data/extra: is neither sample/ nor secret/, so it is left out"
