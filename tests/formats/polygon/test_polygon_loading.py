import pytest

from judgeline.errors import PackageError
from judgeline.formats.load import load_package
from judgeline.model.base import MIB
from judgeline.model.settings import read_judge_settings
from tests.support.packages import write_package, zip_package
from tests.support.polygon import group, polygon


@pytest.fixture
def load(tmp_path, blobs, catalog):
    return lambda files: load_package(
        write_package(tmp_path / "p", files), blobs, catalog, read_judge_settings()
    )


def edited(old, new):
    files = polygon()
    assert old in files["problem.xml"]
    return files | {"problem.xml": files["problem.xml"].replace(old, new)}


def test_name_limits_and_samples(load):
    package = load(polygon())
    problem = package.problem
    assert (package.name, package.warnings, package.time_limit_rule) == ("Double", (), None)
    assert (problem.limits.time_ms, problem.limits.memory_bytes) == (5000, 256 * MIB)
    assert [(t.name, t.visibility) for t in problem.tests] == [("01", "visible"), ("02", "secret")]


def test_a_test_that_the_descriptor_does_not_count_is_pointed_out(load):
    (warning,) = load(polygon() | {"tests/03": "3\n", "tests/03.a": "6\n"}).warnings
    assert warning.startswith("tests/03: lies beyond the 2 tests that problem.xml gives")


def test_numbers_grow_past_the_patterns_width(load):
    assert [test.name for test in load(polygon([""] * 100)).problem.tests[-2:]] == ["99", "100"]


def test_a_zip_made_on_windows_gives_the_same_package(load, tmp_path, blobs, catalog):
    saved = {
        f"double-3/{name}": text.replace("\n", "\r\n").encode("utf-8-sig")
        for name, text in polygon().items()
    }
    archive = zip_package(tmp_path / "double-3$windows.zip", saved)
    assert load_package(archive, blobs, catalog, read_judge_settings()) == load(polygon())


@pytest.mark.parametrize("interactor", [None, "files/check.py"])
@pytest.mark.parametrize("missing", ["tests/02", "tests/01.a"])
def test_a_standard_package_is_told_which_download_to_use(load, missing, interactor):
    files = {name: text for name, text in polygon(interactor=interactor).items() if name != missing}
    with pytest.raises(PackageError, match=f"^{missing}: .*judgeline generate.*Linux"):
        load(files)


def test_a_checker_is_built_with_the_resources_that_are_meant_for_it(load):
    library = '<file path="files/lib.cpp"><assets><asset name="checker"/></assets></file>'
    files = polygon(checker="files/c.cpp", resources=library)
    (checker,) = load(files | {"files/c.cpp": "", "files/lib.cpp": ""}).problem.evaluation.programs
    assert [file.name for file in checker.program.files] == ["c.cpp", "lib.cpp"]


@pytest.mark.parametrize("points", ['points="1"', ""])
def test_a_group_with_quiet_feedback_hides_its_tests(load, points):
    quiet = group("a", "each-test", attributes='feedback-policy="points"')
    problem = load(polygon([f'group="a" {points}', points], [quiet])).problem
    assert [test.visibility for test in problem.tests] == ["hidden", "secret"]


def test_a_checker_may_be_in_an_opt_in_language_whose_solutions_are_skipped(load):
    listed = [("main", "a.py"), ("accepted", "b.rb")]
    files = polygon(checker="c.rb", solutions=listed) | dict.fromkeys(("a.py", "b.rb", "c.rb"), "")
    package = load(files)
    (checker,), skipped = package.problem.evaluation.programs, package.solutions[1]
    assert (checker.program.language, skipped.program, skipped.is_broken) == ("ruby", None, False)
    assert "is opt-in" in skipped.skip_reason


def test_solutions_that_cannot_be_run_say_why(load):
    listed = [("main", "a.py"), ("accepted", "b.pas"), ("do-not-run", "a.py"), ("main", "c.py")]
    first, *others = load(polygon(solutions=listed) | {"a.py": "", "b.pas": ""}).solutions
    assert first.program.language == "python3"
    assert [(solution.program, solution.skip_reason) for solution in others] == [
        (None, "we lack its language"),
        (None, "it is tagged 'do-not-run'"),
        (None, "its file is missing"),
    ]


IN_A = ['group="a" points="1"', 'group="b"']


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (edited("</problem>", ""), "is not XML.*line"),
        (edited("<problem ", "<!DOCTYPE a [<!ENTITY b 'c'>]><problem "), "DOCTYPE"),
        (edited("<names>", "<a>" * 100_000), "nested more than 32 deep"),
        (edited("<names>", "<a/>" * 500_000), "more than 500,000 elements"),
        ({"problem.xml": " " * (16 * MIB + 1)}, "larger than 16,777,216 bytes"),
        (edited(">5000<", ">5 s<"), "<time-limit> must be a whole number"),
        (edited(">5000<", ">0<"), "time_ms"),
        (edited("<test-count>2", "<test-count>3"), "is 3, but 2 tests"),
        (edited("%02d.a", "%s.a"), "answer-path-pattern"),
        (edited("tests/%02d<", "../%02d<"), "leads outside"),
        (polygon([]), "has no tests"),
        (polygon(scorer="files/check.py"), "<scorer> cannot be run here; give the points"),
        (polygon(checker=None), "names no <checker>; name files/check.py"),
        (edited("<checker>", '<checker type="ejudge">'), "type of <checker> is 'ejudge'"),
        (edited("<tests>", "<stack-limit>1</stack-limit><tests>"), "<testset> stack-limit"),
        (polygon(['point="1"']), "<test> point: .*'points' is meant"),
        (
            edited(
                "</judging>", '<testset name="b"><test-count>1</test-count></testset></judging>'
            ),
            "<testset> 'b' would not be judged",
        ),
        (polygon(IN_A, [group("a", "each-test", attributes='feedback-policy="no"')]), "'no'"),
        (polygon(judging='run-count="2"'), "no <interactor> serves the first run"),
        (polygon(judging='run-count="3"'), "run-count is 3"),
        (polygon(['points="1,5"']), "points of <test> must be a number"),
        (polygon(checker="c.pas"), r"c\.pas: the checker is in a language that we lack"),
        (polygon(IN_A, [group("a", "best")]), "unknown points-policy"),
        (polygon(IN_A, [group("a", "each-test", "c")]), "'c', which does not exist"),
        (polygon(IN_A, [group("a", "each-test", "b"), group("b", "each-test", "a")]), "each other"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_package_is_refused_with_the_cause(load, files, message):
    with pytest.raises(PackageError, match=message):
        load(files)


@pytest.mark.parametrize(
    ("call", "full"),
    [("_pc(50)", 100), ("_pc(100 * k / n)", 100), ("_pc(150)", 200), ("_pc(int(200.0 * k))", 200)],
)
def test_a_checker_that_counts_past_100_has_the_scale_of_codeforces(load, call, full):
    files = polygon(checker="files/c.cpp") | {"files/c.cpp": f'quitf({call}, "of %d", 150);'}
    assert load(files).problem.evaluation.programs[0].full_partial_score == full


def test_the_output_limit_leaves_room_for_a_long_answer(load):
    problem = load(polygon() | {"tests/02.a": b"7" * (33 * MIB - 1) + b"\n"}).problem
    assert problem.limits.output_bytes == 66 * MIB
