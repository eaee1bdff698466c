"""Tests use a Docker engine only when they are told which."""

import os

import pytest


def require_engine():
    if address := os.environ.get("JUDGELINE_DOCKER_HOST"):
        return address
    reason = "JUDGELINE_DOCKER_HOST names no engine; `.ci/docker-engine start DIR` gives one"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
