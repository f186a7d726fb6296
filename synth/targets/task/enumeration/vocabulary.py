"""A grammar's operations, written as the functions that the enumeration calls in the sandbox."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from string import ascii_uppercase
from typing import Any

from synth.grammar import Operation
from synth.grammar.inference import lambda_of
from synth.grammar.operations import MAX_EXPRESSIONS, MODULES
from synth.grammar.types import Type, element_of, list_of
from synth.source import syntax
from synth.targets.task.enumeration.simplifying import reparsed
from synth.targets.task.enumeration.terms import is_sequence

FOREIGN_COST = 3
_COUNTING_TEXT = "A + B", "A - B", "A // B", "A < B", "A <= B", "A == B", "str(A)"
NESTED_COST, DEAREST_NESTED = 2, 2
"""The plainest loops may also stand inside another, at a price."""
_COUNTING = {"range", "zfill", "ljust", "rjust", "center", "factorial", "comb", "perm", "pow"}

_FUNCTION = """
def {name}({holes}):
    if {failed}:
        return None
    try:
        {setup}return {code}
    except Exception:
        return None
"""


class Vocabulary:
    """The operations that suit a task with these types."""

    def __init__(self, operations: Iterable[Operation], types: Collection[Type]) -> None:
        scalars = {element_of(kind) or kind for kind in types}
        usable = {*types, *scalars, "int", "bool", "str", "list[int]", "list[str]"}
        usable |= {"list[float]"} if "float" in scalars else set()
        has_numbers = not scalars.isdisjoint({"int", "float"})
        own = [
            _in_order(_priced(each, has_text="str" in scalars, has_numbers=has_numbers))
            for operation in operations
            if _suits(operation, usable)
            for each in _variants(operation)
        ]
        nested = [_nested(each) for each in own if _inside(each) and each.cost <= DEAREST_NESTED]
        self.operations, self._outermost = own + nested, len(own)
        self.source = "".join(f"import {module}\n" for module in MODULES)
        """It defines the functions."""
        self.operators = [self._describe(*each) for each in enumerate(self.operations)]
        """The fields of each `terms.Operator`, with names in place of functions."""

    def _describe(self, number: int, operation: Operation) -> tuple[Any, ...]:
        holes, inside = list(operation.holes), _inside(operation)
        outside = holes[: len(holes) - len(inside)]
        failed = [f"{hole} is None" for hole in outside]
        tree, setup, loop = operation.tree, "", None
        if inside:
            walk, variables = _loop(operation), operation.scopes[inside[0]]
            carries = isinstance(walk, ast.Call) and len(variables) > 1
            items = f"[({', '.join([*variables][carries:])},) {_header(walk)}]"
            self._define(f"items{number}", outside, failed, items)
            kinds = [operation.holes[hole] for hole in outside]
            named = tuple((loop_variable(name), kind) for name, kind in variables.items())
            loop = f"{items} {kinds} {named}", named, f"items{number}", carries
            if carries:
                body = syntax.name(inside[0])
                tree = syntax.rewrite(tree, lambda n: body if isinstance(n, ast.Lambda) else None)
            else:
                failed += [f"None in {hole}" for hole in inside]
                tree, setup = _with_bodies_given(tree, walk, inside)
        self._define(f"operation{number}", holes, failed, ast.unparse(tree), setup)
        return (
            *(number, _form(operation), tuple(operation.holes.values()), operation.result),
            *(operation.cost, _counts(operation), _divisors(operation), len(inside)),
            *(int(number >= self._outermost), f"operation{number}", loop),
        )

    def _define(
        self, name: str, holes: Sequence[str], failed: Sequence[str], code: str, setup: str = ""
    ) -> None:
        test = " or ".join(failed) or "False"
        self.source += _FUNCTION.format(
            name=name, holes=", ".join(holes), failed=test, setup=setup, code=code
        )


def loop_variable(name: str) -> str:
    """What the enumeration calls it, which is never what it calls a parameter."""
    return f"loop {name}"


def _variants(operation: Operation) -> Iterator[Operation]:
    """A loop's body has to use the loop's variables, but a part of one need not.

    So K in `[x + K for x in L]` also gets a turn as a hole outside the loop.
    """
    parts = [hole for hole in _inside(operation) if hole not in _whole_bodies(operation.tree)]
    for count in range(len(parts) + 1):
        for outside in combinations(parts, count):
            yield replace(operation, scopes=operation.scopes | {hole: {} for hole in outside})


def _whole_bodies(tree: ast.expr) -> set[str]:
    """The names that are a whole element, test or source of a comprehension, or a lambda's body."""
    kinds = ast.ListComp | ast.GeneratorExp | ast.comprehension | ast.Lambda
    loops = (node for node in ast.walk(tree) if isinstance(node, kinds))
    parts = (part for loop in loops for part in ast.iter_child_nodes(loop))
    return {part.id for part in parts if isinstance(part, ast.Name)}


def _suits(operation: Operation, usable: set[Type]) -> bool:
    """A task without lists of Booleans still has loops that make one, to be summed up at once."""
    kinds = set(operation.holes.values())
    if usable >= {operation.result, *kinds}:
        return True
    if operation.result == "list[bool]":
        return usable >= kinds and bool(_inside(operation))
    return "list[bool]" in kinds and _form(operation) in ("sum(A)", "all(A)", "any(A)")


