import socket
import ssl

import httpx
import pytest

from midmod.crawl import network
from tests.crawl.platforms import SERVERS, TOKEN
from tests.crawl.world import community


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fail a test that tries to leave this machine, before anything is sent."""
    escapes = []

    def guarded(function, host_of):
        def call(*args, **options):
            if host_of(*args) not in ("127.0.0.1", b"127.0.0.1"):
                escapes.append(host_of(*args))
                raise OSError("tests stay on loopback")
            return function(*args, **options)

        return call

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_: host))
    connect = guarded(socket.socket.connect, lambda _, address: address[0])
    monkeypatch.setattr(socket.socket, "connect", connect)
    yield
    assert not escapes


@pytest.fixture(autouse=True)
def quick_and_clean(monkeypatch):
    monkeypatch.setattr(network, "BACKOFF_SECONDS", 0.001)
    # Loading the certificates would take longer than most crawls here, and none needs them.
    monkeypatch.setattr(
        httpx, "create_ssl_context", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    for platform in ("BLUESKY", "MASTODON", "X"):
        for name in ("SERVER", "TOKEN", "HANDLE", "APP_PASSWORD"):
            monkeypatch.delenv(f"{platform}_{name}", raising=False)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)


@pytest.fixture(params=SERVERS)
def server(request):
    with SERVERS[request.param](community()) as running:
        yield running
