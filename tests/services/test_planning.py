from types import SimpleNamespace

import pytest

from judgeline.assignment.modes import Mode
from judgeline.model.settings import read_judge_settings
from judgeline.scoring.results import skipped
from judgeline.toolchains.catalog import Catalog
from services.judging import states
from services.judging.planning import SlicePlanner
from services.judging.states import as_state
from services.store.judgings import Stage
from tests.support.in_memory import PROGRAM, RUNNABLE, VERSION, Records, judging
from tests.support.problems import group, problem_of

PROBLEM = problem_of(group("all", *range(1, 9)))


class Paces(Records):
    async def put(self, pace):
        self[pace.id] = pace


def store_with(slots, awaiting=0):
    async def recently_alive():
        return [SimpleNamespace(capabilities_for=lambda _: SimpleNamespace(slots=slots))]

    async def count_awaiting(_, limit):
        return min(awaiting, limit)

    return SimpleNamespace(
        paces=Paces(),
        workers=SimpleNamespace(recently_alive=recently_alive),
        backlog=SimpleNamespace(count_awaiting=count_awaiting),
    )


def planner_on(store, slice_window=32):
    return SlicePlanner(store, Catalog.load(read_judge_settings()), slice_window)


def admission(runnable=RUNNABLE, **fields):
    return as_state(judging(**fields)).admit(VERSION, PROGRAM, ("python3",), runnable)


async def first_sizes(planner):
    planned = await planner.with_first_slices(admission(), PROBLEM)
    return [len(each.steps) for each in planned.after.open_slices]


async def test_a_built_judging_reaches_execute_in_one_change():
    planned = await planner_on(store_with(slots=2)).with_first_slices(admission(), PROBLEM)
    assert (planned.before.stage, planned.after.stage) == (Stage.POLICY, Stage.EXECUTE)
    assert [each.steps for each in planned.after.open_slices] == [(1, 2, 3, 4), (5, 6, 7, 8)]
    assert planned.after.slice_count == 2


@pytest.mark.parametrize(
    "transition",
    [
        admission(runnable=None),
        admission(phase="provisional"),
        states.end_early(judging(), skipped("It is late.")),
    ],
    ids=["unbuilt", "marathon", "ending"],
)
async def test_any_other_judging_is_left_as_it_is(transition):
    planner = planner_on(store_with(slots=2))
    assert await planner.with_first_slices(transition, PROBLEM) is transition


@pytest.mark.parametrize(
    ("slots", "awaiting", "slice_window", "sizes"),
    [(0, 0, 32, [8]), (4, 0, 32, [2, 2, 2, 2]), (4, 0, 2, [4, 4]), (4, 5, 32, [8])],
)
async def test_tests_are_spread_over_the_slots_that_others_leave(
    slots, awaiting, slice_window, sizes
):
    assert await first_sizes(planner_on(store_with(slots, awaiting), slice_window)) == sizes


async def test_a_pace_that_one_process_has_seen_cuts_the_first_slices_in_another():
    store = store_with(slots=4)
    await planner_on(store).record_pace(as_state(admission().after), 2)
    assert await first_sizes(planner_on(store)) == [8]


@pytest.mark.parametrize("mode", [Mode.SAMPLES, Mode.CUSTOM])
async def test_an_editors_run_sets_no_pace_for_submissions(mode):
    planner = planner_on(store_with(slots=4))
    editors = admission(request=judging().request.replace(mode=mode))
    await planner.record_pace(as_state(editors.after), 2)
    assert await first_sizes(planner) == [2, 2, 2, 2]
