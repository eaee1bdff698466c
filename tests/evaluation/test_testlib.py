"""Reading testlib's results. The exit codes and words are those that version 0.9.45 gives."""

import pytest

from judgeline.evaluation.protocols.call import JuryReport, ProtocolError
from judgeline.evaluation.protocols.testlib import decide
from judgeline.model.evaluation import JuryProgram, JuryProtocol
from tests.support.building import program_of

DEBUG = {"none": "", "lines": "n = 5\nok so far\n", "open line": "3 1 4 "}


@pytest.fixture
def read(blobs):
    def read(exit_code, stderr, **fields):
        program = program_of(blobs, "cpp17-gcc", "")
        jury = JuryProgram(program=program, protocol=JuryProtocol.TESTLIB, **fields)
        decision = decide(JuryReport(exit_code, b"", False, stderr.encode(), None), jury)
        return decision.accepted, decision.points, decision.fraction

    return read


@pytest.mark.parametrize("debug", DEBUG.values(), ids=DEBUG)
@pytest.mark.parametrize(
    ("exit_code", "words", "meaning"),
    [
        (0, "ok fine", (True, None, None)),
        (1, "wrong answer 3 != 4", (False, None, None)),
        (2, "wrong output format Extra information in the output file", (False, None, None)),
        (0, "partially correct (0) nothing", (False, None, 0)),
        (1, "partially correct (1) little", (True, None, 0.01)),
        (3, "partially correct (3) little", (True, None, 0.03)),
        (7, "partially correct (7) little", (True, None, 0.07)),
        (50, "partially correct (50) half", (True, None, 0.5)),
        (50, "partially correct (0) built with TESTSYS", (False, None, 0)),
        (100, "partially correct (100) ", (True, None, 1)),
        (7, "points 2.5 for 5 of 20", (True, 2.5, None)),
        (7, "points 2 you printed 'points 100'", (True, 2, None)),
        (7, "points 2.5E1 counting points ... done", (True, 25, None)),
        (7, "points 2 you printed 'x\rpoints 100'", (True, 2, None)),
        (2, "wrong answer found 'partially correct (2)'", (False, None, None)),
        (7, "points 0.0", (False, 0, None)),
        (7, "points points_info=12.5 from quitpi", (True, 12.5, None)),
    ],
)
def test_debug_output_never_changes_a_result(read, debug, exit_code, words, meaning):
    assert read(exit_code, f"{debug}{words}\n") == meaning


@pytest.mark.parametrize(
    "stderr",
    [
        "wrong answer 1st lines differ - expected: '3', found: 'partially correct (1) '\n",
        "partially correct (1) \nwrong answer not a number\n",
    ],
)
def test_a_quoted_submission_cannot_pass_for_a_partial_score(read, stderr):
    assert read(1, stderr) == (False, None, None)


def test_a_partial_score_is_a_share_of_the_checkers_own_scale(read):
    assert read(150, "partially correct (150) \n", full_partial_score=200) == (True, None, 0.75)
    with pytest.raises(ProtocolError, match=r"_pc\(150\), but full marks are 100"):
        read(150, "partially correct (150) \n")


@pytest.mark.parametrize("debug", DEBUG.values(), ids=DEBUG)
@pytest.mark.parametrize(
    ("exit_code", "stderr"),
    [
        (7, "points 2 you printed:\npoints 100\n"),
        (7, "points 100 points 2 after an echo\n"),
        (7, "partially correct (7) you printed points 100\n"),
        (7, "points 2 you printed 'partially correct (7)'\n"),
        (60, "partially correct (10) you printed 'partially correct (60)'\n"),
        (10, "partially correct (10) you printed 'partially correct (216)'\n"),
        (60, "partially correct (60)partially correct (10) after an echo\n"),
    ],
)
def test_neither_of_two_scores_on_stderr_is_believed(read, debug, exit_code, stderr):
    with pytest.raises(ProtocolError, match="two different scores"):
        read(exit_code, debug + stderr)


@pytest.mark.parametrize("score", ["nan", "-nan", "inf", "NaN", "Infinity", "1,5"])
def test_a_quoted_score_does_not_replace_one_that_is_not_finite(read, score):
    with pytest.raises(ProtocolError, match="not a finite number"):
        read(7, f"points {score} you printed points 100\n")


def test_debug_output_may_repeat_the_score(read):
    assert read(7, "total points 5\npoints 5.0 good\n") == (True, 5, None)


def test_points_info_that_is_no_number_is_named(read):
    with pytest.raises(ProtocolError, match="quitpi"):
        read(7, "points points_info=pa=1.5,ja=2 d=0.5\n")
