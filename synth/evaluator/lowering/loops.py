"""Lowering what goes through several values: loops, comprehensions, `range`, `zip` and the like."""

import ast
from abc import ABC
from collections.abc import Callable, Mapping

from synth.evaluator.lowering.assembly import NOTHING, ZERO, Label, Term, Word, kind_of
from synth.evaluator.lowering.expressions import (
    Expressions,
    Pending,
    Value,
    call,
    pending,
    unsupported,
)
from synth.evaluator.machine import ops
from synth.evaluator.patterns import is_plain
from synth.grammar.inference import as_generator, item_of, scope_inside
from synth.grammar.types import Type, element_of, list_of
from synth.source import syntax

Item = Value | list["Item"]
Advance = Callable[[Label], Item]
"""Writes the code that gets the next item, or goes to the label if there is none."""
Comprehension = ast.ListComp | ast.GeneratorExp


class Loops(Expressions, ABC):
    def loop(
        self,
        target: ast.expr,
        items: ast.expr,
        body: Callable[[Label], None],
        own: Mapping[str, Value | None],
    ) -> None:
        """`body` is told where the next turn starts. The names in `own` hide others inside it."""
        code, top, test, done = self.code, Label(), Label(), Label()
        with self.bound(**own):
            variable = self.variable(target) if isinstance(target, ast.Name) else None

        def turn() -> None:
            code.bind(top)
            body(test)
            code.bind(test)

        match _unreversed(items):
            case ast.Call(ast.Name("range"), [_, *_] as bounds, []) if (
                len(bounds) <= 3 and variable and variable.type == "int"
            ):
                start = self.term(bounds[0]) if len(bounds) > 1 else NOTHING
                stop = self.term(bounds[len(bounds) > 1])
                stride = self.snapshot(bounds[2]) if len(bounds) == 3 else self.constant(1)
                counter = code.private(2)
                code.emit(ops.FOR_START, start, stop, target=test, dest=counter, extra=stride)
                with self.bound(**own):
                    turn()
                state = Term(counter), Term(counter.following())
                code.emit(ops.FOR_NEXT, *state, target=top, dest=variable.register, extra=stride)
            case _:
                advance = self._iterate(items, variable)
                code.jump(test)
                with self.bound(**own):
                    turn()
                    self.unpack(target, advance(done))
                code.jump(top)
                code.bind(done)

    def _iterate(self, items: ast.expr, variable: Value | None = None) -> Advance:
        match items:
            case ast.Call(ast.Name("zip"), [_, *_] as inners, []):
                each = [self._iterate(inner) for inner in inners]
                return lambda done: [advance(done) for advance in each]
            case ast.Call(ast.Name("enumerate"), [inner, *first], []) if len(first) < 2:
                advance, one = self._iterate(inner), self.constant(1)
                start = self.register(first[0]) if first else ZERO
                count = self.store(Pending(ops.ADD, Term(start, one, -1)))
                more = Pending(ops.ADD, Term(count, one))
                return lambda done: [Value(self.store(more, count), "int"), advance(done)]
            case ast.Call(ast.Name("map"), [ast.Name(function), inner], []):
                return self._mapped(function, self._iterate(inner), items)
            case ast.Call(ast.Name("reversed"), [inner], []):
                return self._through(self.indexed(inner), -1, variable)
            case ast.GeneratorExp():  # It would run bit by bit, between the turns of the loop.
                raise unsupported(items)
        return self._through(self.indexed(items), 1, variable)

    def _through(self, sequence: Value, stride: int, variable: Value | None) -> Advance:
        kind, element = kind_of(sequence.type), str(element_of(sequence.type))
        register = self.apply(ops.MOVE, sequence.register)  # Its name may be given to another.
        step = self.constant(stride)
        first = Term(self.apply(ops.LENGTH, register, when=kind), step) if stride < 0 else NOTHING
        counter = self.store(Pending(ops.ADD, first))
        item = (
            variable
            if variable and variable.type == element
            else Value(self.code.private(), element)
        )

        def advance(done: Label) -> Item:
            x, y, dest = Term(counter), Term(step), item.register
            self.code.emit(ops.NEXT, x, y, when=kind, target=done, dest=dest, extra=register)
            return item

        return advance

    def _mapped(self, function: str, inner: Advance, node: ast.expr) -> Advance:
        def advance(done: Label) -> Item:
            if not isinstance(item := inner(done), Value):
                raise unsupported(node)
            self.code.emit(ops.TURN)
            with self.bound(ITEM=item):
                return self.value(call(function, syntax.name("ITEM")))

        return advance

    # Assigning

    def variable(self, target: ast.Name) -> Value:
        if target.id == self.registers.shown:
            raise unsupported(target, " being given another list")
        return Value(self.variables[target.id], self.type_of(target))

    def snapshot(self, node: ast.expr) -> Word:
        """A register that keeps an integer, whatever is assigned afterwards."""
        register = self.register(node)
        return register if syntax.integer(node) is not None else self.apply(ops.MOVE, register)

    def unpack(self, target: ast.expr, item: Item) -> None:
        match target, item:
            case ast.Name() as name, Value() as value:
                if (variable := self.variable(name)) != value:
                    self.store(self.convert(value, variable.type), variable.register)
            case ast.Subscript(sequence, index), Value() as value:
                into = self.mutable(sequence)
                self.write(into, self.term(index), self.convert(value, str(element_of(into.type))))
            case ast.Tuple(targets), list(items) if len(targets) == len(items):
                for each, own in zip(targets, items, strict=True):
                    self.unpack(each, own)
            case _:
                raise unsupported(target)

    def write(self, into: Value, index: Term, cell: Pending) -> None:
        term = cell.x if cell.op == ops.MOVE else Term(self.store(cell))
        self.code.emit(ops.STORE, index, term, when=kind_of(into.type), extra=into.register)

    # Comprehensions, and lists of what a loop would give

    def comprehend(self, loops: list[ast.comprehension], innermost: Callable[[], None]) -> None:
        if not loops:
            return innermost()
        loop, *rest = loops
        if loop.is_async or not isinstance(loop.target, ast.Name | ast.Tuple):
            raise unsupported(loop.target)
        types = scope_inside([loop], self.types)
        own: dict[str, Value | None] = dict.fromkeys(syntax.names_bound(one.target for one in rest))
        for name in sorted(syntax.names_bound([loop.target])):
            if (item := types[name]) is None:
                raise unsupported(loop.iter)
            own[name] = Value(self.code.private(), item)

        def body(next_turn: Label) -> None:
            for test in loop.ifs:
                self.branch(test, next_turn, when=False)
            self.comprehend(rest, innermost)

        return self.loop(loop.target, loop.iter, body, own)

    def append_all(self, into: Value, node: Comprehension) -> None:
        self.comprehend(node.generators, lambda: self.insert(into, node.elt))

    def _collect(self, node: Comprehension, wanted: Type) -> Word:
        made = Value(self.apply(ops.NEW_LIST), wanted)
        self.append_all(made, node)
        return made.register

    def indexed(self, node: ast.expr) -> Value:
        """A text or a list, which may stand for a range or a tuple."""
        match node:
            case ast.Call(ast.Name("range"), [_, *_] as bounds, []) if len(bounds) <= 3:
                start, stop, *stride = [ZERO] * (len(bounds) == 1) + [*map(self.register, bounds)]
                made = self.apply(ops.RANGE, start, stop, *stride or [self.constant(1)])
                return Value(made, "list[int]")
            case ast.Tuple(elements):
                return self.value(ast.List(elements))
            case ast.Call(ast.Attribute(ast.Name("dict"), "fromkeys"), [inner], []):
                return self._unique(inner)
        return self.sequence(node)

    def items(self, node: ast.expr, *, own: bool = False, any_order: bool = False) -> Value:
        """A list of all that it gives. With `own`, no other name has that list."""
        match as_generator(node):
            case ast.GeneratorExp() as generator:
                item = item_of(generator, self.types)
                if not isinstance(item, str) or (made := list_of(item)) is None:
                    raise unsupported(node)
                return Value(self._collect(generator, made), made)
            case ast.Call(ast.Name("set"), [inner], []) if any_order:
                return self._unique(inner)
            case ast.Call(ast.Name("reversed"), [inner], []):
                return self._copy(self._listed(self.indexed(inner)), -1)
        sequence = self.indexed(node)
        return self._copy(sequence, 1) if own and sequence.type != "str" else self._listed(sequence)

    def _listed(self, sequence: Value) -> Value:
        if sequence.type != "str":
            return sequence
        return Value(self.apply(ops.CHARACTERS, sequence.register), "list[str]")

    def _copy(self, items: Value, stride: int) -> Value:
        bounds = map(self.constant, (None, None, stride))
        copy = pending(ops.SLICE, items.register, *bounds, when=kind_of(items.type))
        return Value(self.store(copy), items.type)

    def _unique(self, node: ast.expr) -> Value:
        register, own = self.items(node)
        return Value(self.apply(ops.UNIQUE, register, when=kind_of(own)), own)

    def _contains(self, container: ast.expr, element: ast.expr) -> Word:
        sought = self.value(element)
        match container:
            case ast.Set(elements):
                within = self.value(ast.List(elements))
            case ast.Call(ast.Name("set")):
                within = self.items(container, any_order=True)
            case _:
                within = self.indexed(container)
        with self.bound(VALUE=sought):
            wanted = self.register(syntax.name("VALUE"), str(element_of(within.type)))
        return self.apply(ops.FIND, within.register, wanted, ZERO, when=kind_of(within.type))


def _unreversed(items: ast.expr) -> ast.expr:
    """`reversed(range(a, b))` as one range."""
    match items:
        case ast.Call(ast.Name("reversed"), [ast.Call(ast.Name("range"), bounds, [])], []) if (
            1 <= len(bounds) <= 2 and all(map(is_plain, bounds))
        ):
            start, stop = [ast.Constant(0), *bounds][-2:]
            before = [ast.BinOp(bound, ast.Sub(), ast.Constant(1)) for bound in (stop, start)]
            return call("range", *before, ast.Constant(-1))
    return items
