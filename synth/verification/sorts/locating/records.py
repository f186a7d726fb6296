"""Finding out which records a sort is meant for, and by which field it puts them in order."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, permutations, product
from random import Random
from typing import NamedTuple

from synth.source import syntax
from synth.source.script import Script
from synth.support.errors import InputError
from synth.verification.sorts.arguments import FIELD, KEY, Call, Parameter
from synth.verification.sorts.domains import DOMAINS
from synth.verification.sorts.inside.records import ATTRIBUTE, ITEM, OTHER
from synth.verification.sorts.layouts import Path, field_of, innermost, lay_out, spelled
from synth.verification.sorts.locating.candidates import has_ordered_class, record_classes
from synth.verification.sorts.locating.naming import says_descending, words_after_by, words_of
from synth.verification.sorts.locating.probing import STEPS, Need, Probed, observe, probe
from synth.verification.sorts.subject import Subject

MOST_FIELDS = 3
"""In an order that is worked out from the output."""


class Looks(NamedTuple):
    """What was done with records that have every field."""

    by_key: list[Path]
    read: list[Path]
    compared: list[Path]
    finished: bool
    broken: bool
    """It failed in a way that no other records would mend."""

    @property
    def paths(self) -> list[Path]:
        return [*self.by_key, *self.read, *self.compared]


def probe_any(name: str, subject: Subject, script: Script) -> Probed:
    """Probe on the domain's elements, or on records if those are what the call or its key needs."""
    try:
        plain = probe(name, subject)
    except InputError:
        if subject.key and (found := _probe_records(name, subject, script, _looks(subject))):
            return found
        raise
    if plain.finishes or plain.need:
        return plain
    subjects = [subject]
    if KEY in subject.form.template and not subject.key:  # Its `key` may be the name of a field.
        subjects.append(replace(subject, form=subject.form.with_key(FIELD)))
    for each in subjects:
        looks = _looks(each)
        if found := _probe_records(name, each, script, looks):
            return found
        names = (argument for path in looks.read for way, argument in path if way != OTHER)
        if (looks.read and looks.finished) or any(
            isinstance(name, str) and not hasattr(list, name) for name in names
        ):
            plain = replace(plain, need=Need("records", None))
    return plain


def by_other_fields(
    name: str, subject: Subject, script: Script, parameters: Iterable[Parameter]
) -> Iterator[Subject]:
    """The sort as told a field that is not its default one, if it then compares that field."""
    call = subject.form.text(None, subject.reverse)
    for argument in filter(None, (parameter.other_field for parameter in parameters)):
        if call.endswith("(a)"):
            told = replace(subject, form=Call(f"{call[:-1]}, {argument})"), key=None, layout=None)
            probed = _probe_records(name, told, script, _looks(told))
            if probed and not probed.doubt and not probed.order_is_guessed:
                yield probed.subject


def _looks(subject: Subject) -> Looks:
    result = subject.drive("looks", steps=STEPS, cpu_s=0.4)
    return Looks(*result.value) if result.ok else Looks([], [], [], False, False)


def _probe_records(name: str, subject: Subject, script: Script, looks: Looks) -> Probed | None:
    if subject.key:
        keyed = innermost(looks.by_key)
        return _probe_by(keyed[0], name, subject, script, looks) if keyed else None
    fields = innermost(looks.paths)
    compared = [p for p in looks.compared if field_of(p) in fields and OTHER not in dict(p)]
    given = _words_given(subject.call)
    told = given or words_after_by(name)
    named = [path for path in compared if _is_named(path, told)]
    if not (by := named or compared or fields):
        return None
    # A call that is given no key stays as it is: the key is only what its output is judged by.
    key, reverse = f"lambda r: {spelled(by[0])}", subject.reverse or says_descending(name)
    subject = replace(subject, form=subject.form.without_key(), key=key, reverse=reverse)
    probed = _probe_by(by[0], name, subject, script, looks)
    if not probed or not (probed.keeps_elements or (compared and looks.broken)):
        return None
    subject = probed.subject
    assert subject.layout

    if len(by) > 1 or (len(compared) > 1 and probed.ever_opposite):
        doubt = (
            "sorts records by several fields. If this is the order that is meant"
            if compared
            else "reads several fields of its records. Give the key that is meant, as in"
        )
        return replace(probed, subject=_likeliest_order(subject, compared or by), doubt=doubt)
    (way, field), *rest = by[0]
    if compared and told and not named and isinstance(field, int) == all(map(str.isdigit, told)):
        meant = spelled(((way, int(told[0]) if isinstance(field, int) else "_".join(told)), *rest))
        doubt = f"compares {spelled(by[0])}. If it is meant to sort by {meant}"
        return replace(probed, subject=replace(subject, key=f"lambda r: {meant}"), doubt=doubt)
    if probed.ever_opposite and not subject.form.takes_order:
        doubt = f"sorts by {spelled(by[0])} the other way. To check it so"
        return replace(probed, subject=replace(subject, reverse=not reverse), doubt=doubt)
    # A field that it reads and does not compare may filter, or count by its length.
    weighed = {field_of(path) for path in (compared if named and given else by)}
    is_plain = weighed.issuperset(innermost(looks.read)) or probed.sorts_mixed
    # The file's own objects could break a tie between them, and ours cannot.
    is_fair = not (subject.layout.stands_in and has_ordered_class(script))
    return replace(probed, order_is_guessed=not (compared and is_plain and is_fair))


