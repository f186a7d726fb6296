"""The language policy, with the system-call filter switched off."""

import ast
import json
import sys
import warnings
from unicodedata import normalize

import pytest

from sandbox import Sandbox, allowed, check, seccomp
from sandbox.policy.plain import compile_plain
from sandbox.policy.restrictions import Restrictions
from sandbox.policy.rules import PolicyError


@pytest.fixture(scope="module")
def unfiltered():
    def unavailable():
        raise seccomp.Unavailable("switched off")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seccomp, "compiled_filter", unavailable)
        box = Sandbox(workers=1, waive=["seccomp"])
    with box:
        assert "seccomp" not in box.protections
        yield box


BEFORE_RUNNING = [
    ("import requests", "allowed modules"),
    ("from requests.auth import a", "requests.auth"),
    ("import socket; socket.socket()", "socket is not available"),
    ("from pathlib import Path as P; f = lambda: P()", "no files"),
    ("from . import x", "not available"),
    ("from math import __dict__", "internals"),
    ("open('notes.txt')", "no files"),
    ("f = compile", "eval or exec"),
    ("().__class__", "type(x)"),
    ("int.__subclasses__()", "internals"),
    ("(lambda: 0).__globals__", "internals"),
    ("len.__self__", "internals"),
    ("f'{().__class__}'", "type(x)"),
    ("def f(a=().__class__): pass", "type(x)"),
    ("x: ().__class__ = 1", "type(x)"),
    ("class A(metaclass=().__class__): pass", "type(x)"),
    ("[0 for x in [] if ().__class__]", "type(x)"),
    ("self.__class__ = int", "type(x)"),
    ("x.__json__()", "not on the allowed list"),
    ("().__ｃlass__", "type(x)"),  # noqa: RUF001
    ("(x for x in []).gi_frame", "internals"),
    ("'{0.__class__}'.format(1)", "f-string"),
    ("'{0:{1._a}}'.format(1)", "f-string"),
    ("__builtins__", "reserved"),
    ("__import__ = 1", "reserved"),
    ("def f(__builtins__, /): pass", "reserved"),
    ("import math as __builtins__", "reserved"),
    ("try: pass\nexcept* ValueError: pass", "plain except"),
    ("match 1:\n  case object(__class__=c): pass", "if clause"),
]


@pytest.mark.parametrize(("source", "advice"), BEFORE_RUNNING)
def test_a_refusal_gives_the_line_and_advice(unfiltered, source, advice):
    source = "print('ran')\n" + source
    result = unfiltered.run(source)
    assert (result.status, result.stdout, result.error.type) == ("rejected", "", "PolicyError")
    assert result.error.line == (3 if "case" in source else 2)
    assert advice in result.error.message
    assert check(source) == result.error


