import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path
from textwrap import indent

import pytest

import synth
from synth import Action, Grammar, InputError, learn_grammar
from synth.learning.writing import grammar_text

OLD = Path(__file__).parent / "runs" / "format-1"
LISTS = [[3, 4, 5, 6], [9, 1, 12, 2], [7, 8], [15, 10, 0], [21, 14, 6, 11], [2, 30, 5]]


def edit(file, change):
    data = json.loads(file.read_text())
    change(data)
    file.write_text(json.dumps(data))


@pytest.fixture
def solved():
    """Makes the folder of a task's run that found this body."""
    numbers = count()

    def make(body, parameters="a", signature="list -> list", grammar=None):
        run = Path(shutil.copytree(OLD / "task-passed", f"run{next(numbers)}"))
        source = f"def solve({parameters}):\n{indent(body, '    ')}\n"
        best = {"source": source, "facts": {"signature": signature}}
        edit(run / "result.json", lambda result: result["best"].update(best))
        stored = {"grammar": (grammar or Grammar.load("general")).as_data()}
        edit(run / "run.json", lambda plan: plan["target"]["settings"].update(stored))
        return run

    return make


@pytest.fixture
def slices(solved):
    return [solved("return a[1:3]"), solved("return a[2:5]"), solved("return a[1:5]")]


def codes(parts):
    return [part.code for part in parts]


def test_a_grammar_learned_from_real_runs_solves_a_new_task_in_its_first_round(synth_cli):
    def search(step, grammar="general", **options):
        task = synth.Task(examples=[(a, [x + step for x in a][::-1]) for a in LISTS], names=["x"])
        return synth.search(synth.TaskTarget(task, grammar=grammar), workers=1, **options)

    for step in 2, 4:
        assert search(step, evaluations=14_000, out=f"plus{step}").found
    assert synth_cli("grammar", "learn", "plus2", "plus4", "--out", "more.toml")[0] == 0
    assert synth_cli("grammar", "more.toml")[0] == 0
    source = search(3, "more.toml", evaluations=1000).source
    assert source.startswith("def solve(x):\n    return [")
    assert not search(3, evaluations=1000).found


def test_holes_are_where_the_uses_differ_and_take_the_integers_around(slices):
    [action] = learn_grammar(slices).actions
    assert (action.name, action.code, action.weight) == ("return_slice", "return a[K:M]", 3)
    assert action.holes == {"K": [1, 2, 3, 0, "*integers"], "M": [3, 4, 5, 6, 2, "*integers"]}
    assert action.doc == "Found in 3 of 3 programs; K was 1 or 2; M was 5 or 3."


def test_places_that_always_agree_share_a_hole_whatever_the_inputs_are_called(solved):
    runs = [solved("return a[2:] + a[:2]"), solved("return row[30:] + row[:30]", "row")]
    [action] = learn_grammar(runs).actions
    assert (action.code, action.holes) == ("return a[K:] + a[:K]", {"K": [2, 30, "*integers"]})


def test_a_block_whose_bodies_differ_stays_open_and_the_frame_is_left_out(solved):
    loop = "out = []\nfor i, x in enumerate(a):\n    if i % 2 == 0:\n        {}\nreturn out"
    runs = [solved(loop.format(body)) for body in ("out.append(x)", "out.insert(0, i)")]
    opened = "for i, x in enumerate(a):\n    if i % 2 == 0:\n        ..."
    assert codes(learn_grammar(runs).actions) == [opened]


def test_an_expression_has_typed_holes_for_its_variables_and_costs_less_than_its_parts(solved):
    runs = [
        solved("return max(a) - min(a) + 7", signature="list -> int"),
        solved("return [max(b[1:]) - min(b[1:])]", "a, b", "list, list -> list"),
        solved("output1 = max(a) - min(a)\nreturn output1, a", signature="list -> int, list"),
    ]
    learned = learn_grammar(runs)
    [spread] = learned.expressions
    assert (spread.code, spread.holes) == ("max(L) - min(L)", {"L": "list[int]"})
    assert spread.cost < 8
    assert not learned.actions


