"""Whatever happens to score's tallies, a stored result is that of a replay from nothing."""

import asyncio
from datetime import timedelta
from itertools import count
from random import Random
from types import SimpleNamespace

import pytest

from judgeline.errors import InfrastructureError
from judgeline.model.outcome import TestOutcome
from judgeline.model.settings import read_judge_settings
from judgeline.scoring.advance import advance
from judgeline.toolchains.catalog import Catalog
from services.judging.admission import AdmissionControl
from services.judging.planning import SlicePlanner
from services.judging.states import as_state
from services.score import tally
from services.score.handler import SCORED_STATES, ScoreHandler
from services.score.progress import ProgressReporter
from services.score.tally_cache import TallyCache
from services.store.blobs import blob_of
from services.store.documents import now
from services.store.judgings import Arrival, Stage
from services.store.slices import SliceOutcome, slice_id
from tests.support.in_memory import RUNNABLE, VERSION, Records, Slices, World, judging
from tests.support.problems import AC, WA, group, problem_of
from tests.support.random_judgings import random_problem, random_runner

CATALOG = Catalog.load(read_judge_settings())
START = now()


class Crash(Exception):
    pass


class Judgings(Records):
    __hash__ = object.__hash__

    async def at_execute(self, ids):
        found = self.where(stage=Stage.EXECUTE)
        return {key: each.ordered_at for key in ids for each in found if each.id == key}


class Contest(World):
    """Copies of score, with scripted workers. Every use of the store may be overtaken, or crash."""

    def __init__(self, random, slots=3, crash_share=0):
        super().__init__()
        self.random, self.crash_share, self._clock = random, crash_share, count()
        self.problems, self.runners, self.results = {}, {}, {}
        self.judgings = self.store.judgings = self.flow.records = Judgings()
        self.slices = self.store.slices = Slices(self._hazard)
        worker = SimpleNamespace(capabilities_for=lambda _: SimpleNamespace(slots=slots))
        self.store.workers.recently_alive = lambda: self._hazard([worker])
        self.store.backlog.count_awaiting = lambda *_, **__: self._hazard(0)
        self.store.paces = SimpleNamespace(
            get=lambda _: self._hazard(), put=lambda _: self._hazard()
        )
        self.store.blobs = SimpleNamespace(save=self._save)
        self.bus.wake_up = lambda _: self._hazard()

    def copy_of_score(self, cache=None):
        return ScoreHandler(
            self.store,
            self.flow,
            AdmissionControl(self.store, self.flow, 2),
            SimpleNamespace(of=lambda each, _: self._hazard(self.problems[each.id])),
            TallyCache() if cache is None else cache,
            ProgressReporter(self.store, self.bus),
            SlicePlanner(self.store, CATALOG, 32),
        )

    def begin(self, name, problem, runner, minute=0):
        """A judging that had this id is erased."""
        for key in [key for key in self.slices if key.startswith(f"{name}/")]:
            del self.slices[key]
        self.problems[name], self.runners[name] = problem, runner
        arrival = Arrival(stage=Stage.SCORE, at=self._tick())
        self.judgings[name] = judging(
            name, minute, stage=Stage.SCORE, pin=VERSION, runnable=RUNNABLE, timeline=(arrival,)
        )

    def run_slice(self, name, number, steps, repeats=(), seconds_ago=0):
        key, outcomes = slice_id(name, number), (*map(self.runners[name], steps), *repeats)
        at = self._tick() - timedelta(seconds=seconds_ago)
        ran = SliceOutcome(id=key, number=number, outcomes=outcomes, worker="w", finished_at=at)
        self.slices.setdefault(key, ran)

    async def decide(self, score, stored):
        if isinstance(state := as_state(stored), SCORED_STATES):
            await score(state, SimpleNamespace(repeated=self.random.random() < 0.2))

    def stored_result(self, name):
        ending = self.judgings[name].ending
        return ending.carried or self.results[ending.result]

    def replayed_result(self, name):
        own = [each for key, each in self.slices.items() if key.startswith(f"{name}/")]
        own.sort(key=lambda each: (each.finished_at, each.number), reverse=True)
        first = {outcome.key: outcome for each in own for outcome in each.outcomes}
        result = advance(self.problems[name], first).result
        return result.replace(problem_version=1).model_dump_json().encode()

    def _tick(self):
        return START + timedelta(milliseconds=next(self._clock))

    async def _save(self, body, **_):
        self.results[blob_of(body)] = body
        return await self._hazard(blob_of(body))

    async def _hazard(self, value=None):
        for _ in range(self.random.randint(0, 3)):
            await asyncio.sleep(0)
        if self.random.random() < self.crash_share:
            raise Crash
        return value


@pytest.mark.parametrize("with_repeats", [False, True])
async def test_any_history_gives_the_result_of_a_fresh_replay(monkeypatch, with_repeats):
    for seed in range(80):
        monkeypatch.setattr(tally, "_MAX_KEPT_BYTES", (0, 5000, 10**6)[seed % 3])
        await _play(seed, with_repeats)


