import threading

import pytest

from judgeline.cores.interrupt import Interrupt
from judgeline.errors import Interrupted
from judgeline.model.base import KIB, MIB
from judgeline.model.limits import BuildLimits
from judgeline.model.verdict import Verdict
from tests.support.building import build, output_of, program_of

MAIN = "\nint main() {}"
SLOW = """
constexpr long spin(long n) { for (int i = 0; i < 200000; i++) n = n * 7 % 1000003; return n; }
template <int N> constexpr long many = spin(N) + many<N - 1>;
template <> constexpr long many<0> = 0;
long all = many<800>;"""

BOMBS = {
    "endless file": (
        '#include "/dev/zero"',
        {"memory_bytes": 128 * MIB},
        "memory limit of 128 MiB",
    ),
    "endless work": (SLOW, {"time_ms": 500}, "time limit of 0.5 s"),
    "endless messages": (
        "#include __FILE__\n#include __FILE__\n#warning",
        {"log_bytes": 4 * KIB},
        "log limit of 4 KiB",
    ),
    "large product": (
        "char a[9 << 20] = {1};",
        {"product_bytes": 8 * MIB},
        "product size limit of 8 MiB",
    ),
    "huge product": ("int a[1 << 28] = {1};", {}, "product size limit of 64 MiB"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_a_compilation_error_that_names_the_limit(builder, bomb):
    source, limits, named = BOMBS[bomb]
    rejection = build(builder, "cpp17-gcc", source + MAIN, BuildLimits(**limits))
    assert rejection.verdict == Verdict.COMPILATION_ERROR
    assert named in rejection.detail
    assert rejection.timed_out == (bomb == "endless work")
    assert len(rejection.log) < BuildLimits(**limits).log_bytes + 100
    innocent = f'#include <cstdio>\nint main() {{ puts("{bomb}"); }}'
    assert output_of(builder, build(builder, "cpp17-gcc", innocent)) == bomb


def test_a_build_that_only_waits_passes_the_time_limit(builder):
    files = {"build": "#!/bin/sh\nsleep 1000", "run": ""}
    assert "time limit" in build(builder, "build-script", files, BuildLimits(time_ms=500)).detail


@pytest.mark.extended
def test_a_compiler_with_a_heap_of_its_own_names_the_memory_limit(builder):
    source = "class A {}" + " " * 20 * MIB
    rejection = build(builder, "java21", source, BuildLimits(memory_bytes=128 * MIB))
    assert "memory limit of 128 MiB" in rejection.detail


def test_invalid_bytes_in_a_compilers_message_are_escaped(builder):
    rejection = build(builder, "c11-gcc", b'#pragma GCC error "a\xff\\033b"\n\0')
    assert "a\\xff\\x1bb" in rejection.log
    assert "\0" not in rejection.log
    rejection.model_dump_json()


def test_warnings_come_with_the_program(builder):
    assert "careful" in build(builder, "c11-gcc", "#warning careful" + MAIN).log


def test_a_build_sees_no_file_of_the_host(builder, tmp_path):
    (tmp_path / "answer.h").write_text("int main() {}")
    rejection = build(builder, "c11-gcc", f'#include "{tmp_path}/answer.h"')
    assert "No such file" in rejection.log


def test_an_interrupt_ends_a_build(builder):
    program = program_of(builder.blobs, "build-script", {"build": "#!/bin/sh\nsleep 1000"})
    interrupt = Interrupt()
    threading.Timer(0.3, interrupt.set).start()
    with pytest.raises(Interrupted):
        builder.build(program, BuildLimits(time_ms=3_000_000), interrupt)
