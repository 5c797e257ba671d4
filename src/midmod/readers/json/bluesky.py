"""Responses of Bluesky's API: feeds, searches, threads, profiles, follows, likes and records."""

from functools import partial

import msgspec

from midmod.readers.json import atproto
from midmod.readers.json.atproto import PLATFORM, Lexical
from midmod.readers.json.fields import (
    BadRecord,
    Count,
    Format,
    Items,
    Json,
    Keys,
    Name,
    decoder,
    has,
    iso_time,
    optional_time,
    plausible_time,
    start_of,
)
from midmod.readers.json.rows import Account, Post, Rows

NAME = "Bluesky API"


class Actor(Lexical):
    did: Name
    handle: str | None = None
    display_name: str | None = None
    description: str | None = None
    followers_count: Count | None = None
    follows_count: Count | None = None
    posts_count: Count | None = None
    created_at: str | None = None
    indexed_at: str | None = None


class Quoted(Lexical):
    """An embed's view, or the record within it, which need not be a post."""

    uri: str = ""
    author: Actor | None = None
    value: atproto.PostRecord | None = None
    record: "Quoted | None" = None
    repost_count: Count | None = None
    like_count: Count | None = None
    indexed_at: str | None = None


class PostView(Lexical):
    uri: Name
    author: Actor | None = None
    record: atproto.PostRecord | None = None  # Absent from a deleted or blocked post's stub.
    embed: Quoted | None = None
    repost_count: Count | None = None
    like_count: Count | None = None
    indexed_at: str | None = None


class Reason(Lexical):
    by: Actor | None = None  # A pin has none.
    uri: str | None = None
    indexed_at: str = ""


class Thread(Lexical):
    parent: PostView | None = None
    root: PostView | None = None


class FeedItem(Lexical):
    post: PostView
    reply: Thread | None = None
    reason: Reason | None = None


class ThreadNode(Lexical):
    post: PostView | None = None
    parent: "ThreadNode | None" = None
    replies: "list[ThreadNode] | None" = None


class Like(Lexical):
    actor: Actor
    created_at: str | None = None
    indexed_at: str | None = None


class ListedRecord(Lexical):
    uri: Name
    value: msgspec.Raw


class Page(Lexical):
    feed: Items = ()
    posts: Items = ()
    thread: ThreadNode | None = None
    profiles: Items = ()
    actors: Items = ()
    subject: Actor | None = None
    followers: Items = ()
    follows: Items = ()
    uri: str = ""
    likes: Items = ()
    reposted_by: Items = ()
    records: Items = ()


_page, _feed_item, _post_view = decoder(Page), decoder(FeedItem), decoder(PostView)
_actor, _like, _listed_record = decoder(Actor), decoder(Like), decoder(ListedRecord)


def _read_page(content: Json, rows: Rows) -> None:
    page = _page(content)
    if page.subject:
        kind = "followers" if page.followers else "following"
        owner = _add_actor(page.subject, rows)
        rows.origin = msgspec.structs.replace(rows.origin, kind=kind, owner=owner)
    rows.each(page.feed, _read_feed_item)
    rows.each(page.posts, _read_post)
    rows.each(page.followers or page.follows or page.profiles or page.actors, _read_actor)
    rows.each(page.likes, partial(_read_like, page.uri))
    rows.each(page.reposted_by, _read_actor)
    rows.each(page.records, _read_record)
    if page.reposted_by:
        rows.skipped["reposts without a time"] += len(page.reposted_by)
    nodes = [page.thread] if page.thread else []
    for node in nodes:
        _add_view(node.post, rows, False)
        nodes += ([node.parent] if node.parent else []) + (node.replies or [])


def _read_feed_item(content: Json, rows: Rows) -> None:
    item = _feed_item(content)
    if (reason := item.reason) and reason.by:
        reposter, original = _add_actor(reason.by, rows), item.post.uri
        # Older feeds omit the repost's address. This stand-in is the same in every feed.
        uri = reason.uri or f"{reposter} reposted {original}"
        repost = atproto.to_repost(uri, reposter, original, iso_time(reason.indexed_at))
        _add_view(item.post, rows, True)
        rows.post(repost)
    elif not _add_view(item.post, rows, False):
        rows.skipped["unavailable posts"] += 1
    if item.reply:
        _add_view(item.reply.parent, rows, True)
        _add_view(item.reply.root, rows, True)


def _read_post(content: Json, rows: Rows) -> None:
    if not _add_view(_post_view(content), rows, False):
        raise BadRecord("the post has no record")


def _add_view(view: PostView | None, rows: Rows, embedded: bool) -> Post | None:
    if not view or not view.record:
        return None
    post = _to_post(view, view.record, rows)
    quoted = view.embed and view.embed.record
    quoted = quoted and (quoted.record or quoted)
    if quoted and quoted.value and atproto.is_post(quoted.uri):
        rows.post(_to_post(quoted, quoted.value, rows), embedded=True)
    rows.post(post, embedded)
    return post


def _to_post(view: PostView | Quoted, record: atproto.PostRecord, rows: Rows) -> Post:
    post = atproto.to_post(view.uri, record, optional_time(view.indexed_at))
    post.repost_count, post.like_count = view.repost_count, view.like_count
    if view.author:
        post.author_id = _add_actor(view.author, rows)
    return post


def _read_actor(content: Json, rows: Rows) -> None:
    rows.listed(PLATFORM, _add_actor(_actor(content), rows))


def _add_actor(actor: Actor, rows: Rows) -> str:
    # The short view beside a post omits the description. The longer ones omit an empty one.
    is_long = actor.indexed_at or actor.followers_count is not None
    rows.account(
        Account(
            PLATFORM,
            actor.did,
            None if actor.handle == "handle.invalid" else actor.handle,
            actor.display_name,
            actor.description or ("" if is_long else None),
            actor.followers_count,
            actor.follows_count,
            actor.posts_count,
            plausible_time(actor.created_at),
        )
    )
    return actor.did


def _read_like(post_uri: str, content: Json, rows: Rows) -> None:
    like = _like(content)
    time = atproto.event_time(like.created_at, optional_time(like.indexed_at))
    atproto.add_like(_add_actor(like.actor, rows), post_uri, None, time, rows)


def _read_record(content: Json, rows: Rows) -> None:
    record = _listed_record(content)
    atproto.owner_of(record.uri)
    collection = record.uri.split("/")[3]
    atproto.add_record(record.uri, collection, record.value, rows.origin.fetched_at, rows)


_PAGE_KEYS = {"feed", "posts", "thread", "profiles", "actors", "records"}
_PAGE_KEYS |= {"followers", "follows", "likes", "repostedBy"}


def _is_page(keys: Keys) -> bool:
    """These names are common, so the list must also be empty or name a Bluesky account."""
    for name in _PAGE_KEYS.intersection(keys):
        start = start_of(keys[name])
        if b"did:" in start or start.split() in ([b"[]"], [b"[", b"]"]):
            return "author" not in keys and "did" not in keys
    return False


FORMATS = (
    Format(NAME, _is_page, _read_page),
    Format(NAME, lambda keys: b"at:" in start_of(keys.get("post", b"")), _read_feed_item),
    Format(NAME, has("uri", "author", "record"), _read_post),
    Format(NAME, has("uri", "cid", "value"), _read_record),
    Format(NAME, has("did", "handle"), _read_actor),
)
