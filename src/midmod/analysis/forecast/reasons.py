"""The main effects behind a prediction, in words. The words are facts about the follower."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from midmod.analysis.forecast.fitting import Predictor
from midmod.analysis.predictors import Reason
from midmod.corpus.columns import QUOTE, REPOST
from midmod.corpus.edges import Edges, pair_keys
from midmod.corpus.scope import Scope
from midmod.features.history.pairs import Columns, Past
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import DAY, HOUR, NEVER, to_datetime

GROUPS = {
    "pair": "the follower's past reposts of the author",
    "contact": "mentions, replies and reposts in return",
    "likeness": "shared follows, reposts, tags and words",
    "author": "the author's activity and past success",
    "follower": "the follower's habit of reposting",
    "mention": "whether the post mentions the follower",
    "echo": "the follower's use of the post's words",
    "demand": "how posts with these words have fared",
    "form": "the post's form",
    "awake": "whether the follower is active now",
    "clock": "the time of posting",
    "author_topic": "the topic's share of the author's posts",
    "follower_topic": "the follower's interest in the topic",
    "pair_topic": "the pair's past reposts, on the topic and off",
}
_MOST_REASONS = 4
_LEAST_EFFECT = 0.05
_COUNTED_DAYS = 90
_LIKENESS = {
    "follows": "follows much the same accounts as this author",
    "reposts": "reposts much the same accounts as this author",
    "names": "mentions much the same accounts as this author",
    "contacts": "is in touch with much the same accounts as this author",
    "tags": "uses much the same tags as this author",
    "words": "uses much the same words as this author",
}
_CONTACTS = (
    ("pair_named", False, "mentioned this author"),
    ("pair_named", True, "was mentioned by this author"),
    ("pair_passed", False, "was reposted by this author"),
    ("pair_reacted", True, "liked or answered this author"),
)
_ANY_REACTION = {
    "reposted this author": "reacted to this author",
    "reposts this author": "reacts to this author",
    "reposts studied": "reacts to studied",
    "is reposted": "gets a reaction",
    "was reposted by": "got a reaction from",
}
_FORMS = {
    "is_reply": "a reply",
    "is_quote": "a quote",
    "has_media": "media",
    "has_url": "a link",
    "has_hashtag": "a hashtag",
    "directed": "a mention",
}


@dataclass(frozen=True)
class Cases:
    """A few predictions, with all that is needed to describe them."""

    scope: Scope
    past: Past
    time: Ints
    clock: Ints
    author: Ints
    follower: Ints
    columns: Columns

    @cached_property
    def counted_days(self) -> Ints:
        return np.clip(-((self.scope.start - self.time) // DAY), 1, _COUNTED_DAYS)

    @cached_property
    def diffusions(self) -> list[int]:
        """Each pair's diffusions in the days that are counted."""
        corpus, start = self.scope.corpus, self.time - self.counted_days * DAY
        reactions, asked = corpus.reactions, Edges.distinct(*self.pair)
        is_author = np.zeros(len(self.scope.observed) + 1, bool)
        is_author[self.author] = True

        def wanted(run: slice) -> Bools:
            found = is_author.take(reactions.author[run])
            rows = np.flatnonzero(found) + run.start
            found[found] = asked.find(reactions.author[rows], reactions.actor[rows]) >= 0
            return found & self.scope.counts_as_diffusion(run)

        rows = corpus.passes.where(
            self.scope.reaction_range(int(start.min()), int(self.time.max())), wanted
        )
        pairs = pair_keys(reactions.author[rows], reactions.actor[rows])
        order = np.argsort(pairs, kind="stable")
        pairs, times, keys = pairs[order], reactions.time[rows[order]], pair_keys(*self.pair)
        bounds = np.searchsorted(pairs, [keys, keys + 1])
        return [
            int(np.diff(np.searchsorted(times[first:stop], [since, now]))[0])
            for first, stop, since, now in zip(*bounds, start, self.time, strict=True)
        ]

    @property
    def pair(self) -> tuple[Ints, Ints]:
        return self.author, self.follower

    @cached_property
    def ages(self) -> dict[str, Floats]:
        """The time since the latest event of some kinds, or infinity."""
        wanted = {"passed": ("pair_passed", self.pair), "active": ("active", (self.follower,))}
        for ledger, forward, words in _CONTACTS:
            wanted[words] = ledger, self.pair if forward else self.pair[::-1]
        ages = {
            name: self.past.read(one, self.time, *key).age for name, (one, key) in wanted.items()
        }
        return {name: np.where(age < NEVER / 2, age, np.inf) for name, age in ages.items()}

    @cached_property
    def daily(self) -> dict[str, Floats]:
        """Events a day, of late. Unlike the features, they are zero where there were none."""
        wanted = {"posted": self.author, "caused": self.author, "passed": self.follower}
        return {
            ledger: self.past.read(ledger, self.time, account).counts[1]
            / self.past.observed_days(self.time, self.past.standing.rows(account))[1]
            for ledger, account in wanted.items()
        }


@dataclass(frozen=True)
class _Case:
    cases: Cases
    row: int
    usual: dict[str, float]

    def __getitem__(self, name: str) -> float:
        return float(self.cases.columns[name][self.row])

    def above_usual(self, name: str) -> float:
        return self[name] - self.usual.get(name, 0)

    def age(self, event: str) -> float:
        return float(self.cases.ages[event][self.row])

    def often(self, event: str) -> str:
        for unit, days in (("day", 1), ("week", 7), ("month", 30), ("year", 365)):
            if (count := round(float(self.cases.daily[event][self.row]) * days)) >= 2:
                return f"about {count:,} times a {unit}"
        return "hardly ever"

    def words(self, group: str) -> str:
        words = _WORDS[group](self)
        if set(self.cases.scope.kinds) - {REPOST, QUOTE}:
            for narrow, wide in _ANY_REACTION.items():
                words = words.replace(narrow, wide)
        return words


