"""With CI=true a skipped test fails, unless it needs data that is no part of the project."""

import os
from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[3] / "shared" / "real-data"
OUTSIDE_DATA = "../shared"


def real_data(name):
    if not (REAL_DATA / name).exists():
        pytest.skip(f"{OUTSIDE_DATA}/real-data is absent")
    return REAL_DATA / name


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips_in_ci((yield))


def _without_skips_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        _, _, reason = report.longrepr
        if OUTSIDE_DATA not in reason:
            report.outcome = "failed"
            report.longrepr = f"A skip is a failure when CI=true. {reason}"
    return report
