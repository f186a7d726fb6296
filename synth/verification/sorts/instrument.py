"""Adding calls to a sort's source, through which the driver counts and watches it.

A step is one turn of a loop or one call of a function. Budgets count steps, so that a verdict
does not depend on how fast or how busy the machine is.
"""

import ast
import copy
from collections.abc import Iterator

from synth.source.cutting import needed
from synth.source.syntax import bound_by, called, parse
from synth.verification.sorts.arguments import imports_for
from synth.verification.sorts.inside.loaded import ADOPT, KEY, RECORDS, SORT, STEP, WATCH
from synth.verification.unparsing import Unparsed, imported_modules, unparse_with

# With only these imported, a program's future depends on its variables alone.
PREDICTABLE = {"bisect", "collections", "copy", "heapq", "math", "operator", "sys", "typing"}


def instrument(
    module: ast.Module,
    call: str,
    key: str | None,
    records: str | None,
    *,
    watch: bool,
    count_writes: bool,
) -> Unparsed:
    """The module with steps counted, and with the call wrapped as a function of `a`.

    `records` is an expression for the functions that make and read one.
    """
    tree: ast.AST = copy.deepcopy(module)
    if watch:
        tree = _Watcher(module).visit(tree)
    if count_writes:
        tree = _Adopter().visit(tree)
    added = [
        f"def {head}: {'; '.join([*imports_for(str(body)), f'return {body}'])}"
        for head, body in ((f"{SORT}(a)", call), (f"{KEY}()", key), (f"{RECORDS}()", records))
    ]
    return unparse_with(_Counter().visit(tree), "\n".join(added))


def can_be_watched(module: ast.Module) -> bool:
    """Whether all of the program's state is in variables that its loops can see."""
    for node in ast.walk(module):
        match node:
            case ast.Nonlocal() | ast.Attribute(ctx=ast.Store()):
                return False
            case ast.ClassDef(body=body):
                if any(isinstance(member, ast.Assign | ast.AnnAssign) for member in body):
                    return False
            case ast.arguments(defaults=defaults, kw_defaults=more):
                if not all(
                    isinstance(d, ast.Constant | ast.UnaryOp | None) for d in defaults + more
                ):
                    return False
    return imported_modules(module) <= PREDICTABLE


def _statement(text: str, beside: ast.stmt) -> ast.stmt:
    return ast.copy_location(parse(text).body[0], beside)


class _Counter(ast.NodeTransformer):
    def _count(self, node: ast.For | ast.While | ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, _statement(f"{STEP}()", node))
        return node

    visit_For = visit_While = visit_FunctionDef = _count

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, ast.Call(ast.Name(STEP), [], []))
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        paces_animation = called(node) == "sleep"
        return _statement("pass", node) if paces_animation else self.generic_visit(node)


class _Adopter(ast.NodeTransformer):
    """Hands each new list to the driver, which counts what is written into it."""

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        match node:
            case (
                ast.List(ctx=ast.Load())
                | ast.ListComp()
                | ast.Subscript(slice=ast.Slice(), ctx=ast.Load())
                | ast.Call(ast.Name("list" | "sorted"))
            ):
                return ast.Call(ast.Name(ADOPT), [node], [])
        return node


class _Watcher(ast.NodeTransformer):
    """Shows the driver, on each turn of a `while`, every variable that can steer the loop."""

    def __init__(self, module: ast.Module) -> None:
        nodes = list(ast.walk(module))
        self.functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
        variables = (bound_by(node) for node in nodes if isinstance(node, ast.Name | ast.arg))
        self.variables = set(variables) - {"self"}

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        if any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node)):
            return [node]
        names = set(_steering(node))
        callees = needed(names, self.functions, gives=lambda f: [f.name], reads=_steering)
        names.update(*map(_steering, callees))
        # Lambdas, because a variable may not be bound yet.
        readers = ", ".join(f"lambda: {name}" for name in sorted(names & self.variables))
        watcher = f"{WATCH}{node.lineno}"
        self.generic_visit(node)
        node.body.insert(0, _statement(f"{watcher}({readers})", node))
        return [_statement(f"{watcher} = {WATCH}({node.lineno})", node), node]


def _steering(node: ast.AST) -> Iterator[str]:
    """The names that are read. A counter that is only added to, or a list that is only appended
    to, cannot end a loop."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Call(ast.Attribute(ast.Name(), "append" | "extend")):
            children.remove(node.func)
        case ast.Name(name, ast.Load()) | ast.Attribute(attr=name):
            yield name
    for child in children:
        yield from _steering(child)
