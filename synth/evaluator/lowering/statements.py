"""Lowering a fragment's statements."""

import ast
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
from synth.evaluator.lowering.calls import Calls, key_of
from synth.evaluator.lowering.expressions import WHOLE, Value, pending, unsupported
from synth.evaluator.machine import ops
from synth.grammar.checks import read_unset
from synth.grammar.inference import as_generator, private_types
from synth.grammar.types import EMPTY, TypeMismatch, element_of, is_list
from synth.source import syntax


def lower(
    statements: list[ast.stmt], registers: Registers, leaves: Mapping[str, Value]
) -> Assembly:
    """Raises Unsupported, quoting the code, for anything outside the machine's subset."""
    shared = registers.frame.types | {name: leaf.type for name, leaf in leaves.items()}
    variables = {name: Word(at) for name, at in registers.named.items()}
    variables |= {name: leaf.register for name, leaf in leaves.items()}
    types = private_types(statements, shared)
    private = sorted(types.keys() - shared.keys())
    if "math" in private:
        raise Unsupported("a variable named `math`")
    # Until it is assigned, a register holds whatever the last program left there.
    types |= dict.fromkeys(read_unset(statements, private, cautious=True) if private else ())
    types |= {name: "list[int]" for name in private if types[name] == EMPTY}

    lowering = Statements(registers, variables, types)
    lowering.variables |= {name: lowering.code.private() for name in private}
    try:
        lowering.block(statements)
    except TypeMismatch as mismatch:
        raise Unsupported(f"a {mismatch}") from None
    except RecursionError:
        raise Unsupported("code that is nested so deeply") from None
    return lowering.code


class Statements(Calls):
    _loops: tuple[tuple[Label, Label], ...] = ()
    """Where `continue` and `break` go."""

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case _ if syntax.is_body(node):
                code.start_tail()
            case ast.Pass():
                pass
            case _ if cells := patterns.exchange(node):
                self.on_cells(ops.SWAP, cells)
            case ast.Assign([ast.Name() as name], value):
                variable = self.variable(name)
                self.store(self.kept(value, variable.type), variable.register)
            case ast.Assign([ast.Subscript(_, ast.Slice())]):
                raise unsupported(node)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                self.unpack(ast.Tuple(targets), list(map(self._held_for, targets, values)))
            case ast.Assign(targets, value):
                held = self._held_for(targets[0], value)
                for target in targets:
                    self.unpack(target, held)
            case ast.AugAssign():
                self._update(node)
            case ast.Delete([ast.Subscript(sequence, index)]):
                self.store(self.list_method(".pop", self.mutable(sequence), [index], node))
            case ast.Expr(ast.Call(ast.Attribute(sequence)) as method) if is_list(
                self.type_of(sequence)
            ):
                self._change(self.value(sequence), method)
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
                self._repeat(node)
            case ast.Continue() | ast.Break():
                code.jump(self._loops[-1][isinstance(node, ast.Break)])
            case ast.Return(ast.expr() as value):
                self._return(value)
            case _:
                raise unsupported(node)

    def _repeat(self, node: ast.While | ast.For) -> None:
        code, done = self.code, Label()

        def body(next_turn: Label) -> None:
            self._loops += ((next_turn, done),)
            self.block(node.body)
            self._loops = self._loops[:-1]

        if isinstance(node, ast.For):
            self.loop(node.target, node.iter, body, {})
        else:
            top, test = Label(), Label()
            code.jump(test)
            code.bind(top)
            body(test)
            code.bind(test)
            self.branch(node.test, top, when=True)
        self.block(node.orelse)
        code.bind(done)

    def _held_for(self, target: ast.expr, node: ast.expr) -> Value:
        """In a register that keeps the value, whatever is assigned afterwards."""
        own = self.type_of(node)
        own = self.type_of(target) if is_list(own) else own
        return Value(self.store(self.kept(node, own)), own)

    def _update(self, node: ast.AugAssign) -> None:
        match node:
            case ast.AugAssign(target, operator, value) if is_list(self.type_of(target)):
                if not isinstance(target, ast.Name) or not isinstance(operator, ast.Add):
                    raise unsupported(node)
                self._extend(self.value(target), value)
            case ast.AugAssign(ast.Subscript(sequence, index), operator, value):
                into, place = self.mutable(sequence), Value(self.register(index), "int")
                with self.bound(PLACE=place):
                    old = self.store(self.element(into, syntax.name("PLACE")))
                element = str(element_of(into.type))
                with self.bound(OLD=Value(old, element)):
                    new = self.kept(ast.BinOp(syntax.name("OLD"), operator, value), element)
                self.write(into, Term(place.register), new)
            case ast.AugAssign(target, operator, value):
                self._statement(ast.Assign([target], ast.BinOp(target, operator, value), lineno=0))

    def _change(self, items: Value, node: ast.Call) -> None:
        assert isinstance(node.func, ast.Attribute)
        match node.func.attr, node.args:
            case "sort", []:
                # While a list is being sorted, its key finds it empty.
                if (key := key_of(node)) and any(
                    map(is_list, map(self.types.get, syntax.names([key])))
                ):
                    raise unsupported(node)
                self.store(self.sort(items, node))
            case _ if node.keywords:
                raise unsupported(node)
            case "append", [element]:
                self.insert(items, element)
            case "insert", [index, element]:
                self.insert(items, element, index)
            case "extend", [more]:
                self._extend(items, more)
            case "reverse", []:
                self.apply(ops.REVERSE, items.register, when=kind_of(items.type))
            case "remove", [element]:
                place = self.store(self.list_method(".index", items, [element], node))
                self.apply(ops.POP, items.register, place)
            case name, rest:
                self.store(self.list_method(f".{name}", items, rest, node))

    def _extend(self, items: Value, node: ast.expr) -> None:
        more = as_generator(node)
        if isinstance(more, ast.GeneratorExp):  # It sees each item that it has added.
            self.append_all(items, more)
        elif isinstance(more, ast.List | ast.ListComp):
            self.apply(ops.EXTEND, items.register, self.register(more, items.type))
        elif (others := self.items(more)).type == items.type:
            self.apply(ops.EXTEND, items.register, others.register)
        else:
            raise unsupported(more, f", of type {others.type}, in the place of {items.type}")

    def _return(self, node: ast.expr) -> None:
        results, shown = self.registers.frame.results, self.registers.shown
        values = node.elts if isinstance(node, ast.Tuple) and len(results) > 1 else [node]
        if len(values) != len(results) or (shown and ast.unparse(node) != shown):
            raise unsupported(ast.Return(node))
        # An integer for a Boolean is left to be judged by its value, as it is from the sandbox.
        wanted = ["int" if result in WHOLE else result for result in results]
        registers = list(map(self.register, values, wanted))
        first = registers[0] if len(results) == 1 else self.code.private(len(results))
        for at, register in enumerate(registers if len(results) > 1 else ()):
            self.store(pending(ops.MOVE, register), first.following(at))
        self.code.emit(ops.RETURN, extra=first)
