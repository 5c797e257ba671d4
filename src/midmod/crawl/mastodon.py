"""Mastodon. Each account is read from its home server, since others know only part of it."""

import os
import re
from typing import Any, ClassVar
from urllib.parse import quote

import httpx

from midmod.crawl.addresses import home_of_secret, origin_of, secret, server_origin
from midmod.crawl.budget import Budget
from midmod.crawl.client import Caps, Client, Item, Lookup, Page, Profile, success, text
from midmod.crawl.faults import CrawlStopped, Failed, Unavailable
from midmod.crawl.journal import Job
from midmod.crawl.limits import Limit
from midmod.crawl.network import Network, Reply, Request
from midmod.runtime.clock import to_moment

_ALL_REQUESTS = Limit("all", 300, 300)
_NAME = re.compile(r"[\w.-]+(?:@[a-z0-9.-]+(?::[0-9]{1,5})?)?")
_STATUSES = {401: "protected", 403: "protected", 404: "not found", 410: "suspended"}


class Mastodon(Client):
    platform = "mastodon"
    default_server = "https://mastodon.social"
    default_caps: ClassVar[Caps] = {"max_accounts": 200, "max_follows": 400, "max_posts": 400}
    name_example = "alice@mastodon.social"
    lookup_size = 1
    list_size, timeline_size = 80, 40
    limit = Limit("paged", 300, 900)

    def __init__(self, server: str, network: Network, budget: Budget) -> None:
        super().__init__(server, network, budget)
        self._tokens = {}
        if token := secret("MASTODON_TOKEN"):
            self._tokens[home_of_secret("MASTODON_SERVER", server, None)] = token
        network.trusted.update(self._tokens)
        self._domain = httpx.URL(server).netloc.decode()
        self._origins: dict[str, str] = {}

    @classmethod
    def server_named(cls, address: str | None) -> str:
        if not address and (own := os.environ.get("MASTODON_SERVER")):
            return server_origin(own, "MASTODON_SERVER")
        return super().server_named(address)

    @classmethod
    def name_of(cls, typed: str) -> str | None:
        name = typed.lower().removeprefix("@")
        if url := re.fullmatch(r"(?:https?://)?([^/]+)/(?:@|users/)([^/?]+).*", name):
            name = url[2] if "@" in url[2] else f"{url[2]}@{url[1]}"
        return name if _NAME.fullmatch(name) else None

    @staticmethod
    def is_id(name: str) -> bool:
        return True

    async def prepare(self, names: list[str], *, search: bool) -> list[str]:
        """A server's accounts may be named after another domain than its web address."""
        web_host = self._domain
        is_needed = search or any(self.host_of(name) in ("", web_host) for name in names)
        if self.server == self.default_server and not is_needed:
            return names
        reply = await self._get(self.server, "/api/v1/instance", {})
        if reply.status == 200 and (uri := reply.field("uri")):
            self._domain = uri.lower().removeprefix("https://").rstrip("/")
        self._origins[self._domain] = self.server
        return [_qualified(name.removesuffix(f"@{web_host}"), self._domain) for name in names]

    def host_of(self, name: str) -> str:
        return name.partition("@")[2]

    async def look_up(self, names: list[str]) -> Lookup:
        (name,) = names
        user, _, domain = name.partition("@")
        origin = self._origins.get(domain, f"https://{domain}")
        reply = await self._get(origin, "/api/v1/accounts/lookup", {"acct": user})
        if domain not in self._origins and reply.status == 404 and reply.body is None:
            origin = await self._web_origin(name, domain)
            reply = await self._get(origin, "/api/v1/accounts/lookup", {"acct": user})
        if reply.status in _STATUSES and reply.body is not None:
            return Lookup({name: _STATUSES[reply.status]}, None)
        account = success(reply)
        self._origins[domain] = origin
        if account.get("suspended"):
            return Lookup({name: "suspended"}, None)
        if _qualified(account["acct"], domain) != name:
            raise Failed(f"{domain} answered for another account")
        address = f"{origin}/api/v1/accounts/{quote(text(account['id']), safe='')}"
        counts = account.get("followers_count"), account.get("following_count")
        return Lookup({name: Profile(name, name, *counts, address)}, account, domain)

    async def _web_origin(self, name: str, domain: str) -> str:
        """Where a domain that runs no server itself says its account lives (RFC 7033)."""
        resource = {"resource": f"acct:{name}"}
        reply = await self._get(f"https://{domain}", "/.well-known/webfinger", resource)
        links = {link["rel"]: link.get("href") for link in success(reply)["links"]}
        origin = origin_of(text(links["self"]))
        if origin in self.network.trusted:
            raise Failed(f"refused a link from {domain} to {origin}")
        return origin

    async def page(self, job: Job) -> Page:
        is_list = job.kind in ("followers", "following")
        params = {"limit": str(self.list_size if is_list else self.timeline_size)}
        params |= {"max_id": job.cursor} if job.cursor else {}
        if job.kind == "search":
            tag = quote(re.sub(r"\W", "", job.owner))
            domain, path = self._domain, f"/api/v1/timelines/tag/{tag}"
            reply = await self._get(self.server, path, params)
            if reply.status in (401, 422):
                raise CrawlStopped(
                    f"{self.server} shows hashtags only to its members. Set MASTODON_TOKEN and "
                    "MASTODON_SERVER, name another --server, or start from --accounts."
                )
        else:
            domain = self.host_of(job.owner)
            reply = await self._get(job.address, f"/{job.kind}" if is_list else "/statuses", params)
            if reply.status in _STATUSES and reply.body is not None:
                raise Unavailable(_STATUSES[reply.status])
        entries = success(reply)
        if not isinstance(entries, list):
            raise TypeError("a page is not a list")
        items = [_entry(entry, domain) if is_list else _post(entry, domain) for entry in entries]
        if job.kind == "timeline" and any(item.account != job.owner for item in items):
            raise Failed(f"{domain} answered for another account")
        return Page(items, _next_id(reply), list, domain)

    async def _get(self, base: str, path: str, params: dict[str, str]) -> Reply:
        url = httpx.URL(base + path, params=params)
        limits = (_ALL_REQUESTS, self.limit) if "max_id" in params else (_ALL_REQUESTS,)
        token = self._tokens.get(origin_of(url))
        reply = await self.network.fetch(Request(url, limits, token))
        if token and reply.status == 401:
            raise CrawlStopped(
                f"{url.host} refused the token with {reply.problem()}. Renew MASTODON_TOKEN."
            )
        return reply


