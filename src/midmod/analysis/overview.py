"""What a study holds, and what about it would mislead."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from midmod.analysis import pitfalls
from midmod.analysis.display import format_value
from midmod.analysis.import_summary import notes_by_file
from midmod.analysis.result import TableResult
from midmod.corpus.columns import LIKE, REPOST
from midmod.corpus.scope import Scope
from midmod.runtime.clock import to_datetime

_COUNTS = {
    "posts": "Top-level items, reposts included",
    "reposts": "Of the posts",
    "quotes": "Of the posts",
    "replies": "Of the posts",
    "embedded_posts": "Seen only inside another item",
    "likes": "With a time",
    "authors": "Accounts with a post",
    "studied_accounts": "Accounts with an observed timeline",
    "accounts": "Named anywhere",
    "follows": "Distinct",
    "studied_follows": "Between studied accounts",
    "rejected": "Lines and rows set aside at import",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Overview(TableResult):
    """Counts after duplicates are merged. A share is None where the data cannot give it."""

    posts: int
    reposts: int
    quotes: int
    replies: int
    embedded_posts: int
    likes: int
    authors: int
    studied_accounts: int
    accounts: int
    follows: int
    studied_follows: int
    rejected: int
    first_post: datetime | None
    last_post: datetime | None
    timezone: str
    synthetic: bool
    explained_share: float | None
    """Of the reposts between studied accounts, those by a follower of the author."""
    captured_share: float | None
    """Of the reposts that the platform counted for the study's posts, those in the study."""
    topics: list[str]
    files: list[dict[str, str]]
    problems: dict[str, str]
    """What would mislead, by a fixed key such as ``reversed_graph``. Each is also a note."""

    def headline(self) -> str:
        times = [format_value(time, self.timezone) for time in (self.first_post, self.last_post)]
        span = f", from {times[0]} to {times[1]} {self.timezone}" if self.posts else ""
        posts, authors = "post" + "s" * (self.posts != 1), "author" + "s" * (self.authors != 1)
        sentences = [f"{self.posts:,} {posts} by {self.authors:,} {authors}{span}."]
        if self.explained_share is not None:
            sentences.append(
                f"The follow graph explains {self.explained_share:.1%} of the reposts between "
                "studied accounts."
            )
        if self.captured_share is not None:
            sentences.append(
                f"The study holds {self.captured_share:.1%} of the reposts that the platform "
                "counted for its posts."
            )
        return " ".join(sentences + ["The data is synthetic."] * self.synthetic)

    def tables(self) -> dict[str, pa.Table]:
        return {"": self.table, "Files": pa.Table.from_pylist(self.files)}


def describe(scope: Scope) -> Overview:
    return scope.cached("info", scope.corpus.manifest, Overview, lambda: _describe(scope))


def _describe(scope: Scope) -> Overview:
    corpus = scope.corpus
    manifest, counts = corpus.manifest, _count(scope)
    explained = pitfalls.explained_share(scope)
    problems = pitfalls.find(scope, explained)
    if counts["rejected"]:
        problems["rejected_rows"] = (
            f"Lines and rows set aside at import: {counts['rejected']:,}. "
            "`midmod export STUDY rejected` lists them."
        )
    times = corpus.posts.first_and_last_time()
    sources = sorted(manifest.sources, key=lambda source: source.name)
    meanings = list(_COUNTS.values())
    return Overview(
        table=pa.table({"what": list(counts), "count": list(counts.values()), "meaning": meanings}),
        notes=(*problems.values(), *notes_by_file(sources)),
        first_post=to_datetime(times[0]) if times else None,
        last_post=to_datetime(times[-1]) if times else None,
        timezone=scope.timezone,
        synthetic=manifest.synthetic,
        explained_share=explained,
        captured_share=_captured_share(scope),
        topics=list(manifest.topics),
        files=[{"file": source.name, "format": source.format} for source in sources],
        problems=problems,
        **counts,  # type: ignore[arg-type]
    )


def _count(scope: Scope) -> dict[str, int]:
    corpus = scope.corpus
    posts, follows, studied = corpus.posts, corpus.follows, corpus.facts.studied
    own = ~posts.embedded
    is_author = np.zeros(len(corpus.accounts.observed_from), bool)
    is_author[posts.author[own]] = True
    counts = {
        "posts": own.sum(),
        "reposts": (own & posts.is_repost).sum(),
        "quotes": (own & posts.is_quote).sum(),
        "replies": (own & posts.is_reply).sum(),
        "embedded_posts": posts.embedded.sum(),
        "likes": (corpus.reactions.kind == LIKE).sum(),
        "authors": is_author.sum(),
        "studied_accounts": studied,
        "accounts": len(is_author),
        "follows": len(follows.followee),
        "studied_follows": ((follows.followee < studied) & (follows.follower < studied)).sum(),
        "rejected": sum(segment.rows for segment in corpus.manifest.segments("rejected")),
    }
    return {name: int(counts[name]) for name in _COUNTS}


def _captured_share(scope: Scope) -> float | None:
    posts, reactions = scope.corpus.posts, scope.corpus.reactions
    counted = (posts.repost_count >= 0) & ~posts.embedded & ~posts.is_repost
    total = int(posts.repost_count.sum(where=counted, dtype=np.int64))
    reposted = reactions.post[(reactions.kind == REPOST) & (reactions.post >= 0)]
    return min(1.0, np.count_nonzero(counted[reposted]) / total) if total else None
