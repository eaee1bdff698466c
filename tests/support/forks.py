"""Starting `judgeline` without paying for its imports each time.

A server imports every command and stage once, and forks for each start. The fork is a real process
with its own arguments, environment, folder and streams, and it can be paused and killed. It differs
from a new one in that /proc shows the server's command line, and in that it is not our child.
All forks also have the same modules and the same seed for hashing. So they cannot show that a stage
lacks an import, or that two processes go through a set in different orders.

Only pytest turns this on, so benchmarks and `make chaos` start the real command. So do `up` and the
tests of pods.
"""

import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import contextmanager, suppress
from pathlib import Path

JUDGELINE = Path(sys.executable).with_name("judgeline")
_READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "TZ")
"""An interpreter that already runs would not obey variables whose names begin so."""
_MAX_REQUEST_BYTES = 1 << 20
_servers = []


@contextmanager
def forking():
    """Within this, `start_judgeline` forks."""
    _servers.append(server := _Server())
    try:
        yield
    finally:
        _servers.remove(server)
        server.close()


def start_judgeline(arguments, *, env, stdout, stderr, cwd=None):
    """Returns a `Popen`, or a `Fork` that stands for one. Its input is empty."""
    command = [str(JUDGELINE), *map(str, arguments)]
    if _servers and _servers[-1].can_fork_with(env):
        return _servers[-1].fork(command, env, cwd, stdout, stderr)
    return subprocess.Popen(
        command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
    )


class Fork:
    """Its parent sends two messages: its pid, and later its exit status."""

    def __init__(self, args, news):
        self.args, self._news = args, news
        weakref.finalize(self, news.close)
        self.pid = self._next_number()

    @property
    def returncode(self):
        return self.poll()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        poller = select.poll()
        poller.register(self._news, select.POLLIN)
        if not poller.poll(None if timeout is None else timeout * 1000):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self._next_number(socket.MSG_PEEK)  # It stays there for every later look.

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _next_number(self, flags=0):
        message = self._news.recv(32, flags)
        assert message, "The fork server has died. Its error is in the output of pytest."
        return int(message)


class _Server:
    """Its process starts with the first fork."""

    def __init__(self):
        self._env = dict(os.environ)
        self._starting = threading.Lock()
        self._process = self._requests = None

    def can_fork_with(self, env):
        names = {name for name in (*env, *self._env) if name.startswith(_READ_AT_START)}
        return all(env.get(name) == self._env.get(name) for name in names)

    def fork(self, command, env, cwd, stdout, stderr):
        with self._starting:
            if self._process is None:
                self._start()
        request = {
            "command": command,
            "env": {name: os.fspath(value) for name, value in env.items()},
            "cwd": str(Path(cwd or ".").absolute()),
            "cores": sorted(os.sched_getaffinity(0)),
        }
        ours, theirs = _socket_pair()
        with theirs:
            descriptors = [each.fileno() for each in (theirs, stdout, stderr)]
            socket.send_fds(self._requests, [json.dumps(request).encode()], descriptors)
        return Fork(command, ours)

    def close(self):
        if self._process:
            self._requests.close()
            self._process.kill()
            self._process.wait()

    def _start(self):
        self._requests, theirs = _socket_pair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )


def _socket_pair():
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


def _import_everything():
    gc.disable()
    from judgeline import formats
    from judgeline_cli.main import COMMANDS
    from services.stages import STAGES

    commands = (module for section in COMMANDS.values() for module, _ in section.values())
    # Libraries import these two on first use.
    late = ("httpcore", "uvicorn.protocols.http.auto")
    for name in (*STAGES.values(), "services.runtime.serve", *late):
        importlib.import_module(name)
    for name in commands:
        importlib.import_module(f"judgeline_cli.commands.{name}")
    for found in pkgutil.walk_packages(formats.__path__, "judgeline.formats."):
        importlib.import_module(found.name)
    gc.freeze()
    gc.enable()


def _serve(requests):
    """Returns only in a fork, which is then ready to run its command."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # After Ctrl-C, pytest still waits for its forks.
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, _MAX_REQUEST_BYTES, 3)
        if not request:
            sys.exit()
        if not os.fork():
            break
        for descriptor in descriptors:
            os.close(descriptor)
    requests.close()
    news, stdout, stderr = descriptors
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        try:
            os.write(news, b"%d" % pid)
            os.write(news, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    for descriptor in descriptors:
        os.close(descriptor)
    _adopt(**json.loads(request))


def _adopt(command, env, cwd, cores):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[:] = command
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    os.sched_setaffinity(0, cores)
    tempfile.tempdir = None


if __name__ == "__main__":
    _import_everything()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    from judgeline_cli.main import main

    main()
