"""No release starts on a database that a later one has used."""

import asyncio
from contextlib import ExitStack, closing

import pytest
from pymongo.errors import OperationFailure

from judgeline.errors import HostError
from services.store.format_mark import MARK
from services.store.migrations import FORMAT_VERSION
from services.store.store import SharedStore
from tests.pipeline.test_backup import database_at, start_a_stage
from tests.promises.test_stored_data import fill_from_stored
from tests.support.backups import back_up, restore


def start_as_the_first_release(url):
    """Each of its stages asks for this index before any work, and stops if that is refused."""
    with database_at(url) as database:
        database.workers.create_index("expires_at", expireAfterSeconds=3600)


@pytest.fixture
def old_url(servers):
    with servers.database() as url, database_at(url) as database:
        fill_from_stored(database, 1)
        start_as_the_first_release(url)
        yield url


async def test_stages_that_start_at_once_keep_the_first_release_out(old_url):
    with ExitStack() as stack:
        stages = [stack.enter_context(closing(SharedStore(old_url))) for _ in range(8)]
        await asyncio.gather(*(stage.connect() for stage in stages))
    with pytest.raises(OperationFailure, match=MARK):
        start_as_the_first_release(old_url)
    with database_at(old_url) as database:
        assert database.workers.index_information()[MARK]["expireAfterSeconds"] == 3600


def test_a_backup_leaves_the_first_release_at_work_and_a_restore_keeps_it_out(
    old_url, servers, tmp_path
):
    formats = set()
    with database_at(old_url) as old:

        def look(part):
            assert old.workers.find_one({"stage": "backup"})
            formats.update(*(old[name].distinct("format") for name in old.list_collection_names()))

        back_up(old_url, tmp_path / "b.zip", before=look)
    assert formats == {1}
    start_as_the_first_release(old_url)

    with servers.database() as new_url:
        restore(new_url, tmp_path / "b.zip")
        with pytest.raises(OperationFailure, match=MARK):
            start_as_the_first_release(new_url)


def test_a_later_releases_database_is_refused_and_left_as_it_is(servers, tmp_path):
    later = f"data format {FORMAT_VERSION + 1}"
    with servers.database() as url, database_at(url) as database:
        database.workers.create_index("expires_at", name=later)
        with pytest.raises(HostError, match=later):
            start_a_stage(url)
        with pytest.raises(HostError, match=later):
            back_up(url, tmp_path / "b.zip")
        assert database.list_collection_names() == ["workers"]
        assert set(database.workers.index_information()) == {"_id_", later}
