"""What each post repeats, quotes, answers and mentions, and the reactions that these make.

The posts are taken a run at a time, so the memory does not grow with them.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from midmod.corpus.columns import LIKE, QUOTE, REPLY, REPOST, Follows, Posts, Reactions
from midmod.corpus.edges import Edges
from midmod.corpus.merge.ordering import Targets, Unlinked
from midmod.corpus.merge.posts import NO_MENTIONS
from midmod.corpus.merge.references import REFERENCES, Likes, Mentions
from midmod.runtime.arrays import Array, Ints, ranges
from midmod.runtime.clock import NEVER
from midmod.runtime.workers import Workers

_RUN_ROWS = 400_000
_LONGEST_CHAIN = 2**20
_SHOWN = ("has_hashtag", "has_url", "has_media", "sentiment", "text_row")
"""What a repost takes from its original."""

Arrays = dict[str, Array]


class _Links(NamedTuple):
    """The posts that refer to another in one way, and to what."""

    item: Ints
    post: Ints
    story: Ints
    author: Ints


def link_posts(folder: Path, scratch: Path, targets: Targets, workers: Workers) -> None:
    posts, likes, follows = Posts(folder), Likes(scratch), Follows(folder)
    graph = Edges(follows.followee, follows.follower)
    linker = _Linker(posts, Unlinked(scratch), Mentions(scratch), likes, graph, targets)
    linker = replace(linker, chains=linker.ends_of_chains())
    bounds = np.union1d(posts.time[_RUN_ROWS::_RUN_ROWS], likes.time[_RUN_ROWS::_RUN_ROWS])
    addressed = np.zeros(1, np.int64)
    with posts.appending() as append_posts, Reactions(folder).appending() as append_reactions:
        append_posts(address_start=addressed)
        for columns, reactions in workers.threads(linker.link, pairwise([-NEVER, *bounds, NEVER])):
            starts = addressed[-1] + np.cumsum(columns.pop("addresses"))
            append_posts(address_start=starts, **columns)
            append_reactions(**reactions)
            addressed = starts if len(starts) else addressed


@dataclass(frozen=True)
class _Linker:
    posts: Posts
    unlinked: Unlinked
    mentions: Mentions
    likes: Likes
    follows: Edges
    targets: Targets
    chains: _Links | None = None
    """The reposts that others repeat, each linked to the original at the end of its chain."""

    def ends_of_chains(self) -> _Links:
        named = self.targets.post[self.targets.post >= 0]
        named.sort()
        chains = self._as_stated(REPOST, named[self.posts.is_repost[named]])
        chained = self._chained(chains)
        for _ in range(_LONGEST_CHAIN.bit_length()):
            _take_over(chains, chained, chains)
            chained = self._chained(chains)
            if not len(chained):
                break
        # What is left is a loop. It has no original, so each repost stands in for one.
        looped = chains.item[chained]
        chains.post[chained], chains.story[chained] = -1, looped
        chains.author[chained] = self.posts.author[looped]
        return chains

    def link(self, times: tuple[int, int]) -> tuple[Arrays, Arrays]:
        """The remaining columns of the posts of a span of time, and its reactions."""
        run = slice(*np.searchsorted(self.posts.time, times))
        links = {kind: self._in_run(kind, run) for kind in (REPOST, QUOTE, REPLY)}
        via = self.targets.post[self.unlinked.via[run]]
        # Where a table says that a repost repeats a repost, that one is the route to the original.
        reposts, chained = links[REPOST], self._chained(links[REPOST])
        via[reposts.item[chained] - run.start] = reposts.post[chained]
        assert self.chains
        _take_over(reposts, chained, self.chains)
        columns = self._described(run, links)
        columns |= self._addressed(run, links[REPLY], columns["original"])
        return columns, self._reactions(run, links, via, times)

    def _in_run(self, kind: int, run: slice) -> _Links:
        refers = self.posts.is_repost[run]
        if kind != REPOST:  # A repost of a quote or a reply is neither, as some formats mark it.
            key, author = self._stated(kind)
            refers = ((key[run] >= 0) | (author[run] >= 0)) & ~refers
        return self._as_stated(kind, (np.flatnonzero(refers) + run.start).astype(np.int32))

    def _stated(self, kind: int) -> tuple[Ints, Ints]:
        name = REFERENCES[kind]
        return getattr(self.unlinked, name), getattr(self.unlinked, f"{name}_author")

    def _as_stated(self, kind: int, item: Ints) -> _Links:
        key, author = (column[item] for column in self._stated(kind))
        story = np.where(key >= 0, self.targets.story[key], item)
        return self._with_authors(_Links(item, self.targets.post[key], story, author))

    def _with_authors(self, links: _Links) -> _Links:
        known = np.flatnonzero(links.post >= 0)
        links.author[known] = self.posts.author[links.post[known]]
        return links

    def _chained(self, reposts: _Links) -> Ints:
        return np.flatnonzero((reposts.post >= 0) & self.posts.is_repost[reposts.post])

    def _described(self, run: slice, links: dict[int, _Links]) -> Arrays:
        def spread(kind: int, values: Ints | bool, dtype: type, fill: int) -> Ints:
            column: Ints = np.full(run.stop - run.start, fill, dtype)
            column[links[kind].item - run.start] = values
            return column

        reposts = links[REPOST]
        columns = {
            "is_quote": spread(QUOTE, True, np.bool_, 0),
            "is_reply": spread(REPLY, True, np.bool_, 0),
            "original": spread(REPOST, reposts.post, np.int32, -1),
            "shared_author": spread(QUOTE, links[QUOTE].author, np.int32, -1),
        }
        columns["shared_author"][reposts.item - run.start] = reposts.author
        copy = np.flatnonzero(columns["original"] >= 0)
        original = columns["original"][copy].astype(np.intp)
        for name in _SHOWN:
            every = getattr(self.unlinked, name)
            columns[name], theirs = every[run].copy(), every[original]
            known = theirs >= (-1 if name == "sentiment" else 0)
            columns[name][copy] = np.where(known, theirs, columns[name][copy])
        return columns

    def _addressed(self, run: slice, replies: _Links, original: Ints) -> Arrays:
        """``addresses`` counts each post's share of ``addressed``."""
        row = self.unlinked.mention_row[run]
        directed = np.where((row >= 0) | (row == NO_MENTIONS), np.int8(0), np.int8(-1))
        naming, stored = np.flatnonzero(row >= 0), self.mentions.stored_row
        which, at = ranges(*(stored.searchsorted(row[naming], side) for side in ("left", "right")))
        post = np.concatenate([naming[which], replies.item - run.start])
        account = np.concatenate([self.mentions.account[at], replies.author])
        other = (account != self.posts.author[run][post]) & (original[post] < 0)
        directed[post[other]] = 1
        known = other & (account >= 0)
        pairs = Edges.distinct(post[known], account[known])
        addresses = np.bincount(pairs.followee, minlength=len(row))
        return {"directed": directed, "addresses": addresses, "addressed": pairs.follower}

    def _reactions(
        self, run: slice, links: dict[int, _Links], via: Ints, times: tuple[int, int]
    ) -> Arrays:
        posts, likes = self.posts, self.likes
        liking = slice(*np.searchsorted(likes.time, times))
        liked = self.targets.post[likes.key[liking]]
        by_likes = _Links(np.full_like(liked, -1), liked, liked, likes.author[liking].copy())
        groups = [*links.values(), self._with_authors(by_likes)]
        joined = _Links(*map(np.concatenate, zip(*groups, strict=True)))
        posted = joined.item[: len(joined.item) - len(liked)].astype(np.intp)
        kinds = np.array([*links, LIKE], np.int8)
        columns = joined._asdict() | {
            "time": np.concatenate([posts.time[posted], likes.time[liking]]),
            "actor": np.concatenate([posts.author[posted], likes.actor[liking]]),
            "kind": np.repeat(kinds, [len(group.item) for group in groups]),
            "via": np.concatenate([via[posted - run.start], by_likes.item]),
        }
        wanted = columns["actor"] != joined.author
        wanted[: len(posted)] &= ~posts.embedded[posted]
        order = np.argsort(columns["time"], kind="stable")
        order = order[wanted[order]]
        columns = {name: column[order] for name, column in columns.items()}
        follow = self.follows.find(columns["author"], columns["actor"])
        return columns | {"follow": follow.astype(np.int32)}


def _take_over(reposts: _Links, chained: Ints, chains: _Links) -> None:
    """Link some reposts to whatever the repost that each repeats is linked to."""
    earlier = np.searchsorted(chains.item, reposts.post[chained])
    for ours, theirs in zip(reposts[1:], chains[1:], strict=True):
        ours[chained] = theirs[earlier]
