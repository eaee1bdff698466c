"""The one shape that every package format loads into."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from typing import Protocol, Self

from pydantic import Field, model_validator

from judgeline.model.base import Frozen, Numerous, is_unset
from judgeline.model.evaluation import (
    Checker,
    Communication,
    Comparison,
    Evaluation,
    Interactor,
    JuryProgram,
    jury_programs_of,
)
from judgeline.model.files import Blob, File
from judgeline.model.groups import Group
from judgeline.model.limits import LimitOverride, LimitRange, Limits
from judgeline.model.submission_spec import ProgramSpec, SubmissionSpec
from judgeline.model.verdict import LIMITS_FIRST, Precedence


class Visibility(StrEnum):
    VISIBLE = "visible"
    SECRET = "secret"
    HIDDEN = "hidden"


class Feedback(StrEnum):
    """How much a result shows. Each level shows all that the ones before it do."""

    VERDICT = "verdict"
    GROUPS = "groups"
    TESTS = "tests"
    MEASUREMENTS = "measurements"
    COMMENTS = "comments"

    def includes(self, other: "Feedback") -> bool:
        levels = list(Feedback)
        return levels.index(self) >= levels.index(other)


class JuryScore(StrEnum):
    """What it means when a jury program does, or does not, score a test that it accepts."""

    OPTIONAL = "optional"
    REQUIRED = "required"
    FORBIDDEN = "forbidden"
    IGNORED = "ignored"
    EVEN_ON_FAILURE = "even_on_failure"
    """A score is required, and it also replaces the `failure_score` of a test that fails."""


class Example(Frozen):
    """What participants are shown of a test."""

    input: Blob | None = None
    output: Blob | None = None


class Test(Numerous):
    name: str
    visibility: Visibility = Visibility.SECRET
    input: Blob | None = None
    answer: Blob | None = None
    example: Example | None = None
    """This is shown in place of the input and the answer, which then stay secret."""
    shown_on_failure: bool = False
    """Whether a secret test becomes visible to a submission that fails it."""
    hint: str = ""
    """The hint is shown to a submission that fails the test, if it may see the test."""
    seed: str | None = Field(default=None, pattern=r"^[0-9]{1,19}$")
    """The seed for a tester. It is text, because many readers of JSON round a number above 2^53."""
    max_score: float | None = 1
    """What passing earns, unless a jury program says otherwise.

    None means that there is no ceiling.
    """
    failure_score: float = 0
    jury_score: JuryScore = JuryScore.OPTIONAL
    threshold: float | None = Field(default=None, exclude_if=is_unset)
    """If it is set, the jury's outcome is a cost, and the test passes in full up to this one."""
    limits: LimitOverride | None = None
    comparison: Comparison | None = None
    """This replaces the rule of a `Compare` evaluation for this test."""
    arguments: tuple[str, ...] = ()
    files: tuple[File, ...] = ()
    """These files are placed in the submission's working folder."""
    jury_arguments: tuple[str, ...] = ()
    jury_environment: dict[str, str] = Field(default_factory=dict)
    same_as: int | None = None
    """An earlier duplicate, whose run serves this test too if their limits are equal."""


class Language(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def family(self) -> str: ...


class Problem(Frozen):
    tests: tuple[Test, ...]
    """A test's ordinal is its place here, counted from 1."""
    scoring: Group
    evaluation: Evaluation
    limits: Limits
    language_limits: dict[str, LimitOverride] = Field(default_factory=dict)
    """Limits for some languages, by family or toolchain id."""
    limit_range: LimitRange | None = None
    """What an assignment or an operator may set the limits to."""
    takes: SubmissionSpec = ProgramSpec()
    precedence: Precedence = LIMITS_FIRST
    feedback: Feedback = Feedback.TESTS
    visible_excerpt_bytes: int = 4000
    """How much of a visible test's input, answer and output a result keeps."""
    captured_bytes: int | None = Field(default=None, exclude_if=is_unset)
    """If it is set, each outcome has a `Capture` with this much of stdout and of stderr."""
    skip_reason: str = "The problem has no tests."
    """What the result says when there is nothing to run."""

    @model_validator(mode="after")
    def _tree_covers_the_tests(self) -> Self:
        if sorted(self.scoring.ordinals()) != list(range(1, len(self.tests) + 1)):
            raise ValueError("every test must stand in exactly one group")
        earlier: dict[str, Group] = {}
        for group in self.scoring.walk():
            if group.name in earlier:
                raise ValueError(f"two groups are named {group.name!r}")
            for name in group.requires:
                if name not in earlier or any(below is group for below in earlier[name].walk()):
                    raise ValueError(
                        f"group {group.name!r} requires {name!r}, which is not an earlier group"
                    )
            earlier[group.name] = group
        return self

    def test(self, ordinal: int) -> Test:
        return self.tests[ordinal - 1]

    @property
    def withholds_test_files(self) -> bool:
        """Whether test files are never shown.

        The files of an interactor, a manager or a multi-pass checker are its own.
        """
        evaluation = self.evaluation
        is_multi_pass = isinstance(evaluation, Checker) and evaluation.max_passes > 1
        return is_multi_pass or isinstance(evaluation, Interactor | Communication)

    def example_of(self, test: Test) -> Example:
        if test.example or self.withholds_test_files:
            return test.example or Example()
        return Example(input=test.input, output=test.answer)

    def limits_for(self, test: Test, toolchain: Language) -> Limits:
        return (
            self.limits.overridden_by(self.language_limits.get(toolchain.family))
            .overridden_by(self.language_limits.get(toolchain.id))
            .overridden_by(test.limits)
        )

    def excerpt(self, ordinals: Sequence[int], *, stop_on_failure: bool) -> Self:
        """Return a problem with only these tests, in this order, and without the scoring rules."""
        tests = []
        first_by_original: dict[int, int] = {}
        for place, ordinal in enumerate(ordinals, start=1):
            test = self.test(ordinal)
            first = first_by_original.setdefault(test.same_as or ordinal, place)
            same_as = None if first == place else first
            tests.append(test.replace(same_as=same_as, jury_score=JuryScore.IGNORED))
        children = tuple(range(1, len(tests) + 1))
        root = Group(
            name="tests", children=children, max_score=None, stop_on_failure=stop_on_failure
        )
        return self.replace(tests=tests, scoring=root)

    @cached_property
    def stopping_tests(self) -> frozenset[int]:
        """The tests whose failure may make later steps needless."""
        required = {name for group in self.scoring.walk() for name in group.requires}
        stopping: set[int] = set()
        for group in self.scoring.walk():
            if group.name in required:
                stopping.update(group.ordinals())
            elif group.stop_on_failure:
                for child in group.children[:-1]:
                    if isinstance(child, int):
                        stopping.add(child)
                    elif child.counts:
                        stopping.update(child.ordinals())
        for ordinal in range(len(self.tests), 0, -1):
            if ordinal in stopping and (original := self.test(ordinal).same_as):
                stopping.add(original)
        return frozenset(stopping)

    @cached_property
    def jury_programs(self) -> tuple[JuryProgram, ...]:
        graders = (group.grader.program for group in self.scoring.walk() if group.grader)
        return tuple(dict.fromkeys((*jury_programs_of(self.evaluation), *graders)))
