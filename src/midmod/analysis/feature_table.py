"""The paper's 55 columns for every edge and period."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.analysis import caveats
from midmod.analysis.labels import label_edges
from midmod.analysis.result import Context, StreamedResult
from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.features.activity import Evidence
from midmod.features.catalogue import PAPER
from midmod.features.paper import PaperFeatures
from midmod.runtime.clock import PERIODS

_PIECE = 50_000
_DESCRIBED = 5_000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FeatureTable(StreamedResult):
    """A row for each edge and period. ``diffused`` is the paper's label, from the same window."""

    edges: int
    overview: pa.Table
    """Each feature's mean and share of known values, over a sample of the edges."""

    def headline(self) -> str:
        return f"{len(PAPER)} features for {self.edges:,} edges in {len(PERIODS)} periods."

    def tables(self) -> dict[str, pa.Table]:
        half = len(PAPER) // 2
        return {
            "The followee": self.overview[:half],
            "The follower and the pair": self.overview[half:],
        }


def feature_table(scope: Scope, *, counts: bool) -> FeatureTable:
    scope.require_posts()
    labels = label_edges(scope)
    if not len(labels.edges):
        raise TooLittleData(
            "no two studied accounts follow or had interacted with each other by the cutoff."
        )
    features = PaperFeatures(scope, Evidence(counts=counts))

    def rows(piece: slice) -> pa.Table:
        edges = labels.edges[piece]
        followee, follower = (
            np.repeat(ends, len(PERIODS)) for ends in (edges.followee, edges.follower)
        )
        columns = scope.corpus.pair_columns(followee, follower)
        columns["period"] = pa.array(PERIODS).take(np.tile(np.arange(len(PERIODS)), len(edges)))
        for name in PAPER:
            values = features.column(name, edges.followee, edges.follower).astype(np.float32)
            values = values.ravel() if values.ndim == 2 else np.repeat(values, len(PERIODS))
            columns[name] = pa.array(values, from_pandas=True)
        return pa.table(columns | {"diffused": labels.by_period[:, piece].T.ravel()})

    def stream() -> Iterator[pa.Table]:
        pieces = (slice(at, at + _PIECE) for at in range(0, len(labels.edges), _PIECE))
        return scope.corpus.workers.threads(rows, pieces)

    sample = rows(slice(None, None, -(-len(labels.edges) // _DESCRIBED)))
    values = np.column_stack([sample[name].to_numpy() for name in PAPER])
    known = (~np.isnan(values)).sum(axis=0)
    means = np.nansum(values, axis=0) / np.where(known, known, np.nan)
    notes = [
        *caveats.unknown_features(values),
        *caveats.about_the_cutoff(scope),
        *caveats.not_english(scope),
    ]
    return FeatureTable(
        context=Context.of(scope),
        notes=tuple(notes),
        preview=sample[:0],
        row_count=len(labels.edges) * len(PERIODS),
        stream=stream,
        edges=len(labels.edges),
        overview=pa.table({"feature": PAPER, "mean": means, "known": known / len(values)}),
    )
