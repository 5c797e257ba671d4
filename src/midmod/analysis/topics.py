"""What a topic matches and how it spikes, and the paper's table 1 for all topics."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from midmod.analysis.activity import TRENDING_SHARE, Activity, activity_of
from midmod.analysis.labels import label_edges
from midmod.analysis.result import Context, TableResult
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Ints
from midmod.runtime.clock import show
from midmod.store.manifest import EventType, Topic
from midmod.store.schema import TIME

if TYPE_CHECKING:
    from midmod.charts import Chart

_SAMPLED_POSTS = 20_000
_SHOWN_ROWS = 15
_SHOWN_WORDS = 20
_STEPS = {1: "hour", 6: "6 hours", 24: "day", 168: "week"}
_BURSTS = pa.schema(
    dict.fromkeys(("start", "end", "peak"), TIME)
    | {"posts": pa.int64(), "expected": pa.float64(), "under_way": pa.bool_()}
)
_TABLE_1 = pa.schema(
    dict.fromkeys(("topic", "event_type"), pa.string())
    | dict.fromkeys(("accounts", "edges", "posts", "diffused_edges"), pa.int64())
    | dict.fromkeys(("diffused_share", "burst_share"), pa.float64())
    | {"bursts": pa.int64(), "burst_under_way": pa.bool_()}
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TopicSummary(TableResult):
    """One topic. The main table is its curve: posts, and expected posts, in each step of time."""

    name: str
    words: tuple[str, ...]
    exclude: tuple[str, ...]
    posts: int
    accounts: int
    event_type: EventType | None
    """The user's choice, or else ``measured_type``."""
    measured_type: EventType | None
    burst_share: float | None
    burst_under_way: bool
    bursts: pa.Table
    forms: pa.Table
    """The words, phrases and hashtags that matched, as written."""
    step_hours: int
    verdict: str = field(repr=False)

    def headline(self) -> str:
        return self.verdict

    def tables(self) -> dict[str, pa.Table]:
        largest = self.bursts.sort_by([("posts", "descending")])[:_SHOWN_ROWS].sort_by("start")
        title = "Bursts" if len(largest) == len(self.bursts) else "The largest bursts"
        return {"What matched most": self.forms[:_SHOWN_ROWS], title: largest}

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import lines

        if not self.posts:
            return {}
        curves = pa.concat_tables(
            pa.table(
                {
                    "time": self.table["time"],
                    "posts": self.table[column].cast(pa.float64()),
                    "curve": [label] * len(self.table),
                }
            )
            for column, label in (("posts", "Posted"), ("expected", "Expected"))
        )
        ends = (self.bursts[end].cast(pa.int64()).to_pylist() for end in ("start", "end"))
        chart = lines(
            curves,
            "time",
            "posts",
            group="curve",
            shaded=list(zip(*ends, strict=True)),
            shaded_label="bursts",
            title=f"{self.name}: {self.event_type or 'too thin to classify'}",
            titles={"posts": f"Posts per {_STEPS[self.step_hours]}"},
            zone=self.context.timezone if self.context else "UTC",
        )
        return {"curve": chart}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TopicTable(TableResult):
    """The paper's table 1, with each topic's event type."""

    topics: dict[str, TopicSummary] = field(repr=False)
    removed: str | None = None

    def headline(self) -> str:
        by_type: dict[str, list[str]] = {}
        for name, topic in self.topics.items():
            by_type.setdefault(topic.event_type or "too thin to classify", []).append(name)
        sentences = [f"{kind.capitalize()}: {', '.join(names)}." for kind, names in by_type.items()]
        if not sentences:
            sentences = [
                "The study has no topics. Define one with: midmod topic STUDY NAME WORD..."
            ]
        return " ".join([f"Removed {self.removed}."] * bool(self.removed) + sentences)

    def charts(self) -> dict[str, "Chart"]:
        return {name: topic.charts()["curve"] for name, topic in self.topics.items() if topic.posts}


def definition(topic: Topic) -> str:
    """A topic's keywords, for a sentence."""

    def listed(words: tuple[str, ...]) -> str:
        more = f" and {len(words) - _SHOWN_WORDS:,} more" if len(words) > _SHOWN_WORDS else ""
        return ", ".join(words[:_SHOWN_WORDS]) + more

    return listed(topic.words) + (f"; not {listed(topic.exclude)}" if topic.exclude else "")


