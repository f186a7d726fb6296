import json
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

import synth
from synth import Action, Cores, Grammar, InputError, Task, TaskTarget, Turn
from synth.grammar import Language
from synth.targets.programs import Programs
from synth.targets.task import Signature, fit, naming

GENERAL = Grammar.load("general")


def word(rng):
    return "".join(rng.choices("abcé1 ", k=rng.randint(0, 8)))


def floats(rng):
    return [rng.uniform(-9, 9) for _ in range(rng.randint(1, 6))]


def integers(rng):
    return [rng.randint(-20, 20) for _ in range(rng.randint(1, 6))]


def pairs(function, draw, count=60, seed=0):
    rng = Random(seed)
    return [(value, function(value)) for value in (draw(rng) for _ in range(count))]


def outputs(source, inputs):
    exec(source, namespace := {})  # Built-in actions only.
    return list(map(namespace["solve"], inputs))


def concluded(task, *rows):
    turn = Turn(0, np.random.default_rng(0), Cores(1))
    with closing(TaskTarget(task)) as target:
        return target.conclude(target.verify(target.language.table(*rows), turn), turn)


@pytest.mark.parametrize(
    ("function", "draw"),
    [
        (lambda s: "".join(c + c for c in s), word),
        (lambda a: sum(a) / len(a), floats),
        (lambda a: [x != 0 for x in a], integers),
        (lambda a: (a[::-1], sum(a), sum(a) + len(a)), integers),
    ],
    ids=["text", "floats", "Booleans", "several outputs"],
)
def test_what_it_finds_is_right_on_inputs_that_it_never_saw(function, draw):
    task = Task(examples=pairs(function, draw, count=200))
    outcome = synth.search(TaskTarget(task), evaluations=2_000_000, workers=1)
    assert outcome.verdict == "passed"
    inputs, wanted = zip(*pairs(function, draw, seed=1), strict=True)
    got = outputs(outcome.source, inputs)
    assert all(map(task.types.is_output, got))
    assert task.equality.holds(got, list(wanted))


def test_several_outputs_resume_to_the_same_result_under_their_names(synth_cli):
    rows = pairs(lambda a: (sum(a), len(a)), integers, count=200)
    lines = (f'"{a}",{total},{count}\n' for a, (total, count) in rows)
    Path("a.csv").write_text("Daily Sales,output1,output2\n" + "".join(lines))
    whole = json.loads(synth_cli("run", "a.csv", "--evaluations", 10**6, "--json")[1])
    assert (whole["verdict"], whole["signature"]) == ("passed", "list -> int, int")
    assert "def solve(daily_sales):" in whole["source"]
    assert synth_cli("run", "a.csv", "--evaluations", 3000, "--out", "run")[0] == 1
    resumed = json.loads(synth_cli("resume", "run", "--evaluations", 10**6, "--json")[1])
    assert (resumed["source"], resumed["evaluations"]) == (whole["source"], whole["evaluations"])


def test_an_output_that_cannot_be_found_does_not_hold_up_the_others():
    task = Task(examples=pairs(lambda a: (Random(str(a)).randrange(10**9), sum(a)), integers))
    outcome = synth.search(TaskTarget(task), evaluations=60_000, workers=1)
    assert outcome.verdict == "unverified"
    assert outcome.best.summary.endswith("the outputs found are 2")
    assert outputs(outcome.source, [[30, 12]])[0][1] == 42


def test_a_reference_may_give_several_outputs(monkeypatch):
    monkeypatch.setattr("synth.targets.task.task.DRAWN_EXAMPLES", 20)
    task = Task(lambda s: (s.upper(), len(s)), st.text("ab", max_size=5))
    second = task.of_output(1, given=[0])
    assert str(second.signature) == "str, str -> int"
    assert all(e.arguments[0].upper() == e.arguments[1] for e in second.examples)
    assert all(e.output == len(e.arguments[0]) for e in second.examples)


def test_outputs_that_were_rounded_are_matched_by_rounding():
    rows = "each", "add: r, x", "end", "true_divide: r, n"
    rounded = Task(examples=pairs(lambda a: round(sum(a) / len(a), 2), floats))
    assert "return round(r / n, 2)" in concluded(rounded, *rows).source
    exact = Task(examples=pairs(lambda a: sum(a) / len(a), floats))
    assert concluded(exact, *rows).source.endswith("return r / n\n")
    assert not exact.accepts(exact.examples[0], exact.examples[0].output + 0.001)
    assert not rounded.accepts(rounded.examples[0], rounded.examples[0].output + 0.006)


