import ast
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.grammar import Action, Frame, Grammar, Language
from synth.grammar.language import parted
from synth.grammar.tidy import without_idle
from synth.source import syntax
from synth.support.errors import InputError

SKETCH = Grammar.load("sketch")

TWO_GAPS = '''\
"""A docstring, with an é."""
from math import sqrt
from typing import List

LIMIT = 10**2 + 1  # folded


def cost(x: float, scale: int = 2) -> float: ...


def solve(xs: List[float], k: int) -> tuple[float, int]:
    total = 0
    count = 0
    for i, x in enumerate(xs):
        if x > LIMIT:
            big = sqrt(x)
        ...  # mine
    return total, count


if __name__ == "__main__":
    print(solve([float(input())], 1), open("data.txt"))
'''


def parse(source):
    return Frame.parse(dedent(source), origin="my.py")


def filled(source, code, *, tidy=True):
    language = Language(Grammar([Action("idle", "pass")]), parse(source), rows=1)
    write = language.tidy_source if tidy else language.source
    return write(syntax.parse(dedent(code)).body)


def choices(language, action):
    holes = language.fragments[language.names.index(action)].holes
    return [[ast.unparse(choice) for choice in own] for own in holes.values()]


def test_a_gap_knows_what_is_surely_in_scope_and_its_types():
    frame = parse(TWO_GAPS)
    whole, line = frame.gaps
    assert (whole.function, whole.line, line.function, line.line) == ("cost", 8, "solve", 17)
    assert frame.constants == {"LIMIT": 101}
    assert frame.results == ("float", "int")
    own = {name: kind for name, kind in line.scope.items() if name not in frame.variables}
    # `total` starts as an integer, but only a float can be what is returned.
    assert own == {
        "xs": "list[float]",
        "k": "int",
        "total": "float",
        "count": "int",
        "i": "int",
        "x": "float",
    }
    assert "big" in line.reserved
    assert line.functions["cost"] == (("float", "int"), ("float",))


def test_the_text_keeps_its_comments_and_its_layout():
    source = filled(TWO_GAPS, "result = x\nresult *= math.pi\n...\ntotal += cost(x)")
    assert source == (
        TWO_GAPS.replace("from math", "import math\nfrom math")
        .replace("float: ...", "float: return x * math.pi")
        .replace("...  # mine", "# mine\n        total += cost(x)")
    )


def test_what_is_run_has_no_demo_and_the_same_lines():
    frame = parse(TWO_GAPS)
    assert "input" not in frame.runnable
    assert frame.runnable.splitlines()[1:18] == TWO_GAPS.splitlines()[1:18]


@pytest.mark.parametrize(
    ("written", "code", "expected"),
    [
        ("y = ...", "y = n\ny *= 3", "y = n * 3"),
        ("y: int = ...", "y += n", "y: int = n"),
        ("n = ...", "", ""),
        ("n = ...", "if n > 3:\n    n = 0", "if n > 3:\n        n = 0"),
        ("n += ...", "value = n\nvalue -= 1", "n += n - 1"),
        ("y = 2 * ...", "value = n + 1", "y = 2 * (n + 1)"),
        ("a[0] = ...", "i = a[1] + n\nvalue = max(value, i)", "a[0] = max(0, a[1] + n)"),
        ("k = 0; k += ...", "value = n", "k = 0; k += n"),
        ("a.append(...)", "value = n", "a.append(n)"),
        ("if ...: n = 1", "test = n < 2", "if n < 2: n = 1"),
        ("if n: ...", "a[0] = 1\nn = 2", "if n:\n        a[0] = 1\n        n = 2"),
        ("if n: ...", "", "if n:\n        pass"),
        ("n += 1; ...; n += 2", "n *= 2", "n += 1\n    n *= 2\n    n += 2"),
        ("...", "i = n + 1\nn = i * i", "i = n + 1\n    n = i * i"),
        ("...", "i = a.pop()\nn = a[0] + i", "i = a.pop()\n    n = a[0] + i"),
    ],
)
def test_dots_may_stand_for_lines_or_for_a_value(written, code, expected):
    around = "def solve(a: list[int], n: int) -> int:\n    {}\n    return n\n"
    assert filled(around.format(written), code) == around.format(expected).replace("    \n", "")


