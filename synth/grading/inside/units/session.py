"""What every part of the unit tests shares: marks, scopes, and the test that is running.

The files of this folder are loaded into one namespace, which the answer never sees. That is why
they import each other only for the type checker.
"""

from __future__ import annotations

from collections import namedtuple
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

Test = namedtuple("Test", "name owner attribute function marks arguments params fixtures")
"""`arguments` come from `parametrize`, and `params` holds each fixture's `request.param`."""


class SkipTest(Exception):
    pass


class Failed(BaseException):
    """Like pytest's, these three pass through a test's `except Exception`."""


class Skipped(BaseException):
    pass


class XFailed(BaseException):
    pass


class Mark:
    """A decorator that records itself. unittest's skips are marks too."""

    def __init__(self, name: str, /, *args: Any, **kwargs: Any) -> None:
        self.name, self.args, self.kwargs = name, args, kwargs

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and callable(args[0]):
            args[0].pytestmark = [*marks_of(args[0]), self]
            return args[0]
        return Mark(self.name, *self.args, *args, **self.kwargs | kwargs)

    def applies(self) -> bool:
        conditions = self.args or [self.kwargs.get("condition", True)]
        if self.name != "skip" and any(isinstance(each, str) for each in conditions):
            raise session.refusal("a mark's condition in quotes")
        return self.name == "skip" or any(conditions)


class Param:
    def __init__(self, *values: Any, marks: Any = (), id: str | None = None) -> None:
        self.values, self.marks, self.id = values, listed(marks), id


def listed(marks: Any) -> list[Mark]:
    return [marks] if isinstance(marks, Mark) else list(marks)


def marks_of(target: Any) -> list[Mark]:
    return listed(getattr(target, "pytestmark", ()))


def takes(*parameters: str, yields: bool = False) -> Callable[[Any], Any]:
    """The policy hides signatures, so the tests are rewritten to state them."""

    def note(function: Any) -> Any:
        function.unit_parameters, function.unit_yields = parameters, yields
        return function

    return note


def parameters_of(function: Any) -> tuple[str, ...]:
    return getattr(function, "unit_parameters", ())


class Scope:
    """What has been set up for the module, for a class or for one test."""

    def __init__(self) -> None:
        self.made: dict[Any, tuple[Any, BaseException | None]] = {}
        self.teardowns: list[Callable[[], Any]] = []
        self.cleanups: list[Callable[[], Any]] = []
        """unittest's, which run after `tearDown` whenever they were added."""

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """If making it fails, that fails every test that needs it."""
        if key not in self.made:
            try:
                self.made[key] = make(), None
            except BaseException as raised:
                self.made[key] = None, raised
        value, error = self.made[key]
        if error is not None:
            raise error
        return value

    def surround(self, holder: Any, before: str, after: str, *offered: Any) -> None:
        def call(name: str) -> None:
            if function := getattr(holder, name, None):
                function(*offered[: len(parameters_of(function))])

        def begin() -> None:
            self.teardowns.append(self.clean_up)
            call(before)
            self.teardowns.append(partial(call, after))

        if hasattr(holder, before) or hasattr(holder, after):
            self.once(before, begin)

    def add_cleanup(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        self.cleanups.append(partial(function, *args, **kwargs))

    def enter(self, manager: Any) -> Any:
        value = manager.__enter__()
        self.add_cleanup(manager.__exit__, None, None, None)
        return value

    def clean_up(self) -> None:
        while self.cleanups:
            session.attempt(self.cleanups.pop())

    def close(self) -> None:
        while self.teardowns:
            session.attempt(self.teardowns.pop())
        self.clean_up()
        self.made.clear()


class Session:
    """One run of the tests."""

    def __init__(self) -> None:
        self.program: Any = None
        self.recorder: Any = None
        self.scopes = {name: Scope() for name in ("module", "class", "function")}
        self.loaded: list[type] = []
        """Classes that the tests gave to a loader of their own."""
        self.imports: Any = None
        self.result: list[Any] = []
        """The value that the next comparison has from the answer, if it comes second."""
        self.outcome = "passed"
        self.expecting: Mark | None = None
        self.found: dict[str, Any] = {}

    def refusal(self, what: str) -> Any:
        return self.program.PolicyError(f"{what} is not available to unit tests here")

    def note_result(self, value: Any) -> Any:
        self.result = [value]
        return value

    def attempt(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        try:
            work(*args, **kwargs)
        except BaseException as error:
            self.judge(error)

    def judge(self, error: BaseException) -> None:
        """Only the tests can skip, so a skip that came through the answer's code is a failure."""
        kind = type(error)
        if issubclass(kind, MemoryError):
            raise error
        is_excused = issubclass(kind, SkipTest | Skipped | XFailed)
        is_excused = is_excused and self.program.describe(error)[2] is None
        if self.expecting and not issubclass(kind, self.program.PolicyError):
            is_excused |= issubclass(kind, self.expecting.kwargs.get("raises") or BaseException)
        if not is_excused:
            self.outcome = "failed"
            self.recorder.fail(AssertionError(*error.args) if kind is Failed else error)
        elif self.outcome == "passed":
            self.outcome = "skipped"


session = Session()
