"""One build, from a program's blobs to a folder of products. Nothing here is cached."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from judgeline.build import cpu, precompiled, specs
from judgeline.build.layout import Layout, entry_class
from judgeline.build.precompiled import PrecompiledHeaders
from judgeline.build.step import BuildFailure, BuildStep
from judgeline.model.files import Blob, File
from judgeline.model.program import Executable, Program
from judgeline.sandbox.interface import Mount
from judgeline.toolchains import installation
from judgeline.toolchains.record import BuildRecipe, Toolchain, Values

SOURCES = "{sources}"


@dataclass(frozen=True)
class Compiler:
    toolchain: Toolchain
    step: BuildStep
    headers: PrecompiledHeaders
    march: str

    def build(self, program: Program, layout: Layout, products: Path) -> Executable:
        """Build the program into `products`, or raise `BuildFailure` if it is refused."""
        toolchain = self.toolchain
        products.mkdir()
        log = self._compile(toolchain.build, layout, products) if toolchain.build else ""
        if toolchain.keeps_sources:
            _add_sources(products, layout, log)
        _check_products(products, log)
        entry = layout.entry_file
        if toolchain.entry and toolchain.entry.kind == "class":
            entry = entry_class(toolchain.entry, products, layout, program.entry_point)
        make_readable(products)
        if toolchain.check:
            mount = specs.program_mount(products)
            spec = specs.program_run_spec(
                toolchain, toolchain.check, mount, entry, self.step.limits
            )
            log += self.step.run(spec, "the program failed as it was loaded", runs_source=True)
        return Executable(
            language=toolchain.id,
            files=files_in(products),
            entry_point=entry,
            profile=program.profile,
            log=log,
            cpu_features=cpu.needs_of(toolchain, self.march),
        )

    def _compile(self, build: BuildRecipe, layout: Layout, products: Path) -> str:
        installation.optimise_if_due(self.toolchain.environment)
        with tempfile.TemporaryDirectory(dir=products.parent) as name:
            inputs = Path(name)
            _write(inputs / "source", layout.contents, layout.executables)
            _write(inputs, {path: text.encode() for path, text in build.files.items()})
            if header := self.headers.for_build(self.toolchain, layout, self.step):
                try:
                    return self._run(build, layout, inputs, products, header.folder)
                except BuildFailure:
                    shutil.rmtree(products)
                    products.mkdir()
                finally:
                    header.release()
            return self._run_or_fall_back(build, layout, inputs, products)

    def _run_or_fall_back(
        self, build: BuildRecipe, layout: Layout, inputs: Path, products: Path
    ) -> str:
        try:
            return self._run(build, layout, inputs, products, None)
        except BuildFailure as refusal:
            for fallback in () if refusal.at_limit else build.fallbacks:
                if fallback.when.search(refusal.rejection.log):
                    other = replace(self, toolchain=self.toolchain.with_fallback(fallback))
                    try:
                        return other._run(build, layout, inputs, products, None)
                    except BuildFailure as failure:
                        if failure.at_limit:
                            raise
            raise

    def _run(
        self, build: BuildRecipe, layout: Layout, inputs: Path, products: Path, header: Path | None
    ) -> str:
        given: Values = {
            "sources": tuple(map(_as_argument, layout.sources)),
            "entry": _as_argument(layout.entry_file or ""),
            "precompiled": precompiled.ARGUMENTS if header else (),
            "march": self.march if self.toolchain.is_tuned else "",
        }
        spec = specs.build_spec(self.toolchain, build, inputs, self.step.limits, given)
        if header:
            spec = replace(spec, mounts=(*spec.mounts, Mount(header, precompiled.FOLDER)))
        return self.step.run(
            spec, "the program does not compile", products, runs_source=build.runs_source
        )


def _add_sources(products: Path, layout: Layout, log: str) -> None:
    """A build that runs the program's own code may have left anything among its products."""
    try:
        _write(products, layout.contents, layout.executables)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise BuildFailure("the build made a file or folder in a source's place", log) from None


def _check_products(folder: Path, log: str) -> None:
    names = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    if not names:
        raise BuildFailure("the build made no program", log)
    try:
        "".join(names).encode()
    except UnicodeError:
        raise BuildFailure("the build made a file whose name is not UTF-8", log) from None


def files_in(folder: Path) -> tuple[File, ...]:
    def described(path: Path) -> File:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        status = path.stat()
        return File(
            name=str(path.relative_to(folder)),
            blob=Blob(sha256=digest, size_bytes=status.st_size),
            executable=bool(status.st_mode & 0o100),
        )

    return tuple(described(path) for path in sorted(folder.rglob("*")) if path.is_file())


def make_readable(folder: Path) -> None:
    """Let the sandbox's user read everything in the folder, whatever our umask is."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def _write(
    folder: Path, contents: Mapping[str, bytes], executables: frozenset[str] = frozenset()
) -> None:
    for name, data in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if name in executables else 0o644)


def _as_argument(name: str) -> str:
    """Make a file name safe as an argument.

    A compiler would take `-x.c` for an option, and `@x.c` for a list of them.
    """
    return name if name[:1].isalnum() else f"./{name}"


def with_options(compiler: Compiler, options: tuple[str, ...]) -> Compiler:
    """Return a compiler that is given these options after its own, and so obeys them instead."""
    build = compiler.toolchain.build
    if not options or build is None:
        return compiler
    place = build.command.index(SOURCES if SOURCES in build.command else "{entry}")
    literal = (each.replace("{", "{{").replace("}", "}}") for each in options)
    command = (*build.command[:place], *literal, *build.command[place:])
    # A header that was compiled under other options could behave differently.
    build = build.replace(command=command, precompiled=None)
    if "-Werror" in options:
        # A fallback would forgive the very warnings that are meant to stop the build.
        build = build.replace(fallbacks=())
    return replace(compiler, toolchain=compiler.toolchain.replace(build=build))
