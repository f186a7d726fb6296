"""Ordinary Python gives CPython's results."""

import ast
import contextlib
import decimal
import encodings
import io
import pkgutil
import re
import subprocess
import sys
import types
import warnings
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import check


def in_cpython(source):
    """The repr of the last expression or the type of the error, and what was printed."""
    module, printed = types.ModuleType("program"), io.StringIO()
    *statements, last = ast.parse(source).body
    sys.modules["program"] = module
    try:
        with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
            exec(compile(ast.Module(statements, []), "<test>", "exec"), vars(module))
            value = eval(compile(ast.Expression(last.value), "<test>", "eval"), vars(module))
        return repr(value), printed.getvalue()
    except Exception as error:
        return type(error).__name__, printed.getvalue()
    finally:
        del sys.modules["program"]


def in_sandbox(box, source):
    result = box.run(source)
    return repr(result.value) if result.ok else result.error.type, result.stdout


ONE_LINERS = r"""
a = [1]; a[0] += 1; a
n: int = 1; n
[y := 2, y ** 2]
f = lambda *a, **k: (a, k); f(*[1, 2], **{"x": 3})
"{:>4}".format(7), "{0.real} {a[0]}".format(1, a=[2]), "{a}".format_map({"a": 1})
t = "{:{}.2f} {.imag}"; t.format(1.5, 8, 2j), str.format(t, 1.5, 8, 2j), [*map("{}".format, "ab")]
it = iter([(1, 2), (3, 4)]); x = a, b = next(it); x
sum = 0; list = []; printed = 1; open = 2; compile = 3; sum, list, printed, open, compile
_ = 1; _x = 2; __y = 3; _ + _x + __y
a = [1]; type(a).__name__, a.__contains__(1), list.__add__(a, [2]), a.__class__.__name__
import sys; sys.getsizeof([]), sys.maxsize, sys.float_info.epsilon, sys.getrecursionlimit() > 900
from collections import Counter; c = Counter(); c["k"] += 1; c
from math import *; floor(pi)
from math import *; from builtins import *; pow(2, 3, 5)
a = [1]; a[0].__class__.__name__, (5).__class__.__name__
import ast, keyword; ast.literal_eval("[1, {2: (3,)}]"), keyword.iskeyword("if")
import pprint; pprint.pprint({"a": list(range(40))}); pprint.pp([1]); pprint.pformat({2, 1})
import json; json.decoder.JSONDecodeError is json.JSONDecodeError
import time; time.strftime("%Y %b", time.gmtime(0)), time.strptime("2020", "%Y").tm_year
import warnings; warnings.filterwarnings("ignore", category=Warning); warnings.warn("old")
import textwrap; textwrap.fill("a\tb\nc", 3)
import collections.abc as c, collections; c.Sized is collections.abc.Sized
from __future__ import annotations; x: int = 1; x
eval("1 + x", {"x": 2}), eval(" 3"), eval("y", {}, {"y": 4}), eval("abs(-1)", {})
x = 5; exec("y = x + 1"); y, eval("x", globals()), globals()["x"], "x" in locals(), "x" in vars()
d = {}; exec("def f(): return len([1])", d); d["f"]()
getattr([], "nope", 7), hasattr(1, "__add__"), getattr("a", "upper")()
import datetime; datetime.datetime.strptime("2020-03-01", "%Y-%m-%d").strftime("%A %j")
größe = 1; ﬁ = 2; "\N{DIGIT ONE}", größe + fi
[len("é".encode(c)) for c in "utf-8 utf-16 utf-32 latin-1 cp1252 unicode_escape utf-8-sig".split()]
len(str(7 ** 4000)), (10 ** 200000 // 7 ** 100000).bit_length()
import operator as o; o.attrgetter("real", "imag")(1), o.methodcaller("split", ",")("a,b")
from collections import namedtuple; P = namedtuple("P", "x y"); P(1, 2)._replace(x=3)._asdict()
import random; random.seed(3); random.random(), random.Random(4).randrange(99)
import queue; q = queue.PriorityQueue(); q.put(2); q.put(1); q.get()
import heapq; h = [1, 3, 2]; heapq._heapify_max(h); h
from decimal import Decimal as D, localcontext; c = localcontext(prec=3).__enter__(); D(1) / 3
import decimal; format(decimal.Decimal("-0.01"), "z.1f")
import random; random.Random("text").random()
import calendar; calendar.month(2020, 2)
print(1, 2, sep="-", end="!"); print("é"); None
""".strip().splitlines()

