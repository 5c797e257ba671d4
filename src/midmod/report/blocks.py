"""What a page is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from midmod.analysis.result import Result
from midmod.charts import Chart
from midmod.report.findings import Missing
from midmod.report.grids import Grid, grid


@dataclass(frozen=True)
class Note:
    text: str
    about: str = ""
    """The topics that it concerns, unless it concerns all."""


@dataclass(frozen=True)
class Part:
    """A plain sentence, then charts, then tables, then what to bear in mind."""

    heading: str
    lead: str
    charts: Sequence[Chart] = ()
    grids: Sequence[Grid] = ()
    notes: Sequence[Note] = ()
    explanation: str = ""
    """How to read the part, for someone who has not read the manual."""
    missing: bool = False
    search: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Section:
    key: str
    question: str
    answer: str
    """For the summary: shorter than the parts' own sentences."""
    parts: Sequence[Part]


def lacking(heading: str, missing: Missing) -> Part:
    return Part(heading, str(missing), missing=True)


def unanswered(key: str, question: str, missing: Missing) -> Section:
    return Section(key, question, str(missing), [lacking("", missing)])


def plain_notes(texts: Sequence[str]) -> list[Note]:
    return [Note(text) for text in texts]


def notes_by_topic(results: Mapping[str, Result | Missing]) -> list[Note]:
    topics: dict[str, list[str]] = {}
    for name, result in results.items():
        for text in [str(result)] if isinstance(result, Missing) else result.notes:
            topics.setdefault(text, []).append(name)
    return [
        Note(text, "" if 1 < len(names) == len(results) else ", ".join(names))
        for text, names in topics.items()
    ]


def grids_of(result: Result, main: str = "", shown: int = 1) -> list[Grid]:
    """A result's own tables, with all but the first few folded. ``main`` titles the untitled."""
    zone = result.context.timezone if result.context else "UTC"
    return [
        grid(title or main, table, folded=place >= shown, zone=zone)
        for place, (title, table) in enumerate(result.tables().items())
    ]


def said_once(sections: Sequence[Section]) -> list[Section]:
    """The sections with each note where it first applies, and nowhere else."""
    said: set[Note] = set()

    def fresh(part: Part) -> Part:
        notes = [n for n in dict.fromkeys(part.notes) if said.isdisjoint({n, Note(n.text)})]
        said.update(notes)
        return replace(part, notes=notes)

    return [replace(section, parts=list(map(fresh, section.parts))) for section in sections]


def listing(names: Sequence[str], most: int = 4) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
