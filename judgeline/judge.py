"""The whole judge in one process: policy, build, run and score."""

import os
import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from judgeline.blobs import BlobFolder
from judgeline.errors import InfrastructureError
from judgeline.evaluation.runnable import build_entry
from judgeline.evaluation.steps import run_steps
from judgeline.formats.load import load_package
from judgeline.interrupt import Interrupt
from judgeline.model.outcome import Outcome, Step
from judgeline.model.package import Package
from judgeline.model.problem import Problem
from judgeline.model.program import Answers, Executable, Program, Rejection, Runnable, Submission
from judgeline.model.result import Result
from judgeline.policy.admit import admit
from judgeline.policy.dictionary import Dictionary
from judgeline.sandbox.backends import open_sandbox
from judgeline.scoring.advance import Done, advance
from judgeline.scoring.results import failed, rejected
from judgeline.slots import OnOutcome, SlotRun
from judgeline.temporary import temporary_folder
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.workshop import Workshop


class Judge:
    """Use it in a `with` block. Results are the operator's full view.

    It has a slot for each core that this process may use, or `slots` if that is fewer.
    """

    def __init__(self, sandbox: str = "native", slots: int | None = None) -> None:
        if slots is not None and slots < 1:
            raise ValueError("a judge needs at least one slot")
        self.cores = _choose_cores(slots)
        self.catalog = Catalog.load()
        self._dictionary = Dictionary.load()
        self._cores_in_use = threading.Lock()
        with ExitStack() as stack:
            folder = stack.enter_context(temporary_folder())
            self.blobs = BlobFolder(Path(folder))
            opened = open_sandbox(sandbox)
            stack.callback(opened.close)
            self.workshop = Workshop(opened, self.catalog, self.blobs)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the sandbox cannot enforce on this host."""
        return self.workshop.sandbox.warnings

    def load(
        self, path: Path, *, time_limit_ms: int | None = None, memory_bytes: int | None = None
    ) -> Package:
        """Read a package into this judge's blobs."""
        return load_package(
            path, self.blobs, self.catalog, time_limit_ms=time_limit_ms, memory_bytes=memory_bytes
        )

    def judge(
        self, problem: Problem, submission: Submission, on_outcome: OnOutcome | None = None
    ) -> Result:
        """`on_outcome` is called from the slots' threads, one call at a time."""
        if isinstance(decision := advance(problem, {}), Done):
            return decision.result
        try:
            entry = admit(problem, submission, self.catalog, self.blobs, self._dictionary)
        except InfrastructureError as error:
            return failed(error.cause, str(error), error.private)
        if isinstance(entry, Rejection):
            return rejected(problem, entry)
        return self.judge_entry(problem, entry, on_outcome)

    def judge_entry(
        self, problem: Problem, entry: Program | Answers, on_outcome: OnOutcome | None = None
    ) -> Result:
        """Judge what needs no policy check, such as the jury's own solutions."""
        try:
            with self._cores_in_use:
                runnable = build_entry(problem, entry, self.workshop.build)
                if isinstance(runnable, Rejection):
                    return rejected(problem, runnable)
                return self._run(problem, runnable, on_outcome)
        except InfrastructureError as error:
            return failed(error.cause, str(error), error.private)

    def _run(self, problem: Problem, runnable: Runnable, on_outcome: OnOutcome | None) -> Result:
        def run(
            steps: Sequence[Step], core: int, interrupt: Interrupt
        ) -> Generator[Outcome, None, None]:
            return run_steps(
                problem, runnable, steps, self.workshop, core=core, interrupt=interrupt
            )

        built = runnable.entry if isinstance(runnable.entry, Executable) else None
        language = self.catalog.get(built.language) if built else None
        result = SlotRun(problem, language, self.cores, run, on_outcome).finish()
        return result.replace(compile_log=built.log) if built else result


def _choose_cores(slots: int | None) -> tuple[int, ...]:
    cores = sorted(os.sched_getaffinity(0))
    # So that judges started side by side do not all crowd onto the first core.
    first = os.getpid() % len(cores)
    return (*cores[first:], *cores[:first])[:slots]
