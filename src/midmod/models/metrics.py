"""How good predictions are. A row counts as ``weights`` cases, and tied scores share their rank.

A metric that the data leaves undefined, such as AUC with one class, is NaN.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from midmod.errors import InputError
from midmod.models.inputs import as_labels, as_numbers, as_weights, standard_errors, tail_of
from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.kernels import kernel

_LEAST_PROBABILITY = 1e-15
_PAIR_POOLS = 4096


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def average_precision(y: Array, scores: Array, weights: Array | None = None) -> float:
    """The mean, over the positives, of the precision among the rows that score at least as high."""
    return float(_Rows.of(y, weights).measure(scores)["average_precision"][0])


def roc_auc(y: Array, scores: Array, weights: Array | None = None) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    return float(_Rows.of(y, weights).measure(scores)["roc_auc"][0])


def log_loss(y: Array, probabilities: Array, weights: Array | None = None) -> float:
    """The mean surprise in nats. NaN if the scores are not probabilities."""
    rows = _Rows.of(y, weights)
    losses = _losses(rows.y, as_numbers(probabilities, len(rows.y), "probabilities"))
    return _share((losses * rows.weights).sum(), rows.weights.sum(), math.nan)


def precision_at_k(y: Array, scores: Array, k: int, weights: Array | None = None) -> float:
    """The expected share of positives in the top ``k`` cases, or in all if there are fewer."""
    return float(_Rows.of(y, weights).measure(scores, (k,))[f"precision_at_{k}"][0])


def precision_recall_f1(
    y: Array, predicted: Array, weights: Array | None = None
) -> tuple[float, float, float]:
    """The scores of yes-or-no predictions. As is the custom, 0 out of 0 is 0."""
    y = as_labels(y)
    cells = 2 * y + as_labels(predicted, len(y))
    _, false_alarms, misses, hits = np.bincount(cells, as_weights(weights, len(y)), 4)
    return (
        _share(hits, hits + false_alarms, 0.0),
        _share(hits, hits + misses, 0.0),
        _share(2 * hits, 2 * hits + false_alarms + misses, 0.0),
    )


def precision_recall_curve(
    y: Array, scores: Array, weights: Array | None = None, points: int = 100
) -> dict[str, Floats]:
    """Columns ``threshold``, ``recall`` and ``precision``, at up to ``points`` steps of recall."""
    y = as_labels(y)
    scores, weights = as_numbers(scores, len(y), "scores"), as_weights(weights, len(y))
    found = y & (weights > 0)
    thresholds, group = np.unique(-scores[found], return_inverse=True)
    hits = np.cumsum(np.bincount(group, weights[found]))
    recall = hits / hits[-1:]
    if len(hits) > points:
        kept = np.unique(np.searchsorted(recall, np.linspace(0, 1, points)))
        thresholds, hits, recall = thresholds[kept], hits[kept], recall[kept]
    flagged = np.cumsum(np.bincount(np.searchsorted(thresholds, -scores), weights))
    return {"threshold": -thresholds, "recall": recall, "precision": hits / flagged[: len(hits)]}


def calibration_table(
    y: Array,
    probabilities: Array,
    weights: Array | None = None,
    bins: int = 10,
    level: float = 0.9,
) -> dict[str, Floats]:
    """Columns ``predicted``, ``observed``, ``low``, ``high``, ``cases`` and ``positives``.

    Each bin holds an equal share of the expected cases of the rarer outcome, so the bins follow
    the information whatever the base rate. The interval on ``observed`` is Wilson's (1927), at
    the effective size that the weights leave. It takes the rows to be independent.
    """
    y = as_labels(y)
    p, weights = as_numbers(probabilities, len(y), "probabilities"), as_weights(weights, len(y))
    if not _are_probabilities(p):
        raise InputError("Calibration needs probabilities, between 0 and 1, not other scores.")
    values, group = np.unique(p, return_inverse=True)
    information = np.bincount(group, weights) * np.minimum(values, 1 - values)
    middle = (np.cumsum(information) - information / 2) / (information.sum() or 1)
    bin_of = np.minimum(middle * bins, bins - 1).astype(np.intp)[group]
    sums = np.array(
        [np.bincount(bin_of, weights * term, bins) for term in (1, p, y, weights, weights * y)]
    )
    cases, expected, positives, squares, positive_squares = sums[:, sums[0] > 0]
    observed = positives / cases
    variance = (1 - observed) ** 2 * positive_squares + observed**2 * (squares - positive_squares)
    # With one outcome only there is no variance to match, and Kish's effective size stands in.
    size = cases**2 / squares
    mixed = (positives > 0) & (positives < cases)
    np.divide(positives * (cases - positives), variance, out=size, where=mixed)
    pull = standard_errors(level) ** 2 / size
    centre = (observed + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull)
    return {
        "predicted": expected / cases,
        "observed": observed,
        "low": np.clip(centre - margin, 0, observed),
        "high": np.clip(centre + margin, observed, 1),
        "cases": cases,
        "positives": positives,
    }


@dataclass(frozen=True)
class Comparison:
    """Several models' metrics on the same resamples.

    The metrics are ``average_precision``, ``roc_auc``, ``log_loss`` and each ``precision_at_K``.
    """

    samples: dict[str, dict[str, Floats]]
    """By model and metric: the value on the data itself, then on each resample."""
    level: float
    crossed: bool
    """The resamples are then three equal runs: by one side, by the other, and by pair."""

    def estimate(self, model: str, metric: str) -> Estimate:
        most = math.inf if metric == "log_loss" else 1.0
        return self._interval(self.samples[model][metric], 0.0, most)

    def difference(self, model: str, other: str, metric: str) -> Estimate:
        """``model`` minus ``other``, paired by resample."""
        most = math.inf if metric == "log_loss" else 1.0
        differences = self.samples[model][metric] - self.samples[other][metric]
        return self._interval(differences, -most, most)

    def _interval(self, samples: Floats, least: float, most: float) -> Estimate:
        """Percentiles, shifted so that the resamples' median falls on the estimate.

        A positive drawn twice vouches for itself, which lifts the resamples' average precision.
        """
        value = float(samples[0])
        runs = [run[~np.isnan(run)] for run in np.split(samples[1:], 3 if self.crossed else 1)]
        if not all(len(run) for run in runs):
            return Estimate(value, math.nan, math.nan)
        widest, tail = max(runs[:2], key=np.var), tail_of(self.level)
        stretch = 1.0
        if self.crossed and widest.var() > 0:  # Both sides count the pairs' own variance.
            stretch = math.sqrt(
                max(1, (runs[0].var() + runs[1].var() - runs[2].var()) / widest.var())
            )
        low, median, high = (stretch * np.quantile(widest, [tail, 0.5, 1 - tail])).tolist()
        return Estimate(
            value, max(value + (low - median), least), min(value + (high - median), most)
        )


def clustered_intervals(
    y: Array,
    scores: Mapping[str, Array],
    clusters: Array | Sequence[Array],
    weights: Array | None,
    rng: np.random.Generator,
    *,
    ks: Sequence[int] = (100,),
    resamples: int = 200,
    level: float = 0.9,
) -> Comparison:
    """Score each model, with intervals from resampling whole clusters of rows.

    ``clusters`` names each row's cluster, such as its post. With two such arrays, such as followee
    and follower, each is resampled in turn and the variances combine as in Cameron, Gelbach and
    Miller (2011). A single cluster gives no interval.
    """
    y = as_labels(y)
    sides = [clusters] if isinstance(clusters, np.ndarray) else list(clusters)
    if len(sides) not in (1, 2) or any(np.shape(side) != y.shape for side in sides):
        raise InputError(f"Clusters must be one or two arrays, each of {len(y)} values.")
    numbered = [_number(np.asarray(side)) for side in sides]
    if len(sides) == 2:
        # Pairs pooled at random vary as much as single pairs, and take far less memory.
        first, second = (rng.integers(_PAIR_POOLS, size=size)[codes] for codes, size in numbered)
        numbered.append(_number((first + second) % _PAIR_POOLS))
    if all(size == 1 for _, size in numbered):
        resamples = 0
    draws = [(codes.astype(np.int32), _draw(size, resamples, rng)) for codes, size in numbered]
    rows = _Rows(y, as_weights(weights, len(y)), draws)
    samples = {name: rows.measure(score, ks) for name, score in scores.items()}
    return Comparison(samples, level, crossed=len(sides) == 2)


def _number(clusters: Array) -> tuple[Ints, int]:
    """Each row's cluster as 0, 1, 2 and so on, and the number of clusters."""
    if not len(clusters):
        return np.zeros(0, np.int32), 1
    if clusters.dtype.kind == "i" and clusters.min() >= 0 and clusters.max() < 4 * len(clusters):
        ranks = np.cumsum(np.bincount(clusters) > 0)  # Spares a sort.
        return (ranks - 1)[clusters], int(ranks[-1])
    names, codes = np.unique(clusters, return_inverse=True)
    return codes, len(names)


