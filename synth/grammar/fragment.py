"""One action, parsed and checked against a frame."""

import ast
import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sandbox
from synth.grammar import checks
from synth.grammar.frame import Frame
from synth.grammar.model import Action, Choices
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

    def fill(self, choices: Sequence[int]) -> list[ast.stmt]:
        """The statements with the given choice in each hole."""
        chosen = zip(self.holes.items(), choices, strict=False)
        return syntax.substitute(self.statements, {hole: own[at] for (hole, own), at in chosen})


def parse_fragment(action: Action, frame: Frame, domains: Mapping[str, Choices]) -> Fragment:
    """Raises InputError, naming the file and the action, for any mistake in it."""
    try:
        return _parse(action, frame, domains)
    except ValueError as error:  # Besides our own, Python's for a number too long to write out.
        raise action.mistake(error) from None
    except (RecursionError, MemoryError):
        raise action.mistake("the code is nested too deeply") from None


def _parse(action: Action, frame: Frame, domains: Mapping[str, Choices]) -> Fragment:
    module = _parse_python(textwrap.dedent(action.code).strip("\n"), "the code")
    if not module.body:
        raise InputError("the code is empty")
    if len(action.holes) > MAX_HOLES:
        raise InputError(f"it has {len(action.holes)} holes, and the limit is {MAX_HOLES}")
    checks.check_structure(module.body)
    reach, encloses = checks.nesting(module)
    if reach > MAX_DEPTH:
        raise InputError(f"the code is nested {reach} deep, and the limit is {MAX_DEPTH}")

    for node in checks.own_nodes(module.body):
        if isinstance(node, ast.Return) and node.value is None:
            node.value = ast.parse(frame.result, mode="eval").body
    holes = {hole: _choices(hole, domain, domains) for hole, domain in action.holes.items()}
    assigned = syntax.names(module.body, ast.Store)
    for hole, choices in holes.items():
        _check_hole(hole, choices, module.body, frame, assigned=hole in assigned)
    private = checks.private_names(module.body) - {*frame.names, *holes}
    fragment = Fragment(action, module.body, holes, private, reach, encloses)
    _check_expansions(fragment, frame)
    return fragment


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
    choices = []
    for text in texts:
        match _parse_python(str(text).strip(), f"choice {text!r} of hole {hole}").body:
            case [ast.Expr(value) as line] if not syntax.is_body(line):
                checks.check_structure([line])
                choices.append(value)
            case _:
                raise InputError(f"choice {text!r} of hole {hole} is not an expression")
    return choices


def _check_hole(
    hole: str, choices: list[ast.expr], code: list[ast.stmt], frame: Frame, *, assigned: bool
) -> None:
    if hole in frame.names:
        raise InputError(f"hole {hole} has the name of a variable")
    if hole not in syntax.names(code):
        raise InputError(f"hole {hole} is declared, but the code does not use it")
    for choice in choices if assigned else ():
        variable = isinstance(choice, ast.Name) and choice.id in frame.names
        if not variable and not isinstance(choice, ast.Subscript):
            text = ast.unparse(choice)
            raise InputError(f"hole {hole} is assigned, but {text!r} is not a variable or a cell")


def _check_expansions(fragment: Fragment, frame: Frame) -> None:
    """Try the fragment with each kind of choice in each hole, one hole at a time."""
    first = [0] * len(fragment.holes)
    fillings = {tuple(first): None}
    for hole, choices in enumerate(fragment.holes.values()):
        kinds = {abstract(choice, frame, "")[0]: at for at, choice in enumerate(choices)}
        fillings |= {(*first[:hole], at, *first[hole + 1 :]): None for at in kinds.values()}
    for filling in fillings:
        # Through text, so that the substituted names are marked as read or assigned.
        code = syntax.unparse(fragment.fill(filling))
        function = f"def {frame.name}({', '.join(frame.names)}):\n{textwrap.indent(code, ' ')}"
        if refusal := sandbox.check(function):
            raise InputError(f"the sandbox refuses it: {refusal.message}")
        checks.check_names(syntax.parse(code).body, frame.names)


def abstract(choice: ast.expr, frame: Frame, prefix: str) -> tuple[str, list[str | int]]:
    """A choice's shape, and the integer variables and literals that were taken out of it.

    `i + 1` and `j + k` have one shape, so whatever is worked out for one holds for both.
    """
    integers = frame.integers
    leaves: list[str | int] = []

    def take(node: ast.AST) -> ast.AST | None:
        leaf = node.id if type(node) is ast.Name and node.id in integers else syntax.integer(node)
        if leaf is None:
            return None
        leaves.append(leaf)
        return syntax.name(f"{prefix}LEAF{len(leaves) - 1}")

    return ast.unparse(syntax.rewrite(choice, take)), leaves
