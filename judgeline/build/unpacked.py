"""Built programs, and the files that a jury program reads, as folders that a sandbox can mount."""

import hashlib
import shutil
import threading
import weakref
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from judgeline.build.compiler import files_in, make_readable
from judgeline.build.disk_cache import DiskCache
from judgeline.build.specs import program_mount
from judgeline.errors import HostError
from judgeline.files.blobs import BlobFolder
from judgeline.model.files import File
from judgeline.sandbox.interface import Mount

_KEPT_READY = 8


class UnpackedPrograms:
    """No process evicts an unpacked folder for as long as its `Mount` is referred to."""

    def __init__(self, cache: DiskCache, blobs: BlobFolder) -> None:
        self._cache = cache
        self._blobs = blobs
        self._lock = threading.Lock()
        self._in_use = weakref.WeakValueDictionary[tuple[File, ...], Mount]()
        self._latest = deque[Mount](maxlen=_KEPT_READY)

    def mount(self, files: tuple[File, ...], ours: Mapping[str, str] | None = None) -> Mount:
        """Unpack the files, unless they already are.

        `ours` maps names to texts of our own, which hide any of the files that have the same name.
        """
        sources = files
        if ours:
            texts = (File(name=n, blob=self._blobs.add_bytes(ours[n].encode())) for n in ours)
            files = (*(file for file in files if file.name.partition("/")[0] not in ours), *texts)
        with self._lock:
            mount = self._in_use.get(files)
        if mount is None or not mount.host.exists():
            mount = self._unpack(files, sources)
            with self._lock:
                self._in_use[files] = mount
                self._latest.append(mount)
        return mount

    def let_go(self) -> None:
        """Stop keeping the latest folders ready, so that they can be removed."""
        with self._lock:
            self._latest.clear()

    def _unpack(self, files: tuple[File, ...], sources: tuple[File, ...]) -> Mount:
        def fill(folder: Path) -> None:
            for file in files:
                path = folder / file.name
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._blobs.path(file.blob), path)
                path.chmod(0o755 if file.executable else 0o644)
            make_readable(folder)

        key = hashlib.sha256("".join(file.model_dump_json() for file in files).encode()).hexdigest()
        for _ in range(2):
            lease = self._cache.obtain(key, fill, sources=sources)
            # After a power cut a file can be empty, and running that would blame the contestant.
            if set(files_in(lease.folder)) == set(files):
                mount = program_mount(lease.folder)
                weakref.finalize(mount, lambda held: held.release(), lease)
                return mount
            lease.release()
            self._cache.discard(lease.key)
        raise HostError("damaged_cache", "this machine's copy of a built program is damaged")
