"""How alike two accounts are in whom they follow, repost and name, and in what they write.

Each kind of likeness is latent semantic analysis (Deerwester et al., 1990) of a table of accounts
by things, with the randomised decomposition of Halko, Martinsson and Tropp (2011).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.features.history.history import History
from midmod.features.history.tokens import Tokens
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.blas import one_blas_thread
from midmod.runtime.kernels import kernel
from midmod.text.tokens import is_hashtag

KINDS = ("follows", "reposts", "names", "contacts", "tags", "words")
RANK = 16
_MOST_ACCOUNTS = 60_000
_MOST_ENTRIES = 1_000_000

Entries = tuple[Ints, Ints, Floats]
"""Accounts, things and weights."""


@dataclass(frozen=True)
class Profiles:
    """A table itself, by row. It keeps the rare things that two accounts share and few factors
    cannot, such as a home town's paper."""

    first_entry: Ints
    thing: Ints
    weight: Floats
    usual: Floats
    """Each row's mean cosine with the others."""

    @classmethod
    def of(cls, table: Any) -> "Profiles":
        """From things x accounts. Row 0 is added, and is empty."""
        by_account = table.T.tocsr()
        total = by_account @ table.sum(axis=1)
        usual = np.append(0, np.maximum(total - 1, 0) / max(len(total), 1)).astype(np.float32)
        first_entry = np.append(0, by_account.indptr).astype(np.int64)
        return cls(first_entry, by_account.indices.astype(np.int32), by_account.data, usual)

    def above_usual(self, first: Ints, second: Ints) -> Floats:
        """The logarithm of each pair's cosine over what is usual for its two rows."""
        spread = np.zeros(self.thing.max(initial=0) + 1, np.float32)
        cosines = _overlaps(self.first_entry, self.thing, self.weight, first, second, spread)
        usual = np.sqrt(self.usual[first] * self.usual[second])
        ratios: Floats = np.log((cosines + 0.01) / (usual + 0.01))
        return ratios


@dataclass(frozen=True)
class Likeness:
    row: Ints
    """Each studied account's row, and a last entry for all others. Row 0 is all zeros."""
    vectors: Floats
    """Rows x ``KINDS`` x ``RANK``, each of length 1 or 0."""
    profiles: list[Profiles]

    @classmethod
    def of(cls, scope: Scope, history: History, tokens: Tokens) -> "Likeness":
        accounts = np.flatnonzero(scope.observed)
        if len(accounts) > _MOST_ACCOUNTS:
            now = np.full(len(accounts), scope.cutoff)
            readings = (history.read(name, now, accounts) for name in ("posted", "reposted"))
            activity = sum(reading.counts[0] for reading in readings)
            accounts = np.sort(accounts[np.argsort(-activity, kind="stable")[:_MOST_ACCOUNTS]])
        row = np.zeros(scope.corpus.facts.studied + 1, np.int32)
        row[accounts] = np.arange(1, len(accounts) + 1)
        vectors = np.zeros((len(accounts) + 1, len(KINDS), RANK), np.float32)
        start = scope.rng().standard_normal((len(accounts), RANK + 8), np.float32)
        profiles = []
        for kind, (account, thing, weight) in enumerate(_tables(scope, history, tokens)):
            at = row[np.minimum(account, len(row) - 1)] - 1
            table = _weighted(at[at >= 0], thing[at >= 0], weight[at >= 0], len(accounts))
            vectors[1:, kind] = _factors(table, start)
            profiles.append(Profiles.of(table))
        return cls(row, vectors, profiles)

    def in_detail(self, first: Ints, second: Ints) -> list[Floats]:
        """For each of ``KINDS``. Slower than ``between``, and fastest with ``first`` sorted."""
        return [one.above_usual(self.row[first], self.row[second]) for one in self.profiles]

    def between(self, first: Ints, second: Ints) -> Floats:
        """``KINDS`` x pairs: cosines, and 0 where either account has nothing to go by."""
        cosines = np.empty((len(KINDS), len(first)), np.float32)
        _cosines(self.vectors, self.row[first], self.row[second], cosines)
        return cosines


