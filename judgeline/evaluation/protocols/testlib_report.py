"""testlib's protocol, for a program that is built on `testlib.h` itself.

Given a report file and `-appes`, such a program writes its result there as XML. Unlike on stderr,
neither debug output nor a quote of the solution can then pass for a score.
"""

import html
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from judgeline.evaluation.case import Case
from judgeline.evaluation.protocols import testlib
from judgeline.evaluation.protocols.call import CallSpec, JuryReport, ProtocolError, score_in
from judgeline.evaluation.verdict import Judgement
from judgeline.files.blobs import BlobFolder
from judgeline.model.base import MIB
from judgeline.model.evaluation import JuryProgram
from judgeline.model.program import Program

_REPORT_PIPE = "/answers/report"
_SEARCHED_BYTES = MIB

_REPORTS_POINTS = rb"<result outcome = \"%s\" points = "
"""Every `testlib.h` since 2013 holds this text."""
_REGISTERS = re.compile(rb"registerTestlibCmd|registerInteraction")
_NEEDS_STDERR = re.compile(rb"\bquitpi\b|\b_points\b|\bargc\s*[=!<>]")
"""Under `-appes`, testlib fails on points that `quitp` did not give. A program that counts its
arguments may refuse two more."""

# An XML parser would refuse a message that was cut short, or that quotes bytes at random.
_RESULT = re.compile(
    rb'<\?xml[^>]*><result outcome = "(?P<outcome>[^"]*)"'
    rb'(?: pctype = "(?P<partial>\d+)"| points = "(?P<points>[^"]*)")?>(?P<message>[^<]*)'
)
_WORDS = {
    b"accepted": b"ok",
    b"presentation-error": b"wrong output format",
    b"fail": b"FAIL",
    b"relative-scoring": b"points",
}
"""What testlib calls an outcome on stderr, where that is not the outcome's own name."""
_LAST_WORDS_ON_STDERR = b"\nSee file to check exit message\n"


def is_written_by(program: Program, blobs: BlobFolder) -> bool:
    headers: list[bytes] = []
    sources: list[bytes] = []
    for file in program.files:
        is_header = PurePosixPath(file.name).name == "testlib.h"
        (headers if is_header else sources).append(blobs.read(file.blob, _SEARCHED_BYTES))
    return (
        any(_REPORTS_POINTS in header for header in headers)
        and any(map(_REGISTERS.search, sources))
        and not any(map(_NEEDS_STDERR.search, sources))
    )


def checker_call(case: Case, output: Path) -> CallSpec:
    return _with_report(testlib.checker_call(case, output))


def interactor_call(case: Case) -> CallSpec:
    return _with_report(testlib.interactor_call(case))


def decide(report: JuryReport, jury: JuryProgram) -> Judgement:
    if not (result := _RESULT.match(report.decision_text)):
        # The program ended by itself, or its testlib was built to ignore the report file.
        return testlib.decide(report, jury)
    message = html.unescape(result["message"].decode(errors="replace")).encode()
    words = _WORDS.get(result["outcome"]) or result["outcome"].replace(b"-", b" ")
    if result["partial"]:
        words += b" (%b)" % result["partial"]
    said = report.stderr.removesuffix(_LAST_WORDS_ON_STDERR) + words + b" " + message
    try:
        score = testlib.GivenScore(
            points=score_in(result["points"]) if result["points"] else None,
            partial=int(result["partial"]) if result["partial"] else None,
        )
        return testlib.judgement_of(report.exit_code, score, said, jury)
    except ProtocolError as mistake:
        raise ProtocolError(str(mistake), said) from mistake


def _with_report(call: CallSpec) -> CallSpec:
    arguments = (*call.arguments, _REPORT_PIPE, "-appes")
    return replace(call, arguments=arguments, decision_pipe=_REPORT_PIPE)
