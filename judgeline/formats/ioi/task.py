"""What the formats have in common: a task as CMS knows it, and the `Package` that it becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from judgeline.formats.ioi.programs import MACROS, IoiPrograms
from judgeline.formats.ioi.scoring import Scoring
from judgeline.formats.limits import output_limit_bytes
from judgeline.formats.root import shown
from judgeline.model.base import GIB, MIB
from judgeline.model.evaluation import Checker, Communication, Compare, JuryProgram, TokenLines
from judgeline.model.limits import LONGEST_LIMIT_MS, MAX_OUTPUT_BYTES, Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import Feedback, Problem, Test
from judgeline.model.solutions import JurySolution, SubtaskClaim
from judgeline.model.submission_spec import AnswersSpec, IncludedCode, ProgramSpec

Seconds = Annotated[float, Field(ge=0.001, le=LONGEST_LIMIT_MS / 1000)]
Mebibytes = Annotated[float, Field(ge=1, le=64 * GIB // MIB)]
Points = Annotated[float, Field(ge=0, le=1e9)]
Decimals = Annotated[int, Field(ge=0, le=9)]
TaskName = Annotated[str, Field(pattern=r"^[^/\x00-\x1f]{1,200}$")]
FeedbackLevel = Literal["full", "restricted", "oi_restricted"]

PLATFORMS_KEYS = frozenset(
    {"score_mode", "max_submission_number", "max_user_test_number"}
    | {"min_submission_interval", "min_user_test_interval"}
)
"""These speak of a member's several submissions, which is for the platform to rule on."""

_FEEDBACK = {
    "full": Feedback.COMMENTS,
    "restricted": Feedback.TESTS,
    "oi_restricted": Feedback.GROUPS,
}
_UNSTATED_TIME_S = 60
UNSTATED_MEMORY_BYTES = 2 * GIB


@dataclass(frozen=True, kw_only=True)
class Task:
    programs: IoiPrograms
    title: str
    time_limit_s: float | None
    memory_bytes: int | None
    tests: Mapping[str, Test]
    scoring: Scoring
    graders: tuple[IncludedCode, ...]
    checker: JuryProgram | None
    communication: Communication | None = None
    takes_answers: bool = False
    two_steps: bool = False
    input_file: str = ""
    output_file: str = ""
    feedback_level: FeedbackLevel = "restricted"

    @cached_property
    def spec(self) -> ProgramSpec:
        return ProgramSpec(
            languages=tuple(family for code in self.graders for family in code.languages),
            included=self.graders,
            macros=MACROS,
            two_steps=self.two_steps,
            input_file=self.input_file or None,
            output_file=self.output_file or None,
        )

    @cached_property
    def problem(self) -> Problem:
        # A grader's secrets stand in the samples' files too, and in what the program then prints.
        shows_samples = not (self.graders or self.communication or self.takes_answers)
        tree, tests = self.scoring.tree(self.tests, shows_samples=shows_samples)
        answers = AnswersSpec(file_names=("output_{name}.txt", "output{number}.txt"))
        return Problem(
            tests=tuple(tests),
            scoring=tree,
            evaluation=self._evaluation(),
            limits=self._limits(),
            takes=answers if self.takes_answers else self.spec,
            feedback=_FEEDBACK[self.feedback_level],
        )

    def solution(
        self,
        path: str,
        expected: str,
        claims: Sequence[SubtaskClaim] = (),
        recipe: str | None = None,
    ) -> JurySolution:
        """Return a solution of the jury's. Without claims, it must be accepted."""
        solution = JurySolution(path=shown(path), program=None, expected=shown(expected))
        if claims:
            solution = solution.replace(expectations=(), subtask_claims=claims)
        if not self.programs.root.leads_inside(path):
            self.programs.root.warn(path, "is listed as a solution, but is missing")
            return solution.replace(skip_reason="its file is missing")
        if (toolchain := self.programs.toolchain_of(path, recipe)) is None:
            return solution
        if not toolchain.is_allowed_by(self.spec):
            return solution.replace(skip_reason="we lack a grader for its language")
        return solution.replace(program=self.programs.solution(path, toolchain, self.spec))

    def package(self, solutions: Sequence[JurySolution]) -> Package:
        return Package(
            type="standard-io@1",
            name=shown(self.title).strip() or self.programs.root.name,
            phases=(Phase(problem=self.problem),),
            solutions=tuple(solutions),
            solution_spec=self.spec if self.takes_answers else None,
        )

    def _evaluation(self) -> Compare | Checker | Communication:
        if self.communication:
            return self.communication.replace(checker=self.checker)
        return Checker(programs=(self.checker,)) if self.checker else Compare(rule=TokenLines())

    def _limits(self) -> Limits:
        roomy_bytes = output_limit_bytes(self.tests.values())
        return Limits(
            time_ms=round((self.time_limit_s or _UNSTATED_TIME_S) * 1000),
            memory_bytes=self.memory_bytes or UNSTATED_MEMORY_BYTES,
            # CMS sets no limit on what a solution tells its manager, and we store none of it.
            output_bytes=MAX_OUTPUT_BYTES if self.communication else roomy_bytes,
        )


def unchecked(path: str, expected: str = "nothing") -> JurySolution:
    """Return a solution of which the package claims nothing that we know."""
    reason = "the package states no verdict for it"
    return JurySolution(
        path=shown(path),
        program=None,
        expected=shown(expected),
        expectations=(),
        skip_reason=reason,
    )
