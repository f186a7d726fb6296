"""The driver that calls a sort and judges its output. It takes and returns plain data."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, repeat
from operator import is_, length_hint
from typing import Any

# Names that the instrumented source and this driver share.
CALL, STEP, WATCH, ADOPT = "verified_call", "verified_step", "verified_watch", "verified_list"
KEY, RECORDS, ANSWER = "verified_key", "verified_records", "verified_answer"

LOAD_STEPS = 2_000_000
ELEMENT_TYPES = {bool, int, float, str}


class Stopped(BaseException):
    """Ends a call whose steps have run out, or that is in an endless loop."""


class Meter:
    """Counts calls of `tick`, which raises once they pass the limit. It runs no Python code."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.left = repeat(True, limit)
        self.overrun = False
        self.tick = partial(next, chain(self.left, iter(self.stop, None)))

    def stop(self) -> bool:
        self.overrun = True
        raise Stopped

    def count(self) -> int:
        return self.limit - length_hint(self.left)


class LoadedSort:
    """One loading of the sort, with one budget of steps. `extra` are further globals for it."""

    def __init__(self, program: Any, setup: dict[str, Any], **extra: Any) -> None:
        self.program, self.setup = program, setup
        self.meter = Meter(setup["steps"])
        self.in_place = self.returns = True
        self.done = self.costliest = self.before = 0
        self.cycle: int | None = None
        hooks = {STEP: Meter(LOAD_STEPS).tick, WATCH: self.watch, "print": ignore}
        self.names: dict[str, Any] = program.load(into=hooks | extra)
        self.key = self.names[KEY]()
        self.names[STEP] = self.meter.tick
        self.call, self.converter = self.names[CALL], None
        if converters := self.names[RECORDS]():
            (make, read), key = converters, self.key
            self.converter = setup["records"]["Converter"](self.call, make, read)
            self.call, self.key = self.converter.call, lambda fields: key(make(*fields))

    def filled(self, values: list[Any]) -> list[Any]:
        """A new list to sort: the values, or for a sort of records, the fields of each."""
        if self.converter:
            return list(self.setup["records"]["as_fields"](values, self.setup["other_fields"]))
        return list(self.setup["counters"]["tagged"](values) if self.setup["tagged"] else values)

    def ordered(self, values: list[Any]) -> list[Any]:
        return sorted(values, key=self.key, reverse=self.setup["reverse"])

    def is_tied_with(self, output: Any, expected: list[Any]) -> bool:
        """They differ only in the order of elements whose keys are equal."""
        try:
            return Counter(output) == Counter(expected) and output == self.ordered(output)
        except TypeError:  # It is no list of elements.
            return False

    def sort(self, a: list[Any]) -> Any:
        """Call the sort, and give whatever stands for its output."""
        length = len(a)  # A sort may empty the list that it is given.
        result = self.call(a)
        self.program.output()
        reading, part = self.setup["reading"], self.setup["part"]
        if reading == "argument" or (reading == "either" and result is None):
            self.returns = False
            if isinstance(result, Iterator):
                deque(result, maxlen=0)
            return a
        if part is not None and isinstance(result, tuple | list) and len(result) > part:
            result = result[part]
        return result if type(result) is list else listed(result, length)

    def check(self, calls: list[list[Any]], announce: bool) -> tuple[Any, ...] | None:
        """Make the calls in turn. The first fault, as (kind, output), or None."""
        earlier_output = earlier_expected = None
        for given in calls:
            if announce:
                self.program.report(self.done)
            a = self.filled(given)
            expected = self.ordered(a)
            originals = list(a)
            self.before = self.meter.count()
            output = self.sort(a)
            if self.meter.overrun:  # the sort caught the exception
                raise Stopped
            if type(output) is not list or not ELEMENT_TYPES.issuperset(map(type, output)):
                plain = self.plain(output, len(given))
            else:
                plain = output
            if plain != expected and not self.is_tied_with(plain, expected):
                return "wrong", self.plain(output, len(given))
            if earlier_output != earlier_expected:
                return "overwritten", self.plain(earlier_output, len(given))
            if self.setup["tagged"] and not all(map(is_, output, expected)):
                places = {id(element): place for place, element in enumerate(originals)}
                origins = [places.get(id(element), -1) for element in output]
                kept = sorted(origins) == list(range(len(given)))
                return "unstable" if kept else "rebuilt", origins
            earlier_output, earlier_expected = plain, list(plain)
            self.in_place = self.in_place and (output is a or a == plain)
            self.costliest = max(self.costliest, self.meter.count() - self.before)
            self.done += 1
        return None

    def plain(self, value: Any, length: int) -> Any:
        """Builtin data only: an object that claims to equal everything does not pass."""
        try:
            return self.program.plain(listed(value, length))
        except (TypeError, ValueError, RecursionError):
            return f"<{type(value).__name__} that cannot be shown>"

    def watch(self, line: int) -> Callable[..., None]:
        """Brent's cycle detection over one run of a loop, once the call has gone on for long."""
        turns, saved = 0, None

        def turn(*readers: Callable[[], Any]) -> None:
            nonlocal turns, saved
            if turns < 0 or self.meter.count() < self.setup["watch_after"]:
                return
            try:
                state = [self.value_of(reader) for reader in readers]
            except TypeError:  # an iterator, say, whose state cannot be seen
                turns = -1
                return
            if state == saved:
                self.cycle = line
                raise Stopped
            turns += 1
            if turns & (turns - 1) == 0:
                saved = state

        return turn

    def value_of(self, reader: Callable[[], Any]) -> Any:
        try:
            value = reader()
        except NameError:
            return NameError
        return value if type(value) is type(ignore) else self.program.plain(value)

    def fault(self, error: BaseException) -> tuple[Any, ...]:
        if self.cycle:
            return "endless", self.cycle
        if self.meter.overrun or isinstance(error, self.program.Timeout):
            return "timeout", None
        if isinstance(error, MemoryError):
            return "memory", None
        if isinstance(error, self.program.PolicyError):
            return "refused", self.program.describe(error)
        kind = "recursion" if isinstance(error, RecursionError) else "raises"
        return kind, self.program.describe(error)


