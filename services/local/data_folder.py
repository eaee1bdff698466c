"""The folder that `up` keeps everything in, and what it remembers between runs."""

import fcntl
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from judgeline.errors import InputError
from services.local.broker_users import new_secret
from services.local.ports import choose_port
from services.local.private_files import write_private


class State(BaseModel):
    format_version: Literal[1] = 1
    name: str = Field(default_factory=lambda: secrets.token_hex(4))
    """Tells these workers from those of another folder, since each sweeps its own leftovers."""
    rabbitmq_password: str = Field(default_factory=new_secret)
    platform_password: str = Field(default_factory=new_secret)
    erlang_cookie: str = Field(default_factory=new_secret)
    mongodb_password: str = Field(default_factory=new_secret)
    token: str = Field(default_factory=new_secret)
    ports: dict[str, int] = {}


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._state_file = self.path / "state.json"
        self.state = self._read_state()

    @classmethod
    @contextmanager
    def claim(cls, path: Path) -> Iterator[Self]:
        """Creates the folder if need be, and keeps any other `up` out of it."""
        with ExitStack() as stack:
            try:
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                folder = cls(path)
                folder._save()
            except BlockingIOError:
                raise InputError(f"another `judgeline up` is already using {path}") from None
            except OSError as error:
                raise InputError(f"cannot keep data in {path}: {error.strerror}") from error
            yield folder

    def subfolder(self, name: str) -> Path:
        path = self.path / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path

    def assign_ports(self, names: Sequence[str], fixed: Mapping[str, int]) -> None:
        """Each name that is not fixed keeps its last port, if that is still free."""
        ports = dict(fixed)
        for name in names:
            if name not in ports:
                ports[name] = choose_port(self.state.ports.get(name), taken=ports.values())
        self.state.ports = ports
        self._save()

    def _save(self) -> None:
        write_private(self._state_file, self.state.model_dump_json(indent=2))

    def _read_state(self) -> State:
        try:
            return State.model_validate_json(self._state_file.read_bytes())
        except FileNotFoundError:
            if not (self.path / "mongodb").exists():
                return State()
            problem = "is missing"
        except ValidationError:
            problem = "is damaged, or comes from a newer Judgeline"
        raise InputError(
            f"{self._state_file} {problem}. It holds the servers' passwords: "
            "restore it, or choose another folder"
        )
