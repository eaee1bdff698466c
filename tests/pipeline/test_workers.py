"""Who gets which work, and what happens when a worker fails. Each test starts its own workers."""

import json
import shutil
import signal
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from contracts.topology import MAX_DELIVERIES
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.pool import CorePool, Demand
from tests.support.disks import filled, mounted_disk
from tests.support.pipeline import ADD, QUICK_RECOVERY, new_id, running_pipeline, submission, sums
from tests.support.processes import family_of, is_running
from tests.support.up import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.extended

WITH_TOY_TYPE = (sys.executable, Path(__file__).with_name("with_toy_type.py"))
DYING_WORKER = (sys.executable, Path(__file__).with_name("dying_worker.py"))
ONE_SLOT = {"JUDGELINE_SLOTS": "1"}
SLOW_ADD = f"import time\ntime.sleep(0.4)\n{ADD}"
PYTHON_QUEUE = "judgeline.execute.live.json-tests@1.python3"


@pytest.fixture(scope="module")
def without_execute(servers, tmp_path_factory):
    folder, stages = tmp_path_factory.mktemp("workers"), ("policy", "build", "score", "notify")
    with running_pipeline(servers, folder, stages, QUICK_RECOVERY) as running:
        running.start("ingest", command=WITH_TOY_TYPE)
        yield running


@pytest.fixture
def pipeline(without_execute):
    count = len(without_execute.processes)
    yield without_execute
    for process in without_execute.processes[count:]:
        process.stop()


def waiting_for(pipeline, submission_id, words):
    eventually(lambda: words in (pipeline.status(submission_id).get("waiting_for") or ""))


def count_run(worker):
    return worker.metric("judgeline_tests_run_total")


def is_busy(worker):
    return worker.metric("judgeline_slots_in_use") > 0


def slices_of(pipeline, submission_id):
    return list(pipeline.database.slices.find({"_id": {"$regex": f"^{submission_id}/"}}))


def only_event(pipeline, submission_id):
    """After a later submission has gone all the way, so that a second event would have come."""
    pipeline.platform.ending(submission_id)
    pipeline.judge(pipeline.add_problem(sums(1)))
    heard = [body for _, body in pipeline.platform.heard]
    (event,) = (e for e in heard if e.get("submission_id") == submission_id and "result" in e)
    return event


def test_a_worker_gets_only_the_types_that_it_offers(pipeline, tmp_path):
    (tmp_path / "words.txt").write_text("stressed\ndrawer\n")
    toy = pipeline.submit(pipeline.add_problem(tmp_path), "print(input()[::-1])")
    choosy = pipeline.start("execute", env={"JUDGELINE_PROBLEM_TYPES": "json-tests@1"})
    assert pipeline.judge(pipeline.add_problem(sums(3)))["verdict"] == "accepted"
    waiting_for(pipeline, toy, "none offers backwards@1")

    pipeline.start("execute", env={"JUDGELINE_PROBLEM_TYPES": "backwards@1"})
    result = pipeline.platform.ending(toy)["result"]
    assert (result["verdict"], result["score"]) == ("accepted", 2)
    assert count_run(choosy) == 3


def test_a_broken_worker_takes_no_work_and_another_does_it(pipeline, tmp_path):
    toolchains = {"environments": {"python": {"folder": str(tmp_path / "gone")}}}
    (tmp_path / "toolchains.yaml").write_text(json.dumps(toolchains))
    env = {"JUDGELINE_TOOLCHAINS_FILE": str(tmp_path / "toolchains.yaml")}
    broken = pipeline.start("execute", env=env)
    waiting = pipeline.submit(pipeline.add_problem(sums()))
    waiting_for(pipeline, waiting, "does not exist")
    assert "exist" not in pipeline.client_as("platform").get(f"/v1/submissions/{waiting}").text

    pipeline.start("execute")
    assert pipeline.platform.ending(waiting)["result"]["verdict"] == "accepted"
    assert count_run(broken) == 0


