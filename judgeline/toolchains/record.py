"""What a language is: a record that says how to install, build and run it."""

import re
from collections.abc import Collection
from itertools import product
from operator import not_
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from judgeline.files.blobs import BlobFolder
from judgeline.model.base import KIB, MIB, Frozen
from judgeline.model.files import File, RelativePath
from judgeline.model.program import Program
from judgeline.model.submission_spec import ProgramSpec

TOOLCHAIN_FOLDER = "/toolchain"
PROGRAM_FOLDER = "/program"
SCRIPTS_PROFILE = "scripts"
"""Every toolchain has this profile, in which the program's own scripts build and start it."""

CommentStyle = Literal["hash", "slash"]
Ability = Literal["interact", "compile"]
Argv = Annotated[tuple[str, ...], Field(min_length=1)]
Values = dict[str, str | tuple[str, ...]]
Extension = Annotated[str, Field(pattern=r"^\.[^A-Z./]+$")]


class Environment(Frozen):
    """The folder that a sandbox sees at `/toolchain`."""

    name: str = Field(pattern=r"^[\w.+-]+$")
    cache_folder: Path = Field(exclude=True)
    """Where this machine installs packages. It is not dumped, so it is in no build key."""
    packages: tuple[str, ...] = ()
    """Packages from conda-forge. The first is the language itself, and gives its version."""
    version: str | None = Field(default=None, exclude=True)
    """The version to show for a folder or an image, which have no package to tell it."""
    folder: Path | None = None
    """The operator's own installation, instead of packages."""
    image: str | None = Field(default=None, pattern=r"^[a-zA-Z0-9][\w./:@-]*$")
    """The operator's own Docker image, instead of either. It is the sandbox's whole root."""
    prepare: str = ""
    """A shell script, run once on the host in the folder that the packages went to."""
    optimise: str = ""
    """Another such script, which only makes builds quicker. Builds may run while it does."""
    files: dict[RelativePath, str] = Field(default_factory=dict, exclude_if=not_)
    """Text files for the scripts, by their path below that folder."""
    values: Values = Field(default_factory=dict, exclude_if=not_)
    """These replace its toolchains' own values, to name what `prepare` has made.

    An operator who replaces the environment lacks that, and so must not inherit them.
    """

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.packages, self.folder, self.image))) != 1:
            raise ValueError("give either packages or folder, or an image")
        if self.image and (self.prepare or self.optimise):
            raise ValueError("an image takes no script")
        if self.folder and (self.prepare or self.optimise or not self.folder.is_absolute()):
            raise ValueError("folder must be an absolute path, and takes no scripts")
        return self


class MemoryShare(Frozen):
    """A part of the memory limit, such as a heap."""

    share: float = Field(default=1, gt=0)
    minus_mib: int = 0
    min_mib: int = Field(default=1, ge=1)
    max_mib: int = 1 << 20

    def mib_within(self, memory_bytes: int) -> int:
        mib = int(memory_bytes / MIB * self.share) - self.minus_mib
        return max(self.min_mib, min(mib, self.max_mib))


class Command(Frozen):
    """A command. Its arguments and variables are templates, in the syntax of `str.format`."""

    command: Argv
    variables: dict[str, str] = Field(default_factory=dict)
    processes: int = Field(default=64, ge=1)
    """The most processes that the command may have. Threads count too."""

    def mentions(self, text: str) -> bool:
        return any(text in template for template in (*self.command, *self.variables.values()))


class PrecompiledHeader(Frozen):
    header: str
    command: Argv
    """This makes `/tmp/out/precompiled.h.gch` from `/precompiled/precompiled.h`.

    It must use the same flags as the build.
    """


class Fallback(Frozen):
    """Another way to build, for programs that were written for other flags than ours."""

    when: re.Pattern[str]
    """The fallback is tried only if the log of the first build matches this."""
    values: Values
    """These replace the toolchain's own values."""


class BuildRecipe(Command):
    processes: int = Field(default=256, ge=1)
    files: dict[RelativePath, str] = Field(default_factory=dict)
    """Our own text files, by their path below `/tmp`."""
    precompiled: PrecompiledHeader | None = None
    fallbacks: tuple[Fallback, ...] = ()
    """These are tried in turn after a refusal.

    If none builds the program, the first refusal stands.
    """
    runs_source: bool = False
    """Whether the build may run the program's own code, which can fake a fault of the host."""


class RunRecipe(Command):
    files: dict[RelativePath, str] = Field(default_factory=dict)
    """Our own text files, by their path below `/program`."""


class EntryPoint(Frozen):
    """How the file or class that starts a program is found."""

    kind: Literal["file", "class"]
    names: tuple[str, ...] = ()
    """The usual names, best first."""
    marker: re.Pattern[str] | None = None
    """Where no name decides, the right file is the one that matches this."""


