import bz2
import gzip
import lzma
import sys
from pathlib import Path

import pytest

from synth import InputError, Task
from synth.spec import inference, reading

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
        ("a.txt", '# Two\n// cases\n{"in": [[1,-2],3], "out": [4]}\n{"in": [[],0], "out": []}'),
        ("a.txt", "# Two {cases}\na,k,output\n[1 -2],3,[4]\n[],0,[]\n"),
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


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("in,out\n007,1\nabc,2\n12,3\nd,4\n", ["007", "abc", "12", "d"]),
        ("in,out\n007,1\n12,2\n", ["007", "12"]),
        ("in:str,out\n007,1\n120,2\n", ["007", "120"]),
        ("in: int,out\n007,1\n120,2\n", [7, 120]),
        ('in:int,out\n"1,234",1\n', [1234]),
        ("in:int;out\n1.234;1\n", [1234]),
        ("in:float;out\n1,234;1\n", [1.234]),
        ("in:float;out\n1.234,5;1\n2;2\n", [1234.5, 2.0]),
        ("in:list[float],out\n[1],1\n", [[1.0]]),
        ("in,out\n1,1\n2.5,2\n1e-3,3\n", [1.0, 2.5, 0.001]),
        ("in;out\n1,5;1\n-2;2\n", [1.5, -2.0]),
        ('in,out\n"1,234.5",1\n"2,000",2\n', [1234.5, 2000.0]),
        ("in;out\n1.234,5;1\n2.000;2\n", [1234.5, 2000.0]),
        ("in,out\n938.242.504,1\n", ["938.242.504"]),
        ("in,out\n[],1\n[1],2\n[.5 2],3\n", [[], [1.0], [0.5, 2.0]]),
        ('in,out\n"[""a b"" ""c,\\n""]",1\n[\'d\', \'\'],2\n', [["a b", "c,\n"], ["d", ""]]),
        ("in,out\n[true false],1\n", [[True, False]]),
        ('in,out\n a ,1\n"b\r\n""c""",2\n,3\n', [" a ", 'b\n"c"', ""]),
        ("out, in\n1, a b \n", ["a b"]),
        ("in,out\n# a,1\n#b,2\n# skipped\n[c,3\n", ["# a", "#b", "[c"]),
        ("Names\nin,out\nann,x\nbob,the answer\ncy,z\n", ["ann", "bob", "cy"]),
        ("in;out\na, b, out, c;x\nd;y\n", ["a, b, out, c", "d"]),
        ("id,out\nab-1,1\ncd-2,2\n", ["ab-1", "cd-2"]),
    ],
)
def test_the_whole_column_decides_its_type(text, inputs):
    assert repr([arguments[0] for arguments, _ in read("a.csv", text)]) == repr(inputs)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "output2,First Name,age,output1,notes\n2.5,ann,3,x,none\n"),
        ("a.json", '{"input_first name": "ann", "age input": 3, "out1": "x", "out2": 2.5}'),
        ("a.json", '{"first name": "ann", "age": 3, "output1": "x", "output2": 2.5}'),
        ("a.json", '{"input": {"first name": "ann", "age": 3}, "output": {"p": "x", "q": 2.5}}'),
    ],
)
def test_names_and_several_outputs(name, text):
    assert read(name, text) == [(("ann", 3), ("x", 2.5))]
    assert Task.read(name).names == ("first name", "age")


def test_a_numbered_input_is_one_argument_and_has_no_name():
    assert read("a.json", '{"input1": [1, 2], "output1": "007"}') == [(([1, 2],), "007")]
    assert Task.read("a.json").names == ("",)


def test_booleans_stay_apart_from_integers_and_repeats_count_once():
    assert repr(read("a.csv", "in,out\n1,TRUE\n2,false\n1,true\n")) == repr(
        [((1,), True), ((2,), False)]
    )


