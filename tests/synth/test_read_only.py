import os
import subprocess
import sys

SCRIPT = """
import tempfile

def refuse(*args, **kwargs):
    raise PermissionError

# Numba tries a folder by making a file in it, and root may write anywhere.
tempfile.TemporaryFile = refuse

import synth

@synth.kernel
def double(x):
    return 2 * x

print(double(21))
"""


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null"}
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, env=environment
    )
    assert done.stdout == "42\n", done.stderr
    assert "NUMBA_CACHE_DIR" in done.stderr
