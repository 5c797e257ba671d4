"""Simulated cascades against the real ones that came after a cutoff."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from midmod.analysis import fitting
from midmod.analysis.fitting import Model
from midmod.analysis.predictors import LEVEL
from midmod.analysis.result import TableResult
from midmod.analysis.spread.arena import among, check_runs
from midmod.analysis.spread.hazards import Hazards, chance_of
from midmod.analysis.spread.learning import Learned, modelled
from midmod.analysis.spread.outcomes import Outcomes
from midmod.analysis.spread.rates import FirstHops, recent
from midmod.analysis.spread.study_arena import StudyArena
from midmod.cascade import Scenario, simulate
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import TooLittleData
from midmod.models.appeal import multipliers
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import DAY, show
from midmod.runtime.progress import say
from midmod.runtime.workers import Workers

if TYPE_CHECKING:
    from midmod.charts import Chart

_MOST_POSTS = 4_000
_PART = 500
_LARGE = 5
_MEASURES = ("reposts", "posts with at least 1", f"posts with at least {_LARGE}")
_MOST_HISTORY = 3_000
_HALF_LIVES = (0.25, 1.0, 4.0)
"""In lengths of the recent past."""
_PRIOR_POSTS = (3, 10, 30, 100, 300)
_RESAMPLES = 400


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ReachBacktest(TableResult):
    """The table sets predicted totals beside observed ones.

    CRPS (Gneiting and Raftery, 2007) scores the whole distribution of a post's reposts, and lower
    is better. The baseline is the author's own earlier posts, shrunk towards everyone's, with the
    memory and shrinkage that suit the test best.
    """

    model: str | None
    accounts: int
    days: float
    posts: int
    simulated_posts: int
    crps: float
    baseline_crps: float
    skill: float
    """The share by which CRPS is below the baseline's."""
    skill_low: float
    skill_high: float
    coverage: float
    """The share of posts whose reposts were within the 90% interval. Whole numbers raise it."""

    def headline(self) -> str:
        reposts = self.table.to_pylist()[0]
        verdict = "better than" if self.skill_low > 0 else "not clearly different from"
        verdict = "worse than" if self.skill_high < 0 else verdict
        return (
            f"For {self.posts:,} posts in the {self.days:.3g} days after the cutoff, the "
            f"simulation predicted {reposts['predicted']:,.0f} reposts among "
            f"{among(self.accounts, self.context)}, and there were {reposts['observed']:,}. Its "
            f"CRPS, {self.crps:.3g}, is {verdict} the {self.baseline_crps:.3g} of each author's "
            "own history."
        )

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import points

        title = "Predicted over observed"
        return {"ratios": points(self.table, "measure", "ratio", reference=1, title=title)}


def backtest_reach(scope: Scope, model: Model, days: float, runs: int) -> ReachBacktest:
    check_runs(runs)
    arena = StudyArena(scope, model)
    return arena.cached(
        "reach-backtest", [days, runs], ReachBacktest, lambda: _backtest(arena, model, days, runs)
    )


def _backtest(arena: StudyArena, model: Model, days: float, runs: int) -> ReachBacktest:
    scope, corpus = arena.scope, arena.scope.corpus
    end = scope.cutoff + int(days * DAY)
    steady = scope.observed & (corpus.accounts.observed_to >= end)
    real = Outcomes.of(scope, steady, scope.cutoff, end, corpus.facts.end)
    if real.sizes.sum() < LEAST_POSITIVES:
        raise TooLittleData(
            f"the posts after {show(scope.cutoff, scope.timezone)} drew only {real.sizes.sum()} "
            f"reposts, and at least {LEAST_POSITIVES} are needed. Give an earlier --as-of."
        )
    learned = arena.learned(knows_text=True)
    rates, source = learned.rates, modelled(scope, model)
    scorer = fitting.post_model(source, model).scorer(source, end)
    sample, weights = real.sample(scope, rates, _MOST_POSTS, scorer)
    say(f"Simulating {len(weights):,} real posts")
    authors = rates.number(corpus.posts.author[sample.posts])
    hops = FirstHops.of_posts(scope, rates, scorer, sample.posts)
    gone = np.flatnonzero(~steady[rates.members])
    job = _Job(learned, hops, authors, sample.sizes, gone, runs, scope.random_state)
    parts = [range(at, min(at + _PART, len(weights))) for at in range(0, len(weights), _PART)]
    scores = np.concatenate(list(corpus.workers.map(_score, job, parts)))
    *predicted, covered, crps = weights @ scores
    observed = [int(values.sum()) for values in _measures(real.sizes)]
    baseline = min(_history_crps(scope, steady, sample, end), key=lambda each: weights @ each)
    low, high = _skill_interval(scope, authors, weights * scores[:, -1], weights * baseline)
    ratios = [ours / real if real else None for ours, real in zip(predicted, observed, strict=True)]
    return ReachBacktest(
        table=pa.table(
            {"measure": _MEASURES, "predicted": predicted, "observed": observed, "ratio": ratios}
        ),
        context=arena.context,
        notes=learned.notes,
        model=arena.model,
        accounts=len(rates) - len(gone),
        days=days,
        posts=len(real.posts),
        simulated_posts=len(weights),
        crps=float(crps / weights.sum()),
        baseline_crps=float(weights @ baseline / weights.sum()),
        skill=float(1 - crps / (weights @ baseline)),
        skill_low=low,
        skill_high=high,
        coverage=float(covered / weights.sum()),
    )