@pytest.fixture
def small_disk(tmp_path):
    with mounted_disk(tmp_path, 64 << 20) as disk:
        yield disk


def test_a_worker_whose_disk_fills_up_leaves_the_work_to_others(pipeline, small_disk):
    full = pipeline.start("execute", env={"JUDGELINE_WORK_FOLDER": str(small_disk)})
    problem_id = pipeline.add_problem(sums())
    assert pipeline.judge(problem_id)["verdict"] == "accepted"
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(bytes(64 << 20))
    waiting = pipeline.submit(problem_id, f"# {new_id('new')}\n{ADD}")
    eventually(lambda: "not taking work" in full.log)

    pipeline.start("execute")
    assert pipeline.platform.ending(waiting)["result"]["verdict"] == "accepted"


def test_policy_with_a_full_disk_is_not_ready_and_spends_no_try(pipeline, small_disk):
    usual = next(each for each in pipeline.processes if each.stage == "policy")
    usual.stop()
    try:
        pipeline.launch("execute")
        full = pipeline.start("policy", env={"JUDGELINE_WORK_FOLDER": str(small_disk)})
        problem_id = pipeline.add_problem(sums(1))
        with filled(small_disk):
            waiting = pipeline.submit(problem_id)
            eventually(lambda: full.log.count("leaving the work to others") > 3)
            assert "No space left" in full.get("/readyz").text
        assert pipeline.platform.ending(waiting)["result"]["verdict"] == "accepted"
        assert full.metric("judgeline_retries_total") == 0
    finally:
        usual.start().wait_until_ready()


def test_work_folders_that_are_deleted_are_made_again(pipeline):
    pipeline.start("execute")
    assert pipeline.judge(pipeline.add_problem(sums(1)))["verdict"] == "accepted"
    for process in pipeline.processes:
        shutil.rmtree(process.folder, ignore_errors=True)
    source = f"# {new_id('new')}\n{ADD}"
    assert pipeline.judge(pipeline.add_problem(sums(2)), source)["verdict"] == "accepted"


def test_storage_levels_off_on_a_small_disk(pipeline, small_disk):
    env = {"JUDGELINE_WORK_FOLDER": str(small_disk / "work"), "TMPDIR": str(small_disk)}
    worker, problem_id = pipeline.start("execute", env=env), pipeline.add_problem(sums(1))
    sources = (ADD, "raise SystemExit(1)", "open('/tmp/left', 'w').write('x' * 10**6)")
    jobs = [
        submission(problem_id, sources[n % 3], mode="custom", stdin=f"{n} 1\n{'.' * 900_000}")
        for n in range(100)
    ]
    pipeline.platform.publish_all(jobs)
    results = [pipeline.platform.ending(job["submission_id"])["result"] for job in jobs]
    assert {result["status"] for result in results} == {"judged"}
    assert sum(path.stat().st_size for path in small_disk.rglob("*")) < 32 << 20
    assert worker.metric("judgeline_retries_total") == 0


def test_slow_tests_spread_over_workers_and_a_killed_one_costs_only_its_slice(pipeline):
    first, second = (pipeline.start("execute", env=ONE_SLOT) for _ in range(2))
    submission_id = pipeline.submit(pipeline.add_problem(sums(20)), SLOW_ADD)
    eventually(lambda: len({each["worker"] for each in slices_of(pipeline, submission_id)}) == 2)
    eventually(lambda: is_busy(first))
    family = family_of(first.process.pid)
    first.kill()

    result = only_event(pipeline, submission_id)["result"]
    assert (result["verdict"], len(result["tests"])) == ("accepted", 20)
    assert count_run(second) < 20
    assert not any(map(is_running, family))


