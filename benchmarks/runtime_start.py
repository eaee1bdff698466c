"""What one more test costs in a language with a runtime, beside the same program started bare.

The program is the toolchain's own, which adds two numbers. The bare one has no container and no
flags, and may use every core. Ours is the time between the first test's outcome and the last's.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.programs import sums, write_problem
from judgeline.judge import Judge
from judgeline.model.limits import BuildLimits
from judgeline.model.program import Rejection
from judgeline.model.verdict import Verdict
from judgeline.toolchains import installation

TESTS = 12
KOTLIN_LIBRARY = "libexec/kotlin/lib/kotlin-stdlib.jar"
BARE_COMMANDS = {
    "python3": ("bin/python3", "main.py"),
    "javascript": ("bin/node", "main.js"),
    "csharp-net10": ("lib/dotnet/dotnet", "program.dll"),
    "java21": ("bin/java", "Main"),
    "kotlin": ("bin/java", "-cp", f".:{{toolchain}}/{KOTLIN_LIBRARY}", "MainKt"),
}
# .NET reads its flags from a file beside the program, and ours has some.
DOTNET_DEFAULTS = {
    "runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
}


def measure() -> Iterator[Figure]:
    with Judge(slots=1) as judge:
        for language in BARE_COMMANDS:
            with tempfile.TemporaryDirectory() as name:
                yield _measure(judge, language, Path(name))


def _measure(judge: Judge, language: str, folder: Path) -> Figure:
    toolchain = judge.catalog.get(language)
    program = toolchain.smoke_program(judge.blobs)
    if isinstance(built := judge.build(program, BuildLimits()), Rejection):
        raise RuntimeError(built.log)
    problem = judge.load(write_problem(folder / "sums.json", sums(1 + TESTS), language)).problem
    products = judge.builder.folder_of(built.files)
    shutil.copytree(products.host, folder, dirs_exist_ok=True)
    (folder / "program.runtimeconfig.json").write_text(json.dumps(DOTNET_DEFAULTS))
    home = installation.install(toolchain.environment)
    variables = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    runtime, *arguments = (word.format(toolchain=home) for word in BARE_COMMANDS[language])

    def ours_ms() -> float:
        moments: list[float] = []
        result = judge.judge_entry(problem, program, lambda _: moments.append(time.perf_counter()))
        if result.verdict != Verdict.ACCEPTED:
            raise RuntimeError(result.detail)
        return (moments[-1] - moments[0]) * 1000 / TESTS

    def run_bare() -> None:
        for _ in range(TESTS):
            subprocess.run(
                [home / runtime, *arguments],
                input=b"1 2\n",
                cwd=folder,
                env=variables,
                capture_output=True,
                check=True,
            )

    ours, bare = interleaved_medians(ours_ms, lambda: elapsed_ms(run_bare) / TESTS, rounds=5)
    return Figure(f"One more test in {toolchain.label}", ours, "started bare", bare, "ms", 1)
