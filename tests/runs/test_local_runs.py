"""Runs through `Judge` and `judgeline run`, in the real sandbox."""

import json
import signal
from functools import partial

import pytest

from contracts.run_translation import run_request
from contracts.runs import RunRequested
from judgeline import Judge
from judgeline.model.base import KIB, MIB
from judgeline.model.limits import BuildLimits
from tests.support.docker import require_engine
from tests.support.up import run_judgeline

pytestmark = pytest.mark.system

ADD = "print(sum(map(int, input().split())))\n"
ECHO = """import sys
data = sys.stdin.buffer.read()
sys.stdout.buffer.write(data)
sys.stderr.buffer.write(data)
"""
LIMITED = r"""
#include <stdio.h>
#include <unistd.h>
int deep(int n) { volatile char frame[1024]; frame[0] = n; return n ? deep(n - 1) + frame[0] : 0; }
int main(int count, char **words) {
    if (words[1][0] == 's') deep(4000);
    if (words[1][0] == 'w') usleep(400000);
    if (words[1][0] == 'p') return fork() < 0;
    if (words[1][0] == 'f') for (FILE *f = fopen("out", "w"); count < 9000; count++) fputc('x', f);
    if (words[1][0] == 'o') for (; count < 9000; count++) putchar('x');
    return 0;
}
"""


def run_on(judge, source, language="python3", **fields):
    order = RunRequested(language=language, source=source, **fields)
    return judge.run(run_request(order, judge.catalog, judge.blobs.add_bytes))


@pytest.fixture(scope="module")
def run():
    with Judge() as judge:
        yield partial(run_on, judge)


def test_every_test_runs_and_the_first_failure_gives_the_verdict(run):
    tests = [
        {"stdin": "1 2", "expected": "3"},
        {"stdin": "1 2", "expected": "4"},
        {"stdin": "one"},
        {"stdin": "2 2"},
        {"stdin": "2 2", "expected": ""},
    ]
    result = run(ADD, tests=tests)
    assert (result.status, result.verdict) == ("judged", "wrong_answer")
    assert [(test.verdict, test.exit_code, test.stdout) for test in result.tests] == [
        ("accepted", 0, "3\n"),
        ("wrong_answer", 0, "3\n"),
        ("runtime_error", 1, ""),
        ("accepted", 0, "4\n"),
        ("wrong_answer", 0, "4\n"),
    ]
    assert "ValueError" in result.tests[2].stderr


def test_a_compilation_error_has_a_log_and_no_tests(run):
    result = run("def f(:\n")
    assert (result.verdict, result.cause, result.tests) == ("compilation_error", None, ())
    assert "SyntaxError" in result.compile_log


def test_a_build_that_takes_too_long_has_that_as_its_cause(run, monkeypatch):
    monkeypatch.setattr(
        "judgeline.runs.request._BUILD_LIMITS", BuildLimits(time_ms=300, is_fixed=True)
    )
    result = run(None, "c", scripts=True, files={"compile": b"while :; do :; done", "run": b":"})
    assert (result.verdict, result.cause) == ("compilation_error", "build_time_limit")


@pytest.mark.parametrize("data", [bytes(range(256)), b"\xef\xbb\xbfa\r\n", "é\0".encode()])
def test_bytes_go_in_and_come_out_exactly(run, data):
    (test,) = run(ECHO, tests=[{"stdin_base64": data, "expected_base64": data}]).tests
    assert (test.verdict, test.exact_stdout, test.exact_stderr) == ("accepted", data, data)
    assert (test.stdout_base64 is None) == (test.stdout.encode() == data)


def test_a_long_output_is_truncated_and_still_compared_whole(run):
    line = "x" * 3 * MIB
    tests = [{"stdin": line, "expected": line}, {"stdin": line + "y", "expected": line}]
    right, wrong = run(ECHO, tests=tests).tests
    assert (right.verdict, wrong.verdict) == ("accepted", "wrong_answer")
    assert (len(right.stdout), right.stdout_truncated, right.stderr_truncated) == (
        2 * MIB,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("word", "limits", "verdict", "signal_number"),
    [
        ("stack", {"stackBytes": MIB}, "runtime_error", signal.SIGSEGV),
        ("wall", {"wallMs": 100}, "time_limit_exceeded", ...),
        ("processes", {"processes": 1}, "runtime_error", None),
        ("file", {"fileBytes": KIB}, "runtime_error", signal.SIGXFSZ),
        ("output", {"outputBytes": KIB}, "output_limit_exceeded", ...),
    ],
)
def test_each_limit_binds_only_when_it_is_set(run, word, limits, verdict, signal_number):
    assert run(LIMITED, "c", arguments=[word]).verdict == "accepted"
    (test,) = run(LIMITED, "c", arguments=[word], limits=limits).tests
    assert test.verdict == verdict
    assert signal_number is ... or test.signal == signal_number