def test_tests_are_spread_only_while_slots_are_to_spare(pipeline):
    worker = pipeline.start(
        "execute", env={"JUDGELINE_SLOTS": "2", "JUDGELINE_LEASE_SECONDS": "600"}
    )

    def new_problem():
        """None of its tests has run, so each is expected to take a tenth of its limit."""
        return pipeline.add_problem(sums(4, time_limit_ms=1000, name=new_id("spread")))

    def slices_run_for_a_new_problem():
        return len(
            slices_of(
                pipeline, pipeline.platform.ending(pipeline.submit(new_problem()))["submission_id"]
            )
        )

    # Score takes a moment to learn of the worker's slots.
    eventually(lambda: slices_run_for_a_new_problem() == 2)
    problem_id, planned = new_problem(), []

    def slices_planned_for_one_more():
        planned.append(pipeline.submit(problem_id))
        query = {"submission_id": planned[-1], "stage": "execute"}
        return eventually(lambda: pipeline.database.judgings.find_one(query))["slice_count"]

    worker.process.send_signal(signal.SIGSTOP)
    try:
        assert slices_planned_for_one_more() == 2
        eventually(lambda: slices_planned_for_one_more() == 1)
    finally:
        worker.process.send_signal(signal.SIGCONT)
    assert len(planned) > 3
    for submission_id in planned:
        assert pipeline.platform.ending(submission_id)["result"]["verdict"] == "accepted"


def test_a_worker_that_returns_after_its_lease_changes_nothing(pipeline):
    sleeper = pipeline.start("execute", env=ONE_SLOT)
    problem_id = pipeline.add_problem(sums(1))
    pipeline.judge(problem_id)
    submission_id = pipeline.submit(problem_id, f"import time\ntime.sleep(1.5)\n{ADD}")
    eventually(lambda: is_busy(sleeper) or count_run(sleeper) > 1)
    sleeper.pause()
    pipeline.start("execute")
    assert pipeline.platform.ending(submission_id)["result"]["verdict"] == "accepted"
    stored = slices_of(pipeline, submission_id)

    sleeper.resume()
    eventually(lambda: not is_busy(sleeper))
    only_event(pipeline, submission_id)
    assert slices_of(pipeline, submission_id) == stored


def test_a_paused_worker_that_returns_first_blames_nobody(pipeline):
    sleeper = pipeline.start("execute", env=ONE_SLOT)
    problem_id = pipeline.add_problem(sums(1, time_limit_ms=500))
    pipeline.judge(problem_id)
    # It writes more than a pipe holds, so it waits for the worker until its wall guard.
    submission_id = pipeline.submit(problem_id, f"{SLOW_ADD}print(' ' * 900_000)")
    eventually(lambda: is_busy(sleeper) or count_run(sleeper) > 1)
    sleeper.pause()
    time.sleep(3)
    sleeper.resume()
    assert pipeline.platform.ending(submission_id)["result"]["verdict"] == "accepted"


def test_a_wait_for_another_installations_cores_is_explained(pipeline, tmp_path):
    worker = pipeline.start("execute", env={"JUDGELINE_CORE_POOL": str(tmp_path)})
    problem_id = pipeline.add_problem(sums(1))
    pipeline.judge(problem_id)
    with closing(CorePool.of_host(tmp_path, installation="another")) as pool:
        with pool.hold(Demand(("default", "ann"), core_count=pool.slots), Interrupt()):
            waiting = pipeline.submit(problem_id)
            waiting_for(pipeline, waiting, "another installation")
            shown = pipeline.client_as("platform").get(f"/v1/submissions/{waiting}").json()
            assert shown["waiting_for"] == "a free core"
            assert "waiting for cores that another installation" in worker.log
        assert pipeline.platform.ending(waiting)["result"]["verdict"] == "accepted"


