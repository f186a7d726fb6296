"""Fitting one grammar to each gap of a sketch: to the names in scope there, and their types."""

import ast
import builtins
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from math import prod
from typing import Any

from synth.grammar.checks import own_nodes, read_unset
from synth.grammar.fragment import (
    MAX_CHOICES,
    MAX_HOLES,
    Fragment,
    naming,
    parse_fragment,
    well_typed,
)
from synth.grammar.frame import Frame
from synth.grammar.model import Action, Choices, Grammar
from synth.grammar.sketch.domains import prefix, supplied, worth_calling
from synth.grammar.sketch.model import Gap
from synth.grammar.types import TYPES, is_list
from synth.source import syntax
from synth.support.errors import InputError, unknown

MOST_COMBINATIONS = 60
"""That one choice with `$NAME`s in it stands for."""
LONGEST_CHOICE = 1000
_SHARED = frozenset([*dir(builtins), "math"])
"""Another function's variable of one of these names does not hide it."""
_EACH = re.compile(r"""("[^"]*"|'[^']*')|\$(\w+)""")


def fitted(
    grammar: Grammar, frame: Frame, constants: Mapping[str, Sequence[Any]]
) -> list[list[Fragment]]:
    """[gap]: the actions that suit it, with the choices that do.

    A plain frame's grammar is written for it, so there whatever does not suit is a mistake.
    """
    if not frame.source:
        return [[parse_fragment(one, frame.gaps[0], grammar.domains) for one in grammar.actions]]
    if grammar.is_for_tasks:
        raise InputError(
            f"the grammar {grammar.name!r} is for whole tasks; one for sketches extends sketch"
        )
    names = {name for gap in frame.gaps for name in (*gap.types, *gap.reserved)}
    names.update(name for function in frame.functions.values() for name in function.types)
    for action in grammar.actions:
        if action.function and action.function not in frame.functions:
            raise action.mistake(unknown("function", action.function, frame.functions))
    fragments = []
    for gap in frame.gaps:
        own = supplied(gap, frame.functions, constants, is_entry=gap.function == frame.name)
        domains = {**own, **grammar.domains}
        fitting = _Fitting(gap, frame, domains, gap.reserved | (names - {*gap.types, *_SHARED}))
        fragments.append([one for action in grammar.actions for one in fitting.fragments(action)])
    if not any(fragments):
        raise InputError(f"no action of the grammar {grammar.name!r} fits {frame.origin}")
    return fragments


