"""Turns a jail that would not start into the cause on this host, and its fix."""

import os
import platform
import re
from pathlib import Path

OLDEST_KERNEL = (5, 12)

_BLOCKS_ON_USER_NAMESPACES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0", "AppArmor blocks"),
    ("kernel.unprivileged_userns_clone", "0", "1", "The kernel blocks"),
    ("user.max_user_namespaces", "0", "15000", "The kernel allows no"),
)


def explain_failure(complaint: str, proc: Path = Path("/proc")) -> str:
    return f"The native sandbox cannot start ({complaint.rstrip('.')}). {_remedy(complaint, proc)}"


def _remedy(complaint: str, proc: Path) -> str:
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < OLDEST_KERNEL:
        return "It needs Linux 5.12 or later: upgrade the kernel, or use `--sandbox docker`."
    for setting, blocking, allowing, cause in _BLOCKS_ON_USER_NAMESPACES:
        file = proc / "sys" / setting.replace(".", "/")
        if os.geteuid() != 0 and file.exists() and file.read_text().strip() == blocking:
            return (
                f"{cause} user namespaces for ordinary users. Run `sudo sysctl -w "
                f"{setting}={allowing}`, and put that setting in /etc/sysctl.d to keep it."
            )
    if re.search(r"\bproc\b", complaint) and " /proc/" in (proc / "self" / "mountinfo").read_text():
        return (
            "Parts of /proc are masked, so the kernel refuses to mount a new one. Give Docker "
            "`--security-opt systempaths=unconfined`, or a pod `procMount: Unmasked`."
        )
    return (
        "It has to create namespaces and mounts. In a container or a pod, give it what "
        "docs/deployment.md lists for workers, or `--privileged`. Or use `--sandbox docker`."
    )
