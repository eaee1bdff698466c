"""A private certificate authority, and TLS listeners of the real servers."""

import contextlib
import subprocess
from dataclasses import replace

from services.local import mongodb
from services.local.data_folder import DataFolder
from services.local.supervisor import Supervisor
from tests.support.stages import free_port


def certificate(folder, name, *options):
    """NAME.crt and NAME.key, and both together as NAME.pem. Returns the first."""
    crt, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN=test {name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", crt, "-keyout", key]
    subprocess.run([*command, *options], check=True, capture_output=True, timeout=60)
    crt.with_suffix(".pem").write_text(crt.read_text() + key.read_text())
    return crt


def authority(folder, name):
    return certificate(folder, name, "-addext", "keyUsage=critical,keyCertSign")


def issued_by(ca, name):
    """For 127.0.0.1, and so not for `localhost`."""
    signing = ("-CA", ca, "-CAkey", ca.with_suffix(".key"))
    extensions = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    return certificate(ca.parent, name, *signing, *extensions)


def listen_with_tls(own_servers, ca, crt):
    """Adds a listener to the broker, which wants a client's certificate too. Returns its port."""
    port = free_port()
    options = (
        f'[{{cacertfile, "{ca}"}}, {{certfile, "{crt}"}}, {{keyfile, "{crt.with_suffix(".key")}"}},'
        " {verify, verify_peer}, {fail_if_no_peer_cert, true}]"
    )
    own_servers.in_broker(
        f"ok = application:set_env(rabbit, ssl_options, {options}), "
        f'rabbit_networking:start_ssl_listener({{"127.0.0.1", {port}}}, '
        "rabbit_networking:ensure_ssl(), 1)"
    )
    return port


@contextlib.contextmanager
def mongodb_with_tls(path, ca, crt):
    """A server as `up` starts it, which takes TLS too. Gives its URL, without TLS options."""
    with (
        DataFolder.claim(path) as folder,
        Supervisor(folder.subfolder("logs"), print) as supervisor,
    ):
        folder.assign_ports(mongodb.PORTS, fixed={})
        spec = mongodb.server_spec(folder, mongodb.install())
        tls = ("--tlsMode=preferTLS", f"--tlsCAFile={ca}")
        tls += (f"--tlsCertificateKeyFile={crt.with_suffix('.pem')}",)
        supervisor.start([replace(spec, command=[*spec.command, *tls])])
        yield mongodb.url(folder)
