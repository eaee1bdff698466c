"""What is particular to one toolchain. test_conformance.py has what all must do."""

import json
import re

import pytest

from judgeline.model.base import MIB
from judgeline.model.limits import BuildLimits
from judgeline.model.verdict import Verdict
from judgeline.toolchains import installation
from tests.support.building import build, output_of, run
from tests.support.one_test import OneTest


@pytest.mark.parametrize(
    ("id", "macro", "value"),
    [
        ("c99-gcc", "__STDC_VERSION__", "199901"),
        ("c11-clang", "__STDC_VERSION__", "201112"),
        ("cpp11-gcc", "__cplusplus", "201103"),
        ("cpp20-clang", "__cplusplus", "202002"),
    ],
)
def test_the_id_sets_the_standard_whatever_the_file_is_called(builder, id, macro, value):
    source = f'#include <stdio.h>\nint main(void) {{ printf("%ld", {macro}); }}'
    assert output_of(builder, build(builder, id, {"a.s": source})) == value


def test_utf16_is_read_unless_it_is_damaged(builder):
    source = "print(1)".encode("utf-16")
    assert output_of(builder, build(builder, "python3", source)) == "1"
    assert "UTF-16" in build(builder, "python3", source[:-1]).detail


def test_the_python_library_is_not_compiled_again_in_each_run(builder):
    source = """
import importlib.machinery
importlib.machinery.SourceFileLoader.source_to_code = None
import collections, decimal, fractions, heapq, json, random, re, typing
print("ok")
"""
    assert output_of(builder, build(builder, "python3", source)) == "ok"


@pytest.mark.parametrize(
    ("id", "main"), [("java21", "javac.Main"), ("kotlin", "K2JVMCompiler"), ("scala", "dotc.Main")]
)
def test_a_compiler_uses_its_class_data_archive_in_the_sandbox(builder_with, catalog, id, main):
    installation.optimise(catalog.get(id).environment)
    logging = {"build": {"variables": {"_JAVA_OPTIONS": "-Xlog:class+load"}}}
    builder = builder_with(toolchains={id: logging})
    log = build(builder, id, catalog.get(id).smoke, BuildLimits(log_bytes=4 * MIB)).log
    assert f"{main} source: shared objects file (top)" in log


@pytest.mark.parametrize(
    ("id", "used"), [("java21", "java.util.Scanner"), ("kotlin", "kotlin.text.StringsKt")]
)
def test_a_run_finds_the_librarys_classes_in_an_archive_but_never_its_own(
    builder_with, catalog, id, used
):
    builder = builder_with(toolchains={id: {"values": {"quiet": ["-Xlog:class+load"]}}})
    log = output_of(builder, build(builder, id, catalog.get(id).smoke))
    assert f" {used} source: shared objects file" in log
    assert re.search(r" Main(Kt)? source: file:/program/", log)


@pytest.mark.parametrize("id", ["javascript", "typescript"])
def test_nodes_snapshot_holds_nothing_that_belongs_to_a_run(builder, id):
    source = """
const {Worker} = require("worker_threads");
const snapshot = process.execArgv.some(option => option.startsWith("--snapshot-blob"));
const seen = [snapshot, require.main === module, process.cwd(), process.env.HOME, process.argv[2]];
new Worker("require('worker_threads').parentPort.postMessage(Math.random())", {eval: true}).on(
  "message", drawn => console.log(JSON.stringify([seen, Date.now(), Math.random(), drawn])));
"""
    built = build(builder, id, source)
    first, second = (json.loads(output_of(builder, built, arguments=[word])) for word in "ab")
    assert first[0] == [True, True, "/tmp", "/tmp", "a"]
    assert second[0] == [True, True, "/tmp", "/tmp", "b"]
    assert all(one != other for one, other in zip(first, second, strict=True))


@pytest.mark.extended
def test_nodes_snapshot_changes_nothing_in_the_globals_or_the_library(builder):
    source = """
const {execArgv, argv, moduleLoadList, _preload_modules} = process;
const shapes = [], seen = new Set([execArgv, argv, moduleLoadList, _preload_modules]);
function describe(object, path, depth) {
  if (Object(object) !== object || seen.has(object) || !depth) return;
  seen.add(object);
  for (const [key, {value}] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
    shapes.push(`${path}.${key}: ${typeof value}`);
    describe(value, `${path}.${key}`, depth - 1);
  }
}
describe(globalThis, "global", 4);
for (const name of "process fs readline stream net util v8".split(" "))
  describe(require(name), name, 3);
if (process.argv[2]) console.log(JSON.stringify(shapes));
else {
  const plain = require("child_process").execFileSync(process.execPath, [__filename, "plain"]);
  console.log(JSON.stringify([shapes, JSON.parse(plain)]));
}
"""
    ours, plain = json.loads(output_of(builder, build(builder, "javascript", source)))
    assert "global.console.Console: function" in ours
    assert set(ours) == set(plain)