WITH_CLOSURE = """\
def solve(a: list[int], n: int) -> int:
    def bump() -> int:
        nonlocal n
        n += 1
        return n
    {}
    return n
"""


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("n = a.pop() + ...", "value = a[-1]"),
        ("a[-1] += ...", "value = a.pop()"),
        ("n = n > 9 and 1 + ...", "value = a.pop()"),
        ("n = bump() + ...", "value = n"),
        ("n = (n := 0) + ...", "value = n"),
        ("n = ... - ...", "i = n + 1\nvalue = i * i\n...\ni = n - 1\nvalue2 = i * i"),
        ("...", "i = n\na[0] = bump() + i"),
        ("...", "n = 1\nn += bump()"),
    ],
)
def test_a_value_is_not_moved_past_what_changes_it(written, code):
    def result(tidy):
        exec(filled(WITH_CLOSURE.format(written), code, tidy=tidy), namespace := {})
        return namespace["solve"](a := [3, 5, 9], 2), a

    assert result(tidy=True) == result(tidy=False)


def test_a_value_that_is_indexed_gets_brackets():
    source = "def solve(s: str) -> str:\n    return ...[::-1]\n"
    assert filled(source, "value = s + '!'") == source.replace("...", "(s + '!')")


def test_a_value_is_moved_past_a_function_that_changes_nothing():
    source = "def solve(n: int) -> int:\n    return n if n < 2 else solve(n - 1) + ...\n"
    assert filled(source, "value = solve(n - 2)") == source.replace("...", "solve(n - 2)")


def test_a_private_name_is_never_one_of_the_sketch():
    frame = parse("""
        def solve(x2: int) -> int:
            ...
            x = x2
            return x
    """)
    language = Language(Grammar([Action("loop", "for x in range(2):\n    ...")]), frame, rows=1)
    assert "for x3 in" in language.render(language.table("loop"))


@pytest.mark.parametrize(
    "body",
    [
        "def inner(e: int) -> int:\n        return e + 1\n    n = inner(n)",
        "def inner() -> int:\n        return tau\n    tau = 2\n    n = inner()",
        "n = sum(e for e in range(n))",
    ],
)
def test_a_variable_hides_a_name_from_math(body):
    frame = parse(
        f"from math import *\ndef solve(n: int) -> int:\n    {body}\n    ...\n    return n"
    )
    assert not any("math" in syntax.names(each.body) for each in frame.functions.values())


def test_a_variable_named_range_rules_out_the_loops_that_need_the_builtin():
    frame = parse("def solve(range: int) -> int: ...")
    assert "count" not in Language(SKETCH, frame, rows=1).names


def test_new_blocks_are_indented_as_the_sketch_is():
    source = "def solve(n: int) -> int:\n  {}\n  return n\n"
    assert filled(source.format("..."), "if n:\n    n = 1") == source.format("if n:\n    n = 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("s += n", "`s \\+ n`: can only concatenate str"),
        ("n //= 2; mid = n / 2; n = a[mid]", "an index must be an int, not a float"),
        ("a.push(n)", "no attribute 'push'"),
        ("for i in len(a): pass", "not iterable"),
        ("s[0] = s", "cannot be changed"),
        ("s = a[0].upper()", "a bare `list` holds integers"),
    ],
)
def test_a_type_error_in_the_written_part_is_refused(line, message):
    with pytest.raises(InputError, match=f"^my.py: line 3: type error in .*{message}"):
        parse(f"def solve(a: list, s: str, n: int) -> int:\n    ...\n    {line}\n    return n")


