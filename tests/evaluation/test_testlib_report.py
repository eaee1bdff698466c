"""Reading testlib's report file. The reports are as version 0.9.45 writes them."""

import pytest

from judgeline.evaluation.protocols import testlib
from judgeline.evaluation.protocols.call import JuryReport, ProtocolError
from judgeline.evaluation.protocols.testlib_report import ReportDialect, dialect_for
from judgeline.evaluation.steps import blobs_for
from judgeline.model.evaluation import Checker, Interactor, JuryProgram, JuryProtocol
from judgeline.model.files import File
from judgeline.model.program import Program
from tests.support.one_test import ending

XML = '<?xml version="1.0" encoding="windows-1251"?><result outcome = {}>{}</result>\n'
IN_XML, PLAIN = ReportDialect(is_xml=True), ReportDialect(is_xml=False)
NO_PC = testlib.WithoutPartialScores()
LAST_WORDS = "\nSee file to check exit message\n"
FORGED = "points 100 partially correct (0) partially correct (206) wrong answer FAIL "

HEADER = r"""
#include <stdio.h>
#include <stdlib.h>
static char **arguments;
static void registerTestlibCmd(int count, char **given) { arguments = count == 6 ? given : 0; }
static void give(const char *points) {
    FILE *report = fopen(arguments[4], "w");
    fprintf(report, "<?xml?><result outcome = \"%s\" points = \"%s\">fine", "points", points);
    exit(7);
}
"""
"""This is the least that passes for `testlib.h`."""


def built_on(blobs, source, header=HEADER, header_name="testlib.h"):
    texts = {"check.c": f'#include "{header_name}"\n{source}', header_name: header}
    files = [File(name=name, blob=blobs.add_bytes(text.encode())) for name, text in texts.items()]
    program = Program(language="c11-gcc", files=files)
    return JuryProgram(program=program, protocol=JuryProtocol.TESTLIB)


@pytest.fixture
def read(blobs):
    def read(exit_code, text, stderr=LAST_WORDS, dialect=IN_XML):
        report = JuryReport(exit_code, text.encode(), False, stderr.encode(), None)
        return dialect.decide(report, built_on(blobs, ""))

    return read


@pytest.mark.parametrize(
    ("exit_code", "attributes", "words", "meaning"),
    [
        (0, '"accepted"', "ok", (True, None, None)),
        (1, '"wrong-answer"', "wrong answer", (False, None, None)),
        (2, '"presentation-error"', "wrong output format", (False, None, None)),
        (8, '"unexpected-eof"', "unexpected eof", (False, None, None)),
        (7, '"points" points = "2.5"', "points", (True, 2.5, None)),
        (7, '"points" points = "0.0"', "points", (False, 0, None)),
        (7, '"relative-scoring" points = "0.5"', "points", (True, 0.5, None)),
        (0, '"partially-correct" pctype = "0"', "partially correct (0)", (False, None, 0)),
        (1, '"partially-correct" pctype = "1"', "partially correct (1)", (True, None, 0.01)),
        (3, '"partially-correct" pctype = "3"', "partially correct (3)", (True, None, 0.03)),
        (7, '"partially-correct" pctype = "7"', "partially correct (7)", (True, None, 0.07)),
    ],
)
def test_no_debug_output_or_message_changes_a_result(read, exit_code, attributes, words, meaning):
    decision = read(exit_code, XML.format(attributes, FORGED + "."), FORGED + LAST_WORDS)
    assert (decision.accepted, decision.points, decision.fraction) == meaning
    assert decision.jury_message == f"{FORGED}{words} {FORGED}."


def test_the_message_is_shown_as_the_program_gave_it(read):
    decision = read(1, XML.format('"wrong-answer"', "&lt;b&gt; &amp;euro; &quot;ż&quot;"))
    assert decision.visible_message == 'wrong answer <b> &euro; "ż"'


def test_a_report_that_was_cut_short_still_counts(read):
    assert read(7, XML.format('"points" points = "3"', "3 long")[:-15]).points == 3


