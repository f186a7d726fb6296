"""Lowering calls of builtins, of `math`, and of the methods of texts and lists."""

import ast
from contextlib import suppress
from typing import NamedTuple

from synth.evaluator.lowering.assembly import ZERO, Label, Term, Word, compared_kind, kind_of
from synth.evaluator.lowering.loops import Loops
from synth.evaluator.lowering.values import WHOLE, Pending, Value, call, pending, unsupported
from synth.evaluator.machine import characters, ops
from synth.evaluator.machine.memory import ERROR, FLOAT, INTEGER, TEXT
from synth.evaluator.patterns import chooses, is_plain, looped
from synth.grammar.inference import as_generator, callee
from synth.grammar.types import SCALARS, Type, element_of, is_list, parts_of, without_empty
from synth.source import syntax


class _Instruction(NamedTuple):
    op: int
    parameters: tuple[Type, ...]
    """With a method's object first. Python has said which of them may be left out."""
    variant: int = 0


_TEXT, _TWO_TEXTS, _FLOAT, _TWO_FLOATS = ("str",), ("str", "str"), ("float",), ("float", "float")
_INSTRUCTIONS = {
    "abs": _Instruction(ops.FLOAT_ABS, _FLOAT),
    "chr": _Instruction(ops.CHR, ("int",)),
    "ord": _Instruction(ops.ORD, _TEXT),
    "math.trunc": _Instruction(ops.TO_INTEGER, _FLOAT, ops.TRUNCATE),
    "math.floor": _Instruction(ops.TO_INTEGER, _FLOAT, ops.FLOOR),
    "math.ceil": _Instruction(ops.TO_INTEGER, _FLOAT, ops.CEILING),
    **{
        f"math.{name}": _Instruction(ops.MATH, _FLOAT, getattr(ops, name.upper()))
        for name in (
            *("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "erf"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
        )
    },
    "math.atan2": _Instruction(ops.MATH, _TWO_FLOATS, ops.ATAN2),
    "math.copysign": _Instruction(ops.MATH, _TWO_FLOATS, ops.COPYSIGN),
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
_ITEM = "<item>"


class Calls(Loops):
    def _call(self, node: ast.Call) -> Pending:
        name, arguments = callee(node)
        if self.counts_every_comparison and chooses(node) and len(arguments) == 2:
            after = Label()
            self.code.emit(ops.BRANCH, Term(ZERO), target=after, extra=Word(1))  # It only counts.
            self.code.bind(after)
        match name, arguments:
            case "sorted", [items]:
                return self.sort(self.items(items, own=True, any_order=not key_of(node)), node)
            case "min" | "max", [items]:
                return self._best(name, items, node)
            case "min" | "max", _ if key_of(node):
                return self._best(name, ast.List(arguments), node)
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
            case "math.hypot", [_, _]:
                return pending(ops.HYPOT, *self._arguments(arguments, _TWO_FLOATS))
            case "math.dist", _ if all(len(parts_of(self.type_of(one))) == 2 for one in arguments):
                return self._equivalent("math.hypot(A[0] - B[0], A[1] - B[1])", node)
            case "divmod", [_, _]:
                return self.pack(self.parts(node))
            case "float", [ast.Constant(str(text))] if (literal := _float_in(text)) is not None:
                return pending(ops.MOVE, self.constant(literal))
            case "bool", [value]:
                return self.truth(value)
            case "int" | "float" | "str", [value]:
                return self._converted(self.value(value), name, node)
            case "len", [value]:
                register, own = self.indexed(value)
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
        outer = self.counts_comparisons, self.types
        self.counts_comparisons, self.types = False, {}  # No name of the program hides a builtin.
        with self.bound(**dict(zip("ABC", values, strict=False))):
            value = self.kept(syntax.expression(code), wanted)
        self.counts_comparisons, self.types = outer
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
        element = str(element_of(items.type))
        match name, rest:
            case ".pop", [] | [_]:
                (index,) = self._arguments(rest, ("int",))
                self.decided(Term(index))
                return pending(ops.POP, items.register, index)
            case (".count", [_]) | (".index", [_] | [_, _]):
                op, sought = ops.COUNT if name == ".count" else ops.INDEX, (element, "int")
                kind = compared_kind(items.type)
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
        return pending(
            ops.SORT, keys.register, items.register, reverse, when=compared_kind(keys.type)
        )

    def _best(self, name: str, items: ast.expr, node: ast.Call) -> Pending:
        """`min` or `max`. With a key or a generator it makes no list, as Python makes none."""
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        default, items = keywords.get("default"), as_generator(looped(items))
        if keywords.keys() - {"key", "default"} or (default and not is_plain(default)):
            raise unsupported(node)
        if not keywords and not isinstance(items, ast.GeneratorExp):
            listed = self.items(items, any_order=True)
            better = self.constant(ops.LESS if name == "min" else ops.GREATER)
            place = self.apply(ops.BEST, listed.register, better, when=compared_kind(listed.type))
            return Pending(ops.LOAD, Term(place), extra=listed.register)

        code, key, own = self.code, key_of(node), without_empty(self.type_of(node))
        best, top, found = code.private(), code.private(), self.apply(ops.MOVE, ZERO)
        if default:
            self.store(self.kept(default, own), best)
        if not isinstance(items, ast.GeneratorExp):
            if not key:  # Going through a list takes no steps.
                code_for = f"{name}(A) if A else B"
                return self._expand(code_for, own, self.items(items), Value(best, own))
            items, is_extra_turn = _each(syntax.name(_ITEM), items), False
        else:
            is_extra_turn = bool(key)

        def consider() -> None:
            item = self.value(items.elt)
            if is_extra_turn:
                code.emit(ops.TURN)
            rank, take, skip = item, Label(), Label()
            if key:  # It cannot see the generator's variables.
                inner, (self.variables, self.types) = (self.variables, self.types), outer
                variable, ranking = _applied(key)
                with self.bound(**{variable: item}):
                    rank = self.value(ranking)
                self.variables, self.types = inner
            code.emit(ops.BRANCH, Term(found), when=ops.EQUAL, target=take)
            counted, self.counts_comparisons = self.counts_comparisons, False
            with self.bound(A=rank, B=Value(top, rank.type)):
                is_better = syntax.expression("A < B" if name == "min" else "A > B")
                self.branch(is_better, skip, when=False)
            self.counts_comparisons = counted
            code.bind(take)
            self.store(self.convert(item, own), best)
            self.store(pending(ops.MOVE, rank.register), top)
            self.store(pending(ops.MOVE, self.constant(1)), found)
            code.bind(skip)

        outer = self.variables, self.types
        self.comprehend(items.generators, consider)
        if not default:
            self.stop_if(found, 0, ERROR)
        return pending(ops.MOVE, best)

    def _keys(self, items: Value, node: ast.Call) -> Value:
        if not (key := key_of(node)):
            return items
        variable, rank = _applied(key)
        with self.bound(**{"<items>": items}):
            return self.items(_each(rank, syntax.name("<items>"), variable))

    def _quantify(self, items: ast.expr, *, sought: bool) -> Pending:
        """`any` or `all`. A generator runs only as far as the first item that settles it."""
        generator = as_generator(items)
        if not isinstance(generator, ast.GeneratorExp):
            made = self.items(items)
            if element_of(made.type) not in SCALARS:
                raise unsupported(items)
            false = repr("" if made.type == "list[str]" else False)
            return self._expand(
                f"A.count({false}) < len(A)" if sought else f"{false} not in A", "bool", made
            )
        result, done = self.apply(ops.MOVE, self.constant(sought)), Label()
        self.comprehend(generator.generators, lambda: self.branch(generator.elt, done, when=sought))
        self.store(pending(ops.MOVE, self.constant(not sought)), result)
        self.code.bind(done)
        return pending(ops.MOVE, result)


def _float_in(text: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    return None


def _each(element: ast.expr, items: ast.expr, variable: str = _ITEM) -> ast.GeneratorExp:
    return ast.GeneratorExp(
        element, [ast.comprehension(ast.Name(variable, ast.Store()), items, [], 0)]
    )


def _applied(key: ast.expr) -> tuple[str, ast.expr]:
    """A variable, and the key's value for it."""
    match key:
        case ast.Name(function):
            return _ITEM, call(function, syntax.name(_ITEM))
        case ast.Attribute(_, "get"):
            return _ITEM, ast.Call(key, [syntax.name(_ITEM)], [])
        case ast.Lambda(ast.arguments([], [parameter], None, [], [], None, []), rank):
            return parameter.arg, rank
    raise unsupported(key)


def key_of(node: ast.Call) -> ast.expr | None:
    return next((keyword.value for keyword in node.keywords if keyword.arg == "key"), None)
