"""Who passed what to whom: a row for each diffusion."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.display import SHOWN_ROWS
from midmod.analysis.fitting import Model
from midmod.analysis.result import Context, StreamedResult
from midmod.analysis.spread.attribution import EVIDENCE, RECORDED, UNEXPLAINED, Attribution
from midmod.analysis.spread.learning import learn
from midmod.analysis.spread.parents import TRACED_AT_ONCE
from midmod.corpus.scope import Scope
from midmod.errors import InputError, TooLittleData
from midmod.runtime.arrays import Ints, run_starts
from midmod.runtime.progress import say
from midmod.store.schema import TIME

if TYPE_CHECKING:
    from midmod.charts import Chart

_DRAWN_SIZE = 60
_ROUTES = ("from the author", "through a reposter", "unexplained")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CascadeTrees(StreamedResult):
    """``probability`` is that of the parent. An unexplained diffusion has neither, and hop 1."""

    posts: int
    has_graph: bool
    unexplained_share: float
    """Of all diffusions, those by an account that follows nobody who had the post before it."""
    recorded_share: float
    routes: pa.Table
    """How diffusions arrived: of all posts, and of those by studied accounts."""
    cascade_of: Callable[[str | None], pa.Table] = field(repr=False)

    def headline(self) -> str:
        direct, later, _ = self.routes["share"].to_pylist()
        link = "follow" if self.has_graph else "earlier interaction"
        return (
            f"Of {self.row_count:,} diffusions of {self.posts:,} posts, {direct:.1%} most likely "
            f"came from the author and {later:.1%} through a reposter. For "
            f"{self.unexplained_share:.1%}, no {link} shows how the post arrived."
        )

    def tables(self) -> dict[str, pa.Table]:
        shown = ["account_handle", "parent_handle", "probability", "hop", "time", "evidence"]
        if self.preview["account_handle"].null_count:
            shown[:2] = ["account_id", "parent_id"]
        post_id = self.preview["post_id"][0].as_py()
        title = f"One cascade: post {post_id}" if post_id else "One cascade"
        return {"How posts arrived": self.routes, title: self.preview.select(shown)[:15]}

    def tree(self, post_id: str | None = None) -> "Chart":
        """One post's cascade. By default, the largest that is easy to read."""
        from midmod.charts import tree

        zone = self.context.timezone if self.context else "UTC"
        return tree(
            self.cascade_of(post_id),
            "node",
            "parent",
            "time",
            "account",
            title="One real cascade, with each repost's likeliest parent",
            details=["evidence"],
            zone=zone,
        )

    def charts(self) -> dict[str, "Chart"]:
        return {"tree": self.tree()}


@dataclass(frozen=True)
class _Summary:
    counts: Ints
    """Studied author or not x route."""
    recorded: int
    posts: int
    preview: pa.Table
    drawing: pa.Table
    has_graph: bool
    notes: tuple[str, ...]


def cascades(scope: Scope, model: Model) -> CascadeTrees:
    scope = scope if isinstance(model, str) else model.applied_to(scope)

    @cache
    def prepared() -> tuple[Attribution, Ints, tuple[str, ...]]:
        return _prepare(scope, model)

    def stream() -> Iterator[pa.Table]:
        attribution, diffusions, _ = prepared()
        return scope.corpus.workers.map(_rows, attribution, _pieces(scope, diffusions))

    def cascade_of(post_id: str | None) -> pa.Table:
        if post_id is None:
            return summary.drawing
        attribution, diffusions, _ = prepared()
        own = scope.corpus.reactions.story[diffusions] == scope.corpus.find_post(post_id)
        if not own.any():
            raise InputError(f"Post {post_id} has no diffusions in the chosen topic and time.")
        return _drawing(attribution, diffusions[own])

    summary = scope.cached("cascades", model, _Summary, lambda: _summarise(scope, *prepared()))
    every, studied = summary.counts.sum(axis=0), summary.counts[1]
    routes = {"route": _ROUTES, "diffusions": every, "share": every / every.sum()}
    routes["share_if_author_studied"] = studied / (studied.sum() or np.nan)
    return CascadeTrees(
        preview=summary.preview,
        row_count=int(every.sum()),
        stream=stream,
        context=Context.of(scope),
        notes=summary.notes,
        posts=summary.posts,
        has_graph=summary.has_graph,
        unexplained_share=float(every[-1] / every.sum()),
        recorded_share=summary.recorded / int(every.sum()),
        routes=pa.table(routes),
        cascade_of=cascade_of,
    )


