"""The HTTP API as the client commands use it. Every failure becomes a plain message."""

import functools
import ipaddress
import os
import re
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import click
import httpx
from pydantic import ValidationError

from contracts.topology import NAME_RULE, PLATFORM_NAME
from judgeline.errors import InputError, JudgelineError
from judgeline.files.text import readable
from judgeline_cli.options import json_option, platform_option
from services.local.data_folder import ENDPOINTS_FILE, Endpoints

Document = dict[str, Any]

# The server may be silent for a long time while it reads a large package.
TIMEOUT = httpx.Timeout(120, connect=10)
UPLOAD_TIMEOUT = httpx.Timeout(3600, connect=10)
OUTAGE_SECONDS = 120
MESSAGE_BYTES = 4096


class Unavailable(JudgelineError):
    """The server, or what it depends on, is down. The same request may work later."""


class Refused(InputError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def check_platform_name(name: str) -> None:
    if not re.fullmatch(PLATFORM_NAME, name):
        raise InputError(f"{name!r} cannot be a platform's name: {NAME_RULE}")


class Client:
    def __init__(self, url: str, token: str, platform: str | None = None) -> None:
        address = _parse_url(url)
        if not (token.isascii() and token.isprintable()):
            raise InputError("JUDGELINE_TOKEN holds characters that no token has")
        if platform is not None:
            check_platform_name(platform)
        self._shown_url = str(address.copy_with(userinfo=b""))
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {token}"},
            params={"platform": platform} if platform else None,
            timeout=TIMEOUT,
            verify=_trusted_authorities(address),
            # A proxy cannot reach our loopback, and must not see the token.
            trust_env=not _is_loopback(address.host),
        )

    def address_of(self, path: str) -> str:
        return self._shown_url.rstrip("/") + path

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, *path: str | int, **options: Any) -> Document:
        """Call a route. `path` holds the parts after /v1, and `options` are passed to httpx.

        A query parameter whose value is None is left out.
        """
        return self._document_of(self._send(self._prepared(method, path, options)))

    def find(self, *path: str | int) -> Document | None:
        """Send a GET, and return None if there is no such thing."""
        try:
            return self.request("GET", *path)
        except Refused as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
            return None

    def download(self, *path: str | int, into: IO[bytes]) -> None:
        """Write a route's reply to a file, without holding it in memory."""
        request = self._prepared("GET", path, {"timeout": UPLOAD_TIMEOUT})
        with closing(self._send(request, stream=True)) as response:
            try:
                if not response.is_success:
                    response.read()
                    self._document_of(response)
                into.writelines(response.iter_bytes())
            except httpx.RequestError as error:
                raise Unavailable(f"{self._shown_url} broke off the download: {error}") from error

    def _prepared(self, method: str, path: Sequence[str | int], options: Document) -> httpx.Request:
        if len(path) > 1 and path[0] != "members":  # Only a member's id may hold a slash.
            _check_id(str(path[1]))
        # Dots are escaped too, or an id of ".." would name another route.
        parts = (quote(str(part), safe="", errors="replace").replace(".", "%2E") for part in path)
        if query := options.get("params"):
            options = options | {"params": {k: v for k, v in query.items() if v is not None}}
        try:
            return self._http.build_request(method, "/v1/" + "/".join(parts), **options)
        except UnicodeError:
            raise InputError("an argument is not UTF-8 text") from None
        except ValueError:
            raise InputError("a number must be finite, and not nan") from None

    def _send(self, request: httpx.Request, *, stream: bool = False) -> httpx.Response:
        try:
            return self._http.send(request, stream=stream)
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"no answer from {self._shown_url}: {cause}") from error

    def poll(self, *path: str | int, **options: Any) -> Document:
        """Send a GET, and retry it through a restart of the server, since the caller waits."""
        deadline = None
        while True:
            try:
                return self.request("GET", *path, **options)
            except Unavailable as error:
                if deadline is None:
                    deadline = time.monotonic() + OUTAGE_SECONDS
                    click.echo(f"Trying again for {OUTAGE_SECONDS} s: {error}", err=True)
                elif time.monotonic() > deadline:
                    raise
                time.sleep(1)

    def _document_of(self, response: httpx.Response) -> Document:
        try:
            document = response.json() if response.content else {}
        except ValueError:
            document = None
        if response.is_success and isinstance(document, dict):
            return document
        status = f"{response.status_code} {response.reason_phrase}"
        detail = document.get("detail") if isinstance(document, dict) else None
        message = readable(str(detail or status).encode(errors="replace"), MESSAGE_BYTES)
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise Unavailable(f"{self._shown_url} cannot answer now: {message}")
        if response.status_code == httpx.codes.UNAUTHORIZED:
            message = f"{self._shown_url} does not accept the token: {message}"
        elif detail is None and response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            message = f"a proxy at {self._shown_url} refuses a body this large: raise its limit"
        elif detail is None:
            message = f"{self._shown_url} does not answer as Judgeline does ({status})"
        raise Refused(response.status_code, message)


def connect(data: Path | None, platform: str | None = None) -> Client:
    if data is not None:
        endpoints = read_endpoints(data)
        return Client(endpoints.http_url, endpoints.token, platform)
    url, token = (os.environ.get(f"JUDGELINE_{name}", "").strip() for name in ("URL", "TOKEN"))
    if not (url and token):
        raise InputError(
            "this command talks to a running judge: give --data DIR, the folder of `judgeline up`,"
            " or set both JUDGELINE_URL and JUDGELINE_TOKEN"
        )
    return Client(url, token, platform)


data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of a running `judgeline up`. Default: JUDGELINE_URL and JUDGELINE_TOKEN.",
)


def with_client(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--json`, `--data` and `--platform`, and pass it a connected `client`."""

    @json_option
    @data_option
    @platform_option
    @functools.wraps(function)
    def connected(data: Path | None, platform: str | None, **options: Any) -> None:
        with closing(connect(data, platform)) as client:
            function(client=client, **options)

    return connected


def read_endpoints(data: Path) -> Endpoints:
    path = data / ENDPOINTS_FILE
    try:
        return Endpoints.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise Unavailable(
            f"no pipeline is ready in {data}; `judgeline up --data DIR` starts one"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError:
        raise InputError(f"{path} is not a file that `judgeline up` wrote") from None


def _check_id(name: str) -> None:
    """Refuse an id that the server would take for another route, or for none."""
    if not name or "/" in name:
        raise InputError(f"{name!r} cannot be an id: an id is not empty, and has no /")


def _parse_url(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"JUDGELINE_URL is not a URL: {error}") from error
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("JUDGELINE_URL must start with http:// or https:// and a host")
    return address


def _trusted_authorities(address: httpx.URL) -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context(trust_env=address.scheme == "https")
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE names no file of certificates: {error}") from error


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
