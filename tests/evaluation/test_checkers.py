import pytest

from judgeline.evaluation.steps import blobs_for
from judgeline.model.evaluation import Checker, JuryProtocol
from judgeline.model.files import File
from judgeline.model.limits import Limits
from judgeline.model.program import Answers
from judgeline.model.verdict import EARLY_REFUSAL_FIRST, LIMITS_FIRST
from tests.support.one_test import ending

ALGOJUDGE, KATTIS, TESTLIB = JuryProtocol.ALGOJUDGE, JuryProtocol.KATTIS, JuryProtocol.TESTLIB
PRELUDE = """
import os, sys, time
def read(n): return open(sys.argv[n]).read().split()
def leave(name, text): open(sys.argv[3] + name, 'w').write(text)
"""
SUM_CHECKERS = {
    ALGOJUDGE: "print('OK' if read(1) == ['1', '2'] and read(2) == read(3) else 'WRONG')",
    KATTIS: "exit(42 if read(1) == ['1', '2'] and sys.stdin.read().split() == read(2) else 43)",
    TESTLIB: "exit(0 if read(1) == ['1', '2'] and read(2) == read(3) else 1)",
}
FIRST_LINE = "print('OK' if open(sys.argv[2]).readline() == '3\\n' else 'WRONG')"


def checked(one, protocol, *sources, jury=None, max_passes=1, **fields):
    programs = tuple(one.jury(protocol, PRELUDE + source, **jury or {}) for source in sources)
    precedence = EARLY_REFUSAL_FIRST if protocol is ALGOJUDGE else LIMITS_FIRST
    evaluation = Checker(programs=programs, max_passes=max_passes)
    return one.problem(evaluation, precedence=precedence, **fields)


@pytest.mark.parametrize("protocol", [ALGOJUDGE, KATTIS])
def test_a_checker_on_each_back_end(one_anywhere, protocol):
    problem = checked(one_anywhere, protocol, SUM_CHECKERS[protocol])
    assert ending(one_anywhere.judge(problem, "print(3)")) == "accepted"
    assert ending(one_anywhere.judge(problem, "print(4)")) == "wrong_answer"


@pytest.mark.parametrize("protocol", [ALGOJUDGE, KATTIS, TESTLIB])
@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("print(' ' * 900_000, 3)", "accepted"),
        ("pass", "wrong_answer"),
        ("exit(1)", "runtime_error"),
        ("print(3); exit(1)", "runtime_error"),
        ("while True: pass", "time_limit_exceeded"),
        ("while True: print('1 ' * 999)", "output_limit_exceeded"),
    ],
)
def test_output_that_a_failure_cut_short_gets_that_failure(one, protocol, source, verdict):
    problem = checked(one, protocol, SUM_CHECKERS[protocol], limits={"time_ms": 300})
    assert ending(one.judge(problem, source)) == verdict


@pytest.mark.parametrize("protocol", [ALGOJUDGE, KATTIS, TESTLIB])
def test_uploaded_answers_go_to_the_checker(one, protocol):
    problem = checked(one, protocol, SUM_CHECKERS[protocol])
    for text, verdict in (("3", "accepted"), ("4", "wrong_answer")):
        outcome = one.judge(problem, Answers(by_test_name={"1a": one.blob(text)}))
        assert (ending(outcome), outcome.output) == (verdict, text)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("print(4, flush=True)\nwhile True: pass", "wrong_answer"),
        ("print(4, flush=True); exit(1)", "wrong_answer"),
        ("print(4, end=''); exit(1)", "runtime_error"),
        ("import time; print(3, flush=True); time.sleep(0.3); exit(1)", "runtime_error"),
        ("print(3); print(' ' * 900_000)", "accepted"),
        ("print(3)\nwhile True: print(' ' * 9999)", "output_limit_exceeded"),
    ],
)
def test_an_early_refusal_stops_the_program_but_an_early_accept_does_not(one, source, verdict):
    outcome = one.judge(checked(one, ALGOJUDGE, FIRST_LINE, limits={"time_ms": 60_000}), source)
    assert ending(outcome) == verdict
    assert outcome.time_ms < 30_000


