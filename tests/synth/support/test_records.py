import io
import json

import pytest

from synth import InputError
from synth.support.records import json_values

VALUES = [{"a": "x # y", "b": [1.5, None]}, {"é": "\\ \u2028 ]"}, {}]


class Trickle(io.StringIO):
    """Puts the window's edge after every character."""

    def read(self, _):
        return super().read(1)


@pytest.mark.parametrize("file", [io.StringIO, Trickle])
@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("\n\n".join(map(json.dumps, VALUES)), "line 5"),
        ("// One\n" + " # two\n".join(map(json.dumps, VALUES)) + "\n#", "line 4"),
        (json.dumps(VALUES), "line 1, item 3"),
        ("[]\n" + json.dumps(VALUES, indent=1), "line 13, item 3"),
    ],
)
def test_values_and_places_do_not_depend_on_where_a_read_ends(file, text, last):
    places, values = zip(*json_values(file(text), json.JSONDecoder()), strict=True)
    assert (list(values), places[-1]) == (VALUES, last)


@pytest.mark.parametrize("file", [io.StringIO, Trickle])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{}\n{"a": "cut\n{}\n', "line 2: not valid JSON: Invalid control character"),
        ('{}\n{"a":\n{}\n{}\n', r"line 2: not valid JSON: .*\(line 4, column 1\)"),
        ("[{},\n{}", "line 2: not one whole JSON array"),
        ("[{}\n{}]", "line 2: not one whole JSON array"),
        ("[{},]", "line 1: not valid JSON"),
    ],
)
def test_a_fault_is_named_where_its_value_starts(file, text, message):
    with pytest.raises(InputError, match=message):
        list(json_values(file(text), json.JSONDecoder()))


def test_a_bad_line_is_named_without_reading_the_rest():
    file = io.StringIO('{"a": oops}\n' + "{}" + "\n" * 10**6)
    with pytest.raises(InputError, match="line 1"):
        list(json_values(file, json.JSONDecoder()))
    assert file.tell() < 10**6
