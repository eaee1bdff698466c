"""Trying a JSON problem's checker on the tests' own expected results.

Such a problem names no solutions, so nothing else would show that its checker rejects everybody.
"""

from judgeline.judge import Judge
from judgeline.model.evaluation import Checker
from judgeline.model.package import Package
from judgeline.model.program import Answers
from judgeline.model.submission_spec import AnswersSpec

JSON_TYPES = ("json-tests@1", "function@1")


def try_expected_answers(package: Package, judge: Judge) -> tuple[str, ...]:
    """Return a warning if the checker does not accept some test's `expected`.

    It is no error, because a checker may be given a hint there rather than an answer.
    """
    problem = package.problem
    if package.type not in JSON_TYPES or not isinstance(problem.evaluation, Checker):
        return ()
    answers = {n: t.answer for n, t in enumerate(problem.tests, start=1) if t.answer}
    answers = {n: answer for n, answer in answers.items() if answer.size_bytes}
    if not answers:
        return ()
    # Answers are found by their test's name, which an author may have given twice.
    excerpt = problem.excerpt(list(answers), stop_on_failure=True)
    tests = [test.replace(name=str(n)) for n, test in zip(answers, excerpt.tests, strict=True)]
    result = judge.judge_entry(
        excerpt.replace(tests=tests, takes=AnswersSpec()),
        Answers(by_test_name={str(n): answer for n, answer in answers.items()}),
    )
    if result.verdict is None:
        last_line = (result.private_detail or "").strip().rpartition("\n")[2]
        said = f"{result.detail} {last_line}".strip()
        return (f"The checker could not be tried with the tests' own `expected`. {said}",)
    return tuple(
        f"The checker rejects test {test.name}'s own `expected`. "
        "Its three arguments are texts, not parsed values."
        for test in result.tests
        if not test.passed
    )
