"""Telling the settings, manifests and error logs that lie beside data from the data."""

import re
from contextlib import suppress

import msgspec

from midmod.readers.json.fields import FAULTS, BadRecord
from midmod.readers.json.records import identified

SIDE_FILE_BYTES = 64 << 10
_DATA_FIELD = re.compile(r"follow|friend|author|user|text|created|source|edges|links|._id$", re.I)


def is_side_file(content: bytes) -> bool:
    """Whether this is sound JSON of no known format, with no field that suggests posts or follows.

    Data in a format of the user's own must be refused, and not passed over.
    """
    with suppress(*FAULTS):
        document = msgspec.json.decode(content)
        records = document if isinstance(document, list) else [document]
        return bool(records) and all(map(_is_foreign, records))
    return False


def _is_foreign(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    rows = [value[0] for value in record.values() if isinstance(value, list) and value]
    fields = [name for row in (record, *rows) if isinstance(row, dict) for name in row]
    # A manifest's keys are paths, which say nothing about what it holds.
    fields = [name for name in fields if "/" not in name]
    try:
        identified(msgspec.json.encode(record))
    except BadRecord:
        return not any(map(_DATA_FIELD.search, fields))
    return False
