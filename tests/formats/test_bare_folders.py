"""A folder of tests with nothing that describes the problem."""

import io
import json
from functools import partial

import pytest
from click.testing import CliRunner

from judgeline.errors import InputError, PackageError
from judgeline.model.base import MIB
from judgeline.model.evaluation import Tokens
from judgeline.model.groups import Group
from judgeline.model.problem import Visibility
from judgeline_cli.main import judgeline
from tests.support.packages import DOUBLE, Link, bare_tests, kattis, write_package, zip_package

TESTS = bare_tests()
PROGRAM = b"\x7fELF\x02\x01\x01\0"


@pytest.fixture
def load(load_files):
    return partial(load_files, time_limit_ms=1000)


def named(*names):
    return bare_tests(names=names)


def zipped(files):
    return zip_package(io.BytesIO(), files).getvalue()


def groups_of(problem):
    return {
        group.name: [problem.test(n).name for n in group.children]
        for group in problem.scoring.children
        if isinstance(group, Group)
    }


def samples_of(problem):
    return [test.name for test in problem.tests if test.visibility is Visibility.VISIBLE]


@pytest.mark.parametrize(
    ("input_name", "answer_name", "last_name"),
    [
        ("{}.in", "{}.out", "10"),
        ("{}.in", "{}.ans", "10"),
        ("{}.IN", "{}.ANS", "10"),
        ("Test{}.in", "TEST{}.Out", "Test10"),
        ("{}.in.txt", "{}.out.txt", "10"),
        ("I.{}", "O.{}", "10"),
        ("sum.{}.in", "sum.{}.out", "sum.10"),
        ("sum/Test{:02}/sum.inp", "sum/Test{:02}/sum.out", "Test10"),
        ("TEST{}/BAI1.INP", "TEST{}/BAI1.OUT", "TEST10"),
        ("{}/input.txt", "{}/output.txt", "10"),
        ("input{}.txt", "output{}.txt", "10"),
        ("INPUT_{}.TXT", "expected_output_{}.txt", "10"),
        ("input{}.in", "output{}.out", "10"),
        ("test{}_in.txt", "test{}_out.txt", "test10"),
        ("sum.in{}", "sum.out{}", "sum.10"),
        ("SUM.IN{}", "SUM.OU{}", "SUM.10"),
        ("sum.in.{}", "sum.out.{}", "sum.10"),
        ("in/{}.txt", "out/{}.txt", "10"),
        ("in/{}.bin", "out/{}.bin", "10.bin"),
        ("in/case{}", "out/case{}", "case10"),
        ("input/input{}.txt", "output/output{}.txt", "10"),
        ("{:02}", "{:02}.a", "10"),
        ("{}.txt", "{}.ans", "10"),
        ("lab3_{}.in", "lab3_{}.out", "lab3_10"),
        ("tests/{}.in", "tests/{}.out", "10"),
    ],
)
def test_every_naming_gives_the_tests_in_natural_order(
    load, blobs, input_name, answer_name, last_name
):
    package = load(bare_tests(input_name, answer_name) | {"README.txt": "Double it."})
    tests = package.problem.tests
    assert [blobs.read(t.input) + blobs.read(t.answer) for t in tests] == [
        *(b"1\n2\n", b"2\n4\n", b"3\n6\n")
    ]
    assert tests[-1].name == last_name
    assert package.problem.scoring.children == (1, 2, 3)
    assert {(t.max_score, t.visibility) for t in tests} == {(100 / 3, Visibility.SECRET)}
    assert package.warnings == ()


