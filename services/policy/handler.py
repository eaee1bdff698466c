"""Admitting a judging: choosing its problem version, and applying that version's source rules."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from cachetools import TTLCache

from contracts.job_messages import Lane
from judgeline.errors import InfrastructureError
from judgeline.files.blobs import blobs_in
from judgeline.model.program import Rejection
from judgeline.scoring.advance import Done, advance
from judgeline.scoring.results import rejected
from services.judging.admission import AdmissionControl
from services.judging.flow import JudgingFlow
from services.judging.known_builds import KnownBuilds
from services.judging.planning import SlicePlanner
from services.judging.problem_loader import ProblemLoader, toolchains_needed
from services.judging.states import AtPolicy
from services.judging.turns import Turns
from services.messaging.delivery import Delivery
from services.policy.admitting import Admitter
from services.runtime.blob_cache import BlobCache
from services.store.judgings import VersionReference
from services.store.problems import VERSION_CACHE_SECONDS, ProblemRecord, version_id
from services.store.store import Store


@dataclass
class _MemberWindow:
    """The judgings of one member in one lane that this process is handling."""

    counting: asyncio.Lock = field(default_factory=asyncio.Lock)
    admitted: list[str] = field(default_factory=list)
    """These count against the member's window already, so the rest of a flood is held at once."""


@dataclass(frozen=True)
class PolicyHandler:
    store: Store
    flow: JudgingFlow
    admission: AdmissionControl
    problems: ProblemLoader
    blob_cache: BlobCache
    admitter: Admitter
    turns: Turns
    builds: KnownBuilds
    planner: SlicePlanner
    _versions: TTLCache[str, VersionReference] = field(
        default_factory=lambda: TTLCache(1000, VERSION_CACHE_SECONDS)
    )
    _members: WeakValueDictionary[tuple[str, Lane], _MemberWindow] = field(
        default_factory=WeakValueDictionary
    )

    async def __call__(self, judging: AtPolicy, delivery: Delivery) -> None:
        flow, admission = self.flow, self.admission
        member = self._members.setdefault((judging.member_id, judging.lane), _MemberWindow())
        # The count is taken under a lock, or a whole burst would see the same room in the window.
        async with member.counting:
            problem, room = await asyncio.gather(
                self._problem_record(judging), self._room_for(judging, member)
            )
            if room:
                member.admitted.append(judging.id)
        try:
            # The reason for a hold may end while it is being stored, so each hold is checked again.
            if not judging.preview and await admission.problem_holds(problem):
                await flow.move(judging.hold_for_problem())
                await admission.release_problem(problem.id)
            elif not room:
                await flow.move(judging.hold_for_member())
                if await self._room_for(judging, member):
                    await admission.release_next(judging.member_id, judging.lane)
            else:
                version = judging.pin or await self._current_version(problem)
                await self._admit(judging, version, delivery)
        finally:
            if room:
                member.admitted.remove(judging.id)

    async def _room_for(self, judging: AtPolicy, member: _MemberWindow) -> int:
        others = set(member.admitted) - {judging.id}
        return await self.admission.room_for(judging.member_id, judging.lane, others)

    async def _admit(
        self, judging: AtPolicy, version: VersionReference, delivery: Delivery
    ) -> None:
        flow, cache, upload = self.flow, self.blob_cache, judging.request.upload
        problem = await self.problems.of(judging, version)
        if not problem.tests and isinstance(decision := advance(problem, {}), Done):
            await flow.move(judging.decide(version, decision.result))
            return
        included = set(blobs_in(problem.takes))
        async with cache.using({upload.content, *included}):
            async with self.turns.take(judging, delivery) as slot:
                entry = await slot.run(partial(self.admitter, problem, upload))
            unpacked = set(blobs_in(entry)) - included - {upload.content}
            await cache.upload(unpacked, disposable=judging.is_disposable)
        if isinstance(entry, Rejection):
            await flow.move(judging.decide(version, rejected(problem, entry)))
            return
        runnable = await self.builds.runnable_of(problem, entry)
        admitted = judging.admit(version, entry, toolchains_needed(problem, entry), runnable)
        await flow.move(await self.planner.with_first_slices(admitted, problem))

    async def _problem_record(self, judging: AtPolicy) -> ProblemRecord:
        if problem := await self.store.problems.get(judging.problem_id):
            return problem
        message = f"There is no problem {judging.problem_id!r}."
        raise InfrastructureError("unknown_problem", message, retryable=False)

    async def _current_version(self, problem: ProblemRecord) -> VersionReference:
        if (number := problem.current_version) is None:
            message = f"The problem {problem.id!r} has no usable version."
            raise InfrastructureError("unknown_problem", message, retryable=False)
        key = version_id(problem.id, number)
        with suppress(KeyError):
            return self._versions[key]
        version = self._versions[key] = VersionReference.of(await self.store.versions.require(key))
        return version
