"""The tables of a study, as they are stored.

Rows are kept as they were read. The same post, account or follow may stand in many segments;
``midmod.corpus`` merges them. Null always means unknown, never zero or no.

A column that names an account holds its id, or ``@handle`` where the input gives only that.
"""

from typing import Literal

import pyarrow as pa

TableName = Literal["posts", "accounts", "follows", "likes", "deletions", "spans", "rejected"]

TIME = pa.timestamp("us", tz="UTC")

POSTS = pa.schema(
    [
        ("platform", pa.string()),  # x, bluesky, mastodon, the user's own word, or null
        ("post_id", pa.string()),
        ("author_id", pa.string()),
        ("created_at", TIME),
        # On a repost: the original's text as far as it is given, without "RT @name:".
        ("text", pa.string()),
        ("lang", pa.string()),
        ("is_repost", pa.bool_()),
        ("repost_of_id", pa.string()),
        ("repost_of_author_id", pa.string()),
        ("via_id", pa.string()),  # the repost through which this one arrived
        ("quote_of_id", pa.string()),
        ("quote_of_author_id", pa.string()),
        ("reply_to_id", pa.string()),
        ("reply_to_author_id", pa.string()),
        ("edit_of_id", pa.string()),  # on a later version of a post: the first version's id
        ("mentions", pa.list_(pa.string())),  # accounts; never a repost's automatic mention
        ("hashtags", pa.list_(pa.string())),  # without "#"
        ("has_url", pa.bool_()),
        ("has_media", pa.bool_()),
        ("sentiment", pa.float32()),  # VADER's compound score
        ("repost_count", pa.int64()),  # as read at fetched_at; null on a repost
        ("like_count", pa.int64()),
        ("embedded", pa.bool_()),  # seen only inside another item
        ("crawled", pa.bool_()),  # from a crawl, whose spans say who was observed
        ("fetched_at", TIME),
    ]
)

# Profiles, and bare pairs of id and handle from wherever a file gives them.
ACCOUNTS = pa.schema(
    [
        ("platform", pa.string()),
        ("account_id", pa.string()),
        ("handle", pa.string()),  # without a leading "@"
        ("name", pa.string()),
        ("description", pa.string()),  # "" when the profile has none
        ("follower_count", pa.int64()),
        ("following_count", pa.int64()),
        ("post_count", pa.int64()),
        ("created_at", TIME),
        ("fetched_at", TIME),
    ]
)

FOLLOWS = pa.schema(
    [
        ("platform", pa.string()),
        ("followee_id", pa.string()),
        ("follower_id", pa.string()),
        ("record_id", pa.string()),  # what a deletion would name
        ("created_at", TIME),
        ("fetched_at", TIME),
    ]
)

LIKES = pa.schema(
    [
        ("platform", pa.string()),
        ("account_id", pa.string()),
        ("post_id", pa.string()),
        ("post_author_id", pa.string()),
        ("record_id", pa.string()),
        ("created_at", TIME),
        ("fetched_at", TIME),
    ]
)

DELETIONS = pa.schema(
    [
        ("platform", pa.string()),
        ("record_id", pa.string()),  # a post_id, a follow's or a like's record_id, or a DID
        ("deleted_at", TIME),
    ]
)

# Periods for which an account's timeline is complete. Without times, status says why not.
SPANS = pa.schema(
    [
        ("platform", pa.string()),
        ("account_id", pa.string()),
        ("observed_from", TIME),
        ("observed_to", TIME),
        ("status", pa.string()),  # complete, capped, protected, suspended, deleted, failed, ...
    ]
)

REJECTED = pa.schema(
    [
        ("file", pa.string()),
        ("line", pa.int64()),
        ("reason", pa.string()),
        ("content", pa.string()),
    ]
)

SCHEMAS: dict[TableName, pa.Schema] = {
    "posts": POSTS,
    "accounts": ACCOUNTS,
    "follows": FOLLOWS,
    "likes": LIKES,
    "deletions": DELETIONS,
    "spans": SPANS,
    "rejected": REJECTED,
}


def conform(name: TableName, table: pa.Table) -> pa.Table:
    """The table with exactly the stored columns and types. Absent columns are null."""
    schema = SCHEMAS[name]
    if unknown := set(table.column_names) - set(schema.names):
        raise KeyError(f"{name} has no columns {sorted(unknown)}")
    columns = [
        table[field.name].cast(field.type)
        if field.name in table.column_names
        else pa.nulls(table.num_rows, field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)
