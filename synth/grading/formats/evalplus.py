"""EvalPlus's HumanEval+ and MBPP+: inputs, and a reference that gives their outputs.

The tolerances, the oracles and the encodings are those of the `evalplus` package, version 0.3.1.
"""

import json
import math
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any

from synth.grading.formats import human_eval, mbpp
from synth.grading.model import InputTests, Problem, Rule
from synth.spec.equality import Equality
from synth.support.records import Record

KEYS = "base_input", "plus_input"

_EXACTLY = Equality()

# JSON has no tuples, sets or complex numbers, and MBPP+ says nowhere in its file which were meant.
# Here is a shape for each argument, of which the last repeats. The calls' driver reads them.
_SHAPES = {
    ("tuple",): "2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 "
    "744 809",
    ("list tuple",): "63 64 70 94 120 237 272 299 400 409 417 438 473 614 780",
    ("list tuple", ""): "75 413 444 753",
    ("", "tuple"): "106 750",
    ("tuple", ""): "250 307 405 446 617 720 763 808",
    ("tuple tuple",): "259 278 401 445",
    ("tuples",): "580 615 791",
    ("list set",): "115",
    ("dict tuple", ""): "722",
    ("float", "complex"): "124",
    ("complex",): "252",
}


def read(record: Record, task_id: str) -> Problem:
    base, plus = (_inputs(record, key) for key in KEYS)
    atol = record.fields.get("atol") or 0
    if not isinstance(atol, int | float) or atol < 0:
        raise record.error(f'"atol" must be a number of at least 0, not {atol!r}')
    if not (reference := human_eval.reference_in(record)):
        raise record.error('"plus_input" needs "canonical_solution", which gives the outputs')
    number = task_id.casefold().removeprefix("mbpp/") if "/" in task_id else ""
    entry_point = record.text("entry_point").strip()
    is_official = task_id.casefold().startswith(("mbpp/", "humaneval/"))
    rule: Rule = partial(_ORACLES.get(entry_point, _is_close) if is_official else _is_close, atol)
    # The published base inputs are those of `test`, which another record's may not be.
    tests = mbpp.read if record.has("test_list") else human_eval.read
    has_tests = not (is_official and base) and (record.has("test") or record.has("test_list"))
    return Problem(
        task_id=task_id,
        test=tests(record, task_id).test if has_tests else "",
        prompt=record.text("prompt", ""),
        entry_point=entry_point,
        reference=reference,
        contract=record.text("contract", ""),
        paced=True,
        cases=InputTests(
            inputs=base + plus,
            outputs=None,
            rule=rule,
            shapes=next((shapes for shapes, ids in _SHAPES.items() if number in ids.split()), ()),
            base=len(base),
        ),
    )


def _inputs(record: Record, key: str) -> tuple[str, ...]:
    inputs = record.decoded(key) or []
    if not isinstance(inputs, list) or not all(isinstance(each, list | tuple) for each in inputs):
        raise record.error(f'"{key}" must be a list that holds a list of arguments for each call')
    return record.as_json(inputs, key)


def _is_close(atol: float, _: str, expected: Any, actual: Any) -> bool:
    if _EXACTLY.holds(actual, expected):
        return True
    items = expected if isinstance(expected, list | tuple) else [expected]
    if not atol and items and all(isinstance(item, float) for item in items):
        atol = 1e-6
    is_alike = bool(atol) and type(actual) is type(expected)
    return is_alike and Equality(absolute=atol, relative=1e-7).holds(actual, expected)


def _is_root(atol: float, arguments: str, _: Any, actual: Any) -> bool:
    """A polynomial may have several."""
    (coefficients,) = json.loads(arguments)
    with suppress(TypeError, ArithmeticError):
        return bool(abs(sum(c * math.pow(actual, n) for n, c in enumerate(coefficients))) <= atol)
    return False


def _has_same_items(_: float, __: str, expected: Any, actual: Any) -> bool:
    with suppress(TypeError):
        return set(actual) == set(expected)
    return False


def _is_match(_: float, __: str, expected: Any, actual: Any) -> bool:
    """The reference returns a match object or None, and an answer may return a Boolean."""
    return (actual if isinstance(actual, bool) else actual is not None) == (expected is not None)


def _or_else(other_reading: Any, atol: float, arguments: str, expected: Any, actual: Any) -> bool:
    """For a problem whose text can be read in two ways."""
    if _is_close(atol, arguments, expected, actual):
        return True
    with suppress(TypeError, ValueError, ArithmeticError):  # Exploring brings inputs of its own.
        return _EXACTLY.holds(actual, other_reading(actual, *json.loads(arguments)))
    return False


def _anything(actual: Any, *_: Any) -> Any:
    return actual


def _zero(*_: Any) -> int:
    return 0


def _pyramid_by_height(_: Any, edge: float, height: float) -> int:
    return round(edge**2 + 2 * edge * math.sqrt((edge / 2) ** 2 + height**2))


def _digits_from_the_right(_: Any, one: int, other: int) -> int:
    pairs = zip_longest(str(one)[::-1], str(other)[::-1], fillvalue="0")
    return sum(abs(int(left) - int(right)) for left, right in pairs)


_ORACLES: dict[str, Any] = {
    "find_zero": _is_root,
    "are_equivalent": partial(_or_else, _anything),
    "sum_div": partial(_or_else, _zero),
    "surface_Area": partial(_or_else, _pyramid_by_height),
    "digit_distance_nums": partial(_or_else, _digits_from_the_right),
    **dict.fromkeys(("check_str", "text_match_three", "text_starta_endb"), _is_match),
    **dict.fromkeys(
        """similar_elements find_char_long common_in_nested_lists extract_singly larg_nnum
        intersection_array find_dissimilar Diff""".split(),  # noqa: SIM905
        _has_same_items,
    ),
}
