"""Learning what a call does with a list, by trying it on a few."""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any, Literal, NamedTuple

from synth.support.errors import InputError
from synth.verification.domains import Domain, Values
from synth.verification.subject import Style, Subject

LENGTHS = 0, 1, 2, 2, 3, 3, 4, 5, 8, 16, 40, 70
STEPS = 250_000
OTHER_KINDS: dict[str, Values] = {
    "numbers": [7, 3, 9, 2, 5],
    "strings": ["d", "aaaa", "ee", "", "bbb"],
    "fractions": [0.7, 0.3, 0.9, 0.2, 0.5],
}
"""All in one order, so that a faulty sort cannot get one of them right by luck."""
NEARLY = 0.8
"""The share of neighbours in order that no shuffle of 16 or more is likely to reach."""


class Seen(NamedTuple):
    given: Values
    after: Any
    """What became of the list."""
    result: Any
    lazy: bool
    printed: Any
    """The arguments of the last `print`."""


class Need(NamedTuple):
    """What a function is meant for, where that is no list of our elements."""

    kind: Literal["input", "container", "text", "strings", "fractions", "records"]
    field: str | int | None
    """The attribute that it asks of its argument, or the subscript of each record."""


@dataclass(frozen=True)
class Probed:
    subject: Subject
    """With the style that was seen."""
    wrong: int
    """Lists that it did not sort."""
    sorts: bool
    """It put at least one disordered list in order, one way or the other."""
    sorts_mixed: bool
    """It sorted a list with ties and negative values, which tells a sort from its look-alikes."""
    nearly_sorts: bool
    """It gave back most of a long list, mostly in order."""
    opposite: bool
    """It sorted the other way."""
    idle: bool
    """It left each long list as it was."""
    only_prints: bool
    """It printed a list in order, and did nothing else with it."""
    need: Need | None


def probe(name: str, subject: Subject) -> Probed:
    mixed = [*subject.domain.awkward[:7], *subject.domain.awkward[:3]]
    lists = [*_lists(subject.domain), mixed]
    result = subject.drive("probe", lists, steps=STEPS, cpu_s=1.2)
    if result.status == "error" and result.error:
        reason = (
            "it does not end" if result.error.type == "Overrun" else subject.explain(result.error)
        )
        raise InputError(f"{name} needs top-level code that fails: {reason}")
    rows = [Seen(given, *row) for given, row in zip(lists, result.value or (), strict=False) if row]
    seen = [row for row in rows if row.given is not mixed]
    long = [row for row in seen if len(row.given) > 3 and row.given != subject.expected(row.given)]
    if key := _key_of_list(long):
        return probe(name, replace(subject, form=subject.form.within(f"{{}}[{key!r}]")))
    if long and all(map(_yields_states_of_a_copy, long)):
        return probe(name, replace(subject, form=subject.form.within("[a, *{}][-1]")))

    style = _style([row for row in seen if len(row.given) > 1], subject)
    outputs = [(row.given, _output(style, row)) for row in long]
    right = [row.given for row in rows if _output(style, row) == subject.expected(row.given)]
    return Probed(
        replace(subject, style=style),
        wrong=len(lists) - len(right),
        sorts_mixed=mixed in right,
        opposite=any(out == subject.expected(given)[::-1] for given, out in outputs),
        idle=bool(outputs) and all(out == given for given, out in outputs),
        need=None if any(len(row.given) > 3 for row in seen) else _need(subject),
        sorts=any(out != given and _is_sorted(given, out) for given, out in outputs),
        nearly_sorts=any(_is_nearly_sorted(given, out) for given, out in outputs),
        only_prints=all(row.result is None and row.after == row.given for row in seen)
        and any(_is_sorted(r.given, shown) for r in long for shown in (r.printed, *r.printed)),
    )


def _need(subject: Subject) -> Need | None:
    found = subject.drive("needs", OTHER_KINDS, steps=STEPS, cpu_s=0.4).value
    return Need(*found) if found and found[0] != subject.domain.name else None


def _lists(domain: Domain) -> list[Values]:
    """Values far from any index or count, so that a list of those is not taken for the output."""
    rng = Random(0)
    values = domain.ladder(1000)[500:]
    lists = [rng.sample(values, length) for length in LENGTHS]
    lists[3] = lists[2][::-1]
    return lists


def _holds_elements(given: Values, output: Any) -> bool:
    return isinstance(output, list) and any(element in given for element in output)


def _is_sorted(given: Values, output: Any) -> bool:
    return output in (sorted(given), sorted(given, reverse=True))


def _is_nearly_sorted(given: Values, output: Any) -> bool:
    if len(given) < 16 or not isinstance(output, list) or any(x not in given for x in output):
        return False
    return sum(x < y for x, y in pairwise(output)) >= NEARLY * len(given)


def _key_of_list(seen: list[Seen]) -> str | None:
    """In a result such as `{"sorted": [...], "swaps": 3}`."""
    for given, _, result, *_ in seen:
        for key, value in result.items() if isinstance(result, dict) else ():
            if isinstance(key, str) and _holds_elements(given, value) and value != given:
                return key
    return None


def _yields_states_of_a_copy(row: Seen) -> bool:
    """As for an animation. The last state is then the output."""
    states = row.result if row.lazy and isinstance(row.result, list) else []
    whole = [_holds_elements(row.given, state) and len(state) == len(row.given) for state in states]
    return row.after == row.given and bool(whole) and all(whole)


def _style(seen: list[Seen], subject: Subject) -> Style:
    if not seen:
        return Style(known=False)
    lazy = any(row.lazy for row in seen)
    changed = any(row.after != row.given for row in seen)
    sizes = [len(row.result) if isinstance(row.result, list) else 0 for row in seen]
    if lazy and changed and any(n > 2 * len(r.given) for n, r in zip(sizes, seen, strict=True)):
        return Style("argument", lazy=True)  # What it yields is a commentary, for an animation.
    # A record such as (list, swaps) is always as long; a log of the list's states is not.
    for part in (None, *range(sizes[0] if len(set(sizes)) == 1 and not lazy else 0)):
        style = Style("result", part, lazy)
        if any(_holds_elements(row.given, _output(style, row)) for row in seen):
            right = [row for row in seen if _output(style, row) == subject.expected(row.given)]
            in_place = changed and all(row.after == _output(style, row) for row in right)
            return replace(style, reading="either") if in_place and not lazy else style
    if changed or all(row.result is None for row in seen):
        return Style("argument", lazy=lazy)
    return Style("result", lazy=lazy)


def _output(style: Style, row: Seen) -> Any:
    if style.reading == "argument" or (style.reading == "either" and row.result is None):
        return row.after
    if style.part is not None and isinstance(row.result, list) and len(row.result) > style.part:
        return row.result[style.part]
    return row.result
