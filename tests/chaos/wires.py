"""The network between the stages and a server: it can be cut, and can overhear AMQP."""

import asyncio
import contextlib
import struct
import threading
from urllib.parse import urlsplit

from pamqp import commands, constants, frame

_PROTOCOL_HEADER_BYTES = 8
_FRAME_HEADER = struct.Struct(">BHI")
_PUBLISH = commands.Basic.Publish.index.to_bytes(4)


class Wire:
    """`url` reaches the same server as `server_url`, through us.

    `on_publish(exchange, routing_key, body)` is called for each message that a client publishes.
    """

    def __init__(self, server_url, on_publish=None):
        address = urlsplit(server_url)
        self._server = address.hostname, address.port
        self._on_publish = on_publish
        self._ends = set()
        self._joining = set()
        self._clients = set()
        self._is_cut = False
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(
            asyncio.start_server(self._join, "127.0.0.1")
        )
        port = self._listener.sockets[0].getsockname()[1]
        self.url = server_url.replace(f"{address.hostname}:{address.port}/", f"127.0.0.1:{port}/")
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    @contextlib.contextmanager
    def cut(self):
        """Drops every connection, with whatever is on its way, and each new one."""
        self._is_cut = True
        self._loop.call_soon_threadsafe(self._drop_all)
        try:
            yield
        finally:
            self._is_cut = False

    def clients(self):
        """Returns a token for each connection that is open now."""
        return self._clients.copy()

    def close(self):
        self._loop.call_soon_threadsafe(self._listener.close)
        self._loop.call_soon_threadsafe(self._drop_all)

    def _drop_all(self):
        for end in self._ends:
            end.transport.abort()

    async def _join(self, from_client, to_client):
        self._joining.add(asyncio.current_task())
        with contextlib.suppress(OSError), contextlib.closing(to_client):
            from_server, to_server = await asyncio.open_connection(*self._server)
            with contextlib.closing(to_server):
                if not self._is_cut:
                    self._ends |= {to_client, to_server}
                    listener = self._on_publish and _Listener(self._on_publish)
                    back = asyncio.create_task(_carry(from_server, to_client))
                    self._clients.add(to_client)
                    await _carry(from_client, to_server, listener)
                    self._clients.remove(to_client)
                    await back
                    self._ends -= {to_client, to_server}
        self._joining.remove(asyncio.current_task())


def url_of_all(urls):
    """One URL that names all these nodes, which differ only in their addresses."""
    addresses = [urlsplit(url).netloc.rpartition("@")[2] for url in urls]
    return urls[0].replace(addresses[0], ",".join(addresses))


async def _carry(source, target, listener=None):
    with contextlib.suppress(OSError), contextlib.closing(target):
        while chunk := await source.read(1 << 16):
            target.write(chunk)
            if listener:
                listener.hear(chunk)
            await target.drain()


class _Listener:
    """Of a message that takes several frames, only the first is reported."""

    def __init__(self, on_publish):
        self._on_publish = on_publish
        self._heard = b""
        self._next_frame = _PROTOCOL_HEADER_BYTES
        self._publishing = {}

    def hear(self, chunk):
        self._heard += chunk
        while len(self._heard) >= (start := self._next_frame) + _FRAME_HEADER.size:
            kind, channel, size_bytes = _FRAME_HEADER.unpack_from(self._heard, start)
            if (end := start + _FRAME_HEADER.size + size_bytes + 1) > len(self._heard):
                return
            whole, self._heard, self._next_frame = self._heard[start:end], self._heard[end:], 0
            content = whole[_FRAME_HEADER.size : -1]
            if kind == constants.FRAME_METHOD and content.startswith(_PUBLISH):
                said = frame.unmarshal(whole)[2]
                self._publishing[channel] = said.exchange, said.routing_key
            elif kind == constants.FRAME_BODY and channel in self._publishing:
                self._on_publish(*self._publishing.pop(channel), content)
