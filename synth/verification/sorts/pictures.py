"""Pictures of a sort: its cost against length, and its list as it works."""

import io
from typing import TYPE_CHECKING, Any

from sandbox import Sandbox
from synth.support.errors import InputError
from synth.verification.sorts.domains import Elements
from synth.verification.sorts.inputs import shaped
from synth.verification.sorts.locating.locate import locate
from synth.verification.sorts.profile import Profile

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FRAMES = 1200


def plot_profile(profile: Profile, *, title: str = "", format: str = "png") -> bytes:
    """Comparisons, writes and steps against length, for each shape of input."""
    figure = _figure(11, 3.4, title)
    counts = "comparisons", "writes", "steps"
    for count, axes in zip(counts, figure.subplots(1, 3, sharex=True), strict=True):
        axes.set(title=count, xlabel="length")
        for (shape, curve), marker in zip(profile.curves.items(), "os^vDX", strict=False):
            points = [(cost.length, getattr(cost, count)) for cost in curve if getattr(cost, count)]
            growth = profile.growths[shape]
            label = f"{shape}: {growth}" if growth else shape
            axes.loglog(
                *zip(*points, strict=True) if points else ([], []),
                marker=marker,
                markersize=3.5,
                label=label,
            )
        shuffled = profile.curves["random"]
        if count == "comparisons":
            bound = [cost.length for cost in shuffled], [cost.bound for cost in shuffled]
            axes.loglog(*bound, color="gray", linestyle="--", label="log2(n!)")
            figure.legend(loc="outside right center", frameon=False, fontsize="small")
        elif not any(getattr(cost, count) for cost in shuffled):
            axes.set_ylim(1, 10)
            axes.text(0.5, 0.5, "none", ha="center", transform=axes.transAxes)
        axes.grid(alpha=0.25)
    return _encoded(figure, format)


def trace_picture(
    source: str,
    *,
    function: str | None = None,
    elements: Elements = "ints",
    reverse: bool = False,
    key: str | None = None,
    length: int = 48,
    format: str = "png",
    seed: int = 0,
    sandbox: Sandbox | None = None,
) -> bytes:
    """An in-place sort at work on a shuffle: time runs to the right, and colour is value."""
    with locate(
        source, function, elements=elements, reverse=reverse, key=key, seed=seed, sandbox=sandbox
    ) as found:
        name, subject = found.name, found.subject
        if subject.style.reading == "result":
            raise InputError(f"cannot trace {name}: it does not sort in place")
        given = shaped("random", length, subject.domain, seed)
        result = subject.drive("trace", given, MOST_FRAMES, steps=5_000_000, cpu_s=10)
    if not result.ok:
        raise InputError(f"cannot trace {name}: it does not finish a list of {length}")

    ranks = {repr(value): rank for rank, value in enumerate(sorted(subject.filled(given)))}
    frames: list[list[Any]] = [frame for frame in result.value if len(frame) == length]
    # [position, frame]. A cell that holds a placeholder, and no element, stays blank.
    image = [[ranks.get(repr(f[place]), float("nan")) for f in frames] for place in range(length)]
    figure = _figure(8, 3, f"{name} at work on a shuffle of {length}; colour is value")
    axes = figure.subplots()
    axes.imshow(image, aspect="auto", cmap="viridis", interpolation="nearest")
    axes.set(xlabel="changes to the list, in order", ylabel="position", xticks=[])
    return _encoded(figure, format)


def _figure(width_inches: float, height_inches: float, title: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width_inches, height_inches), layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def _encoded(figure: "Figure", format: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=110)
    return buffer.getvalue()
