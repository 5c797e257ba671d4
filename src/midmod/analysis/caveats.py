"""What a reader must be told about the data behind a result. Each gives a sentence or none."""

import numpy as np
import pyarrow as pa

from midmod.corpus.columns import LIKE, REPLY
from midmod.corpus.scope import Scope
from midmod.features.catalogue import PAPER
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, NEVER, show

_FEW_POSTS = 10
_RUNS, _RUN_LENGTH = 20, 100


def about_snapshots(scope: Scope) -> list[str]:
    """Snapshots that postdate the cutoff, a cutoff past the data, and ``absent_reactions``."""
    corpus, notes = scope.corpus, absent_reactions(scope)

    def is_later(fetched: float) -> bool:
        # An undated snapshot was probably read when the collection ended, or after.
        return bool(np.nan_to_num(fetched, nan=corpus.facts.end) > scope.cutoff + DAY)

    studied = slice(corpus.facts.studied)
    profiled = ~np.isnan(corpus.accounts.follower_count[studied])
    later = []
    if (corpus.follows.time == -NEVER).any() and is_later(corpus.facts.follows_fetched or np.nan):
        later.append("follows")
    if profiled.any() and is_later(corpus.accounts.fetched[studied][profiled].max()):
        later.append("profiles")
    if later:
        notes.append(
            f"The {' and '.join(later)} are snapshots, which may postdate the cutoff and so know "
            "a little of the future."
        )
    if gone := int((corpus.accounts.observed_to[studied] < scope.cutoff).sum()):
        notes.append(
            f"{gone:,} of {studied.stop:,} studied accounts are left out, since their timelines "
            "end before the cutoff. Crawl them again, or choose an earlier --as-of."
        )
    if (last := scope.without_silence().cutoff) < scope.cutoff:
        notes.append(
            f"The study falls silent on {show(last, scope.timezone)}, before the cutoff, so "
            "nothing is known of the time between."
        )
    return notes


def about_the_cutoff(scope: Scope) -> list[str]:
    """For a result about edges: ``about_snapshots``, and a missing graph."""
    notes = about_snapshots(scope)
    if not scope.has_graph:
        notes.append(
            "No follows join the studied accounts, so the edges are the pairs that had "
            "interacted before the cutoff."
        )
    return notes


def absent_reactions(scope: Scope) -> list[str]:
    """Kinds of reaction that were asked for, and that the data does not have."""
    kinds = scope.corpus.reactions.kind[scope.reaction_range()]
    return [
        f"The data has no dated {name}, so --reactions {name} adds nothing."
        for kind, name in ((REPLY, "replies"), (LIKE, "likes"))
        if kind in scope.kinds and kind not in kinds
    ]


def dominant_posts(posts: Ints) -> list[str]:
    """From the post of each diffusion that was scored."""
    _, counts = np.unique(posts, return_counts=True)
    needed = int(np.searchsorted(np.cumsum(np.sort(counts)[::-1]), len(posts) / 2)) + 1
    if not len(posts) or needed > _FEW_POSTS:
        return []
    return [
        f"Just {needed} of {len(counts):,} posts drew half of the {len(posts):,} diffusions "
        "that were scored, so the scores say much about those posts."
    ]


def unknown_features(rows: Floats) -> list[str]:
    """From some rows of the paper's features, those that the input cannot supply."""
    absent = (name for at, name in enumerate(PAPER) if np.isnan(rows[..., at]).all())
    names = dict.fromkeys(name.partition("_")[2] or name for name in absent)
    if not names:
        return []
    return [f"The data cannot supply these features, so they are missing: {', '.join(names)}."]


def sample_texts(scope: Scope) -> pa.ChunkedArray:
    """Runs of posts from all over the scope. Single posts would each cost a read."""
    posts = scope.post_range()
    starts = np.linspace(posts.start, posts.stop, _RUNS, endpoint=False).astype(int)
    sample = np.unique(starts[:, None] + np.arange(_RUN_LENGTH))
    return scope.corpus.texts(sample[sample < posts.stop]).drop_null()


def not_english(scope: Scope) -> list[str]:
    from midmod.text.language import english_share

    def measure() -> float:
        texts = sample_texts(scope)
        return english_share(texts) if len(texts) else 1.0

    share = scope.about(None).cached("english", None, float, measure)
    if share >= 0.8:
        return []
    return [
        f"Only about {share:.0%} of the posts are in English. VADER knows no other language, so "
        "positive_share and negative_share say little here."
    ]
