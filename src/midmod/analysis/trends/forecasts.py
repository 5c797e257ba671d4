"""The early warning's tables: later posts from their beginnings, and posts in progress."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.analysis.trends.warning import EarlyWarning
from midmod.features.cascades import Cascades, Snapshots
from midmod.models.growth import GrowthModel
from midmod.models.inputs import tail_of
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.store.schema import TIME


@dataclass(frozen=True)
class Forecasts:
    warning: EarlyWarning
    cascades: Cascades
    shots: Snapshots
    probability: Floats
    median: Ints
    low: Ints
    high: Ints

    @classmethod
    def of_later_posts(cls, warning: EarlyWarning, cascades: Cascades) -> Self:
        shots = warning.question.beginnings(cascades)
        later = shots[cascades.posted[shots.cascade] >= warning.past.end]
        return cls._of(warning, warning.from_beginnings, cascades, later)

    @classmethod
    def in_progress(cls, warning: EarlyWarning) -> Self:
        """Posts too young to have finished at the cutoff, from all their reposts until then."""
        past = warning.past
        young = np.flatnonzero(past.posted > past.end - warning.follow_up.length)
        shots = past.at(young, np.full(len(young), past.end))
        return cls._of(warning, warning.from_any_age, past, shots)

    @classmethod
    def _of(
        cls, warning: EarlyWarning, model: GrowthModel, cascades: Cascades, shots: Snapshots
    ) -> Self:
        x, drift = warning.features(cascades, shots), warning.drift(cascades, shots.moment)
        growth, tail = model.predict(x, drift), tail_of(LEVEL)
        probability = growth.at_least(warning.question.size - shots.seen)
        sizes = (shots.seen + growth.quantile(share) for share in (0.5, tail, 1 - tail))
        return cls(warning, cascades, shots, probability, *sizes)

    @property
    def observed_size(self) -> Ints:
        return self.cascades.size[self.shots.cascade]

    @property
    def finished(self) -> Array:
        return self.shots.moment + self.warning.follow_up.length <= self.cascades.end

    def table(self, **more: Array) -> pa.Table:
        """The likeliest come first."""
        corpus, cascade = self.warning.scope.corpus, self.shots.cascade
        columns = {
            "post_id": corpus.post_ids(self.cascades.post[cascade]),
            "probability": self.probability,
            "size_median": self.median,
            "size_low": self.low,
            "size_high": self.high,
            "reposts_seen": self.shots.seen,
            **more,
            "posted_at": pa.array(self.cascades.posted[cascade], TIME),
            "predicted_at": pa.array(self.shots.moment, TIME),
            **corpus.account_columns(self.cascades.author[cascade], "author"),
        }
        return pa.table(columns).take(np.lexsort((-self.median, -self.probability)))
