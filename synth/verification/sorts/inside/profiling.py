"""The tasks that show what a right sort costs, and how it works."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.verification.sorts.inside.counters import (
        adversary,
        counting_element,
        counting_lists,
        plain_type,
    )
    from synth.verification.sorts.inside.loaded import ADOPT, STEP, LoadedSort, Ticker


def attack(program: Any, setup: dict[str, Any], values: list[Any]) -> list[int] | None:
    """The ranks with which the adversary answered the sort, unless the steps ran out."""
    elements, ranks = adversary(values, Ticker(3 * setup["steps"]).tick)
    loaded = LoadedSort(program, setup, type=plain_type)
    try:
        program.timed(setup["cpu_s"], loaded.sort, loaded.filled(elements))
    except BaseException:
        return None
    return list(ranks)


def measure(program: Any, setup: dict[str, Any], lists: list[list[Any]]) -> None:
    """Report (length, comparisons, writes, steps) for each list, until one is not sorted."""
    comparisons, writes = Ticker(3 * setup["steps"]), [0]
    has_records = setup["other_fields"] is not None
    element = counting_element(type(lists[-1][0]), comparisons.tick, has_records)
    adopt = counting_lists(element, writes)
    loaded = LoadedSort(program, setup, type=plain_type, **{ADOPT: adopt})
    if converter := loaded.converter:  # It is whole records that are written.
        record = converter.make(*loaded.filled(lists[-1])[0])
        loaded.names[ADOPT] = converter.adopt = counting_lists(type(record), writes)

    def run() -> None:
        earlier = latest = 0
        for given in lists:
            # The lengths double. Work on a list that will not be finished would be lost.
            foreseen = latest * min(latest / max(earlier, 1), 4)
            if loaded.steps.count() + 0.8 * foreseen > setup["steps"]:
                return
            a = loaded.filled(list(map(element, given)))
            a = a if has_records else adopt(a)
            before = comparisons.count(), writes[0], loaded.steps.count()
            output = loaded.sort(a)
            after = comparisons.count(), writes[0], loaded.steps.count()
            output, expected = loaded.plain(output, len(given)), loaded.filled(given)
            if not loaded.is_tied_with(output, expected):
                return
            program.report((len(given), *(y - x for x, y in zip(before, after, strict=True))))
            earlier, latest = latest, after[-1] - before[-1]

    try:
        program.timed(setup["cpu_s"], run)
    except BaseException:
        return


def trace(program: Any, setup: dict[str, Any], given: list[Any], most: int) -> list[list[Any]]:
    """The list after each step that changed it, thinned out evenly to at most `most` frames."""
    loaded = LoadedSort(program, setup)
    a = loaded.filled(given)
    latest, frames, changes, stride = list(a), [list(a)], 0, 1

    def step() -> Any:
        nonlocal latest, changes, stride
        if loaded.converter:
            loaded.converter.update()
        if a != latest and len(a) == len(given):
            latest, changes = list(a), changes + 1
            if changes % stride == 0:
                frames.append(latest)
            if len(frames) >= most:
                frames[:], stride = frames[::2], 2 * stride
        return loaded.steps.tick()

    loaded.names[STEP] = step
    program.timed(setup["cpu_s"], loaded.sort, a)
    return [*frames, a] if a != frames[-1] else frames
