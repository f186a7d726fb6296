"""The handle through which a driver examines a program."""

from collections.abc import Callable
from time import thread_time
from types import CodeType
from typing import TYPE_CHECKING, Any

from sandbox import protocol, values
from sandbox.inside import clock, compiler, namespace
from sandbox.policy import PolicyError, describe_refusal

if TYPE_CHECKING:
    from sandbox.inside.runner import Runner


class Program:
    """Its private attributes are out of a driver's reach, like those of any library object."""

    Timeout = clock.Timeout
    PolicyError = PolicyError

    def __init__(self, runner: "Runner", code: CodeType) -> None:
        self._runner = runner
        self._main = runner.request.main
        self._compiled: dict[tuple[str | None, bool], CodeType] = {(None, False): code}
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
            code = self._compiled[source, skip_errors] = compiler.compile_source(
                self.source if source is None else source,
                compiler.PROGRAM if source is None else compiler.LOADED,
                "skip_errors" if skip_errors else "exec",
                main=self._main,
            )
        names = self._runner.new_namespace()
        if into is not None:
            if type(into) is not dict:
                raise TypeError(f"into must be a dict, not {type(into).__name__}")
            own_builtins = names["__builtins__"]
            into.update(names | into, __builtins__=own_builtins)
            names = into
        clock.set_depth()
        try:
            exec(code, names)
        finally:
            names.pop(compiler.VALUE, None)
        return names

    @staticmethod
    def timed(cpu_s: float, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call the function, and raise `Timeout` if it uses more CPU time than this."""
        return clock.timed(cpu_s, function, *args, **kwargs)

    def report(self, value: object) -> None:
        """Send a value now, so that it arrives however the job ends."""
        self._runner.channel.send(protocol.frame(protocol.REPORT, self._runner.encode(value)))

    @staticmethod
    def describe(error: BaseException) -> tuple[str, str, int | None]:
        """An exception's type, its message, and its line in the job's source."""
        return describe(error)

    def plain(self, value: object) -> Any:
        """A deep copy made of exact builtin types, for which none of the value's own code runs."""
        kind = type(value)
        if value is None or kind is bool or kind is int or kind is str or kind is float:
            return value
        limit = self._runner.request.memory_bytes // 8
        return values.decode(values.encode(value, limit, dicts_only=True))

    def output(self) -> str:
        """What was printed since the last call. It no longer counts against the output limit."""
        return self._runner.channel.take_stdout()

    def stdin(self, text: str) -> None:
        self._runner.channel.set_stdin(text)

    def cpu_s(self) -> float:
        """The CPU time that the job has used."""
        return thread_time() - self._runner.began_s


def describe(error: BaseException) -> tuple[str, str, int | None]:
    kind = type(error)
    name = "PolicyError" if issubclass(kind, PolicyError) else _name(kind)
    try:
        message = str.__str__(str(error))
    except (Exception, SystemExit, KeyboardInterrupt, GeneratorExit):
        message = "<exception str() failed>"
    return name[:200], message[: protocol.MAX_MESSAGE], compiler.line_of(error)


_name = vars(type)["__name__"].__get__
_drivers: dict[str, CodeType] = {}


def compiled(source: str) -> CodeType:
    """A driver's code. The template fills this cache, so that its forks find it there."""
    if source not in _drivers:
        if len(_drivers) >= protocol.MAX_DRIVERS:
            _drivers.clear()
        _drivers[source] = compiler.compile_source(source, compiler.DRIVER)
    return _drivers[source]


class Unusable(Exception):
    """The driver is at fault, not the program."""


def load(source: str) -> Callable[..., Any]:
    names = namespace.new(main=False)
    try:
        exec(compiled(source), names)
    except (SyntaxError, PolicyError) as error:
        kind, message, line = describe_refusal(error)
        raise Unusable(f"line {line}: {kind}: {message}") from None
    if not callable(drive := names.get("drive")):
        raise Unusable("it must define drive(program, ...)")
    return drive  # type: ignore[no-any-return]
