"""The tasks that show how a function is to be called, and what it is meant for."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.verification.sorts.inside.counters import COMPARISONS, plain_type, stand_in
    from synth.verification.sorts.inside.loaded import ANSWER, LoadedSort, Stopped
    from synth.verification.sorts.inside.records import spy_records


def probe(program: Any, setup: dict[str, Any], lists: list[list[Any]]) -> list[Any] | None:
    """For each list, the last fields of a `probing.Seen`, or None if the call fails.

    The whole is None if the top-level code does not end.
    """

    def observe(loaded: LoadedSort, a: list[Any]) -> tuple[Any, ...]:
        length, printed = len(a), deque[Any]([()], maxlen=1)
        loaded.names["print"] = lambda *args, **_: printed.append(args)
        result = loaded.call(a)
        shown = loaded.plain(result, length)
        if lazy := isinstance(result, Iterator):
            deque(result, maxlen=0)
        return loaded.plain(a, length), shown, lazy, loaded.plain(printed[0], length)

    seen: list[Any] = []
    for a in lists:
        try:
            loaded = LoadedSort(program, setup)
        except Stopped:
            return None
        try:
            seen.append(
                program.timed(setup["cpu_s"] / len(lists), observe, loaded, loaded.filled(a))
            )
        except BaseException:
            seen.append(None)
    return seen


def expect(program: Any, setup: dict[str, Any], lists: list[list[Any]]) -> list[list[Any]]:
    loaded = LoadedSort(program, setup)
    return [loaded.ordered(loaded.filled(values)) for values in lists]


def needs(program: Any, setup: dict[str, Any], kinds: dict[str, list[Any]]) -> Any:
    """What a sort that fails on its trial lists is meant for: the fields of a `probing.Need`."""
    asked: list[str] = []

    def lacks(_: Any, attribute: str) -> None:
        asked.append(attribute)
        raise AttributeError(attribute)

    for kind, given in kinds.items():
        loaded = LoadedSort(program, setup, type=plain_type)
        a = stand_in(list, {"__getattr__": lacks})(given)
        try:
            output = program.timed(setup["cpu_s"] / 4, loaded.sort, a)
        except EOFError:
            return "input", None
        except BaseException as error:
            if isinstance(error, AttributeError) and asked:
                return "container", asked[-1]
            continue
        if kind == "strings" and type(output) is str and len(output) == sum(map(len, given)):
            return "text", None
        if output in (sorted(given), sorted(given)[::-1]):
            return None if kind == "numbers" else (kind, None)
    return None


def looks(program: Any, setup: dict[str, Any]) -> tuple[Any, ...]:
    """What the key and the sort do with records: the fields of a `records.Looks`."""
    for width in range(2, 7):  # Unpacking raises ValueError until the width is right.
        read: list[Any] = []
        compared: list[Any] = []
        by_key: list[Any] = []
        finished = broken = False
        records = spy_records([7, 3, 9, 3, 2, 5, 7], width, read, compared)
        loaded = LoadedSort(program, setup, isinstance=lambda *_: True)
        try:
            if loaded.key:
                program.timed(setup["cpu_s"] / 4, loaded.ordered, records)
                by_key = compared + read
            output = program.timed(setup["cpu_s"] / 4, loaded.sort, list(records))
            # `out += a[i]` looks into an element too, but that is a slip, and gains elements.
            finished = not (isinstance(output, list) and len(output) > len(records))
        except ValueError:
            continue
        except BaseException as error:
            broken = isinstance(error, IndexError | NameError | RecursionError | Stopped)
        break
    return *(list(dict.fromkeys(paths)) for paths in (by_key, read, compared)), finished, broken


def takes_boolean(program: Any, setup: dict[str, Any], values: list[Any]) -> bool:
    """Whether the sort only asks if the answer of its comparison function is true."""
    as_boolean: list[bool] = []

    def noted(operation: Any) -> Any:
        def method(answer: int, *other: Any) -> Any:
            as_boolean.append(all(type(each) is bool for each in other))
            return operation(answer, *other)

        return method

    uses = "__bool__", "__xor__", *COMPARISONS
    kind = type("Answer", (int,), {use: noted(getattr(int, use)) for use in uses})
    loaded = LoadedSort(program, setup, **{ANSWER: lambda x, y: kind((x > y) - (x < y))})
    with suppress(BaseException):
        program.timed(setup["cpu_s"], loaded.sort, values)
    return bool(as_boolean) and all(as_boolean)
