"""The sketch of a sort: checking it, and reading off what its variables are for.

The roles only narrow the choices that the grammar `sort-sketch` offers first hand. A row can still
copy any position into a cursor.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from synth.grammar import Action, Frame, Grammar
from synth.grammar.frame import SORT
from synth.grammar.sketch.model import Function, arguments_from, reached
from synth.source import syntax
from synth.support.errors import InputError

CURSORS = 2
"""A function with a gap gets spare integers until it has this many of its own to work with."""
_SCALING = ast.Mult | ast.Div | ast.FloorDiv | ast.LShift | ast.RShift


def frame_of(grammar: Grammar, origin: str) -> Frame:
    """The grammar's sketch, or else the plain function `sort(a)`."""
    if not grammar.sketch:
        return SORT
    frame = Frame.parse(grammar.sketch, "sort", origin, spares={})
    entry = frame.entry
    needed = [kind for name, kind in entry.parameters.items() if name not in frame.defaults]
    if needed != ["list[int]"] or entry.results not in ((), ("list[int]",)):
        raise InputError(
            f"{origin}: line {entry.line}: `sort` must take one list[int], and either return a "
            "list[int] or sort in place"
        )
    several = _has_several_lists(frame)
    spares = CURSORS - min(len(_own_cursors(one, several)) for one in _with_gaps(frame))
    if spares <= 0:
        return frame
    return Frame.parse(grammar.sketch, "sort", origin, spares={"int": spares})


def with_roles(grammar: Grammar, frame: Frame) -> Grammar:
    """A grammar that descends from `sort-sketch`, with this sketch's names in its domains."""
    if "limits" not in grammar.domains or grammar.is_builtin:
        return grammar
    ends, several = _ends(frame), _has_several_lists(frame)
    domains: dict[str, list[str]] = defaultdict(list)
    for function in _with_gaps(frame):
        roles = _integer_roles(function, ends[function.name], several)
        if several:
            roles |= _list_roles(function, frame, ends[function.name])
        for role, names in roles.items():
            domains[role] += names
    if not several and not domains["limits"]:  # The grammar's own are the list's.
        del domains["limits"], domains["lasts"]
    # Among several lists, leaving early is an easy way to lose no element, and leads nowhere.
    unwanted = [action.name for action in grammar.actions if several and action.code == "return"]
    return grammar.extend(
        *_calls(frame, ends, several), remove=unwanted, domains=domains, name=grammar.name
    )


def recursive_function(frame: Frame) -> Function | None:
    """One whose written part calls it, unless the sketch has seen to the limit on recursion."""
    if "setrecursionlimit" in map(syntax.called, ast.walk(syntax.parse(frame.runnable))):
        return None
    for function in frame.functions.values():
        if function.short_name in reached(function.short_name, frame.functions):
            return function
    return None


def _has_several_lists(frame: Frame) -> bool:
    return any([*gap.scope.values()].count("list[int]") > 1 for gap in frame.gaps)


def _integer_roles(function: Function, ends: dict[str, int], several: bool) -> dict[str, list[str]]:
    values, elements = dict(_assignments(function)), _elements(function)
    # A local that starts at the end, as one of a quicksort's cursors does, is no limit.
    limits = [name for name in ends if name in function.parameters or _is_length(values[name])]
    given = [name for name in _of_type(function, "int", function.parameters) if name not in limits]
    own, spare = _own_cursors(function, several), list(function.variables)
    counters = [name for name in _counters(function) if name not in elements]
    strides = _strides(function)
    return {
        "positions": [*own, *counters, *given, *spare, *_marks(function) * several, *strides],
        "cursors": [*own, *given * (not several or len(own) < CURSORS), *spare],
        "writers": [*reversed(own[CURSORS:]), *given[:1], *own[:CURSORS], *spare],
        "limits": [_plus(name, -ends[name]) for name in limits if not several],
        "lasts": [_plus(name, -ends[name] - 1) for name in limits],
        "strides": [] if several else strides,
        "elements": elements,
    }


