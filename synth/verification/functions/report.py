"""What verifying a function came to, as values and as words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from synth.source.syntax import names_read, parse
from synth.spec.equality import Equality
from synth.spec.examples import UNKNOWN, brief
from synth.verification.functions.explorer import Mismatch
from synth.verification.literals import Callee, as_json, equality_test, floats_in, literal

_DISCARDS = {
    "unfair": "broke the precondition",
    "undecided": "made the precondition raise",
    "error": "made the reference raise",
    "refused": "made the reference do what the sandbox refuses",
    "exhausted": "took the reference too long",
}
_IMPORTS = {
    "array": "from array import array",
    "datetime": "import datetime",
    "Decimal": "from decimal import Decimal",
    "deque": "from collections import deque",
    "Fraction": "from fractions import Fraction",
}
"""For the names in the `repr` of plain data."""


@dataclass(frozen=True, kw_only=True)
class FunctionReport:
    callee: Callee
    seed: int
    inputs: int
    """The fair inputs on which it was compared."""
    examples: int = 0
    discarded: dict[str, int] = field(default_factory=dict)
    assumed: tuple[str, ...] = ()
    lines_never_run: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    mismatch: Mismatch | None = None
    test: str | None = None
    """A test to paste, which fails as the function does."""

    @property
    def function(self) -> str:
        """As it is called."""
        return self.callee.name

    @property
    def ok(self) -> bool:
        return self.mismatch is None

    @property
    def verdict(self) -> Literal["passed", "refuted"]:
        return "passed" if self.ok else "refuted"

    @property
    def counterexample(self) -> list[Any] | None:
        """The list of arguments."""
        return list(self.mismatch.case.example.arguments) if self.mismatch else None

    @property
    def summary(self) -> str:
        if (mismatch := self.mismatch) is None:
            given = f", {self.examples:,} of them examples" if self.examples else ""
            return f"{self.function} is right on {self.inputs:,} inputs{given}"
        example, expected = mismatch.case
        call, actual = self.callee.call(example.arguments), mismatch.actual
        wanted = "" if example.output is UNKNOWN else f"; expected {brief(example.output)}"
        match mismatch.fault:
            case "arguments":
                left, right = (
                    list(each.changed or example.arguments) for each in (actual, expected)
                )
                return f"{call} leaves its arguments as {brief(left)}; expected {brief(right)}"
            case "raises":
                return f"{call} raises {actual.output}{wanted}"
            case "hangs":
                return f"{call} does not finish ({actual.output.type}){wanted}"
        return f"{call} returns {brief(actual.output)}{wanted or ', which breaks a property'}"

    def as_json(self) -> dict[str, Any]:
        fields = {"function": self.function} | vars(self)
        del fields["callee"], fields["mismatch"]
        found: dict[str, Any] = dict.fromkeys(("fault", "expected", "actual"))
        if mismatch := self.mismatch:
            expected, actual = mismatch.case.example.output, mismatch.actual
            found = {
                "fault": mismatch.fault,
                "expected": None if expected is UNKNOWN else as_json(expected),
                "actual": as_json(actual.output) if actual.kind == "value" else None,
            }
        head = {"verdict": self.verdict, "summary": self.summary}
        return head | {"counterexample": as_json(self.counterexample)} | found | fields

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{self.verdict}: {self.summary}"
        if self.mismatch and self.mismatch.earlier:
            yield "  It goes wrong only after other calls, so it keeps something between them."
        if self.assumed:
            yield f"  Assumed, as in every example: {'; '.join(self.assumed)}."
        if self.ok and self.discarded:
            yield f"  Discarded: {discards(self.discarded)}."
        if self.ok:
            missed = ", ".join(map(str, self.lines_never_run))
            yield f"  Lines that never ran: {missed}." if missed else "  Every line ran."
        yield from (f"  {note}" for note in self.notes)
        if self.test:
            yield f"\nIt repeats with --seed {self.seed}. A test to paste:\n\n{self.test}"


def discards(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {_DISCARDS[kind]}" for kind, count in counts.items())


def pasteable_test(
    callee: Callee, mismatch: Mismatch, broken: list[str], equality: Equality
) -> str:
    """`broken` are the names of the properties to check, where no output is expected."""
    example, expected = mismatch.case
    lines = list(map(callee.call, mismatch.earlier))
    call = callee.call(example.arguments)
    if mismatch.fault == "arguments":
        lines += [f"arguments = {literal(list(example.arguments))}"]
        call = callee.call_with("arguments")
    if expected.is_lazy or mismatch.actual.is_lazy:
        call = f"[item for _, item in zip(range(1000), {call})]"
    if mismatch.fault == "arguments":
        after = list(expected.changed or example.arguments)
        lines += [call, f"assert {equality_test('arguments', after, equality)}"]
    elif example.output is UNKNOWN:
        given = "".join(f"{literal(each)}, " for each in example.arguments)
        lines += [f"output = {call}", *(f"assert {name}({given}output)" for name in broken)]
    elif floats_in(example.output):
        lines += [
            f"output = {call}",
            f"assert {equality_test('output', example.output, equality)}",
        ]
    else:
        lines += [f"assert {equality_test(call, example.output, equality)}"]
    name = re.split(r"\W+", callee.name)[-1]
    needed = names_read([parse("\n".join(lines))]) - {name}
    imports = [line for name, line in _IMPORTS.items() if name in needed]
    return "\n    ".join([f"def test_{name}():", *imports, *lines])
