"""What the pipeline adds to a run that its caller waits for, alone and among many callers."""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.pipeline import cpu_ms
from benchmarks.pipeline_latency import PAUSE_SECONDS, SAMPLES, hop_ms
from benchmarks.programs import ADDER, LANGUAGE
from contracts.run_translation import run_request
from contracts.runs import RunRequested
from judgeline.judge import Judge
from tests.support.pipeline import Pipeline, running_pipeline
from tests.support.processes import family_of
from tests.support.servers import running_servers
from tests.support.up import eventually

ORDER = json.dumps(
    {"language": LANGUAGE, "source": ADDER, "tests": [{"stdin": "1 2", "expected": "3"}]}
)
FEW_CALLERS, MANY_CALLERS, RUNS = 20, 200, 400


class Caller:
    """A platform's server, with a plain client and one open connection."""

    def __init__(self, pipeline: Pipeline, authorization: str) -> None:
        self._connection = HTTPConnection(pipeline["ingest"].url.removeprefix("http://"))
        self._headers = {"Authorization": authorization}

    def run(self) -> None:
        self._connection.request("POST", "/v1/runs?wait=60", ORDER.encode(), self._headers)
        if (status := json.load(self._connection.getresponse())).get("verdict") != "accepted":
            raise RuntimeError(status)

    def close(self) -> None:
        self._connection.close()


def measure() -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        running_pipeline(servers, Path(folder)) as pipeline,
    ):
        authorization = pipeline.client_as("platform").headers["Authorization"]

        def connect() -> closing[Caller]:
            return closing(Caller(pipeline, authorization))

        with connect() as caller:
            caller.run()
        # Ingest finds a build once the builder's lease names its compiler.
        eventually(lambda: pipeline.database.workers.find_one({"compilers.language": LANGUAGE}))
        yield _added_to_a_local_run(pipeline, connect)
        pids = [each.process.pid for each in pipeline.processes]
        for name in ("rabbitmq", "mongodb"):
            pids += family_of(servers.supervisor.pids[name])
        yield _among_many(pipeline, connect, pids)


def _added_to_a_local_run(pipeline: Pipeline, connect: Callable[[], closing[Caller]]) -> Figure:
    def median_ms(run: Callable[[], None]) -> float:
        def after_a_pause_ms() -> float:
            time.sleep(PAUSE_SECONDS)
            return elapsed_ms(run)

        return statistics.median(after_a_pause_ms() for _ in range(SAMPLES))

    def waited_ms() -> float:
        with connect() as caller:
            return median_ms(caller.run)

    with Judge() as judge:
        order = RunRequested.model_validate_json(ORDER)
        request = run_request(order, judge.catalog, judge.blobs.add_bytes)

        def run_here() -> None:
            if (result := judge.run(request)).verdict != "accepted":
                raise RuntimeError(result)

        waited, local, hop = interleaved_medians(
            waited_ms,
            lambda: median_ms(run_here),
            lambda: asyncio.run(hop_ms(pipeline.env["JUDGELINE_AMQP_URL"])),
            rounds=5,
        )
    work = f"A waited run, beyond the {local:.1f} ms of a local one"
    return Figure(work, waited - local, "one confirmed quorum hop", hop, "ms", 8)


def _among_many(
    pipeline: Pipeline, connect: Callable[[], closing[Caller]], pids: list[int]
) -> Figure:
    def call(count: int) -> None:
        with connect() as caller:
            for _ in range(count):
                caller.run()

    def cpu_for_each_ms(callers: int) -> float:
        before_ms = sum(map(cpu_ms, pids))
        with ThreadPoolExecutor(callers) as threads:
            list(threads.map(call, [RUNS // callers] * callers))
        eventually(lambda: not pipeline.database.judgings.find_one({"stage": "notify"}))
        return (sum(map(cpu_ms, pids)) - before_ms) / RUNS

    few, many = (cpu_for_each_ms(callers) for callers in (FEW_CALLERS, MANY_CALLERS))
    work = f"CPU for a run, with {MANY_CALLERS} callers at once"
    return Figure(work, many, f"with {FEW_CALLERS}", few, "ms", 1.2)
