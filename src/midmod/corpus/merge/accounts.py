"""One numbered row for each account, with its profile and its observed span."""

from pathlib import Path

from midmod.corpus.columns import Accounts, Follows
from midmod.corpus.merge.stored import Database, quote, save_query
from midmod.runtime.clock import NEVER

_PROFILE = ("handle", "name", "description", "follower_count", "following_count", "post_count")
_NUMBERS = {
    **{name: name for name in _PROFILE if name.endswith("_count")},
    "has_description": "description != ''",
    "created": "created_at",
    "fetched": "fetched_at",
}
_ROLES = {
    **{f"{link}author_id": "posts" for link in ("", "repost_of_", "quote_of_", "reply_to_")},
    **dict.fromkeys(("followee_id", "follower_id"), "follows"),
}
"""Columns that name accounts, and their tables. Each has a bit of ``refs.roles``."""


def joined_as(column: str) -> str:
    """A join that gives ``<column>_of.account``.

    It holds only the names in that column: several joins of all names would not fit in memory.
    """
    bit = 1 << list(_ROLES).index(column)
    return f"JOIN (FROM refs WHERE roles & {bit} > 0) {column}_of ON {column}_of.ref = {column}"


def merge_accounts(db: Database, folder: Path) -> tuple[int, int | None]:
    """Write the accounts, and leave ``refs(ref, account)`` for every way of naming one.

    Returns the number of studied accounts, and the end of the collection.
    """
    _resolve_handles(db)
    _observed_spans(db)
    latest = ", ".join(
        f"arg_max({column}, (coalesce(fetched_at, 0), {column})) AS {column}"
        for column in (*_PROFILE, "created_at")
    )
    db.execute(f"""
        CREATE TABLE accounts AS
        WITH profiles AS (
            SELECT id, {latest}, min(platform) AS platform,
                   max(fetched_at) FILTER (post_count IS NOT NULL) AS fetched_at
            FROM stored_accounts JOIN names ON ref = account_id GROUP BY id)
        SELECT (row_number() OVER (ORDER BY observed_from IS NULL, id) - 1)::INTEGER AS account,
               id AS account_id,
               coalesce(handle, CASE WHEN id LIKE '@%' THEN id[2:] END) AS handle,
               profiles.* EXCLUDE (id, handle), observed_from, observed_to
        FROM (SELECT DISTINCT id FROM names) LEFT JOIN profiles USING (id)
        LEFT JOIN spans USING (id) ORDER BY account;

        CREATE TABLE refs AS
        SELECT ref, account, roles FROM (
            FROM names UNION ALL SELECT ref, id, 0 FROM handles ANTI JOIN names USING (ref))
        JOIN accounts ON id = account_id;
        COPY accounts TO {quote(str(folder / "accounts.parquet"))} (ROW_GROUP_SIZE 32768);
        COPY refs TO {quote(str(folder / "refs.parquet"))};
    """)
    studied, end = db.sql("SELECT count(observed_from), max(observed_to) FROM accounts").fetchall()[
        0
    ]
    numbers = ", ".join(
        f"coalesce(({value})::DOUBLE, 'NaN') AS {name}" for name, value in _NUMBERS.items()
    )
    arrays = f"""
        SELECT coalesce(observed_from, {NEVER}) AS observed_from,
               CASE WHEN observed_to < {end or 0} THEN observed_to ELSE {NEVER} END AS observed_to,
               {numbers}
        FROM accounts ORDER BY account
    """
    save_query(db, arrays, Accounts(folder))
    db.execute("DROP TABLE accounts; DROP TABLE names; DROP TABLE handles; DROP TABLE spans")
    return studied, end


def _resolve_handles(db: Database) -> None:
    """``names(ref, id, roles)``: "@handle" is its latest owner, or an id spelled the same."""
    in_roles = " UNION ALL ".join(
        f"SELECT {column}, {column == 'author_id'}, {1 << at} FROM stored_{table}"
        for at, (column, table) in enumerate(_ROLES.items())
    )
    db.execute(f"""
        CREATE TABLE named AS
        SELECT ref, bool_or(is_id) OR try_cast(ref AS UBIGINT) IS NOT NULL AS is_id,
               bit_or(role) AS roles
        FROM (
            SELECT account_id AS ref, true AS is_id, 0 AS role FROM stored_spans
            UNION ALL SELECT account_id, true, 0 FROM stored_accounts
            UNION ALL SELECT unnest([account_id, post_author_id]), false, 0 FROM stored_likes
            UNION ALL {in_roles})
        WHERE ref IS NOT NULL GROUP BY ref;

        CREATE TABLE handles AS
        SELECT ref, arg_max(id, (seen, id)) AS id, max(seen) >= 0 AS stated FROM (
            SELECT qualified(platform, '@' || lower(handle)) AS ref, account_id AS id,
                   coalesce(fetched_at, 0) AS seen
            FROM stored_accounts WHERE handle IS NOT NULL AND account_id NOT LIKE '@%'
            UNION ALL SELECT '@' || lower(ref), ref, if(is_id, -1, -2) FROM named
            WHERE ref NOT LIKE '@%' AND try_cast(ref AS UBIGINT) IS NULL)
        GROUP BY ref;

        CREATE TABLE names AS
        SELECT named.ref, coalesce(marked.id, bare.id, named.ref) AS id, roles
        FROM named LEFT JOIN handles marked ON marked.ref = named.ref
        -- A bare name, as in an edge list, is a handle unless it is somebody's id.
        LEFT JOIN (FROM handles WHERE stated) bare
        ON bare.ref = CASE WHEN NOT is_id THEN '@' || lower(named.ref) END;
        DROP TABLE named;
    """)


def _observed_spans(db: Database) -> None:
    """``spans``: each account's last unbroken period of observation.

    In plain files it runs from the account's first item to the end of the collection. Ending it
    at the account's own last item would tell a model about the future.
    """
    db.execute("""
        CREATE TABLE spans AS
        WITH plain AS (
            SELECT author_id AS ref, min(created_at) AS opens, max(max(created_at)) OVER () + 1
            FROM stored_posts WHERE NOT embedded AND NOT crawled GROUP BY author_id),
        periods AS (
            SELECT id, opens, closes, max(closes) OVER (
                PARTITION BY id ORDER BY opens, closes
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered_to
            FROM (FROM plain UNION ALL
                  SELECT account_id, observed_from, observed_to FROM stored_spans
                  WHERE observed_from < observed_to) AS given(ref, opens, closes)
            JOIN names USING (ref))
        SELECT id, max(opens) FILTER (covered_to IS NULL OR opens > covered_to) AS observed_from,
               max(closes) AS observed_to
        FROM periods GROUP BY id
    """)


def merge_follows(db: Database, folder: Path) -> int | None:
    """Write the distinct follows that were not undone. Returns when the latest was read."""
    follows = f"""
        SELECT followee_id_of.account AS followee, follower_id_of.account AS follower,
               coalesce(min(created_at), {-NEVER}) AS time
        FROM stored_follows {joined_as("followee_id")} {joined_as("follower_id")}
        LEFT JOIN deleted USING (record_id)
        WHERE followee != follower GROUP BY followee, follower
        HAVING max(deleted_at) IS NULL OR max(deleted_at) <
               max(coalesce(created_at, fetched_at)) FILTER (deleted_at IS NULL)
        ORDER BY followee, follower
    """
    save_query(db, follows, Follows(folder))
    fetched: int | None = db.sql("SELECT max(fetched_at) FROM stored_follows").fetchall()[0][0]
    return fetched
