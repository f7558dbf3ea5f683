"""Proxies, private certificate authorities and size limits between ato and Label Studio."""

import socket
import threading

import pytest

from ato.corpus.errors import AtoError
from ato.projects.status.backend_checks import ask_backend
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import TooLarge
from tests.imports import run
from tests.listener import Listener, self_signed
from tests.ports import free_port

# Only the proxies below are ever asked for this name.
FAR = "http://studio.invalid"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def listener(processes):
    def start(**options):
        processes.append(Listener(**options))
        return processes[-1]

    return start


@pytest.mark.regression
@pytest.mark.parametrize("variable, scheme", [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5"), ("all_proxy", "socks4")])
def test_loopback_goes_past_every_proxy(listener, monkeypatch, variable, scheme):
    proxy, server = listener(), listener(status=404)
    # The listener would keep a SOCKS client waiting, so that proxy is down.
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{proxy.port if scheme == 'http' else free_port()}")
    monkeypatch.setenv("LABEL_STUDIO_URL", f"http://localhost:{server.port}")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "a-key")
    _, _, said = run("status", "--project", 1)
    assert proxy.requests == []
    assert server.requests and "no project 1" in said, said
    ask_backend(Project({"id": 1, "created_at": "2026-01-01T00:00:00Z"}), f"http://127.0.0.1:{server.port}")
    assert server.requests[-1].startswith("/status/1.")
    assert proxy.requests == []


def test_another_host_is_reached_through_the_proxy(listener, monkeypatch):
    proxy = listener()
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.port}")
    # Desktops set this beside the others, in a form that no library reads.
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{proxy.port}")
    assert Studio(FAR, "a-key").probe() is None
    assert proxy.requests == [f"{FAR}/api/current-user/whoami"]

    monkeypatch.delenv("HTTP_PROXY")
    with pytest.raises(AtoError, match=r"ALL_PROXY.*socks5://"):
        Studio(FAR, "a-key")


def test_a_proxy_that_fails_is_named(listener, monkeypatch):
    for port in (free_port(), listener(status=407).port):
        monkeypatch.setenv("HTTP_PROXY", f"http://me:hunter2@127.0.0.1:{port}")
        fault = Studio(FAR, "a-key").probe()
        assert "HTTP_PROXY" in fault and "add studio.invalid to NO_PROXY" in fault and "hunter2" not in fault


def test_a_socks_proxy_carries_requests(monkeypatch):
    seen = []

    def serve(door):
        with door.accept()[0] as caller:
            for answer in (b"\5\0", b"\5\0\0\1\0\0\0\0\0\0", b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"):
                seen.append(caller.recv(4096))
                caller.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=serve, args=[door], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{door.getsockname()[1]}")
        assert Studio(FAR, "a-key").probe() is None
    assert b"studio.invalid" in seen[1] and seen[2].startswith(b"GET /api/current-user/whoami")


@pytest.mark.regression
def test_a_private_authority_gets_advice_that_works(listener, monkeypatch, tmp_path):
    certificate = tmp_path / "authority.pem"
    url = f"https://127.0.0.1:{listener(tls=self_signed(certificate)).port}"
    monkeypatch.setenv("LABEL_STUDIO_URL", url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "a-key")
    _, _, fault = run("status", "--project", 1)
    assert "Start it" not in fault and "set SSL_CERT_FILE" in fault

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert Studio(url, "a-key").probe() is None
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(AtoError, match="Cannot read SSL_CERT_FILE"):
        Studio(url, "a-key")


def test_a_request_that_is_too_large_is_not_blamed_on_the_address(listener):
    server = listener(status=413, body=b"<html>413 Request Entity Too Large</html>")
    with pytest.raises(TooLarge, match=r"1,002 bytes.*client_max_body_size"):
        Studio(f"http://127.0.0.1:{server.port}", "a-key").post("/api/projects/1/import", "x" * 1000)
    assert len(server.requests) == 1


def test_a_refused_title_is_named(new_project):
    with pytest.raises(AtoError, match=r"The title is not valid.* 3 characters"):
        new_project(title="ab")