@pytest.mark.parametrize(
    "line",
    [
        "n = s == 0",
        "s = s.split(); s.append('x')",
        "mid = n / 2; mid = int(mid); n = a[mid]",
        "rows = [{'k': n}]; n = max(rows, key=len)['k']",
        "n = isinstance(n, str) and n.isdigit()",
        "try: n += s\n    except TypeError: pass",
        "least = float('inf')\n    for x in a: least = min(least, x)\n    n = a[least]",
        "for ratio, i in sorted([x / n, i] for i, x in enumerate(a)): n = a[i]",
        "settings = {'turns': 1, 'rate': 0.5}; n = a[settings['turns']]",
        "n = a[SETTINGS[0]]",
        "rest = 0\n    if rest := a[1:]: n = rest[0]",
        "n = int(abs(a)[0])",
    ],
)
def test_what_python_would_run_is_not_a_type_error(line):
    source = f"def solve(a: list[int], s: str, n: int) -> int:\n    ...\n    {line}\n    return n"
    assert len(parse(f"from numpy import abs\nSETTINGS = [3, 0.5]\n{source}").gaps) == 1


def test_a_zero_is_a_float_where_it_is_used_as_one():
    [gap] = parse("""
        def solve(forces: list[float], dt: float) -> float:
            place, speed, last, i = 0, 0, 0, 0
            while i < len(forces):
                ...
                place += speed * dt
            return place
    """).gaps
    assert [gap.scope[name] for name in ("place", "speed", "last", "i")] == [*["float"] * 3, "int"]


def test_dots_that_mean_something_in_python_are_left_alone():
    frame = parse("""
        import numpy
        def solve(n: int) -> int:
            numpy.zeros((2, 2))[..., 0] = n is ...
            total = max(n + ..., 2 * ...)
            return total
            ...
    """)
    assert [(gap.line, gap.value) for gap in frame.gaps] == [(5, "value"), (5, "value2"), (7, "")]
    assert frame.types["total"] == "int"


def test_tabs_a_byte_order_mark_and_windows_line_ends():
    source = "\ufeffdef solve(n: int) -> int:\r\n\tif n:\r\n\t\t...\r\n\treturn n"
    expected = (
        "def solve(n: int) -> int:\n\ti = 0\n\tif n:\n\t\tif n < i:\n\t\t\tn = 1\n\treturn n\n"
    )
    assert filled(source, "if n < i:\n    n = 1") == expected


