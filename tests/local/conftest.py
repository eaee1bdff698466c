import pytest

from tests.support.up import Up


@pytest.fixture(scope="package")
def shared_up(tmp_path_factory):
    data = tmp_path_factory.mktemp("up") / "données d'essai"
    up = Up(data, env={"JUDGELINE_MEMBER_WINDOW": "3"})
    yield up
    if up.is_running:
        up.stop()


@pytest.fixture
def up(shared_up):
    """One pipeline for all these tests, started again only after a test has stopped it."""
    if not shared_up.is_running:
        shared_up.start()
    return shared_up