def test_sigterm_finishes_the_test_in_hand_and_leaves_nothing_behind(pipeline, tmp_path):
    env = ONE_SLOT | {"JUDGELINE_WORK_FOLDER": "", "TMPDIR": str(tmp_path)}
    worker = pipeline.start("execute", env=env)
    submission_id = pipeline.submit(pipeline.add_problem(sums(10)), SLOW_ADD)
    eventually(lambda: count_run(worker) and is_busy(worker))
    family = family_of(worker.process.pid)
    assert worker.stop() == 0
    assert not any(map(is_running, family))
    assert not list(tmp_path.iterdir())

    done = sum(len(each["outcomes"]) for each in slices_of(pipeline, submission_id))
    successor = pipeline.start("execute")
    assert pipeline.platform.ending(submission_id)["result"]["verdict"] == "accepted"
    assert 0 < done == 10 - count_run(successor)


def test_a_message_that_kills_its_workers_is_set_aside_and_can_be_replayed(pipeline):
    submission_id = pipeline.submit(pipeline.add_problem(sums(1)))
    waiting_for(pipeline, submission_id, "execute")
    dying = pipeline.launch("execute", command=DYING_WORKER)
    failures = partial(pipeline.platform.events, "submission.failed", submission_id=submission_id)
    pipeline.platform.wait_until(failures, 4 * PATIENCE_SECONDS)
    dying.stop()
    assert MAX_DELIVERIES <= dying.log.count("a worker died") <= 3 * MAX_DELIVERIES
    assert pipeline.status(submission_id)["cause"] == "worker_lost"

    pipeline.start("execute")
    kept = json.loads(pipeline.run("set-aside", "list", "--json").stdout)["messages"][0]
    assert kept["queue"] == PYTHON_QUEUE
    assert pipeline.run("set-aside", "replay", kept["id"]).returncode == 0
    assert pipeline.platform.ending(submission_id, attempt=2)["result"]["verdict"] == "accepted"


def judged_in_order(pipeline, problem_id):
    return [
        (event["submission_id"], event["attempt"])
        for event in pipeline.platform.events("submission.judged", problem_id=problem_id)
    ]


def test_one_members_flood_does_not_starve_another(pipeline):
    problem_id = pipeline.add_problem(sums(1))
    flood = [submission(problem_id, member={"id": "flooder"}) for _ in range(60)]
    pipeline.platform.publish_all(flood)
    waiting_for(pipeline, flood[-1]["submission_id"], "earlier submissions")
    other = pipeline.submit(problem_id)
    waiting_for(pipeline, other, "execute")

    pipeline.start("execute", env=ONE_SLOT)
    pipeline.platform.wait_until(lambda: len(judged_in_order(pipeline, problem_id)) == 61)
    assert judged_in_order(pipeline, problem_id).index((other, 1)) < 10


def test_a_repeated_rejudge_makes_one_attempt_each_and_live_work_goes_first(pipeline):
    worker, problem_id = pipeline.start("execute"), pipeline.add_problem(sums(1))
    old = [submission(problem_id, f"import time\ntime.sleep(0.05)\n{ADD}") for _ in range(60)]
    pipeline.platform.publish_all(old)
    pipeline.platform.wait_until(lambda: len(judged_in_order(pipeline, problem_id)) == 60)
    worker.stop()
    for _ in range(2):
        pipeline.http.post("/v1/rejudges", json={"problem_id": problem_id}).raise_for_status()
    eventually(lambda: not pipeline.database.rejudges.count_documents({"all_ordered": False}))
    queued = {"problem_id": problem_id, "stage": "execute"}
    eventually(lambda: pipeline.database.judgings.count_documents(queued) == 60)
    live = pipeline.submit(problem_id)
    waiting_for(pipeline, live, "execute")

    pipeline.start("execute", env=ONE_SLOT)
    pipeline.platform.wait_until(lambda: len(judged_in_order(pipeline, problem_id)) == 121)
    later = judged_in_order(pipeline, problem_id)[60:]
    assert later.index((live, 1)) < 10
    assert set(later) == {(live, 1), *((each["submission_id"], 2) for each in old)}
    assert pipeline.database.judgings.count_documents({"problem_id": problem_id}) == 121
