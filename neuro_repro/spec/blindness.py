"""Finds the pixels that an encoder never sees."""

from neuro_repro.spec.grid import Grid
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.tracks import Ring, TMaze


def seen_lines(encoder: list[Layer], image: tuple[int, int], axis: int) -> set[int]:
    """The rows (axis 0) or columns that reach the first linear layer. Windows may fall short or skip some."""
    maps = [layer for layer in encoder if layer.is_map]
    sides = [image[axis], *(layer.positions[axis] for layer in maps)]
    seen = set(range(sides.pop()))
    for layer, side in zip(reversed(maps), reversed(sides), strict=True):
        seen = {min(at * layer.stride + tap, side - 1) for at in seen for tap in range(layer.window[axis])}
    return seen


def blind_pixels(phase: Phase) -> int:
    """Of a user's own encoder. The walls of a maze never change, so they do not count."""
    env, (height, width) = phase.env, phase.env.image_shape
    if phase.agent.encoder is None:
        return 0
    rows, columns = (seen_lines(phase.networks["encoder"], (height, width), axis) for axis in (0, 1))
    if isinstance(env, Grid) and env.pixels == "plain":
        return sum(row not in rows or column not in columns for row, column in env.cells())
    if isinstance(env, Ring | TMaze):
        height, width = height - 2, width - 2
        rows, columns = rows - {0, height + 1}, columns - {0, width + 1}
    return height * width - len(rows) * len(columns)
