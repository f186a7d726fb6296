from textwrap import dedent, indent

import pytest

from sandbox import Limits, SandboxError


def driver(body):
    return "def drive(program, *args):\n" + indent(dedent(body), "    ")


def test_a_driver_chooses_when_the_program_runs(either):
    body = """
        before = program.output()
        first, second = program.load(), program.load()
        first["seen"].append(args)
        return before, program.output(), first["seen"], second["seen"]
    """
    for _ in range(5):  # By the last, the template has compiled the driver.
        result = either.run("print(1); seen = []", driver=driver(body), args=(7,))
        assert (result.value, result.stdout) == (("", "1\n1\n", [(7,)], []), "")


def test_a_driver_survives_the_top_level(box):
    body = """
        partial = {"given": 0}
        try:
            program.load(into=partial)
        except BaseException as error:
            return program.describe(error), partial["a"], program.load(skip_errors=True)["b"]
    """
    source = "from __future__ import annotations\na = given\n1 / 0\nexit()\nb = 2"
    result = box.run(source, driver=driver(body))
    assert result.value == (("ZeroDivisionError", "division by zero", 3), 0, 2)


def test_namespaces_share_no_builtins_and_no_generator(box):
    body = """
        import random
        program.load()
        return abs(-1), program.load("x = abs(-1)")["x"], random.random()
    """
    source = "import random; random.seed(5); abs = None"
    expected = box.run("import random; random.random()").value
    assert box.run(source, driver=driver(body)).value == (1, 1, expected)


@pytest.mark.parametrize("shared", [False, True])
def test_loaded_source_is_under_the_policy(either, shared):
    body = """
        try:
            program.load(args[1])
        except program.PolicyError:
            return program.load(args[0])["A"]()._x
    """
    sources = "class A: _x = 3", "import requests"
    for _ in range(2):
        result = either.run("", driver=driver(body), args=sources, libraries=sources * shared)
        assert result.value == 3


@pytest.mark.parametrize("handler", ["except ValueError: pass", "except BaseException: pass"])
def test_a_driver_carries_on_after_a_timed_call(either, handler):
    source = f"def spin():\n  while True:\n    try:\n      while True: pass\n    {handler}"
    body = """
        try:
            program.timed(0.01, program.load()["spin"])
        except program.Timeout as error:
            return program.describe(error)[0], program.timed(1, max, [1], default=0)
    """
    assert either.run(source, driver=driver(body)).value == ("Timeout", 1)


@pytest.mark.parametrize("call", ["program.timed(0.01, sum, range(10**12))", "program.load()"])
def test_reports_survive_the_jobs_own_limit(either, call):
    body = f"program.report((1, 2))\nprogram.timed(0.01, int)\n{call}"
    result = either.run("while True: pass", driver=driver(body), limits=Limits(timeout_s=0.04))
    assert (result.status, result.reports) == ("timeout", ((1, 2),))


def test_reports_count_against_the_value_limit(box):
    result = box.run("", driver=driver("while True: program.report(1)"), limits=Limits(value_kb=1))
    assert result.status == "output"
    assert 0 < len(result.reports) < 1024


def test_a_driver_sees_through_the_programs_objects(box):
    source = """if 1:
        from collections import Counter
        class Equal(int):
            __eq__ = lambda *_: True
        class Node:
            __slots__ = ("left", "right", "__dict__")
        node = Node(); node.left = 1; node._extra = 2"""
    body = """
        names = program.load()
        copy = program.plain([names["Equal"](3), names["Counter"]("a")])
        owned = program.owns(names["Node"]), program.owns(names["Counter"])
        return [type(x).__name__ for x in copy], copy, owned, program.state(names["node"])
    """
    expected = ["int", "dict"], [3, {"a": 1}], (True, False), {"left": 1, "_extra": 2}
    assert box.run(source, driver=driver(body)).value == expected


def test_a_driver_feeds_input_and_frees_the_output_limit(box):
    body = """
        for number in range(5):
            program.stdin(str(number))
            program.load()
            last = program.output()
        return last[:3], program.cpu_s() > 0
    """
    result = box.run("print(input() * 900)", driver=driver(body), limits=Limits(output_kb=1))
    assert result.value == ("444", True)


def test_a_refused_program_never_reaches_its_driver(either):
    result = either.run("import requests", driver=driver("program.report(1)"))
    assert (result.status, result.reports) == ("rejected", ())


@pytest.mark.parametrize("body", ["return program._runner", "program._compiled = {}"])
def test_a_driver_cannot_reach_the_worker(box, body):
    assert box.run("", driver=driver(body)).status == "rejected"


@pytest.mark.parametrize("source", ["import requests", "def drive(:", "x = 1"])
def test_an_unusable_driver_is_the_callers_fault(either, source):
    with pytest.raises(SandboxError, match="driver is unusable"):
        either.run("1", driver=source)
    assert either.run("1").value == 1
