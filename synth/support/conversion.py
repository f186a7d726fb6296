"""Giving a type to the plain data that a file held."""

from dataclasses import fields, is_dataclass
from typing import Any

import msgspec

from synth.support.errors import InputError, unknown


def convert(data: object, shape: Any, place: str) -> Any:
    """The data as that type. A dataclass takes no other keys. Any mistake is blamed on `place`."""
    try:
        if is_dataclass(shape) and isinstance(data, dict):
            keys = [field.name for field in fields(shape)]
            if strays := [key for key in data if key not in keys]:
                raise unknown("key", str(strays[0]), keys)
        return msgspec.convert(data, shape)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
