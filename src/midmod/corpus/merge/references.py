"""From ids to numbers: each id that a post or a like refers to gets a key."""

from pathlib import Path

from midmod.corpus.columns import Columns
from midmod.corpus.merge.stored import Database, save_query
from midmod.runtime.arrays import Ints

REFERENCES = ("repost_of", "quote_of", "reply_to", "via")
_OPENING = 80
"""So many characters survive even in a repost whose text was clipped."""


class Mentions(Columns):
    prefix = "mentions"
    stored_row: Ints
    account: Ints


class Likes(Columns):
    prefix = "likes"
    time: Ints
    actor: Ints
    key: Ints
    author: Ints


def number_targets(db: Database) -> int:
    """The tables ``targets(id, key, ways)`` and ``by_text``. Returns the number of keys.

    ``ways`` has a bit for each of ``REFERENCES`` that names the id.
    """
    _find_by_text(db)
    named = " UNION ALL ".join(
        f"SELECT {name}_id, {1 << at} FROM kept_posts WHERE {name}_id IS NOT NULL"
        for at, name in enumerate(REFERENCES)
    )
    db.execute(f"""
        CREATE TABLE targets AS
        SELECT id, (row_number() OVER () - 1)::INTEGER AS key, ways FROM (
            SELECT coalesce(id, given) AS id, bit_or(way) AS ways FROM (
                {named} UNION ALL SELECT text_of_id, 1 FROM by_text
                UNION ALL SELECT post_id, 0 FROM stored_likes) AS named(given, way)
            LEFT JOIN aliases ON alias = given GROUP BY ALL)
    """)
    return int(db.sql("SELECT count(*) FROM targets").fetchall()[0][0])


def _find_by_text(db: Database) -> None:
    """A repost that names no post repeats its author's latest one that opens the same way."""
    db.execute("CREATE TABLE by_text (copy_id VARCHAR, text_of_id VARCHAR)")
    any_unlinked = "FROM stored_posts WHERE repost_of_id IS NULL AND repost_of_author_id NOTNULL"
    if not db.sql(f"SELECT 1 {any_unlinked} LIMIT 1").fetchall():
        return
    db.execute(f"""
        INSERT INTO by_text
        WITH openings AS (
            SELECT post_id, time, is_repost, if(is_repost, repost_of_author, author) AS author,
                   opening
            FROM posts JOIN (
                SELECT stored_row, hash(left(trim(text), {_OPENING})) AS opening
                FROM stored_posts WHERE trim(text) != '') ON stored_row = text_row
            WHERE NOT is_repost OR (repost_of_id IS NULL AND repost_of_author IS NOT NULL))
        SELECT copy.post_id, first.post_id FROM (FROM openings WHERE is_repost) copy
        ASOF JOIN (
            SELECT author, opening, time, min(post_id) AS post_id
            FROM openings WHERE NOT is_repost GROUP BY ALL) first
        ON copy.author = first.author AND copy.opening = first.opening AND copy.time >= first.time
    """)


def save_mentions_and_likes(db: Database, scratch: Path) -> None:
    mentions = """
        SELECT stored_row::INTEGER AS stored_row, coalesce(account, -1) AS account
        FROM (SELECT stored_row, unnest(mentions) AS ref FROM stored_posts)
        LEFT JOIN refs USING (ref) ORDER BY stored_row
    """
    save_query(db, mentions, Mentions(scratch))
    likes = """
        SELECT min(created_at) AS time, a.account AS actor, any_value(key) AS key,
               coalesce(min(b.account), -1) AS author
        FROM stored_likes ANTI JOIN deleted USING (record_id)
        LEFT JOIN aliases ON alias = post_id
        JOIN targets ON targets.id = coalesce(aliases.id, post_id)
        JOIN refs a ON a.ref = account_id LEFT JOIN refs b ON b.ref = post_author_id
        WHERE created_at IS NOT NULL GROUP BY actor, targets.id ORDER BY time, actor, targets.id
    """
    save_query(db, likes, Likes(scratch))
