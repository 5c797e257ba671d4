"""X's API v1.1: posts, search pages, profiles, follower lists and a stream's notices."""

from typing import Any

from midmod.readers.json import x
from midmod.readers.json.fields import (
    BadRecord,
    Count,
    Format,
    Items,
    Json,
    Keys,
    Milliseconds,
    Record,
    decoder,
    from_milliseconds,
    has,
)
from midmod.readers.json.rows import Account, Origin, Post, Rows

NAME = "X API v1.1"
_NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}


class User(Record):
    id: Any = None  # Other tools round or wrap the number, so it is only a last resort.
    id_str: str | None = None
    screen_name: str | None = None
    name: str | None = None
    description: str | None = None
    followers_count: Count | None = None
    friends_count: Count | None = None
    statuses_count: Count | None = None
    created_at: str | None = None


class Mention(Record):
    screen_name: str | None = None
    id: Any = None
    id_str: str | None = None


class Hashtag(Record):
    text: str


class Link(Record):
    expanded_url: str | None = None


class Entities(Record):
    hashtags: list[Hashtag] | None = None
    user_mentions: list[Mention] | None = None
    urls: list[Link] | None = None
    media: list[Record] | None = None


class Content(Record, kw_only=True):
    full_text: str | None = None
    entities: Entities | None = None
    extended_entities: Entities | None = None


class EditHistory(Record):
    initial_tweet_id: str | None = None


class Body(Content, kw_only=True):
    """The fields that the web client still uses too."""

    created_at: str
    id: Any = None
    id_str: str | None = None
    text: str | None = None
    truncated: bool | None = None
    in_reply_to_status_id: Any = None
    in_reply_to_status_id_str: str | None = None
    in_reply_to_user_id: Any = None
    in_reply_to_user_id_str: str | None = None
    in_reply_to_screen_name: str | None = None
    quoted_status_id: Any = None
    quoted_status_id_str: str | None = None
    extended_tweet: Content | None = None
    retweet_count: Count | None = None
    favorite_count: Count | None = None
    lang: str | None = None


class Tweet(Body, kw_only=True):
    user: User
    retweeted_status: "Tweet | None" = None
    quoted_status: "Tweet | None" = None
    edit_history: EditHistory | None = None
    timestamp_ms: Milliseconds | None = None


class Page(Record):
    statuses: Items = ()
    results: Items = ()
    users: Items = ()
    ids: Items = ()


class DeletedPost(Record):
    id: Any = None
    id_str: str | None = None


class Deletion(Record):
    status: DeletedPost | None = None
    timestamp_ms: Milliseconds | None = None


class DeleteNotice(Record):
    delete: Deletion


_tweet, _user, _page = decoder(Tweet), decoder(User), decoder(Page)
_delete_notice = decoder(DeleteNotice)


def read_tweet(content: Json, rows: Rows) -> None:
    tweet = _tweet(content)
    if tweet.timestamp_ms:  # A stream sends each post, and the counts within, as it is made.
        rows.origin = Origin(from_milliseconds(tweet.timestamp_ms))
    _add_tweet(tweet, rows, False)


def _add_tweet(tweet: Tweet, rows: Rows, embedded: bool) -> Post:
    post = Post(
        x.PLATFORM,
        tweet.id_str or x.exact_id(tweet.id),
        _add_user(tweet.user, rows),
        x.classic_time(tweet.created_at),
    )
    if tweet.retweeted_status:
        original = _add_original(tweet.retweeted_status, rows)
        post.is_repost = True
        post.repost_of_id, post.repost_of_author_id = original.post_id, original.author_id
    else:
        describe(post, tweet, rows, _add_quoted(tweet, rows))
        if tweet.edit_history and tweet.edit_history.initial_tweet_id != post.post_id:
            post.edit_of_id = tweet.edit_history.initial_tweet_id
    rows.post(post, embedded)
    return post


def _add_original(tweet: Tweet, rows: Rows) -> Post:
    """Reposts come in bursts, and most embed an unchanged copy of their original."""
    if rows.origin.fetched_at:
        return _add_tweet(tweet, rows, True)
    copy, post = rows.recent.get(tweet.id_str, (None, None))
    if post is None or copy != tweet:
        post = _add_tweet(tweet, rows, True)
        rows.recent[tweet.id_str] = tweet, post
    return post


def _add_quoted(tweet: Tweet, rows: Rows) -> Post | None:
    return _add_tweet(tweet.quoted_status, rows, True) if tweet.quoted_status else None


