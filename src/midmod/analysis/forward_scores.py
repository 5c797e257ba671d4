"""Scoring several models' probabilities against what happened, at the natural base rate."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.models import metrics
from midmod.runtime.arrays import Bools, Floats, Ints

TOP_K = 100
_METRICS = {
    "average_precision": "average_precision",
    "auc": "roc_auc",
    "log_loss": "log_loss",
    f"precision_at_{TOP_K}": f"precision_at_{TOP_K}",
}


@dataclass(frozen=True)
class Outcomes:
    """Test cases, each of which stands for ``weights`` real ones."""

    y: Bools
    weights: Floats
    clusters: Ints
    """What the intervals resample: followees, or posts."""
    probabilities: dict[str, Floats]

    def where(self, rows: Bools) -> "Outcomes":
        chosen = {name: values[rows] for name, values in self.probabilities.items()}
        return Outcomes(self.y[rows], self.weights[rows], self.clusters[rows], chosen)

    def compare(self, model: str, rng: np.random.Generator) -> tuple[pa.Table, pa.Table]:
        """Each model's scores, and the named model's paired gain in AP over each other one."""
        comparison = metrics.clustered_intervals(
            self.y, self.probabilities, self.clusters, self.weights, rng, ks=[TOP_K], level=LEVEL
        )
        scores, gains = [], []
        for name, probabilities in self.probabilities.items():
            row: dict[str, object] = {"model": name}
            for column, metric in _METRICS.items():
                row |= _with_interval(column, comparison.estimate(name, metric))
            said = probabilities >= _best_threshold(probabilities, self.weights)
            decided = metrics.precision_recall_f1(self.y, said, self.weights)
            row |= zip(("precision", "recall", "f1"), decided, strict=True)
            row["predicted_over_observed"] = (self.weights @ probabilities) / (
                self.weights @ self.y
            )
            scores.append(row)
            if name != model:
                gain = comparison.difference(model, name, "average_precision")
                gains.append({"over": name, **_with_interval("gain", gain)})
        return pa.Table.from_pylist(scores), pa.Table.from_pylist(gains)

    def curves(self, models: list[str]) -> tuple[pa.Table, pa.Table]:
        """Precision against recall, and observed against predicted."""

        def stacked(curves: list[dict[str, Floats]]) -> pa.Table:
            tables = map(pa.table, curves)
            return pa.concat_tables(
                table.add_column(0, "model", pa.repeat(name, len(table)))
                for name, table in zip(models, tables, strict=True)
            )

        cases = [(self.y, self.probabilities[name], self.weights) for name in models]
        return (
            stacked([metrics.precision_recall_curve(*one) for one in cases]),
            stacked([metrics.calibration_table(*one, level=LEVEL) for one in cases]),
        )


def _with_interval(name: str, estimate: metrics.Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _best_threshold(probabilities: Floats, weights: Floats) -> float:
    """The threshold with the best F1 if the probabilities are right. It sees no labels.

    That threshold is half of the F1 that it gives (Lipton, Elkan and Naryanaswamy, 2014).
    """
    expected, threshold = weights @ probabilities, 0.0
    while len(probabilities):
        better = (weights @ probabilities) / (weights.sum() + expected)
        if not better > threshold:
            break
        threshold = float(better)
        above = probabilities >= threshold
        probabilities, weights = probabilities[above], weights[above]
    return threshold
