"""The report as a result: each question's answer, and where the page is."""

import textwrap
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

import pyarrow as pa

from midmod.analysis.display import printable
from midmod.analysis.result import TableResult
from midmod.report.findings import Findings
from midmod.report.page import render
from midmod.report.sections import sections_of
from midmod.runtime.files import replacing

PAGE_FILES = (".html", ".htm")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Report(TableResult):
    """The table has each question with its short answer."""

    path: Path
    """Where the page is."""
    html: str = field(repr=False)

    @classmethod
    def of(cls, findings: Findings, path: Path, notes: tuple[str, ...]) -> Self:
        sections = sections_of(findings)
        rows = [
            {
                "section": section.key,
                "question": section.question,
                "answer": section.answer,
                "answered": not section.parts[0].missing,
            }
            for section in sections
        ]
        return cls(
            table=pa.Table.from_pylist(rows),
            context=findings.context,
            notes=notes,
            path=path,
            html=render(findings, sections),
        )

    def headline(self) -> str:
        return f"The report is in {self.path}"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page, to .html; or the table, to .csv, .parquet or .xlsx."""
        if Path(path).suffix.lower() not in PAGE_FILES:
            super().save(path)
            return
        with replacing(Path(path).expanduser()) as draft:
            # As bytes, since the policy's hashes would not survive a change of line ends.
            draft.write_bytes(self.html.encode())

    def __repr__(self) -> str:
        """Sentences do not fit a table on a terminal."""

        def wrapped(text: str, indent: str = "") -> str:
            return textwrap.fill(
                printable(text), 100, initial_indent=indent, subsequent_indent=indent
            )

        answers = [
            f"{number}. {row['question']}\n{wrapped(row['answer'], '   ')}"
            for number, row in enumerate(self.table.to_pylist(), 1)
        ]
        blocks = [wrapped(str(self.context)), "\n".join(answers)]
        notes = "\n".join(wrapped(f"Note: {note}") for note in self.notes)
        return "\n\n".join(filter(None, [*blocks, notes, printable(self.headline())]))