def _draw(clusters: int, resamples: int, rng: np.random.Generator) -> Ints:
    """How often each cluster is in the data (once), and then in each resample."""
    counts = np.ones((1 + resamples, clusters), np.uint8)
    for resample in counts[1:]:
        resample[:] = np.bincount(rng.integers(clusters, size=clusters), minlength=clusters)
    return np.ascontiguousarray(counts.T)


def _share(part: float, whole: float, otherwise: float) -> float:
    return float(part / whole) if whole else otherwise


def _are_probabilities(scores: Floats) -> bool:
    return bool(scores.min(initial=0) >= 0 and scores.max(initial=1) <= 1)


def _losses(y: Bools, scores: Floats) -> Floats:
    if not _are_probabilities(scores):
        return np.full(len(y), np.nan)
    losses: Floats = -np.log(np.maximum(np.where(y, scores, 1 - scores), _LEAST_PROBABILITY))
    return losses


@dataclass(frozen=True)
class _Rows:
    """Labelled rows, and ways to resample them."""

    y: Bools
    weights: Floats
    draws: Sequence[tuple[Ints, Ints]]
    """For each way: each row's cluster, and each cluster's count in each sample."""

    @classmethod
    def of(cls, y: Array, weights: Array | None) -> "_Rows":
        y, once = as_labels(y), np.ones((1, 1), np.uint8)
        return cls(y, as_weights(weights, len(y)), [(np.zeros(len(y), np.int32), once)])

    def measure(self, scores: Array, ks: Sequence[int] = ()) -> dict[str, Floats]:
        if any(k < 1 for k in ks):
            raise InputError(f"Precision at k needs a k of at least 1, not {min(ks)}.")
        scores = as_numbers(scores, len(self.y), "scores")
        order = np.argsort(-scores)
        y, scores = self.y[order], scores[order]
        ranked = y, scores, _losses(y, scores), self.weights[order], np.array(ks, np.float64)
        runs = [np.vstack(_sweep(*ranked, codes[order], counts)) for codes, counts in self.draws]
        sums = np.hstack([runs[0][:, :1], *(run[:, 1:] for run in runs)])
        negatives, positives, precisions, inversions, loss, *hits = sums
        cases = positives + negatives
        with np.errstate(invalid="ignore"):
            return {
                "average_precision": precisions / positives,
                "roc_auc": 1 - inversions / (positives * negatives),
                "log_loss": loss / cases,
            } | {f"precision_at_{k}": hits[i] / np.minimum(k, cases) for i, k in enumerate(ks)}


