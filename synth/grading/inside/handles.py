"""Stand-ins for objects that cannot be copied across the border: trees, generators, functions.

A handle passes on questions that do not give the answer away. `len(x)` and `x.left` are such
questions; `x == 5`, `x - 0.5` and `x.startswith("ab")` are not, so the answer never hears them.
"""

from __future__ import annotations

import copy
import operator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from synth.grading.inside.objects import Objects

PLAIN_TYPES = (str, bytes, list, dict, set, float, int)


def handle_class(objects: Objects) -> Any:
    """A class for each gate, so that neither side can patch the other's. Instances are empty."""
    gate = objects.gate

    def passed_on(operation: Callable[..., Any]) -> Any:
        return lambda *operands: gate.call(operation, operands)

    def among_handles(operation: Callable[..., Any]) -> Any:
        def method(self: Any, other: Any) -> Any:
            if gate.wary and id(other) not in gate.originals:
                return NotImplemented
            return gate.call(operation, (self, other))

        return method

    def for_named(operation: Callable[..., Any], otherwise: Callable[..., Any]) -> Any:
        def method(self: Any, other: Any) -> Any:
            if gate.wary and not objects.is_named(type(gate.originals[id(self)])):
                return otherwise(self, other)
            return gate.call(operation, (self, other))

        return method

    class Handle:
        def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
            return gate.call(operator.call, (self, *args), kwargs)

        def __getattr__(self, name: str) -> Any:
            target = gate.originals[id(self)]
            is_hook = name.startswith("__") and name not in ("__name__", "__doc__")
            if is_hook or (gate.wary and _poses_as_plain(objects, target, name)):
                raise AttributeError(f"{type(target).__name__!r} object has no attribute {name!r}")
            return gate.call(getattr, (self, name), lend=True)

        def __getitem__(self, key: Any) -> Any:
            return gate.call(operator.getitem, (self, key), lend=True)

        def __eq__(self, other: object) -> Any:
            if not gate.wary:
                return gate.call(operator.eq, (self, other))
            if id(other) in gate.originals:
                return self is other or gate.call(_honestly_equal, (self, other))
            plain = objects.as_plain(self)
            return plain is not self and plain == other

        def __deepcopy__(self, memo: object) -> Any:
            return gate.call(copy.deepcopy, (self,))

        def __enter__(self) -> Any:
            return gate.call(lambda target: target.__enter__(), (self,))

        def __exit__(self, *details: Any) -> bool:
            # Its result is dropped, or the answer could swallow a failed assert.
            gate.call(lambda target, *rest: target.__exit__(*rest, None), (self, *details[:2]))
            return False

        __setattr__, __delattr__ = passed_on(setattr), passed_on(delattr)
        __setitem__, __delitem__ = passed_on(operator.setitem), passed_on(operator.delitem)
        __iter__, __next__, __reversed__ = passed_on(iter), passed_on(next), passed_on(reversed)
        __bool__, __len__, __hash__ = passed_on(bool), passed_on(len), passed_on(hash)
        __str__, __repr__, __format__ = passed_on(str), passed_on(repr), passed_on(format)
        __int__, __float__, __abs__ = passed_on(int), passed_on(float), passed_on(abs)
        __neg__, __copy__ = passed_on(operator.neg), passed_on(copy.copy)
        __lt__, __le__ = among_handles(operator.lt), among_handles(operator.le)
        __gt__, __ge__ = among_handles(operator.gt), among_handles(operator.ge)
        __add__, __sub__ = among_handles(operator.add), among_handles(operator.sub)
        __and__, __or__ = among_handles(operator.and_), among_handles(operator.or_)
        __xor__, __matmul__ = among_handles(operator.xor), among_handles(operator.matmul)
        __mul__ = for_named(operator.mul, _unsupported)
        __rmul__ = for_named(lambda target, other: other * target, _unsupported)
        __truediv__ = for_named(operator.truediv, _unsupported)
        __pow__ = for_named(operator.pow, _unsupported)
        __contains__ = for_named(operator.contains, _has_item)

    return Handle


def _unsupported(handle: Any, other: Any) -> Any:
    return NotImplemented


def _has_item(handle: Any, wanted: Any) -> bool:
    return any(item == wanted for item in handle)


def _poses_as_plain(objects: Objects, target: Any, name: str) -> bool:
    """Whether a test that expects a string or a list is about to ask an impostor's opinion."""
    kind = type(target)
    if issubclass(kind, type) or objects.is_named(kind):
        return False
    return any(hasattr(plain, name) for plain in PLAIN_TYPES) and (
        objects.program.owns(kind) and callable(getattr(target, name, None))
    )


def _honestly_equal(one: Any, other: Any) -> bool:
    """Two objects of one class decide for themselves, unless they are equal to anything."""
    if type(one) is not type(other) or not one == other:  # noqa: SIM201
        return False
    try:
        return not one == object()  # noqa: SIM201
    except (AttributeError, TypeError):  # an `__eq__` that assumes its own kind
        return True
