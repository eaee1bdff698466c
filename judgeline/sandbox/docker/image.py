"""The sandbox's image, and the operator's own. Neither is ever pulled.

Ours is a bare skeleton. Like the native sandbox it borrows the host's system folders, read-only,
so all three back ends run a program against the same libraries.
"""

import hashlib
import io
import tarfile
from functools import cache
from pathlib import Path

from docker.errors import ImageNotFound

from judgeline.errors import HostError
from judgeline.sandbox.docker.engine import Engine
from judgeline.sandbox.interface import Mount
from judgeline.sandbox.system import ETC_FILES, SYSTEM_PATHS

REPOSITORY = "judgeline-sandbox"


def system_mounts() -> tuple[Mount, ...]:
    paths = map(Path, SYSTEM_PATHS)
    return tuple(
        Mount(path, str(path)) for path in paths if path.exists() and not path.is_symlink()
    )


def ensure_image(engine: Engine) -> str:
    """Gives its name. The tag follows the content, so no upgrade meets a stale image."""
    tag = hashlib.sha256(_skeleton()).hexdigest()[:12]
    with engine.client() as client:
        try:
            client.inspect_image(f"{REPOSITORY}:{tag}")
        except ImageNotFound:
            client.import_image_from_data(_skeleton(), repository=REPOSITORY, tag=tag)
    return f"{REPOSITORY}:{tag}"


def check_own_image(engine: Engine, name: str) -> None:
    with engine.client() as client:
        try:
            settings = client.inspect_image(name).get("Config") or {}
        except ImageNotFound:
            raise HostError(
                "broken_toolchain", f"the Docker engine has no image {name}: pull or load it first"
            ) from None
    if volumes := settings.get("Volumes"):
        raise HostError(
            "broken_toolchain",
            f"the image {name} declares the volume {', '.join(volumes)}, where a program could "
            "write without bound: build it without VOLUME",
        )


@cache
def _skeleton() -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for folder in ("etc", "usr"):
            archive.addfile(_entry(folder, tarfile.DIRTYPE, 0o755))
        for path in filter(Path.is_symlink, map(Path, SYSTEM_PATHS)):
            link = _entry(str(path.relative_to("/")), tarfile.SYMTYPE, 0o777)
            link.linkname = str(path.readlink())
            archive.addfile(link)
        for name, text in ETC_FILES.items():
            file = _entry(f"etc/{name}", tarfile.REGTYPE, 0o444)
            file.size = len(text)
            archive.addfile(file, io.BytesIO(text.encode()))
    return packed.getvalue()


def _entry(name: str, kind: bytes, mode: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.type, entry.mode = kind, mode
    return entry
