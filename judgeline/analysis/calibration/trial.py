"""A trial: judge a package's model solutions, one test at a time, and say what they cost."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter

from judgeline.analysis.background_job import BackgroundJob, TaskContext
from judgeline.analysis.calibration.report import ModelRun, TrialReport, trial_report
from judgeline.analysis.calibration.time_limit import TIMING_LIMIT_MS
from judgeline.analysis.expectations import unmet_parts
from judgeline.evaluation.runnable import build_entry
from judgeline.evaluation.steps import run_steps
from judgeline.files.blobs import blobs_in
from judgeline.model.base import Frozen
from judgeline.model.files import Blob
from judgeline.model.outcome import Fault, Grade, Step, TestOutcome
from judgeline.model.package import Package
from judgeline.model.program import Program, Rejection, Submission
from judgeline.model.result import Result, Status
from judgeline.model.solutions import JurySolution
from judgeline.model.submission_spec import AnswersSpec
from judgeline.model.verdict import Verdict
from judgeline.policy.admit import admit
from judgeline.policy.dictionary import Dictionary
from judgeline.scoring.advance import Run, advance
from judgeline.scoring.results import rejected
from judgeline.toolchains.catalog import Catalog

MEASURED_TYPE = "standard-io@1"
_STEPS_IN_A_TASK = 64
_WITHOUT_EXCERPTS = dict.fromkeys(("input", "expected", "output", "stderr"), "")


@dataclass(frozen=True)
class Candidate:
    """A model solution on one runtime. The faster runtime is tried only if the first one fails."""

    solution: JurySolution
    program: Program


@dataclass(frozen=True)
class RunModel:
    candidate: int
    steps: tuple[Step, ...]


class ModelOutcome(Frozen):
    candidate: int
    outcome: TestOutcome | Grade | Rejection


def trial_refusal(package: Package) -> TrialReport | None:
    if package.type != MEASURED_TYPE:
        detail = f"A trial measures only {MEASURED_TYPE}, and this problem is {package.type}."
        return TrialReport.refused("unsupported_type", detail)
    if isinstance(package.problem.takes, AnswersSpec):
        detail = "A trial measures programs, and this problem takes answers."
        return TrialReport.refused("unsupported_type", detail)
    models = _models(package)
    if not models:
        detail = "The package has no model solution, nor any other that it expects to be accepted."
        return TrialReport.refused("no_model", detail)
    unusable = [model for model in models if model.program is None]
    # Real contests ship solutions in many languages. One that we lack is no fault of the package.
    broken = [model for model in models if model.is_broken]
    if broken or unusable == models:
        first = (broken or unusable)[0]
        detail = f"The model solution {first.path} cannot be run: {first.skip_reason}."
        return TrialReport.refused("no_model", detail)
    return None


class Trial(BackgroundJob[RunModel, ModelOutcome, TrialReport]):
    report = TrialReport
    findings = TypeAdapter(list[ModelOutcome])

    def __init__(self, package: Package, catalog: Catalog) -> None:
        self._package, self._catalog = package, catalog
        self._problem = problem = package.problem
        if package.time_limit_rule:
            self._problem = problem.replace(limits=problem.limits.replace(time_ms=TIMING_LIMIT_MS))
        self._candidates = [
            Candidate(model, program)
            for model in _models(package)
            for program in (model.program, model.faster_program)
            if program
        ]

    @property
    def toolchains(self) -> tuple[str, ...]:
        programs = [candidate.program for candidate in self._candidates]
        programs += (jury.program for jury in self._problem.jury_programs)
        return tuple(sorted({program.language for program in programs}))

    def plan(self, findings: Sequence[ModelOutcome]) -> RunModel | TrialReport:
        if refusal := trial_refusal(self._package):
            return refusal
        for place in range(findings[-1].candidate if findings else 0, len(self._candidates)):
            if self._is_second_try(place) and self._passed(place - 1, findings):
                continue
            progress = self._progress(place, findings)
            if isinstance(progress, Run):
                return RunModel(place, progress.steps[:_STEPS_IN_A_TASK])
            if not self._passed(place, findings) and not self._is_second_try(place + 1):
                return _failure(self._candidates[place], progress)
        runs = [
            ModelRun(candidate.solution.path, candidate.program.language, result)
            for place, candidate in enumerate(self._candidates)
            if (result := self._passed(place, findings))
        ]
        skipped = (
            f"{model.path}: is not measured: {model.skip_reason}."
            for model in _models(self._package)
            if model.program is None
        )
        return trial_report(self._problem, self._package.calibration, runs, skipped)

    def blobs_for(self, task: RunModel) -> set[Blob]:
        tests = [self._problem.test(step) for step in task.steps if isinstance(step, int)]
        program = self._candidates[task.candidate].program
        return set(blobs_in([program, tests, self._problem.jury_programs]))

    def perform(self, task: RunModel, context: TaskContext) -> Iterator[ModelOutcome]:
        program, builder = self._candidates[task.candidate].program, context.builder
        build = partial(builder.build, interrupt=context.interrupt, core=context.core)
        built = self._violation(program, context) or build_entry(self._problem, program, build)
        if isinstance(built, Rejection):
            yield ModelOutcome(candidate=task.candidate, outcome=built)
            return
        outcomes = run_steps(
            self._problem,
            built,
            task.steps,
            builder,
            core=context.core,
            interrupt=context.interrupt,
        )
        with closing(outcomes):
            for outcome in outcomes:
                if isinstance(outcome, Fault):
                    raise outcome.as_error()
                if isinstance(outcome, TestOutcome):
                    outcome = outcome.replace(**_WITHOUT_EXCERPTS)
                yield ModelOutcome(candidate=task.candidate, outcome=outcome)
                if isinstance(outcome, Grade) or outcome.verdict is not Verdict.ACCEPTED:
                    return

    def describe(self, task: RunModel) -> str:
        return f"Running {self._candidates[task.candidate].solution.path}"

    def _violation(self, program: Program, context: TaskContext) -> Rejection | None:
        """Check the model against the policy.

        A model that no participant could send would give limits that none can meet.
        """
        if len(program.files) > 1:
            return None
        file = program.files[0]
        upload = Submission(content=file.blob, language=program.language, file_name=file.name)
        dictionary = Dictionary.load(context.builder.settings.policy_file)
        entry = admit(self._problem, upload, self._catalog, context.builder.blobs, dictionary)
        if isinstance(entry, Rejection) and entry.verdict is Verdict.POLICY_VIOLATION:
            return entry
        return None

    def _is_second_try(self, place: int) -> bool:
        candidates = self._candidates
        return 0 < place < len(candidates) and (
            candidates[place].solution is candidates[place - 1].solution
        )

    def _progress(self, place: int, findings: Sequence[ModelOutcome]) -> Run | Result:
        outcomes: dict[int | str, TestOutcome | Grade] = {}
        for outcome in (each.outcome for each in findings if each.candidate == place):
            if isinstance(outcome, Rejection):
                return rejected(self._problem, outcome)
            outcomes[outcome.key] = outcome
        language = self._catalog.get(self._candidates[place].program.language)
        decision = advance(self._problem, outcomes, language)
        return decision if isinstance(decision, Run) else decision.result

    def _passed(self, place: int, findings: Sequence[ModelOutcome]) -> Result | None:
        result = self._progress(place, findings)
        if isinstance(result, Run) or result.status is not Status.JUDGED or not result.tests:
            return None
        tests = {test.ordinal: test for test in result.tests}
        claims = self._candidates[place].solution.expectations
        has_full_score = bool(result.max_score) and result.score == result.max_score
        as_claimed = not any(
            fault for claim in claims for fault in unmet_parts(claim, result, tests)
        )
        return result if has_full_score or as_claimed else None


def _models(package: Package) -> list[JurySolution]:
    return [solution for solution in package.solutions if solution.must_pass]


def _failure(candidate: Candidate, result: Result) -> TrialReport:
    if result.status is not Status.JUDGED:
        return TrialReport.refused("no_tests", result.detail)
    blamed = (test.jury_message for test in result.tests if test.ordinal == result.failed_test)
    return TrialReport.failed(
        "model_failed",
        f"The model solution {candidate.solution.path} fails: {result.detail}",
        "\n".join(filter(None, (result.compile_log, *blamed))),
    )
