"""The entry point of loading: a folder, an archive or a JSON file becomes a `Package`."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from judgeline.errors import InputError, PackageError
from judgeline.files.archives import PACKAGE_ARCHIVE, is_zip, unpack
from judgeline.files.blobs import BlobFolder
from judgeline.files.temporary import temporary_folder
from judgeline.formats.contest import find_contest
from judgeline.formats.foreign import SNIFFED_BYTES, refuse_foreign, refuse_fps
from judgeline.formats.json_tests import holds_json_tests, load_json_tests
from judgeline.formats.limits import with_limits
from judgeline.formats.options import FolderKeywords, FolderOptions
from judgeline.formats.plan import Plan
from judgeline.formats.root import MAX_FOLDER_DEPTH, PackageRoot, shown
from judgeline.formats.settings import CONFIG, blaming, read_yaml
from judgeline.model.package import Package
from judgeline.model.settings import JudgeSettings
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.included import readable_code


def _lazy(name: str) -> Callable[..., Any]:
    """Stand in for a format's function, whose module is imported at the first call.

    Importing every format would slow down the start of every command.
    """
    return lambda *arguments: pkgutil.resolve_name(f"judgeline.formats.{name}")(*arguments)


TYPES: dict[str, Callable[[PackageRoot, Mapping[str, Any], Catalog], Package]] = {
    "standard-io@1": _lazy("algojudge.load:load_standard_io"),
    "output-only@1": _lazy("algojudge.load:load_output_only"),
    "marathon@1": _lazy("marathon.load:load_marathon"),
}


@dataclass(frozen=True)
class Format:
    marker: str
    """The file at a package's top by which the format is known."""
    load: Callable[[PackageRoot, Catalog], Package]
    plan: Callable[[PackageRoot, Catalog], Plan] | None = None
    """How its tests are generated, if they can be."""
    fits: Callable[[PackageRoot, str], bool] = lambda root, marker: True
    """Whether the marker is this format's, where another format uses its name too."""


def load_config(root: PackageRoot, catalog: Catalog) -> Package:
    document = read_yaml(root, CONFIG)
    name = document.get("type")
    if name is None and "format" in document and "version" in document:
        name = f"{document['format']}@{document['version']}"
    if not isinstance(name, str) or name not in TYPES:
        cause = "is missing" if name is None else f"{repr(name)[:100]} is unknown"
        raise PackageError(CONFIG, f"type {cause}; the choices are {', '.join(TYPES)}")
    return TYPES[name](root, document, catalog)


def _load_problem_json(root: PackageRoot, catalog: Catalog) -> Package:
    return load_json_tests(root, _PROBLEM_JSON, catalog)


_PROBLEM_JSON = "problem.json"
_load_kattis, _plan_kattis = _lazy("kattis.load:load_kattis"), _lazy("kattis.plan:plan_kattis")
_refuse_task_maker = _lazy("ioi.italian:refuse_task_maker")
FORMATS: tuple[Format, ...] = (
    # The first format whose marker is present reads the package.
    Format(CONFIG, load_config),
    Format("problem.yaml", _load_kattis, _plan_kattis),
    Format("domjudge-problem.ini", _load_kattis, _plan_kattis),
    Format("problem.xml", _lazy("polygon.load:load_polygon"), _lazy("polygon.plan:plan_polygon")),
    Format(
        "info.toml",
        _lazy("library_checker.load:load_library_checker"),
        _lazy("library_checker.plan:plan_library_checker"),
    ),
    Format(_PROBLEM_JSON, _load_problem_json, fits=holds_json_tests),
    Format(_PROBLEM_JSON, _lazy("ioi.tps:load_tps"), _lazy("ioi.tps_plan:plan_tps")),
    Format("task.yaml", _lazy("ioi.italian:load_italian"), _lazy("ioi.italian_plan:plan_italian")),
    Format("task.toml", _refuse_task_maker),
    Format("task.yaml.orig", _refuse_task_maker),
)
MARKERS = tuple(dict.fromkeys(format.marker for format in FORMATS))

_describes_a_task: Callable[[PackageRoot, str], bool] = _lazy("ioi.tps_settings:describes_a_task")
_load_flat: Callable[..., Package | None] = _lazy("kattis.flat:load_flat")
_load_bare: Callable[..., Package | None] = _lazy("bare.load:load_bare")

_ONLY_A_PART = "is only a part of a package: give the folder that holds it"
_GZIP_MARK = b"\x1f\x8b"
_FOLDERS_OF_TESTS = ("tests", "test", "data", "testdata", "testcases")


def load_package(
    path: Path,
    blobs: BlobFolder,
    catalog: Catalog,
    settings: JudgeSettings,
    *,
    time_limit_ms: int | None = None,
    memory_bytes: int | None = None,
    **for_folder: Unpack[FolderKeywords],
) -> Package:
    """Load a package, or a bare folder of tests.

    A limit that is given replaces the package's own, for every test and language.
    """
    name = _name_of(path)
    with blaming(name):
        options = FolderOptions.model_validate(for_folder)
        if path.suffix.lower() == ".json" and path.is_file():
            options.refuse(name)
            package = _load_json(path, blobs, catalog, settings)
        else:
            with opened(path, blobs, settings) as root:
                package = _load_folder(root, catalog, options, time_limit_ms)
    if not all(phase.problem.tests for phase in package.phases):
        raise PackageError(name, "has no tests")
    package = with_limits(package, time_limit_ms, memory_bytes)
    if package.time_limit_rule and not any(solution.is_timed for solution in package.solutions):
        setting = package.time_limit_rule.stands_for or "problem.yaml: limits.time_limit"
        file, _, key = setting.partition(": ")
        raise PackageError(
            file,
            f"{key}: is not set, and no accepted solution in a standard language can be "
            "timed to derive it. Set it, or give --time-limit SECONDS",
        )
    warnings = (*package.warnings, *readable_code(package.problem, catalog, blobs))
    return package.replace(warnings=warnings)


