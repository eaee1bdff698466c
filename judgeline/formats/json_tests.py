"""JSON problems: a list of tests, bare or inside an object that also sets limits.

The type is `function@1` if that object has a `function`, and `json-tests@1` otherwise.
"""

import math
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from judgeline.errors import PackageError
from judgeline.files.saved_text import clean_string
from judgeline.formats.json_checker import checker_from
from judgeline.formats.json_file import read_json
from judgeline.formats.json_signature import MetaData
from judgeline.formats.limits import MAX_TESTS
from judgeline.formats.root import MAX_SETTINGS_BYTES, PackageRoot, shown
from judgeline.formats.settings import LenientKeys
from judgeline.functions.values import Misfit, read_call, read_expected
from judgeline.model.base import MIB
from judgeline.model.evaluation import Compare, Evaluation, Order, Tokens, Trimmed, Values
from judgeline.model.groups import Group
from judgeline.model.limits import LimitRange, Limits
from judgeline.model.package import Generator, Package, Phase
from judgeline.model.problem import Feedback, Problem, Test, Visibility
from judgeline.model.signature import Signature
from judgeline.model.submission_spec import ProgramSpec
from judgeline.model.verdict import FOUR_VERDICTS, LIMITS_FIRST
from judgeline.toolchains.catalog import Catalog

MAX_FILE_BYTES = 64 * MIB
MIN_TIME_MS, MAX_TIME_MS = 100, 10_000
MIN_MEMORY_MIB, MAX_MEMORY_MIB = 32, 512
MAX_FUNCTION_SOURCE_BYTES = MIB
_CHECK = re.compile(r"\bcheck\b")


class _Mistake(Exception):
    pass


