"""A precompiled copy of the header that most contest programs start with.

It cannot change what compiles. It is used only where every source includes the header before
anything else, so that no macro or pragma could have altered it, and a build that fails with it is
repeated without it. Making it takes as long as a few builds, so it is made by the third build that
wants it. The checker and the solution of a first judging therefore never wait for it.
"""

import hashlib
import re
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from judgeline.build import cpu, specs
from judgeline.build.disk_cache import CacheLease, DiskCache
from judgeline.build.layout import Layout
from judgeline.build.step import BuildFailure, BuildStep
from judgeline.conda.environments import announced
from judgeline.model.base import GIB, MIB
from judgeline.model.limits import BuildLimits
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.interface import Mount, Sandbox
from judgeline.toolchains import installation
from judgeline.toolchains.record import Command, PrecompiledHeader, Toolchain

FOLDER = "/precompiled"
_NAME = "precompiled.h"
ARGUMENTS = ("-include", f"{FOLDER}/{_NAME}")
_LIMITS = BuildLimits(time_ms=180_000, product_bytes=400 * MIB)
_PAYING_BUILD = 3
_TRIGRAPH_BACKSLASH = b"??/"
# A backslash can join the next line to a comment, so such a comment ends the search.
_BLANKS_AND_COMMENTS = rb"(?:\s|//[^\n\r\\]*\n|/\*(?:[^*\\]|\*(?![/\\])|\\(?![ \t]*\n))*+\*/)*+"


def starts_with(header: str, source: bytes) -> bool:
    include = rb"#[ \t]*include[ \t]*<%s>" % re.escape(header.encode())
    found = re.match(_BLANKS_AND_COMMENTS + include, source)
    return bool(found and _TRIGRAPH_BACKSLASH not in found[0])


class PrecompiledHeaders:
    def __init__(self, sandbox: Sandbox, settings: JudgeSettings) -> None:
        self._sandbox = sandbox
        self._march = settings.march
        self._root = settings.cache / "precompiled"
        self._cache = DiskCache(self._root, 2 * GIB)

    def for_build(self, toolchain: Toolchain, layout: Layout, step: BuildStep) -> CacheLease | None:
        """Return the precompiled header if this build may use it.

        Never wait for another build to make it.
        """
        recipe = toolchain.build and toolchain.build.precompiled
        sources = (layout.contents[name] for name in layout.sources)
        if not recipe or not all(starts_with(recipe.header, source) for source in sources):
            return None
        key = _key(toolchain, recipe, self._march)
        if lease := self._cache.find(key):
            return lease
        with suppress(BuildFailure, OSError):
            if installation.is_due(self._root / f"{key}.wanted", _PAYING_BUILD):
                return self._cache.try_to_make(key, partial(self._fill, toolchain, recipe, step))
        return None

    def make(self, toolchain: Toolchain) -> None:
        if recipe := toolchain.build and toolchain.build.precompiled:
            fill = partial(self._fill, toolchain, recipe, BuildStep(self._sandbox, _LIMITS))
            key = _key(toolchain, recipe, self._march)
            self._cache.obtain(key, fill, fill_seconds=_LIMITS.time_ms / 1000)

    def _fill(
        self, toolchain: Toolchain, recipe: PrecompiledHeader, step: BuildStep, folder: Path
    ) -> None:
        activity = f"Precompiling <{recipe.header}> for {toolchain.id}"
        with announced(activity), tempfile.TemporaryDirectory(dir=folder) as name:
            inputs = Path(name)
            inputs.chmod(0o755)
            (inputs / _NAME).write_text(f"#include <{recipe.header}>\n")
            (inputs / _NAME).chmod(0o644)
            command = Command(command=recipe.command)
            spec = specs.build_spec(toolchain, command, inputs, _LIMITS, {"march": self._march})
            # Clang wants to find the same file at the same path when it uses the result.
            spec = replace(spec, mounts=(*spec.mounts, Mount(inputs, FOLDER)))
            replace(step, limits=_LIMITS).run(spec, "the header is broken", folder)
            (inputs / _NAME).rename(folder / _NAME)
        for file in folder.iterdir():
            file.chmod(0o644)


def _key(toolchain: Toolchain, recipe: PrecompiledHeader, march: str) -> str:
    command = Command(command=recipe.command)
    argv, _ = toolchain.fill(command, _LIMITS.memory_bytes, march=march)
    compiler = installation.install(toolchain.environment)
    identity = toolchain.environment.image or compiler.stat().st_ino
    made_from = (argv, recipe.header, compiler, identity, cpu.needs_of(toolchain, march))
    return hashlib.sha256(repr(made_from).encode()).hexdigest()
