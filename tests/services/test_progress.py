import asyncio
from datetime import timedelta
from random import Random
from types import SimpleNamespace

import pytest

from judgeline.model.outcome import key_of
from judgeline.model.problem import Feedback
from judgeline.scoring.advance import Run, advance
from services.score.progress import ProgressReporter, TestsSoFar
from services.score.tally import Tally
from services.store.documents import now
from services.store.judgings import Arrival, Stage
from services.store.slices import SliceOutcome
from services.submissions.status import state_of
from tests.support.in_memory import SUMMARY, Slices, judging
from tests.support.problems import AC, WA, group, outcomes_of, problem_of
from tests.support.random_judgings import random_problem, random_runner

PROBLEM = problem_of(group("all", 1, 2, 3, 4, stop_on_failure=True))


async def so_far(each, problem, outcomes):
    ran = SliceOutcome(id="", number=0, outcomes=outcomes.values(), worker="w", finished_at=now())
    (slices := Slices())[f"{each.id}/0"] = ran
    tally = Tally(slices, each.id, problem, None)
    await tally.catch_up(each.replace(slice_count=1))
    return TestsSoFar.of(each, tally)


async def counts(*endings, **fields):
    progress = (await so_far(judging(**fields), PROBLEM, outcomes_of(*endings))).progress(now())
    return progress.completed_tests, progress.failed_tests, progress.total_tests


async def test_a_test_that_was_run_ahead_is_not_counted():
    assert await counts(AC, None, WA, AC) == await counts(AC, None, AC, WA) == (1, 0, 4)


async def test_a_marathon_counts_each_seed_as_it_ends():
    assert await counts(AC, None, WA, AC, phase="provisional") == (3, 1, 4)


@pytest.mark.parametrize("seed", range(40))
async def test_every_count_is_of_the_first_tests_in_the_result(seed):
    random = Random(seed)
    problem, outcomes, seen = random_problem(random), {}, []
    run = random_runner(random, problem)
    while isinstance(decision := advance(problem, outcomes), Run):
        step = random.choice(decision.steps)
        outcomes[key_of(step)] = run(step)
        seen.append((await so_far(judging(), problem, outcomes)).progress(now()))
    assert [p.completed_tests for p in seen] == sorted(p.completed_tests for p in seen)
    for progress in seen if decision.result.verdict else ():
        first = decision.result.tests[: progress.completed_tests]
        assert len(first) == progress.completed_tests
        assert sum(not test.passed for test in first) == progress.failed_tests


@pytest.mark.parametrize("phase", ["main", "provisional"])
async def test_progress_is_shown_only_where_the_feedback_shows_tests(phase):
    shown = [
        level
        for level in Feedback
        if (await so_far(judging(phase=phase), PROBLEM.replace(feedback=level), {})).is_shown
    ]
    assert shown == ["tests", "measurements", "comments"]


@pytest.mark.parametrize("fields", [{"preview": True}, {"request": None}])
async def test_a_preview_and_a_run_of_the_jurys_programs_have_no_progress(fields):
    assert not (await so_far(judging(**fields), PROBLEM, {})).is_shown


async def test_only_a_judging_that_lasts_is_reported_and_on_a_whole_second():
    written = {}

    async def record_progress(key, progress):
        written[key] = progress

    store = SimpleNamespace(judgings=SimpleNamespace(record_progress=record_progress))
    reporter = ProgressReporter(store, bus=None)
    for name, age_seconds in {"lasting": 5, "ended": 5, "young": -3600}.items():
        sent_out = Arrival(stage=Stage.EXECUTE, at=now() - timedelta(seconds=age_seconds))
        each = judging(name, timeline=(sent_out,))
        for endings in ([AC], [AC, AC]):
            await reporter.report(await so_far(each, PROBLEM, outcomes_of(*endings)), each)
    reporter.forget(judging("ended"))
    assert not written
    async with asyncio.timeout(60):
        await reporter.report_on_the_second()
    ((name, progress),) = written.items()
    assert (name, progress.completed_tests, progress.at.microsecond) == ("lasting", 2, 0)


def test_a_judging_is_queued_until_a_test_starts():
    path = [
        judging(),
        judging(stage=Stage.BUILD),
        judging(stage=Stage.SCORE),
        judging(stage=Stage.EXECUTE),
        judging(stage=Stage.EXECUTE, started_at=now()),
        judging(stage=Stage.NOTIFY, started_at=now(), ending=SUMMARY),
    ]
    assert list(map(state_of, path)) == [
        "queued",
        "building",
        "queued",
        "queued",
        "running",
        "done",
    ]
