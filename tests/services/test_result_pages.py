import asyncio
import uuid

import pytest

from judgeline.model.problem import Feedback
from judgeline.model.result import Result, TestResult
from judgeline.scoring.view import participant_view
from services.store.blobs import blob_of
from services.submissions.result_pages import PAGE_BYTES, forget_results, result_page
from tests.support.in_memory import SUMMARY


class StoredResult:
    """It stands for the blobs, and counts its reads."""

    def __init__(self, count, visibility="secret", output="private"):
        tests = [
            TestResult(ordinal=n, passed=n < count, visibility=visibility, output=output, time_ms=n)
            for n in range(1, count + 1)
        ]
        self.result = Result(status="judged", compile_log=uuid.uuid4().hex, tests=tests)
        self.body, self.reads = self.result.model_dump_json().encode(), 0
        self.ending = SUMMARY.replace(result=blob_of(self.body), feedback=Feedback.TESTS)

    async def load(self, _):
        self.reads += 1
        return self.body

    async def pages(self, ending=None, **options):
        found, after = [], 0
        while after is not None:
            page = await result_page(self, ending or self.ending, after=after, **options)
            found.append(page.result)
            after = page.next
        return found


@pytest.mark.parametrize(
    ("count", "sizes"), [(0, [0]), (3, [3]), (1000, [1000]), (2001, [1000, 1000, 1])]
)
async def test_the_pages_make_up_the_view_that_was_asked_for(count, sizes):
    stored = StoredResult(count)
    for reveal, whole in (
        (True, stored.result),
        (False, participant_view(stored.result, Feedback.TESTS)),
    ):
        pages = await stored.pages(reveal=reveal)
        assert [len(page.tests) for page in pages] == sizes
        assert pages[-1].replace(tests=[test for page in pages for test in page.tests]) == whole
    stingy = stored.ending.replace(feedback=Feedback.VERDICT)
    assert [page.tests for page in await stored.pages(stingy, reveal=False)] == [()]


async def test_a_large_result_is_read_once_however_many_ask():
    stored = StoredResult(3000)
    await asyncio.gather(*(stored.pages(reveal=False, limit=700) for _ in range(5)))
    page = await result_page(stored, stored.ending, reveal=False, after=10**30)
    assert (stored.reads, page.result.tests, page.next) == (1, (), None)
    assert (page.total_tests, page.passed_tests) == (3000, 2999)
    await forget_results()
    await result_page(stored, stored.ending, reveal=False)
    assert stored.reads == 2


@pytest.mark.parametrize(("share", "sizes"), [(0.4, [2, 1]), (1.5, [1, 1, 1])])
async def test_long_texts_shorten_a_page_but_never_empty_it(share, sizes):
    stored = StoredResult(3, "visible", "x" * int(share * PAGE_BYTES))
    assert [len(page.tests) for page in await stored.pages(reveal=False)] == sizes
