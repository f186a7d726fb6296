"""Drawing episodes."""

from io import BytesIO
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw

from robby.episode import Moment, record
from robby.policy import Policy

FLOOR, TRAIL, INK, CAN, ROBBY = range(5)
PALETTE = bytes.fromhex("f8fafc dbeafe 334155 f59e0b 2563eb")
BOARD_PIXELS, MARGIN, CAPTION_PIXELS = 280, 6, 20
MAX_FRAMES = 500
"""A longer episode skips steps."""


def gif(policy: Policy, *, seed: int = 0, fps: float = 12) -> bytes:
    """An animation of one episode. Cells that Robby has visited are tinted."""
    world = policy.world
    visited = np.zeros((world.height, world.width), bool)

    def visit(moment: Moment) -> Moment:
        visited[moment.row, moment.column] = True
        return moment

    stride = -(-world.steps // MAX_FRAMES)
    moments = islice(map(visit, record(policy, seed=seed)), world.steps % stride, None, stride)
    first, *rest = [draw(moment, trail=np.argwhere(visited).tolist()) for moment in moments]
    durations_ms = [max(20, round(1000 / fps))] * len(rest) + [2000]
    file = BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations_ms, loop=0)
    return file.getvalue()


def draw(moment: Moment, *, trail: list[list[int]] | None = None) -> Image.Image:
    rows, columns = moment.cans.shape
    cell = min(40, max(4, BOARD_PIXELS // max(rows, columns)))
    right, bottom = MARGIN + columns * cell, MARGIN + rows * cell
    image = Image.new(
        "P", (max(right, BOARD_PIXELS) + MARGIN, bottom + MARGIN + CAPTION_PIXELS), INK
    )
    image.putpalette(PALETTE)
    pen = ImageDraw.Draw(image)

    def box(row: int, column: int, inset: float) -> tuple[int, int, int, int]:
        left, top, gap = MARGIN + column * cell, MARGIN + row * cell, int(inset * cell)
        return left + gap, top + gap, left + cell - 1 - gap, top + cell - 1 - gap

    pen.rectangle((MARGIN, MARGIN, right - 1, bottom - 1), FLOOR)
    for row, column in trail or ():
        pen.rectangle(box(row, column, 0), TRAIL)
    pen.rounded_rectangle(box(moment.row, moment.column, 0.08), cell // 5, ROBBY)
    for row, column in np.argwhere(moment.cans).tolist():
        pen.ellipse(box(row, column, 0.28), CAN)
    pen.text((MARGIN, bottom + MARGIN), moment.caption, FLOOR, font_size=13)
    return image
