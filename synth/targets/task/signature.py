"""What a task takes and returns, and fitting a grammar to that."""

import os
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from synth.grammar import Action, Frame, Grammar
from synth.grammar.checks import read_unset
from synth.grammar.model import Choices
from synth.source import syntax
from synth.support.errors import InputError

NAMES = {"list": "abc", "int": "kmpquv"}
"""The parameters of each kind take these names, in order."""

_RESULTS = {"int": "r", "bool": "bool(r)", "list": "out"}

# The domains that depend on the type of the result.
_ANSWERS: dict[str, dict[str, Choices]] = {
    "int": {
        "answer": ["i", "k", "m", "x", "p", "r", "t", "j", -1, 0, 1],
        "found": ["i", "x", "k", "m", "p", "r"],
        "otherwise": [-1, "n"],
    },
    "bool": {
        "answer": ["False", "True"],
        "found": ["False", "True"],
        "otherwise": ["True", "False"],
    },
    "list": {"answer": ["out"], "found": [], "otherwise": []},
}


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    returns: str

    def __post_init__(self) -> None:
        if not self.parameters:
            raise InputError("a task needs at least one input")
        for kind, names in NAMES.items():
            if (count := sum(each == kind for each in self.parameters)) > len(names):
                raise InputError(f"a task may take up to {len(names)} {kind}s, not {count}")

    @staticmethod
    def parse(text: str) -> "Signature":
        """From text such as `list, int -> bool`."""
        takes, _, returns = (part.strip() for part in text.lower().partition("->"))
        parameters = tuple(takes.replace(",", " ").split())
        if not set(parameters) <= set(NAMES) or returns not in _RESULTS:
            raise InputError(
                f"a signature is written like 'list, int -> bool', not {text!r}; "
                "it takes int and list, and returns int, bool or list"
            )
        return Signature(parameters, returns)

    def __str__(self) -> str:
        return f"{', '.join(self.parameters)} -> {self.returns}"

    @property
    def frame(self) -> Frame:
        unused = {kind: iter(names) for kind, names in NAMES.items()}
        parameters: dict[str, Any] = {
            next(unused[kind]): "list[int]" if kind == "list" else kind for kind in self.parameters
        }
        variables = dict.fromkeys("rti", "0")
        if "list" in self.parameters:
            variables = {"n": "len(a)", **variables, **dict.fromkeys("jxy", "0")}
        if self.returns == "list":
            variables["out"] = "[]"
        return Frame("solve", parameters, variables, _RESULTS[self.returns])


WIDEST = Signature.parse("list " * len(NAMES["list"]) + "int " * len(NAMES["int"]) + "-> list")
"""It has every name, so fitting a grammar to it drops nothing."""


def fit(
    grammar: str | os.PathLike[str] | Grammar,
    signature: Signature = WIDEST,
    *,
    constants: Sequence[int] = (),
) -> tuple[Grammar, Frame]:
    """The grammar without the choices, and then the actions, that use a name the task lacks.

    `constants` join the domain `value`. Mistakes are left in, for `Language` to name.
    """
    grammar, frame = Grammar.load(grammar), signature.frame
    absent = set(WIDEST.frame.names) - set(frame.names)

    def keep(choices: Choices) -> list[str | int | float]:
        return [choice for choice in choices if not _uses(str(choice), absent)]

    answers = _ANSWERS[signature.returns]
    whole = {
        **(dict.fromkeys(answers, ("out",)) if signature is WIDEST else answers),
        **grammar.domains,
    }
    domains = {name: keep(choices) for name, choices in whole.items()}
    if "value" in domains:
        known = set(map(str, domains["value"]))
        domains["value"] += [number for number in constants if str(number) not in known]

    def is_emptied(domain: str | Choices) -> bool:
        if isinstance(domain, str):
            return domain in domains and not domains[domain]
        return bool(domain) and not keep(domain)

    def fitted(action: Action) -> Action:
        holes = action.holes.items()
        return replace(
            action, holes={hole: own if isinstance(own, str) else keep(own) for hole, own in holes}
        )

    actions = [
        fitted(action)
        for action in grammar.actions
        if not _uses(action.code, absent) and not any(map(is_emptied, action.holes.values()))
    ]
    if grammar.actions and not actions:
        raise InputError(f"no action of the grammar {grammar.name!r} fits a task {signature}")
    return Grammar(actions, domains=domains, name=grammar.name), frame


def _uses(code: str, names: Collection[str]) -> bool:
    """Whether it reads one of the names. One that it first assigns is private to it."""
    try:
        return bool(read_unset(syntax.parse(textwrap.dedent(code).strip()).body, names))
    except (SyntaxError, RecursionError):
        return False
