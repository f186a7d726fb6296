"""The functions of a file that might be its sort, and the ways in which each might be called."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import TypeAlias, cast

from synth.source.cutting import global_reads
from synth.source.example_calls import calls_of
from synth.source.script import Script
from synth.source.syntax import names, parse, substitute
from synth.verification.sorts.arguments import Call, Parameter, options_for, parameters_of
from synth.verification.sorts.locating.naming import Claim, claim_of

Methods: TypeAlias = dict[str, ast.FunctionDef]

GUESSES = "len(a)", "0", "len(a) - 1"
MOST_CALLS = 12
UNWRITTEN = re.compile(r"@(abc\.)?abstractmethod|\n    (raise NotImplementedError.*|pass|\.\.\.)$")
_BOUND = re.compile(r"[(=,] ?(len\(a\)(?: - 1)?)(?=[,)])")


@dataclass(frozen=True)
class Candidate:
    name: str
    """`function` or `Class.method`."""
    parameters: tuple[Parameter, ...]
    mentions: frozenset[str]
    """The names that its body uses."""
    calls: tuple[Call, ...] = ()
    """Likeliest first."""
    guessed: bool = False
    """The parameters' names did not say what to pass, so a failure may be ours."""
    bounded_calls: tuple[Call, ...] = ()
    """With bounds in place of defaults such as `hi=0`."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def claim(self) -> Claim:
        return claim_of(self.short_name)


def candidates(script: Script) -> dict[str, Candidate]:
    """Every function and method, by name. A later definition replaces an earlier one."""
    found: list[Candidate] = []
    classes: dict[str, Methods] = {}
    for statement in script.statements:
        match statement:
            case ast.FunctionDef(name, args) | ast.Assign([ast.Name(name)], ast.Lambda(args)):
                mentions = frozenset(script.reads[statement])
                found.append(_function(name, parameters_of(args), mentions, [Call(name)]))
            case ast.ClassDef(name, bases, body=body) as definition:
                methods: Methods = {}
                for base in reversed(bases):
                    methods |= classes.get(ast.unparse(base), {})
                own = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
                classes[name] = methods | _implied_constructor(definition) | own
                abstract = [b for b in map(ast.unparse, bases) if _is_abstract(classes.get(b, {}))]
                gone = tuple(f"{owner}." for owner in (name, *abstract))
                found = [old for old in found if not old.name.startswith(gone)]
                found += _methods(name, classes[name])
    return {candidate.name: _as_the_file_calls(candidate, script) for candidate in found}


def record_classes(script: Script) -> dict[str, list[str]]:
    """The arguments of each constructor that takes any values and only keeps them."""
    found: dict[str, list[str]] = {}
    for statement in script.statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(maker, [_, fields])):
                if ast.unparse(maker).endswith("namedtuple"):
                    found[name] = re.findall(r"\w+", ast.unparse(fields))
            case ast.ClassDef(name, body=body):
                if any(isinstance(node, ast.Raise | ast.Assert) for node in ast.walk(statement)):
                    continue
                found[name] = [ast.unparse(n.target) for n in body if isinstance(n, ast.AnnAssign)]
                for node in body:
                    if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                        found[name] = [p.name for p in parameters_of(node.args)[1:]]
    return found


def has_ordered_class(script: Script) -> bool:
    classes = (ast.unparse(s) for s in script.statements if isinstance(s, ast.ClassDef))
    return any(re.search(r"def __[lg]t__|order=True|NamedTuple", each) for each in classes)


def _as_the_file_calls(candidate: Candidate, script: Script) -> Candidate:
    """With the bounds that its author passes. Under others, a sort that is off by one can pass."""
    if len(candidate.calls) < 2:
        return candidate
    # Such a variable may no longer hold what was last assigned to its name.
    nodes = list(ast.walk(script.tree))
    unsure = names(node.target for node in nodes if isinstance(node, ast.AugAssign))
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name != candidate.short_name:
            unsure.update(each.arg for each in node.args.args)
    passed = set()
    for call, variables in calls_of(script.tree, [candidate.short_name]):
        sizes = {
            n: value
            for n, value in variables.items()
            if "len" in names([value]) and n not in unsure
        }
        text = ast.unparse(substitute(call, sizes))
        for argument in call.args:
            text = text.replace(f"len({ast.unparse(argument)})", "len(a)")
        passed.add(tuple(_BOUND.findall(text)))
    passed.discard(())
    calls = tuple(
        call for call in candidate.calls if tuple(_BOUND.findall(call.template)) in passed
    )
    return replace(candidate, calls=calls or candidate.calls)


def _methods(owner: str, methods: Methods) -> Iterator[Candidate]:
    constructor = parameters_of(methods["__init__"].args)[1:] if "__init__" in methods else []
    fields = [p for p in constructor if not p.is_varied]
    for name, method in methods.items():
        if name.startswith("__"):
            continue
        given = {each.arg for each in method.args.args} - {"self", "cls"}
        attributes = [node for node in ast.walk(method) if isinstance(node, ast.Attribute)]
        # `a.sort()` is the list's own method, and no call of one that this class has.
        own = {node.attr for node in attributes if ast.unparse(node.value) not in given}
        mentions = frozenset(global_reads(method) | own)
        full_name = f"{owner}.{name}"
        parameters = parameters_of(method.args)
        decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
        unbound = len(method.args.args) == 1 and method.args.args[0].arg not in ("self", "cls")
        if "staticmethod" not in decorators and not unbound:
            parameters = parameters[1:]
        needed = [p for p in parameters if p.default is None and not p.is_varied]
        # If the method takes no list, the constructor does, even where it has a default.
        unknown = [p for p in fields if p.default is None] or fields[: not needed]
        objects = _calls([Call(owner)], constructor, {p: ("a", *p.options) for p in unknown})
        bound = [each.within(f"{{}}.{name}") for each in objects]
        if decorators & {"staticmethod", "classmethod"} or unbound:
            yield _function(full_name, parameters, mentions, [Call(full_name)])
        elif not unknown:
            yield _function(full_name, parameters, mentions, bound)
        else:  # The list may go to the constructor, to the method, or to both.
            either = {p: (*p.options, "a") if p.options else ("a", *GUESSES) for p in needed}
            calls = _calls(bound, parameters, either)
            # An object that copies the list may leave the result in its copy.
            for field in _fields_holding(unknown[0].name, methods["__init__"]):
                held = [each.within(f"(it := {{}}).{name}") for each in objects]
                calls += tuple(
                    call.within(f"({{}} or it.{field})")
                    for call in _calls(held, parameters, either)
                )
            yield Candidate(full_name, tuple(parameters), mentions, calls, guessed=True)


def _implied_constructor(definition: ast.ClassDef) -> Methods:
    """A dataclass's, as far as the arguments that it cannot do without."""
    if not any("dataclass" in ast.unparse(each) for each in definition.decorator_list):
        return {}
    fields = [node for node in definition.body if isinstance(node, ast.AnnAssign)]
    needed = dict.fromkeys(ast.unparse(field.target) for field in fields if field.value is None)
    [constructor] = parse(f"def __init__(self, {', '.join(needed)}): ...").body
    return {"__init__": cast(ast.FunctionDef, constructor)}


