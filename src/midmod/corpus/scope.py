"""What one question may see: a corpus, a topic, and the time before a cutoff."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, reduce

import numpy as np

from midmod.corpus.columns import QUOTE, REPOST
from midmod.corpus.corpus import Corpus
from midmod.corpus.edges import Edges
from midmod.corpus.topics import on_topic
from midmod.errors import InputError, TooLittleData
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.clock import DAY, NEVER, show
from midmod.runtime.kernels import kernel
from midmod.store.codec import Value
from midmod.store.manifest import Topic

ALL_POSTS = "all posts"
LEAST_POSITIVES = 30
"""With fewer positive cases on either side of a cutoff, no score is given."""
_TAIL, _POSTS_PER_STRAY = 20_000, 1_000


@dataclass(frozen=True, eq=False)
class Subject:
    """The posts that a question is about: one topic, several pooled, or all."""

    name: str = ALL_POSTS
    topics: tuple[Topic, ...] = ()
    _matches: dict[Corpus, Bools] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[type["Subject"], tuple[str, tuple[Topic, ...]]]:
        return Subject, (self.name, self.topics)

    def matches(self, corpus: Corpus) -> Bools:
        if corpus not in self._matches:
            self._matches[corpus] = (
                on_topic(corpus, self.topics)
                if self.topics
                else np.ones(len(corpus.posts.time), bool)
            )
        return self._matches[corpus]


@dataclass(frozen=True, eq=False)
class Scope:
    """The resolved options that every analysis shares.

    Learn only from ``[since, cutoff)``. Methods that take times also reach past the cutoff, for
    labels and for the posts to be scored.
    """

    corpus: Corpus
    cutoff: int
    since: int = -NEVER
    subject: Subject = field(default_factory=Subject)
    kinds: tuple[int, ...] = (REPOST, QUOTE)
    """The reactions that count as diffusions."""
    timezone: str = "UTC"
    random_state: int = 0

    def __reduce__(self) -> tuple[type["Scope"], tuple[object, ...]]:
        """Without the arrays that it has computed, which a worker can compute faster than fetch."""
        return Scope, tuple(getattr(self, item.name) for item in fields(self))

    def at(self, cutoff: int) -> "Scope":
        return replace(self, cutoff=int(cutoff))

    def without_silence(self) -> "Scope":
        """The scope as of its last post, if that was over a day before the cutoff.

        When a whole study falls silent, the collection has stopped, and not the accounts. A few
        stray posts after a long silence, such as misdated ones, do not end it.
        """
        posts, window = self.corpus.posts, self.post_range()
        tail = slice(max(window.start, window.stop - _TAIL), window.stop)
        times = posts.time[tail][~posts.embedded[tail]]
        if not len(times):
            return self
        times = times[-1 - len(times) // _POSTS_PER_STRAY :]
        later_half = times[0] - posts.time[(window.start + window.stop) // 2]
        silent = np.append(np.diff(times) > max(DAY, later_half // 4), True)
        last = int(times[np.argmax(silent)])
        return self.at(last + 1) if self.cutoff - last > DAY else self

    def about(self, topic: str | None) -> "Scope":
        """The same scope for one of the study's topics, or for all posts."""
        if topic is None:
            return replace(self, subject=Subject())
        topics = self.corpus.manifest.topics
        if topic not in topics:
            raise InputError(
                f"The study has no topic {topic!r}. It has: {', '.join(topics) or 'none'}. "
                "Define one with: midmod topic STUDY NAME WORD..."
            )
        return replace(self, subject=Subject(topic, (topics[topic],)))

    @property
    def start(self) -> int:
        """The beginning of the data in scope."""
        return max(self.since, self.corpus.facts.start)

    @property
    def on_subject(self) -> str:
        """Words to follow "posts" in a message."""
        return f" on {self.subject.name}" if self.subject.topics else ""

    @property
    def on_topic(self) -> Bools:
        """For each post of the corpus, at any time."""
        return self.subject.matches(self.corpus)

    def rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.random_state, *stream])

    def cached(
        self, name: str, options: object, kind: type[Value], compute: Callable[[], Value]
    ) -> Value:
        """``compute()``, or its stored value for the same data, scope and options."""
        subject = (self.subject.name, self.subject.topics)
        scope = (self.cutoff, self.since, subject, self.kinds, self.timezone, self.random_state)
        with one_blas_thread:
            return self.corpus.cache.get(name, [scope, options], kind, compute)

    def post_range(self, start: int | None = None, end: int | None = None) -> slice:
        """The posts of ``[start, end)``, by default those that may be learned from."""
        return self._range(self.corpus.posts.time, start, end)

    def reaction_range(self, start: int | None = None, end: int | None = None) -> slice:
        return self._range(self.corpus.reactions.time, start, end)

    def _range(self, times: Ints, start: int | None, end: int | None) -> slice:
        start = self.since if start is None else max(start, self.since)
        first, last = np.searchsorted(times, [start, self.cutoff if end is None else end])
        return slice(int(first), int(max(first, last)))

    def originals(self, start: int | None = None, end: int | None = None) -> Ints:
        """On-topic posts other than reposts, from their authors' observed timelines."""
        posts, on_topic = self.corpus.posts, self.on_topic

        def wanted(run: slice) -> Bools:
            return on_topic[run] & ~posts.is_repost[run] & self.in_timelines(run)

        return self.corpus.passes.where(self.post_range(start, end), wanted)

    def in_timelines(self, run: slice) -> Bools:
        """For a run of posts, whether each is an item of an observed timeline."""
        posts = self.corpus.posts
        return ~posts.embedded[run] & self.was_observed(posts.author[run], posts.time[run])

    def diffusions(
        self, start: int | None = None, end: int | None = None, *, along_edges: bool = False
    ) -> Ints:
        """The reactions that pass on an on-topic post of a known author."""
        wanted, edge_of = self.is_diffusion, self.edge_of if along_edges else None
        return self.corpus.passes.where(
            self.reaction_range(start, end),
            (lambda run: wanted(run) & (edge_of(run) >= 0)) if edge_of else wanted,
        )

    @property
    def is_diffusion(self) -> Callable[[slice], Bools]:
        """For a run of reactions, whether each is among ``diffusions``. Any thread may call it."""
        if not self.subject.topics:
            return self.counts_as_diffusion
        on_topic, story = self.on_topic, self.corpus.reactions.story
        return lambda run: self.counts_as_diffusion(run) & on_topic[story[run]]

    def counts_as_diffusion(self, run: slice) -> Bools:
        """For a run of reactions, whether each is a diffusion on any topic."""
        reactions = self.corpus.reactions
        return (
            self.is_counted_kind(run) & (reactions.author[run] >= 0) & (reactions.story[run] >= 0)
        )

    def is_counted_kind(self, run: slice) -> Bools:
        kinds = self.corpus.reactions.kind[run]
        counted: Bools = reduce(np.logical_or, (kinds == kind for kind in self.kinds))
        return counted

    def was_observed(self, accounts: Ints, times: Ints) -> Bools:
        spans = self.corpus.accounts
        return _within(spans.observed_from, spans.observed_to, accounts, times)

    @cached_property
    def observed(self) -> Bools:
        """For each account, whether its timeline was being observed at the cutoff."""
        spans = self.corpus.accounts
        return (spans.observed_from < self.cutoff) & (self.cutoff <= spans.observed_to)

    @cached_property
    def follows(self) -> Edges:
        """Every follow that is not known to have begun after the cutoff."""
        return self._some_follows(self.corpus.follows.time < self.cutoff)

    @cached_property
    def _is_modelled(self) -> Bools:
        """For each follow of the corpus."""
        follows, observed = self.corpus.follows, self.observed
        modelled = follows.time < self.cutoff
        if not observed.all():
            modelled &= observed[follows.followee] & observed[follows.follower]
        return modelled

    def _some_follows(self, wanted: Bools) -> Edges:
        every = Edges(self.corpus.follows.followee, self.corpus.follows.follower)
        return every if wanted.all() else every[wanted]

    @cached_property
    def edge_of(self) -> Callable[[Ints | slice], Ints]:
        """For some reactions, the position in ``edges`` of each one's author and actor, or -1."""
        reactions, edges = self.corpus.reactions, self.edges
        if not self.has_graph:
            return lambda rows: edges.find(reactions.author[rows], reactions.actor[rows])
        position = np.full(len(self._is_modelled) + 1, -1, np.int32)
        position[:-1][self._is_modelled] = np.arange(len(edges), dtype=np.int32)
        return lambda rows: position[reactions.follow[rows]]

    @property
    def has_graph(self) -> bool:
        return bool(self._is_modelled.any())

    @cached_property
    def edges(self) -> Edges:
        """The edges to model: follows with both ends observed at the cutoff.

        Without any, they are the pairs in which the follower has reacted to or mentioned the
        followee.
        """
        if self.has_graph:
            return self._some_follows(self._is_modelled)
        posts, reactions = self.corpus.posts, self.corpus.reactions
        window, reacted = self.post_range(), self.reaction_range()
        post, addressed = posts.addresses(window)
        own = ~posts.is_repost[post] & ~posts.embedded[post]
        followee = np.concatenate([reactions.author[reacted], addressed[own]])
        follower = np.concatenate([reactions.actor[reacted], posts.author[post[own]]])
        wanted = (followee >= 0) & self.observed[followee] & self.observed[follower]
        return Edges.distinct(followee[wanted], follower[wanted])

    def require_posts(self) -> None:
        """Stop with the reason if there is nothing on the subject to learn from."""
        if self.on_topic[self.post_range()].any():
            return
        if not len(self.corpus.posts.time):
            raise TooLittleData("the study has no posts. Import a table of posts.")
        if not self.on_topic.any():
            raise TooLittleData(
                f"the topic {self.subject.name!r} matches no post. "
                "Check its keywords with `midmod topic STUDY`."
            )
        first, last = self.corpus.posts.time[self.on_topic][[0, -1]]
        raise TooLittleData(
            f"the chosen time has no posts{self.on_subject}; they run from "
            f"{show(first, self.timezone)} to {show(last, self.timezone)}. "
            "Change --since or --as-of."
        )


@kernel
def _within(starts: Ints, ends: Ints, accounts: Ints, times: Ints) -> Bools:
    within = np.empty(len(accounts), np.bool_)
    for row in range(len(accounts)):
        within[row] = (starts[accounts[row]] <= times[row]) & (times[row] < ends[accounts[row]])
    return within
