"""The RestrictedPython transformer that checks a tree, and puts the run-time checks in it."""

import ast
import sys
from collections.abc import Callable, Container
from typing import Any, ClassVar, NoReturn

from RestrictedPython.transformer import RestrictingNodeTransformer

from sandbox import allowed
from sandbox.policy import shortcuts
from sandbox.policy.checks import LOAD, STORE, Checks, Scope, constant, location
from sandbox.policy.rules import (
    FORMAT_METHODS,
    RESERVED,
    RESERVED_NAME,
    PolicyError,
    attribute_refusal,
    attribute_rule,
    file_refusal,
    format_is_safe,
    import_refusal,
    is_special,
    withheld_refusal,
)

_WITHHELD_BUILTINS = {name: withheld_refusal(name) for name in allowed.WITHHELD}

# Syntax that needs no rule. Anything that is neither here nor given a rule below is refused.
PLAIN_SYNTAX = """
    Module Expression Expr Assign AugAssign Delete Pass Return Raise Assert Global Nonlocal For
    While Break Continue With withitem AsyncFor AsyncWith Await Yield YieldFrom arguments keyword
    Starred BinOp UnaryOp NamedExpr Slice List Tuple Set Dict Constant JoinedStr FormattedValue
    TemplateStr Interpolation comprehension match_case MatchValue MatchSingleton
    MatchSequence MatchOr
""".split()  # noqa: SIM905
# These need only that no check inside them uses a hidden variable, which Python would refuse.
NESTED_SYNTAX = """
    ListComp SetComp DictComp GeneratorExp TypeAlias TypeVar ParamSpec TypeVarTuple
""".split()  # noqa: SIM905


