"""Compiles the sandbox's launcher into the package."""

import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LAUNCHER = "judgeline/sandbox/bin/launcher"
CANNOT_COMPILE = (
    "Error: the sandbox's launcher did not compile. It needs make, and a C compiler that can link "
    "statically.\nFix: `sudo apt install make gcc libc6-dev`, or "
    "`sudo dnf install make gcc glibc-static`."
)


class LauncherHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            return  # The client commands work anywhere, and `judgeline doctor` explains the rest.
        folder = Path(self.root, "judgeline", "sandbox", "launcher")
        try:
            subprocess.run(["make", "--no-print-directory", "-C", folder], check=True)
        except (FileNotFoundError, subprocess.CalledProcessError):
            sys.exit(CANNOT_COMPILE)
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["artifacts"].append(f"/{LAUNCHER}")
