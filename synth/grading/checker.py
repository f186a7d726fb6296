"""A problem's own checker, for where several outputs are right."""

import ast
import re
from dataclasses import replace
from typing import Any

from sandbox import Job, Limits, Result, Sandbox, source_of
from synth.grading.inside import checking
from synth.grading.model import Faulty
from synth.grading.outline import statements
from synth.source.syntax import own_nodes

_SIGNS = {
    "act|got|sub|user|part|pred|cand|contest|student|my$": 3,
    "exp|corr|jury|judge|ref|want|gold|target|tru|official": -3,
    "out|res": 1,
    "ans": -1,
}
"""How words in a parameter's name begin, and how surely they mean the answer's output (above 0) or
the expected one. The first of the surest words counts, as in `expected_subset`."""
_INPUT = re.compile(r"in$|inp|inf$|infile|instance")


class Checker:
    """A function of the input and the two outputs, or a script that is given them as files."""

    def __init__(self, source: str) -> None:
        self._source, self._name, self._order, self._only_asserts = source, "", [0, 1, 2], False
        body = statements(source)
        if body and re.search(r"\bargv\b", source):
            return
        for node in body or []:
            match node:
                case ast.FunctionDef("check" | "checker", ast.arguments(args=[_, _, _] as taken)):
                    self._order = _order_of([parameter.arg for parameter in taken])
                    returns = (n.value for n in own_nodes(node.body) if type(n) is ast.Return)
                    self._name, self._only_asserts = node.name, not any(returns)
                    return
        raise Faulty("its checker must be Python that defines check(input, expected, output)")

    def accepts(self, box: Sandbox, limits: Limits, given: Any, expected: Any, actual: Any) -> bool:
        result = self._run(box, limits, given, expected, actual)
        if result.error:
            # If the output did this, an answer must not take its problem out of the score by it.
            if error := self._run(box, limits, given, expected, expected).error:
                raise Faulty(f"its checker fails: {error}")
            return False
        if result.value not in (True, False, None):
            raise Faulty(f"its checker returns {result.value!r:.200}, and not True or False")
        return result.value is None if self._only_asserts else bool(result.value)

    def _run(self, box: Sandbox, limits: Limits, *arguments: Any) -> Result:
        job = Job(
            self._source,
            driver=source_of(checking),
            args=(self._name, [arguments[role] for role in self._order]),
            main=not self._name,
            limits=replace(limits, source_kb=2**12),
        )
        return box.run(job)


def _order_of(parameters: list[str]) -> list[int]:
    """What each takes: 0 for the input, 1 for the expected output, and 2 for the answer's."""
    inputs = [name for name in parameters if any(map(_INPUT.match, _words(name)))]
    given = min(inputs or parameters, key=lambda name: abs(_sign(name)))
    first, second = (name for name in parameters if name != given)
    lead = _sign(first) - _sign(second)
    if lead == 1:  # With the two the wrong way round, every answer would pass.
        raise Faulty(
            f"its checker may take the answer's output as `{first}` or as `{second}`; "
            "call its parameters input, expected and output"
        )
    order = [given, second, first] if lead > 0 else [given, first, second]
    return [*map(order.index, parameters)]


def _sign(name: str) -> int:
    signs = (
        sign for word in _words(name) for starts, sign in _SIGNS.items() if re.match(starts, word)
    )
    return max(signs, key=abs, default=0)


def _words(name: str) -> list[str]:
    return [word.lower().removeprefix("std") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]
