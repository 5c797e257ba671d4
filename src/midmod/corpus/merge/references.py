"""From ids to numbers: the joins that find what each post and like refers to."""

from pathlib import Path

import numpy as np

from midmod.corpus.columns import QUOTE, REPLY, REPOST, Posts
from midmod.corpus.merge.stored import Database
from midmod.runtime.arrays import Ints

REFERENCES = {REPOST: "repost_of", QUOTE: "quote_of", REPLY: "reply_to"}
_OPENING = 80
"""So many characters survive even in a repost whose text was clipped."""


def find_references(db: Database, folder: Path) -> None:
    """Leave the answers on disk for ``take_found``, so that the database can free its memory."""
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
    count = len(Posts(folder).time)
    # One join gives both: a stand-in is told from the post itself by its sign.
    signed = "CASE WHEN target >= 0 THEN target ELSE -2 - story END"
    for kind, name in REFERENCES.items():
        found = _lookup(db, f"{name}_id", signed, count)
        if kind == REPOST:
            _find_by_text(db, found)
        np.savez(folder / f"found.{name}", post=found)
    np.savez(folder / "found.via", post=_lookup(db, "via_id", "target", count))
    mentions = db.sql("""
        SELECT post, coalesce(account, -1) AS account
        FROM (SELECT stored_row, unnest(mentions) AS ref FROM stored_posts)
        JOIN posts ON mention_row = stored_row LEFT JOIN refs USING (ref)
    """).fetchnumpy()
    np.savez(folder / "found.mentions", allow_pickle=False, **mentions)
    likes = db.sql("""
        SELECT min(created_at) AS time, a.account AS actor, any_value(target) AS post,
               coalesce(min(b.account), -1) AS author
        FROM stored_likes ANTI JOIN deleted USING (record_id)
        LEFT JOIN aliases ON alias = post_id
        JOIN targets ON targets.id = coalesce(aliases.id, post_id)
        JOIN refs a ON a.ref = account_id LEFT JOIN refs b ON b.ref = post_author_id
        WHERE created_at IS NOT NULL GROUP BY actor, targets.id ORDER BY time, actor, targets.id
    """).fetchnumpy()
    np.savez(folder / "found.likes", allow_pickle=False, **likes)


def _lookup(db: Database, column: str, value: str, count: int) -> Ints:
    found = np.full(count, -1, np.int32)
    query = f"SELECT post, {value} FROM posts JOIN targets ON id = {column}"
    for batch in db.sql(query).to_arrow_reader():
        found[batch[0].to_numpy()] = batch[1].to_numpy()
    return found


def _find_by_text(db: Database, found: Ints) -> None:
    """A repost that names no post repeats its author's latest one that opens the same way."""
    unlinked = "is_repost AND repost_of_id IS NULL AND repost_of_author IS NOT NULL"
    if not db.sql(f"SELECT 1 FROM posts WHERE {unlinked} AND text_row >= 0 LIMIT 1").fetchall():
        return
    matches = db.sql(f"""
        WITH openings AS (
            SELECT post, time, is_repost, if(is_repost, repost_of_author, author) AS author,
                   opening
            FROM posts JOIN (
                SELECT stored_row, hash(left(trim(text), {_OPENING})) AS opening
                FROM stored_posts WHERE trim(text) != '') ON stored_row = text_row
            WHERE NOT is_repost OR {unlinked})
        SELECT copy.post, first.post AS original FROM (FROM openings WHERE is_repost) copy
        ASOF JOIN (
            SELECT author, opening, time, min(post) AS post
            FROM openings WHERE NOT is_repost GROUP BY ALL) first
        ON copy.author = first.author AND copy.opening = first.opening AND copy.time >= first.time
    """).fetchnumpy()
    found[matches["post"]] = matches["original"]


def take_found(folder: Path, name: str) -> dict[str, Ints]:
    path = folder / f"found.{name}.npz"
    with np.load(path) as file:
        columns = dict(file)
    path.unlink()
    return columns