def test_text_reads_as_a_person_would_write_it():
    task = Task(examples=pairs(lambda s: s[::-1], word), names=["text"])
    assert concluded(task, "characters: s", "prepend_text: text, ch").source == (
        "def solve(text):\n    text2 = ''\n    for ch in text:\n        text2 = ch + text2\n"
        "    return text2\n"
    )


def test_any_heading_becomes_a_name_that_hides_nothing():
    wanted = ["unit price ($)", "class", "2nd", "", "k", "x): import os #", "len", "solve"]
    names = naming.identifiers(wanted, "abkmpquv")
    assert names == ["unit_price", "class_", "k", "m", "k2", "x_import_os", "len", "solve2"]
    source = "def solve(a, k):\n    return [len(a) + k + e for e in a]\n"
    assert naming.with_parameters(source, ["len", "e"]) == (
        "def solve(len_, e):\n    return [len(len_) + e + e2 for e2 in len_]\n"
    )


def test_an_action_is_dropped_if_it_suits_other_types_and_named_if_it_suits_none():
    def names(action, signature):
        return Language(*fit(GENERAL.extend(action), Signature.parse(signature)), rows=1).names

    shout = Action("shout", "return s.upper()")
    assert "shout" in names(shout, "str -> str")
    assert "shout" not in names(shout, "str -> int")
    label = Action("label", "return X", holes={"X": "labels"})
    assert "label" not in names(label, "str -> int")
    with pytest.raises(InputError, match="action 'wrong'"):
        names(Action("wrong", "r += s"), "str -> int")


@pytest.mark.parametrize(
    ("inputs", "result"),
    [
        ("bool, list[bool], int, str", "str"),
        ("list[str], list", "list[str]"),
        ("list[float], list, float, int", "int"),
        ("str, float", "list[float]"),
        ("list[float], list[bool]", "list[bool]"),
    ],
)
def test_the_grammar_is_compiled_whatever_the_types(inputs, result):
    signature = Signature.parse(f"{inputs} -> {result}")
    fitted = fit(GENERAL, signature, constants={"separators": " ", "thresholds": [0.5]})
    assert not Programs(*fitted, rows=1).evaluator.slow


def test_a_choice_may_stand_for_a_whole_domain():
    def choices(*own):
        grammar = Grammar([Action("add", "text += X", holes={"X": own})])
        fitted, _ = fit(grammar, Signature.parse("int -> str"), constants={"strings": ["-", "'"]})
        return fitted.actions[0].holes["X"]

    assert choices("'-'", "*strings", "s") == ["'-'", '"\'"']
    with pytest.raises(InputError, match=r"action 'add'.*did you mean 'strings'"):
        choices("*stirngs")


def test_an_integer_action_keeps_its_own_names_that_text_tasks_have_too():
    code = "s = 0\nfor f in a:\n    text = f * 2\n    s += text\nr = s"
    grammar = GENERAL.extend(Action("doubled", code))
    assert "doubled" in [action.name for action in synth.survey_grammar(grammar).actions]
    assert (
        "doubled" not in Language(*fit(grammar, Signature.parse("list, str -> int")), rows=1).names
    )


def test_text_that_only_fits_comes_with_an_input_that_would_settle_it():
    task = Task(examples=[(s, s[0]) for s in ["aba", "cdc", "efge"]], names=["name"])
    found = concluded(task, "words: s.split()", "set_text: text, word[0]")
    rival = found.facts["rival"]
    assert (found.verdict, rival["source"].startswith("def solve(name):")) == ("fits", True)
    sources = found.source, rival["source"]
    assert [outputs(each, rival["input"])[0] for each in sources] == rival["outputs"]
    assert len(set(rival["outputs"])) == 2


def test_several_outputs_that_only_fit_have_a_whole_rival():
    task = Task(examples=[([1, 2, 4], (3, 4)), ([5], (1, 5)), ([3, 6], (2, 6))])
    best = synth.search(TaskTarget(task), evaluations=80_000, workers=1).best
    rival = best.facts["rival"]
    assert best.verdict == "fits"
    assert outputs(rival["source"], [[1, 2, 4], [5]]) == [(3, 4), (1, 5)]
    given = [list(outputs(each, rival["input"])[0]) for each in (best.source, rival["source"])]
    assert given == [list(each) for each in rival["outputs"]]
    assert given[0] != given[1]


def test_each_output_is_enumerated_and_one_that_follows_from_another_is_not_its_own_rival():
    task = Task(examples=pairs(lambda a: (sorted(a), max(a)), integers, count=30))
    outcome = synth.search(TaskTarget(task), evaluations=500_000, workers=1)
    assert (outcome.verdict, "sorted(a)" in outcome.source) == ("passed", True)
