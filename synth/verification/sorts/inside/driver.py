"""The driver that runs one task on a sort. It takes and returns plain data."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.verification.sorts.inside.counters import plain_type
    from synth.verification.sorts.inside.loaded import LoadedSort
    from synth.verification.sorts.inside.profiling import attack, measure, trace
    from synth.verification.sorts.inside.trials import expect, looks, needs, probe, takes_boolean


def drive(program: Any, task: str, setup: dict[str, Any], *arguments: Any) -> Any:
    program.mute()
    tasks: list[Any] = [check, probe, expect, needs, looks, takes_boolean, attack, measure, trace]
    return {each.__name__: each for each in tasks}[task](program, setup, *arguments)


def check(
    program: Any,
    setup: dict[str, Any],
    scenarios: list[list[list[Any]]],
    until: list[str],
    announce: bool = False,
) -> list[tuple[Any, ...]]:
    """Run each series of calls on a fresh load, until one ends in a fault of a wanted kind."""
    attempts = []
    extra = {"type": plain_type} if setup["tagged"] else {}
    deadline = program.cpu_s() + setup["cpu_s"]
    for calls in scenarios:
        if (cpu_s := deadline - program.cpu_s()) <= 0:
            break
        loaded = LoadedSort(program, setup, **extra)
        try:
            fault = program.timed(cpu_s, loaded.check, calls, announce)
        except BaseException as error:
            fault = loaded.fault(error)
        kind, detail = fault or (None, None)
        steps = loaded.steps.count()
        work = steps, steps - loaded.before, loaded.costliest
        attempts.append((loaded.done, kind, detail, *work, loaded.in_place, loaded.returns))
        if kind in until:
            break
    return attempts
