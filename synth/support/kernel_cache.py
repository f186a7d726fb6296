"""The disk cache of a kernel. Importing this imports Numba, which is slow."""

from importlib import import_module
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Counts as empty when it cannot be read.

    Numba unpickles an index before it checks that it is fresh, so one that an earlier version left
    may name a type that has since moved.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports the whole compiler, a fifth of a search's start-up.
        # Code that is only loaded needs just the symbols that these two give to the linker.
        rtsys.initialize(target_context)
        import_module("numba.cpython.hashing")
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling can raise anything.
            self.flush()
            return None
