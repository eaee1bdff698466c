"""Loading a bare folder of tests."""

from collections.abc import Iterator
from pathlib import Path

from judgeline.errors import PackageError
from judgeline.formats.bare.groups import arrange, find_samples
from judgeline.formats.bare.others import find_solutions, refuse_unread
from judgeline.formats.bare.pairs import find_pairs
from judgeline.formats.foreign import refuse_foreign
from judgeline.formats.kattis.programs import Constants, KattisPrograms
from judgeline.formats.limits import output_limit_bytes
from judgeline.formats.options import FolderOptions
from judgeline.formats.root import MAX_FOLDER_DEPTH, NEEDS_A_COPY, PackageRoot, shown
from judgeline.model.base import MIB
from judgeline.model.evaluation import Compare, Tokens
from judgeline.model.limits import Limits
from judgeline.model.package import Package, Phase
from judgeline.model.problem import Problem, Test, Visibility
from judgeline.model.submission_spec import ProgramSpec
from judgeline.toolchains.catalog import Catalog

MAX_ENTRIES = 500_000
DEFAULT_MEMORY_BYTES = 256 * MIB
_MADE_BY_TOOLS = ("__pycache__", "node_modules", "venv", "cmake-build-debug", "$RECYCLE.BIN")


def load_bare(
    root: PackageRoot, catalog: Catalog, options: FolderOptions, time_limit_ms: int | None
) -> Package | None:
    """Return None if the folder holds no tests."""
    paths = _all_files(root)
    pairs = find_pairs(root, paths)
    of_tests = {path for pair in pairs for path in (pair.input, pair.answer)}
    others = [path for path in paths if path not in of_tests]
    if not pairs:
        refuse_unread(root, [path for path in others if path.lower().endswith(".zip")], paths)
        return None
    refuse_unread(root, others, paths)
    samples = find_samples(pairs, options.sample)
    scoring, worths = arrange(pairs, samples, options.scoring)
    if time_limit_ms is None:
        raise PackageError(
            root.name,
            "is a bare folder of tests, which states no time limit. "
            "Give --time-limit SECONDS, or time_limit_ms over HTTP",
        )
    tests = tuple(
        Test(
            name=pair.name,
            visibility=Visibility.VISIBLE if pair in samples else Visibility.SECRET,
            input=root.blob(pair.input),
            answer=root.blob(pair.answer),
            max_score=worth,
        )
        for pair, worth in worths.items()
    )
    problem = Problem(
        tests=tests,
        scoring=scoring,
        evaluation=Compare(rule=options.with_tolerance(Tokens())),
        limits=Limits(
            time_ms=time_limit_ms,
            memory_bytes=DEFAULT_MEMORY_BYTES,
            output_bytes=output_limit_bytes(tests),
        ),
        takes=ProgramSpec(input_file=options.input_file, output_file=options.output_file),
    )
    return Package(
        type="standard-io@1",
        name=root.name,
        phases=(Phase(problem=problem),),
        solutions=tuple(find_solutions(KattisPrograms(root, catalog, Constants({})), others)),
    )


def _all_files(root: PackageRoot) -> list[str]:
    files = []
    for count, (path, is_folder) in enumerate(_walk(root, "", ()), start=1):
        if count > MAX_ENTRIES:
            raise PackageError(root.name, f"holds more than {MAX_ENTRIES:,} files")
        if not is_folder:
            files.append(path)
    return files


def _walk(root: PackageRoot, folder: str, parents: tuple[Path, ...]) -> Iterator[tuple[str, bool]]:
    """Yield each path below a folder, and whether it is a folder too."""
    real = root.path(folder)
    if real in parents or len(parents) >= MAX_FOLDER_DEPTH:
        raise PackageError(shown(folder), "is a loop of links, or is nested too deeply")
    if folder:
        refuse_foreign(root, folder)
    for name in root.names_in(folder):
        path = f"{folder}/{name}" if folder else name
        if name in _MADE_BY_TOOLS:
            continue
        is_inside = root.leads_inside(path)
        if not is_inside and "." not in name:
            raise PackageError(shown(path), NEEDS_A_COPY)  # It may be a folder of tests.
        is_folder = is_inside and root.is_folder(path)
        yield path, is_folder
        if is_folder:
            yield from _walk(root, path, (*parents, real))
