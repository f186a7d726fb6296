"""What to ask the user where a verdict would rest on a guess."""

import shlex
from collections.abc import Iterable

from synth.support.errors import InputError
from synth.verification.probing import Need
from synth.verification.report import Report
from synth.verification.subject import Subject

MOST_NAMES = 12


class Question(InputError):
    """There is no verdict. The message ends in the command that gives one."""

    def __init__(
        self, reason: str, function: str = "", elements: str = "ints", reverse: bool = False
    ) -> None:
        self.reason, self.function = reason, function
        self.flags = ["--elements", elements] * (elements != "ints") + ["--reverse"] * reverse
        super().__init__(self.about("FILE"))

    def about(self, file: str) -> str:
        command = "synth", "verify", f"{file}:{self.function}", *self.flags
        return f"{self.reason}: {shlex.join(command)}"


def listing(names: Iterable[str]) -> str:
    shown = list(names)
    return ", ".join(shown[:MOST_NAMES]) + ", ..." * (len(shown) > MOST_NAMES)


def not_taken_for_sort(report: Report, subject: Subject, others: Iterable[str]) -> Question:
    rest = f" The other candidates: {names}." if (names := listing(others)) else ""
    reason = (
        f"{report.function} may not be meant as a plain sort. It fails as one: {report.summary}."
        f"{rest} To judge it as one"
    )
    return Question(reason, str(report.function), subject.domain.name, subject.reverse)


def meant_for_other_input(name: str, need: Need, subject: Subject) -> Question:
    call, usual = subject.call, (subject.domain.name, subject.reverse)
    if need.kind == "strings":
        reason = f"{name} needs --elements strings. To check it"
        return Question(reason, name, "strings", subject.reverse)
    if need.kind == "records" and need.field is not None:
        field = f'"{need.field}"' if str(need.field).isidentifier() else repr(need.field)
        on_records = f"(lambda a: [r[{field}] for r in {call} or a])([{{{field}: x}} for x in a])"
        reason = f"{name} sorts records by [{field}]. To check it on records of that one field"
        return Question(reason, on_records, *usual)
    reason = {
        "input": "reads standard input",
        "container": f"does not take a list: it asks its argument for {need.field!r}",
        "text": "makes a string",
        "fractions": "sorts numbers between 0 and 1",
        "records": "sorts records, by what they hold",
    }[need.kind]
    return Question(
        f"{name} {reason}. To check it, add a function `sort(a)` that converts a list for it and "
        f"converts the result back. To judge it on {subject.domain.name} as it is",
        call,
        *usual,
    )