@pytest.mark.parametrize("backend", ["docker", "gvisor"])
def test_the_other_back_ends_limit_the_stack_and_files_and_join_the_streams(backend):
    require_engine()
    limits = {"stackBytes": MIB, "fileBytes": KIB}
    joining = {"run": b"echo 1; echo 2 >&2; echo 3 >> note; cat note", "note": b"old\n"}
    with Judge(backend) as judge:
        stack, file = (run_on(judge, LIMITED, "c", arguments=[w], limits=limits) for w in "sf")
        joined = run_on(judge, None, "c", scripts=True, files=joining, stderr_to_stdout=True)
    assert (stack.tests[0].signal, file.tests[0].signal) == (signal.SIGSEGV, signal.SIGXFSZ)
    assert joined.tests[0].stdout == "1\n2\nold\n3\n"


@pytest.mark.extended
@pytest.mark.parametrize(
    ("language", "source", "said"),
    [
        ("javascript", "const f = () => f() + 1; f()", "Maximum call stack size exceeded"),
        ("ruby", "def f = f + 1\nf", "SystemStackError"),
        ("java", "class A { public static void main(String[] a) { main(a); } }", "StackOverflow"),
    ],
)
def test_a_runtime_with_a_stack_of_its_own_reports_that_it_is_full(run, language, source, said):
    (test,) = run(source, language, limits={"stackBytes": 8 * MIB}).tests
    assert (test.verdict, test.exit_code, said in test.stderr) == ("runtime_error", 1, True)


def test_a_wall_limit_can_be_longer_than_the_usual_guard(run):
    limits = {"timeMs": 200, "wallMs": 20_000}
    sleeper = "#include <unistd.h>\nint main(void) { usleep(1600000); return 0; }"
    (test,) = run(sleeper, "c", limits=limits).tests
    assert (test.verdict, test.wall_ms >= 1600) == ("accepted", True)


def test_stderr_can_join_stdout_in_the_order_of_writing(run):
    source = "import os\nfor n in range(6): os.write(1 + n % 2, b'%d' % n)"
    (test,) = run(source, stderr_to_stdout=True, tests=[{"expected": "012345"}]).tests
    assert (test.verdict, test.stderr) == ("accepted", "")


def test_files_can_be_imported_read_exactly_and_changed_by_each_test_alone(run):
    source = (
        "import helper, sys\nprint(helper.WORD, sys.argv[1:], open('in/data', 'rb').read())\n"
        "open('in/data', 'a').write('more')"
    )
    files = {"helper.py": b"WORD = 'hello'", "__main__.py": b"1 / 0", "in/data": b"a\r\nb"}
    files["looks-like-utf-16"] = b"\xff\xfe\x01"
    result = run(source, files=files, arguments=["two words", "$HOME"], tests=[{}, {}])
    said = "hello ['two words', '$HOME'] b'a\\r\\nb'\n"
    assert [test.stdout for test in result.tests] == [said, said]


def test_data_beside_the_source_is_as_exact_as_in_the_working_folder(run):
    source = "import os, sys\nos.write(1, open(sys.path[0] + '/data.txt', 'rb').read())"
    (test,) = run(source, files={"data.txt": (data := b"\xef\xbb\xbfa\r\nb")}).tests
    assert test.exact_stdout == data


def test_a_script_among_the_files_can_be_started(run):
    files = {"tools/hello": b"#!/bin/sh\necho hello"}
    (test,) = run("import os; os.system('tools/hello')", files=files).tests
    assert (test.stdout, test.stderr) == ("hello\n", "")


def test_other_sources_are_compiled_unless_the_run_says_not(run):
    files = {"seven.c": b"int seven(void) { return 7; }"}
    linked = "int seven(void);\nint main(void) { return seven() - 7; }"
    included = '#include "seven.c"\nint main(void) { return seven() - 7; }'
    assert run(linked, "c", files=files).verdict == "accepted"
    assert run(included, "c", files=files, compile_files=False).verdict == "accepted"


def test_compiler_options_reach_the_compiler_and_its_warnings_come_back(run):
    source = "int main(void) { int unused; return CODE; }"
    result = run(source, "c", compiler_options=["-DCODE=3", "-Wall"])
    assert result.tests[0].exit_code == 3
    assert "unused" in result.compile_log


def test_warnings_that_are_asked_to_be_errors_get_no_second_try(run):
    source = 'int main(void) { puts("undeclared"); }'
    assert run(source, "c", compiler_options=["-Wall"]).verdict == "accepted"
    assert run(source, "c", compiler_options=["-Wall", "-Werror"]).verdict == "compilation_error"


def test_a_missing_return_can_be_as_harmless_as_under_older_compilers(run):
    options = ["-O0", "-fno-unreachable-traps"]
    assert (
        run("int f() {} int main() { f(); }", "cpp", compiler_options=options).verdict == "accepted"
    )


