"""A whole pipeline with default settings, on servers of its own."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.harness import Figure
from benchmarks.programs import LANGUAGE, write_problem
from tests.support.pipeline import Pipeline, running_pipeline, submission
from tests.support.processes import family_of
from tests.support.servers import running_servers

STAGE_CEILING_MB = 300
_LONGEST_JUDGING_SECONDS = 1200


@contextmanager
def whole_pipeline(env: dict[str, str] | None = None) -> Iterator[Pipeline]:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        running_pipeline(servers, Path(folder), env=env) as pipeline,
    ):
        yield pipeline


@contextmanager
def pipeline_and_pids() -> Iterator[tuple[Pipeline, dict[str, list[int]]]]:
    """Also gives the processes of each stage and server, by its name."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        running_pipeline(servers, Path(folder)) as pipeline,
    ):
        pids = {each.stage: [each.process.pid] for each in pipeline.processes}
        pids |= {name: family_of(servers.supervisor.pids[name]) for name in ("rabbitmq", "mongodb")}
        yield pipeline, pids


def add_problem(pipeline: Pipeline, tests: list[tuple[str, str]]) -> str:
    return pipeline.add_problem(write_problem(pipeline.folder / "problem.json", tests))


def burst_ms(pipeline: Pipeline, problem_id: str, source: str, count: int = 1) -> float:
    """From publishing that many right programs, each from another member, to the last verdict."""
    platform = pipeline.platform
    events = [submission(problem_id, source, language=LANGUAGE) for _ in range(count)]
    awaited = {event["submission_id"] for event in events}
    started = time.perf_counter()
    platform.publish_all(events)
    while awaited:
        platform.wait_until(lambda: platform.heard)
        routing_key, event = platform.heard.pop()
        if routing_key != "submission.progress":
            if event.get("result", {}).get("verdict") != "accepted":
                raise RuntimeError(event)
            awaited.discard(event["submission_id"])
    return (time.perf_counter() - started) * 1000


def accepted_submission(pipeline: Pipeline, problem_id: str, source: str) -> str:
    """Returns its id once its event is out, which may take many minutes."""
    submission_id = pipeline.submit(problem_id, source, language=LANGUAGE)
    deadline = time.monotonic() + _LONGEST_JUDGING_SECONDS
    while not pipeline.database.judgings.count_documents(
        {"submission_id": submission_id, "stage": "settled"}
    ):
        if time.monotonic() > deadline:
            raise TimeoutError("the submission got no verdict")
        time.sleep(0.2)
    if (result := pipeline.platform.ending(submission_id)["result"])["verdict"] != "accepted":
        raise RuntimeError(result["detail"])
    return submission_id


def read_every_test(
    client: httpx.Client, submission_id: str, count: int, *, reveal: bool = False
) -> None:
    """Reads the status and then the other pages, which must have `count` tests together."""
    address = f"/v1/submissions/{submission_id}"
    status = client.get(address, params={"reveal": reveal}).raise_for_status().json()
    read_count, after = len(status["tests"]), status["tests_next"]
    while after is not None:
        reply = client.get(f"{address}/tests", params={"reveal": reveal, "after": after})
        page = reply.raise_for_status().json()
        read_count, after = read_count + len(page["tests"]), page["next"]
    if read_count != count:
        raise RuntimeError(f"the pages have {read_count} tests of {count}")


def peaks_of_memory(pipeline: Pipeline, circumstance: str) -> Iterator[Figure]:
    for each in pipeline.processes:
        work, peak_mb = f"Peak of {each.stage} {circumstance}", memory_mb(each.process.pid, "VmHWM")
        yield Figure(work, peak_mb, "the ceiling", STAGE_CEILING_MB, "MB", 1)


def cpu_ms(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6
