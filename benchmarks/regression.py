"""Bayesian regression and the random forest against scikit-learn, each on one thread."""

import time
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from midmod.models.forest import fit_forest
from midmod.models.logistic import SLOPE_SD, fit_logistic, sigmoid

FEATURES = 55


def cases(rows):
    """Correlated, standardised features, of which 15 matter."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, FEATURES), dtype=np.float32)
    x *= 0.8
    x += 0.6 * rng.standard_normal((rows, 1), dtype=np.float32)
    return x, rng.random(rows) < sigmoid(x[:, :15] @ rng.normal(0, 0.6, 15))


def compare(job, ours, peer, theirs, repeats):
    """The least processor time of each, taking turns, after a run that loads the kernels."""
    ours()
    times = np.empty((repeats, 2))
    for repeat, side in np.ndindex(times.shape):
        start = time.process_time()
        (ours, theirs)[side]()
        times[repeat, side] = time.process_time() - start
    ours_seconds, peer_seconds = times.min(axis=0).tolist()
    return {"job": job, "ours_seconds": ours_seconds, "peer": peer, "peer_seconds": peer_seconds}


def regression(rows, repeats):
    x, y = cases(rows)
    peer = LogisticRegression(C=SLOPE_SD**2, solver="newton-cholesky")
    job = f"Logistic regression, {rows:,} x {FEATURES}"
    ours, theirs = partial(fit_logistic, x, y), partial(peer.fit, x, y)
    return compare(job, ours, "scikit-learn newton-cholesky", theirs, repeats)


def forest(rows, repeats):
    """Both grow 100 full trees, on at most 4,000 rows each."""
    x, y = cases(rows)
    drawn = min(rows, 4000)
    peer = RandomForestClassifier(100, max_samples=drawn, random_state=0)
    ours = partial(fit_forest, x, y, 0, trees=100, rows_per_tree=drawn)
    job = f"Random forest, {rows:,} x {FEATURES}"
    return compare(job, ours, "scikit-learn", partial(peer.fit, x, y), repeats)


def run() -> list[dict]:
    with threadpool_limits(1):
        return [
            regression(1_000_000, 3),
            regression(1000, 30),
            forest(200, 3),
            forest(2000, 2),
            forest(20_000, 1),
        ]


if __name__ == "__main__":
    for row in run():
        print(row)