def _tables(scope: Scope, history: History, tokens: Tokens) -> Iterator[Entries]:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    half_life = history.half_life / 2

    def fade(time: Ints) -> Floats:
        return np.exp2((time - scope.cutoff) / half_life).astype(np.float32)

    follows = _rarest_follows(scope)
    yield follows.follower, follows.followee, np.ones(len(follows), np.float32)
    window = scope.reaction_range()
    window = slice(max(window.start, window.stop - _MOST_ENTRIES), window.stop)
    rows = np.flatnonzero(reactions.author[window] >= 0) + window.start
    yield _with_self(reactions.actor[rows], reactions.author[rows], fade(reactions.time[rows]))
    named, passed = (
        history.heaviest(name, _MOST_ENTRIES // 4) for name in ("pair_named", "pair_passed")
    )
    yield _with_self(*named)
    one, other, counts = (np.concatenate(both) for both in zip(named, passed, strict=True))
    yield np.append(one, other), np.append(other, one), np.append(counts, counts)

    time = posts.time[tokens.posts]
    stop = int(np.searchsorted(time, scope.cutoff))
    tagged = np.flatnonzero(is_hashtag(tokens.hashes[: tokens.offsets[stop]]))[-_MOST_ENTRIES:]
    item = np.searchsorted(tokens.offsets, tagged, side="right") - 1
    yield posts.author[tokens.posts[item]], tokens.hashes[tagged] >> 12, fade(time[item])
    few = tokens.take(np.arange(0, stop, 1 + tokens.offsets[stop] // _MOST_ENTRIES))
    post = np.repeat(few.posts, np.diff(few.offsets))
    yield posts.author[post], few.hashes >> 12, fade(posts.time[post])


def _rarest_follows(scope: Scope) -> Edges:
    """Observed accounts' follows. If there are too many, those of the most followed are dropped."""
    follows = scope.follows
    if len(follows) <= _MOST_ENTRIES:
        return follows
    follows = follows[scope.observed[follows.follower]]
    fans = np.bincount(follows.followee)[follows.followee]
    follows, fans = follows[fans > 1], fans[fans > 1]
    if len(follows) <= _MOST_ENTRIES:
        return follows
    return follows[fans <= np.partition(fans, _MOST_ENTRIES)[_MOST_ENTRIES]]


def _with_self(account: Ints, other: Ints, weight: Floats) -> Entries:
    """An account counts as its own audience, which places it near those who attend to it."""
    own = np.flatnonzero(np.bincount(np.concatenate([account, other])))
    weights = np.concatenate([weight, np.full(len(own), 3, np.float32)])
    return np.concatenate([account, own]), np.concatenate([other, own]), weights


def _weighted(row: Ints, thing: Ints, weight: Floats, rows: int) -> Any:
    """Things x accounts, by log count and rarity, with each account's column of length 1."""
    from scipy import sparse

    table = sparse.csr_array((weight, (thing, row)), shape=(int(thing.max(initial=0)) + 1, rows))
    table = table[np.flatnonzero(np.diff(table.indptr) > 1)]
    users = np.diff(table.indptr)
    table.data = np.log1p(table.data) * np.repeat(np.log((rows + 1) / users), users).astype("f4")
    # Ordered by content, so that no rounding depends on how outside accounts are numbered.
    salt = np.random.default_rng(0).integers(1, 2**62, rows, np.uint64)
    marks = salt[table.indices] * table.data.view(np.uint32)
    table = table[np.argsort(np.add.reduceat(marks, table.indptr[:-1]))]
    lengths = np.sqrt(np.bincount(table.indices, table.data**2, rows)).astype(np.float32)
    table.data /= lengths[table.indices] + 1e-12
    return table


def _factors(table: Any, start: Floats) -> Floats:
    """Each account's place along the main directions in which accounts differ from their mean."""
    present = np.bincount(table.indices, minlength=len(start)) > 0
    if present.sum() < 3:
        return np.zeros((len(start), RANK), np.float32)
    basis = start

    def centred(columns: Floats) -> Floats:
        return np.where(present[:, None], columns - columns[present].mean(axis=0), 0)

    with one_blas_thread:
        for _ in range(3):
            image = centred(table.T @ (table @ centred(basis))).astype(np.float64)
            squares, directions = np.linalg.eigh(image.T @ image)
            sizes = np.sqrt(np.maximum(squares, 1e-12 * squares[-1] + 1e-30))
            basis = (image @ (directions / sizes)).astype(np.float32)
    places: Floats = basis[:, -RANK:] * np.sqrt(sizes[-RANK:])
    places /= np.linalg.norm(places, axis=1, keepdims=True) + 1e-12
    return places


@kernel
def _overlaps(
    first_entry: Ints, thing: Ints, weight: Floats, first: Ints, second: Ints, spread: Floats
) -> Floats:
    """Dot products of sparse rows. The first row is spread out once for all its pairs."""
    products = np.zeros(len(first), np.float32)
    held = 0
    for pair in range(len(first)):
        if first[pair] != held:
            for entry in range(first_entry[held], first_entry[held + 1]):
                spread[thing[entry]] = 0
            held = first[pair]
            for entry in range(first_entry[held], first_entry[held + 1]):
                spread[thing[entry]] = weight[entry]
        entries = slice(first_entry[second[pair]], first_entry[second[pair] + 1])
        things, weights, total = thing[entries], weight[entries], np.float32(0)
        for at in range(len(things)):
            total += spread[np.uint32(things[at])] * weights[at]
        products[pair] = total
    return products


@kernel
def _cosines(vectors: Floats, first: Ints, second: Ints, cosines: Floats) -> None:
    for pair in range(len(first)):
        one, other = vectors[first[pair]], vectors[second[pair]]
        for kind in range(len(cosines)):
            total = np.float32(0)
            for at in range(RANK):
                total += one[kind, at] * other[kind, at]
            cosines[kind, pair] = total
