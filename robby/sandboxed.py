"""Reading a policy out of a Python function `act`, which runs only in the sandbox."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from robby import driver
from robby.alphabet import Alphabet
from robby.automaton import MAX_MEMORY
from robby.policy import Policy
from robby.rules import PARAMETERS
from robby.words import meaning, plain_name
from robby.world import CELLS, SENSES, SITUATIONS, World
from sandbox import Limits, Sandbox, source_of
from synth import InputError, convert, unknown

_SIDES = SENSES[:4]


def tabulate(source: str, *, alphabet: Alphabet | None = None, **changes: Any) -> Policy:
    """Ask `act` about every situation that can occur. `changes` are to fields of its world.

    States of memory are numbered as they are met, and those never reached are left out.
    """
    with Sandbox(Limits(timeout_s=10), workers=1) as box:
        world, declared = _declarations(box, source)
        world, alphabet = replace(world, **changes), alphabet or declared
        sights = sights_of(world, _order_of_senses(source))
        remembers, states, answers = _run(box, source, "answers", sights, MAX_MEMORY)
    if len(states) > MAX_MEMORY:
        raise InputError(f"act uses more than {MAX_MEMORY} states of memory")
    rows = []
    for seen in answers:
        for sight, (answer, *others) in zip(sights, seen, strict=True):
            try:
                if others:
                    raise InputError(
                        f"it also gave {others[0]!r:.60}; a policy must always answer alike, so "
                        'return "random" for a random move, and keep state in a `memory` argument'
                    )
                rows.append(_row(answer, remembers, states, alphabet))
            except InputError as error:
                raise InputError(f"act{sight} gave {answer!r:.60}: {error}") from None
    return Policy.from_table(np.array(rows, np.int32), alphabet, world)


def agrees(source: str, policy: Policy) -> bool:
    """Whether `act` gives the table's answer in every situation and every state of memory."""
    names, sights = policy.alphabet.names, sights_of(policy.world)
    if policy.memory == 1:
        questions, expected = sights, [names[action] for action, _ in policy.table]
    else:
        questions = [(*sight, state) for state in range(policy.memory) for sight in sights]
        expected = [(names[action], after) for action, after in policy.table.tolist()]
    with Sandbox(workers=1) as box:
        return [result.value for result in box.call_each(source, "act", questions)] == expected


def sights_of(world: World, parameters: Sequence[str] = PARAMETERS) -> list[tuple[Any, ...]]:
    """The arguments of `act` for each situation that can occur."""
    order = [SENSES.index(sense) for sense in parameters]
    return [tuple(CELLS[cell] for cell in row[order]) for row in SITUATIONS[world.situations]]


def _order_of_senses(source: str) -> Sequence[str]:
    """That of `act`'s parameters where their names tell, and otherwise the usual one."""
    names = [plain_name(name).strip("_") for name in _parameters(source)]
    senses = [_side_named(name) or "here" for name in names[: len(PARAMETERS)]]
    if sorted(senses) == sorted(PARAMETERS) and "here" not in names[len(PARAMETERS) :]:
        return senses
    # An initial says too little here, since the `e` of `a, b, c, d, e` is not the east.
    told = [name if name == "here" else len(name) > 1 and _side_named(name) for name in names]
    if any(sense and PARAMETERS.index(sense) != at for at, sense in enumerate(told)):
        raise InputError(
            f"cannot tell which cell is which in act({', '.join(names)}); "
            f"write act({', '.join(PARAMETERS)}), and any memory last"
        )
    return PARAMETERS


def _side_named(parameter: str) -> str | None:
    """The side that a word of it names, as in `n`, `above` or `north_cell`."""
    sides = {meaning(word, _SIDES) for word in parameter.split("_")} - {None}
    return sides.pop() if len(sides) == 1 else None


def _parameters(source: str) -> list[str]:
    """Of the `act` that the top level defines. The source is only parsed here."""
    try:
        module = ast.parse(source.removeprefix("\ufeff"))
    except (RecursionError, MemoryError):
        raise InputError("the source is nested too deeply") from None
    functions: dict[str, ast.arguments] = {}
    for statement in module.body:
        match statement:
            case ast.FunctionDef(name, args) | ast.Assign([ast.Name(name)], ast.Lambda(args)):
                functions[name] = args
            case ast.Assign([ast.Name(name)], ast.Name(other)) if other in functions:
                functions[name] = functions[other]
    act = functions.get("act")
    return [each.arg for each in act.posonlyargs + act.args] if act else []


def _declarations(box: Sandbox, source: str) -> tuple[World, Alphabet]:
    has_act, fields, scripts = _run(box, source, "declarations")
    if not has_act:
        raise InputError(f"it must define act({', '.join(PARAMETERS)})")
    world = convert(fields, World, "WORLD")
    # Programs often keep a list under this name. Only a dictionary declares an alphabet.
    if not isinstance(scripts, dict):
        return world, Alphabet()
    return world, Alphabet(convert(scripts, dict[str, str], "ACTIONS must map names to scripts"))


def _run(box: Sandbox, source: str, question: str, *arguments: object) -> Any:
    result = box.run(source, driver=source_of(driver), args=(question, *arguments))
    if not result.ok:
        raise InputError(f"{result.status}: {result.error}")
    return result.value


def _row(answer: Any, remembers: bool, states: list[Any], alphabet: Alphabet) -> tuple[int, int]:
    match answer:
        case str(action) if not remembers:
            after = 0
        case (str(action), after) if remembers and after in states:
            after = states.index(after)
        case _:
            raise InputError("it must give an action's name" + " and the next memory" * remembers)
    if (name := meaning(action[:60], alphabet.names)) is None:
        raise unknown("action", plain_name(action[:60]), alphabet.names)
    return alphabet.names.index(name), after
