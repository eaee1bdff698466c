"""Linux's notices of what happens to a file, which Python's own library lacks."""

import ctypes
import os
from array import array
from contextlib import AbstractContextManager, suppress
from enum import IntFlag
from pathlib import Path

from judgeline.errors import HostError

_libc = ctypes.CDLL(None, use_errno=True)
_FIELDS = 4
"""An event is its watch, its kind, a cookie and a name's length. That of a file has no name."""
_READ_BYTES = 2**16


class Event(IntFlag):
    READ = 0x1
    WRITTEN = 0x2
    CLOSED_BY_WRITER = 0x8
    ONLY_ONCE = 0x8000_0000


class Inotify(AbstractContextManager["Inotify"]):
    """A queue of the events of some files, none of which may be a folder."""

    def __init__(self) -> None:
        self._descriptor = _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def watch(self, path: Path, events: Event) -> int:
        mask = ctypes.c_uint32(events)
        return _checked(_libc.inotify_add_watch(self._descriptor, os.fsencode(path), mask))

    def take_watches(self) -> set[int]:
        """Empty the queue, and return the watches that had an event."""
        return set(self._take()[::_FIELDS])

    def take_count(self, event: Event) -> int:
        """Empty the queue, and return how often it held this event."""
        return self._take()[1::_FIELDS].count(event.value)

    def _take(self) -> "array[int]":
        fields = array("i")
        with suppress(BlockingIOError):
            while len(chunk := os.read(self._descriptor, _READ_BYTES)) == _READ_BYTES:
                fields.frombytes(chunk)
            fields.frombytes(chunk)
        return fields


def _checked(result: int) -> int:
    if result < 0:
        cause = os.strerror(ctypes.get_errno())
        raise HostError(
            "sandbox_failed", f"A pipe cannot be watched: {cause}. Raise the fs.inotify limits."
        )
    return result