@pytest.mark.parametrize(
    "files",
    [
        {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in TESTS.items()},
        {name: text.encode("utf-16") for name, text in TESTS.items()},
        {name: text.rstrip() for name, text in TESTS.items()},
        {f"double/tests/{name}": text for name, text in TESTS.items()},
        TESTS | dict.fromkeys((".DS_Store", "._1.in", "__MACOSX/3.in", "Thumbs.db", "1.in~"), ""),
        TESTS | dict.fromkeys(("README.md", "task.pdf", "3.in.bak", "1.txt", "input1.png"), ""),
        TESTS | dict.fromkeys(("input_format.txt", "output_format.txt", "output.txt"), ""),
        TESTS | {"statement.tex": "", "statement.out": "", "out/production/Main.class": ""},
        TESTS | {"a.out": PROGRAM, "try2.out": PROGRAM, "sum": PROGRAM},
        TESTS | {"1.ans": "2\r\n", "tests.zip": zipped(TESTS), "figures.rar": ""},
    ],
)
@pytest.mark.parametrize("write", [write_package, zip_package])
def test_a_folder_as_people_keep_it_gives_the_same_package(load, files, write):
    assert load(files, write) == load(TESTS)


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        (("1-1", "1-2", "10-1", "2-1"), {"1": ["1-1", "1-2"], "2": ["2-1"], "10": ["10-1"]}),
        (("1_10", "1_9"), {"1": ["1_9", "1_10"]}),
        (("p7.1.1", "p7.1.2", "p7.2"), {"1": ["p7.1.1", "p7.1.2"], "2": ["p7.2"]}),
        (("ab1a", "ab1b", "ab2a"), {"1": ["ab1a", "ab1b"], "2": ["ab2a"]}),
        (("s1_test1", "s2_test1", "s2_test2"), {"1": ["s1_test1"], "2": ["s2_test1", "s2_test2"]}),
        (("sub1/a", "sub2/a", "sample/a"), {"sub1": ["sub1/a"], "sub2": ["sub2/a"]}),
        (("sample-1", "1-1", "1-2"), {"1": ["1-1", "1-2"]}),
        (("1-small-1", "2-small-2", "3-big-1"), {}),
        (("n1_m1", "n1_m2", "n2_m1"), {}),
        (("a", "b", "c", "big_5_1", "big_5_2"), {}),
        (("public/1", "private/1"), {}),
    ],
)
def test_names_give_the_groups(load, names, groups):
    problem = load(named(*names)).problem
    assert groups_of(problem) == groups
    assert len(problem.tests) == len(names)
    assert sum(g.max_score for g in problem.scoring.walk()) == pytest.approx(200 if groups else 100)


@pytest.mark.parametrize(
    ("names", "patterns", "samples"),
    [
        (("1", "sample-1", "00_example_2"), (), ["00_example_2", "sample-1"]),
        (("secret/1", "samples/1"), (), ["samples/1"]),
        (("1", "counterexample1", "random_sample_2"), (), []),
        (("sample1", "sample2"), (), []),
        (("1", "sample1"), ("none",), []),
        (("1", "2", "10", "sample1"), ("1", "2.IN"), ["1", "2"]),
        (("sub1/1", "sub2/1", "open/1"), ("open/*",), ["open/1"]),
    ],
)
def test_samples_are_shown_first_and_earn_nothing(load, names, patterns, samples):
    problem = load(named(*names), sample=patterns).problem
    assert samples_of(problem) == samples
    assert [test.name for test in problem.tests if not test.max_score] == samples
    assert [test.name for test in problem.tests[: len(samples)]] == samples


def test_a_sample_stays_in_its_group_and_a_group_of_samples_earns_nothing(load):
    problem = load(named("0-1", "1-1", "1-2", "2-1", "2-2"), sample=("0-*", "1-1")).problem
    assert samples_of(problem) == ["0-1", "1-1"]
    assert groups_of(problem) == {"1": ["1-1", "1-2"], "2": ["2-1", "2-2"]}
    assert [test.max_score for test in problem.tests] == [0, 50, 50, 50, 50]


def test_tests_that_are_all_samples_still_earn_points(load):
    assert [t.max_score for t in load(named(1, 2), sample=["*"]).problem.tests] == [50, 50]


