"""The two steps that remove a scope's records: first its work, and last what was said about it."""

import asyncio
from dataclasses import dataclass

from contracts.background_jobs import AnalysisFinished, TrialFinished
from contracts.events import SubmissionRefused
from contracts.runs import RunFinished
from contracts.topology import RUNS_QUEUE
from judgeline.errors import InfrastructureError
from services.erasure.mentions import is_event_about, is_message_about
from services.marathon.emails import forget_mailed
from services.marathon.marathons import Marathons
from services.store.record_removal import Scope
from services.store.store import Store

_REFUSALS = (SubmissionRefused, TrialFinished, AnalysisFinished)


@dataclass(frozen=True)
class ErasedRecords:
    store: Store
    marathons: Marathons

    async def remove_work(self, scope: Scope) -> int:
        """Removes all that a handler could act on. Returns how much there was."""
        store, removal = self.store, self.store.record_removal
        await store.tokens.erase(members=scope.members, problems=scope.problems)
        removed = await removal.remove_work(scope) + await removal.remove_entries(scope)
        for marathon in await store.marathons.among(scope.problems_entered):
            removed += await removal.remove_decisions(marathon.id, marathon.decisions, scope)
            removed += await forget_mailed(store, marathon, scope.submissions)
            await self.marathons.changed(marathon.id)
        return removed

    async def remove_declined(self, scope: Scope) -> int:
        """The answer to a request that we declined is filed under no submission."""
        removal = self.store.record_removal
        filed = removal.unattributed_outbox()
        return await removal.remove_from_outbox(
            [key async for key, body in filed if is_event_about(body, scope)]
        )

    async def remove_history(self, scope: Scope) -> None:
        """Call it once nothing is in flight. It reads the whole feed, and all that is set aside."""
        store, set_aside = self.store, await self.set_aside_about(scope)
        known = store.restores.every_event_id(RunFinished.routing_key, scope.runs)
        for kind in _REFUSALS:
            known |= store.restores.every_event_id(kind.routing_key, set_aside)
        await store.feed.erase(
            lambda event: event.event_id in known or is_event_about(event.body, scope)
        )
        for key in set_aside:
            await store.set_aside.remove(key)
        if scope.problems or scope.submissions:
            await store.paces.clear()  # A pace does not say whose tests it was taken from.
        await store.record_removal.remove_submissions(scope)

    async def set_aside_about(self, scope: Scope) -> list[str]:
        found = []
        async for message in self.store.set_aside.each():
            if message.queue == RUNS_QUEUE:
                continue  # A run has no member or problem, whatever words its code holds.
            try:
                body = await self.store.blobs.load(message.body)
            except InfrastructureError:
                continue  # Retention has just removed it.
            if await asyncio.to_thread(is_message_about, body, scope):
                found.append(message.id)
        return found
