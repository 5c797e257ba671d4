"""Bluesky's records, as repositories hold them. The API's views and Jetstream both carry them."""

import msgspec

from midmod.readers.json.fields import (
    BadRecord,
    Json,
    Name,
    Record,
    decoder,
    iso_time,
    plausible_time,
)
from midmod.readers.json.rows import Account, Post, Rows

PLATFORM = "bluesky"
POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
LIKE, FOLLOW = "app.bsky.feed.like", "app.bsky.graph.follow"
PROFILE = "app.bsky.actor.profile"
_MEDIA = ("app.bsky.embed.images", "app.bsky.embed.video", "app.bsky.embed.gallery")


class Lexical(Record, rename="camel"):
    """Bluesky spells its fields in camel case."""


class Reference(Lexical):
    uri: Name


class Reply(Lexical):
    parent: Reference


class Feature(Lexical):
    did: str | None = None
    tag: str | None = None
    uri: str | None = None


class Facet(Lexical):
    features: tuple[Feature, ...] = ()


class Embed(Lexical):
    type: str = msgspec.field(default="", name="$type")
    uri: str | None = None
    record: "Embed | None" = None
    media: "Embed | None" = None


class PostRecord(Lexical):
    text: str | None = ""
    created_at: str | None = None
    langs: list[str] | None = None
    reply: Reply | None = None
    facets: list[Facet] | None = None
    tags: list[str] | None = None
    embed: Embed | None = None


class Reaction(Lexical):
    subject: Reference
    created_at: str | None = None
    via: Reference | None = None


class Follow(Lexical):
    subject: Name
    created_at: str | None = None


class Profile(Lexical):
    display_name: str | None = None
    description: str | None = None


_post, _reaction = decoder(PostRecord), decoder(Reaction)
_follow, _profile = decoder(Follow), decoder(Profile)


def owner_of(uri: str) -> str:
    """The account in ``at://account/collection/key``."""
    parts = uri.split("/", 3)
    if len(parts) < 4 or parts[0] != "at:" or not parts[2]:
        raise BadRecord(f"{uri[:60]!r} is not an at:// address")
    return parts[2] if parts[2].startswith("did:") else f"@{parts[2]}"


def is_post(uri: str) -> bool:
    return f"/{POST}/" in uri


def event_time(claimed: str | None, seen_at: int | None) -> int:
    """Clients set ``createdAt`` as they like, so like Bluesky take the earlier of the two."""
    if seen_at is None:
        return iso_time(claimed or "")
    return min(plausible_time(claimed) or seen_at, seen_at)


def to_post(uri: str, record: PostRecord, seen_at: int | None) -> Post:
    post = Post(PLATFORM, uri, owner_of(uri), event_time(record.created_at, seen_at))
    post.text, post.lang = record.text, record.langs[0] if record.langs else None
    if record.reply:
        post.reply_to_id = record.reply.parent.uri
        post.reply_to_author_id = owner_of(post.reply_to_id)
    features = [feature for facet in record.facets or () for feature in facet.features]
    post.mentions = [feature.did for feature in features if feature.did]
    tags = [feature.tag for feature in features if feature.tag] + (record.tags or [])
    post.hashtags = list(dict.fromkeys(tag.removeprefix("#") for tag in tags))
    links = [feature.uri for feature in features if feature.uri]
    post.has_url = post.has_media = False
    if embed := record.embed:
        attached = (embed.media or embed).type
        post.has_media = attached.startswith(_MEDIA)
        post.has_url = attached.startswith("app.bsky.embed.external")
        target = embed.record and (embed.record.record or embed.record).uri
        if target and is_post(target):  # It can also be a list, a feed or a starter pack.
            post.quote_of_id, post.quote_of_author_id = target, owner_of(target)
            links = [link for link in links if not link.endswith(f"/post/{target.split('/')[-1]}")]
    post.has_url = post.has_url or bool(links)
    return post


def to_repost(uri: str, author: str, original: str, time: int) -> Post:
    return Post(PLATFORM, uri, author, time, True, original, owner_of(original))


def add_record(uri: str, collection: str, content: Json, seen_at: int | None, rows: Rows) -> None:
    """Add the record at ``uri``, if its collection is of use."""
    owner = owner_of(uri)
    if collection == POST:
        rows.post(to_post(uri, _post(content), seen_at))
    elif collection in (REPOST, LIKE):
        reaction = _reaction(content)
        subject, time = reaction.subject.uri, event_time(reaction.created_at, seen_at)
        if not is_post(subject):
            rows.skipped["records of other kinds"] += 1
        elif collection == LIKE:
            add_like(owner, subject, uri, time, rows)
        else:
            repost = to_repost(uri, owner, subject, time)
            repost.via_id = reaction.via.uri if reaction.via else None
            rows.post(repost)
    elif collection == FOLLOW:
        follow = _follow(content)
        rows.follow(PLATFORM, follow.subject, owner, uri, event_time(follow.created_at, seen_at))
    elif collection == PROFILE:
        profile = _profile(content)
        rows.account(
            Account(PLATFORM, owner, None, profile.display_name, profile.description or "")
        )
    else:
        rows.skipped["records of other kinds"] += 1


def add_like(account: str, post_uri: str, uri: str | None, time: int, rows: Rows) -> None:
    author = owner_of(post_uri)
    rows.add("likes", PLATFORM, account, post_uri, author, uri, time, rows.origin.fetched_at)
