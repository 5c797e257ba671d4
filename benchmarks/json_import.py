"""A whole import of X API v1.1 lines, against json and pandas."""

import io
import json
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from midmod.readers.importer import import_sources
from midmod.readers.options import ReadOptions
from midmod.runtime.workers import Workers
from midmod.store.schema import conform
from midmod.store.store import Store
from midmod.synthetic import generate
from midmod.text.entities import extract_entities

POSTS = 500_000
_LINES_AT_ONCE = 8192
_DATE = "%a %b %d %H:%M:%S +0000 %Y"
_IMAGES = "https://pbs.twimg.com/profile_images/1145067893402345472"
_UNREAD_PROFILE = json.dumps(
    {
        "location": "Earth",
        "url": None,
        "entities": {"description": {"urls": []}},
        "listed_count": 12,
        "favourites_count": 3401,
        "profile_background_image_url": "http://abs.twimg.com/images/themes/theme1/bg.png",
        "profile_background_image_url_https": "https://abs.twimg.com/images/themes/theme1/bg.png",
        "profile_image_url": f"{_IMAGES}/Zk3vQ1xT_normal.jpg",
        "profile_image_url_https": f"{_IMAGES}/Zk3vQ1xT_normal.jpg",
        **{f"profile_{part}_color": "C0DEED" for part in ("background", "link", "text")},
        **dict.fromkeys(("utc_offset", "time_zone", "lang", "following", "notifications")),
        **dict.fromkeys(("protected", "geo_enabled", "verified", "contributors_enabled"), False),
        **dict.fromkeys(("is_translator", "default_profile", "default_profile_image"), False),
    },
    separators=(",", ":"),
)[1:]
_UNREAD_POST = (
    '"source":"<a href=\\"http://twitter.com/download/iphone\\" rel=\\"nofollow\\">Twitter for '
    'iPhone</a>","truncated":false,"geo":null,"coordinates":null,"place":null,'
    '"contributors":null,"favorited":false,"retweeted":false,"lang":"en"'
)
_MEDIA = ',"media":[{"type":"photo","media_url_https":"https://pbs.twimg.com/media/EDm.jpg"}]'


def write_v1_lines(posts: pa.Table | Iterable[pa.Table], accounts: pa.Table, path: Path) -> None:
    """Write posts as the API gave them, about 3 KB each. A name in ``.zst`` or ``.gz`` compresses.

    The tables have the store's columns, with ids of digits. Give millions of posts as several
    tables. A repost whose original is in an earlier one embeds it with its own text and time.
    """
    accounts = conform("accounts", accounts).combine_chunks()
    profiles = _profiles(accounts)
    with pa.output_stream(path) as file:
        for table in [posts] if isinstance(posts, pa.Table) else posts:
            table = conform("posts", table).combine_chunks()
            originals = pc.index_in(table["repost_of_id"], table["post_id"])
            for start in range(0, len(table), _LINES_AT_ONCE):
                some = table.slice(start, _LINES_AT_ONCE)
                inner = table.take(originals.slice(start, _LINES_AT_ONCE))
                lines = _lines(some, inner, accounts, profiles)
                file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _lines(posts: pa.Table, inner: pa.Table, accounts: pa.Table, profiles: pa.Array) -> pa.Array:
    columns = {name: posts[name].combine_chunks() for name in posts.column_names}
    original = {name: inner[name].combine_chunks() for name in inner.column_names}
    original |= {"post_id": columns["repost_of_id"], "author_id": columns["repost_of_author_id"]}
    for name in ("created_at", "text", "has_media"):
        original[name] = pc.coalesce(original[name], columns[name])
    reposted = accounts["handle"].take(pc.index_in(original["author_id"], accounts["account_id"]))
    clipped = _join("RT @", reposted.combine_chunks(), ": ", original["text"])
    columns["text"] = pc.coalesce(pc.utf8_slice_codeunits(clipped, 0, 140), columns["text"])
    embedded = _join(',"retweeted_status":{', _fields(original, accounts, profiles), "}")
    return _join("{", _fields(columns, accounts, profiles), embedded.fill_null(""), "}\n")


def _fields(post: dict[str, pa.Array], accounts: pa.Table, profiles: pa.Array) -> pa.Array:
    """Null where there is no post."""
    text = post["text"].fill_null("")
    escaped = text
    for sign, escape in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        escaped = pc.replace_substring(escaped, sign, escape)
    profile = profiles.take(pc.index_in(post["author_id"], accounts["account_id"].chunk(0)))
    return _join(
        *('"created_at":', _date(post["created_at"]), ",", _id("id", post["post_id"])),
        *(',"full_text":', _quoted(escaped), ',"entities":{', _entities(text, accounts)),
        *(pc.if_else(post["has_media"].fill_null(False), _MEDIA, ""), "},"),
        *(_id("in_reply_to_status_id", post["reply_to_id"]), ","),
        *(_id("in_reply_to_user_id", post["reply_to_author_id"]), ","),
        *(_id("quoted_status_id", post["quote_of_id"]), ',"user":'),
        pc.coalesce(profile, _join('{"id_str":"', post["author_id"], '"}')),
        *(',"retweet_count":', _number(post["repost_count"])),
        *(',"favorite_count":', _number(post["like_count"]), ",", _UNREAD_POST),
    )


