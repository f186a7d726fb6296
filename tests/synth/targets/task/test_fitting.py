import ast
from pathlib import Path

import numpy as np
import pytest

from synth import Action, Grammar, InputError, survey_grammar
from synth.evaluator import OK, Cases
from synth.grammar import Language
from synth.targets.programs import Programs
from synth.targets.task import WIDEST, Signature, fit
from synth.targets.task.phrasing import phrase

GENERAL = Grammar.load("general")


def names(grammar, signature):
    return [action.name for action in fit(grammar, Signature.parse(signature))[0].actions]


def test_every_action_suits_some_task():
    signatures = (
        WIDEST,
        *map(Signature.parse, ["list[float], str -> float", "str -> list[str]", "list -> int"]),
    )
    kept = {name for each in signatures for name in Language(*fit(GENERAL, each), rows=1).names}
    assert kept == {"end", *(action.name for action in GENERAL.actions)}


def test_what_a_task_lacks_is_dropped():
    assert {"each", "append", "read"}.isdisjoint(names(GENERAL, "int -> int"))
    assert {"count", "search", "if_shared"}.isdisjoint(names(GENERAL, "list -> list"))
    fitted, _ = fit(GENERAL, Signature.parse("list -> int"), constants={"integers": [1, 99]})
    assert "b[i]" not in fitted.domains["value"]
    assert [fitted.domains["value"].count(number) for number in (1, 99)] == [1, 1]


def test_a_users_action_is_fitted_too_but_a_typo_is_named():
    own = Grammar([Action("bump", "k += 1"), Action("own", "k = 2\nr *= k")])
    assert names(own, "list -> int") == ["own"]
    with pytest.raises(InputError, match="no action of the grammar"):
        names(own.extend(remove=["own"]), "list -> int")
    with pytest.raises(InputError, match="did you mean 'out'"):
        Language(*fit(Grammar([Action("typo", "outt.append(1)")])), rows=1)


@pytest.mark.parametrize(
    "text",
    [
        '[actions.xor]\nholes = { V = "variable", X = "value" }\ncode = "V ^= X"',
        '[actions.keep]\ncode = "out.append(x)"',
        '[expressions]\nflip = { code = "X ^ 1", holes = { X = "int" } }',
    ],
)
def test_a_grammar_that_forgets_to_extend_general_is_told_so(synth_cli, text):
    Path("mine.toml").write_text(text)
    Path("a.csv").write_text("in,out\n1,0\n2,3\n")
    for command in ["grammar", "mine.toml"], ["run", "a.csv", "--grammar", "mine.toml"]:
        status, _, err = synth_cli(*command)
        assert (status, 'extends = "general"' in err) == (2, True)


def test_but_not_one_whose_mistake_that_would_not_mend(synth_cli):
    Path("mine.toml").write_text('[actions.typo]\ncode = "aa.reverse()"')
    status, _, err = synth_cli("grammar", "mine.toml")
    assert (status, "general" in err) == (2, False)


def test_a_grammar_need_only_suit_the_signature_that_is_given():
    survey = survey_grammar(Grammar([Action("xor", "r ^= k")]), signature="int -> int")
    assert [action.name for action in survey.actions] == ["xor"]


def test_a_bad_signature():
    with pytest.raises(InputError, match="is written like"):
        Signature.parse("dict -> int")


@pytest.mark.parametrize(
    ("signature", "inputs"),
    [
        ("list, int -> list", [([3, -1, 4, 4], 2), ([], 0), ([7], -3)]),
        ("list, list -> bool", [([3, -1, 4], [4, -1, 3]), ([], [1])]),
        ("list -> int", [([2, 0, -5, 2],), ([],)]),
        ("int, int -> int", [(12, 8), (0, -4)]),
    ],
)
def test_programs_are_compiled_and_mean_the_same_once_phrased(signature, inputs):
    programs = Programs(*fit(GENERAL, Signature.parse(signature)), rows=4)
    language, evaluator = programs.language, programs.evaluator
    assert not evaluator.slow
    tables = language.space.sample(80, np.random.default_rng(0))
    cases = Cases(language.frame, inputs, steps=2000, room=100)
    runs = evaluator.run(tables, cases)
    finished = np.flatnonzero((runs.status == OK).all(axis=1))
    assert len(finished) > 20
    for program in finished:
        namespace = {}
        exec(phrase(language, language.statements(tables[program])), namespace)  # Built-in actions.
        for case, arguments in enumerate(inputs):
            given, expected = repr(arguments), evaluator.result(runs, cases, program, case)
            wanted = bool(expected) if "bool" in signature else expected
            assert repr(namespace["solve"](*arguments)) == repr(wanted)
            assert repr(arguments) == given


@pytest.mark.parametrize(
    ("signature", "steps", "plain"),
    [
        (
            "list -> bool",
            "r += 1\nfor i in range(n):\n x = a[i]\n if x < 0:\n  return False",
            "for x in a:\n  if x < 0:\n   return False\n return True",
        ),
        (
            "list -> int",
            "r -= 1\nfor i in range(n):\n x = a[i]\n if x:\n  return i",
            "for i, x in enumerate(a):\n  if x:\n   return i\n return -1",
        ),
        (
            "list -> list",
            "if n > t:\n for element in a:\n  out.append(element)",
            "n = len(a)\n out = []\n if n > 0:\n  out.extend(a)\n return out",
        ),
        ("int -> int", "r = k\nr += 1\nr //= 7", "return (k + 1) // 7"),
        ("str -> str", "text += s\ntext = text.upper()", "return s.upper()"),
        ("int -> int", "r = k + 1\nr *= r", "r = k + 1\n return r * r"),
        (
            "str -> str",
            "for i, ch in enumerate(s):\n text += ch\ntext += s",
            "text = ''\n for ch in s:\n  text += ch\n return text + s",
        ),
    ],
)
def test_phrasing(signature, steps, plain):
    language = Language(*fit(GENERAL, Signature.parse(signature)), rows=1)
    phrased = phrase(language, ast.parse(steps).body)
    [parameter] = language.frame.parameters
    assert phrased == ast.unparse(ast.parse(f"def solve({parameter}):\n {plain}")) + "\n"
