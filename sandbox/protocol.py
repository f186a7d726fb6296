"""What the caller, a template and its forks say to each other.

    caller --- control socket ---> template     forks on request, and never sees a program
       |------ a socket ---------> compiler     confined; compiles programs, and runs none
       '------ a socket each ----> runners      confined, and trusted with nothing

Requests come from the caller, so they travel as marshal. The caller never unmarshals a reply.
"""

import struct
from typing import Literal, NamedTuple

from sandbox.model import Result, Status

# A command to a template: its kind, a slot that holds one fork, and a number.
COMMAND = struct.Struct("<cBQ")
FORK = b"f"  # Replace the slot's fork. With its socket, and the bytes of memory that it may use.
REAP = b"k"  # End the slot's fork, and answer with its exit code.
IDENTIFY = b"i"  # Answer with the process id of the slot's fork, or 0.
DRIVER = b"d"  # A WORK frame follows with a driver's source. Compile it for all later forks.

# Every other message is a frame: this header, of a kind and a length, and then that many bytes.
HEADER = struct.Struct("<cQ")
WORK = b"w"  # To a template its `Setup`, and to a fork a list of `Request`s.

# From a fork. Each request ends with one RESULT.
STDOUT = b"o"
STDERR = b"e"
REPORT = b"p"
RESULT = b"r"  # RESULT_HEADER, then the encoded value, or else the error's type, message and line.
FAULT = b"x"  # The job's driver is unusable.

# Each module slows every fork, so templates come in tiers, each with more than the one before. A
# fork whose job needs a higher tier exits with that tier's number added to this.
MISSED_A_MODULE = 98
TIERS = range(4)

RESULT_HEADER = struct.Struct("<Bd")  # An index into STATUSES, and CPU seconds.
STATUSES: tuple[Status, ...] = ("ok", "error", "rejected", "timeout", "memory", "output", "crashed")
SURVIVABLE = STATUSES[:3]  # After any other, the process is replaced.
MAX_MESSAGE = 10_000  # Characters of an error's message.
REPORT_BYTES = 16  # What a report counts for, beyond its length.


class Setup(NamedTuple):
    modules: tuple[str, ...]
    globals: bytes
    reuse: bool
    seccomp_waived: bool = False
    seccomp: bytes | None = None
    tier: int = 0
    packages: bool = True
    """Whether the higher tiers offer numpy and scipy, which the policy alone cannot confine."""


class Request(NamedTuple):
    source: str
    timeout_s: float
    memory_bytes: int
    output_bytes: int
    value_bytes: int
    call: str | None = None
    arguments: bytes | None = None
    stdin: bytes = b""
    main: bool = False
    driver: str | int | None = None
    """Its source, or its number among those that the template was given."""
    libraries: tuple[str, ...] = ()
    seed: int = 0
    inputs: list[bytes] | None = None
    """Arguments for many calls. The top level gets a RESULT, and then each call does."""
    action: Literal["run", "compile", "compile library"] = "run"
    code: bytes | None = None
    """The source as the compiler returned it."""
    library_code: dict[str, bytes] | None = None
    spent_s: float = 0.0
    """What compiling has already taken of `timeout_s`."""
    shares_process: bool = False
    """It is one of several runs of one source, which may follow each other in a fresh process."""


Submission = Request | Result  # A job that is refused unsent is already its result.


def frame(kind: bytes, payload: bytes | bytearray) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def timeout_message(timeout_s: float) -> str:
    return f"the program ran past its limit of {timeout_s:g} s of CPU time"
