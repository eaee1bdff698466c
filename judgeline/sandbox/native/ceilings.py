"""Hard resource limits that every run inherits from us, and that could fail a right program."""

import resource

_LEAST_COUNT = 1024
# Each limit's flag for `ulimit`, its name in systemd, and the least that does no harm.
_NEEDS = {
    resource.RLIMIT_STACK: ("s", "STACK", None),
    resource.RLIMIT_AS: ("v", "AS", None),
    resource.RLIMIT_DATA: ("d", "DATA", None),
    resource.RLIMIT_FSIZE: ("f", "FSIZE", None),
    resource.RLIMIT_CPU: ("t", "CPU", None),
    resource.RLIMIT_NPROC: ("u", "NPROC", _LEAST_COUNT),
    resource.RLIMIT_NOFILE: ("n", "NOFILE", _LEAST_COUNT),
}


def ceiling_warnings() -> tuple[str, ...]:
    warnings = []
    for limit, (flag, name, least) in _NEEDS.items():
        _, ceiling = resource.getrlimit(limit)
        if ceiling != resource.RLIM_INFINITY and (least is None or ceiling < least):
            warnings.append(
                f"Programs inherit a hard `ulimit -{flag}`, so a right one may fail. Start from a "
                f"shell without it, or set Limit{name}={least or 'infinity'} in the service."
            )
    return tuple(warnings)
