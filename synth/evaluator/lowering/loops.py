"""Lowering what goes through several values: loops, comprehensions, `range`, `zip` and the like."""

import ast
from abc import ABC
from collections.abc import Callable, Mapping

from synth.evaluator.lowering.assembly import (
    NOTHING,
    ZERO,
    Label,
    Term,
    Word,
    compared_kind,
    kind_of,
)
from synth.evaluator.lowering.assignments import Assignments, Item
from synth.evaluator.lowering.values import Pending, Value, call, pending, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.patterns import is_plain, looped
from synth.grammar.inference import as_generator, scope_inside, type_of
from synth.grammar.types import NUMBERS, Type, element_of, without_empty
from synth.source import syntax

Advance = Callable[[Label], Item]
"""Writes the code that gets the next item, or goes to the label if there is none."""
Comprehension = ast.ListComp | ast.GeneratorExp


class Loops(Assignments, ABC):
    def loop(
        self,
        target: ast.expr,
        items: ast.expr,
        body: Callable[[Label], None],
        own: Mapping[str, Value | None],
        tests: list[ast.expr],
    ) -> None:
        """`body` runs in the turns that pass the tests, and is told where the next one starts.

        The names in `own` hide others inside the loop.
        """
        code, top, test, done = self.code, Label(), Label(), Label()
        with self.bound(**own):
            variable = self.variable(target) if isinstance(target, ast.Name) else None

        def turn(tests: list[ast.expr]) -> None:
            code.bind(top)
            for each in tests:
                self.branch(each, test, when=False)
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
                    where = self._scan(tests[0], target) if tests and code.is_written else None
                    turn(tests[bool(where) :])
                cells, other, counted, outcomes = where or (ZERO, ZERO, 1, 0)
                state = Term(counter, cells, counted), Term(counter.following(), other)
                op = ops.FOR_WHERE if where else ops.FOR_NEXT
                code.emit(
                    op, *state, when=outcomes, target=top, dest=variable.register, extra=stride
                )
            case _ if bare := self._bare(target, items, own):
                inner, place, item = bare
                sequence = self.indexed(inner)
                register, kind = self.apply(ops.MOVE, sequence.register), kind_of(sequence.type)
                x = Term(self.apply(ops.MOVE, ZERO))
                y = Term(self.constant(1), place or code.private(), 0)
                code.jump(test)
                with self.bound(**own):
                    turn(tests)
                code.emit(ops.EACH, x, y, when=kind, target=top, dest=item, extra=register)
            case _:
                advance = self._iterate(items, variable)
                code.jump(test)
                with self.bound(**own):
                    turn(tests)
                    self.unpack(target, advance(done))
                code.jump(top)
                code.bind(done)

    def _bare(
        self, target: ast.expr, items: ast.expr, own: Mapping[str, Value | None]
    ) -> tuple[ast.expr, Word | None, Word] | None:
        """For a loop that only puts each item, and perhaps its place, into a variable."""
        place = None
        with self.bound(**own):
            match target, items:
                case ast.Tuple([ast.Name() as first, second]), ast.Call(
                    ast.Name("enumerate"), [inner], []
                ):
                    place, target, items = self.variable(first), second, inner
            item = self.variable(target) if isinstance(target, ast.Name) else None
        if not item or (place and place.type != "int"):
            return None
        needs_keeping = item.type not in NUMBERS and self.registers.frame.source
        is_bare = item.type == element_of(type_of(items, self.types)) and not needs_keeping
        return (items, place.register if place else None, item.register) if is_bare else None

    def _scan(self, test: ast.expr, variable: ast.expr) -> tuple[Word, Word, bool, int] | None:
        """For a test of the loop's own cell: the list, the number, if it counts, the outcomes."""
        when = True
        while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, when = test.operand, not when
        counted = isinstance(test, ast.Compare)
        if isinstance(test, ast.Subscript):
            test = ast.Compare(test, [ast.NotEq()], [ast.Constant(0)])
        match self.cell_test(test, when=when):
            case ast.Name() as items, index, ast.Name() | ast.Constant() as other, int(
                outcomes
            ) if syntax.same(index, variable) and not syntax.same(other, variable):
                named = map(self.variables.get, syntax.names([items, other]))
                if (self.unset | self.optional).isdisjoint(named):
                    return self.read(items), self.register(other), counted, outcomes
        return None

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
            case ast.Call(ast.Name("enumerate"), [inner], [ast.keyword("start", start_at)]):
                return self._iterate(call("enumerate", inner, start_at))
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
        is_suited = variable and variable.type == element
        item = variable if variable and is_suited else Value(self.code.private(), element)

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

        return self.loop(
            loop.target, loop.iter, lambda _: self.comprehend(rest, innermost), own, loop.ifs
        )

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
        match as_generator(looped(node)):
            case ast.GeneratorExp() as generator:
                made = self.type_of(ast.ListComp(generator.elt, generator.generators))
                made = without_empty(made)
                return Value(self._collect(generator, made), made)
            case ast.Call(ast.Name("reversed"), [inner], []):
                return self._copy(self._listed(self.indexed(inner)), -1)
        sequence = self.in_any_order(node) if any_order else self.indexed(node)
        return self._copy(sequence, 1) if own and sequence.type != "str" else self._listed(sequence)

    def in_any_order(self, node: ast.expr) -> Value:
        return self.indexed(node)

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
        return Value(self.apply(ops.UNIQUE, register, when=compared_kind(own)), own)

    def _contains(self, container: ast.expr, element: ast.expr) -> Word:
        sought = self.value(element)
        match container:
            case ast.Set(elements):
                within = self.value(ast.List(elements))
            case _:
                within = self.in_any_order(container)
        with self.bound(VALUE=sought):
            wanted = self.register(syntax.name("VALUE"), str(element_of(within.type)))
        return self.apply(ops.FIND, within.register, wanted, ZERO, when=compared_kind(within.type))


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
