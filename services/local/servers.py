"""The broker and the database together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from services.local import mongodb, rabbitmq
from services.local.data_folder import DataFolder
from services.local.supervisor import Supervisor

SERVER_PORTS = (*rabbitmq.PORTS, *mongodb.PORTS)


@dataclass(frozen=True)
class ServerPrograms:
    rabbitmq_prefix: Path
    mongodb_prefix: Path

    @classmethod
    def install(cls) -> Self:
        return cls(rabbitmq.install(), mongodb.install())

    def start(self, folder: DataFolder, supervisor: Supervisor) -> None:
        supervisor.start([rabbitmq.epmd_spec(folder, self.rabbitmq_prefix)])
        supervisor.start(
            [
                rabbitmq.server_spec(folder, self.rabbitmq_prefix),
                mongodb.server_spec(folder, self.mongodb_prefix),
            ]
        )