def test_python_outside_the_typed_subset_is_still_a_sketch():
    frame = parse("""
        import heapq
        from collections import Counter

        class Stop(Exception): ...

        def solve(words: list[str], limit: int) -> int:
            counts, found = Counter(words), 0

            def visit(word: str) -> None:
                nonlocal found
                try:
                    size = len(word)
                    ...
                except Stop:
                    pass

            for word in heapq.nsmallest(limit, counts):
                visit(word)
            return found
    """)
    [gap] = frame.gaps
    assert gap.function == "solve.visit"
    assert {"words", "limit", "found", "word", "size"} <= gap.scope.keys()
    assert "counts" in gap.reserved
    assert "found" in gap.assignable
    assert "limit" not in gap.assignable


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def solve(n: int) -> int:\n    return (n\n", "line 2: SyntaxError"),
        ("def solve(n: int) -> int:\n    ...\n    break", "line 3: SyntaxError"),
        ("def solve(total: int):\n    ...\n    return totl", "line 3: .*`totl`.*mean `total`"),
        ("def solve(n: int):\n    ...\n    return math.isqrt(n)", "line 3: .*add `import math`"),
        ("def solve(a: List[int]) -> int: ...", "line 1: unknown name `List`"),
        ("def solve(n) -> int: ...", "line 1: the parameter `n` of `solve` needs a type"),
        ("def solve(n: dict) -> int: ...", "line 1: the parameter `n` of `solve` needs a type"),
        ("def f(n: int): ...\ndef solve(n: int) -> int: return f(n)", "line 1: `f` needs the type"),
        ("def solve(n: int) -> int:\n    return n", "it has no `...`"),
        ("def main(n: int) -> int: ...", "it defines no function `solve`; it has main"),
        ("...\ndef solve(n: int) -> int: ...", "line 1: `...` must stand inside a function"),
        ("K = ...\ndef solve(n: int) -> int: return K", "line 1: `...` must stand inside"),
        (
            "def solve(n: int) -> int:\n    while ...:\n        n -= 1\n    return n",
            "line 2: .*`while`",
        ),
        (
            "def solve(a: list[int]) -> int:\n    return sum(... for x in a)",
            "line 2: .*comprehension",
        ),
        (
            "def solve(s: str) -> int:\n    x = ...\n    return len(str(x))",
            "line 2: the type of `x`",
        ),
        (
            "def solve(n: int) -> int:\n    for i in range(n):\n        ...",
            "line 1: .*returns nothing",
        ),
        (
            "def f(n: int) -> int: ...\ndef solve(n: int):\n    return f(n, n)",
            "line 3: `f` takes 1 ",
        ),
        ("def solve(n: int) -> int: ...\ndef solve(n: int) -> int: ...", "line 2: .*defined twice"),
        (
            "import socket\ndef solve(n: int) -> int:\n    socket.x\n    ...",
            "line 3: the sandbox refuses",
        ),
        ("def solve(n: int) -> int:\n" + "    ...\n" * 30, "line 26: .*only 24"),
        ("def solve(n: int) -> int: ...\n" + "#" * 60_000, "50,000 characters"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_named_with_its_line(source, message):
    with pytest.raises(InputError, match=f"^my.py: .*{message}"):
        parse(source)


def test_a_constant_that_would_take_long_to_work_out_is_left_to_the_sandbox():
    frame = parse("""
        A = 9**9**9
        B = "x" * 10**10
        C = [1, 2]
        C.append(3)
        D, E = 1 / 4, [1, -2]
        def solve(n: int) -> int: ...
    """)
    assert frame.constants == {"D": 0.25, "E": [1, -2]}


def test_a_grammar_reaches_the_sketch_by_type_and_by_name():
    grammar = Grammar(
        [
            Action(
                "cell",
                "V = X",
                holes={"V": "float_outputs", "X": ["$float_list_names[$indices - 1]"]},
            ),
            Action("named", "count += X", holes={"X": ["big", "k", "x", "*int_literals"]}),
            Action("weigh", "V += CALL", holes={"V": "receivers"}, function="solve"),
            Action("private", "for big in range(2):\n    ..."),
        ]
    )
    language = Language(grammar, parse(TWO_GAPS), rows=4, constants={"mined": [77]})
    assert language.names == ["end", "private", "cell@2", "named@2", "weigh cost@2", "private@2"]
    assert choices(language, "cell@2") == [["total"], ["xs[i - 1]"]]
    assert choices(language, "named@2") == [["k", "0", "77"]]
    assert "total += cost(x, k)\n" in language.render(language.table("weigh cost@2: total, x, k"))
    assert "for big2 in" in language.render(language.table("private@2"))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (Action("typo", "cont += 1"), "'cont' may be read before"),
        (Action("types", "count += 'x'"), "type error"),
        (Action("where", "pass", function="solv"), "did you mean 'solve'"),
        (Action("domain", "count = X", holes={"X": "int_nams"}), "did you mean 'int_names'"),
    ],
)
def test_a_mistake_in_a_grammar_for_a_sketch_is_not_dropped_in_silence(action, message):
    with pytest.raises(InputError, match=message):
        Language(SKETCH.extend(action), parse(TWO_GAPS), rows=1)


