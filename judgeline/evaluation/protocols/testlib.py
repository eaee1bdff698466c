"""testlib's protocol.

The program gets the input, the output and the answer as files. Its exit code is the decision, and
its message goes to stderr.
"""

import re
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

_OK, _POINTS = 0, 7
# These mean a wrong answer, a presentation error, extra output and an early end of file.
_REFUSALS = (1, 2, 4, 8)
_POINTS_WORDS = re.compile(rb"points (?:points_info=)?([-+.\d]\S*)")
_PARTIALLY_CORRECT = re.compile(rb"partially correct \(([0-9]{1,9})\)")
_OWN_WORDS = {
    **dict.fromkeys(_REFUSALS, re.compile(rb"wrong answer |wrong output format |unexpected eof ")),
    3: re.compile(rb"FAIL "),
    _POINTS: _POINTS_WORDS,
}
"""What testlib prints when an exit code has its usual meaning."""


def checker_call(case: Case, output: Path) -> CallSpec:
    given, answer = case.data_files(".a")
    files = (given, Mount(output, f"/answers/{case.file_stem}.out"), answer)
    return CallSpec((*(file.inside for file in files), *case.test.jury_arguments), files)


def interactor_call(case: Case) -> CallSpec:
    given, answer = files = case.data_files(".a")
    arguments = (given.inside, f"{FEEDBACK}/{INTERACTOR_OUTPUT}", answer.inside)
    return CallSpec((*arguments, *case.test.jury_arguments), files, leaves_files=True)


def decide(report: JuryReport, jury: JuryProgram) -> Judgement:
    points = fraction = None
    if (partial := _partial_score(report)) is not None:
        if partial > jury.full_partial_score:
            raise ProtocolError(
                f"gave _pc({partial}), but full marks are {jury.full_partial_score}"
            )
        fraction = partial / jury.full_partial_score
    elif report.exit_code == _POINTS:
        score = _points_in(report.stderr)
        if jury.points_are_fractions:
            fraction = score / jury.full_points
        else:
            points = score
    elif report.exit_code not in (_OK, *_REFUSALS):
        raise ProtocolError(f"ended with exit code {report.exit_code}")
    score_given = fraction if points is None else points
    said = message_in(report.stderr)
    return Judgement(
        accepted=report.exit_code == _OK if score_given is None else score_given != 0,
        points=points,
        fraction=fraction,
        visible_message=said,
        jury_message=said,
    )


def _partial_score(report: JuryReport) -> int | None:
    """Return the n of `_pc(n)`, or None if the program gave no partial score.

    `_pc(n)` exits with n, or 50 + n, so only its message tells it from the other exit codes. Debug
    output may stand before that message, and both may quote the solution. So if the exit code's
    usual message appears too, the usual meaning wins. Of two scores that fit the code, the lower
    one counts.
    """
    own_words = _OWN_WORDS.get(report.exit_code)
    if own_words and own_words.search(report.stderr):
        return None
    scores = map(int, _PARTIALLY_CORRECT.findall(report.stderr))
    return min((n for n in scores if (report.exit_code - n) % 256 in (0, 50)), default=None)


def _points_in(stderr: bytes) -> float:
    """Read the points from the last line that has any, since testlib prints its result last.

    Its message may go on with lines that are quoted from the solution. So an earlier line that
    begins with other points may be the real result, and then neither is believed.
    """
    # A carriage return ends no line here, since one that is quoted from the solution may hold it.
    lines = stderr.split(b"\n")
    found = next(filter(None, map(_POINTS_WORDS.search, reversed(lines))), None)
    if not found and b"points_info=" in stderr:
        raise ProtocolError("gave quitpi something other than a number of points")
    if found and {each[1] for each in map(_POINTS_WORDS.match, lines) if each} - {found[1]}:
        raise ProtocolError("wrote different points on two lines of stderr")
    return score_in(found[1] if found else b"")
