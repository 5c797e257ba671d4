"""The three platforms' documented endpoints, over an invented world."""

import re
from datetime import UTC, datetime

from tests.crawl.servers import Answer, Server, html, iso

TOKEN = "a-secret-token-0123456789"
PASSWORD = "abcd-efgh-ijkl-mnop"


def _listed(account, kind):
    return [other for other in getattr(account, kind) if other.state in ("active", "protected")]


class BlueskyServer(Server):
    platform = "bluesky"
    needs_login = False
    valid_token = None

    def name(self, account):
        return f"{account.name}.test"

    def account_id(self, account):
        return f"did:plc:{account.name}x"

    def post_id(self, post):
        kind = "repost" if post.repost_of else "post"
        return f"at://{self.account_id(post.author)}/app.bsky.feed.{kind}/{post.number}"

    def rate_headers(self, left, ends):
        return {"ratelimit-remaining": left, "ratelimit-reset": int(ends)}

    def answer(self, call):
        method = call.path.rsplit(".", 1)[-1]
        if method in ("createSession", "refreshSession"):
            return self._session(call)
        if method == "searchPosts":
            return self._search(call)
        if method == "getProfiles":
            assert len(call.query["actors"]) <= 25
            found = filter(None, map(self._actor, call.query["actors"]))
            shown = [account for account in found if account.state in ("active", "protected")]
            return Answer({"profiles": [self._detailed(account) for account in shown]})
        account = self._actor(call.get("actor") or call.get("repo"))
        if account and account.state == "suspended" and method == "getProfile":
            return Answer({"error": "AccountTakedown", "message": "Account is suspended"}, 400)
        if not account or account.state in ("deleted", "suspended"):
            return Answer({"error": "InvalidRequest", "message": "Profile not found"}, 400)
        if method == "getProfile":
            return Answer(self._detailed(account))
        if method == "getAuthorFeed":
            return self._page(call, "feed", account.posts, self._feed_item)
        key, kind = ("followers",) * 2 if method == "getFollowers" else ("follows", "following")
        return self._page(
            call, key, _listed(account, kind), self._view, subject=self._view(account)
        )

    def _session(self, call):
        if call.token != f"{TOKEN}-refresh" and (call.body or {}).get("password") != PASSWORD:
            return Answer({"error": "AuthenticationRequired", "message": str(call.body)}, 401)
        self.valid_token = f"{TOKEN}-{len(self.calls)}"
        return Answer({"accessJwt": self.valid_token, "refreshJwt": f"{TOKEN}-refresh"})

    def _search(self, call):
        if self.needs_login and not call.token:
            return html(403)
        if self.needs_login and call.token != self.valid_token:
            return Answer({"error": "ExpiredToken", "message": "Token has expired"}, 400)
        return self._page(call, "posts", self.search(call.get("q")), self._post)

    def _actor(self, name):
        return self.find(lambda account: name in (self.name(account), self.account_id(account)))

    def _page(self, call, key, items, show, **more):
        assert 1 <= int(call.get("limit")) <= 100
        items, cursor = self.page(items, call.get("cursor"), call.get("limit"))
        more |= {"cursor": cursor} if cursor else {}
        return Answer({key: [show(item) for item in items], **more})

    def _view(self, account):
        labels = [{"val": "!no-unauthenticated"}] if account.state == "protected" else []
        return {"did": self.account_id(account), "handle": self.name(account), "labels": labels}

    def _detailed(self, account):
        counts = {"followersCount": len(account.followers), "followsCount": len(account.following)}
        return self._view(account) | counts | {"postsCount": len(account.posts)}

    def _post(self, post):
        record = {"$type": "app.bsky.feed.post", "text": post.text, "createdAt": iso(post.time)}
        view = {"uri": self.post_id(post), "author": self._view(post.author), "record": record}
        if post.reply_to:
            parent = {"uri": self.post_id(post.reply_to)}
            record["reply"] = {"root": parent, "parent": parent}
        if post.quote_of:
            kind, quoted = "app.bsky.embed.record", self._post(post.quote_of)
            record["embed"] = {"$type": kind, "record": {"uri": quoted["uri"]}}
            quoted |= {"$type": f"{kind}#viewRecord", "value": quoted.pop("record")}
            view["embed"] = {"$type": f"{kind}#view", "record": quoted}
        return view | {"indexedAt": iso(post.time)}

    def _feed_item(self, post):
        if post.reply_to:
            parent, author = self._post(post.reply_to), self._view(post.reply_to.author)
            thread = {"root": parent, "parent": parent, "grandparentAuthor": author}
            return {"post": self._post(post), "reply": thread}
        if not post.repost_of:
            return {"post": self._post(post)}
        reason = {
            "$type": "app.bsky.feed.defs#reasonRepost",
            "by": self._view(post.author),
            "uri": self.post_id(post),
            "indexedAt": iso(post.time),
        }
        return {"post": self._post(post.repost_of), "reason": reason}


