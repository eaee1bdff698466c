"""Writing and reading a result's JSON a test at a time, since objects take far more memory.

A quote inside a JSON string is always escaped, so the markers here can only be keys.
"""

import io
import json
from collections.abc import Iterator

from judgeline.model.result import Result, TestResult

_TESTS = b'"tests":['
_TEST = b'{"ordinal":'


class ResultWriter:
    """It takes the tests in any order, and holds only those whose turn has not come."""

    def __init__(self) -> None:
        self._written = io.BytesIO()
        self._waiting: dict[int, bytes] = {}
        self._count = 0
        self.flagged_count = 0

    def add(self, place: int, test: TestResult) -> None:
        self.flagged_count += bool(test.flagged)
        self._waiting[place] = test.model_dump_json().encode()
        while text := self._waiting.pop(self._count, None):
            self._written.write(b"," + text if self._count else text)
            self._count += 1

    def finish(self, head: Result) -> bytes:
        """Return what `head` would dump if it had these tests."""
        assert not (self._waiting or head.tests)
        before, _, after = head.model_dump_json().encode().partition(_TESTS)
        with self._written:
            return b"".join((before, _TESTS, self._written.getvalue(), after))


def read_result(stored: bytes) -> tuple[Result, Iterator[TestResult]]:
    """Return the result but for its tests, and those."""
    if (found := stored.find(_TESTS + _TEST)) < 0:
        whole = Result.model_validate_json(stored)
        return whole.replace(tests=()), iter(whole.tests)
    start, last = found + len(_TESTS), stored.rfind(_TEST)
    tail = stored[last:].decode()
    end = last + len(tail[: json.JSONDecoder().raw_decode(tail)[1]].encode())
    return Result.model_validate_json(stored[:start] + stored[end:]), _tests(stored, start, end)


def _tests(stored: bytes, start: int, end: int) -> Iterator[TestResult]:
    while (comma := stored.find(b"," + _TEST, start, end)) >= 0:
        yield TestResult.model_validate_json(stored[start:comma])
        start = comma + 1
    yield TestResult.model_validate_json(stored[start:end])
