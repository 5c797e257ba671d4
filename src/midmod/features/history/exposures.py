"""The columns that describe a post before one of its author's followers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.corpus.scope import Scope
from midmod.features.history.events import named_accounts, names
from midmod.features.history.pairs import Columns, Past, author_columns, levels, pair_columns
from midmod.features.history.tokens import Tokens
from midmod.features.history.words import ECHOES, TRAITS, WordIndex
from midmod.runtime.arrays import Bools, Floats, Ints
from midmod.runtime.clock import hour_of_week
from midmod.text.entities import extract_entities

MENTION = "mention.follower"
_FLAGS = ("is_reply", "is_quote", "has_hashtag", "has_url", "has_media", "directed")


@dataclass(frozen=True)
class Shown:
    """Some posts, real or drafted, and the followers who see each."""

    time: Ints
    """Of each post, like the next four."""
    clock: Ints
    """The moment that gives its hour and weekday."""
    author: Ints
    tokens: Tokens
    form: dict[str, Floats]
    first_row: Ints
    """Post i has the rows from ``first_row[i]`` to ``first_row[i + 1]``."""
    follower: Ints
    """Of each row, like the next."""
    mentioned: Bools

    @classmethod
    def of_posts(cls, scope: Scope, known: Tokens, post: Ints, follower: Ints) -> "Shown":
        """For rows in the order of their posts."""
        posts = scope.corpus.posts
        first_row = np.flatnonzero(np.diff(post, prepend=-1))
        distinct = post[first_row]
        form = {name: getattr(posts, name)[distinct] > 0 for name in _FLAGS}
        form["named"] = np.log1p(
            np.bincount(named_accounts(scope, distinct)[0], minlength=len(distinct))
        )
        return cls(
            posts.time[distinct],
            posts.time[distinct],
            posts.author[distinct],
            known.of(scope.corpus, distinct),
            form,
            np.append(first_row, len(post)),
            follower,
            names(scope, post, follower),
        )

    @classmethod
    def of_draft(cls, scope: Scope, author: int, text: str, followers: Ints) -> "Shown":
        entities = extract_entities(pa.array([text], pa.string()))
        mentions = entities.mentions[0].as_py()
        named = _studied_among(scope, mentions)
        named = named[named != author]
        form = dict.fromkeys(_FLAGS, False) | {
            "has_hashtag": bool(entities.hashtags[0].as_py()),
            "has_url": entities.has_url[0].as_py(),
            "directed": bool(mentions),
            "named": np.log1p(len(named)),
        }
        return cls(
            np.array([scope.cutoff]),
            np.array([scope.cutoff]),
            np.array([author]),
            Tokens.of_draft(text),
            {name: np.array([value]) for name, value in form.items()},
            np.array([0, len(followers)]),
            followers,
            np.isin(followers, named),
        )

    def pieces(self, size: int) -> Iterator["Shown"]:
        """The same rows, at most ``size`` at a time. Without rows there is one empty piece."""
        for start in range(0, max(len(self.follower), 1), size):
            stop = min(start + size, len(self.follower))
            first = max(int(np.searchsorted(self.first_row, start, side="right")) - 1, 0)
            posts = np.arange(first, max(first, int(np.searchsorted(self.first_row, stop))))
            yield Shown(
                self.time[posts],
                self.clock[posts],
                self.author[posts],
                self.tokens.take(posts),
                {name: column[posts] for name, column in self.form.items()},
                np.append(np.maximum(self.first_row[posts], start), stop) - start,
                self.follower[start:stop],
                self.mentioned[start:stop],
            )


def _studied_among(scope: Scope, mentions: list[str]) -> Ints:
    """The observed accounts that some "@handle"s name, by handle or by an id spelled the same."""
    if not mentions:
        return np.zeros(0, np.int64)
    accounts = np.flatnonzero(scope.observed)
    wanted = pa.array([mention.removeprefix("@") for mention in mentions])
    spellings = scope.corpus.account_columns(accounts).values()
    found = [np.asarray(pc.is_in(pc.utf8_lower(spelled), wanted)) for spelled in spellings]
    named: Ints = accounts[np.any(found, axis=0)]
    return named


def exposure_columns(past: Past, words: WordIndex, shown: Shown, timezone: str) -> Columns:
    author, follower = past.standing.rows(shown.author), past.standing.rows(shown.follower)
    traits, echoes = words.read(shown.tokens, shown.time, shown.first_row, follower)
    of_posts = author_columns(past, shown.time, author) | _trait_columns(traits)
    of_posts |= {f"form.{name}": column for name, column in shown.form.items()}
    of_posts |= _clock_columns(shown.clock, timezone) | {"data.depth": words.depth(shown.time)}
    of_posts["form.author_busy"] = np.log(past.read("active", shown.time, author).counts[3] + 0.3)
    sizes = np.diff(shown.first_row)
    table = np.repeat(np.array(list(of_posts.values()), np.float32), sizes, axis=1)
    columns = dict(zip(of_posts, table, strict=True))

    time = np.repeat(shown.time, sizes)
    columns |= pair_columns(past, time, np.repeat(author, sizes), follower)
    active = past.read("active", time, follower)
    columns |= levels("awake.active", np.log(active.counts + 0.3))
    columns["awake.recency"] = past.recency(active)
    columns["awake.hour"] = past.standing.habit(follower, np.repeat(shown.clock, sizes))
    columns |= {f"echo.{name}": row for name, row in zip(ECHOES, np.log1p(echoes), strict=True)}
    columns[MENTION] = shown.mentioned.astype(np.float32)
    return columns


def _trait_columns(traits: Floats) -> Columns:
    trait = dict(zip(TRAITS, traits, strict=True))
    length = trait["words"] + trait["tags"] + 3
    return {
        "form.words": np.log1p(trait["words"]),
        "form.tags": np.log1p(trait["tags"]),
        "form.rarity": trait["rarity"] / length,
        "demand.appeal": trait["appeal"] / np.sqrt(length),
        "demand.burst": trait["burst"] / length,
        **{f"demand.{name}": trait[name] for name in ("top_appeal", "top_burst", "passed_today")},
    }


def _clock_columns(time: Ints, timezone: str) -> Columns:
    hour = hour_of_week(time, timezone)
    columns = {"clock.weekend": (hour >= 5 * 24).astype(np.float32)}
    for turns in (1, 2, 3, 4):
        angle = hour * np.float32(turns * np.pi / 12)
        columns |= {f"clock.sine_{turns}": np.sin(angle), f"clock.cosine_{turns}": np.cos(angle)}
    return columns