def _list_roles(function: Function, frame: Frame, ends: dict[str, int]) -> dict[str, list[str]]:
    started = [name for gap in frame.gaps for name in gap.starts]
    values = {name: ast.unparse(value) for name, value in _assignments(function)}
    lists = _of_type(function, "list[int]", function.types)
    given = [name for name in lists if name in function.parameters]
    grown = [name for name in lists if name in started or values.get(name) == "[]"]
    stores = (node for node in syntax.walk(function.body) if isinstance(node, ast.Subscript))
    written = syntax.names(node.value for node in stores if isinstance(node.ctx, ast.Store))
    blank = [name for name in lists if name in _blank(function, frame)]
    if not grown and len(given) == 2 and len(written.intersection(given)) == 1:
        # The sketch copies one to the other, before the gap or after. The rows go the other way.
        blank = [name for name in given if name not in written]
    copies = [name for name in lists if name not in (*given, *grown, *blank)]
    # A list that has been taken apart into two others is not read again.
    read = [name for name in given if name not in blank and len(copies) < 2]
    integers = _of_type(function, "int", function.parameters)
    limits = [name for name in ends if name in (*integers, *_marks(function))]
    # The first parameter that is no limit is where the range starts.
    inner = [name for name in integers if name not in limits][1:]
    inner += [name for name in _marks(function) if name not in limits]
    shift = max((-ends[name] for name in limits), default=0)  # 1 where ranges include their ends
    bounds = [_plus(name, shift) for name in (*limits, *inner)]
    return {
        "lone": [],
        "wholes": [*copies, *read * (not limits), *grown * (len(grown) > 1)],
        "parts": read * bool(bounds),
        "bounds": bounds * bool(read),
        "grown": grown,
        "filled": [] if grown else blank or given,
        "unwritten": [name for name in given if not function.results and name not in written],
    }


def _blank(function: Function, frame: Frame) -> set[str]:
    """Its variables that start as `[0] * n` does, and the parameters that are passed such a one."""

    def own(holder: Function) -> set[str]:
        return {
            name
            for name, value in _assignments(holder)
            if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult)
        }

    passed = (
        parameter
        for caller in frame.functions.values()
        for owner, parameter, value in arguments_from(caller, frame.functions)
        if owner == function.name and ast.unparse(value) in own(caller)
    )
    return {*own(function), *passed}


def _calls(frame: Frame, ends: dict[str, dict[str, int]], several: bool) -> Iterator[Action]:
    """Of the helpers that change a list, unless they lead back to a gap.

    Within one list a helper may call itself, since that is one way to write a loop.
    """
    unfinished = {function.name for function in _with_gaps(frame)}
    for name, function in frame.functions.items():
        open_ones = {name, *function.calls} & unfinished
        changes = not function.results and {*function.parameters.values()} == {"list[int]", "int"}
        if not (changes and function.is_simple) or open_ones - (set() if several else {name}):
            continue
        holes: dict[str, str | list[str]] = {}
        for at, (parameter, kind) in enumerate(function.parameters.items()):
            holes[f"INPUT{at}"] = "index" if kind == "int" else "int_list_names"
            if parameter in ends[name]:
                holes[f"INPUT{at}"] = ["*lasts" if ends[name][parameter] else "*limits", "*stop"]
        yield Action(f"call {name}", f"{name}({', '.join(holes)})", holes=holes, weight=2)


def _ends(frame: Frame) -> dict[str, dict[str, int]]:
    """[function][variable]: 0 if it is ever given a list's length, or -1 if only one less."""
    ends: dict[str, dict[str, int]] = {name: {} for name in frame.functions}
    for _ in range(2 * len(frame.functions)):  # Enough to pass through each local and each call.
        for name, function in frame.functions.items():
            given = [(name, *pair) for pair in _assignments(function)]
            for owner, variable, value in chain(given, arguments_from(function, frame.functions)):
                if (offset := _offset(value, ends[name])) in (0, -1):
                    ends[owner][variable] = max(offset, ends[owner].get(variable, -1))
    return ends


