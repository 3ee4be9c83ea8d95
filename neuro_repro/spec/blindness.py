"""Finds the pixels that an encoder never sees."""

import numpy as np

from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase


def seen_lines(encoder: list[Layer], image: tuple[int, int], axis: int) -> set[int]:
    """The rows (axis 0) or columns that reach the first linear layer. Windows may fall short or skip some."""
    maps = [layer for layer in encoder if layer.is_map]
    sides = [image[axis], *(layer.positions[axis] for layer in maps)]
    seen = set(range(sides.pop()))
    for layer, side in zip(reversed(maps), reversed(sides), strict=True):
        seen = {min(at * layer.stride + tap, side - 1) for at in seen for tap in range(layer.window[axis])}
    return seen


def blind_pixels(phase: Phase) -> int:
    """Of a user's own encoder."""
    if getattr(phase.agent, "encoder", None) is None:
        return 0
    rows, columns = (seen_lines(phase.networks["encoder"], phase.env.image_shape, axis) for axis in (0, 1))
    changing = phase.env.changing_pixels()
    return int(changing.sum() - changing[np.ix_(sorted(rows), sorted(columns))].sum())
