"""Dataclasses that hold arrays and tables, as plain data. Nothing here can run code."""

import json
from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec
import numpy as np
import pyarrow as pa

from midmod.runtime.mapping import map_file

Value = TypeVar("Value")

_ALIGNMENT = 64
_POSITION_BYTES = 8


class _Array(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data: bytes


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_to_plain)


def write_mappable(path: Path, value: object) -> None:
    """The arrays and tables as they lie in memory, then the rest, then where that begins."""
    with path.open("wb") as file:

        def place(part: Any) -> Any:
            if not isinstance(part, np.ndarray | pa.Table):
                return _to_plain(part)
            file.write(bytes(-file.tell() % _ALIGNMENT))
            start = file.tell()
            if isinstance(part, pa.Table):
                _write_table(file, part)
                return start, file.tell()
            file.write(part.ravel().view(np.uint8).data)
            return start, part.dtype.str, part.shape

        rest = msgspec.msgpack.encode(value, enc_hook=place)
        file.write(rest + file.tell().to_bytes(_POSITION_BYTES))


def read_mapped(path: Path, kind: type[Value]) -> Value:
    """Arrays and tables are read from the disk only as they are used."""
    content = memoryview(map_file(path))

    def find(kind: Any, place: list[Any]) -> Any:
        if kind is pa.Table:
            return pa.ipc.open_stream(pa.py_buffer(content[slice(*place)])).read_all()
        start, dtype, shape = place
        return np.ndarray(shape, dtype, content, start)

    rest = content[int.from_bytes(content[-_POSITION_BYTES:]) : -_POSITION_BYTES]
    return msgspec.msgpack.decode(rest, type=kind, dec_hook=find)


def _write_table(sink: Any, table: pa.Table) -> None:
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)


def to_json(value: object) -> str:
    # The standard library keeps NaN, which msgspec would turn into null.
    return json.dumps(msgspec.to_builtins(value, enc_hook=_to_plain), indent=1)


def from_json(content: bytes, kind: type[Value]) -> Value:
    return msgspec.convert(json.loads(content), kind, dec_hook=_from_plain, str_keys=True)


def _to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _Array(value.dtype.str, value.shape, value.tobytes())
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pa.Table):
        sink = pa.BufferOutputStream()
        _write_table(sink, value)
        return sink.getvalue().to_pybytes()
    raise NotImplementedError(f"{type(value).__name__} cannot be stored")


def _from_plain(kind: Any, plain: Any) -> Any:
    if (get_origin(kind) or kind) is np.ndarray:
        array = msgspec.convert(plain, _Array)
        return np.frombuffer(bytearray(array.data), array.dtype).reshape(array.shape)
    if kind is pa.Table:
        return pa.ipc.open_stream(msgspec.convert(plain, bytes)).read_all()
    raise NotImplementedError(f"{kind} cannot be read")
