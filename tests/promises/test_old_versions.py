import pytest

from services.store.blobs import blob_of
from services.store.documents import now
from services.store.problems import Version


@pytest.mark.parametrize(
    ("problem_type", "takes_answers"), [("output-only@1", True), ("standard-io@1", False)]
)
def test_a_version_of_the_first_release_takes_answers_by_its_type(problem_type, takes_answers):
    version = Version(
        id="a/1",
        problem_id="a",
        version=1,
        state="ready",
        created_at=now(),
        package=blob_of(b"{}"),
        type=problem_type,
        name="A",
        languages=(),
        test_count=1,
        time_limit_ms=1000,
        warnings=(),
    )
    assert version.takes_answers is takes_answers
