"""The program that installs one environment. `environments` runs it as a child process.

Its standard input holds the lock, if there is one. It prints the cause of a failure.
"""

import asyncio
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler.package_cache import PackageCache, ValidationMode

from judgeline.conda.environments import CHANNEL, LockFile


async def solve(
    specs: Sequence[str], host: Sequence[rattler.GenericVirtualPackage], downloads: Path
) -> list[rattler.RepoDataRecord]:
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    return await rattler.solve([CHANNEL], specs, gateway=gateway, virtual_packages=host)


async def _install(lock_json: str, prefix: str, downloads: str, seen_at: str, *specs: str) -> None:
    host = [package.into_generic() for package in rattler.VirtualPackage.detect()]
    if lock_json:
        lock = LockFile.model_validate_json(lock_json)
        _require(lock.host_needs, host)
        records = [_record(path, sha256) for path, sha256 in lock.packages.items()]
    else:
        records = await solve(specs, host, Path(downloads))
    # rattler refuses a download whose hash differs from the record's. A package that it has already
    # unpacked is checked too, since a power cut can leave its files empty.
    cache = PackageCache.new_layered(
        [Path(downloads, "packages")], validation_mode=ValidationMode.full()
    )
    await rattler.install(records, prefix, package_cache=cache, alternative_target_prefix=seen_at)


def _require(needs: Sequence[str], host: Sequence[rattler.GenericVirtualPackage]) -> None:
    offered = [
        rattler.PackageRecord(p.name, str(p.version), rattler.BuildString("0"), 0, "noarch")
        for p in host
    ]
    for need in needs:
        if not any(map(rattler.MatchSpec(need).matches, offered)):
            raise ValueError(f"this machine lacks {need.removeprefix('__')}")


def _record(path: str, sha256: str) -> rattler.RepoDataRecord:
    """Make a package's record without the channel's index.

    In time the index drops builds that can still be downloaded.
    """
    subdir, file = path.split("/")
    name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package = rattler.PackageRecord(
        name, version, rattler.BuildString(build), 0, subdir, sha256=bytes.fromhex(sha256)
    )
    channel = rattler.Channel(CHANNEL).base_url
    return rattler.RepoDataRecord(package, file, f"{channel}{path}", channel)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.stdin.read(), *sys.argv[1:]))
    except Exception as failure:
        print(failure, flush=True)
        os._exit(1)
    # rattler's threads can crash an interpreter that shuts down in the ordinary way.
    os._exit(0)