PROGRAMS = [
    """
    def counter():
        n = 0
        def _step():
            nonlocal n
            n += 1
            print("in", n)
            yield n
        return _step
    print("top")
    for x in counter()():
        pass
    else:
        print("else")
    x
    """,
    """
    from dataclasses import asdict, dataclass, field, replace
    @dataclass(order=True, frozen=True, slots=True)
    class Point:
        x: int
        y: "int" = 0
        tags: list = field(default_factory=list)
        def __post_init__(self):
            object.__setattr__(self, "y", self.y + 1)
    def name(value):
        match value:
            case Point(0, y) if y > 5: return "high"
            case Point(x=1): return "one"
            case [int(a), *rest]: return a, rest
            case {"k": v, **others}: return v, others
            case str() | None: return "text"
    values = [Point(0, 9), Point(1), [1, 2], {"k": 1}, None]
    [name(v) for v in values], asdict(replace(Point(1), x=2))
    """,
    """
    import copy, enum, pprint, typing
    from dataclasses import InitVar, asdict, astuple, dataclass, field, replace
    @dataclass(order=True, unsafe_hash=True)
    class Account:
        _owner: str
        self: int = 0
        format: str = "{0._x}"
        help: InitVar[int] = 1
        obj: tuple = field(default_factory=tuple, kw_only=True)
        __pin: int = field(default=7, repr=False)
        def __post_init__(self, help): self.__pin += help
    T = typing.TypeVar("T")
    @dataclass(frozen=True)
    class Size(typing.Generic[T]):
        _legs: T
    class Small(Size[T]): pass
    class Animal(Size, enum.Enum):
        DOG = 4
    @dataclass(frozen=True, slots=True)
    class Pair:
        _left: int
    @dataclass
    class Fault(ValueError):
        _code: int
    class Slotted:
        __slots__ = ("_a", "format")
        def __init__(self): self._a = self.format = 1
    a = Account("me")
    (
        [repr(a), a == copy.deepcopy(a), a < replace(a, _owner="you"), len({a, copy.copy(a)})],
        [asdict(a), astuple(Fault(3)), pprint.pformat(a, width=9)],
        [Small[int](2)._legs, Animal.DOG._legs, copy.copy(Pair(1))._left, copy.copy(Slotted())._a],
        repr(Animal.DOG),
    )
    """,
    """
    class Unhashable(type):
        def __eq__(cls, other): return cls is other
    class Box(metaclass=Unhashable):
        def __init__(self): self._size = 1
    Box()._size
    """,
    """
    from abc import ABC, abstractmethod
    class Base(ABC):
        count = 0
        def __init__(self):
            self._size = 0
            self.__secret = 1
            self.__class__.count += 1
        @abstractmethod
        def grow(self): ...
        def secret(self): return self.__secret
    class Stack(Base):
        "Doc."
        def __init__(self):
            "Starts empty."
            super().__init__()
            self.obj = self.format = self.register = 5
        def grow(self):
            self._size += 1
            return sorted(locals())
        def __len__(self): return self._size
        def __repr__(self): return f"{type(self).__name__}({self._size})"
    s = Stack()
    s.grow(), len(s), repr(s), s.secret(), vars(s), s.obj + s.format, Stack.__init__.__doc__
    """,
    """
    import copy, functools
    def traced(f):
        @functools.wraps(f)
        def wrapper(*a):
            wrapper._calls += 1
            return f(*a)
        wrapper._calls = 0
        return wrapper
    @traced
    @functools.lru_cache(None)
    def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
    @functools.total_ordering
    class Node:
        def __init__(self, v): self.v, self.next = v, None
        def __lt__(self, other): return self.v < other.v
        @functools.cached_property
        def double(self): return 2 * self.v
    Node.__eq__ = lambda a, b: a.__dict__ == b.__dict__
    a = Node(1); a.next = Node(2); a.next.next = a
    b = copy.deepcopy(a)
    fib(20), fib._calls, fib.__name__, b.next.next is b, a >= a.next, a.double
    """,
    """
    from enum import Enum, auto
    from typing import Generic, NamedTuple, Protocol, TypedDict, TypeVar
    class Colour(Enum):
        RED = auto()
    print(Colour._value2member_map_)
    class Pair(NamedTuple):
        a: "int"
    class Row(TypedDict):
        a: int
    class Sized(Protocol):
        def size(self) -> int: ...
    class Box(Generic[TypeVar("T")]):
        def __init__(self): self._held = 1
    class Once(type):
        _made = {}
        def __call__(cls): return cls._made.setdefault(cls, super().__call__())
    class One(metaclass=Once): pass
    Colour(1).name, list(Colour.__members__), Pair(1).a, Row(a=1), Box[int]()._held, One() is One()
    """,
    """
    class Logged(dict):
        def __getattr__(self, name): return self[name]
        def __setattr__(self, name, value):
            print("set", name)
            super().__setattr__(name, value)
    def once():
        print("evaluated")
        return log
    log = Logged(_a=1)
    once().x = once()._a
    once().x += 1
    del once().x
    [log._a for _ in [log._a]], (lambda: log._a)()
    """,
    """
    import contextlib, io
    async def co(): return 1
    try:
        co().send(None)
    except StopIteration as stop:
        stop.note = 1
        got = stop.value
    with contextlib.redirect_stdout(io.StringIO()) as out:
        print("hidden")
    print("shown")
    got, out.getvalue()
    """,
    """
    class Watched:
        def __del__(self): print("freed")
    def f():
        w = Watched()
        w.x = 1
        del w
        print("after")
    f(), f()
    """,
    """
    class Row:
        def __dict__(self): return {"a": 1}
        def __json__(self): return "json"
        def __getstate__(self): return 1
        def __annotations__(self): return 2
        @staticmethod
        def __dir__(): return ["a"]
    class Wide(Row):
        def __json__(self): return super().__json__() + "!"
    class Listed:
        @property
        def __dict__(self): return ["a"]
    class Bag(dict):
        def __init__(self): self.__dict__ = self
    r = Row()
    called = r.__dict__(), r.__getstate__(), r.__annotations__(), Row.__dir__(), Wide().__json__()
    called, getattr(r, "__json__")(), vars(r)(), Listed().__dict__, len(Bag().__dict__)
    """,
    " + ".join(["1"] * 300),
    "x = 299\nif x == 0: y = 0\n" + "".join(f"elif x == {n}: y = {n}\n" for n in range(300)) + "y",
]
FAILING = ["[].nope", "[]._nope", "(1).x = 1; 0", "None.x = 1; 0", "f = '{'; f.format()", "nope"]
NEWER = """
type Pair[T] = tuple[T, T]
class Box[T: int]:
    def put[U](self, value: U):
        self._value = value
        return f"{"nested"} {self._value}"
Box().put(1), Pair.__name__
"""
SINCE = {
    (3, 12): """
type A[T: int] = list[T]|A.__type_params__[0].__bound__.__name__, repr(A.__value__)
import calendar, collections.abc as c; calendar.Month(1) is calendar.JANUARY, isinstance(b"", c.Buffer)
""",  # noqa: E501
    (3, 13): """
import typing|def f(x) -> typing.TypeIs[int]: return True|f(1)
import warnings|@warnings.deprecated("old")|class A: pass|A().__deprecated__
import statistics; statistics.kde([1, 2], 1)(1), statistics.kde_random([1, 2], 1, seed=1)()
import datetime; datetime.date(2020, 1, 1).__replace__(day=2).day
""",
    (3, 14): """
from dataclasses import *|@dataclass|class N: n: N | None = None|repr(N(N())), N.__doc__
from typing import *|class N(NamedTuple): n: list[N]|class D(TypedDict): d: ReadOnly[D]|N([]).n, D(d=1)
import functools|@functools.singledispatch|def f(x): pass|@f.register|def _(x: int) -> Later: return 1|f(1)
import heapq; h = [1, 3]; heapq.heapify_max(h); heapq.heappush_max(h, 2); heapq.heappop_max(h)
from functools import Placeholder, partial; partial(pow, Placeholder, 2)(3)
from string.templatelib import Template; t = t"a{1}"; isinstance(t, Template), t.values
""",  # noqa: E501
}
SINCE_LINES = [
    re.sub(r"(?<! )\|", "\n", line)
    for version, lines in SINCE.items()
    if sys.version_info >= version
    for line in lines.strip().splitlines()
]


