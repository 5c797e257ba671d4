"""A few small neural networks that learn what a regression leaves unexplained.

Each has one layer of rectified units with dropout (Srivastava et al., 2014). They are trained
side by side by AdamW (Loshchilov and Hutter, 2019), and differ by their random starts.
"""

from dataclasses import dataclass

import numpy as np

from midmod.models.logistic import sigmoid
from midmod.runtime.arrays import Bools, Floats
from midmod.runtime.blas import one_blas_thread

MEMBERS = 4
UNITS = 24
_BATCH = 512
_DROPOUT = 0.3
_FIRST_STEP = 0.003
_DECAY = 0.3
_MOST_STEPS = 1500
_MASKS = 8192


@dataclass(frozen=True)
class Networks:
    inward: Floats
    """Units x features, one member's units after another's."""
    bias: Floats
    outward: Floats

    def __post_init__(self) -> None:
        if (
            not self.inward.shape[:-1]
            == self.bias.shape
            == self.outward.shape
            == (MEMBERS * UNITS,)
        ):
            raise ValueError("the networks' weights have the wrong shapes")

    def logits(self, columns: Floats) -> Floats:
        """Members x rows, from scaled features x rows."""
        units = self.inward @ columns
        units += self.bias[:, None]
        logits: Floats = _by_member(self.outward) @ np.maximum(units, 0, out=units)
        return logits


def _by_member(values: Floats) -> Floats:
    """Members x units, with each unit's value in its member's row and zeros elsewhere."""
    return np.repeat(np.eye(MEMBERS, dtype=np.float32), UNITS, axis=1) * values


def fit_networks(
    x: Floats, y: Bools, offset: Floats, weights: Floats, epochs: int, rng: np.random.Generator
) -> Networks:
    """For scaled rows x features. They start at zero, so with few rows they stay near it."""
    units, features = MEMBERS * UNITS, x.shape[1]
    inward = rng.standard_normal((units, features), np.float32) * (0.5 / features**0.5)
    networks = Networks(inward, *np.zeros((2, units), np.float32))
    parts = (networks.inward, networks.bias, networks.outward)
    means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
    masks = (rng.random((_MASKS + _BATCH, units)) > _DROPOUT) / np.float32(1 - _DROPOUT)
    targets = np.column_stack([y, offset, weights]).astype(np.float32)
    batches = len(x) // _BATCH
    steps = min(epochs * batches, _MOST_STEPS)
    with one_blas_thread:
        for step in range(steps):
            if step % batches == 0:
                order = rng.permutation(len(x))[: batches * _BATCH].reshape(batches, _BATCH)
            rows, mask = order[step % batches], masks[rng.integers(_MASKS) :][:_BATCH]
            gradients = _gradients(networks, x[rows], targets[rows], mask)
            length = _FIRST_STEP * (1 - step / steps)
            for part, gradient, mean, square in zip(parts, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                size = np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-6
                part -= length * (mean / size + _DECAY * part)
    return networks


def _gradients(networks: Networks, x: Floats, targets: Floats, mask: Floats) -> list[Floats]:
    """Of the members' weighted log losses. ``targets`` has a label, offset and weight a row."""
    y, offset, weight = targets.T[:, :, None]
    units = x @ networks.inward.T
    units += networks.bias
    passes = (units > 0) * mask
    units *= passes
    outward = _by_member(networks.outward)
    errors = (sigmoid(units @ outward.T + offset) - y) * weight
    blame = errors @ outward
    blame *= passes
    by_unit = (_by_member(np.ones_like(networks.bias)) * (errors.T @ units)).sum(axis=0)
    return [blame.T @ x, blame.sum(axis=0), by_unit]
