"""Actions and grammars as plain data, and the TOML files that hold them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from synth.support.conversion import convert
from synth.support.errors import InputError, unknown
from synth.support.files import read_toml

BUILTIN = {path.stem: path for path in sorted(Path(__file__).with_name("builtin").glob("*.toml"))}
FILE_LIMIT_MB = 1
MAX_ANCESTORS = 32
MAX_WEIGHT = 100

Choices = Sequence[str | int | float]
"""Python expressions. A bare number stands for itself."""


class ActionError(InputError):
    """A mistake in one action."""

    action: "Action"


@dataclass(frozen=True)
class Action:
    """A fragment of Python with holes. A line that is only `...` makes it open a block."""

    name: str
    code: str
    _: KW_ONLY
    holes: Mapping[str, str | Choices] = field(default_factory=dict)
    """For each hole, the name of a domain or the expressions that it may stand for."""
    doc: str = ""
    weight: int = 1
    """How many times as often as others a search tries it."""
    function: str = ""
    """In a sketch, the only function whose gaps it may fill."""
    origin: str = field(default="", compare=False)
    """The file that it came from, for messages."""
    typed: bool = field(default=True, compare=False, repr=False)
    """False if it is from a run that version 0.2.0 stored, which has to resume with all of its
    choices. A type error in it is left to Python."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+( [\w-]+)*", self.name):
            raise self.mistake("a name is made of letters, digits, `_`, `-` and single spaces")
        if self.weight not in range(1, MAX_WEIGHT + 1):
            raise self.mistake(f"its weight must be from 1 to {MAX_WEIGHT}, not {self.weight}")

    def mistake(self, problem: object) -> ActionError:
        place = f"{self.origin}: " if self.origin else ""
        error = ActionError(f"{place}action {self.name!r}: {problem}")
        error.action = self
        return error


@dataclass(frozen=True)
class Expression:
    """A Python expression whose holes are filled by other expressions."""

    name: str
    code: str
    _: KW_ONLY
    holes: Mapping[str, str] = field(default_factory=dict)
    """The type of each hole. T and U stand for any of int, bool, float and str."""
    cost: int = 1
    """What it adds to the size of a program. Smaller programs are tried first."""
    doc: str = ""
    origin: str = field(default="", compare=False)

    def mistake(self, problem: object) -> InputError:
        place = f"{self.origin}: " if self.origin else ""
        return InputError(f"{place}expression {self.name!r}: {problem}")


@dataclass(frozen=True)
class Grammar:
    """A set of actions, the named domains that their holes draw on, and a set of expressions."""

    actions: Sequence[Action] = ()
    _: KW_ONLY
    domains: Mapping[str, Choices] = field(default_factory=dict)
    expressions: Sequence[Expression] = ()
    sketch: str = ""
    """The source of the sketch that its actions are written for, if it brings one."""
    name: str = "custom"

    def extend(
        self,
        *parts: Action | Expression,
        remove: str | Iterable[str] = (),
        domains: Mapping[str, Choices] | None = None,
        name: str = "custom",
    ) -> "Grammar":
        """A new grammar. A part or domain with a name that is already taken replaces it."""
        if strays := [each for each in parts if not isinstance(each, Action | Expression)]:
            raise InputError(f"extend takes each Action as an argument, not {strays[0]!r:.60}")
        actions = {action.name: action for action in self.actions}
        expressions = {expression.name: expression for expression in self.expressions}
        for unwanted in dict.fromkeys([remove] if isinstance(remove, str) else remove):
            if not any([actions.pop(unwanted, None), expressions.pop(unwanted, None)]):
                raise unknown("action to remove", unwanted, [*actions, *expressions])
        actions |= {part.name: part for part in parts if isinstance(part, Action)}
        expressions |= {part.name: part for part in parts if isinstance(part, Expression)}
        return Grammar(
            tuple(actions.values()),
            domains={**self.domains, **(domains or {})},
            expressions=tuple(expressions.values()),
            sketch=self.sketch,
            name=name,
        )

    @staticmethod
    def load(grammar: "str | os.PathLike[str] | Grammar") -> "Grammar":
        """A built-in grammar by name, or a grammar file. No code in it is run."""
        return grammar if isinstance(grammar, Grammar) else _load(_locate(grammar, Path()), ())

    @property
    def is_builtin(self) -> bool:
        """Whether all of its code is this project's own."""
        return any(
            all(action in own.actions for action in self.actions)
            and all(expression in own.expressions for expression in self.expressions)
            and self.sketch in ("", own.sketch)
            and all(own.domains.get(name) == choices for name, choices in self.domains.items())
            for own in map(builtin, sorted(BUILTIN, key=lambda name: name != self.name))
        )

    @property
    def is_for_tasks(self) -> bool:
        """Whether it descends from `general`. Domains cannot be removed, so they tell."""
        return builtin("general").domains.keys() <= self.domains.keys()

    @property
    def is_for_sketches(self) -> bool:
        """Whether it descends from `sketch`."""
        return builtin("sketch").domains.keys() <= self.domains.keys()

    def as_data(self) -> dict[str, Any]:
        """The grammar flattened, in the shape of a grammar file."""
        actions = {
            action.name: {"doc": action.doc, "holes": dict(action.holes), "code": action.code}
            | ({"weight": action.weight} if action.weight != 1 else {})
            | ({"function": action.function} if action.function else {})
            for action in self.actions
        }
        data: dict[str, Any] = {
            "name": self.name,
            "domains": dict(self.domains),
            "actions": actions,
        }
        if self.sketch:
            data["sketch"] = self.sketch
        if all(action.typed for action in self.actions):
            data["expressions"] = {
                each.name: _ExpressionEntry(each.code, dict(each.holes), each.cost, each.doc)
                for each in self.expressions
            }
        return dict(msgspec.json.decode(msgspec.json.encode(data)))

    @staticmethod
    def from_data(data: object) -> "Grammar":
        """The inverse of `as_data`. It follows no `extends`, so it reads no file."""
        file = convert(data, _File, "the stored grammar")
        grammar = _apply(file, Grammar(), "the stored grammar", file.name or "custom")
        typed = file.expressions is not None
        return replace(grammar, actions=tuple(replace(one, typed=typed) for one in grammar.actions))