def _offset(value: ast.expr, ends: dict[str, int]) -> int | None:
    """What has been added to a list's length, at most, to give this value."""
    match value:
        case ast.Name(name):
            return ends.get(name)
        case ast.BinOp(left, ast.Sub(), ast.Constant(1)):
            return None if (offset := _offset(left, ends)) is None else offset - 1
        case ast.Call(ast.Name("min"), parts):
            offsets = (_offset(part, ends) for part in parts)
            return next((offset for offset in offsets if offset is not None), None)
    return 0 if _is_length(value) else None


def _is_length(value: ast.expr) -> bool:
    return syntax.called(value) == "len"


def _assignments(function: Function) -> Iterator[tuple[str, ast.expr]]:
    for node in syntax.walk(function.body):
        for target in node.targets if isinstance(node, ast.Assign) else ():
            assert isinstance(node, ast.Assign)
            pairs: Iterable[tuple[ast.expr, ast.expr]] = [(target, node.value)]
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = zip(target.elts, node.value.elts, strict=False)
            yield from ((name.id, value) for name, value in pairs if isinstance(name, ast.Name))


def _elements(function: Function) -> list[str]:
    """The integers that are read out of a list."""
    names = [name for name, value in _assignments(function) if isinstance(value, ast.Subscript)]
    names += [
        ast.unparse(node.target)
        for node in syntax.walk(function.body)
        if isinstance(node, ast.For) and isinstance(node.iter, ast.Name | ast.Subscript)
    ]
    return _of_type(function, "int", names)


def _counters(function: Function) -> list[str]:
    loops = (node.target for node in syntax.walk(function.body) if isinstance(node, ast.For))
    return _of_type(function, "int", sorted(syntax.names(loops)))


def _strides(function: Function) -> list[str]:
    """The integers that the written part scales from themselves, as a Shell sort does its gap."""
    updates = [
        (ast.unparse(node.target), ast.BinOp(node.target, node.op, node.value))
        for node in syntax.walk(function.body)
        if isinstance(node, ast.AugAssign)
    ]
    scaled = (
        name
        for name, value in chain(_assignments(function), updates)
        if name in syntax.names([value])
        and any(isinstance(one, _SCALING) for one in ast.walk(value))
    )
    return _of_type(function, "int", scaled)


def _marks(function: Function) -> list[str]:
    """The integers that are worked out, as the middle of a range is. A merge's cursors are not."""
    taken = {*function.parameters, *_elements(function), *_strides(function)}
    names = (name for name, value in _assignments(function) if not _is_start(value))
    return _of_type(function, "int", (name for name in names if name not in taken))


def _is_start(value: ast.expr) -> bool:
    """A number, a variable or a length, give or take a number."""
    match value:
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()) | ast.UnaryOp(_, left):
            return _is_start(left)
    return isinstance(value, ast.Name | ast.Constant) or _is_length(value)


def _own_cursors(function: Function, several: bool) -> list[str]:
    taken = {*function.parameters, *_elements(function), *_counters(function), *_strides(function)}
    taken.update(_marks(function) * several)
    names = [name for name, value in _assignments(function) if not _is_length(value)]
    return _of_type(function, "int", (name for name in names if name not in taken))


def _of_type(function: Function, kind: str, names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if function.types.get(name) == kind]


def _with_gaps(frame: Frame) -> list[Function]:
    return [frame.functions[name] for name in dict.fromkeys(gap.function for gap in frame.gaps)]


def _plus(name: str, number: int) -> str:
    return f"{name} {'+' if number > 0 else '-'} {abs(number)}" if number else name
