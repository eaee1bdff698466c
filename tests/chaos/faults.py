"""What can be done to a stage or a server. Each fault is undone before it returns."""

import contextlib
import math
import signal
import time
import traceback
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle, islice

from tests.chaos.failovers import ALARMS, Failovers
from tests.support.processes import family_of, state_of, with_start_ticks
from tests.support.up import eventually

SERVER_NAMES = {"rabbitmq": "RabbitMQ", "mongodb": "MongoDB"}
_ONLY_IN_A_CLUSTER = {"rabbitmq": ["isolate", "leaderless", *ALARMS], "mongodb": ["isolate"]}
# In each round, each server gets every kind of fault.
_FAULTS_IN_A_ROUND = 22
_FAULTS_IN_A_CLUSTERS_ROUND = 64
_STOP_SECONDS = 150
"""After it has drained, a stage waits for up to a minute for requests to a silent database."""


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    """A server, or one copy of a stage."""
    seconds: float

    def __str__(self):
        return f"{self.kind} {self.target}"


def deal(dice, installation, count, *, gentle_too):
    """At least `count`, with each server's spread over the whole run. SIGTERM is `gentle`.

    Each copy of a stage gets every kind. In a short run on a cluster, it may get only one.
    """
    kinds = ["kill", "pause", *(["terminate"] if gentle_too else [])]
    copies, is_clustered = [p.folder.name for p in installation.stages], installation.is_clustered
    in_a_round = _FAULTS_IN_A_CLUSTERS_ROUND if is_clustered else _FAULTS_IN_A_ROUND
    hands = []
    for server, more in _ONLY_IN_A_CLUSTER.items():
        own = [*kinds, "cut", *(more if is_clustered else [])]
        hands.append([(kind, server) for kind in own] * math.ceil(count / in_a_round))
    on_stages = [
        (kinds[(place + turn) % len(kinds)], copy)
        for turn in range(len(kinds))
        for place, copy in enumerate(copies)
    ]
    fewest = len(copies if is_clustered else on_stages)
    hands.append(list(islice(cycle(on_stages), max(fewest, count - sum(map(len, hands))))))
    placed = sorted(
        ((place + dice.random()) / len(hand), *card)
        for hand in hands
        for place, card in enumerate(dice.sample(hand, len(hand)))
    )
    longest = {"pause": 12 if gentle_too else 4}
    return [Fault(kind, on, dice.uniform(0.5, longest.get(kind, 2))) for _, kind, on in placed]


class Harm:
    def __init__(self, installation, say):
        self.findings = []
        self.processes_seen = set()
        self._installation, self._say = installation, say
        self._failovers = Failovers(installation) if installation.is_clustered else None
        self._signs = defaultdict(list)

    def do(self, fault):
        """A fault counts only once it has been seen to take effect. Otherwise it is a finding."""
        server = SERVER_NAMES.get(fault.target)
        try:
            if not server:
                sign = self._to_stage(fault)
            elif self._failovers:
                self._say(f"{fault}: {(sign := self._failovers.do(fault))}")
            else:
                sign = self._to_server(fault)
        except Exception:
            self.findings.append(f"fault: {fault}: {traceback.format_exc()}")
            self._say(self.findings[-1])
        else:
            self._signs[server or "a stage", fault.kind].append(sign)

    def summary(self):
        for (target, kind), signs in sorted(self._signs.items()):
            for sign in dict.fromkeys(signs):
                yield f"{signs.count(sign):4} x {target:8} {kind:10} {sign}"

    def _to_server(self, fault):
        servers, wires = self._installation.servers, self._installation.wires
        outages = {
            "kill": servers.killed,
            "pause": servers.paused,
            "terminate": servers.stopped,
            "cut": lambda server: wires[server][0].cut(),
        }
        with outages[fault.kind](fault.target):
            time.sleep(fault.seconds)
            self._installation.await_report_of(SERVER_NAMES[fault.target])
        return "a stage told of the outage"

    def _to_stage(self, fault):
        (stage,) = (p for p in self._installation.stages if p.folder.name == fault.target)
        if not stage.is_running:
            self.findings.append(
                f"exit: {fault.target} ended by itself: {stage.process.returncode}"
            )
            stage.start()
        with contextlib.suppress(OSError):
            self.processes_seen.update(with_start_ticks(family_of(stage.process.pid)))
        if fault.kind == "pause":
            stage.pause()
            eventually(lambda: state_of(stage.process.pid) == "T")
            time.sleep(fault.seconds)
            stage.resume()
            return "it stood still"
        number = signal.SIGKILL if fault.kind == "kill" else signal.SIGTERM
        stage.send(number)
        # A process that has only just been started has no handler for SIGTERM yet.
        if (status := stage.process.wait(_STOP_SECONDS)) not in (0, -number):
            self.findings.append(f"exit: {fault.target} left with {status} on {number.name}")
        time.sleep(fault.seconds)
        stage.start()
        return f"it left with status {status}"
