"""One of a sandbox's workers: it takes requests, and sees each through the right processes.

With a fresh process for each job, what costs most is the memory that the process must copy from
its template, and compiling touches more of it than most programs do. So a lasting process
compiles, and the fresh one receives the code. Two fresh ones take turns, so that one gets ready
while the other runs.

A job starts under the smallest template, and moves to a higher tier if it needs a module from one.
"""

import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile
from typing import TypeVar, cast

from sandbox import protocol
from sandbox.launcher import Launcher
from sandbox.link import NotStarted
from sandbox.model import Error, Result, SandboxError
from sandbox.protocol import SURVIVABLE, Request, Setup, Submission

_LASTING = 0  # The slot of the compiler, or of the process that is reused.
_ATTEMPTS = 20
_KILLS = 5  # A job that is killed so often is likely the cause, as by using the machine's memory.
_FAULTS = signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL
_CODE_BYTES = 1 << 26
_LIBRARY_BYTES = 1 << 25
_RECENT_SOURCES = 64
_RECENT_CODE_BYTES = 1 << 20
_HEAVY_S = 0.1
_HEAVY_BYTES = 1 << 19

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class _NeedsTier(Exception):
    def __init__(self, tier: int) -> None:
        self.tier = tier


class _Killed(Exception):
    """Something else ended the process, since a program can send no signal."""


class Libraries:
    """Compiled libraries, which a sandbox's workers share. A race only costs some compiling."""

    def __init__(self) -> None:
        self.code: dict[tuple[str, bool], bytes] = {}
        self._bytes = 0

    def add(self, source: str, main: bool, code: bytes) -> None:
        if self._bytes > _LIBRARY_BYTES:
            self.code, self._bytes = {}, 0
        self.code[source, main] = code
        self._bytes += len(source) + len(code) + 200


