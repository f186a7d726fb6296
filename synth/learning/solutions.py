"""The programs that run folders hold. A folder is untrusted, so they are parsed and never run."""

import ast
import json
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from synth.grammar import Frame, Grammar, Language
from synth.grammar.frame import SORT
from synth.grammar.model import BUILTIN
from synth.learning.terms import Term, block_term
from synth.runs.folder import PLAN, RESULT, RunFolder
from synth.runs.plan import Plan, library_versions
from synth.source import syntax
from synth.targets.task import Signature
from synth.targets.task.naming import with_parameters

MAX_NODES = 1000
"""Of a program's syntax tree. The longest that a search writes by default has about 500."""


@dataclass(frozen=True)
class Solution:
    run: Path
    grammar: Grammar
    signature: Signature | None
    """None for a sort. Of several outputs, it has the first."""
    program: Term
    """Its statements, in the grammar's names, and without those that the frame supplies."""
    has_rows: bool
    """False if it was put together from several outputs, and so no action could spell it."""


def read_solution(run: Path) -> Solution | str:
    """The run's program, or why it has none to learn from. Raises InputError for damage."""
    folder = RunFolder(run)
    plan = folder.read_plan()
    if plan.target.name not in ("task", "sort", "classic") or plan.target.settings is None:
        return f"its target, {plan.target.name!r:.40}, is neither a task nor a sort"
    outcome = folder.read_outcome()
    if not outcome.found or outcome.best is None:
        return "it found no program"
    with folder.reading(PLAN):
        stored = _stored_grammar(plan)
    if stored.sketch or plan.target.settings.get("sketch"):
        return "it filled a sketch, whose names other searches lack"
    with folder.reading(RESULT):
        source, signature, has_rows = outcome.best.source, None, True
        if plan.target.name == "sort":  # Its tidied source has lost the guards of its actions.
            source = Language(stored, SORT, rows=1).render(outcome.best.table)
        if sum(1 for _ in ast.walk(_parsed(source))) > MAX_NODES:
            return "its program is too long"
        if plan.target.name == "task":
            first, _, others = str(outcome.best.facts["signature"]).rpartition("->")
            signature = Signature.parse(f"{first}->{others.partition(',')[0]}")
            has_rows = "," not in others
        frame = signature.frame if signature else SORT
        program = block_term(_body(source, frame), dict(frame.types))
    return Solution(run, _current(stored, plan), signature, program, has_rows)


def _stored_grammar(plan: Plan) -> Grammar:
    if plan.target.name == "classic":
        return Grammar.load("classic")
    return _grammar_of(json.dumps((plan.target.settings or {})["grammar"]))


@lru_cache(1)  # Most runs have that of the run before.
def _grammar_of(text: str) -> Grammar:
    return Grammar.from_data(json.loads(text))


@cache
def _this_release() -> str | None:
    return library_versions().get("synthbox")


def _current(stored: Grammar, plan: Plan) -> Grammar:
    """A built-in grammar of another release gives way to today's."""
    is_older = plan.versions.get("synthbox") != _this_release()
    return Grammar.load(stored.name) if is_older and stored.name in BUILTIN else stored


def _parsed(source: str) -> ast.Module:
    try:
        return syntax.parse(source)
    except SyntaxError as error:
        raise ValueError(f"its program does not parse: {error.msg}") from None


def _body(source: str, frame: Frame) -> list[ast.stmt]:
    def function(source: str) -> ast.FunctionDef:
        for statement in _parsed(source).body:
            if isinstance(statement, ast.FunctionDef) and statement.name == frame.name:
                return statement
        raise ValueError(f"its program has no function `{frame.name}`")

    if [each.arg for each in function(source).args.args] != list(frame.parameters):
        source = with_parameters(source, list(frame.parameters))
    body = function(source).body
    setup = {f"{name} = {start}" for name, start in frame.variables.items()}
    while body and ast.unparse(body[0]) in setup:
        body = body[1:]
    return body[:-1] if body and ast.unparse(body[-1]) == f"return {frame.result}" else body
