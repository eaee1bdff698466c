"""Copies out what a finished run left. Its tree is hostile: it is walked by descriptor only."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from judgeline.sandbox.interface import SCRATCH, CollectionTooLarge, RunSpec
from judgeline.sandbox.wire import parts_under_scratch

MAX_DEPTH = 64
MAX_PATH_BYTES = 2048
_NOT_THERE = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES}

Parts = tuple[str, ...]


def collect(scratch: int, spec: RunSpec, into: Path) -> None:
    """`scratch` is a descriptor of the run's scratch folder. A missing folder gives no files."""
    assert spec.collect is not None
    into.mkdir(parents=True, exist_ok=True)
    start = parts_under_scratch(spec.collect.folder)
    mounted = [m.inside for m in (*spec.files, *spec.mounts) if m.inside.startswith(f"{SCRATCH}/")]
    copier = _Copier(
        spec.collect.max_bytes, spec.collect.max_files, set(map(parts_under_scratch, mounted))
    )
    with ExitStack() as stack:
        folder: int | None = scratch
        for name in (".", *start):
            if folder is not None:
                folder = stack.enter_context(_opened(folder, name, os.O_DIRECTORY))
        if folder is not None:
            copier.copy_folder(folder, start, into)


@contextmanager
def _opened(folder: int, name: str, flags: int = 0) -> Iterator[int | None]:
    try:
        descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError as error:
        if error.errno not in _NOT_THERE:
            raise
        yield None
        return
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@dataclass
class _Copier:
    bytes_left: int
    files_left: int
    mounted: AbstractSet[Parts]

    def copy_folder(self, folder: int, parts: Parts, into: Path) -> None:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if (*parts, entry.name) not in self.mounted]
        for entry in entries:
            inner = (*parts, entry.name)
            if len(inner) > MAX_DEPTH or len(os.fsencode("/".join(inner))) > MAX_PATH_BYTES:
                raise CollectionTooLarge("a path is too deep or too long")
            if entry.is_dir(follow_symlinks=False):
                with _opened(folder, entry.name, os.O_DIRECTORY) as child:
                    if child is not None:
                        self.copy_folder(child, inner, into / entry.name)
            elif entry.is_file(follow_symlinks=False):
                with _opened(folder, entry.name) as file:
                    if file is not None:
                        self._copy_file(file, into / entry.name)

    def _copy_file(self, file: int, target: Path) -> None:
        status = os.fstat(file)
        self.bytes_left -= status.st_size
        self.files_left -= 1
        if self.bytes_left < 0 or self.files_left < 0:
            raise CollectionTooLarge("too many bytes" if self.bytes_left < 0 else "too many files")
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "rb", closefd=False) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        target.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
