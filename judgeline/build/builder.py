"""Builds programs, caches each outcome by content, and says how to run what was built.

A build is reused when its key is in the cache, and `key.py` says what goes into that key. A failure
at a limit is not cached, since it might pass another time.

A compilation error must be the program's fault. A compiler that is missing a part fails in the same
way as one that was given nonsense, so after each refusal the toolchain has to build its own smoke
program. If it cannot, the host is broken: that is a `HostError`, and nothing is cached.
"""

import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from judgeline.build import cpu, specs
from judgeline.build.compiler import Compiler, with_options
from judgeline.build.disk_cache import DiskCache
from judgeline.build.driven import build_with_driver
from judgeline.build.graded import build_with_grader, without_quotes
from judgeline.build.key import build_key, compiler_key
from judgeline.build.layout import canonical, lay_out
from judgeline.build.precompiled import PrecompiledHeaders
from judgeline.build.step import BuildFailure, BuildStep
from judgeline.build.unpacked import UnpackedPrograms
from judgeline.cores.interrupt import Interrupt
from judgeline.errors import HostError
from judgeline.files.blobs import BlobFolder
from judgeline.model.base import MIB
from judgeline.model.files import File
from judgeline.model.limits import BuildLimits, Limits
from judgeline.model.program import Executable, Program, Rejection
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.interface import Mount, RunSpec, Sandbox
from judgeline.toolchains import installation
from judgeline.toolchains.catalog import Catalog
from judgeline.toolchains.record import Toolchain

_OUTCOME = TypeAdapter[Executable | Rejection](Executable | Rejection)
_OUTCOME_FILE = "outcome.json"
_PRODUCTS = "products"
_BUILD_SECONDS = 25
"""Nearly every build ends sooner. Whoever waits for a slower one starts a copy of it."""
_SMOKE_LIMITS = Limits(time_ms=20_000, memory_bytes=256 * MIB)


