"""Making one platform's restored records fit each other, and telling the platform.

Most of what a backup catches half done looks like a crash, from which the stages recover by
themselves. The steps here are for the rest.
"""

import asyncio
from datetime import datetime, timedelta

from contracts.events import DatabaseRestored, event_id_of
from judgeline.files.blobs import blobs_in
from services.judging.results import ending_event_id
from services.judging.states import publish_again
from services.marathon.phases import open_until
from services.problems.repository import timing_id
from services.store.documents import now
from services.store.feed import FeedEvent
from services.store.judgings import Stage
from services.store.marathons import SYSTEM_PHASE
from services.store.outbox import OutboxMessage
from services.store.problems import VersionState, version_id
from services.store.restores import Restore
from services.store.store import Store

_WAY_TO_THE_FEED = timedelta(minutes=1)


async def repair(store: Store, restore: Restore, backed_up_at: datetime) -> None:
    await _forget_builds_without_files(store)
    await _take_back_unfinished_uploads(store, backed_up_at)
    await _publish_what_the_feed_lacks(store, backed_up_at)
    # The address or the sender may have changed since an undone life sent the email.
    await store.outbox.renew_ids_of_due_emails(restore.id)
    await store.leaderboards.raise_revisions(restore.first_number)
    for problem_id in await store.versions.marathon_ids():
        await store.marathons.touch(problem_id)
    await _announce(store, restore, backed_up_at)


async def hold_closing_marathons(store: Store) -> list[str]:
    """Their final emails would otherwise go out before the lost entries have been sent again."""
    held = []
    async for problem in store.problems.in_order():
        version = await store.versions.get(version_id(problem.id, problem.current_version or 0))
        if version and version.contest and (system := version.contest.phase(SYSTEM_PHASE)):
            marathon = await store.marathons.of(problem.id)
            if not (marathon.held or marathon.mailing) and open_until(system, marathon, now()):
                await store.marathons.hold(problem.id)
                held.append(problem.id)
    return held


async def _forget_builds_without_files(store: Store) -> None:
    async for build in store.builds.each():
        digests = {blob.sha256 for blob in blobs_in(build.executable)}
        if await asyncio.to_thread(store.blobs.missing, digests):
            await store.builds.remove(build.id)


async def _take_back_unfinished_uploads(store: Store, backed_up_at: datetime) -> None:
    """A version that nothing would make current must not keep submissions waiting.

    As a draft it holds nothing up, and sending the upload again takes the remaining steps.
    """
    async for version in store.versions.each():
        if version.draft or version.state is VersionState.FAILED:
            continue
        problem = await store.problems.get(version.problem_id)
        if problem and version.version <= problem.newest_ready:
            continue
        checks = await store.judgings.of_submission(timing_id(version))
        if version.created_at >= backed_up_at or all(j.stage is Stage.SETTLED for j in checks):
            await store.versions.make_draft(version)


async def _publish_what_the_feed_lacks(store: Store, backed_up_at: datetime) -> None:
    """These events were still in the broker. Sending the submission again would not bring them."""
    since = None
    if recorded := await store.feed.period():
        since = min(backed_up_at, recorded[1]) - _WAY_TO_THE_FEED
        since = max(since, recorded[0]) if await store.feed.forgotten() else since
    async for judging in store.judgings.completed_since(since):
        submission = await store.submissions.get(judging.submission_id)
        if submission or judging.run:
            event_id = ending_event_id(store.restores, judging, submission)
            if not await store.feed.has(event_id):
                await store.judgings.apply(publish_again(judging))


async def _announce(store: Store, restore: Restore, backed_up_at: datetime) -> None:
    event = DatabaseRestored(
        event_id=event_id_of(DatabaseRestored.routing_key, restore.id),
        occurred_at=restore.restored_at,
        backed_up_at=backed_up_at,
    )
    await store.outbox.insert_once(message := OutboxMessage.of_event(event, problem_id=""))
    body = message.body.encode()
    first = FeedEvent(event_id=event.event_id, type=event.routing_key, member_id=None, body=body)
    await store.feed.skip_to(restore.first_number, first)
