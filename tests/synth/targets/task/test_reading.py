from pathlib import Path

import pytest

from synth import InputError, Task
from synth.targets.task import examples, reading

PAIRS = [(([1, -2], 3), [4]), (([], 0), [])]


def read(name, text):
    Path(name).write_bytes(text.encode())
    return [(example.arguments, example.output) for example in Task.read(name).examples]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "train_input_1,train_input_2,train_output_1\n[1 -2],3,[4]\n[],0,[]\n"),
        ("a.csv", '\ufeffInput 1;Input 2;Output\r\n"[1, -2]";3;[4]\r\n;;\r\n[];0;[]'),
        ("a.csv", "input1,input2,output\n[1, \u22122], +3 ,[4]\n\n# none\n[ ],0.0,[],,\n"),
        ("a.csv", "Inputs, outputs\n\nid,expected,in2,in1,note\n1,[4],3,[1 -2],ü\n2,[],0,[]\n"),
        ("a.txt", "input\tinput\toutput\n[1,-2]\t3\t[4]\ninput\tinput\toutput\n[]\t0\t[]\n"),
        ("a.csv", "Results, so far\nid,list,index,answer\n1,[1 -2],3,[4]\n2,[],0,[]\n"),
        ("a.json", '[{"input": [[1,-2],3], "output": [4]},\n{"input": [[],0], "output": []}]'),
        ("a.json", '{"input": [[1,-2],3], "output": [4]}\n\n{"Output": [], "Input": [[],0.0]}'),
        (
            "a.jsonl",
            '{"input1": [1,-2], "input2": 3, "output1": [4], "id": 1}\n'
            '{"input2": 0, "input1": [], "output1": [], "note": "empty"}\n',
        ),
        (
            "a",
            '{"name": "x", "examples": [{"input": {"a": [1,-2], "k": 3}, "output": [4]},'
            '{"input": {"k": 0, "a": []}, "output": []}]}',
        ),
    ],
)
def test_the_ways_to_write_the_same_examples(name, text):
    assert read(name, text) == PAIRS


@pytest.mark.parametrize(
    ("inputs", "signature"),
    [
        (["5", "6"], "int -> int"),
        (["[1, 2]", "[3, 4]"], "int, int -> int"),
        (["[1, 2]", "[3]"], "list -> int"),
        (["[[1, 2]]", "[[3, 4]]"], "list -> int"),
        (["[1, 2, 3, 4, 5, 6, 7]", "[7, 6, 5, 4, 3, 2, 1]"], "list -> int"),
    ],
)
def test_a_json_input_is_one_argument_or_a_list_of_them(inputs, signature):
    read("a.jsonl", "\n".join(f'{{"input": {each}, "output": 0}}' for each in inputs))
    assert str(Task.read("a.jsonl").signature) == signature


def test_booleans_stay_apart_from_integers_and_repeats_count_once():
    assert repr(read("a.csv", "in,out\n1,TRUE\n2,false\n1,true\n")) == repr(
        [((1,), True), ((2,), False)]
    )


def test_large_integers_keep_every_digit():
    assert read("a.csv", f"in,out\n{10**30 + 1},1.201E+03\n") == [((10**30 + 1,), 1201)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "in,out\n[1],2\n[],0\n[1],3\n", r"line 2 and line 4 contradict.*both 2 and 3"),
        ("a.csv", "in,out\n1,2\n[1],2\n", "input 1 is a list in line 3, but an integer in line 2"),
        ("a.csv", "in,out\n1,true\n2,1\n", "the output is an integer in line 3, but a Boolean"),
        ("a.csv", "in,out\n1.5,2\n", r"line 2: '1.5' is not an integer"),
        ("a.csv", "in;out\n1.000;2\n", r"line 2: '1.000' is not an integer"),
        ("a.csv", 'in,out\n"1,234",2\n', r"line 2: '1,234' is not an integer"),
        ("a.csv", "in,out\n1,234,2\n", "line 2 has 3 values, but the header has 2"),
        ("a.csv", "in,out\n#N/A,2\n", "line 2: '#N/A' is not an integer"),
        ("a.csv", "in,out\n1.2E+11,2\n", "line 2: '1.2E.11' is not an integer"),
        ("a.csv", "in,out\n1\n", "line 2: an empty cell"),
        ("a.csv", "in,out\n[1 x],2\n", "line 2: an input holds 'x', of type str"),
        ("a.csv", "in,out\n[[1] [2]],2\n", "line 2: an input holds"),
        ("a.csv", "in,k,out\n1,2,3\n", "is 'k' an input"),
        ("a.csv", "in,out1,out2\n1,2,3\n", "one output, but there are 'out1' and 'out2'"),
        ("a.csv", "1,2\n3,4\n", "needs a header that calls one column `output`"),
        ("a.csv", "in,out\n", "there are no examples"),
        ("a.json", "[]", "there are no examples"),
        ("a.json", '[{"input": "ab", "output": 1}]', "example 1: an input is 'ab', of type str"),
        ("a.json", '[{"input": 1, "output": 0.5}]', "the output is 0.5, of type float"),
        ("a.json", '[{"input": 1, "output": null}]', "the output is None"),
        ("a.json", '[{"input": true, "output": 1}]', "an input is a Boolean"),
        ("a.json", '[{"input": [[[1]]], "output": 1}]', r"an input holds \[1\], of type list"),
        ("a.json", '[{"input": 1, "output": 1}, {"input": 2}]', "example 2: expected `input`"),
        ("a.json", '{"input": 1, "output": 1, "output": 2}', "the same key twice"),
        ("a.jsonl", '{"input": 1, "output": 1}\n{"input": 2,', "line 2 is not valid JSON"),
        ("a.jsonl", '{"in": [[1], 1], "out": 1}\n{"in": [[1]], "out": 1}', "inputs is 1 in line 2"),
        ("a.jsonl", '{"in": {"a": 1}, "out": 1}\n{"in": {"b": 2}, "out": 1}', "line 2: the inputs"),
        ("a.json", "[" * 100_000, "line 1"),
        ("a.json", '{"in": 1, "out": ' + "9" * 5000 + "}", "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_file_and_place(name, text, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read(name, text)


def test_limits(monkeypatch):
    monkeypatch.setattr(reading, "MAX_EXAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2 examples"):
        read("a.csv", "in,out\n1,1\n2,2\n3,3\n")
    with pytest.raises(InputError, match="10,001 elements"):
        Task(examples=[([0] * (examples.MAX_LENGTH + 1), 0)])
    with pytest.raises(InputError, match="up to 3 lists, not 4"):
        _ = Task(examples=[(([], [], [], []), 0)]).signature


def test_the_public_files(data):
    task = Task.read(data / "psb1" / "mirror-image-train.csv")
    assert (str(task.signature), len(task.examples)) == ("list, list -> bool", 100)
