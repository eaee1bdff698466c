"""Whatever outcomes `advance` is given, it must agree with this plain one-slot judge."""

import math
from random import Random

import pytest

from judgeline.model.outcome import Fault, Grading, key_of
from judgeline.scoring.advance import Done, advance
from tests.support.problems import AC, RTE, TLE, WA
from tests.support.random_judgings import random_problem, random_runner

SEEDS = range(600)
WORST_FIRST = [RTE, TLE, WA, "partial"]


class Broke(Exception):
    pass


class OneSlot:
    def __init__(self, problem, runner):
        self.problem, self.runner = problem, runner
        self.steps, self.reached, self.why_not_perfect = [], [], {}

    def run(self, step):
        if step not in self.steps:
            self.steps.append(step)
        if isinstance(outcome := self.runner(step), Fault):
            raise Broke(outcome.message)
        return outcome

    def test(self, ordinal):
        first = ordinal
        while self.problem.test(first).same_as:
            first = self.problem.test(first).same_as
        outcome = self.run(first)
        self.reached.append(ordinal)
        if outcome.verdict != AC:
            return outcome.verdict, 0
        return AC, self.problem.test(ordinal).max_score * (outcome.fraction or 1)

    def skip(self, child, reason):
        for below in [] if isinstance(child, int) else child.walk():
            self.why_not_perfect[below.name] = reason

    def group(self, group):
        for name in group.requires:
            if reason := self.why_not_perfect[name]:
                self.skip(group, reason)
                return reason, 0
        rows, reasons, stopped = [], [], None
        for child in group.children:
            if stopped:
                self.skip(child, stopped)
                reasons.append(stopped)
                continue
            if isinstance(child, int):
                verdict, score = self.test(child)
                reasons.append(None if verdict == AC else verdict)
            else:
                verdict, score = self.group(child)
                reasons.append(self.why_not_perfect[child.name])
                if not child.counts:
                    continue
            rows.append((verdict, score))
            if verdict != AC and group.stop_on_failure:
                stopped = verdict
        self.why_not_perfect[group.name] = next(filter(None, reasons), None)
        verdict, score = self.fold(group, rows)
        return verdict, 0 if group.zero_on_failure and any(v != AC for v, _ in rows) else score

    def fold(self, group, rows):
        if group.grader:
            grade = self.run(Grading(group=group.name, children=rows))
            return grade.verdict, grade.score
        bad = [verdict for verdict, _ in rows if verdict != AC]
        some_good = len(bad) < len(rows)
        forgiven = group.accept_if_any_accepted and some_good
        if not bad or forgiven or group.verdict_fold == "always_accept":
            verdict = AC
        elif group.verdict_fold == "worst_error":
            verdict = min(bad, key=WORST_FIRST.index)
        elif group.verdict_fold == "partial_if_any_passed" and some_good:
            verdict = "partial"
        else:
            verdict = bad[0]
        scores = [score for _, score in rows] or [0]
        whole = group.max_score or 0
        return verdict, {
            "product": whole and whole * math.prod(score / whole for score in scores),
            "sum": sum(scores),
            "min": min(scores),
            "max": max(scores),
            "mean": sum(scores) / len(scores),
            "pass_fail": (group.max_score or 0) * (verdict == AC),
        }[group.score_fold]


def judge_in_order(problem, runner):
    outcomes, steps = {}, []
    while not isinstance(decision := advance(problem, outcomes), Done):
        steps.append(decision.steps[0])
        outcomes[key_of(steps[-1])] = runner(steps[-1])
    return decision.result, steps


def cases():
    for seed in SEEDS:
        random = Random(seed)
        problem = random_problem(random)
        yield seed, random, problem, random_runner(random, problem)


def test_one_step_at_a_time_is_the_plain_judge():
    seen = set()
    for seed, _, problem, runner in cases():
        result, steps = judge_in_order(problem, runner)
        plain = OneSlot(problem, runner)
        try:
            verdict, score = plain.group(problem.scoring)
        except Broke as fault:
            assert (result.status, result.detail) == ("infrastructure_failure", str(fault)), seed
        else:
            if verdict == AC and score < (problem.scoring.max_score or 0):
                verdict = "partial"
            assert (result.verdict, result.score) == (verdict, pytest.approx(score)), seed
            assert [test.ordinal for test in result.tests] == plain.reached, seed
        assert steps == plain.steps, seed
        seen.add(result.verdict)
    assert seen == {None, AC, WA, TLE, RTE, "partial"}


def test_order_and_surplus_change_nothing_and_no_needed_test_is_withheld():
    for seed, random, problem, runner in cases():
        expected, needed = judge_in_order(problem, runner)
        everything = range(1, len(problem.tests) + 1)
        outcomes = {n: runner(n) for n in everything if random.random() < 0.3}
        while not isinstance(decision := advance(problem, outcomes), Done):
            missing = [step for step in needed if key_of(step) not in outcomes]
            assert decision.steps[0] == missing[0], seed
            assert {step for step in missing if isinstance(step, int)} <= set(decision.steps), seed
            assert not any(key_of(step) in outcomes for step in decision.steps), seed
            step = random.choice(decision.steps)
            outcomes[key_of(step)] = runner(step)
        assert decision.result == expected, seed


def test_only_a_stopping_tests_failure_makes_other_tests_needless():
    for seed, _, problem, runner in cases():
        stopping, before = problem.stopping_tests, set(advance(problem, {}).steps)
        for ordinal in {step for step in before if isinstance(step, int)} - stopping:
            if not isinstance(outcome := runner(ordinal), Fault):
                after = getattr(advance(problem, {ordinal: outcome}), "steps", ())
                assert before - {ordinal} <= set(after), seed