@kernel
def _sweep(
    y: Bools,
    scores: Floats,
    losses: Floats,
    weights: Floats,
    ks: Floats,
    clusters: Ints,
    counts: Ints,
) -> tuple[Floats, Floats]:
    """Walk down the ranking once, a group of ties at a time, for all samples side by side."""
    samples = counts.shape[1]
    sums, hits = np.zeros((5, samples)), np.zeros((len(ks), samples))
    negatives, positives, precisions, inversions, loss = sums[0], sums[1], sums[2], sums[3], sums[4]
    negatives_above, positives_above = np.zeros(samples), np.zeros(samples)
    start, in_top = 0, len(ks) > 0
    while start < len(y):
        end, matters = start, in_top
        while end < len(y) and scores[end] == scores[start]:
            matters |= y[end]
            end += 1
        if matters:  # Most groups are one negative far down, which only adds to the totals.
            for s in range(samples):
                negatives_above[s], positives_above[s] = negatives[s], positives[s]
        for row in range(start, end):
            drawn = counts[clusters[row]]
            total, weight, row_loss = sums[int(y[row])], weights[row], losses[row]
            for s in range(samples):
                cases = weight * drawn[s]
                total[s] += cases
                loss[s] += cases * row_loss
        start = end
        if not matters:
            continue
        for s in range(samples):
            found = positives[s] - positives_above[s]
            precisions[s] += found * positives[s] / max(positives[s] + negatives[s], 1e-300)
            inversions[s] += found * (negatives[s] + negatives_above[s]) / 2
        if in_top:
            in_top = False
            for i in range(len(ks)):
                for s in range(samples):
                    above = positives_above[s] + negatives_above[s]
                    tied = positives[s] + negatives[s] - above
                    if above < ks[i] and tied > 0:
                        found = positives[s] - positives_above[s]
                        hits[i, s] += found * min(1.0, (ks[i] - above) / tied)
                    in_top |= above + tied < ks[i]
    return sums, hits