class _Compare(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    by: Literal["text", "tokens"] | None = None
    order: Order | None = None
    tolerance: float | None = Field(default=None, ge=0)


class _JsonTest(BaseModel):
    # A misspelt `hidden` would publish the test, so an unknown key here is an error.
    model_config = ConfigDict(strict=True, extra="forbid")

    input: str
    expected: str
    hidden: bool = False
    name: str | None = None
    points: float | None = Field(default=None, ge=0, le=1e9)

    @field_validator("input", "expected", mode="before")
    @classmethod
    def _is_text(cls, value: object) -> object:
        if not isinstance(value, str):
            raise ValueError(r'must be a string, with \n between lines, as in "[1, 2]\n3"')
        return value


class _JsonProblem(LenientKeys):
    UNUSED = frozenset({"slug", "difficulty", "statement", "starter_code"})

    tests: list[_JsonTest] = Field(max_length=MAX_TESTS)
    title: str | None = None
    time_limit_ms: int = Field(default=2000, ge=MIN_TIME_MS, le=MAX_TIME_MS)
    mem_limit_mb: int = Field(default=256, ge=MIN_MEMORY_MIB, le=MAX_MEMORY_MIB)
    languages: tuple[str, ...] | None = None
    function: MetaData | None = None
    compare: _Compare = _Compare()
    checker: str | None = None
    stop_at_first_failure: bool = True
    policy: bool = False
    feedback: Feedback = Feedback.TESTS
    complexity_generator: str | None = None
    expected_complexity: Literal["constant", "linear", "quadratic", "cubic"] | None = None


def holds_json_tests(root: PackageRoot, name: str) -> bool:
    """Tell JSON tests from another format's settings, which are short and list no tests."""
    try:
        document = read_json(root, name)
    except PackageError:
        return root.path(name).stat().st_size > MAX_SETTINGS_BYTES
    return isinstance(document, list) or (isinstance(document, dict) and "tests" in document)


def load_json_tests(root: PackageRoot, name: str, catalog: Catalog) -> Package:
    document = _read(root, name)
    try:
        problem = _problem(root, document, catalog)
        generator = _generator(root, document)
    except UnicodeEncodeError as error:
        raise PackageError(shown(name), "holds half of a surrogate pair") from error
    except _Mistake as mistake:
        raise PackageError(shown(name), shown(str(mistake))) from mistake
    return Package(
        type="function@1" if document.function else "json-tests@1",
        name=shown(document.title or "").strip() or root.name,
        phases=(Phase(problem=problem),),
        generator=generator,
    )


def _problem(root: PackageRoot, document: _JsonProblem, catalog: Catalog) -> Problem:
    signature = document.function.signature() if document.function else None
    takes = ProgramSpec(languages=_languages(document, catalog), dictionary=document.policy)
    if signature:
        takes = takes.replace(function=signature, max_source_bytes=MAX_FUNCTION_SOURCE_BYTES)
    tests = [_test(root, each, signature, n) for n, each in enumerate(document.tests, start=1)]
    scoring = Group.pass_fail("tests", len(tests))
    if points := _points(document):
        for place, worth in enumerate(points):
            tests[place] = tests[place].replace(max_score=worth)
        total = round(math.fsum(points), 9)
        scoring = Group(name=scoring.name, children=scoring.children, max_score=total)
    return Problem(
        tests=tuple(tests),
        scoring=scoring,
        evaluation=_evaluation(root, document),
        limits=Limits(time_ms=document.time_limit_ms, memory_bytes=document.mem_limit_mb * MIB),
        limit_range=LimitRange(
            time_ms=(MIN_TIME_MS, MAX_TIME_MS),
            memory_bytes=(MIN_MEMORY_MIB * MIB, MAX_MEMORY_MIB * MIB),
        ),
        takes=takes,
        feedback=document.feedback,
        precedence=LIMITS_FIRST if signature else FOUR_VERDICTS,
    )


def _languages(document: _JsonProblem, catalog: Catalog) -> tuple[str, ...]:
    for language in document.languages or ():
        if language not in catalog.ids_and_families:
            raise _Mistake(
                f"languages: {language!r} is unknown; `judgeline toolchains` lists the choices"
            )
        if document.function and not catalog.get(language).driver:
            raise _Mistake(f"languages: {language!r} has no driver for function problems")
    if not document.function:
        return ("python",) if document.languages is None else document.languages
    spec = ProgramSpec(dictionary=document.policy)
    driven = (t for t in map(catalog.get, catalog.ids) if t.driver and t.is_allowed_by(spec))
    names = (each.id if each.adds_libraries else each.family for each in driven)
    return document.languages or tuple(dict.fromkeys(names))


def _evaluation(root: PackageRoot, document: _JsonProblem) -> Evaluation:
    compare = document.compare
    if document.checker is not None:
        if compare.model_fields_set:
            raise _Mistake("compare: has no effect beside a checker; remove one of the two")
        if not _CHECK.search(document.checker):
            raise _Mistake("checker: must be Python source with check(input, output, expected)")
        return checker_from(clean_string(document.checker), root.blobs)
    if document.function:
        if compare.by:
            raise _Mistake("compare.by: is not for function problems, which compare values")
        return Compare(rule=Values(**compare.model_dump(exclude_none=True)))
    if compare.order:
        raise _Mistake("compare.order: is only for function problems; use a checker")
    if compare.tolerance is not None and compare.by == "text":
        raise _Mistake('compare.tolerance: needs "by": "tokens"')
    if compare.tolerance is None and compare.by != "tokens":
        return Compare(rule=Trimmed())
    tolerance = compare.tolerance
    return Compare(rule=Tokens(absolute_tolerance=tolerance, relative_tolerance=tolerance))


def _points(document: _JsonProblem) -> list[float]:
    """Return what each test is worth, or nothing if the problem is passed or failed as a whole."""
    stated = [test.points for test in document.tests if test.points is not None]
    if document.stop_at_first_failure:
        if stated:
            raise _Mistake('points: count only with "stop_at_first_failure": false')
        return []
    if not stated:
        return [100 / len(document.tests) for _ in document.tests]
    if len(stated) < len(document.tests):
        ordinal = next(n for n, test in enumerate(document.tests, start=1) if test.points is None)
        raise _Mistake(f"test {ordinal}: has no points; give them to every test, or to none")
    return stated


def _read(root: PackageRoot, name: str) -> _JsonProblem:
    data = read_json(root, name, MAX_FILE_BYTES)
    if not isinstance(data, list | dict):
        raise PackageError(shown(name), "must hold a list of tests, or an object with `tests`")
    if isinstance(data, dict) and data.get("metaData") and not data.get("function"):
        raise PackageError(shown(name), "metaData: call it `function`, to make a function problem")
    document = _JsonProblem.checked({"tests": data} if isinstance(data, list) else data, root, name)
    if document.function and "starter_code" in (document.model_extra or ()):
        root.warn(name, "starter_code is ignored; `judgeline starter` makes it from `function`")
    return document


def _test(root: PackageRoot, test: _JsonTest, signature: Signature | None, ordinal: int) -> Test:
    name = shown(test.name or "").strip()
    given, expected = clean_string(test.input), clean_string(test.expected)
    try:
        if signature:
            read_expected(signature, read_call(signature, given), expected)
    except Misfit as misfit:
        raise _Mistake(f"test {ordinal}{f' ({name[:60]})' * bool(name)}: {misfit}") from misfit
    return Test(
        name=name or str(ordinal),
        visibility=Visibility.HIDDEN if test.hidden else Visibility.VISIBLE,
        input=root.blobs.add_bytes(given),
        answer=root.blobs.add_bytes(expected),
    )


def _generator(root: PackageRoot, document: _JsonProblem) -> Generator | None:
    if not document.complexity_generator:
        return None
    return Generator(
        source=root.blobs.add_bytes(clean_string(document.complexity_generator)),
        expected_complexity=document.expected_complexity,
    )