@pytest.mark.parametrize(
    "source", [*SINCE_LINES, *ONE_LINERS, *map(dedent, PROGRAMS)], ids=lambda s: s[:30]
)
def test_a_program_gives_what_cpython_gives(either, source):
    with decimal.localcontext():
        expected = in_cpython(source)
    assert not expected[0].endswith("Error")
    assert in_sandbox(either, source) == expected
    assert check(source) is None


@pytest.mark.parametrize("source", FAILING)
def test_a_program_fails_as_in_cpython(box, source):
    assert box.run(source).status == "error"
    assert in_sandbox(box, source) == in_cpython(source)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters")
def test_newer_syntax(box):
    assert box.run(NEWER).value == ("nested 1", "Pair")


LAST_STATEMENTS = {
    "1\n2 # 3\n\n# 4\n": 2,
    "x = 1; x": 1,
    "1 if 1 else lambda x=2: x": 1,
    "x = 1\nx = 2; x": 2,
    "x = 1\nx == 1": True,
    "x = 1\rx = 2\rx": 2,
    "x = 1\n\fx": 1,
    "x = 1 + \\\n2": None,
    "x = [\n1]": None,
    "x = 1\nx,\\\nx": (1, 1),
    "dict(\na=1\n)": {"a": 1},
    "[x\nfor x in 'a']": ["a"],
    "'''\nif 1: pass #'''": "\nif 1: pass #",
    "*'a', 1": ("a", 1),
    "if 0: 1\nelse: 2": None,
    "for x in 'a':\n  x": None,
    "@str\ndef f(): 1": None,
}


