"""Judging a package's own solutions, to see whether we and its jury agree."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from judgeline.analysis.calibration.time_limit import derive
from judgeline.analysis.expectations import Tests, unmet_parts, unsettled
from judgeline.analysis.verify.caching_judge import CachingJudge, with_margin
from judgeline.analysis.verify.expected_answers import JSON_TYPES, try_expected_answers
from judgeline.analysis.verify.jury_check import check_jury
from judgeline.analysis.verify.side_by_side import side_by_side
from judgeline.analysis.verify.subtasks import SubtaskCheck
from judgeline.formats.limits import with_limits
from judgeline.judge import Judge
from judgeline.model.base import Frozen
from judgeline.model.limits import LONGEST_LIMIT_MS
from judgeline.model.package import Package
from judgeline.model.problem import Language, Problem
from judgeline.model.program import Program
from judgeline.model.result import Result, Status, TestResult
from judgeline.model.solutions import JurySolution
from judgeline.model.verdict import Verdict
from judgeline.testdata.validate import ValidatorCheck, validate_inputs

SKIPPED = "skipped"


class SolutionCheck(Frozen):
    path: str
    language: str | None = None
    expected: str
    verdict: str
    """A verdict, `skipped` or `infrastructure_failure`."""
    ok: bool | None
    """Whether the solution did as expected, or None if it was skipped."""
    detail: str = ""
    score: float | None = None
    max_score: float | None = None
    time_ms: int | None = None
    """The time of the test that came closest to its limit, or went furthest beyond it."""
    time_limit_ms: int | None = None
    """The time limit of that same test."""
    stopped: bool = False
    """Whether that run was cut short, so that it needs more than `time_ms`."""


class Verification(Frozen):
    name: str
    time_limit_ms: int | None
    """A problem that takes answers has no time limit."""
    time_limit_derived: bool
    validators: tuple[ValidatorCheck, ...]
    solutions: tuple[SolutionCheck, ...]
    warnings: tuple[str, ...]


def verify(
    package: Package,
    judge: Judge,
    on_progress: Callable[[str], None] = lambda _: None,
    on_check: Callable[[SolutionCheck], None] = lambda _: None,
    on_timing: Callable[[JurySolution], None] | None = None,
) -> Verification:
    """Validate the package's inputs, and compare each solution's result with what is expected.

    It raises `PackageError` if one of the package's own programs is broken, or no limit can be
    derived.
    """
    on_progress("Building the jury's programs")
    package = package.replace(warnings=(*package.warnings, *check_jury(package, judge)))
    validators = validate_inputs(package, judge, lambda progress: on_progress(str(progress)))
    is_derived = package.time_limit_rule is not None
    caching_judge = CachingJudge(judge)
    package = derive(package, judge, on_timing, afresh_by=caching_judge.judge_entry)

    def check(solution: JurySolution, slots: Callable[[], int]) -> SolutionCheck:
        on_progress(f"Judging {solution.path}")
        return _check(package, solution, replace(caching_judge, slots=slots), is_derived)

    # The longest runs start first, so that no slot is left waiting for them at the end.
    solutions = package.solutions
    order = sorted(range(len(solutions)), key=lambda n: not _must_be_too_slow(solutions[n]))
    made = side_by_side(judge, check, [solutions[n] for n in order], on_check)
    checks = [each for _, each in sorted(zip(order, made, strict=True))]
    if package.time_limit_ms is None:
        checks = [each.replace(time_limit_ms=None) for each in checks]
    warnings = package.warnings + try_expected_answers(package, judge)
    if package.type in JSON_TYPES:
        warnings += ("A JSON problem names no solutions. Try each with `judgeline judge`.",)
    elif all(each.ok is None for each in checks):
        warnings += ("The package has no solution that we can run, so nothing is verified.",)
    return Verification(
        name=package.name,
        time_limit_ms=package.time_limit_ms,
        time_limit_derived=is_derived,
        validators=validators,
        solutions=tuple(checks),
        warnings=warnings,
    )


def _check(
    package: Package, solution: JurySolution, judge: CachingJudge, limit_is_derived: bool
) -> SolutionCheck:
    if solution.program is None:
        return SolutionCheck(
            path=solution.path,
            expected=solution.expected,
            verdict=SKIPPED,
            ok=None,
            detail=solution.skip_reason,
        )
    if solution.subtask_claims:
        return _check_subtasks(package, solution, solution.program, judge)
    check, tests = _check_as(package, solution, solution.program, judge)
    # Two runtimes differ only in speed and in how deep they can recurse.
    suspect = {Verdict.TIME_LIMIT, Verdict.RUNTIME_ERROR} & {t.verdict for t in tests.values()}
    has_longer_limit = solution.program.language in package.problem.language_limits
    if not check.ok and solution.faster_program and (suspect or has_longer_limit):
        second, _ = _check_as(package, solution, solution.faster_program, judge)
        if second.ok:
            return second
    # A wrong solution need not reach its wrong answer within a limit that we derived ourselves.
    timed_out = Verdict.TIME_LIMIT in suspect
    if not check.ok and timed_out and limit_is_derived and not solution.is_timed:
        second, _ = _check_as(_with_extra_time(package), solution, solution.program, judge)
        if second.ok:
            detail = f"is as expected only with {package.time_safety_margin:g} times the time limit"
            return second.replace(detail=detail, time_limit_ms=check.time_limit_ms)
    return check


def _check_subtasks(
    package: Package, solution: JurySolution, program: Program, judge: CachingJudge
) -> SolutionCheck:
    problem, claims = package.problem_for_solutions, solution.subtask_claims
    checker = SubtaskCheck(problem, program, judge)
    if result := checker.decide(claims):
        said = (result.detail, result.private_detail, result.compile_log)
        return SolutionCheck(
            path=solution.path,
            language=program.language,
            expected=solution.expected,
            verdict=result.verdict or result.status,
            ok=False,
            detail="\n".join(filter(None, said)),
        )
    faults = list(filter(None, map(checker.unmet, claims)))
    check = SolutionCheck(
        path=solution.path,
        language=program.language,
        expected=solution.expected,
        verdict=checker.verdict(claims),
        ok=not faults,
        detail="; ".join(faults),
        score=checker.score(),
        max_score=problem.scoring.max_score,
    )
    return _with_slowest(check, problem, judge.toolchain_of(program), checker.tests)


def _with_extra_time(package: Package) -> Package:
    time_ms = round(package.problem.limits.time_ms * package.time_safety_margin)
    return with_limits(package, min(time_ms, LONGEST_LIMIT_MS))


def _check_as(
    package: Package, solution: JurySolution, program: Program, judge: CachingJudge
) -> tuple[SolutionCheck, Tests]:
    problem, claims = package.problem_for_solutions, solution.expectations
    is_too_slow = _must_be_too_slow(solution)
    margin = package.time_safety_margin if is_too_slow else 1
    result = latest = judge.judge_entry(problem, program, margin=margin)
    tests = {test.ordinal: test for test in result.tests}
    while latest.status is Status.JUDGED and (
        more := next(filter(None, (unsettled(c, tests, len(problem.tests)) for c in claims)), None)
    ):
        latest = judge.judge_entry(problem.excerpt(more, stop_on_failure=True), program)
        tests |= _by_ordinal(latest, more)
        if not latest.tests:
            break
    check = SolutionCheck(
        path=solution.path,
        language=program.language,
        expected=solution.expected,
        verdict=latest.status,
        ok=False,
        detail=" ".join(filter(None, (latest.detail, latest.private_detail))),
    )
    if latest.status is not Status.JUDGED:
        return check, tests
    faults = dict.fromkeys(fault for c in claims for fault in unmet_parts(c, result, tests))
    check = check.replace(
        verdict=result.verdict,
        ok=not faults,
        detail="\n".join(["; ".join(faults), result.compile_log * (not tests)]).strip()
        if faults
        else "",
        score=result.score,
        max_score=result.max_score,
    )
    timed = _given_more_time(problem, program, tests, margin, judge) if is_too_slow else tests
    return _with_slowest(check, problem, judge.toolchain_of(program), timed), tests


def _must_be_too_slow(solution: JurySolution) -> bool:
    wanted = (set(each) for c in solution.expectations for each in (c.required, c.overall))
    return any(each - {Verdict.OUTPUT_LIMIT} == {Verdict.TIME_LIMIT} for each in wanted)


def _given_more_time(
    problem: Problem, program: Program, tests: Tests, margin: float, judge: CachingJudge
) -> Tests:
    """See by how much a solution is too slow: go on from where it timed out, with the margin."""
    if not (timed_out := [n for n, test in tests.items() if test.verdict == Verdict.TIME_LIMIT]):
        return tests
    ordinals = timed_out + [n for n in range(1, len(problem.tests) + 1) if n not in tests]
    toolchain = judge.toolchain_of(program)
    roomy = with_margin(problem.excerpt(ordinals, stop_on_failure=True), toolchain, margin)
    return {**tests, **_by_ordinal(judge.judge_entry(roomy, program), ordinals)}


def _with_slowest(
    check: SolutionCheck, problem: Problem, toolchain: Language, tests: Tests
) -> SolutionCheck:
    def limit_ms(ordinal: int) -> int:
        return problem.limits_for(problem.test(ordinal), toolchain).time_ms

    if not tests:
        return check
    slowest = max(tests, key=lambda n: (tests[n].time_ms or 0) / limit_ms(n))
    return check.replace(
        time_ms=tests[slowest].time_ms,
        time_limit_ms=limit_ms(slowest),
        stopped=tests[slowest].verdict == Verdict.TIME_LIMIT,
    )


def _by_ordinal(result: Result, ordinals: Sequence[int]) -> dict[int, TestResult]:
    """Return an excerpt's test results by their ordinals in the whole problem."""
    return {ordinals[test.ordinal - 1]: test for test in result.tests}