@dataclass(eq=False)
class Builder:
    sandbox: Sandbox
    catalog: Catalog
    blobs: BlobFolder
    settings: JudgeSettings
    folder: Path | None = None
    erasable: bool = False
    """Whether an erasure may remove what this builder caches, as it must for a worker."""

    def __post_init__(self) -> None:
        self._folder = self.folder or self.settings.cache
        half = self.settings.build_cache_mib * MIB // 2
        self._builds = DiskCache(self._folder / "builds", half, erasable=self.erasable)
        self._unpacked = DiskCache(self._folder / "programs", half, erasable=self.erasable)
        self._programs = UnpackedPrograms(self._unpacked, self.blobs)
        self._headers = PrecompiledHeaders(self.sandbox, self.settings)
        self._smoke_passed: set[str] = set()
        self._smoke_locks = defaultdict[str, threading.Lock](threading.Lock)

    def install(self, id: str) -> None:
        with _host_faults():
            installation.install(self.catalog.get(id).environment)

    def smoke(self, id: str, interrupt: Interrupt | None = None, core: int | None = None) -> None:
        """Build and run the toolchain's smoke program now, whatever is cached."""
        toolchain = self.catalog.get(id)
        self._smoke_passed.discard(toolchain.id)
        with _host_faults():
            self._run_smoke(toolchain, BuildStep(self.sandbox, BuildLimits(), interrupt, core))
        self._smoke_passed.add(toolchain.id)

    def ensure(self, id: str) -> None:
        """Install the toolchain if need be, and `smoke` it unless it has passed that before."""
        id = self.catalog.get(id).id
        with self._smoke_locks[id]:
            if id not in self._smoke_passed:
                self.install(id)
                self.smoke(id)

    def optimise(self, id: str) -> None:
        """Make the toolchain's archives and precompiled header now, so that no build has to."""
        toolchain = self.catalog.get(id)
        with _host_faults(), self._must_work(toolchain):
            installation.optimise(toolchain.environment)
            self._headers.make(toolchain)

    def compiler_key(self, language: str, profile: str | None) -> str:
        with _host_faults():
            return compiler_key(self.catalog.get(language).in_profile(profile), self.settings.march)

    def build_key(self, program: Program, limits: BuildLimits) -> str:
        compiler = self.compiler_key(program.language, program.profile)
        return build_key(compiler, self._toolchain_of(program), program, limits)

    def build(
        self,
        program: Program,
        limits: BuildLimits,
        interrupt: Interrupt | None = None,
        core: int | None = None,
    ) -> Executable | Rejection:
        key = self.build_key(program, limits)
        fill = partial(self._build_into, program, BuildStep(self.sandbox, limits, interrupt, core))
        with _host_faults():
            for _ in range(2):
                try:
                    lease = self._builds.obtain(key, fill, interrupt, program.files, _BUILD_SECONDS)
                except BuildFailure as failure:
                    return failure.rejection
                try:
                    if outcome := self._read_outcome(lease.folder):
                        return outcome
                finally:
                    lease.release()
                self._builds.discard(lease.key)
        raise HostError("damaged_cache", "this machine's build cache is damaged")

    def run_spec(
        self, executable: Executable, limits: Limits, arguments: Sequence[str] = ()
    ) -> RunSpec:
        toolchain = self._toolchain_of(executable)
        cpu.require(executable.cpu_features)
        with _host_faults():
            mount = self._programs.mount(executable.files, toolchain.run.files)
            spec = specs.program_run_spec(
                toolchain, toolchain.run, mount, executable.entry_point, limits
            )
        return replace(spec, argv=(*spec.argv, *arguments))

    def folder_of(self, files: tuple[File, ...]) -> Mount:
        """Unpack files for a sandbox.

        They stay on disk while the returned `Mount` is referred to.
        """
        with _host_faults():
            return self._programs.mount(files)

    def release_caches(self) -> tuple[DiskCache, ...]:
        """Let go of the folders that no run needs, and return the caches that hold programs."""
        self._programs.let_go()
        return self._builds, self._unpacked

    def _toolchain_of(self, program: Program | Executable) -> Toolchain:
        return self.catalog.get(program.language).in_profile(program.profile)

    def _build_into(self, program: Program, step: BuildStep, folder: Path) -> None:
        """Build into `folder` and write the outcome there.

        A failure not worth caching is raised.
        """
        toolchain = self._toolchain_of(program)
        program = canonical(program, toolchain)
        layout = lay_out(program, toolchain, self.blobs)
        outcome: Executable | Rejection
        try:
            compiler = Compiler(toolchain, step, self._headers, self.settings.march)
            compiler = with_options(compiler, program.compiler_options)
            build = build_with_driver if program.function else build_with_grader
            outcome = build(compiler, program, layout, folder / _PRODUCTS)
        except BuildFailure as failure:
            shutil.rmtree(folder / _PRODUCTS, ignore_errors=True)
            self._build_smoke(toolchain, folder, replace(step, limits=BuildLimits()))
            if failure.at_limit:
                failure.rejection = without_quotes(failure.rejection, program.unquoted_file)
                raise
            outcome = failure.rejection
        outcome = without_quotes(outcome, program.unquoted_file)
        (folder / _OUTCOME_FILE).write_bytes(_OUTCOME.dump_json(outcome))

    def _read_outcome(self, folder: Path) -> Executable | Rejection | None:
        """Read a cached outcome, and copy its products to our blobs.

        Return None if it is damaged.
        """
        with suppress(ValueError, FileNotFoundError):
            outcome = _OUTCOME.validate_json((folder / _OUTCOME_FILE).read_bytes())
            files = outcome.files if isinstance(outcome, Executable) else ()
            if all(self._adopt(file, folder / _PRODUCTS) for file in files):
                return outcome
        return None

    def _adopt(self, file: File, products: Path) -> bool:
        """Copy a product into our blobs, and return whether it is intact.

        It is copied even if the blob is there, since that copy may be damaged, or the next to be
        evicted.
        """
        return self.blobs.add_file(products / file.name) == file.blob

    def _build_smoke(self, toolchain: Toolchain, parent: Path, step: BuildStep) -> Executable:
        program = toolchain.smoke_program(self.blobs)
        compiler = Compiler(toolchain, step, self._headers, self.settings.march)
        with tempfile.TemporaryDirectory(dir=parent) as name, self._must_work(toolchain):
            products = Path(name) / _PRODUCTS
            executable = compiler.build(program, lay_out(program, toolchain, self.blobs), products)
            for file in executable.files:
                self._adopt(file, products)
        return executable

    def _run_smoke(self, toolchain: Toolchain, step: BuildStep) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        spec = self.run_spec(self._build_smoke(toolchain, self._folder, step), _SMOKE_LIMITS)
        spec = replace(spec, stdin=self.blobs.path(self.blobs.add_bytes(b"20 22\n")))
        step = replace(step, limits=BuildLimits(time_ms=_SMOKE_LIMITS.time_ms))
        with self._must_work(toolchain):
            output = step.run(spec, "the program crashed")
            if output.split()[:1] != ["42"]:
                raise BuildFailure("the sum is wrong", output)

    @contextmanager
    def _must_work(self, toolchain: Toolchain) -> Iterator[None]:
        try:
            yield
        except BuildFailure as failure:
            self._smoke_passed.discard(toolchain.id)
            message = f"{toolchain.id} fails its own check on this machine: {failure}"
            log = failure.rejection.log[:2000].rstrip()
            raise HostError("broken_toolchain", f"{message}\n{log}".rstrip()) from failure


@contextmanager
def _host_faults() -> Iterator[None]:
    """Turn an `OSError` into a `HostError`.

    Participants see the message, so the path stays private.
    """
    try:
        yield
    except OSError as error:
        message = f"this machine cannot store or read a program: {error.strerror}"
        raise HostError("host_storage", message, private=str(error)) from error
