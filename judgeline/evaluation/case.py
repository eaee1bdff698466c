"""One run of one test: its files, its limits, its working folder, and how the solution starts."""

import filecmp
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from judgeline.evaluation.slot import Slot
from judgeline.files.temporary import temporary_folder
from judgeline.model.files import Blob, File, names_clash
from judgeline.model.limits import Limits
from judgeline.model.problem import Example, Test, Visibility
from judgeline.model.submission_spec import ProgramSpec
from judgeline.sandbox.interface import (
    INPUTS,
    PIPE,
    SCRATCH,
    Channel,
    CollectionTooLarge,
    Container,
    Mount,
    OutputCollection,
    PipeDirection,
    RunSpec,
)

OPERATOR_EXCERPT_BYTES = 512
_MAX_STEM_BYTES = 255 - len(".out")
"""A JSON test's name is free text, and may be too long for a file's."""

_STEP_FILE = f"{SCRATCH}/first_step"

_COUNTED_FOLDER = f"{SCRATCH}/work"
"""The working folder when written files count as output.

A runtime's temporary files lie outside it.
"""


class Case(ExitStack):
    def __init__(self, slot: Slot, test: Test, guard_factor: int = 1) -> None:
        """`guard_factor` multiplies the wall guard."""
        super().__init__()
        self.slot, self.test, self._guard_factor = slot, test, guard_factor
        self.input = self._path(test.input)
        """The input file. In a multi-pass problem, each further pass replaces it."""
        self.answer = self._path(test.answer)
        self.from_first_step: Path | None = None
        """What the first of two steps wrote, which the second gets instead of the input."""
        self.is_visible = test.visibility is Visibility.VISIBLE or test.shown_on_failure
        own = Example(input=test.input, output=test.answer)
        self.example = slot.problem.example_of(test) if self.is_visible else own
        """The input and the answer that the outcome shows."""
        self.may_be_quoted = self.is_visible and self.example == own
        self.excerpt_bytes = (
            slot.problem.visible_excerpt_bytes if self.is_visible else OPERATOR_EXCERPT_BYTES
        )

    @cached_property
    def folder(self) -> Path:
        """A temporary folder on the host, which no container sees. It is made on first use."""
        return Path(self.enter_context(temporary_folder()))

    def empty_file(self, name: str) -> Path:
        """Make an empty file that a container's user can read, whatever our umask is."""
        path = self.folder / name
        path.write_bytes(b"")
        path.chmod(0o644)
        return path

    @cached_property
    def limits(self) -> Limits:
        return self.slot.problem.limits_for(self.test, self.slot.toolchain)

    @cached_property
    def program_spec(self) -> ProgramSpec:
        assert isinstance(self.slot.problem.takes, ProgramSpec), "answers do not run"
        return self.slot.problem.takes

    @property
    def file_stem(self) -> str:
        """The name, without an extension, under which a jury program finds the test's files."""
        stem = self.test.name.rpartition("/")[2]
        return stem if len(stem.encode()) <= _MAX_STEM_BYTES else "test"

    def data_files(self, answer_suffix: str) -> tuple[Mount, Mount]:
        """Return the input and the answer for a jury program. A missing one is an empty file."""
        return (
            Mount(self.input or self.empty_file("input"), f"/in/{self.file_stem}.in"),
            Mount(self.answer or self.empty_file("answer"), f"/in/{self.file_stem}{answer_suffix}"),
        )

    def counted_file_bytes(self, container: Container) -> int:
        """Measure the files that a finished run made or changed, if they count as its output."""
        if self.program_spec.file_writing != "counted":
            return 0
        with temporary_folder() as name:
            into, blobs = Path(name), self.slot.builder.blobs
            try:
                container.collect(into)
            except CollectionTooLarge:
                return sys.maxsize
            originals = {into / file.name: blobs.path(file.blob) for file in self._working_files}
            return sum(
                path.stat().st_size
                for path in into.rglob("*")
                if path.is_file()
                and not (path in originals and filecmp.cmp(path, originals[path], shallow=False))
            )

    def first_step_spec(self) -> RunSpec:
        channel = Channel(_STEP_FILE, PipeDirection.FROM_PROGRAM, reopenable=True)
        return replace(self._spec("0", _STEP_FILE), stdin=self.input, channels=(channel,))

    def batch_spec(self) -> RunSpec:
        if self.from_first_step:
            spec = self._spec("1", _STEP_FILE)
            return replace(spec, files=(*spec.files, Mount(self.from_first_step, _STEP_FILE)))
        spec = self._spec()
        if name := self.program_spec.output_file:
            channel = Channel(f"{SCRATCH}/{name}", PipeDirection.FROM_PROGRAM, reopenable=True)
            spec = replace(spec, channels=(channel,))
        if name := self.program_spec.input_file:
            named = Mount(self.input or self.empty_file("input"), f"{SCRATCH}/{name}")
            return replace(spec, files=(*spec.files, named))
        return replace(spec, stdin=self.input)

    def interactive_spec(self, *arguments: str) -> RunSpec:
        return replace(self._spec(*arguments), stdin=PIPE)

    def _spec(self, *arguments: str) -> RunSpec:
        arguments += self.test.arguments
        spec = self.slot.spec_for(self.slot.executable, self.limits, arguments)
        spec = self._with_working_folder(self._with_further_limits(spec))
        return spec.with_wall_limit(
            (self.limits.wall_ms or spec.limits.wall_ms) * self._guard_factor
        )

    def _with_further_limits(self, spec: RunSpec) -> RunSpec:
        limits, is_joined = self.limits, self.program_spec.stderr_to_stdout
        if not (is_joined or limits.stack_bytes or limits.file_bytes or limits.processes):
            return spec
        return replace(
            spec,
            limits=replace(spec.limits, processes=limits.processes or spec.limits.processes),
            stack_bytes=limits.stack_bytes,
            file_bytes=limits.file_bytes,
            stderr_to_stdout=is_joined,
        )

    @cached_property
    def _working_files(self) -> tuple[File, ...]:
        """The test's files win name clashes. Compiled source is left out: a grader's is secret."""
        toolchain, spec = self.slot.toolchain, self.program_spec
        taken = [file.name for file in self.test.files]
        taken += filter(None, (spec.input_file, spec.output_file))
        shown = (
            file
            for file in self.slot.runnable.files
            if (toolchain.keeps_sources or not toolchain.compiles(file.name))
            and not any(names_clash(file.name, name) for name in taken)
        )
        return (*shown, *self.test.files)

    def _with_working_folder(self, spec: RunSpec) -> RunSpec:
        files = self._working_files

        def placed_in(folder: str) -> tuple[Mount, ...]:
            return tuple(Mount(self._host_path(file), f"{folder}/{file.name}") for file in files)

        match self.program_spec.file_writing:
            case "temporary":
                return replace(spec, files=(*spec.files, *placed_in(SCRATCH))) if files else spec
            case "in_place":
                return replace(spec, scratch_files=(*spec.scratch_files, *placed_in(SCRATCH)))
            case "forbidden":
                return replace(spec, working_folder=INPUTS, files=(*spec.files, *placed_in(INPUTS)))
            case "counted":
                room_bytes = self.limits.output_bytes + sum(file.blob.size_bytes for file in files)
                scratch_bytes = spec.limits.scratch_bytes + room_bytes
                return replace(
                    spec,
                    working_folder=_COUNTED_FOLDER,
                    limits=replace(spec.limits, scratch_bytes=scratch_bytes),
                    scratch_folders=(*spec.scratch_folders, _COUNTED_FOLDER),
                    scratch_files=(*spec.scratch_files, *placed_in(_COUNTED_FOLDER)),
                    collect=OutputCollection(_COUNTED_FOLDER, room_bytes),
                )

    def _host_path(self, file: File) -> Path:
        """A container's copy gets the mode of the host's file, and no blob is executable."""
        if not file.executable:
            return self.slot.builder.blobs.path(file.blob)
        return self._executables.host / file.name

    @cached_property
    def _executables(self) -> Mount:
        return self.slot.builder.folder_of(tuple(f for f in self._working_files if f.executable))

    def _path(self, blob: Blob | None) -> Path | None:
        return self.slot.builder.blobs.path(blob) if blob else None
