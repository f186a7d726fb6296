"""What the top-level statements of a prompt, an answer or a test amount to."""

import ast
import re
from typing import TypeGuard

from sandbox.policy.rules import attribute_rule
from synth.source.cutting import is_main_guard, names_defined
from synth.source.syntax import Definition, bound_by, called, names_bound, names_read, parse

HOOK = "_grader_"
"""The start of every name that rewriting adds to the tests."""


def statements(source: str) -> list[ast.stmt] | None:
    """The top-level statements, or None if the source is not Python."""
    try:
        return parse(source).body
    except SyntaxError:
        return None


def as_main(body: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that run at the top level of the main program."""
    return [each for top in body for each in (top.body if is_main_guard(top) else [top])]


def whole_program(prompt: str, reference: str) -> str:
    """A reference may continue the prompt, or stand alone."""
    return prompt + reference if reference and statements(prompt + reference) else reference


def finished_part(prompt: str) -> str:
    """The prompt, less its last definition if that breaks off in mid-statement."""
    starts = [match.start() for match in re.finditer(r"^(?:def|class|async|@)", prompt, re.M)]
    cuts = (prompt[:end] for end in [len(prompt), *reversed(starts)])
    return next((cut for cut in cuts if statements(cut) is not None), "")


def is_stub(statement: ast.stmt) -> bool:
    """Whether this is a function with no body yet, or a class that has such a method."""
    if isinstance(statement, ast.ClassDef):
        return any(map(is_stub, statement.body))
    return isinstance(statement, Definition) and all(
        isinstance(line, ast.Pass)
        or (isinstance(line, ast.Raise) and "NotImplementedError" in names_read([line]))
        or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in statement.body
    )


def members_of(definition: ast.ClassDef) -> list[str]:
    """The methods, attributes and operators that tests trust, and other code may name."""
    names = {member.name for member in definition.body if isinstance(member, ast.FunctionDef)}
    names |= {"__init__", "__eq__", "__bool__"}
    for node in ast.walk(definition):
        match node:
            case ast.Attribute(ast.Name("self"), attribute, ast.Store()):
                names |= {attribute} - set().union(*map(names_defined, definition.body))
    return sorted(name for name in names if attribute_rule(name) == "free")


def hook(name: str, *arguments: ast.expr, **keywords: ast.expr) -> ast.Call:
    """A call of one of the functions that the driver gives to the tests."""
    named = [ast.keyword(key, value) for key, value in keywords.items()]
    return ast.Call(ast.Name(HOOK + name, ast.Load()), list(arguments), named)


def is_assert_method(node: ast.AST) -> TypeGuard[ast.Call]:
    """Whether it is a call such as `self.assertEqual(...)`."""
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    return is_method and (called(node) or "").startswith("assert")


def loop_counters(nodes: list[ast.AST]) -> set[str]:
    """The names that only loops over a `range` set, given all the nodes of a tree."""
    loops = (node for node in nodes if isinstance(node, ast.For | ast.comprehension))
    targets = {loop.target for loop in loops if called(loop.iter) == "range"}
    if not targets:
        return set()
    return names_bound(targets) - {bound_by(node) for node in nodes if node not in targets}
