"""A random forest for two classes (Breiman, 2001), grown on binned features.

Evaluation ranks the features afresh in every fold, so it needs hundreds of small forests.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from midmod.errors import InputError, TooLittleData
from midmod.models.inputs import as_features, as_labels, blocks
from midmod.runtime.arrays import Array, Floats, Ints
from midmod.runtime.kernels import inline, kernel

_BINS = 64
"""One for missing values and 63 for the rest, so that one word can mark the occupied bins."""
_ROWS_FOR_EDGES = 4096
_POSITIVE = 1 << 32
"""A tally is one integer: its low half counts cases, and its high half the positives among them."""


@dataclass(frozen=True)
class Forest:
    importances: Floats
    """Each feature's mean share of a tree's decrease in Gini impurity. All 0 if nothing splits."""
    edges: Floats
    """For each feature, the value above which each bin starts."""
    nodes: Ints
    """Each node's feature, last bin on the left, and left child (0 in a leaf), roots first."""
    shares: Floats
    """Each node's share of positives."""
    trees: int

    def probability(self, x: Array) -> Floats:
        """The trees' mean share of positives, at the base rate of the rows they were grown on."""
        bins = _bin(as_features(x, len(self.edges)), self.edges)
        return _vote(bins, self.nodes, self.shares, self.trees)


