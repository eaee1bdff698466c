"""How often the complexity estimate names the known class of the programs in `specimens/`.

Each folder there is named after a class. All programs get the same generator, and an estimate
that names no class counts as wrong.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure
from judgeline.analysis.complexity.estimate import Analysis
from judgeline.analysis.local import run_job
from judgeline.judge import Judge
from judgeline.model.base import MIB
from judgeline.model.evaluation import AnyOutput, Compare
from judgeline.model.files import File
from judgeline.model.groups import Group
from judgeline.model.limits import BuildLimits, Limits
from judgeline.model.package import Generator
from judgeline.model.problem import Problem
from judgeline.model.program import Program, Rejection
from judgeline_cli.output.terminal import note

SPECIMENS = Path(__file__).with_name("specimens")
LIAR = SPECIMENS / "quadratic" / "liar.py"
CLASSES = ("constant", "linear", "quadratic", "cubic", "worse")
RUNS = 3
SLOTS = 2
LANGUAGES = {".py": "python3", ".cpp": "cpp20-gcc", ".java": "java21"}
GENERATOR = b"""\
import random

SIZES = [125 * 2**k for k in range(16)]

def generate(n):
    return f"{n}\\n" + " ".join(str(random.getrandbits(29)) for _ in range(n)) + "\\n"
"""
PROBLEM = Problem(
    tests=(),
    scoring=Group(name="none", children=(), max_score=0),
    evaluation=Compare(rule=AnyOutput()),
    limits=Limits(time_ms=2000, memory_bytes=512 * MIB),
)


def measure() -> Iterator[Figure]:
    found = (path for name in CLASSES for path in (SPECIMENS / name).iterdir())
    paths = sorted(path for path in found if path.suffix in LANGUAGES)
    missed: list[Path] = []
    with Judge(slots=SLOTS) as judge, ThreadPoolExecutor(judge.slots) as pool:
        analyses = list(pool.map(lambda path: analysis_of(path, judge), paths))
        estimate = partial(run_job, judge=judge)
        for path, report in zip(paths * RUNS, pool.map(estimate, analyses * RUNS), strict=True):
            if report.complexity != path.parent.name:
                missed.append(path)
                said = f"{report.complexity}, slope {report.slope}. {report.note or report.detail}"
                note(f"{path.relative_to(SPECIMENS)}: {said}")
    work = f"Wrong classes, {len(paths)} programs {RUNS} times"
    yield Figure(work, len(missed), "all estimates", len(paths) * RUNS, "estimates", 0.05)
    yield Figure("Wrong classes of a liar", missed.count(LIAR), "all its", RUNS, "estimates", 0)


def analysis_of(path: Path, judge: Judge) -> Analysis:
    toolchain = judge.catalog.get(LANGUAGES[path.suffix])
    source = File(name=toolchain.source_name, blob=judge.blobs.add_file(path))
    built = judge.builder.build(Program(language=toolchain.id, files=(source,)), BuildLimits())
    if isinstance(built, Rejection):
        raise RuntimeError(f"{path}: {built.log}")
    return Analysis(PROBLEM, Generator(source=judge.blobs.add_bytes(GENERATOR)), built)
