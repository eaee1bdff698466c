"""Those who wait for documents share one query, and each is woken only by its own platform's."""

import asyncio
from contextlib import closing

import pytest
from pymongo.errors import OperationFailure

from services.erasure.orders import store_order
from services.store.documents import now
from services.store.erasures import ErasureKind, ErasureState
from services.store.platforms import PlatformRecord, PlatformSettings
from services.store.store import SharedStore


async def test_only_the_waits_that_match_end(mongo_url):
    with closing(SharedStore(mongo_url)) as shared:
        stores = [shared.of(f"p{number}") for number in range(120)]
        waits = {
            (store.platform, state): asyncio.create_task(store.erasures.wait_for_any_in(state))
            for store in stores
            for state in (ErasureState.REMOVING_RECORDS, ErasureState.REMOVING_FILES)
        }
        ended = set()
        for store in (stores[0], stores[7], stores[-1]):
            await store_order(store, ErasureKind.MEMBER, ["ada"])
            ended.add(key := (store.platform, ErasureState.REMOVING_RECORDS))
            await waits[key]
            assert {key for key, wait in waits.items() if wait.done()} == ended
        for wait in waits.values():
            wait.cancel()


async def test_a_look_that_fails_is_raised_and_the_next_one_works(mongo_url):
    with closing(SharedStore(mongo_url)) as shared:
        store = shared.of("failing")
        await store_order(store, ErasureKind.MEMBER, ["ada"])
        with pytest.raises(OperationFailure):
            await store.erasures.wait_for_any_in({"$unknown": 1})
        await store.erasures.wait_for_any_in(ErasureState.REMOVING_RECORDS)


async def test_a_platform_that_is_added_changed_or_closed_ends_the_wait(mongo_url):
    with closing(SharedStore(mongo_url)) as shared:
        await shared.connect()
        platforms = shared.platforms
        for change in (
            lambda: platforms.add(PlatformRecord(id="shop", created_at=now())),
            lambda: platforms.change("shop", PlatformSettings(share=2)),
            lambda: platforms.mark_erasing("shop"),
        ):
            waiting = asyncio.create_task(platforms.wait_for_change(await platforms.all()))
            await shared.barrier.wait_for_all()
            await shared.barrier.wait_until_raised(-1)  # This lasts until the next look.
            assert not waiting.done()
            await change()
            await waiting
        await platforms.wait_for_change([])  # The database was empty when it was last read.
