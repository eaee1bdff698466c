import pytest

from judgeline.cache import cache_folder
from judgeline.model.verdict import Verdict
from judgeline.toolchains.catalog import Catalog
from tests.support.building import build, output_of

IDS = Catalog.load().ids


@pytest.mark.parametrize("id", IDS)
def test_a_source_saved_on_windows_builds_and_runs(workshop, id):
    source = "\ufeff" + workshop.catalog.get(id).smoke.strip().replace("\n", "\r\n")
    assert output_of(workshop, build(workshop, id, {"-my sölution.TXT": source})) == "42"


@pytest.mark.parametrize("id", IDS)
def test_nonsense_is_a_compilation_error_with_the_compilers_log(workshop, id):
    rejection = build(workshop, id, "this is ) not a program\n")
    assert rejection.verdict == Verdict.COMPILATION_ERROR
    assert workshop.catalog.get(id).source_name in rejection.log
    assert str(cache_folder()) not in rejection.log


@pytest.mark.parametrize("id", ["c89-gcc", "c11-gcc", "c23-clang"])
def test_c_links_the_maths_library(workshop, id):
    source = """#include <math.h>
        #include <stdio.h>
        int main(void) { double x; scanf("%lf", &x); printf("%.0f", pow(x, cos(x - 20))); return 0; }
    """
    assert output_of(workshop, build(workshop, id, source)) == "20"


@pytest.mark.parametrize(
    ("id", "macro", "value"),
    [
        ("c99-gcc", "__STDC_VERSION__", "199901"),
        ("c11-clang", "__STDC_VERSION__", "201112"),
        ("cpp11-gcc", "__cplusplus", "201103"),
        ("cpp20-clang", "__cplusplus", "202002"),
    ],
)
def test_the_id_sets_the_standard_whatever_the_file_is_called(workshop, id, macro, value):
    source = f'#include <stdio.h>\nint main(void) {{ printf("%ld", {macro}); }}'
    assert output_of(workshop, build(workshop, id, {"a.s": source})) == value


def test_threads_work_in_a_static_binary(workshop):
    source = '#include <thread>\n#include <cstdio>\nint main() { std::thread([] { puts("ok"); }).join(); }'
    assert output_of(workshop, build(workshop, "cpp17-gcc", source)) == "ok"


@pytest.mark.parametrize(
    ("id", "source"),
    [
        ("python3", 'print(len(input()), "ż")'),
        ("pypy3", 'print(len(input()), "ż")'),
        *(
            (
                id,
                """public class Żółw { public static void main(String[] a) {
                   System.out.println(new java.util.Scanner(System.in).next().length() + " ż"); } }""",
            )
            for id in ("java8", "java21")
        ),
        *(
            (
                id,
                """using System;
                   class A { static void Main() => Console.Write(Console.ReadLine().Length + " ż"); }""",
            )
            for id in ("csharp-mono", "csharp-net10")
        ),
    ],
)
def test_sources_and_streams_are_utf8(workshop, id, source):
    assert output_of(workshop, build(workshop, id, source), stdin="żółw\n".encode()) == "4 ż"


def test_utf16_is_refused_by_name(workshop):
    assert "UTF-16" in build(workshop, "python3", "print(1)".encode("utf-16")).detail


def test_the_python_library_is_not_compiled_again_in_each_run(workshop):
    source = """
import importlib.machinery
importlib.machinery.SourceFileLoader.source_to_code = None
import collections, decimal, fractions, heapq, json, random, re, typing
print("ok")
"""
    assert output_of(workshop, build(workshop, "python3", source)) == "ok"


@pytest.mark.parametrize("id", ["java8", "java21"])
def test_the_jvm_shares_class_data(workshop, id):
    source = """class A { public static void main(String[] a) {
        System.out.print(System.getProperty("java.vm.info")); } }"""
    assert "sharing" in output_of(workshop, build(workshop, id, source))
