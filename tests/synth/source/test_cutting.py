import ast

import pytest

from synth.source.cutting import blanked, global_reads, names_defined, needed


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


def test_what_follows_a_cut_stays_on_its_line():
    source = "@d\ndef f():\n    pass  # f\n'é'; a = (\n1); b = '\\\n'\nc = 1"
    f, _, a, _, c = ast.parse(source).body
    cut = blanked(source, [([f], ""), ([a], ""), ([c], "d = 2; ")])
    assert cut == "pass\n\n  # f\n'é'; (\n); b = '\\\n'\nd = 2; pass"


def test_what_is_needed_comes_nearest_first_and_once():
    body = ast.parse("a = b = 1\nc = 2\ndef g(): return a + b + f()\ndef f(c): return g()").body
    found = needed({"f"}, body, gives=names_defined, reads=global_reads)
    assert [statement.lineno for statement in found] == [4, 3, 1]
