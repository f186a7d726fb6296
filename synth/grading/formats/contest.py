"""What the formats of programming contests share: their records' extras, and a judge's rules."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from math import isfinite
from typing import Any

from synth.grading.formats.human_eval import reference_in
from synth.grading.model import InputTests, Problem, Rule
from synth.spec.equality import Equality
from synth.support.records import Record

TOLERANCE = 1e-5
_FLOAT_TOLERANCE = TOLERANCE * (1 + 1e-9)  # so that rounding decides no tie
_NUMBER = re.compile(r"[-+]?(?:\d+|(\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d{1,3})?)", re.ASCII)


class _Values(Equality):
    def holds(self, actual: Any, expected: Any) -> bool:
        """A share of a large whole number would pass a float that is nearly the answer."""
        if type(expected) is int and type(actual) is float:
            return actual - TOLERANCE <= expected <= actual + TOLERANCE
        return super().holds(actual, expected)


_VALUES = _Values(absolute=TOLERANCE, relative=TOLERANCE, tuples_are_lists=True)


def contest_problem(
    record: Record,
    task_id: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    function: str = "",
    rule: Rule | None = None,
    **options: Any,
) -> Problem:
    """With a `function`, the inputs and outputs are JSON."""
    fault, get = "", record.fields.get
    if len(inputs) != len(outputs):
        fault = f"it has {len(inputs):,} inputs and {len(outputs):,} outputs"
    elif get("input_file") or get("output_file") or get("input_mode") == "file":
        fault = "its programs read and write files"
    elif get("interaction_format"):
        fault = "it is interactive"
    if not function:  # The judges that store these run on Windows, where no program sees them.
        inputs, outputs = ([t.replace("\r\n", "\n") for t in texts] for texts in (inputs, outputs))
    return Problem(
        task_id=task_id,
        entry_point=function,
        reference=reference_in(record),
        fault=fault,
        cases=InputTests(
            inputs=tuple(inputs),
            outputs=tuple(outputs),
            rule=rule or (same_value if function else same_tokens),
            checker=record.text("checker", "") or record.text("generated_checker", ""),
            starter=record.text("starter_code", "") if function else "",
            **{"implied_imports": bool(function), **options},
        ),
    )


def arguments_from_lines(text: str) -> str:
    """LeetCode's way: each argument as JSON, on a line of its own."""
    return f"[{','.join(filter(str.strip, text.split(chr(10))))}]"


def same_tokens(_: str, expected: str, actual: str) -> bool:
    if expected.rstrip() == actual.rstrip():
        return True
    wanted, given = expected.split(), actual.split()
    return wanted == given or (len(wanted) == len(given) and all(map(same_token, wanted, given)))


def same_tokens_in_any_case(text: str, expected: str, actual: str) -> bool:
    return same_tokens(text, expected.lower(), actual.lower())


def same_token(expected: str, actual: str) -> bool:
    """Whole numbers are text, so that a long one is never rounded into another."""
    if expected == actual:
        return True
    wanted, given = _NUMBER.fullmatch(expected), _NUMBER.fullmatch(actual)
    if not (wanted and given):
        return False
    if wanted[1] and isfinite(value := float(expected)):
        return abs(value - float(actual)) <= _FLOAT_TOLERANCE * max(abs(value), 1)
    is_comparable = bool(wanted[1] or given[1]) and max(len(expected), len(actual)) <= 400
    return is_comparable and abs(Decimal(expected) - Decimal(actual)) <= Decimal(TOLERANCE)


def same_value(_: str, expected: Any, actual: Any) -> bool:
    return _VALUES.holds(actual, expected) or _VALUES.holds(_with_text_keys(actual), expected)


def _with_text_keys(value: Any) -> Any:
    """The expected value has been through JSON, which makes text of every key."""
    if isinstance(value, list | tuple):
        return list(map(_with_text_keys, value))
    if isinstance(value, dict):
        return {_as_text(key): _with_text_keys(item) for key, item in value.items()}
    return value


def _as_text(key: Any) -> Any:
    with suppress(ValueError):  # too many digits
        return json.dumps(key) if key is None or isinstance(key, int | float) else key
    return key
