"""Locks that hold between threads and between processes, and die with their holder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, *, wait: bool = True) -> Iterator[int]:
    """Hold a lock and yield its descriptor.

    A child that inherits it holds the lock until it ends too. Without `wait`, a lock that is taken
    raises `BlockingIOError`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield file.fileno()


def try_lock_folder(folder: Path, held: ExitStack) -> bool:
    """Lock a folder until `held` closes.

    Return False if it is gone, or somebody else has locked it.
    """
    try:
        descriptor = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (FileNotFoundError, BlockingIOError):
        return False
    return True
