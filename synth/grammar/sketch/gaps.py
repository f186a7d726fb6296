"""Making a gap of each `...` in a function, with the variables that it needs."""

import ast
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count

from synth.grammar.checks import own_nodes
from synth.grammar.sketch import flow, variables
from synth.grammar.sketch.flow import Point, Statements
from synth.grammar.sketch.functions import FunctionReader
from synth.grammar.sketch.model import Function, Gap, SketchError, position_of
from synth.grammar.types import TYPES, Type, element_of, is_list
from synth.source import syntax

DEEPEST_GAP = 12
_SPARE_NAMES: dict[Type, Sequence[str]] = {
    "int": "ijkmtu",
    "float": "tufgh",
    "str": ["text", "piece"],
}
_SCOPES = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class GapMaker:
    """`used` has every name in the sketch, so that the new variables get others."""

    def __init__(self, own: FunctionReader, used: Collection[str]) -> None:
        self._own, self._used = own, set(used)
        self._spares: dict[str, Type] = {}
        self._fresh: dict[str, Type] = {}
        self._values: dict[ast.AST, ast.expr] = {}
        """What takes the place of each `...` that stands for a value."""

    def finish(self, spares: Mapping[Type, int] | None) -> tuple[Function, list[Gap]]:
        """Raises SketchError for a gap that cannot be filled."""
        hosts = {each: dots for each in self._own.places if (dots := flow.dots_in(each))}
        if hosts:
            self._require_annotations()
            self._add_spares(spares)
        opened = {host: self._open(host, dots) for host, dots in hosts.items()}

        def desugared(node: ast.AST) -> syntax.Replacement:
            if not isinstance(node, ast.stmt) or node not in opened:
                return self._values.get(node)
            lines: Statements = []
            for gap in opened[node]:
                starts = "\n".join(f"{name} = {start}" for name, start in gap.starts.items())
                lines += [*(_at(node, each) for each in syntax.parse(starts).body), gap.node]
            if not syntax.is_body(node):
                return [
                    *lines,
                    syntax.rewrite(node, lambda part: None if part is node else desugared(part)),
                ]
            value = self._values.get(node.value)
            return [*lines, _at(node, ast.Return(value))] if value else lines

        body = syntax.rewrite(self._own.body, desugared)
        own = {name: kind for name, kind in self._own.types.items() if name in self._own.locals}
        types = self._own.parameters | self._spares | own | self._fresh
        defaults = zip(
            reversed(self._own.parameters), reversed(self._own.node.args.defaults), strict=False
        )
        function = Function(
            self._own.name,
            self._own.node.lineno,
            self._own.parameters,
            {name: _start(kind) for name, kind in self._spares.items()},
            types,
            self._own.results,
            _shared_result(body),
            body,
            dict(defaults),
            is_simple=self._own.is_plain and not self._own.nonlocals,
        )
        return function, [self._completed(gap, function) for own in opened.values() for gap in own]

    def _require_annotations(self) -> None:
        node = self._own.node
        for each in (*node.args.posonlyargs, *node.args.args):
            if each.annotation is None and each.arg not in ("self", "cls"):
                raise missing_annotation(node, each)
        gives = any(variables.returned_values(self._own.body))
        yields = any(
            isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(self._own.body)
        )
        ends_open = any(syntax.is_body(one) and at.is_last for one, at in self._own.places.items())
        if yields or not (gives or ends_open or not self._own.results):
            problem = "is a generator" if yields else "returns nothing; end it with a `return`"
            raise SketchError(node, f"`{node.name}` has a `...`, but {problem}")

    @property
    def _involved(self) -> set[Type]:
        kinds = [*(self._own.types[name] for name in self._own.locals), *self._own.results]
        kinds += [self._own.around.get(name) for name in syntax.names(self._own.body)]
        kinds += [
            self._own.around[name]
            for name in self._own.around
            if name not in self._own.module.names
        ]
        kinds += [
            type(each.value).__name__
            for each in syntax.walk(self._own.body)
            if isinstance(each, ast.Constant) and type(each.value) is float
        ]
        known = {kind for kind in kinds if kind in TYPES}
        return {"int", *map(str, known), *filter(None, map(element_of, known))}

    def _add_spares(self, spares: Mapping[Type, int] | None) -> None:
        if spares is None:
            floats, texts = "float" in self._involved, "str" in self._involved
            spares = {"float": 2 * floats, "int": 2 - floats, "str": texts}
        for kind in Counter(spares).elements():
            self._spares[self._new_name(*_SPARE_NAMES.get(kind, ["spare"]))] = kind

    def _new_name(self, *wanted: str) -> str:
        names = chain(wanted, (f"{wanted[0]}{number}" for number in count(2)))
        name = next(name for name in names if name not in self._used)
        self._used.add(name)
        return name

    def _open(self, host: ast.stmt, dots: list[ast.expr]) -> list[Gap]:
        place = self._own.places[host]
        if place.depth > DEEPEST_GAP:
            raise SketchError(host, f"`...` lies more than {DEEPEST_GAP} blocks deep")
        known = {
            name: kind for name, kind in self._own.visible(host).items() if kind and name != "_"
        }
        own = {name: kind for name, kind in known.items() if kind in TYPES}
        scope = {name: kind for name, kind in own.items() if not self._is_global(name)}
        gaps = []
        for each in dots:
            held = self._holders(host, each, place)
            is_whole = isinstance(host, ast.Expr | ast.Return) and host.value is each
            free = [
                name
                for name in scope
                if is_whole and name in self._own.locals | self._own.nonlocals
            ]
            gaps.append(
                Gap(
                    self._own.name,
                    _at(host, ast.Expr(ast.Constant(...))),
                    position_of(each),
                    types=known | self._spares | held,
                    scope=scope | self._spares | held,
                    assignable=tuple(dict.fromkeys([*held, *free, *self._spares])),
                    results=self._own.results,
                    result="",
                    value=", ".join(held),
                    host=host,
                    starts={name: _start(kind) for name, kind in held.items() if name not in scope},
                    may_return=is_whole,
                    depth=place.depth,
                    in_loop=place.in_loop,
                )
            )
            if held:
                self._values[each] = syntax.expression(gaps[-1].value)
                self._own.declared |= held
                self._own.infer(self._values)
        return gaps

    def _is_global(self, name: str) -> bool:
        return name not in self._own.locals and name in self._own.module.constants

    def _holders(self, host: ast.stmt, dots: ast.expr, place: Point) -> dict[str, Type]:
        """The variables in which the rows leave the value that the `...` stands for."""
        match host:
            case ast.Expr(value) if value is dots and not (place.is_last and self._own.results):
                return {}
            case ast.Expr(value) | ast.Return(value) if value is dots:
                if not self._own.results or not all(kind in TYPES for kind in self._own.results):
                    raise missing_result(self._own.node)
                return self._new_variables("result", list(map(str, self._own.results)))
            case ast.Assign([ast.Name() | ast.Tuple() as target], value) if value is dots:
                parts = target.elts if isinstance(target, ast.Tuple) else [target]
                names = [each.id for each in parts if isinstance(each, ast.Name)]
                if len(names) == len(parts) > 0:
                    return {name: self._variable_type(name, host) for name in names}
        self._require_plain_place(host, dots)
        name = self._new_name("test" if _is_test(host, dots) else "value")
        kind = "bool" if _is_test(host, dots) else self._value_type(host, dots, name)
        self._fresh[name] = kind
        return {name: kind}

    def _new_variables(self, stem: str, kinds: list[Type]) -> dict[str, Type]:
        made = {self._new_name(stem): kind for kind in kinds}
        self._fresh |= made
        return made

    def _variable_type(self, name: str, host: ast.stmt) -> Type:
        if self._own.types.get(name) is None and name not in self._own.declared:
            context = self._own.body, self._own.types, self._own.results, self._involved
            if len(kinds := variables.possible_types(name, *context)) == 1:
                return kinds[0]
        if (kind := self._own.types.get(name)) not in TYPES:
            hint = f"write such as `{name}: int = ...`, {_KNOWN_TYPES}"
            raise SketchError(host, f"the type of `{name}` is not clear; {hint}")
        return str(kind)

    def _value_type(self, host: ast.stmt, dots: ast.expr, name: str) -> Type:
        """That which the rest of its statement allows."""
        alone = syntax.replaced([host], dots, syntax.name(name))
        kinds = variables.possible_types(
            name, alone, self._own.types, self._own.results, self._involved
        )
        if len(kinds) != 1:
            hint = "write such as `value: int = ...` above this line, and use `value` here"
            raise SketchError(dots, f"the type of this `...` is not clear; {hint}")
        return kinds[0]

    def _require_plain_place(self, host: ast.stmt, dots: ast.expr) -> None:
        """The rows go above the statement, so it has to work out the `...` there, and once."""
        inner = (node for node in syntax.walk(flow.header(host)) if isinstance(node, _SCOPES))
        is_elif = any(
            other.orelse == [host] and other.col_offset == host.col_offset
            for other in self._own.places
            if isinstance(other, ast.If)
        )
        if is_elif or isinstance(host, ast.While) or dots in syntax.walk(inner):
            raise SketchError(
                dots,
                "`...` cannot stand in the test of a `while` or an `elif`, a comprehension or a "
                "lambda; call a function of your own there, whose body is `...`",
            )

    def _completed(self, gap: Gap, function: Function) -> Gap:
        others = {*self._own.module.names, *self._own.around, *function.types} - gap.types.keys()
        if self._own.module.leaves_math_free and "math" not in self._own.locals:
            others.discard("math")
        result = gap.value if gap.may_return and gap.value else function.result
        reads = syntax.names_read(syntax.parse(result).body)
        return replace(gap, result="" if reads & others else result, reserved=frozenset(others))


