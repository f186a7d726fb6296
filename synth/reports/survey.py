"""Checking a grammar, and describing the programs that it spells. None of its code is run."""

import ast
import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import dedent
from typing import Any, Literal

import numpy as np

from synth.evaluator.lowering.library import WRITTEN, Lowered
from synth.grammar import Frame, Grammar, Language, operations
from synth.grammar.fragment import Fragment
from synth.grammar.frame import FILE_LIMIT_MB, SORT
from synth.source import syntax
from synth.support.errors import InputError
from synth.support.files import read_text
from synth.targets.sort.sketches import frame_of, with_roles
from synth.targets.task import WIDEST, Signature, fit
from synth.targets.task.fitting import NoActionFits, suggesting_general

USUAL_SIGNATURE = "list, int -> list"
WITH_FLOATS = "list[float] float int str " * 3 + "list[str] -> float"
SOME_CONSTANTS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["integers", "thresholds"], (0,)),
    **dict.fromkeys(["strings", "separators", "labels"], (" ",)),
}
"""In place of those from a task's examples, so that the actions which need them are checked."""
SAMPLE_SKETCH = """\
def solve(numbers: list[int], rate: float, name: str) -> float:
    count, total, seen = len(name), 0.0, False
    for number in numbers:
        ...
    return total
"""
COUNTED_ROWS = 8
SAMPLE_ROWS = 4
MAX_SAMPLES = 100


@dataclass(frozen=True)
class ActionSurvey:
    name: str
    doc: str
    code: str
    holes: dict[str, list[str]]
    """The expressions that each hole may stand for."""
    expansions: int
    """The ways to fill all of its holes."""
    opens_block: bool
    path: Literal["compiled", "sandbox"]
    reason: str | None
    """Why it runs in the sandbox."""


@dataclass(frozen=True)
class ExpressionSurvey:
    name: str
    code: str
    holes: dict[str, str]
    """The type of each."""
    cost: int


@dataclass(frozen=True)
class Survey:
    name: str
    signature: str | None
    """The kind of task that it was fitted to, or None for sorts."""
    sketch: str | None
    """Where the sketch that it was fitted to comes from."""
    actions: list[ActionSurvey]
    left_out: list[str]
    """Actions that suit no such task, or that need constants from its examples."""
    expressions: list[ExpressionSurvey]
    programs: dict[int, int]
    """For a number of rows, how many programs have exactly that many."""
    samples: list[str]


def survey_grammar(
    grammar: str | os.PathLike[str] | Grammar,
    *,
    signature: str | None = None,
    sketch: str | os.PathLike[str] | None = None,
    samples: int = 3,
    seed: int = 0,
) -> Survey:
    """Raises InputError, naming the file and the action, for a mistake in the grammar.

    It is read as a grammar for sorts, unless it extends `general` or a task's `signature` is given.
    One for sketches is fitted to the file `sketch`, to the sketch that it brings, or to a sample.
    """
    if not 0 <= samples <= MAX_SAMPLES:
        raise InputError(f"samples must be from 0 to {MAX_SAMPLES}, not {samples}")
    if seed < 0:
        raise InputError(f"seed must not be negative, as {seed} is")
    whole = Grammar.load(grammar)
    operations(whole)  # For its mistakes.
    if signature is None and whole.is_for_tasks:
        signature = USUAL_SIGNATURE
    task = None if signature is None else Signature.parse(signature)
    frame = _sketch(whole, sketch)
    if frame and frame.name == "sort":
        whole = with_roles(replace(whole, sketch=frame.source), frame)
    if frame and task:
        raise InputError("a sketch says its own types, so it takes no signature")
    with nullcontext() if frame else suggesting_general(whole):
        language = Language(*((whole, frame) if frame else _fitted(whole, task)), rows=SAMPLE_ROWS)
    used = {fragment.action.name for fragment in language.fragments.values()}
    used |= {name.rpartition(" ")[0] for name in used if frame}  # as in `call helper`
    slow = Lowered(language).slow
    actions = [_describe(language.names[at], own, slow) for at, own in language.fragments.items()]
    tables = language.space.sample(samples, np.random.default_rng(seed))
    tables[..., 0] += tables[..., 0] == 0  # An early `end` would make for a dull sample.
    return Survey(
        name=whole.name,
        signature=None if task is None else str(task),
        sketch=frame.origin if frame else None,
        actions=actions,
        left_out=[action.name for action in whole.actions if action.name not in used],
        expressions=[
            ExpressionSurvey(one.name, one.code.strip(), dict(one.holes), one.cost)
            for one in whole.expressions
        ],
        programs=_count_programs(actions),
        samples=[language.render(table) for table in tables],
    )


def _sketch(grammar: Grammar, path: str | os.PathLike[str] | None) -> Frame | None:
    if path is not None:
        source, origin = read_text(Path(path), limit_mb=FILE_LIMIT_MB), str(path)
    elif grammar.sketch:
        source, origin = grammar.sketch, "the sketch that it brings"
    elif grammar.is_for_sketches:
        source, origin = SAMPLE_SKETCH, "a sample sketch"
    else:
        return None
    defined = set()
    with suppress(SyntaxError):  # Reading it as a sketch names the mistake.
        defined = {each.name for each in syntax.parse(source).body if type(each) is ast.FunctionDef}
    if "sort" in defined and not ("solve" in defined and grammar.is_for_sketches):
        return frame_of(replace(grammar, sketch=source), origin)
    return Frame.parse(source, "solve", origin)


def _fitted(grammar: Grammar, task: Signature | None) -> tuple[Grammar, Frame]:
    if task is None:
        return grammar, SORT
    # Also check the actions that this task has no use for.
    for other in WIDEST, Signature.parse(WITH_FLOATS):
        with suppress(NoActionFits):
            Language(*fit(grammar, other, constants=SOME_CONSTANTS), rows=1)
    return fit(grammar, task)


def _describe(name: str, fragment: Fragment, slow: dict[str, str]) -> ActionSurvey:
    action = fragment.action
    return ActionSurvey(
        name=name,
        doc=action.doc,
        code=dedent(action.code).strip("\n"),
        holes={hole: list(map(ast.unparse, own)) for hole, own in fragment.holes.items()},
        expansions=fragment.expansions,
        opens_block=fragment.encloses is not None,
        path="sandbox" if slow.get(action.name, slow.get(WRITTEN)) else "compiled",
        reason=slow.get(action.name, slow.get(WRITTEN)),
    )


def _count_programs(actions: list[ActionSurvey]) -> dict[int, int]:
    """A program is a plain row and then a program, or a block of one and then another."""
    blocks = sum(action.expansions for action in actions if action.opens_block)
    plain = sum(action.expansions for action in actions) - blocks
    counts = [1]
    for _ in range(COUNTED_ROWS):
        pairs = sum(inner * after for inner, after in zip(counts, reversed(counts), strict=True))
        counts.append(plain * counts[-1] + blocks * pairs)
    return dict(enumerate(counts[1:], 1))