def describe(post: Post, body: Body, rows: Rows, quoted: Post | None) -> None:
    """Fill in the text, references, entities and counts of a post that is no repost."""
    content = body.extended_tweet or body
    text = content.full_text or body.text
    post.text = x.unescaped(text) if text else text
    post.lang = body.lang
    post.repost_count, post.like_count = body.retweet_count, body.favorite_count
    if quoted:
        post.quote_of_id, post.quote_of_author_id = quoted.post_id, quoted.author_id
    elif body.quoted_status_id_str or body.quoted_status_id:
        post.quote_of_id = body.quoted_status_id_str or x.exact_id(body.quoted_status_id)
    if body.in_reply_to_status_id_str or body.in_reply_to_status_id:
        post.reply_to_id = body.in_reply_to_status_id_str or x.exact_id(body.in_reply_to_status_id)
        if body.in_reply_to_user_id_str or body.in_reply_to_user_id:
            parent = body.in_reply_to_user_id_str or x.exact_id(body.in_reply_to_user_id)
            post.reply_to_author_id = parent
            rows.handle(x.PLATFORM, parent, body.in_reply_to_screen_name)
    if entities := content.entities:
        _add_entities(post, entities, rows)
        extended = content.extended_entities
        if entities.media or (extended and extended.media):
            post.has_media = True
        elif not (body.truncated and content is body):  # Clipping drops the media too.
            post.has_media = False


def _add_entities(post: Post, entities: Entities, rows: Rows) -> None:
    post.hashtags = [tag.text for tag in entities.hashtags] if entities.hashtags else []
    post.mentions = mentions = []
    for mention in entities.user_mentions or ():
        account_id = mention.id_str or (mention.id and x.exact_id(mention.id))
        if account_id and account_id != "-1":
            mentions.append(account_id)
            rows.handle(x.PLATFORM, account_id, mention.screen_name)
        elif mention.screen_name:
            mentions.append(f"@{mention.screen_name}")
    post.has_url = False
    for link in entities.urls or ():
        if x.is_shared_link(link.expanded_url):
            post.has_url = True


def _add_user(user: User, rows: Rows) -> str:
    account_id = user.id_str or x.exact_id(user.id)
    if not rows.origin.fetched_at and rows.profiles.get(account_id) == user:
        return account_id
    if user.created_at or user.screen_name:  # trim_user leaves only the id.
        rows.account(
            Account(
                x.PLATFORM,
                account_id,
                user.screen_name,
                user.name,
                user.description or (None if user.followers_count is None else ""),
                user.followers_count,
                user.friends_count,
                user.statuses_count,
                x.classic_time(user.created_at) if user.created_at else None,
            )
        )
        rows.profiles[account_id] = user
    return account_id


def _read_user(content: Json, rows: Rows) -> None:
    _add_user(_user(content), rows)


def _read_page(content: Json, rows: Rows) -> None:
    page = _page(content)
    rows.each(page.statuses or page.results, read_tweet)
    rows.each(page.users, _read_user)
    if listed := len(page.users) + len(page.ids):
        rows.skipped["follows in lists that do not say whose they are"] += listed


def _read_deletion(content: Json, rows: Rows) -> None:
    deletion = _delete_notice(content).delete
    if not deletion.status:
        raise BadRecord("the deletion names no post")
    post_id = deletion.status.id_str or x.exact_id(deletion.status.id)
    rows.add("deletions", x.PLATFORM, post_id, from_milliseconds(deletion.timestamp_ms))


def _read_notice(content: Json, rows: Rows) -> None:
    rows.skipped["stream notices"] += 1


def _is_tweet(keys: Keys) -> bool:
    return "user" in keys and ("id_str" in keys or ("id" in keys and "created_at" in keys))


def _is_page(keys: Keys) -> bool:
    return (
        keys.keys() >= {"results", "requestParameters"}
        or ("next_cursor" in keys and ("users" in keys or "ids" in keys))
        or ("statuses" in keys and "accounts" not in keys)
    )


FORMATS = (
    Format(NAME, _is_tweet, read_tweet, self_checking=True),
    Format(NAME, _is_page, _read_page),
    Format(NAME, has("screen_name", "followers_count"), _read_user),
    Format(NAME, lambda keys: keys.keys() == {"delete"}, _read_deletion),
    Format(NAME, lambda keys: len(keys) == 1 and keys.keys() <= _NOTICES, _read_notice),
)
