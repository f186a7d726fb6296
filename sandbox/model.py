"""What goes into a sandbox, and what comes out."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from types import ModuleType
from typing import Any, Literal

Status = Literal["ok", "rejected", "error", "timeout", "memory", "output", "crashed"]


class SandboxError(RuntimeError):
    """A fault of the sandbox itself. A program's fault is a `Result`, never an exception."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one job may use."""

    timeout_s: float = 2.0
    """CPU time, compilation included."""
    memory_mb: float = 256
    """Address space, beyond what an idle worker has."""
    output_kb: float = 1024
    """Standard output and standard error together."""
    value_kb: float = 16384
    """The returned value and a driver's reports together, as they are sent."""
    source_kb: float = 256
    """The length of the source, in characters."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not 0 < value <= 2**21:
                raise ValueError(f"{name} must be above 0 and at most {2**21}, not {value!r}")


@dataclass(frozen=True)
class Job:
    """A program, and what to do with it."""

    source: str
    _: KW_ONLY
    call: str | None = None
    """A function to call after the top level has run. Without it, the last expression counts."""
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] | None = None
    stdin: str = ""
    main: bool = False
    """Whether `__name__` is `"__main__"`."""
    driver: str | None = None
    """Source that defines `drive(program, *args, **kwargs)`, which runs in the program's place."""
    libraries: Sequence[str] = ()
    """Sources that the driver will load, and that many jobs share. They are compiled once."""
    limits: Limits | None = None
    """Replaces the sandbox's limits."""
    seed: int = 0
    """Seeds `random`."""

    def __post_init__(self) -> None:
        for name in ("source", "stdin", "call", "driver"):
            value = getattr(self, name)
            if type(value) is str or (value is None and name in ("call", "driver")):
                continue
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a str, not {type(value).__name__}")
            object.__setattr__(self, name, str.__str__(value))
        if not isinstance(self.args, tuple | list):
            raise TypeError(f"args must be a tuple of arguments, not {type(self.args).__name__}")
        if self.libraries and (
            isinstance(self.libraries, str) or any(type(s) is not str for s in self.libraries)
        ):
            raise TypeError("libraries must be a tuple of sources")
        if self.call is not None and self.driver is not None:
            raise ValueError("a job takes call or driver, not both")
        if (self.args or self.kwargs) and self.call is None and self.driver is None:
            raise ValueError("args and kwargs need call, the name of a function to pass them to")


@cache
def source_of(module: ModuleType) -> str:
    """The text of a module, to be sent as it stands as a job's driver or one of its libraries."""
    return inspect.getsource(module)


@dataclass(frozen=True, slots=True)
class Error:
    """Why a job did not end well."""

    type: str
    message: str
    line: int | None = None
    """In the job's source, counted from 1."""

    def __str__(self) -> str:
        what = f"{self.type}: {self.message}" if self.message else self.type
        return what if self.line is None else f"line {self.line}: {what}"


@dataclass(slots=True)
class Result:
    """How a job ended. `error` is None exactly when `status` is "ok"."""

    status: Status
    value: Any = None
    stdout: str = ""
    error: Error | None = None
    stderr: str = ""
    cpu_s: float = 0.0
    reports: tuple[Any, ...] = ()
    """What a driver reported along the way. These survive a timeout or a crash."""
    reply_bytes: int = field(default=0, repr=False, compare=False)
    """How much the worker sent."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"
