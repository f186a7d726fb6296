"""The disk cache of a kernel. Importing this imports Numba, which is slow."""

from typing import Any

from numba.core.caching import FunctionCache


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Counts as empty when it cannot be read.

    Numba unpickles an index before it checks that it is fresh, so one that an earlier version left
    may name a type that has since moved.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling can raise anything.
            self.flush()
            return None
