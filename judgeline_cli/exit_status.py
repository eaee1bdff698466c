"""The exit statuses that every command shares."""

from enum import IntEnum


class ExitStatus(IntEnum):
    DONE = 0
    OTHER_VERDICT = 1
    BAD_INPUT = 2
    INFRASTRUCTURE_FAILURE = 3
