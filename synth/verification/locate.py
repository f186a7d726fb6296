"""Finding the sort in a file, and learning how it is called by trying it."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random
from typing import Any

from sandbox import Sandbox
from synth.errors import InputError, unknown
from synth.verification.calls import Candidate, candidates
from synth.verification.domains import DOMAINS, Domain, Values
from synth.verification.source import Source, parse
from synth.verification.subject import Style, Subject

PROBE_LENGTHS = 0, 1, 2, 2, 3, 3, 4, 5, 8, 16, 40, 70
PROBE_STEPS = 250_000
MOST_CANDIDATES = 40


@dataclass(frozen=True)
class Located:
    name: str
    subject: Subject
    right: int
    """Probes that it sorted."""
    sorts: bool
    """It put at least one disordered list in order, one way or the other."""


def locate(
    text: str,
    function: str | None = None,
    *,
    elements: str = "ints",
    reverse: bool = False,
    seed: int,
    sandbox: Sandbox,
) -> Located:
    """The named function, the call that was spelt out, or else the file's one sort."""
    if elements not in DOMAINS:
        raise unknown("kind of element", elements, DOMAINS)
    source = Source(text)
    make = partial(Subject, domain=DOMAINS[elements], reverse=reverse, sandbox=sandbox, seed=seed)

    @cache
    def attempt(candidate: Candidate) -> Located:
        tries = []
        for call in candidate.calls:
            tries.append(_probe(candidate.name, make(source.needed_by(call), call)))
            if tries[-1].right == len(PROBE_LENGTHS):
                break
        best = max(tries, key=lambda located: located.right)
        best.subject.spent_s = sum(located.subject.spent_s for located in tries)
        return best

    known = candidates(source, reverse=reverse)
    candidate = _named(function, known) if function else _chosen(known, attempt)
    if not candidate.calls or (candidate.guessed and not attempt(candidate).sorts):
        raise InputError(
            f"cannot tell how to call {candidate.name}; spell out a call that sorts `a`, "
            f"as in FILE:'{candidate.name}(a, 0, len(a))'"
        )
    return attempt(candidate)


def _named(function: str, known: dict[str, Candidate]) -> Candidate:
    if "(" in function:
        try:
            call = ast.unparse(parse(f"({function})"))
        except (SyntaxError, ValueError):
            raise InputError(f"{function!r} is neither a function's name nor a call") from None
        name = call.replace("().", ".").partition("(")[0]
        if name not in known and not any(other.startswith(f"{name}.") for other in known):
            raise unknown("function", name, known)
        return Candidate(name, (call,))
    if function in known:
        return known[function]
    methods = [candidate for candidate in known.values() if candidate.short_name == function]
    if len(methods) > 1:
        raise _choices(methods)
    if not methods:
        raise unknown("function", function, known)
    return methods[0]


def _chosen(known: dict[str, Candidate], attempt: Callable[[Candidate], Located]) -> Candidate:
    """The sort that no other sort calls. Its name or its behaviour marks a function as a sort."""
    everything = [c for c in known.values() if c.calls and not c.is_harness]
    if len(everything) > MOST_CANDIDATES:
        raise _choices([c for c in everything if c.named_as_sort] or everything)

    def is_sort(candidate: Candidate) -> bool:
        if candidate.named_as_sort and not candidate.guessed:
            return True
        try:
            return attempt(candidate).sorts
        except InputError:
            return False

    pool = everything
    while misfits := [c for c in _outermost(pool, known) if not is_sort(c)]:
        pool = [c for c in pool if c not in misfits]

    found = _outermost(pool, known)
    if not found:  # then the sort is broken or oddly called, or there is none
        outermost = _outermost(everything, known)
        named = [c for c in known.values() if c.named_as_sort and not c.is_harness]
        found = _outermost(named, known) or [c for c in outermost if not c.guessed]
    found = (
        [c for c in found if c.name == "sort" or c.short_name == "sortArray"]
        or [c for c in found if not c.short_name.startswith("_")]
        or found
    )
    if not found:
        raise InputError("no sort found: no function here takes a list")
    if len(found) > 1:
        raise _choices(found)
    return found[0]


def _outermost(pool: list[Candidate], known: dict[str, Candidate]) -> list[Candidate]:
    """Those that no other calls, directly or through helpers, unless they call it back."""

    def reach(candidate: Candidate) -> set[Candidate]:
        reached = {candidate}
        names = set(candidate.mentions)
        while more := {c for c in known.values() if c.short_name in names} - reached:
            reached |= more
            names.update(*(c.mentions for c in more))
        return reached

    reaches = {candidate: reach(candidate) for candidate in pool}
    return [c for c in pool if all(c not in reaches[o] or o in reaches[c] for o in pool)]


def _choices(found: list[Candidate]) -> InputError:
    names = ", ".join(candidate.name for candidate in found)
    return InputError(f"several functions could be the sort; name one as FILE:FUNCTION: {names}")


def _probe_lists(domain: Domain) -> list[Values]:
    """Values far from any index or count, so that a list of those is not taken for the output."""
    rng = Random(0)
    values = domain.ladder(1000)[500:]
    lists = [rng.sample(values, length) for length in PROBE_LENGTHS]
    lists[3] = lists[2][::-1]
    return lists


def _probe(name: str, subject: Subject) -> Located:
    lists = _probe_lists(subject.domain)
    result = subject.drive("probe", lists, steps=PROBE_STEPS, cpu_s=1.2)
    if result.status == "error" and result.error:
        reason = (
            "it does not end" if result.error.type == "Overrun" else subject.explain(result.error)
        )
        raise InputError(f"{name} needs top-level code that fails: {reason}")
    seen = [
        (given, *shown) for given, shown in zip(lists, result.value or (), strict=False) if shown
    ]

    style = _style([row for row in seen if len(row[0]) > 1], subject)
    outputs = [(given, _output(style, after, value)) for given, after, value, _ in seen]
    right = sum(output == subject.expected(given) for given, output in outputs)
    sorts = any(
        len(given) > 3
        and output in (sorted(given), sorted(given, reverse=True))
        and output != given
        for given, output in outputs
    )
    return Located(name, replace(subject, style=style), right, sorts)


def _style(seen: list[tuple[Any, ...]], subject: Subject) -> Style:
    """Rows are: the list given, that list afterwards, the result, and whether that was lazy."""
    if not seen:
        return Style(known=False)
    lazy = any(row[3] for row in seen)
    # A record such as (list, swaps) is always as long; a log of the list's states is not.
    sizes = {len(row[2]) if isinstance(row[2], list) else 0 for row in seen}
    for part in (None, *range(sizes.pop() if len(sizes) == 1 and not lazy else 0)):
        style = Style("result", part, lazy)
        rows = [(given, after, _output(style, after, value)) for given, after, value, _ in seen]
        if any(isinstance(out, list) and any(x in given for x in out) for given, _, out in rows):
            right = [(after, out) for given, after, out in rows if out == subject.expected(given)]
            changed = any(after != given for given, after, _ in rows)
            in_place = changed and all(after == out for after, out in right)
            return replace(style, reading="either") if in_place and not lazy else style
    if any(after != given for given, after, _, _ in seen) or all(row[2] is None for row in seen):
        return Style("argument", lazy=lazy)
    return Style("result", lazy=lazy)


def _output(style: Style, after: Any, value: Any) -> Any:
    if style.reading == "argument" or (style.reading == "either" and value is None):
        return after
    if style.part is not None and isinstance(value, list) and len(value) > style.part:
        return value[style.part]
    return value
