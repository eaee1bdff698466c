"""A stage's process: its connections, folders and lease. Only wiring code sees this object."""

import os
import shutil
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from contracts.topology import DEFAULT_PLATFORM, broker_name
from judgeline.files.temporary import process_folder, temporary_folder
from judgeline.model.base import MIB
from judgeline.model.settings import JudgeSettings, read_judge_settings
from judgeline.toolchains.catalog import Catalog
from services.messaging.middleware import ProcessFacts
from services.runtime.barrier_follower import BarrierFollower
from services.runtime.blob_cache import BlobDisk
from services.runtime.http import operations_app
from services.runtime.lifecycle import Lifecycle
from services.runtime.settings import Settings
from services.runtime.tenants import Tenant, Tenants
from services.store.documents import now
from services.store.store import SharedStore
from services.store.workers import CompilerKey, WorkerCapabilities, WorkerLease

T = TypeVar("T")

_TRIM_SECONDS = 300
_SILENT_SECONDS = 3
_UPLOADS = "uploads"


class Process:
    def __init__(self, stage: str, settings: Settings, cleanup: AsyncExitStack) -> None:
        self.stage = stage
        self.settings = settings
        self.name = f"{settings.worker_name}-{stage}"
        self.id = f"{self.name}-{uuid.uuid4().hex[:8]}"
        self.cleanup = cleanup
        """These callbacks run once the stage has drained."""
        self.lifecycle = Lifecycle()
        self.shared = SharedStore(settings.mongo_url.get_secret_value(), settings.blob_url)
        self.tenants: Tenants[Any] | None = None
        self.barrier = BarrierFollower(self.shared.barrier, self.renew_lease)
        self.http = operations_app(self._obstacle)
        self.capabilities: Callable[[], WorkerCapabilities | None] = lambda: None
        self.compilers: Callable[[], tuple[CompilerKey, ...]] = tuple
        self.report_crowding: Callable[[], bool] = lambda: False
        self.in_progress: Counter[str] = Counter()
        """The ids of the judgings and background jobs that the process has a message for."""
        self._unrenewed_since: float | None = None
        self._needs_disk = False

    @cached_property
    def judge_settings(self) -> JudgeSettings:
        return read_judge_settings()

    @cached_property
    def catalog(self) -> Catalog:
        """Notify and rescore never ask for it, and so start without the toolchains' file."""
        return Catalog.load(self.judge_settings)

    @cached_property
    def work_folder(self) -> Path:
        if folder := self.settings.work_folder:
            folder.mkdir(parents=True, exist_ok=True)
            return folder.absolute()
        return Path(self.cleanup.enter_context(temporary_folder()))

    @property
    def upload_folder(self) -> Path:
        (folder := self.work_folder / _UPLOADS).mkdir(parents=True, exist_ok=True)
        return folder

    def remove_old_uploads(self) -> None:
        """A predecessor that was killed has left the packages that it was reading."""
        if folder := self.settings.work_folder:
            shutil.rmtree(folder / _UPLOADS, ignore_errors=True)

    @cached_property
    def blob_disk(self) -> BlobDisk:
        self._needs_disk = True
        disk = BlobDisk(self.work_folder / "blobs", self.settings.blob_cache_bytes)
        self.lifecycle.every(_TRIM_SECONDS, disk.trim)
        self.barrier.purges.append(partial(disk.purge, self.shared))
        return disk

    async def serve_platforms(
        self, wire: Callable[[Tenant], Awaitable[T]], *, needs_broker: bool = True
    ) -> Tenants[T]:
        """Calls `wire` for each platform, now and whenever one is added."""
        settings = self.settings
        facts = ProcessFacts(
            self.stage,
            self.id,
            settings.lease_seconds,
            settings.retry_delays_ms,
            self._disk_trouble,
        )
        self.tenants = tenants = Tenants(
            facts, settings, self.shared, wire, needs_broker=needs_broker
        )
        await tenants.start()
        self.lifecycle.every(0, tenants.follow_next_change)
        return tenants

    async def renew_lease(self) -> None:
        tenants = self.tenants_now()
        lease = WorkerLease(
            id=self.id,
            stage=self.stage,
            offer=self.capabilities(),
            platforms=tuple(tenant.name for tenant in tenants),
            queues=tuple(broker_name(q, t.name) for t in tenants for q in t.consumers.queues),
            holding=tuple(self.in_progress),
            compilers=self.compilers(),
            crowded_out=self.report_crowding(),
            barrier_passed=self.barrier.passed,
            expires_at=now() + timedelta(seconds=self.settings.lease_seconds),
        )
        self._unrenewed_since = self._unrenewed_since or time.monotonic()
        await self.shared.leases.put(lease)
        self._unrenewed_since = None

    def tenants_now(self) -> list[Tenant]:
        return self.tenants.all if self.tenants else []

    def _disk_trouble(self) -> str | None:
        """Says why the stage cannot write to its folders. It makes any again that was deleted."""
        try:
            for folder in (process_folder(), self.work_folder) if self._needs_disk else ():
                folder.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryFile(dir=folder) as file:
                    os.posix_fallocate(file.fileno(), 0, MIB)
        except OSError as error:
            return f"unable to write to its disk: {error.strerror}"
        return None

    def _obstacle(self) -> str | None:
        # The driver takes up to 15 s to notice a server that has only gone silent.
        silent_seconds = time.monotonic() - self._unrenewed_since if self._unrenewed_since else 0
        needing = self.tenants.all if self.tenants and self.tenants.needs_broker else []
        answers = {
            "RabbitMQ": all(t.bus.connected for t in needing if t.name == DEFAULT_PLATFORM),
            "MongoDB": self.shared.connected and silent_seconds < _SILENT_SECONDS,
        }
        if gone := [server for server, answering in answers.items() if not answering]:
            return f"not connected to {' or '.join(gone)}"
        return self._disk_trouble() if self.lifecycle.taking_work else "starting or stopping"
