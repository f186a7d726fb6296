"""The driver that asks a problem's own checker about an output, in a process of their own."""

from __future__ import annotations

from typing import Any


def drive(program: Any, name: str, arguments: list[Any]) -> Any:
    program.mute()
    check = program.load()[name]
    try:
        return check(*arguments)
    except (AssertionError, ArithmeticError, LookupError, ValueError, StopIteration):
        return False  # A malformed output does this.