class Restrictions(RestrictingNodeTransformer):  # type: ignore[misc]
    """Checks one tree, and adds the run-time checks to it in place."""

    _visitors: ClassVar[dict[type, Callable[["Restrictions", Any], object]]] = {}
    _children: ClassVar[dict[type, tuple[str, ...]]] = {}

    def __init__(
        self, modules: Container[str], *, main: bool, exposed: bool = False, hold: bool = True
    ) -> None:
        """`exposed` says that the program can reach the dict which holds its top-level names."""
        self.modules = modules
        self.main = main
        self.checks = Checks("open" if exposed else "module", hold=hold)
        self._exposed = exposed
        self._lenient = False  # Whether the code that is being visited may never run.
        self._shortcuts_around = 0
        self._bound: set[str | None] = set()
        self._unusable = _WITHHELD_BUILTINS  # Names, with the refusals of their use.
        self._withheld: list[tuple[ast.Name, str]] = []
        self._unlisted: list[ast.Attribute] = []
        self._functions: set[str] = set()

    def apply(self, tree: ast.Module) -> None:
        self.visit(tree)
        for read in self._unlisted:
            if read.attr not in self._functions:
                self.error(read, attribute_refusal(read.attr))
        for name, refusal in self._withheld:
            if name.id not in self._bound and "*" not in self._bound:
                self.error(name, refusal)

    def error(self, node: ast.AST, info: str) -> NoReturn:
        error = PolicyError(info)
        error.lineno = getattr(node, "lineno", None)
        raise error

    def generic_visit(self, node: ast.AST) -> NoReturn:
        self.not_allowed(node)

    def not_allowed(self, node: ast.AST) -> NoReturn:
        if isinstance(node, ast.TryStar):
            self.error(node, "except* is not allowed; write a plain except")
        self.error(node, f"{type(node).__name__} is syntax that the sandbox does not know")

    def visit(self, *nodes: Any) -> None:
        """Visit nodes, and lists of them, in the order of the source and without recursing."""
        stack = [*reversed(nodes)]
        while stack:
            node = stack.pop()
            kind = type(node)
            if kind is list:
                stack += node[::-1]
            elif kind in self._children:
                for field in self._children[kind]:
                    stack.append(getattr(node, field))
            elif node is not None:
                # A rule returns whatever is left to visit.
                stack.append(self._visitors.get(kind, Restrictions.generic_visit)(self, node))

    def _visit_in(self, scope: Scope, *nodes: Any) -> None:
        outer, self.checks.scope = self.checks.scope, scope
        self.visit(*nodes)
        self.checks.scope = outer

    def _visit_nested(self, node: ast.AST) -> None:
        self._visit_in("open", *ast.iter_child_nodes(node))

    # Names

    def check_name(self, node: ast.AST, name: str | None) -> None:
        if name in RESERVED:
            self.error(node, f"the name {name} is reserved; use import statements and plain names")
        self._bound.add(name)

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in RESERVED:
            if not isinstance(node.ctx, ast.Load):
                self.check_name(node, node.id)
            elif node.id != "__import__":
                if not self._lenient:
                    self.check_name(node, node.id)
                node.id = RESERVED_NAME
        elif node.id in self._unusable or node.id == "open":
            if not isinstance(node.ctx, ast.Load):
                self._bound.add(node.id)
            elif node.id in self._unusable and not self._lenient:
                self._withheld.append((node, self._unusable[node.id]))

    def visit_Call(self, node: ast.Call) -> object:
        if type(node.func) is ast.Name and node.func.id == "open" and not self._lenient:
            match node.args:
                case [ast.Constant(str(path)), *_] if path not in allowed.FILES:
                    self._withheld.append((node.func, file_refusal(path)))
        return self._with_shortcut(node, [node.func, node.args, node.keywords])

    def visit_Subscript(self, node: ast.Subscript) -> object:
        return self._with_shortcut(node, [node.value, node.slice])

    def visit_Compare(self, node: ast.Compare) -> object:
        return self._with_shortcut(node, [node.left, node.comparators])

    def _with_shortcut(self, node: ast.expr, parts: object) -> object:
        add_shortcut = shortcuts.rewrite_for(node)
        if not add_shortcut or self._shortcuts_around == shortcuts.DEEPEST:
            return parts
        self._shortcuts_around += 1
        self.visit(parts)
        self._shortcuts_around -= 1
        add_shortcut(self.checks)
        return None

    def visit_arg(self, node: ast.arg) -> object:
        self.check_name(node, node.arg)
        return node.annotation

    def visit_AnnAssign(self, node: ast.AnnAssign) -> object:
        self._visit_in("open", node.annotation)
        return [node.target, node.value]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.check_name(node, node.name)
        self._functions.add(node.name)
        parameters = getattr(node, "type_params", None)
        self._visit_in("open", node.decorator_list, parameters, node.args, node.returns)
        lenient = self._lenient
        self._lenient |= self.main  # A script calls only some of its functions.
        with self.checks.in_function(node):
            self.visit(node.body)
        self._lenient = lenient

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        outer = self._lenient
        self._lenient |= self.main
        self._visit_nested(node)
        self._lenient = outer

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.check_name(node, node.name)
        self._visit_nested(node)

    # Imports. The worker checks them again as they run, so code that may never run is let by.

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        if getattr(node, "is_lazy", False):
            self.error(node, "lazy imports are not allowed; write a plain import")
        for alias in node.names:
            bound = alias.asname or alias.name.partition(".")[0]
            module, attributes = alias.name, alias.name.split(".")[1:]
            if isinstance(node, ast.ImportFrom):
                module, attributes = "." * node.level + (node.module or ""), [alias.name]
            package = module.partition(".")[0]
            source = package if isinstance(node, ast.Import) and not alias.asname else module
            if self._lenient or self._is_usable(source):
                self.check_name(node, bound)
            elif package not in sys.stdlib_module_names:
                self.error(node, import_refusal(module))
            elif self.main or bound == "*" or bound in RESERVED:
                self.check_name(node, bound)
            else:
                self._unusable = self._unusable | {bound: import_refusal(module)}
            # An import reads attributes. They are a view's, unless the program chose the importer.
            for name in attributes:
                if self._exposed and (name == "*" or attribute_rule(name) != "free"):
                    self.error(node, f"exec cannot import {name}; import it outside the exec")
                if name.startswith("__") and attribute_rule(name) != "free":
                    self.error(node, attribute_refusal(name))

    visit_ImportFrom = visit_Import

    def _is_usable(self, module: str) -> bool:
        module = allowed.ALIASES.get(module, module)
        in_a_package = module.partition(".")[0] in allowed.PACKAGES
        return in_a_package or module in allowed.MODULES or module in self.modules

    # Branches

    def _visit_branches(self, certain: object, *uncertain: object) -> object:
        if self._lenient:  # A long chain of `elif` must not recurse.
            return [certain, *uncertain]
        self.visit(certain)
        self._lenient = True
        self.visit(*uncertain)
        self._lenient = False
        return None

    def visit_If(self, node: ast.If | ast.IfExp) -> object:
        match node.test:
            case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
                branches = (node.body, node.orelse) if self.main else (node.orelse, node.body)
                return self._visit_branches(*branches)
        return self._visit_branches(node.test, node.body, node.orelse)

    visit_IfExp = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> object:
        return self._visit_branches(*node.values)

    def visit_Try(self, node: ast.Try) -> object:
        """An import that is expected to fail does so, rather than bind what cannot be used."""
        if not node.handlers:
            return [node.body, node.finalbody]
        caught = [getattr(h.type, "elts", [h.type]) for h in node.handlers]
        names = {getattr(kind, "id", None) for kinds in caught for kind in kinds}
        only_imports = all(isinstance(s, ast.Import | ast.ImportFrom) for s in node.body)
        body = node.body
        if only_imports or names & {"ImportError", "ModuleNotFoundError"}:
            node.body = [part for statement in body for part in self._with_check(statement)]
        return self._visit_branches(None, body, node.handlers, node.orelse, node.finalbody)

    def _with_check(self, statement: ast.stmt) -> list[ast.stmt]:
        match statement:
            case ast.Import(aliases):
                wanted = [(alias.name,) for alias in aliases]
            case ast.ImportFrom(str(module), aliases, 0):
                wanted = [(module, *(alias.name for alias in aliases))]  # type: ignore[list-item]
            case _:
                return [statement]
        check = self.checks.call("require", statement, *(constant(n, statement) for n in wanted))
        return [ast.Expr(check, **location(statement)), statement]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        """A handler first raises again a driver's timeout, so that it cannot swallow one."""
        self.check_name(node, node.name)
        self.visit(node.type, node.body)
        node.body.insert(0, self.checks.checkpoint(node))

    # Attributes

    def visit_Attribute(self, node: ast.Attribute) -> object:
        owner, reading = node.value, isinstance(node.ctx, ast.Load)
        match node:
            # The everyday uses of __class__, which give no more than type() does.
            case ast.Attribute(ast.Name("self" | "other"), "__class__") if reading:
                return None
            case ast.Attribute(ast.Attribute(instance, "__class__"), "__name__") if reading:
                return instance
        rule = attribute_rule(node.attr)
        if rule == "refused" and not self._lenient:
            if not (reading and is_special(node.attr)):
                self.error(node, attribute_refusal(node.attr))
            self._unlisted.append(node)  # It may be a method that the source defines.
        if rule == "refused" or node.attr in allowed.SPECIAL_GUARDED:
            node.value = self.checks.call("checked", owner, owner)
        elif not reading or (rule == "checked" and node.attr not in FORMAT_METHODS):
            node.value = self.checks.guard(owner)
        elif rule == "checked":
            if not (isinstance(owner, ast.Constant) and isinstance(owner.value, str)):
                node.value = self.checks.call("format", owner, owner)
            elif not format_is_safe(owner.value):
                self.error(node, "this format string reads a private attribute; use an f-string")
        return owner

    # Patterns, which read attributes too

    def visit_Match(self, node: ast.Match) -> None:
        """`case C(x)` reads what `C.__match_args__` names, so PATTERNS hands over each such C."""
        parts = [part for case in node.cases for part in ast.walk(case.pattern)]
        for part in parts:
            for name in [part.attr] if isinstance(part, ast.Attribute) else _keywords(part):
                if attribute_rule(name) != "free":
                    self.error(part, f"a pattern cannot read {name}; test it in an if clause")
        self.visit(node.subject, node.cases)
        classes = [part for part in parts if isinstance(part, ast.MatchClass) and part.patterns]
        if not classes:
            return
        if self.checks.scope == "open":
            self.error(classes[0], "here a class pattern needs keywords, as in Point(x=x)")
        at, name = location(node.subject), self.checks.hide(f"match {node.lineno}")
        nothing = ast.arguments([], [], None, [], [], None, [])
        getters = [ast.Lambda(nothing, part.cls, **at) for part in classes]
        for index, part in enumerate(classes):
            part.cls = ast.Attribute(ast.Name(name, LOAD, **at), str(index), LOAD, **at)
        checker = self.checks.call("patterns", node, *getters)
        keep = ast.NamedExpr(ast.Name(name, STORE, **at), checker, **at)
        both = ast.Tuple([node.subject, keep], LOAD, **at)
        node.subject = ast.Subscript(both, ast.Constant(0, **at), LOAD, **at)

    def visit_MatchClass(self, node: ast.MatchClass) -> object:
        return [node.cls, node.patterns, node.kwd_patterns]

    def visit_MatchAs(self, node: ast.MatchAs | ast.MatchStar) -> object:
        self.check_name(node, node.name)
        return getattr(node, "pattern", None)

    visit_MatchStar = visit_MatchAs

    def visit_MatchMapping(self, node: ast.MatchMapping) -> object:
        self.check_name(node, node.rest)
        return [node.keys, node.patterns]


# Fields that hold operators, names and constants rather than code.
_LEAVES = {"op", "ctx", "names", "arg", "conversion", "is_async", "str", "type_comment"}

for _name, _kind in vars(ast).items():
    if _name in PLAIN_SYNTAX:
        _fields = () if _name in ("Constant", "MatchSingleton") else _kind._fields
        Restrictions._children[_kind] = tuple(
            field for field in _fields[::-1] if field not in _LEAVES
        )
    elif _name in NESTED_SYNTAX:
        Restrictions._visitors[_kind] = Restrictions._visit_nested
    elif f"visit_{_name}" in vars(Restrictions) or _name == "TryStar":
        Restrictions._visitors[_kind] = getattr(Restrictions, f"visit_{_name}")


def _keywords(pattern: ast.AST) -> list[str]:
    return pattern.kwd_attrs if isinstance(pattern, ast.MatchClass) else []
