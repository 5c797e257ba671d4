"""Private addresses stand here only as text: ``Internet`` connects to nothing but loopback."""

import gzip
import itertools
import logging
import time

import pytest

from midmod.crawl import connections, network
from midmod.errors import InputError, MidmodError
from tests.crawl.crawls import PUBLIC, Internet, crawl, is_timeline_of, on, raw_text, spans
from tests.crawl.platforms import TOKEN
from tests.crawl.servers import Answer, html

PRIVATE = [
    *("127.0.0.2", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"),
    *("0.0.0.0", "224.0.0.1", "::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"),
    "2002:a00:1::",
]
LOCAL = ("127.0.0.1", None)


@on("mastodon")
def test_hosts_named_in_responses_are_reached_only_at_public_addresses(server, tmp_path):
    addresses = {f"host{n}.example": [PUBLIC, address] for n, address in enumerate(PRIVATE)}
    domains = [*addresses, "10.0.0.1", "127.0.0.1:1", "public.example:6379", "public.example"]
    for number, domain in enumerate(domains):
        server.world[f"far{number}"].domain = domain
        server.world.follow(f"far{number}", "lonely")
    internet = Internet(server, addresses)

    summary = crawl(server, tmp_path, ["lonely"], network=internet.network())

    assert summary.statuses == {"failed": len(domains) - 1, "complete": 2}
    assert set(internet.connections) == {LOCAL, (PUBLIC, "public.example")}
    assert {call.host for call in server.calls} == {server.url[7:], "public.example"}


@on("x")
@pytest.mark.parametrize(
    "target",
    [
        *("https://inside.example/", "https://10.0.0.1/", "http://public.example/"),
        *(
            "http://127.0.0.1:1/",
            "file:///nothing",
            "https://public.example:port/",
            "https://a:b@public.example/",
        ),
    ],
)
def test_redirects_to_private_addresses_are_not_followed(server, tmp_path, target):
    redirect = Answer(b"", 302, {"location": target})
    server.fault = lambda call: is_timeline_of(server, "user1", call) and redirect
    internet = Internet(server, {"inside.example": ["10.0.0.1"]})
    crawl(server, tmp_path, ["hub", "user1"], depth=0, network=internet.network())
    assert set(internet.connections) == {LOCAL}
    assert all("/2/" in call.path for call in server.calls)
    assert spans(server, tmp_path, "user1") == [(None, None, "failed")]


@on("mastodon")
@pytest.mark.parametrize("by", ["redirect", "webfinger"])
def test_a_stranger_cannot_steer_requests_to_the_users_own_server(server, tmp_path, by):
    def point_home(call):
        if call.host != "other.example":
            return None
        if by == "redirect":
            return Answer(b"", 302, {"location": f"{server.url}/admin"})
        link = Answer({"links": [{"rel": "self", "href": server.url}]})
        return link if "webfinger" in call.path else html(404)

    server.world["user1"].domain, server.fault = "other.example", point_home
    summary = crawl(server, tmp_path, ["hub", "user1"], depth=0, network=Internet(server).network())
    assert "refused a" in " ".join(summary.notes)
    at_home = [call for call in server.calls if call.host != "other.example"]
    assert not [call for call in at_home if call.path == "/admin" or call.get("acct") == "user1"]


@on("mastodon")
def test_a_token_goes_only_to_its_own_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MASTODON_TOKEN", TOKEN)
    server.world["user1"].domain = "other.example"
    moved = Answer(b"", 307, {"location": "https://moved.example/api/v1/accounts/1/statuses"})
    server.fault = lambda call: is_timeline_of(server, "user2", call) and moved

    crawl(server, tmp_path / "a", depth=1, network=Internet(server).network())

    assert {(call.host, call.token) for call in server.calls} == {
        (server.url[7:], TOKEN),
        ("other.example", None),
        ("moved.example", None),
    }
    monkeypatch.setenv("MASTODON_SERVER", "other.example")
    server.calls.clear()
    crawl(server, tmp_path / "b", depth=1, network=Internet(server).network())
    assert {call.host for call in server.calls if call.token} == {"other.example"}


@on("x", "mastodon")
def test_the_server_option_alone_sends_no_token_to_another_machine(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MASTODON_TOKEN", TOKEN)
    internet, variable = Internet(server), f"{server.platform.upper()}_SERVER"
    with pytest.raises(InputError, match=variable):
        crawl(server, tmp_path, network=internet.network(), server="https://typo.example")
    monkeypatch.setenv(variable, "http://plain.example")
    with pytest.raises(InputError, match="unencrypted"):
        crawl(server, tmp_path, network=internet.network(), server="http://plain.example")
    assert not internet.connections


@on("x")
def test_tokens_reach_no_log_message_or_file(server, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    server.world.post("hub", 1, f"The server echoes {TOKEN}")
    told = str(crawl(server, tmp_path, depth=0))
    for token in (f"{TOKEN}-wrong", f"{TOKEN}\nmore"):
        monkeypatch.setenv("X_BEARER_TOKEN", token)
        with pytest.raises(MidmodError, match="X_BEARER_TOKEN") as refusal:
            crawl(server, tmp_path, depth=0)
        told += str(refusal.value)
    assert "The server echoes" in raw_text(tmp_path)
    assert TOKEN not in told + caplog.text + raw_text(tmp_path)
    assert not any(TOKEN.encode() in path.read_bytes() for path in tmp_path.glob("raw/*"))


def drip():
    for _ in range(100):
        time.sleep(0.05)
        yield b" "


@on("bluesky")
@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (lambda: Answer(itertools.repeat(b" " * 2**16, 1000)), "more than 1 MB"),
        (
            lambda: Answer(gzip.compress(bytes(2**22)), headers={"content-encoding": "gzip"}),
            "more than 1 MB",
        ),
        (lambda: Answer(drip()), "took more than"),
        (lambda: Answer(b"[" * 100_000), "not JSON"),
        (lambda: Answer(b"", 302, {"location": "?actor=did:plc:user1x"}), "too often"),
    ],
)
def test_responses_are_bounded(server, tmp_path, monkeypatch, answer, told):
    monkeypatch.setattr(connections, "MAX_BYTES", 2**20)
    monkeypatch.setattr(network, "MAX_SECONDS", 1.5 if "took" in told else 30)
    monkeypatch.setattr(network, "ATTEMPTS", 1)
    server.fault = lambda call: is_timeline_of(server, "user1", call) and answer()
    summary = crawl(server, tmp_path, ["hub", "user1"], depth=0)
    assert summary.statuses == {"complete": 1, "failed": 1}
    assert told in " ".join(summary.notes)
