"""What can be done to a stage or a server. Each fault is undone before it returns."""

import contextlib
import signal
import time
from dataclasses import dataclass

import httpx

from tests.support.processes import family_of

SERVER_NAMES = {"rabbitmq": "RabbitMQ", "mongodb": "MongoDB"}
_TELLING_SECONDS = 60


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    """A server, or one copy of a stage."""
    seconds: float

    def __str__(self):
        return f"{self.kind} {self.target} for {self.seconds:.1f} s"


def deal(dice, installation, count, *, gentle_too):
    """At least `count`, and every kind for every target. SIGTERM is `gentle`."""
    kinds = ["kill", "pause", *(["terminate"] if gentle_too else [])]
    pack = [(kind, process.folder.name) for process in installation.stages for kind in kinds]
    on_servers = [(kind, server) for server in SERVER_NAMES for kind in (*kinds, "cut")]
    while len(pack := pack + on_servers) < count:
        pass
    dice.shuffle(pack)
    longest = {"pause": 12 if gentle_too else 4}
    return [Fault(kind, target, dice.uniform(0.5, longest.get(kind, 2))) for kind, target in pack]


class Harm:
    def __init__(self, installation):
        self.findings = []
        self.processes_seen = set()
        self._installation = installation

    def do(self, fault):
        if fault.target in SERVER_NAMES:
            with self._outage(fault.kind, fault.target):
                time.sleep(fault.seconds)
                self._await_telling(fault)
        else:
            (process,) = (p for p in self._installation.stages if p.folder.name == fault.target)
            self._to_stage(fault, process)

    def _outage(self, kind, server):
        servers = self._installation.servers
        if kind == "cut":
            return self._installation.wires[server].cut()
        return {"kill": servers.killed, "pause": servers.paused, "terminate": servers.stopped}[
            kind
        ](server)

    def _await_telling(self, fault):
        deadline = time.monotonic() + _TELLING_SECONDS
        while time.monotonic() < deadline:
            for process in self._installation.stages:
                with contextlib.suppress(httpx.TransportError):
                    reply = process.get("/readyz")
                    if reply.is_server_error and SERVER_NAMES[fault.target] in reply.text:
                        return
            time.sleep(0.2)
        self.findings.append(f"readiness: no stage told of this: {fault}")

    def _to_stage(self, fault, process):
        if not process.is_running:
            self.findings.append(
                f"exit: {fault.target} ended by itself: {process.process.returncode}"
            )
            process.start()
        with contextlib.suppress(OSError):
            self.processes_seen.update(family_of(process.process.pid))
        if fault.kind == "pause":
            process.pause()
            time.sleep(fault.seconds)
            process.resume()
            return
        if fault.kind == "kill":
            process.kill()
        # A process that has only just been started has no handler for the signal yet.
        elif (status := process.stop()) not in (0, -signal.SIGTERM):
            self.findings.append(f"exit: {fault.target} left with {status} on SIGTERM")
        time.sleep(fault.seconds)
        process.start()
