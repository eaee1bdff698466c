"""The tests of an Italian package, which are numbered from 0."""

import re

from judgeline.errors import PackageError
from judgeline.formats.ioi.gen_file import GEN_FILE, GenFile
from judgeline.formats.ioi.italian_settings import FILE, TaskYaml
from judgeline.formats.ioi.scoring import Scoring, check_size, missing_test
from judgeline.formats.root import PackageRoot
from judgeline.model.problem import Test, Visibility


def test_name(number: int) -> str:
    return f"{number:03}"


def input_path(number: int) -> str:
    return f"input/input{number}.txt"


def answer_path(number: int) -> str:
    return f"output/output{number}.txt"


def numbers_in(root: PackageRoot, folder: str) -> list[int]:
    """Return the numbers of the tests that have a file in `input` or in `output`."""
    pattern = re.compile(rf"{folder}(0|[1-9][0-9]{{0,8}})\.txt")
    return [int(name[1]) for name in map(pattern.fullmatch, root.names_in(folder)) if name]


def test_count(root: PackageRoot, settings: TaskYaml, gen: GenFile | None) -> int:
    inputs = numbers_in(root, "input")
    found = [*inputs, *numbers_in(root, "output")]
    listed = len(gen.tests) if gen and settings.score_type_parameters is None else None
    if listed == 0:
        raise PackageError(GEN_FILE, "lists no tests; restore it, or remove it if it is not needed")
    if listed and settings.n_input not in (None, listed):
        raise PackageError(FILE, f"n_input: is {settings.n_input}, but {GEN_FILE} lists {listed}")
    count = settings.n_input or listed or max(found, default=0) + 1
    check_size("input/", 0, count)
    source = f"n_input in {FILE}" if settings.n_input else GEN_FILE
    extra = [input_path(n) for n in sorted(inputs) if n >= count]
    root.warn_of_unused(extra, f"lies beyond the {count} tests that {source} gives")
    named = set(map(input_path, found))
    others = [path for name in root.names_in("input") if (path := f"input/{name}") not in named]
    root.warn_of_unused(others, "is not named like input0.txt")
    return count


def read_tests(
    root: PackageRoot, settings: TaskYaml, count: int, *, needs_answers: bool
) -> dict[str, Test]:
    """CMS shows no test's data, and only a public test's outcome."""
    public, tests = settings.public_tests(count), {}
    for number in range(count):
        given, answer = input_path(number), answer_path(number)
        for path in (given, answer) if needs_answers else (given,):
            if not root.is_file(path):
                raise missing_test(path)
        tests[test_name(number)] = Test(
            name=test_name(number),
            visibility=Visibility.SECRET if number in public else Visibility.HIDDEN,
            input=root.blob(given),
            answer=root.blob(answer) if needs_answers else None,
        )
    return tests


def warn_of_unscored(root: PackageRoot, scoring: Scoring, count: int) -> None:
    """CMS runs a test that is in no subtask, but neither scores it nor shows it."""
    if used := {name for subtask in scoring.subtasks for name in subtask.tests}:
        unused = [input_path(number) for number in range(count) if test_name(number) not in used]
        root.warn_of_unused(unused, f"is in no subtask of {scoring.file}")
