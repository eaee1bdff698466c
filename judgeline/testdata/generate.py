"""Carrying out a `Plan`: a package whose tests must be generated becomes a complete copy.

The inputs are made first. The draft is then loaded like any package, with empty files in the place
of its missing answers, so that validators and solutions run by the loader's rules and this module
knows no format. Only a draft that is whole is moved to where it was asked for.
"""

import hashlib
import shlex
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from judgeline.cores.interrupt import Interrupt
from judgeline.errors import HostError, InputError, PackageError
from judgeline.evaluation.tool import failure_of, limit_passed, run_tool, tool_spec
from judgeline.evaluation.verdict import ProgramRun
from judgeline.files.temporary import temporary_folder
from judgeline.files.text import readable
from judgeline.formats.load import planned
from judgeline.formats.plan import Generate, Plan, Solve, Tool
from judgeline.formats.root import shown
from judgeline.judge import Judge
from judgeline.model.base import GIB, Frozen
from judgeline.model.limits import BuildLimits, Limits
from judgeline.model.package import Package
from judgeline.model.program import Executable, Rejection
from judgeline.sandbox.interface import SCRATCH, Mount, OutputCollection
from judgeline.testdata.answers import Solver
from judgeline.testdata.building import build_tool, does_not_build
from judgeline.testdata.draft import Draft, check_destination
from judgeline.testdata.jobs import OnProgress, on_all_slots
from judgeline.testdata.validate import ValidatorCheck, validate_inputs

LIMITS = Limits(time_ms=60_000, memory_bytes=2 * GIB, output_bytes=GIB)
"""What one run of a generator or a solution may use."""
_WORKING_FOLDER = f"{SCRATCH}/work"


class Generation(Frozen):
    name: str
    out: str
    test_count: int
    generated_inputs: int
    generated_answers: int
    validators: tuple[ValidatorCheck, ...]
    warnings: tuple[str, ...]


def generate(
    path: Path,
    out: Path,
    judge: Judge,
    limits: Limits = LIMITS,
    on_progress: OnProgress = lambda _: None,
) -> Generation:
    """Write a complete copy of the package to `out`, or raise an error and write nothing."""
    try:
        check_destination(out, path)
        with temporary_folder() as folder:
            with planned(path, judge.blobs, judge.catalog, judge.settings) as (root, plan):
                draft = Draft(Path(folder) / root.name)
                draft.copy(root.path(""), plan.outdated)
            generation = _Generator(plan, draft, judge, limits, on_progress).complete()
            draft.publish(out)
    except PermissionError as error:
        raise InputError(shown(f"{error.filename}: {error.strerror}")) from error
    except OSError as error:
        raise HostError("host_storage", shown(f"The copy cannot be written: {error}")) from error
    warnings = tuple(dict.fromkeys((*root.warnings, *generation.warnings)))
    return generation.replace(out=shown(str(out)), warnings=warnings)


