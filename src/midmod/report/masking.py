"""Findings with pseudonyms for ids, and without handles or words from posts.

Sentences and charts are made from results' tables, so masking the tables masks them too.
"""

import dataclasses
import re
from dataclasses import replace
from typing import Any, TypeVar

import pyarrow as pa

from midmod.analysis.overview import Overview
from midmod.analysis.pseudonyms import Pseudonyms
from midmod.analysis.spread.cascade_table import CascadeTrees
from midmod.analysis.topics import TopicSummary
from midmod.report.findings import Findings

Value = TypeVar("Value")


def masked(findings: Findings, pseudonyms: Pseudonyms) -> Findings:
    return _mask(findings, pseudonyms)


def _mask(value: Value, pseudonyms: Pseudonyms) -> Value:
    """Every table at any depth."""
    changed: Any = value
    if isinstance(value, pa.Table):
        changed = _mask_table(value, pseudonyms)
    elif isinstance(value, dict):
        changed = {key: _mask(item, pseudonyms) for key, item in value.items()}
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        fields = {name: _mask(getattr(value, name), pseudonyms) for name in names}
        changed = replace(value, **fields | _beyond_tables(value, pseudonyms))
    result: Value = changed
    return result


def _mask_table(table: pa.Table, pseudonyms: Pseudonyms) -> pa.Table:
    """Dropped columns stay, empty, since results look for them."""
    kept = pseudonyms.table(table)
    blank = pa.nulls(len(table), pa.string())
    return pa.table({n: kept[n] if n in kept.column_names else blank for n in table.column_names})


def _beyond_tables(result: object, pseudonyms: Pseudonyms) -> dict[str, Any]:
    """The fields that name or quote in ways that a column's name does not show."""
    if isinstance(result, TopicSummary):
        return {"forms": result.forms[:0]}
    if isinstance(result, Overview):
        problems = dict(result.problems)
        if quoting := problems.get("keyword_collection"):
            problems["keyword_collection"] = re.sub("contain '.*'", "share one word", quoting)
        # The readers' notes name files and quote rows.
        return {"problems": problems, "notes": tuple(problems.values()), "files": []}
    if isinstance(result, CascadeTrees):

        def cascade_of(post_id: str | None) -> pa.Table:
            drawing = _mask_table(result.cascade_of(post_id), pseudonyms)
            return drawing.drop_columns("account").append_column("account", drawing["account_id"])

        return {"cascade_of": cascade_of}
    return {}
