"""Operations on small float32 matrices whose rows are a multiple of 16 long."""

from math import prod

import numba
import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.simd import (
    LANES,
    add,
    address,
    load,
    load_within,
    maximum,
    store,
    transpose_block,
    where_greater,
    zeros,
)
from neuro_repro.kernels.tiles import multiply_in_tiles

ONE = np.uint64(1)  # An unsigned index spares numba its check for negative ones.


@kernel
def aligned_floats(count: int) -> Array:
    """Uninitialised float32 that starts on a cache line, which neither numpy nor numba promises."""
    room = np.empty(count + LANES, np.float32)
    first = -np.int64(room.ctypes.data) // room.itemsize % LANES
    return room[first : first + count]


def aligned(*shape: int) -> Array:
    return aligned_floats(prod(shape)).reshape(shape)


@kernel
def view(flat: Array, offset: int, rows: int, columns: int) -> Array:
    """A matrix inside a flat array, which the caller must keep alive."""
    return numba.carray(address(flat, offset), (rows, columns))


@kernel
def narrow_stack(runs: int, rows: int, columns: int) -> Array:
    """An array with the room behind it that `gather_rows` and `copy_rows` overrun into."""
    size = runs * rows * columns
    return np.empty(size + LANES, np.float32)[:size].reshape(runs, rows, columns)


@kernel
def multiply(a: Array, b: Array, out: Array, accumulate: bool) -> None:
    """out = a @ b, or out += a @ b. `a` may be a transposed view."""
    multiply_in_tiles(a, b, out, accumulate)


@kernel
def transpose(source: Array, target: Array) -> None:
    for row in range(0, source.shape[0], 8):
        for column in range(0, source.shape[1], 8):
            transpose_block(source, row, column, target)


@kernel
def clear(matrix: Array) -> None:
    for j in range(0, matrix.size, LANES):
        store(matrix, 0, j, zeros())


@kernel
def repeat_row(source: Array, target: Array) -> None:
    """Fills `target` with the first row of `source`."""
    for j in range(0, target.shape[1], LANES):
        line = load(source, 0, j)
        for i in range(target.shape[0]):
            store(target, i, j, line)


@kernel
def sum_rows(source: Array, target: Array) -> None:
    """Puts the sum of the rows of `source` in the first row of `target`."""
    for j in range(0, source.shape[1], LANES):
        total = zeros()
        for i in range(source.shape[0]):
            total = add(total, load(source, i, j))
        store(target, 0, j, total)


@kernel
def _last_to_first(matrix: Array) -> range:
    return range((matrix.shape[1] - 1) // LANES * LANES, -1, -LANES)


@kernel
def copy_rows(source: Array, target: Array) -> None:
    """Copies between rows of different lengths, cutting them or padding with zeros.

    Rows of `target` that are not a multiple of 16 long overrun into the next, whose start is written last.
    """
    for j in _last_to_first(target):
        for i in range(target.shape[0]):
            store(target, i, j, load_within(source, i, j))


@kernel
def gather_rows(source: Array, rows: Array, target: Array) -> None:
    """target[i] = source[rows[i]], overrunning as `copy_rows` does."""
    for j in _last_to_first(target):
        for i in range(target.shape[0]):
            store(target, i, j, load(source, rows[i], j))


@kernel
def scatter_rows(source: Array, rows: Array, target: Array) -> None:
    """target[rows[i]] += source[i]. The rows of `source` may have any length."""
    for i in range(source.shape[0]):
        row = rows[i]
        for j in range(0, source.shape[1], LANES):
            store(target, row, j, add(load(target, row, j), load_within(source, i, j)))


@kernel
def sum_groups(source: Array, groups: Array, start: Array, target: Array) -> None:
    """Sets rows of `target` to the first row of `start` plus some rows of `source`.

    `groups` is a run of blocks: a number of members, a number of groups, and for each group its row in
    `target` and its members. Blocks of equal groups keep the loops predictable.
    """
    for j in range(0, target.shape[1], LANES):
        initial, at = load(start, 0, j), np.uint64(0)
        while at < len(groups):
            members, count = np.uint64(groups[at]), groups[at + ONE]
            at += ONE + ONE
            for _ in range(count):
                total = initial
                for member in range(at + ONE, at + ONE + members):
                    total = add(total, load(source, groups[member], j))
                store(target, groups[at], j, total)
                at += ONE + members


@kernel
def add_means(matrix: Array, totals: Array, column: int) -> None:
    """totals[i, column] += the mean of matrix[i], whose rows may have any length."""
    lanes = np.empty((1, LANES), np.float32)
    for i in range(len(matrix)):
        total = zeros()
        for j in range(0, matrix.shape[1], LANES):
            total = add(total, load_within(matrix, i, j))
        store(lanes, 0, 0, total)
        totals[i, column] += lanes.sum() / matrix.shape[1]


@kernel
def relu(matrix: Array) -> None:
    for j in range(0, matrix.size, LANES):
        store(matrix, 0, j, maximum(zeros(), load(matrix, 0, j)))


@kernel
def relu_backward(output: Array, gradient: Array) -> None:
    for j in range(0, output.size, LANES):
        store(gradient, 0, j, where_greater(load(output, 0, j), zeros(), load(gradient, 0, j), zeros()))
