"""Running a test that a checker decides.

As a rule the checker runs after the solution, on a copy of its output, and only if it ended well.
If the problem stops early at a refusal, a checker that reads a pipe runs beside the solution
instead. What that checker has not read yet waits in a backlog, so a slow checker never holds the
solution up.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from judgeline.evaluation.case import Case
from judgeline.evaluation.jury import BrokenJury, JuryCall, dialect_of
from judgeline.evaluation.loop import PipeLoop
from judgeline.evaluation.protocols.algojudge import live_checker_call
from judgeline.evaluation.running import LOOK_AGAIN_S, ExitNotice, SolutionProcess
from judgeline.evaluation.streams import PipeBuffer, PipeWriter
from judgeline.evaluation.verdict import CaseRun, Judgement, ProgramRun, failures_of
from judgeline.model.evaluation import Checker, JuryProgram, JuryProtocol
from judgeline.sandbox.interface import RunSpec


def run_with_checker(case: Case, evaluation: Checker) -> CaseRun:
    slot = case.slot
    protocols = [jury.protocol for jury in evaluation.programs]
    if slot.problem.precedence.early_stop and protocols == [JuryProtocol.ALGOJUDGE]:
        return _run_beside_checker(case, evaluation.programs[0])
    output = case.empty_file("output")
    run = run_into(case, case.batch_spec(), output)
    return CaseRun(run, None if failures_of(run) else check_file(case, evaluation.programs, output))


def run_into(case: Case, spec: RunSpec, output: Path) -> ProgramRun:
    """Run the solution, and write its output to a file."""
    with (
        PipeLoop(case.slot.interrupt) as loop,
        output.open("wb") as file,
        case.slot.start(spec) as container,
    ):
        solution = SolutionProcess(loop, container, case)
        solution.output.sink = file.write
        solution.wait_until_done()
    return solution.run()


def check_file(case: Case, checkers: Sequence[JuryProgram], output: Path) -> Judgement:
    decision = Judgement(accepted=True)
    for jury in checkers:
        call = JuryCall(case, jury, "checker", dialect_of(case, jury).checker_call(case, output))
        with PipeLoop(case.slot.interrupt) as loop, call.start(loop) as checker:
            checker.wait_until_done()
            decision = followed_by(decision, call.decision_of(checker))
        if not decision.accepted:
            break
    return decision


def followed_by(earlier: Judgement, later: Judgement) -> Judgement:
    """Combine two jury programs' decisions.

    The later one prevails, but if it accepts, it keeps any score or message that only the earlier
    one gave.
    """
    if not later.accepted:
        return later
    scorer = earlier if later.points is None and later.fraction is None else later
    return replace(
        later,
        points=scorer.points,
        fraction=scorer.fraction,
        message=later.message or earlier.message,
        jury_message=later.jury_message or earlier.jury_message,
        next_input=later.next_input or earlier.next_input,
    )


def _run_beside_checker(case: Case, jury: JuryProgram) -> CaseRun:
    call_spec, spec = live_checker_call(case), case.batch_spec()
    call = JuryCall(case, jury, "checker", call_spec)
    with (
        PipeLoop(case.slot.interrupt) as loop,
        PipeBuffer() as backlog,
        call.start(loop, waits_ms=spec.limits.wall_ms) as checker,
        case.slot.start(spec) as container,
    ):
        solution = SolutionProcess(loop, container, case)
        to_jury = PipeWriter(
            loop, checker.container, checker.container.channels[call_spec.arguments[1]], backlog
        )
        solution.output.sink = to_jury.send
        notice = ExitNotice(solution, to_jury)
        while not checker.is_done and not notice.jury_was_cut_short:
            loop.wait(LOOK_AGAIN_S if notice.is_probing else math.inf)
            notice.pass_on()
        if notice.jury_was_cut_short:
            return CaseRun(solution.run(), None)
        to_jury.abandon()
        try:
            decision = replace(call.decision_of(checker), early=not notice.jury_reached_it)
        except BrokenJury:
            # A checker that ran afterwards would not have seen a failed run's output at all.
            solution.wait_until_done()
            if solution.has_failed:
                return CaseRun(solution.run(), None)
            raise
        if not decision.accepted:
            solution.kill()
        solution.wait_until_done()
        return CaseRun(solution.run(), decision)
