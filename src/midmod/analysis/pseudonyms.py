"""Replacing ids by a keyed hash, and dropping what names or quotes people."""

import hashlib
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pyarrow as pa

from midmod.errors import InputError
from midmod.runtime.files import replacing
from midmod.store.store import Store

KEY_FILE = ".pseudonym-key"
CAVEAT = (
    "Ids are pseudonyms, and text, names and handles are left out. Times, counts and links between "
    "accounts can still identify people."
)

_KEY_BYTES = 32
_DROPPED = re.compile(r"(.*_)?(handles?|text|name|description|content|mentions|hashtags|url)")
_REPLACED = re.compile(r"(.*_)?id")


@dataclass(frozen=True)
class Pseudonyms:
    """The same id gets the same pseudonym in everything made from one study, and in no other."""

    key: bytes = field(repr=False)

    @classmethod
    def of(cls, store: Store) -> Self:
        """With the study's secret key, which is made on first use."""
        path = store.folder / KEY_FILE
        if not path.exists():
            store.manifest()
            with store.transaction():
                if not path.exists():
                    _make_key(path)
        key = path.read_bytes()
        if len(key) != _KEY_BYTES:
            raise InputError(
                f"{path} is damaged. Restore it from a copy, or delete it to get new pseudonyms."
            )
        return cls(key)

    def name(self, identifier: str) -> str:
        # 80 bits keep a billion ids apart. The letter keeps spreadsheets from seeing a number.
        return "p" + hashlib.blake2s(identifier.encode(), key=self.key, digest_size=10).hexdigest()

    def column(self, ids: pa.Array | pa.ChunkedArray) -> pa.Array:
        if isinstance(ids, pa.ChunkedArray):
            ids = ids.combine_chunks()
        encoded = ids.cast(pa.string()).dictionary_encode()
        names = [self.name(identifier) for identifier in encoded.dictionary.to_pylist()]
        return pa.array(names, pa.string()).take(encoded.indices)

    def table(self, table: pa.Table) -> pa.Table:
        """Any result's table, by its column names.

        ``*_id`` columns are replaced, posts' too, since a post's id leads back to its author.
        ``handle``, ``text``, ``name``, ``description`` and the like are dropped, with any prefix.
        """
        return pa.table(
            {
                name: self.column(column) if _REPLACED.fullmatch(name) else column
                for name, column in zip(table.column_names, table.columns, strict=True)
                if not _DROPPED.fullmatch(name) or name.startswith("has_")
            }
        )


def _make_key(path: Path) -> None:
    with replacing(path, durable=True) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(secrets.token_bytes(_KEY_BYTES))
