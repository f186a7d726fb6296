"""A grammar as the text of a file, which says only how it differs from a built-in one."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields

from synth.grammar import Action, Expression, Grammar
from synth.grammar.model import BUILTIN, builtin


def grammar_text(grammar: Grammar, heading: str) -> str:
    """The file needs no other, so it can be moved anywhere."""
    kin = [each for each in map(builtin, BUILTIN) if each.domains.keys() <= grammar.domains.keys()]
    parent = max([Grammar(), *kin], key=lambda each: _likeness(each, grammar))
    lines = [f"# {heading}"] + [f"extends = {_value(parent.name)}"] * bool(parent.actions)
    names = {part.name for part in _parts(grammar)}
    if removed := [part.name for part in _parts(parent) if part.name not in names]:
        lines.append(f"remove = {_value(removed)}")
    domains = {
        name: own for name, own in grammar.domains.items() if parent.domains.get(name) != own
    }
    lines += ["", "[domains]", *_pairs(domains)] if domains else []
    inherited = _parts(parent)
    for part in (part for part in _parts(grammar) if part not in inherited):
        table = "actions" if isinstance(part, Action) else "expressions"
        lines += ["", f"[{table}.{_key(part.name)}]", *_pairs(_entry(part))]
    return "\n".join(lines) + "\n"


def _parts(grammar: Grammar) -> list[Action | Expression]:
    return [*grammar.actions, *grammar.expressions]


def _entry(part: Action | Expression) -> dict[str, object]:
    """Its keys that differ from their defaults, with the doc first and the code last."""
    plain = vars(type(part)(part.name, ""))
    keys = dict.fromkeys(["doc", *(each.name for each in reversed(fields(part)) if each.compare)])
    return {key: vars(part)[key] for key in keys if key == "code" or vars(part)[key] != plain[key]}


def _likeness(parent: Grammar, grammar: Grammar) -> int:
    own = _parts(grammar)
    return sum(1 if part in own else -1 for part in _parts(parent)) + len(parent.domains)


def _pairs(table: Mapping[str, object]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items()]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else f'"{_escaped(key)}"'


def _value(value: object) -> str:
    if isinstance(value, str):
        lines = list(map(_escaped, value.split("\n")))
        return f'"{lines[0]}"' if len(lines) == 1 else '"""\n' + "\n".join(lines) + '"""'
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value)


def _escaped(text: str) -> str:
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)
