"""Posts as X's web client receives them: in Zeeschuimer's exports, or in raw responses."""

from collections.abc import Iterator
from typing import Any

import msgspec

from midmod.readers.json import x, x_v1
from midmod.readers.json.fields import (
    BadRecord,
    Count,
    Format,
    Json,
    Keys,
    Milliseconds,
    Record,
    decoder,
    from_milliseconds,
    has,
)
from midmod.readers.json.rows import Account, Origin, Post, Rows


class Relationships(Record):
    followers: Count | None = None
    following: Count | None = None


class TweetCounts(Record):
    tweets: Count | None = None


class User(Record):
    """Over the years, fields have moved out of ``legacy`` into the others."""

    rest_id: str | None = None
    legacy: x_v1.User = msgspec.field(default_factory=x_v1.User)
    core: x_v1.User = msgspec.field(default_factory=x_v1.User)
    profile_bio: x_v1.User = msgspec.field(default_factory=x_v1.User)
    relationship_counts: Relationships | None = None
    tweet_counts: TweetCounts | None = None


class UserResult(Record):
    result: User | None = None


class Core(Record):
    user_results: UserResult | None = None


class Note(Record):
    text: str
    entity_set: x_v1.Entities | None = None


class NoteResult(Record):
    result: Note | None = None


class LongText(Record):
    note_tweet_results: NoteResult | None = None


class EditControl(Record):
    initial_tweet_id: str | None = None
    edit_tweet_ids: tuple[str, ...] = ()


class TweetResult(Record):
    result: "Tweet | None" = None


class Legacy(x_v1.Body, kw_only=True):
    user_id_str: str | None = None
    retweeted_status_result: TweetResult | None = None


class Tweet(Record):
    legacy: Legacy | None = None
    tweet: "Tweet | None" = None  # A post with limited visibility is wrapped once more.
    core: Core | None = None
    note_tweet: LongText | None = None
    quoted_status_result: TweetResult | None = None
    edit_control: EditControl | None = None
    promoted: bool | None = None


class Capture(Record):
    data: Tweet
    source_platform: str = ""
    timestamp_collected: Milliseconds | None = None


class Source(Record):
    source_platform: str


_tweet, _capture, _source = decoder(Tweet), decoder(Capture), decoder(Source)


def _read_capture(content: Json, rows: Rows) -> None:
    platform = _source(content).source_platform
    if platform not in ("twitter.com", "x.com"):
        raise BadRecord(f"a Zeeschuimer capture of {platform[:40]!r}, and only X's can be read")
    capture = _capture(content)
    rows.origin = Origin(from_milliseconds(capture.timestamp_collected))
    _add_item(capture.data, rows)


def _read_tweet(content: Json, rows: Rows) -> None:
    _add_item(_tweet(content), rows)


def _read_response(content: Json, rows: Rows) -> None:
    found = _timeline_items(msgspec.json.decode(content))
    rows.each([msgspec.json.encode(item) for item in found], _read_tweet)


def _timeline_items(value: Any) -> Iterator[dict[str, Any]]:
    """Each query nests its timeline differently, but all end in ``tweet_results``."""
    if isinstance(value, list):
        for item in value:
            yield from _timeline_items(item)
    elif isinstance(value, dict):
        holder = value.get("tweet_results") or value.get("tweetResult")
        if isinstance(holder, dict) and isinstance(holder.get("result"), dict):
            yield holder["result"] | {"promoted": "promotedMetadata" in value}
        else:
            yield from _timeline_items(list(value.values()))


def _add_item(tweet: Tweet, rows: Rows) -> None:
    if tweet.promoted:
        rows.skipped["adverts"] += 1
    elif not _add_tweet(tweet, rows, False):
        rows.skipped["unavailable posts"] += 1


def _add_tweet(tweet: Tweet | None, rows: Rows, embedded: bool) -> Post | None:
    tweet = tweet and (tweet.tweet or tweet)
    if not tweet or not (body := tweet.legacy):
        return None
    user = tweet.core and tweet.core.user_results and tweet.core.user_results.result
    author = (_add_user(user, rows) if user else None) or body.user_id_str
    post = Post(x.PLATFORM, x.exact_id(body.id_str), author, x.classic_time(body.created_at))
    if body.retweeted_status_result:
        post.is_repost = True
        if original := _add_tweet(body.retweeted_status_result.result, rows, True):
            post.repost_of_id, post.repost_of_author_id = original.post_id, original.author_id
        else:
            handle, post.text = x.split_repost(x.unescaped(body.full_text or ""))
            post.repost_of_author_id = handle and f"@{handle}"
    else:
        _describe(post, tweet, body, rows)
    rows.post(post, embedded)
    return post


def _describe(post: Post, tweet: Tweet, body: Legacy, rows: Rows) -> None:
    long = tweet.note_tweet and tweet.note_tweet.note_tweet_results
    if long and long.result:
        entities = long.result.entity_set or body.entities
        body.extended_tweet = x_v1.Content(
            full_text=long.result.text,
            entities=entities,
            extended_entities=body.extended_entities or body.entities,
        )
    quoted = tweet.quoted_status_result
    x_v1.describe(post, body, rows, _add_tweet(quoted.result, rows, True) if quoted else None)
    if edits := tweet.edit_control:
        first = edits.initial_tweet_id or next(iter(edits.edit_tweet_ids), None)
        post.edit_of_id = None if first == post.post_id else first


def _add_user(user: User, rows: Rows) -> str | None:
    if not user.rest_id:
        return None
    legacy, counts = user.legacy, user.relationship_counts
    created_at = user.core.created_at or legacy.created_at
    rows.account(
        Account(
            x.PLATFORM,
            user.rest_id,
            user.core.screen_name or legacy.screen_name,
            user.core.name or legacy.name,
            user.profile_bio.description if legacy.description is None else legacy.description,
            counts.followers if counts else legacy.followers_count,
            counts.following if counts else legacy.friends_count,
            user.tweet_counts.tweets if user.tweet_counts else legacy.statuses_count,
            x.classic_time(created_at) if created_at else None,
        )
    )
    return user.rest_id


def _is_response(keys: Keys) -> bool:
    if "data" not in keys or not keys.keys() <= {"data", "errors", "extensions"}:
        return False
    data = bytes(keys["data"])
    return b'"instructions"' in data or b'"tweetResult"' in data


FORMATS = (
    Format("Zeeschuimer", has("source_platform", "data"), _read_capture),
    Format("X web client", _is_response, _read_response),
    Format("X web client", has("rest_id", "legacy", "edit_control"), _read_tweet),
)
