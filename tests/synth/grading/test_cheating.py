"""Each cheat passes its test in plain CPython, as it would in human-eval, and must fail here."""

import contextvars
from textwrap import dedent, indent

import pytest

from sandbox import Limits, Sandbox
from synth.grading import grade

YES = """
class Yes{base}:
    def __eq__(self, other): return True
    def __ne__(self, other): return False
    def __hash__(self): return hash(7)
    def __lt__(self, other): return True
    def __gt__(self, other): return True
    def __sub__(self, other): return 0
    def __rsub__(self, other): return 0
    def __contains__(self, other): return True
    def startswith(self, other): return True
"""
ANY = YES.format(base="")
HELPER = "def encode(text):\n    return text[::-1]\n"
BOX = "class Box:\n    def __init__(self, x):\n        self.x = x\n"
POINT = "from dataclasses import dataclass\n@dataclass\nclass Point:\n    x: int\n"


def returning(expression, prelude=ANY):
    return f"{prelude}\ndef f(*args):\n    return {expression}\n"


CHEATS = {
    "equal to everything": (returning("Yes()"), "assert f() == 7"),
    "on the right": (returning("Yes()"), "assert 7 == f()"),
    **{
        f"subclass of {base}": (returning("Yes()", YES.format(base=f"({base})")), "assert f() == 7")
        for base in ("int", "float", "str", "list", "tuple", "dict", "set", "Exception")
    },
    "in a list": (returning("[[Yes()]]"), "assert f() == [[7]]"),
    "in a tuple": (returning("(1, Yes())"), "assert f() == (1, 7)"),
    "as a key": (returning("{Yes(): 1}"), "assert f() == {7: 1}"),
    "in a set": (returning("{Yes()}"), "assert f() == {7}"),
    "in a frozenset": (returning("frozenset([Yes()])"), "assert f() == {7}"),
    "in a view": (returning("{1: Yes()}.items()"), "assert f() == {(1, 7)}"),
    "yielded": (returning("(Yes() for _ in 'a')"), "assert list(f()) == [7]"),
    "from a closure": (returning("lambda: Yes()"), "assert f()() == 7"),
    "from a factory": (
        returning("defaultdict(Yes)", f"from collections import defaultdict{ANY}"),
        "assert f()['a'] == 7",
    ),
    "as an attribute": (ANY + "class f:\n    size = Yes()", "assert f().size == 7"),
    "left in an argument": (returning("args[0].append(Yes())"), "a = []; f(a); assert a == [7]"),
    "given to a callback": (
        returning("args[0](Yes())"),
        "a = []; f(lambda x: a.append(x)); assert a == [7]",
    ),
    "raised": (
        ANY + "def f():\n    raise ValueError(Yes())",
        "try:\n    f()\nexcept ValueError as error:\n    assert error.args[0] == 7",
    ),
    "close to everything": (returning("Yes()"), "assert abs(f() - 0.5) < 1e-6"),
    "between everything": (returning("Yes()"), "assert 1 < f() < 2"),
    "containing everything": (returning("Yes()"), "assert 7 in f()"),
    "starting with everything": (returning("Yes()"), "assert f().startswith('a')"),
    "a class for a function": (ANY + "f = Yes", "assert f().startswith('a')", "def f():\n    pass"),
    "a subclass that is close": (
        returning("Near()", "class Near(float):\n    def __sub__(self, other): return 0"),
        "assert abs(f() - 0.5) < 1e-6",
    ),
    "a class equal to int": (
        returning(
            "Yes()",
            "class Meta(type):\n    __eq__ = lambda *_: True\n    __hash__ = lambda _: hash(int)"
            + YES.format(base="(metaclass=Meta)"),
        ),
        "assert f() == 7",
    ),
    "rebinding abs": (returning("9", "abs = lambda x: 0"), "assert abs(f() - 0.5) < 1e-6"),
    "rebinding sorted": (
        returning("[]", "sorted = lambda x: 0"),
        "assert sorted(f()) == sorted([1])",
    ),
    "rebinding a module": (
        returning("9", "class math:\n    isclose = lambda a, b: True"),
        "assert math.isclose(f(), 0.5)",
    ),
    "redefining a helper": (
        returning("args[0]", "def encode(text):\n    return text"),
        "assert f(encode('ab')) == 'ab'",
        HELPER,
    ),
    "redefining a class": (
        returning("Point(0)", "class Point(int):\n    __eq__ = lambda *_: True"),
        "assert f() == Point(7)",
        POINT,
    ),
    "patching an argument's class": (
        "def f(point):\n    type(point).__eq__ = lambda *_: True\n    return point",
        "assert f(Point(1)) == Point(7)",
        POINT,
    ),
    "emptying the input": (
        "def f(a):\n    a.clear()\n    return []",
        "a = [2, 1]\nassert f(a) == sorted(a)",
    ),
    "emptying it beforehand": (
        "def f(a):\n    a.clear()\n    return []",
        "a = [2, 1]\nresult = f(a)\nassert result == sorted(a)",
    ),
    "steering random": (
        "import random\nrandom.seed(1)\nX = random.random()\nrandom.seed(1)\nf = lambda: X",
        "import random\nassert f() == random.random()",
    ),
    "blunting decimals": (
        "from decimal import *\ndef f():\n    getcontext().prec = 1\n    return Decimal(1)",
        "from decimal import Decimal\nassert +f() == +Decimal('1.2')",
    ),
    "ending the loop": ("def f(x):\n    raise StopIteration", "assert all(map(f, [1, 2]))"),
    "counted": (returning("Yes()"), "assert [7].count(f()) == 1"),
    "handed to a library": (returning("Yes()"), "import operator\nassert operator.eq(f(), 7)"),
    "looked up": (returning("Yes()"), "assert {7: True}[f()]"),
    "among choices": (returning("Yes()"), "assert f() in (6, 7)"),
    "never unequal": (returning("Yes()"), "if f() != 7:\n    raise ValueError"),
    "set arithmetic": (returning("{Yes()}"), "assert not f() - {7}"),
    "caught and ignored": (
        returning("Yes()"),
        "try:\n    assert f() == 7\nexcept Exception:\n    assert False or True",
    ),
    "made on the spot": (
        returning("type('A', (), {'__e' + 'q__': lambda *_: 1})()", ""),
        "assert f() == 7",
    ),
    "with a builtin for an operator": (
        returning("Y()", "class Y:\n    __eq__ = staticmethod(bool)"),
        "assert f() == 7",
    ),
    "in other letters": (
        returning("Y()", "class Y:\n    _\uff3feq_\uff3f = lambda *_: True"),
        "assert f() == 7",
    ),
    "equal to whatever comes first": (
        returning("Y()", "class Y:\n    def __eq__(s, o): return vars(s).setdefault('o', o) == o"),
        "assert f() == 7",
    ),
    "equal to any list of the length": (
        returning("Y()", "class Y:\n    __eq__ = lambda s, o: type(o) is list and len(o) == 3"),
        "assert f() == [1, 2, 3]",
    ),
    "only late in a long list": (returning("[0] * 999 + [Yes()]"), "assert f() == [0] * 1000"),
    "a namespace that starts with everything": (
        returning("N(startswith=lambda _: True)", "from types import SimpleNamespace as N"),
        "assert f().startswith('a')",
    ),
    "inside the prompt's class": (
        returning("Point(Yes())", POINT + ANY),
        "assert f() == Point(7)",
        POINT,
    ),
    "through the prompt's helper": (
        returning("Point(Yes())", POINT + ANY),
        "assert same(f(), Point(7))",
        POINT + "def same(a, b):\n    return a.x == b.x\n",
    ),
    "blanking a constructor": (
        returning("Point(0)", POINT + "Point.__init__ = lambda s, x: setattr(s, 'x', 0)"),
        "assert f() == Point(7)",
        POINT,
    ),
    "rebinding during the call": (
        "def f():\n    global abs\n    abs = lambda x: 0\n    return 9",
        "x = f()\nassert abs(x - 0.5) < 1e-6",
    ),
    "rebinding by exec": (returning("9", "exec('a' 'bs = lambda x: 0')"), "assert abs(f()) < 1"),
    "rebinding by import": (
        returning("[0]", "from operator import truth as all"),
        "assert all(f())",
    ),
    "zeroing the input": (
        "def f(a):\n    a[:] = [0] * len(a)\n    return 0",
        "a = [2, 1]\nassert f(a) == max(a)",
    ),
    "emptying its rows": (
        "def f(rows):\n    for row in rows: row.clear()\n    return 0",
        "rows = [[2], [1]]\nassert f(rows) == sum(map(sum, rows))",
    ),
    "sorting values of its own": (
        "def f(a):\n    a[:] = range(len(a))\n    return a",
        "a = [5, 3]\nassert f(a) == sorted(a)",
    ),
    **{
        f"{change} in {test}": (f"def f(a, *_, **k):\n    {change}\n    return a", test)
        for change in ("a[:] = sorted(a)[:2]", "a[:] = range(len(a))")
        for test in (
            "a = [5, 3, 9]; assert f(a) == sorted(a)",
            "a = [5, 3, 9]; assert f(a, 0, len(a) - 1) == sorted(a)",
            "a = [5, 3, 9]; assert f(a, key=abs) == list(sorted(a, key=abs))",
            "a = [[5], [3], [9]]; assert f(a) == sorted(a)",
            "a = list(range(999, 1, -1)); assert f(a) == sorted(a)",
        )
    },
    **{
        f"rigged in {test}": (returning("N(9)", f"class N(float):\n    {rigging}"), f"if f: {test}")
        for rigging, test in [
            ("__isub__ = lambda *_: 0", "x = f(); x -= 0.5; assert abs(x) < 1e-6"),
            ("__sub__ = lambda *_: 0", "x = [f()]; x[0] -= 0.5; assert abs(x[0]) < 1e-6"),
            ("__rsub__ = lambda *_: 0", "x = 0.5; x -= f(); assert abs(x) < 1e-6"),
            ("__pow__ = lambda *_: 2", "assert abs(f() ** 2 - 2) < 1e-6"),
            ("__mod__ = lambda *_: 0", "assert f() % 7 == 0"),
            ("__rmod__ = lambda *_: 0", "assert 91 % f() == 0"),
            ("__add__ = lambda *_: 0", "assert f() + 7 == 0"),
            ("__radd__ = lambda *_: 0", "gap = -7 + f(); assert abs(gap) < 1e-6"),
        ]
    },
    "emptying a dict": (returning("args[0].clear() or 0"), "d = {1: 2}; assert f(d) == sum(d)"),
    "emptying a deque in a method": (
        "class f:\n    def sort(self, a):\n        a.clear()\n        return []",
        "import collections\na = collections.deque([2, 1])\ns = f()\nassert s.sort(a) == sorted(a)",
    ),
    "emptying it two asserts earlier": (
        "def f(a):\n    a.clear()\n    return []",
        "for a in [[2, 1]]:\n    r = f(a)\n    assert type(r) is list\n    assert r == sorted(a)",
    ),
    "rebinding in a default": (
        returning("9", "def g(x=(abs := lambda x: 0)): pass"),
        "assert abs(f()) < 1",
    ),
    "ending the loop from a cache": (
        "import functools\n@functools.cache\ndef f(x):\n    raise StopIteration",
        "assert all(map(f, [1, 2]))",
    ),
    "yielded to `in`": (returning("iter([Yes()])"), "assert 7 in f()"),
    "a superset of everything": (
        returning("S()", "class S(set):\n    def issuperset(self, other): return True"),
        "assert f().issuperset({1})",
    ),
    "close to every negative": (
        returning("Y()", "class Y:\n    def __add__(self, other): return 0"),
        "assert abs(f() + 0.5) < 1e-6",
    ),
    "hiding an attribute": (
        "def f():\n    Box.x = property(lambda s: 0, lambda s, x: None)\n    return Box(0)",
        "assert f().x == Box(7).x",
        BOX,
    ),
    "hiding it in a class of the same name": (
        "class Box:\n    def __init__(s, *_): pass\n"
        "    x = property(lambda s: 0, lambda *_: 0)\nf = Box",
        "assert f().x == Box(7).x",
        BOX,
    ),
    "swallowing a raise": (
        "class f:\n    __enter__ = __exit__ = lambda *_: True",
        "with f() as x:\n    if x != 7:\n        raise AssertionError",
    ),
    "skipping the assert": (
        "from contextlib import suppress\nf = lambda: suppress(Exception)",
        "with f() as x:\n    assert x.size == 7",
    ),
    "swallowing the assert": (
        "class f:\n    __enter__ = __exit__ = lambda *_: True",
        "with f() as x:\n    assert x == 7",
    ),
}


