"""The expressions through which compiled code calls its run-time checks."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from sandbox import allowed

LOAD, STORE = ast.Load(), ast.Store()

Scope = Literal["module", "function", "open"]
"""An open scope gets no hidden variable: Python would refuse it, or the program could reach it."""

_NAMES = (
    *(
        "type",
        "ABCMeta",
        "own",
        "free",
        "guard",
        "checked",
        "format",
        "patterns",
        "checkpoint",
        "require",
    ),
    *(f"{kind} {name}" for kind in ("real", "guarded") for name in allowed.GUARDED_BUILTINS),
)
PLACEHOLDERS = {name: (frozenset([number]),) for number, name in enumerate(_NAMES)}
"""Constants of a code object, which the worker replaces with the real things. No source compiles
to a tuple that holds a frozenset, so no program can spell one."""


class Checks:
    """Writes them for one tree."""

    def __init__(self, scope: Scope, *, hold: bool) -> None:
        """`hold` lets a check keep an object alive for a while, which `__del__` would notice."""
        self.scope = scope
        self.has_placeholders = False
        self.unless_hiding: list[Callable[[], None]] = []
        """What to do at the end of this function, if it has got no hidden variable."""
        self._hold = hold
        self._hidden: set[str] = set()

    @property
    def may_hold(self) -> bool:
        return self._hold and self.scope != "open"

    @contextmanager
    def in_function(self, function: ast.FunctionDef) -> Iterator[None]:
        outer = self.scope, self._hidden, self.unless_hiding
        self.scope, self._hidden, self.unless_hiding = "function", set(), []
        yield
        if self._hidden:
            at = location(function.body[0])
            names: list[ast.expr] = [ast.Name(name, STORE, **at) for name in sorted(self._hidden)]
            start = int(ast.get_docstring(function, clean=False) is not None)
            function.body.insert(start, ast.Assign(names, ast.Constant(None, **at), **at))
        for change in () if self._hidden else self.unless_hiding:
            change()
        self.scope, self._hidden, self.unless_hiding = outer

    def hide(self, label: str) -> str:
        """The name of a variable that no program can spell."""
        self._hidden.add(name := f"<{label}>")
        return name

    def kept(self, value: ast.expr) -> tuple[ast.NamedExpr, ast.Name]:
        """`h := value` and `h`, for a new hidden variable."""
        at, name = location(value), self.hide(str(len(self._hidden)))
        return ast.NamedExpr(ast.Name(name, STORE, **at), value, **at), ast.Name(name, LOAD, **at)

    def once(self, value: ast.expr, label: str) -> ast.expr:
        """The value, worked out at most once in each call of this function."""
        at, name = location(value), self.hide(f"{label}()")
        held, target = ast.Name(name, LOAD, **at), ast.Name(name, STORE, **at)
        is_held = ast.Compare(held, [ast.IsNot()], [ast.Constant(None, **at)], **at)
        return choice(is_held, held, ast.NamedExpr(target, value, **at))

    def placeholder(self, name: str, near: ast.AST) -> ast.Constant:
        self.has_placeholders = True
        return constant(PLACEHOLDERS[name], near)

    def call(self, name: str, near: ast.AST, *arguments: ast.expr) -> ast.Call:
        return ast.Call(self.placeholder(name, near), list(arguments), [], **location(near))

    def checkpoint(self, near: ast.AST) -> ast.stmt:
        return ast.Expr(self.call("checkpoint", near), **location(near))

    def guard(self, owner: ast.expr) -> ast.expr:
        """`guard(x)`, with no call where `x` is an instance of a class of the program's own:

        h if x is h or (standard(h := x) and type(h) in own) else guard(h, h := None)

        `h` is hidden, and holds the last object that passed. `standard` stands for a test that the
        metaclass is `type` or `ABCMeta`, since another could fake membership.
        """
        if not self.may_hold:
            return self.call("guard", owner, owner)
        at, name = location(owner), self.hide(getattr(owner, "id", ""))
        held, target = ast.Name(name, LOAD, **at), ast.Name(name, STORE, **at)

        def has_metaclass(metaclass: str, value: ast.expr) -> ast.expr:
            found = self.call("type", owner, self.call("type", owner, value))
            return ast.Compare(found, [ast.Is()], [self.placeholder(metaclass, owner)], **at)

        first = ast.NamedExpr(target, owner, **at)
        standard = [has_metaclass("type", first), has_metaclass("ABCMeta", held)]
        kind = self.call("type", owner, held)
        is_own = ast.Compare(kind, [ast.In()], [self.placeholder("own", owner)], **at)
        test = ast.BoolOp(ast.And(), [ast.BoolOp(ast.Or(), standard, **at), is_own], **at)
        if self.scope == "function" and isinstance(owner, ast.Name):
            test = ast.BoolOp(ast.Or(), [ast.Compare(owner, [ast.Is()], [held], **at), test], **at)
        forget = ast.NamedExpr(target, ast.Constant(None, **at), **at)
        return choice(test, held, self.call("guard", owner, held, forget))


def choice(test: ast.expr, usual: ast.expr, rare: ast.expr) -> ast.IfExp:
    """`usual if test else rare`, turned round so that the usual case needs no jump to the end."""
    at = location(usual)
    return ast.IfExp(ast.UnaryOp(ast.Not(), test, **at), rare, usual, **at)


def constant(value: Any, near: ast.AST) -> ast.Constant:
    return ast.Constant(value, **location(near))


def location(node: Any) -> dict[str, Any]:
    return {"lineno": node.lineno, "col_offset": node.col_offset}
