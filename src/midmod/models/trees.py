"""Boosted trees for a yes-or-no outcome. LightGBM grows them; predicting needs only arrays.

Rows are scored by the bit masks of QuickScorer (Lucchese et al., 2015), which has no branches,
so the processor takes many rows at once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.kernels import kernel

MOST_LEAVES = 32
_BLOCK = 512
# Multiplying a single bit by a de Bruijn sequence puts a distinct number in the top five bits.
_DE_BRUIJN = 0x077CB531


@dataclass(frozen=True)
class Trees:
    first_split: Ints
    """Tree t has the splits from ``first_split[t]`` to ``first_split[t + 1]``."""
    feature: Ints
    threshold: Floats
    rules_out: Array
    """A bit for each leaf that a row above the threshold cannot reach."""
    values: Floats
    """Trees x 32: each leaf's log odds, at the de Bruijn number of its bit."""

    def __len__(self) -> int:
        return len(self.values)

    def logits(self, columns: Floats) -> Floats:
        """The sum of the trees, for features x rows in single precision with nothing missing."""
        columns = np.ascontiguousarray(columns, np.float32)
        splits = self.first_split, self.feature, self.threshold, self.rules_out
        return _sum_of_trees(columns, *splits, self.values)

    @classmethod
    def of(cls, booster: Any) -> "Trees":
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        splits: list[tuple[int, float, int]] = []
        first_split, values = [0], np.zeros((len(roots), MOST_LEAVES), np.float32)
        for tree, root in enumerate(roots):
            _flatten(root, 0, splits, values[tree])
            first_split.append(len(splits))
        feature, exact, rules_out = np.array(splits, np.float64).reshape(-1, 3).T
        # Rounding a threshold down keeps every single-precision value on its side.
        rounded = exact.astype(np.float32)
        threshold = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        masks = rules_out.astype(np.uint32)
        return cls(np.array(first_split), feature.astype(np.int32), threshold, masks, values)


def boost(x: Floats, y: Bools, offset: Floats, weights: Floats, **settings: float) -> Any:
    """LightGBM's booster for what ``offset`` leaves unexplained. It runs on one thread."""
    import lightgbm

    fixed = {"objective": "binary", "use_missing": False, "verbosity": -1, "num_threads": 1}
    params = fixed | {"deterministic": True, "force_col_wise": True} | settings
    rows = lightgbm.Dataset(x, y, weight=weights, init_score=offset, params=params)
    return lightgbm.train(params, rows)


def _flatten(
    node: dict[str, Any], first_leaf: int, splits: list[tuple[int, float, int]], values: Floats
) -> int:
    """Number a node's leaves from left to right, and return the next number."""
    if "leaf_value" in node:
        values[(_DE_BRUIJN << first_leaf) % 2**32 >> 27] = node["leaf_value"]
        return first_leaf + 1
    middle = _flatten(node["left_child"], first_leaf, splits, values)
    splits.append((node["split_feature"], node["threshold"], 2**middle - 2**first_leaf))
    return _flatten(node["right_child"], middle, splits, values)


@kernel
def _sum_of_trees(
    columns: Floats,
    first_split: Ints,
    feature: Ints,
    threshold: Floats,
    rules_out: Array,
    values: Floats,
) -> Floats:
    logits = np.zeros(columns.shape[1], np.float32)
    ruled_out = np.zeros(_BLOCK, np.uint32)
    for start in range(0, len(logits), _BLOCK):
        total = logits[start : start + _BLOCK]
        for tree in range(len(values)):
            for split in range(first_split[tree], first_split[tree + 1]):
                column = columns[feature[split], start : start + _BLOCK]
                limit, leaves = threshold[split], rules_out[split]
                for row in range(len(column)):
                    ruled_out[row] |= leaves if column[row] > limit else np.uint32(0)
            leaf_values = values[tree]
            for row in range(len(total)):
                # A row's leaf is the leftmost that no split ruled out.
                bit = np.uint32(~ruled_out[row] & (ruled_out[row] + np.uint32(1)))
                total[row] += leaf_values[np.uint32(bit * np.uint32(_DE_BRUIJN)) >> np.uint32(27)]
                ruled_out[row] = 0
    return logits
