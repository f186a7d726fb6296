"""Lowering statements."""

import ast
import builtins
from collections.abc import Mapping

from synth.evaluator import patterns
from synth.evaluator.lowering.assembly import (
    Assembly,
    Label,
    Registers,
    Term,
    Unsupported,
    Word,
    kind_of,
)
from synth.evaluator.lowering.assignments import Item
from synth.evaluator.lowering.calls import key_of
from synth.evaluator.lowering.functions import Functions
from synth.evaluator.lowering.routines import Routine, is_none
from synth.evaluator.lowering.values import Value, pending, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import ERROR, LIMIT
from synth.grammar import Gap
from synth.grammar.checks import read_unset
from synth.grammar.inference import as_generator
from synth.grammar.typecheck import private_types
from synth.grammar.types import SCALARS, TypeMismatch, element_of, is_list, parts_of, without_empty
from synth.source import syntax


def lower(
    statements: list[ast.stmt],
    gap: Gap,
    registers: Registers,
    routine: Routine,
    leaves: Mapping[str, Value],
) -> Assembly:
    """Raises Unsupported, quoting the code, for anything outside the machine's subset."""
    shared = {name: leaf.type for name, leaf in leaves.items()} | dict(gap.types)
    variables = {name: leaf.register for name, leaf in leaves.items()}
    variables |= registers.constants | routine.variables
    types = private_types(statements, shared)
    private = sorted(types.keys() - shared.keys())
    # Until it is assigned, a register holds whatever the last program left there.
    types |= dict.fromkeys(read_unset(statements, private, cautious=True) if private else ())

    code = Assembly()
    variables |= {name: code.private() for name in private}
    Statements(code, registers, routine, variables, types).whole(statements)
    return code