@dataclass
class _Entry:
    code: str
    holes: dict[str, Any] = field(default_factory=dict)
    doc: str = ""
    weight: int = 1
    function: str = ""


@dataclass
class _ExpressionEntry:
    code: str
    holes: dict[str, str] = field(default_factory=dict)
    cost: int = 1
    doc: str = ""


@dataclass
class _File:
    name: str | None = None
    extends: str | None = None
    sketch: str | None = None
    remove: list[str] = field(default_factory=list)
    domains: dict[str, Any] = field(default_factory=dict)
    actions: dict[str, Any] = field(default_factory=dict)
    expressions: dict[str, Any] | None = None


@cache
def builtin(name: str) -> Grammar:
    """To compare others with. Callers share it, so a user gets a copy from `Grammar.load`."""
    return Grammar.load(name)


def _locate(name: str | os.PathLike[str], folder: Path) -> Path:
    if isinstance(name, str) and name in BUILTIN:
        return BUILTIN[name]
    path = folder / name
    if path.suffix or len(Path(name).parts) > 1 or os.path.exists(path):  # noqa: PTH110 (never raises)
        return path
    if os.path.isfile(f"{path}.toml"):  # noqa: PTH113 (never raises)
        raise InputError(f"unknown grammar {str(name)!r}; did you mean the file '{name}.toml'?")
    raise unknown("grammar", str(name), BUILTIN)


def _load(path: Path, descendants: tuple[Path, ...]) -> Grammar:
    chain = (*descendants, path)
    data = read_toml(path, limit_mb=FILE_LIMIT_MB)
    if any(path.samefile(other) for other in descendants):
        raise InputError(f"`extends` goes in a circle: {' -> '.join(map(str, chain))}")
    if len(descendants) > MAX_ANCESTORS:
        raise InputError(f"{chain[0]}: `extends` goes more than {MAX_ANCESTORS} files deep")
    origin = path.stem if path in BUILTIN.values() else str(path)
    if isinstance(data.get("actions"), list):
        raise InputError(f"{origin}: give each action a table of its own, headed [actions.NAME]")
    file = convert(data, _File, origin)
    parent = Grammar() if file.extends is None else _load(_parent(file.extends, path), chain)
    return _apply(file, parent, origin, file.name or path.stem)


def _parent(extends: str, child: Path) -> Path:
    try:
        path = _locate(extends, child.parent)
    except InputError as error:
        raise InputError(f"{child}: extends: {error}") from None
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        hint = f"; the built-in grammar is {path.stem!r}" * (path.stem in BUILTIN)
        raise InputError(f"{child}: extends: {str(path)!r} is not a file{hint}")
    return path


def _apply(file: _File, parent: Grammar, origin: str, name: str) -> Grammar:
    tables = {f"action {action!r}": entry for action, entry in file.actions.items()}
    for place, table in (tables | {"[domains]": file.domains}).items():
        if isinstance(table, dict) and table.keys() & {"extends", "remove"}:
            problem = "`extends` and `remove` belong above the first table"
            raise InputError(f"{origin}: {place}: {problem}")
        if isinstance(table, dict) and place in tables and isinstance(table.get("holes"), list):
            problem = 'give each hole its choices, as in `holes = { X = "index", D = [1, 2] }`'
            raise InputError(f"{origin}: {place}: {problem}")
    domains = _convert_each(file.domains, list[str | int | float], f"{origin}: domain")
    actions = []
    for action, entry in _convert_each(file.actions, _Entry, f"{origin}: action").items():
        place = f"{origin}: action {action!r}: hole"
        holes = _convert_each(entry.holes, str | list[str | int | float], place)
        actions.append(Action(action, **vars(entry) | {"holes": holes}, origin=origin))
    entries = _convert_each(file.expressions or {}, _ExpressionEntry, f"{origin}: expression")
    expressions = [Expression(own, **vars(entry), origin=origin) for own, entry in entries.items()]
    # A mistake in a replaced domain comes to light in the parent's actions.
    inherited = [
        replace(action, origin=f"{action.origin}, with the domains of {origin}")
        if any(isinstance(domain, str) and domain in domains for domain in action.holes.values())
        else action
        for action in parent.actions
    ]
    try:
        parent = replace(parent, actions=inherited, sketch=file.sketch or parent.sketch)
        return parent.extend(*actions, *expressions, remove=file.remove, domains=domains, name=name)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def _convert_each(table: dict[str, Any], shape: Any, place: str) -> dict[str, Any]:
    return {key: convert(value, shape, f"{place} {key!r}") for key, value in table.items()}
