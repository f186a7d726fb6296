"""The formats of problems. Each module has the `KEYS` that mark its records, and `read`."""

from dataclasses import replace

from synth.grading.formats import (
    apps,
    code_contests,
    evalplus,
    human_eval,
    live_code_bench,
    mbpp,
    open_r1,
)
from synth.grading.model import Problem
from synth.support.records import Record

_OF_CASES = evalplus, apps, live_code_bench, code_contests, open_r1
_OF_CODE = mbpp, human_eval
KEYS = frozenset(key for each in (*_OF_CASES, *_OF_CODE) for key in each.KEYS)


def problem_from(record: Record, task_id: str) -> Problem:
    """A record in two formats is refused, since one of its sets of tests would be skipped."""
    marked = [each for each in (*_OF_CASES, *_OF_CODE) if _tests(record, each.KEYS)]
    filled = [each for each in marked if any(_tests(record, each.KEYS))]
    if not marked:
        keys = ", ".join(f'"{each.KEYS[0]}"' for each in (*_OF_CODE, *_OF_CASES))
        example = '"input_output": {"inputs": [...], "outputs": [...]}'
        raise record.error(f"a problem needs its tests under one of {keys}, as in {example}")
    chosen, *others = filled or marked
    # EvalPlus's base inputs are those of `test`, and MBPP's reader takes `test` too.
    if others and not (chosen in (evalplus, mbpp) and set(others) <= set(_OF_CODE)):
        keys = " and ".join(f'"{each.KEYS[0]}"' for each in (chosen, *others))
        raise record.error(f"it has two kinds of tests, under {keys}; split it in two")
    problem: Problem = chosen.read(record, task_id)
    if problem.cases and not problem.cases.inputs:
        return replace(problem, fault=problem.fault or "it has no tests")
    return problem


def _tests(record: Record, keys: tuple[str, ...]) -> list[object]:
    """Open R1's `generated_tests` only counts tests that are kept elsewhere."""
    values = map(record.fields.get, keys)
    return [value for value in values if not isinstance(value, int | float | None)]
