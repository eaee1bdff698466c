"""The two ways to connect a manager and a solution's processes: through us, or directly.

Either way, a program sees the end of its input only when we pass it on, and what is written to a
program that has ended is dropped. Relaying works in every sandbox, and lets us count and keep the
bytes. But it doubles the switches between processes, which are most of what a query costs.
"""

import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from judgeline.evaluation.case import Case
from judgeline.evaluation.jury import JuryProcess
from judgeline.evaluation.loop import PipeLoop
from judgeline.evaluation.protocols.call import CallSpec
from judgeline.evaluation.running import SolutionProcess
from judgeline.evaluation.streams import CHUNK_BYTES, PipeBuffer, PipeReader, PipeWriter
from judgeline.files.inotify import Event, Inotify
from judgeline.files.temporary import temporary_folder
from judgeline.model.evaluation import Communication, Pipes
from judgeline.model.limits import MAX_OUTPUT_BYTES
from judgeline.sandbox.interface import SCRATCH, Channel, Mount, PipeDirection, RunSpec


class Pipe(Protocol):
    """One direction between two programs."""

    @property
    def is_finished(self) -> bool:
        """Whether the writer has closed its output."""

    @property
    def is_behind(self) -> bool:
        """Whether we hold bytes that the reader has yet to get."""

    def note_writers_end(self) -> None: ...

    def note_readers_end(self) -> None: ...

    def close(self) -> None:
        """Give the reader the end of its input. Call this on every turn from then on."""


@dataclass(frozen=True)
class Link:
    """One process of the solution, and the pipes between it and the manager."""

    solution: SolutionProcess
    queries: Pipe
    replies: Pipe


class Links(Protocol):
    def for_manager(self, call_spec: CallSpec) -> CallSpec:
        """Return the manager's call with its pipes."""

    def start(self, manager: JuryProcess, index: int, wall_ms: int) -> Link:
        """Start one process of the solution."""

    def count_replies(self) -> int: ...


def open_links(stack: ExitStack, loop: PipeLoop, case: Case, evaluation: Communication) -> Links:
    """Connect the programs directly, unless what passes between them needs us.

    We must count it against a limit that the problem chose. And where no stub does the talking,
    we must drop the byte order mark with which some runtimes begin.
    """
    needs_us = case.limits.output_bytes < MAX_OUTPUT_BYTES or not case.program_spec.included
    if needs_us or not case.slot.builder.sandbox.shares_pipes:
        return _RelayedLinks(stack, loop, case, evaluation)
    return _DirectLinks(stack, loop, case, evaluation)


def _in_order(pipes: Pipes, *, read: str, written: str) -> tuple[str, str]:
    """Return one side's paths, in the order of its arguments."""
    return (written, read) if pipes is Pipes.NAMED_WRITING_FIRST else (read, written)


def _paths(folder: str, index: int) -> tuple[str, str]:
    """Return where both sides find one process's queries and replies."""
    return f"{folder}/solution_{index}_to_manager", f"{folder}/manager_to_solution_{index}"


def _managers_arguments(evaluation: Communication, paths: list[tuple[str, str]]) -> tuple[str, ...]:
    pairs = (_in_order(evaluation.pipes, read=read, written=written) for read, written in paths)
    return tuple(path for pair in pairs for path in pair)


def _solution_spec(
    case: Case, evaluation: Communication, index: int, paths: tuple[str, str]
) -> RunSpec:
    last = (str(index),) if evaluation.processes > 1 else ()
    if evaluation.pipes is Pipes.STANDARD:
        return case.interactive_spec(*last)
    named = _in_order(evaluation.pipes, read=paths[1], written=paths[0])
    return replace(case.interactive_spec(*named, *last), stdin=None)


def _channels(*, read: str, written: str) -> tuple[Channel, Channel]:
    return Channel(read, PipeDirection.TO_PROGRAM), Channel(written, PipeDirection.FROM_PROGRAM)


class _RelayedPipe:
    def __init__(self, source: PipeReader, writer: PipeWriter) -> None:
        self._source, self._writer = source, writer
        source.sink = writer.send

    @property
    def is_finished(self) -> bool:
        return self._source.ended

    @property
    def is_behind(self) -> bool:
        return self._writer.is_behind

    def note_writers_end(self) -> None:
        self._writer.stop_pausing()

    def note_readers_end(self) -> None:
        self._writer.abandon()

    def close(self) -> None:
        self._writer.close()