@pytest.mark.parametrize(
    ("choice", "message"),
    [("$d{0} + $d{0}", "grows past"), ("*d{0}", "nested too deeply"), ("*d0", "made from itself")],
)
def test_domains_that_never_end_are_refused(choice, message):
    depth = 40 if "$" in choice else 2000
    domains = {f"d{at}": [choice.format(at + 1)] for at in range(depth)} | {f"d{depth}": [1]}
    grammar = Grammar([Action("set", "count = X", holes={"X": "d0"})], domains=domains)
    with pytest.raises(InputError, match=message):
        Language(grammar, parse(TWO_GAPS), rows=1)


def test_a_grammar_file_brings_its_sketch(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "sketch"\nsketch = "def solve(n: int) -> int: ..."')
    (tmp_path / "b.toml").write_text('extends = "a.toml"')
    grammar = Grammar.from_data(Grammar.load(tmp_path / "b.toml").as_data())
    assert grammar.sketch == "def solve(n: int) -> int: ..."
    assert not grammar.is_builtin


LOOP_FREE = Language(
    SKETCH.extend(remove="while_greater"),
    parse("""
        def solve(a: list[int], n: int) -> int:
            ...
            for x in a[:3]:
                n += ...
                if n > x: ...
            return ...
    """),
    rows=10,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_every_table_is_a_program_and_tidying_keeps_its_meaning(seed):
    language, rng = LOOP_FREE, np.random.default_rng(seed)
    table = rng.integers(-1000, 1000, language.space.shape, np.int32)
    table[rng.random(len(table)) < 0.3] = 0
    [normal] = language.normalize(table[None])
    assert (language.normalize(np.array([table, normal])) == normal).all()  # by the kernels
    gaps = language.gap_of[normal[:, 0]]
    assert (np.diff(gaps[gaps >= 0]) >= 0).all()
    statements = language.statements(table)
    assert len(parted(statements)) == 4

    def result(source):
        namespace = {"range": lambda stop: range(min(stop, 3))}
        exec(source.replace(" in a:", " in a[:3]:"), namespace)
        try:
            return namespace["solve"](a := [2, 0, 1, 3], 2), a
        except (ArithmeticError, IndexError):
            return None

    if (plain := result(language.source(statements))) is not None:
        assert result(language.tidy_source(statements)) == plain


def test_an_end_closes_the_latest_block_whichever_gap_that_is_in():
    rows = "if_less@3: n, 0", "if_less: n, 1", "add: n, 1", "end", "add@3: n, 2", "add: n, 3"
    first, _, third, _ = map(syntax.unparse, parted(LOOP_FREE.statements(LOOP_FREE.table(*rows))))
    assert (first, third) == ("if n < 1:\n    n += 1\nn += 3", "if n < 0:\n    n += 2")


def test_a_docstring_may_stand_above_an_import_from_the_future():
    top = '"""Mine."""\nfrom __future__ import annotations\n'
    assert parse(f"{top}def solve(x: int) -> int: ...").runnable.startswith(top)


def test_a_variable_that_is_returned_has_the_type_of_the_result():
    [gap] = parse("""
        from statistics import mean
        def solve(a: list[int]) -> float:
            score = mean(a)
            ...
            return score
    """).gaps
    assert (gap.scope["score"], "score" in gap.assignable) == ("float", True)


def test_gaps_that_are_never_reached_are_a_mistake():
    with pytest.raises(InputError, match="line 1: `solve` never calls `helper`"):
        parse("def helper(n: int) -> int: ...\ndef solve(n: int) -> int: return n")


def test_a_gap_may_share_a_line_with_its_case():
    source = "def solve(n: int) -> int:\n    match n:\n        case 3: ...\n    return n\n"
    assert "case 3:\n            n += 1\n    return n" in filled(source, "n += 1")


def test_a_swap_of_a_cell_with_itself_is_tidied_away():
    kept = "a[i], a[j] = a[j], a[i]\na[b.pop()] = a[b.pop()]"
    statements = syntax.parse(f"a[j], a[j] = a[j], a[j]\n{kept}").body
    assert syntax.unparse(without_idle(statements)) == kept
