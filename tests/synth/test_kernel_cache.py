import os
import subprocess
import sys
from pathlib import Path

SCRIPT = """
import synth
from shapes import {0}

@synth.kernel
def area(shape):
    return shape.width * shape.height

print(area({0}(6, 7)))
"""


def write(type_name):
    shapes = f"import collections\n{type_name} = collections.namedtuple"
    Path("shapes.py").write_text(f"{shapes}({type_name!r}, 'width height')")
    Path("script.py").write_text(SCRIPT.format(type_name))


def run():
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, env=environment
    )
    assert done.stdout == "42\n", done.stderr
    return done.stderr


def test_a_cache_that_names_a_type_which_has_gone_is_replaced():
    write("Box")
    run()
    write("Rectangle")
    assert "Compiling" in run()
    assert run() == ""
