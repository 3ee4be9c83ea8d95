"""Lists, for a fixed set of images, the distinct work that each layer of an encoder has to do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuro_repro.kernels.distinct import Numbering
from neuro_repro.kernels.layout import DENSE, KIND, POOL, Layout
from neuro_repro.kernels.matrix import Array
from neuro_repro.kernels.simd import LANES

# Columns of `Plan.sections`: how many rows a layer gives out, and the bounds of its four index lists.
ROWS, TAPS, SOURCES, TERMS, USERS, END = range(6)


class Plan(NamedTuple):
    """See `layers.patch_forward` for the index lists. A pooling layer's sources are its windows."""

    pixels: Array  # [distinct values, LANES], the value in the first column
    sections: Array  # [layers, 6]
    indices: Array
    image_rows: Array  # each image's row in the last layer


def make_plan(images: Array, layout: Layout) -> Plan:
    """`images` is [n, height, width]."""
    values = np.unique(images)
    grids = np.searchsorted(values, images).astype(np.int32)
    nothing = np.empty(0, np.int32)
    indices: list[Array] = []
    sections, used, rows = [], 0, len(values)
    for layer, kind in zip(layout.layers, layout.table[:, KIND], strict=True):
        lists = (nothing, nothing, nothing, nothing)
        if kind != DENSE:
            numbering = Numbering(layer.window, (layer.stride, layer.stride))
            grids, windows, rows = numbering.number(grids), numbering.windows, numbering.count
            lists = (nothing, windows.ravel(), nothing, nothing) if kind == POOL else _pairs(windows)
        bounds = used + np.cumsum([0, *map(len, lists)])
        sections.append([rows, *bounds])
        indices += lists
        used = bounds[-1]
    pixels = np.zeros((len(values), LANES), np.float32)
    pixels[:, 0] = values
    return Plan(pixels, np.array(sections), np.concatenate(indices).astype(np.int32), grids.ravel())


def _pairs(windows: Array) -> tuple[Array, Array, Array, Array]:
    taps, sources, outputs, pairs = [0], [], [], []
    for column in windows.T:
        rows, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        rank = np.argsort(order, kind="stable")[which]
        differing = np.flatnonzero(rank)
        sources.append(rows[order])
        outputs.append(differing)
        pairs.append(taps[-1] + rank[differing])
        taps.append(taps[-1] + len(rows))
    output, pair = np.concatenate(outputs), np.concatenate(pairs)
    terms, users = make_groups(output, pair, len(windows)), make_groups(pair, output, taps[-1])
    return np.array(taps), np.concatenate(sources), terms, users


def make_groups(rows: Array, members: Array, row_count: int) -> Array:
    """What `sum_groups` needs to add each of `members` into the matching one of `rows`."""
    sizes = np.bincount(rows, minlength=row_count)
    members, firsts = members[np.argsort(rows, kind="stable")], np.cumsum(sizes) - sizes
    blocks = []
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        groups = np.column_stack([chosen, members[firsts[chosen, None] + np.arange(size)]])
        blocks += [np.array([size, len(chosen)]), groups.ravel()]
    return np.concatenate(blocks)


def stack_plans(plans: Sequence[Plan]) -> Plan:
    """One plan with a leading axis of runs; shorter lists are padded."""

    def stack(arrays: Sequence[Array]) -> Array:
        stacked = np.zeros((len(arrays), *max(array.shape for array in arrays)), arrays[0].dtype)
        for row, array in zip(stacked, arrays, strict=True):
            row[: len(array)] = array
        return stacked

    return Plan(*map(stack, zip(*plans, strict=True)))
