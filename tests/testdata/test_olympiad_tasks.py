"""Generating and validating TPS and Italian packages."""

import json

import pytest

from judgeline.analysis.verify.solutions import verify
from judgeline.errors import PackageError
from judgeline.testdata.generate import generate
from tests.support.generated import ECHO, as_windows_saves
from tests.support.ioi import exported, italian, tps, without
from tests.support.packages import DOUBLE, Link, inside, write_package

DATA = """\
@subtask samples
copy ../public/01.in
# A comment
@testset few
echo 2
@subtask small
@include few
manual a.in
@subtask all
@include small samples
cat manual/b.in
"""
SUBTASKS = {
    "subtask_sensitive_validators": ["limit.py {subtask}"],
    "subtasks": {
        "samples": {"index": 0, "score": 0},
        "small": {"index": 1, "score": 40},
        "all": {"index": 2, "score": 60},
    },
}
SETTINGS = {"name": "twice", "type": "Batch", "time_limit": 5, "memory_limit": 256}
TPS = {
    "problem.json": json.dumps(SETTINGS | {"has_checker": False}),
    "subtasks.json": json.dumps(SUBTASKS),
    "solutions.json": json.dumps({"a.py": {"verdict": "model_solution"}}),
    "solution/a.py": "def twice(n): return 2 * n",
    "grader/py/grader.py": "from twice import twice\ninput()\nprint(twice(int(input())))",
    "validator/limit.py": "import sys\ninput()\nexit(sys.argv[1] == 'small' and int(input()) > 9)",
    "public/01.in": "1\n",
    "gen/data": DATA,
    "gen/input.header": "secret\n",
    "gen/echo.py": ECHO,
    "gen/cat.py": "import sys\nprint(open(sys.argv[1]).read(), end='')",
    "gen/manual/a.in": "3\n",
    "gen/manual/b.in": "40\n",
}
ITALIAN = {
    "task.yaml": "name: twice\ntitle: Twice\ntime_limit: 5\nmemory_limit: 256\n",
    "gen/GEN": "#ST: 30\n#COPY: testo/a.txt\n2 # a comment\n#ST: 70\n30\n",
    "gen/generatore.py": ECHO,
    "gen/limiti.py": "LIMITS = {'1': 9, '2': 99}",
    "gen/valida.py": "import limiti\nfrom sys import argv\n"
    "exit(int(open(argv[1]).read()) > limiti.LIMITS[argv[2]])",
    "sol/soluzione.py": "print(2 * int(open('input.txt').read()), file=open('output.txt', 'w'))",
    "testo/a.txt": "1\n",
}


@pytest.fixture
def generated(local_judge, tmp_path):
    def generated(files):
        with pytest.raises(PackageError, match="`judgeline generate "):
            local_judge.load(write_package(tmp_path / "p", files))
        generation = generate(tmp_path / "p", tmp_path / "out", local_judge)
        assert generation.test_count == generation.generated_answers
        package = local_judge.load(tmp_path / "out")
        verification = verify(package, local_judge)
        assert [each.ok for each in (*verification.validators, *verification.solutions)] == [
            True
        ] * 2
        problem = package.problem
        return {
            group.max_score: {
                test.name: int(local_judge.blobs.read(test.answer))
                for test in map(problem.test, group.ordinals())
            }
            for group in problem.scoring.children
        }

    return generated


def test_tps_tests_get_their_names_subtasks_and_header(generated):
    small = {"1-01": 6, "few-01": 4}
    assert generated(TPS) == {0: {"0-01": 2}, 40: small, 60: small | {"0-01": 2, "2-01": 80}}


def test_italian_tests_are_made_through_the_tasks_files(generated):
    assert generated(ITALIAN) == {30: {"000": 2, "001": 4}, 70: {"002": 60}}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (TPS | {"gen/manual/a.in": "10"}, r"validator/limit.py: refuses the test 1-01: .*small"),
        (ITALIAN | {"testo/a.txt": "10"}, r"gen/valida.py: refuses the test 000"),
    ],
)
def test_a_test_is_held_to_its_subtasks_limits(generated, files, message):
    with pytest.raises(PackageError, match=f"^{message}"):
        generated(files)


@pytest.mark.parametrize(
    ("files", "answer", "text"),
    [
        (tps(), "tests/t3.out", "6\n"),
        (exported({"solutions/model_solution/a.py": DOUBLE}), "tests/t3.out", "6\n"),
        (italian("", {"sol/soluzione.py": DOUBLE}), "output/output1.txt", "4\n"),
    ],
)
def test_tests_without_generators_get_their_missing_answers(
    local_judge, tmp_path, files, answer, text
):
    generation = generate(
        write_package(tmp_path / "p", without(files, answer)), tmp_path / "out", local_judge
    )
    assert (generation.generated_answers, (tmp_path / "out" / answer).read_text()) == (1, text)


def test_a_testset_that_no_subtask_includes_is_pointed_out(warnings_of_plan):
    assert warnings_of_plan(TPS | {"gen/data": f"{DATA}@testset spare\necho 1\n"}) == [
        "tests/spare-01.in: is in no subtask of gen/data, so it is left out"
    ]


def test_a_link_to_echo_makes_the_arguments_the_input(plan, blobs):
    made = plan(ITALIAN | {"gen/generator.sh": Link("/bin/echo"), "gen/GEN": "4   5"})
    assert blobs.read(made.files["input/input0.txt"]) == b"4 5\n"


@pytest.mark.parametrize("files", [TPS, ITALIAN])
def test_files_saved_on_windows_give_the_same_plan(plan, files):
    assert plan(as_windows_saves(files)) == plan(files)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (TPS | {"gen/data": "echo 1"}, "gen/data: line 1: a line `@subtask NAME`"),
        (TPS | {"gen/data": DATA + "@include big"}, "gen/data: line 12: big is not defined"),
        (TPS | {"gen/data": DATA + "@subtsk x"}, "gen/data: line 12: a command is"),
        (TPS | {"gen/data": DATA + "@testset ../x\necho"}, "gen/data: line 13: the test cannot"),
        (TPS | {"gen/data": DATA + "manual"}, "gen/data: line 12: manual takes the name of one"),
        (TPS | {"gen/data": DATA + "manual c.in"}, "gen/manual/c.in: is missing"),
        (TPS | {"gen/data": DATA + "tree 5"}, "gen/data: names the generator tree"),
        (TPS | {"solutions.json": "{}"}, "solutions.json: has no model_solution"),
        (ITALIAN | {"gen/generatore.py": "print 1"}, "gen/generatore.py: is in Python 2"),
        (ITALIAN | {"gen/GEN": "#COPY: ../a"}, "../a: leads outside"),
        ({"task.toml": ""}, "task.yaml: is missing. Run task-maker"),
        (inside("a", TPS) | inside("b", ITALIAN), r"p0: .* holds these: a, b\. Generate each"),
        (ITALIAN | {"gen/cases.gen": ""}, "gen/cases.gen: is not read"),
    ],
)
def test_a_mistake_is_named(plan, files, message):
    with pytest.raises(PackageError, match=f"^{message}"):
        plan(files)
