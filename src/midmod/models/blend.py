"""A strongly regularised logistic regression, with small networks on top for interactions."""

from dataclasses import dataclass, fields, replace

import numpy as np

from midmod.models.logistic import Posterior, Scaler, fit_logistic, sigmoid
from midmod.models.networks import Networks, fit_networks
from midmod.runtime.arrays import Bools, Floats
from midmod.runtime.blas import one_blas_thread

_DRAWS = 23
_REACH = 8.0
"""Standard deviations beyond which a feature counts for no more."""
_LEAST_SD = 0.01
"""Features are logarithms, cosines or flags, so a smaller spread is not worth magnifying."""
_SWITCH_ON = 3.0
_BLOCK = 2048


@dataclass(frozen=True)
class Rows:
    """What to learn from."""

    columns: Floats
    """Features x rows, with nothing missing."""
    y: Bools
    offset: Floats
    weights: Floats


@dataclass(frozen=True)
class Prior:
    """Of the slopes, per standard deviation of their features."""

    sd: float
    mean: Floats | None = None


@dataclass(frozen=True)
class Blend:
    centre: Floats
    factor: Floats
    lines: Floats
    """Regressions x (the posterior mean, then draws' departures from it) x (intercept, slopes).

    A second regression serves the rows whose last feature, a switch, is on.
    """
    networks: Networks | None = None

    def __post_init__(self) -> None:
        width = self.centre.shape
        if not (
            self.lines.shape in [(count, 1 + _DRAWS, self.centre.size + 1) for count in (1, 2)]
            and self.factor.shape == width == (self.centre.size,)
            and (self.networks is None or self.networks.inward.shape[1:] == width)
        ):
            raise ValueError("the model's weights have the wrong shapes")
        networks = [getattr(self.networks, one.name) for one in fields(Networks) if self.networks]
        for numbers in (self.centre, self.factor, self.lines, *networks):
            if numbers.dtype != np.float32 or not np.isfinite(numbers).all():
                raise ValueError("the model's weights are not all numbers")

    @classmethod
    def of_unscaled(cls, posterior: Posterior, rng: np.random.Generator) -> "Blend":
        """A regression alone, on features as they are."""
        ones = np.ones(len(posterior.mean) - 1, np.float32)
        return cls(0 * ones, ones, _lines([posterior], rng))

    def scaled(self, columns: Floats) -> Floats:
        scaled = columns - self.centre[:, None]
        scaled *= self.factor[:, None]
        return np.clip(scaled, -_REACH, _REACH, out=scaled)

    def logits(self, columns: Floats) -> tuple[Floats, Floats]:
        """Each row's log odds, and their variance over the posterior's draws and the networks."""
        mean, variance = np.empty((2, columns.shape[1]))
        with one_blas_thread:
            for start in range(0, len(mean), _BLOCK):
                rows = slice(start, start + _BLOCK)
                mean[rows], variance[rows] = self._block(columns[:, rows])
        return mean, variance

    def _block(self, columns: Floats) -> tuple[Floats, Floats]:
        scaled = self.scaled(columns)
        lines = self.lines[0, :, 1:] @ scaled + self.lines[0, :, :1]
        if len(self.lines) == 2 and len(on := np.flatnonzero(columns[-1])):
            lines[:, on] = self.lines[1, :, 1:] @ scaled[:, on] + self.lines[1, :, :1]
        mean, variance = lines[0], np.einsum("ij,ij->j", lines[1:], lines[1:]) / _DRAWS
        if self.networks is None:
            return mean, variance
        members = self.networks.logits(scaled)
        return mean + members.mean(axis=0), variance + members.var(axis=0, ddof=1)


def fit_blend(
    rows: Rows, prior: Prior, epochs: int, rng: np.random.Generator, switched: bool = False
) -> Blend:
    """``epochs`` is for the networks, and 0 leaves them out. ``switched``: see ``Blend.lines``."""
    scaler = Scaler.fit(rows.columns.T)
    centre, factor = np.array([scaler.mean, np.minimum(scaler.factor, 1 / _LEAST_SD)], np.float32)
    on = rows.columns[-1] > 0 if switched else np.zeros(len(rows.y), bool)
    if switched:
        centre[-1], factor[-1] = 0, _SWITCH_ON
    blend = Blend(centre, factor, np.zeros((1, 1 + _DRAWS, len(centre) + 1), np.float32))
    x = np.ascontiguousarray(blend.scaled(rows.columns).T)

    def regress(chosen: Bools, prior_mean: Floats | None, sd: Floats | float) -> Posterior:
        known = {"weights": rows.weights[chosen], "offset": rows.offset[chosen]}
        return fit_logistic(x[chosen], rows.y[chosen], **known, prior_mean=prior_mean, prior_sd=sd)

    posteriors = [regress(~on, prior.mean, prior.sd)]
    if on.any():
        # The rarer rows borrow the others' slopes, halved, and have an intercept of their own.
        borrowed = np.append(posteriors[0].mean[0], posteriors[0].mean[1:] / 2)
        posteriors.append(regress(on, borrowed, np.append(4, np.full(len(centre), prior.sd))))
    blend = replace(blend, lines=_lines(posteriors, rng))
    if not epochs:
        return blend
    # Negatives that the regression already rules out teach little, so most are left out.
    logits = blend.logits(rows.columns)[0] + rows.offset
    chance = np.clip(10 * sigmoid(logits), 0.1, 1)
    kept = rows.y | (rng.random(len(x)) < chance)
    rest = rows.y[kept], (logits - np.log(chance))[kept], rows.weights[kept]
    return replace(blend, networks=fit_networks(x[kept], *rest, epochs, rng))


def _lines(posteriors: list[Posterior], rng: np.random.Generator) -> Floats:
    lines = [np.vstack([one.mean, one.draws(_DRAWS, rng) - one.mean]) for one in posteriors]
    return np.array(lines, np.float32)


def level_shift(logits: Floats, y: Floats | Bools, weights: Floats) -> float:
    """What to add to the log odds so that they expect as many positives as there are.

    Half a case on each side keeps it finite.
    """
    shift = 0.0
    for _ in range(30):
        expected = (weights * sigmoid(logits + shift)).sum()
        step = float(np.log(((weights * y).sum() + 0.5) / (expected + 0.5)))
        shift += step
        if abs(step) < 1e-3:
            break
    return shift