def _priced(operation: Operation, *, has_text: bool, has_numbers: bool) -> Operation:
    """Text costs more in a task without any, and so does arithmetic, but for the plainest."""
    texts, kinds = {"str", list_of("str")}, set(operation.holes.values())
    if not has_text and operation.result in texts and texts.isdisjoint(kinds):
        return replace(operation, cost=operation.cost + FOREIGN_COST * (1 + (not kinds)))
    if not has_numbers and kinds == {"int"} and _form(operation) not in _COUNTING_TEXT:
        return replace(operation, cost=operation.cost + FOREIGN_COST)
    return operation


def _nested(operation: Operation) -> Operation:
    """With variables that hide none of the loop around it."""
    names = {name: f"{name}_" for own in operation.scopes.values() for name in own}
    scopes = {h: {names[n]: kind for n, kind in own.items()} for h, own in operation.scopes.items()}
    return replace(
        operation,
        tree=_renamed(operation.tree, names),
        scopes=scopes,
        cost=operation.cost + NESTED_COST,
    )


def _loops(operation: Operation) -> list[ast.comprehension | ast.Call]:
    """Those whose variables a hole may use: of comprehensions, and of calls that take a lambda."""
    if not (used := {name for own in operation.scopes.values() for name in own}):
        return []
    return [
        node
        for node in ast.walk(operation.tree)
        if (isinstance(node, ast.comprehension) and syntax.names([node.target]) & used)
        or (
            isinstance(node, ast.Call)
            and (own := lambda_of(node))
            and own[0].args.args[0].arg in used
        )
    ]


def _loop(operation: Operation) -> ast.comprehension | ast.Call:
    return _loops(operation)[0]


def _inside(operation: Operation) -> list[str]:
    """The holes that may use the variables of its loop. They need one loop, over other holes."""
    inside = [hole for hole in operation.holes if operation.scopes[hole]]
    return inside if len(_loops(operation)) == 1 and len(inside) < len(operation.holes) else []


def _header(loop: ast.comprehension | ast.Call) -> str:
    if isinstance(loop, ast.comprehension):
        return f"for {ast.unparse(loop.target)} in ({ast.unparse(loop.iter)})"
    parts = lambda_of(loop)
    assert parts is not None
    return f"for {parts[0].args.args[-1].arg} in ({ast.unparse(parts[1])})"


def _with_bodies_given(
    tree: ast.expr, loop: ast.comprehension | ast.Call, holes: list[str]
) -> tuple[ast.expr, str]:
    """The code in which each hole inside the loop is a value for each turn, and what precedes it.

    So a body is worked out once, in the loop's own bank, for all the operations that use it.
    """
    if isinstance(loop, ast.Call):
        turns = {hole: syntax.expression(f"next({hole})") for hole in holes}
        return syntax.substitute(tree, turns), "".join(f"{h} = iter({h}); " for h in holes)
    names = [syntax.name(hole) for hole in holes]
    items = ast.Call(syntax.name("zip"), [loop.iter, *names], [])
    zipped = ast.comprehension(ast.Tuple([loop.target, *names]), items, loop.ifs, 0)
    return syntax.rewrite(tree, lambda node: zipped if node is loop else None), ""


def _renamed(tree: ast.expr, names: Mapping[str, str]) -> ast.expr:
    tree = reparsed(tree)  # A copy, and quicker than `deepcopy` makes one.
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
    return tree


def _as_written(tree: ast.expr, names: Collection[str]) -> list[str]:
    """Those names, in the order in which the code first has them."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.arg)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    written = (node.id if isinstance(node, ast.Name) else node.arg for node in nodes)
    return [name for name in dict.fromkeys(written) if name in names]


def _in_order(operation: Operation) -> Operation:
    """With its holes in the order of its code, except that those inside a loop come last."""
    written = _as_written(operation.tree, operation.holes)
    written.sort(key=_inside(operation).__contains__)
    return replace(operation, holes={hole: operation.holes[hole] for hole in written})


def _form(operation: Operation) -> str:
    """Its code in standard names, by which the rules for working backwards know it."""
    return _in_standard_names(operation.tree, tuple(operation.holes))


@lru_cache(MAX_EXPRESSIONS)  # The typings of an expression share its tree.
def _in_standard_names(tree: ast.expr, holes: tuple[str, ...]) -> str:
    names = dict(zip(holes, ascii_uppercase, strict=False))
    bound = _as_written(tree, syntax.names_bound([tree]))
    return ast.unparse(_renamed(tree, names | dict(zip(bound, "xyzw", strict=False))))


def _divisors(operation: Operation) -> tuple[int, ...]:
    divisions = (node for node in ast.walk(operation.tree) if isinstance(node, ast.BinOp))
    names = syntax.names(n.right for n in divisions if isinstance(n.op, ast.Mod | ast.FloorDiv))
    return tuple(at for at, hole in enumerate(operation.holes) if hole in names)


def _counts(operation: Operation) -> tuple[int, ...]:
    """The integer holes that could make it take very long."""
    counting: list[ast.expr] = []
    for node in ast.walk(operation.tree):
        match node:
            case ast.BinOp(_, ast.Pow() | ast.LShift(), exponent):
                counting.append(exponent)
            case ast.BinOp(left, ast.Mult(), right) if is_sequence(operation.result):
                counting += [left, right]
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments) if name in _COUNTING:
                counting += arguments
    names, inside = syntax.names(counting), _inside(operation)
    holes = enumerate(operation.holes.items())
    return tuple(at for at, (h, kind) in holes if kind == "int" and h in names and h not in inside)
