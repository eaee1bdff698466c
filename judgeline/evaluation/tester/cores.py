"""The cores of one seed. A marathon is timed by the wall clock, so no two seeds may share one."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from judgeline.errors import InfrastructureError
from judgeline.interrupt import Interrupt

_LOOK_AGAIN_S = 0.05
_taken: set[int] = set()
_freed = threading.Condition()
_first_in_line = threading.Lock()
"""Keeps seeds that need one core from for ever passing a seed that needs several."""


@contextmanager
def own_cores(
    count: int, slot_core: int | None, interrupt: Interrupt | None
) -> Iterator[tuple[int, ...]]:
    """Waits until that many are free of this process's other seeds."""
    allowed = os.sched_getaffinity(os.getpid())
    if len(allowed) < count:
        message = f"The problem asks for {count} cpus, and this machine has {len(allowed)}."
        raise InfrastructureError("too_few_cores", message)
    with ExitStack() as marks:
        while not _first_in_line.acquire(timeout=_LOOK_AGAIN_S):
            _check(interrupt)
        try:
            with _freed:
                while len(allowed - _taken) < count:
                    _freed.wait(_LOOK_AGAIN_S)
                    _check(interrupt)
                cores = _choose(allowed - _taken, count, slot_core, marks)
                _taken.update(cores)
        finally:
            _first_in_line.release()
        try:
            yield cores
        finally:
            with _freed:
                marks.close()
                _taken.difference_update(cores)
                _freed.notify()


def _check(interrupt: Interrupt | None) -> None:
    if interrupt:
        interrupt.check()


def _choose(free: set[int], count: int, slot_core: int | None, marks: ExitStack) -> tuple[int, ...]:
    """The slot's own core, then those that no other process on this host has marked."""
    order = sorted(free, key=lambda core: (core != slot_core, core))
    chosen: list[int] = []
    for core in order:
        if len(chosen) < count and (_mark(core, marks) or core == slot_core):
            chosen.append(core)
    return (*chosen, *(core for core in order if core not in chosen))[:count]


def _mark(core: int, marks: ExitStack) -> bool:
    # An abstract socket's name needs no shared folder, and is free again when its process dies.
    mark = marks.enter_context(socket.socket(socket.AF_UNIX))
    try:
        mark.bind(f"\0judgeline-core-{core}")
    except OSError:
        return False
    return True
