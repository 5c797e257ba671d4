"""What it takes to repeat a report. It holds no path, only files' own names."""

import platform
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import PurePath

import xxhash

from midmod.store.manifest import Manifest, Source
from midmod.version import __version__

_LIBRARIES = ("numpy", "numba", "pyarrow", "duckdb", "scikit-learn")
_FILES_NAMED = 12


@dataclass(frozen=True)
class Record:
    manifest: Manifest
    options: Mapping[str, object]
    """Those that were given, by their names in Python."""
    reactions: tuple[str, ...]
    """The kinds that count as diffusions."""

    @property
    def pseudonymised(self) -> bool:
        return bool(self.options.get("pseudonymise"))

    def inputs(self) -> list[tuple[str, Source]]:
        """Each source with the name to show. A file may be named after an account."""
        sources = sorted(self.manifest.sources, key=lambda source: source.name)
        return [
            (f"file-{number}" if self.pseudonymised else PurePath(source.name).name, source)
            for number, source in enumerate(sources, 1)
        ]

    def checksum(self) -> str:
        """Of all the inputs' checksums, sorted, a line each."""
        lines = sorted(f"{source.checksum}\n" for source in self.manifest.sources)
        return f"xxh3-128:{xxhash.xxh3_128_hexdigest(''.join(lines).encode())}"

    def commands(self) -> list[str]:
        making = ["midmod demo -o STUDY"] if self.manifest.synthetic else self._imports()
        for name, topic in self.manifest.topics.items():
            options = [f"--exclude={word}" for word in topic.exclude] + _flags({"type": topic.type})
            words = [name, *topic.words]
            guard = ["--"] if any(word.startswith("-") for word in words) else []
            tail = [*options, *guard, *words] if guard else [*words, *options]
            making.append(f"midmod topic STUDY {shlex.join(tail)}")
        return [*making, shlex.join(["midmod", "report", "STUDY", *_flags(self.options)])]

    def _imports(self) -> list[str]:
        """One command for each way of reading."""
        files: dict[tuple[str, ...], list[str]] = {}
        for name, source in self.inputs():
            files.setdefault(_reading_flags(source.options), []).append(name)
        zone = _flags({"timezone": self.manifest.timezone})
        return [
            "midmod import STUDY "
            + shlex.join([*(names if len(names) <= _FILES_NAMED else ["FILE..."]), *flags, *zone])
            for flags, names in files.items()
        ]


def versions() -> dict[str, str]:
    own = {"midmod": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def _reading_flags(options: Mapping[str, str]) -> tuple[str, ...]:
    flags: list[str] = []
    for name, value in options.items():
        option, _, column = name.partition(" ")
        flags += _flags({option: f"{column}={value}" if column else value})
    return tuple(flags)


def _flags(options: Mapping[str, object]) -> list[str]:
    flags = []
    for name, value in options.items():
        if value is not None and value is not False:
            flags.append(f"--{name.replace('_', '-')}")
            flags += [] if value is True else [_as_typed(value)]
    return flags


def _as_typed(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return ",".join(value) if isinstance(value, list | tuple) else str(value)
