"""Loading a Polygon package."""

import re
from collections.abc import Sequence
from itertools import takewhile
from xml.etree.ElementTree import Element

from judgeline.errors import PackageError
from judgeline.formats.limits import MAX_TESTS, check_test_count, output_limit_bytes
from judgeline.formats.plan import RUN_GENERATE
from judgeline.formats.polygon.document import (
    FILE,
    attribute,
    child,
    flag,
    mistake,
    read_document,
    refuse_unread,
    text_of,
    whole_number,
)
from judgeline.formats.polygon.programs import PolygonPrograms
from judgeline.formats.polygon.scoring import read_scoring
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import blaming
from judgeline.model.evaluation import (
    Checker,
    Compare,
    Evaluation,
    Interactor,
    JuryProgram,
    JuryProtocol,
    Tokens,
)
from judgeline.model.files import Blob
from judgeline.model.limits import Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import Example, Problem, Test, Visibility
from judgeline.model.submission_spec import ProgramSpec
from judgeline.model.verdict import EARLY_REFUSAL_FIRST, LIMITS_FIRST
from judgeline.toolchains.catalog import Catalog

_PATH_PATTERN = re.compile(r"[^%]*%(0\d)?d[^%]*")
_NOT_GENERATED = (
    "is missing. Polygon's standard package leaves out generated tests and all answers. "
    f"{RUN_GENERATE}. Or create a full package in Polygon, and download the one for Linux"
)

_EXAMPLE_INPUT = re.compile(r"example\.[0-9]{1,9}")


def load_polygon(root: PackageRoot, catalog: Catalog) -> Package:
    document = read_document(root)
    refuse_unread(root, document)
    with blaming(FILE):
        programs = PolygonPrograms(root, document, catalog)
        return Package(
            type="standard-io@1",
            name=_name(document) or root.name,
            phases=(Phase(problem=_problem(root, child(document, "judging"), programs)),),
            solutions=programs.solutions(),
            input_validators=programs.validators(_validator_calls(document)),
        )


def _validator_calls(document: Element) -> list[tuple[int, tuple[str, ...]]]:
    tests = listed_tests(child(document, "judging/testset[@name='tests']"))
    groups = (attribute(row, "group") for row, _, _ in tests)
    return [
        (ordinal, ("--testset", "tests", *(("--group", group) if group else ())))
        for ordinal, group in enumerate(groups, start=1)
    ]


def _name(document: Element) -> str:
    names = document.findall("names/name[@language='english']") or document.findall("names/name")
    return shown(attribute(names[0], "value") if names else attribute(document, "short-name"))


def _problem(root: PackageRoot, judging: Element, programs: PolygonPrograms) -> Problem:
    testset = child(judging, "testset[@name='tests']")
    percentages = flag(judging, "treat-points-from-checker-as-percent")
    evaluation = _with_runs(_evaluation(root, programs, percentages), judging, programs)
    interactive = isinstance(evaluation, Interactor)
    tests = with_examples(root, _tests(root, testset), interactive=interactive)
    scoring, tests = read_scoring(testset, tests, percentages)
    spec = ProgramSpec(
        languages=tuple(family for code in programs.graders for family in code.languages),
        included=programs.graders,
        input_file=_file_name(judging, "input-file", "stdin"),
        output_file=_file_name(judging, "output-file", "stdout"),
    )
    if interactive and (spec.input_file or spec.output_file):
        raise mistake("an interactive problem cannot have an input-file or an output-file")
    return Problem(
        tests=tuple(tests),
        scoring=scoring,
        evaluation=evaluation,
        limits=Limits(
            time_ms=whole_number(testset, "time-limit"),
            memory_bytes=whole_number(testset, "memory-limit"),
            output_bytes=output_limit_bytes(tests),
        ),
        takes=spec,
        precedence=EARLY_REFUSAL_FIRST if interactive else LIMITS_FIRST,
    )


def _file_name(judging: Element, key: str, stream: str) -> str | None:
    name = attribute(judging, key)
    return None if name in ("", stream) else name


def _evaluation(root: PackageRoot, programs: PolygonPrograms, percentages: bool) -> Evaluation:
    def jury(role: str) -> JuryProgram | None:
        if (program := programs.jury_program(role)) is None:
            return None
        return JuryProgram(
            program=program,
            protocol=JuryProtocol.TESTLIB,
            points_are_fractions=percentages,
            full_points=100 if percentages else 1,
            full_partial_score=_full_partial_score(root.blobs.read(program.files[0].blob)),
        )

    checker, interactor = jury("checker"), jury("interactor")
    if interactor:
        return Interactor(program=interactor, checker=checker)
    if checker:
        return Checker(programs=(checker,))
    for folder in ("", "files/"):
        for name in root.names_in(folder):
            if name.partition(".")[0] in ("check", "checker"):
                raise mistake(f"<assets> names no <checker>; name {folder}{name}, or remove it")
    root.warn(FILE, "names no checker, so output is compared token by token")
    return Compare(rule=Tokens())


