"""Reusing runs, and running with the margin, must give the results of plain judging."""

from random import Random
from types import SimpleNamespace

import pytest

from judgeline.analysis.verify.caching_judge import CachingJudge, outcome_within
from judgeline.evaluation.parallel import SlotRun
from judgeline.model.outcome import Fault, TestOutcome
from tests.support.problems import AC, JURY, RTE, TLE, WA, group, problem_of
from tests.support.random_judgings import random_problem, random_runner

LANGUAGE = SimpleNamespace(id="python3", family="python")


class ScriptedJudge:
    """Its one solution needs a given time on each test, and is stopped at the limit."""

    catalog = SimpleNamespace(get=lambda _: LANGUAGE)

    def __init__(self, needs_ms, ending=lambda step: TestOutcome(key=step, verdict=AC), slots=1):
        self.needs_ms, self.ending, self.slots = needs_ms, ending, slots
        self.runs = []

    def on_core(self, problem, steps):
        for step in steps:
            outcome = self.ending(step)
            if isinstance(outcome, TestOutcome):
                limit_ms = problem.limits_for(problem.test(step), LANGUAGE).time_ms
                self.runs.append((step, limit_ms))
                outcome = outcome.replace(time_ms=self.needs_ms[step - 1])
                if outcome.time_ms > limit_ms:
                    outcome = TestOutcome(key=step, verdict=TLE, time_ms=limit_ms)
            yield outcome
            if isinstance(outcome, Fault):
                return

    def judge_entry(self, problem, program, on_outcome=None, *, slots=None, through=None):
        def run(steps, interrupt):
            return through(self.on_core, steps) if through else self.on_core(problem, steps)

        return SlotRun(problem, LANGUAGE, self.slots, run, on_outcome, slots).finish()


def with_limit(problem, time_ms):
    return problem.replace(limits=problem.limits.replace(time_ms=time_ms))


def test_no_order_of_limits_and_no_margin_changes_a_result():
    for seed in range(100):
        random = Random(seed)
        problem = random_problem(random)
        needs_ms = [random.choice([10, 10, 10, 1000, 1500, 2000, 9000]) for _ in problem.tests]
        judge = ScriptedJudge(needs_ms, random_runner(random, problem), random.choice([1, 3]))
        caching = CachingJudge(judge, lambda: random.randint(1, judge.slots))  # noqa: B023
        for _ in range(3):
            limited = with_limit(problem, random.choice([1000, 2000, 30_000]))
            result = caching.judge_entry(limited, JURY.program, margin=random.choice([1, 2]))
            assert result == judge.judge_entry(limited, JURY.program), seed


def test_the_margin_is_given_until_a_test_needs_more_and_no_test_runs_twice():
    problem, judge = problem_of(group("all", 1, 2, 3, 4)), ScriptedJudge([10, 1500, 9000, 9000])
    result = CachingJudge(judge).judge_entry(problem, JURY.program, margin=2)
    assert [test.verdict for test in result.tests] == [AC, TLE, TLE, TLE]
    assert judge.runs == [(1, 2000), (2, 2000), (3, 2000), (4, 1000)]


@pytest.mark.parametrize(
    ("verdict", "time_ms", "wall_ms", "had_ms", "within_a_second"),
    [
        (WA, 1000, 1000, 2000, WA),
        (AC, 400, 400, 500, AC),
        (AC, 1001, 1001, 2000, TLE),
        (TLE, 0, 5000, 2000, TLE),
        (TLE, 500, 500, 500, None),
        (AC, 10, 3000, 2000, None),
        (AC, 10, 3000, 1000, AC),
        (RTE, 1500, 1500, 2000, None),
    ],
)
def test_what_a_run_says_of_another_limit(verdict, time_ms, wall_ms, had_ms, within_a_second):
    outcome = TestOutcome(key=1, verdict=verdict, time_ms=time_ms, wall_ms=wall_ms)
    assert getattr(outcome_within(1000, outcome, had_ms), "verdict", None) == within_a_second
