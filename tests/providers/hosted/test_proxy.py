"""Hosted calls through a proxy on loopback, to a server on loopback that speaks TLS."""

import base64
import select
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from hosted_server import KEY, KEY_ENV, SCOPE, HostedServer

from synapse_decisions import ConfigError

LOGIN = "owner:pass:word"


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            return self.send_error(407)
        self.server.seen += str(self.headers).encode()
        with socket.create_connection(("127.0.0.1", self.server.upstream)) as upstream, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {upstream: self.connection, self.connection: upstream}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                self.server.seen += data
                other[ready].sendall(data)
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hosted(monkeypatch, tmp_path):
    authority, context, server = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), HostedServer()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    monkeypatch.setenv(KEY_ENV, KEY)
    with server:
        yield server


@pytest.fixture
def proxy(hosted, monkeypatch):
    monkeypatch.setenv("PROXY_LOGIN", LOGIN)
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as server:
        server.upstream, server.seen = hosted.server_port, b""
        server.entry = {"proxy": f"http://127.0.0.1:{server.server_port}", "proxy_auth_env": "PROXY_LOGIN"}
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def classify(port):
    decision = port.classify("The zebrafinch sang.", "It sang.", scope=SCOPE)
    return decision.answers["relation"], decision.usage.calls


def test_the_proxy_carries_the_call_and_can_read_neither_text_nor_key(hosted, proxy, open_hosted, cli):
    assert classify(open_hosted(**proxy.entry))[0].value == "supports"
    assert len(proxy.seen) > len(hosted.requests[0].content)
    assert not [secret for secret in (b"zebrafinch", KEY.encode()) if secret in proxy.seen]
    assert "Proxy-Authorization" not in hosted.requests[0].headers
    assert (
        f"through the proxy {proxy.entry['proxy']}" in cli("config", "check", "--provider", "hosted").stdout
    )


def test_a_refused_login_is_named_and_nothing_goes_round_the_proxy(hosted, proxy, open_hosted, monkeypatch):
    monkeypatch.setenv("PROXY_LOGIN", "owner:wrong")
    answer, calls = classify(open_hosted(**proxy.entry))
    assert ("HTTP 407" in answer.detail, calls, hosted.connections) == (True, 1, 0)
    monkeypatch.delenv("PROXY_LOGIN")
    with pytest.raises(ConfigError, match="USER:PASSWORD in PROXY_LOGIN"):
        classify(open_hosted(**proxy.entry))


def test_an_untrusted_certificate_is_named_and_not_retried(proxy, open_hosted, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "roots.pem")
    answer, calls = classify(open_hosted(**proxy.entry))
    assert ("SSL_CERT_FILE" in answer.detail, calls) == (True, 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"proxy": "127.0.0.1:3128"}, "http://HOST:PORT"),
        ({"proxy": "socks5://127.0.0.1:1080"}, "http://HOST:PORT"),
        ({"proxy": "http://owner:hunter2@127.0.0.1:3128"}, "proxy_auth_env"),
        ({"proxy": "http://proxy.invalid:3128", "base_url": "http://127.0.0.1:1"}, "allow_plain_http"),
        ({"proxy_auth_env": "PROXY_LOGIN"}, "needs a `proxy`"),
    ],
)
def test_a_bad_proxy_is_refused_before_any_connection(open_hosted, changes, cause):
    with pytest.raises(ConfigError, match=cause) as refusal:
        open_hosted(**changes)
    assert "hunter2" not in str(refusal.value)
