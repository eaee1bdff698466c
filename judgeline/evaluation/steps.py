"""Running tests and graders on one slot."""

import errno
from collections.abc import Callable, Generator, Sequence
from time import monotonic
from typing import TypeVar

from judgeline.build.builder import Builder
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.load import StallDetector
from judgeline.errors import HostError, InfrastructureError
from judgeline.evaluation.call import run_call
from judgeline.evaluation.case import Case
from judgeline.evaluation.checker import check_file, run_with_checker
from judgeline.evaluation.communication import run_with_manager
from judgeline.evaluation.compare import compare_file, run_with_comparison
from judgeline.evaluation.grader import grader_of, run_grader
from judgeline.evaluation.interaction import run_with_interactor
from judgeline.evaluation.jury import BrokenJury
from judgeline.evaluation.outputs import run_first_step
from judgeline.evaluation.slot import Slot
from judgeline.evaluation.tester.seed import run_seed
from judgeline.evaluation.verdict import (
    CaseRun,
    Judgement,
    failures_of,
    message_for,
    verdict_for,
    was_stalled,
    with_most_used,
)
from judgeline.files.blobs import blobs_in
from judgeline.files.text import readable
from judgeline.model.evaluation import (
    Checker,
    Communication,
    Compare,
    Interactor,
    JuryProtocol,
    Tester,
    jury_programs_of,
)
from judgeline.model.files import Blob
from judgeline.model.outcome import Fault, Outcome, Step, TestOutcome
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Runnable
from judgeline.model.verdict import Fact, Verdict

MAX_STALLED_RUNS = 3
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM)

_JuryEvaluation = TypeVar("_JuryEvaluation", Checker, Interactor)


def run_steps(
    problem: Problem,
    runnable: Runnable,
    steps: Sequence[Step],
    builder: Builder,
    *,
    core: int | None = None,
    extra_cores: tuple[int, ...] = (),
    interrupt: Interrupt | None = None,
) -> Generator[Outcome, None, None]:
    """Run the steps in order and yield an outcome for each. Stop after a `Fault`."""
    slot = Slot(problem, runnable, builder, core, interrupt, extra_cores)
    with StallDetector() as stalls:
        for step in steps:
            yield (outcome := _run_undisturbed(slot, step, stalls))
            if isinstance(outcome, Fault):
                return


def timed_cores_for(problem: Problem) -> int:
    """Return how many cores a step needs to itself, because the wall clock decides its score."""
    return problem.evaluation.cpus if isinstance(problem.evaluation, Tester) else 0


def blobs_for(problem: Problem, runnable: Runnable, steps: Sequence[Step]) -> set[Blob]:
    """Return the blobs that must be in the builder's blob folder to run these steps."""
    tests = [problem.test(step) for step in steps if isinstance(step, int)]
    jury = [grader_of(problem, step).program for step in steps if not isinstance(step, int)]
    needed: list[object] = [tests]
    if tests:
        jury += jury_programs_of(problem.evaluation)
        needed += [program.test_files for program in jury]
        # How a testlib program is called depends on its source.
        needed += [each.program for each in jury if each.protocol is JuryProtocol.TESTLIB]
        entry = runnable.entry
        if isinstance(entry, Answers):
            needed += [entry.by_test_name.get(test.name) for test in tests]
        else:
            needed += [entry, runnable.files]
    needed += [runnable.jury[problem.jury_programs.index(program)] for program in jury]
    return set(blobs_in(needed))


def _run_undisturbed(slot: Slot, step: Step, stalls: StallDetector) -> Outcome:
    """Run a step, and run it again if a stall of this process may have changed its outcome."""
    for stalled_runs in range(MAX_STALLED_RUNS):
        started = monotonic()
        outcome = _run_step(slot, step)
        # A tester's score can be poor without being a failure.
        is_beyond_doubt = (
            isinstance(outcome, TestOutcome)
            and outcome.verdict is Verdict.ACCEPTED
            and not isinstance(slot.problem.evaluation, Tester)
        )
        if is_beyond_doubt or not stalls.any_since(started):
            if stalled_runs and isinstance(outcome, TestOutcome):
                return outcome.replace(stalled_runs=outcome.stalled_runs + stalled_runs)
            return outcome
    return Fault.of(step, _kept_stalling())


def _kept_stalling() -> InfrastructureError:
    return InfrastructureError(
        "host_stalled", f"The judging machine stalled during {MAX_STALLED_RUNS} runs of one test."
    )


def _run_step(slot: Slot, step: Step) -> Outcome:
    if slot.interrupt:
        slot.interrupt.check()
    try:
        return _run_test(slot, step) if isinstance(step, int) else run_grader(slot, step)
    except HostError:
        raise
    except InfrastructureError as error:
        return Fault.of(step, error)
    except OSError as error:
        if error.errno not in _EXHAUSTED:
            raise
        raise HostError("host_exhausted", f"A test cannot run: {error.strerror}.") from error


