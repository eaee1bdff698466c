"""What the API, the broker and adapters do with runs. A run is one judging, of its own problem.

A run passes only the stages that have something to do. It has no source rules, so it skips policy.
If its program has been built before, it is stored with its first slice already planned.

Runs have no member, so they are not held back: a backlog waits in their own queues, where it
stands in no submission's way. For the slots, all of a platform's runs count as one member.
"""

import asyncio
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import ValidationError
from pydantic_core import to_json

from contracts.job_messages import Lane
from contracts.run_translation import BadRun, run_request
from contracts.runs import MAX_REQUEST_BYTES, RunRequested
from judgeline.model.files import Blob
from judgeline.toolchains.catalog import Catalog
from services.erasure.orders import ErasureOrders
from services.judging.flow import JudgingFlow
from services.judging.known_builds import KnownBuilds
from services.judging.states import AtBuild
from services.judging.waiters import Waiters
from services.runs.status import Run, read_run
from services.store.blobs import blob_of
from services.store.documents import now
from services.store.erasures import Erasure
from services.store.judgings import (
    MAX_CARRIED_BYTES,
    Judging,
    Origin,
    StoredRun,
    VersionReference,
)
from services.store.store import Store
from services.submissions.json_limits import checked_json
from services.submissions.quotas import QuotaGuard, Wait
from services.submissions.refusal import Conflict, Refusal, TooLarge
from services.telemetry import metrics
from services.telemetry.logs import log

RUN_REQUESTS = "a run"
"""This names the limit on a request's size."""
_MEMBER = "/runs"
_VERSION = VersionReference(version=0, type="run@1", package=blob_of(b""))
"""A run has no package. The type gives runs their own queues."""


def read_request(body: bytes) -> RunRequested:
    if len(body) > MAX_REQUEST_BYTES:
        raise TooLarge(None, MAX_REQUEST_BYTES, RUN_REQUESTS)
    try:
        return RunRequested.model_validate_json(checked_json(body))
    except ValidationError as error:
        raise Refusal.of(error) from None


@dataclass(frozen=True)
class Runs:
    store: Store
    flow: JudgingFlow
    catalog: Catalog
    builds: KnownBuilds
    waiters: Waiters
    quotas: QuotaGuard
    erasures: ErasureOrders

    async def start(
        self,
        order: RunRequested,
        *,
        origin: Origin | None = None,
        attachments: Mapping[str, bytes] | None = None,
        wait_seconds: float = 0,
    ) -> Run:
        """Returns the run as it stands after the wait. It is taken even if the broker is down."""
        with self.waiters.watch(order.run_id, wait_seconds) as watch:
            judging, is_new = await self.accept(order, origin, attachments)
            if is_new:
                await self.flow.dispatch_best_effort([judging])
            while not judging.ending and await watch.news():
                if (latest := await self.store.runs.find(order.run_id)) is None:
                    raise Conflict("run_id", "The run was erased before it ended.")
                judging = latest
        return await read_run(self.store, judging)

    async def accept(
        self,
        order: RunRequested,
        origin: Origin | None = None,
        attachments: Mapping[str, bytes] | None = None,
        wait: Wait | None = None,
    ) -> tuple[Judging, bool]:
        """Returns the stored judging, and whether it is new and so must be dispatched."""
        run, uncarried = self._to_store(order, origin, attachments or {})
        async with self.quotas.room_for_run(run.id, wait):
            return await self._add(run, uncarried)

    async def _add(self, run: StoredRun, uncarried: list[bytes]) -> tuple[Judging, bool]:
        program = run.request.program
        runnable, _ = await asyncio.gather(
            self.builds.runnable_of(run.request.problem(), program),
            asyncio.gather(*(self.store.blobs.save(data, disposable=True) for data in uncarried)),
        )
        moment = now()
        new = AtBuild(
            # A run's id can be used again once it is erased, and must then find nothing of before.
            id=f"/run/{uuid.uuid4().hex}",
            submission_id="",
            problem_id="",
            member_id=_MEMBER,
            lane=Lane.LIVE,
            submitted_at=moment,
            ordered_at=moment,
            run=run,
            pin=_VERSION,
            entry=program,
            toolchains=(program.language,),
        )
        stored = await self.store.runs.add(new.built(runnable).after if runnable else new)
        if stored.run is None or stored.run.request != run.request:
            raise Conflict("run_id", "A run with other content has this id.")
        is_new = stored.id == new.id
        metrics.RUNS.labels("accepted" if is_new else "repeated").inc()
        log.info("accepted", run_id=run.id, repeat=not is_new)
        return stored, is_new

    async def get(self, run_id: str, wait_seconds: float = 0) -> Run | None:
        with self.waiters.watch(run_id, wait_seconds) as watch:
            judging = await self.store.runs.find(run_id)
            while judging and not judging.ending and await watch.news():
                judging = await self.store.runs.find(run_id)
        return await read_run(self.store, judging) if judging else None

    async def among(self, run_ids: Iterable[str]) -> dict[str, Run]:
        runs = await self._read_all(await self.store.runs.among(run_ids))
        return {run.stored.id: run for run in runs}

    async def newest(self, adapter: str, *, skip: int, limit: int) -> list[Run]:
        return await self._read_all(await self.store.runs.newest(adapter, skip=skip, limit=limit))

    async def count(self, adapter: str) -> int:
        return await self.store.runs.count(adapter)

    async def erase(self, run_id: str) -> Erasure | None:
        """A worker drops a run that has vanished, so this also stops one that is under way."""
        if erasure := await self.erasures.run(run_id):
            await self.waiters.wake_everywhere(run_id)
        return erasure

    async def content(self, run: Run, blob: Blob) -> bytes:
        """Returns one of the run's files, inputs, expected outputs or attachments."""
        carried = run.stored.carried.get(blob.sha256)
        return await self.store.blobs.load(blob) if carried is None else carried

    async def _read_all(self, judgings: list[Judging]) -> list[Run]:
        return await asyncio.gather(*(read_run(self.store, each) for each in judgings))

    def _to_store(
        self, order: RunRequested, origin: Origin | None, attachments: Mapping[str, bytes]
    ) -> tuple[StoredRun, list[bytes]]:
        """Returns the run, which carries its smallest contents, and the rest of them."""
        contents: dict[str, bytes] = {}

        def add(data: bytes) -> Blob:
            contents[(blob := blob_of(data)).sha256] = data
            return blob

        try:
            request = run_request(order, self.catalog, add)
        except BadRun as error:
            raise Refusal(error.field, error.reason) from None
        attached = {name: add(data) for name, data in attachments.items()}
        carried, room_bytes = {}, MAX_CARRIED_BYTES
        for digest in sorted(contents, key=lambda digest: len(contents[digest])):
            if (room_bytes := room_bytes - len(contents[digest])) >= 0:
                carried[digest] = contents.pop(digest)
        run = StoredRun(
            id=order.run_id,
            request=request,
            carried=carried,
            metadata_json=to_json(order.metadata).decode(),
            origin=origin,
            attachments=attached,
        )
        return run, list(contents.values())
