"""What the commands that need no servers have in common."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from judgeline.judge import Judge
from judgeline_cli.terminal import clearing_progress, note

_INTERRUPTED_STATUS = 128 + signal.SIGINT


@contextmanager
def open_judge(sandbox: str, slots: int | None) -> Iterator[Judge]:
    """A judge that has said its warnings, and that cleans up after Ctrl-C or SIGTERM."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with clearing_progress(), Judge(sandbox, slots) as judge:
            for warning in judge.warnings:
                note(f"Warning: {warning}")
            if slots is not None and slots > len(judge.cores):
                note(f"Using {len(judge.cores)} of {slots} slots: each needs a core of its own.")
            yield judge
    except KeyboardInterrupt:
        note("Interrupted.")
        sys.exit(_INTERRUPTED_STATUS)
    finally:
        signal.signal(signal.SIGTERM, previous)