@dataclass
class _Generator:
    plan: Plan
    draft: Draft
    judge: Judge
    limits: Limits
    on_progress: OnProgress

    def complete(self) -> Generation:
        plan, draft = self.plan, self.draft
        self._make_inputs()
        missing = [step for step in plan.answers if not draft.has(step.answer)]
        self._check_hashes(plan.hashes.keys() - {step.answer for step in missing})
        for step in missing:
            draft.vacate(step.answer).touch()
        for name, destination in plan.links.items():
            if draft.has(destination):
                draft.link(name, destination)
        package = self.judge.load(draft.folder, time_limit_ms=self.limits.time_ms)
        checks = validate_inputs(package, self.judge, self.on_progress)
        self._refuse_invalid(checks)
        unsolved = [step for step in missing if step.solution]
        self._make_answers(package, unsolved)
        self._check_hashes(plan.hashes.keys() & {step.answer for step in missing})
        idle = ("The package lists nothing to generate, so it is only copied.",) * plan.is_empty
        return Generation(
            name=package.name,
            out="",
            # A test that several subtasks share is written once.
            test_count=len({(test.name, test.input) for test in package.problem.tests}),
            generated_inputs=sum(len(step.inputs) for step in plan.runs),
            generated_answers=len(unsolved),
            validators=checks,
            warnings=(*package.warnings, *idle),
        )

    def _make_inputs(self) -> None:
        generators = _distinct(step.generator for step in self.plan.runs)
        executables = on_all_slots(
            self.judge, self._build, generators, "Building generators", self.on_progress
        )
        built = {tool.path: each for tool, each in zip(generators, executables, strict=True)}
        work: Callable[[Generate, int | None, Interrupt], None] = partial(self._generate, built)
        on_all_slots(self.judge, work, self.plan.runs, "Generating inputs", self.on_progress)
        for name, blob in self.plan.files.items():
            shutil.copyfile(self.judge.blobs.path(blob), self.draft.vacate(name))

    def _make_answers(self, package: Package, steps: Sequence[Solve]) -> None:
        solver = Solver(package, self.draft, self.judge, self.limits)
        solutions = _distinct(step.solution for step in steps if step.solution)
        on_all_slots(self.judge, solver.build, solutions, "Building solutions", self.on_progress)
        on_all_slots(self.judge, solver.solve, steps, "Making answers", self.on_progress)

    def _build(self, generator: Tool, core: int | None, interrupt: Interrupt) -> Executable:
        built = build_tool(self.judge.builder, generator.program, BuildLimits(), core, interrupt)
        if isinstance(built, Rejection):
            raise PackageError(generator.path, does_not_build(built))
        return built

    def _generate(
        self, built: dict[str, Executable], step: Generate, core: int | None, interrupt: Interrupt
    ) -> None:
        with temporary_folder() as name:
            folder = Path(name)
            for arguments in (step.arguments, *step.retries):
                run = self._run(
                    built[step.generator.path], step, arguments, folder, core, interrupt
                )
                if limit_passed(run) or not failure_of(run):
                    break
            made = {} if failure_of(run) else _files_made(step, folder)
            lacking = next((each for each in step.inputs if each not in made), None)
            if lacking:
                mistake = failure_of(run) or "wrote nothing"
                given = f"the arguments {shlex.join(arguments)[:300]}" if arguments else "nothing"
                cause = shown(f"{mistake} when it was to make {lacking}, given {given}")
                raise PackageError(step.generator.path, f"{cause}\n{readable(run.stderr)}".strip())
            for target, source in made.items():
                with self.draft.vacate(target).open("wb") as file, source.open("rb") as content:
                    file.write(step.header)
                    shutil.copyfileobj(content, file)
                    file.write(step.footer)

    def _run(
        self,
        generator: Executable,
        step: Generate,
        arguments: tuple[str, ...],
        folder: Path,
        core: int | None,
        interrupt: Interrupt,
    ) -> ProgramRun:
        builder, max_bytes = self.judge.builder, self.limits.output_bytes
        spec = tool_spec(builder, generator, self.limits, arguments, core)
        given = (
            Mount(builder.blobs.path(file.blob), f"{_WORKING_FOLDER}/{file.name}")
            for file in step.given
        )
        spec = replace(
            spec,
            # There is more room than we collect, since a full disk can cut a file short unnoticed.
            limits=replace(spec.limits, scratch_bytes=spec.limits.scratch_bytes + max_bytes),
            working_folder=_WORKING_FOLDER,
            scratch_folders=(*spec.scratch_folders, _WORKING_FOLDER),
            files=(*spec.files, *given),
            collect=OutputCollection(_WORKING_FOLDER, max_bytes) if step.written else None,
        )
        written = folder / "written" if step.written else None
        return run_tool(
            builder, spec, self.limits, interrupt, stdout=folder / "stdout", collect_into=written
        )

    def _refuse_invalid(self, checks: Sequence[ValidatorCheck]) -> None:
        for check in checks:
            if check.is_broken:
                raise PackageError(check.path, check.detail)
            if check.invalid:
                first, more = check.invalid[0], len(check.invalid) - 1
                others = f" and {more} more" if more else ""
                cause = f"refuses the test {first.test}{others}{self._origin_of(first.test)}"
                raise PackageError(check.path, f"{cause}: {first.detail}")

    def _origin_of(self, test: str) -> str:
        """Name the generator's command, since the draft with the test in it is thrown away."""
        inputs = {step.input for step in self.plan.answers if shown(step.test) == test}
        for step in self.plan.runs:
            if inputs.intersection(step.inputs):
                command = shlex.join((step.generator.path, *step.arguments))
                return shown(f", made by `{command[:300]}`")
        return ""

    def _check_hashes(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            with (self.draft.folder / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if digest != self.plan.hashes[name]:
                raise PackageError(
                    shown(name),
                    f"does not come out with the hash that {self.plan.hashes_file} states. "
                    "If you have changed the problem, remove that file",
                )


def _distinct(tools: Iterable[Tool]) -> list[Tool]:
    return list({tool.path: tool for tool in tools}.values())


def _files_made(step: Generate, folder: Path) -> dict[str, Path]:
    """Return what a run made, by its place in the package."""
    stdout, made = folder / "stdout", {}
    if step.uses_stdout and stdout.stat().st_size:
        made[step.inputs[0]] = stdout
    written = {str(path.relative_to(folder / "written")) for path in folder.glob("written/**/*")}
    for name, target in step.written.items():
        if name in written and (path := folder / "written" / name).is_file():
            made[target] = path
    return made
