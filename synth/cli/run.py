"""`synth run`."""

from typing import Any

from synth.cli.searching import SearchOptions
from synth.support.errors import InputError


def command(
    task: str,
    /,
    *,
    sketch: str | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    grammar: str | None = None,
    max_length: int | None = None,
    held_out: float | None = None,
    options: SearchOptions = SearchOptions(),
) -> int:
    """Synthesize a function from examples or from a task.

    Args:
        task: Examples in CSV, JSON, JSON Lines or Parquet; or a Task or target, as FILE.py[:NAME].
        sketch: A Python file that defines `solve`, with `...` for the parts to find.
        minimize: Go on after the first right program, to lower its length, steps or comparisons.
            With `output`, fill a sketch so as to lower the mean of what it returns on some inputs.
        maximize: With `output`, fill a sketch so as to raise the mean of what it returns.
        grammar: The name of a built-in grammar, or a grammar file; `general` by default,
            `sketch` for a sketch, and `heuristic` for one whose output is the objective.
        max_length: Room in a program, counting each `end`; 14 by default.
        held_out: The share of the examples that only check the result; 0.2 by default.
    """
    from synth.contract import Target
    from synth.runs.targets import load_target
    from synth.spec.columns import NoHeader
    from synth.support.plugins import load_python, names_python
    from synth.targets.objective import ObjectiveTarget
    from synth.targets.task import Task, TaskTarget

    given = {"grammar": grammar, "max_length": max_length, "held_out": held_out}
    given |= {"minimize": minimize, "maximize": maximize, "sketch": sketch}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if minimize == "output" or maximize is not None:
        if sketch is None or names_python(task):
            raise InputError(
                "to minimize or maximize the output, give a file of inputs and --sketch FILE, "
                "whose `solve` returns the number"
            )
        return options.run(ObjectiveTarget(task, **settings))
    if not names_python(task):
        try:
            return options.run(TaskTarget(task, **settings))
        except NoHeader as error:
            hint = ". For inputs alone, add --minimize output or --maximize output" * bool(sketch)
            raise InputError(f"{error}{hint}") from None
    defined = load_python(task, default="task")
    if isinstance(defined, Task):
        return options.run(TaskTarget(defined, **settings), python=task)
    if not isinstance(defined, type | Target):
        kind = type(defined).__name__
        raise InputError(f"{task} gives an object of type {kind}, and not a Task or a target")
    if settings:
        flag = next(iter(settings)).replace("_", "-")
        raise InputError(f"--{flag} is for tasks, and {task} is a whole target")
    return options.run(load_target(task if ":" in task else f"{task}:task"), python=task)
