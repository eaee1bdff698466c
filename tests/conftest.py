"""Fixtures that every area shares. None starts anything until a test asks for it."""

import gc
import os
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from judgeline.files.blobs import BlobFolder
from judgeline.model.settings import read_judge_settings
from judgeline.sandbox.backends import BACKENDS
from tests.support.configured import configured_sandbox, load_catalog
from tests.support.docker import require_engine
from tests.support.forks import forking
from tests.support.object_storage import bucket, object_storage  # noqa: F401
from tests.support.servers import amqp_url, mongo_url, own_servers, servers  # noqa: F401
from tests.support.skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401

pytest_plugins = ["tests.support.evidence", "tests.support.scheduling", "tests.support.tiers"]


def pytest_configure(config):
    # The commands that tests start would obey a developer's own choice.
    os.environ.pop("JUDGELINE_SANDBOX", None)
    os.environ.pop("JUDGELINE_BLOB_URL", None)
    # Test processes share the machine on purpose, so none waits for another's cores or minds its
    # load. The tests of the pool and of crowded seeds set these for themselves.
    pool = tempfile.TemporaryDirectory(prefix="judgeline-cores-")
    config.add_cleanup(pool.cleanup)
    Path(pool.name).chmod(0o1777)
    os.environ["JUDGELINE_CORE_POOL"] = pool.name
    os.environ["JUDGELINE_SEED_LOSS_PERCENT"] = "100000"


def pytest_collection_finish():
    # The modules and tests last the whole session, so the collector need never walk them again.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def forked_commands():
    with forking():
        yield


@pytest.fixture(scope="session")
def sandbox():
    with closing(configured_sandbox()) as opened:
        yield opened


@pytest.fixture(scope="session", params=BACKENDS)
def any_sandbox(request):
    if request.param == "native":
        yield request.getfixturevalue("sandbox")
        return
    require_engine()
    with closing(configured_sandbox(request.param)) as opened:
        yield opened


@pytest.fixture(scope="session")
def blobs(tmp_path_factory):
    return BlobFolder(tmp_path_factory.mktemp("blobs"))


@pytest.fixture(scope="session")
def catalog():

    return load_catalog()


@pytest.fixture(scope="session")
def builder(sandbox, catalog, blobs, tmp_path_factory):
    from judgeline.build.builder import Builder

    return Builder(
        sandbox, catalog, blobs, read_judge_settings(), tmp_path_factory.mktemp("builder")
    )
