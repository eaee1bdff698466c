import json
from types import SimpleNamespace

import pytest

from judgeline.formats.load import load_package
from judgeline.model.settings import read_judge_settings
from services.judging import problem_loader
from services.judging.problem_loader import ProblemLoader
from services.judging.stored_package import package_json
from tests.support.pipeline import sums


@pytest.mark.parametrize(
    ("test_counts", "read_count"),
    [((1, 2, 1, 2), 2), ((40, 41, 40), 3), ((70, 70), 1)],
    ids=["small ones stay", "a large one displaces another", "one beyond the bound still stays"],
)
async def test_the_cache_of_packages_is_bounded_by_their_tests(
    tmp_path, blobs, catalog, monkeypatch, test_counts, read_count
):
    monkeypatch.setattr(problem_loader, "_CACHED_TESTS", 64)
    reads = []

    def read(blob):
        reads.append(blob)
        return stored[blob]

    loader, stored = ProblemLoader(SimpleNamespace(read=read), catalog), {}
    for count in test_counts:
        (path := tmp_path / "problem.json").write_text(json.dumps(sums(count)))
        content = package_json(load_package(path, blobs, catalog, read_judge_settings()))
        stored[blob := blobs.add_bytes(content)] = content
        assert len((await loader.package(blob, "json-tests@1")).problem.tests) == count
    assert len(reads) == read_count