class Statements(Functions):
    _loops: tuple[tuple[Label, Label], ...] = ()
    """Where `continue` and `break` go."""

    def whole(self, statements: list[ast.stmt]) -> None:
        self.types = {name: own and without_empty(own) for name, own in self.types.items()}
        if "math" in self.types:
            raise Unsupported("a variable named `math`")
        called = {syntax.called(node) for node in syntax.walk(statements) if _calls_a_name(node)}
        if hidden := patterns.BUILTINS.intersection(called, self.types):
            raise Unsupported(f"a name that hides the builtin `{min(hidden)}`")
        try:
            self.block(statements)
        except TypeMismatch as mismatch:
            raise Unsupported(f"a {mismatch}") from None
        except RecursionError:
            raise Unsupported("code that is nested so deeply") from None

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            free = self.code.next_private
            self.statement(statement)
            self.code.next_private = free

    def statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case _ if syntax.is_body(node):
                code.cut()
            case ast.Pass():
                pass
            case _ if cells := patterns.exchange(node):
                self.on_cells(ops.SWAP, cells)
            case ast.Assign([ast.Subscript(_, ast.Slice(step=ast.expr()))]):
                raise unsupported(node)
            case ast.Assign([ast.Name() as name], value):
                register, own = self.variable(name)
                lowered = self.maybe if self.is_optional(name) else self.kept
                self.store(lowered(value, own), register)
                self.assigned(name)
            case ast.Assign([target], value):
                self.unpack(target, self._held_for(target, value))
            case ast.Assign(targets, value) if is_none(value):
                self.block([ast.Assign([target], value, lineno=0) for target in targets])
            case ast.Assign(targets, value):
                own = self.type_of(value)
                own = self.type_of(targets[0]) if is_list(own) else own
                held = Value(self.store(self.kept(value, own)), own)
                for target in targets:
                    self.unpack(target, held)
            case ast.AugAssign():
                self._update(node)
            case ast.Delete([ast.Subscript(_, ast.Slice(step=None)) as cells]):
                self.unpack(cells, self._held_for(cells, ast.List([])))
            case ast.Delete([ast.Subscript(container, key)]) if self.keyed(container) == "dict":
                self.change_keyed(container, "pop", [key])
            case ast.Expr(ast.Call(ast.Attribute(container, verb), arguments, [])) if (
                self.change_keyed(container, verb, arguments)
            ):
                pass
            case ast.Delete([ast.Subscript(sequence, index)]):
                self.store(self.list_method(".pop", self.mutable(sequence), [index], node))
            case ast.Expr(ast.Call(ast.Attribute(sequence)) as method) if is_list(
                self.type_of(sequence)
            ):
                self._change(self.value(sequence), method)
            case ast.Expr(ast.Call() as value) if callee := self.callee(value):
                self.settled(self.invoke(callee, value))
            case ast.Expr(value):
                self.value(value)
            case ast.Assert(test, None | ast.Constant()):
                self.statement(ast.If(ast.UnaryOp(ast.Not(), test), [ast.Raise()], []))
            case ast.Raise() if _is_plain_error(node):
                code.emit(ops.STOP, when=ERROR)
            case ast.If(test, body, orelse):
                otherwise, done = Label(), Label()
                self.branch(test, otherwise, when=False)
                self.block(body)
                if orelse:
                    code.jump(done)
                code.bind(otherwise)
                self.block(orelse)
                code.bind(done)
            case ast.While() | ast.For():
                self.repeat(node)
            case ast.Continue() | ast.Break():
                code.jump(self._loops[-1][isinstance(node, ast.Break)])
            case ast.Return(result):
                self.leave(result)
            case _:
                raise unsupported(node)

    def repeat(self, node: ast.While | ast.For, mark: Word | None = None) -> None:
        """With a `mark`, each turn gives back the cells that it has taken."""
        code, done = self.code, Label()
        is_guarded = isinstance(node, ast.For) and code.is_written
        tests, statements = _guarded(node.body) if is_guarded else ([], node.body)

        def body(_: Label | None = None) -> None:
            end = Label()
            self._loops += ((end, done),)
            self.block(statements)
            self._loops = self._loops[:-1]
            code.bind(end)
            if mark:
                self.store(pending(ops.RELEASE, mark), mark)

        if isinstance(node, ast.For):
            self.loop(node.target, node.iter, body, {}, tests)
        else:
            top, test, after = Label(), Label(), Label()
            if code.is_written:
                code.jump(test)
            else:  # Most loops that a search writes are never entered, so this saves the jump.
                self.branch(node.test, after, when=False)
                code.emit(ops.TURN)
            code.bind(top)
            body()
            code.bind(test)
            self.branch(node.test, top, when=True)
            code.bind(after)
        self.block(node.orelse)
        code.bind(done)

    def variable(self, target: ast.Name) -> Value:
        is_entry = self.routine.function.name == self.registers.frame.name
        if is_entry and target.id == self.registers.shown:
            raise unsupported(target, " being given another list")
        return super().variable(target)

    def _held_for(self, target: ast.expr, node: ast.expr) -> Item:
        """In registers that keep the value, whatever is assigned afterwards."""
        match target, node:
            case ast.Tuple(targets), ast.Tuple(values) if len(targets) == len(values):
                return list(map(self._held_for, targets, values))
            case ast.Tuple(), _ if parts_of(self.type_of(node)):
                return [*self.parts(node)]
            case ast.Subscript(_, ast.Slice()), ast.Call(ast.Name("reversed" | "range")):
                return self.items(node, own=True)
            case ast.Name(), _ if self.is_optional(target):
                own = self.type_of(target)
                return Value(self.store(self.maybe(node, own)), own)
        own = self.type_of(node)
        own = own if own in SCALARS or isinstance(target, ast.Tuple) else self.type_of(target)
        return Value(self.store(self.kept(node, own)), own)

    def _update(self, node: ast.AugAssign) -> None:
        match node:
            case ast.AugAssign(target, operator, value) if is_list(self.type_of(target)):
                is_plain = isinstance(operator, ast.Add) and patterns.looped(value) is value
                if not isinstance(target, ast.Name) or not is_plain:
                    raise unsupported(node)
                self._extend(self.value(target), value)
            case ast.AugAssign(ast.Subscript(table, key), operator, value) if self.keyed(table):
                with self.bound(**{"<table>": self.value(table), "<key>": self.value(key)}):
                    cell = ast.Subscript(syntax.name("<table>"), syntax.name("<key>"))
                    self.statement(ast.Assign([cell], ast.BinOp(cell, operator, value), lineno=0))
            case ast.AugAssign(ast.Subscript(sequence, index), operator, value):
                into, place = self.mutable(sequence), Value(self.register(index), "int")
                with self.bound(PLACE=place):
                    old = self.store(self.element(into, syntax.name("PLACE")))
                element = str(element_of(into.type))
                with self.bound(**{"<old>": Value(old, element)}):
                    new = self.kept(ast.BinOp(syntax.name("<old>"), operator, value), element)
                self.write(into, Term(place.register), new)
            case ast.AugAssign(target, operator, value):
                self.statement(ast.Assign([target], ast.BinOp(target, operator, value), lineno=0))

    def _change(self, items: Value, node: ast.Call) -> None:
        assert isinstance(node.func, ast.Attribute)
        match node.func.attr, node.args:
            case "sort", []:
                self._sort(items, node)
            case _ if node.keywords:
                raise unsupported(node)
            case "append", [element]:
                self.insert(items, element)
            case "insert", [index, element]:
                self.insert(items, element, index)
            case "extend", [more]:
                self._extend(items, more)
            case "clear", []:
                self.clear(items)
            case "reverse", []:
                self.apply(ops.REVERSE, items.register, when=kind_of(items.type))
            case "remove", [element]:
                place = self.store(self.list_method(".index", items, [element], node))
                self.decided(Term(place))
                self.apply(ops.POP, items.register, place)
            case name, rest:
                self.store(self.list_method(f".{name}", items, rest, node))

    def _sort(self, items: Value, node: ast.Call) -> None:
        """While a list is being sorted, its key finds it empty, and must leave it so."""
        key = key_of(node)
        if not key or {self.types.get(name) for name in syntax.names([key])} <= {*SCALARS, None}:
            self.store(self.sort(items, node))
            return
        if self.registers.shown:  # A key that failed would leave it empty.
            raise unsupported(node)
        absent, cells = self.constant(None), self._copy(items, 1)
        self.clear(items)
        self.store(self.sort(cells, node))
        self.stop_if(self.apply(ops.LENGTH, items.register), 0, ERROR, ops.GREATER)
        self.splice(items, absent, absent, cells.register)

    def _extend(self, items: Value, node: ast.expr) -> None:
        more = as_generator(patterns.looped(node))
        if isinstance(more, ast.GeneratorExp):  # It sees each item that it has added.
            self.append_all(items, more)
            return
        if isinstance(more, ast.List | ast.ListComp | ast.BinOp) and is_list(self.type_of(more)):
            others = Value(self.register(more, items.type), items.type)
        elif (others := self.items(more)).type != items.type:
            raise unsupported(more, f", of type {others.type}, in the place of {items.type}")
        self.splice(items, self.constant(LIMIT - 1), self.constant(None), others.register)


def _calls_a_name(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name)


def _is_plain_error(node: ast.Raise) -> bool:
    """Whether raising it takes no steps, and is an ordinary failure."""
    match getattr(node, "exc", None):
        case ast.Call(ast.Name(name), arguments, []) if all(map(patterns.is_plain, arguments)):
            pass
        case ast.Name(name):
            pass
        case other:
            return other is None
    error = getattr(builtins, name, None)
    return isinstance(error, type) and issubclass(error, Exception)


def _guarded(body: list[ast.stmt]) -> tuple[list[ast.expr], list[ast.stmt]]:
    """The tests that a turn has to pass if it is to do anything, and what it then does."""
    match body:
        case [ast.If(ast.BoolOp(ast.And(), tests), inner, [])]:
            return tests, inner
        case [ast.If(test, inner, [])]:
            return [test], inner
        case [ast.If(test, [ast.Continue()], []), *rest]:
            return [ast.UnaryOp(ast.Not(), test)], rest
    return [], body
