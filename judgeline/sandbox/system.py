"""What every back end needs of the host: users for runs, files, and our own cgroups."""

import ctypes
import os
from pathlib import Path, PurePosixPath

SANDBOX_ID = 65534
"""A program's group, and its user where it cannot have one of its own."""

SHARED_USER = range(SANDBOX_ID, SANDBOX_ID + 1)
# These lie above the ranges that systemd and /etc/subuid give out. Each run draws one by chance, so
# workers need no common record, even in separate containers.
OWN_USERS = range(0x7000_0000, 0x7800_0000)

ETC_FILES = {
    "group": f"sandbox:x:{SANDBOX_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
    "empty": "",
}

# The rest of /usr is left out, since applications and their data live in /usr/local, /usr/share and
# /usr/src.
SYSTEM_PATHS = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
)

UNIFIED = ""
"""The key of the version 2 hierarchy, which names no controller."""

_LIBC = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC = 1


def memory_file(name: str) -> int:
    """Open a file that lives only in memory. conda's Python has no `os.memfd_create`."""
    descriptor: int = _LIBC.memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def users_for_runs(uid_map: Path = Path("/proc/self/uid_map")) -> range:
    """Return the user ids for runs.

    A container with a user namespace seldom has more than 65,536 users, and its runs then share
    one.
    """
    if not uid_map.exists():
        return OWN_USERS  # This kernel has no user namespaces.
    for line in uid_map.read_text().splitlines():
        first, _, count = map(int, line.split())
        if first <= OWN_USERS.start and OWN_USERS.stop <= first + count:
            return OWN_USERS
    return SHARED_USER


def own_cgroups(process: Path = Path("/proc/self"), member: Path | None = None) -> dict[str, Path]:
    """Return the folders of our cgroups, by controller.

    A container often sees only a subtree of each hierarchy.

    With `member`, they are that process's cgroups, where `process` sees them.
    """
    paths: dict[str, PurePosixPath] = {}
    for line in ((member or process) / "cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), PurePosixPath(path))
    folders = {}
    for line in (process / "mountinfo").read_text(errors="replace").splitlines():
        fields = line.split(" ")
        subtree, mount_point, kind, options = fields[3], fields[4], fields[-3], fields[-1]
        for controller in {"cgroup": options.split(","), "cgroup2": [UNIFIED]}.get(kind, ()):
            if controller in paths and paths[controller].is_relative_to(subtree):
                folders[controller] = Path(mount_point, paths[controller].relative_to(subtree))
    return folders