_KNOWN_TYPES = "with int, float, bool, str or a list of one of those"


def missing_annotation(function: ast.FunctionDef, parameter: ast.arg) -> SketchError:
    example = f"such as `{parameter.arg}: int` or `{parameter.arg}: list[int]`, {_KNOWN_TYPES}"
    return SketchError(
        parameter, f"the parameter `{parameter.arg}` of `{function.name}` needs a type, {example}"
    )


def missing_result(function: ast.FunctionDef) -> SketchError:
    example = f"such as `-> int`, {_KNOWN_TYPES}, or a tuple of them"
    return SketchError(function, f"`{function.name}` needs the type of its result, {example}")


def _at(place: ast.AST, node: syntax.Node) -> syntax.Node:
    return ast.copy_location(node, place)


def _is_test(host: ast.stmt, dots: ast.expr) -> bool:
    tests = [host.test] if isinstance(host, ast.If) else []
    tests += [node.test for node in syntax.walk(flow.header(host)) if isinstance(node, ast.IfExp)]
    for test in tests:
        tests += test.values if isinstance(test, ast.BoolOp) else []
        tests += [test.operand] if isinstance(test, ast.UnaryOp) else []
    return dots in tests


def _start(kind: Type) -> str:
    starts: Mapping[Type, str] = {"int": "0", "float": "0.0", "bool": "False", "str": "''"}
    return "[]" if is_list(kind) else starts[kind]


def _shared_result(body: Statements) -> str:
    returns = [node for node in flow.own_statements(body) if isinstance(node, ast.Return)]
    texts = {ast.unparse(node.value) if node.value else "" for node in returns}
    return texts.pop() if len(texts) == 1 else ""
