"""What all of a study's methods share: the folder, the workers and the options."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TypedDict

from midmod.corpus.columns import QUOTE, REACTIONS, REPOST
from midmod.corpus.corpus import Corpus
from midmod.corpus.scope import Scope
from midmod.errors import InputError
from midmod.runtime.clock import NEVER, show, time_zone, to_moment
from midmod.runtime.workers import Workers
from midmod.store.manifest import EventType
from midmod.store.store import Store

FilePath = str | PathLike[str]


class Options(TypedDict, total=False):
    """The options that the analyses share, each with one meaning."""

    topic: str | None
    """A topic's name. With neither this nor ``type``, all posts."""
    type: EventType | None
    """Pools the topics of an event type."""
    since: str | date | None
    """Drops earlier data."""
    as_of: str | date | None
    """The cutoff: learn from what came before it, and predict what comes after."""
    reactions: str | Sequence[str] | None
    """Reactions that count as diffusions beside reposts and quotes: replies, likes."""
    timezone: str | None
    """Overrides the study's time zone."""
    random_state: int | None


class StudyBase:
    def __init__(
        self,
        folder: FilePath,
        *,
        jobs: int | None = None,
        memory: str | int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """A study in a folder. The first ``add`` or ``crawl`` makes it.

        ``jobs`` is the number of cores to use, ``memory`` a size such as "4GB" beyond which work
        spills to disk, and ``scheduler`` the address of a Dask scheduler.
        """
        self.folder = Path(folder).expanduser().absolute()
        self._store = Store(self.folder)
        self._workers = Workers.of(jobs, memory, scheduler)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _corpus(self) -> Corpus:
        return Corpus.open(self._store, self._workers)

    def _scope(self, options: Options) -> Scope:
        """Check and resolve the shared options."""
        check_options(options)
        corpus = self._corpus()
        zone = options.get("timezone") or corpus.manifest.timezone
        since, as_of = options.get("since"), options.get("as_of")
        scope = Scope(
            corpus,
            cutoff=corpus.common_end if as_of is None else to_moment(as_of, "--as-of"),
            since=-NEVER if since is None else to_moment(since, "--since"),
            kinds=_reaction_kinds(options.get("reactions") or ()),
            timezone=zone,
            random_state=options.get("random_state") or 0,
        )
        if scope.since >= scope.cutoff:
            raise InputError(f"--since must be before the cutoff, {show(scope.cutoff, zone)}.")
        if event_type := options.get("type"):
            from midmod.analysis.event_types import subject_of_type

            return replace(scope, subject=subject_of_type(scope, event_type))
        return scope.about(options.get("topic"))


def check_options(options: Options) -> None:
    """Refuse what is wrong whatever the data, before any work is done."""
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    if options.get("topic") and options.get("type"):
        raise InputError("Give --topic or --type, not both.")
    if not 0 <= (random_state := options.get("random_state") or 0) < 2**31:
        raise InputError(f"--random-state must be from 0 to {2**31 - 1}, not {random_state}.")
    time_zone(options.get("timezone") or "UTC")
    _reaction_kinds(options.get("reactions") or ())
    since, as_of = options.get("since"), options.get("as_of")
    start = -NEVER if since is None else to_moment(since, "--since")
    if as_of is not None and to_moment(as_of, "--as-of") <= start:
        raise InputError("--since must be before --as-of.")


def _reaction_kinds(names: str | Sequence[str]) -> tuple[int, ...]:
    kinds = {REPOST, QUOTE}
    for name in (names if isinstance(names, str) else ",".join(names)).split(","):
        singular = name.strip().lower().replace("ies", "y").removesuffix("s")
        if singular and singular not in REACTIONS:
            raise InputError(f"--reactions takes reposts, quotes, replies and likes, not {name!r}.")
        kinds |= {REACTIONS.index(singular)} if singular else set()
    return tuple(sorted(kinds))
