from itertools import count

import pytest

from judgeline.formats.load import planned
from judgeline.model.settings import read_judge_settings
from tests.support.packages import write_package
from tests.support.whole_packages import local_judge  # noqa: F401


@pytest.fixture
def plan(tmp_path, blobs, catalog):
    numbers = count()

    def plan(files, below=""):
        folder = write_package(tmp_path / f"p{next(numbers)}", files) / below
        with planned(folder, blobs, catalog, read_judge_settings()) as (_, made):
            return made

    return plan


@pytest.fixture
def warnings_of_plan(tmp_path, blobs, catalog):
    def warnings_of_plan(files, below=""):
        path = write_package(tmp_path / "warned", files) / below
        with planned(path, blobs, catalog, read_judge_settings()) as (root, _):
            return list(root.warnings)

    return warnings_of_plan
