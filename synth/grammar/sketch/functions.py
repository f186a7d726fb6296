"""Reading one function of a sketch: its variables and their types."""

import ast
from collections.abc import Iterator, Mapping

from synth.grammar.checks import own_nodes
from synth.grammar.inference import Scope
from synth.grammar.sketch import flow, variables
from synth.grammar.sketch.flow import Statements
from synth.grammar.sketch.module import Module
from synth.grammar.types import Type, Types, function_type
from synth.source import syntax


class FunctionReader:
    """`around` has the types of the names that the function sees outside itself."""

    def __init__(self, node: ast.FunctionDef, name: str, module: Module, around: Scope) -> None:
        self.node, self.name, self.module = node, name, module
        own = own_nodes(node.body)
        self.nonlocals = {n for each in own if type(each) is ast.Nonlocal for n in each.names}
        outside = {n for each in own if type(each) is ast.Global for n in each.names}
        self.parameters = {
            each.arg: module.type_named(each.annotation)
            for each in (*node.args.posonlyargs, *node.args.args)
        }
        self._others = {
            each.arg: module.type_named(each.annotation) if each in node.args.kwonlyargs else None
            for each in (*node.args.kwonlyargs, node.args.vararg, node.args.kwarg)
            if each
        }
        self.is_plain = not (self._others or outside or node.decorator_list) and not any(
            isinstance(each, ast.Yield | ast.YieldFrom) for each in own
        )
        self.locals = {*self.parameters, *self._others, *_assigned(own)} - self.nonlocals - outside
        self.around = {
            name: kind for name, kind in around.items() if name not in self.locals | outside
        }
        self.declared: Types = {
            each.target.id: module.type_named(each.annotation)
            for each in own
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
        }
        self.declared |= {
            each.name: FunctionReader(each, each.name, module, {}).signature
            for each in own
            if isinstance(each, ast.FunctionDef)
        }
        body = node.body[ast.get_docstring(node) is not None :]
        hidden = syntax.names_bound([node]) | around.keys()
        self.body = module.with_math_spelled_out(_without_hints(body), hidden)
        self.results = module.annotated(node.returns) if node.returns else (None,)
        self.infer()
        if flow.has_gaps(node) and (shown := self._typed_by_result()):
            self.declared |= shown
            self.infer()
        if not node.returns:
            self.results = variables.result_types(self.body, self.types)
        self.places = flow.places(self.body, frozenset([*self.parameters, *self._others]))

    def _typed_by_result(self) -> Types:
        """A gap could not use `score = mean(a)`, were it not returned from a `-> float`."""
        return {
            value.id: kind
            for values in variables.returned_values(self.body)
            if len(values) == len(self.results)
            for value, kind in zip(values, self.results, strict=True)
            if kind and isinstance(value, ast.Name) and self.types.get(value.id, "") is None
        }

    @property
    def signature(self) -> Type:
        return function_type(tuple(self.parameters.values()), self.results)

    def visible(self, statement: ast.stmt) -> Types:
        """The sketch's own names that are surely bound just before one of its statements."""
        bound = self.places[statement].bound
        own = {name: kind for name, kind in self.types.items() if name in bound}
        return self.around | own

    def infer(self, values: Mapping[ast.AST, ast.expr] = {}) -> None:
        """Again, once more is `declared`, or `values` stand in the place of some `...`."""
        shared = self.around | self.declared | self.parameters | self._others
        types = variables.variable_types(
            syntax.rewrite(self.body, values.get), shared, self.results
        )
        self.types: Types = {name: types.get(name) for name in sorted(self.locals)} | types


def _assigned(nodes: list[ast.AST]) -> Iterator[str]:
    """Not the variables of comprehensions, which are their own."""
    inner = set(syntax.walk(node.target for node in nodes if isinstance(node, ast.comprehension)))
    return filter(None, (syntax.bound_by(node) for node in nodes if node not in inner))


def _without_hints(body: Statements) -> Statements:
    def plain(node: ast.AST) -> syntax.Replacement:
        if isinstance(node, ast.AnnAssign):
            return (
                ast.copy_location(ast.Assign([node.target], node.value), node) if node.value else []
            )
        return node if isinstance(node, syntax.Definition) else None

    return syntax.rewrite(body, plain)
