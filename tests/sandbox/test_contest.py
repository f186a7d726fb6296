"""Scripts in the styles of contest judges print what they print in CPython."""

import io
import re
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from textwrap import dedent

import pytest

from sandbox import Job, Limits, Sandbox

STDIN = "3\n1 2 3\r\nlast é\n"
ROOMY = Limits(timeout_s=20, memory_mb=512, output_kb=2**16)

ONE_LINERS = r"""
n, *a = open(0); print(n, a)
print(open(0, "rb").read(), file=open(1, "w"))
with open("/dev/stdin", encoding="utf-8") as f, open("/dev/stdout", "w") as g: g.write(f.read())
out = open(1, "wb"); out.write(open(0, "rb").readline())
import sys; sys.stdin = open(0); sys.stdout = open(sys.stdout.fileno(), "w", closefd=False); print(input())
import os, sys; sys.stderr = open(os.devnull, "w"); print(1, file=sys.stderr); print(open(os.devnull).read())
import io, os; input = io.BytesIO(os.read(0, os.fstat(0).st_size)).readline; print(input(), input())
import os; os.write(1, os.read(0, 2) + b"|" + os.read(0, 99) + os.read(0, 99))
import os; print(os.fdopen(0).read(), file=os.fdopen(1, "w"), flush=True)
import io; print(io.BufferedReader(io.FileIO(0, closefd=False), 99).readline(), io.open(0).mode)
import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8"); print("é")
import io, sys; sys.stdin = io.TextIOWrapper(sys.stdin.detach()); print(list(sys.stdin))
import io, sys; out = io.BufferedWriter(sys.stdout.buffer); out.write(b"never flushed")
import sys; b = sys.stdin.buffer; print(b.peek(1)[:1], b.readline(), input(), b.raw.fileno(), b.mode)
import sys; print([(s.fileno(), s.mode, s.isatty()) for s in (sys.stdin, sys.stdout, sys.stderr)])
import sys; sys.stdout.reconfigure(line_buffering=False); sys.stdout.writelines("ab"); sys.stdout.close()
import sys; sys.stdout.buffer.write(bytes(range(48, 58)) * 9999); print(*range(9999), sep="\n")
import atexit, io, os, sys; sys.stdout = io.StringIO(); atexit.register(lambda: os.write(1, sys.stdout.getvalue().encode())); print(1)
import atexit; atexit.register(print, 1); atexit.register(lambda: 1 / 0); atexit.register(print, 2, end="!"); exit()
import atexit; atexit.register(print, "still"); 1 / 0
import atexit, os; atexit.register(print, 2); print(1, flush=True); os._exit(0)
import os|try: print(1, flush=True); os._exit(0)|except: print(2)
import fileinput; f = fileinput.input(); print(f.readline(), next(f), f.lineno(), list(f))
input = __import__("sys").stdin.readline; print(input(), __import__("os.path", fromlist=["sep"]).sep)
import os, sys|if os.path.exists("input.txt") or os.environ.get("LOCAL") or "X" in os.environ: sys.stdin = open("input.txt")|print(input())
import os; os.environ["OMP_NUM_THREADS"] = "1"; print(os.getenv("OMP_NUM_THREADS"), os.getenv("X", 2))
import os; print(os.path.isfile(os.path.join(os.path.dirname(os.path.abspath(__file__)), "in.txt")))
import sys|try: sys.stdin = open("input.txt")|except FileNotFoundError: pass|print(input())
import sys|try: sys.stdin = open("input.txt"); sys.stdout = open("out.txt", "w")|except: pass|print(input())
import sys; f = open("input.txt") if sys.argv[1:] != [] else sys.stdin; len(sys.argv) > 1 and open("a"); print(f.read())
import sys; sys.path.append(".."); print("__pypy__" in sys.builtin_module_names, sys.implementation.name, sys.gettrace())
import platform|if platform.python_implementation() == "PyPy": from __pypy__.builders import StringBuilder; import pypyjit|print(1)
import sys|if sys.version_info[0] < 3:|  from __builtin__ import xrange as range|  __builtins__.input = raw_input|print(range(1))
try: import __pypy__; x = 1|except ImportError: x = 2|print(x)
import inspect, sys|def debug(x): print(inspect.currentframe().f_back.f_locals, x.__class__, open("log"), help)|print(1)
import resource; resource.setrlimit(resource.RLIMIT_CPU, resource.getrlimit(resource.RLIMIT_CPU)); print(1)
import socket, subprocess, pdb, ctypes, xml.dom.minidom as m, json.tool, logging.handlers; print(json.dumps(1))
from pathlib import Path; from os import system; from logging import handlers; from shutil import *; print(1)
from queue import deque; from os import sys; from fractions import Decimal; print(deque([Decimal(1)]), sys.maxsize)
from _collections import deque; from _heapq import *; import _bisect; print(deque([1]), heappop([2]), _bisect.bisect_left([], 1))
import pathlib, pdb, unittest; stop = pdb.set_trace|class T(unittest.TestCase):|  def test(self, p: pathlib.Path): pass|print(1)
import decimal, platform, pprint; decimal.getcontext().prec = 3; pprint.PrettyPrinter(2).pprint([decimal.Decimal(1) / 3, platform.system()])
import io, sys; sys.stdout = io.BytesIO(); put = sys.stdout.write; sys.stdout.write = lambda s: put(s.encode()); print(1); sys.__stdout__.buffer.write(sys.stdout.getvalue())
from operator import __or__; print(__or__(1, 2))
from collections import Iterable
from fractions import gcd
from sys import *; from os import *; from io import *; stdout.write(open(0).read() + str(path.exists("x")))
from os import *; open(0).read()
from re import *; print(compile("a").match("a").end())
import csv, sys; w = csv.writer(sys.stdout); w.writerows(csv.reader(sys.stdin, delimiter=" "))
import difflib, zlib; print(difflib.get_close_matches("ab", ["abc"]), zlib.decompress(zlib.compress(b"a")))
import logging, sys; logging.basicConfig(stream=sys.stdout, level=10); logging.getLogger("a").debug("%d", 1)
import logging, traceback|try: 1 / 0|except Exception: logging.exception("x"); print(traceback.format_exc().splitlines()[-1])
import codecs, html; print(codecs.encode("a", "rot13"), codecs.encode(b"a", "hex"), html.unescape("&lt;"))
from sortedcontainers import SortedDict, SortedList; print(SortedList([2, 1]), SortedDict(b=1, a=2).peekitem())
class Out:|  def __del__(self): print("at the end")|out = Out()
a = []; a.append(a); print(1); a
import threading; threading.stack_size(1 << 26); threading.Thread(target=lambda: print(input())).start()
from threading import *; t = Thread(target=print, args=(1,), kwargs={"end": "!"}); t.start(); t.join(); print(t.is_alive())
import threading; t = threading.Thread(target=lambda: 1 / 0); t.start(); t.join(); print(t.name)
import sys, threading; t = threading.Thread(target=sys.exit, args=(3,)); t.start(); t.join(); print(1)
import threading, time; threading.Thread(target=lambda: (time.sleep(0.05), print(2))).start(); print(1); exit(4)
import threading, time; threading.Thread(target=print).start(); time.sleep(0.05); print(2)
import threading, time; threading.Thread(target=time.sleep, args=(999,), daemon=True).start(); print(1)
import atexit, threading; atexit.register(print, 2); threading.Thread(target=print, args=(1,)).start()
import threading; t = threading.Thread(); t.start(); t.start()
import threading; t = threading.Thread(target=print); t.start()|while t.is_alive(): pass|print(threading.active_count())
import threading as t|class T(t.Thread):|  def run(self): print(t.current_thread() is self, self._args)|T().start()
import queue, threading; q = queue.Queue(); threading.Thread(target=q.put, args=(1,)).start(); print(q.get())
import threading as t; e = t.Event(); print(e.wait(0.001)); t.Thread(target=e.set).start(); print(e.wait(9))
import threading as t; k = t.Lock(); k.acquire(); t.Thread(target=k.release).start()|with k: print(k.acquire(False))
""".strip().splitlines()  # noqa: E501

