"""The `JUDGELINE_*` variables that every stage reads. A stage with more has a class of its own."""

import re
import socket
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from judgeline.errors import InputError
from judgeline.model.base import GIB
from services.messaging.nodes import node_urls

T = TypeVar("T")


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _starting_with(*schemes: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(schemes):
            raise ValueError(f"must start with {' or '.join(schemes)}")
        # Otherwise a part of the password would pass for a host, and be shown in messages.
        credentials = url.get_secret_value().partition("://")[2].rpartition("@")[0]
        if not set(credentials).isdisjoint("/?#@[] "):
            raise ValueError("must have its password percent-encoded, and any '@' after the host")
        return url

    return AfterValidator(check)


def _usable_for_amqp(url: SecretStr) -> SecretStr:
    for parts in map(urlsplit, node_urls(url.get_secret_value())):
        if not parts.hostname or parts.port == 0:
            raise ValueError("must name a host for each node, and no port 0")
        if parts.scheme == "amqp" and parse_qs(parts.query).keys() & {"cafile", "certfile"}:
            raise ValueError("names a certificate, so must start with amqps://")
    return url


def _bucket_and_prefix(url: str) -> str:
    found = re.fullmatch(r"s3://[\w.-]+(/[\w.=+-]+)*/?", url := url.strip(), re.ASCII)
    if not found or {".", ".."} & set(url.split("/")):
        raise ValueError(
            "must be s3://BUCKET or s3://BUCKET/PREFIX, in letters, digits and ._-=+. "
            "The server's address goes in AWS_ENDPOINT_URL"
        )
    return url


MongoUrl = Annotated[SecretStr, _starting_with("mongodb://", "mongodb+srv://")]
BlobUrl = Annotated[str, AfterValidator(_bucket_and_prefix)]
CommaList = Annotated[tuple[T, ...], NoDecode, BeforeValidator(_split)]


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="JUDGELINE_", env_ignore_empty=True, frozen=True)

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            # The value stays out of the message, since it may be a secret.
            faults = [
                f"JUDGELINE_{str(fault['loc'][0]).upper()}: "
                + ("not set" if fault["type"] == "missing" else fault["msg"])
                if fault["loc"]
                else fault["msg"]
                for fault in error.errors()
            ]
            raise InputError("; ".join(faults)) from None


class Settings(EnvironmentSettings):
    amqp_url: Annotated[
        SecretStr, _starting_with("amqp://", "amqps://"), AfterValidator(_usable_for_amqp)
    ]
    mongo_url: MongoUrl
    blob_url: BlobUrl | None = None
    http_host: str = "127.0.0.1"
    http_port: int = Field(default=8080, ge=0, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    worker_name: str = Field(default_factory=socket.gethostname)
    work_folder: Path | None = None
    blob_cache_bytes: PositiveInt = 10 * GIB
    retry_delays_ms: CommaList[PositiveInt] = (1000, 4000, 10_000)
    lease_seconds: float = Field(default=15, ge=1)
    drain_seconds: float = Field(default=20, ge=0)
    member_window: PositiveInt = 4
    slice_window: PositiveInt = 32

    @property
    def installation(self) -> str:
        """The database's address and name tell this installation from the host's others."""
        without_scheme = self.mongo_url.get_secret_value().partition("://")[2]
        return without_scheme.rpartition("@")[2].partition("?")[0]

    @property
    def renewal_seconds(self) -> float:
        """A lease is renewed this often, so that one renewal may be missed."""
        return self.lease_seconds / 3


class WorkerSettings(EnvironmentSettings):
    """The variables that build and execute read."""

    slots: PositiveInt | None = None
    """By default there is one slot for each core."""
    sandbox: Literal["native", "docker", "gvisor"] = "native"
    problem_types: CommaList[str] = ()
    toolchains: CommaList[str] = ()