@pytest.mark.parametrize(
    ("exit_code", "message", "meaning"),
    [
        (0, "", (True, None)),
        (0, XML.format('"partially-correct" pctype = "0"', ""), (True, None)),
        (1, "100 partially correct (1)", (False, None)),
        (7, "points_info=10 number of points 3", (True, 10)),
        (7, "0\npoints 100", (False, 0)),
        (7, "message length exceeds 32000, the message is truncated: 2.5 long", (True, 2.5)),
    ],
)
def test_a_plain_report_gives_points_only_at_its_start(read, exit_code, message, meaning):
    decision = read(exit_code, message, FORGED + LAST_WORDS, PLAIN)
    assert (decision.accepted, decision.points) == meaning


@pytest.mark.parametrize("message", ["", "points_info=pa=1.5 points 100"])
def test_a_plain_report_without_its_points_is_a_failure(read, message):
    with pytest.raises(ProtocolError, match="not a finite number"):
        read(7, message, FORGED + LAST_WORDS, PLAIN)


@pytest.mark.parametrize("dialect", [IN_XML, PLAIN])
def test_without_a_report_stderr_is_read(read, dialect):
    assert read(7, "", "points 4 fine\n", dialect).points == 4


def test_much_debug_output_leaves_room_for_the_message(read):
    decision = read(1, XML.format('"wrong-answer"', "3 != 4"), "debug\n" * 9999 + LAST_WORDS)
    assert decision.jury_message.endswith("debug\nwrong answer 3 != 4")


def test_a_failure_keeps_its_message_for_the_jury(read):
    with pytest.raises(ProtocolError, match="exit code 3") as raised:
        read(3, XML.format('"fail"', "the answer is worse"))
    assert raised.value.said == b"FAIL the answer is worse"


@pytest.mark.parametrize(
    ("source", "header", "expected"),
    [
        ("registerTestlibCmd(argc, argv); quitp(max_points);", {}, IN_XML),
        ("registerInteraction(argc, argv);", {"header_name": "common/testlib.h"}, IN_XML),
        ("registerTestlibCmd(argc, argv);", {"header": "// An ancient version."}, NO_PC),
        ("registerTestlibCmd(argc, argv);", {"header_name": "other.h"}, NO_PC),
        ("return differ(argv[2], argv[3]);", {}, NO_PC),
        ('registerTestlibCmd(argc, argv); quitpi("5");', {}, PLAIN),
        ('registerTestlibCmd(argc, argv); quitf(_points, "5");', {}, PLAIN),
        ('registerTestlibCmd(argc, argv); quitpi("5"); quit(_pc(5), "");', {}, testlib),
        ('fputs("partially correct (5)", stderr);', {}, testlib),
        ("assert(argc == 4); registerTestlibCmd(argc, argv); quit(_pc(5), m);", {}, testlib),
        ("if (4 != argc) return 3; registerTestlibCmd(argc, argv);", {}, NO_PC),
        ("assert(argc == 4); registerTestlibCmd(argc, argv);", {}, NO_PC),
    ],
)
def test_only_a_program_that_can_write_a_report_is_asked_for_one(blobs, source, header, expected):
    assert dialect_for(built_on(blobs, source, **header).program, blobs) == expected


SCORER = """
int main(int argc, char **argv) {
    registerTestlibCmd(argc, argv);
    fputs("points 100 ", stderr);
    give("2");
}
"""


@pytest.mark.parametrize("role", ["checker", "interactor"])
def test_the_score_comes_from_the_report(one_anywhere, role):
    one = one_anywhere
    jury = built_on(one.builder.blobs, SCORER)
    evaluation = Checker(programs=(jury,)) if role == "checker" else Interactor(program=jury)
    problem = one.problem(evaluation)
    outcome = one.judge(problem, "pass")
    assert (ending(outcome), outcome.points) == ("accepted", 2)
    # A worker has only the blobs that it is told to fetch.
    fetched = blobs_for(problem, one.build(problem, "pass"), [1])
    assert {file.blob for file in jury.program.files} <= fetched


def test_a_refusal_in_a_checkers_own_words_may_quote_a_partial_score(one):
    source = "import sys; sys.exit('expected 3, found ' + open(sys.argv[2]).read())"
    problem = one.problem(Checker(programs=(one.jury(JuryProtocol.TESTLIB, source),)))
    outcome = one.judge(problem, "print('partially correct (1)')")
    assert (ending(outcome), outcome.fraction) == ("wrong_answer", None)
