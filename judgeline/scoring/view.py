"""Which parts of a result a participant may see. Whose results they may read is the API's rule.

A program that has read a secret input can spell it out in anything that it controls: its exit
code, its signal, where its output goes wrong, its time, its memory, and whatever a checker quotes
of its output. So none of that is shown of a secret test, unless the problem's `feedback` asks.
"""

from collections.abc import Iterable, Iterator

from judgeline.model.base import MIB
from judgeline.model.problem import Feedback, Visibility
from judgeline.model.result import Result, TestResult
from judgeline.scoring.results import highest
from judgeline.scoring.seeds import is_seed
from judgeline.scoring.wording import describe, headline

# These list what is shown, so that a new field stays private until someone adds it here.
_HIDDEN = ("ordinal", "passed")
_SECRET = (*_HIDDEN, "group", "visibility", "verdict", "score", "max_score", "flagged")
_MEASURED = (*_SECRET, "time_ms", "memory_bytes")
_VISIBLE = (*_MEASURED, "name", "message", "input", "expected", "output", "stdout", "stderr")
_SHOWN_OF_RESULT = (
    *("status", "verdict", "detail", "score", "max_score", "problem_version", "compile_log"),
    *("test_count", "isolation", "cause"),
)


def participant_view(result: Result, feedback: Feedback) -> Result:
    return ParticipantView(result, feedback).whole(result.tests)


class ParticipantView:
    """The view of a result whose tests are read one at a time."""

    def __init__(self, result: Result, feedback: Feedback) -> None:
        self._result, self._feedback = result, Feedback(feedback)
        self._shows_tests = self._feedback.includes(Feedback.TESTS)
        self._shows_measurements = self._feedback.includes(Feedback.MEASUREMENTS)
        self._shows_comments = self._feedback.includes(Feedback.COMMENTS)
        self._has_tests = False
        self._blamed: TestResult | None = None
        self._highest: dict[str, int | None] = {"time_ms": None, "memory_bytes": None}
        """These leave out hidden tests."""
        self._inexact: set[str] = set()
        """A figure is rounded up if the reader may not see it for every test."""

    def whole(self, tests: Iterable[TestResult]) -> Result:
        shown = tuple(self.tests(tests))
        return self.head().replace(tests=shown)

    def tests(self, tests: Iterable[TestResult]) -> Iterator[TestResult]:
        for test in tests:
            self._has_tests = True
            shown = self._shown_of(test)
            for name in self._highest if shown is not _HIDDEN else ():
                self._highest[name] = highest((self._highest[name], getattr(test, name)))
                if name not in shown:
                    self._inexact.add(name)
            if not self._shows_tests:
                continue
            view = TestResult(**{name: getattr(test, name) for name in shown})
            if test.visibility is Visibility.SECRET and self._shows_comments:
                view = view.replace(message=test.comment)
            if test.ordinal == self._result.failed_test:
                self._blamed = view
            yield view

    def head(self) -> Result:
        """Return the view but for its tests. They must all have been read."""
        result, blamed = self._result, self._blamed
        view = Result(**{name: getattr(result, name) for name in _SHOWN_OF_RESULT})
        if self._feedback.includes(Feedback.GROUPS):
            view = view.replace(groups=result.groups, **self._time_and_memory())
        if not self._has_tests:
            return view
        if not self._shows_tests:
            return view.replace(detail=headline(result), cause=None)

        view = view.replace(failed_test=result.failed_test)
        if blamed is None:
            return view
        if blamed.visibility is not None:
            return view.replace(detail=describe(view, blamed))
        if blamed.passed:
            return view.replace(detail=headline(result), cause=None, failed_test=None)
        return view.replace(detail=describe(view, blamed), cause=None)

    def _shown_of(self, test: TestResult) -> tuple[str, ...]:
        if test.visibility is not Visibility.SECRET:
            return _VISIBLE if test.visibility is Visibility.VISIBLE else _HIDDEN
        if self._shows_measurements:
            return _MEASURED
        # A marathon's competitors tune their solutions by each seed's run time.
        return (*_SECRET, "time_ms") if is_seed(test) else _SECRET

    def _time_and_memory(self) -> dict[str, int | None]:
        figures = dict(self._highest)
        for name, round_up in (("time_ms", _rounded_ms), ("memory_bytes", _rounded_bytes)):
            if (figure := figures[name]) is not None and name in self._inexact:
                figures[name] = round_up(figure)
        return figures


def _rounded_ms(time_ms: int) -> int:
    return _up_to_a_multiple(time_ms, 10 if time_ms <= 100 else 100)


def _rounded_bytes(size_bytes: int) -> int:
    """Round up in four steps for each doubling: 64, 80, 96, 112, 128, 160 MiB, and so on."""
    return _up_to_a_multiple(size_bytes, max(4 * MIB, 2 ** size_bytes.bit_length() // 8))


def _up_to_a_multiple(value: int, step: int) -> int:
    return -(-value // step) * step
