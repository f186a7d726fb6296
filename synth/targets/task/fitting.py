"""Fitting one grammar to a task: to the names that the task has, their types, and its constants."""

import ast
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from synth.grammar import Action, Frame, Grammar, Language, well_typed
from synth.grammar.fitting import free_names
from synth.grammar.model import Choices
from synth.source import syntax
from synth.spec.constants import Constants
from synth.spec.datatypes import BOOL, BOOLS, FLOAT, FLOATS, INT, LIST, STR, STRS, TYPES, DataType
from synth.support.errors import InputError, unknown
from synth.targets.task.signature import FAMILIES, NAMES, Signature

# The domains that depend on the type of the result.
_ANSWERS: dict[DataType, dict[str, Choices]] = {
    INT: {
        "answer": ["i", "k", "m", "x", "p", "r", "t", "j", -1, 0, 1],
        "found": ["i", "x", "k", "m", "p", "r"],
        "otherwise": [-1, "n"],
    },
    BOOL: {
        "answer": ["False", "True"],
        "found": ["False", "True"],
        "otherwise": ["True", "False"],
    },
    FLOAT: {
        "answer": ["r", "x", "f", "g", "t", "0.0", "1.0", "*floats"],
        "found": ["x", "r", "f", "g", "0.0", "*floats"],
        "otherwise": ["0.0", "*floats"],
    },
    STR: {
        "answer": ["*labels", "text", "word", "s", "ch", "s2", "''", "*strings"],
        "found": ["*labels", "text", "word", "s", "ch", "s2", "''"],
        "otherwise": ["*labels", "''", "s"],
    },
}
_ADVICE = 'A grammar for tasks (`synth run`) starts with extends = "general"'
MINED = "integers", "floats", "thresholds", "strings", "separators", "labels"
_SOME_TEXT = {"strings": [" "], "separators": [" "], "labels": [""]}
"""Stands in where there are no examples, so that the actions which need constants are checked."""


class NoActionFits(InputError):
    """Each action of the grammar is for other kinds of task."""


def _widest(result: DataType, *kinds: DataType) -> Signature:
    return Signature(
        tuple(kind for kind in dict.fromkeys(kinds) for _ in NAMES[FAMILIES[kind]]), (result,)
    )


WIDEST = _widest(LIST, LIST, INT, BOOL, BOOLS, STR, STRS)
"""It has the most names that a task without floats can have."""

_KINDS_OF_TASK = [
    _widest(result, *kinds)
    for kinds in [(LIST, INT), WIDEST.parameters, (FLOATS, FLOAT, INT, BOOL, BOOLS, STR, STRS)]
    for result in dict.fromkeys(TYPES.values())
]
_EVERY_NAME = frozenset(name for each in _KINDS_OF_TASK for name in each.frame.names)


def fit(
    grammar: str | os.PathLike[str] | Grammar,
    signature: Signature = WIDEST,
    *,
    constants: Mapping[str, Sequence[Any]] = _SOME_TEXT,
) -> tuple[Grammar, Frame]:
    """The grammar without the choices, and then the actions, that do not suit the task.

    Those use a name that the task lacks, or a name as a type that it does not have here.
    `constants` has those of the domains in `MINED`. Mistakes are left in, for `Language` to name.
    """
    grammar, frame = Grammar.load(grammar), signature.frame
    domains = _domains(grammar, signature, constants)
    actions = []
    for action in grammar.actions:
        if (named := _with_names_of(frame, action, domains)) is None:
            continue
        if typed := well_typed(named, frame.gaps[0], domains):
            actions.append(typed)
        elif not _suits_some_task(action, grammar):
            actions.append(named)
    if grammar.actions and not actions:
        raise NoActionFits(f"no action of the grammar {grammar.name!r} fits a task {signature}")
    return replace(grammar, actions=actions, domains=domains), frame


