"""The whole judge in one process: policy, build, run and score."""

import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar, Unpack

from judgeline.build.builder import Builder
from judgeline.cores.affinity import giving_way, move_threads_off
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.pool import CorePool, Demand, Turn
from judgeline.errors import InfrastructureError, Interrupted
from judgeline.evaluation.parallel import OnOutcome, SlotRun
from judgeline.evaluation.runnable import build_entry
from judgeline.evaluation.steps import run_steps, timed_cores_for
from judgeline.files.blobs import BlobFolder
from judgeline.files.temporary import temporary_folder
from judgeline.formats.load import load_package
from judgeline.formats.options import FolderKeywords
from judgeline.model.limits import BuildLimits
from judgeline.model.outcome import Fault, Outcome, Step
from judgeline.model.package import Package
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Executable, Program, Rejection, Runnable, Submission
from judgeline.model.result import Result
from judgeline.model.settings import JudgeSettings, read_judge_settings
from judgeline.policy.admit import admit
from judgeline.policy.dictionary import Dictionary
from judgeline.runs.request import RunRequest
from judgeline.runs.result import RunResult, run_result
from judgeline.sandbox.backends import open_sandbox
from judgeline.scoring.advance import Done, advance
from judgeline.scoring.results import failed, rejected
from judgeline.toolchains.catalog import Catalog

T = TypeVar("T")

RunOnCore = Callable[[Problem, Sequence[Step]], Generator[Outcome, None, None]]
"""Runs steps on the core that a slice holds. The problem may differ from the judged in limits."""
SliceRunner = Callable[[RunOnCore, Sequence[Step]], Generator[Outcome, None, None]]
"""Gives the outcomes of a slice's first steps. The others are planned again."""


class Judge:
    """A judge for use in a `with` block. Its results are the operator's full view.

    It has a slot for each core that this process may use, or `slots` if that is fewer. The cores
    come from the host's pool, in which each judge counts as one member.
    """

    def __init__(
        self,
        sandbox: str = "native",
        slots: int | None = None,
        *,
        settings: JudgeSettings | None = None,
    ) -> None:
        if slots is not None and slots < 1:
            raise ValueError("a judge needs at least one slot")
        self.settings = settings = settings or read_judge_settings()
        self.catalog = Catalog.load(settings)
        self.dictionary = Dictionary.load(settings.policy_file)
        self._owner = (uuid.uuid4().hex,)
        self._interrupts: set[Interrupt] = set()
        self._is_cancelling = False
        with ExitStack() as stack:
            folder = stack.enter_context(temporary_folder())
            self.blobs = BlobFolder(Path(folder))
            opened = open_sandbox(sandbox, settings)
            stack.callback(opened.close)
            self.builder = Builder(opened, self.catalog, self.blobs, settings)
            self._pool = CorePool.of_host(settings.core_pool, slots, move_threads_off)
            stack.callback(self._pool.close)
            self.slots = self._pool.slots
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the sandbox cannot enforce on this host."""
        return self.builder.sandbox.warnings

    def load(
        self,
        path: Path,
        *,
        time_limit_ms: int | None = None,
        memory_bytes: int | None = None,
        **for_folder: Unpack[FolderKeywords],
    ) -> Package:
        """Read a package into this judge's blobs."""
        return load_package(
            path,
            self.blobs,
            self.catalog,
            self.settings,
            time_limit_ms=time_limit_ms,
            memory_bytes=memory_bytes,
            **for_folder,
        )

    def judge(
        self, problem: Problem, submission: Submission, on_outcome: OnOutcome | None = None
    ) -> Result:
        """Judge a submission.

        `on_outcome` is called from the slots' threads, one call at a time.
        """
        if isinstance(decision := advance(problem, {}), Done):
            return decision.result
        try:
            entry = admit(problem, submission, self.catalog, self.blobs, self.dictionary)
        except InfrastructureError as error:
            return failed(error.cause, str(error), error.private)
        if isinstance(entry, Rejection):
            return rejected(problem, entry)
        return self.judge_entry(problem, entry, on_outcome)

    def judge_entry(
        self,
        problem: Problem,
        entry: Program | Answers,
        on_outcome: OnOutcome | None = None,
        *,
        slots: Callable[[], int] | None = None,
        through: SliceRunner | None = None,
    ) -> Result:
        """Judge what needs no policy check, such as the jury's own solutions.

        `slots` says how many it may use at the moment, if it shares them with other judgings.
        """
        try:
            runnable = build_entry(problem, entry, self.build)
            if isinstance(runnable, Rejection):
                return rejected(problem, runnable)
            return self._run(problem, runnable, on_outcome, slots, through)
        except InfrastructureError as error:
            return failed(error.cause, str(error), error.private)

    def run(self, request: RunRequest) -> RunResult:
        """Build a program once, and run it on each of its own inputs."""
        outcomes: dict[int | str, Outcome] = {}

        def keep(outcome: Outcome) -> None:
            outcomes[outcome.key] = outcome

        return run_result(self.judge_entry(request.problem(), request.program, keep), outcomes)

    def build(self, program: Program, limits: BuildLimits) -> Executable | Rejection:
        return self.on_a_core(
            lambda core, interrupt: self.builder.build(program, limits, interrupt, core)
        )

    def on_a_core(self, work: Callable[[int | None, Interrupt], T]) -> T:
        """Run `work` on a core of the pool.

        If another judge recalls the core, the work starts again.
        """
        while True:
            interrupt = Interrupt()
            with suppress(Interrupted), self._hold(Demand(self._owner), interrupt) as turn:
                return work(turn.core, interrupt)

    @contextmanager
    def cancelling(self) -> Iterator[None]:
        """Within this block, whatever other threads build or run raises `CancelledError`."""
        self._is_cancelling = True
        try:
            for interrupt in self._interrupts.copy():
                interrupt.set()
            yield
        finally:
            self._is_cancelling = False

    @contextmanager
    def _hold(self, demand: Demand, interrupt: Interrupt) -> Iterator[Turn]:
        self._interrupts.add(interrupt)
        try:
            if self._is_cancelling:
                raise CancelledError
            with self._pool.hold(demand, interrupt) as turn, giving_way():
                yield turn
        finally:
            self._interrupts.discard(interrupt)

    def _run(
        self,
        problem: Problem,
        runnable: Runnable,
        on_outcome: OnOutcome | None,
        slots: Callable[[], int] | None,
        through: SliceRunner | None,
    ) -> Result:
        timed_count, was_crowded = timed_cores_for(problem), threading.Event()

        def run(steps: Sequence[Step], interrupt: Interrupt) -> Generator[Outcome, None, None]:
            is_retry = was_crowded.is_set()
            demand = Demand(self._owner).for_seeds(timed_count, is_retry=is_retry)
            with self._hold(demand, interrupt) as turn:

                def on_core(
                    problem: Problem, steps: Sequence[Step]
                ) -> Generator[Outcome, None, None]:
                    return run_steps(
                        problem,
                        runnable,
                        steps,
                        self.builder,
                        core=turn.core,
                        extra_cores=turn.extra_cores,
                        interrupt=interrupt,
                    )

                for outcome in through(on_core, steps) if through else on_core(problem, steps):
                    stalled = isinstance(outcome, Fault) and outcome.cause == "host_stalled"
                    if stalled and timed_count and not is_retry:
                        was_crowded.set()
                        return
                    yield outcome

        built = runnable.entry if isinstance(runnable.entry, Executable) else None
        language = self.catalog.get(built.language) if built else None
        result = SlotRun(problem, language, self.slots, run, on_outcome, slots).finish()
        return result.replace(compile_log=built.log) if built else result
