"""Running a test that an interactor decides, by relaying the bytes between it and the solution.

Each side waits when the other does not read, as on a plain pipe. But the interactor does not see
the solution's end of output before we know how it exited, and what is written to a side that has
ended is dropped. An interactor may close its output and go on reading, which ends the solution's
input.

Both share one deadline: the solution's wall guard, plus an allowance for each reply, so that the
solution is not charged for our relaying. After the deadline we wait only for an interactor that
cannot be busy with the solution's queries, until its own limit shows that it is broken.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic, thread_time

from judgeline.cores.affinity import on_core
from judgeline.evaluation.case import Case
from judgeline.evaluation.checker import check_file, followed_by, run_into
from judgeline.evaluation.jury import BrokenJury, JuryCall, JuryProcess, dialect_of
from judgeline.evaluation.loop import PipeLoop
from judgeline.evaluation.protocols.testlib import INTERACTOR_OUTPUT
from judgeline.evaluation.running import LOOK_AGAIN_S, ExitNotice, SolutionProcess
from judgeline.evaluation.streams import PipeBuffer, PipeWriter
from judgeline.evaluation.verdict import CaseRun, Judgement, ProgramRun, failures_of, with_most_used
from judgeline.model.evaluation import Interactor, JuryProgram, JuryProtocol
from judgeline.sandbox.interface import RunFacts

_ALLOWANCE_PER_REPLY_S = 0.000_25
MAX_GUARDS = 10
"""Even with all its allowance, a solution runs for at most this many times its wall guard."""
_TICK_S = 0.1


def run_with_interactor(case: Case, evaluation: Interactor) -> CaseRun:
    output = case.empty_file("output")
    run, decision = interact_into(case, evaluation, output)
    if evaluation.checker and decision and _went_well(run, decision):
        decision = followed_by(decision, check_file(case, [evaluation.checker], output))
    return CaseRun(run, decision)


def interact_into(
    case: Case, evaluation: Interactor, output: Path
) -> tuple[ProgramRun, Judgement | None]:
    """Run the interaction and any second run, and leave in `output` what a checker would read."""
    if not evaluation.second_run:
        return _one_pass(case, evaluation.program, output)
    own_input, second_input = case.input, case.empty_file("second-input")
    first_run, first = _one_pass(case, evaluation.program, second_input)
    if not (first and _went_well(first_run, first)):
        return first_run, first
    case.input = second_input
    if evaluation.second_run == "interactive":
        run, second = _one_pass(case, evaluation.program, output)
    else:
        run, second = run_into(case, case.batch_spec(), output), first
    case.input = own_input
    if not failures_of(run):
        run = with_most_used(run, first_run)
    return run, second and followed_by(first, second)


def _one_pass(case: Case, jury: JuryProgram, output: Path) -> tuple[ProgramRun, Judgement | None]:
    call = JuryCall(case, jury, "interactor", dialect_of(case, jury).interactor_call(case))
    with on_core(case.slot.core):
        run, decision = interact(case, call)
    written = call.feedback and call.feedback / INTERACTOR_OUTPUT
    # Under another protocol, a file of that name is the interactor's own, for its next pass.
    if jury.protocol is JuryProtocol.TESTLIB and written and written.is_file():
        written.replace(output).chmod(0o644)
    return run, decision


def _went_well(run: ProgramRun, decision: Judgement) -> bool:
    return decision.accepted and not failures_of(run)


def interact(case: Case, call: JuryCall) -> tuple[ProgramRun, Judgement | None]:
    spec = case.interactive_spec()
    longest_ms = spec.limits.wall_ms * MAX_GUARDS
    with (
        PipeLoop(case.slot.interrupt) as loop,
        PipeBuffer() as queries,
        PipeBuffer() as replies,
        call.start(loop, waits_ms=longest_ms, interactive=True) as interactor,
        case.slot.start(spec.with_wall_limit(longest_ms)) as container,
    ):
        solution = SolutionProcess(loop, container, case)
        to_jury = PipeWriter(
            loop, interactor.container, interactor.container.stdin, queries, solution.output
        )
        to_solution = PipeWriter(loop, container, container.stdin, replies, interactor.stdout)
        solution.output.sink, interactor.stdout.sink = to_jury.send, to_solution.send
        interaction = _Interaction(
            loop, solution, interactor, to_jury, to_solution, spec.limits.wall_ms
        )
        decision = interaction.wait_for_decision(call)
        if not decision or (not decision.accepted and case.slot.problem.precedence.early_stop):
            solution.kill()
        return interaction.wait_for_solution(), decision


def queued_s() -> float:
    """Return how long this thread has waited for a core, or 0 if the kernel does not count that."""
    try:
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0


class Deadline:
    """The deadline of a solution and a jury program that share a core with our relay."""

    def __init__(self, loop: PipeLoop, guard_ms: int) -> None:
        self._loop, self._guard_s = loop, guard_ms / 1000
        self._started, self._our_cpu_at_start = monotonic(), thread_time()
        self._queued_at_start_s = queued_s()

    def elapsed_s(self) -> float:
        return monotonic() - self._started

    def has_passed(self, replies: int) -> bool:
        over_s = self.elapsed_s() - self._guard_s - replies * _ALLOWANCE_PER_REPLY_S
        return over_s > self._loop.late_s and over_s > self._held_up_s()

    def stalled_ms(self, runs: Sequence[RunFacts]) -> int:
        """Return how long the host stalled these runs. Waiting for one another is no stall."""
        theirs_ms = sum(run.cpu_ms for run in runs)
        ours_ms = round((thread_time() - self._our_cpu_at_start) * 1000)
        return max(
            *(run.stalled_ms - (theirs_ms - run.cpu_ms) - ours_ms for run in runs),
            round(self._held_up_s() * 1000) - theirs_ms,
            0,
        )

    def _held_up_s(self) -> float:
        """Return how long we have waited for a core.

        On a busy host each message waits a little for us, and the loop's `late_s` misses such short
        waits.
        """
        return queued_s() - self._queued_at_start_s


class _Interaction:
    def __init__(
        self,
        loop: PipeLoop,
        solution: SolutionProcess,
        interactor: JuryProcess,
        to_jury: PipeWriter,
        to_solution: PipeWriter,
        guard_ms: int,
    ) -> None:
        self._loop, self._solution, self._interactor = loop, solution, interactor
        self._to_jury, self._to_solution = to_jury, to_solution
        self._exit_notice = ExitNotice(solution, to_jury)
        self._deadline = Deadline(loop, guard_ms)
        self._solution_ran_s = 0.0
        self._replies_while_it_ran = self._replies_in_time = 0

    def wait_for_decision(self, call: JuryCall) -> Judgement | None:
        """Return the interactor's decision, or None if the solution's failure voids it."""
        interactor, notice = self._interactor, self._exit_notice
        while not interactor.is_done and not notice.jury_was_cut_short and not self._is_given_up():
            if self._deadline.elapsed_s() > self._solution_ran_s + call.own_wall_ms / 1000:
                interactor.kill()
            self._wait(LOOK_AGAIN_S if notice.is_probing else _TICK_S)
            notice.pass_on()
            if interactor.stdout.ended and not self._to_solution.is_behind:
                self._to_solution.close()
        if not interactor.is_done or notice.jury_was_cut_short:
            return None
        try:
            return replace(call.decision_of(interactor), early=not notice.jury_reached_it)
        except BrokenJury:
            if self._solution.overflowed:
                return None
            raise

    def wait_for_solution(self) -> ProgramRun:
        self._interactor.kill()
        while not (self._solution.is_done and self._interactor.has_ended):
            if not self._to_solution.is_behind:
                self._to_solution.close()
            self._wait(_TICK_S)
        run = self._solution.run()
        stalled_ms = self._deadline.stalled_ms((run.facts, self._interactor.facts))
        return replace(run, facts=replace(run.facts, stalled_ms=stalled_ms))

    def _wait(self, timeout_s: float) -> None:
        self._loop.wait(timeout_s)
        if self._interactor.has_ended:
            self._to_jury.abandon()
            self._to_solution.stop_pausing()
        if self._solution.has_ended:
            self._to_solution.abandon()
            self._to_jury.stop_pausing()
        else:
            self._solution_ran_s = self._deadline.elapsed_s()
            self._replies_while_it_ran = self._interactor.stdout.chunks
        if not self._is_overdue():
            self._replies_in_time = self._interactor.stdout.chunks
        elif not self._solution.has_ended:
            self._solution.time_out(self._deadline.elapsed_s())

    def _is_given_up(self) -> bool:
        """Return whether the deadline passed with the interactor still busy with queries."""
        if not (self._solution.is_done and self._is_overdue()) or self._interactor.has_ended:
            return False
        if self._solution.has_failed:
            return self._to_jury.written_bytes > self._to_jury.unread_bytes()
        if self._interactor.stdout.chunks > self._replies_in_time:
            self._solution.time_out(self._deadline.elapsed_s())
            return True
        return False

    def _is_overdue(self) -> bool:
        return self._deadline.has_passed(self._replies_while_it_ran)
