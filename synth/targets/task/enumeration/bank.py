"""Expressions built from smaller ones, cheapest first, keeping one of each behaviour.

This runs in the sandbox. After Udupa and others, "Transit", 2013. Where an expression raises an
error, its value is None.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise, product
from math import prod
from operator import itemgetter
from typing import Any, NamedTuple

Column = tuple[Any, ...]
"""[row]"""

VARIABLE_COST = 2
FAILING_COST = 2
"""An expression that fails on some rows is of use only behind a condition, so it comes later."""
LARGEST_NUMBER = 10**18
LARGEST_COUNT, LARGEST_CHECKED_COUNT = 300, 2000
MOST_LOOP_ROWS = 600
SPLITS = "A if B else C", "A and B", "A or B"
"""The forms in which one part decides whether another is worked out."""


class Spent(Exception):
    """No more work is allowed."""


class Meter:
    """Counts work, so that a search repeats exactly. The unit is a term tried on a few rows."""

    def __init__(self, work: float) -> None:
        self.limit, self.spent = work, 0.0

    def spend(self, work: float) -> None:
        if self.spent + work > self.limit:
            raise Spent
        self.spent += work


class Loop(NamedTuple):
    """What a comprehension, or a function with a `key`, goes through."""

    code: str
    variables: tuple[tuple[str, str], ...]
    """Names and types."""
    items: Callable[..., Any]
    """From the values of the holes outside the loop, a tuple of the variables for each turn."""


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
    inside: int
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


def applied(operator: Operator, *parts: Term, values: Column = ()) -> Term:
    cost, is_constant = operator.cost, True
    for part in parts:
        cost += part.cost
        is_constant = is_constant and part.is_constant
    return Term(values, cost, operator, parts, is_constant)


def literal(value: Any, cost: int, rows: int = 0) -> Term:
    return Term((value,) * rows, cost, (value,), (), True)


def evaluate(term: Term, variables: dict[str, Any]) -> Any:
    """Its value on any input."""
    head, parts = term.head, term.parts
    if not isinstance(head, Operator):
        return variables[head] if isinstance(head, str) else head[0]
    if head.form in SPLITS:
        return _evaluate_lazily(head.form, parts, variables)
    outside = len(parts) - head.inside
    values = [evaluate(part, variables) for part in parts[:outside]]
    if any(abs(values[hole] or 0) > LARGEST_CHECKED_COUNT for hole in head.counts):
        return None
    if head.loop:
        names = [name for name, _ in head.loop.variables]
        items = head.loop.items(*values) or ()
        turns = [variables | dict(zip(names, item, strict=True)) for item in items]
        values += [[evaluate(part, turn) for turn in turns] for part in parts[outside:]]
    return head.function(*values)


def _evaluate_lazily(form: str, parts: tuple[Term, ...], variables: dict[str, Any]) -> Any:
    test = evaluate(parts[form == "A if B else C"], variables)
    if test is None or (form, bool(test)) in (("A and B", False), ("A or B", True)):
        return test
    return evaluate(parts[1] if len(parts) == 2 else parts[0 if test else 2], variables)


def is_sequence(kind: str) -> bool:
    return kind == "str" or kind.startswith("list")


def frozen(lists: Column) -> Column:
    try:
        return tuple(map(tuple, lists))
    except TypeError:
        return tuple([None if each is None else tuple(each) for each in lists])


def picker(rows: Sequence[int]) -> Callable[[Column], Column]:
    """Takes those rows from a column."""
    return itemgetter(*rows) if len(rows) > 1 else lambda column: tuple(column[at] for at in rows)


_COMMUTATIVE = {"A + B", "A * B", "A == B", "A != B", "min(A, B)", "max(A, B)", "abs(A - B)"}
_COMMUTATIVE |= {"A and B", "A or B", "math.gcd(A, B)"}


class Bank:
    """The terms over some rows, each level of each type built when it is first asked for.

    A term's level is the cost at which it comes up. The body of a loop has a bank of its own, with
    a row for each turn, which takes over the terms that do not use the loop's variables.
    """

    def __init__(
        self,
        operators: Sequence[Operator],
        leaves: Sequence[tuple[str, int, Term]],
        meter: Meter,
        *,
        longest: int,
        outer: Bank | None = None,
        lengths: Sequence[int] = (),
    ) -> None:
        """`leaves` have a type and a level. `lengths` are the turns for each row of `outer`."""
        self.operators, self.meter, self.longest, self.outer = operators, meter, longest, outer
        self.rows = len(leaves[0][2].values)
        self.spans = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
        self.spread = picker([row for row, length in enumerate(lengths) for _ in range(length)])
        self.weight = 0.6 + self.rows / 16
        """The work of trying one term."""
        self.built: dict[str, list[Term]] = {}
        """For each type, in the order of their levels."""
        self.levels: dict[str, list[tuple[list[Term], list[Term]]]] = {}
        """For each type and level: those from the outer bank, and its own."""
        self.seen: dict[str, set[Column]] = {}
        self.waiting: dict[tuple[str, int], list[Term]] = {}
        self.loops: dict[tuple[Any, ...], Bank | None] = {}
        for kind, level, term in leaves:
            self.waiting.setdefault((kind, level), []).append(term)

    def level(self, kind: str, level: int) -> tuple[list[Term], list[Term]]:
        levels = self.levels.setdefault(kind, [([], [])])
        while len(levels) <= level:
            levels.append(self.build(kind, len(levels)))
        return levels[level]

    def terms(self, kind: str, level: int) -> list[Term]:
        taken, own = self.level(kind, level)
        return taken + own if taken else own

    def up_to(self, kind: str, level: int) -> list[Term]:
        return [term for each in range(1, level + 1) for term in self.terms(kind, each)]

    def build(self, kind: str, level: int) -> tuple[list[Term], list[Term]]:
        seen, is_list = self.seen.setdefault(kind, set()), kind.startswith("list")

        def new(terms: list[Term]) -> list[Term]:
            keyed = {frozen(t.values) if is_list else t.values: t for t in reversed(terms)}
            kept = [term for key, term in reversed(keyed.items()) if key not in seen]
            seen.update(keyed)
            return kept

        outer = self.outer.terms(kind, level) if self.outer else []
        self.meter.spend(len(outer) * self.weight)
        taken = new([Term(self.spread(term.values), *term[1:]) for term in outer])
        own = new(self.waiting.pop((kind, level), []))
        for operator in self.operators:
            if operator.result != kind or operator.cost >= level:
                continue
            if operator.form == "A if B else C" or (operator.loop and self.outer):
                continue  # Conditions are found from the goal, and loops are not nested.
            fillings = self.loop_fillings if operator.loop else self.fillings
            for terms, columns in fillings(operator, level - operator.cost):
                self.apply(operator, terms, columns, level, own)
        self.built.setdefault(kind, []).extend(taken + own)
        return taken, own

    def apply(
        self,
        operator: Operator,
        terms: list[list[Term]],
        columns: list[list[Column]],
        level: int,
        found: list[Term],
    ) -> None:
        """Add the new behaviours among all the ways to fill the holes with these terms."""
        kind, function = operator.result, operator.function
        seen, is_list = self.seen[kind], kind.startswith("list")
        self.meter.spend(prod(map(len, terms)) * self.weight * self.effort(operator, columns))
        for parts, arguments in zip(product(*terms), product(*columns), strict=True):
            values = tuple(map(function, *arguments))
            key = frozen(values) if is_list else values
            if key in seen:
                continue
            term = applied(operator, *parts, values=values)
            if (term.is_constant and kind in ("str", "bool")) or self.is_too_large(kind, values):
                continue
            if None not in values:
                seen.add(key)
                found.append(term)
            elif 3 * values.count(None) <= 2 * len(values):
                self.waiting.setdefault((kind, level + FAILING_COST), []).append(term)

    def effort(self, operator: Operator, columns: list[list[Column]]) -> float:
        """Long lists take long, and the count of work is to keep pace with the time."""
        elements = 20 * self.rows * len(operator.counts)
        for kind, own in zip(operator.holes, columns, strict=True):
            if kind.startswith("list") or (operator.loop and is_sequence(kind)):
                elements += 4 * self.rows + sum(map(len, filter(None, own[len(own) // 2])))
        return 1 + elements / self.rows / (8 if operator.loop else 16)

    def is_too_large(self, kind: str, values: Column) -> bool:
        if is_sequence(kind):
            return max(map(len, filter(None, values)), default=0) > self.longest
        return not max(map(abs, filter(None, values)), default=0) < LARGEST_NUMBER

    def fillings(
        self, operator: Operator, total: int
    ) -> Iterator[tuple[list[list[Term]], list[list[Column]]]]:
        """Groups of terms for each hole, whose levels add up to `total`."""
        commutes = operator.form in _COMMUTATIVE and not is_sequence(operator.result)
        for levels in _shares(total, len(operator.holes)):
            if commutes and levels[0] < levels[1]:
                continue
            groups = list(map(self.level, operator.holes, levels))
            # Inside a loop, some part has to use its variables. `first` is the first that does.
            for first in range(len(groups) if self.outer else 1):
                terms = [taken for taken, _ in groups[:first]] + [groups[first][1]]
                terms += [taken + own for taken, own in groups[first + 1 :]]
                if all(terms) and all(terms := _with_small_counts(operator, terms)):
                    yield terms, [[term.values for term in own] for own in terms]

    def loop_fillings(
        self, operator: Operator, total: int
    ) -> Iterator[tuple[list[list[Term]], list[list[Column]]]]:
        kinds = operator.holes[-operator.inside :]
        for outside in range(VARIABLE_COST, total - VARIABLE_COST * operator.inside + 1):
            for sources in self.sources(operator, outside):
                if (body := self.body(operator, sources)) is None:
                    continue
                for levels in _shares(total - outside, operator.inside):
                    inside = [body.level(*each)[1] for each in zip(kinds, levels, strict=True)]
                    if all(inside):
                        columns = [[source.values] for source in sources]
                        columns += [[body.by_outer_row(term) for term in own] for own in inside]
                        yield [[source] for source in sources] + inside, columns

    def sources(self, operator: Operator, total: int) -> Iterator[tuple[Term, ...]]:
        """The ways to fill the holes outside its loop."""
        kinds = operator.holes[: -operator.inside]
        for levels in _shares(total, len(kinds)):
            terms = _with_small_counts(operator, list(map(self.terms, kinds, levels)))
            self.meter.spend(prod(map(len, terms)) / 4)
            yield from product(*terms)

    def body(self, operator: Operator, sources: tuple[Term, ...]) -> Bank | None:
        """None if the loop has no turns, or too many."""
        loop = operator.loop
        assert loop is not None
        key = (loop.code, *map(id, sources))
        if key not in self.loops:
            self.meter.spend(20 * self.weight)
            self.loops[key] = None
            rows = [own or () for own in map(loop.items, *(source.values for source in sources))]
            turns = [item for own in rows for item in own]
            if 0 < len(turns) <= MOST_LOOP_ROWS and not all(each.is_constant for each in sources):
                columns = zip(loop.variables, zip(*turns, strict=True), strict=True)
                leaves = [
                    (kind, VARIABLE_COST, Term(values, VARIABLE_COST, name))
                    for (name, kind), values in columns
                ]
                lengths = list(map(len, rows))
                self.loops[key] = Bank(
                    self.operators,
                    leaves,
                    self.meter,
                    longest=self.longest,
                    outer=self,
                    lengths=lengths,
                )
        return self.loops[key]

    def by_outer_row(self, term: Term) -> Column:
        values = term.values
        return tuple([values[span] for span in self.spans])


def _shares(total: int, count: int) -> Iterator[tuple[int, ...]]:
    """The ways to share a total among so many holes."""
    if count == 1 and total >= VARIABLE_COST:
        yield (total,)
    elif count > 1:
        for first in range(total - VARIABLE_COST * (count - 1), VARIABLE_COST - 1, -1):
            for rest in _shares(total - first, count - 1):
                yield first, *rest


def _with_small_counts(operator: Operator, terms: list[list[Term]]) -> list[list[Term]]:
    for hole in operator.counts:
        terms[hole] = [
            term
            for term in terms[hole]
            if max(map(abs, filter(None, term.values)), default=0) <= LARGEST_COUNT
        ]
    return terms