def _measures(sizes: Ints) -> tuple[Ints, ...]:
    return sizes, (sizes >= 1).astype(int), (sizes >= _LARGE).astype(int)


def crps(below: Floats, size: int) -> Floats:
    """Of a count, from the chances of at most 0, 1, 2 and so on, along the last axis."""
    happened = np.arange(below.shape[-1]) >= size
    score: Floats = ((below - happened) ** 2).sum(axis=-1) + max(size - below.shape[-1], 0)
    return score


class _Job(NamedTuple):
    learned: Learned
    hops: FirstHops
    authors: Ints
    sizes: Ints
    gone: Ints
    runs: int
    random_state: int


def _score(job: _Job, posts: range) -> Floats:
    """For each post: the three measures, whether its interval held, and its CRPS."""
    rates, dynamics = job.learned.rates, job.learned.dynamics
    unset = Hazards(rates, dynamics, 0 * rates.hazard, dynamics.outside(rates.levels), np.ones(1))
    # One network serves for all: a post changes only its author's edges and the appeal.
    network, scores = unset.network(), []
    for post in posts:
        author, size, lift = job.authors[post], job.sizes[post], job.hops.lifts[post]
        own = slice(rates.starts[author], rates.starts[author + 1])
        network.first[own] = chance_of(job.hops[post] / lift)
        shares = dynamics.appeal.at(float(job.hops[post].sum()))
        network.appeal = lift * multipliers(shares, dynamics.error)
        simulated = simulate(
            network,
            Scenario([author], blocked=job.gone),
            runs=job.runs,
            exposure=False,
            random_state=(job.random_state * _MOST_POSTS + post) % 2**31,
            workers=Workers(1),
        )
        sizes = simulated.active[:, 0] - 1
        below = np.cumsum(np.bincount(sizes)) / job.runs
        low, high = np.searchsorted(below, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        # A finite number of runs adds this much to the score on average (Ferro, 2014).
        noise = below @ (1 - below) / max(job.runs - 1, 1)
        means = [values.mean() for values in _measures(sizes)]
        scores.append([*means, low <= size <= high, crps(below, size) - noise])
    return np.array(scores, float)


def _history_crps(scope: Scope, steady: Bools, sample: Outcomes, end: int) -> Floats:
    """Settings x posts. Like the model, it sees each author's posts up to the one predicted."""
    posts, window = scope.corpus.posts, scope.cutoff - recent(scope)
    history = Outcomes.of(scope, steady, scope.cutoff - 8 * window, end, scope.corpus.facts.end)
    times, authors = posts.time[history.posts], posts.author[history.posts]
    latest = history.sizes[(times >= scope.cutoff - window) & (times < scope.cutoff)]
    length = int(history.sizes.max()) + 1
    everyone = np.cumsum(np.bincount(np.append(latest, 0), minlength=length)) / (len(latest) + 1)
    order = np.argsort(authors, kind="stable")
    place = np.argsort(order)[np.searchsorted(history.posts, sample.posts)]
    first = np.searchsorted(authors[order], posts.author[sample.posts])
    prior, scores = np.array(_PRIOR_POSTS)[:, None], []
    for at, start, size in zip(place, first, sample.sizes, strict=True):
        earlier = order[max(start, at - _MOST_HISTORY) : at]
        ages = (times[order[at]] - times[earlier]) / window
        for half_life in _HALF_LIVES:
            own = np.cumsum(np.bincount(history.sizes[earlier], 0.5 ** (ages / half_life), length))
            scores.append(crps((own + prior * everyone) / (own[-1] + prior), size))
    return np.reshape(scores, (len(place), -1)).T


def _skill_interval(scope: Scope, authors: Ints, ours: Floats, theirs: Floats) -> list[float]:
    """By a Bayesian bootstrap of authors."""
    _, author = np.unique(authors, return_inverse=True)
    weights = scope.rng(2).exponential(size=(_RESAMPLES, author.max() + 1))
    skills = 1 - (weights @ np.bincount(author, ours)) / (weights @ np.bincount(author, theirs))
    return [float(end) for end in np.quantile(skills, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])]
