"""The driver that examines one answer. What it learns is reported at once, lest the answer hang."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from synth.grading.inside.border import open_border

if TYPE_CHECKING:
    from collections.abc import Callable

SHOWN = 10_000
"""A value whose `repr` is longer than this is reported as the start of that text."""


class Exam:
    def __init__(self, program: Any, shared_classes: tuple[str, ...], every_test: bool) -> None:
        self.program, self.every_test = program, every_test
        self.answer: dict[str, Any] = {}
        self.tests: dict[str, Any] = {}
        self.gate = open_border(program, self.tests, self.answer, shared_classes)
        self.number: int | None = None
        self.returned: Any = None
        self.missed: tuple[Any, Any] | None = None
        self.failed = False

    def load_answer(self) -> None:
        def load() -> None:
            self.program.load(into=self.answer)

        self.gate.call(load, ())

    def introduce(self, name: str, *, is_function: bool, may_stop: bool) -> None:
        """Give the tests a stand-in for one of the answer's globals."""
        value = self.answer[name]
        is_class = issubclass(type(value), type) and not is_function
        if is_class and self.program.owns(value):
            self.gate.named.append(value)
        if is_class or not callable(value):
            self.tests[name] = self.gate.bring(value)
        else:
            self.tests[name] = self.gate.remember(value, self.caller(value, may_stop))

    def caller(self, function: Callable[..., Any], may_stop: bool) -> Callable[..., Any]:
        def candidate(*args: Any, **kwargs: Any) -> Any:
            try:
                self.returned = self.gate.call(function, args, kwargs)
            except StopIteration:
                if may_stop:
                    raise
                # It would quietly end a test's `all(map(...))`.
                raise RuntimeError("the answer raised StopIteration") from None
            return self.returned

        return candidate

    def hooks(self) -> dict[str, Any]:
        """What the rewritten tests call, and the builtins that have to see through handles."""
        return {
            "_test": self.test,
            "_miss": self.miss,
            "_returned": lambda: self.returned,
            "_snapshot": snapshot,
            "isinstance": self.seeing_through(isinstance),
            "issubclass": self.seeing_through(issubclass),
        }

    def seeing_through(self, question: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
        def far(kind: Any) -> Any:
            twin = self.gate.back.objects().twin(kind) if isinstance(kind, type) else None
            return twin or self.gate.originals.get(id(kind), kind)

        def ask(value: Any, kinds: Any) -> bool:
            if type(kinds) is tuple:
                return any(ask(value, kind) for kind in kinds)
            if id(value) in self.gate.originals:
                return question(self.gate.originals[id(value)], far(kinds))
            is_handle = id(kinds) in self.gate.originals and not isinstance(kinds, type)
            return not is_handle and question(value, kinds)

        return ask

    def miss(self, actual: Any, expected: Any, message: Any = "") -> Any:
        """An assert is failing, and asks for its message."""
        self.missed = expected, actual
        return message

    def test(self, number: int) -> Exam:
        self.number = number
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if error is not None:
            if not self.every_test or isinstance(error, MemoryError):
                return False
            self.fail(error)
        if self.every_test:
            self.program.report({"test": self.number, "passed": error is None})
        self.number = None
        return True

    def fail(self, error: BaseException) -> None:
        if self.failed:
            return
        self.failed = True
        kind, message, line = self.program.describe(self.gate.originals.get(id(error), error))
        failure = {"number": self.number, "type": kind, "message": message, "line": line}
        if self.missed and type(error) is AssertionError and id(error) not in self.gate.originals:
            failure["values"] = [self.shown(value) for value in self.missed]
        self.program.report(failure)

    def shown(self, value: Any) -> tuple[Any, ...]:
        """A value as text and, if it is plain data of a modest size, as itself."""
        text = "<a value that cannot be shown>"
        try:
            text = repr(value)
            if len(text) > SHOWN:
                return (text[:SHOWN] + "...",)
            return text, self.program.plain(value)
        except Exception:
            return (text,)


def snapshot(value: Any) -> Any:
    """A copy of nested containers. Other objects are shared, so that they stay equal."""
    if type(value) in (list, tuple):
        return type(value)([snapshot(item) for item in value])
    if type(value) is dict:
        return {key: snapshot(item) for key, item in value.items()}
    return value.copy() if isinstance(value, (list, dict, set, bytearray)) else value


def drive(
    program: Any,
    helpers: str,
    tests: str,
    required: tuple[str, ...],
    optional: tuple[str, ...],
    functions: tuple[str, ...],
    shared_classes: tuple[str, ...],
    every_test: bool,
) -> str | None:
    """Returns "passed", or "failed" after a report of why; None if the problem is at fault."""
    exam = Exam(program, shared_classes, every_test)
    try:
        if helpers:
            program.load(helpers, into=exam.tests)
    except Exception as error:
        program.report(program.describe(error))
        return None
    exam.tests.update(exam.hooks())  # after the helpers, which may import * from builtins
    try:
        exam.load_answer()
        for name in required + optional:
            if name in exam.answer and (name in required or name not in exam.tests):
                exam.introduce(name, is_function=name in functions, may_stop="StopIter" in tests)
            elif name in required:
                raise NameError(f"name {name!r} is not defined")
        calls = exam.gate.calls
        try:
            program.load(tests, into=exam.tests)
        except (SyntaxError, ImportError, program.PolicyError) as error:
            if exam.gate.calls > calls:  # the answer has had a say, so it may be to blame
                raise
            program.report(program.describe(error))
            return None
    except MemoryError:
        raise
    except BaseException as error:
        exam.fail(error)
    program.output()  # discarded, as in human-eval
    return "failed" if exam.failed else "passed"
