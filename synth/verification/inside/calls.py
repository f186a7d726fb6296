"""The driver that calls a function on inputs. It is never told what should come out."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

OUTPUTS = "value", "fingerprint", "items", "object"
"""The kinds of reply from a call that returned. The others are "timeout" and "error"."""
LARGE = 2048
"""Bytes. A larger output may be sent as its fingerprint."""
GRACE_S = 0.25
"""What a call into C, which cannot be interrupted, gets beyond its limit."""


def drive(
    program: Any,
    name: str,
    inputs: list[Any],
    limits_s: list[float],
    *,
    shapes: tuple[str, ...],
    reload: bool,
    fingerprints: bool,
    every_test: bool,
    observer: tuple[str, dict[str, Any]] | None = None,
) -> None:
    """Reports lists of `[kind, output, cpu_s]`, until a call times out.

    Without `every_test`, an exception ends it too. An input is a list of arguments, or JSON text
    of one. `observer` is a library, with its settings, that loads the program in our place.
    """
    program.mute()
    function, replies = None, []
    load = program.load
    if observer:
        load = program.load(observer[0])["loader"](program, **observer[1])
    for given, limit_s in zip(inputs, limits_s, strict=True):
        if reload:
            sys.set_int_max_str_digits(0)  # For the arguments alone.
        arguments = json.loads(given) if type(given) is str else given
        if reload:
            program.reset()
        for index in range(len(arguments)) if shapes else ():
            arguments[index] = shaped(arguments[index], shapes[min(index, len(shapes) - 1)].split())
        program.end_within(limit_s + GRACE_S)
        began_s = program.cpu_s()
        try:
            if function is None or reload:
                function = find(program.timed(limit_s, load), name)
            output = program.timed(limit_s, function, *arguments)
            spent_s = program.cpu_s() - began_s
            program.end_within(10 * limit_s)
            reply = [*described(program, output, fingerprints), spent_s]
        except program.Timeout:
            reply = ["timeout", None, limit_s]
        except MemoryError:
            raise
        except BaseException as error:
            reply = ["error", list(program.describe(error)), 0]
        replies.append(reply)
        has_failed = reply[0] not in OUTPUTS
        if every_test or has_failed or len(replies) == 256:
            program.report(replies)
            replies = []
        if has_failed and not (every_test and reply[0] == "error"):
            return
    program.report(replies)


def find(names: dict[str, Any], name: str) -> Any:
    if hasattr(names.get("Solution"), name):
        return getattr(names["Solution"](), name)
    if name.isidentifier() and name not in names:
        raise NameError(f"name {name!r} is not defined")
    return names[name] if name in names else eval(name, names)


def shaped(value: Any, shape: list[str]) -> Any:
    """A shape names the type of a value, then of its items, and so on."""
    if not shape:
        return value
    kind, inner = shape[0], shape[1:]
    if kind in ("float", "complex"):
        return float(value) if kind == "float" else complex(value)
    if type(value) is dict:
        if kind == "integer-keys" and all(key.removeprefix("-").isdecimal() for key in value):
            return {int(key): item for key, item in value.items()}
        return {key: shaped(item, inner) for key, item in value.items()}
    if kind == "tuple" and type(value) is str:
        return tuple(value)
    if type(value) is not list:
        return value
    items = [shaped(item, shape if kind == "tuples" else inner) for item in value]
    if kind == "set":
        return set(items) or {}
    return tuple(items) if kind.startswith("tuple") else items


def described(program: Any, output: Any, fingerprints: bool) -> tuple[str, Any]:
    """A copy that the answer cannot change or rig; failing that, what can be said of it."""
    if output is None or type(output) is bool or type(output) is float:
        return "value", output
    if fingerprints and len(packed := program.packed(output)) > LARGE:
        if (plain := with_integers(output)) is not output:
            packed = program.packed(plain)
        return "fingerprint", sha256(packed).hexdigest()
    try:
        return "value", program.plain(output)
    except TypeError:
        if isinstance(output, Iterator) or type(output) in (type({}.keys()), type({}.values())):
            return "items", program.plain(list(output))
        return "object", repr(output)[:200]


def with_integers(value: Any) -> Any:
    """Equal lists get one fingerprint, though one has 2.0 where the other has 2."""
    if type(value) is not list or not any(kind is float for kind in set(map(type, value))):
        return value
    return [int(item) if type(item) is float and item.is_integer() else item for item in value]
