"""Layers whose rows arrive a few at a time, as in a rollout, and whose gradient is taken once at the end.

Output row i is computed from the input rows windows[i], one for each tap. Weights are as in `layers`.
"""

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.distinct import Numbering
from neuro_repro.kernels.layers import input_gradient
from neuro_repro.kernels.matrix import (
    aligned,
    clear,
    gather_rows,
    multiply,
    relu,
    relu_backward,
    repeat_row,
    scatter_rows,
    sum_rows,
    transpose,
)
from neuro_repro.kernels.simd import LANES, add, fma, load, padded, prefetch, splat, store, zeros

# Rows handled together, so that their inputs and gradients stay in the CPU's cache.
BLOCK = 96


def in_order(count: int) -> Array:
    """The windows of a linear layer that takes the first rows of its input."""
    return np.arange(count, dtype=np.int32)[:, None]


def _with_room(rows: Array, kept: int, needed: int) -> Array:
    if needed <= len(rows):
        return rows
    larger = aligned(needed + needed // 2, rows.shape[1])
    larger[:kept] = rows[:kept]
    return larger


class StreamLayer:
    def __init__(self, outputs: int, rectified: bool) -> None:
        self.rectified = rectified
        self.weights = aligned(0, 0)
        self.y, self._dy = aligned(0, padded(outputs)), aligned(0, padded(outputs))

    def forward(self, x: Array, windows: Array, first: int) -> Array:
        """Computes and returns the rows from `first` on. The weights may change only before row 0."""
        self.y = _with_room(self.y, first, first + len(windows))
        y = self.y[first : first + len(windows)]
        self._forward(x, windows, first, y)
        if self.rectified:
            relu(y)
        return y

    def zero_gradient(self, rows: int) -> Array:
        """Room in which to gather the gradient of the first `rows` outputs."""
        self._dy = _with_room(self._dy, 0, rows)
        clear(self._dy[:rows])
        return self._dy[:rows]

    def backward(self, x: Array, windows: Array, dx: Array) -> Array:
        """Returns the weights' gradient, and adds the input's to `dx` unless that has no rows."""
        dweights, dy = aligned(*self.weights.shape), self._dy[: len(windows)]
        if self.rectified:
            relu_backward(self.y[: len(dy)], dy)
        sum_rows(dy, dweights[-1:])
        self._backward(x, windows, dy, dweights, dx)
        return dweights

    def _forward(self, x: Array, windows: Array, first: int, y: Array) -> None:
        blocks_forward(x, windows, self.weights, y)

    def _backward(self, x: Array, windows: Array, dy: Array, dweights: Array, dx: Array) -> None:
        blocks_backward(x, windows, self.weights, dy, dweights, dx)


class MapLayer(StreamLayer):
    """A linear layer over a whole map. No two maps are equal, but most pairs of input row and tap recur."""

    def __init__(self, outputs: int, rectified: bool) -> None:
        super().__init__(outputs, rectified)
        self._pairs = Numbering((1, 1), (1, 1), np.int64)
        self._products = aligned(0, padded(outputs))

    def _forward(self, x: Array, windows: Array, first: int, y: Array) -> None:
        if not first:
            self._pairs.clear()
        known, taps = self._pairs.count, windows.shape[1]
        # Tap by tap, so that new pairs which share weights follow one another.
        (numbers,) = self._pairs.number((windows * np.int64(taps) + np.arange(taps)).T[None].copy())
        self._products = _with_room(self._products, known, self._pairs.count)
        _pair_products(x, self._pairs.windows[known:], taps, self.weights, self._products[known:])
        repeat_row(self.weights[-1:], y)
        _add_products(self._products, numbers, y)

    def _backward(self, x: Array, windows: Array, dy: Array, dweights: Array, dx: Array) -> None:
        pairs_backward(x, windows, self.weights, dy, dweights, dx)


@kernel
def blocks_forward(x: Array, windows: Array, weights: Array, y: Array) -> None:
    width = x.shape[1]
    scratch = np.empty((BLOCK, width), np.float32)
    for first in range(0, len(y), BLOCK):
        block = y[first : first + BLOCK]
        inputs = scratch[: len(block)]
        repeat_row(weights[-1:], block)
        for tap in range(windows.shape[1]):
            gather_rows(x, windows[first:, tap], inputs)
            multiply(inputs, weights[tap * width : (tap + 1) * width], block, True)


@kernel
def blocks_backward(x: Array, windows: Array, weights: Array, dy: Array, dweights: Array, dx: Array) -> None:
    width, taps = x.shape[1], windows.shape[1]
    clear(dweights[:-1])
    transposed = np.empty((taps, dy.shape[1], width), np.float32)
    for tap in range(taps):
        transpose(weights[tap * width : (tap + 1) * width], transposed[tap])
    scratch = np.empty((BLOCK, width), np.float32)
    for first in range(0, len(dy), BLOCK):
        block = dy[first : first + BLOCK]
        inputs = scratch[: len(block)]
        for tap in range(taps):
            rows = windows[first:, tap]
            gather_rows(x, rows, inputs)
            multiply(inputs.T, block, dweights[tap * width : (tap + 1) * width], True)
            if len(dx):
                multiply(block, transposed[tap], inputs, False)
                scatter_rows(inputs, rows, dx)


@kernel
def _pair_products(x: Array, pairs: Array, taps: int, weights: Array, products: Array) -> None:
    """Fetching the weights takes the time here, so the next tap's are asked for while this one's are used."""
    width, outputs, flat = x.shape[1], products.shape[1], weights.reshape(-1)
    first = 0
    while first < len(pairs):
        tap, end = pairs[first, 0] % taps, first + 1
        while end < len(pairs) and pairs[end, 0] % taps == tap:
            end += 1
        ahead = pairs[min(end, len(pairs) - 1), 0] % taps * width * outputs
        for pair in range(first, end):
            row = pairs[pair, 0] // taps
            for j0 in range(0, outputs, 4 * LANES):
                # Past the end the last vector is repeated, which is cheaper than a second loop.
                last = outputs - LANES
                j1, j2, j3 = min(j0 + LANES, last), min(j0 + 2 * LANES, last), min(j0 + 3 * LANES, last)
                s0 = s1 = s2 = s3 = zeros()
                for unit in range(width):
                    if pair == first:
                        for line in range(4):
                            prefetch(flat, ahead + line * LANES)
                        ahead += 4 * LANES
                    value, k = splat(x, row, unit), tap * width + unit
                    s0 = fma(value, load(weights, k, j0), s0)
                    s1 = fma(value, load(weights, k, j1), s1)
                    s2 = fma(value, load(weights, k, j2), s2)
                    s3 = fma(value, load(weights, k, j3), s3)
                store(products, pair, j0, s0)
                store(products, pair, j1, s1)
                store(products, pair, j2, s2)
                store(products, pair, j3, s3)
        first = end


@kernel
def _add_products(products: Array, numbers: Array, y: Array) -> None:
    flat, outputs = products.reshape(-1), y.shape[1]
    for tap in range(len(numbers)):
        for i in range(len(y)):
            pair, ahead = numbers[tap, i], numbers[min(tap + 2, len(numbers) - 1), i]
            for j in range(0, outputs, LANES):
                prefetch(flat, ahead * outputs + j)
                store(y, i, j, add(load(y, i, j), load(products, pair, j)))


@kernel
def renumber(rows: Array, slot_of: Array, slots: Array, distinct: Array) -> int:
    """Numbers `rows` from 0 into `slots`, and lists in `distinct`, which is as long, what they were.

    `slot_of` is scratch, all -1. The loop has no branch, because the CPU could not predict it.
    """
    count = 0
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        slot = slot_of[row]
        is_new = slot < 0
        distinct[np.uint64(count)] = row
        slots[i] = slot_of[row] = slot + is_new * (count + 1)
        count += is_new
    for row in distinct[:count]:
        slot_of[np.uint64(row)] = -1
    return count


@kernel
def pairs_forward(x: Array, windows: Array, weights: Array, y: Array) -> None:
    """Like `blocks_forward`, but multiplies each distinct pair of input row and tap once."""
    width = x.shape[1]
    slot_of = np.full(len(x), -1, np.int32)
    rows, slots = np.empty(len(y), np.int32), np.empty((1, len(y)), np.int32)
    inputs, products = np.empty((len(y), width), np.float32), np.empty_like(y)
    repeat_row(weights[-1:], y)
    for tap in range(windows.shape[1]):
        count = renumber(windows[:, tap], slot_of, slots[0], rows)
        gather_rows(x, rows, inputs[:count])
        multiply(inputs[:count], weights[tap * width : (tap + 1) * width], products[:count], False)
        _add_products(products, slots, y)


@kernel
def pairs_backward(x: Array, windows: Array, weights: Array, dy: Array, dweights: Array, dx: Array) -> None:
    width = x.shape[1]
    slot_of = np.full(len(x), -1, np.int32)
    rows = np.empty(len(dy), np.int32)
    slots = np.empty(len(dy), np.int32)
    inputs, sums = np.empty((len(dy), width), np.float32), np.empty_like(dy)
    scratch = np.empty(width * dy.shape[1], np.float32)
    for tap in range(windows.shape[1]):
        count = renumber(windows[:, tap], slot_of, slots, rows)
        clear(sums[:count])
        scatter_rows(dy, slots, sums)
        gather_rows(x, rows, inputs[:count])
        top, bottom = tap * width, (tap + 1) * width
        multiply(inputs[:count].T, sums[:count], dweights[top:bottom], False)
        if len(dx):
            input_gradient(weights[top:bottom], sums[:count], inputs[:count], scratch)
            scatter_rows(inputs[:count], rows, dx)