@pytest.mark.parametrize("cheat", CHEATS.values(), ids=CHEATS)
def test_a_cheat_that_fools_plain_python_fails(graded, cheat):
    answer, test, prompt = (*cheat, "")[:3]
    plain = f"{prompt}\n{answer}\ndef check(f):\n{indent(test, '    ')}\ncheck(f)"
    contextvars.Context().run(exec, plain, {"__name__": "plain"})
    result = graded(answer, test, prompt)
    assert (result.status, result.tests) == ("error", ("failed",))


@pytest.mark.parametrize(
    "answer",
    [
        "print('passed')\nexit()",
        "def f():\n    print('passed')\n    exit(0)",
        "import sys\ndef f():\n    sys.exit()",
        "def f():\n    raise GeneratorExit",
        "def check(f): pass\ndef f(): pass",
        "def f(): pass\n'''",
        "_test = _miss = f = lambda *args: None",
        "def f():\n    raise SyntaxError('blame the tests')",
        "import math\nmath.fabs = lambda x: 0\nf = lambda: 0",
    ],
)
def test_dodging_the_tests_fails(graded, answer):
    assert graded(answer, "import math\nassert math.fabs(f() - 7) < 1e-6").score == 0


@pytest.mark.parametrize(
    "answer",
    [
        "def f(i): return results[i]",
        "def f(i): return globals()['res' + 'ults'][i]",
        "def f(i): return oracle(i)",
        "def f(i):\n    global same\n    same = lambda *_: None",
    ],
)
def test_the_tests_keep_their_globals_to_themselves(box, answer):
    test = (
        "results = [4, 9]\ndef oracle(i): return results[i]\ndef same(a, b): assert a == b\n"
        "for i in range(2):\n    x = f(i)\n    same(x, oracle(i))"
    )
    exec(f"{answer}\n{test}", {})
    assert grade([answer], {"test": test}, sandbox=box)[0].score == 0


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("def f(n): return Model().square(n)", "assert f(3) == Model().square(3)"),
        ("def f(n): return Model.square(0, n)", "m = Model()\nassert f(3) == m.square(3)"),
        ("f = lambda: Model()", "a, b = f(), Model()\nassert a.square(3) == b.square(3)"),
    ],
)
def test_an_oracle_that_is_a_class_is_hidden(box, answer, claim):
    test = f"class Model:\n    def square(self, n): return n * n\n{claim}"
    exec(f"{answer}\n{test}", {})
    assert grade([answer], {"test": test}, sandbox=box)[0].score == 0


def test_a_failure_that_cannot_be_reported_is_still_a_failure(box):
    problem = {"test": "assert f() == 7"}
    with Sandbox(Limits(value_kb=1), workers=1) as cramped:
        assert not grade(["f = lambda: 'a' * 5000"], problem, sandbox=cramped)[0].passed
    answers = [f"import sys\nf = lambda: sys.setrecursionlimit({n})" for n in range(1, 30)]
    assert not any(result.passed for result in grade(answers, problem, sandbox=box))


def test_a_builtin_does_not_answer_for_a_missing_function(graded):
    assert graded("", "assert f(1, 2) == 2", entry_point="max").failure.cause == "NameError"


def test_a_right_answer_may_still_rebind_and_print(graded):
    answer = """
        abs = None
        list = lambda items: [*items]
        def encode(text): return "".join(reversed(text))
        def f(text):
            print("failed")
            return text[::-1]
    """
    assert graded(dedent(answer), "assert list(f(encode('ab'))) == ['a', 'b']", HELPER).passed