def _is_abstract(methods: Methods) -> bool:
    """Some method is left for a subclass to supply."""
    return any(map(UNWRITTEN.search, map(ast.unparse, methods.values())))


def _fields_holding(parameter: str, constructor: ast.FunctionDef) -> Iterator[str]:
    for node in constructor.body:
        match node:
            case ast.Assign([ast.Attribute(attr=field)], value) if parameter in names([value]):
                if not isinstance(value, ast.Name) and "len" not in names([value]):
                    yield field


def _function(
    name: str, parameters: list[Parameter], mentions: frozenset[str], callees: list[Call]
) -> Candidate:
    options = {p: p.options for p in parameters if p.default is None}
    if not options:
        return Candidate(name, tuple(parameters), mentions)
    only_bounds = list(options.values()) == [options_for("lo"), options_for("hi")]
    # Short names such as `l` and `n` name lists too, when no other parameter does.
    options[next((p for p in options if not p.options), parameters[0])] = ("a",)
    guessed = only_bounds or () in options.values()
    options = {p: values or GUESSES for p, values in options.items()}
    bounds = {p: p.options for p in parameters if p.is_fixed_bound}
    calls = _calls(callees, parameters, options)
    bounded = _calls(callees, parameters, options | bounds) if bounds else ()
    return Candidate(name, tuple(parameters), mentions, calls, guessed, bounded)


def _calls(
    callees: list[Call], parameters: list[Parameter], options: dict[Parameter, tuple[str, ...]]
) -> tuple[Call, ...]:
    """With each choice of arguments for these parameters, and for those that we vary."""
    passed = [p for p in parameters if p in options or p.is_varied]
    arguments = [[p.prefix + value for value in options.get(p, p.options)] for p in passed]
    defaults = tuple(p.as_default for p in parameters if p.is_varied and p.as_default)
    return tuple(
        Call(f"{callee.template}({', '.join(chosen)})", callee.defaults + defaults)
        for callee in callees
        for chosen in islice(product(*arguments), MOST_CALLS)
    )[:MOST_CALLS]
