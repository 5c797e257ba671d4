"""What the window model and the post model share."""

from dataclasses import dataclass

import numpy as np

from midmod.analysis.predictors import LEVEL, Estimate, Reason
from midmod.corpus.scope import LEAST_POSITIVES
from midmod.errors import TooLittleData
from midmod.models.logistic import Posterior, Scaler, fit_logistic
from midmod.runtime.arrays import Bools, Floats

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Fit:
    scaler: Scaler
    posterior: Posterior

    def estimate(self, columns: Columns, shift: float = 0.0) -> Estimate:
        x = self.scaler.transform(np.column_stack(list(columns.values())))
        low, high = self.posterior.interval(x, LEVEL, shift)
        return Estimate(np.clip(self.posterior.probability(x, shift), low, high), low, high)

    def reasons(self, columns: Columns) -> list[list[Reason]]:
        x = self.scaler.transform(np.column_stack(list(columns.values())))
        names = list(columns)
        return [
            [Reason(names[at], float(row[at])) for at in np.argsort(-abs(row))[:3]]
            for row in x * self.posterior.mean[1:]
        ]


def fit(parts: list[tuple[Columns, Bools, Floats]]) -> Fit:
    positives = sum(int(y.sum()) for _, y, _ in parts)
    if positives < LEAST_POSITIVES:
        raise TooLittleData(f"only {positives} diffusions along an edge can be learned from.")
    x = np.concatenate([np.column_stack(list(columns.values())) for columns, _, _ in parts])
    y = np.concatenate([y for _, y, _ in parts])
    offset = np.concatenate(
        [np.full(len(y), np.log(w[~y].max(initial=1) / w[y].max(initial=1))) for _, y, w in parts]
    )
    scaler = Scaler.fit(x)
    return Fit(scaler, fit_logistic(scaler.transform(x), y, offset=offset, prior_sd=0.2))
