"""Topics and their event types."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from midmod.errors import InputError
from midmod.store.manifest import EventType, Topic
from midmod.study.base import FilePath, Options, StudyBase

if TYPE_CHECKING:
    from midmod.analysis.topics import TopicSummary, TopicTable

_LONGEST_NAME = 100


class Topics(StudyBase):
    def topic(
        self,
        name: str | None = None,
        words: str | Sequence[str] = (),
        *,
        file: FilePath | None = None,
        exclude: str | Sequence[str] = (),
        type: EventType | Literal["auto"] | None = None,
        remove: bool = False,
        since: str | date | None = None,
        as_of: str | date | None = None,
        reactions: str | Sequence[str] | None = None,
        timezone: str | None = None,
        random_state: int | None = None,
    ) -> TopicSummary | TopicTable:
        """Define, change, show or remove a topic. With no name, list them all.

        ``words`` and the keywords in ``file`` replace the topic's words and exclusions. ``exclude``
        alone adds exclusions. ``type`` overrules the posting rate until it is set to "auto".
        A topic that is thin or matches nothing is kept, and its summary says so.
        """
        from midmod.analysis import topics

        options = Options(
            since=since,
            as_of=as_of,
            reactions=reactions,
            timezone=timezone,
            random_state=random_state,
        )
        keywords, unwanted = checked_keywords(words, file, exclude)
        changes = bool(keywords or unwanted or type)
        if remove and changes:
            raise InputError("--remove takes only the topic's name.")
        if name is None and (changes or remove):
            raise InputError("Name the topic: midmod topic STUDY NAME ...")
        scope = self._scope(options)  # Bad options must change nothing.
        if name is None:
            return topics.list_topics(scope)
        name = checked_name(name)
        if not keywords:
            scope.about(name)  # Says so if there is no such topic.
        before = scope.corpus.manifest.topics.get(name)
        if remove or changes:
            with self._store.transaction() as manifest:
                if remove:
                    manifest.topics.pop(name, None)
                else:
                    current = manifest.topics.get(name, before)
                    manifest.topics[name] = _changed(current, keywords, unwanted, type)
            scope = self._scope(options)
        if remove and before:
            return replace(
                topics.list_topics(scope), removed=f"{name} ({topics.definition(before)})"
            )
        summary = topics.describe_topic(scope.about(name))
        if before and keywords and (before.words, before.exclude) != (keywords, unwanted):
            note = f"This replaces the topic's earlier keywords: {topics.definition(before)}."
            return replace(summary, notes=(*summary.notes, note))
        return summary


def checked_keywords(
    words: str | Sequence[str], file: FilePath | None, exclude: str | Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words to match and those to exclude, checked."""
    from midmod.analysis.keyword_lists import read_keywords, split_keywords

    wanted, unwanted = split_keywords(words), split_keywords(exclude)
    if file is not None:
        wanted = tuple(dict.fromkeys(wanted + read_keywords(Path(file).expanduser())))
    if not wanted and (isinstance(words, str) or len(words)):
        raise InputError("The keywords are blank. A topic needs at least one.")
    if wanted or unwanted:
        from midmod.text.keywords import Keywords

        Keywords(wanted + unwanted)
    return wanted, unwanted


def checked_name(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise InputError(f"A topic's name must be text of 1 to {_LONGEST_NAME} characters.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name.strip()):
        raise InputError(f"The name {name!r} has a character that cannot be shown. Type it again.")
    return name.strip()


def _changed(
    topic: Topic | None,
    words: tuple[str, ...],
    exclude: tuple[str, ...],
    chosen: EventType | Literal["auto"] | None,
) -> Topic:
    from midmod.analysis.event_types import check_event_type

    topic = topic or Topic(words)
    if chosen and chosen != "auto":
        check_event_type(chosen)
    if not words:
        words, exclude = topic.words, tuple(dict.fromkeys(topic.exclude + exclude))
    return Topic(words, exclude, None if chosen == "auto" else chosen or topic.type)
