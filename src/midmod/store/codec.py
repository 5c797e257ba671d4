"""Dataclasses that hold arrays and tables, as plain data. Nothing here can run code."""

import json
from typing import Any, TypeVar, get_origin

import msgspec
import numpy as np
import pyarrow as pa

Value = TypeVar("Value")


class _Array(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data: bytes


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_to_plain)


def unpack(content: bytes, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_from_plain)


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
        with pa.ipc.new_stream(sink, value.schema) as writer:
            writer.write_table(value)
        return sink.getvalue().to_pybytes()
    raise NotImplementedError(f"{type(value).__name__} cannot be stored")


def _from_plain(kind: Any, plain: Any) -> Any:
    if (get_origin(kind) or kind) is np.ndarray:
        array = msgspec.convert(plain, _Array)
        return np.frombuffer(bytearray(array.data), array.dtype).reshape(array.shape)
    if kind is pa.Table:
        return pa.ipc.open_stream(msgspec.convert(plain, bytes)).read_all()
    raise NotImplementedError(f"{kind} cannot be read")
