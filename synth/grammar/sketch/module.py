"""What a sketch says outside its functions: constants, imports and the names of types."""

import ast
import math
import operator
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from synth.grammar.signatures import OPERATORS
from synth.grammar.types import EMPTY, SCALARS, Type, keyed_by, list_of, tuple_of, type_of_value
from synth.source import syntax
from synth.source.cutting import names_defined

LARGEST_CONSTANT = 2**1024
_FOLDED_CALLS: dict[str, Any] = {"float": float, "int": int, "abs": abs, "len": len} | {
    f"math.{name}": getattr(math, name)
    for name in ("sqrt", "log", "log2", "log10", "exp", "sin", "cos", "tan", "radians")
}
_LISTS = "list", "List", "Sequence", "MutableSequence"


class Module:
    def __init__(self, tree: ast.Module) -> None:
        bindings = Counter(name for statement in tree.body for name in names_defined(statement))
        rebound = (node.names for node in ast.walk(tree) if isinstance(node, ast.Global))
        bindings.update(name for names in rebound for name in names)
        self.names = frozenset(bindings)
        self.settled = {name for name, count in bindings.items() if count == 1}
        """Those that mean one thing throughout."""
        self._math = _names_from_math(tree)
        self._values: dict[str, ast.expr] = {}
        for statement in tree.body:
            self._values |= _assignments(statement)

        loose = (each for each in tree.body if not isinstance(each, syntax.Definition))
        at_large = syntax.names_read(loose) | _changed_in_place(tree)
        self.constants: dict[str, Any] = {}
        for name, node in self._values.items():
            for value in self.folded({name: node} if name in self.settled else {}).values():
                if type(value) not in (list, tuple) or name not in at_large:
                    self.constants[name] = value

    def folded(self, nodes: Mapping[str, ast.expr]) -> dict[str, Any]:
        """The values of those that are constants."""
        values = {}
        for name, node in nodes.items():
            with suppress(ArithmeticError, LookupError, TypeError, ValueError):
                values[name] = self._fold(self.with_math_spelled_out(node))
        return {name: value for name, value in values.items() if type_of_value(value)}

    @property
    def leaves_math_free(self) -> bool:
        """Whether the name `math` is that module's, or nobody's."""
        return "math" not in self.names or self._math.get("math") == "math"

    def with_math_spelled_out(self, tree: syntax.Tree, hidden: Collection[str] = ()) -> syntax.Tree:
        """With `math.sqrt` for `sqrt` and `m.sqrt`, unless those names are `hidden`."""

        def spelled(node: ast.AST) -> syntax.Replacement:
            if isinstance(node, ast.Name) and node.id in self._math and node.id not in hidden:
                [whole] = syntax.parse(self._math[node.id]).body
                return whole.value  # type: ignore[attr-defined, no-any-return]
            return None

        return syntax.rewrite(tree, spelled)

    def annotated(self, node: ast.expr | None, depth: int = 0) -> tuple[Type | None, ...]:
        """The types that an annotation names: several for a tuple, and none for `None`."""
        match node:
            case _ if depth > 8:  # Aliases may go in a circle.
                pass
            case ast.Constant(None):
                return ()
            case ast.Constant(str(text)):
                with suppress(SyntaxError):
                    return self.annotated(syntax.expression(text), depth + 1)
            case ast.Name(name) if name in self._values:
                return self.annotated(self._values[name], depth + 1)
            case ast.Name(name) if name in SCALARS:
                return (name,)
            case ast.Name(name) | ast.Attribute(attr=name) if name in _LISTS:
                return ("list[int]",)
            case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) | ast.Subscript(
                ast.Name("Optional") | ast.Attribute(attr="Optional"), inner
            ):
                return self.annotated(inner, depth + 1)
            case ast.Subscript(ast.Name(name) | ast.Attribute(attr=name), inner):
                parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                kinds = tuple(self.type_named(part, depth + 1) for part in parts)
                if name in _LISTS:
                    return (list_of(kinds[0]),) if kinds else (None,)
                if (name.lower(), len(kinds)) in (("set", 1), ("dict", 2)):
                    return (keyed_by(name.lower(), *kinds),)
                if name in ("tuple", "Tuple") and len(kinds) > 1 and all(kinds):
                    return kinds
        return (None,)

    def type_named(self, node: ast.expr | None, depth: int = 0) -> Type | None:
        kinds = self.annotated(node, depth)
        return kinds[0] if len(kinds) == 1 else tuple_of(*kinds)

    def constant_types(self) -> dict[str, Type]:
        """Not of an integer that would send each program which names it to the sandbox."""
        small = (name for name, value in self.constants.items() if is_small(value))
        kinds = {name: str(type_of_value(self.constants[name])) for name in small}
        return {name: kind for name, kind in kinds.items() if kind != EMPTY}

    def _fold(self, node: ast.expr) -> Any:
        """Arithmetic on literals and earlier constants, by operations whose cost is bounded."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.constants[name]
            case ast.Attribute(ast.Name("math"), "pi" | "e" | "tau" | "inf" as name):
                return getattr(math, name)
            case ast.List(elements) | ast.Tuple(elements):
                # Only what is written out may be nested, so that nothing is shared or enormous.
                items = [
                    self._fold(one)
                    if type(one) in (ast.List, ast.Tuple)
                    else _scalar(self._fold(one))
                    for one in elements
                ]
                return items if isinstance(node, ast.List) else tuple(items)
            case ast.Call(function, [argument], []):
                return _scalar(_FOLDED_CALLS[ast.unparse(function)](self._fold(argument)))
            case ast.UnaryOp(sign, operand):
                return getattr(operator, OPERATORS[type(sign)])(self._fold(operand))
            case ast.BinOp(left, sign, right):
                # `+` refuses the texts and lists, which `*` could make enormous.
                one, other = +self._fold(left), +self._fold(right)
                if not isinstance(sign, ast.Pow | ast.LShift) or abs(other) <= 1024:
                    return _scalar(getattr(operator, OPERATORS[type(sign)])(one, other))
        raise ValueError


def is_small(value: Any) -> bool:
    return type(value) is not int or abs(value) < 2**61


def _scalar(value: Any) -> Any:
    if type_of_value(value) not in SCALARS or (
        type(value) is int and abs(value) > LARGEST_CONSTANT
    ):
        raise ValueError
    return value


def _assignments(statement: ast.stmt) -> dict[str, ast.expr]:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            return {name: value}
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            pairs = zip(targets, values, strict=True)
            return {target.id: value for target, value in pairs if isinstance(target, ast.Name)}
    return {}


def _names_from_math(tree: ast.Module) -> dict[str, str]:
    """What each stands for."""
    found: dict[str, str] = {}
    for statement in tree.body:
        match statement:
            case ast.Import(aliases):
                found |= {one.asname or "math": "math" for one in aliases if one.name == "math"}
            case ast.ImportFrom("math", [ast.alias("*")]):
                found |= {name: f"math.{name}" for name in dir(math) if name[0] != "_"}
            case ast.ImportFrom("math", aliases):
                found |= {one.asname or one.name: f"math.{one.name}" for one in aliases}
            case _:
                for name in names_defined(statement):
                    found.pop(name, None)
    return found


def _changed_in_place(tree: ast.Module) -> set[str]:
    """Names whose cells are assigned, or whose methods are called as statements."""
    changed = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(name), ctx=ast.Store() | ast.Del()) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name)))
            ):
                changed.add(name)
    return changed