def _probe_by(
    first: Path, name: str, subject: Subject, script: Script, looks: Looks
) -> Probed | None:
    """On the first kind of record that it can handle: the file's own, plain ones, or lists."""
    kinds = [(record_classes(script), False), ({}, False), ({}, True)]
    layouts = (lay_out(field_of(first), looks.paths, classes=c, lists=lists) for c, lists in kinds)
    unfinished = None
    for layout in dict.fromkeys(layouts):
        module = script.needed_by(f"({subject.call}), ({subject.key}), ({layout.maker})")
        domain = DOMAINS["strings"] if layout.kinds[0] == "text" else subject.domain
        with suppress(InputError):  # The key may not suit them.
            probed = probe(name, replace(subject, module=module, layout=layout, domain=domain))
            if probed.finishes:
                return probed
            unfinished = unfinished or probed
    return unfinished


def _words_given(call: str) -> list[str]:
    """Those of the arguments that may name a field."""
    calls = [node for node in ast.walk(syntax.parse(call)) if isinstance(node, ast.Call)]
    given = [each for call in calls for each in (*call.args, *(k.value for k in call.keywords))]
    constants = [each.value for each in given if isinstance(each, ast.Constant)]
    # A 0 is more often a lower bound.
    return [w for each in constants if each and each is not True for w in words_of(str(each))]


def _is_named(path: Path, told: list[str]) -> bool:
    words = (w for way, name in path if way in (ITEM, ATTRIBUTE) for w in words_of(str(name)))
    return any(word.rstrip("s") == each.rstrip("s") for word in words for each in told)


def _likeliest_order(subject: Subject, paths: list[Path]) -> Subject:
    """With the key and the direction that best fit its output on a list with ties."""
    assert subject.layout
    layout = subject.layout
    values = subject.domain.from_ranks(Random(0).choices(range(3), k=40))
    outputs = [seen.output(subject.style) for seen in observe("it", subject, [values])]
    records = [r for out in outputs if isinstance(out, list) for r in out if isinstance(r, tuple)]
    place = {path: layout.fields.index(field_of(path)) for path in paths[:MOST_FIELDS]}

    def orders() -> Iterator[dict[Path, int]]:
        for ordered, signs in product(permutations(place), product((1, -1), repeat=len(place))):
            yield dict(zip(ordered, signs, strict=True))

    def misplaced(order: dict[Path, int]) -> int:
        def signs(x: tuple[object, ...], y: tuple[object, ...]) -> list[int]:
            pairs = [(str(x[place[p]]).lower(), str(y[place[p]]).lower(), order[p]) for p in order]
            return [((left > right) - (left < right)) * sign for left, right, sign in pairs]

        return sum(signs(x, y) > [0] * len(order) for x, y in pairwise(records))

    order = min(orders(), key=misplaced)
    # Text cannot be negated, so it settles the direction.
    texts = [sign for path, sign in order.items() if layout.kinds[place[path]] == "text"]
    direction = texts[0] if texts else max(order.values())
    parts = ", ".join("-" * (sign != direction) + spelled(path) for path, sign in order.items())
    return replace(subject, key=f"lambda r: ({parts})", reverse=direction < 0)
