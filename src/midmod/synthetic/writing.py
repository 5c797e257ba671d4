"""Names and text, a whole column at a time."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from midmod.errors import InputError
from midmod.runtime.arrays import Ints
from midmod.synthetic import vocabulary
from midmod.synthetic.population import People
from midmod.synthetic.schedule import Originals
from midmod.synthetic.settings import Settings

_HASHTAG_SHARE = 0.3
_LINK_SHARE = 0.25
_OWN_THEME_SHARE = 0.8
_DESCRIPTION_SHARE = 0.85


def take(values: pa.Array, rows: Ints) -> pa.Array:
    """The values at the rows, and null where a row is negative."""
    return values.take(pa.array(rows, mask=rows < 0))


def _join(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "", null_handling="replace")


def _any_of(phrases: Sequence[str], count: int, rng: np.random.Generator) -> pa.Array:
    return pa.array(phrases).take(rng.integers(len(phrases), size=count))


class Writer:
    def __init__(self, settings: Settings, people: People, rng: np.random.Generator) -> None:
        keywords = [[w.strip("*# ") for w in topic.keywords] for topic in settings.planted_topics]
        self._keywords = [word.casefold() for words in keywords for word in words]
        self._community = people.community
        self._topic_count = len(keywords)
        self._openings = [f"{phrase} " for phrase in self._off_topic(vocabulary.OPENINGS)]
        self._nouns = [f" {noun} " for noun in self._off_topic(vocabulary.NOUNS)]
        self._verdicts = self._off_topic(vocabulary.VERDICTS)
        self._endings = self._off_topic(vocabulary.ENDINGS)
        self._tag_endings = self._off_topic(vocabulary.TAG_ENDINGS)

        groups = keywords + [self._off_topic(theme) for theme in vocabulary.THEMES]
        subjects = [word for group in groups for word in group]
        self._group_starts = np.cumsum([0, *map(len, groups)])
        self._subjects = pa.array(subjects)
        self._hashtags = pa.array(
            " #" + re.sub(r"\W", "", word.title()) + ending
            for word in subjects
            for ending in self._tag_endings
        )
        self._links = pa.array(f" https://example.org/{n}" for n in range(10_000, 20_000))
        self.handles = pa.array(self._handles(len(people), rng))

    def names(self) -> pa.Array:
        return pc.utf8_title(pc.replace_substring_regex(self.handles, r"_(\D+)\d*", r" \1"))

    def descriptions(self, rng: np.random.Generator) -> pa.Array:
        count = len(self._community)
        subject = self._subjects.take(self._subject(self._theme(self._community), rng))
        written = _join(_any_of(vocabulary.ROLES, count, rng), " all things ", subject, ".")
        return pc.if_else(rng.random(count) < _DESCRIPTION_SHARE, written, "")

    def texts(self, posts: Originals, rng: np.random.Generator) -> pa.Array:
        count = len(posts)
        community = np.where(
            rng.random(count) < _OWN_THEME_SHARE,
            self._community[posts.author],
            rng.integers(len(vocabulary.THEMES), size=count),
        )
        group = np.where(posts.topic >= 0, posts.topic, self._theme(community))
        subject = self._subject(group, rng)
        hashtag = subject * len(self._tag_endings) + posts.author % len(self._tag_endings)
        link = rng.integers(len(self._links), size=count)
        is_reply = posts.reply_to >= 0
        return _join(
            take(_join("@", self.handles, " "), np.where(is_reply, posts.mentioned, -1)),
            _any_of(self._openings, count, rng),
            self._subjects.take(subject),
            _any_of(self._nouns, count, rng),
            _any_of(self._verdicts, count, rng),
            _any_of(self._endings, count, rng),
            take(_join(" @", self.handles), np.where(is_reply, -1, posts.mentioned)),
            take(self._hashtags, np.where(rng.random(count) < _HASHTAG_SHARE, hashtag, -1)),
            take(self._links, np.where(rng.random(count) < _LINK_SHARE, link, -1)),
        )

    def _theme(self, community: Ints) -> Ints:
        return self._topic_count + community % len(vocabulary.THEMES)

    def _subject(self, group: Ints, rng: np.random.Generator) -> Ints:
        return rng.integers(self._group_starts[group], self._group_starts[group + 1])

    def _handles(self, count: int, rng: np.random.Generator) -> list[str]:
        firsts = self._off_topic(vocabulary.FIRST_NAMES)
        lasts = self._off_topic(vocabulary.LAST_NAMES)
        pairs = rng.permutation([f"{first}_{last}" for first in firsts for last in lasts]).tolist()
        return [f"{pairs[n % len(pairs)]}{n // len(pairs) or ''}" for n in range(count)]

    def _off_topic(self, phrases: Iterable[str]) -> list[str]:
        """The phrases that hold no keyword, so that only a topic's own posts match it."""
        kept = [p for p in phrases if not any(word in p.casefold() for word in self._keywords)]
        if not kept:
            raise InputError("The topics' keywords leave no words for other posts. Use rarer ones.")
        return kept
