"""Running a checker, an interactor or a manager in its own container, and reading its decision."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from judgeline.errors import InfrastructureError
from judgeline.evaluation.case import Case
from judgeline.evaluation.loop import PipeLoop
from judgeline.evaluation.protocols import algojudge, cms, kattis, testlib_report
from judgeline.evaluation.protocols.call import (
    FEEDBACK,
    MESSAGE_BYTES,
    CallSpec,
    JuryDialect,
    JuryReport,
    ProtocolError,
    message_in,
)
from judgeline.evaluation.running import RunningProgram
from judgeline.evaluation.streams import HeadAndTail, PipeReader
from judgeline.evaluation.verdict import Judgement, describe_exit
from judgeline.model.base import GIB, KIB
from judgeline.model.evaluation import JuryProgram, JuryProtocol
from judgeline.sandbox.interface import (
    PIPE,
    Channel,
    CollectionTooLarge,
    Container,
    Mount,
    OutputCollection,
    PipeDirection,
    RunSpec,
)

_DIALECTS: dict[JuryProtocol, JuryDialect] = {
    JuryProtocol.ALGOJUDGE: algojudge,
    JuryProtocol.CMS: cms,
    JuryProtocol.KATTIS: kattis,
}

_KEPT_BYTES = 64 * KIB
_MAX_STREAM_BYTES = 4 * GIB
"""This is far more than we keep, as the solution often decides how much a jury program writes."""


def dialect_of(case: Case, jury: JuryProgram) -> JuryDialect:
    if jury.protocol is JuryProtocol.TESTLIB:
        return testlib_report.dialect_for(jury.program, case.slot.builder.blobs)
    return _DIALECTS[jury.protocol]


class BrokenJury(InfrastructureError):
    def __init__(self, role: str, mistake: str, evidence: str = "") -> None:
        super().__init__(f"broken_{role}", f"The problem's {role} {mistake}.", private=evidence)


class JuryProcess(RunningProgram):
    """A jury program while it runs."""

    def __init__(
        self, loop: PipeLoop, container: Container, role: str, pipe: str | None = None
    ) -> None:
        super().__init__(loop, container)
        self._role = role
        self.stdout = self._read(container.stdout, _KEPT_BYTES, _MAX_STREAM_BYTES)
        self._stderr = HeadAndTail(2 * _KEPT_BYTES)
        self._read(container.stderr, 0, _MAX_STREAM_BYTES).sink = self._stderr
        self._decision_reader = self.stdout
        if pipe:
            self._decision_reader = self.read_channel(pipe)

    def read_channel(self, path: str) -> PipeReader:
        return self._read(self.container.channels[path], _KEPT_BYTES, _MAX_STREAM_BYTES)

    def report(self, feedback: Path | None = None) -> JuryReport:
        """Return what the finished program left, or raise `ProtocolError` if it broke a limit."""
        facts = self.facts
        if facts.out_of_memory:
            raise ProtocolError("ran out of memory")
        if self.overflowed:
            raise ProtocolError("wrote too much")
        if facts.stopped:
            raise ProtocolError("ran out of time")
        if facts.exit_code is None:
            raise ProtocolError(f"ended with {describe_exit(facts)}")
        if feedback:
            shutil.rmtree(feedback)
            feedback.mkdir()
            try:
                self.container.collect(feedback)
            except CollectionTooLarge as error:
                raise ProtocolError("left too many files") from error
        decision_text = self._decision_reader.head
        was_cut = self._decision_reader.size_bytes > len(decision_text)
        return JuryReport(facts.exit_code, decision_text, was_cut, self._stderr.excerpt(), feedback)

    @contextmanager
    def as_broken_jury(self) -> Iterator[None]:
        """Turn a `ProtocolError` into `BrokenJury`.

        What the program wrote goes with it, as private evidence.
        """
        try:
            yield
        except ProtocolError as mistake:
            streams = {
                "output": self._decision_reader.head,
                "stderr": self._stderr.excerpt(MESSAGE_BYTES),
            }
            if mistake.said:
                streams = {"message": mistake.said[-MESSAGE_BYTES:]}
            said = (f"{name}: {message_in(data)}" for name, data in streams.items() if data)
            raise BrokenJury(self._role, str(mistake), "\n".join(said)) from mistake


class JuryCall:
    """One call of a checker, an interactor or a manager on a test."""

    def __init__(self, case: Case, jury: JuryProgram, role: str, call_spec: CallSpec) -> None:
        self._case, self._jury, self._role, self._call_spec = case, jury, role, call_spec
        self.feedback = None
        if call_spec.leaves_files:
            self.feedback = case.folder / f"feedback-{case.slot.problem.jury_programs.index(jury)}"
            self.feedback.mkdir(exist_ok=True)
        self._spec = self._make_spec()
        self.own_wall_ms = self._spec.limits.wall_ms

    @contextmanager
    def start(
        self, loop: PipeLoop, *, waits_ms: int = 0, interactive: bool = False
    ) -> Iterator[JuryProcess]:
        """Start the jury program, with `waits_ms` added to its wall limit for the solution's sake.

        An `interactive` one may spend that time on the CPU too, since the solution can keep it
        busy.
        """
        spec = self._spec
        limits = replace(spec.limits, wall_ms=self.own_wall_ms + waits_ms)
        if interactive:
            spec = replace(spec, stdin=spec.stdin or PIPE)
            limits = replace(limits, cpu_ms=limits.wall_ms)
        with self._case.slot.start(replace(spec, limits=limits)) as container:
            yield JuryProcess(loop, container, self._role, self._call_spec.decision_pipe)

    def decision_of(self, process: JuryProcess) -> Judgement:
        with process.as_broken_jury():
            report = process.report(self.feedback)
            decision = dialect_of(self._case, self._jury).decide(report, self._jury)
        if (threshold := self._case.test.threshold) is None or decision.fraction is None:
            return decision
        return replace(decision, accepted=decision.fraction <= threshold, fraction=None)

    def _make_spec(self) -> RunSpec:
        slot, call_spec = self._case.slot, self._call_spec
        spec = slot.spec_for(slot.built(self._jury), self._jury.limits, call_spec.arguments)
        pipes = {
            PipeDirection.TO_PROGRAM: call_spec.output_pipe,
            PipeDirection.FROM_PROGRAM: call_spec.decision_pipe,
        }
        spec = replace(
            spec,
            environment={**spec.environment, **self._case.test.jury_environment},
            mounts=(*spec.mounts, *call_spec.mounts),
            files=(*spec.files, *call_spec.files),
            stdin=call_spec.stdin,
            channels=call_spec.channels
            + tuple(
                Channel(path, way, reopenable=way is PipeDirection.FROM_PROGRAM)
                for way, path in pipes.items()
                if path
            ),
            ignore_sigpipe=True,
        )
        if folder := slot.test_folders[slot.problem.jury_programs.index(self._jury)]:
            spec = replace(
                spec,
                mounts=(*spec.mounts, Mount(folder.host, "/in")),
                files=tuple(file for file in spec.files if not file.inside.startswith("/in/")),
            )
        return self._with_feedback(spec, self.feedback) if self.feedback else spec

    def _with_feedback(self, spec: RunSpec, kept: Path) -> RunSpec:
        # There is room to log all that a submission can write, and whatever fits is collected.
        room_bytes = spec.limits.scratch_bytes + 2 * self._case.slot.problem.limits.output_bytes
        earlier = (path for path in kept.rglob("*") if path.is_file())
        copies = (Mount(path, f"{FEEDBACK}/{path.relative_to(kept)}") for path in earlier)
        return replace(
            spec,
            limits=replace(spec.limits, scratch_bytes=room_bytes),
            scratch_folders=(*spec.scratch_folders, FEEDBACK),
            scratch_files=(*spec.scratch_files, *copies),
            collect=OutputCollection(FEEDBACK, room_bytes),
        )
