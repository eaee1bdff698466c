"""Whether a submission costs more when ten times as many are queued and stored.

The stored ones are copies of a judged submission's documents, under other ids and members.
"""

import json
import uuid
from collections.abc import Iterator

import bson.json_util

from benchmarks.harness import Figure
from benchmarks.pipeline import add_problem, burst_ms, memory_mb, whole_pipeline
from benchmarks.programs import ADDER, sums
from tests.support.pipeline import Pipeline

QUEUED, STORED, FACTOR = 1000, 10_000, 10
CEILING_MB = 200
_COPIED = {"submissions": "_id", "judgings": "submission_id", "slices": "_id"}


def measure() -> Iterator[Figure]:
    with whole_pipeline() as pipeline:
        problem_id = add_problem(pipeline, sums(1))
        burst_ms(pipeline, problem_id, ADDER, 100)
        _store_up_to(pipeline, STORED)
        small_ms = burst_ms(pipeline, problem_id, ADDER, QUEUED) / QUEUED
        before_mb = _memory_mb(pipeline, "VmRSS")
        _store_up_to(pipeline, STORED * FACTOR)
        large_ms = burst_ms(pipeline, problem_id, ADDER, QUEUED * FACTOR) / (QUEUED * FACTOR)
        after_mb, peaks_mb = _memory_mb(pipeline, "VmRSS"), _memory_mb(pipeline, "VmHWM")
    work = f"Each of {QUEUED * FACTOR:,} queued, {STORED * FACTOR:,} stored"
    yield Figure(work, large_ms, f"{QUEUED:,} and {STORED:,}", small_ms, "ms", 1.2)
    largest = max(peaks_mb, key=peaks_mb.__getitem__)
    yield Figure(
        f"Peak of the largest stage, {largest}",
        peaks_mb[largest],
        "the ceiling",
        CEILING_MB,
        "MB",
        1,
    )
    grown = max(after_mb, key=lambda stage: after_mb[stage] / before_mb[stage])
    work = f"The stage that grew most over {QUEUED * FACTOR:,}, {grown}"
    yield Figure(work, after_mb[grown], "before them", before_mb[grown], "MB", 1.1)


def _memory_mb(pipeline: Pipeline, field: str) -> dict[str, float]:
    return {each.stage: memory_mb(each.process.pid, field) for each in pipeline.processes}


def _store_up_to(pipeline: Pipeline, count: int) -> None:
    database = pipeline.database
    judged = database.judgings.find_one({"stage": "settled"})
    missing = count - database.submissions.count_documents({})
    names = [uuid.uuid4().hex for _ in range(missing)]
    for collection, field in _COPIED.items():
        original = database[collection].find_one({field: {"$regex": judged["submission_id"]}})
        text = bson.json_util.dumps(original)
        copies = (
            text.replace(judged["submission_id"], name).replace(judged["member_id"], name[:4])
            for name in names
        )
        hook = bson.json_util.object_hook
        database[collection].insert_many(json.loads(copy, object_hook=hook) for copy in copies)
