"""Pages recorded from the live services go through the clients, whole and in order."""

import asyncio
import json

import httpx
import pytest

from midmod.crawl.journal import Job
from midmod.crawl.network import Reply
from midmod.crawl.settings import CLIENTS


class Recording:
    def __init__(self, reply):
        self.trusted, self._reply = set(), reply

    async def fetch(self, request):
        return self._reply


@pytest.mark.parametrize(
    ("platform", "kind", "file", "key"),
    [
        ("bluesky", "timeline", "bluesky-xrpc/bskyr_getAuthorFeed.json", "feed"),
        ("bluesky", "search", "bluesky-xrpc/bskyr_searchPosts.json", "posts"),
        ("bluesky", "followers", "bluesky-xrpc/bskyr_getFollowers.json", "followers"),
        ("bluesky", "following", "bluesky-xrpc/bskyr_getFollows.json", "follows"),
        ("mastodon", "timeline", "mastodon-rest/rtoot_account_statuses.json", None),
        ("mastodon", "search", "mastodon-rest/rtoot_timeline_public.json", None),
        ("mastodon", "followers", "mastodon-rest/rtoot_followers.json", None),
        ("x", "followers", "x-v2-pages/tweepy_users_followers.json", "data"),
        ("x", "search", "x-v2-pages/twarc_brexit.jsonl", "data"),
    ],
)
def test_a_recorded_page(shared, platform, kind, file, key):
    samples = shared / "samples"
    body, _ = json.JSONDecoder().raw_decode((samples / file).read_text())
    headers = json.loads((samples / "response_headers.json").read_text()).get(file, {})
    reply = Reply(200, body, httpx.Headers(headers.get("headers")))
    entries = body[key] if key else body
    owner = f"{entries[0].get('account', {}).get('acct')}@fosstodon.org".lower()
    client = CLIENTS[platform]("http://127.0.0.1", Recording(reply), None)

    page = asyncio.run(client.page(Job(1, kind, owner, "http://127.0.0.1", cap=100)))

    assert len({item.key for item in page.items}) == len(entries)
    assert page.cursor
    hidden = ["!no-unauthenticated" in json.dumps(entry) for entry in entries]
    for item, entry, has_hidden in zip(page.items, entries, hidden, strict=True):
        assert has_hidden or item.content == entry
    assert "!no-unauthenticated" not in json.dumps([item.content for item in page.items])
    if kind == "timeline":
        times = [item.time for item in page.items]
        assert times == sorted(times, reverse=True)
