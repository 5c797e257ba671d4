"""Bluesky's AppView. Only a search needs a login."""

import asyncio
import os
import re
from contextlib import suppress
from typing import Any, ClassVar

import httpx

from midmod.crawl.addresses import home_of_secret, secret, server_origin
from midmod.crawl.budget import Budget
from midmod.crawl.client import Caps, Client, Item, Lookup, Page, Profile, success, text
from midmod.crawl.faults import CrawlStopped, Unavailable
from midmod.crawl.journal import Job
from midmod.crawl.limits import Limit
from midmod.crawl.network import Network, Reply, Request
from midmod.runtime.clock import to_moment

HIDDEN = "did:web:hidden.invalid"
"""Stands for an account labelled !no-unauthenticated where a public post refers to it."""
_DEFAULT_HOME = "https://bsky.social"
_NAME = re.compile(r"did:[a-z]+:[\w.:%-]+|(?:[a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]*", re.ASCII)
_STATUSES = {"AccountTakedown": "suspended", "AccountDeactivated": "deactivated"}
_LISTS = {"followers": ("getFollowers", "followers"), "following": ("getFollows", "follows")}


class Bluesky(Client):
    platform = "bluesky"
    default_server = "https://public.api.bsky.app"
    default_caps: ClassVar[Caps] = {"max_accounts": 500, "max_follows": 1000, "max_posts": 1000}
    name_example = "alice.bsky.social"
    lookup_size = 25
    list_size = timeline_size = 100
    limit = Limit("all", 3000, 300)

    def __init__(self, server: str, network: Network, budget: Budget) -> None:
        super().__init__(server, network, budget)
        self._handle = os.environ.get("BLUESKY_HANDLE", "").strip().removeprefix("@")
        self._password = secret("BLUESKY_APP_PASSWORD")
        if self._password:
            self._home = home_of_secret("BLUESKY_SERVER", server, _DEFAULT_HOME)
        elif named := os.environ.get("BLUESKY_SERVER"):
            self._home = server_origin(named, "BLUESKY_SERVER")
        else:
            self._home = _DEFAULT_HOME if server == self.default_server else server
        network.trusted.add(self._home)
        self._session: dict[str, str] = {}
        self._logging_in = asyncio.Lock()

    @classmethod
    def name_of(cls, typed: str) -> str | None:
        name = re.sub(r"^(?:https?://)?[^/]+/profile/|^at://|^@", "", typed)
        name = re.split("[/?]", name)[0]
        name = name if cls.is_id(name) else name.lower()
        return name if _NAME.fullmatch(name) else None

    @staticmethod
    def is_id(name: str) -> bool:
        return name.startswith("did:")

    async def look_up(self, names: list[str]) -> Lookup:
        reply = await self._get(self.server, "app.bsky.actor.getProfiles", {"actors": names})
        # One name that the server dislikes spoils the batch, and the rest are asked for singly.
        views = [] if reply.status == 400 else success(reply)["profiles"]
        by_name = {view[key]: view for view in views for key in ("did", "handle")}
        missing = [name for name in names if name not in by_name]
        for name in missing:
            by_name[name] = await self._view_or_status(name)
        found = {name: _profile(by_name[name]) for name in names}
        kept = [by_name[name] for name in names if isinstance(found[name], Profile)]
        return Lookup(found, {"profiles": _without(_hidden_accounts(kept), kept)} if kept else None)

    async def _view_or_status(self, name: str) -> Any:
        reply = await self._get(self.server, "app.bsky.actor.getProfile", {"actor": name})
        if reply.status == 400:
            return _STATUSES.get(reply.field("error"), "not found")
        return success(reply)

    async def page(self, job: Job) -> Page:
        paging: dict[str, Any] = {"limit": self.list_size}
        paging |= {"cursor": job.cursor} if job.cursor else {}
        if job.kind == "search":
            query = f'"{job.owner}"' if " " in job.owner else job.owner
            reply = await self._search({"q": query, "sort": "latest"} | paging)
            return _page(reply, "posts", _post)
        if job.kind == "repost_records":
            records = {"repo": job.owner, "collection": "app.bsky.feed.repost"} | paging
            reply = await self._get(self._home, "com.atproto.repo.listRecords", records)
            return _page(reply, "records", _repost_record)
        paging["actor"] = job.owner
        if job.kind == "timeline":
            reply = await self._get(self.server, "app.bsky.feed.getAuthorFeed", paging)
            return _page(reply, "feed", _feed_item)
        method, key = _LISTS[job.kind]
        return _page(await self._get(self.server, f"app.bsky.graph.{method}", paging), key, _entry)

    async def _get(
        self, server: str, method: str, params: dict[str, Any], token: str | None = None
    ) -> Reply:
        url = httpx.URL(f"{server}/xrpc/{method}", params=params)
        return await self.network.fetch(Request(url, (self.limit,), token))

    async def _search(self, params: dict[str, Any]) -> Reply:
        method = "app.bsky.feed.searchPosts"
        if self._password:
            token = await self._access_token(expired=None)
            reply = await self._get(self._home, method, params, token)
            if reply.field("error") == "ExpiredToken":
                reply = await self._get(self._home, method, params, await self._access_token(token))
            return reply
        reply = await self._get(self.server, method, params)
        # Later pages can be refused although the first was not, and the first is sample enough.
        if reply.status in (401, 403) and "cursor" not in params:
            raise CrawlStopped(
                f"{self.server} refuses searches without a login. Set BLUESKY_HANDLE and "
                "BLUESKY_APP_PASSWORD, or start from --accounts."
            )
        return reply

    async def _access_token(self, expired: str | None) -> str:
        async with self._logging_in:
            if self._session.get("accessJwt") == expired:
                reply = None
                if expired:
                    reply = await self._post("refreshSession", token=self._session["refreshJwt"])
                if not reply or reply.status != 200:
                    login = {"identifier": self._handle, "password": self._password or ""}
                    reply = await self._post("createSession", json=login)
                if reply.status != 200:
                    stop = CrawlStopped(
                        f"{self._home} refused the login with {reply.problem()}. "
                        "Check BLUESKY_HANDLE, BLUESKY_APP_PASSWORD and BLUESKY_SERVER."
                    )
                    self.network.stop(stop)  # Logins are rationed: the others must not try too.
                    raise stop
                self._session = {key: text(reply.body[key]) for key in ("accessJwt", "refreshJwt")}
            return self._session["accessJwt"]

    async def _post(
        self, method: str, token: str | None = None, json: dict[str, str] | None = None
    ) -> Reply:
        url = httpx.URL(f"{self._home}/xrpc/com.atproto.server.{method}")
        return await self.network.fetch(
            Request(url, (Limit(method, 30, 300),), token, "POST", json)
        )