def test_a_slow_checker_does_not_hold_the_program_past_its_wall_guard(one):
    source = "time.sleep(1.8)\n" + SUM_CHECKERS[ALGOJUDGE]
    problem = checked(one, ALGOJUDGE, source, limits={"time_ms": 200})
    assert ending(one.judge(problem, "print(' ' * 900_000, 3)")) == "accepted"


@pytest.mark.parametrize(
    ("protocol", "source", "expected"),
    [
        (ALGOJUDGE, r"print(' OK\r\nfine\r\n40\r\nmore')", {"fraction": 0.4, "message": "fine"}),
        (ALGOJUDGE, r"print('OK\n\n0')", {"fraction": 0, "verdict": "accepted"}),
        (ALGOJUDGE, r"print('WRONG\nno\n50')", {"fraction": None, "verdict": "wrong_answer"}),
        (ALGOJUDGE, r"print('WRONG\n' + 'x' * 10**6)", {"verdict": "wrong_answer"}),
        (ALGOJUDGE, r"print('OK', os.environ['AJ_TEST'], sep='\n')", {"message": "1a"}),
        (KATTIS, "leave('score.txt', '1.5e1\\n'); exit(42)", {"points": 15}),
        (KATTIS, "leave('score_multiplier.txt', '.5'); exit(42)", {"fraction": 0.5}),
        (KATTIS, "leave('score.txt', '5'); exit(43)", {"points": None, "verdict": "wrong_answer"}),
        (
            KATTIS,
            "leave('teammessage.txt', sys.argv[4]); leave('judgemessage.txt', 'secret'); exit(43)",
            {"message": "flag", "jury_message": "secret"},
        ),
        (
            TESTLIB,
            "os.write(2, b'points 2.5 good'); exit(7)",
            {"points": 2.5, "verdict": "accepted"},
        ),
        (TESTLIB, "os.write(2, b'points 0 bad'); exit(7)", {"verdict": "wrong_answer"}),
        (TESTLIB, "os.write(2, b'partially correct (3) x'); exit(3)", {"fraction": 0.03}),
        (TESTLIB, "os.write(2, b'want 3'); exit(2)", {"message": "", "jury_message": "want 3"}),
    ],
)
def test_the_decision_is_read(one, protocol, source, expected):
    test = {"jury_environment": {"AJ_TEST": "1a"}, "jury_arguments": ("flag",)}
    outcome = one.judge(checked(one, protocol, source, test=test), "print(3)")
    assert outcome.model_dump(include=set(expected)) == expected


def test_testlib_points_can_be_a_share(one):
    jury = {"points_are_fractions": True, "full_points": 100}
    problem = checked(one, TESTLIB, "os.write(2, b'points 25'); exit(7)", jury=jury)
    outcome = one.judge(problem, "print(3)")
    assert (outcome.points, outcome.fraction) == (None, 0.25)


@pytest.mark.parametrize(
    ("protocol", "source", "words"),
    [
        (ALGOJUDGE, "print('secret')", "neither OK nor WRONG"),
        (ALGOJUDGE, "print('OK'); exit(1)", "exit code 1"),
        (ALGOJUDGE, r"print('WRONG\nsecret\n101')", "0 to 100"),
        (ALGOJUDGE, r"print('OK\n\n50.5')", "0 to 100"),
        (ALGOJUDGE, "os.abort()", "SIGABRT"),
        (KATTIS, "exit(0)", "not 42 or 43"),
        (KATTIS, "leave('score.txt', 'nan'); exit(42)", "finite number"),
        (KATTIS, "leave('nextpass.in', ''); exit(42)", "more passes"),
        (KATTIS, "x = b'x' * 2**28", "out of memory"),
        (KATTIS, "while True: pass", "out of time"),
        (TESTLIB, "exit(3)", "exit code 3"),
        (TESTLIB, "exit(7)", "finite number"),
    ],
)
def test_a_broken_checker_is_our_failure_and_quotes_nothing(one, protocol, source, words):
    jury = {"limits": Limits(time_ms=500, memory_bytes=2**26)}
    problem = checked(one, protocol, f"os.write(2, b'secret')\n{source}", jury=jury)
    (fault,) = one.run(problem, "print(3)", steps=(1, 1))
    assert ending(fault) == "broken_checker"
    assert words in fault.message and "secret" not in fault.message
    assert "secret" in fault.private or "passes" in words
    assert fault.private.startswith(f"This was on test {problem.test(1).name}.")


