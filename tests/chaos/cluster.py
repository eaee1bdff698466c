"""Three RabbitMQ nodes and a replica set of three, each server in a network namespace of its own.

The calling thread moves into the namespace of their switch, and so does all that it starts later.
So nothing listens on the machine's own network, and the database needs no password.
"""

import contextlib
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from judgeline.errors import HostError
from services.local import mongodb, rabbitmq
from services.local.data_folder import DataFolder, SavedState
from services.local.pipeline import SERVER_PORTS, ServerPrograms
from services.local.ports import LOOPBACK, is_listening
from services.local.supervisor import Supervisor
from tests.deployment.network import Network
from tests.support.servers import OwnServers
from tests.support.up import eventually

SIZE = 3
_PORTS = {name: 21000 + number for number, name in enumerate(SERVER_PORTS)}
_HEALING_SECONDS = 300
# docs/deployment.md asks for the first line. The second replicates the platforms' own queues.
_BROKER_SETTINGS = """\
net_ticktime = 10
default_queue_type = quorum
cluster_formation.peer_discovery_backend = classic_config
cluster_formation.discovery_retry_limit = 300
"""
# Six servers share the cores with fourteen stages.
_FEW_SCHEDULERS = ("+S", "1:1", "+SDcpu", "1:1", "+SDio", "2")
_SMALL_DATABASE = (
    *("--wiredTigerCacheSizeGB=0.25", "--oplogSize=512", "--slowms=5000"),
    *("--wiredTigerJournalCompressor=none", "--networkMessageCompressors=disabled"),
)
# With the usual 10 s for each, much of a run would be spent waiting for a primary.
_QUICK_ELECTIONS = {"electionTimeoutMillis": 5000, "heartbeatTimeoutSecs": 3}
_QUEUES = """maps:from_list([
    {element(4, amqqueue:get_name(Q)), #{
        leader => case ra_leaderboard:lookup_leader(Name) of {_, Node} -> Node; _ -> null end,
        has_replica => is_pid(whereis(Name))}}
    || Q <- rabbit_amqqueue:list_by_type(quorum), {Name, _} <- [amqqueue:get_pid(Q)]])"""
_COUNTS = """maps:from_list([
    {element(4, amqqueue:get_name(Q)), #{ready => Ready, consumers => Consumers}}
    || Q <- rabbit_amqqueue:list_by_type(quorum),
       {ok, Ready, Consumers} <- [rabbit_quorum_queue:stat(Q)]])"""
_RECOVER = """length(element(1, rabbit_quorum_queue:recover(<<"/">>, [
    Q || Q <- rabbit_amqqueue:list_by_type(quorum),
    whereis(element(1, amqqueue:get_pid(Q))) =:= undefined])))"""
_BLOCKED = """length([
    P || P <- rabbit_networking:local_connections(),
    (catch rabbit_networking:connection_info(P, [state])) =:= [{state, blocked}]])"""


class Member(OwnServers):
    """One server on its own host. `name` is "rabbitmq" or "mongodb"."""

    def __init__(self, name, path, host, state, cleanup):
        folder = cleanup.enter_context(DataFolder.claim(path))
        folder.state = state
        (logs := path.parent / "logs" / path.name).mkdir(parents=True)
        supervisor = Supervisor(logs, lambda _: None)
        super().__init__(folder, cleanup.enter_context(supervisor))
        cleanup.callback(supervisor.hurry)
        self.name, self.host = name, host

    def __str__(self):
        return self.folder.path.name

    def start(self, spec):
        command = [*self.host.enter, *spec.command]
        is_ready = partial(self.host.call, spec.is_ready)
        self.supervisor.start([replace(spec, command=command, is_ready=is_ready)])


class Broker(Member):
    @property
    def node(self):
        return f"judgeline@{self.host.address}"

    @property
    def url(self):
        return rabbitmq.url(self.folder).replace(LOOPBACK, self.host.address)

    def join(self, brokers, prefix):
        epmd = rabbitmq.epmd_spec(self.folder, prefix)
        server = rabbitmq.server_spec(self.folder, prefix)
        settings = server.working_folder / "rabbitmq.conf"
        peers = "".join(
            f"cluster_formation.classic_config.nodes.{number} = {each.node}\n"
            for number, each in enumerate(brokers, 1)
        )
        settings.write_text(
            settings.read_text().replace(LOOPBACK, "0.0.0.0") + _BROKER_SETTINGS + peers
        )
        command = [word.replace(LOOPBACK, self.host.address) for word in epmd.command]
        self.start(replace(epmd, command=command))
        named = {"RABBITMQ_NODENAME": self.node, "RABBITMQ_USE_LONGNAME": "true"}
        command = [*server.command, *_FEW_SCHEDULERS]
        self.start(replace(server, command=command, environment=server.environment | named))

    def in_broker(self, expression):
        self.host.call(partial(super().in_broker, expression))

    def ask(self, expression):
        """Returns the value of an Erlang expression, by way of JSON."""
        path = self.folder.path / f"{uuid.uuid4().hex}.json"
        self.in_broker(f'file:write_file("{path}", json:encode({expression}))')
        answer = json.loads(path.read_text())
        path.unlink()
        return answer

    def queues(self):
        """For each quorum queue, its `leader` as this node knows it, and if it `has_replica`."""
        return self.ask(_QUEUES)

    def counts(self):
        return self.ask(_COUNTS)

    def start_missing_replicas(self):
        """Does what a restart would do for the queues that were made while it was cut off."""
        return self.ask(_RECOVER)

    def blocked_count(self):
        return self.ask(_BLOCKED)

    def alarms(self):
        return self.ask("[R || {{resource_limit, R, _}, _} <- rabbit_alarm:get_alarms()]")

    def sees_all(self):
        with contextlib.suppress(HostError):
            return self.ask("length(rabbit_nodes:list_running())") == SIZE
        return False


