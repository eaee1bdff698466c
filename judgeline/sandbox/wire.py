"""Finding the launcher, and its protocol. The other side of that is request.c and watch.c."""

import errno
import fcntl
import os
import sys
import termios
from pathlib import Path, PurePosixPath

from judgeline.cores.affinity import timed_cores
from judgeline.errors import HostError, InfrastructureError
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.interface import (
    INPUTS,
    SCRATCH,
    Channel,
    PipeDirection,
    RunFacts,
    RunSpec,
    Stop,
)

STDIN_FILE = "/.stdin"
KILL = b"k"
RELEASE = b"r"
MAX_DESCRIPTORS = 40
"""The most that one message carries, as in message.h."""

_STOPS = (None, Stop.CPU_LIMIT, Stop.WALL_LIMIT, Stop.KILLED)
_HOST_SHORTAGES = {errno.ENOMEM, errno.ENOSPC, errno.EAGAIN, errno.EMFILE, errno.ENFILE}


def encode_request(spec: RunSpec) -> bytes:
    if spec.image:
        raise HostError(
            "broken_toolchain", f"the image {spec.image} needs the docker or gvisor sandbox"
        )
    strings = _strings(spec)
    request = "\0".join(strings) + "\0"
    if request.count("\0") != len(strings):
        raise bad_request("an argument, a variable or a path contains a NUL character")
    return os.fsencode(request)


def _strings(spec: RunSpec) -> list[str]:
    """Return each key, followed by its values.

    Every test passes through here, and plain loops cost it half of what generators do.
    """
    strings = ["working_folder", spec.working_folder]
    numbers = {
        **vars(spec.limits),
        "held": spec.held,
        "ignore_sigpipe": spec.ignore_sigpipe,
        "untrusted_executable": spec.untrusted_executable,
        "collect": spec.collect is not None,
    }
    for name in ("stderr_to_stdout", "stack_bytes", "file_bytes"):
        if number := getattr(spec, name):
            numbers[name] = number
    for name, number in numbers.items():
        strings += name, str(int(number))
    for argument in spec.argv:
        strings += "argument", argument
    for name, value in spec.environment.items():
        strings += "variable", f"{name}={value}"
    for key, cores in (("core", spec.cores), ("avoid", timed_cores())):
        for core in cores:
            strings += key, str(core)
    for mount in sorted(spec.mounts, key=lambda mount: len(mount.inside)):
        strings += "mount", mount.inside, str(mount.host.absolute())
    if spec.working_folder == INPUTS:
        strings += "folder", INPUTS
    for folder in spec.scratch_folders:
        strings += "folder", folder
    for key, files in (("copy", spec.scratch_files), ("file", spec.files)):
        for file in files:
            strings += key, file.inside, str(file.host.absolute())
    if isinstance(spec.stdin, Path):
        strings += "stdin", STDIN_FILE, str(spec.stdin.absolute())
    if pipes := spec.standard_pipes:
        strings += "stdin_pipe", pipes[0], "stdout_pipe", pipes[1]
    for channel in spec.channels:
        strings += _channel_key(channel), channel.path
    return strings


def _channel_key(channel: Channel) -> str:
    if channel.direction is PipeDirection.TO_PROGRAM:
        return "channel_in"
    return "channel_log" if channel.reopenable else "channel_out"


def parts_under_scratch(path: str) -> tuple[str, ...]:
    inside = PurePosixPath(path)
    if not inside.is_relative_to(SCRATCH) or ".." in inside.parts:
        raise bad_request(f"{path} is not under {SCRATCH}")
    return inside.relative_to(SCRATCH).parts


def decode_report(report: bytes) -> RunFacts:
    """Parse the launcher's report.

    A report of failure, or none at all, raises `InfrastructureError`.
    """
    if not report.startswith(b"ended "):
        raise failure_in(report)
    numbers = map(int, report.split()[1:])
    status, stop, out_of_memory, cpu_us, wall_us, memory, stalled_us, at_work = numbers
    return RunFacts(
        exit_code=os.WEXITSTATUS(status) if os.WIFEXITED(status) else None,
        signal=os.WTERMSIG(status) if os.WIFSIGNALED(status) else None,
        cpu_us=cpu_us,
        wall_ms=wall_us // 1000,
        memory_bytes=memory,
        out_of_memory=bool(out_of_memory),
        stopped=_STOPS[stop],
        stalled_ms=stalled_us // 1000,
        at_work=bool(at_work),
    )


def failure_in(report: bytes) -> InfrastructureError:
    if not report.startswith(b"failed "):
        return InfrastructureError("sandbox_failed", "The sandbox was killed during the run.")
    _, number, text = report.decode(errors="replace").split(" ", 2)
    kind = HostError if int(number) in _HOST_SHORTAGES else InfrastructureError
    return kind("sandbox_failed", f"The sandbox failed: {text}.")


def bad_request(reason: str) -> InfrastructureError:
    return InfrastructureError(
        "sandbox_failed", f"The sandbox refused the run: {reason}.", retryable=False
    )


def launcher_path(settings: JudgeSettings) -> Path:
    path = settings.launcher or Path(__file__).absolute().parent / "bin" / "launcher"
    if not os.access(path, os.X_OK):
        raise HostError(
            "no_launcher",
            f"The sandbox's launcher is missing at {path}. Install make, a C compiler and a static "
            "C library (Debian: build-essential; Fedora: gcc glibc-static), then reinstall "
            "Judgeline (`make setup`).",
        )
    return path


def bytes_in_pipe(descriptor: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
