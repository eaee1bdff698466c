"""What the protocols share: how a jury program is started, and the report of what it left."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from judgeline.evaluation.case import Case
from judgeline.evaluation.verdict import Judgement
from judgeline.files.text import readable
from judgeline.model.evaluation import JuryProgram
from judgeline.sandbox.interface import SCRATCH, Channel, Mount

FEEDBACK = f"{SCRATCH}/feedback"
"""Where a jury program leaves files for us. They are there again in its next pass."""

MESSAGE_BYTES = 4000


@dataclass(frozen=True)
class CallSpec:
    arguments: tuple[str, ...]
    files: tuple[Mount, ...] = ()
    stdin: Path | None = None
    output_pipe: str | None = None
    """The path of a pipe on which the program reads the solution's output while that is written."""
    decision_pipe: str | None = None
    """The path of a pipe on which the program writes its decision, instead of on stdout."""
    leaves_files: bool = False
    channels: tuple[Channel, ...] = ()
    """The pipes on which a manager talks to the solution's processes."""
    mounts: tuple[Mount, ...] = ()
    """The folders that hold those pipes instead, if they are direct."""


@dataclass(frozen=True)
class JuryReport:
    """What a jury program that kept to its limits left behind."""

    exit_code: int
    decision_text: bytes
    decision_was_cut: bool
    stderr: bytes
    feedback: Path | None


class ProtocolError(Exception):
    """The jury program broke its protocol. Participants see the text, so it must quote nothing."""

    def __init__(self, mistake: str, said: bytes = b"") -> None:
        super().__init__(mistake)
        self.said = said
        """What the program wrote, if a reader could not tell that from its raw streams."""


class JuryDialect(Protocol):
    def checker_call(self, case: Case, output: Path) -> CallSpec: ...

    def interactor_call(self, case: Case) -> CallSpec: ...

    def decide(self, report: JuryReport, jury: JuryProgram) -> Judgement: ...


def message_in(data: bytes) -> str:
    return readable(data.strip(), MESSAGE_BYTES)


def score_in(data: bytes) -> float:
    with suppress(ValueError):
        if math.isfinite(score := float(data)):
            return score
    raise ProtocolError("gave a score that is not a finite number")
