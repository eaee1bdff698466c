"""Building a solution with the jury's grader, without showing it the grader's source."""

import re
import secrets
import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from judgeline.build.compiler import SOURCES, Compiler
from judgeline.build.layout import Layout
from judgeline.build.step import BuildFailure
from judgeline.model.program import Executable, Program, Rejection

_Logged = TypeVar("_Logged", bound=Executable | Rejection)


def build_with_grader(
    compiler: Compiler, program: Program, layout: Layout, products: Path
) -> Executable:
    """Build a C or C++ program so that its compiler never sees the source of the jury's grader.

    Each of the grader's sources becomes an object file, in a container that holds only the jury's
    files. The submission is then compiled in another, without those sources, and linked with the
    objects. Both use the toolchain's one build command, so that their flags agree. A program
    without a grader is simply built by `Compiler.build`.
    """
    grader, build = program.grader, compiler.toolchain.build
    if grader is None or build is None or SOURCES not in build.command:
        return compiler.build(program, layout, products)
    # A name that nobody can guess keeps `#include` and `.incbin` away from the objects as well.
    token = secrets.token_hex(16)
    objects = {source: f"{token}{n}.o" for n, source in enumerate(grader.sources)}
    contents = {name: data for name, data in layout.contents.items() if name not in objects}
    for source, name in objects.items():
        unit = _only(layout, (*grader.sources, *grader.beside), (source,))
        contents[name] = _object_of(compiler, program, unit, products.parent)
    own = tuple(source for source in layout.sources if source not in objects)
    # Static initialisers run in the order of linking, which stays that of the sources' names.
    before = [f"-Wl,{name}" for source, name in objects.items() if own and source < own[0]]
    after = [f"-Wl,{name}" for name in objects.values()][len(before) :]
    linker = _with_arguments(compiler, (*before, SOURCES, *after))
    try:
        built = linker.build(program, replace(layout, contents=contents, sources=own), products)
    except BuildFailure as failure:
        log = failure.rejection.log.replace(token, "grader")
        failure.rejection = failure.rejection.replace(log=log)
        raise
    return built.replace(log=built.log.replace(token, "grader"))


def _object_of(compiler: Compiler, program: Program, unit: Layout, parent: Path) -> bytes:
    compiler = _with_arguments(compiler, ("-c", SOURCES))
    compiler = replace(compiler, toolchain=compiler.toolchain.replace(check=None))
    with tempfile.TemporaryDirectory(dir=parent) as name:
        products = Path(name) / "products"
        try:
            made = compiler.build(program, unit, products).files[0]
        except BuildFailure as failure:
            # The log quotes the grader's source, so only the line numbers of its errors are kept.
            place = rf"(?m)^(?:\./)?{re.escape(unit.sources[0])}:\d+:\d+: (?:fatal )?error"
            raise BuildFailure(
                f"the problem's grader cannot be built as {compiler.toolchain.label}",
                "".join(f"{found}\n" for found in re.findall(place, failure.rejection.log)),
                at_limit=failure.at_limit,
                timed_out=failure.rejection.timed_out,
            ) from None
        return (products / made.name).read_bytes()


def without_quotes(outcome: _Logged, file: str | None) -> _Logged:
    """Take out the line of `file` that javac quotes below each of its messages about that file.

    A submission can provoke an error on almost any line, as by declaring its own class `String`.
    """
    if file is None:
        return outcome
    quoting = rf"(?m)^((?:\./)?{re.escape(file)}:\d+: .*\n).*\n?(?:[ \t]*\^\n)?"
    return outcome.model_copy(update={"log": re.sub(quoting, r"\1", outcome.log)})  # type: ignore[return-value]


def _only(layout: Layout, names: Collection[str], sources: tuple[str, ...]) -> Layout:
    contents = {name: data for name, data in layout.contents.items() if name in names}
    return replace(layout, contents=contents, sources=sources)


def _with_arguments(compiler: Compiler, arguments: tuple[str, ...]) -> Compiler:
    """Return a compiler whose build command has these arguments in the place of the sources."""
    build = compiler.toolchain.build
    assert build is not None
    place = build.command.index(SOURCES)
    command = (*build.command[:place], *arguments, *build.command[place + 1 :])
    toolchain = compiler.toolchain.replace(build=build.replace(command=command))
    return replace(compiler, toolchain=toolchain)
