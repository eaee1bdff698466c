"""Small problems made in memory, and a judge for them that runs nothing."""

from judgeline.model.base import MIB
from judgeline.model.evaluation import Compare, JuryProgram, JuryProtocol, Tokens
from judgeline.model.files import Blob, File
from judgeline.model.groups import Grader, Group
from judgeline.model.limits import Limits
from judgeline.model.outcome import TestOutcome
from judgeline.model.problem import Problem, Test
from judgeline.model.program import Program
from judgeline.model.verdict import Verdict
from judgeline.scoring.advance import advance

AC, WA, TLE, RTE = (
    Verdict.ACCEPTED,
    Verdict.WRONG_ANSWER,
    Verdict.TIME_LIMIT,
    Verdict.RUNTIME_ERROR,
)
SOME_BLOB = Blob(sha256="0" * 64, size_bytes=1)
JURY = JuryProgram(
    program=Program(language="python3", files=(File(name="jury.py", blob=SOME_BLOB),)),
    protocol=JuryProtocol.KATTIS,
)
GRADER = Grader(program=JURY)


def group(name, *children, max_score=None, **rules):
    return Group(name=name, children=children, max_score=max_score, **rules)


def problem_of(root, *tests, **fields):
    """Each of `tests` is a dict of a test's fields. Those not given are plain."""
    count = len(list(root.ordinals()))
    tests = [*tests, *[{}] * (count - len(tests))]
    defaults = {
        "evaluation": Compare(rule=Tokens()),
        "limits": Limits(time_ms=1000, memory_bytes=64 * MIB),
    }
    return Problem(
        tests=[Test(**{"name": f"case{n}"} | test) for n, test in enumerate(tests, start=1)],
        scoring=root,
        **defaults | fields,
    )


def outcomes_of(*endings):
    """By ordinal. An ending is a verdict, a dict of an outcome's fields, or None for not yet."""
    fields = [each if isinstance(each, dict | None) else {"verdict": each} for each in endings]
    return {
        key: TestOutcome(key=key, **{"verdict": AC} | each)
        for key, each in enumerate(fields, start=1)
        if each is not None
    }


def result_of(problem, *endings):
    return advance(problem, outcomes_of(*endings)).result
