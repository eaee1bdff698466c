"""Trials and complexity estimates from start to end, on a `Judge` in this process."""

from collections.abc import Callable

from judgeline.analysis.complexity import Analysis, lacks_generator, not_accepted
from judgeline.analysis.complexity_report import ComplexityReport
from judgeline.analysis.study import Bench, carry_out
from judgeline.analysis.trial import Trial
from judgeline.analysis.trial_report import TrialReport
from judgeline.evaluation.runnable import build_entry
from judgeline.judge import Judge
from judgeline.model.package import Package
from judgeline.model.program import Executable, Program, Runnable, Submission
from judgeline.model.result import Status
from judgeline.policy.admit import admit
from judgeline.policy.dictionary import Dictionary
from judgeline.scoring.view import participant_view

OnProgress = Callable[[str], None]


def run_trial(
    package: Package, judge: Judge, on_progress: OnProgress = lambda _: None
) -> TrialReport:
    return carry_out(Trial(package, judge.catalog), _bench(judge), on_progress)


def estimate_complexity(
    package: Package, submission: Submission, judge: Judge, on_progress: OnProgress = lambda _: None
) -> ComplexityReport:
    """Judges the submission first, since only an accepted one is analysed."""
    if refusal := lacks_generator(package):
        return refusal
    on_progress("Judging...")
    problem = package.problem
    result = judge.judge(problem, submission)
    if result.status is Status.INFRASTRUCTURE_FAILURE:
        private = result.private_detail or ""
        return ComplexityReport.failed(result.cause or "", result.detail, private)
    if refusal := not_accepted(result.status, result.verdict):
        why = participant_view(result, problem.feedback).detail
        return refusal.replace(detail=f"{refusal.detail} {why}".strip())
    program = admit(problem, submission, judge.catalog, judge.blobs, Dictionary.load())
    assert isinstance(program, Program) and package.generator
    built = build_entry(problem, program, judge.workshop.build)
    assert isinstance(built, Runnable) and isinstance(built.entry, Executable)
    return carry_out(Analysis(problem, package.generator, built.entry), _bench(judge), on_progress)


def _bench(judge: Judge) -> Bench:
    return Bench(judge.workshop, judge.cores[0])
