"""The board: a folder in which the processes of a host show each other their claims on cores.

Each process has a named pipe there, on which the others wake it, and a notice file while it has
claims. The kernel closes the pipe when the process dies, and a paused process stops renewing its
notice. Either way its claims lapse. There is no lock, because a paused process could keep it.

Every user may write here, so no link is followed, and no file is read without a bound or trusted to
be whole.
"""

import errno
import logging
import os
import stat
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from judgeline.cores.fairness import Claim
from judgeline.errors import InputError
from judgeline.model.base import KIB, MIB

_DEFAULT_FOLDER = Path("/dev/shm/judgeline-cores")
_HOST_IPC_NAMESPACE = 0xEFFFFFFF
"""The inode of the host's IPC namespace. A container in any other has a `/dev/shm` of its own."""
LAPSE_SECONDS = 3
_PIPE, _NOTICE, _DRAFT = ".pipe", ".json", ".draft"
_CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK


logger = logging.getLogger(__name__)


class Notice(NamedTuple):
    at: float
    """When the notice was posted, by the monotonic clock, which all processes share."""
    claims: list[Claim]
    timed_cores: list[int]


_NOTICE_JSON = TypeAdapter(Notice)


@lru_cache(4)
def _parsed(notice_json: bytes) -> Notice:
    """A notice is read several times before it changes, and a flood's has dozens of claims."""
    return _NOTICE_JSON.validate_json(notice_json)


class Board:
    def __init__(self, folder: Path, *, is_chosen: bool = True) -> None:
        self.name = uuid.uuid4().hex[:16]
        self._path, self._is_chosen = folder, is_chosen
        self._folder, self.pipe = self._join()
        for name in self._others():
            if not self._is_alive(name):
                self._remove(name)

    @property
    def spans_the_host(self) -> bool:
        """Whether all the host's judges meet here, which a chosen folder is trusted to ensure."""
        namespace = Path("/proc/self/ns/ipc")
        return (
            self._is_chosen
            or not namespace.exists()
            or namespace.stat().st_ino == _HOST_IPC_NAMESPACE
        )

    def close(self) -> None:
        self._remove(self.name)
        os.close(self.pipe)
        os.close(self._folder)

    def post(self, claims: list[Claim], timed_cores: Iterable[int]) -> None:
        if not claims:
            self._unlink(self.name + _NOTICE)
            return
        self._rejoin_if_removed()
        draft = self.name + _DRAFT
        self._unlink(draft)
        file = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=self._folder)
        try:
            os.fchmod(file, 0o644)
            notice = Notice(time.monotonic(), claims, sorted(timed_cores))
            os.write(file, _NOTICE_JSON.dump_json(notice))
        finally:
            os.close(file)
        os.rename(draft, self.name + _NOTICE, src_dir_fd=self._folder, dst_dir_fd=self._folder)

    def read(self) -> dict[str, Notice]:
        """Return the notices of the other processes, without those that have lapsed."""
        try:
            names = self._others(_NOTICE)
        except OSError as error:
            logger.warning("The cores of the host's other judges cannot be seen: %s", error)
            return {}
        return {
            name: notice
            for name in names
            if (notice := self._notice_of(name))
            and abs(time.monotonic() - notice.at) < LAPSE_SECONDS
            and self._is_alive(name)
        }

    def wake(self, names: Iterable[str] | None = None) -> None:
        """Wake the named processes, or by default all the others."""
        for name in self._others() if names is None else names:
            self._is_alive(name, wake=True)

    def clear_pipe(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.pipe, 64 * KIB)

    def _join(self) -> tuple[int, int]:
        with suppress(FileExistsError):
            self._path.mkdir(parents=True)
            self._path.chmod(0o1777)
        folder = os.open(self._path, os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            # The pipe gets its name only once it has a reader, or it would pass for a dead
            # process's.
            draft = self.name + _DRAFT
            os.mkfifo(draft, dir_fd=folder)
            pipe = os.open(draft, os.O_RDWR | _CAREFULLY, dir_fd=folder)
            os.fchmod(pipe, 0o622)
            os.rename(draft, self.name + _PIPE, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.close(folder)
            raise
        return folder, pipe

    def _rejoin_if_removed(self) -> None:
        """Join again if the host has cleared the folder, as systemd does at a logout."""
        if not os.fstat(self.pipe).st_nlink:
            for new, old in zip(self._join(), (self._folder, self.pipe), strict=True):
                os.dup2(new, old, inheritable=False)
                os.close(new)

    def _others(self, ending: str = _PIPE) -> list[str]:
        files = os.listdir(self._folder)  # noqa: PTH208 - it is a descriptor.
        names = (file.removesuffix(ending) for file in files if file.endswith(ending))
        return [name for name in names if name != self.name]

    def _notice_of(self, name: str) -> Notice | None:
        with suppress(OSError, ValueError):
            file = os.open(name + _NOTICE, os.O_RDONLY | _CAREFULLY, dir_fd=self._folder)
            try:
                return _parsed(os.read(file, min(os.fstat(file).st_size, MIB)))
            finally:
                os.close(file)
        return None

    def _is_alive(self, name: str, *, wake: bool = False) -> bool:
        try:
            pipe = os.open(name + _PIPE, os.O_WRONLY | _CAREFULLY, dir_fd=self._folder)
        except OSError as error:
            return error.errno not in (errno.ENXIO, errno.ENOENT)
        with suppress(OSError):
            if wake and stat.S_ISFIFO(os.fstat(pipe).st_mode):
                os.write(pipe, b".")
        os.close(pipe)
        return True

    def _remove(self, name: str) -> None:
        for ending in (_NOTICE, _DRAFT, _PIPE):
            self._unlink(name + ending)

    def _unlink(self, file_name: str) -> None:
        with suppress(OSError):
            os.unlink(file_name, dir_fd=self._folder)


def open_board(chosen: Path | None) -> Board | None:
    try:
        return Board(chosen.resolve()) if chosen else Board(_DEFAULT_FOLDER, is_chosen=False)
    except OSError as error:
        if chosen:
            raise InputError(f"JUDGELINE_CORE_POOL: {chosen}: {error.strerror}") from error
        logger.warning(
            "%s cannot be used (%s), so cores are not shared out with other processes. "
            "Name a folder that all of them can write to in JUDGELINE_CORE_POOL.",
            *(_DEFAULT_FOLDER, error.strerror),
        )
        return None


def claims_in(notices: dict[str, Notice]) -> list[Claim]:
    return [claim for name in sorted(notices) for claim in notices[name].claims if claim.owner]
