"""What each post repeats, quotes, answers and mentions, and the reactions that these make."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from midmod.corpus.columns import LIKE, QUOTE, REPLY, REPOST, Posts, Reactions
from midmod.corpus.edges import Edges
from midmod.corpus.merge.posts import read_column
from midmod.corpus.merge.references import REFERENCES, take_found
from midmod.runtime.arrays import Ints

_LONGEST_CHAIN = 2**20


@dataclass
class _Links:
    """The posts that refer to another in one way, and to what."""

    item: Ints
    post: Ints
    story: Ints
    author: Ints


def link_posts(folder: Path) -> None:
    links = {kind: _links(folder, kind) for kind in REFERENCES}
    via = take_found(folder, "via")["post"]
    _follow_chains(links[REPOST], via, Posts(folder))
    _describe_posts(folder, links)
    _save_addressed(folder, links[REPLY])
    _save_reactions(folder, links, via)


def _links(folder: Path, kind: int) -> _Links:
    posts = Posts(folder)
    author = read_column(folder, f"{REFERENCES[kind]}_author", np.int32)
    found = take_found(folder, REFERENCES[kind])["post"]
    # A repost of a quote or a reply is neither, though some formats mark it so.
    refers = (
        posts.is_repost if kind == REPOST else ((found != -1) | (author >= 0)) & ~posts.is_repost
    )
    item = np.flatnonzero(refers).astype(np.int32)
    found, author = found[item], author[item]
    post = np.maximum(found, -1)
    story = np.where(found == -1, item, np.where(found >= 0, found, -2 - found))
    return _Links(item, post, story, np.where(post >= 0, posts.author[post], author))


def _follow_chains(reposts: _Links, via: Ints, posts: Posts) -> None:
    """Where a table says that a repost repeats a repost, that one is the route to the original."""
    chained = np.flatnonzero((reposts.post >= 0) & posts.is_repost[reposts.post])
    via[reposts.item[chained]] = reposts.post[chained]
    for _ in range(_LONGEST_CHAIN.bit_length()):
        earlier = np.searchsorted(reposts.item, reposts.post[chained])
        for column in (reposts.story, reposts.author, reposts.post):
            column[chained] = column[earlier]
        chained = chained[(reposts.post[chained] >= 0) & posts.is_repost[reposts.post[chained]]]
    reposts.post[chained] = -1  # What is left is a loop, with no original.


def _describe_posts(folder: Path, links: dict[int, _Links]) -> None:
    posts = Posts(folder)
    count = len(posts.time)

    def spread(kind: int, values: Ints | bool, dtype: type, fill: int) -> Ints:
        column: Ints = np.full(count, fill, dtype)
        column[links[kind].item] = values
        return column

    reposts = links[REPOST]
    shared_author = spread(QUOTE, links[QUOTE].author, np.int32, -1)
    shared_author[reposts.item] = reposts.author
    posts.save(
        is_quote=spread(QUOTE, True, np.bool_, 0),
        is_reply=spread(REPLY, True, np.bool_, 0),
        original=spread(REPOST, reposts.post, np.int32, -1),
        shared_author=shared_author,
    )
    copy, original = reposts.item[reposts.post >= 0], reposts.post[reposts.post >= 0]
    for name, dtype, missing in (
        ("has_hashtag", np.int8, -1),
        ("has_url", np.int8, -1),
        ("has_media", np.int8, -1),
        ("sentiment", np.float32, np.nan),
        ("text_row", np.int64, -1),
    ):
        column = read_column(folder, name, dtype, missing)
        known = column[original] >= -1 if dtype is np.float32 else column[original] >= 0
        column[copy[known]] = column[original[known]]
        posts.save(**{name: column})


def _save_addressed(folder: Path, replies: _Links) -> None:
    posts = Posts(folder)
    directed = np.where(read_column(folder, "mention_row", np.int64) >= 0, 0, -1).astype(np.int8)
    mentions = take_found(folder, "mentions")
    post = np.concatenate([mentions["post"], replies.item])
    account = np.concatenate([mentions["account"], replies.author])
    other = (account != posts.author[post]) & (posts.original[post] < 0)
    directed[post[other]] = 1
    known = other & (account >= 0)
    pairs = Edges.distinct(post[known], account[known])
    start = np.bincount(pairs.followee + 1, minlength=len(directed) + 1)
    posts.save(
        directed=directed,
        address_start=np.cumsum(start, out=start),
        addressed=pairs.follower,
    )


def _save_reactions(folder: Path, links: dict[int, _Links], via: Ints) -> None:
    posts = Posts(folder)
    likes = take_found(folder, "likes")
    liked, liked_author = likes["post"], likes["author"]
    liked_author[liked >= 0] = posts.author[liked[liked >= 0]]
    groups = [*links.values(), _Links(np.full_like(liked, -1), liked, liked, liked_author)]

    def joined(name: str) -> Ints:
        return np.concatenate([getattr(group, name) for group in groups], dtype=np.int32)

    item = joined("item")
    posted = item[: len(item) - len(liked)]
    actor = np.concatenate([posts.author[posted], likes["actor"]], dtype=np.int32)
    time = np.concatenate([posts.time[posted], likes["time"]], dtype=np.int64)
    wanted = actor != joined("author")
    wanted[: len(posted)] &= ~posts.embedded[posted]
    order = np.argsort(time, kind="stable")
    order = order[wanted[order]]
    reactions = Reactions(folder)
    reactions.save(time=time[order], actor=actor[order], item=item[order])
    kinds = np.repeat(np.array([*links, LIKE], np.int8), [len(group.item) for group in groups])
    reactions.save(kind=kinds[order], via=np.append(via, np.int32(-1))[item[order]])
    for name in ("post", "story", "author"):
        reactions.save(**{name: joined(name)[order]})
