"""Verdicts that must not depend on who gets the processor."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice

import pytest

from judgeline.model.evaluation import Checker, Compare, Interactor, JuryProtocol, Tokens
from judgeline.model.verdict import EARLY_REFUSAL_FIRST, LIMITS_FIRST
from tests.support.one_test import ending

RUNS = 200
HEADERS = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
# Its argument picks what it does, so that one build serves every race.
CONTESTANT = f"""{HEADERS}
int main(int argc, char **argv) {{
    for (char *step = argv[1]; *step; step++) switch (*step) {{
        case 'w': puts("4"); fflush(stdout); break;
        case 'r': while (getchar() != EOF); break;
        case 'c': abort();
        case 'h': sleep(99);
    }}
}}"""
JURY = f"""{HEADERS}
int main(int argc, char **argv) {{
    int talks = argc > 4, sum = 0;
    fscanf(talks ? stdin : fopen(argv[2], "r"), "%d", &sum);
    fputs(sum == 3 ? "OK" : "WRONG", talks ? fopen(argv[2], "w") : stdout);
}}"""


@contextmanager
def spinning(core, count):
    """Other processes that want the core. Each stops by itself if we do not."""
    line = f"import os, time; os.sched_setaffinity(0, [{core}]); print(flush=True)\n"
    line += "while time.process_time() < 60: pass"
    command = [sys.executable, "-S", "-c", line]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    try:
        for other in others:
            other.stdout.readline()
        yield
    finally:
        for other in others:
            other.kill()
            other.communicate()


@pytest.mark.parametrize(
    ("judged_by", "steps", "precedence", "verdict"),
    [
        ("tokens", "wc", EARLY_REFUSAL_FIRST, "wrong_answer"),
        ("tokens", "wc", LIMITS_FIRST, "runtime_error"),
        ("checker", "wc", EARLY_REFUSAL_FIRST, "wrong_answer"),
        ("interactor", "wh", EARLY_REFUSAL_FIRST, "wrong_answer"),
        ("interactor", "wc", EARLY_REFUSAL_FIRST, "wrong_answer"),
        ("interactor", "wrc", EARLY_REFUSAL_FIRST, "wrong_answer"),
        ("interactor", "c", EARLY_REFUSAL_FIRST, "runtime_error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_race_has_one_verdict(one, judged_by, steps, precedence, verdict):
    jury = one.jury(JuryProtocol.ALGOJUDGE, JURY)
    evaluation = {
        "tokens": Compare(rule=Tokens()),
        "checker": Checker(programs=(jury,)),
        "interactor": Interactor(program=jury),
    }[judged_by]
    test = {"arguments": (steps,), "jury_arguments": ("talks",) * (judged_by == "interactor")}
    problem = one.problem(evaluation, test=test, precedence=precedence)
    one.build(problem, CONTESTANT)
    cores = sorted(os.sched_getaffinity(0))[:2]

    def eighth(core):
        return one.run(problem, CONTESTANT, steps=[1] * (RUNS // 8), core=core)

    with spinning(cores[0], 1), ThreadPoolExecutor(8) as pool:
        runs = pool.map(eighth, islice(cycle([*cores, None]), 8))
        assert Counter(ending(outcome) for run in runs for outcome in run) == {verdict: RUNS}