def test_large_integers_keep_every_digit():
    assert read("a.csv", "in,out\n1.5E+00,2\n") == [((1.5,), 2)]
    assert read("a.csv", f"in,out\n{10**30 + 1},1.201E+03\n") == [((10**30 + 1,), 1201)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "in,out\n[1],2\n[],0\n[1],3\n", r"line 2 and line 4 contradict.*both 2 and 3"),
        (
            "a.csv",
            "in,out\n1,2\n[1],2\n",
            "input 1 is a list of integers in line 3, but an integer in line 2",
        ),
        ("a.csv", "in,out\n1,true\n2,1\n", "the output is an integer in line 3, but a Boolean"),
        ("a.csv", "in;out\n1.000;2\n", r"line 2: '1.000' could have a point for thousands"),
        ("a.csv", 'in,out\n"1,234",2\n', r"line 2: '1,234' could be text, or a number"),
        ("a.csv", "in;out\n1,234;2\n", r"line 2: '1,234' could be text, or a number"),
        ("a.csv", 'in,out\n"1,5",2\n', r"line 2: '1,5' could be text, or a number"),
        ("a.csv", "in,out\n007,1\n120,2\n", r"line 2: '007' could be text.*`in:str`, `in:int`"),
        ("a.csv", "in,out\n1,234,2\n", "line 2 has 3 values, but the header has 2"),
        ("a.csv", "in,out\n#N/A,2\n", "line 2: '#N/A' is a spreadsheet's error"),
        ("a.csv", "in,out\nab,cd\nef,#VALUE!\n", "line 3: '#VALUE!' is a spreadsheet's error"),
        ("a.csv", "in,out\n1.2E+11,2\n", "line 2: '1.2E.11' could be a float, or an integer"),
        ("a.csv", "in,out\n1\n", "line 2 has no value for 'out'"),
        ("a.csv", "in,out\n1,\n2,3\n", "line 2: an empty cell is not a number"),
        ("a.csv", "in,out\na,A\nb,\nc,\n", "'out' is empty from line 3 on.*`out:str`"),
        ("a.csv", "in,out\n1,1\n2,2\n1O,3\n", "line 4: '1O' is not a number"),
        ("a.csv", "in,out\n1,NA\n2,NA\n3,3\n", "line 2: 'NA' is not a number"),
        ("a.csv", "in,out\n[1 x],2\n", r"line 2: '\[1 x\]' is not a list"),
        ("a.csv", "in,out\n[[1] [2]],2\n", r"line 2: an input holds \[1\], of type list"),
        ("a.csv", "in,out\n[[[1]] [2]],2\n", "line 2: .* is not a list"),
        ("a.csv", "in:int,out\n1.5,2\n", "line 2: '1.5' is not an integer, as in must be"),
        ("a.csv", "in,suffix,out\na,b,ab\n", "is 'suffix' an input"),
        ("a.csv", "in,k,out\n1,2,3\n", "is 'k' an input"),
        ("a.csv", "1,2\n3,4\n", "needs a header that calls one column `output`"),
        ("a.csv", "in,out\n", "there are no examples"),
        ("a.json", "[]", "there are no examples"),
        ("a.json", '[{"input": 1, "output": null}]', "the output is None"),
        ("a.json", '[{"input": [[[1]]], "output": 1}]', r"an input holds \[1\], of type list"),
        ("a.json", '[{"input": 1, "output": 1}, {"input": 2}]', "item 2: expected `input`"),
        ("a.json", '{"input": 1, "output": 1, "output": 2}', "the same key twice"),
        ("a.jsonl", '{"input": 1, "output": 1}\n{"input": 2,', "line 2: not valid JSON"),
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


