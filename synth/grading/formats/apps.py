"""APPS and TACO: `input_output` holds standard input and output, or calls of `fn_name`."""

import json
from typing import Any

from synth.grading import long_json
from synth.grading.formats.contest import arguments_from_lines, contest_problem, same_value
from synth.grading.model import Problem
from synth.support.records import Record

KEYS = ("input_output",)


def read(record: Record, task_id: str) -> Problem:
    try:
        return _read(record, task_id)
    except (TypeError, json.JSONDecodeError, long_json.TooManyDigits, RecursionError) as error:
        raise record.error(f'"input_output" is not JSON: {error}') from None


def _read(record: Record, task_id: str) -> Problem:
    stored = record.fields["input_output"]
    if isinstance(stored, str):
        stored = long_json.loads(stored.strip() or "{}")
    tests = Record(stored or {}, f'{record.place}, "input_output"')
    inputs, outputs = tests.items("inputs"), tests.items("outputs")
    if tests.has("checker"):
        record = Record({**record.fields, "checker": tests.text("checker")}, record.place)
    if not (function := tests.text("fn_name", "").strip()):
        return contest_problem(record, task_id, [*map(_text, inputs)], [*map(_text, outputs)])
    if inputs and all(isinstance(each, str) for each in inputs + outputs):  # as verl stores them
        arguments = [*map(arguments_from_lines, inputs)]
        return contest_problem(record, task_id, arguments, outputs, function=function)
    is_wrapped = all(isinstance(each, list) and len(each) == 1 for each in outputs)
    return contest_problem(
        record,
        task_id,
        [long_json.dumps(each if isinstance(each, list) else [each]) for each in inputs],
        [*map(long_json.dumps, outputs)],
        function=function,
        rule=_same_if_unwrapped if is_wrapped else same_value,
        shapes=("integer-keys", ""),
    )


def _text(lines: Any) -> str:
    if isinstance(lines, list):
        return "".join(f"{_line(line)}\n" for line in lines)
    return _line(lines)


def _line(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_line, value))
    return long_json.dumps(value) if type(value) is int else str(value)


def _same_if_unwrapped(arguments: str, expected: Any, actual: Any) -> bool:
    """The problems from Codewars put each output in a list, and nothing marks them."""
    return same_value(arguments, expected[0], actual) or same_value(arguments, expected, actual)