def _with_runs(evaluation: Evaluation, judging: Element, programs: PolygonPrograms) -> Evaluation:
    """In a run-twice problem, the interactor of the first run writes the input of the second."""
    count, interactive_runs = attribute(judging, "run-count") or "1", programs.interactive_runs()
    if count == "1":
        return evaluation
    if count != "2":
        way_out = "convert the problem to a multi-pass Kattis package"
        raise mistake(f"run-count is {count}, but at most 2 runs are supported; {way_out}")
    if not isinstance(evaluation, Interactor) or interactive_runs not in ({"1"}, {"1", "2"}):
        raise mistake(
            "run-count is 2, but no <interactor> serves the first run; "
            "add one that writes the input of the second"
        )
    if "2" in interactive_runs:
        return evaluation.replace(second_run="interactive")
    if evaluation.checker is None:
        raise mistake("run-count is 2, but <assets> names no <checker> for the second run's output")
    return evaluation.replace(second_run="plain")


def _full_partial_score(source: bytes) -> int:
    """Guess the scale of `_pc`, which testlib does not fix.

    Most checkers use a percentage, and Codeforces counts to 200.
    """
    arguments = re.findall(rb"\b_pc\s*\(([^,;]{1,200})", source)
    numbers = (int(found) for each in arguments for found in re.findall(rb"\b\d{3}\b", each))
    return 200 if any(100 < number <= 200 for number in numbers) else 100


def listed_tests(testset: Element) -> list[tuple[Element, str, str]]:
    """Return each test's element, and the paths of its input and its answer."""
    count, rows = whole_number(testset, "test-count"), testset.findall("tests/test")
    check_test_count(count, FILE)
    if rows and len(rows) != count:
        raise mistake(f"<test-count> is {count}, but {len(rows)} tests are listed")
    inputs = _pattern(testset, "input-path-pattern")
    answers = _pattern(testset, "answer-path-pattern")
    numbered = enumerate(rows or [Element("test")] * count, start=1)
    return [(row, inputs % ordinal, answers % ordinal) for ordinal, row in numbered]


def name_of_test(input_path: str) -> str:
    return shown(input_path.rpartition("/")[2])


def _tests(root: PackageRoot, testset: Element) -> list[Test]:
    def data(path: str) -> Blob:
        if not root.is_file(path):
            raise PackageError(shown(path), _NOT_GENERATED)
        return root.blob(path)

    listed, inputs = listed_tests(testset), _pattern(testset, "input-path-pattern")
    beyond = takewhile(root.leads_inside, (inputs % n for n in range(len(listed) + 1, MAX_TESTS)))
    root.warn_of_unused(list(beyond), f"lies beyond the {len(listed)} tests that {FILE} gives")
    return [
        Test(
            name=name_of_test(input),
            visibility=Visibility.VISIBLE if flag(row, "sample") else Visibility.SECRET,
            input=data(input),
            answer=data(answer),
        )
        for row, input, answer in listed
    ]


def _pattern(testset: Element, tag: str) -> str:
    pattern = text_of(testset, tag)
    if not _PATH_PATTERN.fullmatch(pattern):
        raise mistake(f"<{tag}> must hold one number, as tests/%02d does, not {pattern!r}")
    return pattern


def with_examples(root: PackageRoot, tests: Sequence[Test], *, interactive: bool) -> list[Test]:
    """Give each sample the statement's example, which may differ from its test.

    The statement has one example for each sample, in the same order.
    """
    examples = _examples(root)
    samples = [n for n, test in enumerate(tests) if test.visibility is Visibility.VISIBLE]
    shown = list(tests)
    if examples and len(examples) != len(samples):
        # Nothing tells which sample has its data replaced, so none may show it.
        examples = [Example()] * len(samples)
    for place, example in zip(samples, examples, strict=False):
        test = tests[place]
        if interactive or example != Example(input=test.input, output=test.answer):
            shown[place] = test.replace(example=example)
    return shown


def _examples(root: PackageRoot) -> list[Example]:
    for parent in ("statement-sections", "statements"):
        for language in sorted(root.names_in(parent), key=lambda name: name != "english"):
            names = root.names_in(folder := f"{parent}/{language}")
            if inputs := sorted(filter(_EXAMPLE_INPUT.fullmatch, names), key=lambda n: (len(n), n)):
                return [
                    Example(
                        input=root.blob(f"{folder}/{name}"),
                        output=root.blob(f"{folder}/{name}.a") if f"{name}.a" in names else None,
                    )
                    for name in inputs
                ]
    return []
