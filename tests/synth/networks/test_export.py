import ctypes
import platform
import re
import shutil
import statistics
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from sandbox import Sandbox
from synth.networks import (
    Goal,
    Network,
    read_network,
    to_c,
    to_json,
    to_numpy,
    to_python,
    to_svg,
    to_text,
)
from synth.networks.batcher import batcher

GOALS = [
    Goal(2),
    Goal(32),
    Goal(2, median=True),
    Goal(9, median=True),
    Goal(6, median=True),
    Goal(12, select=(0, 1, 11)),
    Goal(7, merge=(3, 4)),
    Goal(7, median=True, merge=(2, 5)),
]
every_goal = pytest.mark.parametrize("goal", GOALS, ids=str)
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


def rows_for(goal, count=50):
    rows = np.random.default_rng(0).integers(-20, 20, (count, goal.inputs))
    for run in np.split(rows, [goal.merge[0]], axis=1) if goal.merge else ():
        run.sort()
    return rows


def expected(goal, rows):
    rows = rows.tolist()
    if goal.median:
        return [statistics.median(row) for row in rows]
    return [[sorted(row)[rank] for rank in goal.ranks] for row in rows]


def numpy_function(goal):
    module = {}
    exec(to_numpy(batcher(goal)), module)
    return module[goal.verb]


@pytest.fixture(scope="module")
def box():
    with Sandbox(workers=1) as sandbox:
        yield sandbox


@every_goal
def test_python(goal, box):
    rows = rows_for(goal)
    results = box.call_each(to_python(batcher(goal)), goal.verb, [(row,) for row in rows.tolist()])
    assert [result.value for result in results] == expected(goal, rows)


@pytest.mark.parametrize("inputs", range(2, 33))
def test_wrapping_lines_breaks_no_export_at_any_width(inputs):
    for goal in (
        Goal(inputs),
        Goal(inputs, median=True),
        Goal(inputs, select=range(inputs - 1)),
    ):
        network = Network(goal, ((0, 1),))
        exec(to_python(network), {})
        exec(to_numpy(network), {})


def test_python_sorts_in_place_and_refuses_another_length(box):
    source = to_python(batcher(Goal(3)))
    assert box.run(source + "a = [3, 1, 2]\nsort(a) is a, a").value == (True, [1, 2, 3])
    assert box.run(source + "sort([4, 3, 2, 1])").error.type == "ValueError"


@every_goal
def test_numpy(goal):
    rows = rows_for(goal, 4500)
    before = rows.copy()
    assert numpy_function(goal)(rows).tolist() == expected(goal, rows)
    assert (rows == before).all()


def test_numpy_takes_any_batch_shape():
    sort, rows = numpy_function(Goal(5)), rows_for(Goal(5), 24)
    for batch in rows[0], rows[:0], rows[:1], rows.reshape(2, 12, 5), np.asfortranarray(rows):
        before = batch.copy()
        np.testing.assert_array_equal(sort(batch), np.sort(before), strict=True)
        np.testing.assert_array_equal(batch, before)
    with pytest.raises(ValueError, match="length 5"):
        sort(rows.T)


def test_numpy_puts_nan_last_and_averages_without_overflow():
    rows = rows_for(Goal(9)).astype(float)
    rows[rows > 10] = np.nan
    np.testing.assert_array_equal(numpy_function(Goal(9))(rows), np.sort(rows))
    assert numpy_function(Goal(4, median=True))(np.uint8([255, 250, 0, 253])) == 251.5


def compile_c(goal, kind, *flags):
    header = to_c(batcher(goal))
    name = re.search(r"static inline \w+ (\w+)", header)[1]
    source = f"#define NETWORK_TYPE {kind}\n{header}\nvoid (*entry)(void) = (void (*)(void)){name};"
    line = ["cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", *flags, "-xc", "-"]
    return subprocess.run(line, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def c_function(goal, kind, folder):
    compile_c(goal, kind, "-shared", "-fPIC", "-o", folder / "network.so")
    entry = ctypes.c_void_p.in_dll(ctypes.CDLL(folder / "network.so"), "entry")
    return ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p)(entry.value)


@needs_compiler
@pytest.mark.parametrize("goal", [Goal(4), Goal(7, merge=(3, 4))], ids=str)
@pytest.mark.parametrize(("kind", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_no_export_loses_a_value_beside_nan(goal, kind, dtype, box, tmp_path):
    values = [np.nan, np.nan, np.inf, -np.inf, 1, 2, 3]
    rows = np.random.default_rng(0).choice(values, (100, goal.inputs)).astype(dtype)
    function, by_c = c_function(goal, kind, tmp_path), rows.copy()
    for row in by_c:
        function(row.ctypes.data, None)
    results = box.call_each(to_python(batcher(goal)), goal.verb, [(row,) for row in rows.tolist()])
    for output in by_c, [result.value for result in results], numpy_function(goal)(rows):
        np.testing.assert_array_equal(np.sort(output), np.sort(rows))


@needs_compiler
@every_goal
def test_c(goal, tmp_path):
    function = c_function(goal, "double", tmp_path)
    rows, results = rows_for(goal), []
    for row in rows.astype(float):
        out = np.zeros(len(goal.ranks)) if goal.select else row
        value = function(row.ctypes.data, out.ctypes.data)
        results.append(value if goal.median else out.tolist())
    assert results == expected(goal, rows)


@needs_compiler
@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")
@pytest.mark.parametrize("kind", ["int", "unsigned char", "float", "double"])
def test_c_compiles_to_no_branches(kind):
    assembly = compile_c(Goal(9), kind, "-S", "-o", "-")
    assert re.search(r"cmov|min", assembly)
    assert not re.search(r"^\s+j\w+\s", assembly, re.MULTILINE)


@every_goal
def test_json_reads_back_with_its_goal(goal):
    network = batcher(goal)
    again = read_network(to_json(network))
    assert (again.goal, again.layers) == (goal, network.layers)


FOUR = Network(Goal(4), ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2)))


def test_text_diagram():
    assert to_text(FOUR).splitlines() == [
        " 0 ─●───●─────────",
        "    │   │",
        " 1 ─●───┼─●───●───",
        "        │ │   │",
        " 2 ─●───●─┼───●───",
        "    │     │",
        " 3 ─●─────●───────",
    ]


def test_a_wide_diagram_goes_on_below():
    text = to_text(batcher(Goal(32)), width=60)
    assert max(map(len, text.splitlines())) <= 60
    assert text.count("●") == 2 * 191


def test_svg_has_a_rung_for_each_comparator():
    paths = [path.get("d") for path in ElementTree.fromstring(to_svg(FOUR)).iterfind(".//{*}path")]
    rungs = [re.fullmatch(r"M\d+ (\d+)V(\d+)", path) for path in paths if "V" in path]
    assert [(int(r[1]) // 20 - 1, int(r[2]) // 20 - 1) for r in rungs] == list(FOUR.comparators)
