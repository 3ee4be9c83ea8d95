"""An encoder for a stack of runs whose images are too many to encode at every update.

All of their distinct patches are numbered once; a call then computes those of its own images.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.adam import adam_step, clip_norm
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layers import (
    dense_backward,
    dense_forward,
    layer_weights,
    pool_backward,
    pool_forward,
)
from neuro_repro.kernels.layout import DENSE, INPUTS, KIND, OUTPUTS, PATCH, POOL, RELU, Layout
from neuro_repro.kernels.matrix import (
    aligned,
    clear,
    gather_rows,
    multiply,
    narrow_stack,
    relu,
    relu_backward,
    scatter_rows,
    sum_rows,
    view,
)
from neuro_repro.kernels.plan import distinct_windows
from neuro_repro.kernels.stream_layers import pairs_backward, pairs_forward, renumber


class Atlas(NamedTuple):
    patches: Array  # the first layer's distinct inputs [n, pixels]
    windows: Array  # of the other layers, one after the other
    bounds: Array  # [layers, 2]: where each layer's windows begin, and its taps
    image_rows: Array
    most_rows: int


def make_atlas(images: Array, layout: Layout) -> Atlas:
    values, (first, *rest), image_rows = distinct_windows(images, layout.layers)
    starts = np.cumsum([0, 0, *(windows.size for windows in rest)])
    bounds = np.column_stack([starts[:-1], [layer.taps for layer in layout.layers]])
    flat = np.concatenate([first[:0, 0], *(windows.ravel() for windows in rest)])
    return Atlas(values[first], flat, bounds, image_rows, max(map(len, [first, *rest])))


class _Pass(NamedTuple):
    """What the last call computed. The first axis of `counts`, `windows` and `work` is the run."""

    counts: Array  # [runs, layers]: distinct rows
    starts: Array  # [layers + 1, 2]: where each layer begins in `windows` and in `work`
    windows: Array  # into the rows of the layer below; for the first layer, into the atlas's patches
    work: Array
    slots: Array  # scratch, -1 between calls


class BatchEncoder:
    """The runs share their images. A call takes at most `most_images` for each run."""

    def __init__(self, layout: Layout, atlas: Atlas, weights: Array, most_images: int) -> None:
        rows = [min(most_images * prod(layer.positions), atlas.most_rows) for layer in layout.layers]
        sizes = np.array(rows)[:, None] * np.column_stack([atlas.bounds[:, 1], layout.table[:, OUTPUTS]])
        starts = np.vstack([[0, 0], sizes.cumsum(0)])
        runs, (indices, numbers) = len(weights), starts[-1]
        counts, slots = np.zeros((runs, len(rows)), np.int64), np.full(atlas.most_rows, -1, np.int32)
        last = _Pass(counts, starts, np.empty((runs, indices), np.int32), aligned(runs, numbers), slots)
        self._shared = weights, layout.table, atlas, last
        self._gradients = aligned(numbers), aligned(1, layout.size)
        self._size = layout.layers[-1].outputs

    def encode(self, images: Array, first_run: int = 0) -> Array:
        """From image numbers [parts, runs, n] to their outputs [parts, runs, n, size]."""
        self._rows = np.empty((images.shape[1], len(images) * images.shape[2]), np.int32)
        return _encode(*self._shared, images, first_run, self._rows, self._size)

    def learn(
        self, gradients: dict[int, Array], optimiser: tuple[Array, ...], rate: float, clip: float
    ) -> None:
        """One Adam step, from the gradients of some of the parts that the last call gave."""
        runs, count, _ = next(iter(gradients.values())).shape
        rows = self._rows.reshape(runs, -1, count).take(list(gradients), axis=1)
        _learn(*self._shared, rows, tuple(gradients.values()), *self._gradients, optimiser, rate, clip)


class FrameEncoder(BatchEncoder):
    """For images that are not known beforehand. Its atlas is of blank images, into which `show` copies."""

    def __init__(self, layout: Layout, image: tuple[int, int, int], weights: Array, most_images: int) -> None:
        channels, rows, columns = image
        # Where every pixel has its own number, no patches coincide, and each lists its pixels.
        atlas = make_atlas(np.arange(most_images * rows * columns).reshape(-1, rows, columns), layout)
        self._pixels = atlas.patches.reshape(most_images, -1)[0].copy()
        self._patches = np.zeros((most_images, len(self._pixels), channels), np.float32)
        patches = self._patches.reshape(len(atlas.patches), -1)
        super().__init__(layout, atlas._replace(patches=patches), weights, most_images)

    def show(self, images: Array) -> None:
        """Images [n, channels, rows, columns] take the numbers from 0."""
        pixels = images.reshape(*images.shape[:2], -1)
        self._patches[: len(images)] = pixels.take(self._pixels, axis=2).swapaxes(1, 2)


@kernel
def _layer(last: _Pass, table: Array, atlas: Atlas, work: Array, run: int, layer: int) -> tuple[Array, Array]:
    """A layer's windows, and its rows in `work`."""
    count, taps = last.counts[run, layer], atlas.bounds[layer, 1] if layer else 1
    windows = view(last.windows[run], last.starts[layer, 0], count, taps)
    return windows, view(work, last.starts[layer, 1], count, table[layer, OUTPUTS])


