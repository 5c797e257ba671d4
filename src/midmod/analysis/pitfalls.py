"""Signs that a collection would mislead. Each check gives a sentence or two, or nothing."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow.parquet as pq

from midmod.analysis.caveats import not_english, sample_texts
from midmod.corpus.columns import REPOST
from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.clock import DAY, HOUR, MINUTE, NEVER, WEEK, show

Output = TypeVar("Output")

_LEAST_AUTHORS = 20
_WORD = re.compile(r"https?://\S+|(#\w+|\w{4,})")


def find(scope: Scope, explained: float | None) -> dict[str, str]:
    if scope.corpus.posts.embedded.all():
        return {"no_posts": "The study has no posts yet. Import a file of posts."}
    found = {
        "reversed_graph": _reversed_graph(scope),
        "no_graph": _no_graph(scope),
        "unexplained_reposts": _unexplained_reposts(explained),
        "no_reposts": _no_reposts(scope),
        "unobserved_accounts": _unobserved_accounts(scope),
        "incomplete_timelines": _incomplete_timelines(scope),
        "late_timelines": _late_timelines(scope),
        "time_gaps": _time_gaps(scope),
        "early_reposts": _early_reposts(scope),
        "keyword_collection": _keyword_collection(scope),
        "not_english": " ".join(not_english(scope)),
        "missing_columns": _missing_columns(scope),
    }
    return {key: sentence for key, sentence in found.items() if sentence}


def _reposts(scope: Scope, work: Callable[[Ints], Output]) -> Iterator[Output]:
    """``work`` on the reposts whose author is known, a run at a time."""
    reactions = scope.corpus.reactions

    def in_run(run: slice) -> Output:
        known = (reactions.kind[run] == REPOST) & (reactions.author[run] >= 0)
        return work(np.flatnonzero(known) + run.start)

    return scope.corpus.passes.in_runs(slice(0, len(reactions.time)), in_run)


def explained_share(scope: Scope) -> float | None:
    if not len(scope.follows):
        return None
    reactions, studied = scope.corpus.reactions, scope.corpus.facts.studied
    had_begun = np.append(scope.corpus.follows.time < scope.cutoff, False)

    def count(rows: Ints) -> tuple[int, int]:
        rows = rows[np.maximum(reactions.author[rows], reactions.actor[rows]) < studied]
        return int(had_begun[reactions.follow[rows]].sum()), len(rows)

    explained, reposts = np.sum(list(_reposts(scope, count)), axis=0).tolist()
    return float(explained / reposts) if reposts else None


def _reversed_graph(scope: Scope) -> str:
    """A sign test on the pairs whose follow runs one way only."""
    if not len(scope.follows):
        return ""
    reactions, follows = scope.corpus.reactions, scope.follows
    pairs = Edges.union(
        _reposts(scope, lambda rows: Edges.distinct(reactions.author[rows], reactions.actor[rows]))
    )

    def fits(run: slice) -> list[Bools]:
        ends = pairs.followee[run], pairs.follower[run]
        return [follows.find(*ends) >= 0, follows.find(*ends[::-1]) >= 0]

    along, against = scope.corpus.passes.gathered(slice(0, len(pairs)), fits)
    if against.sum() - along.sum() <= math.sqrt((along != against).sum()):
        return ""
    return (
        f"The follow graph looks reversed: of the pairs in which one account reposted another, "
        f"{along.mean():.0%} fit it as given and {against.mean():.0%} fit it turned round. If so, "
        "import it again with --column follower_id=NAME --column followee_id=NAME swapped."
    )


def _no_graph(scope: Scope) -> str:
    if scope.has_graph:
        return ""
    why = (
        "No follow joins two accounts with an observed timeline. Check that the follows and the "
        "posts name accounts alike."
        if len(scope.follows)
        else "There is no follow graph."
    )
    return f"{why} Edges are the pairs that interacted, and only the forward protocol applies."


def _unexplained_reposts(share: float | None) -> str:
    if share is None or share >= 0.5:
        return ""
    return (
        f"{1 - share:.0%} of the reposts between studied accounts are not by a follower of the "
        "author. The graph may be partial, or those posts came by other routes."
    )


def _no_reposts(scope: Scope) -> str:
    posts = scope.corpus.posts
    passed_on = (posts.is_repost | posts.is_quote) & ~posts.embedded
    if not passed_on.any():
        return (
            "No post is a repost or a quote, so there is no diffusion to learn from. If a table "
            "has them, name its column with --column repost_of_id=NAME."
        )
    unknown = np.count_nonzero(passed_on & (posts.shared_author < 0))
    if unknown < 0.1 * passed_on.sum():
        return ""
    return (
        f"For {unknown:,} of {passed_on.sum():,} reposts and quotes, the original's author is "
        "unknown, so they label no edge. Add the originals, or a repost_of_author_id column."
    )


def _unobserved_accounts(scope: Scope) -> str:
    follows, studied = scope.follows, scope.corpus.facts.studied
    in_graph = np.zeros(len(scope.observed), bool)
    in_graph[follows.followee] = in_graph[follows.follower] = True
    if not in_graph[studied:].any():
        return ""
    return (
        f"{in_graph[studied:].sum():,} of the {in_graph.sum():,} accounts in the follow graph have "
        "no observed timeline. Whether they repost is unknown, so their follows count for "
        "homogeneity but are not modelled."
    )


def _incomplete_timelines(scope: Scope) -> str:
    statuses: dict[str, set[str]] = {}
    for segment in scope.corpus.manifest.segments("spans"):
        with pq.ParquetFile(scope.corpus.store.data_folder / segment.file) as file:
            for span in file.read(["account_id", "status"]).to_pylist():
                statuses.setdefault(span["status"] or "complete", set()).add(span["account_id"])
    complete = statuses.pop("complete", set())
    counts = [
        f"{len(accounts - complete):,} {status}"
        for status, accounts in sorted(statuses.items())
        if accounts - complete
    ]
    return f"Some timelines could not be read in full: {', '.join(counts)}." if counts else ""


def _late_timelines(scope: Scope) -> str:
    """An account that was reposted long before its first item has posts that are missing."""
    corpus = scope.corpus
    reactions = corpus.reactions
    first = np.full(len(scope.observed) + 1, NEVER)  # The spare entry takes unknown authors.
    np.minimum.at(first, reactions.author, reactions.time)
    studied = slice(corpus.facts.studied)
    if not (late := np.sum(first[studied] < corpus.accounts.observed_from[studied] - DAY)):
        return ""
    return (
        f"The timelines of {late:,} studied accounts start late: others reacted to posts of theirs "
        "from before the first that was collected. Rates are taken over observed time."
    )


def _time_gaps(scope: Scope) -> str:
    """Silences with many posts in as long a time on both sides. Nights and weekends recur."""
    posts = scope.corpus.posts
    every = slice(0, len(posts.time))
    (times,) = scope.corpus.passes.gathered(
        every, lambda run: [posts.time[run][~posts.embedded[run]]]
    )
    steps = slice(0, len(times) - 1)
    last = scope.corpus.passes.where(steps, lambda run: times[1:][run] - times[run] >= HOUR)
    start, end = times[last], times[last + 1]
    length = end - start
    before = last + 1 - np.searchsorted(times, start - length)
    after = np.searchsorted(times, end + length) - last - 1
    # A quiet Sunday among a long study's few early posts costs too little to matter.
    many = np.maximum(np.where(length >= DAY, 30, 500), len(times) // 5000)
    gaps = np.flatnonzero(np.minimum(before, after) >= many)
    recurs = np.zeros(len(gaps), bool)
    for shift in (-WEEK, -DAY, DAY, WEEK):
        middle = start[gaps] + length[gaps] // 2 + shift
        other = np.minimum(np.searchsorted(end, middle), len(end) - 1)
        recurs |= (
            (other != gaps)
            & (start[other] <= middle)
            & (middle <= end[other])
            & (3 * length[other] >= length[gaps])
        )
    gaps = gaps[~recurs]
    if not len(gaps):
        return ""
    longest = gaps[np.argmax(length[gaps])]
    others = f" It is the longest of {len(gaps):,} such gaps." if len(gaps) > 1 else ""
    return (
        f"There is a gap in time: no post from {show(start[longest], scope.timezone)} to "
        f"{show(end[longest], scope.timezone)}, with many on both sides.{others} If collection "
        "stopped, that time wrongly counts as silence: start after it with --since."
    )


def _early_reposts(scope: Scope) -> str:
    posts = scope.corpus.posts

    def count(run: slice) -> tuple[int, int]:
        original = posts.original[run]
        is_early = posts.time[run] < posts.time[original] - MINUTE
        return int((is_early & (original >= 0)).sum()), int((original >= 0).sum())

    early, reposts = np.sum(
        list(scope.corpus.passes.in_runs(slice(0, len(posts.time)), count)), axis=0
    )
    if early <= 0.01 * reposts:
        return ""
    return (
        f"{early:,} of {reposts:,} reposts are dated before their originals. The files may "
        "differ in time zone or date order: see --assume-timezone and --date-order."
    )


def _keyword_collection(scope: Scope) -> str:
    posts = scope.corpus.posts
    per_author = np.zeros(len(scope.observed), np.int64)
    np.add.at(per_author, posts.author[~posts.embedded], 1)
    authors, once = np.count_nonzero(per_author), np.count_nonzero(per_author == 1)
    if authors < _LEAST_AUTHORS:
        return ""
    word, share = _commonest_word(scope)
    if share >= 0.6:
        sign = f"{share:.0%} of the posts contain {word!r}"
    elif once >= 0.6 * authors:
        sign = f"{once / authors:.0%} of the authors have a single post"
    else:
        return ""
    return (
        f"This looks like a keyword search or a sample, not whole timelines: {sign}. Rates of "
        "activity are then too low, and an account that kept quiet is missing, not a negative."
    )


def _commonest_word(scope: Scope) -> tuple[str, float]:
    texts = sample_texts(scope).to_pylist()
    words: Counter[str] = Counter()
    for text in texts:
        words.update(sorted({word.lstrip("#") for word in _WORD.findall(text.lower()) if word}))
    word, count = (words.most_common(1) or [("", 0)])[0]
    return word, count / max(len(texts), 1)


def _missing_columns(scope: Scope) -> str:
    posts, accounts = scope.corpus.posts, scope.corpus.accounts
    studied = slice(scope.corpus.facts.studied)
    known = {
        "text (topics, sentiment, mentions, hashtags, links)": (posts.text_row >= 0).any(),
        "media": (posts.has_media >= 0).any(),
        "repost counts": (posts.repost_count >= 0).any(),
        "like counts": (posts.like_count >= 0).any(),
        "follower counts": np.isfinite(accounts.follower_count[studied]).any(),
        "lifetime post counts": np.isfinite(accounts.post_count[studied]).any(),
        "account ages": np.isfinite(accounts.created[studied]).any(),
        "profile descriptions": np.isfinite(accounts.has_description[studied]).any(),
    }
    if not (missing := [name for name, is_known in known.items() if not is_known]):
        return ""
    return f"The input has no {', '.join(missing)}. Features that need them are unknown, not zero."
