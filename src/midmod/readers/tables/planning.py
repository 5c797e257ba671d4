"""Planning how a table is read into a study, and reading one whole for other uses."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from midmod.errors import InputError
from midmod.readers.options import DateOrder, ReadOptions
from midmod.readers.plan import Batch, Part, Plan
from midmod.readers.sources import Input, as_input
from midmod.readers.tables import relations
from midmod.readers.tables.cells import Cells
from midmod.readers.tables.containers import open_grids
from midmod.readers.tables.grid import Grid, Piece, column_key
from midmod.readers.tables.layout import UNUSED, Layout, UnknownTable, check_column_names, recognise
from midmod.readers.tables.posts import read_posts
from midmod.readers.tables.times import date_orders
from midmod.readers.tables.vocabulary import KNOWN_NAMES, Kind

_READERS: dict[Kind, Callable[[Cells], relations.Tables]] = {
    "posts": read_posts,
    "accounts": relations.read_accounts,
    "follows": relations.read_follows,
    "likes": relations.read_likes,
    "spans": relations.read_spans,
}
_REPOST_COLUMNS = {"repost_of_id", "is_repost", "repost_of_author_id", "reposter_id"}
_NO_REPOST_COLUMN = (
    'No column marks reposts, so only a text that starts with "RT @name" counts as one. If there '
    "is such a column, name it with --column repost_of_id=NAME."
)


@dataclass(frozen=True)
class _TablePart:
    file: str
    layout: Layout
    options: ReadOptions
    piece: Piece

    def read(self) -> Iterator[Batch]:
        wanted = sorted(set(self.layout.positions.values()))
        for rows in self.piece.rows(wanted):
            columns = [rows.columns[wanted.index(at)] for at in self.layout.positions.values()]
            cells = Cells(self.file, self.layout, self.options, replace(rows, columns=columns))
            tables = _READERS[self.layout.kind](cells)
            tables["rejected"] = cells.rejected()
            yield Batch(tables, cells.records(), notes=cells.notes)


def plan_table(item: Input, options: ReadOptions) -> Plan:
    check_column_names(options.columns)
    known = KNOWN_NAMES | set(map(column_key, options.columns.values())) - {""}
    parts: list[Part] = []
    formats, notes, unknown = [], [], []
    for grid in open_grids(item, known, options.encoding):
        if not grid.header:
            continue
        try:
            layout = recognise(item.name, grid, options)
        except UnknownTable as error:
            unknown.append(error)
            notes.append(f"Passed over {grid.container}, whose columns are unknown.")
            continue
        settled = replace(options, date_order=options.date_order or _date_order(grid, layout))
        parts += [_TablePart(item.name, layout, settled, piece) for piece in grid.pieces]
        formats.append(
            " ".join(filter(None, (layout.tool.name, layout.kind, f"({grid.container})")))
        )
        notes += grid.notes
        if layout.kind == "posts" and not _REPOST_COLUMNS & layout.positions.keys():
            notes.append(_NO_REPOST_COLUMN)
    if not formats:
        raise (
            unknown[0] if unknown else InputError(f"{item.name} is empty: it has only blank rows.")
        )
    return Plan(", ".join(formats), parts, notes=tuple(notes), is_table=True)


def check_columns_used(plans: Sequence[Plan], options: ReadOptions) -> None:
    """Refuse a ``--column`` that fits none of the tables, since it is likely a slip."""
    layouts = [part.layout for plan in plans for part in plan.parts if isinstance(part, _TablePart)]
    for ours, theirs in options.columns.items():
        used = {
            column_key(name)
            for layout in layouts
            if (position := layout.positions.get(ours)) is not None
            for name in (layout.header[position], str(position + 1))
        }
        if theirs != UNUSED and column_key(theirs) not in used:
            raise InputError(
                f"--column {ours}={theirs} fits none of the files: no table that can have {ours} "
                f"has a column {theirs!r}. Check its spelling."
            )


def _date_order(grid: Grid, layout: Layout) -> DateOrder | None:
    """Whether days or months come first, from the first dates in the file that show it."""
    dated = {at for name, at in layout.positions.items() if name.endswith(("_at", "_from", "_to"))}
    for piece in grid.pieces if dated else ():
        for rows in piece.rows(sorted(dated)):
            shown = {order for column in rows.columns for order in date_orders(column)}
            if shown != {None} and len(rows.lines):
                orders = [order for order in shown if order]
                return orders[0] if len(orders) == 1 else None
    return None


def read_table(source: Any, columns: Collection[str] = ()) -> pa.Table:
    """A file or data frame as text columns, and last ``line``, on which each row starts.

    Any spelling of a name in ``columns`` ("Follower ID") becomes that name. Numbers in Parquet and
    data frames keep their type. A row that cannot be read is an error.
    """
    item = as_input(source)
    ours = {column_key(name): name for name in columns}
    grids = open_grids(item, KNOWN_NAMES | ours.keys(), None)
    grid = max(
        grids, key=lambda grid: (len(ours.keys() & map(column_key, grid.header)), grid.header != [])
    )
    if not grid.header:
        raise InputError(f"{item.name} is empty: it has only blank rows.")
    names = [ours.get(column_key(name), name) for name in grid.header]
    wanted = [at for at, name in enumerate(names) if name != "line" and names.index(name) == at]
    names = [*(names[at] for at in wanted), "line"]
    tables = []
    for piece in grid.pieces:
        for rows in piece.rows(wanted):
            if rows.bad:
                line, reason, _ = rows.bad[0]
                raise InputError(f"{item.name}, line {line}: {reason}. Mend or delete the row.")
            tables.append(pa.table([*rows.columns, rows.lines], names=names))
    if not any(table.num_rows for table in tables):
        raise InputError(f"{item.name} has a header but no rows.")
    return pa.concat_tables(tables)