WHILE_RUNNING = """
getattr((), "__cl" + "ass__")
getattr((x for x in []), "gi_frame", None)
class S(str): startswith = lambda *_: False|getattr((), S("__class__"))
class A: pass|setattr(A(), "__class__", int)
for n in "real", "__class__": getattr(1, n)
for n in "real", "__class__": getattr(1, n + "")
n = "real"; getattr(1, n); getattr((n := "real") and 1, n); getattr(1, n := "__class__")
import random; getattr(random.Random(), "_randbelow")
import math|class A: pass|def f(n):|  for x in A(), A(), math: setattr(x, n, 3)|f("pi")
import math|class A: pi = 0|for x in A(), A(), math: x.pi; setattr(x, "pi", 3); delattr(x, "pi")
import math|class A: pass|for x in A(), A(), math: vars(x)
t = "{0.__class__}"; t.format(1)
str.format("{0.__class__}", 1)
t = "{a.__class__}"; t.format_map({"a": 1})
class S(str): pass|super(S, S("{0.__class__}")).format(1)
import collections; collections.UserString("{0.__class__}").format(1)
import string; string.Formatter
def __class__(): pass|().__class__
def __subclasses__(): pass|object.__subclasses__()
def __globals__(): pass|__globals__.__globals__
class A:|  def __reduce__(self): return super().__reduce__()|A().__reduce__()
import dataclasses|def __getstate__(): pass|dataclasses.dataclass(frozen=True, slots=True)(type("A", (), {})).__getstate__
class M(type): pass|super(M, M).__dict__
try: [].nope|except AttributeError as e: e.obj
AttributeError.obj
import operator; operator.attrgetter("real.__class__")(1)
import operator; operator.methodcaller("__reduce__")(1)
object.__getattribute__(len, "__self__")
class A: pass|A().__getattribute__("__class__")
import random; random._inst
import random; (random.Random(). # note|  _randbelow)
import random; random.Random(). \\|  _randbelow
import random; f"{random.Random()._randbelow}"
import random; random.Random()._randbelow
import random|class R(random.Random): pass|R()._randbelow
import random|class A: _x = 0|A()._x|class M(type): __hash__, __eq__ = lambda _: hash(A), lambda *_: True|M("R", (random.Random,), {})()._randbelow
import typing; typing.List["x"]._name
import typing; typing.get_type_hints
from json import scanner; scanner.re.compile('')
import os; os.sys.modules
class A: __eq__ = lambda _, view: view._names|globals() == A()
class A: __eq__ = lambda _, view: setattr(view, "_names", 1)|globals() == A()
import copy|class A: __eq__ = lambda _, view: copy.deepcopy(view)|globals() == A()
class A: __all__ = ["__subclasses__"]|__import__._random = A|from random import *
__import__('importlib', fromlist=['sys']).sys.modules['os']
import math; vars(math)
vars(type)
eval("().__class__")
exec("import os; os.listdir()")
eval("__import__('os').listdir()", {})
exec("from math import *", {})
import collections, copy; copy.copy(collections.UserDict()); collections.ChainMap(collections.defaultdict(globals))[0]
import functools; functools.lru_cache(type).__dict__
import functools; p = functools.cached_property(len); p.attrname = "mro"; p.__get__(type)
import functools; f = functools.singledispatch(len)|def g(x: "int"): pass|f.register(g)
class A: __match_args__ = ("__class__",)|match A():|  case A(c): pass
class M(type): pass|class A(metaclass=M): pass|match 1:|  case A(c): pass
import dataclasses; dataclasses.dataclass(type("A", (), {"__annotations__": {"a=1,b": int}}))
import dataclasses; dataclasses.field().name = "x"
import dataclasses|class B: __dataclass_fields__ = {"x": 1}|dataclasses.dataclass(type("A", (B,), {}))
import math; math.pi = 3
import math; del math.pi
import sys; sys.maxsize = 3
from collections import Counter; Counter.most_common = None
from collections import Counter; Counter.most_common.note = 1
from collections import Counter; setattr(Counter, "x", 1)
from collections import Counter; type.__setattr__(Counter, "x", 1)
import typing; typing.Counter[int].x = 1
import re; (re.I + 0, re.I)[1].x = 1
import collections.abc; collections.abc.Sequence.register(dict)
import collections, dataclasses; dataclasses.dataclass(collections.Counter)
import collections, functools; functools.total_ordering(collections.Counter)
import functools, statistics; functools.wraps(len)(statistics.mean)
import abc, statistics; abc.abstractmethod(statistics.mean)
import copy, statistics|class A: __reduce_ex__ = lambda *_: (lambda: statistics.mean, (), {"x": 1})|copy.copy(A())
def f(a): a.x = 1; a.x = 2|import math|class A: pass|f(A()); f(math)
import math|def f(a):|  for _ in "ab":|    try: a.x = 1|    except Exception: pass|  a.x = 1|f(math)
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("source", WHILE_RUNNING)
def test_what_names_cannot_show_is_refused_as_it_runs(unfiltered, source):
    result = unfiltered.run(source.replace("|", "\n"))
    assert (result.status, result.error.type) == ("rejected", "PolicyError")
    assert result.error.line is not None


def test_a_name_that_pretends_to_be_free_gets_only_the_free_one(unfiltered):
    source = """
class Name(str):
    __hash__ = lambda _: hash("real")
    __eq__ = lambda *_: True
