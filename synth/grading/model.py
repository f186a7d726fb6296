"""A problem, whatever format it came in."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from typing import Any

Rule = Callable[[str, Any, Any], bool]
"""Whether an output is right, given a case's input, the expected output and the actual one."""


def as_code(text: str) -> str:
    """Text that was copied from a file may begin with that file's byte-order mark."""
    return text.removeprefix("\ufeff")


class Faulty(Exception):
    """The problem has turned out to be unable to judge an answer."""


class CannotRun(Faulty):
    """Its tests cannot run at all."""


@dataclass(frozen=True, kw_only=True)
class InputTests:
    """Tests as inputs and outputs. Only the inputs ever enter the answer's process."""

    inputs: tuple[str, ...]
    """Standard input; or for calls, the list of arguments as JSON."""
    outputs: tuple[str, ...] | None
    """Standard output, or JSON. None if the reference's outputs are the right ones."""
    rule: Rule
    checker: str = ""
    """Untrusted source of a function that is used in the rule's place."""
    shapes: tuple[str, ...] = ()
    """How each argument is made from its JSON, where that takes more than decoding."""
    base: int | None = None
    """How many of them, from the start, also make a score of their own."""
    starter: str = ""
    """Code that an answer may either continue or repeat."""
    implied_imports: bool = False
    """The judge that they come from imports the usual modules for an answer."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    task_id: str
    test: str = ""
    """Python that defines `check(candidate)`, asserts at its top level, or holds unit tests."""
    cases: InputTests | None = None
    """Calls of the entry point, or without one, runs of the whole program."""
    prompt: str = ""
    """The code that a completion continues. The tests take their helpers from it."""
    entry_point: str = ""
    """What is tested: a name, or an expression such as `Solution().solve`."""
    module: str = ""
    """The name under which the tests import the answer."""
    reference: str = ""
    """A known solution, whole or as a completion. If it fails the tests, they are faulty."""
    contract: str = ""
    """Statements over the reference's parameters, which raise on an unfair input."""
    context: str = ""
    """Whatever else a model was told. An answer may use the globals of the tests that it names."""
    paced: bool = False
    """The time limit grows with the reference's own time."""
    fault: str = ""
    """Why the problem cannot judge any answer."""

    @cached_property
    def digest(self) -> str:
        """Equal for equal problems, in any process."""
        pickler = pickle.Pickler(data := BytesIO())
        pickler.fast = True  # Otherwise the bytes would depend on which strings are shared.
        pickler.dump([getattr(self, name) for name in self.__dataclass_fields__])
        return sha256(data.getbuffer()).hexdigest()

    @cached_property
    def size(self) -> int:
        """Roughly, the bytes that its tests take in memory."""
        cases = [*self.cases.inputs, *(self.cases.outputs or ())] if self.cases else []
        return sum(len(text) + 50 for text in [self.test, *cases])

    def __hash__(self) -> int:
        return hash(self.digest)
