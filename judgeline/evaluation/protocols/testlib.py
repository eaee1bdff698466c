"""testlib's protocol.

The program gets the input, the output and the answer as files. Its exit code is the decision, and
its score and its message go to stderr, after any debug output. A program that can write a report
file is read by `testlib_report` instead.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from judgeline.evaluation.case import Case
from judgeline.evaluation.protocols.call import (
    FEEDBACK,
    CallSpec,
    JuryReport,
    ProtocolError,
    message_in,
    score_in,
)
from judgeline.evaluation.verdict import Judgement
from judgeline.model.evaluation import JuryProgram
from judgeline.sandbox.interface import Mount

INTERACTOR_OUTPUT = "output"
"""The file in the feedback folder that an interactor writes for the checker."""

_OK, _FAIL, POINTS = 0, 3, 7
_REFUSALS = (1, 2, 4, 8)
WORDS = {
    _OK: b"ok ",
    1: b"wrong answer ",
    2: b"wrong output format ",
    _FAIL: b"FAIL ",
    4: b"wrong output format ",
    POINTS: b"points ",
    8: b"unexpected eof ",
}
"""What testlib prints before the message, when an exit code has its usual meaning."""

# A score that is not finite must be seen too, or a quoted one would pass for the only score.
_NUMBER = rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)"
_POINTS_WORDS = re.compile(rb"points (?:points_info=)?((?i:%b))(?!\S)" % _NUMBER)
_POINTS_LINE = re.compile(rb"(?m)^points (?:points_info=)?([-+.]?\d\S*)")
"""This also sees a malformed score, such as `1,5`."""
_PARTIALLY_CORRECT = re.compile(rb"partially correct \(([0-9]{1,9})\)")


@dataclass(frozen=True)
class GivenScore:
    """What a program said beside its exit code. At most one field is set."""

    points: float | None = None
    partial: int | None = None
    """The n of `_pc(n)`."""


def checker_call(case: Case, output: Path) -> CallSpec:
    given, answer = case.data_files(".a")
    files = (given, Mount(output, f"/answers/{case.file_stem}.out"), answer)
    return CallSpec(tuple(file.inside for file in files), files)


def interactor_call(case: Case) -> CallSpec:
    given, answer = files = case.data_files(".a")
    arguments = (given.inside, f"{FEEDBACK}/{INTERACTOR_OUTPUT}", answer.inside)
    return CallSpec(arguments, files, leaves_files=True)


def decide(report: JuryReport, jury: JuryProgram) -> Judgement:
    score = _score_on_stderr(report.exit_code, report.stderr)
    return judgement_of(report.exit_code, score, report.stderr, jury)


@dataclass(frozen=True)
class WithoutPartialScores:
    """A program that knows no `_pc` may refuse in any words, even in a quote of `_pc`'s."""

    checker_call = staticmethod(checker_call)
    interactor_call = staticmethod(interactor_call)

    def decide(self, report: JuryReport, jury: JuryProgram) -> Judgement:
        if report.exit_code in _REFUSALS:
            return judgement_of(report.exit_code, GivenScore(), report.stderr, jury)
        return decide(report, jury)


def judgement_of(exit_code: int, score: GivenScore, said: bytes, jury: JuryProgram) -> Judgement:
    points, fraction = score.points, None
    if score.partial is not None:
        if score.partial > jury.full_partial_score:
            raise ProtocolError(
                f"gave _pc({score.partial}), but full marks are {jury.full_partial_score}"
            )
        fraction = score.partial / jury.full_partial_score
    elif points is None and exit_code not in (_OK, *_REFUSALS):
        raise ProtocolError(f"ended with exit code {exit_code}")
    elif points is not None and jury.points_are_fractions:
        fraction = points / jury.full_points
        points = None
    score_given = fraction if points is None else points
    message = message_in(said)
    return Judgement(
        accepted=exit_code == _OK if score_given is None else score_given != 0,
        points=points,
        fraction=fraction,
        visible_message=message,
        jury_message=message,
    )


def _score_on_stderr(exit_code: int, stderr: bytes) -> GivenScore:
    """Return the only score on stderr that fits the exit code.

    Debug output may stand before the result and a message after it, and both may quote the
    solution. So nothing tells which of two scores is the real one, and then neither is believed.
    `_pc(n)` exits with n, or 50 + n, so only its words tell it from the other exit codes.
    """
    alike = _REFUSALS if exit_code in _REFUSALS else (_FAIL,)
    if exit_code in alike and any(WORDS[code] in stderr for code in alike):
        return GivenScore()
    partials = map(int, _PARTIALLY_CORRECT.findall(stderr))
    scores = {GivenScore(partial=n) for n in partials if (exit_code - n) % 256 in (0, 50)}
    if exit_code == POINTS:
        written = (*_POINTS_WORDS.findall(stderr), *_POINTS_LINE.findall(stderr))
        scores |= {GivenScore(points=score_in(each)) for each in written}
        if not scores and b"points_info=" in stderr:
            raise ProtocolError("gave quitpi something other than a number of points")
        if not scores:
            raise ProtocolError("gave a score that is not a finite number")
    if len(scores) > 1:
        raise ProtocolError("wrote two different scores to stderr")
    return next(iter(scores), GivenScore())
