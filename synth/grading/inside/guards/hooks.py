"""The guards of the tests' flow of control, and all the guards by the names that tests call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Collection

    from synth.grading.inside.guards.probing import Prober
    from synth.grading.inside.guards.snapshots import (
        Snapshots,
        copied_afresh,
        is_replaced,
        is_wiped,
    )


class Unsuppressed:
    """A context manager that cannot swallow these exceptions, and so the asserts in its block."""

    def __init__(self, manager: Any, kind: type[BaseException]) -> None:
        self.manager, self.kind = manager, kind

    def __enter__(self) -> Any:
        return self.manager.__enter__()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool:
        return bool(self.manager.__exit__(kind, error, trace)) and not isinstance(error, self.kind)


def never_stopping(function: Any) -> Any:
    """A StopIteration would quietly end a test's `all(map(...))`."""

    def call(*args: Any) -> Any:
        try:
            return function(*args)
        except StopIteration:
            raise RuntimeError("the answer raised StopIteration") from None

    is_builtin = isinstance(function, (type(next), type(str.upper)))
    return call if callable(function) and not is_builtin else function


def hooks(
    program: Any,
    recorder: Any,
    names: dict[str, Any],
    *,
    named: Collection[str],
    classes: dict[str, list[str]],
) -> dict[str, Any]:
    """`named` are the answer's names that may be classes, and `classes` the prompt's methods."""
    prober = Prober(program, recorder, [names[name] for name in named if name in names])
    for name, methods in classes.items():
        prober.watch(names[name], *methods, trusted=False)
    functions = {
        "equal": prober.equal,
        "compared": prober.operand(),
        "ordered": prober.operand(prober.orders_anything),
        "subtracted": prober.operand(prober.nears_anything),
        "computed": prober.operand(prober.computes_anything),
        "added": prober.added,
        "updated": prober.operand(
            prober.nears_anything, prober.computes_anything, prober.updates_anything
        ),
        "contains": prober.membership(),
        "searched": prober.searched_by_in,
        "matched": prober.operand(prober.matches_anything),
        "handed": prober.operand(
            prober.orders_anything, prober.nears_anything, prober.computes_anything, whole=True
        ),
        "watch": lambda *methods: lambda kind: prober.watch(kind, *methods),
        "snapshot": Snapshots().take,
        "copy": copied_afresh,
        "is_replaced": is_replaced,
        "is_wiped": is_wiped,
        "unsuppressed": Unsuppressed,
        "never_stopping": never_stopping,
    }
    return {f"_grader_{name}": function for name, function in functions.items()}
