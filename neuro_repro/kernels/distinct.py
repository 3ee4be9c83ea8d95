"""Finds the distinct patches in a stack of images, so that each is computed once."""

import numpy as np

from neuro_repro.kernels.matrix import Array
from neuro_repro.kernels.simd import kernel


def empty_table(capacity: int) -> Array:
    """A hash table for up to `capacity` distinct windows."""
    return np.zeros(1 << (2 * capacity).bit_length(), np.int32)


@kernel
def number_windows(
    grids: Array, height: int, width: int, stride: int, table: Array, windows: Array, count: int, out: Array
) -> int:
    """Gives each window of `grids` [images, rows, columns] of integers the number of its contents.

    `windows[:count]` holds the contents seen so far and `table` their hashes, so that calls can
    follow one another. New contents are appended. Fills `out` and returns the new count.
    """
    mask = np.uint64(len(table) - 1)
    for image in range(out.shape[0]):
        for row in range(out.shape[1]):
            for column in range(out.shape[2]):
                code = np.uint64(0)
                for y in range(height):
                    for x in range(width):
                        value = grids[image, row * stride + y, column * stride + x]
                        windows[count, y * width + x] = value
                        code = (code + np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
                slot = (code >> np.uint64(32)) & mask
                while table[slot] and not _same(windows, table[slot] - 1, count):
                    slot = (slot + np.uint64(1)) & mask
                if not table[slot]:
                    count += 1
                    table[slot] = count
                out[image, row, column] = table[slot] - 1
    return count


@kernel
def _same(windows: Array, first: int, second: int) -> bool:
    same = True
    for tap in range(windows.shape[1]):
        same &= windows[first, tap] == windows[second, tap]
    return same


def distinct_windows(grids: Array, height: int, width: int, stride: int) -> tuple[Array, Array]:
    """Returns the distinct windows [n, height * width], and grids of their numbers."""
    images, rows, columns = grids.shape
    out = np.empty((images, (rows - height) // stride + 1, (columns - width) // stride + 1), np.int32)
    windows = np.empty((out.size + 1, height * width), np.int32)
    count = number_windows(grids, height, width, stride, empty_table(out.size), windows, 0, out)
    return windows[:count].copy(), out
