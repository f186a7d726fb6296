"""A policy as a short ordered list of rules, and as Python."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from robby.alphabet import Alphabet
from robby.policy import Policy
from robby.world import CAN, CELLS, EMPTY, SENSES, SITUATIONS, World

PARAMETERS = ("north", "east", "south", "west", "here")
"""The order in which `act` takes the senses."""


@dataclass(frozen=True, eq=False)
class Rule:
    """Of a state's rules, the first that matches decides."""

    memory: int
    condition: str
    """A Python expression. It is empty in a state's last rule, which matches everything."""
    matches: NDArray[np.bool_]
    """[situation], of those that can occur."""
    action: int
    next_memory: int


def rules_of(policy: Policy) -> list[Rule]:
    """Greedily: next comes the rule that settles the most situations and gets none wrong."""
    conditions, matches = _conditions(policy.world)
    covers = _packed(matches)
    rules = []
    for memory, choices in enumerate(policy.table.reshape(policy.memory, -1, 2)):
        options, chosen = np.unique(choices, axis=0, return_inverse=True)
        chosen, digits = chosen.ravel(), np.arange(len(options).bit_length())
        planes = _packed(chosen >> digits[:, None] & 1 == 1)[..., None]  # [word, binary digit, 1]
        unsettled = np.ones(len(choices), bool)
        while unsettled.any():
            settled = (covers & _packed(unsettled[None]))[:, None]  # [word, 1, condition]
            # Situations all want one option if no digit of its number is both 0 and 1 among them.
            mixed = (settled & planes).any(axis=0) & (settled & ~planes).any(axis=0)
            counts = np.bitwise_count(settled).sum(axis=(0, 1))
            best = int((counts * ~mixed.any(axis=0)).argmax())
            action, next_memory = choices[matches[best] & unsettled][0].tolist()
            rules.append(Rule(memory, conditions[best], matches[best], action, next_memory))
            unsettled &= ~matches[best]
    return rules


def render(policy: Policy) -> str:
    """Plain Python that defines `act`, and says which world and actions it is for."""
    remembers = policy.memory > 1
    lines = []
    if changes := asdict(policy.world).items() - asdict(World()).items():
        lines.append(f"WORLD = {json.dumps(dict(sorted(changes)))}")
    if policy.alphabet != Alphabet():
        scripts = json.dumps(dict(policy.alphabet.scripts), indent=4, ensure_ascii=False)
        lines.append(f"ACTIONS = {scripts}")
    lines += ["", ""] * bool(lines)
    lines += [
        f"def act({', '.join(PARAMETERS)}{', memory=0' * remembers}):",
        '    """Each cell is "empty", "can" or "wall". Returns an action'
        f'{" and the next memory" * remembers}."""',
    ]
    indent, state = "    " * (1 + remembers), None
    for rule in rules_of(policy):
        if remembers and rule.memory != state:
            state = rule.memory
            lines.append(f"    if memory == {state}:")
        answer = f'return "{policy.alphabet.names[rule.action]}"'
        answer += f", {rule.next_memory}" * remembers
        if rule.condition:
            lines += [f"{indent}if {rule.condition}:", f"{indent}    {answer}"]
        else:
            lines.append(indent + answer)
    return "\n".join(lines) + "\n"


@cache
def _conditions(world: World) -> tuple[list[str], NDArray[np.bool_]]:
    """Each distinct conjunction of tests, simplest first, and [condition, situation]."""
    sights = SITUATIONS[world.situations]
    matches, texts = np.ones((1, len(sights)), bool), []
    for sense in PARAMETERS:
        seen = sights[:, SENSES.index(sense)]
        tests = {"": np.ones(len(seen), bool)}
        for cell in (CAN, EMPTY) if sense == "here" else range(len(CELLS)):
            tests[f'{sense} == "{CELLS[cell]}"'] = seen == cell
            tests[f'{sense} != "{CELLS[cell]}"'] = seen != cell
        matches = (matches[:, None] & np.array(list(tests.values()))).reshape(-1, len(sights))
        texts.append(list(tests))
    conditions = [" and ".join(filter(None, tests)) for tests in product(*texts)]
    order = np.argsort([2 * text.count('"') + text.count("!") for text in conditions], stable=True)
    _, firsts = np.unique(_packed(matches[order]), axis=1, return_index=True)
    kept = order[np.sort(firsts)]
    return [conditions[index] for index in kept], matches[kept]


def _packed(sets: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """[set, member] as [word, set]."""
    padded = np.zeros((len(sets), -(-sets.shape[1] // 64) * 64), bool)
    padded[:, : sets.shape[1]] = sets
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)
