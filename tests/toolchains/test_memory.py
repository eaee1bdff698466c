"""Runtimes that manage their own memory neither fail below the limit nor hide passing it."""

import pytest

from judgeline.model.base import MIB
from judgeline.model.verdict import Verdict
from tests.support.building import build, output_of, run
from tests.support.one_test import OneTest

# Each program reads what to do: recurse a million deep, make garbage beside a large live array,
# or keep allocating.
JAVA = """
public class Main {
    static int down(int n) { return n == 0 ? 0 : 1 + down(n - 1); }
    static byte[][] recent = new byte[64][];
    public static void main(String[] a) throws Exception {
        java.util.Scanner in = new java.util.Scanner(System.in);
        String task = in.next();
        int mib = in.nextInt();
        if (task.equals("recurse")) down(1000000);
        if (task.equals("churn")) {
            byte[] live = new byte[mib << 20];
            java.util.Arrays.fill(live, (byte) 1);
            for (int i = 0; i < 8000; i++) recent[i % 64] = new byte[100000 + live[i]];
        }
        if (task.equals("hoard")) {
            Thread thread = new Thread(() -> {
                java.util.List<long[]> all = new java.util.ArrayList<>();
                while (true) all.add(new long[10000]);
            });
            thread.start();
            thread.join();
        }
        System.out.println("done");
    }
}"""
KOTLIN = """
fun down(n: Int): Int = if (n == 0) 0 else 1 + down(n - 1)
fun main() {
    val (task, mib) = readln().split(" ")
    val recent = arrayOfNulls<ByteArray>(64)
    if (task == "recurse") down(1000000)
    if (task == "churn") {
        val live = ByteArray(mib.toInt() shl 20) { 1 }
        for (i in 0..8000) recent[i % 64] = ByteArray(100000 + live[i])
    }
    val all = ArrayList<LongArray>()
    while (task == "hoard") all.add(LongArray(10000))
    println("done")
}"""
CSHARP = """
using System;
class A {
    static int Down(int n) { return n == 0 ? 0 : 1 + Down(n - 1); }
    static byte[] Filled(int size) {
        var bytes = new byte[size];
        for (int i = 0; i < size; i += 1000) bytes[i] = 1;
        return bytes;
    }
    static void Main() {
        var words = Console.ReadLine().Split(' ');
        var recent = new byte[64][];
        if (words[0] == "recurse") Down(1000000);
        if (words[0] == "churn") {
            var live = Filled(ushort.Parse(words[1]) << 20);
            for (int i = 0; i < 8000; i++) recent[i % 64] = Filled(100000 + live[i]);
        }
        var all = new System.Collections.Generic.List<byte[]>();
        while (words[0] == "hoard") all.Add(Filled(50000));
        Console.WriteLine("done");
    }
}"""
GO = """
package main
import ("bytes"; "fmt")
func down(n int) int { if n == 0 { return 0 }; return 1 + down(n-1) }
var recent [64][]byte
var all [][]byte
func filled(size int) []byte { return bytes.Repeat([]byte{1}, size) }
func main() {
    var task string
    var mib int
    fmt.Scan(&task, &mib)
    if task == "recurse" { down(1000000) }
    if task == "churn" {
        live := filled(mib << 20)
        for i := 0; i < 8000; i++ { recent[i%64] = filled(100000 + int(live[i])) }
    }
    for task == "hoard" { all = append(all, filled(100000)) }
    fmt.Println("done")
}"""
JAVASCRIPT = """
const [task, mib] = require("fs").readFileSync(0, "utf8").split(" ");
const down = n => n == 0 ? 0 : 1 + down(n - 1);
const recent = [], all = [];
if (task == "recurse") down(1000000);
if (task == "churn") {
    const live = new Uint8Array(mib << 20).fill(1);
    for (let i = 0; i < 8000; i++) recent[i % 64] = new Array(12000).fill(live[i]);
}
while (task == "hoard") all.push(new Array(10000).fill(1));
console.log("done");
"""
PYTHON = """
import sys
sys.setrecursionlimit(2_000_000)
task, mib = input().split()
def down(n): return n and 1 + down(n - 1)
recent, kept = [None] * 64, []
if task == "recurse": down(200_000)
if task == "churn":
    live = b"1" * (int(mib) << 20)
    for i in range(8000): recent[i % 64] = b"1" * (100000 + live[i])
while task == "hoard": kept.append([len(kept)] * 10000)
print("done")
"""
RUST = """
use std::hint::black_box;
fn down(n: u32) -> u32 { if n == 0 { 0 } else { black_box(down(n - 1)) + 1 } }
fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    let (task, mib) = line.split_once(' ').unwrap();
    if task == "recurse" { down(1000000); }
    if task == "churn" { black_box(vec![1u8; mib.parse::<usize>().unwrap() << 20]); }
    if task == "hoard" { black_box(vec![1u8; 1 << 46]); }
    println!("done");
}"""
SOURCES = {
    "java8": JAVA,
    "java21": JAVA,
    "kotlin": KOTLIN,
    "csharp-mono": CSHARP,
    "csharp-net10": CSHARP,
    "go": GO,
    "javascript": JAVASCRIPT,
    "python3": PYTHON,
    "pypy3": PYTHON,
    "rust": RUST,
}


