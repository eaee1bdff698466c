"""Which submissions a rejudge's selection finds in the store."""

from services.store.rejudges import Selection
from tests.support.in_memory import judging
from tests.support.stores import open_store


async def test_only_an_id_that_is_left_out_stands_for_all(mongo_url):
    with open_store(mongo_url) as store:
        for name in ("a", "b"):
            await store.judgings.insert_once(judging(name))
        for fields, expected in (
            ({}, ["a", "b"]),
            ({"problem_id": "p"}, ["a", "b"]),
            ({"submission_id": "b"}, ["b"]),
            # A run's judging has these empty ids.
            ({"submission_id": ""}, []),
            ({"problem_id": ""}, []),
        ):
            found = await store.judgings.submission_ids(Selection(**fields), after="", limit=9)
            assert found == expected, fields
