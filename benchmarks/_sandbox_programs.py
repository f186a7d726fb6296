"""The programs on which the sandbox is measured."""

import ast
import warnings
from collections.abc import Iterator
from itertools import cycle, islice

from benchmarks.grading import HUMAN_EVAL, MBPP, rows_of
from sandbox import Sandbox

HEAVY = {
    "loops and subscripts": """
def work():
    a = [i * 7919 % 1009 for i in range(1500)]
    for i in range(len(a)):
        for j in range(len(a) - 1 - i):
            if a[j] > a[j + 1]:
                a[j], a[j + 1] = a[j + 1], a[j]
    return a[700]
""",
    "string and dict methods": """
def work():
    counts, form = {}, "{}:{}"
    for i in range(40_000):
        for word in form.format("The quick brown fox", i % 97).lower().split():
            key = word.strip(":").replace("o", "0")
            counts[key] = counts.get(key, 0) + 1
    return len(counts)
""",
    "attribute writes in a loop": """
class Point:
    def __init__(self):
        self.x = self.y = self._steps = 0
def work():
    p = Point()
    for i in range(1_000_000):
        p.x = i
        p.y += 1
        p._steps += 1
    return p.y
""",
    "attribute writes in small methods": """
class Node:
    def __init__(self, value):
        self.value = value
        self.next = None
class Chain:
    def __init__(self):
        self.tail = Node(0)
        self._size = 0
    def add(self, value):
        self.tail.next = Node(value)
        self.tail = self.tail.next
        self._size += 1
def work():
    chain = Chain()
    for i in range(300_000):
        chain.add(i)
    return chain.tail.value
""",
}
GUARDED_LOOP = """
class Point:
    def __init__(self):
        self.x = self.y = self._z = 0
def work(p, names):
    for i in range(200_000):
        for name in names:
            {}
x = y = 0
work(Point(), ["x", "y"])
"""
GUARDED_CALLS = (
    *("getattr(p, 'x')", "getattr(p, name)", "getattr(p, names[0], None)", "getattr(p, '_z')"),
    *("getattr(names, 'count')", "setattr(p, 'x', i)", "setattr(p, name, i)"),
    *("setattr(p, name, getattr(p, name) + 1)", "p.x = i; delattr(p, 'x')", "vars(p)"),
    *("[getattr(p, each) for each in names]", "[setattr(p, each, 1) for each in names]"),
    *("locals()", "globals()[name]", "name in globals()", "globals()"),
)


def solutions_with_tests() -> list[str]:
    """Each of HumanEval's and MBPP's, followed by its tests."""
    with_check = "{prompt}{canonical_solution}\n{test}\ncheck({entry_point})"
    return [with_check.format_map(p) for p in rows_of(HUMAN_EVAL)] + [
        "\n".join([p["code"], p["test_setup_code"], *p["test_list"]]) for p in rows_of(MBPP)
    ]


def short_programs() -> tuple[list[str], list[str]]:
    """Each solution of 5 to 30 lines, with the call that its first test makes: a half that was
    tuned on, and a half that was set aside. Those that fail, or run for over 5 ms, are left out."""
    programs = []
    with warnings.catch_warnings(action="ignore"):
        for p in rows_of(HUMAN_EVAL):
            calls = (node for node in ast.walk(ast.parse(p["test"])) if type(node) is ast.Call)
            for call in [call for call in calls if ast.unparse(call.func) == "candidate"][:1]:
                call.func = ast.Name(p["entry_point"])
                programs.append(f"{p['prompt']}{p['canonical_solution']}\n{ast.unparse(call)}")
        for p in rows_of(MBPP):
            test = ast.parse(p["test_list"][0]).body[0].test
            programs.append(f"{p['code']}\n{ast.unparse(getattr(test, 'left', test))}")
    programs = [source for source in programs if 5 <= len(source.splitlines()) <= 30]
    with Sandbox(isolation="worker") as box:
        quick = {
            s for s, r in zip(programs, box.map(programs), strict=True) if r.ok and r.cpu_s < 0.005
        }
    return [s for s in programs[::2] if s in quick], [s for s in programs[1::2] if s in quick]


def distinct(programs: list[str], count: int, serials: Iterator[int]) -> list[str]:
    """So many, each with a first line of its own, so that no cache of code can help."""
    return [f"serial = {next(serials)}\n{source}" for source in islice(cycle(programs), count)]
