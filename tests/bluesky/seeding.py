"""Putting an invented world on the reference server, through its public API."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx

from tests.crawl.servers import iso

PASSWORD = "a-password-for-tests"
_HIDING = {"$type": "com.atproto.label.defs#selfLabels", "values": [{"val": "!no-unauthenticated"}]}


class Seeder:
    def __init__(self, pds, appview, admin):
        self.pds, self.appview, self._admin = pds, appview, admin
        self.dids, self.references = {}, {}
        self._tokens = {}
        self._http = httpx.Client(timeout=120, trust_env=False)

    def seed(self, world):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(self.create_account, world.accounts.values()))
        for followee, follower in world.follows():
            self.follow(follower, followee)
        for post in world.posts:
            self.publish(post)
        self.wait_for(world.posts[-1])
        for account in world.accounts.values():
            self._close(account)

    def create_account(self, account):
        handle = f"{account.name}.test"
        details = {"handle": handle, "email": f"{account.name}@test.com", "password": PASSWORD}
        session = self._call("server.createAccount", details, None)
        self.dids[account], self._tokens[account] = session["did"], session["accessJwt"]
        profile = {"description": f"About {account.name}"}
        profile |= {"labels": _HIDING} if account.state == "protected" else {}
        self._write(account, "actor.profile", profile, datetime.now(UTC), rkey="self")

    def follow(self, follower, followee):
        self._write(follower, "graph.follow", {"subject": self.dids[followee]}, datetime.now(UTC))

    def publish(self, post, via=None):
        refer = self.references.get
        if post.repost_of:
            kind, record = "feed.repost", {"subject": refer(post.repost_of), "via": refer(via)}
        else:
            quoted, parent = refer(post.quote_of), refer(post.reply_to)
            kind, record = "feed.post", {"text": post.text}
            record["embed"] = quoted and {"$type": "app.bsky.embed.record", "record": quoted}
            record["reply"] = parent and {"root": parent, "parent": parent}
        record = {key: value for key, value in record.items() if value}
        self.references[post] = self._write(post.author, kind, record, post.time)

    def wait_for(self, post):
        """The AppView indexes a moment later. Feeds are checked until it has caught up."""
        uri, actor = self.references[post]["uri"], self.dids[post.author]
        self._until(lambda: uri in self._view("feed.getAuthorFeed", actor).text)

    def _close(self, account):
        did = self.dids[account]
        if account.state == "deactivated":
            self._call("server.deactivateAccount", {}, f"Bearer {self._tokens[account]}")
        elif account.state == "suspended":
            subject = {"$type": "com.atproto.admin.defs#repoRef", "did": did}
            takedown = {"subject": subject, "takedown": {"applied": True}}
            self._call("admin.updateSubjectStatus", takedown, self._admin)
        else:
            return
        self._until(lambda: self._view("actor.getProfile", did).is_error)

    def _view(self, method, actor):
        return self._http.get(f"{self.appview}/xrpc/app.bsky.{method}", params={"actor": actor})

    def _until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, "the AppView did not catch up"
            time.sleep(0.2)
        time.sleep(1)  # Accounts are indexed side by side, so others may be a little behind.

    def _write(self, account, kind, record, created, **more):
        collection = f"app.bsky.{kind}"
        record = {"$type": collection, "createdAt": iso(created), **record}
        body = {"repo": self.dids[account], "collection": collection, "record": record, **more}
        written = self._call("repo.createRecord", body, f"Bearer {self._tokens[account]}")
        return {"uri": written["uri"], "cid": written["cid"]}

    def _call(self, method, body, authorization):
        headers = {"authorization": authorization} if authorization else {}
        response = self._http.post(
            f"{self.pds}/xrpc/com.atproto.{method}", json=body, headers=headers
        )
        assert response.is_success, response.text
        return response.json() if response.content else None
