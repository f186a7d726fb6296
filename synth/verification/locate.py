"""Finding the sort in a file."""

import ast
import re
from collections.abc import Callable
from functools import cache, partial

from sandbox import Sandbox
from synth.errors import InputError, unknown
from synth.syntax import parse
from synth.verification.calls import Candidate, candidates
from synth.verification.domains import DOMAINS
from synth.verification.probing import LENGTHS, Probed, probe
from synth.verification.source import Source
from synth.verification.subject import Subject

MOST_CANDIDATES = 40


def locate(
    text: str,
    function: str | None = None,
    *,
    elements: str = "ints",
    reverse: bool = False,
    seed: int,
    sandbox: Sandbox,
) -> tuple[str, Subject]:
    """The name and subject of the function or call that was given, or of the file's one sort."""
    if elements not in DOMAINS:
        raise unknown("kind of element", elements, DOMAINS)
    source = Source(text)
    make = partial(Subject, domain=DOMAINS[elements], reverse=reverse, sandbox=sandbox, seed=seed)

    @cache
    def attempt(candidate: Candidate) -> Probed:
        tries = []
        for call in candidate.calls:
            tries.append(probe(candidate.name, make(source.needed_by(call), call)))
            if tries[-1].right == len(LENGTHS):
                break
        best = max(tries, key=lambda probed: probed.right)
        best.subject.spent_s = sum(probed.subject.spent_s for probed in tries)
        return best

    known = candidates(source, reverse=reverse)
    if not known and any(isinstance(s.node, ast.AsyncFunctionDef) for s in source.statements):
        raise InputError("no sort found: an `async def` cannot be checked; make it a plain `def`")
    candidate = _named(function, known) if function else _chosen(known, attempt)
    if not candidate.calls or (candidate.guessed and not attempt(candidate).sorts):
        tried = f" ({candidate.calls[0]} does not sort)" if candidate.calls else ""
        raise InputError(
            f"cannot tell how to call {candidate.name}{tried}; "
            "spell out a call that sorts `a`, as in FILE:'quicksort(a, 0, len(a))'"
        )
    if attempt(candidate).only_prints:
        raise InputError(
            f"{candidate.name} only prints its result; have it return the list, or sort it in place"
        )
    return candidate.name, attempt(candidate).subject


def _named(function: str, known: dict[str, Candidate]) -> Candidate:
    if "(" in function:
        try:
            call = ast.unparse(parse(f"({function})"))
        except (SyntaxError, ValueError):
            raise InputError(f"{function!r} is neither a function's name nor a call") from None
        names = re.findall(r"[\w.]+(?=\()", call.replace("().", ".")) or [call]
        for name in names:
            if any(f"{other}.".startswith(f"{name}.") for other in known):
                return Candidate(name, (call,))
        raise unknown("function", names[0], known)
    if function in known:
        return known[function]
    methods = [candidate for candidate in known.values() if candidate.short_name == function]
    if len(methods) > 1:
        raise _choices(methods)
    if not methods:
        raise unknown("function", function, known)
    return methods[0]


def _chosen(known: dict[str, Candidate], attempt: Callable[[Candidate], Probed]) -> Candidate:
    """The sort that no other sort calls. Its name or its behaviour marks a function as a sort."""
    everything = [c for c in known.values() if c.calls and not c.is_harness]
    if len(everything) > MOST_CANDIDATES:
        raise _choices([c for c in everything if c.named_as_sort] or everything)

    def is_sort(candidate: Candidate) -> bool:
        named = candidate.named_as_sort and not candidate.guessed
        if named and "print" not in candidate.mentions:
            return True
        try:
            probed = attempt(candidate)
        except InputError:
            return named
        if named:
            return not probed.only_prints
        return probed.sorts or (probed.nearly_sorts and not candidate.guessed)

    pool = everything
    while misfits := [c for c in _outermost(pool, known) if not is_sort(c)]:
        pool = [c for c in pool if c not in misfits]

    found = _outermost(pool, known)
    if not found:  # then the sort is broken or oddly called, or there is none
        named = [c for c in known.values() if c.named_as_sort and not c.is_harness]
        likely = [c for c in everything if c.looks_like_sort and not c.guessed]
        found = _outermost(named or likely, known)
    found = (
        [c for c in found if c.name == "sort" or c.short_name == "sortArray"]
        or [c for c in found if not c.short_name.startswith("_")]
        or found
    )
    if not everything and not found:
        raise InputError("no sort found: no function here takes a list")
    if not found:
        raise InputError(
            "no sort found: no function here sorts a list or is named as a sort. To check one "
            f"anyway, name it as FILE:FUNCTION: {', '.join(c.name for c in everything)}"
        )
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
    if len(found) == 1:  # Among more functions than are worth trying.
        return InputError(f"this file has many functions; name the sort as FILE:{names}")
    return InputError(f"several functions could be the sort; name one as FILE:FUNCTION: {names}")
