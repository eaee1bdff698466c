"""What a run may use. Every limit has a floor and a ceiling, and zero never means unlimited."""

from typing import Annotated

from pydantic import Field

from judgeline.model.base import GIB, KIB, MIB, Frozen, is_unset

LONGEST_LIMIT_MS = 3_600_000

TimeMs = Annotated[int, Field(ge=1, le=LONGEST_LIMIT_MS)]
MemoryBytes = Annotated[int, Field(ge=MIB, le=64 * GIB)]
MAX_OUTPUT_BYTES = 4 * GIB
OutputBytes = Annotated[int, Field(ge=1, le=MAX_OUTPUT_BYTES)]


class LimitOverride(Frozen):
    time_ms: TimeMs | None = None
    memory_bytes: MemoryBytes | None = None


class LimitRange(Frozen):
    """The least and the greatest limits that a problem's type allows, both included."""

    time_ms: tuple[int, int]
    memory_bytes: tuple[int, int]


class Limits(Frozen):
    time_ms: TimeMs
    """The limit on user and system CPU time together. A run that takes exactly this much passes."""
    memory_bytes: MemoryBytes
    output_bytes: OutputBytes = 64 * MIB
    wall_ms: TimeMs | None = Field(default=None, exclude_if=is_unset)
    """A limit on elapsed time. Without it, a guard follows from `time_ms`."""
    stack_bytes: int | None = Field(default=None, ge=64 * KIB, exclude_if=is_unset)
    """Without it, the stack may take all the memory."""
    processes: int | None = Field(default=None, ge=1, exclude_if=is_unset)
    """Threads count too. Without it, the toolchain decides."""
    file_bytes: OutputBytes | None = Field(default=None, exclude_if=is_unset)
    """The size to which the program may grow a file. Without it, only the folder is bounded."""

    def overridden_by(self, override: LimitOverride | None) -> "Limits":
        if override is None or not (override.time_ms or override.memory_bytes):
            return self
        return self.replace(**override.model_dump(exclude_none=True))


class BuildLimits(Frozen):
    time_ms: TimeMs = 60_000
    memory_bytes: MemoryBytes = 2 * GIB
    log_bytes: OutputBytes = 256 * KIB
    product_bytes: OutputBytes = 64 * MIB
    transcript: bool = False
    """Whether the log also gives each command, and how it ended."""
    is_fixed: bool = Field(default=False, exclude_if=is_unset)
    """Whether they ignore a run's memory limit, so that one build serves under any."""

    def with_room_for(self, run_memory_bytes: int) -> "BuildLimits":
        """Raise the product's size limit by a run's memory limit.

        A table with an initialiser is part of the binary, and may be as large as a run's memory. A
        build holds its product at least twice, so more than half of its own memory would be of no
        use.
        """
        if self.is_fixed:
            return self
        most_bytes = max(self.product_bytes, min(self.memory_bytes // 2, 4 * GIB))
        return self.replace(product_bytes=min(self.product_bytes + run_memory_bytes, most_bytes))
