"""Policies and alphabets in each form that they come in."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from robby import Alphabet, Policy, World, decode, encode, load_policy, render
from robby.published import PUBLISHED
from robby.rules import rules_of
from robby.sandboxed import agrees
from robby.world import CAN, SENSES, SITUATIONS
from synth import InputError

GENES = encode(PUBLISHED["G"], "mitchell")
NUMBERS = [int(gene) for gene in GENES]
WRAPPED = textwrap.fill(GENES, 60)
PASTED = {
    "bare": GENES,
    "quoted": f'"{GENES}"',
    "curly quotes": f"“{GENES}”",
    "wrapped": WRAPPED,
    "windows": "\ufeff" + WRAPPED.replace("\n", "\r\n\r\n"),
    "spaced": " ".join(GENES),
    "column": "\n".join(GENES),
    "semicolons": ";".join(GENES),
    "list": str(NUMBERS),
    "tuple": f"g2 = {tuple(NUMBERS)}  # 483 points",
    "strings": json.dumps(list(GENES)),
    "joined": "G = (\n" + " +\n".join(f"'{line}'" for line in WRAPPED.split()) + ")",
    "numpy": str(np.array(NUMBERS)),
    "numpy repr": repr(np.array(NUMBERS, np.int8)),
    "numpy floats": repr(np.array(NUMBERS, float)),
    "numpy rows": str(np.array(NUMBERS).reshape(9, 27)),
    "numpy scalars": str(list(np.array(NUMBERS))),
    "c": "/* 243 genes */ const uint8_t g[243] = {" + ", ".join(GENES) + "};",
    "label": f"G: {GENES}",
    "numbered label": f"Generation 1000 (483.0): {WRAPPED}",
    "label without a colon": f"G (mitchell) {GENES}",
    "title": f"Stratégie of generation 400\n\n{WRAPPED}\nscore 483\n",
    "json": json.dumps({"score": 483, "genes": GENES}),
}


@pytest.mark.parametrize("form", PASTED)
def test_pasted_genes(form):
    Path("genes.txt").write_bytes(PASTED[form].encode())
    for policy in PASTED[form], "genes.txt":
        assert encode(load_policy(policy, encoding="mitchell"), "mitchell") == GENES


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (GENES[1:], "mitchell", "has 243 genes, but this has 242"),
        (GENES[1:], None, "has 243 genes, but this has 242"),
        (f"G1: {GENES[1:]}", "kuo", "this has 242"),
        ("7" + GENES[1:], "kuo", "gene 1 is '7'"),
        (GENES, "netlogo", "uses ↑→↓←"),
        (GENES, "mitchel", "did you mean 'mitchell'"),
        (f"A: {GENES}\nB: {GENES}", "kuo", "holds 2 policies"),
        ("polcy.txt", None, "is not a file"),
    ],
)
def test_bad_genes(text, encoding, message):
    with pytest.raises(InputError, match=message):
        load_policy(text, encoding=encoding)


def test_bare_digits_show_each_encodings_score():
    with pytest.raises(InputError, match="need an --encoding") as refusal:
        load_policy(GENES, start="corner")
    scores = dict(re.findall(r"--encoding (\w+) +(\S+) ±", str(refusal.value)))
    assert float(scores["mitchell"]) == pytest.approx(483, abs=3)
    assert float(scores["kuo"]) < 0


@pytest.mark.parametrize(
    ("encoding", "place", "gene"),
    # A can to the north, walls to the south and west, and Robby goes east.
    [("mitchell", "12020", "2"), ("kuo", "21001", "1"), ("netlogo", "10220", "→")],
)
def test_each_encoding_by_example(encoding, place, gene):
    policy = load_policy(
        "def act(*seen):\n"
        "    return 'east' if seen == ('can', 'empty', 'wall', 'wall', 'empty') else 'stay'"
    )
    stay = "x" if encoding == "netlogo" else "4"
    assert encode(policy, encoding) == (stay * int(place, 3) + gene).ljust(243, stay)


@pytest.mark.parametrize("encoding", ["mitchell", "kuo", "netlogo"])
def test_encodings_convert_both_ways(g, encoding):
    assert encode(decode(encode(g, encoding), encoding), "mitchell") == GENES


@pytest.mark.parametrize(
    "description",
    [
        "N E S W here; wall empty can; N E S W stay random pick_up",
        "sides: North, East, South, West, Current / cells=wall,empty,can / "
        "action digits: move north, move-east, south, west, stay put, random, pick up",
        "up right down left centre\n2=can, 1=empty, 0=wall\n6: pick 0 N 1 E 2 S 3 W stay random;",
        "NESWC; WEC; MoveNorth MoveEast MoveSouth MoveWest StayPut RandomMove PickUpCan",
        "above right below left here; Wall Nothing Can; go north, go east, go south, go west, "
        "4 = do nothing, 5 = random move, 6 = pickup can",
        "n e s w c; wall empty can; move north move east move south move west stay random pick",
        "N E S W C; cells: Empty = 1, Can = 2, Wall = 0; pick up:6 N:0 E:1 S:2 W:3 stay:4 random:5",
    ],
)
def test_a_described_encoding_is_the_one_that_it_describes(g, description):
    assert encode(g, description) == encode(g, "kuo")
    assert encode(load_policy(encode(g, "kuo"), encoding=description), "mitchell") == GENES


def test_a_described_encoding_may_count_from_one_and_put_its_first_side_last(g):
    description = "here W E S N; empty can wall; 1=N S E W stay pick_up random"
    backwards = np.array(NUMBERS).reshape([3] * 5).T.ravel() + 1
    assert encode(g, description) == "".join(map(str, backwards))
    with pytest.raises(InputError, match=r"need an --encoding\.\nTo describe your own"):
        load_policy(encode(g, description))
    with pytest.raises(InputError, match="count the actions from 1"):
        load_policy(encode(g, description), encoding=description.replace("1=", ""))


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("N S E W here", "has 3 parts, with semicolons between them, but this has 1"),
        ("N S E W; empty can wall; N S E W stay pick random", "sides lack here"),
        ("N S E E here; empty can wall; N S E W stay pick random", "the side east twice"),
        ("N S E W here; empty cann wall; N S E W stay pick random", "did you mean 'can'"),
        ("N S E W here; 0 1 2; N S E W stay pick random", "unknown cell '0'"),
        ("N S E W here; empty can wall; 5=N S E W stay pick random", "single digit of its own"),
        ("N S E W here; empty can wall; N 0=S E W stay pick random", "single digit of its own"),
    ],
)
def test_a_mistake_in_a_described_encoding_is_named(description, message):
    Path("genes.txt").write_text(GENES)
    with pytest.raises(InputError, match=message) as refusal:
        load_policy("genes.txt", encoding=description)
    assert "genes.txt" not in str(refusal.value)


def test_netlogo_as_it_prints_and_as_it_stores(g):
    symbols = encode(g, "netlogo")
    words = "move-north move-east move-south move-west move-random stay-put pick-up-can"
    names = json.dumps([words.split()["↑→↓←+x●".index(symbol)] for symbol in symbols])
    for text in f"generation 9:\n  best strategy: [{' '.join(symbols)}]", names, symbols:
        assert encode(load_policy(text), "mitchell") == GENES


SETTINGS = [
    {},
    {"memory": 3},
    {"world": World(width=1, height=2, start="corner", density=0.25)},
    {
        "alphabet": Alphabet().extend(remove=["stay"], Hüpf="pick up, North-East | west"),
        "memory": 2,
    },
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_json_and_python_say_everything(random_policy, settings):
    policy = random_policy(**settings)
    assert agrees(render(policy), policy)
    from_json, from_python = load_policy(policy.to_json()), load_policy(render(policy))
    assert (from_json.table == policy.table).all()
    for loaded in from_json, from_python:
        assert (loaded.world, loaded.alphabet) == (policy.world, policy.alphabet)
        assert loaded.score(worlds=500).score == policy.score(worlds=500).score


def test_the_order_of_a_policy_files_keys_means_nothing(g):
    loaded = load_policy(json.dumps(json.loads(g.to_json()), sort_keys=True))
    assert encode(loaded, "mitchell") == encode(load_policy(g.to_json()), "mitchell")


def test_one_wrong_situation_is_a_disagreement(g):
    table = g.table
    table[-1, 0] = (table[-1, 0] + 1) % 7
    assert not agrees(render(g), Policy.from_table(table, g.alphabet, g.world))


def test_rules_are_few():
    assert len(rules_of(PUBLISHED["kuo"])) <= 10
    assert len(rules_of(PUBLISHED["G"])) < 50


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("policy-1", "policy-2", "not a policy file"),
        ('"width"', '"widht"', "did you mean 'width'"),
        ('"width": 10', '"width": "ten"', "width"),
        ('"empty empty empty empty empty"', '"nothing"', "no action for 'empty empty"),
        ('empty": "east"', 'empty": "eats"', "did you mean 'east'"),
        ('empty": "east"', 'empty": "east 1"', "next state '1'"),
        ("north south east west here", "north east south west here", "`situation` must be"),
    ],
)
def test_a_damaged_policy_file(g, old, new, message):
    with pytest.raises(InputError, match=message):
        load_policy(g.to_json().replace(old, new))


def test_an_act_written_by_hand():
    source = """
