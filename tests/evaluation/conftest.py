import pytest

from judgeline.toolchains.workshop import Workshop
from tests.support.one_test import OneTest


@pytest.fixture(scope="session")
def one(workshop):
    return OneTest(workshop)


@pytest.fixture(scope="session")
def one_anywhere(any_sandbox, catalog, blobs, tmp_path_factory):
    return OneTest(Workshop(any_sandbox, catalog, blobs, tmp_path_factory.mktemp("workshop")))
