"""Lowering calls of builtins, of `math`, and of the methods of texts and lists."""

import ast
from typing import NamedTuple

from synth.evaluator.lowering.assembly import ZERO, Label, Term, Word, kind_of
from synth.evaluator.lowering.expressions import WHOLE, Pending, Value, call, pending, unsupported
from synth.evaluator.lowering.loops import Loops
from synth.evaluator.machine import characters, ops
from synth.evaluator.machine.memory import FLOAT, INTEGER, TEXT
from synth.evaluator.patterns import is_plain
from synth.grammar.inference import as_generator, callee
from synth.grammar.types import Type, element_of, is_list
from synth.source import syntax


class _Instruction(NamedTuple):
    op: int
    parameters: tuple[Type, ...]
    """With a method's object first. Python has said which of them may be left out."""
    variant: int = 0


_TEXT, _TWO_TEXTS, _FLOAT = ("str",), ("str", "str"), ("float",)
_INSTRUCTIONS = {
    "abs": _Instruction(ops.FLOAT_ABS, _FLOAT),
    "chr": _Instruction(ops.CHR, ("int",)),
    "ord": _Instruction(ops.ORD, _TEXT),
    "math.trunc": _Instruction(ops.TO_INTEGER, _FLOAT, ops.TRUNCATE),
    "math.floor": _Instruction(ops.TO_INTEGER, _FLOAT, ops.FLOOR),
    "math.ceil": _Instruction(ops.TO_INTEGER, _FLOAT, ops.CEILING),
    **{
        f"math.{name}": _Instruction(ops.MATH, _FLOAT, getattr(ops, name.upper()))
        for name in ("sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "atan")
    },
    ".find": _Instruction(ops.FIND, ("str", "str", "int"), TEXT),
    ".index": _Instruction(ops.INDEX, ("str", "str", "int"), TEXT),
    ".count": _Instruction(ops.COUNT, ("str", "str", "int"), TEXT),
    ".rfind": _Instruction(ops.FIND_LAST, _TWO_TEXTS, TEXT),
    ".split": _Instruction(ops.SPLIT, ("str", "str", "int")),
    ".replace": _Instruction(ops.REPLACE, ("str", "str", "str", "int")),
    ".strip": _Instruction(ops.STRIP, _TWO_TEXTS, ops.LEFT_END | ops.RIGHT_END),
    ".lstrip": _Instruction(ops.STRIP, _TWO_TEXTS, ops.LEFT_END),
    ".rstrip": _Instruction(ops.STRIP, _TWO_TEXTS, ops.RIGHT_END),
    **{
        f".{name}": _Instruction(ops.RECASE, _TEXT, getattr(ops, name.upper()))
        for name in ("upper", "lower", "title", "capitalize", "swapcase")
    },
    ".isalpha": _Instruction(ops.ALL_ARE, _TEXT, characters.IS_ALPHA),
    ".isdigit": _Instruction(ops.ALL_ARE, _TEXT, characters.IS_DIGIT),
    ".isalnum": _Instruction(ops.ALL_ARE, _TEXT, characters.IS_ALNUM),
    ".isspace": _Instruction(ops.ALL_ARE, _TEXT, characters.IS_SPACE),
    ".isupper": _Instruction(ops.ONLY_CASE, _TEXT, characters.IS_UPPER),
    ".islower": _Instruction(ops.ONLY_CASE, _TEXT, characters.IS_LOWER),
}

# By name and number of arguments, which are A, B and C: what is the same as simpler code.
_EQUIVALENTS = {
    ("pow", 2): "A ** B",
    ("math.pow", 2): "float(A) ** float(B)",
    ("math.log", 2): "math.log(A) / math.log(B)",
    ("math.fabs", 1): "abs(float(A))",
    ("math.radians", 1): "float(A) * (math.pi / 180)",
    ("math.degrees", 1): "float(A) * (180 / math.pi)",
    ("math.isnan", 1): "A != A",
    ("math.isinf", 1): "abs(A) == math.inf",
    ("math.isfinite", 1): "abs(A) < math.inf",
    ("math.isqrt", 1): "int(math.sqrt(A))",  # exact for every integer that a float's word holds
    ("math.lcm", 2): "abs(A // math.gcd(A, B) * B) if A else 0",
    (".copy", 1): "A[:]",
    (".startswith", 2): "A[: len(B)] == B",
    (".endswith", 2): "not B or A[-len(B) :] == B",
    (".removeprefix", 2): "A[len(B) :] if A.startswith(B) else A",
    (".removesuffix", 2): "A[: len(A) - len(B)] if A.endswith(B) else A",
    (".rindex", 2): "A.rfind(B) if B in A else A.index(B)",
    (".ljust", 2): "A.ljust(B, ' ')",
    (".rjust", 2): "A.rjust(B, ' ')",
    (".ljust", 3): "A + chr(ord(C)) * (B - len(A))",
    (".rjust", 3): "chr(ord(C)) * (B - len(A)) + A",
    (".center", 2): "A.center(B, ' ')",
    (".center", 3): "A.rjust((B + len(A) + B % 2) // 2, C).ljust(B, C)",
    (".zfill", 2): "A[0] + A[1:].rjust(B - 1, '0') if A and A[0] in '+-' else A.rjust(B, '0')",
}


class Calls(Loops):
    def _call(self, node: ast.Call) -> Pending:
        name, arguments = callee(node)
        match name, arguments:
            case "sorted", [items]:
                return self.sort(self.items(items, own=True, any_order=not key_of(node)), node)
            case "min" | "max", [items]:
                return self._best(name, self.items(items), node)
            case _ if node.keywords:
                raise unsupported(node)
            case "min" | "max", [first, second] if self.type_of(node) in WHOLE:
                self.code.keeps_booleans |= self.type_of(first) != self.type_of(second)
                return Pending(
                    ops.MIN if name == "min" else ops.MAX, self.term(first), self.term(second)
                )
            case "min" | "max", [first, second]:
                return self._equivalent(f"B if B {'<' if name == 'min' else '>'} A else A", node)
            case "min" | "max", [*earlier, last]:
                return self._call(call(name, call(name, *earlier), last))
            case "abs", [number] if self.type_of(number) in WHOLE:
                register = self.register(number)
                return Pending(ops.MAX, Term(register), Term(ZERO, register, -1))
            case "int" | "round" | "math.floor" | "math.ceil" | "math.trunc", [number] if (
                self.type_of(number) in WHOLE
            ):
                return pending(ops.MOVE, self.register(number))
            case "round", [number]:
                return pending(ops.TO_INTEGER, self.register(number, "float"), when=ops.NEAREST)
            case "round", [number, places] if self.type_of(number) == "float":
                return pending(ops.ROUND_TO, self.register(number, "float"), self.register(places))
            case "math.gcd", [first, second]:
                return pending(ops.GCD, self.register(first), self.register(second))
            case "bool", [value]:
                return self.truth(value)
            case "int" | "float" | "str", [value]:
                return self._converted(self.value(value), name, node)
            case "len", [value]:
                is_set = syntax.called(value) == "set"
                register, own = self.items(value, any_order=True) if is_set else self.indexed(value)
                return pending(ops.LENGTH, register, when=kind_of(own))
            case "list", [items]:
                return pending(ops.MOVE, self.items(items, own=True).register)
            case "sum", [items]:
                register, own = self.items(items)
                return pending(ops.SUM, register, when=kind_of(own))
            case "any" | "all", [items]:
                return self._quantify(items, sought=name == "any")
            case ".join", [separator, items] if self.type_of(separator) == "str":
                between, parts = self.register(separator, "str"), self.items(items)
                return pending(ops.JOIN, between, self.store(self.convert(parts, "list[str]")))
            case ".pop" | ".index" | ".count", [sequence, *rest] if is_list(self.type_of(sequence)):
                return self.list_method(name, self.value(sequence), rest, node)
        if equivalent := _EQUIVALENTS.get((name, len(arguments))):
            return self._equivalent(equivalent, node)
        if name not in _INSTRUCTIONS or len(arguments) > len(_INSTRUCTIONS[name].parameters):
            raise unsupported(node)
        op, parameters, variant = _INSTRUCTIONS[name]
        return pending(op, *self._arguments(arguments, parameters), when=variant)

    def _arguments(self, arguments: list[ast.expr], parameters: tuple[Type, ...]) -> list[Word]:
        given = list(map(self.register, arguments, parameters))
        return given + [self.constant(None)] * (len(parameters) - len(given))

    def _equivalent(self, code: str, node: ast.Call) -> Pending:
        values = list(map(self.value, callee(node)[1]))
        return self._expand(code, self.type_of(node), *values)

    def _expand(self, code: str, wanted: Type, *values: Value) -> Pending:
        counted, self.counts_comparisons = self.counts_comparisons, False
        with self.bound(**dict(zip("ABC", values, strict=False))):
            value = self.kept(ast.parse(code, mode="eval").body, wanted)
        self.counts_comparisons = counted
        return value

    def _converted(self, value: Value, wanted: Type, node: ast.Call) -> Pending:
        register, own = value
        match own, wanted:
            case "str", "str":
                return pending(ops.MOVE, register)
            case "str", _:
                return pending(ops.READ_NUMBER, register, when=kind_of(wanted))
            case "bool", "str":
                return self._expand("'True' if A else 'False'", wanted, value)
            case "int" | "float", "str":
                self.code.writes_numbers = True
                return pending(ops.WRITE_NUMBER, register, when=kind_of(own))
            case "int" | "bool" | "float", "float":
                return pending(ops.TO_FLOAT, register, when=FLOAT if own == "float" else INTEGER)
            case "float", "int":
                return pending(ops.TO_INTEGER, register, when=ops.TRUNCATE)
        raise unsupported(node)

    # Lists

    def list_method(self, name: str, items: Value, rest: list[ast.expr], node: ast.AST) -> Pending:
        element, kind = str(element_of(items.type)), kind_of(items.type)
        match name, rest:
            case ".pop", [] | [_]:
                return pending(ops.POP, items.register, *self._arguments(rest, ("int",)))
            case (".count", [_]) | (".index", [_] | [_, _]):
                op, sought = ops.COUNT if name == ".count" else ops.INDEX, (element, "int")
                return pending(op, items.register, *self._arguments(rest, sought), when=kind)
        raise unsupported(node)

    def sort(self, items: Value, node: ast.Call) -> Pending:
        """In place, by the keywords of the call."""
        reverse = ZERO
        for keyword in node.keywords:
            if keyword.arg == "reverse":
                reverse = self.snapshot(keyword.value)
            elif keyword.arg != "key":
                raise unsupported(node)
        keys = self._keys(items, node)
        return pending(ops.SORT, keys.register, items.register, reverse, when=kind_of(keys.type))

    def _best(self, name: str, items: Value, node: ast.Call) -> Pending:
        if any(keyword.arg != "key" for keyword in node.keywords):
            raise unsupported(node)
        keys, better = self._keys(items, node), ops.LESS if name == "min" else ops.GREATER
        place = self.apply(ops.BEST, keys.register, self.constant(better), when=kind_of(keys.type))
        return Pending(ops.LOAD, Term(place), extra=items.register)

    def _keys(self, items: Value, node: ast.Call) -> Value:
        match key_of(node):
            case None:
                return items
            case ast.Name(function):
                variable, key = "ITEM", call(function, syntax.name("ITEM"))
            case ast.Lambda(ast.arguments([], [parameter], None, [], [], None, []), key) if (
                is_plain(key)
            ):
                variable = parameter.arg
            case other:
                raise unsupported(other)
        loop = ast.comprehension(ast.Name(variable, ast.Store()), syntax.name("ITEMS"), [], 0)
        with self.bound(ITEMS=items):
            return self.items(ast.GeneratorExp(key, [loop]))

    def _quantify(self, items: ast.expr, *, sought: bool) -> Pending:
        """`any` or `all`. A generator runs only as far as the first item that settles it."""
        generator = as_generator(items)
        if not isinstance(generator, ast.GeneratorExp):
            made = self.items(items)
            false = repr("" if made.type == "list[str]" else False)
            return self._expand(
                f"A.count({false}) < len(A)" if sought else f"{false} not in A", "bool", made
            )
        result, done = self.apply(ops.MOVE, self.constant(sought)), Label()
        self.comprehend(generator.generators, lambda: self.branch(generator.elt, done, when=sought))
        self.store(pending(ops.MOVE, self.constant(not sought)), result)
        self.code.bind(done)
        return pending(ops.MOVE, result)


def key_of(node: ast.Call) -> ast.expr | None:
    return next((keyword.value for keyword in node.keywords if keyword.arg == "key"), None)