def describe_topic(scope: Scope) -> TopicSummary:
    """The scope's one topic."""

    def describe() -> TopicSummary:
        topic, activity, posts = scope.subject.topics[0], activity_of(scope), _posts_of(scope)
        forms, notes = _matched_forms(scope, posts)
        accounts = int(np.count_nonzero(np.bincount(scope.corpus.posts.author[posts])))
        return TopicSummary(
            table=activity.curve,
            context=Context.of(scope),
            notes=tuple(notes),
            name=scope.subject.name,
            words=topic.words,
            exclude=topic.exclude,
            posts=activity.posts,
            accounts=accounts,
            event_type=topic.type or activity.event_type,
            measured_type=activity.event_type,
            burst_share=activity.burst_share,
            burst_under_way=any(burst.under_way for burst in activity.bursts),
            bursts=pa.Table.from_pylist([asdict(burst) for burst in activity.bursts], _BURSTS),
            forms=forms,
            step_hours=activity.step_hours,
            verdict=_verdict(scope, activity, accounts),
        )

    return scope.cached("topic", None, TopicSummary, describe)


def _posts_of(scope: Scope) -> Ints:
    window = scope.post_range()
    wanted = scope.on_topic[window] & ~scope.corpus.posts.embedded[window]
    return np.flatnonzero(wanted) + int(window.start)


def _matched_forms(scope: Scope, posts: Ints) -> tuple[pa.Table, list[str]]:
    found: list[tuple[str, int]] = []
    notes = []
    if len(posts) > _SAMPLED_POSTS:
        notes.append(f"What matched is counted in a sample of {_SAMPLED_POSTS:,} posts.")
        posts = posts[np.linspace(0, len(posts) - 1, _SAMPLED_POSTS).astype(int)]
    if len(posts):
        from midmod.text.keywords import Keywords

        words, texts = scope.subject.topics[0].words, scope.corpus.texts(posts)
        found = Keywords(words).matched_forms(texts).most_common()
        checked = words if 1 < len(words) <= _SHOWN_WORDS and not notes else ()
        if idle := [word for word in checked if not Keywords(word).match(texts).any()]:
            notes.append(f"These keywords match none of the posts: {', '.join(idle)}.")
    forms = pa.array([form for form, _ in found], pa.string())
    return pa.table({"form": forms, "posts": pa.array([n for _, n in found], pa.int64())}), notes


def _verdict(scope: Scope, activity: Activity, accounts: int) -> str:
    topic = scope.subject.topics[0]
    subject = f"The topic {scope.subject.name} ({definition(topic)})"
    if not activity.posts:
        if scope.on_topic[~scope.corpus.posts.embedded].any():
            return f"{subject} matches no post in the chosen time. Change --since or --as-of."
        return (
            f"{subject} matches no post. It is kept for later imports. Check the spelling, or end "
            "a word with * to match its other forms."
        )
    sentences = [
        f"{subject} has {_count(activity.posts, 'post')} by {_count(accounts, 'account')}."
    ]
    if activity.why_unclear:
        sentences.append(f"That is too little data to classify it: {activity.why_unclear}.")
    else:
        share = (
            f"{activity.burst_share:.0%} of its posts are in "
            f"{_count(len(activity.bursts), 'burst')}, and trending takes over {TRENDING_SHARE:.0%}"
        )
        opening = "By its posting rate it is" if topic.type else "It is"
        reason = share if activity.bursts else "it has no bursts"
        sentences.append(f"{opening} {activity.event_type}: {reason}.")
    if topic.type:
        sentences.append(f"You set its type to {topic.type}.")
    if activity.bursts and activity.bursts[-1].under_way:
        began = show(activity.bursts[-1].start, scope.timezone)
        sentences.append(f"A burst that began on {began} is under way at the cutoff.")
    return " ".join(sentences)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_topics(scope: Scope) -> TopicTable:
    """Every topic of the study."""

    def tabulate() -> TopicTable:
        topics, rows, notes = {}, [], []
        for name, topic in scope.corpus.manifest.topics.items():
            about = scope.about(name)
            summary = topics[name] = describe_topic(about)
            rows.append(_table_row(about, summary))
            if topic.type or summary.burst_under_way or not summary.measured_type:
                notes.append(summary.headline())
        if topics and not scope.has_graph:
            notes.append("With no follows, the edges are the pairs of accounts that interacted.")
        table = pa.Table.from_pylist(rows, _TABLE_1)
        context = replace(Context.of(scope), topic="each in turn")
        return TopicTable(table=table, context=context, notes=tuple(notes), topics=topics)

    return scope.cached("topics", list(scope.corpus.manifest.topics.items()), TopicTable, tabulate)


def _table_row(scope: Scope, summary: TopicSummary) -> dict[str, object]:
    """The edges counted are those that could carry the topic: their followee posted on it."""
    labels = label_edges(scope)
    posted = np.isin(labels.edges.followee, scope.corpus.posts.author[_posts_of(scope)])
    edges, diffused = int((posted | labels.diffused).sum()), int(labels.diffused.sum())
    return {
        "topic": summary.name,
        "event_type": summary.event_type,
        "accounts": summary.accounts,
        "edges": edges,
        "posts": summary.posts,
        "diffused_edges": diffused,
        "diffused_share": diffused / edges if edges else None,
        "burst_share": summary.burst_share,
        "bursts": len(summary.bursts),
        "burst_under_way": summary.burst_under_way,
    }
