"""The handle through which a driver examines a program."""

import marshal
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from time import thread_time
from types import CodeType
from typing import Any, Protocol

from sandbox import protocol, values
from sandbox.inside import clock, compiler, namespace, ownership, system
from sandbox.inside.channel import Channel
from sandbox.policy.rules import PolicyError, describe_refusal


class _Runner(Protocol):
    """What a `Program` needs of the worker that runs its job."""

    request: protocol.Request
    channel: Channel
    began_s: float

    def new_namespace(self) -> dict[str, Any]: ...

    def encode(self, value: object) -> bytes: ...

    def restore(self) -> None: ...


def describe(error: BaseException) -> tuple[str, str, int | None]:
    """An exception's type, its message, and its line in the job's source."""
    kind = type(error)
    name = "PolicyError" if issubclass(kind, PolicyError) else _name(kind)
    if name == "PolicyError" and not issubclass(kind, PolicyError):  # That name means a refusal.
        name = f"{namespace.NOT_MAIN}.{name}"
    try:
        message = str.__str__(str(error))
    except (Exception, SystemExit, KeyboardInterrupt, GeneratorExit):
        message = "<exception str() failed>"
    return name[:200], message[: protocol.MAX_MESSAGE], compiler.line_of(error)


_name = vars(type)["__name__"].__get__


class Program(ownership.Sealed):
    """Its private attributes are out of a driver's reach, like those of any library object."""

    Timeout = clock.Timeout
    PolicyError = PolicyError
    describe = staticmethod(describe)
    timed = staticmethod(clock.timed)
    owns = staticmethod(ownership.is_own)
    state = staticmethod(ownership.state)
    instances = staticmethod(ownership.instances)

    def __init__(self, runner: _Runner, code: CodeType) -> None:
        self._runner = runner
        self._compiled: dict[tuple[str | None, bool], CodeType] = {(None, False): code}
        self._builtins: list[object] = []
        self.source = runner.request.source

    def load(
        self,
        source: str | None = None,
        *,
        into: dict[str, Any] | None = None,
        skip_errors: bool = False,
    ) -> dict[str, Any]:
        """Run the job's source, or other source, and return the namespace that it filled."""
        if (code := self._compiled.get((source, skip_errors))) is None:
            code = self._compiled[source, skip_errors] = self._compile(source, skip_errors)
        names = {} if into is None else into
        if type(names) is not dict:
            raise TypeError(f"into must be a dict, not {type(into).__name__}")
        # A namespace that is loaded into again keeps its builtins, and so its `random`.
        if id(names.get("__builtins__")) not in map(id, self._builtins):
            new = self._runner.new_namespace()
            names.update(new | names, __builtins__=new["__builtins__"])
            self._builtins[8:] = [new["__builtins__"]]
        if source not in self._runner.request.libraries:  # These leave a raised limit standing.
            clock.set_depth()
        exec(code, names)
        return names

    def _compile(self, source: str | None, skip_errors: bool) -> CodeType:
        request = self._runner.request
        if source is not None and source in request.libraries and not skip_errors:
            if dumped := (request.library_code or {}).get(source):
                return compiler.load(dumped)[0]
            return compiled(source, compiler.LOADED, request.main)
        return compiler.compile_source(
            self.source if source is None else source,
            compiler.PROGRAM if source is None else compiler.LOADED,
            "skip errors" if skip_errors else "exec",
            main=request.main,
        )[0]

    def end_within(self, cpu_s: float) -> None:
        """End the job after this much more CPU time, or at its own limit. It can be put off."""
        spent_s = self.cpu_s()
        clock.start(min(spent_s + cpu_s, self._runner.request.timeout_s), spent_s)

    def report(self, value: object) -> None:
        """Send a value now, so that it arrives however the job ends."""
        self._runner.channel.send(protocol.frame(protocol.REPORT, self._runner.encode(value)))

    def plain(self, value: object) -> Any:
        """A deep copy made of exact builtin types, for which none of the value's own code runs."""
        kind = type(value)
        if value is None or kind is bool or kind is int or kind is str or kind is float:
            return value
        limit = self._runner.request.memory_bytes // 8
        return values.decode(values.encode(value, limit, dicts_only=True))

    @staticmethod
    def packed(value: Any) -> bytes:
        """Bytes to hash, equal only for equal values. Empty unless all its types are builtin."""
        try:
            return marshal.dumps(value, 2)  # Later versions also record which objects are shared.
        except ValueError:
            return b""

    @staticmethod
    def record_warnings(keep: Callable[[Any], object]) -> Callable[[], None]:
        """Pass each warning to `keep`, until the function that this returns is called."""
        stack = ExitStack()
        stack.enter_context(warnings.catch_warnings(action="always"))
        vars(warnings)["showwarning"] = lambda message, *_: keep(message)
        return lambda: stack.close()

    def mute(self) -> None:
        """Drop whatever is printed from now on. It does not count against the output limit."""
        self._runner.channel.muted = True

    def output(self) -> str:
        """What was printed since the last call. It no longer counts against the output limit."""
        return self._runner.channel.take_stdout()

    def stdin(self, text: str) -> None:
        self._runner.channel.set_stdin(text)

    def argv(self, *arguments: str) -> None:
        system.argv[1:] = map(str.__str__, arguments)

    def reset(self) -> None:
        """Put the streams and the modules back as they were when the job began."""
        self._runner.restore()

    def cpu_s(self) -> float:
        """The CPU time that the job has used."""
        return thread_time() - self._runner.began_s


@lru_cache(2048)
def compiled(source: str, filename: str, main: bool, /) -> CodeType:
    """The code of a driver or a library. Forks inherit what their template has put here."""
    return compiler.compile_source(source, filename, main=main)[0]


_kept: list[str] = []


def keep(source: str) -> None:
    """Give a driver the next number, and compile it."""
    _kept.append(source)
    with suppress(Exception):  # `load` will say what is wrong with it.
        compiled(source, compiler.DRIVER, False)


class DriverFault(Exception):
    """The driver is at fault, not the program."""


def load(driver: str | int) -> Callable[..., Any]:
    source = _kept[driver] if isinstance(driver, int) else driver
    names = namespace.new(main=False)
    try:
        exec(compiled(source, compiler.DRIVER, False), names)
    except (SyntaxError, PolicyError) as error:
        kind, message, line = describe_refusal(error)
        raise DriverFault(f"line {line}: {kind}: {message}") from None
    if not callable(drive := names.get("drive")):
        raise DriverFault("it must define drive(program, ...)")
    return drive  # type: ignore[no-any-return]