class _Fitting:
    def __init__(
        self, gap: Gap, frame: Frame, domains: Mapping[str, Choices], absent: frozenset[str]
    ) -> None:
        self._gap, self._domains = gap, domains
        self._callable = worth_calling(gap, frame.functions)
        self._absent = absent
        self._expanded: dict[str, list[str] | None] = {}

    def fragments(self, action: Action) -> Iterator[Fragment]:
        if action.function not in ("", self._gap.function):
            return
        for instance in map(self._apart, self._instances(action)):
            with naming(action):
                named = self._with_names_in_scope(instance)
            if named and (typed := well_typed(named, self._gap, {}, exact=True)):
                yield parse_fragment(typed, self._gap, {})
            elif named and not instance.holes:  # No other choice could mend it: name the mistake.
                parse_fragment(named, self._gap, {})

    def _instances(self, action: Action) -> Iterator[Action]:
        """One for each function, if it has a `CALL`. Alone on a line, that is for its effects."""
        if "CALL" in action.holes or not re.search(r"\bCALL\b", action.code):
            yield action
            return
        is_alone = re.search(r"^\s*CALL\s*$", action.code, re.MULTILINE)
        is_test = re.search(r"\b(if|while|not) CALL:", action.code)
        for name, (parameters, results) in self._gap.functions.items():
            if name not in self._callable or not all(kind in TYPES for kind in parameters):
                continue
            if is_alone:
                suits = any(map(is_list, parameters)) and all(map(is_list, results))
            else:
                suits = len(results) == 1 and results[0] in (("bool",) if is_test else TYPES)
            inputs = {f"INPUT{at}": f"{prefix(own)}_arguments" for at, own in enumerate(parameters)}
            if suits and len(inputs) + len(action.holes) <= MAX_HOLES:
                receivers = f"{prefix(results[0])}_targets" if results else ()
                holes = {
                    hole: receivers if own == "receivers" else own
                    for hole, own in action.holes.items()
                }
                code = re.sub(r"\bCALL\b", f"{name}({', '.join(inputs)})", action.code)
                yield replace(action, name=f"{action.name} {name}", code=code, holes=holes | inputs)

    def _apart(self, action: Action) -> Action:
        """With another name for any hole that is named as something in the sketch is."""
        taken = action.holes.keys() & {*self._gap.types, *self._absent}
        if not taken or not (code := _parsed(action.code)):
            return action
        new = {hole: f"{hole}_HOLE" for hole in taken}
        holes = {new.get(hole, hole): own for hole, own in action.holes.items()}
        return replace(action, code=syntax.unparse(syntax.rename(code, new)), holes=holes)

    def _with_names_in_scope(self, action: Action) -> Action | None:
        gap, code = self._gap, _parsed(action.code)
        if self._lacks(action.code):
            return None
        assigned = syntax.names_bound(code)
        fixed = gap.types.keys() - set(gap.assignable)
        returns = [node for node in own_nodes(code) if isinstance(node, ast.Return)]
        lacks_result = gap.results and not gap.result and not all(node.value for node in returns)
        has_no_result = not gap.results and any(node.value for node in returns)
        if assigned & fixed or (returns and (lacks_result or has_no_result or not gap.may_return)):
            return None
        holes = {}
        for hole, own in action.holes.items():
            choices = self._domain(own) if isinstance(own, str) else self._choices(own)
            holes[hole] = [each for each in choices if hole not in assigned or each not in fixed]
        return replace(action, holes=holes) if all(holes.values()) else None

    def _domain(self, name: str) -> list[str]:
        if name not in self._domains and name.removesuffix("arguments") + "names" in self._domains:
            return self._domain(name.removesuffix("arguments") + "names")
        if name not in self._domains:
            raise unknown("domain", name, self._domains)
        if name not in self._expanded:
            self._expanded[name] = None
            self._expanded[name] = self._choices(self._domains[name])
        if (choices := self._expanded[name]) is None:
            raise InputError(f"the domain {name!r} is made from itself")
        return choices

    def _choices(self, choices: Choices) -> list[str]:
        """`*NAME` stands for all of that domain, and `$NAME` for each of it, inside a choice."""
        found: list[str] = []
        for choice in map(str, choices):
            found += self._domain(choice[1:]) if choice[:1] == "*" else self._combinations(choice)
        return [each for each in dict.fromkeys(found) if not self._lacks(each)][:MAX_CHOICES]

    def _combinations(self, choice: str) -> list[str]:
        """Those of early choices come first."""
        domains = [self._domain(name) for _, name in _EACH.findall(choice) if name]
        if not domains:
            return [choice]
        if len(choice) + sum(max(map(len, own), default=0) for own in domains) > LONGEST_CHOICE:
            raise InputError(f"the choice {choice!r:.60} grows past {LONGEST_CHOICE:,} characters")
        width = int(20_000 ** (1 / len(domains)))
        places = product(*(range(min(len(own), width)) for own in domains))
        ranked = sorted(places, key=lambda place: prod(at + 1 for at in place))
        return [
            _filled(choice, tuple(own[at] for own, at in zip(domains, place, strict=True)))
            for place in islice(ranked, MOST_COMBINATIONS)
        ]

    def _lacks(self, code: str) -> bool:
        return not self._absent.isdisjoint(free_names(code))


@lru_cache(10_000)
def _filled(choice: str, parts: Collection[str]) -> str:
    rest = iter(parts)
    text = _EACH.sub(lambda match: match[1] or f"({next(rest)})", choice)
    match _parsed(text):
        case [ast.Expr(value)]:
            return ast.unparse(value)
    return text


def _parsed(code: str) -> list[ast.stmt]:
    """Mistakes are left in, for `parse_fragment` to name."""
    with suppress(SyntaxError):
        return syntax.parse(textwrap.dedent(code).strip()).body
    return []


@lru_cache(10_000)
def free_names(code: str) -> frozenset[str]:
    """Those that it reads. One that it first assigns is private to it."""
    with suppress(RecursionError):
        return frozenset(read_unset(_parsed(code), syntax.names(_parsed(code))))
    return frozenset()
