"""Running one command of a build in the sandbox, and deciding whose fault a failure is."""

import os
import re
import selectors
import shlex
import signal
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from time import monotonic

from judgeline.cores.interrupt import Interrupt
from judgeline.cores.load import StallDetector
from judgeline.errors import HostError
from judgeline.files.text import readable, size_in_words
from judgeline.model.base import KIB
from judgeline.model.limits import BuildLimits
from judgeline.model.program import Rejection
from judgeline.model.verdict import Verdict
from judgeline.sandbox.interface import (
    CollectionTooLarge,
    Container,
    RunFacts,
    RunSpec,
    Sandbox,
    Stop,
)

_TRIES = 3
_MORE_WALL_MS_PER_TRY = 15_000
_THRASHING_SHARE = 0.9
_SCRATCH_FULL = re.compile(r"no space left on device|file size limit exceeded", re.IGNORECASE)
# The pattern is anchored, because a compiler also quotes the source, which may say the same.
_HEAP_FULL = re.compile(
    r"^((Terminating due to |exception: )?java\.lang\.OutOfMemoryError|Out of memory\."
    r"|virtual memory exhausted|cc1(plus)?: out of memory|LLVM ERROR: out of memory)",
    re.MULTILINE,
)
_CHILD_KILLED = re.compile(
    r"Killed signal terminated|signal 9 \[Killed\]|command: Killed|signal: (killed|9, SIGKILL)"
)


class _Limit(StrEnum):
    LOG = "log"
    MEMORY = "memory"
    TIME = "time"
    PRODUCT_SIZE = "product size"


class BuildFailure(Exception):
    def __init__(
        self, detail: str, log: str = "", *, at_limit: bool = False, timed_out: bool = False
    ) -> None:
        super().__init__(detail)
        self.rejection = Rejection(
            verdict=Verdict.COMPILATION_ERROR, detail=detail, log=log, timed_out=timed_out
        )
        self.at_limit = at_limit
        """Whether the build met a limit.

        It might pass another time, so the failure is not cached.
        """


