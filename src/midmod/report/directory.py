"""What the page's search covers: the main accounts, their likeliest edges, and the reasons."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.analysis import fitting
from midmod.analysis.prediction import WindowPrediction
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Ints

MOST_ACCOUNTS = 1_000
EDGES_EACH_WAY = 4
_REASONS = 3


@dataclass(frozen=True)
class Directory:
    accounts: pa.Table
    """Some rows of the prediction's accounts."""
    edges: pa.Table
    """Some rows of the prediction's table, with lists of ``raising`` and ``lowering`` reasons."""


def build_directory(scope: Scope, model: fitting.Model, prediction: WindowPrediction) -> Directory:
    def build() -> Directory:
        accounts = _main_accounts(prediction.accounts)
        ids = accounts["account_id"].combine_chunks()
        rows = [_first_of_each(prediction.table[end], ids) for end in _ENDS]
        edges = prediction.table.take(np.union1d(*rows)).drop_columns("reasons")
        followee, follower = (scope.corpus.find_accounts(edges[end].to_pylist()) for end in _ENDS)
        order = np.lexsort([follower, followee])
        scorer = fitting.window_model(scope, model, prediction.days).scorer(scope, prediction.days)
        found = scorer.reasons(Edges(followee[order], follower[order]))
        reasons = [found[at][:_REASONS] for at in np.argsort(order)]
        for name, raises in (("raising", True), ("lowering", False)):
            words = [[one.words for one in row if (one.effect > 0) == raises] for row in reasons]
            edges = edges.append_column(name, pa.array(words, pa.list_(pa.string())))
        return Directory(accounts, edges)

    return scope.cached("directory", [model, prediction.days], Directory, build)


_ENDS = ("followee_id", "follower_id")


def _main_accounts(accounts: pa.Table) -> pa.Table:
    """Those that rank highest for drawing reposts or for making them, in the table's order."""
    ranks = [
        np.argsort(np.argsort(-accounts[column].to_numpy(), kind="stable"))
        for column in ("expected_caused", "expected_passed_on")
    ]
    return accounts.take(np.sort(np.argsort(np.minimum(*ranks), kind="stable")[:MOST_ACCOUNTS]))


def _first_of_each(column: pa.ChunkedArray, ids: pa.Array) -> Ints:
    """The first few rows that hold each of the ids."""
    account = pc.index_in(column, ids).fill_null(-1).to_numpy()
    rows = np.flatnonzero(account >= 0)
    rows = rows[np.argsort(account[rows], kind="stable")]
    place = np.arange(len(rows)) - np.searchsorted(account[rows], account[rows])
    first: Ints = rows[place < EDGES_EACH_WAY]
    return first
