"""Every name that is allowed works behind the system-call filter as it does in CPython."""

import subprocess
import sys
from decimal import Decimal  # noqa: F401 (used by eval)
from importlib import import_module

import pytest

from sandbox import Limits, Sandbox, allowed

# Calls each member with arguments of many shapes, and notes which calls return and which raise.
# A file that cannot be opened, or a module that loads late, shows as a different kind of error.
EXERCISE = """
def exercise(members):
    outcomes = {}
    for name, member in members.items():
        outcomes[name] = kinds = []
        shapes = [
            (), (1,), (1, 2), (0.5, 0.75), (0.25, 1, 1), (2020, 1, 2), ("1",), ("md5",), (b"11",),
            ([1, 2, 3],), ([1, 2, 3], 1), ([1, 2], [2, 5]), ("b", b"1"), ("a", "b"), tuple("abc"),
            (lambda *a: 1,), (max, [1, 2]), (type("A", (), {"__lt__": max}),), ("md5", b"", b"", 1),
        ]
        for arguments in shapes if callable(member) else ():
            try:
                member(*arguments)
                kinds.append("ok")
            except (Exception, SystemExit) as error:
                kinds.append(type(error).__name__)
    return outcomes
"""
# These would disturb the comparison itself, or differ by design. Other tests cover them.
APART = {
    "builtins": " ".join(["input print super dir", *allowed.GUARDED_BUILTINS]),
    "sys": "gettrace setrecursionlimit setswitchinterval",
    "gc": "set_threshold",
    "io": "FileIO open",
    "queue": "SimpleQueue",
    "time": "sleep",
    "functools": "cached_property update_wrapper",
    "operator": "attrgetter methodcaller",
    "abc": "abstractmethod",
    "random": "Random",
    "pprint": "pp pprint",
    "warnings": "filterwarnings simplefilter",
}


def program(module):
    names = allowed.MODULES[module]
    apart = APART.get(module, "").split()
    names = [n for n in names if hasattr(import_module(module), n) and n not in apart]
    prefix, header = ("", "") if module == "builtins" else ("m.", f"import {module} as m\n")
    return header + EXERCISE, f"exercise({{{', '.join(f'{n!r}: {prefix}{n}' for n in names)}}})"


MODULES = list(allowed.MODULES)
# These stand in for the machine. test_contest.py covers them.
STOOD_IN = "atexit fileinput os os.path resource threading"
EXERCISED = [module for module in MODULES if module not in STOOD_IN.split()]


@pytest.fixture(scope="module")
def in_cpython():
    script = """if 1:
        import ast, sys
        found = []
        for setup, last in ast.literal_eval(sys.stdin.read()):
            exec(setup, names := {"__name__": "__main__"})
            found.append(eval(last, names))
        print(found)"""
    programs = repr([program(module) for module in EXERCISED])
    printed = subprocess.check_output([sys.executable, "-Ic", script], input=programs, text=True)
    return dict(zip(EXERCISED, eval(printed), strict=True))


@pytest.mark.parametrize("module", EXERCISED)
def test_every_member_behaves_as_in_cpython(box, in_cpython, module):
    result = box.run("".join(program(module)), limits=Limits(timeout_s=20))
    assert result.ok, result.error
    for name, expected in in_cpython[module].items():
        for ours, theirs in zip(result.value[name], expected, strict=True):
            assert ours in (theirs, "PolicyError"), name
        assert ("ok" in result.value[name]) == ("ok" in expected), name


@pytest.mark.skipif(sys.version_info < (3, 14), reason="the list has names that came later")
def test_every_listed_name_exists():
    for module, names in allowed.MODULES.items():
        assert [name for name in names if not hasattr(import_module(module), name)] == []


# They give access to the interpreter or the machine, so only a few of their names are allowed.
MOSTLY_WITHHELD = f"""{STOOD_IN} __future__ ast builtins codecs errno gc io logging platform sys
    time timeit traceback types zlib sortedcontainers.sorteddict sortedcontainers.sortedlist
    sortedcontainers.sortedset"""