@dataclass(frozen=True)
class BuildStep:
    sandbox: Sandbox
    limits: BuildLimits
    interrupt: Interrupt | None = None
    core: int | None = None

    def run(
        self,
        spec: RunSpec,
        complaint: str,
        products: Path | None = None,
        *,
        runs_source: bool = False,
    ) -> str:
        """Run the command and return its log, or raise `BuildFailure`.

        A run that the host spoilt is repeated. With `runs_source` the command is the program's own
        code, which can fake the signs of a host's fault.
        """
        if self.core is not None:
            spec = replace(spec, cores=(self.core,))
        for tries_left in reversed(range(_TRIES)):
            started = monotonic()
            with StallDetector() as stalls, self.sandbox.start(spec) as container:
                output = self._read(container)
                facts = container.wait()
                log = readable(output, self.limits.log_bytes)
                if not self._used_too_much(facts, len(output)):
                    if self._was_stalled(facts, stalls.any_since(started), runs_source):
                        spec = spec.with_wall_limit(2 * spec.limits.wall_ms + _MORE_WALL_MS_PER_TRY)
                        continue
                    # Only the host can kill a compiler. Any other kill may be faked, so it earns a
                    # repeat, and counts as the program's doing if it happens every time.
                    killed = facts.stopped is None and facts.signal == signal.SIGKILL
                    if (killed and not runs_source) or (tries_left and _was_killed(facts, log)):
                        continue
                limit = self._limit_passed(facts, len(output), log)
                if self.limits.transcript:
                    log = self._transcript(spec, log, facts)
                if limit:
                    raise self._failure_at(limit, log)
                if facts.exit_code != 0:
                    unsure = facts.exit_code is None or _was_killed(facts, log)
                    raise BuildFailure(complaint, log, at_limit=unsure)
                try:
                    if products:
                        container.collect(products)
                except CollectionTooLarge:
                    raise self._failure_at(_Limit.PRODUCT_SIZE, log) from None
                return log
        raise HostError("host_stalled", f"this machine stalled or killed a build {_TRIES} times")

    def _read(self, container: Container) -> bytes:
        """Return standard output followed by standard error.

        Kill the command if they pass the limit.
        """
        streams = {container.stdout: bytearray(), container.stderr: bytearray()}
        still_open = {*streams, container.ended}
        with selectors.DefaultSelector() as selector:
            for descriptor in still_open:
                selector.register(descriptor, selectors.EVENT_READ)
            if self.interrupt:
                selector.register(self.interrupt, selectors.EVENT_READ)
            while still_open:
                ready = selector.select()
                if self.interrupt:
                    self.interrupt.check()
                for key, _ in ready:
                    if key.fd in streams and (chunk := os.read(key.fd, 64 * KIB)):
                        streams[key.fd] += chunk
                    else:
                        selector.unregister(key.fd)
                        still_open.remove(key.fd)
                if sum(map(len, streams.values())) > self.limits.log_bytes:
                    container.kill()
                    break
        return b"".join(streams.values())

    def _transcript(self, spec: RunSpec, log: str, facts: RunFacts) -> str:
        ending = f"Exit code: {128 + facts.signal if facts.signal else facts.exit_code}"
        if facts.stopped is Stop.WALL_LIMIT or facts.cpu_ms > self.limits.time_ms:
            ending = f"Timed out after {self.limits.time_ms}ms."
        lines = (f"$ {shlex.join(spec.argv)}", log.rstrip("\n"), ending)
        return "".join(f"{line}\n" for line in lines if line)

    def _used_too_much(self, facts: RunFacts, log_bytes: int) -> bool:
        too_long = facts.cpu_ms > self.limits.time_ms or log_bytes > self.limits.log_bytes
        return facts.out_of_memory or too_long

    def _was_stalled(self, facts: RunFacts, judge_stalled: bool, runs_source: bool) -> bool:
        if facts.stopped is not Stop.WALL_LIMIT:
            return False
        # `stalled_ms` misses waits for a disk, and the waits of processes that have ended. But a
        # source can hold up a compiler only by putting it to sleep for good or by filling its
        # memory. So a compiler that was still at work, with memory to spare, was held up by the
        # host.
        has_room = (facts.memory_bytes or 0) < _THRASHING_SHARE * self.limits.memory_bytes
        held_up = facts.at_work and has_room and not runs_source
        return held_up or judge_stalled or facts.wall_ms - facts.stalled_ms <= self.limits.time_ms

    def _limit_passed(self, facts: RunFacts, log_bytes: int, log: str) -> _Limit | None:
        failed = facts.exit_code != 0
        if log_bytes > self.limits.log_bytes:
            return _Limit.LOG
        if failed and (facts.out_of_memory or _HEAP_FULL.search(log)):
            return _Limit.MEMORY
        if facts.stopped or facts.cpu_ms > self.limits.time_ms:
            return _Limit.TIME
        if failed and _SCRATCH_FULL.search(log):
            return _Limit.PRODUCT_SIZE
        return None

    def _failure_at(self, limit: _Limit, log: str) -> BuildFailure:
        amount = {
            _Limit.LOG: size_in_words(self.limits.log_bytes),
            _Limit.MEMORY: size_in_words(self.limits.memory_bytes),
            _Limit.TIME: f"{self.limits.time_ms / 1000:g} s",
            _Limit.PRODUCT_SIZE: size_in_words(self.limits.product_bytes),
        }[limit]
        detail = f"the build passed its {limit} limit of {amount}"
        return BuildFailure(detail, log, at_limit=True, timed_out=limit is _Limit.TIME)


def _was_killed(facts: RunFacts, log: str) -> bool:
    """Return whether the command, or a child of it such as the assembler, was killed."""
    if facts.stopped or facts.exit_code == 0:
        return False
    told_by_a_shell = facts.exit_code == 128 + signal.SIGKILL
    return facts.signal == signal.SIGKILL or told_by_a_shell or bool(_CHILD_KILLED.search(log))
