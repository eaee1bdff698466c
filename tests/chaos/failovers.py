"""Faults in a cluster. Each lasts until the other servers have taken over, and says what it saw."""

import contextlib
import time

from contracts import topology
from contracts.job_messages import Lane
from tests.chaos import workload
from tests.support.up import eventually

ALARMS = ("memory", "disk")
_PATIENCE_SECONDS = 150
_LEADERLESS_SECONDS = 5
_RUNS = topology.Route(
    stage="execute", lane=Lane.LIVE, problem_type="run@1", toolchains=("python3",)
)
_LEADERLESS_QUEUES = (topology.INGEST_QUEUE, _RUNS.queue)
"""The first holds the only copy of its messages. A probe needs neither."""


class Failovers:
    def __init__(self, installation):
        self._installation, self._cluster = installation, installation.servers
        self._wires = dict(zip(self._cluster.brokers, installation.wires["rabbitmq"], strict=True))
        self._site = installation.sites[0]
        self._send_probe()
        order = {"run_id": "probe", "language": "python3", "source": "pass"}
        _await(lambda: self._site.ask("POST", "/v1/runs", json=order)["state"] == "done")

    def do(self, fault):
        if fault.target == "mongodb":
            harm = self._depose_primary
        elif fault.kind in ALARMS:
            harm = self._raise_alarm
        else:
            harm = self._stop_replicas if fault.kind == "leaderless" else self._depose_leader
        try:
            seen = harm(fault)
        finally:
            self._cluster.await_whole(fault.target)
        if fault.target == "rabbitmq" and (
            count := sum(each.start_missing_replicas() for each in self._cluster.brokers)
        ):
            seen += f"; {count} queues that were made meanwhile got their third replica"
        return seen

    def _send_probe(self):
        self._site.probes.append(probe := workload.probe(self._site))
        self._site.send(probe, "http")
        return probe

    def _await_verdict(self, probe):
        def state():
            return self._site.ask("GET", f"/v1/submissions/{probe.id}")["state"]

        _await(lambda: state() == "done")

    def _depose_primary(self, fault):
        victim = _await(lambda: _primary_among(self._cluster.databases))
        with self._cluster.harmed(victim, fault.kind):
            since = _stopwatch()
            successor = _await(lambda: _primary_among(self._cluster.peers_of(victim)))
            seen = f"{successor} became primary in place of {victim} after {since()}"
            self._await_verdict(self._send_probe())
            return f"{seen}; a new verdict after {since()}"

    def _depose_leader(self, fault):
        victim, led = self._busiest_leader()
        witness, wire = self._cluster.peers_of(victim)[0], self._wires[victim]
        clients = wire.clients()

        def others_lead():
            queues = witness.queues()
            return all(queues[name]["leader"] not in (None, victim.node) for name in led)

        def stages_have_left():
            return not clients & wire.clients()

        with self._cluster.harmed(victim, fault.kind):
            since = _stopwatch()
            _await(others_lead)
            seen = f"{len(led)} queues of {victim} had new leaders after {since()}"
            _await(stages_have_left)
            seen += f"; its {len(clients)} connections had left after {since()}"
            self._await_verdict(self._send_probe())
            return f"{seen}; a new verdict after {since()}"

    def _raise_alarm(self, fault):
        victim, _ = self._busiest_leader()
        with victim.alarmed("rabbitmq", fault.kind):
            _await(lambda: fault.kind in self._cluster.peers_of(victim)[0].alarms())
            self._send_probe()
            count = _await(lambda: sum(each.blocked_count() for each in self._cluster.brokers))
            self._installation.await_report_of("RabbitMQ")
        return f"the alarm of {victim} blocked {count} or more connections, and a stage told of it"

    def _stop_replicas(self, fault):
        """Two queues look empty and never answer, to old connections and to new ones."""
        witness, _ = self._busiest_leader()
        clients = self._wires[witness].clients()
        with contextlib.ExitStack() as stopped:
            for queue in _LEADERLESS_QUEUES:
                for broker in self._cluster.peers_of(witness):
                    stopped.enter_context(broker.replica_stopped(queue))
            since = _stopwatch()
            with self._wires[witness].cut():
                time.sleep(0.2)
            time.sleep(_LEADERLESS_SECONDS + fault.seconds)
            self._await_verdict(self._send_probe())
            return (
                f"two queues kept one replica of three while {len(clients)} connections were made "
                f"anew, and neither was replaced; a new verdict after {since()}"
            )

    def _busiest_leader(self):
        """Of the nodes that lead a queue, the one that most stages use, and the queues it leads."""
        views = {broker: broker.queues() for broker in self._cluster.brokers}
        # A queue that is being made does not have all its replicas yet.
        whole = set.intersection(
            *({name for name in view if view[name]["has_replica"]} for view in views.values())
        )
        led = {
            broker: [name for name in whole if view[name]["leader"] == broker.node]
            for broker, view in views.items()
        }
        victim = max(filter(led.get, led), key=lambda each: len(self._wires[each].clients()))
        return victim, led[victim]


def _primary_among(databases):
    return next((each for each in databases if each.role() == "primary"), None)


def _await(condition):
    return eventually(condition, _PATIENCE_SECONDS, pause_seconds=0.5)


def _stopwatch():
    began = time.monotonic()
    return lambda: f"{time.monotonic() - began:.0f} s"
