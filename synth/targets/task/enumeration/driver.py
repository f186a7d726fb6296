"""The driver that loads the enumeration's modules, and the grammar's operations, in the sandbox."""

import gc
from typing import Any


def drive(program: Any, modules: list[str], *arguments: Any) -> Any:
    """The sandbox imports nothing of this project's, so the modules share one namespace."""
    names: dict[str, Any] = {}
    for module in modules:
        program.load(module, into=names)
    gc.disable()  # Millions of terms, and next to no garbage.
    return names["attempt"](program.load(), *arguments)
