"""A program as Python that counts what the machine counts, for running in the sandbox."""

import ast
from itertools import pairwise

from sandbox import source_of
from synth.contract import Table
from synth.evaluator import driver, patterns
from synth.evaluator.machine.interpreter import COMPARISONS, STEPS, SWAPS
from synth.evaluator.machine.memory import ERROR, OK, OUT_OF_STEPS
from synth.grammar import Language
from synth.source import syntax

DRIVER = source_of(driver)
NUMBERING = {
    "statuses": (OK, ERROR, OUT_OF_STEPS),
    "columns": (STEPS, COMPARISONS, SWAPS),
}
"""What the driver has to know of the machine, which it cannot import."""


def metered_source(language: Language, table: Table) -> str:
    def decorate(action: int, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [_call("action", ast.Constant(action)), *syntax.rewrite(statements, _meter)]

    return language.source(language.statements(table, decorate))


def _meter(node: ast.AST) -> syntax.Replacement:
    if isinstance(node, ast.Assign) and patterns.exchange(node):
        return [node, _call("swapped")]
    if not isinstance(node, ast.For | ast.While | ast.comprehension | ast.Compare | ast.Call):
        return None
    metered = syntax.rewrite(node, lambda inner: None if inner is node else _meter(inner))
    match metered:
        case ast.For(body=body) | ast.While(body=body):
            body.insert(0, _call("turn"))
        case ast.comprehension(ifs=tests):
            tests.insert(0, _call("turn").value)
        case ast.Compare(left, _, comparators):
            for at, pair in enumerate(pairwise([left, *comparators])):
                if patterns.compares_cells(*pair):
                    comparators[at] = _call("comparing", comparators[at]).value
        case ast.Call(ast.Name("map"), [ast.Name() | ast.Lambda() as function, *_] as arguments):
            arguments[0] = _call("turning", function).value
        case ast.Call(keywords=keywords) if syntax.called(node) in ("sorted", "sort", "min", "max"):
            for keyword in keywords:
                if keyword.arg == "key":
                    keyword.value = _call("turning", keyword.value).value
    return metered


def _call(method: str, *arguments: ast.expr) -> ast.Expr:
    return ast.Expr(ast.Call(syntax.name(f"synth_meter.{method}"), list(arguments), []))
