"""A network with the user's own probabilities: a table, a NetworkX graph or a matrix."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis.spread.arena import Arena, Opening, Origin
from midmod.cascade import Network, Scenario
from midmod.corpus.edges import pair_keys
from midmod.errors import InputError
from midmod.readers.tables import read_table
from midmod.readers.tables.values import DamagedId, blank_to_null, clean_ids, parse_decimals
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.workers import Workers

_ENDS = ("followee_id", "follower_id")
_HANDLES = ("followee_handle", "follower_handle")
_CHANCES = ("probability", "later_probability")
_WINDOW = "window_probability"


class GivenArena(Arena):
    def __init__(self, edges: Any, workers: Workers, random_state: int) -> None:
        self.workers, self.random_state = workers, random_state
        if hasattr(edges, "is_multigraph"):
            given = _EdgeList.of_graph(edges)
        elif hasattr(edges, "tocoo") or isinstance(edges, np.ndarray):
            given = _EdgeList.of_matrix(edges)
        else:
            given = _EdgeList.of_table(edges)
        self._name, self._ids, self._handles = given.name, given.ids, given.handles()
        self._network = given.network()
        self._notes: tuple[str, ...] = ()
        if _CHANCES[1] in given.table.column_names:
            self._notes = ("After the first hop, the chances are those of later_probability.",)

    def find(self, names: tuple[str, ...]) -> Ints:
        found = pc.index_in(pa.array(names, pa.string()), self._ids).to_pylist()
        accounts = [
            self._by_handle(n) if at is None else at for n, at in zip(names, found, strict=True)
        ]
        return np.array(list(dict.fromkeys(accounts)), int)

    def _by_handle(self, name: str) -> int:
        handle = name.removeprefix("@").lower()
        for column, value in ((self._ids, f"@{handle}"), (pc.utf8_lower(self._handles), handle)):
            matches = np.flatnonzero(pc.equal(column, value).fill_null(False))
            if len(matches) == 1:
                return int(matches[0])
            if len(matches):
                raise InputError(f"Several accounts have the handle {name!r}. Use an id.")
        raise InputError(
            f"{self._name} has no account {name!r}. Its ids look like {self._ids[0].as_py()!r}."
        )

    def columns(self, accounts: Ints) -> dict[str, pa.Array]:
        return {
            "account_id": self._ids.take(accounts),
            "account_handle": self._handles.take(accounts),
        }

    def opening(self, origin: Origin) -> Opening:
        if origin.text is not None or origin.post is not None:
            raise InputError("--text and --post need a study. With --edges, give --from alone.")
        return replace(self.seeding(), scenario=Scenario(self.find(origin.accounts)))

    def seeding(self) -> Opening:
        return Opening(self._network, Scenario([]), lambda: self._network, self._notes)


class _EdgeList:
    def __init__(self, name: str, ids: pa.Array, ends: list[Ints], table: pa.Table) -> None:
        if not len(ids):
            raise InputError(f"{name} has no accounts.")
        self.name, self.ids, self.ends, self.table = name, ids, ends, table

    @classmethod
    def of_table(cls, source: Any) -> Self:
        name = str(source) if isinstance(source, str | PathLike) else "The data frame"
        table = read_table(source, (*_ENDS, *_HANDLES, *_CHANCES, _WINDOW))
        _check_columns(name, table.column_names)
        ends = [_ids(name, table, column) for column in _ENDS]
        # Sorted, so that the order of the rows changes nothing.
        ids = pc.unique(pa.concat_arrays(ends)).sort()
        return cls(name, ids, [pc.index_in(end, ids).to_numpy() for end in ends], table)

    @classmethod
    def of_graph(cls, graph: Any) -> Self:
        """An edge runs from followee to follower, or both ways if the graph is undirected."""
        number = {node: at for at, node in enumerate(graph)}
        ids = pa.array(map(str, number), pa.string())
        if len(pc.unique(ids)) < len(ids):
            raise InputError("Two nodes of the graph have the same name as text. Rename one.")
        edges = list((graph if graph.is_directed() else graph.to_directed()).edges(data=True))
        names = {name for *_, values in edges for name in values}
        _check_columns("The graph", [*_ENDS, *map(str, names if edges else _CHANCES)])
        columns = {
            name: pa.array([str(values.get(name, "")) for *_, values in edges], pa.string())
            for name in _CHANCES
            if name in {_CHANCES[0], *names}
        }
        ends = [np.array([number[edge[end]] for edge in edges], int) for end in (0, 1)]
        return cls("The graph", ids, ends, pa.table(columns))

    @classmethod
    def of_matrix(cls, matrix: Any) -> Self:
        """A row for each followee. The ids are the numbers of the rows."""
        if matrix.ndim != 2 or len(set(matrix.shape)) > 1 or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"The matrix must be square and hold numbers, but it is {matrix.shape} of "
                f"{matrix.dtype}. Give it a row for each followee and a column for each follower."
            )
        matrix = np.asarray(matrix) if isinstance(matrix, np.ndarray) else matrix.tocsr()
        ends = matrix.nonzero()
        chances = np.asarray(matrix[ends], float).ravel() if len(ends[0]) else np.zeros(0)
        ids = pa.array(np.arange(matrix.shape[0])).cast(pa.string())
        return cls("The matrix", ids, list(ends), pa.table({_CHANCES[0]: chances}))

    def handles(self) -> pa.Array:
        handles = pa.nulls(len(self.ids), pa.string())
        for column, end in zip(_HANDLES, self.ends, strict=True):
            if column in self.table.column_names:
                row = np.full(len(self.ids), -1)
                row[end] = np.arange(len(end))
                named = self.table[column].take(pa.array(row, mask=row < 0)).combine_chunks()
                handles = pc.coalesce(handles, blank_to_null(named.cast(pa.string())))
        return handles

    def network(self) -> Network:
        """A repeated row counts once, and an edge from an account to itself does nothing."""
        chances = [self._chances(name) for name in _CHANCES if name in self.table.column_names]
        followee, follower = self.ends
        keys = pair_keys(followee, follower)
        order = np.argsort(keys, kind="stable")
        repeat = np.diff(keys[order], prepend=-1) == 0
        for values in chances:
            if len(clash := np.flatnonzero(repeat & (np.diff(values[order], prepend=0) != 0))):
                one, other = order[clash[0] - 1 : clash[0] + 1]
                raise InputError(
                    f"{self._place(other)}: this pair already has the probability "
                    f"{values[one]:g}. Keep one row for each followee and follower."
                )
        kept = order[~repeat & (followee != follower)[order]]
        first, *later = (values[kept] for values in chances)
        return Network(len(self.ids), followee[kept], follower[kept], first, *later)

    def _chances(self, name: str) -> Floats:
        column = self.table[name].combine_chunks()
        try:
            values: Floats = parse_decimals(column).to_numpy(zero_copy_only=False)
        except pa.ArrowException:
            values = np.full(len(column), np.nan)
        if len(wrong := np.flatnonzero(~((values >= 0) & (values <= 1)))):
            written = column[wrong[0]].as_py()
            fault = "missing" if written in (None, "") else repr(written)
            raise InputError(
                f"{self._place(wrong[0])}: the {name} is {fault}. Give a number from 0 to 1."
            )
        return values

    def _place(self, row: int) -> str:
        if "line" in self.table.column_names:
            return f"{self.name}, line {self.table['line'][row]}"
        followee, follower = (self.ids[end[row]] for end in self.ends)
        return f"{self.name}, edge from {followee} to {follower}"


def _check_columns(name: str, columns: list[str]) -> None:
    if _WINDOW in columns and _CHANCES[0] not in columns:
        raise InputError(
            f"{name} has {_WINDOW}, the chance of at least one diffusion in many days. A cascade "
            "needs the chance per post, which is far smaller. Write that with: "
            "midmod export STUDY edges -o FILE"
        )
    if missing := [column for column in (*_ENDS, _CHANCES[0]) if column not in columns]:
        found = ", ".join(column for column in columns[:20] if column != "line")
        raise InputError(
            f"{name} has no {' or '.join(missing)}, only: {found}. Each edge needs followee_id, "
            "follower_id and probability, the chance that the follower passes on one post."
        )


def _ids(name: str, table: pa.Table, column: str) -> pa.Array:
    try:
        ids = clean_ids(table[column].combine_chunks())
    except DamagedId as error:
        raise InputError(f"{name}, line {table['line'][error.row]}: {error}") from None
    if ids.null_count:
        line = table["line"][pc.index(ids.is_null(), True).as_py()]
        raise InputError(f"{name}, line {line}: the {column} is missing. Mend or delete the row.")
    return ids
