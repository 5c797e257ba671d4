"""Rows of profiles, follows, likes and observed spans as the store's tables."""

import pyarrow as pa
import pyarrow.compute as pc

from midmod.readers.tables.cells import Cells
from midmod.readers.tables.values import matches, null_where
from midmod.store.schema import TIME, TableName, conform

Tables = dict[TableName, pa.Table]

_NAMING = ("platform", "account_id", "handle")


def by_handle(handles: pa.Array) -> pa.Array:
    """How the store names an account whose id is unknown."""
    return pc.binary_join_element_wise("@", pc.utf8_lower(handles), "")


class Accounts:
    """Reads the columns that name accounts, and keeps the pairs of id and handle in them."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self.platforms = cells.platforms()
        self._pairs: list[tuple[pa.Array, pa.Array]] = []

    def named(self, id_column: str, handle_column: str) -> pa.Array:
        ids = self._cells.ids(id_column)
        if handle_column not in self._cells:
            return ids
        handles = self._cells.handles(handle_column)
        if id_column not in self._cells:
            # A column such as "user" or "author" holds ids in some tables.
            given = self._cells.ids(handle_column)
            ids = pc.if_else(matches(given, r"^\d+$|^did:|://"), given, None)
            handles = null_where(ids.is_valid(), handles)
        ids = pc.coalesce(ids, by_handle(handles)) if ids.null_count else ids
        self._pairs.append((ids, handles))
        return ids

    def pairs(self, *more: pa.Table) -> pa.Table:
        """The distinct pairs among the sound rows, with any fuller rows about accounts."""
        tables = [
            self._cells.sound(
                {"platform": self.platforms, "account_id": ids, "handle": handles},
                handles.is_valid(),
            )
            for ids, handles in self._pairs
        ]
        distinct = [
            conform("accounts", table.group_by(table.column_names, use_threads=False).aggregate([]))
            for table in (*tables, *more)
        ]
        return pa.concat_tables(distinct or [conform("accounts", pa.table({}))])


def profile_columns(cells: Cells, prefix: str = "") -> dict[str, pa.Array]:
    counts = ("follower_count", "following_count", "post_count")
    return {
        "name": cells.words(f"{prefix}name"),
        "description": cells.text(f"{prefix}description"),
        **{name: cells.counts(f"{prefix}{name}") for name in counts},
        "created_at": cells.times(f"{prefix}created_at"),
    }


def read_accounts(cells: Cells) -> Tables:
    accounts = Accounts(cells)
    columns = {
        "platform": accounts.platforms,
        "account_id": cells.require("account_id", accounts.named("account_id", "handle")),
        "handle": cells.handles("handle"),
        "fetched_at": cells.times("fetched_at"),
    }
    columns |= profile_columns(cells)
    if "has_description" in cells:
        # A table cannot tell an empty description from an unknown one. This column can.
        described = cells.flags("has_description")
        columns["description"] = pc.if_else(described, columns["description"], "")
    tables: Tables = {}
    if "observed_from" in cells:
        spans = _span_columns(cells, accounts, columns["account_id"])
        tables["spans"] = cells.sound(spans, spans["observed_from"].is_valid())
    handles = cells.sound(
        {**{name: columns[name] for name in _NAMING}, "all": cells.lists("all_handles")}
    )
    parts = (cells.sound(columns), _other_handles(handles))
    return tables | {"accounts": pa.concat_tables([conform("accounts", part) for part in parts])}


def _other_handles(accounts: pa.Table) -> pa.Table:
    """A row for each handle in ``all`` but the account's present one, dated so as not to win."""
    others = pc.list_flatten(accounts["all"])
    rows = accounts.take(pc.list_parent_indices(accounts["all"]))
    columns = {"platform": rows["platform"], "account_id": rows["account_id"], "handle": others}
    # Among undated handles, the last in order is the present one.
    would_win = pc.greater(others, rows["handle"])
    columns["fetched_at"] = pc.if_else(would_win, pa.scalar(-1, TIME), None)
    return pa.table(columns).filter(pc.not_equal(others, rows["handle"]))


def read_follows(cells: Cells) -> Tables:
    accounts = Accounts(cells)
    columns = {
        f"{end}_id": cells.require(f"{end}_id", accounts.named(f"{end}_id", f"{end}_handle"))
        for end in ("followee", "follower")
    }
    header = cells.layout.header[cells.layout.positions.get("follower_id", 0)]
    if not header.isdecimal():
        cells.reject(pc.equal(columns["follower_id"], header), lambda _: "the header is repeated")
    columns |= {name: cells.times(name) for name in ("created_at", "fetched_at")}
    follows = cells.sound(columns | {"platform": accounts.platforms})
    return {"follows": follows, "accounts": accounts.pairs()}


def read_likes(cells: Cells) -> Tables:
    columns = {
        "platform": cells.platforms(),
        "account_id": cells.require("liker_id", cells.ids("liker_id")),
        "post_id": cells.require("post_id", cells.ids("post_id")),
        "post_author_id": cells.ids("post_author_id"),
        "created_at": cells.require("liked_at", cells.times("liked_at")),
        "fetched_at": cells.times("fetched_at"),
    }
    return {"likes": cells.sound(columns)}


def read_spans(cells: Cells) -> Tables:
    accounts = Accounts(cells)
    ids = cells.require("account_id", accounts.named("account_id", "handle"))
    return {"spans": cells.sound(_span_columns(cells, accounts, ids)), "accounts": accounts.pairs()}


def _span_columns(cells: Cells, accounts: Accounts, ids: pa.Array) -> dict[str, pa.Array]:
    start, end = cells.times("observed_from"), cells.times("observed_to")
    cells.reject(pc.greater(start, end), lambda _: "observed_from is after observed_to")
    cells.reject(
        pc.xor(start.is_null(), end.is_null()),
        lambda _: "a span needs both observed_from and observed_to, or neither",
    )
    usual = pc.if_else(start.is_valid(), "complete", "unobserved")
    return {
        "platform": accounts.platforms,
        "account_id": ids,
        "observed_from": start,
        "observed_to": end,
        "status": pc.coalesce(pc.utf8_lower(cells.words("status")), usual),
    }
