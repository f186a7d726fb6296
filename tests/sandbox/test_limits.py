import resource
import subprocess
import sys

import pytest

from sandbox import Job, Limits, check

BRIEF = Limits(timeout_s=0.02)


@pytest.mark.parametrize(
    "source",
    [
        "while True: pass",
        "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
        "10**10**9",
        "sum(range(10**12))",
        "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
        "import time; time.sleep(999)",
        "import queue; queue.Queue().get()",
        "class A:\n  def __repr__(self):\n    while True: pass\nA()",
        "class E(Exception):\n  def __str__(self):\n    while True: pass\nraise E",
    ],
)
def test_a_runaway_times_out_and_the_next_program_runs(either, source):
    result = either.run("print('began')\n" + source, limits=BRIEF)
    assert (result.status, result.stdout) == ("timeout", "began\n")
    assert either.run("1").value == 1


def test_a_timeout_says_where_the_program_was(box):
    assert box.run("x = 0\nwhile True: x += 1", limits=BRIEF).error.line == 2


@pytest.mark.parametrize(
    ("source", "status", "kind"),
    [
        ("[0] * 10**10", "memory", "MemoryError"),
        ("a = []\nwhile True: a.append([len(a)])", "memory", "MemoryError"),
        ("while True: print('x')", "output", "OutputLimit"),
        (
            "while True:\n  try: print('x' * 999)\n  except BaseException: pass",
            "output",
            "OutputLimit",
        ),
        ("import sys\nwhile True: sys.stderr.write('x')", "output", "OutputLimit"),
        ("def f(): f()\nf()", "error", "RecursionError"),
        ("'x' * 10**6", "output", "OutputLimit"),
        ("a = []; a.append(a); a", "output", "OutputLimit"),
        ("a = []\nfor _ in range(10**4): a = [a]\na", "output", "OutputLimit"),
        ("a = []\nfor _ in range(99): a = [a, a]\na", "output", "OutputLimit"),
        ("#" * 2000, "rejected", "SourceTooLong"),
    ],
    ids=range(11),
)
def test_each_limit_has_its_status(either, source, status, kind):
    limits = Limits(timeout_s=20, memory_mb=16, output_kb=8, value_kb=64, source_kb=1)
    result = either.run(source, limits=limits)
    assert (result.status, result.error.type) == (status, kind), result.error
    assert len(result.stdout + result.stderr) <= 8 * 1024
    assert either.run("1").value == 1


def test_a_job_can_use_what_it_is_given(either):
    limits = Limits(memory_mb=64, output_kb=1)
    result = either.run("print('x' * 1023); len(bytes(60 << 20))", limits=limits)
    assert (result.value, len(result.stdout)) == (60 << 20, 1024)
    assert either.run("bytes(70 << 20)", limits=limits).status == "memory"


def test_input_that_does_not_fit_in_memory(either):
    assert either.run("1", stdin="x" * 10**7, limits=Limits(memory_mb=2)).status == "memory"


def test_a_long_error_message_is_cut(box):
    assert len(box.run("raise ValueError('\\0' * 10**6)").error.message) == 10_000


def test_recursion_goes_as_deep_as_in_cpython_or_as_asked(either):
    source = "def f(n): return n and 1 + f(n - 1)\n"
    deep = either.run(source + "import sys; sys.setrecursionlimit(10**6); f(10**5)")
    assert deep.value == 10**5
    assert either.run(source + "f(990)").value == 990
    assert either.run(source + "f(1030)").error.type == "RecursionError"


def test_endless_recursion_under_a_raised_limit(either):
    source = "import sys; sys.setrecursionlimit(10**9)\ndef f(): f()\nf()"
    result = either.run(source, limits=Limits(timeout_s=20, memory_mb=8))
    # CPython 3.13.0 sometimes faults while it unwinds with no memory left.
    assert result.status == "memory" or (
        sys.version_info >= (3, 13) and "recursion" in result.error.message
    )


def test_the_hosts_lower_memory_limit_applies(root):
    script = "import sandbox; limits = sandbox.Limits(memory_mb=8000); "
    script += "print(sandbox.Sandbox(limits).run('len(bytes(2**30))').status)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**33)),
        capture_output=True,
        cwd=root,
        text=True,
    )
    assert done.stdout == "memory\n", done.stderr


def test_check_applies_the_length_limit():
    assert check("#" * 2000, Limits(source_kb=1)).type == "SourceTooLong"


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), None, "1"])
def test_a_limit_cannot_be_switched_off(value):
    with pytest.raises(ValueError, match="timeout_s"):
        Limits(timeout_s=value)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"stdin": b""}, "stdin"),
        ({"call": "f", "args": 1}, "tuple"),
        ({"args": (1,)}, "need call"),
        ({"call": "f", "driver": ""}, "not both"),
        ({"libraries": "x"}, "libraries"),
    ],
)
def test_a_bad_job_names_its_fault(fields, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Job("", **fields)
