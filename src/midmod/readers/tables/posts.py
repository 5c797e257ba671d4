"""Rows of posts as the store's tables."""

import pyarrow as pa
import pyarrow.compute as pc

from midmod.readers.tables import values
from midmod.readers.tables.cells import Cells
from midmod.readers.tables.relations import Accounts, Tables, by_handle, profile_columns
from midmod.readers.tables.vocabulary import MIDMOD, MINET_BLUESKY, TWARC
from midmod.store.schema import TIME, conform

Columns = dict[str, pa.Array]

_LINKS = ("repost_of", "quote_of", "reply_to")
_CONTENT = ("text", "lang", "mentions", "hashtags", "has_url", "has_media")
_COUNTS = ("repost_count", "like_count")
_REPLY_AND_QUOTE = ("quote_of_id", "quote_of_author_id", "reply_to_id", "reply_to_author_id")
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657


def read_posts(cells: Cells) -> Tables:
    accounts = Accounts(cells)
    posts = _own_columns(cells, accounts)
    posts |= _content(cells, posts)
    profile = profile_columns(cells, "author_")
    has_profile = any(f"author_{name}" in cells for name in profile)
    profile |= {name: posts[name] for name in ("platform", "fetched_at")}
    profile |= {"account_id": posts["author_id"], "handle": cells.handles("author_handle")}
    if cells.layout.tool == MINET_BLUESKY:
        original_times = posts["created_at"]
        posts |= _as_reposts(cells, accounts, posts)
    else:
        original_times = _times_of_linked(cells, posts, "repost_of")
    embedded = [_reposted(posts, original_times), _quoted(cells, posts)]
    for name in (*_COUNTS, *_REPLY_AND_QUOTE):
        posts[name] = values.null_where(posts["is_repost"], posts[name])
    tables = [cells.sound(posts), *(cells.sound(other, _is_whole(other)) for other in embedded)]
    return {
        "posts": pa.concat_tables([conform("posts", table) for table in tables]),
        "accounts": accounts.pairs(*([cells.sound(profile)] if has_profile else [])),
    }


def _own_columns(cells: Cells, accounts: Accounts) -> Columns:
    posts = {
        "platform": accounts.platforms,
        "post_id": cells.require("post_id", cells.ids("post_id")),
        "author_id": cells.require("author_id", accounts.named("author_id", "author_handle")),
        "created_at": cells.require("created_at", cells.times("created_at")),
        "fetched_at": cells.times("fetched_at"),
        "via_id": cells.ids("via_id"),
        "embedded": cells.flags("embedded").fill_null(False),
        "crawled": cells.flags("crawled").fill_null(False),
        **{name: cells.counts(name) for name in _COUNTS},
    }
    for link in _LINKS:
        posts[f"{link}_id"] = _linked(cells, cells.ids(f"{link}_id"))
        authors = accounts.named(f"{link}_author_id", f"{link}_author_handle")
        posts[f"{link}_author_id"] = _linked(cells, authors)
    if "reply_to_id" in cells and cells.layout.tool != MIDMOD:
        # X also names an account here when a post that answers nothing starts with a handle.
        no_parent = posts["reply_to_id"].is_null()
        posts["reply_to_author_id"] = values.null_where(no_parent, posts["reply_to_author_id"])
    return posts | {"edit_of_id": _first_version(cells, posts["post_id"])}


def _linked(cells: Cells, ids: pa.Array) -> pa.Array:
    """Some collectors write -1, 0 or false where a post points to nothing."""
    nothing = ["-1", "false", "False", "FALSE"] + ["0"] * (cells.layout.platform == "x")
    return values.null_where(pc.is_in(ids, pa.array(nothing)), ids)


def _first_version(cells: Cells, post_ids: pa.Array) -> pa.Array:
    if "edit_history" not in cells:
        return cells.ids("edit_of_id")
    first = pc.list_slice(cells.lists("edit_history"), 0, 1)
    first = pc.binary_join(first, "")
    return pc.if_else(pc.or_(pc.equal(first, post_ids), pc.equal(first, "")), None, first)


def _content(cells: Cells, posts: Columns) -> Columns:
    """The text and entities, and whether each row is a repost, which the text may have to tell."""
    texts = cells.text("text")
    authors = posts["repost_of_author_id"]
    is_repost = pc.or_(posts["repost_of_id"].is_valid(), authors.is_valid())
    is_repost = pc.or_(is_repost, cells.flags("is_repost").fill_null(False))
    mentions = _mentions(cells)
    if "text" in cells and cells.layout.tool not in (MIDMOD, MINET_BLUESKY):
        from midmod.text.entities import split_repost_prefix, unescape

        handles, rest = split_repost_prefix(
            values.null_where(pc.invert(pc.starts_with(texts, "RT")), texts)
        )
        if not any(name in cells for name in ("repost_of_id", "is_repost")):
            is_repost = pc.or_(is_repost, handles.is_valid())
        prefixed = pc.and_(is_repost, handles.is_valid())
        texts = pc.if_else(prefixed, rest, texts)
        escaped = values.matches(texts, "&")
        texts = pc.replace_with_mask(texts, escaped, unescape(texts.filter(escaped)))
        named = by_handle(pc.utf8_ltrim(handles, "@"))
        authors = pc.coalesce(authors, pc.if_else(prefixed, named, None))
        mentions = _without_automatic(mentions, prefixed, authors, named)
    hashtags = cells.lists("hashtags")
    if cells.layout.tool == MIDMOD:
        # An export scores every text that is known, even an empty one.
        unknown = pc.and_(cells.words("sentiment").is_null(), pc.equal(texts.fill_null(""), ""))
        texts, mentions, hashtags = (
            values.null_where(unknown, column) for column in (texts, mentions, hashtags)
        )
    return {
        "is_repost": is_repost,
        "repost_of_author_id": authors,
        "text": texts,
        "lang": pc.utf8_lower(pc.replace_substring_regex(cells.words("lang"), r"\|.*", "")),
        "mentions": mentions,
        "hashtags": values.with_items(hashtags, pc.utf8_ltrim(hashtags.flatten(), "#")),
        "has_url": pc.coalesce(cells.flags("has_url"), _has_url(cells)),
        "has_media": pc.coalesce(cells.flags("has_media"), _has_any(cells, "media", "videos")),
    }