def ignore(*args: Any, **kwargs: Any) -> None:
    """Stands in for `print`."""


def most_listed(length: int) -> int:
    """An output with more elements than this is cut short."""
    return 2 * length + 1000


def listed(value: Any, length: int) -> Any:
    """A sequence or generator as a list, cut short if it is far too long."""
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        return list(islice(value, most_listed(length) + 1))
    return value


def check(
    program: Any,
    setup: dict[str, Any],
    scenarios: list[list[list[Any]]],
    until: list[str],
    announce: bool = False,
) -> list[tuple[Any, ...]]:
    """Run each series of calls on a fresh load, until one ends in a fault of a wanted kind."""
    attempts = []
    extra = {"type": setup["counters"]["plain_type"]} if setup["tagged"] else {}
    deadline = program.cpu_s() + setup["cpu_s"]
    for calls in scenarios:
        if (cpu_s := deadline - program.cpu_s()) <= 0:
            break
        loaded = LoadedSort(program, setup, **extra)
        try:
            fault = program.timed(cpu_s, loaded.check, calls, announce)
        except BaseException as error:
            fault = loaded.fault(error)
        kind, detail = fault or (None, None)
        steps = loaded.meter.count()
        work = steps, steps - loaded.before, loaded.costliest
        attempts.append((loaded.done, kind, detail, *work, loaded.in_place, loaded.returns))
        if kind in until:
            break
    return attempts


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
        program.output()
    return seen


def expect(program: Any, setup: dict[str, Any], lists: list[list[Any]]) -> list[list[Any]]:
    loaded = LoadedSort(program, setup)
    return [loaded.ordered(loaded.filled(values)) for values in lists]


