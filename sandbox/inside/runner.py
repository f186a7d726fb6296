"""A worker's life: read requests, run them, and say how each ended."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import make_dataclass
from time import thread_time
from types import CodeType, FrameType
from typing import Any, NoReturn, cast

from sandbox import protocol, values
from sandbox.inside import channel, clock, compiler, driver, guards, library, namespace, threads
from sandbox.model import Status
from sandbox.policy.rules import PolicyError, describe_refusal
from sandbox.policy.translation import Mode
from sandbox.protocol import RESULT_HEADER, STATUSES, Request, Setup

_ErrorFields = tuple[str, str, int | None]
_NO_FRAME = ("error return without exception set",)
_INT_DIGITS = sys.get_int_max_str_digits()
_GC_THRESHOLDS = gc.get_threshold()
# Reading a named tuple's field writes to the page that holds its name. Reading a slot does not.
_SlottedRequest = cast(type[Request], make_dataclass("Request", Request._fields, slots=True))
_IDLE = _SlottedRequest(*Request("", 0, 0, 0, 0))
_pack_result = RESULT_HEADER.pack
_STATUS_NUMBERS = {status: number for number, status in enumerate(STATUSES)}


class _Rejected(Exception):
    """The source never ran."""


class Runner:
    def __init__(self, setup: Setup) -> None:
        self._reuse, self.globals = setup.reuse, setup.globals
        self.channel = channel.Channel(self._overflow)
        self.request = _IDLE
        self.began_s = 0.0
        self._working = False
        self._value_room = 0
        self._names: dict[str, Any] = {}
        self._reserve = bytes(4 << 20)  # Never touched, and freed to report a MemoryError.
        clock.install(self._time_out)

    def serve(self, descriptor: int) -> None:
        self.channel.descriptor = descriptor
        try:
            while requests := channel.receive(descriptor):
                for fields in requests:
                    self._run(_SlottedRequest(*fields))
                if not self._reuse and self.request.action == "run":
                    return
                clock.stop()
        except MemoryError:
            self._die("memory", ("MemoryError", "the job does not fit in its memory limit", None))
        except driver.DriverFault as fault:
            self.channel.send(protocol.frame(protocol.FAULT, str(fault).encode(errors="replace")))

    def _run(self, request: Request) -> None:
        self.request = request
        library.set_seed(request.seed)
        self.channel.begin(request.stdin, request.output_bytes, hold=request.driver is not None)
        if request.action != "run":
            self._attempt(self._compile_only, last=False)
        elif request.inputs is None:
            self._attempt(self._run_job, last=True)
        elif self._attempt(self._load, last=False):
            for arguments in request.inputs:
                self.channel.begin(request.stdin, request.output_bytes, hold=False)
                if request.stdin:
                    self.channel.rewind()
                self._attempt(self._call, arguments, last=False)

    def _attempt(self, work: Callable[..., bytes], *arguments: bytes, last: bool) -> bool:
        """Do one piece of work under the limits, and send its result. Returns whether it was ok."""
        request = self.request
        self._value_room = request.value_bytes
        status: Status = "ok"
        self.began_s = clock.start(request.timeout_s, 0 if arguments else request.spent_s)
        self._working = True
        try:
            payload = work(*arguments)
        except driver.DriverFault:
            raise
        except BaseException as error:
            status, failure = self._classify(error)
            if status not in protocol.SURVIVABLE:
                self._die(status, failure)
            payload = values.encode(list(failure))
        output = self.channel.drain()
        if last and (self._reuse or request.shares_process):
            self._tidy()  # Finalizers are the program's code, so they run on its time.
        cpu_s = thread_time() - self.began_s
        if cpu_s > request.timeout_s:
            self.channel.send(output)
            self._time_out(None)
        self._working = False
        self.channel.send(output + _result(status, cpu_s, payload))
        return status == "ok"

    def _classify(self, error: BaseException) -> tuple[Status, _ErrorFields]:
        kind = type(error)
        # CPython 3.11 raises the second when there is no memory for another frame.
        if issubclass(kind, MemoryError) or (kind is SystemError and error.args == _NO_FRAME):
            self._reserve = b""
            message = f"the program needs more than {self.request.memory_bytes / 2**20:g} MB"
            return "memory", ("MemoryError", message, compiler.line_of(error))
        if kind is _Rejected:
            name, message, line = error.args
            return "rejected", (name, message[: protocol.MAX_MESSAGE], line)
        if kind is values.TooLarge or kind is values.TooLong:
            return "output", ("OutputLimit", str(error), None)
        if kind is clock.Timeout:
            return "timeout", ("Timeout", "a call ran past its limit", compiler.line_of(error))
        return "rejected" if issubclass(kind, PolicyError) else "error", driver.describe(error)

    def _run_job(self) -> bytes:
        request = self.request
        if request.driver is not None:
            drive = driver.load(request.driver)
            program = driver.Program(self, self._code()[0])
            *args, kwargs = values.decode(request.arguments or b"[null]")
            return self.encode(drive(program, *args, **kwargs or {}))
        if request.call is not None:
            self._run_top_level()
            return self._call(request.arguments or b"[null]")
        payload = self._encode_last(self._run_top_level())
        if "io" in library.imported or "__del__" in request.source:
            self._finalize()
        return payload

    def _encode_last(self, value: object) -> bytes:
        if value is None:  # It counts against no limit.
            return b"null"
        try:
            try:
                return self.encode(value)
            except TypeError:
                return self.encode(repr(value))
        except values.TooLarge:
            if self.request.main:  # A script's last expression is seldom meant as a value.
                return b"null"
            raise

    def _finalize(self) -> None:
        """Free the program's objects, as CPython does at exit, since one may still hold output."""
        self.channel.flush()
        self.channel.restore_streams()
        self._names = {}
        guards.OWN.clear()
        gc.collect()

    def _compile_only(self) -> bytes:
        request = self.request
        filename = compiler.PROGRAM if request.action == "compile" else compiler.LOADED
        mode = _mode(request) if request.action == "compile" else "exec"
        try:
            return self.encode(compiler.dump(request.source, filename, mode, main=request.main))
        except (SyntaxError, PolicyError) as error:
            raise _Rejected(*describe_refusal(error)) from None

    def _code(self) -> list[CodeType]:
        request = self.request
        if request.code:
            return compiler.load(request.code)
        try:
            return compiler.compile_source(
                request.source, compiler.PROGRAM, _mode(request), main=request.main
            )
        except (SyntaxError, PolicyError) as error:
            raise _Rejected(*describe_refusal(error)) from None

    def _load(self) -> bytes:
        self._run_top_level()
        return b"null"

    def _run_top_level(self) -> object:
        """Returns the value of the last expression, if that was compiled to give one."""
        parts, value = self._code(), None
        self._names = self.new_namespace()
        try:
            try:
                for code in parts:
                    value = eval(code, self._names)
            except (MemoryError, PolicyError):
                raise
            except BaseException:
                self._wind_up()
                raise
            self._wind_up()
        except SystemExit as stop:
            if stop.code is not None and not (isinstance(stop.code, int) and stop.code == 0):
                raise
        return value

    def _wind_up(self) -> None:
        """However a script ends, its threads and exit functions run, and its output is flushed."""
        if library.imported and self.request.call is None:
            threads.finish()
            channel.flush_replacements()

    def _call(self, arguments: bytes) -> bytes:
        name = self.request.call
        if name not in self._names or name == "__builtins__":
            raise NameError(f"the program does not define {name!r}")
        *args, kwargs = values.decode(arguments)
        return self.encode(self._names[name](*args, **kwargs or {}))

    def new_namespace(self) -> dict[str, Any]:
        names = namespace.new(main=self.request.main)
        if self.globals:
            names |= values.decode(self.globals)
        return names

    def encode(self, value: object) -> bytes:
        try:
            data = values.encode(value, self._value_room)
        except values.TooLong:
            limit_kb = self.request.value_bytes / 1024
            raise values.TooLarge(f"the value is larger than {limit_kb:g} KB") from None
        self._value_room -= len(data) + protocol.REPORT_BYTES
        return data

    def forget_request(self) -> None:
        """Tidy up in the template. A fork would write to the request's pages in freeing it."""
        clock.stop()
        self._tidy()
        self.request = _IDLE

    def _tidy(self) -> None:
        """Leave nothing of this job for the next."""
        self.channel.begin(b"", self.request.output_bytes, hold=True)
        self._names = {}
        self.channel.close_streams()
        guards.OWN.clear()
        threads.reset()
        gc.collect()
        self.restore()

    def restore(self) -> None:
        """Undo all that a program can change outside its own namespace."""
        gc.enable()
        gc.set_threshold(*_GC_THRESHOLDS)
        threads.reset()  # A finalizer may have left more.
        self.channel.drain()
        self.channel.close_streams()
        clock.set_depth()
        library.restore()
        library.set_seed(self.request.seed)
        sys.set_int_max_str_digits(_INT_DIGITS)

    def _time_out(self, frame: FrameType | None) -> None:
        # A frame must not be torn, nor a job answered twice. The hard timer is still running.
        if self._working and not self.channel.sending:
            message = protocol.timeout_message(self.request.timeout_s)
            self._die("timeout", ("Timeout", message, compiler.line_running(frame)))

    def _overflow(self) -> None:
        message = f"the program printed more than {self.request.output_bytes / 1024:g} KB"
        self._die("output", ("OutputLimit", message, compiler.line_running(sys._getframe())))

    def _die(self, status: Status, failure: _ErrorFields) -> NoReturn:
        """End the job and the process at once, so that the program cannot catch it."""
        try:
            self._reserve = b""
            sys.setrecursionlimit(sys.getrecursionlimit() // 2 + 2**30)
            cpu_s = thread_time() - self.began_s if self._working else 0
            clock.start(1)
            if status != "output":
                with suppress(Exception):
                    self.channel.flush()
            payload = values.encode(list(failure))
            self.channel.send(self.channel.held_frames() + _result(status, cpu_s, payload))
        finally:
            os._exit(0)


def _mode(request: Request) -> Mode:
    return "keep value" if request.call is None and request.driver is None else "exec"


def _result(status: Status, cpu_s: float, payload: bytes) -> bytes:
    return protocol.frame(protocol.RESULT, _pack_result(_STATUS_NUMBERS[status], cpu_s) + payload)
