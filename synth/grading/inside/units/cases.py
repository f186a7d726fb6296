"""What tests get from `import unittest`.

For an answer that may define operators, this file is guarded in the same way as the tests are.
"""

from __future__ import annotations

import re
from collections import Counter
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from synth.grading.inside.units.session import Mark, SkipTest, session


def verify(holds: Any, msg: Any, claim: str, *values: Any, equal: bool = False) -> None:
    """Fail unless it holds. The values go in the claim's gaps, and with `equal` in the report."""
    result, session.result = session.result, []
    if holds:
        return
    standard = claim.format(*(session.recorder.text_of(value)[:200] for value in values))
    actual, *others = values[::-1] if result and result[0] is values[-1] else values or [None]
    roles = {"actual": actual, "expected": others[0]} if equal else {}
    raise AssertionError(session.recorder.miss(standard + f" : {msg}" * bool(msg), **roles))


class Raises:
    """The context of `assertRaises`, and what `pytest.raises` is made from."""

    def __init__(self, expected: Any, pattern: Any = None, msg: Any = None) -> None:
        self.expected, self.pattern, self.msg = expected, pattern, msg

    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: Any, error: Any, trace: object) -> bool:
        if kind is None:
            self.fail(f"{getattr(self.expected, '__name__', self.expected)} not raised")
        if not issubclass(kind, self.expected):
            return False
        if issubclass(kind, session.program.PolicyError):  # CPython would not have raised it.
            return False
        self.exception = error
        if self.pattern is not None and not re.search(self.pattern, str(error)):
            self.fail(f"{self.pattern!r} does not match {str(error)!r}")
        return True

    def fail(self, reason: str) -> None:
        raise AssertionError(session.recorder.miss(reason + f" : {self.msg}" * bool(self.msg)))


class Warns(Raises):
    def __enter__(self) -> Any:
        self.warnings: list[Any] = []
        self.stop = session.program.record_warnings(self.warnings.append)
        session.scopes["function"].add_cleanup(self.stop)
        return self

    def __exit__(self, kind: Any, error: Any, trace: object) -> Literal[False]:
        self.stop()
        for warning in self.warnings:
            if isinstance(warning, self.expected) and re.search(self.pattern or "", str(warning)):
                self.warning = warning
                return False
        if kind is None:
            self.fail(f"{getattr(self.expected, '__name__', self.expected)} not triggered")
        return False