def needs(program: Any, setup: dict[str, Any], kinds: dict[str, list[Any]]) -> Any:
    """What a sort that fails on its trial lists is meant for: the fields of a `probing.Need`."""
    counters = setup["counters"]
    asked: list[str] = []

    def lacks(_: Any, attribute: str) -> None:
        asked.append(attribute)
        raise AttributeError(attribute)

    for kind, given in kinds.items():
        loaded = LoadedSort(program, setup, type=counters["plain_type"])
        a = counters["stand_in"](list, {"__getattr__": lacks})(given)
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
        records = setup["records"]["spy_records"]([7, 3, 9, 3, 2, 5, 7], width, read, compared)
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

    uses = "__bool__", "__xor__", *setup["counters"]["COMPARISONS"]
    kind = type("Answer", (int,), {use: noted(getattr(int, use)) for use in uses})
    loaded = LoadedSort(program, setup, **{ANSWER: lambda x, y: kind((x > y) - (x < y))})
    with suppress(BaseException):
        program.timed(setup["cpu_s"], loaded.sort, values)
    return bool(as_boolean) and all(as_boolean)


def attack(program: Any, setup: dict[str, Any], values: list[Any]) -> list[int] | None:
    """The ranks with which the adversary answered the sort, unless the steps ran out."""
    counters = setup["counters"]
    elements, ranks = counters["adversary"](values, Meter(3 * setup["steps"]).tick)
    loaded = LoadedSort(program, setup, type=counters["plain_type"])
    try:
        program.timed(setup["cpu_s"], loaded.sort, loaded.filled(elements))
    except BaseException:
        return None
    return list(ranks)


def measure(program: Any, setup: dict[str, Any], lists: list[list[Any]]) -> None:
    """Report (length, comparisons, writes, steps) for each list, until one is not sorted."""
    counters = setup["counters"]
    comparisons, writes = Meter(3 * setup["steps"]), [0]
    has_records = setup["other_fields"] is not None
    element = counters["counting_element"](type(lists[-1][0]), comparisons.tick, has_records)
    adopt = counters["counting_lists"](element, writes)
    loaded = LoadedSort(program, setup, type=counters["plain_type"], **{ADOPT: adopt})
    if converter := loaded.converter:  # It is whole records that are written.
        record = converter.make(*loaded.filled(lists[-1])[0])
        loaded.names[ADOPT] = converter.adopt = counters["counting_lists"](type(record), writes)

    def run() -> None:
        for given in lists:
            a = loaded.filled(list(map(element, given)))
            a = a if has_records else adopt(a)
            before = comparisons.count(), writes[0], loaded.meter.count()
            output = loaded.sort(a)
            after = comparisons.count(), writes[0], loaded.meter.count()
            output, expected = loaded.plain(output, len(given)), loaded.filled(given)
            if not loaded.is_tied_with(output, expected):
                return
            program.report((len(given), *(y - x for x, y in zip(before, after, strict=True))))

    try:
        program.timed(setup["cpu_s"], run)
    except BaseException:
        return


def trace(program: Any, setup: dict[str, Any], given: list[Any], most: int) -> list[list[Any]]:
    """The list after each step that changed it, thinned out evenly to at most `most` frames."""
    loaded = LoadedSort(program, setup)
    a = loaded.filled(given)
    latest, frames, changes, stride = list(a), [list(a)], 0, 1

    def step() -> Any:
        nonlocal latest, changes, stride
        if loaded.converter:
            loaded.converter.update()
        if a != latest and len(a) == len(given):
            latest, changes = list(a), changes + 1
            if changes % stride == 0:
                frames.append(latest)
            if len(frames) >= most:
                frames[:], stride = frames[::2], 2 * stride
        return loaded.meter.tick()

    loaded.names[STEP] = step
    program.timed(setup["cpu_s"], loaded.sort, a)
    return [*frames, a] if a != frames[-1] else frames


def drive(program: Any, task: str, setup: dict[str, Any], *arguments: Any) -> Any:
    setup |= {name: program.load(source) for name, source in setup["libraries"].items()}
    tasks: list[Any] = [check, probe, expect, needs, looks, takes_boolean, attack, measure, trace]
    return {each.__name__: each for each in tasks}[task](program, setup, *arguments)
