"""Filling Python's caches in the template, so that its forks need not.

A fork copies each page that it writes to, and that is most of what a short job costs. One miss in
the cache of methods writes to four pages, and one call of code that is not yet specialized to more.
"""

import _socket
import marshal
import typing
from contextlib import closing

from sandbox import protocol, values
from sandbox.inside import compiler
from sandbox.inside.runner import Runner
from sandbox.protocol import Request

_TURNS = 10  # CPython 3.11 specializes a function at its eighth call.
_PROGRAM = """
from typing import List
import math
def f(a):
    for x in a:
        if x: return [x + 1, "a", (math.pi,)]
print(*map(int, input().split()))
f([1])"""
_LIBRARY = "f([1])"
_DRIVER = """
def drive(program, library, _):
    program.mute()
    program.load(library, into=program.load())
    program.report({"calls": 1})
    return True"""


def fill_library_caches() -> None:
    """typing caches a hint when it is first spelt, which costs more than many programs do."""
    hints = vars(typing)
    for kind in int, str, float, bool:
        hints["List"][hints["List"][kind]]
        hints["Optional"][kind]
        hints["Tuple"][kind, kind]


def rehearse(runner: Runner) -> None:
    """Serve jobs of our own, by the very path that a fork takes, and then forget them."""
    code = compiler.dump(_PROGRAM, compiler.PROGRAM, "keep value", main=False)
    script = Request(_PROGRAM, 60.0, 1 << 20, 999, 999, stdin=b"1\n", code=code)
    driven = script._replace(
        driver=_DRIVER,
        arguments=values.encode([_LIBRARY, (), None]),
        libraries=(_LIBRARY,),
        library_code={_LIBRARY: compiler.dump(_LIBRARY, compiler.LOADED, "exec", main=False)},
    )
    for kind in str, list, dict, set, tuple, int:
        for name in vars(kind):
            getattr(kind, name)
    user_globals, runner.globals = runner.globals, b""  # They may be large.
    for request in [driven, script] * _TURNS:
        caller, worker = _socket.socketpair()
        with closing(caller), closing(worker):
            caller.sendall(protocol.frame(protocol.WORK, marshal.dumps([tuple(request)])))
            caller.shutdown(_socket.SHUT_WR)
            runner.serve(worker.fileno())
        runner.forget_request()
    runner.globals = user_globals
