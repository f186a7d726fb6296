"""`synth sort`."""

from pathlib import Path

from synth.cli.options import Repeated
from synth.cli.searching import SearchOptions
from synth.support.plugins import load_python, names_python


def command(
    *,
    grammar: str | None = None,
    sketch: Path | None = None,
    require: Repeated = (),
    minimize: str | None = None,
    max_length: int | None = None,
    options: SearchOptions = SearchOptions(),
) -> int:
    """Synthesize a sort, and verify it in the sandbox.

    Args:
        grammar: standard, primitive, recursive, halves, classic, or a grammar file. Without it,
            the search holds out for a fast sort. With --learner dqn, classic plays by the rules of
            the Reinforcement Sort experiment.
        sketch: A Python file that defines `sort`, with `...` wherever code is to be found.
        require: Any of stable, in-place and nlogn, with commas between them.
        minimize: Go on after the first correct sort, to lower its length, steps, comparisons,
            swaps, the runs of an action, or the function of those counts in FILE.py:NAME.
        max_length: The most rows in a program, counting each end. By default 6; 8 with
            --grammar; 12 with --minimize; or 16 in a sketch.
    """
    from synth.targets.sort import ClassicTarget, SortTarget

    is_plain = (sketch, minimize, max_length) == (None, None, None) and not require
    if is_plain and (grammar, options.learner) == ("classic", "dqn"):
        return options.run(ClassicTarget())
    python = minimize if minimize and names_python(minimize) else None
    objective = load_python(python, default="objective") if python else minimize
    target = SortTarget(
        grammar, sketch=sketch, require=require, minimize=objective, max_length=max_length
    )
    return options.run(target, python=python)
