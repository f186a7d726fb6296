"""Keeping the template's memory in huge pages, for which forking and exiting do less.

The kernel copies and drops a page table's entries one by one, unless they are parts of one huge
page. A fork that writes still copies only 4 KB. Linux can make huge pages from 6.1 on, and only
out of aligned stretches of one mapping. Where it makes none, forks are merely slower.
"""

import ctypes
import sys

_HUGE_BYTES = 1 << 21
_MADV_COLLAPSE = 25  # From asm-generic/mman-common.h.
# Shared libraries that were loaded later would lie among Python's arenas, and part them.
_EXTENSIONS = """_bisect _blake2 _datetime _hashlib _heapq _json _opcode _queue _random _sha2
    _sha512 _socket _statistics _struct _typing array binascii cmath fcntl math resource unicodedata
    _decimal"""

_libc = ctypes.PyDLL(None)
_margins: list[bytes] = []


def begin() -> None:
    """Have what is allocated from now on lie in two long stretches: malloc's, and Python's."""
    if sys.platform == "linux":
        _libc.sbrk(ctypes.c_ssize_t(-_libc.sbrk(ctypes.c_ssize_t(0)) % _HUGE_BYTES))
        for name in _EXTENSIONS.split():
            try:  # noqa: SIM105 (importing contextlib would come too early)
                __import__(name)
            except ImportError:
                pass
        _margins.append(bytes(_HUGE_BYTES))


def collapse() -> None:
    """Turn as much as can be of the heaps into huge pages."""
    if sys.platform != "linux":
        return
    _libc.sbrk(ctypes.c_ssize_t(_HUGE_BYTES))  # So that the last stretch is whole.
    with open("/proc/self/maps", "rb") as file:  # noqa: PTH123 (pathlib is large)
        mappings = list(map(bytes.split, file))
    for addresses, permissions, _, _, _, *name in mappings:
        if permissions == b"rw-p" and name in ([], [b"[heap]"]):
            start, end = (int(address, 16) for address in addresses.split(b"-"))
            # One at a time, since the kernel gives up at a stretch that was never touched.
            for at in range(start + -start % _HUGE_BYTES, end - _HUGE_BYTES + 1, _HUGE_BYTES):
                _libc.madvise(ctypes.c_void_p(at), ctypes.c_size_t(_HUGE_BYTES), _MADV_COLLAPSE)
