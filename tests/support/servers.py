"""The real RabbitMQ and MongoDB, started once for the whole session.

To skip even that start, leave `python -m tests.support.servers FOLDER` running and set
JUDGELINE_TEST_SERVERS=FOLDER.
"""

import contextlib
import os
import shutil
import signal
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from pymongo import MongoClient

from judgeline.files.temporary import _folder_in
from judgeline.model.base import GIB
from services.local import mongodb, rabbitmq
from services.local.data_folder import DataFolder, write_private
from services.local.pipeline import SERVER_PORTS, ServerPrograms
from services.local.platform_users import import_expression
from services.local.supervisor import Supervisor
from tests.support.up import eventually

_MEMORY = "/dev/shm"
_LIMITS = {
    "memory": ("vm_memory_monitor:set_vm_memory_high_watermark", "0.0", "0.6"),
    "disk": ("rabbit_disk_monitor:set_disk_free_limit", 2**60, rabbitmq.DISK_RESERVE_BYTES),
}


class Servers:
    def __init__(self, folder):
        self.folder = folder

    @contextlib.contextmanager
    def virtual_host(self):
        """The URL of a new, empty virtual host."""
        name = f"test_{uuid.uuid4().hex}"
        host, user, everything = f'<<"{name}">>', f'<<"{rabbitmq.USER}">>', '<<".*">>'
        self.in_broker(
            f"ok = rabbit_vhost:add({host}, {user}), "
            f"rabbit_auth_backend_internal:set_permissions("
            f"{user}, {host}, {everything}, {everything}, {everything}, {user})"
        )
        try:
            yield rabbitmq.url(self.folder, name)
        finally:
            self.in_broker(f"rabbit_vhost:delete({host}, {user})")

    @contextlib.contextmanager
    def database(self):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        url = mongodb.url(self.folder, name)
        try:
            yield url
        finally:
            with MongoClient(url) as client:
                client.drop_database(name)

    def in_broker(self, expression):
        """Evaluates Erlang that must give `ok`."""
        rabbitmq.evaluate(self.folder, rabbitmq.install(), expression, 120)

    def import_definitions(self, text):
        self.in_broker(import_expression(text))


class OwnServers(Servers):
    """Servers that a test may disturb. `name` is "rabbitmq" or "mongodb"."""

    def __init__(self, folder, supervisor):
        super().__init__(folder)
        self.supervisor = supervisor

    def kill(self, name):
        """SIGKILL. The server stays down until `restart`."""
        self.supervisor.children[name].kill()

    def restart(self, name):
        """Kills the server if it runs, and returns once it is ready again on the same port."""
        child = self.supervisor.children[name]
        child.kill()
        child.start()
        self.supervisor.wait_until_ready([child])

    def pause(self, name):
        self.supervisor.children[name].send(signal.SIGSTOP)

    def resume(self, name):
        self.supervisor.children[name].send(signal.SIGCONT)

    @contextlib.contextmanager
    def killed(self, name):
        self.kill(name)
        try:
            yield
        finally:
            self.restart(name)

    @contextlib.contextmanager
    def stopped(self, name):
        """By SIGTERM."""
        child = self.supervisor.children[name]
        child.ask_to_stop()
        try:
            eventually(child.exit_reason)
            yield
        finally:
            self.restart(name)

    @contextlib.contextmanager
    def paused(self, name):
        self.pause(name)
        try:
            yield
        finally:
            self.resume(name)

    @contextlib.contextmanager
    def replica_stopped(self, queue, virtual_host="/"):
        """Stops this node's replica of a quorum queue. It fails if the queue is replaced."""
        name = f'rabbit_misc:r(<<"{virtual_host}">>, queue, <<"{queue}">>)'
        pid = f"amqqueue:get_pid(element(2, rabbit_amqqueue:lookup({name})))"
        replica = f"{{element(1, {pid}), node()}}"
        self.in_broker(f"rabbit_quorum_queue:stop_server({replica})")
        try:
            yield
        finally:
            self.in_broker(f"rabbit_quorum_queue:restart_server({replica})")

    @contextlib.contextmanager
    def alarmed(self, name, resource):
        """The broker takes itself to be short of "memory" or "disk"."""
        assert name == "rabbitmq"
        change, unmeetable, usual = _LIMITS[resource]
        self.in_broker(f"{change}({unmeetable})")
        try:
            yield
        finally:
            self.in_broker(f"{change}({usual})")


@contextlib.contextmanager
def running_servers(path):
    programs = ServerPrograms.install()
    with (
        DataFolder.claim(path) as folder,
        Supervisor(folder.subfolder("logs"), print) as supervisor,
    ):
        folder.assign_ports(SERVER_PORTS, fixed={})
        programs.start(folder, supervisor)
        yield OwnServers(folder, supervisor)


@pytest.fixture(scope="session")
def own_servers(tmp_path_factory):
    """This session's own pair, whatever JUDGELINE_TEST_SERVERS says."""
    with (
        in_memory(tmp_path_factory.mktemp("servers")) as path,
        running_servers(path) as started,
    ):
        yield started


@contextlib.contextmanager
def in_memory(on_disk):
    """A data folder that spares the servers their waits for the disk. Its logs are in `on_disk`.

    A killed server keeps the same data in both places. A container often has too little room.
    """
    if shutil.disk_usage(_MEMORY).free < 4 * GIB:
        yield on_disk
        return
    # If this process is killed, the next one removes its folder.
    with tempfile.TemporaryDirectory(dir=_folder_in(_MEMORY, os.getpid())) as path:
        Path(path, "logs").symlink_to(on_disk)
        yield Path(path)


@pytest.fixture(scope="session")
def servers(request):
    """A module that disturbs them overrides this fixture to return `own_servers`."""
    if path := os.environ.get("JUDGELINE_TEST_SERVERS"):
        folder = DataFolder(Path(path))
        assert folder.state.ports, f"JUDGELINE_TEST_SERVERS: no servers have run in {path}"
        return Servers(folder)
    return request.getfixturevalue("own_servers")


@pytest.fixture(scope="module")
def amqp_url(servers):
    with servers.virtual_host() as url:
        yield url


@pytest.fixture(scope="module")
def mongo_url(servers):
    with servers.database() as url:
        yield url


def keep_running(path):
    with running_servers(path) as started:
        supervisor = started.supervisor

        def record_pids():
            pids = {"supervisor": os.getpid()} | supervisor.pids
            write_private(path / "pids", "".join(f"{name} {pid}\n" for name, pid in pids.items()))

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: supervisor.request_stop())
        record_pids()
        print(f"export JUDGELINE_TEST_SERVERS={started.folder.path}", flush=True)
        supervisor.watch(record_pids)


if __name__ == "__main__":
    keep_running(Path(sys.argv[1]))
