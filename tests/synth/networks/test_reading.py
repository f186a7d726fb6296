import pytest

from synth import InputError
from synth.networks import Goal, read_network

FOUR = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))


@pytest.mark.parametrize(
    "text",
    [
        "[(0,1),(2,3),(0,2),(1,3),(1,2)]",
        "4 5\n0 1\n2 3\n0 2\n1 3\n1 2",
        "5 4\n1 2\n3 4\n1 3\n2 4\n2 3",
        "Sorting network for 4 inputs, 5 CEs, 3 layers:\n\n[(0,1),(2,3)]\n[(0,2),(1,3)]\n[(1,2)]",
        "[[[0, 1], [2, 3]], [[0, 2], [1, 3]], [[1, 2]]]",
        "[\n [\n  0,\n  1\n ],\n [2,\n3],[0,2],[1,3],[1,2]\n]",
        "NETWORK_4 = [(0, 1), (2, 3),  # layer 1\n (0, 2), (1, 3), (1, 2)]",
        "int net[5][2] = {{0,1},{2,3},{0,2},{1,3},{1,2}}; /* 5 of\n them */",
        "SWAP(0, 1); SWAP(2, 3); // 1\nSWAP(0, 2); SWAP(1, 3);\nSWAP(1, 2);",
        "CX2(p[0], p[1]); CX2(p[2], p[3]); CX2(p[0], p[2]); CX2(p[1], p[3]); CX2(p[1], p[2]);",
        "Layer 1: (0,1) (2,3)\nLayer 2: (0,2) (1,3)\nLayer 3: (1,2)",
        "Layer 1: 0:1 2:3\nLayer 2: 0:2 1:3\nLayer 3: 1:2",
        "1. (0,1) (2,3)\n2. (0,2) (1,3)\n3. (1,2)",
        "0:1,2:3\r\n0:2,1:3\r\n1:2\r\n",
        "0-1 2-3 0-2 1-3 1-2",
        "Réseau à 4 entrées\nlow;high\n0;1\n2;3\n;\n0;2\n1;3\n1;2\n",
        "Inputs: 4\nSize: 5\n0 1\n2 3\n0 2\n1 3\n1 2\n",
        '"0","1"\n"2","3"\n"0","2"\n"1","3"\n"1.0","2.0"',
        "array([[0 1]\n [2 3]\n [0 2]\n [1 3]\n [1 2]], dtype=int32)",
        "high,low\n1,0\n3,2\n2,0\n3,1\n2,1",
        "low,high,note\n0,1,first\n2,3,\n0,2,\n1,3,\n1,2,last",
        "[1:2][3:4][1:3][2:4][2:3]",
        "{'N':4,'L':5,'D':3,'nw':[(0,1),(2,3),(0,2),(1,3),(1,2)]}",
        '{"N": 4, "L": 5, "nw": [[0,1],[2,3],[0,2],[1,3],[1,2]]}',
        '{"comparators": [[0,1],[2,3],[0,2],[1,3],[1,2]], "depth": 3}',
    ],
)
def test_reads_pairs_however_they_are_written(text):
    network = read_network(text)
    assert (network.goal, network.comparators) == (Goal(4), FOUR)


def test_json_keeps_its_goal_inside_a_fence():
    text = 'Found today:\n```json\n{"select": [0], "comparators": [[0, 1], [0, 2.0]]}\n```'
    assert read_network(text).goal == Goal(3, select=(0,))


def test_keeps_the_direction_of_a_comparator():
    assert read_network("(1,0)").apply([1, 2]) == [2, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no comparators"),
        ("Only a title", "no comparators"),
        ('{"size": 3}', "no comparators"),
        ("(0,1)\n(1,2,3)\n(0,1,2)", "line 2"),
        ("0 1\n1 2 3", "line 2"),
        ("low,high\nNaN,1\n1,2", "line 2"),
        ("0 1\n1 two", "line 2"),
        ("(0,1)\n(1,x)", "line 2"),
        ("(0,1),(-1,2)", "line 1"),
        ("0,1\n-1,2", "line 2"),
        ("0,1\n1.5,2.5", "line 2"),
        ("(0,1),(2,2)", r"\(2, 2\) is not a comparator"),
        ("(0,32)", "2 to 32 inputs, not 33"),
        ("(0," + "9" * 5000 + ")", "limit is 32"),
        ("(0,1)" * 2001, "limit of 2,000"),
        ('{"inputs": 3, "comparators": [[0, 3]]}', "from 0 to 2"),
        ('{"comparators": [[0, 1, 2]]}', r"comparators\[0\]"),
        ('{"comparators": [[0, 1]', "truncated"),
    ],
    ids=lambda value: value[:20],
)
def test_names_what_is_wrong(text, cause):
    with pytest.raises(InputError, match=cause):
        read_network(text)


@pytest.mark.parametrize("row", ["#N/A,2", "1,#DIV/0!", "#REF!,#REF!"])
def test_a_spreadsheets_error_is_no_comment(row):
    with pytest.raises(InputError, match="line 3 holds a spreadsheet's error"):
        read_network(f"low,high\n0,1\n{row}\n0,1\n")


def test_a_small_first_comparator_is_not_taken_for_counts():
    assert read_network("1 2\n0 1").comparators == ((1, 2), (0, 1))