class Database(Member):
    @property
    def address(self):
        return f"{self.host.address}:{_PORTS['mongodb']}"

    def join(self, prefix):
        spec = mongodb.server_spec(self.folder, prefix)
        kept = [word for word in spec.command if not word.startswith(("--auth", "--wiredTiger"))]
        command = [word.replace(LOOPBACK, "0.0.0.0") for word in kept]
        command += ["--replSet=chaos", *_SMALL_DATABASE]
        is_ready = partial(is_listening, _PORTS["mongodb"])
        self.start(replace(spec, command=command, is_ready=is_ready))

    def ask(self, *command):
        with MongoClient(self.address, directConnection=True, timeoutMS=30_000) as client:
            return client.admin.command(*command)

    def role(self):
        with contextlib.suppress(PyMongoError):
            said = self.ask("hello")
            if said["isWritablePrimary"]:
                return "primary"
            if said["secondary"]:
                return "secondary"
        return "away"


class Cluster:
    def __init__(self, path, programs, network, cleanup):
        state = SavedState(ports=_PORTS)
        self.brokers, self.databases = (
            [
                kind(name, path / f"{name}{number}", network.add_host(), state, cleanup)
                for number in range(SIZE)
            ]
            for kind, name in ((Broker, "rabbitmq"), (Database, "mongodb"))
        )
        with ThreadPoolExecutor(SIZE) as threads:
            prefix = programs.rabbitmq_prefix
            starts = [threads.submit(each.join, self.brokers, prefix) for each in self.brokers]
            for each in self.databases:
                each.join(programs.mongodb_prefix)
            members = [{"_id": n, "host": each.address} for n, each in enumerate(self.databases)]
            replica_set = {"_id": "chaos", "members": members, "settings": _QUICK_ELECTIONS}
            self.databases[0].ask("replSetInitiate", replica_set)
            for start in starts:
                start.result()
        self.await_whole("rabbitmq")
        self.await_whole("mongodb")
        self.mongo_url = f"mongodb://{','.join(e.address for e in self.databases)}/judgeline"
        # The stages must not obey this preference.
        options = "replicaSet=chaos&readPreference=secondaryPreferred"
        self.stages_mongo_url = f"{self.mongo_url}?{options}"

    def peers_of(self, member):
        members = self.brokers if member in self.brokers else self.databases
        return [each for each in members if each is not member]

    def harmed(self, victim, kind):
        """The harm lasts as long as the context that this returns."""
        return {
            "kill": victim.killed,
            "pause": victim.paused,
            "terminate": victim.stopped,
            "cut": lambda _: _unplugged(victim.host),
            "isolate": lambda _: _isolated(victim.host, self.peers_of(victim)),
        }[kind](victim.name)

    def await_whole(self, name):
        def is_whole():
            if name == "rabbitmq":
                return all(each.sees_all() for each in self.brokers)
            roles = sorted(each.role() for each in self.databases)
            return roles == ["primary", "secondary", "secondary"]

        eventually(is_whole, _HEALING_SECONDS, pause_seconds=1)


@contextlib.contextmanager
def _unplugged(host):
    host.unplug()
    try:
        yield
    finally:
        host.plug_in()


@contextlib.contextmanager
def _isolated(host, peers):
    """Clients still reach it, but its peers do not."""
    host.ip(*(f"route add blackhole {peer.host.address}" for peer in peers))
    try:
        yield
    finally:
        host.ip(*(f"route delete blackhole {peer.host.address}" for peer in peers))


@contextlib.contextmanager
def running_cluster(path):
    """Whatever else needs a download must be installed first."""
    programs = ServerPrograms.install()
    with Network() as network, contextlib.ExitStack() as cleanup:
        network.move_in()
        yield Cluster(path, programs, network, cleanup)