def test_strings_are_learned_and_stay_text_in_the_file(solved):
    marks = '\'"""\\\\\\x1b\'', "'é\\n'"
    runs = [solved(f"return s.split({mark})[0].upper()", "s", "str -> str") for mark in marks]
    learned = learn_grammar(runs)
    assert learned.actions[0].holes == {"S": [*marks, "*strings"]}
    Path("learned.toml").write_text(learned.text)
    assert Grammar.load("learned.toml") == learned.grammar


def test_nothing_is_learned_that_the_grammar_has_or_that_would_not_be_compiled(solved, slices):
    assert not learn_grammar(slices, extends=learn_grammar(slices).grammar).actions
    slow = [solved(f"return [int(bin(x)[{at}]) for x in a]") for at in (2, 3)]
    assert not learn_grammar(slow).actions
    # A task of integers would keep this as an action, and run it in the sandbox.
    ratios = [solved("return sum(a) / max(a)", signature="list -> float") for _ in range(2)]
    learned = learn_grammar(ratios)
    assert (learned.actions, codes(learned.expressions)) == ([], ["sum(L) / max(L)"])


def test_sorts_give_actions_with_their_guards_and_the_grammars_domains():
    runs = []
    for loop, row in ("forwards: j", "i, j"), ("backwards: k", "k + 1, k"):
        target = synth.SortTarget("standard")
        runs.append(synth.search(target, learner="random", evaluations=1, out=loop[:4]).run)
        rows = "forwards: i", loop, f"if: {row}", f"swap: {row}"
        best = {"table": target.programs.language.table(*rows).tolist(), "verdict": "passed"}
        edit(runs[-1] / "result.json", lambda result, best=best: result["best"].update(best))
    learned = learn_grammar(runs)
    [order] = learned.actions
    assert (
        order.code == "if 0 <= X < n and 0 <= Y < n and a[X] < a[Y]:\n    a[X], a[Y] = a[Y], a[X]"
    )
    assert (order.name, order.holes) == ("if_less_swap", {"X": "index", "Y": "index"})
    assert 'extends = "standard"' in learned.text


def test_runs_of_an_earlier_release_extend_todays_grammar(solved):
    old = [OLD / "task-passed", shutil.copytree(OLD / "task-passed", "copy")]
    assert learn_grammar(old).grammar.expressions == Grammar.load("general").expressions
    sorts = [OLD / "sort", shutil.copytree(OLD / "sort", "again")]
    assert 'extends = "classic"' in learn_grammar(sorts).text


def test_the_users_own_grammar_is_kept_and_a_mixture_is_asked_about(solved, slices):
    twice = Action("do twice", "r *= 2", doc="Line one.\nLine two.")
    own = Grammar.load("general").extend(twice, remove=["swap", "ten"], domains={"divisor": [7]})
    runs = [solved(f"return a[{at}:7]", grammar=own) for at in (1, 2)]
    learned = learn_grammar(runs)
    Path("learned.toml").write_text(learned.text)
    assert Grammar.load("learned.toml") == own.extend(*learned.actions, name="learned")
    with pytest.raises(InputError, match=r"different grammars .*--extends"):
        learn_grammar([*runs, *slices])
    assert learn_grammar([*runs, *slices], extends="general").actions[0].weight == 5


def test_any_text_survives_the_file():
    texts = "", "\n", 'a\n"""', "\\\n", "\r\n", "\x7f\x00\t", "é\U0001f600\u2028", "a.b c"
    actions = [
        Action(f"text {at}", text, doc=text, holes={text: [text, 1.5]})
        for at, text in enumerate(texts)
    ]
    grammar = Grammar(tuple(actions), name="any")
    Path("any.toml").write_text(grammar_text(grammar, ""))
    assert Grammar.load("any.toml") == grammar


