"""X's API v2 in both its vocabularies: responses, twarc2's pages, and flattened posts."""

import re
from functools import partial

import msgspec

from midmod.readers.json import x
from midmod.readers.json.fields import (
    Count,
    Format,
    Items,
    Json,
    Keys,
    Name,
    Record,
    decode_keys,
    decoder,
    has,
    is_array,
    iso_time,
    optional_time,
    plausible_time,
    start_of,
)
from midmod.readers.json.rows import Account, Post, Rows

NAME = "X API v2"
_OWNED_LIST = re.compile(r"/2/users/(\d+)/(followers|following|tweets)\b")
_POST_KEYS = {
    "author_id", "conversation_id", "edit_history_tweet_ids", "edit_history_post_ids", "__twarc",
}  # fmt: skip
_DEEPEST_REFERENCE = 2
"""A repost's original and the post which that quotes. A page's threads would run on and on."""

Id = Name | int


class Metrics(Record):
    retweet_count: Count | None = None
    repost_count: Count | None = None
    like_count: Count | None = None
    followers_count: Count | None = None
    following_count: Count | None = None
    tweet_count: Count | None = None
    post_count: Count | None = None


class Twarc(Record):
    url: str = ""
    retrieved_at: str | None = None


class User(Record):
    id: Id | None = None  # Flattening leaves {} for an author who is gone.
    username: str | None = None
    name: str | None = None
    description: str | None = None
    created_at: str | None = None
    public_metrics: Metrics | None = None
    twarc: Twarc | None = msgspec.field(default=None, name="__twarc")


class Hashtag(Record):
    tag: str


class Link(Record):
    expanded_url: str | None = None
    display_url: str | None = None
    media_key: str | None = None


class Entities(Record):
    hashtags: list[Hashtag] | None = None
    mentions: list[User] | None = None
    urls: list[Link] | None = None


class Note(Record):
    text: str | None = None
    entities: Entities | None = None


class Attachments(Record):
    media_keys: list[str] | None = None


class Tweet(Record):
    """A post, or a reference to one, which flattening fills with the post's fields."""

    id: Id
    type: str | None = None
    text: str | None = None
    author_id: Id | None = None
    author: User | None = None
    created_at: str | None = None
    lang: str | None = None
    entities: Entities | None = None
    attachments: Attachments | None = None
    public_metrics: Metrics | None = None
    in_reply_to_user_id: Id | None = None
    in_reply_to_user: User | None = None
    referenced_tweets: "list[Tweet] | None" = None
    referenced_posts: "list[Tweet] | None" = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    edit_history_tweet_ids: list[Id] | None = None
    edit_history_post_ids: list[Id] | None = None
    twarc: Twarc | None = msgspec.field(default=None, name="__twarc")


class Includes(Record):
    users: Items = ()
    tweets: Items = ()
    posts: Items = ()


class Page(Record):
    data: msgspec.Raw = msgspec.Raw(b"[]")
    includes: Includes | None = None
    errors: Items = ()
    twarc: Twarc | None = msgspec.field(default=None, name="__twarc")


class Context(Record):
    """What a page knows about the posts and accounts that its posts refer to."""

    posts: dict[str, Tweet]
    ids_by_handle: dict[str, str]


_tweet, _user, _page = decoder(Tweet), decoder(User), decoder(Page)
_items = decoder(Items)
_NO_CONTEXT = Context({}, {})


def _read_page(content: Json, rows: Rows) -> None:
    page = _page(content)
    _note_origin(page.twarc, rows)
    items = _items(page.data) if is_array(page.data) else [page.data]
    includes, context = page.includes or Includes(), Context({}, {})
    if items and "username" in decode_keys(items[0]):
        rows.each(items, _read_user)
        return
    rows.each(includes.users, partial(_include_user, context), counted=False)
    rows.each(includes.tweets or includes.posts, partial(_include_post, context), counted=False)
    rows.each(items, partial(_read_post, context=context))
    if page.errors and not items:
        rows.skipped["error responses"] += 1


def _note_origin(twarc: Twarc | None, rows: Rows) -> None:
    if twarc:
        owned = _OWNED_LIST.search(twarc.url)
        rows.origin = msgspec.structs.replace(
            rows.origin,
            fetched_at=optional_time(twarc.retrieved_at),
            owner=owned[1] if owned else None,
            kind=owned[2].replace("tweets", "timeline") if owned else None,
        )


def _include_user(context: Context, content: Json, rows: Rows) -> None:
    user = _user(content)
    if (account_id := _add_user(user, rows)) and user.username:
        context.ids_by_handle[user.username.lower()] = account_id


def _include_post(context: Context, content: Json, rows: Rows) -> None:
    tweet = _tweet(content)
    context.posts[str(tweet.id)] = tweet


def _read_user(content: Json, rows: Rows) -> None:
    user = _user(content)
    _note_origin(user.twarc, rows)
    rows.listed(x.PLATFORM, _add_user(user, rows) or x.exact_id(user.id))


def _add_user(user: User | None, rows: Rows) -> str | None:
    if not user or not user.id:
        return None
    metrics = user.public_metrics or Metrics()
    rows.account(
        Account(
            x.PLATFORM,
            str(user.id),
            user.username,
            user.name,
            user.description,
            metrics.followers_count,
            metrics.following_count,
            metrics.post_count if metrics.tweet_count is None else metrics.tweet_count,
            plausible_time(user.created_at),
        )
    )
    return str(user.id)