FAST_STREAMS = """
    import os, sys
    from io import BytesIO, IOBase

    class Fast(IOBase):
        def __init__(self, file):
            self._file, self._fd, self.buffer = file, file.fileno(), BytesIO()
            self.writable = "x" in file.mode or "r" not in file.mode
            if not self.writable:
                self.buffer = BytesIO(os.read(self._fd, max(os.fstat(self._fd).st_size, 8192)))
        def flush(self):
            if self.writable:
                os.write(self._fd, self.buffer.getvalue())
                self.buffer.truncate(0), self.buffer.seek(0)

    class Text(IOBase):
        def __init__(self, file):
            self.buffer = Fast(file)
            self.flush = self.buffer.flush
            self.write = lambda text: self.buffer.buffer.write(text.encode())
            self.readline = lambda: self.buffer.buffer.readline().decode()
"""
STARRED = """string re datetime collections heapq bisect copy math random statistics itertools
    functools operator io sys json builtins typing""".split()  # noqa: SIM905
PROGRAMS = [
    FAST_STREAMS + "    sys.stdin, sys.stdout = Text(sys.stdin), Text(sys.stdout); print(input())",
    FAST_STREAMS + "    write = Text(sys.stdout).write; write('never flushed')",
    FAST_STREAMS + "    import threading; sys.stdout = Text(sys.stdout)\n"
    "    threading.Thread(target=print, args=(1,)).start()",
    """
    import functools, sys, threading
    sys.setrecursionlimit(1 << 30)
    threading.stack_size(1 << 29)
    @functools.lru_cache(None)
    def depth(n): return n and 1 + max(depth(m) for m in [n - 1])
    threading.Thread(target=lambda: print(depth(25_000 if sys.version_info < (3, 12) else 99))).start()
    """,  # noqa: E501
    """
    from types import GeneratorType
    def bootstrap(f, stack=[]):
        def run(*args):
            if stack: return f(*args)
            step = f(*args)
            while type(step) is GeneratorType or stack.pop() and stack:
                if type(step) is GeneratorType: stack.append(step); step = next(step)
                else: step = stack[-1].send(step)
            return step
        return run
    @bootstrap
    def depth(n): yield n and 1 + (yield depth(n - 1))
    print(depth(5000))
    """,
    "".join(f"from {name} import *\n" for name in STARRED)
    + "setrecursionlimit(50000)\n"
    + "print(pow(2, 3, 5), Counter(stdin.read()), inf, open(0).read(), datetime.min, copy(1))",
]
WITH_PACKAGES = r"""
import numpy as np; input(); a = np.array(input().split(), np.int64); print(a.cumsum(), np.median(a), np.unique(a))
from numpy import *; print(max(3, axis=None), fft.irfft(fft.rfft([1, 2])), convolve([1], [2]), linalg.det(eye(2)))
import numpy as np, sys; print(np.loadtxt(sys.stdin, max_rows=1), np.fromstring("1 2", int, sep=" "))
import numpy as np; a = np.arange(4); a.shape = 2, 2; print(np.lib.stride_tricks.sliding_window_view(a, 1, 0), np.pad(a, 1))
from numpy import int
from scipy.sparse import csr_matrix; from scipy.sparse.csgraph import *; g = csr_matrix([[0, 2], [3, 0]]); print(dijkstra(g), floyd_warshall(g), connected_components(g), minimum_spanning_tree(g).sum(), maximum_flow(g, 0, 1).flow_value); import scipy.special, scipy.signal; print(scipy.special.comb(9, 3, exact=True), scipy.signal.fftconvolve([1, 2], [3, 4])); from scipy import ndimage, optimize, spatial; print(optimize.brentq(lambda x: x - 1, 0, 2), optimize.linear_sum_assignment([[1]]), ndimage.label([1, 0, 1]), spatial.distance.cdist([[0]], [[2]]))
""".strip().splitlines()  # noqa: E501


