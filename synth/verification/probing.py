"""Learning what a call does with a list, by trying it on a few."""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.verification.domains import Domain, Values
from synth.verification.subject import Style, Subject

LENGTHS = 0, 1, 2, 2, 3, 3, 4, 5, 8, 16, 40, 70
STEPS = 250_000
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


@dataclass(frozen=True)
class Probed:
    subject: Subject
    """With the style that was seen."""
    right: int
    """Lists that it sorted."""
    sorts: bool
    """It put at least one disordered list in order, one way or the other."""
    nearly_sorts: bool
    """It gave back most of a long list, mostly in order."""
    only_prints: bool
    """It printed a list in order, and did nothing else with it."""


def probe(name: str, subject: Subject) -> Probed:
    lists = _lists(subject.domain)
    result = subject.drive("probe", lists, steps=STEPS, cpu_s=1.2)
    if result.status == "error" and result.error:
        reason = (
            "it does not end" if result.error.type == "Overrun" else subject.explain(result.error)
        )
        raise InputError(f"{name} needs top-level code that fails: {reason}")
    seen = [Seen(given, *row) for given, row in zip(lists, result.value or (), strict=False) if row]
    long = [row for row in seen if len(row.given) > 3 and row.given != subject.expected(row.given)]
    if key := _key_of_list(long):
        return probe(name, replace(subject, call=f"{subject.call}[{key!r}]"))
    if long and all(map(_yields_states_of_a_copy, long)):
        return probe(name, replace(subject, call=f"[a, *{subject.call}][-1]"))

    style = _style([row for row in seen if len(row.given) > 1], subject)
    outputs = [(row.given, _output(style, row)) for row in long]
    return Probed(
        replace(subject, style=style),
        right=sum(_output(style, row) == subject.expected(row.given) for row in seen),
        sorts=any(out != given and _is_sorted(given, out) for given, out in outputs),
        nearly_sorts=any(_is_nearly_sorted(given, out) for given, out in outputs),
        only_prints=all(row.result is None and row.after == row.given for row in seen)
        and any(_is_sorted(r.given, shown) for r in long for shown in (r.printed, *r.printed)),
    )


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