ACTIONS = ["North", "EAST", "down", "move west"]
def act(north, east, south, west, here):
    print("thinking")
    around = [north, east, south, west]
    if here == "can":
        return "Pick up"
    if "can" in around:
        return ACTIONS[around.index("can")]
    return ACTIONS[around.index("wall") - 2] if "wall" in around else "random"
"""
    assert (load_policy(source).table == PUBLISHED["kuo"].table).all()


def test_an_act_may_name_its_states():
    source = """
def act(north, east, south, west, here, memory):
    return ("east", "back") if memory == 0 else ("west", 0)
"""
    assert load_policy(source).choices[:, 0].tolist() == [[2, 1], [3, 0]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def play(): pass", "must define act"),
        ("import requests\ndef act(*seen): pass", "rejected: line 1"),
        ("def act(*seen):\n    return 1 / 0", "line 2: ZeroDivisionError"),
        ("def act(*seen): return 3", "gave 3: it must give an action's name"),
        ("def act(*seen): return 'nroth'", "did you mean 'north'"),
        ("import random\ndef act(*seen): return random.choice(['east', 'west'])", "answer alike"),
        ("n = []\ndef act(*s):\n n.append(0)\n return ['east', 'west'][len(n) % 2]", "alike"),
        ("def act(n, e, s, w, h, memory): return 'east', memory + 1", "more than 32 states"),
        ("WORLD = {'width': 10**9}\ndef act(*seen): return 'east'", "width"),
    ],
)
def test_a_bad_act(source, message):
    with pytest.raises(InputError, match=message):
        load_policy(source)


def test_an_alphabet_file():
    Path("more.toml").write_text('remove = ["stay"]\n[actions]\ngrab_east = "pick up, east"\n')
    alphabet = Alphabet.read(Path("more.toml"))
    assert alphabet == Alphabet().extend(remove=["stay"], grab_east="pick_up,east")
    assert alphabet.names == ("north", "south", "east", "west", "pick_up", "random", "grab_east")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[actions]\nhop = "east, eats"', "action 'hop': unknown move 'eats'; did you mean 'east'"),
        ('[actions]\n"a\\"b" = "east"', "name the action"),
        ('[action]\nhop = "east"', "unknown field `action`"),
        ('remove = ["stya"]', "did you mean 'stay'"),
        (f'[actions]\nrun = "{"east," * 8}east"', "9 moves; the limit is 8"),
        (f'[actions]\nroll = "{"east|" * 30}east"', "124 faces"),
        ("[actions", "line 1|end of document"),
    ],
)
def test_a_bad_alphabet_file(text, message):
    Path("more.toml").write_text(text)
    with pytest.raises(InputError, match=f"more.toml.*: .*({message})"):
        Alphabet.read(Path("more.toml"))


@pytest.mark.parametrize(
    ("head", "cell"),
    [
        ("def act(north, south, east, west, here):", "east"),
        ("def act(current, N, S, E, W):", "E"),
        ("def act(up, down, left, right, under):", "right"),
        ("def act(above, below, left, right, here):", "right"),
        ("def act(north_cell, south_cell, cellEast, cellWest, own_cell):", "cellEast"),
        ("def act(a, b, c, d, e):", "b"),
    ],
)
def test_parameters_that_name_the_sides_may_come_in_any_order(head, cell):
    policy = load_policy(f"{head} return 'MoveEast' if {cell} == 'can' else 'StayPut'")
    can_to_the_east = SITUATIONS[policy.world.situations, SENSES.index("east")] == CAN
    actions = np.array(policy.alphabet.names)[policy.table[:, 0]]
    assert np.array_equal(actions, np.where(can_to_the_east, "east", "stay"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def act(memory, north, east, south, west, here): return 'stay', 0", "memory last"),
        ("def act(north, south, x, y, z): return 'stay'", "which cell is which"),
        ("def act(left, right, x, y, z): return 'stay'", "which cell is which"),
        ("Def act(north, east, south, west, here): return 'stay'", "SyntaxError"),
    ],
)
def test_a_doubtful_act_is_refused(text, cause):
    Path("act.py").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_policy("act.py")


def test_a_function_is_no_policy():
    with pytest.raises(InputError, match="not a function"):
        load_policy(lambda *cells: "stay")
