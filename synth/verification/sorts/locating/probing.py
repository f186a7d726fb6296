"""Learning what a call does with a list, by trying it on a few."""

from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any, Literal, NamedTuple

from synth.support.errors import InputError
from synth.verification.sorts.arguments import COMPARE, THREE_WAY
from synth.verification.sorts.domains import Domain, Values
from synth.verification.sorts.inside.loaded import ANSWER
from synth.verification.sorts.subject import Style, Subject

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
    """What one call did."""

    given: Values
    expected: Values
    after: Any
    """What became of the list."""
    result: Any
    lazy: bool
    printed: Any
    """The arguments of the last `print`."""

    def output(self, style: Style) -> Any:
        if style.reading == "argument" or (style.reading == "either" and self.result is None):
            return self.after
        if style.part is not None and isinstance(self.result, list):
            return self.result[style.part] if len(self.result) > style.part else self.result
        return self.result

    def is_right(self, style: Style) -> bool:
        """Records that tie in their first field may come in any order."""
        output = self.output(style)
        if isinstance(output, list) and output and all(type(r) is tuple for r in output):
            firsts = [[r[:1] for r in each if type(r) is tuple] for each in (output, self.expected)]
            return firsts[0] == firsts[1] and all(record in output for record in self.given)
        return bool(output == self.expected)


class Need(NamedTuple):
    """What a function is meant for, where that is no list of our elements."""

    kind: Literal["input", "container", "text", "strings", "fractions", "records"]
    field: str | None
    """The attribute that it asks of its argument."""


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
    """It sorted most lists the other way."""
    ever_opposite: bool
    """It sorted one so, which is enough to put the direction in doubt."""
    idle: bool
    """It left each long list as it was."""
    only_prints: bool
    """It printed a list in order, and did nothing else with it."""
    finishes: bool
    """It came to an end on some list of more than three."""
    keeps_elements: bool
    """Its output on such a list held some of the elements."""
    need: Need | None
    doubt: str | None = None
    """Why the subject's order of records is a guess, on which no verdict may rest."""
    order_is_guessed: bool = False
    """The order may be another one, so it can only pass."""


def observe(name: str, subject: Subject, lists: list[Values]) -> list[Seen]:
    """The calls that come to an end."""
    result = subject.drive("probe", lists, steps=STEPS, cpu_s=1.2)
    if result.status == "error" or (result.ok and result.value is None):
        reason = subject.code.in_file(result.error) if result.error else "it does not end"
        raise InputError(f"{name} needs top-level code that fails: {reason}")
    given = map(subject.filled, lists)
    replies = zip(given, subject.expected_each(lists), result.value or (), strict=False)
    return [Seen(given, expected, *reply) for given, expected, reply in replies if reply]


def probe(name: str, subject: Subject) -> Probed:
    mixed = [*subject.domain.awkward[:7], *subject.domain.awkward[:3]]
    lists = [*_lists(subject.domain), mixed]
    finished, mixed = observe(name, subject, lists), subject.filled(mixed)
    seen = [call for call in finished if call.given != mixed]
    long = [call for call in seen if len(call.given) > 3 and call.given != call.expected]
    if key := _key_of_list(long):
        return probe(name, replace(subject, form=subject.form.within(f"{{}}[{key!r}]")))
    if long and all(map(_yields_states_of_a_copy, long)):
        return probe(name, replace(subject, form=subject.form.within("[a, *{}][-1]")))

    style = _style([call for call in seen if len(call.given) > 1])
    outputs = [(call.given, call.output(style)) for call in long]
    right = [call.given for call in finished if call.is_right(style)]
    finishes = any(len(call.given) > 3 for call in seen)
    return Probed(
        replace(subject, style=style),
        wrong=len(lists) - len(right),
        sorts_mixed=mixed in right,
        opposite=2 * sum(call.output(style) == call.expected[::-1] for call in long) > len(long),
        ever_opposite=any(call.output(style) == call.expected[::-1] for call in long),
        idle=bool(outputs) and all(out == given for given, out in outputs),
        finishes=finishes,
        keeps_elements=any(_holds_elements(given, out) for given, out in outputs),
        need=None if finishes or subject.layout else _need(subject),
        sorts=any(out != given and _is_sorted(given, out) for given, out in outputs),
        nearly_sorts=any(_is_nearly_sorted(given, out) for given, out in outputs),
        only_prints=all(call.result is None and call.after == call.given for call in seen)
        and any(_is_sorted(r.given, shown) for r in long for shown in (r.printed, *r.printed)),
    )


def with_operator(name: str, subject: Subject, booleans: tuple[str, ...]) -> Subject:
    """With the kind of comparison function that the sort expects, if it takes one."""
    form = subject.form
    if COMPARE not in form.template:
        return subject
    if len(booleans) == 1:  # Its name says.
        return replace(subject, form=replace(form, operator=booleans[0]))
    asking = replace(subject, form=form.with_comparison(ANSWER), key=None)
    values = subject.domain.from_ranks([2, 0, 3, 1, 4])
    if not asking.drive("takes_boolean", values, steps=STEPS, cpu_s=0.4).value:
        return replace(subject, form=replace(form, operator=THREE_WAY))
    asking = replace(asking, form=form.with_comparison("lambda x, y: x < y"), reverse=False)
    operator = booleans[-1] if probe(name, asking).ever_opposite else booleans[0]
    return replace(subject, form=replace(form, operator=operator))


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
    for given, _, _, result, *_ in seen:
        for key, value in result.items() if isinstance(result, dict) else ():
            if isinstance(key, str) and _holds_elements(given, value) and value != given:
                return key
    return None


def _yields_states_of_a_copy(call: Seen) -> bool:
    """As for an animation. The last state is then the output."""
    states = call.result if call.lazy and isinstance(call.result, list) else []
    whole = [
        _holds_elements(call.given, state) and len(state) == len(call.given) for state in states
    ]
    return call.after == call.given and bool(whole) and all(whole)


def _style(seen: list[Seen]) -> Style:
    if not seen:
        return Style(known=False)
    lazy = any(call.lazy for call in seen)
    changed = any(call.after != call.given for call in seen)
    sizes = [len(call.result) if isinstance(call.result, list) else 0 for call in seen]
    if lazy and changed and any(n > 2 * len(r.given) for n, r in zip(sizes, seen, strict=True)):
        return Style("argument", lazy=True)  # What it yields is a commentary, for an animation.
    # A record such as (list, swaps) is always as long; a log of the list's states is not.
    for part in (None, *range(sizes[0] if len(set(sizes)) == 1 and not lazy else 0)):
        style = Style("result", part, lazy)
        if any(_holds_elements(call.given, call.output(style)) for call in seen):
            right = [call for call in seen if call.output(style) == call.expected]
            in_place = changed and all(call.after == call.output(style) for call in right)
            return replace(style, reading="either") if in_place and not lazy else style
    if changed or all(call.result is None for call in seen):
        return Style("argument", lazy=lazy)
    return Style("result", lazy=lazy)
