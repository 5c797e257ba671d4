"""Running crawls against the local servers, and reading back what they kept."""

import gzip
import json
from collections import Counter
from datetime import datetime
from unittest import mock

import httpx
import pyarrow.parquet as pq
import pytest

from midmod import Study
from midmod.crawl.network import Network
from midmod.store.store import Store

PUBLIC = "93.184.216.34"
"""What invented hosts resolve to. It is never connected to: see ``Internet``."""


def on(*platforms):
    return pytest.mark.parametrize("server", platforms, indirect=True)


def crawl(server, folder, /, names=("hub",), *, network=None, imported=False, **options):
    """Most tests look at the raw files, and save the time of importing them."""
    accounts = [server.name(server.world[name]) for name in names]
    options = {"server": server.url, "max_cost": 100} | options
    made = network or Network()
    with mock.patch("midmod.crawl.network.Network", lambda: made):
        if imported:
            return Study(folder, jobs=1).crawl(server.platform, accounts, **options)
        with mock.patch("midmod.readers.importer.import_sources"):
            return Study(folder).crawl(server.platform, accounts, **options)


class Internet(httpx.AsyncBaseTransport):
    """Stands in for every other host: it notes where a request was going, and sends it to the
    local server instead."""

    def __init__(self, server, addresses=None):
        self.port = httpx.URL(server.url).port
        self.addresses = addresses or {}
        self.connections = []
        self._loopback = httpx.AsyncHTTPTransport(
            verify=httpx.create_ssl_context(), limits=httpx.Limits(max_keepalive_connections=0)
        )

    def network(self):
        return Network(self, self.resolve)

    async def resolve(self, host):
        return self.addresses.get(host, [PUBLIC])

    async def handle_async_request(self, request):
        self.connections.append((request.url.host, request.extensions.get("sni_hostname")))
        url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        local = httpx.Request(request.method, url, headers=request.headers, stream=request.stream)
        return await self._loopback.handle_async_request(local)


def raw_text(folder):
    files = sorted((folder / "raw").glob("*.jsonl.gz"))
    return "".join(gzip.decompress(path.read_bytes()).decode() for path in files)


def raw_lines(folder, kind):
    lines = map(json.loads, raw_text(folder).splitlines())
    return [line for line in lines if line["kind"] == kind]


def _entries(line):
    body = line["body"]
    keys = ("feed", "data", "followers", "follows")
    return body if isinstance(body, list) else next(body[key] for key in keys if key in body)


def raw_posts(folder):
    """How often each post stands in a timeline."""
    entries = (entry for line in raw_lines(folder, "timeline") for entry in _entries(line))
    entries = (entry.get("reason") or entry.get("post") or entry for entry in entries)
    return Counter(entry.get("uri") or entry["id"] for entry in entries)


def raw_list_entries(folder):
    lines = raw_lines(folder, "followers") + raw_lines(folder, "following")
    return sum(len(_entries(line)) for line in lines)


def each_once(server, posts):
    return Counter(map(server.post_id, posts))


def spans(server, folder, name):
    """An account's spans, as (from, to, status)."""

    def time(text):
        return text and datetime.fromisoformat(text)

    return [
        (time(line["observed_from"]), time(line["observed_to"]), line["status"])
        for line in raw_lines(folder, "span")
        if line["account_id"] == server.account_id(server.world[name])
    ]


def stored(folder, table):
    store = Store(folder)
    files = [store.data_folder / segment.file for segment in store.manifest().segments(table)]
    return [row for file in files for row in pq.ParquetFile(file).read().to_pylist()]


def is_timeline_of(server, name, call):
    account = server.world[name]
    if server.platform == "bluesky":
        return "getAuthorFeed" in call.path and call.get("actor") == server.account_id(account)
    return call.path.endswith((f"/{account.number}/tweets", f"/{account.number}/statuses"))


def cursor_of(call):
    return call.get("cursor") or call.get("pagination_token") or call.get("max_id")
