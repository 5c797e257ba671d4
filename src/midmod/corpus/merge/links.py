"""From ids to numbers: what each post repeats, quotes, answers and mentions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from midmod.corpus.columns import LIKE, QUOTE, REPLY, REPOST, Posts, Reactions
from midmod.corpus.merge.posts import read_column
from midmod.corpus.merge.stored import Database
from midmod.runtime.arrays import Ints

_COLUMNS = {REPOST: "repost_of", QUOTE: "quote_of", REPLY: "reply_to"}
_LONGEST_CHAIN = 2**20


@dataclass
class _Links:
    """The posts that refer to another in one way, and to what."""

    item: Ints
    post: Ints
    story: Ints
    author: Ints


def link_posts(db: Database, folder: Path) -> None:
    posts = Posts(folder)
    db.execute("""
        CREATE TABLE targets AS
        WITH wanted AS (
            SELECT id, coalesce(min(post) FILTER (NOT embedded), min(post)) AS first FROM (
                SELECT unnest([repost_of_id, quote_of_id, reply_to_id, via_id]) AS id,
                       post, embedded
                FROM posts
                UNION ALL SELECT coalesce(id, post_id), NULL, NULL
                FROM stored_likes LEFT JOIN aliases ON alias = post_id)
            WHERE id IS NOT NULL GROUP BY id)
        SELECT id, coalesce(post, -1) AS target, coalesce(post, first, -1) AS story
        FROM wanted LEFT JOIN posts ON post_id = id
    """)
    links = {kind: _links(db, folder, kind) for kind in _COLUMNS}
    via = _lookup(db, "via_id", "target", len(posts.time))
    _follow_chains(links[REPOST], via, posts)
    _describe_posts(db, folder, links)
    _save_reactions(db, folder, links, via)


def _lookup(db: Database, column: str, value: str, count: int) -> Ints:
    found = np.full(count, -1, np.int32)
    query = f"SELECT post, {value} FROM posts JOIN targets ON id = {column}"
    for batch in db.sql(query).to_arrow_reader():
        found[batch[0].to_numpy()] = batch[1].to_numpy()
    return found


def _links(db: Database, folder: Path, kind: int) -> _Links:
    posts = Posts(folder)
    author = read_column(folder, f"{_COLUMNS[kind]}_author", np.int32)
    # One join gives both: a stand-in is told from the post itself by its sign.
    signed = "CASE WHEN target >= 0 THEN target ELSE -2 - story END"
    found = _lookup(db, f"{_COLUMNS[kind]}_id", signed, len(author))
    # A repost of a quote or a reply is neither, though some formats mark it so.
    refers = (
        posts.is_repost if kind == REPOST else ((found != -1) | (author >= 0)) & ~posts.is_repost
    )
    item = np.flatnonzero(refers).astype(np.int32)
    found, author = found[item], author[item]
    post = np.maximum(found, -1)
    story = np.where(found == -1, item, np.where(found >= 0, found, -2 - found))
    return _Links(item, post, story, np.where(post >= 0, posts.author[post], author))


def _follow_chains(reposts: _Links, via: Ints, posts: Posts) -> None:
    """Where a table says that a repost repeats a repost, that one is the route to the original."""
    chained = np.flatnonzero((reposts.post >= 0) & posts.is_repost[reposts.post])
    via[reposts.item[chained]] = reposts.post[chained]
    for _ in range(_LONGEST_CHAIN.bit_length()):
        earlier = np.searchsorted(reposts.item, reposts.post[chained])
        for column in (reposts.story, reposts.author, reposts.post):
            column[chained] = column[earlier]
        chained = chained[(reposts.post[chained] >= 0) & posts.is_repost[reposts.post[chained]]]
    reposts.post[chained] = -1  # What is left is a loop, with no original.


def _describe_posts(db: Database, folder: Path, links: dict[int, _Links]) -> None:
    posts = Posts(folder)
    count = len(posts.time)

    def spread(kind: int, values: Ints | bool, dtype: type, fill: int) -> Ints:
        column: Ints = np.full(count, fill, dtype)
        column[links[kind].item] = values
        return column

    reposts = links[REPOST]
    shared_author = spread(QUOTE, links[QUOTE].author, np.int32, -1)
    shared_author[reposts.item] = reposts.author
    posts.save(
        is_quote=spread(QUOTE, True, np.bool_, 0),
        is_reply=spread(REPLY, True, np.bool_, 0),
        original=spread(REPOST, reposts.post, np.int32, -1),
        shared_author=shared_author,
    )
    copy, original = reposts.item[reposts.post >= 0], reposts.post[reposts.post >= 0]
    for name, dtype, missing in (
        ("has_hashtag", np.int8, -1),
        ("has_url", np.int8, -1),
        ("has_media", np.int8, -1),
        ("sentiment", np.float32, np.nan),
        ("text_row", np.int64, -1),
    ):
        column = read_column(folder, name, dtype, missing)
        known = column[original] >= -1 if dtype is np.float32 else column[original] >= 0
        column[copy[known]] = column[original[known]]
        posts.save(**{name: column})
    _save_addressed(db, folder, links[REPLY])


def _save_addressed(db: Database, folder: Path, replies: _Links) -> None:
    posts = Posts(folder)
    directed = np.where(read_column(folder, "mention_row", np.int64) >= 0, 0, -1).astype(np.int8)
    mentions = db.sql("""
        SELECT post, coalesce(account, -1) AS account
        FROM (SELECT stored_row, unnest(mentions) AS ref FROM stored_posts)
        JOIN posts ON mention_row = stored_row LEFT JOIN refs USING (ref)
    """).fetchnumpy()
    post = np.concatenate([mentions["post"], replies.item])
    account = np.concatenate([mentions["account"], replies.author])
    other = (account != posts.author[post]) & (posts.original[post] < 0)
    directed[post[other]] = 1
    known = other & (account >= 0)
    pairs = np.unique(post[known].astype(np.int64) << 32 | account[known])
    start = np.zeros(len(directed) + 1, np.int64)
    np.add.at(start, (pairs >> 32) + 1, 1)
    posts.save(
        directed=directed,
        address_start=np.cumsum(start, out=start),
        addressed=pairs.astype(np.int32),
    )


def _save_reactions(db: Database, folder: Path, links: dict[int, _Links], via: Ints) -> None:
    posts = Posts(folder)
    likes = db.sql("""
        SELECT min(created_at) AS time, a.account AS actor, any_value(target) AS post,
               coalesce(min(b.account), -1) AS author
        FROM stored_likes ANTI JOIN deleted USING (record_id)
        LEFT JOIN aliases ON alias = post_id
        JOIN targets ON targets.id = coalesce(aliases.id, post_id)
        JOIN refs a ON a.ref = account_id LEFT JOIN refs b ON b.ref = post_author_id
        WHERE created_at IS NOT NULL GROUP BY actor, targets.id ORDER BY time, actor, targets.id
    """).fetchnumpy()
    liked = np.asarray(likes["post"])
    liked_author = np.array(likes["author"])
    liked_author[liked >= 0] = posts.author[liked[liked >= 0]]
    groups = [*links.values(), _Links(np.full_like(liked, -1), liked, liked, liked_author)]

    def joined(name: str) -> Ints:
        return np.concatenate([getattr(group, name) for group in groups], dtype=np.int32)

    item = joined("item")
    posted = item[: len(item) - len(liked)]
    actor = np.concatenate([posts.author[posted], likes["actor"]], dtype=np.int32)
    time = np.concatenate([posts.time[posted], likes["time"]], dtype=np.int64)
    wanted = actor != joined("author")
    wanted[: len(posted)] &= ~posts.embedded[posted]
    order = np.argsort(time, kind="stable")
    order = order[wanted[order]]
    reactions = Reactions(folder)
    reactions.save(time=time[order], actor=actor[order], item=item[order])
    kinds = np.repeat(np.array([*links, LIKE], np.int8), [len(group.item) for group in groups])
    reactions.save(kind=kinds[order], via=np.append(via, np.int32(-1))[item[order]])
    for name in ("post", "story", "author"):
        reactions.save(**{name: joined(name)[order]})