@pytest.mark.parametrize(("source", "value"), LAST_STATEMENTS.items())
def test_only_a_last_expression_is_the_value(reused, source, value):
    result = reused.run(source)
    assert (result.status, result.value) == ("ok", value)


@pytest.mark.parametrize(
    "source", ["1\n\n1 / 0", "1\r\n\r\n1 / 0", "1\r\r1 / 0", "1\n2\nif 1 / 0: pass", "1\n2\n1 +"]
)
def test_the_last_statement_keeps_its_line(reused, source):
    assert reused.run(source).error.line == 3


@pytest.mark.parametrize("scope", ["{}", "def f():\n  {}\nf()", "class C:\n  {}"])
@pytest.mark.parametrize(
    "calls",
    [
        "setattr(p, n, getattr(p, n, 0) + 1); print(vars(p), getattr(p, n), getattr(p, 'x', 4))",
        "setattr(say(p), say(n), say(1)); print(getattr(say(p), say(n))); delattr(say(p), say(n))",
        "setattr(p, '_y', 2); print(getattr(p, '_y'), getattr(p, '_z', 3)); delattr(p, '_y')",
        "print(globals().get(n, 5), n in globals(), n not in locals(), globals()['x'])",
        "g = globals(); exec('global late; late = n'); print(g['late'], g.get(n + ''), 1 in g)",
        "print(next(reversed(globals() | {'z': 1})), ({} | globals())['x'], globals().copy()['x'])",
        "print([k for k, _ in list(globals().items()) if k[0] in '<x'], '%(x)s' % globals())",
        "print(vars()['n'], locals().get('n'), [k for k in locals() if k[0] == '<'])",
        "p.x = 1; print([k for k in locals() if k[0] == '<'], [k for k in vars() if k == 'n'])",
        "getattr = setattr = lambda *a: len(a); print(getattr(p, n), setattr(p, n, 1))",
        "q = p; setattr(q, n + '', 1); print(getattr(q, (q := 5) and n), getattr(p, k := n), k)",
        "getattr(p, n, 0); print(getattr((n := n + 'new') and p, n, 2))",
        "print(getattr(p, n, 1, 2))",
        "print(getattr(p, [n]))",
        "print(vars(1))",
        "delattr(p, n)",
    ],
)
def test_guarded_builtins_do_what_cpythons_do(reused, scope, calls):
    prelude = "class P: __repr__ = lambda _: 'p'\ndef say(v): return print(v) or v\np, x = P(), 1\n"
    source = prelude + scope.format(f"for n in 'x', 'x', '_y', 'z': {calls}") + "\nvars(p)"
    assert in_sandbox(reused, source) == in_cpython(source)


