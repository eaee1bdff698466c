import pytest

from judgeline.evaluation.interaction import Deadline
from judgeline.model.evaluation import MAX_PROCESSES, Communication, JuryProtocol, Pipes
from judgeline.model.files import File
from judgeline.model.limits import MAX_OUTPUT_BYTES
from judgeline.model.submission_spec import IncludedCode, ProgramSpec
from tests.support.one_test import ending

CMS = JuryProtocol.CMS
# Each process adds its index to a number that the manager passes along.
PASS_ALONG = """
total = int(input().split()[0])
for queries, replies in pipes:
    print(total, file=replies, flush=True)
    total = int(queries.readline() or -1)
print(int(total == 1 + sum(range(len(pipes)))))
"""
ADD_INDEX = "import sys; print(int(input()) + int((sys.argv + [0])[1]))"
BRIEF = {"time_ms": 300}


def relayed(
    one,
    source=PASS_ALONG,
    processes=2,
    pipes=Pipes.STANDARD,
    checker=None,
    opens_pipes=True,
    **fields,
):
    read, written = ("b", "a") if pipes is Pipes.NAMED_WRITING_FIRST else ("a", "b")
    prelude = "import os, sys, time\n" + opens_pipes * (
        f"pipes = [(open({read}), open({written}, 'w')) "
        "for a, b in zip(sys.argv[1::2], sys.argv[2::2])]\n"
    )
    manager = one.jury(CMS, prelude + source)
    evaluation = Communication(manager=manager, processes=processes, pipes=pipes, checker=checker)
    return one.problem(evaluation, **fields)


def direct(one, *arguments, limits=None, **fields):
    """A task with the jury's code and no output limit, as CMS's tasks are."""
    stub = IncludedCode(languages=(), files=(File(name="stub.h", blob=one.blob("")),))
    limits = {"output_bytes": MAX_OUTPUT_BYTES} | (limits or {})
    return relayed(one, *arguments, limits=limits, takes=ProgramSpec(included=(stub,)), **fields)


@pytest.fixture(params=[relayed, direct])
def talking(request):
    return request.param


def adding_index(pipes):
    read, written = (2, 1) if pipes is Pipes.NAMED_WRITING_FIRST else (1, 2)
    named = (
        f"import sys; n = int(open(sys.argv[{read}]).readline())\n"
        "print('not for the manager')\n"
        f"print(n + int(sys.argv[3]), file=open(sys.argv[{written}], 'w'))"
    )
    return ADD_INDEX if pipes is Pipes.STANDARD else named


@pytest.mark.parametrize("pipes", Pipes)
def test_a_manager_and_two_processes_on_each_back_end(one_anywhere, pipes):
    source = adding_index(pipes)
    assert ending(one_anywhere.judge(direct(one_anywhere, pipes=pipes), source)) == "accepted"


@pytest.mark.parametrize("pipes", [Pipes.NAMED, Pipes.NAMED_WRITING_FIRST])
def test_named_pipes_are_relayed_too(one, pipes):
    assert ending(one.judge(relayed(one, pipes=pipes), adding_index(pipes))) == "accepted"


def test_the_most_processes(one, talking):
    source = """#include <stdio.h>
    #include <stdlib.h>
    int main(int count, char** words) {
        int n; scanf("%d", &n); printf("%d\\n", n + atoi(words[1]));
    }
    """
    problem = talking(one, processes=MAX_PROCESSES, limits={"time_ms": 60_000})
    assert ending(one.judge(problem, source)) == "accepted"


def test_a_lone_process_gets_no_index(one, talking):
    source = "import sys; assert len(sys.argv) == 1; print(input())"
    assert ending(one.judge(talking(one, processes=1), source)) == "accepted"


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("print(input())", "wrong_answer"),
        ("pass", "wrong_answer"),
        (f"{ADD_INDEX}; exit(sys.argv[1] == '1')", "runtime_error"),
        ("import sys\nwhile sys.argv[1] == '1': pass\nexit(1)", "runtime_error"),
        ("x = bytearray(2**29); print(len(x))", "memory_limit_exceeded"),
    ],
)
def test_any_process_that_fails_fails_the_test(one, talking, source, verdict):
    assert ending(one.judge(talking(one), source)) == verdict


def test_an_output_limit_holds_even_with_a_stub(one):
    problem = direct(one, limits={"output_bytes": 2**20})
    source = f"{ADD_INDEX}\nwhile True: print('1' * 9999)"
    assert ending(one.judge(problem, source)) == "output_limit_exceeded"


def test_a_byte_order_mark_is_dropped_without_a_stub(one):
    problem = relayed(one, processes=1, limits={"output_bytes": MAX_OUTPUT_BYTES})
    source = "import os; os.write(1, b'\\xef\\xbb\\xbf'); print(input())"
    assert ending(one.judge(problem, source)) == "accepted"


