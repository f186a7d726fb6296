"""What the caller, a template and its workers say to each other.

    caller --- control socket ---> template     forks workers, and never sees a job
       '------ a socket each ----> worker       confined, and trusted with nothing

Requests come from the caller, so they travel as marshal. Replies never do.
"""

import struct
from typing import NamedTuple

from sandbox.model import Status

# Every message is a frame: this header, of a kind and a length, and then that many bytes.
HEADER = struct.Struct("<cQ")

# To a template, with a number in the length's place. Both first end the worker that it has.
FORK = b"f"  # With the new worker's socket, and the bytes of memory that it may use.
REAP = b"k"  # Answered with how the worker ended.

# To a template, before a WORK frame with a driver or a library: compile it for all later forks.
COMPILE = b"c"
CACHED_SOURCES = 2048
CACHED_CHARACTERS = 1 << 16  # A longer source is compiled anew by each worker.

# To a template its `Setup`, and to a worker a list of `Request`s.
WORK = b"w"

# From a worker. Each job ends with one RESULT.
STDOUT = b"o"
STDERR = b"e"
REPORT = b"p"
RESULT = b"r"  # OUTCOME, then the encoded value, or else the error's type, message and line.
FAULT = b"x"  # The job's driver is unusable.

OUTCOME = struct.Struct("<Bd")  # An index into STATUSES, and CPU seconds.
STATUSES: tuple[Status, ...] = ("ok", "error", "rejected", "timeout", "memory", "output", "crashed")
SURVIVABLE = STATUSES[:3]  # After any other, the worker is replaced.
MAX_MESSAGE = 10_000  # Characters of an error's message.


class Setup(NamedTuple):
    modules: tuple[str, ...]
    globals: bytes
    reuse: bool
    seccomp: bytes | None


class Request(NamedTuple):
    source: str
    call: str | None
    arguments: bytes | None
    stdin: str
    main: bool
    driver: str | None
    libraries: tuple[str, ...]
    seed: int
    timeout_s: float
    memory_bytes: int
    output_bytes: int
    value_bytes: int
    inputs: list[bytes] | None = None
    """Arguments for many calls. The top level gets a RESULT, and then each call does."""


def frame(kind: bytes, payload: bytes | bytearray) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def timeout_message(timeout_s: float) -> str:
    return f"the program ran past its limit of {timeout_s:g} s of CPU time"
