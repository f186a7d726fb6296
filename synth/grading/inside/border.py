"""The border between the tests and the answer. Neither side ever holds an object of the other's.

Data is copied across and anything else is met through a handle, so the tests compare and calculate
with values that the answer cannot have rigged.
"""

from __future__ import annotations

from collections import deque, namedtuple
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import getcontext, setcontext
from typing import Any

from synth.grading.inside.copying import ATOMS, Trip, all_atoms, same_parts
from synth.grading.inside.handles import handle_class

LOANS = 32
"""How many containers read from handles are watched, so that `node.children.append(x)` works."""


class Gate:
    """One direction of the border: it brings the far side's values to the near side."""

    back: Gate

    def __init__(
        self, program: Any, near: dict[str, Any], shared_classes: Collection[str], *, wary: bool
    ) -> None:
        """`near` is the receiving namespace. A `wary` gate faces the answer."""
        self.program, self.near, self.shared_classes = program, near, shared_classes
        self.wary = wary
        self.originals: dict[int, Any] = {}  # the far object, by the id of its stand-in
        self.stand_ins: dict[int, Any] = {}  # and the reverse
        self.record_classes: dict[int, tuple[Any, Any]] = {}
        self.kept: list[Any] = []
        self.named: list[Any] = []
        self.loans: deque[tuple[Trip, list[list[Any]]]] = deque(maxlen=LOANS)
        self.calls = 0
        self.context = getcontext().copy()
        self.handle_class: Any = None
        self.numpy: Any = None

    def call(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any] | None = None,
        *,
        lend: bool = False,
    ) -> Any:
        """Call a function on the far side. What it changes in its arguments is copied back."""
        self.calls += 1
        if self.loans:
            self.settle_loans()
        outward = None
        if kwargs or not all_atoms(args):
            outward = Trip(self.back)
            args, kwargs = outward.carry([tuple(args), dict(kwargs or {})])
        # Decimal arithmetic obeys a global context, which the far side must not get to set.
        context = getcontext()
        setcontext(self.context)
        try:
            failed, outcome = False, None
            try:
                outcome = function(*args, **(kwargs or {}))
            except MemoryError:
                raise
            except BaseException as error:
                failed, outcome = True, error
            if outward or id(type(outcome)) not in ATOMS:
                outcome = self.bring(outcome, outward, lend)
        finally:
            self.context = getcontext()
            setcontext(context)
        if failed:
            raise outcome
        return outcome

    def bring(self, value: Any, outward: Trip | None = None, lend: bool = False) -> Any:
        trip = Trip(self, outward)
        try:
            value = trip.carry([value])[0]
        except MemoryError:
            raise
        except BaseException as error:  # perhaps the far side's own, so it must not travel as it is
            reason = self.program.describe(error)[1]
        else:
            if lend and trip.mutables:
                self.loans.append((trip, [trip.parts(copy) for _, copy in trip.mutables]))
            return value
        raise TypeError(f"a value could not be read: {reason}")

    def settle_loans(self) -> None:
        for trip, snapshots in list(self.loans):
            now = [trip.parts(copy) for _, copy in trip.mutables]
            if not all(map(same_parts, snapshots, now)):
                snapshots[:] = now
                Trip(self.back, trip).carry([])

    def handle(self, value: Any) -> Any:
        if id(value) not in self.stand_ins:
            self.handle_class = self.handle_class or handle_class(self)
            self.remember(value, self.handle_class())
        return self.stand_ins[id(value)]

    def remember(self, original: Any, stand_in: Any) -> Any:
        self.kept.append(stand_in)  # or its id could be used again
        self.originals[id(stand_in)], self.stand_ins[id(original)] = original, stand_in
        return stand_in

    def as_plain(self, handle: Any) -> Any:
        """The contents of a named subclass of `list`, say. Any other handle is returned as is."""
        trip = Trip(self)
        plain = trip.plain(self.originals[id(handle)])
        trip.carry([])
        return plain

    def is_named(self, kind: Any) -> bool:
        """Whether the tests build this class by name, and so expect it to have its own ways."""
        return any(type.__subclasscheck__(named, kind) for named in self.named)

    def twin(self, kind: Any) -> Any:
        """The near side's copy of a class of the prompt, or None."""
        if not self.shared_classes or kind.__name__ not in self.shared_classes:
            return None
        twin = self.near.get(kind.__name__)
        return twin if issubclass(type(twin), type) and self.program.owns(twin) else None

    def carry_class(self, kind: Any) -> Any:
        if id(kind) in self.back.originals:
            return self.back.originals[id(kind)]
        if not self.program.owns(kind):
            return kind
        if twin := self.twin(kind):
            return twin
        if not issubclass(kind, BaseException):
            return self.handle(kind)
        return self.stand_ins.get(id(kind)) or self.remember(kind, self.mirror(kind))

    def mirror(self, kind: Any) -> Any:
        """An exception class with the same ancestry, because `except` cannot take a handle."""
        ancestors = [base for base in type.mro(kind)[1:] if issubclass(base, BaseException)]
        gate = self

        class Mirror(*map(self.carry_class, ancestors)):  # type: ignore[misc]
            def __str__(self) -> Any:
                if id(self) not in gate.originals:
                    return BaseException.__str__(self)
                return gate.call(str, (self,))

        return type("".join([kind.__name__, ""]), (Mirror,), {})

    def record_class(self, kind: Any) -> Any:
        """A named tuple with the same fields, and none of the methods."""
        if id(kind) not in self.record_classes:
            copy = namedtuple(kind.__name__, kind._fields, rename=True)  # type: ignore[misc]
            self.record_classes[id(kind)] = copy, kind
        return self.record_classes[id(kind)][0]

    def copy_array(self, value: Any) -> Any:
        """A copy of a numpy array or scalar, in a sandbox that allows numpy. Otherwise None."""
        if not hasattr(type(value), "dtype"):
            return None
        if self.numpy is None:
            try:
                self.numpy = self.back.numpy = self.program.load("import numpy")["numpy"]
            except (ImportError, self.program.PolicyError):
                return None
        if not issubclass(type(value), (self.numpy.ndarray, self.numpy.generic)):
            return None
        copy = self.numpy.array(value)
        return None if copy.dtype.hasobject else copy

    def is_array(self, value: Any) -> bool:
        return self.numpy is not None and issubclass(type(value), self.numpy.ndarray)


def open_border(
    program: Any, tests: dict[str, Any], answer: dict[str, Any], shared_classes: Collection[str]
) -> Gate:
    """The gate that brings the answer's values to the tests."""
    gate = Gate(program, tests, shared_classes, wary=True)
    gate.back = Gate(program, answer, shared_classes, wary=False)
    gate.back.back = gate
    return gate