def test_options_say_what_the_folder_cannot(load):
    files = named("a/1-1", "a/1-2", "b/1-1", "b/1-2")
    usual = load(files, scoring="each-test").problem
    assert (usual.limits.time_ms, usual.limits.memory_bytes) == (1000, 256 * MIB)
    assert (usual.evaluation.rule, usual.scoring.children) == (Tokens(), (1, 2, 3, 4))
    options = {"input_file": "sum.inp", "output_file": "sum.out", "memory_bytes": 64 * MIB}
    problem = load(files, scoring="pass-fail", tolerance=0.5, **options).problem
    assert problem.scoring == Group.pass_fail("", 4)
    assert problem.evaluation.rule == Tokens(absolute_tolerance=0.5, relative_tolerance=0.5)
    assert (problem.takes.input_file, problem.takes.output_file) == ("sum.inp", "sum.out")
    assert problem.limits.memory_bytes == 64 * MIB


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (TESTS, {"time_limit_ms": None}, "double: .* Give --time-limit"),
        (TESTS, {"sample": ["01"]}, "'01' matches no test; the tests are 1, 2, 10"),
        (TESTS, {"input_file": "../in"}, "input_file: "),
        (kattis(), {"tolerance": 0}, "--tolerance is for a bare folder"),
        (kattis(), {"sample": ["1"]}, "--sample is for a bare folder"),
    ],
)
def test_an_option_that_is_missing_or_would_not_be_followed_is_refused(
    load, files, options, message
):
    with pytest.raises(InputError, match=message):
        load(files, **options)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (TESTS | {"3.in": ""}, r"^3\.in: .* its answer is missing"),
        (TESTS | {"3.out": ""}, r"^3\.out: .* its input is missing"),
        (TESTS | {"3.in": "", "3.out.bak": ""}, r"^3\.in: .* answer is missing"),
        ({"1.in": ""}, r"^1\.in: .* answer is missing"),
        (bare_tests("{}", "{}.a") | {"3": ""}, r"^3: .* as 1 and 1\.a do"),
        (bare_tests("{}", "{}.a") | {"3.a": ""}, r"^3\.a: .* input is missing"),
        (bare_tests("in/{}", "out/{}") | {"in/big": ""}, "^in/big: .* answer is missing"),
        (bare_tests("{}/input.txt", "{}/output.txt") | {"3/input.txt": ""}, "^3/input.txt: "),
        (TESTS | bare_tests("I.{}", "O.{}", [4]), r"^I\.4: .* 1\.in .* two namings"),
        (TESTS | bare_tests("input{}.txt", "output{}.txt"), r"^input1\.txt: .* two namings"),
        (TESTS | {"input.txt": "", "output.txt": ""}, r"^input\.txt: .* two namings"),
        (TESTS | {"1.ans": "3"}, r"^1\.out: differs from 1\.ans"),
        (named("1-1", "1-2", "2-1", "big"), r"^big\.in: is in no group"),
        (named("sum/1", "sum/2", "max/1"), r"^max/1\.in: is in another folder than sum/1\.in"),
        (named("1000/sum", "1001/max"), "may belong to another problem"),
        (TESTS | {"checker.cpp": ""}, r"^checker\.cpp: looks like a checker"),
        (TESTS | {"files/sum_check.py": ""}, r"^files/sum_check\.py: looks like a checker"),
        (TESTS | {"output_validators/v/a.cc": ""}, "looks like a checker"),
        (TESTS | {"problem.yml": ""}, r"^problem\.yml: may hold limits"),
        (TESTS | {"Settings.cfg": ""}, r"^Settings\.cfg: may hold limits"),
        (TESTS | {"3.in.gz": "", "3.out.gz": ""}, r"^3\.\w+\.gz: seems to hold tests"),
        (TESTS | {"more.zip": zipped(named(3))}, r"^more\.zip: seems to hold tests"),
        ({"README": "", "all.zip": zipped(TESTS)}, r"^all\.zip: seems to hold tests"),
        (TESTS | {"3.in": Link("../outside"), "3.out": ""}, r"^3\.in: leads outside"),
        (TESTS | {"subtask2": Link("..")}, "^subtask2: .* links to nothing in the package"),
        (TESTS | {"again": Link(".")}, "^again: is a loop"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_file(load, files, message):
    with pytest.raises(PackageError, match=message):
        load(files)


def test_only_a_source_that_is_named_as_right_must_pass(load):
    names = ("double.py", "gen.py", "solutions/Model.cpp", "students/ann/main.py")
    solutions = load(TESTS | dict.fromkeys(names, DOUBLE)).solutions
    assert [(each.path, each.must_pass, bool(each.program)) for each in solutions] == [
        ("double.py", True, True),
        ("gen.py", False, False),
        ("solutions/Model.cpp", True, True),
    ]


FLAT = TESTS | {"domjudge-problem.ini": "name = Twice\ntimelimit = 3\n"}


def test_a_flat_domjudge_package_is_judged_by_domjudges_rules(load_files):
    files = named("sample") | {"slow.py": "# @EXPECTED_RESULTS@: TIMELIMIT", "sol.py": DOUBLE}
    package = load_files(FLAT | files | {"problem.yaml": "limits: {memory: 64}"})
    problem = package.problem
    assert [test.name for test in problem.tests] == ["sample", "1", "2", "10"]
    assert (package.name, samples_of(problem), package.warnings) == ("Twice", ["sample"], ())
    assert (problem.limits.time_ms, problem.limits.memory_bytes) == (3000, 64 * MIB)
    assert problem.evaluation.rule == Tokens(case_sensitive=False)
    assert problem.scoring.score_fold == load_files(kattis()).problem.scoring.score_fold
    assert [(s.path, s.expected) for s in package.solutions] == [
        ("slow.py", "timelimit"),
        ("sol.py", "accepted"),
    ]


def test_a_flat_package_takes_samples_and_a_tolerance(load_files):
    problem = load_files(FLAT, sample=["2"], tolerance=0.5).problem
    assert (samples_of(problem), problem.evaluation.rule.absolute_tolerance) == (["2"], 0.5)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"3.in": ""}, r"^3\.in: .* answer is missing"),
        ({"checker.cpp": ""}, "would not be run"),
        ({"domjudge-problem.ini": "timelimit = 1\nspecial_compare = float"}, "special_compare"),
    ],
)
def test_a_flat_package_is_refused_as_any_other(load_files, files, message):
    with pytest.raises(PackageError, match=message):
        load_files(FLAT | files)


@pytest.mark.system
@pytest.mark.parametrize(
    ("options", "score"),
    [
        ((), 0),
        (("--tolerance", "1e-6"), 50),
        (("--tolerance", "1e-6", "--scoring", "each-test"), 75),
        (("--tolerance", "1e-6", "--scoring", "pass-fail"), 0),
    ],
)
def test_the_command_scores_a_folder(tmp_path, options, score):
    folder = write_package(tmp_path / "tests", named("1-1", "1-2", "2-1", "2-2"))
    (source := tmp_path / "a.py").write_text("n = int(input())\nprint(2.0 * n * (n != 2))")
    arguments = ["judge", str(folder), str(source), "--time-limit", "10", "--json", *options]
    result = json.loads(CliRunner().invoke(judgeline, arguments).stdout)
    assert (result["verdict"], result["score"], result["max_score"]) == ("wrong_answer", score, 100)


def test_a_flat_packages_input_validator_gets_every_test(load_files):
    (validator,) = load_files(FLAT | {"input_validators/v.py": "exit(42)"}).input_validators
    assert [call.tests for call in validator.calls] == [(1, 2, 3)]
