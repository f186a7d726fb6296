"""What to tell a person about an input that their sort gets wrong."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, TypeAlias

from synth.verification.literals import literal
from synth.verification.sorts.arguments import imports_for
from synth.verification.sorts.domains import Values
from synth.verification.sorts.inside.loaded import most_listed
from synth.verification.sorts.shrink import FailingCalls
from synth.verification.sorts.subject import Subject

Kind: TypeAlias = Literal[
    "unordered",
    "not a permutation",
    "not a list",
    "interference",
    "raises",
    "recursion",
    "endless",
    "timeout",
    "memory",
]

LONG_RUN = 8
RANDOM_RUNS = 1000
"""The test of a sort that makes random choices repeats, since one run may be lucky."""


@dataclass(frozen=True)
class Refutation:
    kind: Kind
    message: str
    input: Values
    expected: Values
    output: Any = None
    """None if the call did not return."""
    earlier: tuple[Values, ...] = ()
    """Inputs of the calls that must come first."""
    test: str = ""
    """One line of Python that fails until the sort is mended."""


def explain(found: FailingCalls, subject: Subject) -> Refutation:
    *earlier, values = map(subject.filled, found.calls)
    fault, detail = found.attempt.fault, found.attempt.detail
    expected = subject.expected(found.values)
    output = detail if fault in ("wrong", "overwritten") else None
    kind: Kind
    match fault:
        case "wrong" if isinstance(output, list) and len(output) > most_listed(len(values)):
            kind, output = "not a permutation", None
            message = f"the output has more than {most_listed(len(values)):,} elements"
        case "wrong":
            kind, message = _wrong_output(values, output, expected, subject)
        case "overwritten":
            kind, message = "interference", "a later call changes an earlier call's result"
            expected = subject.expected(found.calls[-2])
        case "raises":
            error, text, line = detail
            kind = "raises"
            message = f"raises {error}{_at(subject, line)}" + (
                f": {cut(text, 200)}" if text else ""
            )
        case "recursion":
            own_limit = "setrecursionlimit" in subject.code.text
            limit = "the limit that it sets" if own_limit else "CPython's default limit"
            kind, message = "recursion", f"raises RecursionError at {limit}"
        case "endless":
            kind = "endless"
            message = f"never ends: the loop at line {detail} comes back to the same state"
        case "memory":
            kind, message = "memory", "runs out of memory"
        case _:
            kind, message = "timeout", "does not finish, even on a retry with a larger limit"
    if earlier and subject.is_random and len(earlier) > 1:
        earlier, message = [], f"{message} (for some of its random choices)"
    elif earlier and kind != "interference":
        kind, message = "interference", f"calls affect each other: after an earlier call, {message}"
    test = _regression_test(found.calls[-1 - len(earlier) :], found, subject)
    test = "; ".join([*imports_for(test), test])
    if subject.is_random:
        test = f"for _ in range({RANDOM_RUNS}): {test}"
    values, expected, output, *earlier = map(subject.shown, (values, expected, output, *earlier))
    return Refutation(kind, message, values, expected, output, tuple(earlier), test)


def _at(subject: Subject, line: int | None) -> str:
    original = subject.code.lines.get(line)
    return f" at line {original}" if original else ""


def _wrong_output(
    values: Values, output: Any, expected: Values, subject: Subject
) -> tuple[Kind, str]:
    if not isinstance(output, list):
        return "not a list", f"returns {short_literal(output)}, not a list"
    parts = [p for x in output for p in (x if subject.layout and type(x) is tuple else [x])]
    if not all(isinstance(part, int | float | str) for part in parts):
        return "not a permutation", "the output holds things that are not elements"
    lost, gained = Counter(values) - Counter(output), Counter(output) - Counter(values)
    if not lost and not gained:
        return "unordered", "the output is " + (
            "in the opposite order" if output == expected[::-1] and len(output) > 2 else "unordered"
        )
    changes = [
        f"{verb} {short_literal(subject.shown(list(elements.elements())))}"
        for verb, elements in (("loses", lost), ("gains", gained))
        if elements
    ]
    return "not a permutation", "the output " + " and ".join(changes)


def _regression_test(calls: list[Values], found: FailingCalls, subject: Subject) -> str:
    *earlier, values = calls
    call, style, layout = subject.call, subject.style, subject.layout

    def source(given: Values) -> str:
        if not layout:
            return list_literal(given)
        records = (layout.template.format(*map(literal, each)) for each in layout.fill(given))
        return f"[{', '.join(records)}]"

    result = call if style.part is None else f"{call}[{style.part}]"
    statements = [f"a = {source(given)}; {call}" for given in earlier]
    if found.attempt.fault == "overwritten":
        expected = list_literal(subject.expected(earlier[-1]))
        statements[-1] = f"a = {list_literal(earlier[-1])}; first = {result}"
        statements.append(f"a = {list_literal(values)}; {call}; assert first == {expected}")
        return "; ".join(statements)
    statements.append(f"a = {source(values)}")
    returned = found.attempt.returns and found.attempt.fault == "wrong"
    if not style.known:
        statements.append(f"result = {call}")
        output = "(a if result is None else list(result))"
    elif style.reading == "result" or (style.reading == "either" and returned):
        output = f"list({result})"
    else:
        statements.append(f"list({call})" if style.lazy else call)
        output = "a"
    claim = f"{output} == {list_literal(subject.expected(values))}"
    if subject.key:  # Elements with equal keys may come in any order.
        statements.append(f"out = {output}")
        order = f"key={subject.key}" + ", reverse=True" * subject.reverse
        kept = f"map({layout.reader}, out)" if layout else "out"
        whole = list_literal(sorted(subject.filled(values)))
        claim = f"sorted({kept}) == {whole} and out == sorted(out, {order})"
    return "; ".join([*statements, f"assert {claim}"])


def list_literal(values: Values) -> str:
    """Python for the list, with long runs and ranges kept short."""
    if len(values) >= LONG_RUN and all(type(value) is int for value in values):
        for step in (1, -1):
            span = range(values[0], values[0] + step * len(values), step)
            if values == list(span):
                return f"list({span})".replace("range(0, ", "range(", step == 1)
    pieces: list[str] = []
    for text, group in groupby(map(literal, values)):
        count = len(list(group))
        if count >= LONG_RUN:
            pieces.append(f"[{text}] * {count}")
        elif pieces and pieces[-1].endswith("]"):
            pieces[-1] = pieces[-1][:-1] + f", {text}" * count + "]"
        else:
            pieces.append(f"[{', '.join([text] * count)}]")
    return " + ".join(pieces) or "[]"


def short_literal(value: Any, width: int = 60) -> str:
    """A value, short enough for a sentence."""
    text = list_literal(value) if isinstance(value, list) else repr(value)
    long_list = isinstance(value, list) and len(text) > width
    return cut(text, width) + (f" ({len(value):,} elements)" if long_list else "")


def cut(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    return f"{text[: width - 4].rsplit(' ', 1)[0]} ..."