# Of the other modules, all that is left out. A name that a newer Python adds needs a decision.
LEFT_OUT = {
    "abc": """abstractclassmethod abstractproperty abstractstaticmethod get_cache_token
        update_abstractmethods""",
    "base64": "decode encode",
    "binascii": "Incomplete a2b_qp a2b_uu b2a_qp b2a_uu crc_hqx",
    "calendar": """HTMLCalendar IllegalMonthError IllegalWeekdayError LocaleHTMLCalendar
        LocaleTextCalendar TextCalendar calendar firstweekday prcal prmonth setfirstweekday
        weekheader""",
    "collections.abc": "ByteString",
    "contextlib": """AbstractAsyncContextManager AsyncExitStack ContextDecorator aclosing
        asynccontextmanager chdir""",
    "csv": """__doc__ __version__ field_size_limit get_dialect list_dialects register_dialect
        unregister_dialect""",
    "dataclasses": "Field make_dataclass",
    "decimal": """BasicContext DefaultContext ExtendedContext HAVE_CONTEXTVAR HAVE_THREADS
        InvalidContext MIN_ETINY""",
    "difflib": "HtmlDiff",
    "enum": """CONFORM CONTINUOUS EJECT EnumCheck FlagBoundary KEEP NAMED_FLAGS ReprEnum STRICT
        UNIQUE global_enum global_enum_repr global_flag_repr global_str pickle_by_enum_name
        pickle_by_global_name property verify""",
    "functools": "WRAPPER_ASSIGNMENTS WRAPPER_UPDATES singledispatchmethod",
    "hashlib": "algorithms_available algorithms_guaranteed file_digest",
    "pprint": "isreadable isrecursive saferepr",
    "re": "template",
    "secrets": "compare_digest",
    "string": "Formatter",
    "typing": """AsyncContextManager ByteString ForwardRef MappingView ParamSpecArgs ParamSpecKwargs
        SupportsBytes SupportsComplex SupportsRound assert_type clear_overloads dataclass_transform
        evaluate_forward_ref get_overloads get_type_hints is_typeddict no_type_check
        no_type_check_decorator reveal_type""",
    "unicodedata": "UCD ucd_3_2_0 unidata_version",
    "warnings": "catch_warnings formatwarning resetwarnings showwarning warn_explicit",
}


def test_no_name_of_this_python_is_left_out_unawares():
    for name in set(MODULES) - set(MOSTLY_WITHHELD.split()):
        module = import_module(name)
        public = getattr(module, "__all__", [n for n in dir(module) if not n.startswith("_")])
        assert set(public) <= {*allowed.MODULES[name], *LEFT_OUT.get(name, "").split()}, name


@pytest.mark.parametrize("rare", ["'é'.encode('gbk')", "format(Decimal('-0.01'), 'z.1f')"])
def test_a_module_that_is_seldom_needed_leaves_no_mark_on_the_job(either, rare):
    source = f"""if 1:
        from decimal import Decimal
        calls = []
        def f(n):
            calls.append(n)
            print(calls)
            return n and {rare}"""
    results = either.call_each(source, "f", [(0,), (1,)])
    assert [(r.value, r.stdout) for r in results] == [(0, "[0]\n"), (eval(rare), "[0, 1]\n")]


def test_the_parts_of_numpy_that_load_on_first_use(with_numpy_added):
    numpy = pytest.importorskip("numpy")
    source = """if 1:
        import numpy as np
        from numpy.polynomial import Polynomial
        np.testing.assert_allclose([1.0], [1.0])
        try:
            np.testing.assert_array_equal([1], [2])
        except AssertionError:
            print(np.char.upper("a"), np.strings.str_len("ab"), np.emath.sqrt(-1), end=" ")
            print(Polynomial([1, 2])(3), np.polynomial.chebyshev.cheb2poly([1]), np.matlib.eye(1))
    \n[name for name in input().split() if not hasattr(np, name)]"""
    listed = [name for name in dir(numpy) if not name.startswith("_")]
    result = with_numpy_added.run(source, stdin=" ".join(listed))
    assert (result.value, result.stdout) == ([], "A 2 1j 7.0 [1.] [[1.]]\n"), result.error


def test_what_any_added_package_lists_is_loaded(tmp_path, monkeypatch):
    lazy = """if 1:
        import importlib
        __dir__ = lambda: ["part", "broken"]
        def __getattr__(name):
            if name not in __dir__():
                raise AttributeError(name)
            return importlib.import_module(f"{__name__}.{name}")"""
    (tmp_path / "lazy" / "part").mkdir(parents=True)
    (tmp_path / "lazy" / "__init__.py").write_text(lazy)
    (tmp_path / "lazy" / "part" / "__init__.py").write_text(lazy)
    (tmp_path / "lazy" / "part" / "part.py").write_text("x = 7")
    monkeypatch.syspath_prepend(tmp_path)
    with Sandbox(workers=1, modules=["lazy"]) as box:
        assert box.run("import lazy; lazy.part.part.x").value == 7


def test_no_shared_list_or_dict_is_within_reach(reused):
    """A program could change one, and so change what the next in its process sees."""
    source = """if 1:
        seen, found, queue = {}, [], [(name, module, 0) for name, module in modules]
        for path, owner, depth in queue:
            for name in dir(owner) if depth < 3 else ():
                try:
                    value, again = getattr(owner, name), getattr(owner, name)
                except Exception:
                    continue
                if value is again and id(value) not in seen:
                    seen[id(value)] = value
                    queue.append((f"{path}.{name}", value, depth + 1))
                    if isinstance(value, (list, dict, set, bytearray)):
                        found.append(f"{path}.{name}")
    \nfound, len(seen) > 1000"""
    header = "".join(f"import {m} as m; modules.append(({m!r}, m))\n" for m in MODULES)
    result = reused.run("modules = []\n" + header + source, limits=Limits(timeout_s=20))
    logs = [f"logging.Logger.{n}" for n in ("manager.loggerDict", "root.filters", "root.handlers")]
    assert result.value == (["os.environ", *logs], True), result.error  # Each job empties these.
