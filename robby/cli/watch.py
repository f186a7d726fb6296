import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from rich.live import Live
from rich.text import Text

import robby
from robby.cli.options import EncodingName, PolicyName, Seed, WorldOptions
from synth import InputError, notices, results, write_output

if TYPE_CHECKING:
    from robby.episode import Moment


def command(
    policy: PolicyName,
    /,
    *,
    encoding: EncodingName = None,
    gif: Path | None = None,
    seed: Seed = 0,
    fps: float = 12,
    world: WorldOptions = WorldOptions(),
) -> int:
    """Animate one episode. Where the output is no terminal, print its first and last frames.

    Args:
        gif: Write the animation to this file instead.
        fps: Steps a second.
    """
    if not 0.1 <= fps <= 1000:
        raise InputError(f"fps is {fps}; use 0.1 to 1000")
    loaded = world.load(policy, encoding)
    if gif:
        write_output(gif, robby.gif(loaded, seed=seed, fps=fps))
        notices.print(f"Saved {gif}", soft_wrap=True)
        return 0
    frames = robby.record(loaded, seed=seed)
    if not results.is_terminal:
        print(next(frames), end="\n\n")
        print(*deque(frames, maxlen=1))
        return 0
    with Live(console=results, auto_refresh=False) as live:
        for frame in frames:
            board = Text(_in_view(frame), no_wrap=True, overflow="crop")
            for symbols, style in {"o": "yellow", r"\.": "dim", "[R@]": "bold reverse"}.items():
                board.highlight_regex(symbols, style)
            state = f"  memory {frame.memory}" * (loaded.memory > 1)
            live.update(board + f"{frame.caption}{state}  {frame.action}", refresh=True)
            time.sleep(1 / fps)
    return 0


def _in_view(frame: "Moment") -> str:
    """As much of the board around Robby as the terminal holds, above the caption."""

    def around(place: int, room: int, size: int) -> slice:
        first = max(0, min(place - room // 2, size - room))
        return slice(first, first + room)

    height, width = frame.cans.shape
    rows = around(frame.row, results.height - 1, height)
    columns = around(frame.column, results.width // 2, width)
    lines = str(frame).splitlines()[:height]
    return "".join(" ".join(line.split()[columns]) + "\n" for line in lines[rows])
