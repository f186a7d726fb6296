"""A grammar's operations, written as the functions that the enumeration calls in the sandbox."""

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from synth.grammar import Operation
from synth.grammar.types import Type, element_of, list_of
from synth.source import syntax
from synth.targets.task.enumeration.bank import is_sequence

FOREIGN_COST = 3
"""For turning numbers into text, in a task that has none."""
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
        self.operations = [
            _in_order(each if "str" in scalars else _with_foreign_cost(each))
            for each in operations
            if usable >= {each.result, *each.holes.values()}
        ]
        self.source = "import math\n"
        """It defines the functions."""
        self.operators = [self._describe(*each) for each in enumerate(self.operations)]
        """The fields of each `bank.Operator`, with names in place of functions."""

    def _describe(self, number: int, operation: Operation) -> tuple[Any, ...]:
        holes, inside = list(operation.holes), _inside(operation)
        outside = holes[: len(holes) - len(inside)]
        failed = [f"{hole} is None" for hole in outside] + [f"None in {hole}" for hole in inside]
        tree, setup, loop = operation.tree, "", None
        if inside:
            [walk] = _loops(tree)
            variables = operation.scopes[inside[0]]
            items = f"[({', '.join(variables)},) {_header(walk)}]"
            self._define(f"items{number}", outside, failed[: len(outside)], items)
            kinds = [operation.holes[hole] for hole in outside]
            named = tuple((loop_variable(name), kind) for name, kind in variables.items())
            loop = f"{items} {kinds}", named, f"items{number}"
            tree, setup = _with_bodies_given(tree, walk, inside)
        self._define(f"operation{number}", holes, failed, ast.unparse(tree), setup)
        return (
            *(number, _form(operation), tuple(operation.holes.values()), operation.result),
            *(operation.cost, _counts(operation), len(inside), f"operation{number}", loop),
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


def _with_foreign_cost(operation: Operation) -> Operation:
    texts = {"str", list_of("str")}
    enters = operation.result in texts and texts.isdisjoint(operation.holes.values())
    return (
        replace(operation, cost=operation.cost + FOREIGN_COST * (1 + (not operation.holes)))
        if enters
        else operation
    )


def _loops(tree: ast.expr) -> list[ast.comprehension | ast.Call]:
    """Comprehensions' loops, and calls with a lambda for a key."""
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.comprehension)
        or (isinstance(node, ast.Call) and any(type(k.value) is ast.Lambda for k in node.keywords))
    ]


def _inside(operation: Operation) -> list[str]:
    """The holes that may use the variables of its loop. It needs one loop, over other holes."""
    inside = [hole for hole in operation.holes if operation.scopes[hole]]
    return inside if len(_loops(operation.tree)) == 1 and len(inside) < len(operation.holes) else []


def _header(loop: ast.comprehension | ast.Call) -> str:
    if isinstance(loop, ast.comprehension):
        return f"for {ast.unparse(loop.target)} in ({ast.unparse(loop.iter)})"
    key = next(each.value for each in loop.keywords if isinstance(each.value, ast.Lambda))
    return f"for {key.args.args[0].arg} in ({ast.unparse(loop.args[0])})"


def _with_bodies_given(
    tree: ast.expr, loop: ast.comprehension | ast.Call, holes: list[str]
) -> tuple[ast.expr, str]:
    """The code in which each hole inside the loop is a value for each turn, and what precedes it.

    So a body is worked out once, in the loop's own bank, for all the operations that use it.
    """
    if isinstance(loop, ast.Call):
        turns = {hole: ast.parse(f"next({hole})", mode="eval").body for hole in holes}
        return syntax.substitute(tree, turns), "".join(f"{h} = iter({h}); " for h in holes)
    names = [syntax.name(hole) for hole in holes]
    items = ast.Call(syntax.name("zip"), [loop.iter, *names], [])
    zipped = ast.comprehension(ast.Tuple([loop.target, *names]), items, loop.ifs, 0)
    return syntax.rewrite(tree, lambda node: zipped if node is loop else None), ""


def _as_written(tree: ast.expr, context: type[ast.expr_context]) -> list[str]:
    names = [
        node
        for node in ast.walk(ast.parse(ast.unparse(tree)))
        if isinstance(node, ast.Name) and isinstance(node.ctx, context)
    ]
    return list(dict.fromkeys(node.id for node in sorted(names, key=lambda node: node.col_offset)))


def _in_order(operation: Operation) -> Operation:
    """With its holes in the order of its code, except that those inside a loop come last."""
    written = [name for name in _as_written(operation.tree, ast.Load) if name in operation.holes]
    written.sort(key=_inside(operation).__contains__)
    return replace(operation, holes={hole: operation.holes[hole] for hole in written})


def _form(operation: Operation) -> str:
    """Its code in standard names, by which the rules for working backwards know it."""
    names = dict(zip(operation.holes, ascii_uppercase, strict=False))
    names |= zip(_as_written(operation.tree, ast.Store), "xyz", strict=False)
    return syntax.unparse(syntax.rename([ast.Expr(operation.tree)], names))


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
