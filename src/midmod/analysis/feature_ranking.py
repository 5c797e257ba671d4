"""The paper's table 5: the forest's ranking of the features, and how stable it is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.features.catalogue import FEATURES, PAPER
from midmod.runtime.arrays import Floats

if TYPE_CHECKING:
    from midmod.charts import Chart

TOP = 15


@dataclass(frozen=True)
class FeatureRanking:
    table: pa.Table
    """All 55, the most important first."""
    follower_share: float
    """Of the top 15. The paper has 0.4 for informative events and 0.2 for trending ones."""
    stability: float
    """The mean share of their top 15 that two folds have in common."""
    forest_auc: float

    @classmethod
    def of(cls, importances: Floats, forest_auc: float) -> "FeatureRanking":
        """From a row of importances for each fold."""
        ranks = np.argsort(np.argsort(-importances, axis=1, kind="stable"), axis=1) + 1
        in_top = (ranks <= TOP).astype(float)
        common = (in_top @ in_top.T)[np.triu_indices(len(ranks), 1)]
        order = np.argsort(-importances.mean(axis=0), kind="stable")
        names = [PAPER[at] for at in order]
        low, high = np.quantile(importances[:, order], [0.05, 0.95], axis=0)
        table = pa.table(
            {
                "rank": np.arange(len(order)) + 1,
                "feature": names,
                "label": [FEATURES[name].label for name in names],
                "importance": importances.mean(axis=0)[order],
                "importance_low": low,
                "importance_high": high,
                "share_of_folds_in_top15": in_top.mean(axis=0)[order],
                "meaning": [FEATURES[name].meaning for name in names],
            }
        )
        of_follower = sum(name.startswith("follower_") for name in names[:TOP])
        return cls(table, of_follower / TOP, float(common.mean() / TOP), forest_auc)

    def summary(self) -> str:
        return (
            f"The follower has {self.follower_share:.0%} of the top {TOP} features, and two folds "
            f"share {self.stability:.0%} of theirs. The forest's own AUC is {self.forest_auc:.2f}."
        )

    def top(self) -> pa.Table:
        return self.table.select(["rank", "feature", "importance", "share_of_folds_in_top15"])[:TOP]

    def chart(self, title: str = "The features that matter most") -> "Chart":
        from midmod.charts import bars

        top = self.table[:TOP]
        sides = [name.partition("_")[0].title() for name in top["feature"].to_pylist()]
        whose = ["Pair" if side == "Homogeneity" else side for side in sides]
        return bars(
            top.append_column("whose", [whose]),
            "label",
            "importance",
            low="importance_low",
            high="importance_high",
            group="whose",
            groups=("Follower", "Followee", "Pair"),
            title=title,
        )
