"""The corpus's arrays. Each is a file that is mapped into memory when first used.

Posts are numbered in time order, so the past is a prefix. Accounts are numbered with the studied
ones first, each group in the order of their ids. -1 and NaN mean unknown or absent.
"""

import mmap
from pathlib import Path
from typing import ClassVar
from weakref import WeakValueDictionary

import numpy as np

from midmod.runtime.arrays import Array, Bools, Floats, Ints

REACTIONS = ("repost", "quote", "reply", "like")
REPOST, QUOTE, REPLY, LIKE = range(len(REACTIONS))


_MAPS: WeakValueDictionary[int, mmap.mmap] = WeakValueDictionary()
_WORTH_RELEASING = 2**25


def release_pages() -> None:
    """Stop counting the columns that were read as the process's memory. They stay readable."""
    if hasattr(mmap, "MADV_DONTNEED"):
        for reference in _MAPS.valuerefs():
            if (mapped := reference()) and len(mapped) > _WORTH_RELEASING:
                mapped.madvise(mmap.MADV_DONTNEED)


class _Columns:
    prefix: ClassVar[str]

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getattr__(self, name: str) -> Array:
        if name not in type(self).__annotations__:
            raise AttributeError(name)
        # Copy-on-write, because numba would compile each kernel again for read-only arrays.
        mapped = np.load(self._folder / f"{self.prefix}.{name}.npy", mmap_mode="c")
        _MAPS[id(mapped.base)] = mapped.base
        setattr(self, name, column := np.asarray(mapped))
        return column

    def save(self, **columns: Array) -> None:
        for name, column in columns.items():
            np.save(self._folder / f"{self.prefix}.{name}.npy", column)


class Posts(_Columns):
    """Every item: originals, replies, quotes and reposts. A repost shows its original's text."""

    prefix = "posts"
    time: Ints
    author: Ints
    is_repost: Bools
    is_quote: Bools
    is_reply: Bools
    embedded: Bools
    """Seen only inside another item, so selected by its outcome: never an exposure or a rate."""
    original: Ints
    """The post that a repost repeats, if the study has it."""
    shared_author: Ints
    """Whose post is reposted or quoted."""
    has_hashtag: Ints
    """1, 0, or -1 for unknown, like the next three."""
    has_url: Ints
    has_media: Ints
    directed: Ints
    """Replies to or mentions another account, in the study or not."""
    sentiment: Floats
    repost_count: Ints
    """Read after the events, like ``like_count``: no forecast may use them."""
    like_count: Ints
    text_row: Ints
    """Where the text is, counting through the rows of the store's post segments."""
    address_start: Ints
    """``addressed[address_start[p]:address_start[p + 1]]`` are the known accounts, other than the
    author, that post p's own text mentions or replies to. Empty for a repost with an original."""
    addressed: Ints

    def addresses(self, posts: slice) -> tuple[Ints, Ints]:
        """For a run of posts, each pair of a post and an account that it addresses."""
        starts = self.address_start[posts.start : posts.stop + 1]
        return np.repeat(np.r_[posts], np.diff(starts)), self.addressed[starts[0] : starts[-1]]


class Reactions(_Columns):
    """Reposts, quotes, replies and dated likes of other accounts' posts, in time order."""

    prefix = "reactions"
    time: Ints
    kind: Ints
    actor: Ints
    author: Ints
    post: Ints
    """The post reacted to, if the study has it."""
    story: Ints
    """``post``, or else its first reaction, whose text and time stand in for it. -1 only for a
    like of an absent post."""
    item: Ints
    """The reaction as a post. -1 for a like."""
    via: Ints
    """The repost through which it arrived, where the data says."""


class Follows(_Columns):
    """Distinct follows, ordered by followee and then follower."""

    prefix = "follows"
    followee: Ints
    follower: Ints
    time: Ints
    """When it began, or ``-NEVER`` if it is known only from a snapshot."""


class Accounts(_Columns):
    """Every account that is named anywhere. Profile columns are snapshots."""

    prefix = "accounts"
    observed_from: Ints
    """``NEVER`` for an account without an observed timeline."""
    observed_to: Ints
    """``NEVER`` if it was observed to the end of the data."""
    follower_count: Floats
    following_count: Floats
    post_count: Floats
    has_description: Floats
    created: Floats
    fetched: Floats
    """When the profile was read."""
