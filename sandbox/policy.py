"""The language policy: a RestrictedPython transformer through which every program passes.

Stock RestrictedPython guards every attribute, subscript and loop. Here a program holds only
objects that it may freely index and iterate, so just attributes matter, and their names are known
before it runs. Each is free, refused, or sent through a check in `sandbox.inside.guards`.

What RestrictedPython's own fixes protect, and how each is kept:

    frames, code and generators (CVE-2023-37271)    its INSPECT_ATTRIBUTES are refused
    str.format (CVE-2023-41039, CVE-2026-76825)     fields are checked; there is no Formatter
    AttributeError.obj (CVE-2024-47532)             `obj` is checked
    except* (CVE-2025-22153)                        refused by the rule that is inherited
    guards shadowed by arguments or `import *`      guards are constants, and have no names
    lazy imports                                    refused

Code that may never run is refused only if it does, so each early refusal has a check behind it.
"""

import ast
import sys
import warnings
from _string import formatter_field_name_split, formatter_parser  # type: ignore[import-not-found]
from collections.abc import Callable, Container
from typing import Any, ClassVar, Literal, NoReturn, cast

from RestrictedPython.transformer import INSPECT_ATTRIBUTES, RestrictingNodeTransformer

from sandbox import allowed
from sandbox.model import Error

# Syntax that needs no rule. Anything that is neither here nor given a rule below is refused.
PLAIN_SYNTAX = """
    Module Expression Expr Assign AugAssign Delete Pass Return Raise Assert Global Nonlocal For
    While Break Continue With withitem AsyncFor AsyncWith Await Yield YieldFrom arguments keyword
    Starred BinOp UnaryOp Compare NamedExpr Subscript Slice List Tuple Set Dict Constant JoinedStr
    FormattedValue TemplateStr Interpolation comprehension match_case MatchValue MatchSingleton
    MatchSequence MatchOr
""".split()  # noqa: SIM905
# These need only that no check inside them uses a hidden variable, which Python would refuse.
NESTED_SYNTAX = """
    ListComp SetComp DictComp GeneratorExp TypeAlias TypeVar ParamSpec TypeVarTuple
""".split()  # noqa: SIM905

# The file names of untrusted code. Errors give lines in the first.
FILENAMES = ("<program>", "<driver>", "<loaded>")

FORMAT_METHODS = frozenset({"format", "format_map"})
CHECKED_ATTRIBUTES = FORMAT_METHODS | allowed.SPECIAL_GUARDED | {"ctypes", "obj", "register"}
_SPECIAL = allowed.SPECIAL_METHODS | allowed.SPECIAL_DATA
_RESERVED = {"__builtins__", "__build_class__", "__import__", "__loader__", "__spec__"}
RESERVED_NAME = "<reserved>"
"""What is read in a reserved name's place by code that may never run. Its use is refused."""

# Placeholders among a code object's constants, which the worker replaces with the real things.
# No source compiles to a tuple that holds a frozenset, so no program can spell one.
TYPE, OWN, GUARD, CHECKED, FORMAT, PATTERNS, CHECKPOINT, REQUIRE = (
    (frozenset([n]),) for n in range(8)
)


class PolicyError(Exception):
    """The program did something that the sandbox does not allow."""

    lineno: int | None = None


def attribute_rule(name: str) -> Literal["free", "checked", "refused"]:
    """How reading an attribute is treated. Every write is checked, unless it is refused."""
    if name in CHECKED_ATTRIBUTES:
        return "checked"
    if not name.startswith("_"):
        return "refused" if name in INSPECT_ATTRIBUTES else "free"
    if is_special(name):
        return "free" if name in _SPECIAL else "refused"
    return "free" if name in allowed.PUBLIC_PRIVATE else "checked"


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def attribute_refusal(name: str) -> str:
    if name != "__class__" and is_special(name):
        return (
            f"the special name {name} is not on the allowed list, since some such names lead to "
            "the interpreter's internals; use a plain name"
        )
    advice = "write type(x) instead" if name == "__class__" else "use public attributes"
    return f"the attribute {name} leads to the interpreter's internals; {advice}"


def import_refusal(module: str) -> str:
    advice = "use the allowed modules, such as math, re and collections"
    if module in ("glob", "pathlib", "shutil", "tempfile"):
        advice = _NO_FILES
    return f"the module {module} is not available; {advice}"


