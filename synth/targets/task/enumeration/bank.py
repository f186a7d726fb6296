"""Expressions built from smaller ones, cheapest first, keeping one of each behaviour.

This runs in the sandbox. After Udupa and others, "Transit", 2013.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise, product
from math import prod
from operator import itemgetter
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from synth.targets.task.enumeration.terms import (
        LARGEST_NUMBER,
        Column,
        Filling,
        Loop,
        Operator,
        Term,
        applied,
        is_sequence,
    )

VARIABLE_COST = 2
FAILING_COST = 2
"""An expression that fails on some rows is of use only behind a condition, so it comes later."""
LARGEST_COUNT = 300
MOST_LOOP_ROWS = 600
MOST_DIVISOR_LEVEL = 6
"""People divide by simple things, while other divisors give endless new behaviours."""
WORK_BETWEEN_LOOKS = 2000
"""At the clock."""


class Spent(Exception):
    """No more work is allowed."""


class WorkMeter:
    """Counts work, so that a search repeats exactly. The unit is a term tried on a few rows."""

    def __init__(self, work: float, deadline: float) -> None:
        """`deadline` is a reading of `time.monotonic`."""
        self.limit, self.deadline = work, deadline
        self.spent = self.next_look = 0.0
        self.is_late = False

    def spend(self, work: float) -> None:
        if (spent := self.spent + work) > self.limit:
            raise Spent
        if spent > self.next_look:
            self.next_look, self.is_late = spent + WORK_BETWEEN_LOOKS, monotonic() > self.deadline
            if self.is_late:
                raise Spent
        self.spent = spent


def frozen(lists: Column) -> Column:
    try:
        return tuple(map(tuple, lists))
    except TypeError:
        return tuple([None if each is None else tuple(each) for each in lists])


def _list_key(lists: Column, seen: dict[Any, Column]) -> int:
    """A hash that no other column in `seen` has. To keep frozen copies takes much memory."""
    key = hash(frozen(lists))
    while seen.get(key, lists) != lists:
        key += 1
    return key


def picker(rows: Sequence[int]) -> Callable[[Column], Column]:
    """Takes those rows from a column."""
    return itemgetter(*rows) if len(rows) > 1 else lambda column: tuple(column[at] for at in rows)


_COMMUTATIVE = {"A + B", "A * B", "A == B", "A != B", "min(A, B)", "max(A, B)", "abs(A - B)"}
_COMMUTATIVE |= {"A and B", "A or B", "math.gcd(A, B)"}
_OF_CONSTANTS = "[A]", "float(A)"
_ZIPS = {"[C for x, y in zip(A, B)]", "sum((C for x, y in zip(A, B)))"}
_ZIPS |= {"[D for x, y, z in zip(A, B, C)]", "[x for y, z in zip(A, B) for x in C]"}
"""The order of their lists does not matter."""


class Level(NamedTuple):
    taken: list[Term]
    """From the outer bank."""
    own: list[Term]
    terms: list[Term]
    """Both."""


_EMPTY = Level([], [], [])


class Bank:
    """The terms over some rows, each level of each type built when it is first asked for.

    A term's level is the cost at which it comes up. The body of a loop has a bank of its own, with
    a row for each turn, which takes over the terms that do not use the loop's variables.
    """

    def __init__(
        self,
        operators: Sequence[Operator],
        leaves: Sequence[tuple[str, int, Term]],
        meter: WorkMeter,
        *,
        longest: int,
        outer: Bank | None = None,
        lengths: Sequence[int] = (),
        has_loops: bool = True,
    ) -> None:
        """`leaves` have a type and a level. `lengths` are the turns for each row of `outer`."""
        self.operators, self.meter, self.longest, self.outer = operators, meter, longest, outer
        self.depth: int = outer.depth + 1 if outer else 0
        self.has_loops = has_loops
        self.builders: dict[Any, list[Operator]] = outer.builders if outer else {}
        """Most banks are small loops' bodies, so all share the work of picking operators."""
        self.rows = len(leaves[0][2].values)
        self.spans = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
        self.spread = picker([row for row, length in enumerate(lengths) for _ in range(length)])
        self.weight = 0.6 + self.rows / 16
        """The work of trying one term."""
        self.built: dict[str, list[Term]] = defaultdict(list)
        """For each type, in the order of their levels."""
        self.levels: dict[str, list[Level]] = defaultdict(lambda: [_EMPTY])
        self.seen: dict[str, dict[Any, Column]] = defaultdict(dict)
        """For each type, the values of its terms. But for lists, they are their own keys."""
        self.waiting: dict[tuple[str, int], list[Term]] = {}
        self.loops: dict[tuple[Any, ...], Bank | None] = {}
        self.filled: dict[tuple[int, int], list[Filling]] = {}
        for kind, level, term in leaves:
            self.waiting.setdefault((kind, level), []).append(term)

    def level(self, kind: str, level: int) -> Level:
        levels = self.levels[kind]
        while len(levels) <= level:
            levels.append(self.build(kind, len(levels)))
        return levels[level]

    def terms(self, kind: str, level: int) -> list[Term]:
        return self.level(kind, level).terms

    def own(self, kinds: Sequence[str], levels: Sequence[int]) -> Filling:
        """The terms of each type and level that use the variables of its loop."""
        return [level.own for level in map(self.level, kinds, levels)]

    def up_to(self, kind: str, level: int) -> list[Term]:
        return [term for each in range(1, level + 1) for term in self.terms(kind, each)]

    def build(self, kind: str, level: int) -> Level:
        outer = self.outer.terms(kind, level) if self.outer else []
        self.meter.spend(len(outer) * self.weight)
        taken = self.new(kind, [Term(self.spread(term.values), *term[1:]) for term in outer])
        own = self.new(kind, self.waiting.pop((kind, level), []))
        for operator in self.building(kind, level):
            if operator.loop:
                for terms, columns in self.loop_fillings(operator, level - operator.cost):
                    self.apply(operator, terms, columns, level, own)
            else:
                for terms in self.fillings(operator, level - operator.cost):
                    columns = [[term.values for term in group] for group in terms]
                    self.apply(operator, terms, columns, level, own)
        both = taken + own if taken else own
        self.built[kind] += both
        return Level(taken, own, both) if both else _EMPTY

    def new(self, kind: str, terms: list[Term]) -> list[Term]:
        """The first of each behaviour that has not been seen."""
        if not terms:
            return terms
        seen, is_list = self.seen[kind], kind.startswith("list")
        keyed = {frozen(t.values) if is_list else t.values: t for t in reversed(terms)}
        kept = []
        for term in reversed(keyed.values()):
            if (key := _list_key(term.values, seen) if is_list else term.values) not in seen:
                seen[key] = term.values
                kept.append(term)
        return kept

    def building(self, kind: str, level: int) -> list[Operator]:
        """Conditions, and loops that carry a value, are found only from a goal."""
        if (key := (kind, level, self.depth, self.has_loops)) not in self.builders:
            self.builders[key] = [
                each
                for each in self.operators
                if each.result == kind and each.holes and each.form != "A if B else C"
                if each.cost + VARIABLE_COST * len(each.holes) <= level
                if not each.loop
                or (self.has_loops and not each.loop.carries and each.depth == self.depth)
            ]
        return self.builders[key]

    def apply(
        self,
        operator: Operator,
        terms: Filling,
        columns: list[list[Column]],
        level: int,
        found: list[Term],
    ) -> None:
        """Add the new behaviours among all the ways to fill the holes with these terms."""
        kind, function = operator.result, operator.function
        seen, is_list = self.seen[kind], kind.startswith("list")
        work, spend = self.weight * self.effort(operator, columns), self.meter.spend
        for parts, arguments in zip(product(*terms), product(*columns), strict=True):
            spend(work)
            values = tuple(map(function, *arguments))
            key = _list_key(values, seen) if is_list else values
            if key in seen:
                continue
            failures = values.count(None)
            if 3 * failures > 2 * len(values) or self.is_too_large(kind, values):
                continue
            term = applied(operator, *parts, values=values)
            if term.is_constant and operator.form not in _OF_CONSTANTS:
                continue
            if failures:
                self.waiting.setdefault((kind, level + FAILING_COST), []).append(term)
            else:
                seen[key] = values
                found.append(term)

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

    def fillings(self, operator: Operator, total: int) -> list[Filling]:
        """Groups of terms for each hole, whose levels add up to `total`."""
        fillings, holes = [], operator.holes
        shape = operator.form, operator.result, len(holes), operator.divisors
        for levels in _operand_levels(*shape, total):
            groups = list(map(self.level, holes, levels))
            if _EMPTY in groups:
                continue
            terms = [group.terms for group in groups]
            # Inside a loop, some part has to use its variables. `first` is the first that does.
            for first, (taken, own, _) in enumerate(groups):
                terms[first] = own
                if own and all(suitable := _suitable(operator, terms)):
                    fillings.append(suitable)
                if not taken:
                    break
                terms[first] = taken
        return fillings

    def kept_fillings(self, operator: Operator, total: int) -> list[Filling]:
        """The same, for those that one goal after another asks for."""
        if (key := (operator.number, total)) not in self.filled:
            self.filled[key] = self.fillings(operator, total)
        return self.filled[key]

    def loop_fillings(
        self, operator: Operator, total: int
    ) -> Iterator[tuple[Filling, list[list[Column]]]]:
        """Each with its terms' values, on this bank's rows."""
        kinds = operator.holes[-operator.inside :]
        for outside in range(VARIABLE_COST, total - VARIABLE_COST * operator.inside + 1):
            for sources in self.sources(operator, outside):
                if (body := self.body(operator, sources)) is None:
                    continue
                for levels in shares(total - outside, operator.inside):
                    inside = body.own(kinds, levels)
                    if all(inside):
                        columns = [[source.values] for source in sources]
                        columns += [[body.by_outer_row(term) for term in own] for own in inside]
                        yield [[source] for source in sources] + inside, columns

    def sources(self, operator: Operator, total: int) -> Iterator[tuple[Term, ...]]:
        """The ways to fill the holes outside its loop."""
        kinds = operator.holes[: -operator.inside]
        for levels in shares(total, len(kinds)):
            terms = _with_small_counts(operator, list(map(self.terms, kinds, levels)))
            self.meter.spend(prod(map(len, terms)) / 4)
            if operator.form not in _ZIPS or len(set(kinds)) > 1:
                yield from product(*terms)
            elif sorted(levels) == list(levels):
                numbered = [
                    [((at, n), t) for n, t in enumerate(own)]
                    for at, own in zip(levels, terms, strict=True)
                ]
                for each in product(*numbered):
                    if all(one[0] < other[0] for one, other in pairwise(each)):
                        yield tuple(term for _, term in each)

    def body(self, operator: Operator, sources: tuple[Term, ...]) -> Bank | None:
        loop = operator.loop
        assert loop is not None
        key = (loop.code, *map(id, sources))
        if key not in self.loops:
            rows = [own or [] for own in map(loop.items, *(source.values for source in sources))]
            self.meter.spend(10 * self.weight + sum(map(len, rows)) / 10)
            is_constant = all(each.is_constant for each in sources)
            self.loops[key] = None if is_constant else self.over(loop, rows)
        return self.loops[key]

    def over(self, loop: Loop, rows: list[list[Column]]) -> Bank | None:
        """The bank with these turns for each row. None if there are no turns, or too many."""
        turns = [item for own in rows for item in own]
        if not 0 < len(turns) <= MOST_LOOP_ROWS:
            return None
        if (key := (loop.variables, repr(rows))) not in self.loops:
            self.meter.spend(10 + len(turns) / 4)
            columns = zip(loop.variables, zip(*turns, strict=True), strict=True)
            leaves = [
                (kind, VARIABLE_COST, Term(values, VARIABLE_COST, name))
                for (name, kind), values in columns
            ]
            self.loops[key] = Bank(
                self.operators,
                leaves,
                self.meter,
                longest=self.longest,
                outer=self,
                lengths=list(map(len, rows)),
                has_loops=self.has_loops and not loop.carries,
            )
        return self.loops[key]

    def by_outer_row(self, term: Term) -> Column:
        values = term.values
        return tuple([values[span] for span in self.spans])


