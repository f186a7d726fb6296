from pathlib import Path

import numpy as np
import pytest

from synth import InputError
from synth.spec.inputs import Parameters

PACKING = Parameters({"capacity": "int", "item_sizes": "list[float]"}, {})
INPUTS = [(9, [1.0, 2.5]), (7, [3.0])]


def read(name, text, parameters=PACKING):
    Path(name).write_text(text)
    return [example.arguments for example in parameters.inputs(name)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "input1,input2\n9,[1 2.5]\n7,[3]\n"),
        ("a.csv", "Name;Item sizes;Capacity;Best known\nx;[1 2.5];9;n/a\ny;[3];7;1\n"),
        ("a.csv", "Inputs, so far\n\nid,c,sizes,output\n1,9,[1 2.5],0\n2,7,[3],0\n"),
        ("a.csv", "name,input2,input1,optimum\nx,[1 2.5],9,1\ny,[3],7,1\n"),
        ("a.jsonl", '{"input": [9, [1, 2.5]]}\n{"input": [7, [3]], "output": 1}'),
        (
            "a.jsonl",
            '{"name": "x", "item_sizes": [1, 2.5], "capacity": 9, "best": 1}\n'
            '{"capacity": 7.0, "item_sizes": [3]}',
        ),
        (
            "a.json",
            '{"instances": [{"input": {"item_sizes": [1, 2.5], "capacity": 9}},'
            '{"input": {"capacity": 7, "item_sizes": [3]}}]}',
        ),
    ],
)
def test_the_ways_to_write_the_same_inputs(name, text):
    assert repr(read(name, text)) == repr(INPUTS)


@pytest.mark.parametrize("text", ['{"input": [1, 2]}', '{"input": [[1, 2]]}', '{"a": [1, 2]}'])
def test_a_list_that_is_the_only_input(text):
    assert read("a.jsonl", text, Parameters({"a": "list[int]"}, {})) == [([1, 2],)]


def test_a_title_over_one_column():
    text = "Instances\nresult\n[1 2]\n"
    assert read("a.csv", text, Parameters({"result": "list[int]"}, {})) == [([1, 2],)]


def test_a_default_stands_in():
    parameters = Parameters({"a": "list[int]", "turns": "int"}, {"turns": 5})
    assert read("a.jsonl", '{"input": [1, 2]}', parameters) == [([1, 2], 5)]


def test_inputs_from_python():
    given = [(np.int64(9), np.array([1, 2.5])), {"item_sizes": [3], "capacity": 7}]
    assert repr([each.arguments for each in PACKING.inputs(given)]) == repr(INPUTS)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "item_sizes,optimum\n[1],2\n", "line 2: there is no value for `capacity`"),
        ("a.csv", "x,y,z\n1,[1],2\n", "header that names the inputs: `capacity,item_sizes`"),
        ("a.csv", "capacity,item_sizes\n", "there are no inputs"),
        ("a.csv", "sizes,c\n[1],2\n", r"`capacity` is \[1\], but `solve` takes an integer"),
        ("a.jsonl", '{"x": 1}', "expected `capacity` and `item_sizes`"),
        ("a.jsonl", '{"input": [1, [2], 3]}', "there are 3 values"),
    ],
)
def test_a_mistake_is_named(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "costs,k\n[[0 1.5] [2 3] []],4\n"),
        ("a.csv", "costs,k\n[[0,1.5],[2,3],[]],4\n"),
        ("a.csv", "costs, k\n[ [0, 1.5], [2, 3], [] ], 4\n"),
        ("a.csv", 'costs,k\n"[[0, 1.5],\n [2, 3], []]",4\n'),
        ("a.csv", "costs;k\n[[0;1.5];[2;3];[]];4\n"),
        ("a.json", '{"k": 4, "costs": [[0, 1.5], [2, 3], []]}'),
        ("a.json", '{"input": [[[0, 1.5], [2, 3], []], 4]}'),
    ],
)
def test_an_input_may_be_a_list_of_lists(name, text):
    Path(name).write_text(text)
    [example] = Parameters({"costs": "list[list[float]]", "k": "int"}, {}).inputs(name)
    assert repr(example.arguments) == "([[0.0, 1.5], [2.0, 3.0], []], 4)"
