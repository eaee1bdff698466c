"""Planning and fitting, on made-up programs with seeded noise."""

import math
import random

import pytest

from judgeline.analysis.complexity.plan import CPU_BUDGET_MS, next_size, run_limit_ms
from judgeline.analysis.complexity.report import complexity_report
from judgeline.analysis.complexity.timings import Stopped, Timed, Timings
from judgeline_cli.output.plot import log_log_plot

DOUBLING = [1000 * 2**k for k in range(13)]
JVM_MS = 45


def estimate(own_ms, *, fixed_ms=12, sizes=DOUBLING, seed=0, noise=0.1, wall_ms=0):
    """`own_ms` gives None for a crash. Noise only adds, and now and then doubles a run."""
    chance, findings = random.Random(seed), []
    while n := next_size(timings := Timings(sizes, findings, warms_up=fixed_ms == JVM_MS)):
        assert len(findings) < 200
        if own_ms(n) is None:
            findings.append(Stopped(n=n, by="crash", reason="crashed", private="its stderr"))
            continue
        slowdown = 1 + noise * (chance.expovariate(1) + 10 * (chance.random() < 0.05))
        ms, limit_ms = (fixed_ms + own_ms(n)) * slowdown, run_limit_ms(timings)
        findings.append(
            Timed(n=n, cpu_ms=ms, wall_ms=wall_ms)
            if ms <= limit_ms
            else Stopped(n=n, by="time", reason="timed out", cpu_ms=limit_ms)
        )
    assert timings.cpu_ms <= CPU_BUDGET_MS * timings.stretch + run_limit_ms(timings)
    return complexity_report(timings)


@pytest.mark.parametrize(
    ("complexity", "fixed_ms", "own_ms"),
    [
        ("constant", 12, lambda n: 0),
        ("linear", 1, lambda n: n / 10_000),
        ("linear", 150, lambda n: n / 1000),
        ("linear", 12, lambda n: n * math.log(n) / 20_000),
        ("linear", JVM_MS, lambda n: min(250, n / 500) + n / 8000),
        ("quadratic", 12, lambda n: n * n / 300_000),
        ("quadratic", JVM_MS, lambda n: min(200, n / 40) + n * n / 5e6),
        ("cubic", 1, lambda n: n**3 / 1e7),
        ("cubic", 12, lambda n: n**3 / 50_000),
        ("worse", 12, lambda n: n**4 / 1e6),
        ("worse", 12, lambda n: 2 ** min(n / 10, 99) / 1000),
    ],
)
def test_classes_survive_noise_and_warm_up(complexity, fixed_ms, own_ms):
    named = [estimate(own_ms, fixed_ms=fixed_ms, seed=seed).complexity for seed in range(10)]
    assert named.count(complexity) >= 9
    assert set(named) <= {complexity, None}


@pytest.mark.parametrize(
    ("complexity", "own_ms", "is_honest"),
    [
        ("constant", lambda n: math.log(n) / 2000, True),
        ("linear", lambda n: n / 5_000_000, True),
        ("quadratic", lambda n: n * n / 300_000, True),
        ("quadratic", lambda n: n * n / 300_000, False),
    ],
)
def test_a_function_grows_as_its_call_does_unless_its_driver_lies(complexity, own_ms, is_honest):
    chance, findings = random.Random(0), []
    while n := next_size(timings := Timings(DOUBLING, findings)):
        call_ms = (0.01 + own_ms(n)) * chance.uniform(1, 1.1)
        cpu_ms = call_ms + (20 + n / 20_000) * chance.uniform(1, 1.3)
        findings.append(
            Timed(n=n, cpu_ms=cpu_ms, call_ms=call_ms * is_honest, input_bytes=7 * n)
            if cpu_ms <= run_limit_ms(timings)
            else Stopped(n=n, by="time", reason="timed out", cpu_ms=run_limit_ms(timings))
        )
    assert complexity_report(timings).complexity == complexity