@pytest.mark.parametrize(("id", "name"), [("javascript", "node"), ("kotlin", "kotlin")])
def test_an_operators_own_runtime_is_not_asked_for_our_archives(builder_with, id, name, tmp_path):
    own = builder_with(environments={name: {"folder": tmp_path}}).catalog.get(id)
    arguments, _ = own.fill(own.run, 256 * MIB, entry="main")
    assert not re.search(r"\.blob|\.jsa", " ".join(arguments))


@pytest.mark.extended
def test_dotnet_starts_on_a_many_core_host_under_a_small_output_cap(builder_with):
    many_cores = {"run": {"variables": {"DOTNET_PROCESSOR_COUNT": "256"}}}
    one = OneTest(builder_with(toolchains={"csharp-net10": many_cores}))
    source = "System.Threading.Tasks.Parallel.For(0, 1000, _ => {}); System.Console.Write(3);"
    problem = one.problem(limits={"output_bytes": MIB})
    assert one.judge(problem, one.program(source, "csharp-net10")).verdict == Verdict.ACCEPTED


@pytest.mark.parametrize(
    ("id", "files"),
    [
        (
            "typescript",
            {"main.ts": 'import {n} from "./b"; console.log(n)', "b.ts": "export const n = 42"},
        ),
        ("typescript", {"a.ts": "console.log(await Promise.resolve<number>(42))"}),
        (
            "typescript",
            "class A { n = 2 * this.half; constructor(private half: number) {} }\n"
            "class B extends A { n: number }\nconsole.log(new B(21).n)",
        ),
        ("ruby", {"main.rb": 'require_relative "b"; p N', "b.rb": "N = 42"}),
        ("php", {"main.php": '<?php echo require "b.php";', "b.php": "<?php return 42;"}),
        ("perl", {"main.pl": "use Own; print $Own::n", "Own.pm": "$Own::n = 42;"}),
        ("lua", {"main.lua": 'print((require "b"))', "b.lua": "return 42"}),
        ("haskell", {"Main.hs": "import B\nmain = print n", "B.hs": "module B where\nn = 42"}),
        ("ocaml", {"a.ml": "let () = print_int B.n", "b.ml": "let n = 42"}),
        ("dart", {"main.dart": "import 'b.dart'; main() => print(n);", "b.dart": "var n = 42;"}),
        ("scala", {"a.scala": "object A { def main(args: Array[String]) { println(42) } }"}),
    ],
)
def test_modules_and_older_dialects_build(builder, id, files):
    assert output_of(builder, build(builder, id, files)) == "42"


@pytest.mark.extended
def test_typescripts_errors_name_the_lines_of_its_own_source(builder):
    types = "interface A {\n  a: number\n}\n"
    assert "main.ts(5)" in build(builder, "typescript", f"{types}let a = 1;\nlet a = 2;").log
    ran = run(builder, build(builder, "typescript", f"{types}throw new Error();"))
    assert b"main.ts:4" in ran.stderr


@pytest.mark.extended
def test_code_that_kills_its_own_build_is_a_compilation_error(builder):
    rejection = build(builder, "perl", "BEGIN { kill 9, getppid }")
    assert rejection.verdict == Verdict.COMPILATION_ERROR


@pytest.mark.extended
@pytest.mark.parametrize("made", ["main.pl/a", "lib", "lib/deep"])
def test_code_that_builds_over_its_own_sources_is_a_compilation_error(builder, made):
    writes = f"mkdir -p $(dirname /tmp/out/{made}); touch /tmp/out/{made}"
    files = {"main.pl": f"BEGIN {{ system '{writes}' }}", "lib/deep/er/Own.pm": "1;"}
    assert "in a source's place" in build(builder, "perl", files).detail


@pytest.mark.extended
def test_numpy_and_scipy_work_on_one_thread(builder):
    source = """
import os, numpy, scipy.linalg, sortedcontainers
ones = numpy.ones((300, 300))
print(scipy.linalg.norm(ones @ ones), len(os.listdir("/proc/self/task")))
"""
    assert output_of(builder, build(builder, "python3-numpy", source)) == "90000.0 1"