CHECKED_CSHARP = """class A { static void Main() { int n = int.MaxValue;
    try { n++; } catch (System.OverflowException) { System.Console.Write("obeyed"); } } }"""
STRICT_CPP = """#include <bits/stdc++.h>
int main() { std::cout << (std::string("a").starts_with("a") ? "obeyed" : ""); }"""


@pytest.mark.extended
@pytest.mark.parametrize(
    ("language", "options", "source"),
    [
        ("cpp17-gcc", "-O0 --std=c++20 -Wall -Wextra -Werror -pedantic-errors", STRICT_CPP),
        ("csharp-mono", "-checked -optimize- -langversion:7", CHECKED_CSHARP),
        ("csharp-net10", "-checked -debug -langversion:7", CHECKED_CSHARP),
        (
            "java21",
            "--release=17 -parameters",
            "class A { public static void main(String[] obeyed) { System.out.print("
            "A.class.getDeclaredMethods()[0].getParameters()[0].getName()); } }",
        ),
        (
            "rust",
            "-Copt-level=0 -g",
            'fn main() { if cfg!(debug_assertions) { print!("obeyed") } }',
        ),
        ("haskell", "-O0 -XLambdaCase", 'main = putStr $ (\\case () -> "obeyed") ()'),
        (
            "kotlin",
            "-opt-in=New",
            '@RequiresOptIn annotation class New\n@New fun f() = "obeyed"\nfun main() = print(f())',
        ),
        ("scala", "-language:postfixOps", '@main def a() = print(" obeyed " trim)'),
    ],
    ids=lambda value: value.split()[0],
)
def test_each_compiler_obeys_its_options(run, language, options, source):
    result = run(source, language, compiler_options=options.split())
    assert [test.stdout for test in result.tests] == ["obeyed"], result.compile_log


@pytest.mark.extended
def test_typescripts_types_are_checked_only_on_request(run):
    right = (
        'import * as fs from "fs";\nimport {n} from "./b";\n'
        'const name: string = fs.readFileSync(0, "utf8") + require("os").EOL + __dirname;\n'
        "let timer: NodeJS.Timeout = setTimeout(() => process.stdout.write(Buffer.from(`${n}`)));\n"
    )
    wrong, files = f'{right}const count: number = "one";', {"b.ts": b"export const n = 42"}
    checked = partial(run, language="typescript", files=files, compiler_options=["--noEmitOnError"])
    assert run(wrong, "typescript", files=files).tests[0].stdout == "42"
    assert checked(right).tests[0].stdout == "42"
    assert checked(wrong).compile_log.startswith("main.ts(5,7): error TS2322")


def test_scripts_build_and_start_a_program_with_the_languages_tools(run):
    files = {
        "compile": b"gcc -o hello src/hello.c\r\necho built\r\n",
        "run": b'words=("$@")\n./hello && cat - note && echo "${words[1]}"',
        "src/hello.c": b'#include <stdio.h>\nint main(void) { puts("hello"); return 0; }',
        "note": b"note\n",
    }
    fields = {"scripts": True, "arguments": ["a", "b"], "tests": [{"stdin": "in\n"}]}
    result = run(None, "c", files=files, **fields)
    assert (result.compile_log, result.tests[0].stdout) == ("built\n", "hello\nin\nnote\nb\n")
    broken = run(None, "c", files=files | {"compile": b"echo no; exit 1"}, **fields)
    assert (broken.verdict, broken.compile_log) == ("compilation_error", "no\n")


def test_the_script_run_starts_in_what_compile_has_left_and_finds_its_data_exact(run):
    files = {"compile": b"rm gone; chmod +x tool", "run": b"ls; ./tool", "gone": b""}
    files |= {"tool": b"cat data", "data": b"\xef\xbb\xbfa\r\nb"}
    (test,) = run(None, files=files, scripts=True).tests
    assert test.exact_stdout == b"compile\ndata\nrun\ntool\n" + files["data"]


def test_a_compile_script_that_ends_its_own_build_is_no_fault_of_the_host(run):
    result = run(None, scripts=True, files={"compile": b"kill -KILL $PPID", "run": b"echo"})
    assert (result.status, result.verdict) == ("judged", "compilation_error")


def test_the_command_passes_on_the_output_and_tells_the_verdict_by_its_status(tmp_path):
    files = {"add.py": ADD.encode(), "in": "1 2\r\n".encode("utf-16"), "out": b"4"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command = ("run", tmp_path / "add.py", "--stdin", tmp_path / "in")
    done = run_judgeline(*command)
    assert (done.returncode, done.stdout) == (0, "3\n")
    assert "Test 1: accepted" in done.stderr
    wrong = run_judgeline(*command, "--expected", tmp_path / "out", "--json")
    assert (wrong.returncode, json.loads(wrong.stdout)["verdict"]) == (1, "wrong_answer")
    refused = run_judgeline(*command, "--time-limit", "100")
    assert (refused.returncode, "limits.timeMs" in refused.stderr) == (2, True)
