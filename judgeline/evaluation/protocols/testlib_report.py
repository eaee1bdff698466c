"""testlib's protocol, for a program that is built on `testlib.h` itself.

Given a report file, such a program writes its result there. Unlike on stderr, neither debug output
nor a quote of the solution can then pass for a score.

Under `-appes` the report is XML, which holds the n of `_pc(n)`, but testlib fails on points that
`quitp` did not give. A plain report holds only the message, which begins with any points.
"""

import html
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from judgeline.evaluation.case import Case
from judgeline.evaluation.protocols import testlib
from judgeline.evaluation.protocols.call import (
    CallSpec,
    JuryDialect,
    JuryReport,
    ProtocolError,
    score_in,
)
from judgeline.evaluation.verdict import Judgement
from judgeline.files.blobs import BlobFolder
from judgeline.model.base import MIB
from judgeline.model.evaluation import JuryProgram
from judgeline.model.program import Program

_REPORT_PIPE = "/answers/report"
_SEARCHED_BYTES = MIB
_SHOWN_DEBUG_BYTES = 2000
"""Debug output is shown before the result, and must leave room for it."""

_IN_EVERY_HEADER_SINCE_2013 = rb"<result outcome = \"%s\" points = "
_REGISTERS = re.compile(rb"registerTestlibCmd|registerInteraction")
_COUNTS_ARGUMENTS = re.compile(rb"\bargc\s*(?:[=!]=|>)|[=!]=\s*argc\b")
_GIVES_PARTIAL_SCORES = re.compile(rb"\b_pc\b|\b_partially\b")
_GIVES_POINTS_WITHOUT_QUITP = re.compile(rb"\bquitpi\b|\b_points\b")

# An XML parser would refuse a message that was cut short, or that quotes bytes at random.
_XML_REPORT = re.compile(
    rb'<\?xml[^>]*><result outcome = "[^"]*"'
    rb'(?: pctype = "(?P<partial>\d+)"| points = "(?P<points>[^"]*)")?>(?P<message>[^<]*)'
)
_POINTS_IN_PLAIN_REPORT = re.compile(
    rb"(?:message length exceeds \d+, the message is truncated: )?(?:points_info=)?(\S*)"
)
_AFTER_A_REPORT = b"\nSee file to check exit message\n"


@lru_cache(maxsize=256)
def dialect_for(program: Program, blobs: BlobFolder) -> JuryDialect:
    """Choose by a program's source whether to ask it for a report, and for which kind."""
    header = source = b""
    for file in program.files:
        text = blobs.read(file.blob, _SEARCHED_BYTES)
        if PurePosixPath(file.name).name == "testlib.h":
            header = text
        else:
            source += text
    uses_testlib = _IN_EVERY_HEADER_SINCE_2013 in header and _REGISTERS.search(source)
    if not uses_testlib or _COUNTS_ARGUMENTS.search(source):
        may_be_partial = _GIVES_PARTIAL_SCORES.search(source) or b"partially" in source
        return testlib if may_be_partial else testlib.WithoutPartialScores()
    if not _GIVES_POINTS_WITHOUT_QUITP.search(source):
        return ReportDialect(is_xml=True)
    return testlib if _GIVES_PARTIAL_SCORES.search(source) else ReportDialect(is_xml=False)


@dataclass(frozen=True)
class ReportDialect:
    is_xml: bool

    def checker_call(self, case: Case, output: Path) -> CallSpec:
        return self._with_report(testlib.checker_call(case, output))

    def interactor_call(self, case: Case) -> CallSpec:
        return self._with_report(testlib.interactor_call(case))

    def decide(self, report: JuryReport, jury: JuryProgram) -> Judgement:
        exit_code, text = report.exit_code, report.decision_text
        partial = points = None
        if self.is_xml and (found := _XML_REPORT.match(text)):
            partial, points = found["partial"], found["points"]
            text = html.unescape(found["message"].decode(errors="replace")).encode()
        elif self.is_xml or not (text or report.stderr.endswith(_AFTER_A_REPORT)):
            # The program ended by itself, or its testlib was built to ignore the report file.
            return testlib.decide(report, jury)
        elif exit_code == testlib.POINTS and (found := _POINTS_IN_PLAIN_REPORT.match(text)):
            points = found[1]
        words = (
            b"partially correct (%b) " % partial if partial else testlib.WORDS.get(exit_code, b"")
        )
        said = report.stderr.removesuffix(_AFTER_A_REPORT)[-_SHOWN_DEBUG_BYTES:] + words + text
        try:
            score = testlib.GivenScore(
                points=None if points is None else score_in(points),
                partial=int(partial) if partial else None,
            )
            return testlib.judgement_of(exit_code, score, said, jury)
        except ProtocolError as mistake:
            raise ProtocolError(str(mistake), said) from mistake

    def _with_report(self, call: CallSpec) -> CallSpec:
        arguments = (*call.arguments, _REPORT_PIPE, *["-appes"] * self.is_xml)
        return replace(call, arguments=arguments, decision_pipe=_REPORT_PIPE)
