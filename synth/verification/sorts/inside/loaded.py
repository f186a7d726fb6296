"""A sort that has been loaded: calling it within its steps, and judging its output."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from operator import is_, length_hint
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.verification.sorts.inside.counters import tagged
    from synth.verification.sorts.inside.records import Converter, as_fields

# Names that the instrumented source and the driver share.
SORT, STEP, WATCH, ADOPT = "verified_call", "verified_step", "verified_watch", "verified_list"
KEY, RECORDS, ANSWER = "verified_key", "verified_records", "verified_answer"

LOAD_STEPS = 2_000_000
ELEMENT_TYPES = {bool, int, float, str}


class Stopped(BaseException):
    """Ends a call whose steps have run out, or that is in an endless loop."""


class Ticker:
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
        self.steps = Ticker(setup["steps"])
        self.in_place = self.returns = True
        self.done = self.costliest = self.before = 0
        self.cycle: int | None = None
        hooks = {STEP: Ticker(LOAD_STEPS).tick, WATCH: self.watch, "print": ignore}
        self.names: dict[str, Any] = program.load(into=hooks | extra)
        self.key = self.names[KEY]()
        self.names[STEP] = self.steps.tick
        self.call, self.converter = self.names[SORT], None
        if converters := self.names[RECORDS]():
            (make, read), key = converters, self.key
            self.converter = Converter(self.call, make, read)
            self.call, self.key = self.converter.call, lambda fields: key(make(*fields))

    def filled(self, values: list[Any]) -> list[Any]:
        """A new list to sort: the values, or for a sort of records, the fields of each."""
        if self.converter:
            return list(as_fields(values, self.setup["other_fields"]))
        return list(tagged(values) if self.setup["tagged"] else values)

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
            self.before = self.steps.count()
            output = self.sort(a)
            if self.steps.overrun:  # the sort caught the exception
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
            self.costliest = max(self.costliest, self.steps.count() - self.before)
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
            if turns < 0 or self.steps.count() < self.setup["watch_after"]:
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
        if self.steps.overrun or isinstance(error, self.program.Timeout):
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
