"""Loading a marathon, which is a tester, one `Problem` for each phase, and a ranking."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from datetime import datetime
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any

from judgeline.errors import InfrastructureError, PackageError
from judgeline.formats.marathon.config import MarathonConfig, TesterConfig
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import CONFIG, blaming
from judgeline.model.base import GIB, KIB
from judgeline.model.evaluation import JuryProgram, JuryProtocol, Tester
from judgeline.model.files import File
from judgeline.model.groups import Group, ScoreFold, VerdictFold
from judgeline.model.limits import BuildLimits, Limits
from judgeline.model.package import Package, Phase, Ranking
from judgeline.model.problem import JuryScore, Problem, Test, Visibility
from judgeline.model.program import Program
from judgeline.model.submission_spec import ProgramSpec
from judgeline.scoring.seeds import seed_name
from judgeline.toolchains.catalog import Catalog

_LEAST_TIME_MS = 30_000
_LIBRARY_CLASS = "MarathonController"
_MAIN_CLASS = re.compile(r"^Main-Class: *(\S+)", re.MULTILINE | re.IGNORECASE)
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def load_marathon(root: PackageRoot, document: Mapping[str, Any], catalog: Catalog) -> Package:
    defaults = {
        "testTimeout": root.settings.default_test_timeout_ms,
        "compileTimeout": root.settings.default_compile_timeout_ms,
    }
    unset = {key: ms for key, ms in defaults.items() if document.get(key) is None}
    with blaming(CONFIG):
        config = MarathonConfig.model_validate({**document, **unset})
    if config.score_direction is None:
        cause = "write MAXIMIZE if the tester's higher scores are better, and else MINIMIZE"
        raise PackageError(CONFIG, f"scoreDirection is missing; {cause}")
    if unknown := set(config.languages) - catalog.ids_and_families:
        cause = "is neither a toolchain nor a family; `judgeline toolchains` lists them"
        raise PackageError(CONFIG, shown(f"languages: {min(unknown)!r} {cause}"))
    _check_seeds(root, config)
    tester, tester_name = read_tester(root, config, catalog)
    spec = ProgramSpec(
        profile="marathon",
        solution_name=config.solution_name or tester_name.removesuffix("Tester") or None,
        more_languages=config.languages,
        build_limits=BuildLimits(time_ms=config.compile_timeout, transcript=True),
    )
    return Package(
        type="marathon@1",
        name=config.name or root.name,
        url=config.url,
        phases=tuple(_phase(name, config, tester, spec) for name in config.phases),
        ranking=Ranking(direction=config.score_direction, relative=config.relative_scoring_enabled),
    )


def _check_seeds(root: PackageRoot, config: MarathonConfig) -> None:
    for (name, phase), (later_name, later) in combinations(config.phases.items(), 2):
        if phase.start_seed not in later.seeds and later.start_seed not in phase.seeds:
            continue
        if name == "example":
            cause = "shares seeds with example, which members see; draw another one at random"
            raise PackageError(CONFIG, f"{later_name}.startSeed: {cause}")
        root.warn(CONFIG, f"{later_name} shares seeds with {name}, so members can tune to them")


def _phase(name: str, config: MarathonConfig, tester: Tester, spec: ProgramSpec) -> Phase:
    own = config.phases[name]
    tests = tuple(
        Test(
            name=seed_name(seed),
            seed=str(seed),
            visibility=Visibility.VISIBLE if name == "example" else Visibility.SECRET,
            max_score=None,
            failure_score=-1,
            jury_score=JuryScore.EVEN_ON_FAILURE,
        )
        for seed in own.seeds
    )
    scoring = Group(
        name=name,
        children=tuple(range(1, len(tests) + 1)),
        max_score=None,
        score_fold=ScoreFold.MEAN,
        verdict_fold=VerdictFold.PARTIAL_IF_ANY_PASSED,
    )
    problem = Problem(
        tests=tests,
        scoring=scoring,
        evaluation=tester,
        limits=Limits(time_ms=config.test_timeout, memory_bytes=config.memory_bytes),
        takes=spec,
        visible_excerpt_bytes=100 * KIB,
    )
    opens_at, closes_at = _times(config, own.phase_id)
    return Phase(
        name=name, problem=problem, id=own.phase_id, opens_at=opens_at, closes_at=closes_at
    )


def _times(config: MarathonConfig, phase_id: str) -> tuple[datetime | None, datetime | None]:
    """Return when a phase opens and closes.

    One of the sections that share a `phaseId` may state it for all.
    """
    sharing = [phase for phase in config.phases.values() if phase.phase_id == phase_id]
    openings = {phase.opens_at for phase in sharing if phase.opens_at}
    closings = {phase.closes_at for phase in sharing if phase.closes_at}
    for key, stated in (("opensAt", openings), ("closesAt", closings)):
        if len(stated) > 1:
            raise PackageError(CONFIG, f"phaseId {phase_id!r} is given two different {key}")
    opens_at, closes_at = min(openings, default=None), min(closings, default=None)
    if opens_at and closes_at and closes_at <= opens_at:
        raise PackageError(CONFIG, f"phaseId {phase_id!r}: closesAt must be after opensAt")
    return opens_at, closes_at


def read_tester(root: PackageRoot, config: MarathonConfig, catalog: Catalog) -> tuple[Tester, str]:
    """Read the tester from a JAR or from source.

    Also return its name, which is that of its main class or its file.
    """
    own = config.tester
    if own.jar:
        program, name, parts = _from_jar(root, own.jar.replace("\\", "/"))
    else:
        program, name, parts = _from_source(root, own, catalog)
    on_library = any(PurePosixPath(part).stem == _LIBRARY_CLASS for part in parts)
    jury = JuryProgram(
        program=program,
        protocol=JuryProtocol.TOPCODER if on_library else JuryProtocol.TESTER,
        limits=Limits(time_ms=max(_LEAST_TIME_MS, config.test_timeout), memory_bytes=2 * GIB),
    )
    return Tester(program=jury, arguments=own.arguments, cpus=config.cpus), name


def _from_jar(root: PackageRoot, name: str) -> tuple[Program, str, list[str]]:
    if not root.is_file(name):
        raise PackageError(shown(name), "is missing, or is not a file")
    try:
        with zipfile.ZipFile(root.path(name)) as jar, jar.open("META-INF/MANIFEST.MF") as file:
            parts, manifest = jar.namelist(), file.read(64 * KIB).decode(errors="replace")
    except KeyError as error:
        raise PackageError(shown(name), "has no manifest, so `java -jar` cannot run it") from error
    except _UNREADABLE as error:
        raise PackageError(shown(name), "is not a JAR file, or is damaged") from error
    # A manifest continues a long line on the next, after one space.
    main = _MAIN_CLASS.search("\n".join(manifest.splitlines()).replace("\n ", ""))
    if not main:
        raise PackageError(shown(name), "names no Main-Class, so `java -jar` cannot run it")
    stored = File(name="tester.jar", blob=root.blobs.add_file(root.path(name)))
    program = Program(language="java21", profile="jar", files=(stored,))
    return program, main[1].rpartition(".")[2], parts


def _from_source(
    root: PackageRoot, own: TesterConfig, catalog: Catalog
) -> tuple[Program, str, list[str]]:
    assert own.source is not None
    assert own.language is not None
    try:
        toolchain = catalog.get(own.language)
    except InfrastructureError as error:
        raise PackageError(CONFIG, shown(f"tester.language: {error}")) from error
    source = own.source.replace("\\", "/").rstrip("/")
    files = root.files(source)
    parts = [file.name for file in files]
    if not any(map(toolchain.compiles, parts)):
        raise PackageError(shown(source), f"holds no {toolchain.label} source")
    program = Program(language=toolchain.id, files=files, entry_point=own.entry_point)
    return program, PurePosixPath(own.entry_point or source).stem, parts
