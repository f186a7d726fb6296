"""Program synthesis over grammars of Python fragments, with verification in a sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.compiled import Cores as Cores
    from synth.compiled import inline as inline
    from synth.compiled import kernel as kernel
    from synth.contract import Batch as Batch
    from synth.contract import Finding as Finding
    from synth.contract import Learner as Learner
    from synth.contract import Proposal as Proposal
    from synth.contract import Space as Space
    from synth.contract import State as State
    from synth.contract import Table as Table
    from synth.contract import Tables as Tables
    from synth.contract import Target as Target
    from synth.contract import Turn as Turn
    from synth.errors import InputError as InputError
    from synth.errors import unknown as unknown
    from synth.files import read_text as read_text

# Names load on first use, so that a command pays only for the libraries that it needs.
_EXPORTS = {
    "compiled": "Cores inline kernel",
    "contract": "Batch Finding Learner Proposal Space State Table Tables Target Turn",
    "errors": "InputError unknown",
    "files": "read_text",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


if not TYPE_CHECKING:
    __all__ = __dir__()

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'synth' has no attribute {name!r}")
        return getattr(import_module(f"synth.{_MODULE_OF[name]}"), name)
