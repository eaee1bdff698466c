"""Headless Chromium, which can reach nothing but loopback."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.up import PATIENCE_SECONDS

_FLAGS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser():
    """For one module only: while it lives, it holds the thread's event loop."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)