real, secret = 5, Name("__class__")
getattr(1, "re" + str("al")), globals()
getattr(7, secret), globals()[secret], "__builtins__" in globals(), globals().get("__builtins__")"""
    assert unfiltered.run(source).value == (7, 5, False, None)
    hidden = source + """\nglobals().get([Name("__builtins__")][0])"""
    assert unfiltered.run(hidden).value is None


HELPERS = """
import contextlib, copy, dataclasses, fractions, logging, math, pprint, random, statistics
from dataclasses import asdict, astuple, dataclass, field, replace
def having(name, *bases, **options):
    return dataclass(type("A", bases, {"__annotations__": {name: object}}), **options)
def posing(name, base):
    "An instance of a class that claims the fields of a dataclass."
    fields = {name: dataclasses.fields(having(name))[0]}
    return type("B", (base,), {"__dataclass_fields__": fields})()
half = fractions.Fraction(1, 2)
"""
THROUGH_HELPERS = """
having("pi").__init__(math, 3)
having("pi", frozen=True).__init__(math, 3)
having("_note").__init__(statistics.mean, 3)
having("_random").__init__(__import__, 3)
having("_random", frozen=True).__init__(__import__, 3)
having("name").__init__(field(), "x")
having("_numerator").__repr__(half)
having("_numerator").__repr__.__wrapped__(half)
having("_numerator").__eq__(half, half + 1)
having("_numerator", order=True).__lt__(half, half)
having("_numerator", frozen=True).__hash__(half)
having("x", frozen=True).__setattr__(math, "pi", 3)
class A: __eq__ = lambda _, view: having("_names").__repr__(view)|globals() == A()
having("_\\uff3fglobals__").__repr__(statistics.mean)
having("\\uff47i_frame").__repr__(x for x in [])
having("_randbelow", random.Random)
asdict(posing("_randbelow", random.Random))
astuple(posing("_randbelow", random.Random))
replace(posing("_randbelow", random.Random))
class F: name, init, _field_type = "__reduce__", True, 0|class A: __dataclass_fields__ = {0: F}|replace(A())
A = having("x", random.Random); a = A(1); a.__dict__["__dataclass_fields__"] = {0: dataclasses.fields(having("_randbelow"))[0]}|pprint.pformat(a, width=1)
class A(contextlib.redirect_stdout): _stream = "modules"|A({}).__enter__()
class A(contextlib.redirect_stdout): _stream = "maxsize"|A(3).__enter__()
class A: __getstate__ = lambda _: (None, {"__class__": A})|copy.copy(A())
class A: __slotnames__ = ["__reduce__"]; __setstate__ = print|copy.copy(A())
class A(str): __slotnames__ = ["format"]; __setstate__ = print|copy.deepcopy(A())
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("source", THROUGH_HELPERS)
def test_a_library_uses_a_programs_names_under_the_policy(unfiltered, source):
    result = unfiltered.run(HELPERS + source.replace("|", "\n"))
    assert (result.status, result.error and result.error.type) == ("rejected", "PolicyError")
    assert result.error.line > 3  # The imports were allowed.


@pytest.mark.skipif(sys.version_info < (3, 12), reason="enum shows a dataclass's fields")
def test_enum_shows_fields_under_the_policy(unfiltered):
    source = """
import enum
class E(having("x"), enum.Enum): a = 1
E.a._value_ = posing("_randbelow", random.Random)
repr(E.a)"""
    assert unfiltered.run(HELPERS + source).status == "rejected"


def test_a_field_that_is_renamed_late_is_still_compiled_under_the_policy(unfiltered):
    source = """
class Renames:
    def __bool__(self):
        with contextlib.suppress(AttributeError):
            logging.Filter.__init__(renamed, "x.__globals__")
        return True
renamed = field(repr=Renames())
@dataclass
class A:
    x: object = renamed
A(statistics.mean)"""
    assert (
        "__globals__ is not on the allowed list" in unfiltered.run(HELPERS + source).error.message
    )


def test_nested_shortcuts_do_not_swell_the_code(unfiltered):
    source = "n = 'real'\n" + "getattr(" * 60 + "1" + ", n)" * 60
    assert check(source) is None
    assert unfiltered.run(source).value == 1


def is_plain(source):
    return compile_plain(source, "<program>", "exec", allowed.MODULES) is not None


