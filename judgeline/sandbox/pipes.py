"""What the kernel tells about a pipe."""

import fcntl
import sys
import termios


def bytes_in_pipe(descriptor: int) -> int:
    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
