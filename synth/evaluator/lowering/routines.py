"""What the lowering has to know of a sketch's functions before it starts on any of them."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, product

from synth.evaluator.lowering.assembly import Label, Registers, Unsupported, Word
from synth.grammar import Function, Language
from synth.grammar.checks import read_unset
from synth.grammar.types import Types, signature_of
from synth.source import syntax

PRIVATES = 1000
"""For each function: the registers for what its statements and its gaps' rows work out."""

_MAKING = ast.List | ast.Set | ast.Dict | ast.comprehension | ast.Slice | ast.JoinedStr | ast.Lambda
_MAKING_CALLS = "copy", "join", "list", "set", "sorted", "split", "str"


@dataclass(eq=False)
class Routine:
    """A function, as the machine has it. Its registers are fixed, and saved only to recurse."""

    function: Function
    variables: dict[str, Word]
    """Its own, and those of the functions around it."""
    types: Types
    first: Word
    """Of its own registers: the parameters, the other variables, and then the private ones."""
    first_private: Word
    outer: "Routine | None"
    callable: dict[str, "Routine"] = field(default_factory=dict)
    start: Label = field(default_factory=Label)
    reaches: set[str] = field(default_factory=set)
    """The functions that it or its gaps may call, at any remove."""
    makes_values: bool = False
    """Whether it or its gaps may take cells from the heap."""
    may_give_none: bool = False
    optional: set[str] = field(default_factory=set)
    unset: set[str] = field(default_factory=set)
    """The variables that may hold None, and those that may be read before they have a value."""
    obstacle: Unsupported | None = None


def routines_of(language: Language, registers: Registers) -> dict[str, Routine]:
    """The entry comes first, so that its variables have the registers that a case fills."""
    frame = language.frame
    routines: dict[str, Routine] = {}
    for name, function in {frame.name: frame.entry, **frame.functions}.items():
        routines[name] = _routine(function, routines.get(name.rpartition(".")[0]), registers)
    for name, routine in routines.items():
        scopes = ["", *accumulate(f"{part}." for part in name.split("."))]
        for scope, (other, callee) in product(scopes, routines.items()):
            if other.startswith(scope) and "." not in other.removeprefix(scope):
                routine.callable[other.removeprefix(scope)] = callee

    code: dict[str, set[ast.AST]] = {name: {*own.function.body} for name, own in routines.items()}
    for fragment in language.fragments.values() if frame.source else ():
        code[fragment.gap.function].update(fragment.statements, *fragment.holes.values())
    calls = {
        name: {
            own.callable[each].function.name
            for each in syntax.names(code[name]) & own.callable.keys()
        }
        for name, own in routines.items()
    }
    making = {name for name, trees in code.items() if makes_values(trees)}
    for name, routine in routines.items():
        waiting = set(calls[name])
        while waiting:
            routine.reaches |= waiting
            waiting = set().union(*map(calls.__getitem__, waiting)) - routine.reaches
        routine.makes_values = not making.isdisjoint({name, *routine.reaches})
        routine.optional |= _optional(routine.function, routine.callable)
        if outer := routine.outer:
            routine.optional |= outer.optional - routine.function.types.keys()
    return routines


def _routine(function: Function, outer: Routine | None, registers: Registers) -> Routine:
    values = (name for name, own in function.types.items() if not signature_of(own))
    names = dict.fromkeys([*function.parameters, *function.variables, *values])
    first = registers.reserve(len(names) + PRIVATES)
    variables = {name: first.following(at) for at, name in enumerate(names)}
    routine = Routine(
        function, variables, dict(function.types), first, first.following(len(names)), outer
    )
    routine.may_give_none = _gives_none(function)
    own = names.keys() - function.parameters.keys() - function.variables.keys()
    routine.unset = read_unset(function.body, own, cautious=True)
    if outer:
        hidden = function.types.keys()
        routine.variables |= {
            name: at for name, at in outer.variables.items() if name not in hidden
        }
        routine.types = outer.types | routine.types
        routine.unset |= outer.unset - hidden
    return routine


def makes_values(trees: Iterable[ast.AST]) -> bool:
    """A guess, on which only the saving of memory rests."""
    nodes = list(syntax.walk(trees))
    apart = {node.value for node in nodes if isinstance(node, ast.Assign | ast.Return)}
    return any(
        isinstance(node, _MAKING)
        or syntax.called(node) in _MAKING_CALLS
        or (isinstance(node, ast.Tuple) and type(node.ctx) is ast.Load and node not in apart)
        for node in nodes
    )


def is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def _gives_none(function: Function) -> bool:
    runs_off_its_end = read_unset([*function.body, ast.Expr(syntax.name("<end>"))], ["<end>"])
    optional = _optional(function, {})
    return bool(runs_off_its_end) or any(
        is_none(node.value) or (isinstance(node.value, ast.Name) and node.value.id in optional)
        for node in syntax.walk(function.body)
        if isinstance(node, ast.Return)
    )


def _optional(function: Function, routines: dict[str, Routine]) -> set[str]:
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in syntax.walk(function.body):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs += zip(targets, values, strict=False)
            case ast.Assign(targets, value):
                pairs += [(target, value) for target in targets]
            case ast.Compare(left, _, [right]) if is_none(right):
                pairs.append((left, right))
    giving = {name for name, routine in routines.items() if routine.may_give_none}
    return {name for name, default in function.defaults.items() if is_none(default)} | {
        target.id
        for target, value in pairs
        if isinstance(target, ast.Name) and (is_none(value) or syntax.called(value) in giving)
        if target.id in function.types
    }
