"""`synth sort`"""

from synth.cli.searching import SearchOptions
from synth.support.plugins import load_python, names_python


def command(
    *,
    grammar: str = "standard",
    minimize: str | None = None,
    max_length: int | None = None,
    options: SearchOptions = SearchOptions(),
) -> int:
    """Synthesize a sort, and verify it in the sandbox.

    Args:
        grammar: classic, standard, primitive, or a grammar file. With --learner dqn, classic
            plays by the rules of the Reinforcement Sort experiment.
        minimize: Go on after the first correct sort, to lower its length, steps, comparisons,
            swaps, the runs of an action, or the function of those counts in FILE.py:NAME.
        max_length: The most rows in a program, counting each end. By default 8, or 12 with
            --minimize.
    """
    from synth.targets.sort import ClassicTarget, SortTarget

    if (grammar, options.learner, minimize, max_length) == ("classic", "dqn", None, None):
        return options.run(ClassicTarget())
    python = minimize if minimize and names_python(minimize) else None
    objective = load_python(python, default="objective") if python else minimize
    target = SortTarget(grammar, minimize=objective, max_length=max_length)
    return options.run(target, python=python)