def _prepare(scope: Scope, model: Model) -> tuple[Attribution, Ints, tuple[str, ...]]:
    scope.require_posts()
    diffusions = scope.corpus.by_story(scope.diffusions())
    if not len(diffusions):
        raise TooLittleData(f"nobody passed on a post of {scope.subject.name} before the cutoff.")
    try:
        learned = learn(scope, model)
        fitted, notes = (learned.rates, learned.dynamics), learned.notes
    except TooLittleData:
        fitted = None
        notes = ("There are too few reposts to fit a model, so timing alone picks each parent.",)
    if not scope.has_graph:
        notes += (
            "No follows join the studied accounts, so a possible parent is an account that the "
            "reposter had reacted to before.",
        )
    return Attribution.of(scope, diffusions, fitted), diffusions, notes


def _pieces(scope: Scope, diffusions: Ints) -> list[Ints]:
    """Each holds whole cascades."""
    stories = scope.corpus.reactions.story[diffusions]
    return np.split(diffusions, np.unique(np.searchsorted(stories, stories[::TRACED_AT_ONCE]))[1:])


def _summarise(
    scope: Scope, attribution: Attribution, diffusions: Ints, notes: tuple[str, ...]
) -> _Summary:
    say(f"Tracing {len(diffusions):,} diffusions")
    tallies = list(scope.corpus.workers.map(_tally, attribution, _pieces(scope, diffusions)))
    reactions = scope.corpus.reactions
    stories = reactions.story[diffusions]
    starts = run_starts(stories)
    sizes = np.diff(starts, append=len(stories))
    # The best to draw has a known post by a studied author, and nearly the ideal size.
    firsts = diffusions[starts]
    known = (reactions.post[firsts] >= 0) & scope.observed[reactions.author[firsts]]
    best = np.argmin(np.abs(np.log(sizes / _DRAWN_SIZE)) - 2 * known)
    example = diffusions[starts[best] : starts[best] + sizes[best]]
    return _Summary(
        np.sum([counts for counts, _ in tallies], axis=0),
        sum(recorded for _, recorded in tallies),
        len(starts),
        _rows(attribution, example).take(np.arange(min(len(example), SHOWN_ROWS))),
        _drawing(attribution, example),
        scope.has_graph,
        notes,
    )


def _tally(attribution: Attribution, diffusions: Ints) -> tuple[Ints, int]:
    trees, corpus = attribution.trees(diffusions), attribution.corpus
    route = np.where(trees.evidence == UNEXPLAINED, 2, trees.parent >= 0)
    studied = corpus.reactions.author[diffusions] < corpus.facts.studied
    counts = np.bincount(len(_ROUTES) * studied + route, minlength=2 * len(_ROUTES))
    return counts.reshape(2, -1), int((trees.evidence == RECORDED).sum())


def _rows(attribution: Attribution, diffusions: Ints) -> pa.Table:
    trees, corpus = attribution.trees(diffusions), attribution.corpus
    reactions, count = corpus.reactions, len(diffusions)
    actors, authors = reactions.actor[diffusions], reactions.author[diffusions]
    names = corpus.account_columns(np.concatenate([actors, authors]))
    ids, handles = names["account_id"], names["account_handle"]
    posts = corpus.post_ids(
        np.concatenate([reactions.item[diffusions], reactions.post[diffusions]])
    )
    # Each column above holds the diffusions and then their originals.
    parent = np.where(trees.parent >= 0, trees.parent, np.arange(count) + count)
    parents = pa.array(parent, mask=trees.evidence == UNEXPLAINED)
    return pa.table(
        {
            "post_id": posts[count:],
            "account_id": ids[:count],
            "parent_id": ids.take(parents),
            "probability": pa.array(trees.probability, mask=np.isnan(trees.probability)),
            "hop": trees.hop,
            "time": pa.array(reactions.time[diffusions], TIME),
            "evidence": pa.array(EVIDENCE).take(trees.evidence),
            "author_id": ids[count:],
            "repost_id": posts[:count],
            "parent_post_id": posts.take(parents),
            "account_handle": handles[:count],
            "parent_handle": handles.take(parents),
        }
    )


def _drawing(attribution: Attribution, diffusions: Ints) -> pa.Table:
    """The author and then the diffusions. The unexplained hang from the author."""
    trees, corpus = attribution.trees(diffusions), attribution.corpus
    reactions, first = corpus.reactions, diffusions[0]
    names = corpus.account_columns(np.append(reactions.author[first], reactions.actor[diffusions]))
    handles, ids = names["account_handle"].to_pylist(), names["account_id"].to_pylist()
    times = np.append(corpus.posts.time[reactions.story[first]], reactions.time[diffusions])
    return pa.table(
        {
            "node": np.arange(-1, len(diffusions)),
            "parent": np.append(-1, np.maximum(trees.parent, -1)),
            "time": pa.array(times, TIME),
            "account_id": ids,
            "account": [handle or account for handle, account in zip(handles, ids, strict=True)],
            "evidence": ["author", *(EVIDENCE[kind] for kind in trees.evidence)],
        }
    )
