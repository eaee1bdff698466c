"""Runs among submissions, on several workers and copies of ingest, and when a worker dies."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.chaos.wires import Wire
from tests.support.pipeline import QUICK_RECOVERY, new_id, running_pipeline, sums
from tests.support.traces import private_cache
from tests.support.up import eventually

pytestmark = [
    pytest.mark.extended,
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores"),
]

WAITS = "import sys, time\ntime.sleep(float(sys.argv[1]))\nprint('woke')"
READS_ONLY_WHEN_WOKEN = (
    sys.executable,
    "-c",
    "from services.judging import waiters; waiters._SELDOM_SECONDS = 3600\n"
    "from judgeline_cli.main import main; main()",
)


@pytest.fixture(scope="module")
def pipeline(servers, tmp_path_factory):
    stages = ("ingest", "policy", "build", "execute", "score", "notify")
    env = QUICK_RECOVERY | {
        "JUDGELINE_CACHE": str(private_cache(tmp_path_factory.mktemp("own") / "cache")),
        "JUDGELINE_SLOTS": "2",
        "JUDGELINE_MEMBER_WINDOW": "1",
        "JUDGELINE_CORE_POOL": str(tmp_path_factory.mktemp("cores")),
    }
    with running_pipeline(servers, tmp_path_factory.mktemp("run-turns"), stages, env) as running:
        yield running


def sleeper(seconds):
    fields = {"arguments": [str(seconds)], "limits": {"wallMs": 60_000}}
    return {"run_id": new_id("run"), "language": "python3", "source": WAITS, **fields}


def slots_in_use(pipeline):
    return pipeline["execute"].metric("judgeline_slots_in_use")


def test_a_backlog_of_runs_takes_every_slot_and_holds_up_no_submission(pipeline):
    """The backlog would outlast every wait here, and the member's window is below the slots."""
    problem_id, backlog = pipeline.add_problem(sums(3)), [sleeper(55) for _ in range(60)]
    assert {pipeline.http.post("/v1/runs", json=each).status_code for each in backlog} == {202}
    eventually(lambda: slots_in_use(pipeline) == 2)
    assert pipeline.judge(problem_id)["verdict"] == "accepted"
    eventually(lambda: slots_in_use(pipeline) == 2)
    for each in reversed(backlog):
        pipeline.http.delete(f"/v1/runs/{each['run_id']}").raise_for_status()
    eventually(lambda: not slots_in_use(pipeline), seconds=30)
    assert not pipeline.database.set_aside.count_documents({})


@pytest.mark.parametrize(("code", "verdict"), [("0", "accepted"), ("?", "compilation_error")])
def test_runs_that_arrive_at_once_share_one_build_across_workers(pipeline, tmp_path, code, verdict):
    """The second builder has no cached builds in common with the first, as on another host."""
    source = f"#include <iostream>\n// {new_id('new')}\nint main() {{ return {code}; }}"
    cache = private_cache(tmp_path / "cache")
    second = pipeline.start("build", env={"JUDGELINE_CACHE": str(cache)})
    builders = [each for each in pipeline.processes if each.stage == "build" and each.is_running]
    warm = {"language": "cpp", "source": f"int main() {{}} // {new_id('new')}"}
    pipeline.http.post("/v1/runs", json=warm, params={"wait": 60})
    serving = {"queues": "judgeline.build.live.run@1.cpp20-gcc"}
    eventually(lambda: pipeline.database.workers.count_documents(serving) >= 2)

    batch = [{"run_id": new_id("run"), "language": "cpp", "source": source} for _ in range(8)]
    pipeline.platform.publish_all(batch, "run.requested")
    for each in batch:
        assert pipeline.platform.event("run.finished", run_id=each["run_id"])["verdict"] == verdict
    ids = [each["run_id"] for each in batch]
    built = [line for each in builders for line in each.log.splitlines() if "ran a build" in line]
    assert sum(any(run_id in line for run_id in ids) for line in built) == 1
    second.stop()
    eventually(lambda: pipeline.database.workers.count_documents(serving) == 1)


def test_a_run_survives_its_worker_and_wakes_a_waiter_on_another_ingest(pipeline):
    first, order = pipeline.http, sleeper(3)
    pipeline.start("ingest", command=READS_ONLY_WHEN_WOKEN)
    address = f"/v1/runs/{order['run_id']}"
    first.post("/v1/runs", json=order).raise_for_status()
    eventually(lambda: first.get(address).json()["state"] == "running")
    pipeline["execute"].kill()
    with ThreadPoolExecutor() as threads:
        # If no wake-up came, the wait would end only after the client has given up.
        waiting = threads.submit(pipeline.http.get, address, params={"wait": 60}, timeout=55)
        pipeline.start("execute")
        status = waiting.result().json()
    assert (status["verdict"], status["tests"][0]["stdout"]) == ("accepted", "woke\n")


def test_a_waiter_learns_of_a_run_that_ended_while_its_ingest_had_no_broker(pipeline):
    def waited(order):
        return pipeline.http.post("/v1/runs", json=order, params={"wait": 60}, timeout=55).json()

    wire, order = Wire(pipeline.env["JUDGELINE_AMQP_URL"]), sleeper(2)
    with closing(wire), ThreadPoolExecutor() as threads:
        ingest = pipeline.start(
            "ingest", env={"JUDGELINE_AMQP_URL": wire.url}, command=READS_ONLY_WHEN_WOKEN
        )
        waiting = threads.submit(waited, order)
        eventually(lambda: slots_in_use(pipeline) or waiting.done())
        with wire.cut():
            pipeline.platform.event("run.finished", run_id=order["run_id"])
        assert waiting.result()["verdict"] == "accepted"
        eventually(ingest.is_ready)
        assert waited(sleeper(0))["verdict"] == "accepted"
        ingest.stop()