@pytest.mark.parametrize(
    ("header", "firsts", "is_input"),
    [
        ("row", [3, 0, 2], True),
        ("ID", [7, 9, 12], True),
        ("no", [2, 1, 3], True),
        ("Case no.", [1, 1, 2], True),
        ("user_id", [3, 4], True),
        ("example", [[1], [2]], True),
        ("n", [1, 2, 3], True),
        ("row", [1, 2, 3], False),
        ("", [0, 1, 2], False),
        ("id", [101, 102, 103, 104, 105], False),
        ("case", ["empty", "long"], False),
    ],
)
def test_a_column_is_an_input_unless_it_only_labels_the_rows(header, firsts, is_input):
    rows = "".join(f"{first},{at * 2},0\n" for at, first in enumerate(firsts))
    inputs = [(first, at * 2)[not is_input :] for at, first in enumerate(firsts)]
    assert read("a.csv", f"{header},col,output\n{rows}") == [(each, 0) for each in inputs]


def test_the_only_column_beside_the_output_is_the_input_even_if_it_counts():
    assert read("a.csv", "no,output,\n1,1,\n2,4,\n") == [((1,), 1), ((2,), 4)]


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [("a.csv", "id,input,output\n", "%d,%d,0\n"), ("a.jsonl", "", '{"id":%d,"in":%d,"out":0}\n')],
)
def test_beside_named_inputs_a_label_that_is_no_count_is_asked_about(name, head, row):
    def table(*ids):
        return head + "".join(row % (each, at) for at, each in enumerate(ids))

    for ids in [(1, 4, 9), (2, 3, 1)]:  # With rows dropped, or shuffled.
        assert read(name, table(*ids)) == [((0,), 0), ((1,), 0), ((2,), 0)]
    with pytest.raises(InputError, match="is 'id' an input"):
        read(name, table(7, 2, 7))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv.gz", "a,k,output\n[1 -2],3,[4]\n[],0,[]\n"),
        ("A.JSON.GZ", '// Two\n{"in": [[1,-2],3], "out": [4]}\n{"in": [[],0], "out": []}'),
    ],
)
def test_a_gzipped_file_is_read(name, text):
    Path(name).write_bytes(gzip.compress(text.encode()))
    assert Task.read(name).examples == Task(examples=PAIRS).examples


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.gz", gzip.compress(b"in,out\n1,1\n")[:-9], "ended before"),
        ("a.csv.gz", gzip.compress(b" " * 2**21), "larger than the limit"),
        ("a.csv.bz2", bz2.compress(b"in,out\n1,1\n"), "is a .bz2 file"),
        ("a.csv.xz", lzma.compress(b"in,out\n1,1\n"), "is a .xz file"),
        ("a.XLSX", b"PK\x03\x04\xff", "is a .xlsx file"),
        ("a.parquet", b"PAR1\xff", r"synthbox\[parquet\]"),
    ],
    ids=range(6),
)
def test_a_binary_file_is_refused_for_its_true_cause(monkeypatch, name, data, message):
    monkeypatch.setattr(reading, "FILE_LIMIT_MB", 1)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        Task.read(name)


def test_parquet(monkeypatch):
    pyarrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    columns = {"id": [1, 2], "a": [[1, -2], []], "k": [3.0, 0.0], "output": ["[4]", "[]"]}
    parquet.write_table(pyarrow.table(columns | {"__index_level_0__": [8, 3]}), "a.parquet")
    assert Task.read("a.parquet").examples == Task(examples=PAIRS).examples
    Path("cut.parquet").write_bytes(Path("a.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match="not valid Parquet"):
        Task.read("cut.parquet")
    monkeypatch.setattr(reading, "MAX_EXAMPLES", 1)
    with pytest.raises(InputError, match="limit of 1 examples"):
        Task.read("a.parquet")


def test_limits(monkeypatch):
    monkeypatch.setattr(reading, "MAX_EXAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2 examples"):
        read("a.csv", "in,out\n1,1\n2,2\n3,3\n")
    with pytest.raises(InputError, match="10,001 elements"):
        Task(examples=[([0] * (inference.MAX_LENGTH + 1), 0)])
    with pytest.raises(InputError, match="up to 5 lists, not 6"):
        _ = Task(examples=[(([],) * 6, 0)]).signature


def test_the_public_files(data):
    task = Task.read(data / "psb1" / "mirror-image-train.csv")
    assert (str(task.signature), len(task.examples)) == ("list, list -> bool", 100)
