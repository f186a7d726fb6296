"""The border between the tests and the answer. Neither side ever holds an object of the other's.

Data is copied across and anything else is met through a handle, so the tests compare and calculate
with values that the answer cannot have rigged.
"""

from __future__ import annotations

from decimal import getcontext, setcontext
from typing import TYPE_CHECKING, Any

from synth.grading.inside.copying import ATOMS, Trip, all_atoms, same_parts

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from synth.grading.inside.objects import Objects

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
        self.kept: list[Any] = []
        self.named: list[Any] = []  # the answer's classes that the tests use by name
        self.loans: list[tuple[Trip, list[list[Any]]]] = []
        self.calls = 0
        self.context = getcontext().copy()
        self.loaded: Objects | None = None

    def call(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any] | None = None,
        *,
        lend: bool = False,
    ) -> Any:
        """Call a function on the far side. What it changes in its arguments is copied back."""
        self.calls += 1
        self.settle_loans()
        outward = None
        if kwargs or not all_atoms(args):
            outward = Trip(self.back)
            args, kwargs = self.carry(outward, [tuple(args), kwargs or None])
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
        (value,) = self.carry(trip, [value])
        if lend and trip.mutables:
            self.loans.append((trip, [trip.parts(copy) for _, copy in trip.mutables]))
            del self.loans[:-LOANS]
        return value

    def carry(self, trip: Trip, values: list[Any]) -> list[Any]:
        try:
            return trip.carry(values)
        except MemoryError:
            raise
        except BaseException as error:  # perhaps the far side's own, so it must not travel as it is
            reason = self.program.describe(error)[1]
        raise TypeError(f"a value could not pass between the tests and the answer: {reason}")

    def settle_loans(self) -> None:
        for trip, snapshots in list(self.loans):
            now = [trip.parts(copy) for _, copy in trip.mutables]
            if not all(map(same_parts, snapshots, now)):
                snapshots[:] = now
                self.carry(Trip(self.back, trip), [])

    def remember(self, original: Any, stand_in: Any) -> Any:
        self.kept.append(stand_in)  # or its id could be used again
        self.originals[id(stand_in)], self.stand_ins[id(original)] = original, stand_in
        return stand_in

    def objects(self) -> Objects:
        """Loaded only if needed: a fresh process pays for every definition that it runs."""
        if self.loaded is None:
            from synth.grading.inside.objects import Objects

            self.loaded = Objects(self)
        return self.loaded


def open_border(
    program: Any, tests: dict[str, Any], answer: dict[str, Any], shared_classes: Collection[str]
) -> Gate:
    """The gate that brings the answer's values to the tests."""
    gate = Gate(program, tests, shared_classes, wary=True)
    gate.back = Gate(program, answer, shared_classes, wary=False)
    gate.back.back = gate
    return gate
