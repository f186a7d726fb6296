"""What an import binds in place of something that programs may not use."""

from typing import NoReturn

from sandbox.policy import PolicyError, is_special


class Withheld:
    """Importing it is harmless. Any use is refused, with the reason."""

    __slots__ = ("__dict__", "_reason")
    __all__ = ()
    _reason: str

    def __init__(self, reason: str, members: dict[str, object] | None = None) -> None:
        """`members` are what the import statement itself will read."""
        object.__setattr__(self, "_reason", reason)
        vars(self).update(members or {})

    def __getattr__(self, name: str) -> NoReturn:
        # With no `__name__`, an import cannot fall back on the real module's parts.
        if is_special(name) and name != "__mro_entries__":
            raise AttributeError(name)
        raise PolicyError(self._reason)


def _refuse(self: Withheld, /, *_: object, **__: object) -> NoReturn:
    raise PolicyError(self._reason)


_USES = "bool call contains enter eq exit float format ge getitem gt index iter le len lt repr"
_CHANGES = "delattr delitem setattr setitem"
_OPERATORS = "add and floordiv mod mul or sub truediv"
for _use in (*f"{_USES} {_CHANGES} {_OPERATORS}".split(), *("r" + o for o in _OPERATORS.split())):
    setattr(Withheld, f"__{_use}__", _refuse)