class Toolchain(Frozen):
    id: str = Field(pattern=r"^[\w.+-]+$")
    family: str
    label: str
    extensions: tuple[Extension, ...]
    also_compiles: tuple[Extension, ...] = ()
    source_name: RelativePath
    """What a lone source is called, unless the toolchain has no extensions."""
    named_after_public_class: bool = False
    comments: CommentStyle | None = None
    """How to find comments, for a compiler that refuses those that are not UTF-8."""
    environment: Environment
    build: BuildRecipe | None = None
    keeps_sources: bool = False
    """Whether the program's own files are there when it runs."""
    entry: EntryPoint | None = None
    check: Command | None = None
    """A command that runs on the built program, under the build's limits.

    Its failure fails the build.
    """
    run: RunRecipe
    values: Values = Field(default_factory=dict)
    """More placeholders. A list stands for several arguments."""
    sizes: dict[str, MemoryShare] = Field(default_factory=dict)
    out_of_memory: re.Pattern[str] | None = None
    """What the runtime writes to stderr when it gives up for lack of memory."""
    smoke: str
    """A program that reads two integers and prints their sum."""
    driver: str | None = Field(default=None, exclude=True)
    """The folder of its driver for function problems: one of ours by name, or an absolute path."""
    jury_only: bool = False
    opt_in: bool = False
    """Whether a package has to name the language in two cases.

    No solution of a package is taken to be in it for its extension alone, and a problem with a
    source policy takes it only if it lists it. So adding one changes no existing package.
    """
    adds_libraries: bool = False
    """Whether it has libraries that its family lacks. Allowing the family does not allow it."""
    cannot: dict[Ability, str] = Field(default_factory=dict)
    """The parts of the conformance suite that the language cannot pass by its nature, and why."""
    profiles: dict[str, "Toolchain"] = Field(default_factory=dict)

    @property
    def is_tuned(self) -> bool:
        """Whether the products depend on the processor that they are built for."""
        return "{march}" in self.model_dump_json(include={"build", "values"})

    def smoke_program(self, blobs: BlobFolder) -> Program:
        source = File(name=self.source_name, blob=blobs.add_bytes(self.smoke.encode()))
        return Program(language=self.id, files=(source,))

    def is_among(self, languages: Collection[str]) -> bool:
        """Return whether a list of toolchain ids and families allows this toolchain."""
        return self.id in languages or (self.family in languages and not self.adds_libraries)

    def is_allowed_by(self, spec: ProgramSpec) -> bool:
        if spec.languages:
            return self.is_among(spec.languages)
        # A marathon's profile has chosen the language by then, from a list of its own.
        return not (self.opt_in and spec.dictionary and not spec.profile)

    def accepts(self, file_name: str) -> bool:
        return PurePosixPath(file_name).suffix.lower() in self.extensions

    def compiles(self, file_name: str) -> bool:
        suffix = PurePosixPath(file_name).suffix.lower()
        return not self.extensions or suffix in self.extensions + self.also_compiles

    def in_profile(self, profile: str | None) -> "Toolchain":
        if profile == SCRIPTS_PROFILE:
            return self._for_scripts()
        return self.profiles.get(profile or "", self)

    def _for_scripts(self) -> "Toolchain":
        """The bash scripts `compile` and `run` find the toolchain's programs on their path."""
        build = (
            "if [ -f compile ]; then bash compile; fi\n"
            "if [ ! -f run ]; then echo 'there is no file named run' >&2; exit 1; fi\n"
            "cp -RL . /tmp/out"
        )
        # The run's limit on a file's size binds the copy too, so a larger product is linked.
        run = (
            f"(trap '' XFSZ; cp -R {PROGRAM_FOLDER}/. . 2> /dev/null) || "
            f'(here=$PWD; cd {PROGRAM_FOLDER}; find . -type f -size "+$(ulimit -f)" '
            f'-exec ln -sf "$PWD/{{{{}}}}" "$here/{{{{}}}}" ";") && exec bash run "$@"'
        )
        return Toolchain(
            **{name: getattr(self, name) for name in ("id", "family", "label", "environment")},
            extensions=(),
            source_name="run",
            build=BuildRecipe(command=("/bin/sh", "-ec", build), runs_source=True),
            run=RunRecipe(
                command=("/bin/sh", "-c", run, "run"),
                variables={"PATH": f"{TOOLCHAIN_FOLDER}/bin:/usr/bin:/bin"},
            ),
            smoke="read a b; echo $((a + b))",
        )

    def with_fallback(self, fallback: Fallback) -> Self:
        return self.model_copy(update={"values": self.values | fallback.values})

    def ran_out_of_memory(self, stderr: bytes) -> bool:
        """Return whether a program that failed says on stderr that it ran out of memory."""
        pattern = self.out_of_memory
        return bool(pattern and pattern.search(stderr.decode(errors="replace")))

    def fill(
        self, template: Command, memory_bytes: int, **given: str | tuple[str, ...]
    ) -> tuple[tuple[str, ...], dict[str, str]]:
        """Return a command's arguments and variables.

        What is `given` is never read as a template.
        """
        known: dict[str, object] = {"march": "", **given}
        for name, size in self.sizes.items():
            mib = size.mib_within(memory_bytes)
            known |= {f"{name}_mib": mib, f"{name}_kib": mib * KIB, f"{name}_bytes": mib * MIB}
        for name, value in (self.values | self.environment.values).items():
            known[name] = value if isinstance(value, str) else _expand(value, known)
        variables = {name: text.format_map(known) for name, text in template.variables.items()}
        return _expand(template.command, known), variables

    @model_validator(mode="after")
    def _placeholders_are_known(self) -> Self:
        commands: list[tuple[Command | None, dict[str, str]]] = [(self.run, {}), (self.check, {})]
        commands.append((self.build, {"sources": "", "precompiled": ""}))
        if self.build and self.build.precompiled:
            commands.append((Command(command=self.build.precompiled.command), {}))
        variants = [self, *map(self.with_fallback, self.build.fallbacks if self.build else ())]
        for variant, (command, given) in product(variants, commands):
            try:
                if command:
                    variant.fill(command, MIB, entry="", **given)
            except (LookupError, AttributeError) as error:
                raise ValueError(f"unknown placeholder {error}; write a brace twice") from error
        if not self.build and not self.keeps_sources:
            raise ValueError("a toolchain without build needs keeps_sources")
        return self


def _expand(templates: tuple[str, ...], known: dict[str, object]) -> tuple[str, ...]:
    arguments: list[str] = []
    for template in templates:
        several = known.get(template[1:-1]) if template.startswith("{") else None
        arguments += several if isinstance(several, tuple) else [template.format_map(known)]
    return tuple(arguments)