@contextmanager
def planned(
    path: Path, blobs: BlobFolder, catalog: Catalog, settings: JudgeSettings
) -> Iterator[tuple[PackageRoot, Plan]]:
    """Open a package, and say how its tests are generated. Nothing is run."""
    if path.suffix.lower() == ".json" and path.is_file():
        raise PackageError(_name_of(path), "is no package whose tests are generated")
    with opened(path, blobs, settings) as root:
        found = format_of(root)
        refuse_foreign(root, marker=found.marker if found else None)
        if found is None:
            _refuse_contest(root, "Generate each of them by itself")
        elif found.load is _refuse_task_maker:
            _refuse_task_maker(root, catalog)
        if not (found and found.plan):
            raise PackageError(
                root.name,
                "is no package whose tests are generated. Those are Kattis, Polygon, TPS, Italian "
                "and Library Checker packages",
            )
        with blaming(root.name):
            plan = found.plan(root, catalog)
        yield root, plan


def _load_json(path: Path, blobs: BlobFolder, catalog: Catalog, settings: JudgeSettings) -> Package:
    real = path.resolve()
    root = PackageRoot(real.parent, shown(path.stem), blobs, settings)
    if real.name == _PROBLEM_JSON and _describes_a_task(root, real.name):
        raise PackageError(_name_of(path), _ONLY_A_PART)
    return load_json_tests(root, real.name, catalog).replace(warnings=tuple(root.warnings))


@contextmanager
def opened(path: Path, blobs: BlobFolder, settings: JudgeSettings) -> Iterator[PackageRoot]:
    """Open a folder or a zip, and step into any folders that only wrap it."""
    name = _name_of(path)
    if path.is_dir():
        yield _unwrapped(PackageRoot(path, name, blobs, settings, has_neighbours=True))
        return
    _require_archive(path, name)
    with temporary_folder() as folder:
        try:
            unpack(path, Path(folder), PACKAGE_ARCHIVE)
        except InputError as error:
            raise PackageError(name, str(error)) from error
        yield _unwrapped(PackageRoot(Path(folder), shown(path.stem), blobs, settings))


def _name_of(path: Path) -> str:
    return shown(path.resolve().name if path.is_dir() else path.name)


def _require_archive(path: Path, name: str) -> None:
    if not path.is_file():
        raise PackageError(shown(str(path)), "no such file or folder")
    try:
        with path.open("rb") as file:
            start = file.read(SNIFFED_BYTES)
    except OSError as error:
        raise PackageError(name, f"cannot be read: {error.strerror}") from error
    if not is_zip(path):
        refuse_fps(start, name)
    if path.name in MARKERS:
        raise PackageError(name, _ONLY_A_PART)
    if start.startswith(_GZIP_MARK):
        cause = "is packed with gzip, as Sinol packages are, but we read only zips"
        raise PackageError(name, f"{cause}; unpack it, and give the folder")
    if path.suffix.lower() not in (".zip", ".kpp") and not is_zip(path):
        raise PackageError(name, "is not a problem: give a folder, a zip or a .json file")


def _unwrapped(root: PackageRoot) -> PackageRoot:
    for _ in range(MAX_FOLDER_DEPTH):
        if format_of(root) or len(names := root.names_in()) != 1 or not root.is_folder(names[0]):
            break
        outer_name = root.name
        root = PackageRoot(root.path(names[0]), shown(names[0]), root.blobs, root.settings)
        if root.name.lower() in _FOLDERS_OF_TESTS and not format_of(root):
            root.name = outer_name
    return root


def format_of(root: PackageRoot) -> Format | None:
    marked = (format for format in FORMATS if root.is_file(format.marker))
    return next((format for format in marked if format.fits(root, format.marker)), None)


def _load_folder(
    root: PackageRoot, catalog: Catalog, options: FolderOptions, time_limit_ms: int | None
) -> Package:
    found = format_of(root)
    refuse_foreign(root, marker=found.marker if found else None)
    if found is None:
        package = _load_unmarked(root, catalog, options, time_limit_ms)
    elif found.load is _load_kattis and (flat := _load_flat(root, catalog, options)):
        package = flat
    else:
        options.refuse(root.name)
        package = found.load(root, catalog)
    return package.replace(warnings=(*package.warnings, *root.warnings))


def _refuse_contest(root: PackageRoot, way_out: str) -> None:
    if problems := find_contest(root.path(""), MARKERS).problems:
        listed = shown(", ".join(problems[:5])) + ", ..." * (len(problems) > 5)
        raise PackageError(root.name, f"is not one problem, but holds these: {listed}. {way_out}")


def _load_unmarked(
    root: PackageRoot, catalog: Catalog, options: FolderOptions, time_limit_ms: int | None
) -> Package:
    _refuse_contest(
        root,
        "Give one of them by itself. `judgeline verify` and `judgeline problem add` take them all",
    )
    if package := _load_bare(root, catalog, options, time_limit_ms):
        return package
    raise PackageError(
        root.name,
        f"is not a problem package: it has none of {', '.join(MARKERS)}, and no tests such as "
        "1.in with 1.out. JSON tests are given as the .json file itself",
    )
