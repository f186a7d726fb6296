"""One action, parsed and checked against a gap."""

import ast
import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import islice, product
from typing import NamedTuple

import sandbox
from synth.grammar import checks
from synth.grammar.inference import known_type, type_of
from synth.grammar.model import Action, Choices, Expression
from synth.grammar.sketch.model import Gap
from synth.grammar.typecheck import check_types
from synth.grammar.types import SCALARS, Type, TypeMismatch, element_of
from synth.source import syntax
from synth.support.errors import InputError, unknown

MAX_CODE_CHARACTERS = 10_000
MAX_HOLES = 8
MAX_CHOICES = 1000
MAX_DEPTH = 16
"""Of nested statements in a program. CPython refuses more than 20 nested loops."""


@dataclass(frozen=True)
class Fragment:
    action: Action
    gap: Gap
    statements: list[ast.stmt]
    holes: dict[str, list[ast.expr]]
    private: frozenset[str]
    """The names that it assigns and that belong to each use of it."""
    reach: int
    """How many statements deep it goes."""
    encloses: int | None
    """How many statements deep its `...` lies, or None if it opens no block."""

    @property
    def expansions(self) -> int:
        return math.prod(len(choices) for choices in self.holes.values())

    def visible(self) -> dict[str, Type]:
        """The gap's variables that no comprehension or lambda of this code hides from a hole."""
        nodes = list(syntax.walk(self.statements))
        binders = [node.target for node in nodes if isinstance(node, ast.comprehension)]
        hidden = syntax.names(binders) | {node.arg for node in nodes if isinstance(node, ast.arg)}
        if hidden & self.holes.keys():
            return {}
        return {name: own for name, own in self.gap.scope.items() if name not in hidden}

    def fill(self, choices: Sequence[int]) -> list[ast.stmt]:
        """The statements with the given choice in each hole."""
        chosen = zip(self.holes.items(), choices, strict=False)
        return syntax.substitute(self.statements, {hole: own[at] for (hole, own), at in chosen})


def parse_fragment(action: Action, gap: Gap, domains: Mapping[str, Choices]) -> Fragment:
    """Raises InputError, naming the file and the action, for any mistake in it."""
    with naming(action):
        fragment = _parse(action, gap, domains)
        _check_expansions(fragment)
        return fragment


def well_typed(
    action: Action, gap: Gap, domains: Mapping[str, Choices], *, exact: bool = False
) -> Action | None:
    """The action with only choices that suit the gap's types together, or None if none do.

    Where two choices suit apart but not together, that of the earlier hole goes.
    """
    if not action.typed:
        return action
    # Among integers alone, a float in their place is the writer's choice, and the sandbox runs it.
    exact = exact or any("float" in (own, element_of(own)) for own in gap.types.values())
    with naming(action):
        fragment = _parse(action, gap, domains)
        kinds = [_by_type(own, fragment.visible()) for own in fragment.holes.values()]

        @cache
        def suits(filling: tuple[int, ...]) -> bool:
            statements = syntax.reparsed(fragment.fill(filling))
            try:
                check_types(statements, gap.types, gap.results, exact=exact)
            except TypeMismatch:
                return False
            return True

        def fillings(choices: Iterable[Iterable[int]]) -> Iterator[tuple[int, ...]]:
            return islice(product(*map(dict.fromkeys, choices)), MAX_CHOICES)

        if (first := next(filter(suits, fillings(kinds)), None)) is None:
            return None
        holes, good = dict(action.holes), [[at] for at in first]
        for hole, (name, choices) in reversed(list(enumerate(fragment.holes.items()))):
            good[hole] = [
                at
                for at in dict.fromkeys(kinds[hole])
                if all(map(suits, fillings([*good[:hole], [at], *good[hole + 1 :]])))
            ]
            if set(good[hole]) != set(kinds[hole]):
                pairs = zip(choices, kinds[hole], strict=True)
                holes[name] = [ast.unparse(choice) for choice, at in pairs if at in good[hole]]
        return replace(action, holes=holes)


def _by_type(choices: list[ast.expr], visible: Mapping[str, Type]) -> list[int]:
    """For each choice, the first one of its type. One whose type is not known stands alone."""
    first: dict[Type | None, int] = {}
    kinds = []
    for at, choice in enumerate(choices):
        own = known_type(choice, visible)
        kinds.append(first.setdefault(own, at) if own else at)
    return kinds


@contextmanager
def naming(part: Action | Expression) -> Iterator[None]:
    """A mistake that is found meanwhile is named with its file and its part."""
    try:
        yield
    except ValueError as error:  # Besides our own, Python's for a number too long to write out.
        raise part.mistake(error) from None
    except (RecursionError, MemoryError):
        raise part.mistake("it is nested too deeply") from None


def _parse(action: Action, gap: Gap, domains: Mapping[str, Choices]) -> Fragment:
    module = _parse_python(textwrap.dedent(action.code).strip("\n"), "the code")
    if not module.body:
        raise InputError("the code is empty")
    if action.typed and all(type(one) is ast.FunctionDef for one in module.body):
        raise InputError("it defines a function that nothing calls; write the body alone")
    if len(action.holes) > MAX_HOLES:
        raise InputError(f"it has {len(action.holes)} holes, and the limit is {MAX_HOLES}")
    checks.check_structure(module.body)
    reach, encloses = checks.nesting(module)
    if reach > MAX_DEPTH:
        raise InputError(f"the code is nested {reach} deep, and the limit is {MAX_DEPTH}")

    module.body = syntax.rewrite(module, _without_math_import).body
    for node in checks.own_nodes(module.body):
        if isinstance(node, ast.Return) and node.value is None and gap.result:
            node.value = syntax.expression(gap.result)
    holes = {hole: _choices(hole, domain, domains) for hole, domain in action.holes.items()}
    assigned = syntax.names(module.body, ast.Store)
    for hole, choices in holes.items():
        _check_hole(hole, choices, module.body, gap, assigned=hole in assigned)
    private = checks.private_names(module.body) - {*gap.types, *holes}
    return Fragment(action, gap, module.body, holes, private, reach, encloses)