def withheld_refusal(name: str) -> str:
    return f"{name} is not available: {allowed.WITHHELD[name]}"


_WITHHELD_BUILTINS = {name: withheld_refusal(name) for name in allowed.WITHHELD}


def file_refusal(file: object) -> str:
    return f"{file!r} cannot be opened; {_NO_FILES}"


_NO_FILES = "programs have no files, so read sys.stdin and print"


def format_is_safe(template: str) -> bool:
    """Whether the fields of a `str.format` template read only free attributes."""
    try:
        for _, field, spec, _ in formatter_parser(template):
            for is_attribute, name in formatter_field_name_split(field or "")[1]:
                if is_attribute and attribute_rule(name) != "free":
                    return False
            if spec and "{" in spec and not format_is_safe(spec):
                return False
    except ValueError:  # Formatting stops at the same fault, having read only what passed here.
        pass
    return True


class Restrictions(RestrictingNodeTransformer):  # type: ignore[misc]
    """Checks one tree, and adds the run-time checks to it in place."""

    _visitors: ClassVar[dict[type, Callable[["Restrictions", Any], object]]] = {}
    _children: ClassVar[dict[type, tuple[str, ...]]] = {}

    def __init__(
        self, modules: Container[str], *, main: bool, exposed: bool = False, hold: bool = True
    ) -> None:
        """`exposed` says that the program can reach the dict which holds its top-level names.
        `hold` lets a check keep an object alive for a while, which `__del__` would notice."""
        self.modules = modules
        self.main = main
        self.guarded = False
        """Whether the tree holds any placeholder."""
        # Hidden variables are used only in scopes where the program cannot get at them.
        self._scope = "open" if exposed else "module"
        self._exposed = exposed
        self._hold = hold
        self._hidden: set[str] = set()
        self._lenient = False  # Whether the code that is being visited may never run.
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

    def _visit_in(self, scope: str, *nodes: Any) -> None:
        outer, self._scope = self._scope, scope
        self.visit(*nodes)
        self._scope = outer

    def _visit_nested(self, node: ast.AST) -> None:
        self._visit_in("open", *ast.iter_child_nodes(node))

    # Names

    def check_name(self, node: ast.AST, name: str | None) -> None:
        if name in _RESERVED:
            self.error(node, f"the name {name} is reserved; use import statements and plain names")
        self._bound.add(name)

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in _RESERVED:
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
        return [node.func, node.args, node.keywords]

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
        outer, self._hidden = self._hidden, set()
        lenient = self._lenient
        self._lenient |= self.main  # A script calls only some of its functions.
        self._visit_in("function", node.body)
        self._lenient = lenient
        if self._hidden:
            at = location(node.body[0])
            names: list[ast.expr] = [ast.Name(name, _STORE, **at) for name in sorted(self._hidden)]
            start = int(ast.get_docstring(node, clean=False) is not None)
            node.body.insert(start, ast.Assign(names, ast.Constant(None, **at), **at))
        self._hidden = outer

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
            elif self.main or bound == "*" or bound in _RESERVED:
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
        at = location(statement)
        arguments = [ast.Constant(cast(Any, names), **at) for names in wanted]
        return [ast.Expr(self.call(REQUIRE, statement, *arguments), **at), statement]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        """A handler first raises again a driver's timeout, so that it cannot swallow one."""
        self.check_name(node, node.name)
        self.visit(node.type, node.body)
        node.body.insert(0, ast.Expr(self.call(CHECKPOINT, node), **location(node)))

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
            node.value = self.call(CHECKED, owner, owner)
        elif not reading or (rule == "checked" and node.attr not in FORMAT_METHODS):
            node.value = self._guard(owner)
        elif rule == "checked":
            if not (isinstance(owner, ast.Constant) and isinstance(owner.value, str)):
                node.value = self.call(FORMAT, owner, owner)
            elif not format_is_safe(owner.value):
                self.error(node, "this format string reads a private attribute; use an f-string")
        return owner

    def _guard(self, owner: ast.expr) -> ast.expr:
        """`GUARD(x)`, with no call where `x` is an instance of a class of the program's own:

        h if (x is h or TYPE(h := x) in OWN) else GUARD(h, h := None)

        `h` is hidden, and holds the last object that passed.
        """
        if self._scope == "open" or not self._hold:
            return self.call(GUARD, owner, owner)
        at = location(owner)
        name = f"<{getattr(owner, 'id', '')}>"
        held, target = ast.Name(name, _LOAD, **at), ast.Name(name, _STORE, **at)
        kind = self.call(TYPE, owner, ast.NamedExpr(target, owner, **at))
        test: ast.expr = ast.Compare(kind, [ast.In()], [ast.Constant(cast(Any, OWN), **at)], **at)
        if self._scope == "function" and isinstance(owner, ast.Name):
            self._hidden.add(name)
            test = ast.BoolOp(ast.Or(), [ast.Compare(owner, [ast.Is()], [held], **at), test], **at)
        forget = ast.NamedExpr(target, ast.Constant(None, **at), **at)
        return ast.IfExp(test, held, self.call(GUARD, owner, held, forget), **at)

    def call(self, placeholder: Any, near: ast.AST, *arguments: ast.expr) -> ast.Call:
        self.guarded = True
        at = location(near)
        return ast.Call(ast.Constant(placeholder, **at), list(arguments), [], **at)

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
        if self._scope == "open":
            self.error(classes[0], "here a class pattern needs keywords, as in Point(x=x)")
        at, name = location(node.subject), f"<match {node.lineno}>"
        nothing = ast.arguments([], [], None, [], [], None, [])
        getters = [ast.Lambda(nothing, part.cls, **at) for part in classes]
        for index, part in enumerate(classes):
            part.cls = ast.Attribute(ast.Name(name, _LOAD, **at), str(index), _LOAD, **at)
        checker = self.call(PATTERNS, node, *getters)
        keep = ast.NamedExpr(ast.Name(name, _STORE, **at), checker, **at)
        both = ast.Tuple([node.subject, keep], _LOAD, **at)
        node.subject = ast.Subscript(both, ast.Constant(0, **at), _LOAD, **at)

    def visit_MatchClass(self, node: ast.MatchClass) -> object:
        return [node.cls, node.patterns, node.kwd_patterns]

    def visit_MatchAs(self, node: ast.MatchAs | ast.MatchStar) -> object:
        self.check_name(node, node.name)
        return getattr(node, "pattern", None)

    visit_MatchStar = visit_MatchAs

    def visit_MatchMapping(self, node: ast.MatchMapping) -> object:
        self.check_name(node, node.rest)
        return [node.keys, node.patterns]