def test_the_command_prints_or_writes_and_never_replaces(synth_cli, slices):
    status, out, err = synth_cli("grammar", "learn", *slices, OLD / "task", OLD / "robby")
    assert (status, out) == (0, learn_grammar(slices).text)
    assert "task: it found no program" in err
    assert "robby: its target, 'robby', is neither a task nor a sort" in err

    record = json.loads(synth_cli("grammar", "learn", *slices, "--json", "--out", "new.toml")[1])
    assert record["grammar"] == Path(record["out"]).read_text() == out
    assert record["actions"]["return_slice"]["code"] == "return a[K:M]"
    status, _, err = synth_cli("grammar", "learn", *slices[:2], "--out", "new.toml")
    assert (status, "new.toml exists" in err, Path("new.toml").read_text()) == (2, True, out)


def test_sketches_and_very_long_programs_are_skipped(solved, slices):
    long, sketched = solved("r += 1\n" * 300), solved("return a[1:3]")
    sketch = {"sketch": "def solve(a):\n    ..."}
    edit(sketched / "run.json", lambda plan: plan["target"]["settings"].update(sketch))
    learned = learn_grammar([long, sketched, *slices])
    assert (learned.runs, list(learned.skipped)) == (slices, [long, sketched])


def test_no_file_is_written_if_nothing_recurs(synth_cli, solved):
    runs = solved("return a[::-1]"), solved("return sorted(a)")
    status, out, err = synth_cli("grammar", "learn", *runs, "--out", "new.toml")
    assert (status, out, Path("new.toml").exists()) == (1, "", False)
    assert "Nothing that the grammar lacks recurs" in err


@pytest.mark.parametrize(
    ("others", "message"),
    [
        (["run0/", "./run0"], "at least 2 solved runs, not 1"),
        (["nowhere"], "nowhere is not a run folder"),
        ([OLD / "sort"], "is a run of a sort, and run0 of a task"),
        (["run1", "--extends", "standard"], "'standard' is not for tasks"),
        (["run1", "--extends", "sketch"], "'sketch' is not for tasks"),
        (["run1", "--limit", 0], "limit must be at least 1"),
        (["run1", "--out", "no/new.toml"], "there is no folder no"),
    ],
)
def test_mistakes_are_named(synth_cli, slices, others, message):
    status, out, err = synth_cli("grammar", "learn", slices[0], *others)
    assert (status, out, message in err) == (2, "", True)


@pytest.mark.parametrize(
    "damage",
    [
        {"source": "def solve(a:"},
        {"source": "x = 1"},
        {"source": f"def solve(a): return {'-' * 300}a"},
        {"source": "def solve(a, b): return a"},
        {"facts": {}},
        {"facts": {"signature": "set -> set"}},
    ],
)
def test_a_damaged_result_is_named(slices, damage):
    edit(slices[1] / "result.json", lambda result: result["best"].update(damage))
    with pytest.raises(InputError, match=r"run1/result\.json is damaged"):
        learn_grammar(slices)


@pytest.mark.parametrize(
    "body",
    [
        "open('ran', 'w')\nreturn a.__class__",
        "try:\n    r = yield a\nfinally:\n    del r",
        "def inner(b):\n    return b + missing\nreturn inner(f'{a!r:{a}}')",
        "match a:\n    case [x, *_]:\n        return {**x, 1: lambda: 2}",
        "return " + "-" * 60 + "a",
        "r += 1\n" * 8,
        "...\n...",
    ],
)
def test_any_program_gives_a_valid_grammar_and_is_never_run(solved, body):
    learned = learn_grammar([solved(body), solved(body)])
    actions = [Action("idle", "pass"), *learned.actions]
    synth.survey_grammar(replace(learned.grammar, actions=actions), samples=0)
    assert not Path("ran").exists()
