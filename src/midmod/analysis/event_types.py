"""Which topics are informative and which are trending, and the subjects that pool them."""

from typing import get_args

from midmod.analysis.activity import activity_of
from midmod.corpus.scope import Scope, Subject
from midmod.errors import InputError, TooLittleData
from midmod.store.manifest import EventType

EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)


def check_event_type(event_type: str) -> None:
    if event_type not in EVENT_TYPES:
        raise InputError(f"--type must be {' or '.join(EVENT_TYPES)}, not {event_type!r}.")


def topic_types(scope: Scope) -> dict[str, EventType | None]:
    """Each topic's type: the user's choice, or else by its bursts in ``[since, cutoff)``.

    None if the topic is too thin to say.
    """
    return {
        name: topic.type or activity_of(scope.about(name)).event_type
        for name, topic in scope.corpus.manifest.topics.items()
    }


def subjects_by_type(scope: Scope) -> dict[str, Subject]:
    """The pooled topics of each type that has any, informative first."""
    topics, types = scope.corpus.manifest.topics, topic_types(scope)
    return {
        kind: Subject(f"{kind} topics", pooled)
        for kind in EVENT_TYPES
        if (pooled := tuple(topics[name] for name in topics if types[name] == kind))
    }


def subject_of_type(scope: Scope, event_type: str) -> Subject:
    """The pooled topics of one type."""
    check_event_type(event_type)
    if not scope.corpus.manifest.topics:
        raise InputError(
            "--type pools topics, and the study has none. "
            "Define one with: midmod topic STUDY NAME WORD..."
        )
    if subject := subjects_by_type(scope).get(event_type):
        return subject
    found = (f"{name} is {kind or 'too thin to say'}" for name, kind in topic_types(scope).items())
    raise TooLittleData(
        f"no topic is {event_type} in the chosen time: {', '.join(found)}. "
        f"To overrule that: midmod topic STUDY NAME --type {event_type}"
    )
