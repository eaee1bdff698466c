"""What every sandbox back end offers. It reports facts, and knows nothing of verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Protocol, Self

from judgeline.model.base import MIB

SCRATCH = "/tmp"
"""The only writable place beside `/dev/shm`: private, new for each run, and bounded."""
INPUTS = "/in"
"""This folder holds only the `files` that a run is shown there. The run cannot write in it."""


@dataclass(frozen=True)
class Mount:
    host: Path
    inside: str


@dataclass(frozen=True)
class RunLimits:
    cpu_ms: int
    wall_ms: int
    memory_bytes: int
    processes: int = 64
    scratch_bytes: int = 64 * MIB


class PipeDirection(Enum):
    TO_PROGRAM = auto()
    FROM_PROGRAM = auto()


@dataclass(frozen=True)
class Channel:
    """A pipe that the program opens by its path."""

    path: str
    direction: PipeDirection
    reopenable: bool = False
    """Whether an output channel ends with the run, and not when the program first closes it."""


class Piped(Enum):
    PIPE = auto()


PIPE = Piped.PIPE


@dataclass(frozen=True)
class OutputCollection:
    """A folder under `SCRATCH` whose regular files are wanted once the run is over."""

    folder: str
    max_bytes: int
    max_files: int = 4096


@dataclass(frozen=True)
class RunSpec:
    argv: tuple[str, ...]
    limits: RunLimits
    environment: Mapping[str, str] = field(default_factory=dict)
    """The program's whole environment. Nothing is inherited."""
    mounts: tuple[Mount, ...] = ()
    """Read-only folders that many runs have in common: a toolchain, a built program."""
    files: tuple[Mount, ...] = ()
    """Read-only files for this run, under `INPUTS`, `/answers` or `SCRATCH`. They use no memory."""
    scratch_files: tuple[Mount, ...] = ()
    """Writable copies under `SCRATCH`, which keep the executable bit."""
    scratch_folders: tuple[str, ...] = ()
    stdin: Path | Piped | None = None
    """A file arrives seekable and unwritable. None gives an empty file."""
    channels: tuple[Channel, ...] = ()
    """Each channel's path must be under `/answers` or `SCRATCH`."""
    standard_pipes: tuple[str, str] | None = None
    """The paths of two FIFOs in `mounts`, which become stdin and stdout instead.

    The sandbox must share pipes, and the caller must hold the other ends open.
    """
    working_folder: str = SCRATCH
    """`SCRATCH`, a folder under it, or `INPUTS` for a program that may not write where it works."""
    collect: OutputCollection | None = None
    cores: tuple[int, ...] = ()
    """The cores that the run may use. If it is empty, the kernel chooses."""
    held: bool = False
    """Whether the container is only prepared, and the program and its clocks start at `release`."""
    ignore_sigpipe: bool = False
    stderr_to_stdout: bool = False
    stack_bytes: int | None = None
    """By default the stack may take the whole memory limit."""
    file_bytes: int | None = None
    """A write beyond this size of a file ends the program with SIGXFSZ."""
    untrusted_executable: bool = False
    """Whether `argv[0]` was built from the code under test.

    If the kernel refuses to load such a program, the run exits with 126. Any other executable that
    does not start is a failure of the host.
    """
    image: str | None = None
    """A Docker image to be the root, instead of the host's system folders.

    `native` cannot use one.
    """

    def with_wall_limit(self, wall_ms: int) -> Self:
        if wall_ms == self.limits.wall_ms:
            return self
        return replace(self, limits=replace(self.limits, wall_ms=wall_ms))


class Stop(Enum):
    CPU_LIMIT = auto()
    WALL_LIMIT = auto()
    KILLED = auto()


@dataclass(frozen=True)
class RunFacts:
    exit_code: int | None
    signal: int | None
    cpu_us: int
    """The user and system time of all the run's processes, without the container's start-up."""
    wall_ms: int
    memory_bytes: int | None
    out_of_memory: bool
    """Whether the kernel killed one of the run's processes for memory.

    An exit status cannot prove that.
    """
    stopped: Stop | None
    """Why we ended the run. It is None if the run ended by itself, even with a kill on its way."""
    stalled_ms: int = 0
    """The wall time during which the host kept the run from running.

    Either the whole host stalled, or a thread waited for a core for longer than the run's other
    threads ran.
    """
    at_work: bool = False
    """Whether the run wanted a core or a disk when we ended it.

    A program can fake that for a moment.
    """

    @property
    def cpu_ms(self) -> int:
        return -(-self.cpu_us // 1000)


class CollectionTooLarge(Exception):
    """The program left more bytes or files than its `OutputCollection` allows."""


class Container(Protocol):
    """One run. Its descriptors are non-blocking pipe or socket ends, closed with it.

    The sandbox enforces the limits by itself, whether or not anyone is waiting. When the first
    process ends all the others are killed, so every output reaches its end.
    """

    @property
    def stdin(self) -> int | None:
        """The program's input. It is None unless the spec asked for `PIPE`."""

    @property
    def stdout(self) -> int: ...

    @property
    def stderr(self) -> int: ...

    @property
    def channels(self) -> Mapping[str, int]:
        """Our end of each channel, by path.

        Bytes and the end of input wait for a program that opens it late.
        """

    @property
    def ended(self) -> int:
        """A descriptor that becomes readable when `wait` would not block."""

    def close_input(self, descriptor: int) -> None:
        """Give the program the end of its `stdin`, or of a channel that leads to it."""

    def unread_bytes(self, descriptor: int, written_bytes: int) -> int:
        """Return how many of the bytes written to an open input the program has not read."""

    def release(self) -> None: ...

    def kill(self) -> None:
        """Kill the run. This is safe at any time, also after the end."""

    def wait(self) -> RunFacts:
        """Wait for the run's facts.

        Raise `InfrastructureError` if the sandbox, not the program, failed.
        """

    def collect(self, into: Path) -> None:
        """Copy out the spec's `OutputCollection`, never following a link. Call `wait` first."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *error: object) -> None:
        """Kill what still runs, and leave nothing behind."""


class Sandbox(Protocol):
    """Starts containers. It is safe to call from several threads."""

    @property
    def isolation(self) -> str:
        """The kind of isolation that results record, such as `native/cgroup-v2`."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the sandbox cannot enforce on this host, with the fix.

        It is empty if all limits hold.
        """

    @property
    def loose_limits(self) -> tuple[str, ...]:
        """Which of `memory` and `processes` a program can exceed here. The warnings say why."""

    @property
    def shares_pipes(self) -> bool:
        """Whether a FIFO in a mounted folder is one pipe for the host and every run that has it."""

    def start(self, spec: RunSpec) -> Container: ...

    def close(self) -> None: ...