def lines(source):
    return source.replace('"|"', '"\0"').replace("|", "\n").replace("\0", "|")


def in_cpython(source, folder):
    (folder / "script.py").write_text(source)
    (folder / "given").write_bytes(STDIN.encode())
    with (folder / "given").open("rb") as given:
        # Without `site`, an interpreter starts in half the time.
        needs_site = re.search("numpy|sortedcontainers|exit|quit|help", source)
        line = [sys.executable, "-IXutf8" if needs_site else "-ISXutf8", "script.py"]
        done = subprocess.run(line, stdin=given, capture_output=True, cwd=folder)
    return done.returncode == 0, done.stdout.decode()


@pytest.mark.parametrize(
    "source", [*map(lines, ONE_LINERS), *map(dedent, PROGRAMS)], ids=lambda s: s[-40:]
)
def test_a_script_gives_what_cpython_gives(box, reused, source, tmp_path):
    expected = in_cpython(source, tmp_path)
    for sandbox in (box, reused):
        result = sandbox.run(source, stdin=STDIN, main=True, limits=ROOMY)
        assert (result.ok, result.stdout) == expected, result.error


@pytest.mark.parametrize("source", WITH_PACKAGES, ids=lambda s: s[-40:])
def test_numpy_and_scipy_need_no_option(box, source, monkeypatch, capsys):
    if not find_spec("scipy" if "scipy" in source else "numpy"):
        pytest.skip("it is not installed")
    monkeypatch.setattr(sys, "stdin", io.StringIO(STDIN))
    ended_well = False
    with suppress(ImportError):
        exec(source, {})
        ended_well = True
    result = box.run(source, stdin=STDIN, main=True, limits=ROOMY)
    assert (result.ok, result.stdout) == (ended_well, capsys.readouterr().out), result.error