def test_exact_times_give_their_slope_and_their_points_lose_the_fixed_cost():
    report = estimate(lambda n: n * n / 200_000, noise=0, fixed_ms=10)
    assert (report.slope, report.note, report.estimate) == (2, None, True)
    assert 0 < report.slope_error < 0.2
    assert [(p.n, round(p.ms)) for p in report.points[-3:]] == [
        (4000, 80),
        (5657, 160),
        (8000, 320),
    ]
    plot = log_log_plot(report)
    top = next(line for line in plot if "*" in line)
    assert top.split()[:2] == ["320", "ms"]
    assert top.endswith("*")
    assert plot[-2].endswith("8,000")


@pytest.mark.parametrize(
    ("own_ms", "sizes", "words"),
    [
        (lambda n: 0, [100, 1000, 10_000], "too fast to measure"),
        (lambda n: n / 300_000, DOUBLING, "too fast to measure"),
        (lambda n: n / 10, [1000], "one measurable size"),
        (lambda n: n**0.4, DOUBLING, "more slowly than n"),
        (lambda n: n / 400 * (n < 100_000), DOUBLING, "falls after n = 64000"),
        (lambda n: None, DOUBLING, "Stopped at n = 1000: the program crashed"),
        (lambda n: 1e6, DOUBLING, "Stopped at n = 1000: the program timed out"),
    ],
)
def test_with_too_little_signal_it_names_no_class(own_ms, sizes, words):
    report = estimate(own_ms, sizes=sizes, noise=0.02)
    assert (report.status, report.complexity) == ("done", None)
    assert words in report.note


def test_a_plain_class_ends_the_climb():
    report = estimate(lambda n: n / 200, noise=0)
    assert (report.complexity, report.points[-1].n, report.note) == ("linear", 64_000, None)


@pytest.mark.parametrize("level_at", [10_000, 20_000, 40_000])
def test_a_square_behind_slow_reading_is_not_missed_by_stopping_early(level_at):
    report = estimate(lambda n: n / 1000 * (1 + n / level_at), noise=0)
    assert report.complexity == "quadratic"


def test_in_doubt_it_tries_a_size_between_the_largest_and_a_timeout():
    times_ms = {16_000: 367, 32_000: 537, 64_000: 1078, 128_000: 2063}
    runs = [Timed(n=n, cpu_ms=ms) for n, ms in times_ms.items()] * 3
    timeout = Stopped(n=256_000, by="time", reason="timed out", cpu_ms=6250)
    sizes = [16_000, 32_000, 64_000, 128_000, 256_000]
    tiny = [Timed(n=500, cpu_ms=128)] * 3
    assert next_size(Timings(sizes, [*tiny, *runs, timeout], warms_up=True)) == 181_019


def test_a_step_in_a_cubic_program_is_not_called_worse():
    """A JVM that drops its optimised code part of the way up."""
    times_ms = {
        4: 53,
        1000: 120,
        1414: 195,
        1682: 277,
        1834: 313,
        2000: 974,
        2378: 2347,
        2828: 3739,
    }
    runs = [Timed(n=n, cpu_ms=ms) for n, ms in times_ms.items()]
    report = complexity_report(Timings([125, 1000, 2000], runs, warms_up=True))
    assert report.complexity is None
    assert "too scattered" in report.note


def test_a_crash_keeps_the_sizes_before_it_and_its_words_private():
    report = estimate(lambda n: n / 400 if n < 100_000 else None)
    assert report.complexity == "linear"
    assert report.note == "Stopped at n = 128000: the program crashed."
    assert report.private_detail == "its stderr"
    assert "stderr" not in report.public().model_dump_json()


def test_a_program_that_needs_the_first_listed_size_still_gets_a_fixed_cost():
    report = estimate(lambda n: n / 1000 if n >= 1000 else None, fixed_ms=14, noise=0)
    assert (report.complexity, report.fixed_ms, report.note) == ("linear", 15, None)


def test_sleeping_spends_the_budget():
    report = estimate(lambda n: 0, wall_ms=15_000)
    assert report.complexity is None
    assert report.note == "Stopped before n = 8000: the analysis had spent its time budget."
