"""How a TPS package's tests are generated from `gen/data`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from judgeline.errors import PackageError
from judgeline.formats.ioi.programs import IoiPrograms
from judgeline.formats.ioi.scoring import check_size
from judgeline.formats.ioi.tools import files_named, tool_program
from judgeline.formats.ioi.tps import SOLUTIONS_FILE
from judgeline.formats.ioi.tps_settings import read_object, read_settings
from judgeline.formats.ioi.tps_tests import MAPPING_FILE
from judgeline.formats.plan import Generate, Plan, Solve, Tool, words_of
from judgeline.formats.root import PackageRoot, shown
from judgeline.model.base import MIB
from judgeline.model.solutions import MODEL_SOLUTION
from judgeline.toolchains.catalog import Catalog

_DATA_FILE = "gen/data"
_COPIED_FROM = {"manual": "gen/manual/", "copy": "gen/"}


@dataclass
class _GenData:
    """The lines of `gen/data` that have been read."""

    counts_through: bool
    """Whether the tests are numbered through the whole file, as an output-only task's are."""
    commands: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each test's command, by the test's name."""
    testsets: dict[str, set[str]] = field(default_factory=dict)
    subtasks: list[str] = field(default_factory=list)
    _current: str | None = None
    _prefix: str = ""
    _own_count: int = 0

    def read(self, line: str) -> None:
        """Raise `ValueError` for a mistake."""
        match line.split():
            case ["@subtask" | "@testset" as kind, name, *_]:
                if name in self.testsets:
                    raise ValueError(f"{name} is defined twice")
                self._current, self._own_count, self.testsets[name] = name, 0, set()
                self._prefix = str(len(self.subtasks)) if kind == "@subtask" else name
                self.subtasks += [name] * (kind == "@subtask")
            case [word, *_] if word.startswith("@") and word != "@include":
                raise ValueError("a command is `@subtask NAME`, `@testset NAME` or `@include NAME`")
            case _ if self._current is None:
                raise ValueError("a line `@subtask NAME` or `@testset NAME` must come first")
            case ["@include", *names]:
                for name in names:
                    if name not in self.testsets:
                        raise ValueError(f"{name} is not defined above")
                    self.testsets[self._current] |= self.testsets[name]
            case _:
                self.testsets[self._current].add(self._add_test(line))
        check_size(_DATA_FILE, len(self.testsets), len(self.commands))

    def _add_test(self, line: str) -> str:
        self._own_count += 1
        name = f"{self._prefix}-{self._own_count:02}"
        if self.counts_through:
            name = f"{len(self.commands) + 1:02}"
        if name in self.commands or "/" in name or name.startswith("."):
            raise ValueError(f"the test cannot be called {name}; rename its testset")
        self.commands[name] = command = words_of(line, _DATA_FILE)
        if command[0] in _COPIED_FROM and len(command) != 2:
            raise ValueError(f"{command[0]} takes the name of one file")
        return name


def plan_tps(root: PackageRoot, catalog: Catalog) -> Plan:
    settings, _ = read_settings(root)
    programs = IoiPrograms(root, catalog)
    if not root.is_file(_DATA_FILE) and root.names_in("tests"):
        has_answers = settings.kind != "Communication" or settings.has_checker
        return Plan(answers=list(_missing_answers(programs)) if has_answers else [])
    data = _read_data(root, counts_through=settings.kind == "OutputOnly")
    generator, solution = cache(partial(_generator, programs)), _model_solution(programs)
    header, footer = (
        root.blobs.read(root.blob(path)) if root.is_file(path) else b""
        for path in ("gen/input.header", "gen/input.footer")
    )
    plan = Plan(outdated={"tests"})
    check_size(_DATA_FILE, 0, sum(len(data.testsets[subtask]) for subtask in data.subtasks))
    mapping = [(each, test) for each in data.subtasks for test in sorted(data.testsets[each])]
    used = {test for _, test in mapping} or data.commands.keys()
    unused = [f"tests/{name}.in" for name in data.commands if name not in used]
    root.warn_of_unused(unused, f"is in no subtask of {_DATA_FILE}")
    for name, (word, *rest) in data.commands.items():
        input, arguments = f"tests/{name}.in", tuple(rest)
        if name not in used:
            continue
        if word in _COPIED_FROM:
            content = root.blobs.read(root.blob(_COPIED_FROM[word] + arguments[0]))
            plan.files[input] = root.blobs.add_bytes(header + content + footer)
        else:
            given = files_named(root, "gen/", arguments)
            plan.runs.append(
                Generate(
                    generator(word), arguments, (input,), given=given, header=header, footer=footer
                )
            )
        plan.answers.append(Solve(name, input, f"tests/{name}.out", solution))
    if mapping:
        lines = "".join(f"{subtask} {test}\n" for subtask, test in mapping)
        plan.files[MAPPING_FILE] = root.blobs.add_bytes(lines.encode())
    return plan


def _missing_answers(programs: IoiPrograms) -> Iterator[Solve]:
    root, solution = programs.root, cache(partial(_model_solution, programs))
    for name in (
        file.removesuffix(".in") for file in root.names_in("tests") if file.endswith(".in")
    ):
        if not root.is_file(answer := f"tests/{name}.out"):
            yield Solve(name, f"tests/{name}.in", answer, solution())


def _read_data(root: PackageRoot, *, counts_through: bool) -> _GenData:
    data = _GenData(counts_through)
    for number, line in enumerate(root.text(_DATA_FILE, 16 * MIB).split("\n"), start=1):
        try:
            if line.strip() and not line.lstrip().startswith("#"):
                data.read(line)
        except ValueError as error:
            raise PackageError(_DATA_FILE, shown(f"line {number}: {error}"[:300])) from error
    if not data.commands:
        raise PackageError(_DATA_FILE, "lists no tests")
    return data


def _generator(programs: IoiPrograms, name: str) -> Tool:
    folder, _, stem = f"gen/{name}".rpartition("/")
    for path in programs.sources_in(folder, (stem,)):
        return Tool(shown(path), tool_program(programs, path))
    cause = f"names the generator {name[:100]}, but there is no source such as gen/{name[:100]}.cpp"
    raise PackageError(_DATA_FILE, shown(cause))


def _model_solution(programs: IoiPrograms) -> Tool:
    for path in programs.sources_in(f"solutions/{MODEL_SOLUTION}"):
        return Tool(shown(path), tool_program(programs, path))
    if not programs.root.is_file(SOLUTIONS_FILE):
        cause = f"is missing, so there is no {MODEL_SOLUTION} to make the answers"
        raise PackageError(SOLUTIONS_FILE, cause)
    for name, stated in read_object(programs.root, SOLUTIONS_FILE).items():
        if isinstance(stated, dict) and stated.get("verdict") == MODEL_SOLUTION:
            return Tool(shown(path := f"solution/{name}"), tool_program(programs, path))
    raise PackageError(SOLUTIONS_FILE, f"has no {MODEL_SOLUTION}, which must make the answers")