@kernel
def _select(last: _Pass, table: Array, atlas: Atlas, run: int, rows: Array) -> None:
    """From the last layer down, lists the rows that `rows` need."""
    for layer in range(len(table) - 1, -1, -1):
        distinct = np.empty_like(rows)
        last.counts[run, layer] = renumber(rows, last.slots, rows, distinct)
        windows, _ = _layer(last, table, atlas, last.work[run], run, layer)
        start, taps = atlas.bounds[layer]
        for i in range(len(windows)):
            first = start + distinct[i] * taps
            for tap in range(windows.shape[1]):
                windows[i, tap] = atlas.windows[np.uint64(first + tap)] if layer else distinct[i]
        rows = windows.reshape(-1)


@kernel
def _patches(atlas: Atlas, windows: Array) -> Array:
    patches = np.empty((len(windows), atlas.patches.shape[1]), np.float32)
    for i in range(len(windows)):
        for pixel in range(patches.shape[1]):
            patches[i, pixel] = atlas.patches[np.uint32(windows[i, 0]), pixel]
    return patches


@kernel
def _encode(
    weights: Array,
    table: Array,
    atlas: Atlas,
    last: _Pass,
    images: Array,
    first_run: int,
    rows: Array,
    size: int,
) -> Array:
    parts, runs, count = images.shape
    latents = narrow_stack(parts * runs, count, size)
    for i, run in enumerate(range(first_run, first_run + runs)):
        for part in range(parts):
            for image in range(count):
                rows[i, part * count + image] = atlas.image_rows[images[part, i, image]]
        _select(last, table, atlas, run, rows[i])
        x = atlas.patches
        for layer in range(len(table)):
            windows, y = _layer(last, table, atlas, last.work[run], run, layer)
            matrix = layer_weights(weights[run], table, layer)
            if layer == 0:
                dense_forward(_patches(atlas, windows), matrix, y)
            elif table[layer, KIND] == POOL:
                pool_forward(x, windows, y)
            elif table[layer, KIND] == DENSE:
                dense_forward(x, matrix, y)
            else:
                pairs_forward(x, windows, matrix, y)
            if table[layer, RELU]:
                relu(y)
            x = y
    # In the order of memory, because each overruns into the next.
    for part in range(parts):
        for i in range(runs):
            _, y = _layer(last, table, atlas, last.work[first_run + i], first_run + i, len(table) - 1)
            gather_rows(y, rows[i, part * count :], latents[part * runs + i])
    return latents.reshape(parts, runs, count, size)


@kernel
def _learn(
    weights: Array,
    table: Array,
    atlas: Atlas,
    last: _Pass,
    rows: Array,
    dlatents: tuple[Array, ...],
    dwork: Array,
    gradient: Array,
    optimiser: tuple[Array, Array, Array],
    rate: float,
    clip: float,
) -> None:
    scratch = np.empty((table[:, INPUTS] * table[:, OUTPUTS]).max(), np.float32)
    for run in range(len(weights)):
        _, dy = _layer(last, table, atlas, dwork, run, len(table) - 1)
        clear(dy)
        for part in range(len(dlatents)):
            scatter_rows(dlatents[part][run], rows[run, part], dy)
        for layer in range(len(table) - 1, -1, -1):
            windows, y = _layer(last, table, atlas, last.work[run], run, layer)
            matrix = layer_weights(weights[run], table, layer)
            dmatrix = layer_weights(gradient[0], table, layer)
            if table[layer, RELU]:
                relu_backward(y, dy)
            if table[layer, KIND] == PATCH:
                sum_rows(dy, dmatrix[-1:])
            if layer == 0:
                multiply(_patches(atlas, windows).T, dy, dmatrix[:-1], False)
                break
            _, x = _layer(last, table, atlas, last.work[run], run, layer - 1)
            _, dx = _layer(last, table, atlas, dwork, run, layer - 1)
            if table[layer, KIND] == POOL:
                pool_backward(x, windows, y, dy, dx)
            elif table[layer, KIND] == DENSE:
                dense_backward(x, matrix, dy, dmatrix, dx, scratch)
            else:
                clear(dx)
                pairs_backward(x, windows, matrix, dy, dmatrix, dx)
            dy = dx
        clip_norm(gradient, clip)
        adam_step(weights, run, gradient, optimiser, rate)
