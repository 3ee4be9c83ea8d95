"""Finds the distinct patches in a stream of images, so that each is computed once."""

import numpy as np
import numpy.typing as npt

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.simd import prefetch
from neuro_repro.spec.layers import Layer

GRIDS_AT_ONCE = 64
ODD = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it mixes bits well.


def padded_for(layer: Layer, grids: Array) -> Array:
    """Grids [images, rows, columns], with the last row and column repeated as often as `layer` needs."""
    rows, columns = layer.padding(*grids.shape[1:])
    return np.pad(grids, ((0, 0), (0, rows), (0, columns)), "edge") if rows or columns else grids


class Numbering:
    """Gives each window of some grids of integers the number of its contents, in order of first sight."""

    def __init__(
        self, window: tuple[int, int], strides: tuple[int, int], dtype: npt.DTypeLike = np.int32
    ) -> None:
        self.window, self.strides, self.count = window, strides, 0
        self._windows = np.empty((0, window[0] * window[1]), dtype)
        self._table = np.zeros(1, np.int32)

    @property
    def windows(self) -> Array:
        """The contents seen so far [count, height * width]."""
        return self._windows[: self.count]

    def clear(self) -> None:
        self._table[:], self.count = 0, 0

    def number(self, grids: Array) -> Array:
        """From [images, rows, columns] to the numbers [images, windows down, windows across]."""
        (height, width), (down, across) = self.window, self.strides
        shape = len(grids), (grids.shape[1] - height) // down + 1, (grids.shape[2] - width) // across + 1
        numbers = np.empty(shape, np.int32)
        for first in range(0, len(grids), GRIDS_AT_ONCE):
            part = slice(first, first + GRIDS_AT_ONCE)
            if self.count + numbers[part].size >= len(self._windows):
                self._grow(self.count + numbers[part].size)
            seen = self._table, self._windows, self.count
            self.count = _number(grids[part], *self.window, *self.strides, *seen, numbers[part])
        return numbers

    def _grow(self, needed: int) -> None:
        seen = self.windows.reshape(self.count, *self.window)
        self._windows = np.empty((1 << needed.bit_length(), self._windows.shape[1]), seen.dtype)
        self._table = np.zeros(2 * len(self._windows), np.int32)
        numbers = np.empty((len(seen), 1, 1), np.int32)
        _number(seen, *self.window, 1, 1, self._table, self._windows, 0, numbers)


@kernel
def _number(
    grids: Array,
    height: int,
    width: int,
    down: int,
    across: int,
    table: Array,
    windows: Array,
    count: int,
    out: Array,
) -> int:
    """`table` is a hash table of the numbers, plus one.

    Waiting for memory takes the time here, so an image's slots, and then the windows that they point to, are
    all asked for before any is compared.
    """
    mask, taps = np.uint64(len(table) - 1), np.uint64(height * width)
    cells, seen, numbers = grids.reshape(-1), windows.reshape(-1), out.reshape(len(out), out[:1].size)
    offsets = _lattice(height, grids.shape[2], width, 1)
    corners = _lattice(out.shape[1], down * grids.shape[2], out.shape[2], across)
    slots = np.empty(len(corners), np.uint64)
    for image in range(len(out)):
        origin = np.uint64(image * grids.shape[1] * grids.shape[2])
        for i in range(len(corners)):
            corner, code = origin + corners[i], np.uint64(0)
            for tap in range(taps):
                cell = np.uint64(cells[corner + offsets[tap]])
                code = (code << np.uint64(7) | code >> np.uint64(57)) + cell * ODD
            slots[i] = ((code ^ code >> np.uint64(32)) * ODD >> np.uint64(32)) & mask
            prefetch(table, np.int64(slots[i]))
        for slot in slots:
            prefetch(seen, (table[slot] - 1) * np.int64(taps))
        for i in range(len(corners)):
            corner, slot = origin + corners[i], slots[i]
            while table[slot]:
                other, equal = np.uint64(table[slot] - 1) * taps, np.uint64(0)
                while equal < taps and seen[other + equal] == cells[corner + offsets[equal]]:
                    equal += np.uint64(1)
                if equal == taps:
                    break
                slot = (slot + np.uint64(1)) & mask
            if not table[slot]:
                for tap in range(taps):
                    seen[np.uint64(count) * taps + tap] = cells[corner + offsets[tap]]
                count += 1
                table[slot] = count
            numbers[image, i] = table[slot] - 1
    return count


@kernel
def _lattice(rows: int, row_step: int, columns: int, column_step: int) -> Array:
    """Offsets into a flat array, row by row."""
    offsets = np.empty(rows * columns, np.uint64)
    for row in range(rows):
        for column in range(columns):
            offsets[row * columns + column] = row * row_step + column * column_step
    return offsets
