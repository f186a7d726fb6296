"""A program as Python that counts what the machine counts, for running in the sandbox."""

import ast
from itertools import pairwise

from synth.contract import Table
from synth.evaluator import machine, patterns
from synth.grammar import Language
from synth.source import syntax

# One sandbox job runs every case. The program finds `synth_meter` among its globals.
DRIVER = f"""
class OutOfSteps(BaseException):
    pass


class Meter:
    def __init__(self, counters, budget):
        self.counts, self.budget = [0] * counters, budget

    def action(self, number):
        self.counts[{machine.STEPS}] += 1
        self.counts[{machine.SWAPS} + number] += 1

    def turn(self):
        self.counts[{machine.STEPS}] += 1
        if self.counts[{machine.STEPS}] > self.budget:
            raise OutOfSteps

    def comparing(self, value):
        self.counts[{machine.COMPARISONS}] += 1
        return value

    def swapped(self):
        self.counts[{machine.SWAPS}] += 1


def drive(program, name, counters, shown, cases, budgets, give_up):
    namespace = program.load()
    outcomes, given_up = [], False
    for arguments, budget in zip(cases, budgets):
        arguments = [list(value) if type(value) is list else value for value in arguments]
        meter = namespace["synth_meter"] = Meter(counters, 0 if given_up else budget)
        try:
            status, value = {machine.OK}, program.plain(namespace[name](*arguments))
        except OutOfSteps:
            status, given_up = {machine.OUT_OF_STEPS}, give_up
        except Exception:
            status = {machine.ERROR}
        if shown is not None:
            if status == {machine.OK} and value != arguments[shown]:
                status = {machine.ERROR}
            value = arguments[shown]
        elif status != {machine.OK}:
            value = None
        outcomes.append((status, value, meter.counts))
    return outcomes
"""


def metered_source(language: Language, table: Table) -> str:
    def decorate(action: int, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [_call("action", ast.Constant(action)), *syntax.rewrite(statements, _meter)]

    return language.source(language.steps(table, decorate))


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
