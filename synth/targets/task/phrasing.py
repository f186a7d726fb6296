"""A finished `solve`, in the words that a person would use.

It is the rephrased source that the sandbox checks, so a slip here could not pass as a result.
"""

import ast

from synth.grammar import Frame, Language
from synth.grammar.tidy import Statements
from synth.source import syntax
from synth.targets.task.naming import as_text

_WALKS = {"range(n)": "a", "range(n - 1, -1, -1)": "reversed(a)"}
_SCOPES = ast.comprehension | ast.Lambda | ast.NamedExpr
LONGEST_RESULT = 60
"""In characters."""


def phrase(language: Language, statements: Statements) -> str:
    if language.frame.source:
        return language.tidy_source(statements)
    frame, statements = language.frame, syntax.reparsed(statements)
    zeros = {name for name, start in frame.variables.items() if start in ("0", "0.0", "''")}
    idle = zeros - syntax.names_bound(statements)
    starts = {name: syntax.expression(frame.variables[name]) for name in idle}
    statements = syntax.substitute(statements, starts)
    statements = syntax.reparsed(_from_zero(syntax.rewrite(statements, _as_extend), zeros))
    if not {"n", "a"} & syntax.names(statements, ast.Store):
        statements = syntax.reparsed(_over_elements(statements, statements))
    statements = syntax.reparsed(_without_idle_positions(statements))
    source = language.source(_with_result_inline(_with_plain_answer(statements, frame), frame))
    return as_text(syntax.parse(source).body)


def _as_extend(node: ast.AST) -> syntax.Replacement:
    match node:
        case ast.For(ast.Name("element"), ast.Name("a" | "b" | "c" as name), [statement], []):
            if ast.unparse(statement) == "out.append(element)":
                return syntax.parse(f"out.extend({name})").body
    return None


def _over_elements(statements: Statements, whole: Statements) -> Statements:
    """Loops go over the elements of `a`, and keep the position only if something else reads it."""

    def plainer(node: ast.AST) -> syntax.Replacement:
        if not (walked := _as_walk(node)):
            return None
        assert isinstance(node, ast.For)
        index, element, walk = walked
        reads = (each for each in syntax.walk(whole) if isinstance(each, ast.Name))
        uses = sum(each.id == index and isinstance(each.ctx, ast.Load) for each in reads)
        walks = filter(None, map(_as_walk, syntax.walk(whole)))
        if uses > sum(other == index for other, _, _ in walks):
            if walk != "a":
                return None
            element, walk = f"{index}, {element}", "enumerate(a)"
        body = _over_elements(node.body[1:], whole)
        return ast.For(syntax.name(element), syntax.name(walk), body, [])

    return syntax.rewrite(statements, plainer)


def _as_walk(node: ast.AST) -> tuple[str, str, str] | None:
    """The index, the element and what it runs through, for a loop that starts `x = a[i]`."""
    match node:
        case ast.For(ast.Name(index), span, [ast.Assign([ast.Name(element)], cell), _, *_], []):
            if ast.unparse(cell) == f"a[{index}]" and ast.unparse(span) in _WALKS:
                return index, element, _WALKS[ast.unparse(span)]
    return None


def _without_idle_positions(statements: Statements) -> Statements:
    """A loop drops `enumerate` if nothing reads the position."""
    updated = [node.target for node in syntax.walk(statements) if isinstance(node, ast.AugAssign)]
    read = syntax.names_read(statements) | syntax.names(updated)

    def plainer(node: ast.AST) -> syntax.Replacement:
        match node:
            case ast.For(ast.Tuple([ast.Name(index), element]), ast.Call(_, [items], []), body, []):
                if syntax.called(node.iter) == "enumerate" and index not in read:
                    return ast.For(element, items, syntax.rewrite(body, plainer), [], lineno=0)
        return None

    return syntax.rewrite(statements, plainer)


def _from_zero(statements: Statements, zeros: set[str]) -> Statements:
    """The first `r += X` of a variable that starts at 0, or empty, becomes `r = X`."""
    plain = list(statements)
    for at, statement in enumerate(statements):
        match statement:
            case ast.AugAssign(ast.Name(name) as variable, ast.Add() | ast.Sub() as sign, value):
                if name in zeros - syntax.names(statements[:at]):
                    signed = ast.UnaryOp(ast.USub(), value) if type(sign) is ast.Sub else value
                    plain[at] = ast.Assign([variable], signed)
    return plain


def _with_plain_answer(statements: Statements, frame: Frame) -> Statements:
    """End in `return True` or `return -1`, where `r` does no more than carry that to the end."""
    if (
        frame.result not in ("r", "bool(r)")
        or frame.types["r"] != "int"
        or (statements and isinstance(statements[-1], ast.Return))
    ):
        return statements
    rest = [statement for statement in statements if "r" not in syntax.names([statement])]
    match [statement for statement in statements if statement not in rest]:
        case []:
            value: int | None = 0
        case [ast.Assign([ast.Name("r")], assigned)]:
            value = syntax.integer(assigned)
        case _:
            value = None
    if value is None:
        return statements
    return [*rest, ast.Return(ast.Constant(value if frame.result == "r" else bool(value)))]


def _with_result_inline(statements: Statements, frame: Frame) -> Statements:
    """`r = k`, `r //= 7` and `return r` become `return k // 7`.

    A last assignment moves into the result if that reads its variable once, and so nothing is
    worked out twice.
    """
    rest = syntax.reparsed(statements)
    if rest and isinstance(last := rest[-1], ast.Return) and last.value:
        rest, result = rest[:-1], last.value
    else:
        result = syntax.expression(frame.result)
    while rest and not any(isinstance(node, _SCOPES) for node in ast.walk(result)):
        match rest[-1]:
            case ast.Assign([ast.Name(name)], value):
                pass
            case ast.AugAssign(ast.Name(name), operator, operand):
                value = ast.BinOp(syntax.name(name), operator, operand)
            case _:
                break
        reads = sum(isinstance(node, ast.Name) and node.id == name for node in ast.walk(result))
        inlined = syntax.substitute(result, {name: value})
        is_scalar = frame.types.get(name) in ("int", "float", "str")
        if reads != 1 or not is_scalar or len(ast.unparse(inlined)) > LONGEST_RESULT:
            break
        rest, result = rest[:-1], inlined
    return [*rest, ast.Return(result)]
