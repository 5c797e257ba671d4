"""X's API v2, which charges for every item that it returns."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import httpx

from midmod.crawl.addresses import home_of_secret, secret
from midmod.crawl.budget import Budget
from midmod.crawl.client import Caps, Client, Item, Lookup, Page, Profile, success, text
from midmod.crawl.connections import NotSent
from midmod.crawl.faults import CrawlStopped, CursorExpired, Failed, Unavailable
from midmod.crawl.journal import Job
from midmod.crawl.limits import Limit
from midmod.crawl.network import Network, Reply, Request, Send
from midmod.errors import InputError
from midmod.runtime.clock import SECOND, to_datetime, to_moment

_POST, _ACCOUNT = 5, 10
_USER_FIELDS = {"user.fields": "created_at,description,protected,public_metrics"}
_POST_FIELDS = "created_at,entities,attachments,public_metrics,lang"


@dataclass(frozen=True)
class _Spelling:
    """Version 2.167 of the specification renamed fields, and the guides did not follow."""

    params: dict[str, str]
    worst_price: int
    """Of a post with all that its expansions can add: a quoted post, a parent, and accounts."""


_SPELLINGS = (
    _Spelling(
        {
            "tweet.fields": f"{_POST_FIELDS},note_tweet,author_id,in_reply_to_user_id,"
            "referenced_tweets",
            "expansions": "referenced_tweets.id",
        },
        3 * _POST,
    ),
    _Spelling(
        {
            "post.fields": f"{_POST_FIELDS},note_post",
            "expansions": "author_id,in_reply_to_user_id,referenced_posts",
        },
        3 * _POST + 4 * _ACCOUNT,
    ),
)


@dataclass(frozen=True)
class _Purchase:
    least: int
    most: int
    price: int
    worst_price: int
    size_parameter: str | None = "max_results"


class X(Client):
    platform = "x"
    default_server = "https://api.x.com"
    default_caps: ClassVar[Caps] = {"max_accounts": 100, "max_follows": 200, "max_posts": 300}
    name_example = "@alice or 783214"
    lookup_size = timeline_size = 100
    list_size = 1000
    deepest_timeline = 3000
    limit = Limit("lists", 600, 900)
    post_price, account_price = _POST, _ACCOUNT

    def __init__(self, server: str, network: Network, budget: Budget) -> None:
        super().__init__(server, network, budget)
        self._token = secret("X_BEARER_TOKEN")
        if not self._token:
            raise InputError("Set X_BEARER_TOKEN to the bearer token of your X developer app.")
        home = home_of_secret("X_SERVER", server, self.default_server)
        if home != server:
            raise InputError(
                f"X_BEARER_TOKEN belongs to {home}, and is not sent to {server}. "
                "If that server should get it, set X_SERVER to it."
            )
        self._spelling = _SPELLINGS[0]

    @classmethod
    def name_of(cls, typed: str) -> str | None:
        if re.fullmatch("[0-9]{1,19}", typed):
            return typed
        match = re.fullmatch(r"(?:(?:https?://)?[\w.]+\.com/|@)?(\w{1,15})(?:[/?].*)?", typed, re.A)
        return f"@{match[1].lower()}" if match else None

    @staticmethod
    def is_id(name: str) -> bool:
        return not name.startswith("@")

    async def look_up(self, names: list[str]) -> Lookup:
        by_id = self.is_id(names[0])
        asked = {name.removeprefix("@"): name for name in names}
        params = {"ids" if by_id else "usernames": ",".join(asked)} | _USER_FIELDS
        purchase = _Purchase(len(names), len(names), _ACCOUNT, _ACCOUNT, size_parameter=None)
        path = "users" if by_id else "users/by"
        body = success(await self._get(path, params, Limit(path, 300, 900), purchase))
        found: dict[str, Profile | str] = dict.fromkeys(names, "not found")
        for error in body.get("errors", ()):
            if name := asked.get(str(error.get("value")).lower()):
                found[name] = _status(error) or "failed"
        for user in body.get("data", ()):
            if name := asked.get(user["id"] if by_id else user["username"].lower()):
                found[name] = "protected" if user.get("protected") else _profile(user)
        return Lookup(found, body if "data" in body else None)

    async def page(self, job: Job) -> Page:
        is_list = job.kind in ("followers", "following")
        reply = await (self._list(job) if is_list else self._posts(job))
        if reply.status == 400 and job.cursor and "_token" in str(reply.body):
            raise CursorExpired
        body = success(reply)
        if "data" not in body and (errors := body.get("errors")):
            if status := _status(errors[0]):
                raise Unavailable(status)
            raise Failed(f"X answered: {str(errors[0].get('title'))[:200]}")
        items = [
            Item(_id(entry["id"]), entry["id"], None, entry) if is_list else _post(entry, job)
            for entry in body.get("data", ())
        ]
        return Page(items, body["meta"].get("next_token"), lambda kept: body | {"data": kept})

    async def _list(self, job: Job) -> Reply:
        # What is new in a known list is usually a few entries, and each one costs.
        most = min(20 if job.incremental else self.list_size, job.cap - job.items)
        if job.total is not None:  # The less is set aside, the more requests fit side by side.
            most = min(most, max(20, job.total - job.items))
        return await self._get(
            f"users/{job.address}/{job.kind}",
            _USER_FIELDS | ({"pagination_token": job.cursor} if job.cursor else {}),
            Limit(job.kind, 300, 900),
            _Purchase(1, most, _ACCOUNT, _ACCOUNT),
        )

    async def _posts(self, job: Job) -> Reply:
        params = {"pagination_token": job.cursor} if job.cursor else {}
        if job.kind == "search":
            path, least, limit = "tweets/search/recent", 10, Limit("search", 450, 900)
            params["query"] = f'"{job.owner}"' if " " in job.owner else job.owner
        else:
            path, least, limit = f"users/{job.address}/tweets", 5, Limit("tweets", 10_000, 900)
            params |= {"start_time": _second(job.since), "end_time": _second(job.until + SECOND)}
            if job.reached and not job.cursor:  # The cursor expired: do not pay for it all again.
                params["end_time"] = _second(job.reached + SECOND)
        most = max(least, min(self.timeline_size, job.cap - job.items))
        for spelling in sorted(_SPELLINGS, key=lambda spelling: spelling is not self._spelling):
            purchase = _Purchase(least, most, _POST, spelling.worst_price)
            reply = await self._get(path, params | spelling.params, limit, purchase)
            if reply.status != 400:
                self._spelling = spelling
            if reply.status != 400 or "_token" in str(reply.body):
                break
        return reply

    async def _get(
        self, path: str, params: dict[str, str], limit: Limit, purchase: _Purchase
    ) -> Reply:
        url = httpx.URL(f"{self.server}/2/{path}", params=params)
        request = Request(url, (limit,), self._token, around=partial(self._buy, purchase))
        reply = await self.network.fetch(request)
        if reply.status in (401, 403) and reply.body is not None:
            raise CrawlStopped(
                f"X refused the token with {reply.problem()}. "
                "Check X_BEARER_TOKEN, and that its app may read users and posts."
            )
        return reply

    async def _buy(self, purchase: _Purchase, request: Request, send: Send) -> Reply:
        """One attempt. If its response is lost, the worst case stays charged."""
        async with self.budget.order(purchase.least, purchase.most, purchase.worst_price) as order:
            if purchase.size_parameter:
                url = request.url.copy_set_param(purchase.size_parameter, order.items)
                request = replace(request, url=url)
            try:
                reply = await send(request)
            except (NotSent, CrawlStopped):
                order.cost = 0
                raise
            if reply.status >= 300:
                order.cost = 0
            elif isinstance(reply.body, dict):
                order.cost = _cost(reply.body, purchase.price)
        if reply.status == 402 or reply.field("type").endswith("usage-capped"):
            raise CrawlStopped(
                f"X answered {reply.problem()}. Add credit, or wait for the monthly cap to reset."
            )
        return reply


def _cost(body: dict[str, Any], price: int) -> int:
    """Everything returned, included items too, with no discount for repeats."""
    included = body.get("includes", {})
    posts = len(included.get("tweets", ())) + len(included.get("posts", ()))
    accounts = len(included.get("users", ()))
    return len(body.get("data", ())) * price + posts * _POST + accounts * _ACCOUNT


def _status(error: Any) -> str | None:
    kind = error.get("type", "").rsplit("/", 1)[-1]
    if kind == "resource-not-found":
        return "suspended" if error.get("title") == "Forbidden" else "not found"
    statuses = {"not-authorized-for-resource": "protected", "resource-unavailable": "suspended"}
    return statuses.get(kind)


def _profile(user: Any) -> Profile:
    metrics = user.get("public_metrics", {})
    counts = metrics.get("followers_count"), metrics.get("following_count")
    return Profile(_id(user["id"]), user["username"], *counts, address=user["id"])


def _post(post: Any, job: Job) -> Item:
    author = _id(post["author_id"]) if job.kind == "search" else job.owner
    return Item(post["id"], author, to_moment(text(post["created_at"])), post)


def _id(value: Any) -> str:
    """Ids become parts of paths."""
    if not re.fullmatch("[0-9]{1,20}", text(value)):
        raise ValueError("an id is not a number")
    return str(value)


def _second(moment: int) -> str:
    return f"{to_datetime(moment):%Y-%m-%dT%H:%M:%SZ}"
