"""The order of the tests, and how they are shared out among pytest's processes."""

import pytest
from xdist.scheduler import LoadFileScheduling

_SLOW_AREAS = (
    "chaos",
    "local",
    "deployment",
    "toolchains",
    "pipeline",
    "promises",
    "builder",
    "sandbox",
)
_KEPT_TOGETHER = (
    "tests/local/",
    "tests/pipeline/console/",
    "tests/pipeline/erasure/",
    "tests/pipeline/marathons/",
)
"""Each has a dear fixture, which every process that got one of its files would set up again."""


def unit_of(nodeid):
    """The file or folder whose tests all go to one process."""
    return next(filter(nodeid.startswith, _KEPT_TOGETHER), nodeid.partition("::")[0])


def pytest_collection_modifyitems(items):
    """Slow areas go first, so that no process is left to finish a long file alone.

    The shared pipeline costs CPU for as long as it runs, so the files that need it go last in
    their area.
    """
    places = {area: place for place, area in enumerate(_SLOW_AREAS)}
    sharing = {unit_of(item.nodeid) for item in items if "shared_pipeline" in item.fixturenames}

    def place_of(item):
        area = item.nodeid.removeprefix("tests/").partition("/")[0]
        return places.get(area, len(places)), unit_of(item.nodeid) in sharing

    items.sort(key=place_of)


class _Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return unit_of(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return _Scheduling(config, log) if config.getoption("dist") == "loadfile" else None
