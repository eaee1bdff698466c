"""Running a test of a communication task: a manager, and several processes of the solution.

Each runs in a container of its own, and has pipes only to the manager, so no two processes share
anything. All share one core, and the deadline of an interaction.

The first process that fails ends the test, whatever the manager would say. A side gets the end of
its input when the other closes its output, so one failure tends to cause another. Two rules keep
the blame on the cause. The end of the manager's output is held back for a moment, in which we learn
whether it crashed. And if it did, we still wait for each process whose output had ended before.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import monotonic

from judgeline.cores.affinity import on_core
from judgeline.evaluation.case import Case
from judgeline.evaluation.checker import check_file
from judgeline.evaluation.interaction import MAX_GUARDS, Deadline
from judgeline.evaluation.jury import JuryCall, JuryProcess, dialect_of
from judgeline.evaluation.links import Link, open_links
from judgeline.evaluation.loop import PipeLoop
from judgeline.evaluation.protocols.call import ProtocolError
from judgeline.evaluation.verdict import CaseRun, Judgement, ProgramRun, failures_of
from judgeline.model.evaluation import Communication
from judgeline.model.verdict import Precedence

_TICK_S = 0.05
_HELD_BACK_S = 0.05


def run_with_manager(case: Case, evaluation: Communication) -> CaseRun:
    if evaluation.checker is None:
        return CaseRun(*communicate(case, evaluation, None))
    output = case.empty_file("output")
    run, decision = communicate(case, evaluation, output)
    return CaseRun(run, decision and check_file(case, [evaluation.checker], output))


def communicate(
    case: Case, evaluation: Communication, output: Path | None
) -> tuple[ProgramRun, Judgement | None]:
    """Return the solution's run and, unless it failed, the manager's decision.

    If `output` is given, the manager's stdout goes there, and it need only end well.
    """
    guard_ms = case.interactive_spec().limits.wall_ms
    longest_ms = guard_ms * MAX_GUARDS
    with ExitStack() as stack:
        stack.enter_context(on_core(case.slot.core))
        loop = stack.enter_context(PipeLoop(case.slot.interrupt))
        links = open_links(stack, loop, case, evaluation)
        call_spec = links.for_manager(dialect_of(case, evaluation.manager).interactor_call(case))
        call = JuryCall(case, evaluation.manager, "manager", call_spec)
        manager = stack.enter_context(call.start(loop, waits_ms=longest_ms, interactive=True))
        if output:
            manager.stdout.sink = stack.enter_context(output.open("wb")).write
        started = [links.start(manager, index, longest_ms) for index in range(evaluation.processes)]
        deadline, precedence = Deadline(loop, guard_ms), case.slot.problem.precedence
        exchange = _Exchange(loop, manager, started, links.count_replies, deadline, precedence)
        run = exchange.finish(call.own_wall_ms / 1000)
        if failures_of(run):
            return run, None
        if output is None:
            return run, call.decision_of(manager)
        with manager.as_broken_jury():
            if exit_code := manager.report().exit_code:
                raise ProtocolError(f"ended with exit code {exit_code}")
        return run, Judgement(accepted=True)


class _Exchange:
    def __init__(
        self,
        loop: PipeLoop,
        manager: JuryProcess,
        links: Sequence[Link],
        count_replies: Callable[[], int],
        deadline: Deadline,
        precedence: Precedence,
    ) -> None:
        self._loop, self._manager, self._links = loop, manager, links
        self._deadline, self._precedence = deadline, precedence
        self._replies = count_replies
        self._solutions = [link.solution for link in links]
        self._hung_up_at: dict[Link, float] = {}
        """When the manager's output to each process ended."""

    def finish(self, managers_own_s: float) -> ProgramRun:
        """Wait until every program has ended, and return the processes' runs as one."""
        self._wait_for_solution()
        self._wait_for_manager(managers_own_s)
        programs = (self._manager, *self._solutions)
        for program in programs:
            program.kill()
        while not all(program.is_done for program in programs):
            self._wait()
        run = self._run()
        assert run is not None, "every process has ended"
        runs = [solution.run().facts for solution in self._solutions]
        stalled_ms = self._deadline.stalled_ms((self._manager.facts, *runs))
        return replace(run, facts=replace(run.facts, stalled_ms=stalled_ms))

    def _wait_for_solution(self) -> None:
        while not (self._has_failed() or all(solution.is_done for solution in self._solutions)):
            self._wait()
            if self._deadline.has_passed(self._replies()):
                for solution in self._solutions:
                    if not solution.has_ended:
                        solution.time_out(self._deadline.elapsed_s())

    def _wait_for_manager(self, own_s: float) -> None:
        """A manager that still replies after the deadline is kept busy by the solution."""
        latest_s = self._deadline.elapsed_s() + own_s
        earned = replies_in_time = self._replies()
        while not (self._manager.is_done or self._has_failed()):
            if self._deadline.elapsed_s() > latest_s:
                return
            self._wait()
            if not self._deadline.has_passed(earned):
                replies_in_time = self._replies()
            elif self._replies() > replies_in_time and not self._manager.has_ended:
                self._solutions[0].time_out(self._deadline.elapsed_s())

    def _wait(self) -> None:
        self._loop.wait(_TICK_S)
        for link in self._links:
            self._tend(link)

    def _tend(self, link: Link) -> None:
        """Pass each side's end on to the other."""
        manager, queries, replies = self._manager, link.queries, link.replies
        if manager.has_ended:
            queries.note_readers_end()
            replies.note_writers_end()
        if link.solution.has_ended:
            replies.note_readers_end()
            queries.note_writers_end()
        if queries.is_finished and not queries.is_behind:
            queries.close()
        if manager.has_ended and manager.facts.exit_code != 0 and not queries.is_finished:
            link.solution.kill()
        elif replies.is_finished and not replies.is_behind:
            hung_up_at = self._hung_up_at.setdefault(link, monotonic())
            if manager.has_ended or monotonic() - hung_up_at > _HELD_BACK_S:
                replies.close()

    def _has_failed(self) -> bool:
        run = self._run()
        return bool(run and failures_of(run))

    def _run(self) -> ProgramRun | None:
        """Return the worst run that has ended, with the time of all and the most memory of any."""
        runs = [solution.run() for solution in self._solutions if solution.has_ended]
        if not runs:
            return None
        failed = (
            run for fact, _ in self._precedence.rows for run in runs if fact in failures_of(run)
        )
        worst = next(failed, runs[0])
        cpu_us = sum(run.facts.cpu_us for run in runs)
        memory_bytes = max(run.facts.memory_bytes or 0 for run in runs) or None
        return replace(worst, facts=replace(worst.facts, cpu_us=cpu_us, memory_bytes=memory_bytes))
