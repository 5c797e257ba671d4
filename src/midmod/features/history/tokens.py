"""The words and tags of a bounded sample of a study's posts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.corpus.corpus import Corpus
from midmod.corpus.scope import Scope
from midmod.features.history.events import data_span, timeline_posts
from midmod.runtime.arrays import Array, Ints
from midmod.runtime.kernels import kernel
from midmod.text.batches import Texts, offsets_of
from midmod.text.tokens import token_hashes

MOST_TEXTS = 650_000


@dataclass(frozen=True)
class Tokens:
    """Post ``posts[i]`` has the tokens ``hashes[offsets[i]:offsets[i + 1]]``."""

    posts: Ints
    offsets: Ints
    hashes: Array

    @classmethod
    def read(cls, corpus: Corpus, posts: Ints) -> "Tokens":
        counts, pieces = np.zeros(len(posts), np.int64), []
        batches = corpus.text_batches(posts)
        for at, offsets, hashes in corpus.workers.threads(
            lambda one: (one[0], *_tokenise(one[1])), batches
        ):
            counts[at] = np.diff(offsets)
            pieces.append((at, offsets, hashes))
        starts = offsets_of(counts)
        every = np.empty(starts[-1], np.uint32)
        for at, offsets, hashes in pieces:
            _copy_runs(hashes, offsets, counts[at], every, starts[at])
        return cls(posts, starts, every)

    @classmethod
    def of_draft(cls, text: str) -> "Tokens":
        return cls(np.array([-1]), *_tokenise(pa.array([text], pa.string())))

    def take(self, rows: Ints) -> "Tokens":
        first = self.offsets[rows]
        offsets = offsets_of(self.offsets[rows + 1] - first)
        hashes = np.empty(offsets[-1], np.uint32)
        _copy_runs(self.hashes, first, np.diff(offsets), hashes, offsets)
        return Tokens(self.posts[rows], offsets, hashes)

    def followed_by(self, more: "Tokens") -> "Tokens":
        return Tokens(
            np.concatenate([self.posts, more.posts]),
            np.concatenate([self.offsets[:-1], more.offsets + self.offsets[-1]]),
            np.concatenate([self.hashes, more.hashes]),
        )

    def of(self, corpus: Corpus, posts: Ints) -> "Tokens":
        """The tokens of distinct posts in order. Any that are not among these are read."""
        at = np.searchsorted(self.posts, posts)
        held = at < len(self.posts)
        held[held] = self.posts[at[held]] == posts[held]
        found = self.take(at[held])
        if held.all():
            return found
        both = found.followed_by(Tokens.read(corpus, posts[~held]))
        return both.take(np.argsort(both.posts))


@kernel
def _copy_runs(source: Array, starts: Ints, lengths: Ints, target: Array, places: Ints) -> None:
    for run in range(len(lengths)):
        for step in range(lengths[run]):
            target[places[run] + step] = source[starts[run] + step]


def _tokenise(texts: Texts) -> tuple[Ints, Array]:
    # Read as a hashtag, a mention gives a tag of its own, and the words of the name.
    return token_hashes(pc.replace_substring(texts, "@", "#"))


@dataclass(frozen=True)
class TextSample:
    """Every ``stride``-th item of the observed timelines before a cutoff."""

    stride: int
    tokens: Tokens

    @classmethod
    def before(cls, scope: Scope) -> "TextSample":
        def read() -> TextSample:
            items = timeline_posts(scope, scope.cutoff - data_span(scope))
            items = items[scope.corpus.posts.text_row[items] >= 0]
            stride = max(1, -(-len(items) // MOST_TEXTS))
            return cls(stride, Tokens.read(scope.corpus, items[::stride].copy()))

        return scope.about(None).cached("forecast-texts", None, cls, read)
