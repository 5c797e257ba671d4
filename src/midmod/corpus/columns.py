"""The corpus's arrays. Each is a file that is mapped into memory when first used.

Posts are numbered in time order, so the past is a prefix. Accounts are numbered with the studied
ones first, each group in the order of their ids. -1 and NaN mean unknown or absent.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, ClassVar

import numpy as np

from midmod.runtime.arrays import Array, Bools, Floats, Ints
from midmod.runtime.mapping import map_file

REACTIONS = ("repost", "quote", "reply", "like")
REPOST, QUOTE, REPLY, LIKE = range(len(REACTIONS))

_HEADER_BYTES = 64
"""A file opens with the name of its values' type, padded to this."""


class Columns:
    """A subclass's annotations name its arrays."""

    prefix: ClassVar[str]

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getattr__(self, name: str) -> Array:
        if name not in type(self).__annotations__:
            raise AttributeError(name)
        content = map_file(self._path(name))
        kind = content[:_HEADER_BYTES].decode().strip()
        setattr(self, name, column := np.frombuffer(content, kind, offset=_HEADER_BYTES))
        return column

    @contextmanager
    def appending(self) -> Iterator[Callable[..., None]]:
        """Yield a function that adds its keyword arguments to the ends of those new arrays."""
        files: dict[str, tuple[BinaryIO, np.dtype[np.generic]]] = {}
        with ExitStack() as stack:

            def append(**columns: Array) -> None:
                for name, column in columns.items():
                    if name not in files:
                        files[name] = stack.enter_context(self._path(name).open("wb")), column.dtype
                        files[name][0].write(column.dtype.str.encode().ljust(_HEADER_BYTES))
                    file, kind = files[name]
                    file.write(np.ascontiguousarray(column, kind).data)

            yield append

    def save(self, **columns: Array) -> None:
        with self.appending() as append:
            append(**columns)

    def _path(self, name: str) -> Path:
        return self._folder / f"{self.prefix}.{name}"


class Posts(Columns):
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

    def first_and_last_time(self) -> list[int]:
        """Of the posts that are not embedded. Empty if there is none."""
        if self.embedded.all():
            return []
        return [
            int(self.time[self.embedded.argmin()]),
            int(self.time[-1 - self.embedded[::-1].argmin()]),
        ]

    def addresses(self, posts: slice) -> tuple[Ints, Ints]:
        """For a run of posts, each pair of a post and an account that it addresses."""
        starts = self.address_start[posts.start : posts.stop + 1]
        return np.repeat(np.r_[posts], np.diff(starts)), self.addressed[starts[0] : starts[-1]]


class Reactions(Columns):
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
    follow: Ints
    """The actor's follow of the author, whenever it began."""


class Follows(Columns):
    """Distinct follows, ordered by followee and then follower."""

    prefix = "follows"
    followee: Ints
    follower: Ints
    time: Ints
    """When it began, or ``-NEVER`` if it is known only from a snapshot."""


class Accounts(Columns):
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