def _entities(text: pa.Array, accounts: pa.Table) -> pa.Array:
    found = extract_entities(text)
    handles = pc.utf8_ltrim(found.mentions.flatten(), "@")
    rows = pc.index_in(pc.utf8_lower(handles), pc.utf8_lower(accounts["handle"].chunk(0)))
    ids = accounts["account_id"].chunk(0).take(rows)
    mentions = _join('{"screen_name":"', handles, '",', _id("id", ids), ',"indices":[3,14]}')
    tags = _join('{"text":', _quoted(found.hashtags.flatten()), ',"indices":[20,28]}')
    link = '{"url":"https://t.co/a1B2c3","expanded_url":"https://example.org/a","indices":[40,63]}'
    return _join(
        *('"hashtags":[', _listed(found.hashtags, tags), '],"symbols":[],"user_mentions":['),
        *(_listed(found.mentions, mentions), '],"urls":['),
        *(pc.if_else(found.has_url, link, ""), "]"),
    )


def _profiles(accounts: pa.Table) -> pa.Array:
    column = {name: accounts[name].chunk(0) for name in accounts.column_names}
    return _join(
        *("{", _id("id", column["account_id"]), ',"name":', _quoted(column["name"])),
        *(',"screen_name":', _quoted(column["handle"])),
        *(',"description":', _quoted(column["description"])),
        *(',"followers_count":', _number(column["follower_count"])),
        *(',"friends_count":', _number(column["following_count"])),
        *(',"statuses_count":', _number(column["post_count"])),
        *(',"created_at":', _date(column["created_at"]), ",", _UNREAD_PROFILE),
    )


def _join(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _listed(lists: pa.Array, items: pa.Array) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, items), ",")


def _id(name: str, ids: pa.Array) -> pa.Array:
    both = _join(f'"{name}":', ids, f',"{name}_str":"', ids, '"')
    return both.fill_null(f'"{name}":null,"{name}_str":null')


def _number(counts: pa.Array) -> pa.Array:
    return counts.fill_null(0).cast(pa.string())


def _date(times: pa.Array) -> pa.Array:
    seconds = pc.floor_temporal(times, unit="second").cast(pa.timestamp("s"))
    return pc.strftime(seconds, f'"{_DATE}"').fill_null("null")


def _quoted(texts: pa.Array) -> pa.Array:
    for sign, escape in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\r", "\\r"), ("\t", "\\t")):
        texts = pc.replace_substring(texts, sign, escape)
    return _join('"', texts.fill_null(""), '"')


def _with_json_and_pandas(path: Path, output: Path) -> int:
    """The usual script: no validation, no sentiment, and no rows for originals or profiles."""
    import pandas as pd

    rows = []
    with io.BufferedReader(pa.input_stream(path), 2**20) as lines:
        for line in lines:
            tweet = json.loads(line)
            user, entities = tweet["user"], tweet["entities"]
            original = tweet.get("retweeted_status", {})
            rows.append(
                {
                    **{name: tweet[name] for name in _PEER_FIELDS},
                    **{f"user_{name}": user[name] for name in _PEER_USER_FIELDS},
                    "repost_of_id": original.get("id_str"),
                    "repost_of_author_id": original.get("user", {}).get("id_str"),
                    "original_created_at": original.get("created_at"),
                    "hashtags": [tag["text"] for tag in entities["hashtags"]],
                    "mentions": [mention["id_str"] for mention in entities["user_mentions"]],
                    "has_url": bool(entities["urls"]),
                    "has_media": "media" in entities,
                }
            )
    frame = pd.DataFrame(rows)
    for name in ("created_at", "user_created_at", "original_created_at"):
        frame[name] = pd.to_datetime(frame[name], format="%a %b %d %H:%M:%S %z %Y")
    frame.to_parquet(output)
    return len(frame)


_PEER_FIELDS = (
    *("id_str", "created_at", "full_text", "lang", "retweet_count", "favorite_count"),
    *("in_reply_to_status_id_str", "in_reply_to_user_id_str", "quoted_status_id_str"),
)
_PEER_USER_FIELDS = (
    *("id_str", "screen_name", "description", "created_at"),
    *("followers_count", "friends_count", "statuses_count"),
)


def _import(path: Path, study: Path) -> int:
    """Import the file, and count its posts."""
    store = Store(study)
    (result,) = import_sources(store, [path], ReadOptions(), Workers())
    assert "rejected" not in result.rows
    files = [store.data_folder / segment.file for segment in store.manifest().segments("posts")]
    return pq.read_table(files, columns=["embedded"])[0].combine_chunks().false_count


def run(posts: int = POSTS) -> list[dict]:
    network = generate(accounts=15_000, days=30, posts=posts, repost_share=0.7)
    count = len(network.posts)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_v1_lines(network.posts[:100], network.accounts, folder / "few.jsonl")
        _import(folder / "few.jsonl", folder / "warm")  # Compiles the sentiment kernels once.
        for suffix in ("jsonl", "jsonl.zst", "jsonl.gz"):
            path = folder / f"posts.{suffix}"
            write_v1_lines(network.posts, network.accounts, path)
            started = time.perf_counter()
            ours = _import(path, folder / f"study-{suffix}")
            between = time.perf_counter()
            theirs = _with_json_and_pandas(path, folder / "peer.parquet")
            ended = time.perf_counter()
            assert ours == theirs == count
            rows.append(
                {
                    "job": f"Import of {count:,} v1.1 lines (.{suffix})",
                    "ours_seconds": between - started,
                    "peer": "json + pandas",
                    "peer_seconds": ended - between,
                }
            )
            path.unlink()
    return rows


if __name__ == "__main__":
    print(*run(*map(int, sys.argv[1:])), sep="\n")
