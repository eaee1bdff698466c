"""What every toolchain must do, with verdicts from the real judge.

Each family has one program in `specimens/`, written the way that its contestants write. It fails
unless it finds ONLINE_JUDGE. It reads a task and a number, does the task, and prints the number.
"""

import os
import re
from pathlib import Path

import pytest

from judgeline.evaluation.steps import run_steps
from judgeline.model.base import MIB
from judgeline.model.evaluation import Interactor, JuryProtocol
from judgeline.model.settings import read_judge_settings
from judgeline.model.verdict import Verdict
from tests.support.building import build, program_of
from tests.support.configured import load_catalog
from tests.support.one_test import OneTest

SPECIMENS = Path(__file__).with_name("specimens")
CATALOG = load_catalog()
USUAL = ("python3", "c11-gcc", "cpp20-gcc")
CORE = max(os.sched_getaffinity(0))
FLOOD = 200_000
COMMENTS = {
    **dict.fromkeys((".py", ".rb", ".pl", ".sh"), "# %s"),
    **dict.fromkeys((".lua", ".hs", ".sql"), "-- %s"),
    ".ml": "(* %s *)",
}
# A call takes hundreds of bytes in Python and Perl. Lua's stack has a million slots, whatever the
# memory, and each of Bash's calls takes longer than the one before.
DEPTHS = {"python": 200_000, "perl": 200_000, "lua": 150_000, "bash": 2000}
ASK_THRICE = """
import sys
print("talk 3", flush=True)
for asked in (5, 17, 29):
    print(asked, flush=True)
    if int(input()) != asked + 1: sys.exit(43)
sys.exit(42 if input() == "3" else 43)
"""


def specimen_of(id):
    toolchain = CATALOG.get(id)
    return SPECIMENS / f"{toolchain.family}{toolchain.extensions[0]}"


def as_saved_on_windows(source):
    """With a byte order mark, CRLF, and a comment that was pasted from a file in Windows-1251."""
    comment = COMMENTS.get(source.suffix, "/* %s */") % "ответ"
    return source.read_text().replace("\n", "\r\n").encode("utf-8-sig") + comment.encode("cp1251")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(id, marks=() if id in USUAL else pytest.mark.extended) for id in CATALOG.ids
    ],
)
def id(request):
    return request.param


@pytest.fixture(scope="module")
def judge(builder, id):
    one = OneTest(builder)
    files = {"-my sölution.TXT": as_saved_on_windows(specimen_of(id))}
    program = program_of(builder.blobs, id, files)

    def judge(task, answer=None, evaluation=None, memory_mib=256, time_ms=30_000):
        test = {"input": one.blob(f"{task}\n"), "answer": one.blob(answer or task.split()[1])}
        limits = {"memory_bytes": memory_mib * MIB, "time_ms": time_ms, "output_bytes": 4 * MIB}
        problem = one.problem(evaluation, test=test | {"visibility": "visible"}, limits=limits)
        # A build's limits follow the problem's, so this keeps it to one build for all tasks.
        built = one.build(one.problem(evaluation), program)
        (outcome,) = run_steps(problem, built, (1,), builder, core=CORE)
        return outcome

    return judge


@pytest.fixture
def needs(request, id):
    """Expects the test to fail if the language's record says that it lacks this ability."""

    def needs(ability):
        """Returns whether the language has it."""
        if reason := CATALOG.get(id).cannot.get(ability):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
        return not reason

    return needs


def assert_accepted(outcome):
    assert outcome.verdict == Verdict.ACCEPTED, outcome


@pytest.mark.parametrize("name", CATALOG.ids)
def test_every_toolchain_has_a_specimen(name):
    assert specimen_of(name).is_file()


@pytest.mark.parametrize("family", sorted(CATALOG.ids_and_families - set(CATALOG.ids)))
def test_a_family_is_a_language_and_means_what_its_extension_does(family):
    toolchain = CATALOG.get(family)
    assert toolchain.family == family
    assert toolchain is CATALOG.for_extension(toolchain.extensions[0])


def test_a_small_program_is_accepted_in_64_mib(judge):
    assert_accepted(judge("nothing 7", memory_mib=64))


def test_a_wrong_answer_is_one(judge):
    assert judge("nothing 7", "8").verdict == Verdict.WRONG_ANSWER


def test_a_megabyte_of_output_survives_an_immediate_exit(judge):
    answer = "\n".join(map(str, range(FLOOD)))
    assert len(answer) > MIB
    assert_accepted(judge(f"flood {FLOOD}", answer))


def test_recursion_may_be_deep(judge, id):
    depth = DEPTHS.get(CATALOG.get(id).family, 1_000_000)
    assert_accepted(judge(f"recurse {depth}"))


def test_sources_and_streams_are_utf8(judge):
    assert_accepted(judge("text 0\nżółw", "żółw ż 4"))


def test_decimals_have_a_point(judge):
    assert_accepted(judge("halve 0\n2.5", "1.25 0"))


def test_the_streams_can_be_opened_by_their_paths(judge):
    assert_accepted(judge("devices 7"))


def test_an_interactor_gets_each_reply_in_time(judge, builder, needs):
    # A language that cannot reply sleeps through the whole limit.
    time_ms = 30_000 if needs("interact") else 2000
    interactor = Interactor(program=OneTest(builder).jury(JuryProtocol.KATTIS, ASK_THRICE))
    assert_accepted(judge("unread 0", evaluation=interactor, time_ms=time_ms))


def test_the_languages_own_idioms_work(judge):
    assert_accepted(judge("idioms 7"))


@pytest.mark.parametrize(("live_mib", "limit_mib"), [(12, 64), (170, 256)])
def test_garbage_is_collected_before_the_limit(judge, id, live_mib, limit_mib):
    if id in ("javascript", "typescript"):
        # V8 lets more garbage pile up than the others, as the manual says.
        live_mib = min(live_mib, 100)
    assert_accepted(judge(f"churn {live_mib}", memory_mib=limit_mib))


def test_an_exhausted_heap_is_the_memory_limit(judge):
    outcome = judge("hoard 0", memory_mib=128)
    assert (outcome.verdict, outcome.output) == (Verdict.MEMORY_LIMIT, ""), outcome


@pytest.mark.parametrize("limit_mib", [8, 16, 32])
def test_a_limit_too_small_for_the_runtime_is_never_a_runtime_error(judge, limit_mib):
    outcome = judge("nothing 0", memory_mib=limit_mib)
    assert outcome.verdict in (Verdict.ACCEPTED, Verdict.MEMORY_LIMIT), outcome


def test_an_endless_loop_is_the_time_limit(judge):
    assert judge("spin 0", time_ms=300).verdict == Verdict.TIME_LIMIT


def test_an_ordinary_crash_is_a_runtime_error(judge):
    assert judge("crash 1").verdict == Verdict.RUNTIME_ERROR


def test_nonsense_is_a_compilation_error_with_the_compilers_log(builder, id, needs):
    needs("compile")
    opening = "<?php" if id == "php" else ""
    rejection = build(builder, id, opening + "\n" * 36 + "this is ) not a program\n")
    assert rejection.verdict == Verdict.COMPILATION_ERROR
    name = re.escape(CATALOG.get(id).source_name)
    assert re.search(rf"{name}\D{{1,12}}37\b", rejection.log), rejection.log
    assert str(read_judge_settings().cache) not in rejection.log


def test_the_smoke_program_gives_the_sum(builder, id):
    builder.smoke(id)