def _without_math_import(node: ast.AST) -> syntax.Replacement:
    """Every action may use `math`, and an import inside the function would hide it from others."""
    return [] if isinstance(node, ast.Import) and ast.unparse(node) == "import math" else None


def _parse_python(code: str, what: str) -> ast.Module:
    if len(code) > MAX_CODE_CHARACTERS:
        raise InputError(f"{what} is longer than the limit of {MAX_CODE_CHARACTERS:,} characters")
    try:
        return syntax.parse(code)
    except SyntaxError as error:
        problem = error.msg + (f" (line {error.lineno})" if error.lineno else "")
        if isinstance(error, IndentationError) and "..." not in code:
            problem += "; if it opens a block, write `...` where the block's rows go"
        raise InputError(f"{what} does not parse: {problem}") from None


def _choices(hole: str, domain: str | Choices, domains: Mapping[str, Choices]) -> list[ast.expr]:
    if not hole.isidentifier():
        raise InputError(f"hole {hole!r} is not a name")
    if isinstance(domain, str) and domain not in domains:
        if not domains:
            raise InputError(f'no domain {domain!r}; add [domains], or extends = "standard"')
        raise unknown("domain", domain, domains)
    texts = domains[domain] if isinstance(domain, str) else domain
    if not 0 < len(texts) <= MAX_CHOICES:
        raise InputError(f"hole {hole} has {len(texts)} choices; it needs 1 to {MAX_CHOICES}")
    return [parse_expression(str(text), f"choice {text!r} of hole {hole}") for text in texts]


@lru_cache(10_000)
def parse_expression(code: str, what: str) -> ast.expr:
    match _parse_python(code.strip(), what).body:
        case [ast.Expr(value) as line] if not syntax.is_body(line):
            checks.check_structure([line])
            return value
    raise InputError(f"{what} is not an expression")


def _check_hole(
    hole: str, choices: list[ast.expr], code: list[ast.stmt], gap: Gap, *, assigned: bool
) -> None:
    if hole in gap.types:
        raise InputError(f"hole {hole} has the name of a variable")
    if hole not in syntax.names(code):
        raise InputError(f"hole {hole} is declared, but the code does not use it")
    for choice in choices if assigned else ():
        variable = isinstance(choice, ast.Name) and choice.id in gap.assignable
        if not variable and not isinstance(choice, ast.Subscript):
            text = ast.unparse(choice)
            raise InputError(f"hole {hole} is assigned, but {text!r} is not a variable or a cell")


def _kinds(choices: list[ast.expr], gap: Gap) -> list[int]:
    """For each choice, the first one of its shape."""
    first: dict[Shape, int] = {}
    return [first.setdefault(abstract(one, gap.types, "")[0], at) for at, one in enumerate(choices)]


def _check_expansions(fragment: Fragment) -> None:
    """Try the fragment with each kind of choice in each hole, one hole at a time."""
    first, gap = [0] * len(fragment.holes), fragment.gap
    fillings = {tuple(first): None}
    for hole, choices in enumerate(fragment.holes.values()):
        fillings |= {(*first[:hole], at, *first[hole + 1 :]): None for at in _kinds(choices, gap)}
    for filling in fillings:
        # Through text, so that the substituted names are marked as read or assigned.
        code = syntax.unparse(fragment.fill(filling))
        function = f"def program({', '.join(gap.types)}):\n{textwrap.indent(code, ' ')}"
        if refusal := sandbox.check(function):
            raise InputError(f"the sandbox refuses it: {refusal.message}")
        statements = syntax.parse(code).body
        checks.check_names(statements, gap.types)
        if fragment.action.typed:
            # One grammar serves tasks with different results, so what it returns is no mistake.
            check_types(statements, gap.types)


class Shape(NamedTuple):
    """A choice without its variables and literals: `i + 1` and `j + k` have one shape."""

    code: str
    leaves: tuple[Type, ...]


def abstract(
    choice: ast.expr, visible: Mapping[str, Type], prefix: str
) -> tuple[Shape, list[ast.expr]]:
    """A choice's shape, and the leaves that were taken out of it. Lists stay in the shape.

    Whatever is worked out for one choice of a shape holds for all.
    """
    if number := number_in(choice):  # A grammar may have thousands of these.
        return Shape(f"{prefix}LEAF0", (type(number.value).__name__,)), [number]
    own = syntax.names_bound([choice])
    leaves: list[ast.expr] = []

    def take(node: ast.AST) -> ast.AST | None:
        match node:
            case ast.JoinedStr():
                return node
            case ast.Name(name) if visible.get(name) in SCALARS and name not in own:
                leaves.append(node)
            case ast.Constant(str()):
                leaves.append(node)
            case _ if number := number_in(node):
                leaves.append(number)
            case _:
                return None
        return syntax.name(f"{prefix}LEAF{len(leaves) - 1}")

    code = ast.unparse(syntax.rewrite(choice, take))
    return Shape(code, tuple(str(type_of(leaf, visible)) for leaf in leaves)), leaves


def number_in(node: ast.AST) -> ast.Constant | None:
    """The literal, if that is all it is. A minus sign becomes a part of it."""
    match node:
        case ast.Constant(int() | float()):
            return node
        case ast.UnaryOp(ast.USub(), ast.Constant(int(size) | float(size))):
            return ast.Constant(-size)
    return None
