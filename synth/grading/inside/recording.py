"""The driver for every test's outcome, for unit tests, and for answers that need guarding against.

It reports at once, lest the answer hang. Its text is sent after that of `driver.py`, whose `drive`
it replaces.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from synth.grading.inside.driver import described, require, shown

    Library = tuple[list[str], dict[str, Any]]
    """The sources of modules that share a namespace, and their settings."""


class Recorder:
    """The context of each test, which reports its outcome and the first failure."""

    def __init__(self, program: "Any", every_test: bool) -> None:
        self.program, self.every_test = program, every_test
        self.number: int | None = None
        self.name: str | None = None
        """That of the unit test that is running."""
        self.compared: dict[str, Any] | None = None
        self.accusation: str | None = None
        self.failed = False
        self.between_tests: list[Callable[[], None]] = []

    def test(self, number: int) -> "Recorder":
        self.number = number
        return self

    def miss(self, message: "Any" = "", **values: "Any") -> "Any":
        """An assert is failing, and asks for its message."""
        self.compared = values
        return message

    def accuse(self, reason: str) -> None:
        """Fail the test, even if it catches the exception."""
        self.accusation = self.accusation or reason
        raise AssertionError(reason)

    def settle(self) -> None:
        for check in self.between_tests:
            check()
        if self.accusation:
            raise AssertionError(self.accusation)

    def __enter__(self) -> None:
        self.compared = None
        try:  # noqa: SIM105
            self.settle()
        except AssertionError:  # The accusation stands, and fails this test.
            pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if error is None:
            try:
                self.settle()
            except AssertionError as raised:
                error = raised
        if error is not None:
            if not self.every_test or isinstance(error, MemoryError):
                raise error
            self.fail(error)
        if self.every_test:
            self.program.report(
                {"test": self.number, "outcome": "passed" if error is None else "failed"}
            )
        self.number = self.accusation = None
        return True

    def fail(self, error: BaseException) -> None:
        if self.failed:
            return
        self.failed = True
        compared = None if self.accusation else self.compared
        failure = described(self.program, error, self.number, compared)
        self.program.report(failure | {"name": self.name, "accusation": self.accusation})

    def text_of(self, value: object) -> "Any":
        return shown(self.program, value)[0]


def drive(
    program: "Any",
    helpers: str,
    tests: str,
    required: list[str],
    every_test: bool,
    guards: "Library | None",
    apart: "Library | None",
    units: "Library | None",
) -> bool:
    """Whether every test passed."""
    program.mute()
    recorder = Recorder(program, every_test)
    hooks = {"_grader_test": recorder.test, "_grader_miss": recorder.miss}

    def library(sources: list[str], names: "dict[str, Any]") -> "dict[str, Any]":
        for source in sources:
            program.load(source, into=names)
        return names

    def guard(names: "dict[str, Any]") -> None:
        if guards:
            hooks.update(library(guards[0], {})["hooks"](program, recorder, names, **guards[1]))

    try:
        separation = None
        blank = program.load("") if units and units[1]["module"] else None
        if apart:
            separation = library(apart[0], {})["Separation"](program, helpers, **apart[1])
            answer, names = separation.answer, separation.tests
            guard(names)  # The answer may patch the prompt's classes as it loads.
            separation.load_answer()
            recorder.between_tests.append(separation.exchange)
        else:
            answer = names = program.load(into=blank and dict(blank))
            if helpers:
                program.load(helpers, into=names)
        require(required, answer)
        guard(names)
        if blank:  # The tests import the answer, and share only its modules, such as `random`.
            names = {key: names[key] for key in blank}
        names.update(hooks)
        if units:
            begin = library(units[0], dict(hooks))["begin"]
            run_units = begin(program, recorder, (answer, names, separation), **units[1])
        program.load(tests, into=names)
        if units:
            run_units()
        recorder.settle()
    except MemoryError:
        raise
    except BaseException as error:
        recorder.fail(error)
    return not recorder.failed