def fit_forest(
    x: Array,
    y: Array,
    random_state: int | np.random.Generator,
    *,
    trees: int = 100,
    rows_per_tree: int = 4000,
) -> Forest:
    """Grow full trees on bootstrap samples, trying the root of the feature count at each split.

    Features need no scaling, and NaN is a value of its own, below all others. A tree draws at
    most ``rows_per_tree`` rows, so sample the negatives first if positives are rare. The time is
    in proportion to ``trees`` and to the rows drawn.
    """
    x = as_features(x)
    y = as_labels(y, len(x))
    if min(trees, rows_per_tree) < 1:
        raise InputError("A forest needs at least one tree, and one row for each tree.")
    if not x.size:
        raise TooLittleData("a forest needs at least one row and one feature.")
    rng = np.random.default_rng(random_state)
    sample = x[rng.integers(len(x), size=_ROWS_FOR_EDGES)] if len(x) > _ROWS_FOR_EDGES else x
    columns = np.array(sample.T, np.float64, order="C")
    columns.sort()
    edges = _edges(columns)
    draws = rng.integers(len(x), size=(trees, min(len(x), rows_per_tree)))
    if len(x) > draws.size:  # Rows that no tree draws need no bins.
        x, y, draws = x[draws.ravel()], y[draws.ravel()], np.arange(draws.size).reshape(trees, -1)
    state = rng.integers(2**63, size=1, dtype=np.uint64)
    nodes, shares, gains = _grow(_bin(x, edges), 1 + y * np.int64(_POSITIVE), draws, state)
    importances = (gains / np.maximum(gains.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
    return Forest(importances / (importances.sum() or 1), edges, nodes.copy(), shares.copy(), trees)


@kernel
def _edges(columns: Floats) -> Floats:
    """Cut each sorted column into bins of about equal size, or one per value if values are few."""
    edges = np.full((len(columns), _BINS), np.inf)
    for feature in range(len(columns)):
        values = columns[feature]
        known, cuts_left = 0, 0
        while known < len(values) and not math.isnan(values[known]):
            cuts_left += known > 0 and values[known] != values[known - 1]
            known += 1
        edges[feature, 0] = edges[feature, 1] = -np.inf
        used, start = 2, 0
        for row in range(1, known):
            if values[row] != values[row - 1] and used < _BINS:
                free = _BINS - used
                if cuts_left <= free or (row - start) * (free + 1) >= known - start:
                    middle = values[row - 1] / 2 + values[row] / 2
                    edges[feature, used] = middle if middle < values[row] else values[row - 1]
                    used, start = used + 1, row
                cuts_left -= 1
    return edges


def _bin(x: Floats, edges: Floats) -> Ints:
    """Each value's bin, with a row for each feature."""
    bins = np.empty(x.shape[::-1], np.uint8)
    for rows in blocks(x):
        bins[:, rows] = _bin_columns(np.array(x[rows].T, np.float64, order="C"), edges)
    return bins


@kernel
def _bin_columns(columns: Floats, edges: Floats) -> Ints:
    bins = np.empty(columns.shape, np.uint8)
    for feature in range(len(columns)):
        values, bounds, into = columns[feature], edges[feature], bins[feature]
        for row in range(len(values)):
            found = np.uint64(0)
            for stride in (32, 16, 8, 4, 2, 1):
                step = np.uint64(stride)
                found += step * np.uint64(values[row] > bounds[found + step])
            into[row] = found
    return bins


@kernel
def _grow(bins: Ints, tally_of: Ints, draws: Ints, state: Ints) -> tuple[Ints, Floats, Floats]:
    trees, drawn = draws.shape
    nodes = np.empty((2 * trees * drawn, 3), np.int32)
    shares = np.empty(len(nodes), np.float32)
    gains = np.zeros((trees, len(bins)))
    features, histogram = np.arange(len(bins)), np.zeros(_BINS, np.int64)
    rows, tallies = np.empty(drawn + 1, np.uint32), np.zeros(len(tally_of), np.int64)
    used = trees
    for tree in range(trees):
        distinct, total = 0, 0
        for row in draws[tree]:
            rows[distinct] = row
            distinct += tallies[row] == 0
            tallies[row] += tally_of[row]
            total += tally_of[row]
        pending = [(tree, 0, distinct, total)]
        while pending:
            node, start, end, total = pending.pop()
            cases, positives = total & (_POSITIVE - 1), total >> 32
            shares[node], nodes[node, 2] = positives / cases, 0
            if positives == 0 or positives == cases:
                continue
            feature, last, left, gain = _best_split(
                bins, rows[start:end], tallies, total, features, histogram, state
            )
            if feature < 0:
                continue
            middle = start
            for position in range(start, end):  # Always swapping spares a hard-to-guess branch.
                row = rows[position]
                rows[position], rows[middle] = rows[middle], row
                middle += bins[feature, row] <= last
            gains[tree, feature] += gain
            nodes[node, 0], nodes[node, 1], nodes[node, 2] = feature, last, used
            pending.append((used, start, middle, left))
            pending.append((used + 1, middle, end, total - left))
            used += 2
        for row in draws[tree]:
            tallies[row] = 0
    return nodes[:used], shares[:used], gains


@inline
def _best_split(
    bins: Ints, rows: Ints, tallies: Ints, total: int, features: Ints, histogram: Ints, state: Ints
) -> tuple[int, int, int, float]:
    """The feature (-1 if all are constant), the left's last bin and tally, and the Gini gain."""
    cases, positives = total & (_POSITIVE - 1), total >> 32
    best, best_feature, best_last, best_left = -1.0, -1, 0, 0
    tries = int(math.sqrt(len(features)))
    for tried in range(len(features)):
        if tried >= tries and best_feature >= 0:
            break
        pick = tried + _random_below(len(features) - tried, state)
        features[tried], features[pick] = features[pick], features[tried]
        column, occupied = bins[features[tried]], 0
        for row in rows:
            histogram[column[row]] += tallies[row]
            occupied |= 1 << column[row]
        left, low = 0, trailing_zeros(occupied)
        while True:
            left += histogram[np.uint64(low)]
            histogram[np.uint64(low)] = 0
            occupied &= occupied - 1
            if not occupied:
                break
            high, left_cases = trailing_zeros(occupied), left & (_POSITIVE - 1)
            imbalance = float((left >> 32) * cases - positives * left_cases)
            merit = imbalance * imbalance / (left_cases * (cases - left_cases))
            if merit > best:
                best, best_feature, best_left = merit, features[tried], left
                best_last = (low + high - 1) >> 1
            low = high
    return best_feature, best_last, best_left, best / cases


@inline
def _random_below(limit: int, state: Ints) -> int:
    """The high bits of Knuth's linear congruential generator, scaled to the limit."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(32)) * limit >> 32)


@kernel
def _vote(bins: Ints, nodes: Ints, shares: Floats, trees: int) -> Floats:
    votes = np.zeros(bins.shape[1])
    for first in range(0, len(votes), 4096):  # A block of rows and one tree fit in the cache.
        for tree in range(trees):
            for row in range(first, min(first + 4096, len(votes))):
                node = np.uint32(tree)
                while nodes[node, 2]:
                    right = bins[np.uint32(nodes[node, 0]), row] > nodes[node, 1]
                    node = np.uint32(nodes[node, 2] + right)
                votes[row] += shares[node]
    for row in range(len(votes)):
        votes[row] /= trees
    return votes
