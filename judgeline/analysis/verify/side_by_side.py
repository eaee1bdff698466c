"""Judging several solutions at once, each on its share of the slots.

The further slots of one judging run ahead, and a test that fails makes their work needless. Most of
a jury's solutions are meant to fail, so a slot is better spent on another solution.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from judgeline.judge import Judge
from judgeline.testdata.jobs import in_threads

Job = TypeVar("Job")
Made = TypeVar("Made")


def side_by_side(
    judge: Judge,
    work: Callable[[Job, Callable[[], int]], Made],
    jobs: Sequence[Job],
    on_made: Callable[[Made], None],
) -> list[Made]:
    """Do `work` for each job, starting them in order, and return what it made in that order.

    `work` is also given a function that says how many slots the job may use at the moment. An error
    stops all other jobs, and is raised once they have ended.
    """
    unfinished, lock = list(range(len(jobs))), threading.Lock()

    def slots_of(place: int) -> int:
        with lock:
            each, spare = divmod(judge.slots, min(len(unfinished), judge.slots))
            return each + (unfinished.index(place) < spare)

    def do(place: int) -> Made:
        try:
            return work(jobs[place], partial(slots_of, place))
        finally:
            with lock:
                unfinished.remove(place)

    return in_threads(judge, [partial(do, place) for place in range(len(jobs))], on_made)
