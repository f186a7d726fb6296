from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sandbox
import synth
from synth import Action, Grammar
from synth.grammar import Language
from synth.grammar.frame import SORT

THIRDS = Action("thirds", "gap = n\nwhile gap > 1:\n    gap //= 3\n    ...")


def render(*steps, extra=(), rows=8):
    language = Language(Grammar.load("standard").extend(*extra), SORT, rows=rows)
    return language.render(language.table(*steps))


def test_blocks_close_at_the_end_and_a_surplus_end_is_ignored():
    assert render("end", "forwards: i", "end", "end", "up_to: j, i - 1", "swap: j, k") == (
        "def sort(a):\n"
        "    n = len(a)\n"
        "    i = 0\n"
        "    k = 0\n"
        "    for i in range(n):\n"
        "        pass\n"
        "    for j in range(i - 1):\n"
        "        a[j], a[k] = a[k], a[j]\n"
        "    return a\n"
    )


def test_holes_are_filled_as_trees_and_not_as_text():
    twice = Action("twice", "i = 2 * X", holes={"X": "index"})
    assert "i = 2 * (j + 1)" in render("twice: j + 1", extra=[twice])


def test_a_private_name_belongs_to_each_use():
    source = render("thirds", "thirds", "thirds", extra=[THIRDS])
    assert all(f"while {name} > 1" in source for name in ("gap", "gap2", "gap3"))


@pytest.mark.parametrize(
    "binding",
    [
        "def own():\n    return X",
        "class own:\n    def __new__(cls):\n        return X",
        "from operator import neg as own\nown = (lambda f: lambda: f(-X))(own)",
        "import collections.abc\nown = collections.abc.Sized and (lambda: X)",
        "step = X\ndef own(step=step):\n    return step\nassert own(step=0) == 0",
        "match lambda: X:\n    case own:\n        pass",
    ],
)
def test_a_name_is_private_however_it_is_bound(binding):
    note = Action("note", f"{binding}\n...\na.append(own())", holes={"X": [1, 2]})
    with sandbox.Sandbox(workers=1) as box:
        result = box.run(render("note: 1", "note: 2", extra=[note]), call="sort", args=([],))
    assert result.value == [2, 1]


def test_a_bare_return_gives_the_result():
    assert "return a\n    return a" in render("done", extra=[Action("done", "if n < 2: return")])


def test_blocks_past_the_depth_cap_are_skipped():
    source = render(*["forwards: i"] * 30, "swap: i, j", rows=31)
    assert source.count("for ") == 16
    assert "a[i], a[j]" in source
    assert sandbox.check(source) is None


@pytest.mark.parametrize("name", ["classic", "standard", "primitive"])
def test_every_table_is_a_program_that_the_sandbox_accepts(name):
    language = Language(Grammar.load(name).extend(THIRDS), SORT, rows=40)

    @settings(max_examples=30)  # Each has up to 40 rows.
    @given(st.integers(0, 2**32))
    def check(seed):
        [table] = language.space.sample(1, np.random.default_rng(seed))
        source = language.render(table)
        assert sandbox.check(source) is None
        assert language.render(language.normalize(table[None])[0]) == source

    check()


def test_extends_and_remove(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "standard"\nremove = ["swap"]')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\n[actions.gaps]\ncode = "k = n"')
    grammar = Grammar.load(tmp_path / "mine.toml")
    codes = {action.name: action.code for action in grammar.actions}
    assert "swap" not in codes
    assert codes["gaps"] == "k = n"
    assert Grammar.from_data(grammar.as_data()) == grammar


def test_only_our_own_code_counts_as_builtin():
    standard = Grammar.load("standard")
    assert Grammar.from_data(standard.as_data()).is_builtin
    assert not standard.extend(THIRDS, name="standard").is_builtin
    assert not standard.extend(domains={"index": ["i", "len(a)"]}).is_builtin


def test_one_name_can_be_removed_without_a_list():
    standard = Grammar.load("standard")
    assert standard.extend(remove="swap") == standard.extend(remove=["swap"])


EXAMPLES = [([1, 2], 3), ([4], 4)]
GENERAL, TYPO = Grammar.load("general"), Action("typo", "i = = 1")


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda: Grammar().extend([THIRDS]), "each Action as an argument"),
        (lambda: synth.SortTarget("general"), "is for tasks"),
        (lambda: synth.SortTarget(replace(GENERAL, actions=[TYPO])), "'typo'.*does not parse"),
        (lambda: synth.TaskTarget(synth.Task(examples=EXAMPLES), grammar="standard"), "result `r`"),
        (lambda: synth.search(synth.Task(examples=EXAMPLES)), "TaskTarget"),
    ],
)
def test_the_wrong_kind_of_thing_is_named(slip, cause):
    with pytest.raises(synth.InputError, match=cause):
        slip()


def test_a_no_break_space_is_named(tmp_path):
    (tmp_path / "pasted.toml").write_text('extends\u00a0= "standard"', encoding="utf-8")
    with pytest.raises(synth.InputError, match="no-break spaces"):
        Grammar.load("pasted.toml")
