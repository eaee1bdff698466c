"""Independent jobs, spread over a judge's slots."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TypeVar

from judgeline.cores.interrupt import Interrupt
from judgeline.judge import Judge

Job = TypeVar("Job")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int
    total: int

    def __str__(self) -> str:
        return f"{self.activity}: {self.done} of {self.total}"


OnProgress = Callable[[Progress], None]


def on_all_slots(
    judge: Judge,
    work: Callable[[Job, int | None, Interrupt], Made],
    jobs: Sequence[Job],
    activity: str,
    on_progress: OnProgress,
) -> list[Made]:
    """Do `work` for each job on a core of its own, and return what it made, in the jobs' order.

    A job starts again if its core is recalled.
    """
    if not jobs:
        return []
    done = count(1)
    on_progress(Progress(activity, 0, len(jobs)))
    return in_threads(
        judge,
        [partial(judge.on_a_core, partial(work, job)) for job in jobs],
        lambda _: on_progress(Progress(activity, next(done), len(jobs))),
    )


def in_threads(
    judge: Judge, calls: Sequence[Callable[[], Made]], on_made: Callable[[Made], None]
) -> list[Made]:
    """Make the calls in order, as many at once as the judge has slots, and return what they made.

    The first error stops all the judge's work, and is raised once the other calls have ended.
    """
    with ThreadPoolExecutor(judge.slots, thread_name_prefix="job") as pool:
        try:
            futures = [pool.submit(call) for call in calls]
            for future in as_completed(futures):
                on_made(future.result())
        except BaseException:
            with judge.cancelling():
                pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]
