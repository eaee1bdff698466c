"""A scorer that goes on from its last decision must agree with a fresh replay at every step."""

import json
from itertools import islice
from random import Random

import pytest

from judgeline.model.problem import Feedback
from judgeline.model.result import Result, TestResult
from judgeline.scoring import replay
from judgeline.scoring.advance import Run, advance
from judgeline.scoring.result_json import ResultWriter, read_result
from judgeline.scoring.scorer import Scorer
from judgeline.scoring.view import ParticipantView, participant_view
from tests.support.problems import AC, WA, group, outcomes_of, problem_of, result_of
from tests.support.random_judgings import random_problem, random_runner


def test_going_on_gives_every_decision_of_a_fresh_replay():
    for seed in range(400):
        random = Random(seed)
        problem = random_problem(random)
        run, scorer, outcomes = random_runner(random, problem), Scorer(problem), {}
        ordinals = range(1, len(problem.tests) + 1)
        while isinstance(fresh := advance(problem, dict(sorted(outcomes.items(), key=str))), Run):
            assert tuple(scorer.steps()) == fresh.steps, seed
            assert set(filter(scorer.needs, [*ordinals, *fresh.steps])) == set(fresh.steps), seed
            # Needless and repeated outcomes come too, as from a slice that was under way.
            steps = [*random.choices(fresh.steps, k=random.randint(1, 3)), random.choice(ordinals)]
            new = [run(step) for step in steps]
            scorer.add(new)
            outcomes |= {outcome.key: outcome for outcome in new}
        assert scorer.is_done and not any(map(scorer.needs, ordinals)), seed
        assert scorer.result(outcomes.values()) == fresh.result, seed


def test_no_test_is_scored_again_at_a_later_decision(monkeypatch):
    scored, earned = [], replay.earned
    monkeypatch.setattr(
        replay, "earned", lambda test, mark: scored.append(test) or earned(test, mark)
    )
    scorer, outcomes = Scorer(problem_of(group("all", *range(1, 101)))), outcomes_of(*[AC] * 100)
    while not scorer.is_done:
        scorer.add([outcomes[step] for step in islice(scorer.steps(), 3)])
    assert (len(scored), scorer.reached) == (100, (100, 0))


def test_a_failure_passes_down_a_long_chain_of_groups():
    chain = [group(f"g{n}", n + 1, requires=[f"g{n - 1}"][:n]) for n in range(1500)]
    scorer = Scorer(problem_of(group("all", *chain)))
    scorer.add(outcomes_of(None, None, WA).values())
    assert tuple(scorer.steps()) == (1, 2)


TRICKY = 'é😀 "tests":[{"ordinal":1},{"ordinal":2}],"test_count": \\'


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_results_json_is_written_and_read_a_test_at_a_time(count):
    tests = [TestResult(ordinal=n, passed=True, output=TRICKY) for n in range(count)]
    head = Result(status="judged", detail=TRICKY, compile_log=TRICKY, private_detail=TRICKY)
    whole, writer = head.replace(tests=tests), ResultWriter()
    for place in Random(count).sample(range(count), count):
        writer.add(place, tests[place])
    written = writer.finish(head)
    assert written == whole.model_dump_json().encode()
    spaced = json.dumps(whole.model_dump(mode="json"), indent=1).encode()
    for stored in (written, spaced):
        read, its_tests = read_result(stored)
        assert (read, list(its_tests)) == (head, tests)


@pytest.mark.parametrize("feedback", Feedback)
def test_a_view_is_the_same_when_the_tests_are_read_one_at_a_time(feedback):
    problem = problem_of(group("all", 1, 2, 3), {"visibility": "visible"}, {"visibility": "hidden"})
    result = result_of(problem, {"time_ms": 3}, {"time_ms": 900}, {"verdict": WA, "time_ms": 41})
    head, tests = read_result(result.model_dump_json().encode())
    assert ParticipantView(head, feedback).whole(tests) == participant_view(result, feedback)
