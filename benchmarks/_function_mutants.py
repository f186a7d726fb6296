"""Mutants and equivalent rewrites of EvalPlus's references, which are graded in the sandbox."""

import ast
import copy
import gzip
import json
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks import DATA, Skip
from benchmarks._mutants import DROPPABLE, mutants
from sandbox import Sandbox
from synth import grade
from synth.grading.problems import read_problems
from synth.verification.inside.calls import shaped

HALVES = "tuned on", "set aside"
"""The problems with even numbers, and those with odd numbers."""

_OTHERS = {
    ast.Lt: (ast.LtE,),
    ast.LtE: (ast.Lt,),
    ast.Gt: (ast.GtE,),
    ast.GtE: (ast.Gt,),
    ast.Eq: (ast.NotEq, ast.GtE, ast.LtE),
    ast.NotEq: (ast.Eq, ast.Gt),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_MIRRORED = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}


class Mutant(NamedTuple):
    record: dict[str, Any]
    source: str
    passes_base: bool


def evalplus(name: str) -> list[dict[str, Any]]:
    if not (path := DATA / "evalplus" / f"{name}.jsonl.gz").exists():
        raise Skip(f"no {path.name}")
    with gzip.open(path, "rt") as file:
        return list(map(json.loads, file))


def half_of(task_id: str) -> str:
    return HALVES[int(task_id.partition("/")[2]) % 2]


def reference_of(record: dict[str, Any]) -> str:
    """Without its docstrings, whose examples would differ from one set to the other."""
    tree = ast.parse(record["prompt"] + record["canonical_solution"])
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return ast.unparse(tree)


def base_inputs(record: dict[str, Any]) -> list[tuple[Any, ...]]:
    shapes = read_problems(record)[0].cases.shapes or ("",)
    return [
        tuple(shaped(x, shapes[min(at, len(shapes) - 1)].split()) for at, x in enumerate(each))
        for each in record["base_input"]
    ]


def wrong_mutants(record: dict[str, Any], box: Sandbox, most: int) -> list[Mutant]:
    """Of a seeded sample, those that EvalPlus's tests show to be wrong."""
    sources = mutants(reference_of(record), _edits)
    sources = random.Random(record["task_id"]).sample(sources, min(most, len(sources)))
    grades = grade([{"solution": source} for source in sources], record, sandbox=box)
    return [
        Mutant(record, source, bool(each.base_passed))
        for source, each in zip(sources, grades, strict=True)
        if each.failure and each.failure.cause != "faulty problem"
    ]


def _edits(node: ast.AST) -> Iterator[tuple[str, int | None, object]]:
    match node:
        case ast.Compare(ops=operators):
            for at, operator in enumerate(operators):
                yield from (("ops", at, other()) for other in _OTHERS.get(type(operator), ()))
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) | ast.BoolOp(op=operator):
            yield from (("op", None, other()) for other in _OTHERS.get(type(operator), ()))
        case ast.Constant(bool(value)):
            yield "value", None, not value
        case ast.Constant(int(value)):
            yield from (("value", None, value + change) for change in (1, -1))
        case ast.Constant(str(text)) if text:
            yield "value", None, text[:-1]
    for field in ("body", "orelse"):
        block = getattr(node, field, None)
        for at, statement in enumerate(block if isinstance(block, list) else ()):
            if isinstance(statement, DROPPABLE) and not isinstance(statement, ast.Return):
                yield field, at, ast.Pass()


class _Rewriter(ast.NodeTransformer):
    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        return ast.If(ast.UnaryOp(ast.Not(), node.test), node.orelse or [ast.Pass()], node.body)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) > 1 or type(node.ops[0]) not in _MIRRORED:
            return node
        return ast.Compare(node.comparators[0], [_MIRRORED[type(node.ops[0])]()], [node.left])

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        self.generic_visit(node)
        return ast.List([ast.Starred(ast.GeneratorExp(node.elt, node.generators))])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Floats then round in another way."""
        self.generic_visit(node)
        if ast.unparse(node.func) != "sum" or len(node.args) != 1:
            return node
        backwards = ast.parse(f"[*({ast.unparse(node.args[0])})][::-1]", mode="eval").body
        return ast.Call(copy.copy(node.func), [backwards], [])


def rewritten(source: str) -> str:
    """With branches swapped, comparisons mirrored, sums reversed and comprehensions made lazy."""
    return ast.unparse(_Rewriter().visit(ast.parse(source)))
