"""The tests and subtasks of a TPS package, in either layout."""

from collections.abc import Collection, Sequence

from judgeline.errors import PackageError
from judgeline.formats.ioi.scoring import Subtask, check_size, missing_test
from judgeline.formats.ioi.task import Points
from judgeline.formats.ioi.tps_settings import read_object
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import LenientKeys
from judgeline.model.base import MIB
from judgeline.model.problem import Test

SUBTASKS_FILE = "subtasks.json"
MAPPING_FILE = "tests/mapping"
_INPUT = "tests/{}.in"


class _SourceSubtask(LenientKeys):
    UNUSED = frozenset({"validators", "text", "description", "name", "title"})

    index: int
    score: Points


class _ExportedSubtask(LenientKeys):
    UNUSED = frozenset({"index", "text", "description", "name", "title"})

    score: Points
    testcases: list[str]


def read_tests(root: PackageRoot, *, needs_answers: bool) -> tuple[dict[str, Test], list[Subtask]]:
    """Return the tests by the names that subtasks use, and the subtasks."""
    files = dict.fromkeys(root.names_in("tests"))
    stems = {
        shown(n.removesuffix(".in")): n.removesuffix(".in") for n in files if n.endswith(".in")
    }
    if not stems:
        raise missing_test("tests/")
    check_size("tests/", 0, len(stems))
    for stem in (name.removesuffix(".out") for name in files if name.endswith(".out")):
        if f"{stem}.in" not in files:
            raise missing_test(_INPUT.format(stem))
    is_exported = root.is_folder("subtasks") and not root.is_file(MAPPING_FILE)
    subtasks = _exported(root, stems) if is_exported else _mapped(root, stems)
    for name in () if subtasks else root.names_in():
        if name.lower().startswith("subtask") and name not in ("subtasks", SUBTASKS_FILE):
            cause = f"would not be read; subtasks are given in {SUBTASKS_FILE} or in subtasks/"
            raise PackageError(shown(name), cause)
    used = {name for subtask in subtasks for name in subtask.tests} if subtasks else stems.keys()
    root.warn_of_unused([_INPUT.format(n) for n in stems if n not in used], "is in no subtask")
    misnamed = [n for n in files if n.lower().endswith((".in", ".in.txt")) and n[-3:] != ".in"]
    root.warn_of_unused([f"tests/{name}" for name in misnamed], "does not end in .in")
    tests = {}
    for name, stem in stems.items():
        has_answer = f"{stem}.out" in files
        if name in used and needs_answers and not has_answer:
            raise missing_test(f"tests/{stem}.out")
        if name in used:
            answer = root.blob(f"tests/{stem}.out") if has_answer else None
            tests[name] = Test(name=name, input=root.blob(_INPUT.format(stem)), answer=answer)
    if not tests:
        raise PackageError("subtasks/" if is_exported else MAPPING_FILE, "names no test")
    return tests, subtasks


def _mapped(root: PackageRoot, names: Collection[str]) -> list[Subtask]:
    if not root.is_file(SUBTASKS_FILE):
        if root.is_file(MAPPING_FILE):
            raise PackageError(SUBTASKS_FILE, f"is missing, so {MAPPING_FILE} has no scores")
        return []
    listed = read_object(root, SUBTASKS_FILE).get("subtasks")
    if not isinstance(listed, dict):
        raise PackageError(SUBTASKS_FILE, "subtasks: must be an object, with a key for each")
    check_size(SUBTASKS_FILE, len(listed), 0)
    stated = {shown(name): _source_subtask(root, name, each) for name, each in listed.items()}
    if not root.is_file(MAPPING_FILE):
        if not stated:
            return []
        raise missing_test(MAPPING_FILE)
    tests: dict[str, list[str]] = {name: [] for name in stated}
    for number, line in enumerate(root.text(MAPPING_FILE, 16 * MIB).splitlines(), start=1):
        match shown(line).split():
            case []:
                pass
            case [subtask, test] if subtask in tests:
                if test not in names:
                    raise missing_test(_INPUT.format(test))
                tests[subtask].append(test)
            case [subtask, _]:
                cause = f"line {number}: {SUBTASKS_FILE} has no subtask {subtask[:100]!r}"
                raise PackageError(MAPPING_FILE, cause)
            case _:
                raise PackageError(MAPPING_FILE, f"line {number}: must name a subtask and a test")
    return [
        _subtask(name, stated[name].score, tests[name])
        for name in sorted(stated, key=lambda name: stated[name].index)
    ]


def _source_subtask(root: PackageRoot, name: str, stated: object) -> _SourceSubtask:
    try:
        return _SourceSubtask.checked(stated, root, SUBTASKS_FILE)
    except PackageError as error:
        raise PackageError(
            SUBTASKS_FILE, f"subtask {shown(name)[:100]!r}: {error.cause}"
        ) from error


def _exported(root: PackageRoot, names: Collection[str]) -> list[Subtask]:
    files = root.names_in("subtasks")
    check_size("subtasks/", len(files), 0)
    subtasks, count = [], 0
    for file in files:
        path = f"subtasks/{file}"
        stated = _ExportedSubtask.checked(read_object(root, path), root, path)
        check_size("subtasks/", 0, count := count + len(stated.testcases))
        listed = [shown(name).strip() for name in stated.testcases]
        tests = [name for name in listed if name in names]
        # CMS reads the list as a pattern, so juries drop a test by deleting only its files.
        absent = [_INPUT.format(name) for name in listed if name not in names]
        if absent and not tests:
            raise missing_test(absent[0])
        root.warn_of_unused(absent, f"is listed in {shown(path)} but is missing")
        subtasks.append(_subtask(shown(file.removesuffix(".json")), stated.score, tests))
    return subtasks


def _subtask(name: str, points: float, tests: Sequence[str]) -> Subtask:
    """Only its name tells the samples from secret tests that are worth nothing."""
    word = name.lower().lstrip("0123456789-_")
    return Subtask(name, points, tests, is_samples=not points and word in ("sample", "samples"))
