"""The folders of the cgroups that this process is in."""

from pathlib import Path, PurePosixPath

UNIFIED = ""
"""The key of the version 2 hierarchy, which names no controller."""


def own_cgroups(process: Path = Path("/proc/self"), member: Path | None = None) -> dict[str, Path]:
    """By controller. A container often sees only a subtree of each hierarchy.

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
