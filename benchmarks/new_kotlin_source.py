"""A Kotlin source that was never seen, from `judgeline judge` starting to its verdict on one test.

The compiler's class data archive is there already, as on an installed judge. Our build has one
core, and `kotlinc` may use them all.
"""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.programs import write_problem
from benchmarks.runtime_start import KOTLIN_LIBRARY
from judgeline.judge import Judge
from judgeline.toolchains import installation

LANGUAGE = "kotlin"
SOURCE = """import java.util.PriorityQueue

data class Pile(val size: Long, val merges: Int)

fun main() {
    val piles = PriorityQueue(compareBy<Pile> { it.size }.thenBy { it.merges })
    readln().trim().split(" ").forEach { piles += Pile(it.toLong(), 0) }
    var cost = 0L
    while (piles.size > 1) {
        val (first, second) = List(2) { piles.poll() }
        cost += first.size + second.size
        piles += Pile(first.size + second.size, maxOf(first.merges, second.merges) + 1)
    }
    println("$cost ${piles.peek().merges}")
}
"""
GIVEN, EXPECTED = "1 2 9\n", "15 2\n"


def measure() -> Iterator[Figure]:
    with Judge() as judge:
        judge.builder.optimise(LANGUAGE)
        home = installation.install(judge.catalog.get(LANGUAGE).environment)
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "Main.kt")
        problem = write_problem(Path(name, "piles.json"), [(GIVEN, EXPECTED)], language=LANGUAGE)
        variables = os.environ | {"JAVA_HOME": str(home / "lib" / "jvm")}

        def ms(*command: str | Path) -> float:
            return elapsed_ms(
                lambda: subprocess.run(
                    command, input=GIVEN.encode(), env=variables, capture_output=True, check=True
                )
            )

        def ours_ms() -> float:
            source.write_text(f"{SOURCE}// {uuid.uuid4()}\n")
            judgeline = Path(sys.executable).with_name("judgeline")
            return ms(judgeline, "judge", problem, source, "--slots=1", "--json")

        def plain_ms() -> float:
            build_ms = ms(home / "libexec" / "kotlin" / "bin" / "kotlinc", source, "-d", name)
            return build_ms + ms(
                home / "bin" / "java", "-cp", f"{name}:{home / KOTLIN_LIBRARY}", "MainKt"
            )

        ours, plain = interleaved_medians(ours_ms, plain_ms, rounds=3)
    yield Figure(
        "A new Kotlin source, to its verdict", ours, "kotlinc, then java", plain, "ms", 0.5
    )
