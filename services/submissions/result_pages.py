"""A result's tests, a page at a time.

A result is stored in one piece, which may hold 100,000 tests. A process parses a large one once,
and keeps each test as JSON for a while, so that a later read parses only the tests that it returns.
"""

import asyncio
import io
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from weakref import WeakValueDictionary

from cachetools import TTLCache

from judgeline.model.base import KIB, MIB
from judgeline.model.problem import Feedback
from judgeline.model.result import Result, TestResult
from judgeline.scoring.result_json import read_result
from judgeline.scoring.view import ParticipantView
from services.judging.results import result_json
from services.store.blobs import Blobs
from services.store.judgings import ResultSummary

PAGE_TESTS = 1000
PAGE_BYTES = 2 * MIB
_SMALL_BYTES = 16 * KIB
_CACHE_BYTES = 64 * MIB
_CACHE_SECONDS = 300

_Key = tuple[str, Feedback | None]
"""The digest of a stored result, and the feedback level of its view. None shows everything."""


class ResultPage(NamedTuple):
    result: Result
    """Its `tests` are only those of this page."""
    next: int | None
    """The `after` of the next page, if there is one."""
    total_tests: int
    passed_tests: int


@dataclass(frozen=True)
class _IndexedResult:
    head: Result
    tests_json: bytes
    offsets: Sequence[int]
    """Where each test starts in `tests_json`, and where the last one ends."""
    passed_tests: int

    @classmethod
    def of(cls, stored: bytes, feedback: Feedback | None) -> Self:
        head, tests = read_result(stored)
        view = ParticipantView(head, feedback) if feedback else None
        written, offsets, passed_tests = io.BytesIO(), array("Q", [0]), 0
        for test in view.tests(tests) if view else tests:
            written.write(test.model_dump_json().encode())
            offsets.append(written.tell())
            passed_tests += test.passed
        return cls(view.head() if view else head, written.getvalue(), offsets, passed_tests)

    @property
    def size_bytes(self) -> int:
        return len(self.head.model_dump_json()) + len(self.tests_json) + 8 * len(self.offsets)

    def page(self, after: int, limit: int, max_bytes: float) -> ResultPage:
        offsets, total = self.offsets, len(self.offsets) - 1
        start = min(after, total)
        fitting = bisect_right(offsets, offsets[start] + max_bytes) - 1
        end = min(total, start + limit, max(fitting, start + 1))
        tests = [
            TestResult.model_validate_json(self.tests_json[offsets[n] : offsets[n + 1]])
            for n in range(start, end)
        ]
        following = end if end < total else None
        return ResultPage(self.head.replace(tests=tests), following, total, self.passed_tests)


# Platforms can share this cache, because a reader has a digest only from a judging of their own.
# A result that is larger than the whole cache is kept alone.
_cache: TTLCache[_Key, _IndexedResult] = TTLCache(
    _CACHE_BYTES, _CACHE_SECONDS, getsizeof=lambda kept: min(kept.size_bytes, _CACHE_BYTES)
)
_loading: WeakValueDictionary[_Key, asyncio.Lock] = WeakValueDictionary()


async def forget_results() -> None:
    """An erasure calls for this, since any of them may be among what it has removed."""
    _cache.clear()


async def result_page(
    blobs: Blobs,
    ending: ResultSummary,
    *,
    reveal: bool,
    after: int = 0,
    limit: int = PAGE_TESTS,
    max_bytes: float = PAGE_BYTES,
) -> ResultPage:
    """Skips `after` tests. The page ends early rather than grow beyond `max_bytes`."""
    feedback = None if reveal else ending.feedback
    if ending.result.size_bytes <= _SMALL_BYTES:
        small = _IndexedResult.of(await result_json(blobs, ending), feedback)
        return small.page(after, limit, max_bytes)
    key = (ending.result.sha256, feedback)
    async with _loading.setdefault(key, asyncio.Lock()):
        if (indexed := _cache.get(key)) is None:
            stored = await result_json(blobs, ending)
            indexed = _cache[key] = await asyncio.to_thread(_IndexedResult.of, stored, feedback)
            # The cache would otherwise keep it until its next write.
            asyncio.get_running_loop().call_later(_CACHE_SECONDS + 1, _cache.expire)
    return indexed.page(after, limit, max_bytes)