def _mentions(cells: Cells) -> pa.Array:
    if "mention_ids" in cells:
        lists = cells.lists("mention_ids")
        ids = cells.without_id_prefix(lists.flatten())
        return values.keep_items(values.with_items(lists, ids), ids.is_valid())
    lists = cells.lists("mentions")
    names = lists.flatten()
    # Lists of "mentions" hold handles in some tables and ids in others.
    is_id = values.matches(names, "^[^@]" if cells.layout.tool == MIDMOD else r"^\d+$|^did:|://")
    accounts = pc.if_else(is_id, names, by_handle(pc.utf8_ltrim(names, "@")))
    return values.with_items(lists, accounts)


def _without_automatic(
    mentions: pa.Array, prefixed: pa.Array, authors: pa.Array, named: pa.Array
) -> pa.Array:
    rows, items = pc.list_parent_indices(mentions), mentions.flatten()
    is_author = pc.or_kleene(pc.equal(items, authors.take(rows)), pc.equal(items, named.take(rows)))
    automatic = pc.and_(prefixed.take(rows), is_author).fill_null(False)
    return values.keep_items(mentions, pc.invert(automatic))


def _has_any(cells: Cells, *names: str) -> pa.Array:
    found = pa.nulls(len(cells), pa.bool_())
    for name in names:
        if name in cells:
            found = pc.or_(found.fill_null(False), cells.filled(name))
    return found


def _has_url(cells: Cells) -> pa.Array:
    if cells.layout.tool != TWARC or "urls" not in cells:
        return _has_any(cells, "urls")
    # X's v2 lists a post's own pictures, and the post that it quotes, among its links.
    urls = cells.words("urls").fill_null("")
    to_posts = r'"https?://(www\.|mobile\.)?(twitter|x)\.com/[\w/]+?/status(es)?/\d'
    return pc.greater(pc.count_substring(urls, '"http'), pc.count_substring_regex(urls, to_posts))


def _as_reposts(cells: Cells, accounts: Accounts, posts: Columns) -> Columns:
    """minet writes a Bluesky repost as the original's row, with the reposter added."""
    reposters = accounts.named("reposter_id", "reposter_handle")
    is_repost = reposters.is_valid()
    times = pc.if_else(is_repost, cells.times("reposted_at"), posts["created_at"])
    # The same stand-in as for a feed's repost without an address, so that the two merge.
    originals = pc.replace_substring(posts["post_id"], "at://", "", max_replacements=1)
    ids = pc.binary_join_element_wise("at://", reposters, "/app.bsky.feed.repost/", originals, "")
    return {
        "is_repost": is_repost,
        "post_id": pc.coalesce(ids, posts["post_id"]),
        "author_id": pc.coalesce(reposters, posts["author_id"]),
        "created_at": cells.require("reposted_at", times),
        "repost_of_id": pc.if_else(is_repost, posts["post_id"], None),
        "repost_of_author_id": pc.if_else(is_repost, posts["author_id"], None),
    }


def _times_of_linked(cells: Cells, posts: Columns, link: str) -> pa.Array:
    if cells.layout.tool != TWARC:
        return cells.times(f"{link}_created_at")
    # twarc-csv leaves the time out, but X's ids since 2010 begin with their millisecond.
    ids = posts[f"{link}_id"]
    ids = pc.if_else(values.matches(ids, r"^(\d{15,18}|[1-8]\d{18})$"), ids, None).cast(pa.int64())
    seconds = pc.divide(pc.add(pc.shift_right(ids, 22), _SNOWFLAKE_EPOCH_MS), 1000)
    return pc.multiply(seconds, 1_000_000).cast(TIME)


def _reposted(posts: Columns, times: pa.Array) -> Columns:
    """The originals that stand inside reposts. A repost row's counts are theirs."""
    shared = ("platform", "fetched_at", "repost_count", *_CONTENT, *_REPLY_AND_QUOTE)
    # Most tools give a repost no likes at all, which says nothing about its original.
    likes = pc.if_else(pc.greater(posts["like_count"], 0), posts["like_count"], None)
    columns = {name: posts[name] for name in shared} | {"like_count": likes}
    return columns | _embedded(posts, "repost_of", times)


def _quoted(cells: Cells, posts: Columns) -> Columns:
    columns = {"platform": posts["platform"], "text": cells.text("quote_of_text")}
    return columns | _embedded(posts, "quote_of", _times_of_linked(cells, posts, "quote_of"))


def _embedded(posts: Columns, link: str, times: pa.Array) -> Columns:
    return {
        "post_id": posts[f"{link}_id"],
        "author_id": posts[f"{link}_author_id"],
        "created_at": times,
        "is_repost": pa.repeat(False, len(times)),
        "embedded": pa.repeat(True, len(times)),
    }


def _is_whole(post: Columns) -> pa.Array:
    known = pc.and_(post["post_id"].is_valid(), post["author_id"].is_valid())
    return pc.and_(known, post["created_at"].is_valid())
