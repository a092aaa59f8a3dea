import http.client
import select
import signal
import socket
import subprocess

import psutil
import pytest

from laff_core.cli.serve import address_of, checked_origin, exposure
from laff_core.errors import InputError
from tests.browser.server import LAFF, Server, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workspace")) as server:
        yield server


def worker_of(server):
    [worker] = wait_until(psutil.Process(server.process.pid).children, "the worker")
    return worker


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_listens_on_loopback_alone_and_gives_no_warning(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", server.port)]
    assert "unencrypted" not in server.log


def test_an_idle_connection_stays_open_past_uvicorns_five_seconds(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", "/health")
    assert connection.getresponse().read() == b"ok"
    closed, _, _ = select.select([connection.sock], [], [], 6)
    connection.close()
    assert not closed


def test_ctrl_c_stops_the_server_and_its_worker_quietly(server):
    worker = worker_of(server)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(20) == 0
    assert is_gone(worker)
    assert "Traceback" not in server.log
    server.start()


def test_the_worker_does_not_outlive_a_killed_server(server):
    worker = worker_of(server)
    server.process.kill()
    assert wait_until(lambda: is_gone(worker), "the worker to stop")


def test_a_busy_port_is_named_and_nothing_is_started(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [*LAFF, "demo", "--workspace", tmp_path / "workspace", "--port", port]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert f"Port {port} is in use" in result.stderr
    assert not (tmp_path / "workspace").exists()


def test_only_loopback_under_its_own_names_is_private():
    for host in ("127.0.0.1", "::1", "localhost"):
        assert exposure(host, ["laff.localhost"]) is None
    for host in ("0.0.0.0", "::", "192.0.2.7"):
        assert f"--host {host}" in exposure(host, [])
    assert "through a proxy" in exposure("127.0.0.1", ["localhost.example"])


def test_the_printed_address_is_one_that_a_browser_can_open():
    assert address_of("0.0.0.0", 80) == "http://127.0.0.1:80"
    assert address_of("::", 80) == "http://[::1]:80"


def test_an_allowed_origin_is_written_as_a_browser_sends_it():
    assert checked_origin("HTTPS://Catalogue.example:443/") == "https://catalogue.example"
    assert checked_origin("http://[::1]:3000") == "http://[::1]:3000"
    for wrong in ("*", "null", "catalogue.example", "https://catalogue.example/search"):
        with pytest.raises(InputError, match="not an origin"):
            checked_origin(wrong)
