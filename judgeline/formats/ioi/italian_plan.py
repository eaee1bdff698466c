"""How an Italian package's tests are generated from `gen/GEN`."""

from functools import cache

from judgeline.errors import PackageError
from judgeline.formats.ioi.gen_file import GEN_FILE, has_gen, read_gen
from judgeline.formats.ioi.italian import MODELS, manager_path, refuse_other_kinds
from judgeline.formats.ioi.italian_tests import answer_path, input_path, numbers_in, test_name
from judgeline.formats.ioi.programs import IoiPrograms
from judgeline.formats.ioi.tools import files_named, tool_program
from judgeline.formats.plan import Generate, Plan, Solve, Tool
from judgeline.formats.root import PackageRoot, shown
from judgeline.toolchains.catalog import Catalog

_GENERATORS = ("generator", "generatore")
_NEWER_FILES = ("gen/cases.gen", "gen/gen.toml")
"""Beside one of these, `gen/GEN` is only a summary that task-maker writes for CMS."""


def plan_italian(root: PackageRoot, catalog: Catalog) -> Plan:
    programs = IoiPrograms(root, catalog)
    refuse_other_kinds(programs)
    newer = next(filter(root.is_file, _NEWER_FILES), None)
    keeps_inputs = (newer or not has_gen(root)) and root.names_in("input")
    if newer and not keeps_inputs:
        raise PackageError(newer, f"is not read, only {GEN_FILE} is; generate with task-maker")

    @cache
    def tool(folder: str, stems: tuple[str, ...]) -> Tool:
        for path in programs.sources_in(folder, stems):
            return Tool(shown(path), tool_program(programs, path))
        raise PackageError(f"{folder}/{stems[-1]}.*", "is missing, and the tests are made with it")

    def solve(number: int) -> Solve:
        # A manager reads no answers.
        solution = None if has_manager else tool("sol", MODELS)
        return Solve(test_name(number), input_path(number), answer_path(number), solution)

    has_manager = manager_path(programs) is not None
    if keeps_inputs:
        numbers = numbers_in(root, "input")
        return Plan(answers=[solve(n) for n in numbers if not root.is_file(answer_path(n))])
    plan = Plan(outdated={"input", "output"})
    echoes = any(_is_echo(root, path) for path in programs.sources_in("gen", _GENERATORS))
    for number, test in enumerate(read_gen(root).tests):
        input = input_path(number)
        if test.copy is not None:
            plan.files[input] = root.blob(test.copy)
        elif echoes:
            plan.files[input] = root.blobs.add_bytes(f"{' '.join(test.arguments)}\n".encode())
        else:
            generator = tool("gen", _GENERATORS)
            given = files_named(root, "", test.arguments)
            plan.runs.append(Generate(generator, test.arguments, (input,), given=given))
        plan.answers.append(solve(number))
    if not plan.answers:
        raise PackageError(GEN_FILE, "lists no tests")
    return plan


def _is_echo(root: PackageRoot, generator: str) -> bool:
    """A task whose inputs are only their arguments has a link to `echo` as its generator."""
    link = root.path("gen") / generator.removeprefix("gen/")
    return link.is_symlink() and str(link.readlink()) in ("/bin/echo", "/usr/bin/echo")