def _profile(view: Any) -> Profile | str:
    if isinstance(view, str):
        return view
    if _is_hidden(view):
        return "hidden"
    counts = view.get("followersCount"), view.get("followsCount")
    return Profile(view["did"], view["handle"], *counts, address=view["did"])


def _page(reply: Reply, key: str, read: Any) -> Page:
    if reply.status == 400 and "not found" in reply.field("message").lower():
        raise Unavailable("not found")
    if reply.status == 400 and reply.field("error") in _STATUSES:
        raise Unavailable(_STATUSES[reply.field("error")])
    body = success(reply)
    if _is_hidden(body.get("subject", {})):
        raise Unavailable("hidden")
    hidden = _hidden_accounts(body)
    items = [read(entry, hidden) for entry in body[key]]
    return Page(items, body.get("cursor"), lambda kept: body | {key: kept})


def _entry(view: Any, hidden: set[str]) -> Item:
    return Item(view["did"], view["did"], None, None if view["did"] in hidden else view)


def _post(post: Any, hidden: set[str]) -> Item:
    author = post["author"]["did"]
    content = None if author in hidden or _is_hidden(post) else _without(hidden, post)
    return Item(post["uri"], author, _sort_time(post), content)


def _feed_item(item: Any, hidden: set[str]) -> Item:
    post, reason = item["post"], item.get("reason") or {}
    key, account, time = post["uri"], post["author"]["did"], _sort_time(post)
    is_public = account not in hidden and not _is_hidden(post)
    if reason.get("$type", "").endswith("#reasonRepost"):
        key = reason.get("uri") or f"repost of {key}"
        account, time = reason["by"]["did"], to_moment(text(reason["indexedAt"]))
    elif reason:  # A pin, which comes again in its own place.
        return Item(key, account, None, None)
    is_public = is_public and account not in hidden
    return Item(key, account, time, _without(hidden, item) if is_public else None)


def _repost_record(record: Any, hidden: set[str]) -> Item:
    time = None
    with suppress(ValueError):
        time = to_moment(text(record["value"]["createdAt"]))
    content = record if "via" in record["value"] else None
    return Item(record["uri"], record["uri"].split("/")[2], time, content)


def _sort_time(post: Any) -> int:
    """Feeds are ordered by the earlier of the time claimed and the time received."""
    time = to_moment(text(post["indexedAt"]))
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        time = min(time, to_moment(text(post["record"]["createdAt"])))
    return time


def _is_hidden(view: Any) -> bool:
    labels = view.get("labels") or ()
    return any(label["val"] == "!no-unauthenticated" and not label.get("neg") for label in labels)


def _hidden_accounts(body: Any) -> set[str]:
    """The labelled accounts at any depth: authors of parents and quotes, creators of lists."""
    hidden, values = set(), [body]
    while values:
        value = values.pop()
        if isinstance(value, list):
            values += value
        elif isinstance(value, dict):
            # Records are free-form, and only the server's views have a list of labels.
            if "did" in value and isinstance(value.get("labels"), list) and _is_hidden(value):
                hidden.add(value["did"])
            values += value.values()
    return hidden


def _without(hidden: set[str], value: Any) -> Any:
    """A public item with nothing left of the hidden accounts that it replies to or quotes."""
    if not hidden:
        return value
    if isinstance(value, list):
        return [_without(hidden, entry) for entry in value]
    if isinstance(value, str):
        return re.sub(r"did:[a-z]+:[\w.%-]+", lambda m: HIDDEN if m[0] in hidden else m[0], value)
    if not isinstance(value, dict):
        return value
    owner = value.get("author") or value.get("creator")
    if isinstance(owner, dict) and owner.get("did") in hidden:
        is_quote = value.get("$type", "").startswith("app.bsky.embed")
        stub = "embed.record#viewNotFound" if is_quote else "feed.defs#notFoundPost"
        uri = _without(hidden, value.get("uri"))
        return {"$type": f"app.bsky.{stub}", "uri": uri, "notFound": True}
    return {
        key: _without(hidden, entry)
        for key, entry in value.items()
        if not (isinstance(entry, dict) and "handle" in entry and entry.get("did") in hidden)
    }
