"""Lowering sets and dicts, as lists that are searched from the start.

A set is the list of its items. A dict is the list of its keys, whose header follows that of the
list of its values, and before that comes a list of one cell, which counts its removals. Python's
order for a set is not kept, so nothing may depend on that.
"""

import ast

from synth.evaluator.lowering.assembly import ZERO, Label, Term, Word, compared_kind
from synth.evaluator.lowering.assignments import Item
from synth.evaluator.lowering.calls import Calls
from synth.evaluator.lowering.loops import Advance
from synth.evaluator.lowering.values import Pending, Value, call, pending, unsupported
from synth.evaluator.machine import ops
from synth.evaluator.machine.memory import ERROR, HEADER_SIZE, NONE, TOO_BIG
from synth.grammar.inference import callee, type_of
from synth.grammar.types import Type, parts_of
from synth.source import syntax


class Containers(Calls):
    def keyed(self, node: ast.expr) -> str:
        """`set`, `dict`, or nothing."""
        own = type_of(node, self.types)
        return next((maker for maker in ("set", "dict") if own and own.startswith(maker)), "")

    def _lists(self, container: Value) -> list[Value]:
        """Its keys, and for a dict its values."""
        register, own = container
        key, *values = parts_of(own, "set") or parts_of(own, "dict")
        before = Pending(ops.ADD, Term(register, self.constant(HEADER_SIZE), -1))
        return [
            Value(register, f"list[{key}]"),
            *(Value(self.store(before), f"list[{value}]") for value in values),
        ]

    def _removals(self, table: Word) -> Pending:
        header = self.store(Pending(ops.ADD, Term(table, self.constant(2 * HEADER_SIZE), -1)))
        return Pending(ops.LOAD, extra=header)

    def _count_removal(self, container: Value) -> None:
        if parts_of(container.type, "dict"):
            count = self._removals(container.register)
            more = Term(self.store(count), self.constant(1))
            self.code.emit(ops.STORE, y=more, extra=count.extra)

    def _place(self, keys: Value, key: Word, op: int = ops.FIND) -> Word:
        return self.apply(op, keys.register, key, ZERO, when=compared_kind(keys.type))

    def _unless_absent(self, place: Word, otherwise: Label) -> None:
        self.code.emit(ops.BRANCH, Term(place), when=ops.LESS, target=otherwise)

    # Making

    def _operand(self, node: ast.expr, wanted: Type, own: Type) -> Pending:
        is_set, is_dict = parts_of(wanted, "set"), parts_of(wanted, "dict")
        match node:
            case ast.Set(elements) if is_set:
                return self._operand(call("set", ast.List(elements)), wanted, own)
            case ast.Call(ast.Name("set"), [items], []) if is_set and own == wanted:
                return pending(ops.MOVE, self._unique(items).register)
            case ast.Call(ast.Name("set"), [], []) if is_set:
                return pending(ops.NEW_LIST)
            case ast.Dict() | ast.DictComp() | ast.Call(ast.Name("dict"), [], []) if is_dict:
                self.apply(ops.NEW_LIST, ZERO, when=1)
                self.apply(ops.NEW_LIST)
                made = Value(self.apply(ops.NEW_LIST), wanted)
                if isinstance(node, ast.DictComp):
                    self.comprehend(node.generators, lambda: self._put(made, node.key, node.value))
                elif isinstance(node, ast.Dict):
                    for key, value in zip(node.keys, node.values, strict=True):
                        self._put(made, key or node, value)
                return pending(ops.MOVE, made.register)
        return super()._operand(node, wanted, own)

    # Changing

    def _put(self, container: Value, *nodes: ast.expr) -> None:
        """A key, and for a dict its value."""
        lists, absent, done = self._lists(container), Label(), Label()
        cells = list(map(self.cell, nodes, lists))
        self._unless_absent(place := self._place(lists[0], cells[0]), absent)
        for values, cell in zip(lists[1:], cells[1:], strict=True):
            self.write(values, Term(place), pending(ops.MOVE, cell))
        self.code.jump(done)
        self.code.bind(absent)
        for items, cell in zip(lists, cells, strict=True):
            self.insert_cell(items, cell)
        self.code.bind(done)

    def unpack(self, target: ast.expr, item: Item) -> None:
        if isinstance(target, ast.Subscript) and self.keyed(target.value) == "dict":
            with self.bound(**{"<value>": self._as_tuple(item)}):
                self._put(self.value(target.value), target.slice, syntax.name("<value>"))
        else:
            super().unpack(target, item)

    def _take(self, container: ast.expr, key: ast.expr, *, must: bool) -> Word:
        """Returns the value that the key had, if it had to be there."""
        whole, done = self.value(container), Label()
        lists = self._lists(whole)
        place = self._place(lists[0], self.cell(key, lists[0]), ops.INDEX if must else ops.FIND)
        self._unless_absent(place, done)
        self.decided(Term(place))
        self._count_removal(whole)
        taken = [self.apply(ops.POP, items.register, place) for items in lists]
        self.code.bind(done)
        return taken[-1]

    def change_keyed(self, container: ast.expr, method: str, arguments: list[ast.expr]) -> bool:
        """For a method that is called as a statement. False if it is not one of these."""
        match self.keyed(container), method, arguments:
            case "set", "add", [item]:
                self._put(self.value(container), item)
            case ("set", "remove" | "discard", [key]) | ("dict", "pop", [key]):
                self._take(container, key, must=method != "discard")
            case "dict", "pop", [key, ast.Constant()]:
                self._take(container, key, must=False)
            case "set" | "dict", "clear", []:
                self._count_removal(whole := self.value(container))
                for items in self._lists(whole):
                    self.clear(items)
            case _:
                return False
        return True

    # Reading

    def element(self, sequence: Value, index: ast.expr) -> Pending:
        if not parts_of(sequence.type, "dict"):
            return super().element(sequence, index)
        keys, values = self._lists(sequence)
        place = self._place(keys, self.cell(index, keys), ops.INDEX)
        return Pending(ops.LOAD, Term(place), extra=values.register)

    def _call(self, node: ast.Call) -> Pending:
        match callee(node):
            case "len", [container] if self.keyed(container):
                return pending(ops.LENGTH, self.value(container).register)
            case ".pop", [container, key] if self.keyed(container) == "dict":
                return pending(ops.MOVE, self._take(container, key, must=True))
            case ".get", [container, key, *rest] if self.keyed(container) == "dict":
                keys, values = self._lists(self.value(container))
                sought, done = self.cell(key, keys), Label()
                result = self.apply(
                    ops.MOVE, self.cell(rest[0], values) if rest else self.registers.word(NONE)
                )
                self._unless_absent(place := self._place(keys, sought), done)
                self.store(Pending(ops.LOAD, Term(place), extra=values.register), result)
                self.code.bind(done)
                self.stop_if(result, NONE, TOO_BIG)
                return pending(ops.MOVE, result)
        return super()._call(node)

    def indexed(self, node: ast.expr) -> Value:
        match node:
            case ast.Call(ast.Attribute(container, "keys" | "values" as part), [], []) if (
                self.keyed(container) == "dict"
            ):
                return self._lists(self.value(container))[part == "values"]
            case _ if self.keyed(node) == "set":
                raise unsupported(node, " in the order of a set")
            case _ if self.keyed(node):
                return self._lists(self.value(node))[0]
        return super().indexed(node)

    def in_any_order(self, node: ast.expr) -> Value:
        return self._lists(self.value(node))[0] if self.keyed(node) else self.indexed(node)

    def _iterate(self, items: ast.expr, variable: Value | None = None) -> Advance:
        match items:
            case ast.Call(ast.Name("reversed"), [view], []):
                stride = -1
            case view:
                stride = 1
        match view:
            case ast.Call(ast.Attribute(container, "keys" | "values" | "items" as part), [], []):
                pass
            case container:
                part = "keys"
        if self.keyed(container) != "dict":
            return super()._iterate(items, variable)
        register, own = self.value(container)
        keys, values = self._lists(Value(self.apply(ops.MOVE, register), own))
        size, removals = self.apply(ops.LENGTH, keys.register), self._removals(keys.register)
        removed = self.store(removals)
        wanted = {"keys": [keys], "values": [values], "items": [keys, values]}[part]
        each = [self._through(one, stride, None) for one in wanted]

        def advance(done: Label) -> Item:
            self._stop_unless(pending(ops.LENGTH, keys.register), size, ERROR)
            # If keys both went and came, what Python does next depends on its hash table.
            self._stop_unless(removals, removed, TOO_BIG)
            parts = [one(done) for one in each]
            return parts if part == "items" else parts[0]

        return advance

    def _stop_unless(self, now: Pending, before: Word, status: int) -> None:
        change = self.store(Pending(ops.ADD, Term(self.store(now), before, -1)))
        self.stop_if(change, 0, status, ops.LESS | ops.GREATER)
