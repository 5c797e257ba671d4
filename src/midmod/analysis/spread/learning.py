"""Later hops, delays and appeal, learned from how the latest posts really spread.

The model's first-hop chances are taken as they stood before those posts. So its errors count as
appeal, and widen the intervals, and its level is corrected to what happened.
"""

from dataclasses import dataclass, replace

import numpy as np

from midmod.analysis import fitting
from midmod.analysis.fitting import Model
from midmod.analysis.spread.outcomes import Outcomes
from midmod.analysis.spread.parents import (
    TRACED_AT_ONCE,
    Cascades,
    Followees,
    find_links,
    routes_of,
)
from midmod.analysis.spread.rates import FirstHops, Rates, current_rates, recent, sums
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import TooLittleData
from midmod.models.contagion import (
    FAR,
    FIRST,
    LATER,
    NEAR,
    Dynamics,
    Evidence,
    Posts,
    Sources,
    fit_dynamics,
)
from midmod.runtime.arrays import Floats
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.clock import HOUR
from midmod.runtime.progress import say

_ENOUGH_CASCADES = 150
_MOST_POSTS = 6_000


@dataclass(frozen=True)
class Learned:
    rates: Rates
    dynamics: Dynamics
    notes: tuple[str, ...]


def modelled(scope: Scope, model: Model) -> Scope:
    """The scope, or that of all posts if the model cannot be fitted to its topic."""
    if scope.subject.topics:
        scope.require_posts()
        try:
            fitting.post_model(scope, model)
        except TooLittleData:
            return scope.about(None)
    return scope


def learn(
    scope: Scope, model: Model, *, knows_text: bool = False, rates: Rates | None = None
) -> Learned:
    """``knows_text`` gives the appeal that is left once the model has seen the post itself.

    ``rates`` spares a caller that has the current ones from reading them again.
    """
    source = modelled(scope, model)
    dynamics, borrowed = source.cached(
        "spread-dynamics",
        [model, knows_text],
        tuple[Dynamics, bool],
        lambda: _dynamics(source, model, knows_text),
    )
    notes = []
    if source is not scope or borrowed:
        what = "Later hops, delays and appeal" if source is scope else "The probabilities"
        notes.append(f"{what} come from all posts: {scope.subject.name} has too few reposts.")
    return Learned(rates or current_rates(source, model), dynamics, tuple(notes))


def _dynamics(asked: Scope, model: Model, knows_text: bool) -> tuple[Dynamics, bool]:
    fitted, scope = fitting.post_model(asked, model), asked.without_silence()
    for start in (recent(scope), (scope.start + scope.cutoff) // 2):
        past = scope.at(start)
        steady = past.observed & scope.observed
        outcomes = Outcomes.of(scope, steady, start, scope.cutoff, scope.cutoff)
        if np.count_nonzero(outcomes.sizes) >= _ENOUGH_CASCADES:
            break
    else:
        if scope.subject.topics:
            return learn(asked.about(None), model, knows_text=knows_text).dynamics, True
    if len(outcomes.diffusions) < LEAST_POSITIVES:
        raise TooLittleData(
            f"studied accounts passed on each other's posts only {len(outcomes.diffusions)} times "
            f"in the later half of the data, and at least {LEAST_POSITIVES} are needed to learn "
            "how posts spread. Import more, or give probabilities of your own with --edges."
        )
    say("Learning how posts spread")
    edges = past.edges[steady[past.edges.followee] & steady[past.edges.follower]]
    chances = fitted.scorer(past, start).typical(edges).probability if len(edges) else np.zeros(0)
    rates = Rates.of(past, np.flatnonzero(steady), edges, chances)
    scorer = fitted.scorer(past, scope.cutoff) if knows_text else None
    sample, weights = outcomes.sample(scope, rates, _MOST_POSTS, scorer)
    hops = None if scorer is None else FirstHops.of_posts(scope, rates, scorer, sample.posts)
    del scorer, outcomes  # They hold a history and every recent post; the rest needs the sample.
    followees = Followees.of(rates.edges, len(rates))

    def evidence(posts: slice) -> Evidence:
        own = None if hops is None else hops.part(posts)
        return _evidence(scope, rates, followees, sample.part(posts), weights[posts], own)

    pieces = list(scope.corpus.workers.threads(evidence, sample.runs(TRACED_AT_ONCE)))
    with one_blas_thread:
        fit = fit_dynamics(Evidence.join(pieces))
    return _carried(fit, rates, current_rates(asked, model)), False


def _carried(fit: Dynamics, then: Rates, now: Rates) -> Dynamics:
    """The fit, for the rates at the cutoff."""
    scales = fit.scales.copy()
    # Reposts by no edge come from everyone, so they grow with the number of accounts.
    scales[[NEAR, FAR]] *= len(now) / len(then)
    # Later hops compound, so they keep the mean that was seen and do not follow the model's drift.
    if then.hazard.any() and now.hazard.any():
        scales[LATER] *= then.hazard.mean(dtype=float) / now.hazard.mean(dtype=float)
    return replace(fit, scales=scales)


def _evidence(
    scope: Scope,
    rates: Rates,
    followees: Followees,
    sample: Outcomes,
    weights: Floats,
    hops: FirstHops | None,
) -> Evidence:
    authors = scope.corpus.posts.author[sample.posts]
    cascades = Cascades.of(scope.corpus, sample.posts, authors, sample.diffusions)
    cascades = replace(cascades, account=rates.number(cascades.account))
    account, post, roots = cascades.account, cascades.cascade, cascades.starts[:-1]
    links = find_links(cascades, followees, backwards=True)
    lifts = np.ones(len(roots)) if hops is None else hops.lifts
    hazards = rates.hazard[links.edge] * lifts[post[links.parent]]
    pulls = rates.levels[account] * lifts[post]
    usual = pulls[roots]
    if hops is not None:
        own = links.where(cascades.is_root[links.parent])
        slot = hops.starts[post[own.parent]] + own.edge - rates.starts[account[own.parent]]
        hazards[cascades.is_root[links.parent]] = hops.hazard[slot]
        pulls[roots] = sums(hops.hazard, hops.starts)
    shares = rates.shares[account]
    routes, origin = routes_of(cascades, links, hazards, usual[post] * shares, lifts[post] * shares)
    waited = (scope.cutoff - cascades.time) / HOUR
    rows = np.concatenate([np.arange(len(account)), roots, roots])
    kinds = np.append(np.where(cascades.is_root, FIRST, LATER), np.repeat([NEAR, FAR], len(roots)))
    sources = Sources(post[rows], kinds, np.concatenate([pulls, usual, lifts]), waited[rows])
    reached = Sources(post[origin], routes.kind, routes.hazard, waited[origin])
    posts = Posts(weights, pulls[roots], waited[roots], sample.sizes)
    return Evidence.of(posts, sources, routes, reached)
