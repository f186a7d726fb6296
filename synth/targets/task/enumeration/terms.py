"""Operations, the terms that are made of them, and what a term gives on one input.

This runs in the sandbox. Where an expression raises an error, its value is None.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

Column = tuple[Any, ...]
"""[row]"""

LARGEST_NUMBER, LARGEST_CHECKED_COUNT = 10**18, 2000
MOST_CARRIED, MOST_PARTS = 10_000, 50_000
SPLITS = "A if B else C", "A and B", "A or B"
"""The forms in which one part decides whether another is worked out."""


class Loop(NamedTuple):
    """What a comprehension, or a function that takes a lambda, goes through."""

    code: str
    variables: tuple[tuple[str, str], ...]
    """Names and types."""
    items: Callable[..., Any]
    """From the values of the holes outside the loop, a tuple of the variables for each turn."""
    carries: bool
    """Its first variable is what the turn before gave, so `items` leaves that one out, and the
    operation takes its body as a function."""


class Operator(NamedTuple):
    """An operation of the grammar, as a function of one row's values."""

    number: int
    form: str
    """Its code, with the holes named A, B, C."""
    holes: tuple[str, ...]
    """Their types. Those inside the loop come last, and take a value for each of its turns."""
    result: str
    cost: int
    counts: tuple[int, ...]
    """The holes whose value sets the size of the result, and so has to be small."""
    divisors: tuple[int, ...]
    inside: int
    depth: int
    """How many loops lie around it, if it has one of its own."""
    function: Callable[..., Any]
    loop: Loop | None


class Term(NamedTuple):
    values: Column
    """Empty in a term that was put together from a goal."""
    cost: int
    head: Operator | str | tuple[Any]
    """An operator, the name of a variable, or a constant in a tuple."""
    parts: tuple[Term, ...] = ()
    is_constant: bool = False


Filling = list[list[Term]]
"""Some terms for each hole."""


def applied(operator: Operator, *parts: Term, values: Column = ()) -> Term:
    cost, is_constant = operator.cost, True
    for part in parts:
        cost += part.cost
        is_constant = is_constant and part.is_constant
    return Term(values, cost, operator, parts, is_constant)


def literal(value: Any, cost: int, rows: int = 0) -> Term:
    return Term((value,) * rows, cost, (value,), (), True)


class Interpreter:
    """Works out a term on any one input. It counts the parts, and gives up in time."""

    def __init__(self) -> None:
        self.parts = 0

    def of(self, term: Term, variables: dict[str, Any]) -> Any:
        head, parts = term.head, term.parts
        self.parts += 1
        if not isinstance(head, Operator):
            return variables[head] if isinstance(head, str) else head[0]
        if self.parts > MOST_PARTS:
            return None
        if head.form in SPLITS:
            return self.lazily(head.form, parts, variables)
        outside = len(parts) - head.inside
        values = [self.of(part, variables) for part in parts[:outside]]
        if any(abs(values[hole] or 0) > LARGEST_CHECKED_COUNT for hole in head.counts):
            return None
        if not head.loop:
            return head.function(*values)
        names = [name for name, _ in head.loop.variables]

        def turn(part: Term, item: Column) -> Any:
            return self.of(part, variables | dict(zip(names, item, strict=True)))

        if head.loop.carries:
            return head.function(*values, lambda *item: carried(turn(parts[-1], item)))
        items = head.loop.items(*values) or ()
        if len(items) > MOST_PARTS:
            return None
        return head.function(*values, *[[turn(p, item) for item in items] for p in parts[outside:]])

    def lazily(self, form: str, parts: tuple[Term, ...], variables: dict[str, Any]) -> Any:
        test = self.of(parts[form == "A if B else C"], variables)
        if test is None or (form, bool(test)) in (("A and B", False), ("A or B", True)):
            return test
        return self.of(parts[1] if len(parts) == 2 else parts[0 if test else 2], variables)


def carried(value: Any) -> Any:
    """Raises an error for what the next turn cannot go on from."""
    if len(value) > MOST_CARRIED if isinstance(value, str) else abs(value) > LARGEST_NUMBER:
        raise OverflowError
    return value


def is_sequence(kind: str) -> bool:
    return kind == "str" or kind.startswith("list")