def test_a_process_sees_only_its_own_direct_pipes_and_cannot_change_them(one):
    source = f"""
import os, sys
assert os.listdir("/pipes") == sys.argv[1:]
paths = [entry.path for entry in os.scandir("/pipes/" + sys.argv[1])]
assert sorted(os.stat(path).st_ino for path in paths) == sorted(os.stat(n).st_ino for n in (0, 1))
changes = [(os.chmod, each, 0) for each in (0, 1, *paths)] + [(os.unlink, path) for path in paths]
for change, *arguments in changes:
    try: change(*arguments)
    except OSError: continue
    exit(1)
{ADD_INDEX}
"""
    assert ending(one.judge(direct(one), source)) == "accepted"


def test_a_solution_cannot_block_its_manager_by_closing_the_replies(one):
    manager = "time.sleep(0.3); print('1' * 10**6, file=open(sys.argv[2], 'w')); print(0)"
    problem = direct(one, manager, processes=1, opens_pipes=False)
    source = "import time; open('/dev/stdin', 'w').close(); time.sleep(0.15)"
    assert ending(one.judge(problem, source)) == "wrong_answer"


def test_a_manager_may_open_its_pipes_after_the_solutions_end(one, talking):
    manager = "time.sleep(0.3); print(int(open(sys.argv[1]).read() == '3\\n'))"
    problem = talking(one, manager, processes=1, opens_pipes=False)
    assert ending(one.judge(problem, "print(3)")) == "accepted"


def test_a_solution_may_write_on_after_the_managers_end(one, talking):
    problem = talking(one, "print(1)", processes=1)
    source = "import sys; sys.stdin.read(); print('1' * 500_000)"
    assert ending(one.judge(problem, source)) == "accepted"


def test_replies_are_counted_for_the_deadline(one, talking, monkeypatch):
    counts = []
    monkeypatch.setattr(Deadline, "has_passed", lambda _, replies: counts.append(replies))
    manager = """
for n in range(500):
    print(n, file=pipes[0][1], flush=True); pipes[0][0].readline()
print(1)
"""
    source = "for _ in range(500): print(input(), flush=True)"
    assert ending(one.judge(talking(one, manager, processes=1), source)) == "accepted"
    # A write whose notice follows the next read may be merged with the next write's.
    assert 200 <= max(counts) <= 500


def test_a_manager_sees_a_living_solution_close_its_output(one, talking):
    manager = """
print(len(pipes[0][0].read()), file=pipes[0][1], flush=True)
print(1)
"""
    source = "import os; os.write(1, b'abc'); os.close(1); assert input() == '3'"
    assert ending(one.judge(talking(one, manager, processes=1), source)) == "accepted"


def test_processes_share_no_files(one, talking):
    source = f"import os; assert 'note' not in os.listdir(); open('note', 'w').close(); {ADD_INDEX}"
    assert ending(one.judge(talking(one), source)) == "accepted"


def test_cpu_times_add_up_against_the_limit(one, talking):
    source = f"import time\nwhile time.process_time() < 0.4: pass\n{ADD_INDEX}"
    outcome = one.judge(talking(one, processes=3, limits={"time_ms": 1000}), source)
    assert (ending(outcome), outcome.time_ms > 1000) == ("time_limit_exceeded", True)


def test_a_deadlock_is_a_time_limit(one, talking):
    problem = talking(one, processes=1, limits=BRIEF)
    assert ending(one.judge(problem, "input(); input()")) == "time_limit_exceeded"


def test_a_solution_cannot_keep_a_slow_manager_busy_after_its_end(one, talking):
    manager = "for line in pipes[0][0]: time.sleep(0.1); print(1, file=pipes[0][1], flush=True)"
    problem = talking(one, manager, processes=1, limits=BRIEF)
    assert ending(one.judge(problem, "print('?\\n' * 9999)")) == "time_limit_exceeded"


def test_a_manager_that_crashes_is_blamed_for_what_follows(one, talking):
    problem = talking(one, "os.abort()", processes=1)
    assert ending(one.judge(problem, "input()")) == "broken_manager"


def test_a_solution_that_crashes_is_blamed_for_the_managers_crash(one, talking):
    problem = talking(one, "int(pipes[0][0].readline())", processes=1)
    source = "import os, time; os.close(1); time.sleep(0.2); os._exit(1)"
    assert ending(one.judge(problem, source)) == "runtime_error"


def test_each_side_sees_the_other_close_its_output(one, talking):
    manager = """
queries, replies = pipes[0]
print('1 ' * 10**5, file=replies); replies.close()
print(int(queries.read() == '100000\\n'))
"""
    source = "import sys; print(len(sys.stdin.read().split()))"
    assert ending(one.judge(talking(one, manager, processes=1), source)) == "accepted"


@pytest.mark.parametrize(
    ("source", "verdict"), [("print(3)", "accepted"), ("print(4)", "wrong_answer")]
)
def test_a_checker_may_judge_the_managers_output(one, talking, source, verdict):
    manager = "assert open('input.txt').read() == '1 2\\n'; print(pipes[0][0].read(), end='')"
    checker = "import sys; print(int(open(sys.argv[2]).read() == open(sys.argv[3]).read()))"
    problem = talking(one, manager, processes=1, checker=one.jury(CMS, checker))
    assert ending(one.judge(problem, source)) == verdict
