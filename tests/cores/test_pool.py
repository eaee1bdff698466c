"""Pools in one process meet on the board just as those of several do."""

import os
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from judgeline.cores import board, restraints
from judgeline.cores.affinity import giving_way, move_families_off, move_threads_off, on_core
from judgeline.cores.board import Board
from judgeline.cores.fairness import Urgency
from judgeline.cores.interrupt import Interrupt
from judgeline.cores.pool import CorePool, Demand
from judgeline.errors import InputError, Interrupted
from tests.support.up import eventually

CORES = sorted(os.sched_getaffinity(0))
needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="it needs two cores")
HOLDS_CORE_0 = """import sys, pathlib
from judgeline.cores.board import Board
from judgeline.cores.pool import CorePool, Demand
from judgeline.cores.interrupt import Interrupt
with CorePool([0], 1, Board(pathlib.Path(sys.argv[1]))).hold(Demand(("ann",)), Interrupt()):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def join(tmp_path):
    def joined(cores=(0, 1), **options):
        pool = CorePool(cores, len(cores), Board(tmp_path), pins=True, **options)
        return stack.enter_context(closing(pool))

    with ExitStack() as stack:
        yield joined


def ask(pool, member, **demand):
    return pool.request(Demand((member,), **demand), Interrupt(), lambda: None)


def test_one_slot_passes_from_a_flood_of_many_members_to_another_platform():
    pool = CorePool([0], 1)
    *flood, other = (
        pool.request(Demand(owner), Interrupt(), lambda: None)
        for owner in (*(("big", str(n)) for n in range(5)), ("small", "0"))
    )
    pool.release(flood[0])
    assert other.is_granted
    pool.release(other)
    assert flood[1].is_granted


def test_two_processes_take_different_cores_and_a_third_waits_for_one(join):
    first, second = join(), join()
    held = [ask(first, "ann"), ask(second, "bob")]
    waiting = ask(join(), "cat")
    assert [turn.core for turn in held] == [0, 1]
    assert not waiting.is_granted
    second.release(held[1])
    eventually(lambda: waiting.is_granted)
    assert waiting.core == 1


def test_a_core_is_taken_back_across_processes(join):
    builder = join()
    older, newer = ask(builder, "ann"), ask(builder, "ann")
    more, waiting = ask(builder, "ann"), ask(join(), "bob")
    eventually(newer.interrupt.is_set)
    builder.release(newer)
    eventually(lambda: waiting.is_granted)
    assert not older.interrupt.is_set() and not more.is_granted


@pytest.mark.parametrize("seconds", [0.05, 600])
def test_a_member_wins_a_core_back_only_after_a_moment(monkeypatch, seconds):
    monkeypatch.setattr(restraints, "_RESTRAINT_SECONDS", seconds)
    pool = CorePool([0, 1], 2)
    _, newer, more, other = (ask(pool, name) for name in ("ann", "ann", "ann", "bob"))
    pool.release(newer)
    pool.release(other)
    eventually(lambda: more.is_granted == (seconds < 1))


@pytest.mark.parametrize("seconds", [0.05, 600])
def test_a_platform_wins_a_core_back_only_after_a_moment_whichever_member_asks(
    monkeypatch, seconds
):
    monkeypatch.setattr(restraints, "_RESTRAINT_SECONDS", seconds)
    pool = CorePool([0, 1], 2)
    _, newer, more, other = (
        pool.request(Demand(owner), Interrupt(), lambda: None)
        for owner in (("big", "ann"), ("big", "bob"), ("big", "cat"), ("small", "ann"))
    )
    assert newer.interrupt.is_set()
    pool.release(newer)
    assert other.is_granted
    pool.release(other)
    eventually(lambda: more.is_granted == (seconds < 1))


def test_on_one_core_members_take_turns_and_are_otherwise_served_by_age():
    pool = CorePool([0], 1)
    running = ask(pool, "ann")
    line = [ask(pool, name, since=since) for name, since in (("ann", 1), ("bob", 3), ("cat", 2))]
    order = []
    for _ in line:
        pool.release(running)
        (running,) = (t for t in line if t.is_granted and line.index(t) not in order)
        order.append(line.index(running))
    assert order == [2, 1, 0]


@pytest.mark.parametrize("urgency", [Urgency.LIVE, Urgency.BATCH])
def test_an_installation_does_not_wait_for_the_end_of_anothers_backlog(join, urgency):
    """Both call their platform `default`, and the backlog is older and at least as urgent."""
    busy, quiet = (join([0], installation=name) for name in ("busy", "quiet"))
    backlog = [
        busy.request(Demand(("default", str(n)), since=n), Interrupt(), lambda: None)
        for n in range(5)
    ]
    waiting = quiet.request(Demand(("default", "ann"), urgency), Interrupt(), lambda: None)
    busy.release(backlog[0])
    assert not backlog[1].is_granted
    eventually(lambda: waiting.is_granted)
    quiet.release(waiting)
    eventually(lambda: backlog[1].is_granted)


@pytest.mark.parametrize(
    ("holder", "is_stranger"), [("ours", False), ("other", True), (None, True)]
)
def test_only_a_long_wait_behind_a_stranger_counts_as_crowding(join, holder, is_stranger):
    pool = join([0], installation="ours")
    ask(join([0], installation=holder), "ann")
    assert not pool.is_crowded_out(0)
    ask(pool, "bob")
    assert (pool.is_crowded_out(0), pool.is_crowded_out(600)) == (is_stranger, False)


def test_a_worker_that_has_a_core_is_not_crowded_out(join):
    pool = join(installation="ours")
    ask(join(installation="other"), "ann")
    assert [ask(pool, name).is_granted for name in ("bob", "cat")] == [True, False]
    assert not pool.is_crowded_out(0)


def test_no_core_is_ever_held_twice(join):
    in_use = [threading.Lock(), threading.Lock()]

    def work(member):
        pool = pools_by_member[member]
        for _ in range(100):
            with pool.hold(Demand((member,)), Interrupt()) as turn:
                assert in_use[turn.core].acquire(blocking=False)
                select.select([], [], [], 0.0002)
                in_use[turn.core].release()

    pools_by_member = {member: join() for member in "abcd"}
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, pools_by_member))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_paused_process_loses_its_core(join, tmp_path, number):
    command = [sys.executable, "-c", HOLDS_CORE_0, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            waiting = ask(join([0]), "bob")
            assert not waiting.is_granted
            holder.send_signal(number)
            eventually(lambda: waiting.is_granted)
        finally:
            holder.kill()


def test_an_interrupt_ends_the_wait_and_gives_up_the_place_in_line():
    pool, interrupt = CorePool([0], 1), Interrupt()
    running = ask(pool, "ann")
    interrupt.set()
    with pytest.raises(Interrupted), pool.hold(Demand(("bob",)), interrupt):
        pass
    pool.release(running)
    assert ask(pool, "cat").is_granted


def test_the_board_names_no_member_and_outlasts_rubbish_and_being_emptied(join, tmp_path):
    first, victim = join(), tmp_path / "victim"
    for path in tmp_path.iterdir():
        path.unlink()
    victim.write_text("whole")
    (tmp_path / "link.pipe").symlink_to(victim)
    os.link(victim, tmp_path / "file.pipe")
    (tmp_path / "file.json").write_text("[1, [[")
    os.mkfifo(tmp_path / "link.json")
    assert ask(first, "a-members-id", timed_count=1).core == 0
    assert ask(join(), "bob").core == 1
    assert victim.read_text() == "whole"
    assert not any("a-members-id" in p.read_text() for p in tmp_path.glob("*.json") if p.is_file())


@needs_two_cores
def test_a_container_with_a_pool_of_its_own_pins_only_if_every_core_is_its(monkeypatch, tmp_path):
    monkeypatch.setattr(board, "_DEFAULT_FOLDER", tmp_path)
    monkeypatch.setattr(board, "_HOST_IPC_NAMESPACE", 0)
    for slots, pins in ((1, False), (len(CORES), True)):
        with closing(CorePool.of_host(None, slots)) as pool:
            turn = ask(pool, "ann")
            assert turn.is_granted and (turn.core is not None) == pins


def test_a_folder_that_cannot_be_used_is_named():
    with pytest.raises(InputError, match="JUDGELINE_CORE_POOL: /proc/cores"):
        CorePool.of_host(Path("/proc/cores"))


@needs_two_cores
def test_threads_leave_a_seeds_core_unless_pinned_to_it_and_then_come_back(join):
    judge, everywhere = join(CORES), set(CORES)
    join(CORES, on_timed_cores=move_threads_off)
    with giving_way():
        seed = ask(judge, "ann", timed_count=1)
        eventually(lambda: os.sched_getaffinity(0) == everywhere - {seed.core})
        with on_core(seed.core):
            assert os.sched_getaffinity(0) == {seed.core}
        assert os.sched_getaffinity(0) == everywhere - {seed.core}
        judge.release(seed)
        eventually(lambda: os.sched_getaffinity(0) == everywhere)


@needs_two_cores
def test_a_servers_children_leave_with_it():
    command = ["sh", "-c", "exec 3<&0; cat <&3 & echo $!; wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        child = int(server.stdout.readline())
        move_families_off([server.pid], frozenset(CORES[:1]))
        assert os.sched_getaffinity(child) == set(CORES[1:])
        move_families_off([server.pid], frozenset(CORES))
        assert os.sched_getaffinity(child) == set(CORES)
