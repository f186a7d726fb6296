"""Observing each call of a function: its steps, its branches, and what it does to its arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from itertools import islice
from operator import eq, ge, gt, le, lshift, lt, mul, ne
from typing import Any

CALL, PRECONDITION = "synth_call", "synth_precondition"
BRANCH, STEP, COMPARE, GROW, CONSUME = (
    f"synth_{probe}" for probe in ("branch", "step", "compare", "grow", "consume")
)
FEATURES = 32
"""How many a probe has. Its first says that it was reached, and the others how."""
MOST_ITEMS = 1000
"""Of an iterator, which may be endless."""
A_FUNCTION = "<a function>"
"""Stands for any function that a call returns."""

OPERATORS = "Lt", "LtE", "Gt", "GtE", "Eq", "NotEq", "Pow", "LShift", "Mult"
"""A probe is given the place of one. Its name could not be quoted within an f-string."""
_APPLY: list[Callable[[Any, Any], Any]] = [lt, le, gt, ge, eq, ne, pow, lshift, mul]


def loader(
    program: Any,
    steps: list[int],
    allowance: int,
    most_exhausted: int,
    known: list[int],
    deep: bool,
) -> Callable[[], dict[str, Any]]:
    """Loading gives a `CALL` that returns the fields of an `Observation`.

    `steps` has each call's limit. Calls are skipped once they have together taken `allowance`
    steps, or `most_exhausted` of them have run out. The `known` features are not reported.
    """
    limits, seen, reached = iter(steps), set(known), set[int]()
    turns: dict[int, int] = {}
    left = sys.maxsize
    dumps, timeout = program.packed, program.Timeout

    def charge(count: int) -> None:
        nonlocal left
        left -= count
        if left < 0:
            raise timeout

    def step(probe: int) -> bool:
        nonlocal left
        turns[probe] = turns[probe] + 1 if probe in turns else 1
        left -= 1
        if left < 0:
            raise timeout
        return True

    def compare(probe: int, operator: int, one: Any, other: Any) -> Any:
        """How near two numbers come is a feature, which leads the inputs to each boundary."""
        if type(one) is int and type(other) is int:
            gap = one - other
            bits = (gap if -8192 < gap < 8192 else 8192).bit_length()
            note(probe + 1 + 2 * bits + (gap < 0))
        elif type(one) in (int, float) and type(other) in (int, float):
            note(probe + 1 + (one == other))
        return _APPLY[operator](one, other)

    def grow(operator: int, one: Any, other: Any) -> Any:
        """One operation in C can take any time, and so is charged by its size beforehand."""
        if type(one) is int and type(other) is int:
            bits = other * (one.bit_length() - 1) if _APPLY[operator] is pow else other
            charge(max(bits, 0) // 8)
        elif type(one) is int or type(other) is int:
            count, sequence = (one, other) if type(one) is int else (other, one)
            charge(max(count, 0) * len(sequence) // 8 if type(sequence) in (list, str) else 0)
        return _APPLY[operator](one, other)

    def consume(numbers: Any) -> Any:
        if type(numbers) is range:
            charge(max((numbers.stop - numbers.start) // numbers.step, 0) // 8)
        return numbers

    def observe(names: dict[str, Any], arguments: tuple[Any, ...]) -> list[Any]:
        before = dumps(arguments)
        if PRECONDITION in names:
            try:
                names[PRECONDITION](*program.plain(arguments))
            except AssertionError:
                return ["unfair", None, None, False, True]
            except Exception as error:
                return ["undecided", list(program.describe(error)), None, False, True]
        output = names[CALL](*arguments)
        if is_lazy := isinstance(output, Iterator):
            output = list(islice(output, MOST_ITEMS))
        is_plain = True
        if not (packed := dumps(output)):
            try:
                output = program.plain(output)
            except TypeError:
                output, is_plain = as_data(program, output), False
            packed = dumps(output)
        charge(len(packed) // 2)  # Huge numbers take few steps, but much time.
        changed = None if dumps(arguments) == before else as_data(program, arguments)
        return ["value", output, changed, is_lazy, is_plain]

    def call(names: dict[str, Any], arguments: tuple[Any, ...]) -> list[Any]:
        nonlocal left, allowance, most_exhausted
        left = limit = next(limits)
        if allowance <= 0 or most_exhausted <= 0:
            return ["skipped", None]
        reached.clear()
        turns.clear()
        try:
            fields = observe(names, arguments)
            charge(0)  # It may have caught the exception that was to end it.
        except (timeout, RecursionError, MemoryError) as error:
            fields = ["exhausted", list(program.describe(error)), None, False, True]
            most_exhausted -= 1
            if left >= 0 and isinstance(error, timeout):
                raise  # The clock ended it, and the driver says so.
        except BaseException as error:
            kind = "refused" if isinstance(error, program.PolicyError) else "error"
            fields = [kind, list(program.describe(error)), None, False, True]
        spent, left = limit - max(left, 0), sys.maxsize
        allowance -= spent
        if fields[0] != "value":
            return [*fields, spent]
        for probe, count in turns.items():
            reached.update((probe, probe + min(count.bit_length(), 8)))
        new = reached - seen
        seen.update(new)
        return [*fields, spent, sorted(new)]

    note = reached.add

    def load() -> dict[str, Any]:
        probes = {BRANCH: note, STEP: step, COMPARE: compare, GROW: grow, CONSUME: consume}
        try:
            names = program.load(into=probes)
        except (Exception, SystemExit) as error:
            reason = list(program.describe(error))
            return {CALL: lambda *_: ["unloadable", reason]}
        if deep:
            sys.setrecursionlimit(20_000)
        return {CALL: lambda *arguments: call(names, arguments)}

    return load


def as_data(program: Any, value: Any) -> Any:
    """Plain data that is equal for equal values: an iterator's items, an object's attributes."""
    try:
        return program.plain(value)
    except TypeError:
        pass
    if isinstance(value, Mapping):
        return {key: as_data(program, item) for key, item in value.items()}
    if isinstance(value, type({}.keys())):  # It is equal as a set is, in any order.
        return as_data(program, set(value))
    if isinstance(value, list | tuple | Iterator | type({}.values())):
        most = MOST_ITEMS if isinstance(value, Iterator) else None
        items = [as_data(program, item) for item in islice(value, most)]
        return tuple(items) if isinstance(value, tuple) else items
    if callable(value) and not isinstance(value, type):
        return A_FUNCTION
    if program.owns(value) and not isinstance(value, type | Enum):
        return as_data(program, program.state(value))
    return repr(value).partition(" at 0x")[0]
