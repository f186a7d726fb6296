import ast

import pytest

from synth.source.cutting import global_reads, names_defined, needed


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("def f(a, b=c): return a + b + d", {"c", "d"}),
        ("def f():\n global n\n n = 1", {"n"}),
        ("def f():\n g(x)\n def h(x): return x", {"g", "x"}),
        ("class C: size = size", {"size"}),
        ("y = [x for x in xs]", {"xs"}),
        ("def f(a):\n nonlocal b\n return a", {"a"}),
    ],
)
def test_global_reads(source, names):
    assert global_reads(ast.parse(source)) == names


def test_what_is_needed_comes_nearest_first_and_once():
    body = ast.parse("a = b = 1\nc = 2\ndef g(): return a + b + f()\ndef f(c): return g()").body
    found = needed({"f"}, body, gives=names_defined, reads=global_reads)
    assert [statement.lineno for statement in found] == [4, 3, 1]