def _run_test(slot: Slot, ordinal: int) -> TestOutcome:
    if isinstance(slot.problem.evaluation, Tester):
        return run_seed(slot, ordinal, slot.problem.evaluation)
    for stalled_runs in range(MAX_STALLED_RUNS):
        started = monotonic()
        # The wall guard doubles with each repeat, so that a host that stays slow still reaches a
        # verdict.
        with Case(slot, slot.problem.test(ordinal), guard_factor=2**stalled_runs) as case:
            try:
                case_run = run_case(case)
            except BrokenJury as error:
                error.private = f"This was on test {case.test.name}. {error.private}".strip()
                raise
        verdict, fact = verdict_for(case_run, slot.problem.precedence)
        run, decision = case_run.run, case_run.decision or Judgement(accepted=False)
        if fact is Fact.OUT_OF_TIME and run and was_stalled(run):
            continue
        return TestOutcome(
            key=ordinal,
            verdict=verdict,
            cause=slot.problem.precedence.cause_of(fact),
            points=decision.points,
            fraction=decision.fraction,
            time_ms=run.facts.cpu_ms if run else 0,
            memory_bytes=run.facts.memory_bytes if run else None,
            message=message_for(case_run, fact, visible=case.may_be_quoted),
            jury_message=decision.jury_message,
            input=_excerpt(case, case.example.input),
            expected=_excerpt(case, case.example.output),
            output=_output_excerpt(case, case_run),
            stderr=readable(run.stderr, case.excerpt_bytes) if run else "",
            stdout=readable(run.printed, case.excerpt_bytes) if run and run.printed else None,
            call_ms=run.call_ms if run else None,
            isolation=slot.builder.sandbox.isolation if run or slot.runnable.jury else None,
            stalled_runs=stalled_runs,
            capture=run.capture if run else None,
            wall_ms=round((monotonic() - started) * 1000),
        )
    raise _kept_stalling()


def _output_excerpt(case: Case, case_run: CaseRun) -> str:
    entry = case.slot.runnable.entry
    if isinstance(entry, Answers):
        return _excerpt(case, entry.by_test_name.get(case.test.name))
    return readable(case_run.run.output, case.excerpt_bytes) if case_run.run else ""


def _excerpt(case: Case, blob: Blob | None) -> str:
    if blob is None:
        return ""
    return readable(case.slot.builder.blobs.read(blob, case.excerpt_bytes + 1), case.excerpt_bytes)


def run_case(case: Case) -> CaseRun:
    if isinstance(case.slot.runnable.entry, Answers):
        return CaseRun(None, _judge_answer(case, case.slot.runnable.entry))
    if signature := case.program_spec.function:
        return run_call(case, signature)
    if not case.program_spec.two_steps:
        return _evaluate(case)
    if failures_of(first := run_first_step(case)):
        return CaseRun(first, None)
    second = _evaluate(case)
    if not second.run or failures_of(second.run):
        return second
    return CaseRun(with_most_used(second.run, first), second.decision)


def _evaluate(case: Case) -> CaseRun:
    """Run the test by the problem's kind of evaluation. A new kind needs a `case` here."""
    match evaluation := case.slot.problem.evaluation:
        case Compare():
            return run_with_comparison(case, evaluation)
        case Checker():
            return _in_passes(case, evaluation, run_with_checker, "checker")
        case Interactor():
            return _in_passes(case, evaluation, run_with_interactor, "interactor")
        case Communication():
            return run_with_manager(case, evaluation)
        case Tester():
            raise AssertionError("a tester's score stands however the run ended: see `run_seed`")


def _in_passes(
    case: Case,
    evaluation: _JuryEvaluation,
    run_pass: Callable[[Case, _JuryEvaluation], CaseRun],
    role: str,
) -> CaseRun:
    earlier = None
    for _ in range(evaluation.max_passes):
        case_run = run_pass(case, evaluation)
        run, decision = case_run.run, case_run.decision
        if not run or not decision or failures_of(run):
            return case_run
        earlier = run = with_most_used(run, earlier or run)
        if not decision.next_input:
            return CaseRun(run, decision)
        case.input = decision.next_input
    raise BrokenJury(role, f"asked for more passes than its limit of {evaluation.max_passes}")


def _judge_answer(case: Case, answers: Answers) -> Judgement:
    blob = answers.by_test_name.get(case.test.name)
    if blob is None:
        return Judgement(accepted=False, message="No answer was uploaded for this test.")
    output, evaluation = case.slot.builder.blobs.path(blob), case.slot.problem.evaluation
    if isinstance(evaluation, Compare):
        return compare_file(case, evaluation, output)
    if not isinstance(evaluation, Checker):
        raise BrokenJury(evaluation.kind, "cannot judge uploaded answers")
    decision = check_file(case, evaluation.programs, output)
    if decision.next_input:
        raise BrokenJury("checker", "asked for another pass over an uploaded answer")
    return decision
