"""Working backwards from wanted texts and lists, to their pieces and to where they were cut from.

This runs in the sandbox.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import itemgetter, sub
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.targets.task.enumeration.bank import (
        Column,
        Operator,
        Term,
        applied,
        is_sequence,
        literal,
    )
    from synth.targets.task.enumeration.goals import (
        LEAST_REACH,
        Goal,
        Rule,
        Solver,
        discount,
        literal_cost,
        undoing,
    )

PIECES_TRIED, WHOLES_TRIED = 3, 6
MOST_REPLACEMENTS, COMPARED_ROWS, LONGEST_COMPARED = 6, 8, 200


def concatenating(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    if not is_sequence(goal.kind):
        return
    for from_start in (True, False) if goal.reach >= LEAST_REACH else (True,):
        for rank, (piece, rest) in enumerate(_pieces(goal, from_start)):
            if other := solver.best(
                goal.then(goal.kind, rest, less=2 + 2 * rank - piece.is_constant)
            ):
                yield applied(operator, *((piece, other) if from_start else (other, piece)))


def _pieces(goal: Goal, from_start: bool) -> list[tuple[Term, Column]]:
    """Terms with which every wanted value starts, or ends, and what is left. Best first."""
    view, wanted = goal.view, goal.values
    lengths = list(map(len, wanted))
    place = lengths.index(max(lengths))
    index = view.by_one_value(goal.kind, place)

    def end(whole: Any, length: int) -> Any:
        return whole[:length] if from_start else whole[len(whole) - length :]

    found: dict[Column, Term] = {}
    shared = None
    for length in range(1, lengths[place] + 1):
        piece = end(wanted[place], length)
        terms = index.get(piece if goal.kind == "str" else tuple(piece), [])
        view.bank.meter.spend(0.5 + len(terms) / 2)
        for term in terms:
            values = view.pick(term.values)
            for own, whole in zip(values, wanted, strict=True):
                if own is None or end(whole, len(own)) != own:
                    break
            else:
                found.setdefault(tuple(map(len, values)), term)
        if len(wanted) > 1 and all(end(whole, length) == piece for whole in wanted):
            shared = piece
    if shared:
        found.setdefault((len(shared),) * len(wanted), literal(shared, literal_cost(shared)))
    found.pop(tuple(lengths), None)
    worth = 3 if goal.kind == "str" else 5  # of an element, as a cost
    ranked = sorted(found, key=lambda own: found[own].cost - worth * sum(own) / len(own))
    return [
        (
            found[own],
            tuple(
                whole[length:] if from_start else whole[: len(whole) - length]
                for whole, length in zip(wanted, own, strict=True)
            ),
        )
        for own in ranked[:PIECES_TRIED]
    ]


def joining(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """Split the texts at each separator that they hold, and into characters."""
    texts = goal.values
    splits: list[tuple[Term, list[list[str]]]] = []
    for term in goal.view.bank.up_to("str", LEAST_REACH + 1):
        if term.is_constant and (separator := term.values[0]):
            if 2 * sum(separator in text for text in texts) >= len(texts):
                splits.append((term, [text.split(separator) if text else [] for text in texts]))
        elif term.is_constant:
            splits.append((term, list(map(list, texts))))
    for rank, (term, lists) in enumerate(splits):
        if part := solver.best(goal.then("list[str]", tuple(lists), less=1 + discount(rank))):
            yield applied(operator, term, part)


def cutting(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """For an index or a slice: find a term that holds what is wanted, and then the places."""
    view, rank = goal.view, 0
    is_element = operator.form == "A[B]" and operator.holes[0] != "str"
    wanted = [[value] for value in goal.values] if is_element else goal.values
    wholes = view.bank.up_to(operator.holes[0], goal.reach - 2)
    view.bank.meter.spend(len(wholes) / 2)
    for whole in wholes:
        values, starts = view.pick(whole.values), []
        for value, part in zip(values, wanted, strict=True):
            if value is None or (start := _start(operator.form, value, part)) < 0:
                break
            starts.append(start)
        else:
            ends = [start + len(part) for start, part in zip(starts, wanted, strict=True)]
            holes = {"A[:B]": [ends], "A[B:C]": [starts, ends]}.get(operator.form, [starts])
            less = 4 + discount(rank)
            places = [_place(solver, goal, own, values, less) for own in holes]
            if all(places):
                yield applied(operator, whole, *filter(None, places))
            if (rank := rank + 1) == WHOLES_TRIED:
                return


def _start(form: str, whole: Any, part: Any) -> int:
    """Where the part lies in the whole, as that form can cut it, or -1."""
    last = len(whole) - len(part)
    if last < 0 or (form == "A[B]" and len(part) != 1) or (part and part[0] not in whole):
        return -1
    if form in ("A[:B]", "A[B:]"):
        starts = [0 if form == "A[:B]" else last]
    else:
        starts = [at for at in range(last + 1) if not part or whole[at] == part[0]]
    return next((at for at in starts if whole[at : at + len(part)] == part), -1)


def _place(solver: Solver, goal: Goal, places: list[int], wholes: Column, less: int) -> Term | None:
    """The places as counted from the start, or from the end."""
    rooms = list(map(len, wholes))
    ways = [places]
    if all(backwards := list(map(sub, places, rooms))):
        ways.append(backwards)
    # A slice may reach past the end, so a fixed place shows only in the longest.
    if all(place == min(max(places), room) for place, room in zip(places, rooms, strict=True)):
        ways += [[max(places)] * len(places)] if any(backwards) else []
    terms = [solver.best(goal.then("int", tuple(way), less=less)) for way in ways]
    return min(filter(None, terms), key=lambda term: term.cost, default=None)


def replacing(solver: Solver, goal: Goal, operator: Operator) -> Iterator[Term]:
    """From a variable, make the replacement that brings it nearest, again and again."""
    view, wanted = goal.view, goal.values
    if goal.depth or goal.reach != 2 * LEAST_REACH or max(map(len, wanted)) > LONGEST_COMPARED:
        return  # It does not gain from more reach, so once is enough.
    for term in view.bank.up_to("str", 2):
        texts = view.pick(term.values)
        for _ in range(MOST_REPLACEMENTS if max(map(len, texts)) <= LONGEST_COMPARED else 0):
            edits = _edits(goal, texts)
            pairs = list(dict.fromkeys(pair for pair in edits if pair[0]))[:12]
            tried = {pair: tuple([text.replace(*pair) for text in texts]) for pair in pairs}
            sizes = {pair: _size(_edits(goal, own)) for pair, own in tried.items()}
            if not sizes or min(sizes.values()) >= _size(edits):
                break
            pair = min(sizes, key=lambda pair: sizes[pair])
            parts = [literal(text, literal_cost(text) - 1) for text in pair]
            term, texts = applied(operator, term, *parts), tried[pair]
            if texts == wanted:
                yield term
                break


def _edits(goal: Goal, texts: Column) -> list[tuple[str, str]]:
    """The stretches of words and signs that differ from the wanted, with what they should be."""
    edits = []
    wrong = [pair for pair in zip(texts, goal.values, strict=True) if pair[0] != pair[1]]
    for pair in wrong[:COMPARED_ROWS]:
        old, new = ([*re.findall(r"[^\W\d_]+|\d+|.", text, re.DOTALL), ""] for text in pair)
        goal.view.bank.meter.spend(10 + len(old) * len(new) / 20)
        while old:
            # The nearest place where they agree again. Both end in "", so there is one.
            again = ((at, new.index(token)) for at, token in enumerate(old) if token in new)
            gone, come = (0, 0) if old[0] == new[0] else min(again, key=sum)
            if gone or come:
                edits.append(("".join(old[:gone]), "".join(new[:come])))
            old, new = old[gone + 1 :], new[come + 1 :]
    return edits


def _size(edits: list[tuple[str, str]]) -> int:
    return sum(len(old) + len(new) for old, new in edits)


def sequence_rules() -> list[tuple[str, Rule]]:
    return [
        ("A + B", concatenating),
        ("A.join(B)", joining),
        ("A.replace(B, C)", replacing),
        *((form, cutting) for form in ("A[B]", "A[:B]", "A[B:]", "A[B:C]")),
        ("A[::-1]", undoing(lambda whole: whole[::-1])),
        ("[A]", undoing(itemgetter(0))),
        ("str(A)", undoing(int)),
        ("chr(A)", undoing(ord)),
    ]