async def _play(seed, with_repeats):
    """A step repeats only in data that another release, or a restore, has left behind."""
    random = Random(seed)
    contest = Contest(random, slots=random.randint(1, 6), crash_share=0.03)
    copies = [contest.copy_of_score(TallyCache(size)) for size in (10**9, 10**9, 1)]
    sent, seen, erasures_left = {}, {}, 1

    def begin(name, minute=0):
        problem, sent[name], seen[name] = random_problem(random), {}, []
        contest.begin(name, problem, random_runner(random, problem), minute)

    async def work(name):
        # A worker may still store a slice that score has closed, and may cut any short.
        number, steps = sent[name].popitem() if random.random() < 0.5 else _pop_first(sent[name])
        steps = steps[: random.randint(1, len(steps))]
        other = random.randint(1, len(contest.problems[name].tests))
        repeat = TestOutcome(key=other, verdict=random.choice([AC, AC, WA]), time_ms=1000 + number)
        repeats = [repeat] if with_repeats and other not in steps else []
        contest.run_slice(name, number, steps, repeats, seconds_ago=random.randint(0, 2))

    async def decide(name):
        place = random.randrange(len(copies))
        try:
            await contest.decide(copies[place], random.choice([*seen[name][-2:], seen[name][-1]]))
        except Crash:
            if random.random() < 0.5:
                copies[place] = contest.copy_of_score()

    for name in ("attempt 1", "attempt 2"):
        begin(name)
    for _ in range(1000):
        if not (running := [each.id for each in contest.judgings.values() if not each.ending]):
            break
        name = random.choice(running)
        if erasures_left and random.random() < 0.1:
            erasures_left -= 1
            begin(name, minute=random.randint(0, 1))
        seen[name].append(stored := contest.judgings[name])
        for each in stored.open_slices:
            if slice_id(name, each.number) not in contest.slices:
                sent[name][each.number] = each.steps
        workers = [work(name) for _ in range(random.randint(0, min(2, len(sent[name]))))]
        handlers = [decide(name) for _ in range(random.randint(0, 3))]
        # A repeat that is stored during the last decision would change the replay after it.
        await asyncio.gather(*([*workers, *handlers] if with_repeats else [*handlers, *workers]))
        if contest.judgings[name].ending:
            assert contest.stored_result(name) == contest.replayed_result(name), seed
    assert not running, seed


def _pop_first(slices):
    return (number := min(slices)), slices.pop(number)


def passing(ordinal):
    return TestOutcome(key=ordinal, verdict=AC, wall_ms=100)


async def decide_after_one_slice(contest, score, name="s"):
    for each in contest.judgings[name].open_slices[:1]:
        contest.run_slice(name, each.number, each.steps)
    await contest.decide(score, contest.judgings[name])


async def test_a_decision_asks_only_for_the_slices_that_were_open():
    """Each group's first test fails, which leaves ever more slices that never end."""
    groups = [group(f"g{n}", *range(n, n + 40), stop_on_failure=True) for n in range(1, 1201, 40)]
    contest = Contest(Random(0), slots=3)
    contest.begin(
        "s",
        problem_of(group("all", *groups)),
        lambda n: passing(n).replace(verdict=WA if n % 40 == 1 else AC),
    )
    score, asked = contest.copy_of_score(), []
    while not contest.judgings["s"].ending:
        before = contest.slices.asked_count
        await decide_after_one_slice(contest, score)
        asked.append(contest.slices.asked_count - before)
    # Those that the decision before has closed are asked for one last time.
    assert len(asked) > 30 and max(asked[:-1]) <= 2 * 3
    assert asked[-1] <= contest.judgings["s"].slice_count
    assert contest.stored_result("s") == contest.replayed_result("s")


async def test_a_short_judging_reads_each_slice_once_and_leaves_no_tally():
    contest = Contest(Random(0), slots=1)
    contest.begin("s", problem_of(group("all", *range(1, 51))), passing)
    score = contest.copy_of_score()
    while not contest.judgings["s"].ending:
        await decide_after_one_slice(contest, score)
    assert contest.slices.asked_count == contest.judgings["s"].slice_count > 1
    assert not score.cache


async def test_slices_that_vanish_give_no_result_until_they_have_been_run_again(monkeypatch):
    monkeypatch.setattr(tally, "_MAX_KEPT_BYTES", 0)
    contest = Contest(Random(0), slots=1)
    contest.begin("s", problem_of(group("all", *range(1, 16))), passing)
    score = contest.copy_of_score()
    for _ in range(2):
        await decide_after_one_slice(contest, score)
    contest.slices.clear()
    with pytest.raises(InfrastructureError, match="no longer stored"):
        await decide_after_one_slice(contest, score)
    while not contest.judgings["s"].ending:
        await decide_after_one_slice(contest, score)
    assert contest.stored_result("s") == contest.replayed_result("s")


async def test_the_cache_is_bounded_and_keeps_only_judgings_that_still_run():
    contest, names = Contest(Random(0)), ("running", "erased", "erased and sent again", "ended")
    problem = problem_of(group("all", 1))
    roomy, small = contest.copy_of_score(), contest.copy_of_score(TallyCache(1000))
    for name in names:
        contest.begin(name, problem, passing)
        for score in (roomy, small):
            await contest.decide(score, contest.judgings[name])
    assert (len(roomy.cache), len(small.cache)) == (4, 1)
    del contest.judgings["erased"]
    contest.begin("erased and sent again", problem, passing, minute=1)
    for name in names[2:]:
        await decide_after_one_slice(contest, small, name)
    await roomy.cache.drop_unneeded()
    assert len(roomy.cache) == 1
    assert roomy.cache.take(contest.judgings, contest.judgings["running"])