def within(context: Raises, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The context, or with a function among the arguments, a call of that inside it."""
    if not args:
        context.msg = kwargs.get("msg")
        return context
    with context:
        args[0](*args[1:], **kwargs)
    return context


@contextmanager
def logs(logger: Any, level: Any, wanted: bool) -> Iterator[Any]:
    try:
        import logging
    except ImportError:
        raise session.refusal("assertLogs") from None

    class Keeper(logging.Handler):
        def emit(self, record: Any) -> None:
            records.append(record)
            output.append(f"{record.levelname}:{record.name}:{record.getMessage()}")

    keeper: Any = Keeper(level or "INFO")
    keeper.records, keeper.output = records, output = list[Any](), list[str]()
    logger = logger if isinstance(logger, logging.Logger) else logging.getLogger(logger)
    before = logger.level
    logger.addHandler(keeper)
    logger.setLevel(level or "INFO")
    try:
        yield keeper
    finally:
        logger.removeHandler(keeper)
        logger.setLevel(before)
    verify(bool(records) is wanted, None, "nothing was logged" if wanted else "logged {}", output)


def is_near(first: Any, second: Any, places: int | None, delta: Any) -> Any:
    if first == second:
        return True
    if places is not None and delta is not None:
        raise TypeError("specify delta or places not both")
    gap = abs(first - second)
    return gap <= delta if delta is not None else round(gap, 7 if places is None else places) == 0


def same_items(first: list[Any], second: list[Any]) -> bool:
    try:
        return Counter(first) == Counter(second)
    except TypeError:
        return len(first) == len(second) and all(first.count(x) == second.count(x) for x in first)


def claim(holds: Callable[[Any, Any], Any], text: str, equal: bool = False) -> Any:
    """An assert method of two values, by whichever of unittest's names they are passed."""

    def method(self: Any, /, *args: Any, **kwargs: Any) -> None:
        order = "first a expr1 member obj text list1 tuple1 d1 set1 seq1 s cls".split()  # noqa: SIM905
        msg = kwargs.pop("msg", None)
        named = sorted(kwargs, key=lambda name: order.index(name) if name in order else len(order))
        first, second, *rest = *args, *(kwargs[name] for name in named)
        verify(holds(first, second), rest[0] if rest else msg, text, first, second, equal=equal)

    return method


def equal_as(kind: type) -> Any:
    def holds(a: Any, b: Any) -> Any:
        return isinstance(a, kind) and isinstance(b, kind) and a == b

    return claim(holds, f"{{}} and {{}} are not the same {kind.__name__}", True)


class TestCase:
    failureException = AssertionError
    longMessage = True
    maxDiff = 640
    unit_equalities: tuple[tuple[type, Any], ...] = ()

    def __init__(self, methodName: str = "runTest") -> None:
        self._testMethodName = methodName

    def setUp(self) -> None: ...

    def tearDown(self) -> None: ...

    @classmethod
    def setUpClass(cls) -> None: ...

    @classmethod
    def tearDownClass(cls) -> None: ...

    def id(self) -> str:
        return f"{type(self).__name__}.{self._testMethodName}"

    def shortDescription(self) -> str | None:
        return (getattr(self, self._testMethodName).__doc__ or "").strip().split("\n")[0] or None

    def addCleanup(self, /, *args: Any, **kwargs: Any) -> None:
        session.scopes["function"].add_cleanup(*args, **kwargs)

    @classmethod
    def addClassCleanup(cls, /, *args: Any, **kwargs: Any) -> None:
        session.scopes["class"].add_cleanup(*args, **kwargs)

    def enterContext(self, cm: Any) -> Any:
        return session.scopes["function"].enter(cm)

    @classmethod
    def enterClassContext(cls, cm: Any) -> Any:
        return session.scopes["class"].enter(cm)

    def doCleanups(self) -> None:
        session.scopes["function"].clean_up()

    def addTypeEqualityFunc(self, typeobj: type, function: Any) -> None:
        self.unit_equalities = (typeobj, function), *self.unit_equalities

    def skipTest(self, reason: str) -> None:
        raise SkipTest(reason)

    def fail(self, msg: Any = None) -> None:
        raise AssertionError(session.recorder.miss(msg))

    @contextmanager
    def subTest(self, msg: Any = None, **params: Any) -> Iterator[None]:
        recorder, outer = session.recorder, session.recorder.name
        try:
            yield
        except BaseException as error:
            if outer is None:  # No runner is calling.
                raise
            shown = [f"{name}={recorder.text_of(value)[:60]}" for name, value in params.items()]
            recorder.name = f"{outer} ({', '.join([str(msg)] * (msg is not None) + shown)})"
            session.judge(error)
            recorder.name = outer

    def assertEqual(self, first: Any, second: Any, msg: Any = None) -> None:
        for kind, function in self.unit_equalities:
            if type(first) is kind and type(second) is kind:
                function(first, second, msg=msg)
                return
        verify(first == second, msg, "{} != {}", first, second, equal=True)

    def assertTrue(self, expr: Any, msg: Any = None) -> None:
        verify(expr, msg, "{} is not true", expr, True, equal=True)

    def assertFalse(self, expr: Any, msg: Any = None) -> None:
        verify(not expr, msg, "{} is not false", expr, False, equal=True)

    def assertIsNone(self, obj: Any, msg: Any = None) -> None:
        verify(obj is None, msg, "{} is not None", obj, None, equal=True)

    def assertIsNotNone(self, obj: Any, msg: Any = None) -> None:
        verify(obj is not None, msg, "unexpectedly None", obj)

    def assertAlmostEqual(
        self, first: Any, second: Any, places: Any = None, msg: Any = None, delta: Any = None
    ) -> None:
        holds = is_near(first, second, places, delta)
        verify(holds, msg, "{} is not close to {}", first, second, equal=True)

    def assertNotAlmostEqual(
        self, first: Any, second: Any, places: Any = None, msg: Any = None, delta: Any = None
    ) -> None:
        holds = not is_near(first, second, places, delta)
        holds = holds and (delta is None or abs(first - second) > delta)  # NaN is neither.
        verify(holds, msg, "{} is close to {}", first, second)

    def assertSequenceEqual(
        self, seq1: Any, seq2: Any, msg: Any = None, seq_type: Any = None
    ) -> None:
        holds = all(
            isinstance(s, seq_type or object) and hasattr(s, "__len__") for s in (seq1, seq2)
        )
        if holds and not seq1 == seq2:  # noqa: SIM201
            holds = len(seq1) == len(seq2) and seq_type is None and type(seq1) is not type(seq2)
            holds = holds and not any(seq1[i] != seq2[i] for i in range(len(seq1)))
        verify(holds, msg, "{} and {} are different sequences", seq1, seq2, equal=True)

    def assertRaises(self, expected_exception: Any, *args: Any, **kwargs: Any) -> Any:
        return within(Raises(expected_exception), args, kwargs)

    def assertRaisesRegex(
        self, expected_exception: Any, expected_regex: Any, *args: Any, **kwargs: Any
    ) -> Any:
        return within(Raises(expected_exception, expected_regex), args, kwargs)

    def assertWarns(self, expected_warning: Any, *args: Any, **kwargs: Any) -> Any:
        return within(Warns(expected_warning), args, kwargs)

    def assertWarnsRegex(
        self, expected_warning: Any, expected_regex: Any, *args: Any, **kwargs: Any
    ) -> Any:
        return within(Warns(expected_warning, expected_regex), args, kwargs)

    def assertLogs(self, logger: Any = None, level: Any = None) -> Any:
        return logs(logger, level, True)

    def assertNoLogs(self, logger: Any = None, level: Any = None) -> Any:
        return logs(logger, level, False)

    assertNotEqual = claim(lambda a, b: a != b, "{} == {}")
    assertIs = claim(lambda a, b: a is b, "{} is not {}", True)
    assertIsNot = claim(lambda a, b: a is not b, "{} is {}")
    assertIn = claim(lambda a, b: a in b, "{} not found in {}")
    assertNotIn = claim(lambda a, b: a not in b, "{} unexpectedly found in {}")
    assertIsInstance = claim(isinstance, "{} is not an instance of {}")
    assertNotIsInstance = claim(lambda a, b: not isinstance(a, b), "{} is an instance of {}")
    assertLess = claim(lambda a, b: a < b, "{} not less than {}")
    assertLessEqual = claim(lambda a, b: a <= b, "{} not less than or equal to {}")
    assertGreater = claim(lambda a, b: a > b, "{} not greater than {}")
    assertGreaterEqual = claim(lambda a, b: a >= b, "{} not greater than or equal to {}")
    assertRegex = claim(lambda a, b: re.search(b, a), "{} does not match {}")
    assertNotRegex = claim(lambda a, b: not re.search(b, a), "{} matches {}")
    assertCountEqual = claim(lambda a, b: same_items([*a], [*b]), "{} is no order of {}", True)
    assertSetEqual = claim(
        lambda a, b: not (a.difference(b) or b.difference(a)) and {*a} == {*b}, "{} != {}", True
    )
    assertListEqual, assertTupleEqual = equal_as(list), equal_as(tuple)
    assertDictEqual, assertMultiLineEqual = equal_as(dict), equal_as(str)

    # Python 3.14 added these.
    assertIsSubclass = claim(issubclass, "{} is not a subclass of {}")
    assertNotIsSubclass = claim(lambda a, b: not issubclass(a, b), "{} is a subclass of {}")
    assertHasAttr = claim(hasattr, "{} has no attribute {}")
    assertNotHasAttr = claim(lambda a, b: not hasattr(a, b), "{} has the attribute {}")
    assertStartsWith = claim(lambda a, b: a[:].startswith(b), "{} does not start with {}")
    assertNotStartsWith = claim(lambda a, b: not a[:].startswith(b), "{} starts with {}")
    assertEndsWith = claim(lambda a, b: a[:].endswith(b), "{} does not end with {}")
    assertNotEndsWith = claim(lambda a, b: not a[:].endswith(b), "{} ends with {}")

    # Python 3.12 removed these.
    assertDictContainsSubset = claim(
        lambda a, b: all(key in b and a[key] == b[key] for key in a), "{} is not part of {}"
    )
    assertEquals = failUnlessEqual = assertEqual
    assertNotEquals = failIfEqual = assertNotEqual
    assertAlmostEquals = failUnlessAlmostEqual = assertAlmostEqual
    assertNotAlmostEquals = failIfAlmostEqual = assertNotAlmostEqual
    assert_ = failUnless = assertTrue
    failIf, failUnlessRaises, assertRaisesRegexp = assertFalse, assertRaises, assertRaisesRegex
    assertRegexpMatches, assertNotRegexpMatches = assertRegex, assertNotRegex


class IdleRunner:
    """Stands for a suite, a loader, a runner and a result, since the grader runs every test."""

    failures = errors = skipped = ()
    testsRun = 1  # Summaries divide by it.

    def __call__(self, *args: Any, **_: Any) -> IdleRunner:
        for each in (x for arg in args for x in (arg if isinstance(arg, list | tuple) else [arg])):
            kind = each if isinstance(each, type) else type(each)
            if issubclass(kind, TestCase) and kind not in session.loaded:
                session.loaded.append(kind)
        return self

    def wasSuccessful(self) -> bool:
        return True

    def __bool__(self) -> bool:
        return False  # the status in `sys.exit(unittest.main())`

    def __getattr__(self, name: str) -> IdleRunner:
        return self


def skip(reason: Any = "") -> Any:
    return Mark("skip")(reason)


UNITTEST = {
    "TestCase": TestCase,
    "skip": skip,
    "skipIf": lambda condition, reason: Mark("skipif", bool(condition)),
    "skipUnless": lambda condition, reason: Mark("skipif", not condition),
    "expectedFailure": lambda test: Mark("xfail", strict=True, only_in_body=True)(test),
    "addModuleCleanup": lambda *a, **k: session.scopes["module"].add_cleanup(*a, **k),
    "enterModuleContext": lambda cm: session.scopes["module"].enter(cm),
    **dict.fromkeys(("main", "makeSuite", "TestSuite", "TextTestRunner"), IdleRunner()),
    **dict.fromkeys(("TestLoader", "defaultTestLoader"), IdleRunner()),
}
