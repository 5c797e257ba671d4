"""The early warning against what happened to later posts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import Context, TableResult
from midmod.analysis.trends.forecasts import Forecasts
from midmod.analysis.trends.warning import EarlyWarning
from midmod.corpus.scope import LEAST_POSITIVES
from midmod.errors import TooLittleData
from midmod.features.cascades import Cascades, Snapshots
from midmod.features.early import log_seconds
from midmod.models import metrics
from midmod.models.logistic import Scaler, fit_logistic
from midmod.runtime.arrays import Bools, Floats
from midmod.runtime.clock import show

if TYPE_CHECKING:
    from midmod.charts import Chart

MODEL = "early warning"
_METRICS = {"auc": "roc_auc", "average_precision": "average_precision", "log_loss": "log_loss"}
_POOLS = 50_000
_CASES_PER_BIN, _MOST_BINS = 30, 10
_TESTED_SHARE = 0.25


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WarningScores(TableResult):
    """The table has the early warning's scores, and then the baseline's."""

    size: int
    evidence: str
    posts: int
    reached: int
    base_rate: float
    earlier_base_rate: float
    """Among the cascades that were learned from."""
    mean_probability: float
    auc_gain: float
    auc_gain_low: float
    auc_gain_high: float
    coverage: float
    """The share of final sizes inside their intervals."""
    calibration: pa.Table

    def headline(self) -> str:
        own, baseline = self.table.to_pylist()
        unclear = "" if self.auc_gain_low > 0 or self.auc_gain_high < 0 else ", no clear difference"
        return (
            f"On {self.posts:,} later posts, the {self.evidence} told which would reach "
            f"{self.size:,} reposts with AUC {own['auc']:.3f} ({own['auc_low']:.3f} to "
            f"{own['auc_high']:.3f}), against {baseline['auc']:.3f} for the {baseline['model']} "
            f"alone{unclear}."
        )

    def tables(self) -> dict[str, pa.Table]:
        shown = ["model", "auc", "auc_low", "auc_high", "average_precision", "log_loss"]
        since = show(self.context.cutoff, self.context.timezone) if self.context else ""
        return {
            f"Early warning, tested on posts from {since}": self.table.select(shown),
            "Calibration": self.calibration,
        }

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines

        chart = lines(
            self.calibration,
            "predicted",
            "observed",
            low="low",
            high="high",
            diagonal=True,
            percent=("predicted", "observed", "low", "high"),
            details=("posts", "reached"),
            title=f"Chance of reaching {self.size:,} reposts: predicted and observed",
        )
        return {"warning_calibration": chart}


def earlier_cutoff(warning: EarlyWarning) -> int:
    """A cutoff that leaves a quarter of the rarer outcome to be tested, and enough of both."""
    lessons, past = warning.lessons, warning.past
    reached = past.size[lessons.cascade] >= warning.question.size
    posted = past.posted[lessons.cascade]
    rarer, commoner = sorted((np.sort(posted[reached]), np.sort(posted[~reached])), key=len)
    tested = max(LEAST_POSITIVES, int(_TESTED_SHARE * len(rarer)))
    return int(min(rarer[-tested], commoner[-LEAST_POSITIVES]))


def score_warning(later: Forecasts) -> WarningScores:
    warning, question = later.warning, later.warning.question
    rows = np.flatnonzero(later.finished & (later.shots.seen < question.size))
    size = later.observed_size[rows]
    y, probability = size >= question.size, later.probability[rows]
    if min(y.sum(), (~y).sum()) < LEAST_POSITIVES:
        raise TooLittleData(
            f"of the finished cascades that began after "
            f"{show(warning.past.end, warning.scope.timezone)}, {y.sum():,} reached "
            f"{question.size:,} and {(~y).sum():,} did not; {LEAST_POSITIVES} of each are needed."
        )
    earlier = warning.past.size[warning.lessons.cascade] >= question.size
    baseline = _baseline(warning, earlier, later.cascades, later.shots[rows])
    comparison = _compare(warning, y, {MODEL: probability, question.baseline: baseline})
    gain = comparison.difference(MODEL, question.baseline, "roc_auc")
    coverage = float(((later.low[rows] <= size) & (size <= later.high[rows])).mean())
    note = (
        f"{y.mean():.1%} of the tested posts reached {question.size:,}, against "
        f"{earlier.mean():.1%} of those learned from; the early warning expected "
        f"{probability.mean():.1%}. Its {LEVEL:.0%} intervals held {coverage:.0%} of final sizes."
    )
    return WarningScores(
        table=pa.Table.from_pylist([_row(comparison, name) for name in comparison.samples]),
        context=Context.of(warning.scope),
        notes=(note,),
        size=question.size,
        evidence=question.evidence,
        posts=len(y),
        reached=int(y.sum()),
        base_rate=float(y.mean()),
        earlier_base_rate=float(earlier.mean()),
        mean_probability=float(probability.mean()),
        auc_gain=gain.value,
        auc_gain_low=gain.low,
        auc_gain_high=gain.high,
        coverage=coverage,
        calibration=_calibration(y, probability),
    )


def _baseline(warning: EarlyWarning, y: Bools, cascades: Cascades, shots: Snapshots) -> Floats:
    """A regression on the one number that anyone would look at: the time taken, or the count."""

    def speed(cascades: Cascades, shots: Snapshots) -> Floats:
        age = log_seconds(shots.moment - cascades.posted[shots.cascade])
        return (age if warning.question.first else np.log(shots.seen))[:, None]

    x = speed(warning.past, warning.lessons)
    scaler = Scaler.fit(x)
    posterior = fit_logistic(scaler.transform(x), y)
    return posterior.probability(scaler.transform(speed(cascades, shots)))


def _compare(warning: EarlyWarning, y: Bools, scores: dict[str, Floats]) -> metrics.Comparison:
    """Posts are resampled, in pools if there are very many."""
    rng = warning.scope.rng(4)
    pools = rng.permutation(len(y)) % _POOLS
    return metrics.clustered_intervals(y, scores, pools, None, rng, ks=(), level=LEVEL)


def _row(comparison: metrics.Comparison, model: str) -> dict[str, object]:
    row: dict[str, object] = {"model": model}
    for name, metric in _METRICS.items():
        row |= zip(
            (name, f"{name}_low", f"{name}_high"), comparison.estimate(model, metric), strict=True
        )
    return row


def _calibration(y: Bools, probability: Floats) -> pa.Table:
    bins = int(np.clip(min(y.sum(), (~y).sum()) // _CASES_PER_BIN, 3, _MOST_BINS))
    columns = metrics.calibration_table(y, probability, bins=bins, level=LEVEL)
    counts = {"posts": columns.pop("cases"), "reached": columns.pop("positives")}
    return pa.table(columns | {name: values.astype(np.int64) for name, values in counts.items()})