def _read_post(content: Json, rows: Rows, context: Context = _NO_CONTEXT) -> None:
    tweet = _tweet(content)
    _note_origin(tweet.twarc, rows)
    post = _convert(tweet, rows, context, depth=0)
    if not post.author_id and rows.origin.kind == "timeline":
        post.author_id = rows.origin.owner
    rows.post(post)


def _convert(tweet: Tweet, rows: Rows, context: Context, depth: int) -> Post:
    post_id = str(tweet.id)
    author = _add_user(tweet.author, rows) or _text_id(tweet.author_id)
    time = iso_time(tweet.created_at) if tweet.created_at else x.time_of_id(post_id)
    post = Post(x.PLATFORM, post_id, author, time)
    references = {
        reference.type: reference
        for reference in tweet.referenced_tweets or tweet.referenced_posts or ()
    }
    if original := references.get("retweeted"):
        post.is_repost, post.repost_of_id = True, str(original.id)
        post.repost_of_author_id = _add_referenced(original, rows, context, depth)
        if not post.repost_of_author_id:
            _describe_clipped_repost(post, tweet, rows, context)
        return post
    if not tweet.created_at and x.split_repost(tweet.text or "")[0]:
        # With the default fields, only the text tells a repost.
        post.is_repost = True
        _describe_clipped_repost(post, tweet, rows, context)
        return post
    if quoted := references.get("quoted"):
        post.quote_of_id = str(quoted.id)
        post.quote_of_author_id = _add_referenced(quoted, rows, context, depth)
    if parent := references.get("replied_to"):
        post.reply_to_id = str(parent.id)
        parent_author = _add_referenced(parent, rows, context, depth)
        post.reply_to_author_id = _text_id(tweet.in_reply_to_user_id) or parent_author
    _add_user(tweet.in_reply_to_user, rows)
    _describe(post, tweet, rows, context)
    if metrics := tweet.public_metrics:
        reposts = metrics.retweet_count
        post.repost_count = metrics.repost_count if reposts is None else reposts
        post.like_count = metrics.like_count
    versions = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    if versions and str(versions[0]) != post_id:
        post.edit_of_id = str(versions[0])
    return post


def _add_referenced(reference: Tweet, rows: Rows, context: Context, depth: int) -> str | None:
    """Add the post that a reference names, if it is given, and return its author."""
    tweet = context.posts.get(str(reference.id), reference)
    if tweet.text is None:
        return None
    if depth >= _DEEPEST_REFERENCE:
        return _text_id(tweet.author_id)
    post = _convert(tweet, rows, context, depth + 1)
    rows.post(post, embedded=True)
    return post.author_id


def _describe(post: Post, tweet: Tweet, rows: Rows, context: Context) -> None:
    note = tweet.note_tweet or tweet.note_post
    text = (note and note.text) or tweet.text
    post.text, post.lang = text and x.unescaped(text), tweet.lang
    entities = (note and note.entities) or tweet.entities
    links = (tweet.entities and tweet.entities.urls) or []
    if (tweet.attachments and tweet.attachments.media_keys) or any(
        link.media_key or (link.display_url or "").startswith("pic.") for link in links
    ):
        post.has_media = True
    elif entities or "//t.co/" not in (text or ""):
        post.has_media = False
    if not entities:  # There are none, or they were not asked for: the text will tell.
        return
    post.hashtags = [tag.tag for tag in entities.hashtags or ()]
    post.mentions = [_mentioned(user, rows, context) for user in entities.mentions or ()]
    post.has_url = any(x.is_shared_link(link.expanded_url) for link in entities.urls or ())


def _describe_clipped_repost(post: Post, tweet: Tweet, rows: Rows, context: Context) -> None:
    _describe(post, tweet, rows, context)
    handle, text = x.split_repost(post.text or "")
    if handle:
        post.text = text
        post.repost_of_author_id = post.mentions.pop(0) if post.mentions else f"@{handle}"


def _mentioned(user: User, rows: Rows, context: Context) -> str:
    if user.created_at or user.public_metrics:
        _add_user(user, rows)
    handle = user.username or ""
    if user.id:
        rows.handle(x.PLATFORM, str(user.id), handle)
    return _text_id(user.id) or context.ids_by_handle.get(handle.lower(), f"@{handle}")


def _text_id(given: Id | None) -> str | None:
    return str(given) if given else None


def _is_page(keys: Keys) -> bool:
    if not keys.keys() & {"data", "meta", "errors"}:
        return False
    if "data" not in keys:
        return keys.keys() <= {"errors", "includes", "meta", "__twarc"}
    if keys.keys() & {"includes", "__twarc", "matching_rules"}:
        return True
    start = start_of(keys["data"])
    return (
        b'"result_count"' in start_of(keys.get("meta", b""))
        or start == b"[]"
        or (b'"id"' in start and (b'"text"' in start or b'"username"' in start))
    )


def _is_post(keys: Keys) -> bool:
    # A table saved as JSON has dotted columns, and would lose its references here.
    is_table = any("." in name for name in keys)
    return "id" in keys and "text" in keys and not _POST_KEYS.isdisjoint(keys) and not is_table


FORMATS = (
    Format(NAME, _is_page, _read_page),
    Format(NAME, _is_post, _read_post),
    Format(NAME, has("id", "username", "name"), _read_user),
)
