"""How records become bytes: JSON, and `.npz` for checkpoints. Neither can carry code."""

from io import BytesIO
from typing import Any, TypeVar

import msgspec
import numpy as np

from synth.contract import State

Stored = TypeVar("Stored")


def to_json(record: object, *, indent: int = -1) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record, enc_hook=_plain), indent=indent) + b"\n"


def from_json(data: bytes, kind: type[Stored]) -> Stored:
    return msgspec.json.decode(data, type=kind, dec_hook=_table)


def as_plain(record: object) -> Any:
    """The record as it would be read back from JSON."""
    return msgspec.json.decode(to_json(record))


def to_npz(state: State) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, allow_pickle=False, **state)
    return buffer.getvalue()


def from_npz(data: bytes) -> State:
    with np.load(BytesIO(data), allow_pickle=False) as arrays:
        if sum(member.file_size for member in arrays.zip.infolist()) > len(data):
            raise ValueError("it is compressed, so it could unpack to any size")
        return dict(arrays)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def _table(kind: type, rows: Any) -> Any:
    """Tables are the only arrays that records hold."""
    return np.array(msgspec.convert(rows, list[list[int]]), dtype=np.int32)