@contextmanager
def suggesting_general(grammar: Grammar) -> Iterator[None]:
    """A mistake that extending `general` would mend comes with that advice."""
    try:
        yield
    except InputError as error:
        if grammar.is_for_tasks or not _suits_general(grammar):
            raise
        raise InputError(f"{error}. {_ADVICE}") from None


def _suits_general(grammar: Grammar) -> bool:
    general = Grammar.load("general").extend(*grammar.actions, domains=grammar.domains)
    try:
        Language(*fit(general), rows=1)
    except InputError:
        return False
    return True


def require_a_result(language: Language) -> None:
    """A grammar for sorts would spend the whole budget on programs that all return the same."""
    [result] = syntax.names([syntax.parse(language.frame.result)]) & set(language.frame.variables)
    fragments = language.fragments.values()
    code = [statement for fragment in fragments for statement in fragment.statements]
    choices = [each for fragment in fragments for own in fragment.holes.values() for each in own]
    returns = any(isinstance(node, ast.Return) for node in syntax.walk(code))
    if not returns and result not in syntax.names([*code, *choices]):
        raise InputError(
            f"no action of the grammar {language.grammar.name!r} returns, or sets the result "
            f"`{result}`. {_ADVICE}"
        )


def _domains(
    grammar: Grammar, signature: Signature, constants: Mapping[str, Sequence[Any]]
) -> dict[str, Choices]:
    mined = {name: list(map(_spelled, constants.get(name, ()))) for name in MINED}
    frame = signature.frame
    lists: dict[str, Choices] = {"answer": [frame.result], "found": [], "otherwise": []}
    real = [name for name in (*frame.variables, *frame.parameters) if frame.types[name] == "float"]
    answers = _ANSWERS.get(signature.results[0], lists)
    whole = {**mined, **answers, "real": real, **grammar.domains}
    if "value" in whole:
        whole["value"] = [*whole["value"], "*integers"]
    absent = _EVERY_NAME - set(frame.names)
    return {name: _usable(choices, whole, absent) for name, choices in whole.items()}


def _spelled(constant: Any) -> str | int:
    return constant if type(constant) is int else repr(constant)


def _usable(choices: Choices, domains: Mapping[str, Choices], absent: Collection[str]) -> Choices:
    """A choice `*NAME` stands for those of that domain which are not there already."""
    kept, written = [], set(map(str, choices))
    for choice in choices:
        if not str(choice).startswith("*"):
            kept.append(choice)
        elif (name := str(choice)[1:]) in domains:
            others = {key: own for key, own in domains.items() if key != name}
            kept += [
                own for own in _usable(domains[name], others, absent) if str(own) not in written
            ]
            written.update(map(str, kept))
        else:
            raise unknown("domain", name, domains)
    return [choice for choice in kept if free_names(str(choice)).isdisjoint(absent)]


def _with_names_of(frame: Frame, action: Action, domains: Mapping[str, Choices]) -> Action | None:
    absent = _EVERY_NAME - set(frame.names)
    if not free_names(action.code).isdisjoint(absent):
        return None
    holes = dict(action.holes)
    for hole, own in action.holes.items():
        if isinstance(own, str):
            if own in domains and not domains[own]:
                return None
        elif own:
            try:
                holes[hole] = _usable(own, domains, absent)
            except InputError as error:
                raise action.mistake(error) from None
            if not holes[hole]:
                return None
    return replace(action, holes=holes)


def _suits_some_task(action: Action, grammar: Grammar) -> bool:
    """If it does not, its types are a mistake."""
    constants: Constants = {"integers": [1], "thresholds": [1], "floats": [0.5], **_SOME_TEXT}
    for signature in _KINDS_OF_TASK:
        frame, domains = signature.frame, _domains(grammar, signature, constants)
        if (named := _with_names_of(frame, action, domains)) and well_typed(
            named, frame.gaps[0], domains
        ):
            return True
    return False