_LOAD, _STORE = ast.Load(), ast.Store()
# Fields that hold operators, names and constants rather than code.
_LEAVES = {"op", "ops", "ctx", "names", "arg", "conversion", "is_async", "str", "type_comment"}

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


def location(node: Any) -> dict[str, Any]:
    return {"lineno": node.lineno, "col_offset": node.col_offset}


def _keywords(pattern: ast.AST) -> list[str]:
    return pattern.kwd_attrs if isinstance(pattern, ast.MatchClass) else []


def parse(source: str, filename: str, mode: str = "exec") -> Any:
    try:
        return compile(source.removeprefix("\ufeff"), filename, mode, ast.PyCF_ONLY_AST, True)
    except ValueError as error:  # A null byte, or a lone surrogate.
        raise SyntaxError(str(error)) from None
    except (RecursionError, MemoryError):
        raise SyntaxError(TOO_DEEP) from None


TOO_DEEP = "the source is too large or too deeply nested to compile"


def describe_refusal(error: SyntaxError | PolicyError) -> tuple[str, str, int | None]:
    if isinstance(error, SyntaxError):
        return type(error).__name__, error.msg, error.lineno or None
    return "PolicyError", str(error), error.lineno


def refusal(source: str) -> Error | None:
    """Parse, check and compile the source in this process, and throw the code away."""
    try:
        with warnings.catch_warnings(action="ignore"):
            Restrictions(allowed.MODULES, main=False).apply(parse(source, "<program>"))
            compile(source.removeprefix("\ufeff"), "<program>", "exec", dont_inherit=True)
    except (SyntaxError, PolicyError) as error:
        return Error(*describe_refusal(error))
    except (RecursionError, MemoryError):
        return Error("SyntaxError", TOO_DEEP)
    return None
