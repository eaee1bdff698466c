"""The sentences of a result's `detail`. They give a test's ordinal, never its name."""

from judgeline.model.result import Result, TestResult
from judgeline.model.verdict import Verdict

_MAX_QUOTED_CHARACTERS = 300


def in_words(verdict: str) -> str:
    return verdict.replace("_", " ")


def number(score: float) -> str:
    return f"{score:.10g}"


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_QUOTED_CHARACTERS else line[:_MAX_QUOTED_CHARACTERS] + "…"


def headline(result: Result) -> str:
    """Return a sentence that says no more than the verdict and the score do."""
    if result.verdict == Verdict.PARTIAL and result.score is not None:
        out_of = "" if result.max_score is None else f" of {number(result.max_score)}"
        return f"Scored {number(result.score)}{out_of}."
    return f"{in_words(result.verdict or result.status).capitalize()}."


def all_passed(test_count: int) -> str:
    return "The test passed." if test_count == 1 else f"All {test_count} tests passed."


def describe(result: Result, test: TestResult) -> str:
    """Describe a result.

    `test` is the one to mention, with only the fields that the reader may see.
    """
    if test.passed:
        sentence = f"Test {test.ordinal} earned part of its points."
    else:
        sentence = f"Test {test.ordinal} failed"
        if result.verdict == Verdict.ACCEPTED:
            sentence += ", which does not change the verdict"
        sentence += f": {in_words(test.verdict)}." if test.verdict else "."
    lead = headline(result) if result.verdict == Verdict.PARTIAL else ""
    return " ".join(filter(None, (lead, sentence, one_line(test.message or ""))))
