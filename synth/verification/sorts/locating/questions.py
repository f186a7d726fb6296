"""What to ask the user where a verdict would rest on a guess."""

import shlex
from collections.abc import Iterable

from synth.support.errors import InputError
from synth.verification.sorts.locating.probing import Need
from synth.verification.sorts.report import Report
from synth.verification.sorts.subject import Subject

MOST_NAMES = 12
NOT_A_SORT = "Any other function needs a reference, given as --against"


class Question(InputError):
    """There is no verdict. The message ends in the command that gives one."""

    def __init__(
        self,
        reason: str,
        function: str = "",
        elements: str = "ints",
        reverse: bool = False,
        key: str | None = None,
    ) -> None:
        self.reason, self.function = reason, function
        self.flags = ["--elements", elements] * (elements != "ints") + ["--reverse"] * reverse
        self.flags += ["--key", key] if key else []
        super().__init__(self.about("FILE"))

    def about(self, file: str) -> str:
        command = "synth", "verify", f"{file}:{self.function}", *self.flags
        return f"{self.reason}: {shlex.join(command)}"


def listing(names: Iterable[str]) -> str:
    shown = list(names)
    return ", ".join(shown[:MOST_NAMES]) + ", ..." * (len(shown) > MOST_NAMES)


def about_order(reason: str, subject: Subject) -> Question:
    """The command says all that was guessed of a sort of records."""
    return Question(reason, subject.call, subject.domain.name, subject.reverse, subject.key)


def not_taken_for_sort(report: Report, subject: Subject, others: Iterable[str]) -> Question:
    if subject.layout:
        reason = (
            f"{report.function} may be meant for another order or other records. It fails by this "
            f"key: {report.summary}. To judge it by this key, or by one that you put in its place"
        )
        return about_order(reason, subject)
    rest = f" The other candidates: {names}." if (names := listing(others)) else ""
    reason = (
        f"{report.function} may not be meant as a plain sort. It fails as one: {report.summary}."
        f"{rest} To judge it as one"
    )
    return Question(reason, str(report.function), subject.domain.name, subject.reverse)


def range_in_doubt(report: Report, subject: Subject) -> Question:
    reason = (
        f"{report.function} fails on values that its records may never hold: {report.summary}. "
        + "".join(f"{note} " for note in report.notes)
    )
    return about_order(f"{reason}To judge it on any {subject.domain.name}", subject)


def meant_for_other_input(name: str, need: Need, subject: Subject) -> Question:
    call, usual = subject.call, (subject.domain.name, subject.reverse)
    if need.kind == "strings":
        reason = f"{name} needs --elements strings. To check it"
        return Question(reason, name, "strings", subject.reverse)
    reason = {
        "input": "reads standard input",
        "container": f"does not take a list: it asks its argument for {need.field!r}",
        "text": "makes a string",
        "fractions": "sorts numbers between 0 and 1",
        "records": "sorts records, by what they hold",
    }[need.kind]
    return Question(
        f"{name} {reason}. To check it, add a function `sort(a)` that converts a list for it and "
        f"converts the result back. {NOT_A_SORT}. To judge it on {subject.domain.name} as it is",
        call,
        *usual,
    )
