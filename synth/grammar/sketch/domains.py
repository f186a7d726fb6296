"""The domains that a gap supplies: the sketch's names, literals and phrases, by type."""

import ast
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from synth.grammar.checks import own_nodes
from synth.grammar.inference import known_type
from synth.grammar.sketch.model import Function, Gap, reached
from synth.grammar.sketch.module import is_small
from synth.grammar.sketch.variables import returned_values
from synth.grammar.types import TYPES, Type, element_of, is_list, list_of, type_of_value
from synth.source import syntax

MOST_TERMS, LONGEST_TERM = 8, 40
_AWAITED = 2
"""The last rank of target that the written part seems to wait for."""
_NEVER = 6
_TERMS = ast.Subscript | ast.BinOp | ast.Call | ast.Compare | ast.Attribute


def prefix(kind: Type | None) -> str:
    """How the names of a type's domains begin."""
    return f"{element_of(kind)}_list" if is_list(kind) else str(kind)


def supplied(
    gap: Gap,
    functions: Mapping[str, Function],
    constants: Mapping[str, Sequence[Any]],
    *,
    is_entry: bool,
) -> dict[str, list[str]]:
    """Each with the most promising first. `constants` are the caller's, by any domain's name."""
    function = functions[gap.function]
    nodes = own_nodes(function.body)
    nearest = sorted(nodes, key=lambda node: abs(getattr(node, "lineno", math.inf) - gap.line))
    everywhere = [*nearest, *syntax.walk(one for each in functions.values() for one in each.body)]
    literals = [node.value for node in everywhere if isinstance(node, ast.Constant)]
    literals += [value for values in constants.values() for value in values]
    variables = [name for name in gap.types if gap.types[name] in TYPES]
    names = _by_relevance(variables, gap, function, nearest)
    inputs = [name for name in names if name not in function.variables and name not in gap.starts]
    ranks = _target_ranks(gap, function, nodes, is_entry=is_entry)
    targets = sorted((name for name in names if name in ranks), key=ranks.__getitem__)
    if any(gap.types[name] == "float" for name in targets) and all(
        ranks[name] > _AWAITED for name in targets if gap.types[name] == "int"
    ):  # Among floats, such an integer is only good for counting.
        targets = [name for name in targets if gap.types[name] != "int"]
    terms = [node for node in nearest if isinstance(node, _TERMS) and _suits(node, gap)]
    typed: dict[str, list[tuple[str, Type | None]]] = {
        "names": [(name, gap.types[name]) for name in names],
        "inputs": [(name, gap.types[name]) for name in inputs],
        "targets": [(name, gap.types[name]) for name in targets],
        "outputs": [(name, gap.types[name]) for name in targets if ranks[name] <= _AWAITED],
        "spares": [(name, gap.types[name]) for name in function.variables],
        "literals": [(repr(one), type_of_value(one)) for one in literals if _is_literal(one)],
        "terms": [(ast.unparse(node), known_type(node, gap.types)) for node in terms],
    }
    domains = {name: list(map(repr, values)) for name, values in constants.items()}
    for kind in TYPES:
        for sort, pairs in typed.items():
            own = list(dict.fromkeys(text for text, its in pairs if its == kind))
            domains[f"{prefix(kind)}_{sort}"] = own[: MOST_TERMS if sort == "terms" else None]
    for kind in "int", "float":
        table = list_of(list_of(kind))
        domains[f"{kind}_tables"] = own = [name for name in gap.types if gap.types[name] == table]
        domains[f"{kind}_table_targets"] = [name for name in own if name not in gap.read_only]
    gives_one = gap.may_return and len(gap.results) == 1 and gap.results[0] in TYPES
    domains["returned"] = [f"*{prefix(gap.results[0])}_arguments"] if gives_one else []
    counted = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    counted += [node.target for node in nodes if type(node) is ast.For and _counts(node)]
    indices = [name for name in domains["int_inputs"] if name in syntax.names(counted)]
    return domains | {"indices": indices or domains["int_names"]}


