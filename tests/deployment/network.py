"""Network namespaces, each joined to a hub by a veth pair. The machine's own is left untouched.

A socket stays in the namespace where it was made, so one process can forward between them.
"""

import ctypes
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from tests.deployment.programs import from_debian, output_of

LOOPBACK = "127.0.0.1"
_HUB_ADDRESS = "10.0.0.1"


class Namespace:
    """Lasts while its holder's input is open, so it cannot outlive the tests."""

    def __init__(self, cleanup):
        holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        cleanup.enter_context(holder)
        assert holder.stdout.readline(), "cannot make a network namespace"
        self.pid = holder.pid
        self.path = Path(f"/proc/{holder.pid}/ns/net")
        self.enter = ("nsenter", f"--net={self.path}")

    def ip(self, *commands):
        output_of(*self.enter, from_debian("ip"), "-batch", "-", input="\n".join(commands))

    def socket(self):
        return self.call(socket.socket)

    def call(self, function):
        with ThreadPoolExecutor(1, initializer=self.join) as thread:
            return thread.submit(function).result()

    def join(self):
        """Moves the calling thread here."""
        with self.path.open() as handle:
            if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Host(Namespace):
    def __init__(self, cleanup, hub, number):
        super().__init__(cleanup)
        self._hub, self._link = hub, f"host{number}"
        self.address = f"10.0.0.{number + 1}"
        hub.ip(
            f"link add {self._link} type veth peer name eth0 netns {self.pid}",
            f"link set {self._link} master hub up",
        )
        self.ip("link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up")

    def unplug(self):
        """Packets vanish, and no connection is closed."""
        self._hub.ip(f"link set {self._link} down")

    def plug_in(self):
        self._hub.ip(f"link set {self._link} up")


class Network(ExitStack):
    def __init__(self):
        super().__init__()
        self._hub = Namespace(self)
        self._hub.ip(
            "link add hub type bridge", f"address add {_HUB_ADDRESS}/24 dev hub", "link set hub up"
        )
        self._hosts = 0

    def move_in(self):
        """The calling thread then reaches every host, and no longer the machine's own network."""
        self._hub.ip("link set lo up")
        self._hub.join()

    def add_host(self):
        self._hosts += 1
        return Host(self, self._hub, self._hosts)

    def offer(self, url):
        """Returns the URL by which hosts reach a server on our loopback."""
        port = urlsplit(url).port
        offered = self._forward(self._hub.socket(), _HUB_ADDRESS, socket.socket, (LOOPBACK, port))
        return url.replace(f"{LOOPBACK}:{port}", f"{_HUB_ADDRESS}:{offered}")

    def reach(self, host, port):
        """Returns the port on our loopback that leads to a host's."""
        return self._forward(socket.socket(), LOOPBACK, self._hub.socket, (host.address, port))

    def _forward(self, listener, address, new_socket, target):
        self.enter_context(listener)
        listener.bind((address, 0))
        listener.listen()
        self.callback(listener.shutdown, socket.SHUT_RDWR)
        _in_thread(_accept, listener, partial(_relay, new_socket, target))
        return listener.getsockname()[1]


def _in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _accept(listener, relay):
    with suppress(OSError):
        while True:
            _in_thread(relay, listener.accept()[0])


def _relay(new_socket, target, near):
    with suppress(OSError), near, new_socket() as far:
        far.connect(target)
        back = _in_thread(_copy, far, near)
        _copy(near, far)
        back.join()


def _copy(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
