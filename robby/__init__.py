"""Robby the Robot, from Melanie Mitchell's "Complexity: A Guided Tour", as a synth target."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robby.alphabet import Alphabet as Alphabet
    from robby.encodings import decode as decode
    from robby.encodings import encode as encode
    from robby.episode import record as record
    from robby.explanation import explain as explain
    from robby.loading import load_policy as load_policy
    from robby.pictures import gif as gif
    from robby.policy import Policy as Policy
    from robby.rules import render as render
    from robby.target import RobbyTarget as RobbyTarget
    from robby.world import World as World

# Names load on first use, so that `robby --help` does not wait for Numba.
_MODULE_OF = {
    "Alphabet": "alphabet",
    "Policy": "policy",
    "RobbyTarget": "target",
    "World": "world",
    "decode": "encodings",
    "encode": "encodings",
    "explain": "explanation",
    "gif": "pictures",
    "load_policy": "loading",
    "record": "episode",
    "render": "rules",
}


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


if not TYPE_CHECKING:
    __all__ = __dir__()

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'robby' has no attribute {name!r}")
        return resolve_name(f"robby.{_MODULE_OF[name]}:{name}")