def explain(cases: Cases, effects: dict[str, Floats], predictor: Predictor) -> list[list[Reason]]:
    usual = dict(zip(predictor.names, predictor.usual.tolist(), strict=True))
    groups, explained = [group for group in effects if group in GROUPS], []
    for row in range(len(cases.time)):
        ranked = sorted(groups, key=lambda group: -abs(effects[group][row]))[:_MOST_REASONS]
        main = ranked[:1] + [one for one in ranked[1:] if abs(effects[one][row]) >= _LEAST_EFFECT]
        case = _Case(cases, row, usual)
        explained.append([Reason(case.words(one), float(effects[one][row])) for one in main])
    return explained


def _ago(age: float) -> str:
    if age < HOUR:
        return "within the hour"
    count, unit = (round(age / HOUR), "hour") if age < 2 * DAY else (round(age / DAY), "day")
    return f"{count:,} {unit}{'s' * (count != 1)} before"


def _pair(case: _Case) -> str:
    if count := case.cases.diffusions[case.row]:
        how_often = "once" if count == 1 else f"{count:,} times"
        days = case.cases.counted_days[case.row]
        return f"has reposted this author {how_often} in {days} day{'s' * int(days != 1)}"
    if case.age("passed") == math.inf:
        return "has not reposted this author"
    return f"reposted this author {_ago(case.age('passed'))}"


def _contact(case: _Case) -> str:
    age, words = min((case.age(words), words) for _, _, words in _CONTACTS)
    if age == math.inf:
        return "has had no other contact with this author"
    return f"{words} {_ago(age)}"


def _likeness(case: _Case) -> str:
    kind = max(_LIKENESS, key=lambda kind: case.above_usual(f"likeness.{kind}"))
    if sum(case.above_usual(f"likeness.{one}") for one in _LIKENESS) > 0:
        return _LIKENESS[kind]
    if case["likeness.mutual"] and case.above_usual(f"likeness.{kind}") > 0:
        return "is followed back by this author"
    return "has less in common with this author than is usual"


def _author(case: _Case) -> str:
    posts, reposts = case.often("posted"), case.often("caused")
    return f"follows an author who posts {posts} and is reposted {reposts}"


def _echo(case: _Case) -> str:
    for when, words in (
        ("today", " in the last hours"),
        ("lately", " in the last days"),
        ("ever", ""),
    ):
        for use, verb in (("reposted", "reposted"), ("wrote", "used")):
            for tokens in ("tags", "words"):
                if case.above_usual(f"echo.{use}_{tokens}_{when}") > 0.7:
                    return f"has {verb} this post's {tokens}{words}"
    return "has seldom used this post's words"


def _demand(case: _Case) -> str:
    if case.above_usual("demand.passed_today") > 0.7:
        return "sees words or tags that are being reposted today"
    if case.above_usual("demand.top_burst") > 1:
        return "sees words or tags that are suddenly in use"
    how_often = "more" if case.above_usual("demand.appeal") > 0 else "less"
    return f"sees words that are reposted {how_often} often than most"


def _form(case: _Case) -> str:
    parts = [words for name, words in _FORMS.items() if case[f"form.{name}"]]
    kind = parts.pop(0) if parts and parts[0] in ("a reply", "a quote") else "a post"
    words = round(math.expm1(case["form.words"]))
    return f"sees {kind} with {', '.join([f'{words} word' + 's' * (words != 1), *parts])}"


def _awake(case: _Case) -> str:
    age = case.age("active")
    hour = "often" if case["awake.hour"] > 0 else "seldom"
    last = "has not posted" if age == math.inf else f"last posted {_ago(age)}"
    return f"{last}, and is {hour} active at this hour"


def _clock(case: _Case) -> str:
    time = to_datetime(int(case.cases.clock[case.row]), case.cases.scope.timezone)
    return f"sees it on a {time:%A} at {time:%H:%M}"


def _as_much(log_lift: float) -> str:
    return f"{math.exp(log_lift):.2g} times as much as is usual"


def _pair_topic(case: _Case) -> str:
    if case["pair_topic.lift"] > 0:
        return "has reposted this author on the topic"
    if case.above_usual("pair_topic.volume") > 0:
        return "reposts this author often enough to include the topic"
    return "seldom reposts this author on the topic"


_WORDS: dict[str, Callable[[_Case], str]] = {
    "pair": _pair,
    "contact": _contact,
    "likeness": _likeness,
    "author": _author,
    "follower": lambda case: f"reposts studied accounts {case.often('passed')}",
    "mention": lambda case: f"is {'' if case['mention.follower'] else 'not '}mentioned in the post",
    "echo": _echo,
    "demand": _demand,
    "form": _form,
    "awake": _awake,
    "clock": _clock,
    "author_topic": lambda case: (
        f"follows an author who posts on the topic {_as_much(case['author_topic.posted_0'])}"
    ),
    "follower_topic": lambda case: (
        f"posts on the topic {_as_much(case['follower_topic.posted_0'])}"
    ),
    "pair_topic": _pair_topic,
}
