"""Every name that is allowed works behind the system-call filter as it does in CPython."""

import subprocess
import sys
from importlib import import_module

import pytest

from sandbox import Limits, allowed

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
    "builtins": "input print super dir",
    "sys": "setrecursionlimit",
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


@pytest.fixture(scope="module")
def in_cpython():
    script = """if 1:
        import ast, sys
        found = []
        for setup, last in ast.literal_eval(sys.stdin.read()):
            exec(setup, names := {"__name__": "__main__"})
            found.append(eval(last, names))
        print(found)"""
    programs = repr([program(module) for module in MODULES])
    printed = subprocess.check_output([sys.executable, "-Ic", script], input=programs, text=True)
    return dict(zip(MODULES, eval(printed), strict=True))


@pytest.mark.parametrize("module", MODULES)
def test_every_member_behaves_as_in_cpython(box, in_cpython, module):
    result = box.run("".join(program(module)), limits=Limits(timeout_s=20))
    assert result.ok, result.error
    for name, expected in in_cpython[module].items():
        for ours, theirs in zip(result.value[name], expected, strict=True):
            assert ours in (theirs, "PolicyError"), name
        assert ("ok" in result.value[name]) == ("ok" in expected), name


def test_every_listed_name_exists_in_some_supported_python():
    newer = {"replace", "batched", "fma", "sumprod", "binomialvariate", "PatternError", "override"}
    for module, names in allowed.MODULES.items():
        assert {name for name in names if not hasattr(import_module(module), name)} <= newer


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
    assert result.value == ([], True), result.error
