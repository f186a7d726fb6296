"""From a sketch's text to its functions and gaps, or to the line of its first mistake."""

import ast
import builtins
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

import sandbox
from synth.grammar.checks import own_nodes
from synth.grammar.inference import Scope
from synth.grammar.sketch import flow
from synth.grammar.sketch.functions import FunctionReader
from synth.grammar.sketch.gaps import GapMaker, missing_annotation, missing_result
from synth.grammar.sketch.model import Function, Gap, SketchError
from synth.grammar.sketch.module import Module
from synth.grammar.typecheck import sure_errors
from synth.grammar.types import TYPES, Type, Types, element_of
from synth.source import syntax
from synth.source.cutting import global_reads
from synth.source.script import parse_script, without_demo
from synth.support.errors import InputError

MAX_CHARACTERS = 50_000
MAX_GAPS = 24


class Parts(NamedTuple):
    runnable: str
    functions: dict[str, Function]
    gaps: tuple[Gap, ...]
    constants: dict[str, object]
    globals: dict[str, Type]
    defaults: dict[str, object]


def read_sketch(
    source: str, entry: str, spares: Mapping[Type, int] | None, *, typed: bool
) -> Parts:
    if len(source) > MAX_CHARACTERS:
        raise InputError(f"a sketch may have {MAX_CHARACTERS:,} characters, not {len(source):,}")
    whole = parse_script(source, checked=True)
    _check_top_level(whole)
    defined = {each.name: each for each in whole.body if isinstance(each, ast.FunctionDef)}
    if entry not in defined:
        others = f"; it has {', '.join(defined)}. Rename the one that takes the inputs"
        raise InputError(f"it defines no function `{entry}`{others if defined else ''}")
    usable = [name for name, node in defined.items() if _may_serve(node)]
    runnable = without_demo(source, entry, [*usable, *Module(whole).constants])
    tree = syntax.parse(runnable)
    if refusal := sandbox.check(runnable):
        raise InputError(f"line {refusal.line or 1}: the sandbox refuses it: {refusal.message}")
    module = Module(tree)
    _check_names(tree, module)
    _check_calls(tree, module)

    used = syntax.names([whole]) | syntax.names_bound([whole])
    tops = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    known = module.constant_types()
    for name in sorted(tops.keys() & module.settled, key=lambda name: tops[name].lineno):
        known[name] = FunctionReader(tops[name], name, module, known).signature
    read = []
    for reading in _readings(tree.body, "", module, known):
        if typed:
            _check_types(reading, known, tree)
        read.append(GapMaker(reading, used).finish(spares))
    gaps = sorted((gap for _, own in read for gap in own), key=lambda gap: gap.position)
    functions = {function.name: function for function, _ in read}
    _check_entry(tops[entry], functions[entry])
    _check_results(tree, tops, functions)
    if not gaps:
        raise InputError("it has no `...`; write one in a function, where code is to be found")
    reached = syntax.names_bound([syntax.parse(without_demo(source, entry))])
    if reached.isdisjoint(gap.function.partition(".")[0] for gap in gaps):
        raise SketchError(
            gaps[0].node,
            f"`{entry}` never calls `{gaps[0].function}`, so this `...` would change nothing",
        )
    if len(gaps) > MAX_GAPS:
        raise InputError(f"line {gaps[MAX_GAPS].line}: a sketch may have only {MAX_GAPS} `...`")
    constants = {name: module.constants[name] for name in module.constant_types()}
    defaults = module.folded(functions[entry].defaults)
    return Parts(runnable, functions, tuple(gaps), constants, known, defaults)


def _may_serve(function: ast.FunctionDef) -> bool:
    """Whether a gap might call it, or it has a gap."""
    parameters = [*function.args.posonlyargs, *function.args.args]
    is_typed = all(each.annotation for each in parameters) and bool(parameters)
    return is_typed or flow.has_gaps(function)