class XServer(Server):
    platform = "x"
    noun = "tweet"
    """``post`` for version 2.167's vocabulary."""
    charged = 0
    """Thousandths of a dollar."""

    def name(self, account):
        return account.name

    def account_id(self, account):
        return str(account.number)

    def post_id(self, post):
        return str(post.number)

    def bucket(self, call):
        return re.sub(r"\d{4}", "", call.path)

    def rate_headers(self, left, ends):
        return {"x-rate-limit-remaining": left, "x-rate-limit-reset": int(ends)}

    def answer(self, call):
        if call.token != TOKEN:
            return Answer({"title": "Unauthorized", "detail": f"Not {call.token}"}, 401)
        _, _, resource, *rest = call.path.split("/")
        if resource == "tweets":
            return self._posts(call, self.search(call.get("query")), least=10)
        if len(rest) < 2:
            return self._look_up((call.get("ids") or call.get("usernames")).split(","))
        account = self._user_named(rest[0])
        if account.state != "active":
            return Answer({"errors": [self._error(account, rest[0])]})
        if rest[1] == "tweets":
            start, end = (datetime.fromisoformat(call.get(f"{n}_time")) for n in ("start", "end"))
            return self._posts(call, [p for p in account.posts if start <= p.time < end], least=5)
        assert 1 <= int(call.get("max_results")) <= 1000
        users, meta = self._page(call, _listed(account, rest[1]))
        self.charged += 10 * len(users)
        return Answer(meta | ({"data": list(map(self._user, users))} if users else {}))

    def _user_named(self, name):
        return self.find(lambda account: name in (account.name, self.account_id(account)))

    def _look_up(self, names):
        assert len(names) <= 100
        body = {}
        for name in names:
            account = self._user_named(name)
            if account and account.state in ("active", "protected"):
                body.setdefault("data", []).append(self._user(account))
                self.charged += 10
            else:
                body.setdefault("errors", []).append(self._error(account, name))
        return Answer(body)

    def _error(self, account, value):
        kind, title = {
            "deleted": ("resource-not-found", "Not Found Error"),
            "suspended": ("resource-not-found", "Forbidden"),
            "protected": ("not-authorized-for-resource", "Authorization Error"),
        }[account.state if account else "deleted"]
        return {"type": f"https://x.example/2/problems/{kind}", "title": title, "value": value}

    def _page(self, call, items):
        items, cursor = self.page(items, call.get("pagination_token"), call.get("max_results"))
        meta = {"result_count": len(items)} | ({"next_token": cursor} if cursor else {})
        return items, {"meta": meta}

    def _posts(self, call, posts, least):
        if f"{self.noun}.fields" not in call.query:
            return Answer({"title": "Invalid Request", "detail": "Unknown parameter"}, 400)
        assert least <= int(call.get("max_results")) <= 100
        posts, body = self._page(call, posts)
        originals = [self._post(post.repost_of) for post in posts if post.repost_of]
        self.charged += 5 * (len(posts) + len(originals))
        body |= {"data": list(map(self._post, posts))} if posts else {}
        return Answer(body | ({"includes": {f"{self.noun}s": originals}} if originals else {}))

    def _user(self, account):
        return {
            "id": self.account_id(account),
            "username": account.name,
            "name": account.name,
            "protected": account.state == "protected",
            "public_metrics": {
                "followers_count": len(account.followers),
                "following_count": len(account.following),
            },
        }

    def _post(self, post):
        shown = {
            "id": self.post_id(post),
            "author_id": self.account_id(post.author),
            "text": post.text,
            "created_at": iso(post.time),
        }
        if post.repost_of:
            reference = {"type": "retweeted", "id": self.post_id(post.repost_of)}
            shown[f"referenced_{self.noun}s"] = [reference]
        return shown


class MastodonServer(Server):
    """Many servers in one: the Host header says which, and the loopback address is home.example."""

    platform = "mastodon"

    def name(self, account):
        return f"{account.name}@{account.domain}"

    account_id = name

    def post_id(self, post):
        return f"https://{post.author.domain}/statuses/{post.number}"

    def rate_headers(self, left, ends):
        reset = iso(datetime.fromtimestamp(ends, UTC))
        return {"x-ratelimit-remaining": left, "x-ratelimit-reset": reset}

    def answer(self, call):
        domain = "home.example" if call.host.startswith("127.") else call.host.removeprefix("web.")
        resource, *rest = call.path.removeprefix("/api/v1/").split("/")
        if resource == "instance":
            return Answer({"uri": domain})
        if resource == "timelines":
            return self._page(call, self.search(rest[1]), self._status, domain, most=40)
        name = call.get("acct") or rest[0]
        account = self.find(lambda a: name in (a.name, str(a.number)) and a.domain == domain)
        if not account or account.state == "deleted":
            return Answer({"error": "Record not found"}, 404)
        if account.state == "protected":
            return Answer({"error": "This API requires an authenticated user"}, 401)
        if rest == ["lookup"]:
            return Answer(self._account(account, domain))
        if rest[1] == "statuses":
            return self._page(call, account.posts, self._status, domain, most=40)
        listed = [] if account.hides_lists else _listed(account, rest[1])
        return self._page(call, listed, self._account, domain, most=80)

    def _page(self, call, items, show, domain, most):
        assert 1 <= int(call.get("limit")) <= most
        items, cursor = self.page(items, call.get("max_id"), call.get("limit"))
        # The link's host is not the one that answered, and must not be visited.
        link = {"link": f'<https://elsewhere.invalid{call.path}?max_id={cursor}>; rel="next"'}
        return Answer([show(item, domain) for item in items], headers=link if cursor else {})

    def _account(self, account, domain):
        return {
            "id": str(account.number),
            "acct": account.name if account.domain == domain else self.name(account),
            "followers_count": len(account.followers),
            "following_count": len(account.following),
        } | ({"suspended": True} if account.state == "suspended" else {})

    def _status(self, post, domain):
        return {
            "id": str(post.number),
            "uri": self.post_id(post),
            "account": self._account(post.author, domain),
            "created_at": iso(post.time),
            "visibility": post.visibility,
            "content": "" if post.repost_of else f"<p>{post.text}</p>",
            "reblog": post.repost_of and self._status(post.repost_of, domain),
            "quote": post.quote_of and {"quoted_status": self._status(post.quote_of, domain)},
        }


SERVERS = {server.platform: server for server in (BlueskyServer, XServer, MastodonServer)}