def takes_apart(operator: Operator) -> bool:
    """Whether it is a slice or a method of a text. To do that to a constant is a trick."""
    is_method = operator.holes[0] == "str" and operator.form.startswith(("A[", "A."))
    return is_method and operator.form not in ("A[B]", "A.find(B)", "A.join(B)")


@cache
def shares(total: int, count: int) -> list[tuple[int, ...]]:
    """The ways to share a total among so many holes."""
    if count == 1:
        return [(total,)] if total >= VARIABLE_COST else []
    firsts = range(total - VARIABLE_COST * (count - 1), VARIABLE_COST - 1, -1) if count else ()
    return [(first, *rest) for first in firsts for rest in shares(total - first, count - 1)]


@cache
def _operand_levels(
    form: str, result: str, holes: int, divisors: tuple[int, ...], total: int
) -> list[tuple[int, ...]]:
    commutes = form in _COMMUTATIVE and not is_sequence(result)
    return [
        levels
        for levels in shares(total, holes)
        if not (commutes and levels[0] < levels[1])
        and all(levels[hole] <= MOST_DIVISOR_LEVEL for hole in divisors)
    ]


def _suitable(operator: Operator, terms: Filling) -> Filling:
    first = [t for t in terms[0] if not t.is_constant] if takes_apart(operator) else terms[0]
    return _with_small_counts(operator, [first, *terms[1:]])


def _with_small_counts(operator: Operator, terms: Filling) -> Filling:
    for hole in operator.counts:
        terms[hole] = [
            term
            for term in terms[hole]
            if max(map(abs, filter(None, term.values)), default=0) <= LARGEST_COUNT
        ]
    return terms