def test_the_main_block_runs_only_when_asked(box):
    source = 'if __name__ == "__main__": print(1)'
    assert (box.run(source).stdout, box.run(source, main=True).stdout) == ("", "1\n")


def test_code_that_need_not_run_may_name_what_is_missing(box):
    source = "try: import requests\nexcept ImportError: requests = None\n"
    source += "if __name__ == '__main__':\n    import pytest\nrequests"
    assert box.run(source).ok
    assert box.run(source, main=True).error.line == 4


@pytest.mark.parametrize(
    "source",
    [
        "try: import requests\nexcept: pass",
        "try: import requests\nexcept (OSError, ImportError): pass",
        "try: from socket import htons\nexcept ImportError: htons = abs\nhtons(1)",
        "try: from typing import reveal_type as f\nexcept ImportError: f = abs\nf(1)",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING: import requests",
    ],
)
def test_other_ways_of_doing_without_a_module(box, source):
    assert box.run(source + "\n1").value == 1


def test_a_redirected_stream_can_be_put_back(either):
    source = "import io, sys; sys.stdout = io.StringIO(); print(1); "
    assert either.run(source + "sys.stdout = sys.__stdout__; print(2)").stdout == "2\n"


def test_the_collector_is_on_again_for_the_next_job(reused):
    source = "import gc; was = gc.isenabled(); gc.disable(); was, gc.isenabled()"
    assert [reused.run(source).value for _ in "ab"] == [(True, False)] * 2


def test_standard_streams(either):
    source = """if 1:
        import sys
        sys.setrecursionlimit(10**5)
        first = int(sys.stdin.readline()), input("? ")
        print("oops", file=sys.stderr)
        sys.stdout.buffer.write(b"raw")
    \nfirst, list(sys.stdin)"""
    result = either.run(source, stdin="1\né\r\nrest")
    assert result.value == ((1, "é\r"), ["rest"])
    assert (result.stdout, result.stderr) == ("? raw", "oops\n")
    assert either.run("import sys; sys.stdin.buffer.read()", stdin="é").value == "é".encode()
    assert either.run("input()").error.type == "EOFError"


@pytest.mark.parametrize("read", ["input()", "sys.stdin.read()", "sys.stdin.readlines()"])
def test_line_ends_are_read_as_in_cpython(box, read):
    source, text = f"import sys; print(repr({read}))", "ab\r\nc\rd\n\r"
    expected = subprocess.check_output([sys.executable, "-c", source], input=text.encode())
    assert box.run(source, stdin=text).stdout == expected.decode()


