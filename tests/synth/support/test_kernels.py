import runpy
import subprocess
import sys
import tempfile
from collections import namedtuple
from math import inf
from pathlib import Path
from types import ModuleType

from synth.support.compilation import _Compilation

SCRIPT = """
import synth

@synth.kernel
def area(shape):
    return shape[0] * shape[1]
"""


def fresh_kernel():
    """As a new process would have it, with only the disk to remember an earlier one."""
    if not (path := Path("script.py").absolute()).exists():
        path.write_text(SCRIPT)
    return runpy.run_path(str(path), run_name=__name__)["area"]


def test_a_cache_that_names_a_type_which_has_gone_is_replaced(monkeypatch):
    for name, hits in ("Box", 0), ("Rectangle", 0), ("Rectangle", 1):
        if not hits:
            kind = namedtuple(name, "width height", module="shapes")
            monkeypatch.setitem(sys.modules, "shapes", shapes := ModuleType("shapes"))
            setattr(shapes, name, kind)
        area = fresh_kernel()
        assert (area(kind(6, 7)), area.stats.cache_hits.total()) == (42, hits)


def test_kernels_run_where_no_cache_can_be_written(monkeypatch, capsys):
    def refuse(*args, **kwargs):
        raise PermissionError

    # Numba tries a folder by making a file in it, and root may write anywhere.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    monkeypatch.setattr(_Compilation, "notice", "")
    monkeypatch.setattr(_Compilation, "state", (0.0, inf))
    assert fresh_kernel()((6, 7)) == 42
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


def test_a_new_process_runs_a_cached_kernel_without_the_compiler():
    Path("script.py").write_text("""
import sys, synth

@synth.kernel
def agrees(word):
    return hash(word) == hash(word * 1), [len(word)]

print(agrees("abc"), "numba.np.npyimpl" in sys.modules)
""")
    printed = [subprocess.check_output([sys.executable, "script.py"], text=True) for _ in range(2)]
    assert printed == ["(True, [3]) True\n", "(True, [3]) False\n"]
