"""Spreading calls over a judge's slots."""

from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from judgeline.testdata.jobs import in_threads


def test_the_judges_other_work_is_cancelled_only_after_an_error():
    judge, made = Mock(slots=2, cancelling=Mock(side_effect=nullcontext)), []
    assert in_threads(judge, [lambda: "a", lambda: "b", lambda: "c"], made.append) == list("abc")
    assert sorted(made) == list("abc")
    judge.cancelling.assert_not_called()
    with pytest.raises(ZeroDivisionError):
        in_threads(judge, [lambda: "a", lambda: 1 / 0], made.append)
    judge.cancelling.assert_called_once()
