"""Loading an Italian package, whose files decide the type of the task."""

from pathlib import PurePosixPath

from judgeline.errors import PackageError
from judgeline.formats.ioi.claims import checks_in
from judgeline.formats.ioi.gen_file import has_gen, read_gen
from judgeline.formats.ioi.italian_scoring import read_scoring
from judgeline.formats.ioi.italian_settings import FILE, TaskYaml, read_settings
from judgeline.formats.ioi.italian_tests import read_tests, test_count, warn_of_unscored
from judgeline.formats.ioi.pipes import guessed_processes, pipes_of
from judgeline.formats.ioi.programs import IoiPrograms
from judgeline.formats.ioi.task import UNSTATED_MEMORY_BYTES, Task, unchecked
from judgeline.formats.ioi.tools import italian_validators
from judgeline.formats.root import PackageRoot, shown
from judgeline.formats.settings import blaming
from judgeline.model.base import MIB
from judgeline.model.evaluation import Communication
from judgeline.model.package import Package
from judgeline.model.solutions import MODEL_SOLUTION, JurySolution, TimeLimitRule
from judgeline.toolchains.catalog import Catalog

_JURY_FOLDERS = ("check", "cor")
_CHECKERS = ("checker", "correttore")
MODELS = ("solution", "soluzione")
_DERIVED = TimeLimitRule(multiplier=5, resolution_ms=1000, stands_for=f"{FILE}: time_limit")


def load_italian(root: PackageRoot, catalog: Catalog) -> Package:
    programs = IoiPrograms(root, catalog)
    refuse_other_kinds(programs)
    settings = read_settings(root)
    gen = read_gen(root) if has_gen(root) else None
    count = test_count(root, settings, gen)
    with blaming(FILE):
        manager = None if settings.output_only else manager_path(programs)
        checker = None if manager else _checker_path(programs)
        stems = ("stub",) if manager else ("grader",)
        graders = programs.sources_in("sol", stems)
        _refuse_misnamed_grader(programs, graders, stems[0])
        if not (manager or settings.output_only):
            programs.refuse_misplaced(("manager",), "check/manager.cpp")
            if (settings.num_processes or 1) > 1:
                raise PackageError(FILE, "num_processes: needs a manager, in check/manager.cpp")
        task = Task(
            programs=programs,
            title=settings.title or settings.name,
            time_limit_s=settings.time_limit,
            memory_bytes=round(settings.memory_limit * MIB) if settings.memory_limit else None,
            scoring=read_scoring(root, settings, gen, count),
            graders=programs.graders(graders, settings.name),
            checker=programs.jury_program(checker, "checker") if checker else None,
            communication=_communication(programs, settings, manager, graders) if manager else None,
            tests=read_tests(root, settings, count, needs_answers=not manager),
            takes_answers=settings.output_only,
            input_file="" if manager else settings.infile.strip(),
            output_file="" if manager else settings.outfile.strip(),
            feedback_level=settings.feedback_level,
        )
        if task.scoring.score_type == "GroupThreshold" and not (checker or manager):
            raise PackageError(FILE, "score_type: GroupThreshold needs a checker or a manager")
        warn_of_unscored(root, task.scoring, count)
        validators = tuple(italian_validators(programs, task.problem, gen))
        package = task.package(_solutions(task)).replace(input_validators=validators)
    if not (settings.memory_limit or settings.output_only):
        default_mib = UNSTATED_MEMORY_BYTES // MIB
        root.warn(
            FILE, f"has no memory_limit. CMS then sets none; our default is {default_mib} MiB"
        )
    if settings.time_limit or settings.output_only:
        return package
    timed = [s.replace(timed_tests=None) if s.must_pass else s for s in package.solutions]
    return package.replace(solutions=timed, time_limit_rule=_DERIVED)


def refuse_task_maker(root: PackageRoot, catalog: Catalog) -> Package:
    raise PackageError(
        FILE,
        "is missing. Run task-maker, which writes it and the tests from the task's own settings, "
        "and then give the folder again",
    )


def refuse_other_kinds(programs: IoiPrograms) -> None:
    if programs.root.is_folder("managers"):
        cause = "is a task for Terry, whose participants each get inputs of their own"
        raise PackageError("managers/", f"{cause}; give fixed tests in input/ and output/ instead")
    if controller := _jury_path(programs, ("controller",)):
        cause = "a controller that starts the solution itself is not supported; write a manager"
        raise PackageError(shown(controller), cause)


def _refuse_misnamed_grader(programs: IoiPrograms, graders: list[str], stem: str) -> None:
    for path in () if graders else programs.sources_in("sol", ("grader", "stub")):
        kind = "with" if stem == "stub" else "without"
        cause = f"would not be used; in a task {kind} check/manager, call it {stem}"
        raise PackageError(shown(path), cause + PurePosixPath(path).suffix)
    if not graders:
        programs.refuse_misplaced((stem,), f"sol/{stem}.cpp")


def _jury_path(programs: IoiPrograms, stems: tuple[str, ...]) -> str | None:
    """Prefer a source to the binary that CMS wants, which may also be a script."""
    sources = (path for folder in _JURY_FOLDERS for path in programs.sources_in(folder, stems))
    bare = (f"{folder}/{stem}" for folder in _JURY_FOLDERS for stem in stems)
    return next(sources, None) or next(filter(programs.root.is_file, bare), None)


def manager_path(programs: IoiPrograms) -> str | None:
    return _jury_path(programs, ("manager",))


def _checker_path(programs: IoiPrograms) -> str | None:
    if path := _jury_path(programs, _CHECKERS):
        return path
    for stray in (path for folder in _JURY_FOLDERS for path in programs.sources_in(folder)):
        cause = "would not be run; call the checker check/checker, with its extension, or remove it"
        raise PackageError(shown(stray), cause)
    programs.refuse_misplaced(_CHECKERS, "check/checker.cpp")
    return None


def _communication(
    programs: IoiPrograms, settings: TaskYaml, manager: str, stubs: list[str]
) -> Communication:
    source = programs.text(manager)
    user_io = settings.user_io or ("fifo_io" if stubs else "std_io")
    return Communication(
        manager=programs.jury_program(manager, "manager"),
        processes=settings.num_processes or guessed_processes(source, programs.root, FILE),
        pipes=pipes_of(user_io, [programs.text(stub) for stub in stubs], source),
    )


def _solutions(task: Task) -> list[JurySolution]:
    programs, models, others = task.programs, [], []
    for path in programs.sources_in("sol"):
        stem = PurePosixPath(path).stem
        if stem in ("grader", "stub") or stem.startswith("template"):
            continue
        if not programs.root.leads_inside(path):
            programs.root.leave_out(path)
        elif stem in MODELS:
            models.append(task.solution(path, MODEL_SOLUTION))
        else:
            source = programs.text(path).decode(errors="replace")
            claims = checks_in(source, path, task.problem.scoring, programs.root)
            others.append(task.solution(path, "its checks", claims) if claims else unchecked(path))
    return models + others