def in_thread(body):
    return f"import os, threading\ndef main():\n    {body}\nthreading.Thread(target=main).start()"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("while True: pass", "timeout"),
        ("threading.Event().wait()", "timeout"),
        ("lock = threading.Lock(); lock.acquire(); lock.acquire()", "timeout"),
        ("bytes(10**10)", "memory"),
        ("while True: os.write(1, b'x' * 999)", "output"),
        ("os.write(1, bytes(10**6))", "output"),
        ("open('/etc/passwd')", "rejected"),
    ],
)
def test_the_limits_hold_in_a_thread(either, body, status):
    result = either.run(in_thread(body), main=True, limits=Limits(timeout_s=0.03, output_kb=8))
    assert (result.status, result.error.line) == (status, 3)


def test_a_thread_that_raises_prints_its_traceback(box):
    result = box.run(in_thread("1 / 0"), main=True)
    assert result.ok
    assert result.stderr.splitlines() == [
        "Exception in thread Thread-1 (main):",
        "Traceback (most recent call last):",
        '  File "<program>", line 3, in main',
        "ZeroDivisionError: division by zero",
    ]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("name = 'notes.txt'; open(name, 'w')", "no files"),
        ("import io; io.FileIO('notes.txt')", "no files"),
        ("import os; os.write(3, b'x')", "no files"),
        ("import fileinput; fileinput.input('notes.txt')", "no files"),
        ("import logging; logging.basicConfig(filename='notes.txt')", "no files"),
        ("from pathlib import Path; Path('a')", "no files"),
        ("from os import *; system('true')", "no files or processes"),
        ("import socket; socket.socket()", "socket is not available"),
        ("from subprocess import run; run('true')", "subprocess is not available"),
        ("from signal import SIGINT; print(SIGINT == 2)", "signal is not available"),
        ("from unittest.mock import Mock\nclass A(Mock): pass\nA()", "mock is not available"),
        ("import importlib.machinery as m; m.PathFinder()", "machinery is not available"),
        ("import json.scanner as m; m.re.compile('')", "scanner is not available"),
        ("if True: __builtins__['len']", "reserved"),
        ("if True: ().__class__", "type(x)"),
        ("if True: help(len)", "__doc__"),
        ("import logging; logging.Formatter('%(a)s').formatMessage(len)", "public fields"),
        (
            "import logging; logging.basicConfig(format='{msg.__class__}', style='{')\n"
            "log = logging.getLogger(); log.handlers[0].format(log.makeRecord(*'abcde', (), 0))",
            "public fields",
        ),
    ],
)
def test_a_real_attempt_is_refused_with_the_reason(box, source, reason):
    result = box.run(source, main=True)
    assert (result.status, reason in result.error.message) == ("rejected", True), result.error


@pytest.mark.parametrize("use", ["load", "ctypeslib", "testing.measure", "ones(1).ctypes"])
def test_numpys_plain_ways_out_are_withheld(box, use):
    pytest.importorskip("numpy")
    assert not box.run(f"import numpy; numpy.{use}").ok


def test_nothing_passes_from_one_run_of_a_source_to_the_next(either):
    source = """if 1:
        import atexit, gc, logging, os, sys, threading
        log = logging.getLogger()
        print(input(), os.environ, sys.argv, log.handlers, gc.get_threshold()[0] > 9)
        os.environ["a"] = "b"; sys.argv.append(1); logging.basicConfig(); gc.set_threshold(9)
        threading.Thread(target=print, daemon=True).start(); atexit.register(print, "end")"""
    results = either.map(Job(source, stdin=str(n), main=True) for n in range(20))
    assert [r.stdout for r in results] == [
        f"{n} {{}} ['program'] [] True\nend\n" for n in range(20)
    ]


def test_a_repeated_source_is_compiled_once_and_charged_each_time():
    source = "x = 0\n" * 5000
    with Sandbox(workers=1) as box:
        first = box.run(source, main=True)
        box._all[0].launchers[0].reap(0)  # The compiler, which is started again only if needed.
        results = list(box.map([Job(source, main=True)] * 20))
        assert 0 not in box._all[0].launchers[0]._forks
    assert all(result.ok and result.cpu_s > first.cpu_s / 2 for result in results)


@pytest.mark.parametrize("isolation", ["process", "worker"])
def test_only_the_jobs_that_need_a_larger_template_run_under_it(isolation, processes):
    sources = ["import csv; 1", "2", "3", "import zlib; 4"]
    with Sandbox(workers=1, isolation=isolation) as box:
        assert [r.value for r in box.map(sources * 8)] == [1, 2, 3, 4] * 8
        assert (len(processes.templates(box)), set(box._all[0]._tiers)) == (2, {*sources[::3]})


def test_large_streams_fit_in_little_more_than_their_size(box):
    text = "1234567\n" * (3 << 20)
    source = "import os; os.write(1, os.read(0, os.fstat(0).st_size))"
    limits = Limits(timeout_s=20, memory_mb=64, output_kb=2**15)
    assert box.run(source, stdin=text, main=True, limits=limits).stdout == text
