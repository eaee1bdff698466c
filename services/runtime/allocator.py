"""Having the C library give large buffers back to the system."""

import ctypes

from judgeline.model.base import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def return_large_buffers() -> None:
    """Once glibc has freed a buffer of up to 32 MiB, it keeps later ones of that size for reuse.

    It does so for each thread, which adds up in a stage that handles large packages and results.
    Fixed thresholds turn that off.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, MIB)
        mallopt(_M_TRIM_THRESHOLD, 4 * MIB)
