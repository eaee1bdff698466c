"""Rewrites the locks: `python -m tests.toolchains.relock [NAME...]`.

It solves the named environments again, and any whose lock is missing or is for other specs.
"""

import asyncio
import os
import sys

from judgeline.conda import environments
from judgeline.model.settings import read_judge_settings
from judgeline.sandbox.native import bubblewrap
from judgeline.toolchains.catalog import _built_in
from services.local import mongodb, rabbitmq

# The oldest host that we support, so that a lock does not depend on the machine that made it.
HOST = {"__glibc": "2.34", "__linux": "5.14", "__unix": "0"}


def wanted():
    """The specs of everything that we install, by the environment's name."""
    built_in = _built_in(read_judge_settings().cache)
    toolchains = {name: fields["packages"] for name, fields in built_in.environments.items()}
    return toolchains | {
        "bubblewrap": bubblewrap.PACKAGES,
        "mongodb": mongodb.PACKAGES,
        "rabbitmq": rabbitmq.PACKAGES,
    }


async def solved(specs):
    import rattler

    from judgeline.conda.installer import solve

    any_build = rattler.BuildString("0")
    host = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), any_build
        )
        for name, version in HOST.items()
    ]
    records = await solve(specs, host, read_judge_settings().cache / "downloads")
    return environments.LockFile(
        specs=sorted(specs),
        host_needs=sorted({need for r in records for need in r.depends if need.startswith("__")}),
        packages=dict(sorted((f"{r.subdir}/{r.file_name}", r.sha256.hex()) for r in records)),
    )


async def main(names):
    specs_by_name = wanted()
    if unknown := set(names) - set(specs_by_name):
        sys.exit(f"Unknown: {', '.join(unknown)}. The choices are {', '.join(specs_by_name)}.")
    for file in environments.LOCK_FOLDER.glob("*.json"):
        if file.stem not in specs_by_name:
            file.unlink()
    for name, specs in specs_by_name.items():
        if name in names or not environments.lock_for(name, specs):
            lock = await solved(specs)
            (environments.LOCK_FOLDER / f"{name}.json").write_text(
                lock.model_dump_json(indent=1) + "\n"
            )
            print(f"{name}: {len(lock.packages)} packages", flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
    # rattler's threads can crash an interpreter that shuts down in the ordinary way.
    os._exit(0)
