"""Tests in a namespace of their own, for an answer that touches what they rely on.

They get Python's builtins and the problem's own helpers, and still share objects with the answer.
"""

from __future__ import annotations

from contextlib import suppress
from decimal import getcontext
from functools import update_wrapper
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Collection


class Separation:
    def __init__(
        self,
        program: Any,
        helpers: str,
        *,
        taken: Collection[str],
        given: Collection[str],
        rewritten: dict[str, list[str]],
        steers: bool,
    ) -> None:
        """The tests read the answer's names in `taken`, and it reads theirs in `given`.

        It has `rewritten` these classes of the prompt, which have these members. An answer that
        `steers` may seed `random` or round decimals.
        """
        self.taken, self.given, self.steers = taken, given, steers
        self.program, self.rewritten = program, rewritten
        self.tests = program.load(helpers)
        self.answer: dict[str, Any] = dict(self.tests)
        self.random = program.load("import random", into=dict(self.answer))["random"]
        self.exchanged: dict[str, Any] = {}
        self.left: tuple[Any, int] | None = None
        self.own_state = self.state()

    def load_answer(self) -> None:
        self.exchange()
        self.isolated(lambda: self.program.load(into=self.answer))
        for name, members in self.rewritten.items():
            if isinstance(theirs := self.answer.get(name), type):
                self.tests[name] = merged(self.tests[name], theirs, members)
            self.answer[name] = self.tests[name]
        self.exchange()

    def exchange(self) -> None:
        """Pass on the globals that either side has set since the last time."""
        for source, names in ((self.tests, self.given), (self.answer, self.taken)):
            for name in names:
                if name in source and source[name] is not self.exchanged.get(name, self):
                    value = self.exchanged[name] = self.answer[name] = source[name]
                    is_function = callable(value) and not isinstance(value, type)
                    is_watched = (self.given or self.steers) and name not in self.given
                    is_wrapped = is_watched and is_function and hasattr(value, "__name__")
                    self.tests[name] = IsolatedFunction(value, self) if is_wrapped else value

    def state(self) -> tuple[Any, int]:
        return self.random.getstate(), getcontext().prec

    def isolated(self, call: Callable[[], Any]) -> Any:
        """The answer starts from what the tests last set, but what it sets stays its own."""
        if not self.steers:
            return call()
        before = self.state()
        if self.left and before[0] == self.left[0]:
            self.random.setstate(self.own_state[0])
        if self.left and before[1] == self.left[1]:
            getcontext().prec = self.own_state[1]
        try:
            return call()
        finally:
            self.own_state = self.state()
            self.random.setstate(before[0])
            self.random.random()  # so that seeding again with the same number shows
            getcontext().prec = max(before[1], self.own_state[1])
            self.left = self.state()


class IsolatedFunction:
    """One of the answer's functions, as the tests have it."""

    def __init__(self, function: Callable[..., Any], separation: Separation) -> None:
        self._function, self._separation = function, separation
        update_wrapper(self, function, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._separation.exchange()
        try:
            return self._separation.isolated(lambda: self._function(*args, **kwargs))
        finally:
            self._separation.exchange()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


def merged(original: Any, rewritten: Any, names: list[str]) -> Any:
    """A class of the prompt with what the answer's version adds to it, and not what it changes."""

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        with suppress(TypeError, AttributeError):
            rewritten.__init__(self, *args, **kwargs)
        with suppress(TypeError):  # The answer may pass arguments that only its version takes.
            original.__init__(self, *args, **kwargs)

    members = {"__init__": initialize, "__eq__": original.__eq__, "__hash__": original.__hash__}
    # These hide a property, or a truth value, that would blind the prompt's helpers.
    members |= {n: None for n in names if not hasattr(original, n) and not n.startswith("__")}
    if not hasattr(original, "__bool__") and not hasattr(original, "__len__"):
        members["__bool__"] = lambda _: True
    try:
        return type(original)(original.__name__, (original, rewritten), members)
    except (TypeError, AttributeError):  # an enumeration, or two layouts that do not combine
        return original
