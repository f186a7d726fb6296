"""A program as Python that counts what the machine counts, for running in the sandbox."""

import ast
from itertools import pairwise

from sandbox import source_of
from synth.contract import Table
from synth.evaluator import driver, machine, patterns
from synth.grammar import Language
from synth.source import syntax

DRIVER = source_of(driver)
NUMBERING = {
    "statuses": (machine.OK, machine.ERROR, machine.OUT_OF_STEPS),
    "columns": (machine.STEPS, machine.COMPARISONS, machine.SWAPS),
}
"""What the driver has to know of the machine, which it cannot import."""


def metered_source(language: Language, table: Table) -> str:
    def decorate(action: int, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [_call("action", ast.Constant(action)), *syntax.rewrite(statements, _meter)]

    return language.source(language.statements(table, decorate))


def _meter(node: ast.AST) -> syntax.Replacement:
    if isinstance(node, ast.Assign) and patterns.exchange(node):
        return [node, _call("swapped")]
    if isinstance(node, ast.For | ast.While):
        loop = syntax.rewrite(node, lambda inner: None if inner is node else _meter(inner))
        loop.body.insert(0, _call("turn"))
        return loop
    if isinstance(node, ast.Compare):
        test = syntax.rewrite(node, lambda inner: None if inner is node else _meter(inner))
        for at, (left, right) in enumerate(pairwise([node.left, *node.comparators])):
            if patterns.compares_cells(left, right):
                test.comparators[at] = _call("comparing", test.comparators[at]).value
        return test
    return None


def _call(method: str, *arguments: ast.expr) -> ast.Expr:
    return ast.Expr(ast.Call(syntax.name(f"synth_meter.{method}"), list(arguments), []))