def test_every_codec_works_as_in_cpython(either):
    names = [module.name for module in pkgutil.iter_modules(encodings.__path__)]
    source = f"""
def attempt(name, text):
    try:
        return text.encode(name), text.encode(name).decode(name)
    except (LookupError, UnicodeError) as error:
        return type(error).__name__
[attempt(name, text) for name in {[*names, "Shift-JIS", "936", "nope"]} for text in "aéя日한"]"""
    assert in_sandbox(either, source) == in_cpython(source)


@pytest.mark.parametrize(
    ("source", "status"),
    [("exit()", "ok"), ("import sys; sys.exit(0)", "ok"), ("quit(3)", "error")],
)
def test_exit(box, source, status):
    result = box.run(f"print(1); {source}; print(2)")
    assert (result.status, result.stdout) == (status, "1\n")


def test_an_error_gives_its_type_message_and_line(box):
    source = "import json\ndef f():\n    print(1)\n    json.loads('')\nf()"
    result = box.run(source)
    assert (result.status, result.stdout) == ("error", "1\n")
    assert str(result.error).startswith("line 4: JSONDecodeError: Expecting value")


def test_an_error_that_cannot_be_printed(box):
    result = box.run("class E(Exception):\n    def __str__(self): raise self\nraise E")
    assert (result.error.type, result.error.line) == ("E", 3)


@pytest.mark.parametrize("source", ["\ufeffx = 1\r\nx\r\n", "# coding: latin-1\nlen('é')"])
def test_source_as_editors_save_it(box, source):
    assert box.run(source).value == 1


NAMES = st.sampled_from(["a", "_b", "p.x", "p._y", "p.q.x", "q._y", "xs[0]", "xs[-1]"])
EXPRESSIONS = st.recursive(
    NAMES | st.integers(-3, 3).map(str),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} + {})", "({} // {})", "({} < {})", "({} or {})", "say({}, {})"),
                *("(lambda: {})() - {}", "[{} for _ in [{}]][0]", "len('{{}}'.format({}, {}))"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
SIMPLE = st.builds(
    lambda form, *parts: form.format(*parts),
    st.sampled_from(
        [
            *("{0} = {2}", "{0} += {2}", "{0}, {1} = {2}, {3}", "{0} = {1} = {2}", "del {0}"),
            *("p, q = q, p", "p = xs", "p = p.q", "print({2})", "{0}: int = {2}"),
        ]
    ),
    *(NAMES, NAMES, EXPRESSIONS, EXPRESSIONS),
)


def indented(text):
    return text.replace("\n", "\n    ")


def blocks(inner):
    forms = [
        "if {1}:\n    {2}\nelse:\n    {3}",
        "for {0} in range(2):\n    {2}\n    {3}",
        "try:\n    {2}\nexcept Exception:\n    {3}",
        "match {1}:\n  case int(0):\n    {2}\n  case _:\n    {3}",
    ]
    body = inner.map(indented)
    return st.builds(str.format, st.sampled_from(forms), NAMES, EXPRESSIONS, body, body)


@settings(max_examples=120)
@given(st.lists(st.recursive(SIMPLE, blocks, max_leaves=3), min_size=1, max_size=4), st.booleans())
def test_generated_programs_agree_with_cpython(reused, statements, in_function):
    prelude = "class P:\n    x = _y = 1\ndef say(*v):\n    print(v)\n    return v[0]\n"
    setup = "a, _b, xs, p, q = 1, 2, [3, 4], P(), P(); p.q, q.q = q, p; first = p"
    body = "\n".join([setup, *statements, "out = a, _b, xs, first.x, first._y, first.q.x"])
    source = (
        f"def f():\n    {indented(body)}\n    return out\nf()" if in_function else body + "\nout"
    )
    assert in_sandbox(reused, prelude + source) == in_cpython(prelude + source)
