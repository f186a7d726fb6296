"""The driver that questions a file with a function `act`, inside the sandbox."""

import random
from typing import Any

REPEATS = 16
"""Each question is put so many times, in shuffled orders, to expose chance and hidden state."""


def declarations(program: Any) -> Any:
    """Whether the file defines `act`, and its `WORLD` and `ACTIONS`."""
    names = program.load()
    return program.plain([callable(names.get("act")), names.get("WORLD", {}), names.get("ACTIONS")])


def answers(program: Any, sights: list[tuple[str, ...]], most_states: int) -> Any:
    """Whether `act` has a memory, its states, and [state, sight]: each answer that it gave."""
    act = program.load()["act"]
    try:
        remembers = isinstance(act(*sights[0]), tuple | list)
    except TypeError:
        remembers = True
    shuffle = random.Random(0).shuffle
    order, states, given = list(range(len(sights))), [0], []
    for state in states:
        seen: list[list[Any]] = [[] for _ in sights]
        for _ in range(REPEATS):
            shuffle(order)
            for index in order:
                answer = program.plain(act(*sights[index], *[state] * remembers))
                if answer not in seen[index]:
                    seen[index].append(answer)
                has_state = remembers and isinstance(answer, tuple | list) and len(answer) == 2
                if has_state and answer[1] not in states and len(states) <= most_states:
                    states.append(answer[1])
        given.append(seen)
        program.output()
    return remembers, states, given


def drive(program: Any, question: str, *arguments: Any) -> Any:
    return declarations(program) if question == "declarations" else answers(program, *arguments)
