"""The network that a study's own posts imply."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from midmod.analysis import caveats, fitting
from midmod.analysis.fitting import Model
from midmod.analysis.prediction import LONGEST_DRAFT
from midmod.analysis.predictors import Draft
from midmod.analysis.result import Context
from midmod.analysis.spread.arena import Arena, Opening, Origin
from midmod.analysis.spread.hazards import Hazards
from midmod.analysis.spread.learning import Learned, learn, modelled
from midmod.analysis.spread.parents import first_by_each
from midmod.analysis.spread.rates import FirstHops, Rates, current_rates, recent
from midmod.analysis.spread.resampling import Resamples
from midmod.cascade import Scenario
from midmod.corpus.columns import REPOST
from midmod.corpus.scope import Scope
from midmod.errors import InputError, TooLittleData
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import HOUR, show
from midmod.store.codec import Value

_LEAST_POSTS = 4
_POSTING_DAYS = 30
_LATEST = 100_000


@dataclass(frozen=True)
class _About:
    notes: tuple[str, ...]
    captured_share: float | None


class StudyArena(Arena):
    def __init__(self, scope: Scope, model: Model) -> None:
        self.scope = scope if isinstance(model, str) else model.applied_to(scope)
        self._model, self.model = model, fitting.name_of(model)
        self.workers, self.random_state = scope.corpus.workers, scope.random_state
        self.context = Context.of(self.scope)

    @cached_property
    def rates(self) -> Rates:
        return current_rates(modelled(self.scope, self._model), self._model)

    @property
    def has_graph(self) -> bool:
        return self.rates.has_graph

    def find(self, names: tuple[str, ...]) -> Ints:
        accounts = self.scope.corpus.find_accounts(names)
        for name, observed in zip(names, self.scope.observed[accounts], strict=True):
            if not observed:
                raise InputError(
                    f"{name!r} is not among the studied accounts: the study has no timeline for "
                    "it at the cutoff. Import its posts, or leave it out."
                )
        return self.rates.number(np.array(list(dict.fromkeys(accounts.tolist())), int))

    def columns(self, accounts: Ints) -> dict[str, pa.Array]:
        return self.scope.corpus.account_columns(self.rates.members[accounts])

    def cached(
        self, name: str, options: object, kind: type[Value], compute: Callable[[], Value]
    ) -> Value:
        return self.scope.cached(name, [self._model, options], kind, compute)

    def opening(self, origin: Origin) -> Opening:
        if origin.post is not None:
            return self._in_progress(origin.post)
        authors = self.find(origin.accounts)
        if origin.text is None:
            return self._open(Scenario(authors), authors, None)
        opening = self._open(Scenario(authors), authors, self._draft(authors, origin.text))
        if (self.scope.corpus.posts.text_row[self.scope.post_range()][-_LATEST:] >= 0).any():
            return opening
        note = "The study's posts have no text, so the draft's words say little."
        return replace(opening, notes=(note, *opening.notes))

    def seeding(self) -> Opening:
        return self._open(Scenario([]), np.arange(len(self.rates)), None)

    def posting(self, least: int) -> Bools:
        scope = self.scope.about(None)
        posts = scope.originals(recent(scope, _POSTING_DAYS))
        counts = np.bincount(scope.corpus.posts.author[posts], minlength=len(scope.observed))
        counts = counts[self.rates.members]
        enough = next((n for n in (_LEAST_POSTS, 1) if (counts >= n).sum() >= least), 0)
        return counts >= enough

    def captured_share(self) -> float | None:
        return self._about.captured_share

    @cached_property
    def _about(self) -> _About:
        def about() -> _About:
            notes, share = caveats.about_the_cutoff(self.scope), _captured_share(self.scope)
            if share is not None and share < 0.9:
                notes.append(
                    f"By recent posts' own counts, the studied accounts make {100 * share:.2g}% of "
                    "their reposts. The rest are outside the data, and outside these figures."
                )
            if (new := _newcomer_share(self.scope)) > 0.1:
                notes.append(
                    f"Of the latest reposts, {new:.0%} were by accounts that were not being "
                    "studied when the post was made. These figures leave out such newcomers."
                )
            return _About(tuple(notes), share)

        return self.scope.cached("spread-about", None, _About, about)

    def learned(self, *, knows_text: bool = False) -> Learned:
        learned = learn(self.scope, self._model, knows_text=knows_text, rates=self.rates)
        return replace(learned, notes=learned.notes + self._about.notes)

    def _open(self, scenario: Scenario, authors: Ints, hops: FirstHops | None) -> Opening:
        learned = self.learned(knows_text=hops is not None)
        hazards = Hazards.of(self.rates, learned.dynamics, authors, hops)
        return Opening(
            hazards.network(),
            scenario,
            lambda: hazards.network(Resamples.of(modelled(self.scope, self._model), hazards)),
            learned.notes,
        )

    def _draft(self, authors: Ints, text: str) -> FirstHops:
        if len(text) > LONGEST_DRAFT:
            raise InputError(
                f"--text has {len(text):,} characters; the limit is {LONGEST_DRAFT:,}."
            )
        scope, rates = modelled(self.scope, self._model), self.rates
        scorer = fitting.post_model(scope, self._model).scorer(scope, scope.cutoff)
        chances: list[Floats] = [np.zeros(0)]
        for author in authors:
            followers = rates.edges.follower[rates.starts[author] : rates.starts[author + 1]]
            if len(followers):
                draft = Draft(int(rates.members[author]), text, rates.members[followers])
                chances.append(scorer.estimate(draft).probability)
        return FirstHops.of(rates, authors, np.concatenate(chances))

    def _in_progress(self, post_id: str) -> Opening:
        scope = self.scope
        posts, reactions = scope.corpus.posts, scope.corpus.reactions
        post, rates = _original(scope, post_id), self.rates
        posted = int(posts.time[post])
        window = slice(*np.searchsorted(reactions.time, [posted, scope.cutoff]).tolist())
        ours = np.flatnonzero((reactions.story[window] == post) & scope.counts_as_diffusion(window))
        rows = first_by_each(scope.corpus, ours + window.start)
        accounts = rates.number(np.append(posts.author[post], reactions.actor[rows]))
        since = (np.append(posted, reactions.time[rows]) - scope.cutoff) / HOUR
        studied, authors = accounts >= 0, accounts[:1][accounts[:1] >= 0]
        if not studied.any():
            raise TooLittleData(
                f"no studied account wrote post {post_id} or had passed it on by the cutoff."
            )
        hops = None
        if len(authors) and posted > scope.since:
            source = modelled(scope, self._model)
            scorer = fitting.post_model(source, self._model).scorer(source.at(posted), posted + 1)
            hops = FirstHops.of_posts(scope, rates, scorer, np.array([post]))
        scenario = Scenario(accounts[studied], since[studied], now=0.0, authors=authors)
        return self._open(scenario, authors, hops)


def _original(scope: Scope, post_id: str) -> int:
    """The post of this id, or the one that it reposts."""
    posts = scope.corpus.posts
    post = scope.corpus.find_post(post_id)
    if posts.is_repost[post] and (post := int(posts.original[post])) < 0:
        raise InputError(f"{post_id} reposts a post that the study lacks. Import that post.")
    if posts.time[post] >= scope.cutoff:
        raise InputError(
            f"Post {post_id} was made on {show(posts.time[post], scope.timezone)}, which is not "
            "before the cutoff. Give a later --as-of."
        )
    return post


def _newcomer_share(scope: Scope) -> float:
    reactions, rows = scope.corpus.reactions, scope.diffusions(recent(scope))
    rows = rows[scope.observed[reactions.author[rows]]]
    known = scope.was_observed(
        reactions.actor[rows], scope.corpus.posts.time[reactions.story[rows]]
    )
    return float(1 - known.mean()) if len(rows) else 0.0


def _captured_share(scope: Scope) -> float | None:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    counted = scope.originals(recent(scope))
    counted = counted[posts.repost_count[counted] >= 0]
    ours = np.zeros(len(posts.time) + 1, bool)
    ours[counted] = True
    window = scope.reaction_range(recent(scope))
    seen = ours[reactions.post[window]] & (reactions.kind[window] == REPOST)
    inside = int((seen & scope.observed[reactions.actor[window]]).sum())
    total = int(posts.repost_count[counted].sum())
    # Counts below what was seen were read as the posts were made, and show nothing.
    return inside / total if total >= max(inside, 1) else None
