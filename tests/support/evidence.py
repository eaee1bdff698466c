"""A failed test of a pipeline shows what was unfinished and what the stages last warned of.

CI keeps only pytest's output, and a failure that depends on timing may not show itself again.
"""

import pytest
from pymongo import timeout
from pymongo.errors import PyMongoError

from services.store.backlog import UNSETTLED
from tests.support.pipeline import Pipeline

_SHOWN = 5
_LINE_CHARACTERS = 400


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when == "call":
        for pipeline in {each for each in item.funcargs.values() if isinstance(each, Pipeline)}:
            lines = (line[:_LINE_CHARACTERS] for line in _describe(pipeline))
            report.sections.append(("The pipeline at the failure", "\n".join(lines)))
    return report


def _describe(pipeline):
    for process in pipeline.processes:
        if process.is_running:
            warnings = [line for line in process.log.splitlines() if '"info"' not in line]
            yield from (f"{process.folder.name}: {line}" for line in warnings[-_SHOWN:])
    try:
        with timeout(5):
            unsettled, fields = {"stage": {"$in": UNSETTLED}}, ["stage", "queue", "revision"]
            yield from map(str, pipeline.database.judgings.find(unsettled, fields, limit=_SHOWN))
            fields = ["expires_at", "holding", "offer.troubles", "queues"]
            yield from map(str, pipeline.database.workers.find({"offer": {"$ne": None}}, fields))
    except PyMongoError as error:
        yield f"The database did not answer: {error}"
