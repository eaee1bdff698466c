"""Comparing a solution's result with what the package expects of it."""

from collections.abc import Iterator, Mapping, Sequence

from judgeline.model.result import Result, TestResult
from judgeline.model.solutions import Expectation
from judgeline.model.verdict import PASSED, Verdict

Tests = Mapping[int, TestResult]
"""The results of the tests that were run, by ordinal."""

_SCORE_TOLERANCE = 1e-6


def unmet_parts(claim: Expectation, result: Result, tests: Tests) -> Iterator[str]:
    """Yield a phrase for each way in which the claim does not hold."""
    if claim.overall and result.verdict not in claim.overall:
        failed = (test for _, test in sorted(tests.items()) if test.verdict != Verdict.ACCEPTED)
        cause = next((test for test in failed if test.verdict == result.verdict), None)
        place = f" (first on test {cause.name})" if cause else ""
        yield f"the verdict is {result.verdict}, not {_either(claim.overall)}{place}"
    if result.verdict in claim.overall and not tests:
        return
    if not tests:
        yield f"no test was run: {result.detail}"
        return
    concerned = _concerned(claim, tests)
    if odd := next((test for test in concerned if not _is_permitted(claim, test)), None):
        yield f"{odd.name} gets {odd.verdict}"
    if not _has_required(claim, concerned):
        yield f"no test gets {_either(claim.required)}"
    if not _has_message(claim, concerned):
        yield f"the validator never says {claim.message!r}"
    yield from _unmet_score(claim, result)


def unsettled(claim: Expectation, tests: Tests, test_count: int) -> list[int]:
    """Return the tests that judging skipped, if the claim cannot be decided without them."""
    concerned = _concerned(claim, tests)
    if not tests or not all(_is_permitted(claim, test) for test in concerned):
        return []
    found = _has_required(claim, concerned) and _has_message(claim, concerned)
    # Judging stops at a failure, and so does checking. But it may never have reached the claim's
    # tests.
    unreached = bool(claim.tests and claim.permitted) and all(test.passed for test in concerned)
    if found and not unreached:
        return []
    return [n for n in claim.tests or range(1, test_count + 1) if n not in tests]


def _concerned(claim: Expectation, tests: Tests) -> list[TestResult]:
    return [tests[n] for n in claim.tests or sorted(tests) if n in tests]


def _verdict(test: TestResult) -> str | None:
    return Verdict.ACCEPTED if test.passed else test.verdict


def _is_permitted(claim: Expectation, test: TestResult) -> bool:
    return not claim.permitted or _verdict(test) in claim.permitted


def _has_required(claim: Expectation, tests: Sequence[TestResult]) -> bool:
    return not claim.required or any(
        _verdict(test) in claim.required or test.verdict in claim.required for test in tests
    )


def _has_message(claim: Expectation, tests: Sequence[TestResult]) -> bool:
    return not claim.message or any(claim.message in (test.jury_message or "") for test in tests)


def _unmet_score(claim: Expectation, result: Result) -> Iterator[str]:
    scores = {group.name: group.score for group in result.groups}
    score = scores.get(claim.group, 0) if claim.group else result.score or 0
    if claim.score:
        least, most = claim.score
        slack = _SCORE_TOLERANCE * max(1, abs(score))
        if not least - slack <= score <= most + slack:
            wanted = f"{least:g}" if least == most else f"{least:g} to {most:g}"
            yield f"{claim.group or 'it'} scores {score:g}, not {wanted}"
    if claim.partial_score:
        if result.max_score is not None and score >= result.max_score:
            yield "it gets the full score"
        elif score == 0 and result.verdict not in PASSED:
            yield "it scores nothing"


def _either(verdicts: Sequence[Verdict]) -> str:
    return " or ".join(verdicts)