def worth_calling(gap: Gap, functions: Mapping[str, Function]) -> set[str]:
    """Not those that lead back to the gap, unless the written part recurses or has a base case."""
    own, body = functions[gap.function].short_name, functions[gap.function].body
    unlooped = (each for each in body if not isinstance(each, ast.For | ast.While))
    has_base_case = any(isinstance(node, ast.If | ast.IfExp) for node in syntax.walk(unlooped))
    allowed = {*reached(own, functions), *[own] * (has_base_case and not gap.in_loop)}
    return {
        name
        for name in gap.functions
        if name in allowed or own not in (name, *reached(name, functions))
    }


def _counts(loop: ast.For) -> bool:
    return syntax.called(loop.iter) in ("range", "enumerate")


def _by_relevance(
    names: Iterable[str], gap: Gap, function: Function, nearest: list[ast.AST]
) -> list[str]:
    """A variable that the written part never reads is there for a gap. Then come those near by."""
    mentions = list(dict.fromkeys(node.id for node in nearest if isinstance(node, ast.Name)))
    read = syntax.names_read(function.body)

    def rank(name: str) -> tuple[int, int]:
        if name in function.variables:
            return 3, 0
        if name in gap.starts or (name not in gap.scope and name not in mentions):
            return 2, 0
        return (1, mentions.index(name)) if name in read and name in mentions else (0, 0)

    return sorted(names, key=rank)


def _target_ranks(
    gap: Gap, function: Function, nodes: list[ast.AST], *, is_entry: bool
) -> dict[str, int]:
    """First come the variables that the written part reads later on, but sets only once."""
    loops = [node for node in nodes if isinstance(node, ast.For | ast.While)]
    around = [loop for loop in loops if gap.node in ast.walk(loop)]
    counters = syntax.names_bound(loop.target for loop in around if isinstance(loop, ast.For))
    repeated = [part for loop in around for part in (*loop.body, getattr(loop, "test", None))]
    later = [node for node in nodes if isinstance(node, ast.stmt) and node.lineno >= gap.line]
    live = syntax.names_read([*filter(None, repeated), *later])
    changed = [node.value for node in nodes if type(node) is ast.Subscript and _is_store(node)]
    stores = [*map(syntax.bound_by, nodes), *map(ast.unparse, changed)]
    steering = syntax.names(loop.test for loop in around if isinstance(loop, ast.While))
    returned = {ast.unparse(one) for values in returned_values(function.body) for one in values}
    held = gap.value.split(", ")

    def rank(name: str) -> int:
        if name in held:
            return 0
        if name in function.variables:
            return 4
        if name not in function.parameters and name in function.types:
            return 5 if name not in live else 1 if stores.count(name) == 1 else _AWAITED
        if is_list(gap.types[name]):
            is_changed = name in stores or name in returned or not function.results
            is_input = _NEVER if is_entry else 5  # A helper may well be there to change its list.
            return _AWAITED if is_changed or name not in function.types else is_input
        return _AWAITED if name in live & steering or name in returned else 3

    ranks = {name: rank(name) for name in gap.assignable if name not in counters}
    return {name: own for name, own in ranks.items() if own != _NEVER}


def _is_store(node: ast.Subscript) -> bool:
    return isinstance(node.ctx, ast.Store)


def _is_literal(value: Any) -> bool:
    return (
        type(value) in (int, float, str)
        and len(repr(value)) <= LONGEST_TERM
        and value != math.inf
        and is_small(value)
    )


def _suits(term: ast.expr, gap: Gap) -> bool:
    """Whether it means something here, and only reads: a method or a function may do more."""
    names = syntax.names([term])
    methods = (node for node in ast.walk(term) if isinstance(node, ast.Attribute))
    return (
        len(ast.unparse(term)) <= LONGEST_TERM
        and not names & (gap.reserved | gap.functions.keys() | gap.starts.keys())
        and not syntax.names_bound([term])
        and not any(isinstance(node, ast.Constant) and node.value is ... for node in ast.walk(term))
        and all(name in gap.types or name in ("len", "abs", "min", "max", "math") for name in names)
        and all(known_type(node.value, gap.types) in ("str", None) for node in methods)
    )