class Worker:
    """Used by one thread at a time."""

    def __init__(self, setup: Callable[[], Setup], libraries: Libraries, *, reuse: bool) -> None:
        self.launchers = [Launcher(setup, n, lambda: self._abandoned()) for n in protocol.TIERS]
        self._abandoned: Callable[[], bool] = bool
        self._reuse = reuse
        self._fresh_slot = 1
        self._libraries = libraries
        self._compiled: dict[Request, Result] = {}
        self._tiers: dict[str, int] = {}  # By source, for those that have needed a higher one.

    def run(self, requests: Sequence[Request], abandoned: Callable[[], bool]) -> list[Result]:
        """The results of at least the first request. All must have the same memory limit."""
        self._abandoned = abandoned
        try:
            return self._exchange(_LASTING, requests) if self._reuse else self._run_fresh(requests)
        finally:
            self._abandoned = bool  # It refers to the sandbox, which must stay collectable.

    def _run_fresh(self, requests: Sequence[Request]) -> list[Result]:
        alike = requests[1:] if requests[0].shares_process else ()
        codes = self._compile(requests[: len(requests) - len(alike)])
        results = []
        # All are made ready first, since each fork empties the processor's caches of this code.
        for ready in list(map(self._with_code, requests, codes)):
            if isinstance(ready, Result):
                results.append(ready)
                continue
            self._fresh_slot = 3 - self._fresh_slot
            others = [ready._replace(stdin=other.stdin) for other in alike] if alike else []
            results += self._exchange(self._fresh_slot, [ready, *others])
            if is_heavy(results[-1]):
                break
        return results

    def _with_code(self, request: Request, code: Result) -> Submission:
        if not code.ok:
            return replace(code)
        libraries = {source: self._library(source, request) for source in request.libraries}
        return request._replace(code=code.value, library_code=libraries, spent_s=code.cpu_s)

    def _compile(self, requests: Sequence[Request]) -> list[Result]:
        """The code of at least the first. A source that comes again is not compiled again."""
        wanted = list(map(_to_compile, requests))
        known = {key: self._compiled.get(key) for key in wanted}
        if new := [key for key, code in known.items() if code is None]:
            for key, code in zip(new, self._exchange(_LASTING, new), strict=False):
                known[key] = code
                if code.ok and len(code.value) < _RECENT_CODE_BYTES:
                    _remember(self._compiled, key, code)
        return cast(list[Result], list(takewhile(bool, map(known.get, wanted))))

    def _library(self, source: str, request: Request) -> bytes:
        """Its code. One that does not compile gets none, and fails again when it is loaded."""
        if (code := self._libraries.code.get((source, request.main))) is None:
            wanted = _to_compile(request)._replace(source=source, action="compile library")
            code = self._exchange(_LASTING, [wanted])[0].value or b""
            self._libraries.add(source, request.main, code)
        return code

    def _exchange(self, slot: int, requests: Sequence[Request]) -> list[Result]:
        """Send requests to a slot's fork, and to another if that one dies through no fault of
        theirs."""
        kills, cause = 0, NotStarted()
        for _ in range(_ATTEMPTS):
            tier, group = next(groupby(requests, self._tier)) if self._tiers else (0, requests)
            launcher = self.launchers[tier]
            try:
                return self._try_exchange(launcher, slot, list(group), kills + 1 < _KILLS)
            except _Killed:
                kills += 1
            except _NeedsTier as need:
                _remember(self._tiers, requests[0].source, need.tier)
            except NotStarted as error:
                cause = error
                launcher.reap(slot)
            except BaseException:
                launcher.reap(slot)
                raise
        raise SandboxError(f"the sandbox cannot start a worker: {cause}")

    def _tier(self, request: Request) -> int:
        return self._tiers.get(request.source, 0) if request.action == "run" else 0

    def _try_exchange(
        self, launcher: Launcher, slot: int, requests: Sequence[Request], may_retry: bool
    ) -> list[Result]:
        first = requests[0]
        link = launcher.link(slot, first.memory_bytes)
        if isinstance(first.driver, str) and slot != _LASTING:
            requests = [first._replace(driver=launcher.driver_by_number(first.driver, slot))]
        elif launcher.tier and slot != _LASTING:  # Its modules have state that nothing resets.
            requests = [first]
        link.set_backstop(first.timeout_s)
        link.send(list(map(tuple, requests)))
        explain_death = partial(_explain_death, launcher, slot, may_retry)
        results: list[Result] = []
        for request in requests:
            for number in range(1 + len(request.inputs or ())):
                try:
                    results.append(result := link.read_result(request, explain_death))
                except (_NeedsTier, _Killed) as cause:
                    if request is requests[0]:
                        raise
                    if isinstance(cause, _NeedsTier):
                        _remember(self._tiers, request.source, cause.tier)
                    return results
                if result.status not in SURVIVABLE:
                    launcher.reap(slot)
                    return results
                if number == 0 and result.status != "ok":
                    break
            if is_heavy(result) and len(results) < len(requests):
                launcher.reap(slot)
                return results
        if slot != _LASTING or first.inputs or not link.drained:
            with suppress(NotStarted):
                launcher.replace(slot, first.memory_bytes)
        return results


def _explain_death(launcher: Launcher, slot: int, may_retry: bool, request: Request) -> Result:
    code = launcher.reap(slot)
    if (tier := code - protocol.MISSED_A_MODULE) in protocol.TIERS[launcher.tier + 1 :]:
        raise _NeedsTier(tier)
    if -code in (signal.SIGPROF, signal.SIGXCPU):
        error = Error("Timeout", protocol.timeout_message(request.timeout_s))
        return Result("timeout", error=error, cpu_s=request.timeout_s)
    if may_retry and code < 0 and -code not in _FAULTS:
        raise _Killed
    how = f"exit status {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
    if -code == signal.SIGSEGV:
        how += ", as happens when recursion overflows the stack"
    return Result("crashed", error=Error("Crash", f"the worker ended with {how}"))


def _remember(recent: dict[_Key, _Value], key: _Key, value: _Value) -> None:
    recent[key] = value
    if len(recent) > _RECENT_SOURCES:
        del recent[next(iter(recent))]


def is_heavy(result: Result) -> bool:
    """Such a job ends its batch. More like it would fill memory, or leave other workers idle."""
    return result.cpu_s > _HEAVY_S or result.reply_bytes > _HEAVY_BYTES


def _to_compile(request: Request) -> Request:
    """The request without its data, which the compiler has no need to see."""
    return Request(
        request.source,
        request.timeout_s,
        request.memory_bytes,
        request.output_bytes,
        _CODE_BYTES,
        call=request.call,
        main=request.main,
        driver=request.driver and "",
        action="compile",
    )
