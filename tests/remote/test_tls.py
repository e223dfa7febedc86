"""Temporal's own settings reach the connection: here, mutual TLS to a proxy in front of the server."""

import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
from support.environment import INSTALLER
from support.temporal import Fleet

pytestmark = pytest.mark.outside


def certify(folder, name):
    """A self-signed certificate for loopback, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    argv = [shutil.which("openssl", path=INSTALLER["PATH"]), "req", "-x509", "-nodes", "-subj", f"/CN={name}"]
    argv += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", key, "-out", certificate]
    argv += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run(argv, check=True, capture_output=True)
    return str(certificate), str(key)


@pytest.fixture
def proxy(server, tmp_path):
    ours, clients = certify(tmp_path, "server"), certify(tmp_path, "client")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=clients[0])
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(*ours)
    context.set_alpn_protocols(["h2"])

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(("127.0.0.1", server.port)) as inner,
            ):
                while True:
                    for source in select.select([outer, inner], [], [])[0]:
                        if not (data := source.recv(2**16)):
                            return
                        (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        yield SimpleNamespace(address=f"127.0.0.1:{listener.server_address[1]}", authority=ours[0], client=clients)
        listener.shutdown()


def test_certificates_are_taken_from_temporals_variables(sample, proxy, monkeypatch):
    fleet = Fleet(sample, proxy)
    fleet.start_with(["a"], workers=())
    assert "TEMPORAL_TLS_*" in sample.treadle("run", code=2).stderr
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", proxy.authority)
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", proxy.client[0])
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", f"{proxy.client[1]}.missing")
    assert "client.key.missing" in sample.treadle("run", code=2).stderr
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", proxy.client[1])
    fleet.machine("east").start()
    sample.treadle("run")
    assert sample.landed() == ["a"]
