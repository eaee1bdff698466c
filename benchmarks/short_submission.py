"""A submission of one test whose build is cached, under `judgeline up`, beside the first release.

The request that submits also waits. The first release ignores that, and so gets a second request.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.harness import Figure, elapsed_ms, first_release
from benchmarks.programs import ADDER, LANGUAGE, sums, write_problem
from tests.support.pipeline import submission
from tests.support.processes import family_of
from tests.support.up import JUDGELINE, Up, eventually

ROUNDS, SAMPLES = 8, 25
_WAIT = {"wait": 60}
_PAUSE_SECONDS = 0.02
_SETTLING_SECONDS = 0.15
"""This is long enough for the last submission's event to be published and recorded."""


def measure() -> Iterator[Figure]:
    with _running(first_release()) as first, _running(str(JUDGELINE)) as ours:
        # The first round only warms the caches.
        rounds = [(*_round(*ours), *_round(*first)) for _ in range(ROUNDS + 1)][1:]
    wait_ms, cpu_ms, first_wait_ms, first_cpu_ms = map(statistics.median, zip(*rounds, strict=True))
    work = "From the request to the verdict: one test, build cached"
    yield Figure(work, wait_ms, "the first release", first_wait_ms, "ms", 0.7)
    yield Figure("Its CPU, in all processes", cpu_ms, "the first release", first_cpu_ms, "ms", 0.65)


@contextmanager
def _running(command: str) -> Iterator[tuple[Up, httpx.Client]]:
    with tempfile.TemporaryDirectory() as folder:
        up = Up(Path(folder, "data"), command=(command, "up"))
        try:
            up.start()
            headers = {"Authorization": f"Bearer {up.endpoints['token']}"}
            url, problem = up.endpoints["http_url"], write_problem(Path(folder, "p.json"), sums(1))
            with httpx.Client(base_url=url, headers=headers, timeout=90, trust_env=False) as http:
                upload = {"content": problem.read_bytes(), "params": {"file_name": problem.name}}
                http.put("/v1/problems/sum", **upload).raise_for_status()
                eventually(lambda: http.get("/v1/problems/sum/versions/1").json()["current"])
                yield up, http
        finally:
            up.stop()


def _round(up: Up, http: httpx.Client) -> tuple[float, float]:
    """Returns the median wait and the mean CPU time, which includes that of the pauses."""
    before_ms, waits_ms = _family_cpu_ms(up.process.pid), []
    for _ in range(SAMPLES):
        time.sleep(_PAUSE_SECONDS)
        waits_ms.append(elapsed_ms(lambda: _judge(http)))
    time.sleep(_SETTLING_SECONDS)
    return statistics.median(waits_ms), (_family_cpu_ms(up.process.pid) - before_ms) / SAMPLES


def _judge(http: httpx.Client) -> None:
    sent = submission("sum", ADDER, language=LANGUAGE)
    status = http.post("/v1/submissions", json=sent, params=_WAIT).raise_for_status().json()
    if status["state"] != "done":
        status = http.get(f"/v1/submissions/{sent['submission_id']}", params=_WAIT).json()
    if status.get("verdict") != "accepted":
        raise RuntimeError(status)


def _family_cpu_ms(pid: int) -> float:
    """It counts the children that have ended too, and so the containers."""
    ticks = 0
    for each in family_of(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks * 1000 / os.sysconf("SC_CLK_TCK")