def _qualified(acct: str, domain: str) -> str:
    return (acct if "@" in acct else f"{acct}@{domain}").lower()


def _entry(account: Any, domain: str) -> Item:
    name = _qualified(account["acct"], domain)
    is_usable = _NAME.fullmatch(name) and not account.get("suspended")
    return Item(name, name, None, account if is_usable else None)


def _post(status: Any, domain: str) -> Item:
    author = _qualified(status["account"]["acct"], domain)
    content = _public(status) if _NAME.fullmatch(author) else None
    return Item(status["uri"], author, to_moment(text(status["created_at"])), content)


def _public(status: Any) -> Any:
    """The status without a quoted one that is private, or None if it is private itself."""
    if status["visibility"] not in ("public", "unlisted"):
        return None
    if status.get("reblog"):
        original = _public(status["reblog"])
        return status | {"reblog": original} if original else None
    quoted = status.get("quote") or {}
    if quoted.get("quoted_status"):
        return status | {"quote": quoted | {"quoted_status": _public(quoted["quoted_status"])}}
    if "visibility" in quoted:  # Other software puts the quoted status here.
        return status | {"quote": _public(quoted)}
    return status


def _next_id(reply: Reply) -> str | None:
    """Only the cursor is taken from the next-page link, so that its host is never visited."""
    link = httpx.Response(200, headers={"link": reply.headers.get("link", "")}).links.get("next")
    return text(httpx.URL(link["url"]).params["max_id"]) if link else None
