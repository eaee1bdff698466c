"""Input, output and answer as files; the decision in the exit code, and its words on stderr."""

import re
from pathlib import Path

from judgeline.evaluation.attempt import Decision
from judgeline.evaluation.case import Case
from judgeline.evaluation.protocols.call import (
    FEEDBACK,
    Breach,
    Call,
    Report,
    data_files,
    file_stem,
    message_in,
    score_in,
)
from judgeline.model.evaluation import JuryProgram
from judgeline.sandbox.interface import Mount

INTERACTOR_OUTPUT = "output"
"""The file in the feedback folder that an interactor writes for the checker."""

_OK, _POINTS = 0, 7
_REFUSALS = (1, 2, 4, 8)  # Wrong answer, presentation error, leftovers, early end of file.
_POINTS_LINE = re.compile(rb"^points (\S+)", re.MULTILINE)
_PARTIALLY_CORRECT = re.compile(rb"partially correct \((100|[0-9]{1,2})\)")


def checker_call(case: Case, output: Path) -> Call:
    given, answer = data_files(case, ".a")
    files = (given, Mount(output, f"/answers/{file_stem(case)}.out"), answer)
    return Call((*(file.inside for file in files), *case.test.jury_arguments), files)


def interactor_call(case: Case) -> Call:
    given, answer = files = data_files(case, ".a")
    arguments = (given.inside, f"{FEEDBACK}/{INTERACTOR_OUTPUT}", answer.inside)
    return Call((*arguments, *case.test.jury_arguments), files, leaves_files=True)


def decide(report: Report, jury: JuryProgram) -> Decision:
    points = fraction = None
    # `_pc(n)` exits with n, or 50 + n, so only its words tell it from the other codes.
    partly = _PARTIALLY_CORRECT.match(report.stderr)
    if partly and report.exit_code - int(partly[1]) in (0, 50):
        fraction = int(partly[1]) / 100
    elif report.exit_code == _POINTS:
        lines = _POINTS_LINE.findall(report.stderr)
        score = score_in(lines[-1] if lines else b"")
        if jury.points_are_fractions:
            fraction = score / jury.full_points
        else:
            points = score
    elif report.exit_code not in (_OK, *_REFUSALS):
        raise Breach(f"ended with exit code {report.exit_code}")
    score_given = fraction if points is None else points
    said = message_in(report.stderr)
    return Decision(
        accepted=report.exit_code == _OK if score_given is None else score_given != 0,
        points=points,
        fraction=fraction,
        visible_message=said,
        jury_message=said,
    )
