"""Our handle on one run. The limits are enforced at the other end of its control socket."""

import array
import os
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from judgeline.sandbox import wire
from judgeline.sandbox.collect import collect
from judgeline.sandbox.interface import PIPE, RunFacts, RunSpec
from judgeline.sandbox.system import memory_file
from judgeline.sandbox.wire import bytes_in_pipe

_REPORT_BYTES = 2048
_ATTACHMENT_BYTES = socket.CMSG_SPACE(wire.MAX_DESCRIPTORS * array.array("i").itemsize)


class NativeContainer(AbstractContextManager["NativeContainer"]):
    def __init__(self, spec: RunSpec, send: Callable[[Sequence[int]], object]) -> None:
        request = wire.encode_request(spec)
        self._spec = spec
        self._open: set[int] = set()
        self._report: bytes | None = None
        self._scratch: int | None = None
        self._waiting = threading.Lock()
        self._ordering = threading.Lock()
        self.stdin: int | None = None
        self.channels: dict[str, int] = {}
        self._control, far_control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.ended = self._control.fileno()
        theirs = [far_control.detach()]
        try:
            try:
                theirs.append(memory_file("request"))
                os.write(theirs[-1], request)
                self.stdout = self._pipe(theirs, reading=True)
                self.stderr = self._pipe(theirs, reading=True)
                if spec.stdin is PIPE:
                    self.stdin = self._pipe(theirs, reading=False)
                send(theirs)
            finally:
                for descriptor in theirs:
                    os.close(descriptor)
            if spec.held or spec.channels:
                self._await_ready()
        except BaseException:
            self._close()
            raise

    def close_input(self, descriptor: int) -> None:
        with self._ordering:
            if descriptor in self._open:
                self._open.remove(descriptor)
                os.close(descriptor)

    def unread_bytes(self, descriptor: int, written_bytes: int) -> int:
        return bytes_in_pipe(descriptor)

    def release(self) -> None:
        self._order(wire.RELEASE)

    def kill(self) -> None:
        self._order(wire.KILL)

    def wait(self) -> RunFacts:
        return wire.decode_report(self._await_report())

    def collect(self, into: Path) -> None:
        self.wait()
        if self._scratch is None:
            raise ValueError("the run's spec names nothing to collect")
        collect(self._scratch, self._spec, into)

    def __exit__(self, *_: object) -> None:
        try:
            if self._report is None:
                self.kill()
                self._await_report()
        finally:
            self._close()

    def _pipe(self, theirs: list[int], *, reading: bool) -> int:
        reader, writer = os.pipe()
        near, far = (reader, writer) if reading else (writer, reader)
        self._open.add(near)
        theirs.append(far)
        os.set_blocking(near, False)
        return near

    def _order(self, order: bytes) -> None:
        with self._ordering, suppress(OSError):
            self._control.send(order, socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)

    def _receive(self) -> tuple[bytes, Sequence[int]]:
        try:
            text, attached, _, _ = self._control.recvmsg(
                _REPORT_BYTES, _ATTACHMENT_BYTES, socket.MSG_CMSG_CLOEXEC
            )
        except ConnectionResetError:
            # The run ended with an order of ours unread. Its report is still queued.
            return self._receive()
        descriptors = array.array("i", attached[0][2] if attached else b"")
        self._open.update(descriptors)
        return text, descriptors

    def _await_ready(self) -> None:
        text, descriptors = self._receive()
        if text != b"ready":
            raise wire.failure_in(text)
        paths = (channel.path for channel in self._spec.channels)
        self.channels = dict(zip(paths, descriptors, strict=True))

    def _await_report(self) -> bytes:
        with self._waiting:
            if self._report is None:
                self._report, descriptors = self._receive()
                self._scratch = descriptors[0] if descriptors else None
                self._control.shutdown(socket.SHUT_RD)  # This keeps `ended` readable.
            return self._report

    def _close(self) -> None:
        with self._ordering:
            self._control.close()
            while self._open:
                os.close(self._open.pop())