def test_a_checker_that_chokes_on_a_failed_run_is_not_blamed(one):
    problem = checked(one, ALGOJUDGE, "int(open(sys.argv[2]).readline())")
    assert ending(one.judge(problem, "print('x', flush=True); exit(1)")) == "runtime_error"


@pytest.mark.parametrize(("code", "verdict"), [(42, "accepted"), (43, "wrong_answer")])
def test_all_validators_must_accept(one, code, verdict):
    problem = checked(one, KATTIS, "leave('score.txt', '7'); exit(42)", f"exit({code})")
    outcome = one.judge(problem, "print(3)")
    assert (ending(outcome), outcome.points) == (verdict, 7 if code == 42 else None)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("print(input())", "accepted"),
        ("print('1 2')", "wrong_answer"),
        ("line = input(); assert line == '1 2'; print(line)", "runtime_error"),
        ("import os; print(input() * (not os.path.exists('x'))); open('x', 'w')", "accepted"),
    ],
)
def test_a_second_pass_runs_on_the_validators_file_which_keeps_its_notes(one, source, verdict):
    validator = """
if sys.stdin.read().split() != read(1): exit(43)
if not os.path.exists(sys.argv[3] + 'note'):
    leave('note', ''); leave('nextpass.in', 'again')
else:
    leave('teammessage.txt', read(1)[0])
exit(42)
"""
    outcome = one.judge(checked(one, KATTIS, validator, max_passes=2), source)
    assert ending(outcome) == verdict
    assert verdict != "accepted" or outcome.message == "again"


def test_the_submission_sees_none_of_the_checkers_files(one):
    source = "import glob; print(3, *glob.glob('/in/*'), *glob.glob('/answers/*'))"
    assert ending(one.judge(checked(one, ALGOJUDGE, SUM_CHECKERS[ALGOJUDGE]), source)) == "accepted"


def test_only_the_checker_gets_the_test_folder_and_a_worker_fetches_it(one_anywhere):
    words = File(name="words", blob=one_anywhere.blob("nothing\n"))
    source = "print('OK' if read(2) == open('/in/words').read().split() else 'WRONG')"
    problem = checked(one_anywhere, ALGOJUDGE, source, jury={"test_files": (words,)})
    looking = "import glob; print(glob.glob('/in/*') or 'nothing')"
    assert ending(one_anywhere.judge(problem, looking)) == "accepted"
    assert words.blob in blobs_for(problem, one_anywhere.build(problem, looking), [1])


def test_a_worker_fetches_the_files_that_lie_beside_a_compiled_program(one):
    words = File(name="words", blob=one.blob("nothing\n"))
    program = one.program("#include <stdio.h>\nint main(void) { return 0; }")
    problem = one.problem()
    runnable = one.build(problem, program.replace(files=(*program.files, words)))
    assert words not in runnable.entry.files
    assert words.blob in blobs_for(problem, runnable, [1])


def test_a_testlib_result_is_found_after_much_debug_output(one):
    source = "print('debug\\n' * 100_000 + 'partially correct (0) none', file=sys.stderr)"
    assert ending(one.judge(checked(one, TESTLIB, source), "print(3)")) == "wrong_answer"


@pytest.mark.parametrize("protocol", [ALGOJUDGE, KATTIS, TESTLIB])
def test_a_checker_never_sees_a_byte_order_mark(one, protocol):
    problem = checked(one, protocol, SUM_CHECKERS[protocol])
    assert ending(one.judge(problem, "print('\\ufeff3')")) == "accepted"