class _RelayedLinks:
    def __init__(
        self, stack: ExitStack, loop: PipeLoop, case: Case, evaluation: Communication
    ) -> None:
        self._stack, self._loop, self._case, self._evaluation = stack, loop, case, evaluation
        self._paths = [_paths(SCRATCH, index) for index in range(evaluation.processes)]
        self._from_manager: list[PipeReader] = []

    def for_manager(self, call_spec: CallSpec) -> CallSpec:
        pairs = (_channels(read=queries, written=replies) for queries, replies in self._paths)
        return replace(
            call_spec,
            arguments=_managers_arguments(self._evaluation, self._paths),
            channels=tuple(channel for pair in pairs for channel in pair),
        )

    def start(self, manager: JuryProcess, index: int, wall_ms: int) -> Link:
        stack, loop, case = self._stack, self._loop, self._case
        queries, replies = paths = self._paths[index]
        spec = _solution_spec(case, self._evaluation, index, paths).with_wall_limit(wall_ms)
        if self._evaluation.pipes is not Pipes.STANDARD:
            spec = replace(spec, channels=_channels(read=replies, written=queries))
        container = stack.enter_context(case.slot.start(spec))
        solution = SolutionProcess(loop, container, case, inputs=(replies,))
        from_manager = manager.read_channel(replies)
        self._from_manager.append(from_manager)
        asked, told = stack.enter_context(PipeBuffer()), stack.enter_context(PipeBuffer())
        managers_input = manager.container.channels[queries]
        own_input = container.channels.get(replies, container.stdin)
        to_manager = PipeWriter(loop, manager.container, managers_input, asked, solution.output)
        to_solution = PipeWriter(loop, container, own_input, told, from_manager)
        return Link(
            solution,
            _RelayedPipe(solution.output, to_manager),
            _RelayedPipe(from_manager, to_solution),
        )

    def count_replies(self) -> int:
        return sum(reader.chunks for reader in self._from_manager)


class _DirectPipe:
    """A FIFO that both programs open.

    We hold both its ends open too. So neither program waits for the other to open it, no write
    fails, and the reader sees no end before we let go.
    """

    is_behind = False

    def __init__(self, stack: ExitStack, loop: PipeLoop, path: Path) -> None:
        self.path, self._loop = path, loop
        self.is_finished = False
        self._is_drained = False
        os.mkfifo(path)
        path.chmod(0o666)
        self._reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, self._reader)
        self._writers = stack.enter_context(ExitStack())
        self._hold_open()

    def note_writers_end(self) -> None:
        self.is_finished = True

    def note_readers_end(self) -> None:
        if not self._is_drained:
            self._is_drained = True
            # Without a writer, the pipe would be ready for reading at every turn of the loop.
            self._hold_open()
            self._loop.watch(self._reader, self._discard)

    def close(self) -> None:
        if not self._is_drained:
            # A reader who came after the last writer waits until another has opened the pipe.
            self._hold_open()
            self._writers.close()

    def _hold_open(self) -> None:
        self._writers.callback(os.close, os.open(self.path, os.O_WRONLY | os.O_NONBLOCK))

    def _discard(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._reader, CHUNK_BYTES)


class _DirectLinks:
    """Each process has a folder with its two FIFOs, which only it and the manager see.

    The folder is mounted read-only, so a solution cannot take a pipe away from the manager.
    """

    def __init__(
        self, stack: ExitStack, loop: PipeLoop, case: Case, evaluation: Communication
    ) -> None:
        self._stack, self._loop, self._case, self._evaluation = stack, loop, case, evaluation
        indexes = range(evaluation.processes)
        folder = Path(stack.enter_context(temporary_folder()))
        self._mounts = [Mount(folder / str(index), f"/pipes/{index}") for index in indexes]
        self._paths = [_paths(self._mounts[index].inside, index) for index in indexes]
        # A flood of replies can overflow a queue of events, so closings have one of their own.
        self._closings = stack.enter_context(Inotify())
        self._traffic = stack.enter_context(Inotify())
        self._watched: dict[int, _DirectPipe] = {}
        self._pipes = [self._make_pipes(index) for index in indexes]
        self._replies = 0
        loop.watch(self._closings.fileno(), self._note_closings)

    def for_manager(self, call_spec: CallSpec) -> CallSpec:
        arguments = _managers_arguments(self._evaluation, self._paths)
        return replace(call_spec, arguments=arguments, mounts=tuple(self._mounts))

    def start(self, manager: JuryProcess, index: int, wall_ms: int) -> Link:
        queries, replies = paths = self._paths[index]
        spec = _solution_spec(self._case, self._evaluation, index, paths).with_wall_limit(wall_ms)
        spec = replace(spec, mounts=(*spec.mounts, self._mounts[index]), stdin=None)
        if self._evaluation.pipes is Pipes.STANDARD:
            spec = replace(spec, standard_pipes=(replies, queries))
        container = self._stack.enter_context(self._case.slot.start(spec))
        return Link(SolutionProcess(self._loop, container, self._case), *self._pipes[index])

    def count_replies(self) -> int:
        self._replies += self._traffic.take_count(Event.WRITTEN)
        return self._replies

    def _make_pipes(self, index: int) -> tuple[_DirectPipe, _DirectPipe]:
        folder = self._mounts[index].host
        folder.mkdir()
        folder.chmod(0o755)
        queries, replies = (
            _DirectPipe(self._stack, self._loop, Path(path)) for path in _paths(str(folder), index)
        )
        for pipe in (queries, replies):
            watch = self._closings.watch(pipe.path, Event.CLOSED_BY_WRITER | Event.ONLY_ONCE)
            self._watched[watch] = pipe
        # The kernel merges equal events that follow one another, so the reads must part the writes.
        self._traffic.watch(replies.path, Event.WRITTEN | Event.READ)
        return queries, replies

    def _note_closings(self) -> None:
        for watch in self._closings.take_watches():
            self._watched[watch].is_finished = True
        self._loop.notify()