@pytest.fixture(params=SOURCES)
def executable(request, workshop):
    return build(workshop, request.param, SOURCES[request.param])


def test_a_small_program_runs_in_64_mib(workshop, executable):
    assert output_of(workshop, executable, stdin=b"nothing 0\n", memory_mib=64) == "done"


def test_the_stack_may_be_deep(workshop, executable):
    assert output_of(workshop, executable, stdin=b"recurse 0\n") == "done"


@pytest.mark.parametrize(("live_mib", "limit_mib"), [(12, 64), (170, 256)])
def test_garbage_is_collected_before_the_limit(workshop, executable, live_mib, limit_mib):
    if executable.language == "javascript":
        # V8 lets more garbage pile up than the others, as the manual says.
        live_mib = min(live_mib, 100)
    task = b"churn %d\n" % live_mib
    assert output_of(workshop, executable, stdin=task, memory_mib=limit_mib) == "done"


def test_an_exhausted_heap_shows_as_out_of_memory(workshop, executable):
    ran = run(workshop, executable, stdin=b"hoard 0\n", memory_mib=128)
    toolchain = workshop.catalog.get(executable.language)
    assert ran.facts.exit_code != 0
    assert ran.facts.out_of_memory or toolchain.ran_out_of_memory(ran.stderr), ran.stderr
    assert ran.stdout == b""


def test_an_ordinary_crash_does_not(workshop, executable):
    ran = run(workshop, executable, stdin=b"churn -1\n")
    assert ran.facts.exit_code != 0
    assert not ran.facts.out_of_memory
    assert not workshop.catalog.get(executable.language).ran_out_of_memory(ran.stderr)


@pytest.mark.parametrize("id", ["java8", "java21", "kotlin", "csharp-mono", "csharp-net10"])
@pytest.mark.parametrize("limit_mib", [8, 16, 32])
def test_a_limit_too_small_for_the_runtime_is_never_a_runtime_error(workshop, id, limit_mib):
    one = OneTest(workshop)
    test = {"input": one.blob("nothing 0\n"), "answer": one.blob("done\n")}
    problem = one.problem(test=test, limits={"memory_bytes": limit_mib * MIB})
    outcome = one.judge(problem, one.program(SOURCES[id], id))
    assert outcome.verdict in (Verdict.ACCEPTED, Verdict.MEMORY_LIMIT), outcome


def test_dotnet_starts_on_a_many_core_host_under_a_small_output_cap(workshop_with):
    many_cores = {"run": {"variables": {"DOTNET_PROCESSOR_COUNT": "256"}}}
    one = OneTest(workshop_with(toolchains={"csharp-net10": many_cores}))
    source = "System.Threading.Tasks.Parallel.For(0, 1000, _ => {}); System.Console.Write(3);"
    problem = one.problem(limits={"output_bytes": MIB})
    assert one.judge(problem, one.program(source, "csharp-net10")).verdict == Verdict.ACCEPTED
