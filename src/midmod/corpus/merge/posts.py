"""One row for each post, however many files and formats held it."""

from midmod.corpus.merge.accounts import joined_as
from midmod.corpus.merge.stored import Database

NO_MENTIONS = -2
"""In place of the row that holds a post's mentions, when it is known to have none."""
IN_ORDER = "ORDER BY time, post_id"
_MOST = 2**31 - 1
# Copies are ranked by one number, which is many times faster to compare than a tuple.
_FETCHED = "(greatest(fetched_at, 0) // 1000000)"
# The text is the first version's, and not an embedded copy's: some formats clip those.
_BEST_TEXT = f"""(
    (((text_row IS NOT NULL)::BIGINT * 4 + (NOT is_edit)::BIGINT * 2 + (NOT embedded)::BIGINT)
    * {2**40} + {_FETCHED})::HUGEINT * {2**48} - stored_row)"""
_AUTHORS = ("repost_of_author", "quote_of_author", "reply_to_author")
_MERGED = {
    "platform": "min(platform)",
    "lang": "min(lang)",
    "time": "min(time)",
    "author": "coalesce(min(author) FILTER (NOT embedded), min(author))",
    "embedded": "bool_and(embedded)",
    "is_repost": "bool_or(is_repost)",
    **{name: f"min({name})" for name in ("repost_of_id", "quote_of_id", "reply_to_id", "via_id")},
    **{name: f"min({name})" for name in _AUTHORS},
    **{
        name: f"arg_max({name}, {_BEST_TEXT})"
        for name in ("text_row", "mention_row", "sentiment", "has_hashtag", "has_url")
    },
    "has_media": "bool_or(has_media)",
    **{
        name: f"(max({_FETCHED}::HUGEINT * {_MOST + 1} + {name}) % {_MOST + 1})::BIGINT"
        for name in ("repost_count", "like_count")
    },
    "fetched_at": "max(fetched_at)",
}


def merge_posts(db: Database) -> None:
    """The view ``posts``, from ``refs`` and the stored rows. By ``IN_ORDER`` they are numbered."""
    _find_aliases(db)
    db.execute(f"""
        CREATE VIEW copies AS
        SELECT coalesce(own.id, post_id) AS post_id, platform, lang, created_at AS time, embedded,
               coalesce(is_repost, false) OR repost_of_id IS NOT NULL AS is_repost,
               coalesce(reposted.id, repost_of_id) AS repost_of_id,
               coalesce(quoted.id, quote_of_id) AS quote_of_id,
               coalesce(replied.id, reply_to_id) AS reply_to_id,
               coalesce(via.id, via_id) AS via_id,
               {", ".join(f"{role}_id_of.account AS {role}" for role in ("author", *_AUTHORS))},
               CASE WHEN sentiment IS NOT NULL THEN stored_row END AS text_row,
               CASE WHEN len(mentions) > 0 THEN stored_row
                    WHEN mentions IS NOT NULL THEN {NO_MENTIONS} END AS mention_row,
               sentiment, len(hashtags) > 0 AS has_hashtag, has_url, has_media,
               if(repost_count > {_MOST}, {_MOST}, repost_count) AS repost_count,
               if(like_count > {_MOST}, {_MOST}, like_count) AS like_count,
               own.id IS NOT NULL AS is_edit, fetched_at, stored_row
        FROM kept_posts {joined_as("author_id")}
        {" ".join(f"LEFT {joined_as(f'{role}_id')}" for role in _AUTHORS)}
        LEFT JOIN aliases own ON own.alias = post_id
        LEFT JOIN aliases reposted ON reposted.alias = repost_of_id
        LEFT JOIN aliases quoted ON quoted.alias = quote_of_id
        LEFT JOIN aliases replied ON replied.alias = reply_to_id
        LEFT JOIN aliases via ON via.alias = via_id;

        -- Hashes keep this small. A collision only sends a single copy through the merge.
        CREATE TABLE repeated AS
        SELECT hash(coalesce(id, post_id)) AS hashed
        FROM kept_posts LEFT JOIN aliases ON alias = post_id GROUP BY hashed HAVING count(*) > 1;
    """)
    merged = ", ".join(f"{rule} AS {name}" for name, rule in _MERGED.items())
    db.execute(f"""
        CREATE TABLE merged AS SELECT post_id, {merged}
        FROM copies SEMI JOIN repeated ON hashed = hash(post_id) GROUP BY post_id;

        CREATE VIEW posts AS
        SELECT post_id, {", ".join(_MERGED)}
        FROM copies ANTI JOIN repeated ON hashed = hash(post_id)
        UNION ALL FROM merged
    """)


def _find_aliases(db: Database) -> None:
    """``aliases(alias, id)``: edits of one post, and Bluesky reposts that a feed gave no id."""
    db.execute("""
        CREATE VIEW kept_posts AS
        FROM stored_posts ANTI JOIN deleted ON record_id = post_id WHERE created_at IS NOT NULL;

        CREATE TABLE aliases AS
        WITH reposts AS NOT MATERIALIZED (
            SELECT post_id, author_id, repost_of_id, hash(author_id, repost_of_id) AS act
            FROM kept_posts WHERE platform = 'bluesky' AND repost_of_id IS NOT NULL),
        twice AS (
            SELECT act FROM reposts GROUP BY act HAVING min(hash(post_id)) != max(hash(post_id)))
        SELECT alias, min(id) AS id FROM (
            SELECT post_id AS alias, edit_of_id AS id FROM kept_posts WHERE edit_of_id != post_id
            UNION ALL
            SELECT unnest(list(DISTINCT post_id)),
                   arg_max(post_id, (post_id LIKE '%/app.bsky.feed.repost/%', post_id))
            FROM reposts SEMI JOIN twice USING (act)
            GROUP BY author_id, repost_of_id HAVING min(post_id) != max(post_id))
        GROUP BY alias;
    """)