def _readings(
    body: list[ast.stmt], prefix: str, module: Module, around: Scope
) -> Iterator[FunctionReader]:
    """Those that these statements define, and those inside them."""
    seen: set[str] = set()
    for node in flow.own_statements(body):
        if isinstance(node, ast.ClassDef):
            yield from _readings(node.body, f"{prefix}{node.name}.", module, around)
        elif isinstance(node, ast.AsyncFunctionDef):
            raise SketchError(node, "a sketch cannot have an `async def`")
        elif isinstance(node, ast.FunctionDef):
            if node.name in seen and not node.decorator_list:
                raise SketchError(node, f"`{node.name}` is defined twice")
            seen.add(node.name)
            reading = FunctionReader(node, prefix + node.name, module, around)
            yield reading
            for inner in reading.places:
                if isinstance(inner, syntax.Definition):
                    visible = dict.fromkeys(reading.locals) | reading.visible(inner)
                    visible[inner.name] = reading.types.get(inner.name)
                    yield from _readings([inner], f"{reading.name}.", module, visible)


def _check_types(reading: FunctionReader, known: Scope, tree: ast.Module) -> None:
    imports = (each for each in tree.body if isinstance(each, ast.ImportFrom))
    outside: Types = dict.fromkeys(syntax.names_bound(imports) - reading.locals)  # as numpy's `abs`
    outside |= {name: kind for name, kind in reading.around.items() if kind == known.get(name)}
    for statement, error in sure_errors(reading.body, reading.parameters, outside):
        hints = (
            getattr(node, "annotation", getattr(node, "returns", None)) for node in ast.walk(tree)
        )
        is_bare = any(isinstance(each, ast.Name) and each.id.lower() == "list" for each in hints)
        raise SketchError(statement, f"{error}{'; a bare `list` holds integers' * is_bare}")


def _check_entry(node: ast.FunctionDef, function: Function) -> None:
    for each in (*node.args.posonlyargs, *node.args.args):
        if (kind := function.parameters[each.arg]) not in TYPES and element_of(kind) not in TYPES:
            raise missing_annotation(node, each)
    if node.args.vararg or not all(node.args.kw_defaults):
        raise SketchError(node, f"`{node.name}` must take each input as a plain parameter")
    if not all(kind in TYPES for kind in function.results):
        raise missing_result(node)


def _check_results(
    tree: ast.Module, nodes: Mapping[str, ast.FunctionDef], functions: Mapping[str, Function]
) -> None:
    """Without an annotation, `def f(x: int): ...` returns nothing. Does a caller expect more?"""
    alone = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node not in alone)
    for name in sorted({ast.unparse(call.func) for call in calls} & nodes.keys()):
        if flow.has_gaps(nodes[name]) and not (nodes[name].returns or functions[name].results):
            raise missing_result(nodes[name])


def _check_top_level(tree: ast.Module) -> None:
    for statement in tree.body:
        match statement:
            case ast.Expr(value) | ast.Assign(value=value) | ast.AnnAssign(value=value):
                if value and flow.is_dots(value):
                    raise SketchError(statement, "`...` must stand inside a function")


def _check_names(tree: ast.Module, module: Module) -> None:
    if "*" in module.names:
        return
    known = {*module.names, *dir(builtins)}
    for statement in tree.body:
        wrong = global_reads(statement) - known
        uses = [node for node in ast.walk(statement) if type(node) is ast.Name and node.id in wrong]
        if uses:
            first = min(uses, key=lambda node: node.lineno)
            near = get_close_matches(first.id, sorted(known | syntax.names_bound([statement])), n=1)
            hint = f"; did you mean `{near[0]}`?" if near else ""
            hint = "; add `import math`" if first.id == "math" else hint
            raise SketchError(first, f"unknown name `{first.id}`{hint}")


def _check_calls(tree: ast.Module, module: Module) -> None:
    """Each call of one of the sketch's functions has as many arguments as that takes."""
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    takes = {
        each.name: each.args
        for each in functions
        if each.name in module.settled and not (each.decorator_list or each.args.vararg)
    }
    for function in functions:
        hidden = syntax.names_bound([function.args, *function.body])
        for call in own_nodes(function.body):
            match call:
                case ast.Call(ast.Name(name), given, []) if name in takes.keys() - hidden:
                    most = len(takes[name].posonlyargs) + len(takes[name].args)
                    is_spread = any(isinstance(each, ast.Starred) for each in given)
                    if not (is_spread or most - len(takes[name].defaults) <= len(given) <= most):
                        wanted = f"{most} argument{'s' * (most != 1)}"
                        raise SketchError(call, f"`{name}` takes {wanted}, not {len(given)}")