@pytest.mark.parametrize("source", [source for source, _ in BEFORE_RUNNING])
@pytest.mark.parametrize("form", ["{}", "def f():\n {}", "class A:\n def f():\n  if x:\n   {}"])
def test_nothing_that_has_a_rule_is_plain(source, form):
    is_dropped = source.startswith("x: ") and form != "{}"  # CPython compiles no such annotation.
    assert is_dropped or not is_plain(form.format(source))


def test_only_an_underscore_can_begin_a_private_name():
    letters = (chr(code) for code in range(128, 0x20000))
    assert not [c for c in letters if c.isidentifier() and normalize("NFKC", c)[0] == "_"]


def test_what_is_plain_is_what_the_policy_leaves_alone(data):
    lines = (data / "mbpp.jsonl").read_text().splitlines()
    sources = [json.loads(line)["code"] for line in lines[::3]]
    sources += [source.replace("|", "\n") for source in WHILE_RUNNING]
    with warnings.catch_warnings(action="ignore"):
        plain = [ast.parse(source) for source in sources if is_plain(source)]
    assert len(plain) > 300
    for tree in plain:
        (rules := Restrictions(allowed.MODULES, main=False)).apply(tree)
        assert not rules.checks.has_placeholders


def test_a_refusal_on_an_own_object_gives_its_true_reason(unfiltered):
    result = unfiltered.run("import random\nclass R(random.Random): pass\nR()._randbelow")
    assert "comes from a library class" in result.error.message


ANNOTATE = """
import dataclasses
names = {}
exec("def annotate(form):\\n  if form != 2: raise NotImplementedError\\n  import math", names)
del names["__builtins__"]
dataclasses.dataclass(type("A", (), {"__annotate__": names["annotate"]}))
"""


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations that are evaluated late")
@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("import typing; typing.get_args(typing.List['len'])[0].evaluate()", "PolicyError"),
        ("import statistics, warnings; warnings.deprecated('')(statistics.mean)", "PolicyError"),
        (ANNOTATE, "ImportError"),
    ],
    ids=range(3),
)
def test_what_is_new_in_python_is_under_the_policy(unfiltered, source, kind):
    assert unfiltered.run(source).error.type == kind


def test_the_policy_alone_keeps_a_file_closed(unfiltered, tmp_path):
    (path := tmp_path / "notes.txt").write_text("private")
    for source in (
        f"if False: open = 1\nopen({str(path)!r})",
        f"eval('open', {{}})({str(path)!r})",
        f"import io; io.open({str(path)!r})",
        f"try: import os\nexcept ImportError: raise\nos.remove({str(path)!r})",
    ):
        assert unfiltered.run(source).error.type in ("NameError", "PolicyError")
    assert path.read_text() == "private"


@pytest.mark.parametrize(
    "source",
    [
        "return 1",
        "def f(:",
        "if 1:\npass",
        "x = '\0' \0",
        "'\ud800'",
        "(" * 500,
        "-" * 100_000 + "1",
    ],
    ids=range(7),
)
def test_bad_syntax_is_rejected(either, source):
    result = either.run(source)
    assert result.status == "rejected"
    assert result.error.type in ("SyntaxError", "IndentationError")
    assert check(source).type == result.error.type


def test_unknown_syntax_is_refused():
    class Novel(ast.stmt):
        lineno = 7

    with pytest.raises(PolicyError, match="Novel") as refusal:
        Restrictions(allowed.MODULES, main=False).apply(ast.Module([Novel()], []))
    assert refusal.value.lineno == 7


def test_all_of_this_pythons_syntax_is_known():
    known = {*Restrictions._children, *Restrictions._visitors}
    for family in (ast.stmt, ast.expr, ast.pattern):
        assert {kind for kind in family.__subclasses__() if kind.__module__ == "ast"} <= known


def test_no_view_holds_a_real_module(unfiltered):
    source = "".join(f"import {name}\n" for name in allowed.MODULES if name != "__future__")
    source += f"""views = [{", ".join(name for name in allowed.MODULES if name != "__future__")}]
[n for v in views for n in dir(v) if n[0] != "_" and type(getattr(v, n)) is type(math)]"""
    assert unfiltered.run(source).value == [m.split(".")[1] for m in allowed.MODULES if "." in m]
