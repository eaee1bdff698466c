"""100,000 questions and replies through the judge, beside the same programs on direct pipes."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, elapsed_ms, interleaved_medians
from benchmarks.programs import LANGUAGE, build_bare, judged_ms
from judgeline.judge import Judge
from judgeline.model.evaluation import Communication, JuryProgram, JuryProtocol
from judgeline.model.files import File
from judgeline.model.limits import MAX_OUTPUT_BYTES
from judgeline.model.problem import Problem
from judgeline.model.program import Program
from judgeline.model.submission_spec import IncludedCode, ProgramSpec

SOLUTION = """#include <stdio.h>
int main(void) {
    for (int n; scanf("%d", &n) == 1 && n; fflush(stdout)) printf("%d\\n", n + 1);
    return 0;
}
"""
INTERACTOR = """#include <stdio.h>
int main(int argc, char **argv) {
    int n = 100000, reply;
    for (; n; n--) {
        printf("%d\\n", n);
        fflush(stdout);
        if (scanf("%d", &reply) != 1 || reply != n + 1) break;
    }
    puts("0");
    return fputs(n ? "WRONG" : "OK", fopen(argv[2], "w")) < 0;
}
"""
MANAGER = """#include <stdio.h>
int main(int argc, char **argv) {
    FILE *out = fopen(argv[2], "w"), *in = fopen(argv[1], "r");
    int n = 100000, reply;
    for (; n; n--) {
        fprintf(out, "%d\\n", n);
        fflush(out);
        if (fscanf(in, "%d", &reply) != 1 || reply != n + 1) break;
    }
    fputs("0\\n", out);
    return puts(n ? "0" : "1") < 0;
}
"""
CONFIG = f"""
type: standard-io@1
limits: {{timeMs: 10000, memoryBytes: 67108864}}
interactor: {{source: interactor.c, language: {LANGUAGE}}}
groups: [{{group: 1, points: 1, tests: 1}}]
"""


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, Judge(slots=1) as judge:
        folder = Path(name)
        (folder / "config.yml").write_text(CONFIG)
        (folder / "interactor.c").write_text(INTERACTOR)
        problem = judge.load(folder).problem
        communication = _with_manager(judge, problem)
        solution = build_bare(judge, SOLUTION, folder / "solution")
        interactor = build_bare(judge, INTERACTOR, folder / "interactor")
        ours, managed, direct = interleaved_medians(
            lambda: judged_ms(judge, problem, SOLUTION),
            lambda: judged_ms(judge, communication, SOLUTION),
            lambda: elapsed_ms(
                lambda: _talk_directly(solution, interactor, min(os.sched_getaffinity(0)))
            ),
            rounds=5,
        )
    yield Figure("100,000 round trips", ours, "direct pipes on one core", direct, "ms", 4)
    yield Figure("with a manager and a stub", managed, "direct pipes on one core", direct, "ms", 2)


def _with_manager(judge: Judge, problem: Problem) -> Problem:
    """Return the problem as an olympiad would set it."""
    source = File(name="main.c", blob=judge.blobs.add_bytes(MANAGER.encode()))
    program = Program(language=LANGUAGE, files=(source,))
    stub = IncludedCode(languages=(), files=(File(name="stub.h", blob=judge.blobs.add_bytes(b"")),))
    return problem.replace(
        evaluation=Communication(manager=JuryProgram(program=program, protocol=JuryProtocol.CMS)),
        takes=ProgramSpec(included=(stub,)),
        limits=problem.limits.replace(output_bytes=MAX_OUTPUT_BYTES),
    )


def _talk_directly(solution: Path, interactor: Path, core: int) -> None:
    verdict, allowed = interactor.with_name("verdict"), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        with subprocess.Popen(solution, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            command = [str(interactor), "", str(verdict)]
            subprocess.run(command, stdin=other.stdout, stdout=other.stdin, check=True)
    finally:
        os.sched_setaffinity(0, allowed)
    if verdict.read_text() != "OK":
        raise RuntimeError("the direct conversation went wrong")
