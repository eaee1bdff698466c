"""How a judging ended."""

from enum import StrEnum

from pydantic import Field

from judgeline.model.base import Frozen, Numerous
from judgeline.model.problem import Visibility

BUILD_TIME_LIMIT = "build_time_limit"
"""The `cause` of a compilation error whose build passed its time limit."""


class Status(StrEnum):
    JUDGED = "judged"
    INFRASTRUCTURE_FAILURE = "infrastructure_failure"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"


def _absent(value: object) -> bool:
    return value is None


class TestResult(Numerous):
    """One test's result. A field that the reader may not see is left out of the JSON."""

    ordinal: int
    passed: bool
    name: str | None = Field(default=None, exclude_if=_absent)
    group: str | None = Field(default=None, exclude_if=_absent)
    visibility: Visibility | None = Field(default=None, exclude_if=_absent)
    verdict: str | None = Field(default=None, exclude_if=_absent)
    score: float | None = Field(default=None, exclude_if=_absent)
    max_score: float | None = Field(default=None, exclude_if=_absent)
    time_ms: int | None = Field(default=None, exclude_if=_absent)
    memory_bytes: int | None = Field(default=None, exclude_if=_absent)
    message: str | None = Field(default=None, exclude_if=_absent)
    comment: str | None = Field(default=None, exclude_if=_absent)
    """The `message` of a secret test, if a checker or interactor wrote it.

    Only operators see it.
    """
    jury_message: str | None = Field(default=None, exclude_if=_absent)
    input: str | None = Field(default=None, exclude_if=_absent)
    expected: str | None = Field(default=None, exclude_if=_absent)
    output: str | None = Field(default=None, exclude_if=_absent)
    stderr: str | None = Field(default=None, exclude_if=_absent)
    stdout: str | None = Field(default=None, exclude_if=_absent)
    """What a function printed. Its `output` is its result."""
    flagged: bool | None = Field(default=None, exclude_if=_absent)
    """This is true for a seed whose tester gave no score.

    An operator decides whether its -1 stands.
    """


class GroupResult(Frozen):
    name: str
    verdict: str | None
    """The verdict is None for a group that was not run."""
    score: float
    max_score: float | None


class Result(Frozen):
    status: Status
    verdict: str | None = None
    """The verdict is any string, so that a problem type can bring verdicts of its own."""
    detail: str = ""
    score: float | None = None
    max_score: float | None = None
    time_ms: int | None = None
    memory_bytes: int | None = None
    problem_version: int | None = None
    compile_log: str = ""
    groups: tuple[GroupResult, ...] = ()
    tests: tuple[TestResult, ...] = ()
    test_count: int | None = None
    """The number of the problem's tests, whether they were run or not."""
    failed_test: int | None = None
    """The ordinal of the test that `detail` speaks of."""
    isolation: str | None = None
    cause: str | None = None
    """A fixed word for the kind of infrastructure failure.

    Beside a verdict, it is the more exact verdict that the problem's type lacks. Beside
    `compilation_error`, it is `build_time_limit` if the build took too long. A result that release
    0.1.0 stored says these only in `detail`.
    """
    private_detail: str | None = Field(default=None, exclude_if=_absent)
    """For operators only: it may quote tests and jury programs."""
