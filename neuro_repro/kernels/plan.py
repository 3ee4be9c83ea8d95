"""Lists, for a fixed set of images, the distinct work that each layer of an encoder has to do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.distinct import Numbering, padded_for
from neuro_repro.kernels.layout import KIND, PATCH, POOL, Layout
from neuro_repro.kernels.simd import LANES
from neuro_repro.spec.layers import Layer

# Columns of `Plan.sections`: how many rows a layer gives out, and the bounds of its four index lists.
ROWS, TAPS, SOURCES, TERMS, USERS, END = range(6)


class Plan(NamedTuple):
    """See `layers.patch_forward` for the index lists. A pooling layer's sources are its windows."""

    pixels: Array  # [distinct values, LANES], the value in the first column
    sections: Array  # [layers, 6]
    indices: Array
    image_rows: Array  # each image's row in the last layer


def distinct_windows(images: Array, layers: Sequence[Layer]) -> tuple[Array, list[Array], Array]:
    """For images [n, height, width]: the distinct pixel values, each layer's distinct windows of the rows
    below it, and each image's row in the last layer."""
    values = np.unique(images)
    grids, windows = np.searchsorted(values, images).astype(np.int32), []
    for layer in layers:
        numbering = Numbering(layer.window, (layer.stride, layer.stride))
        grids = numbering.number(padded_for(layer, grids))
        windows.append(numbering.windows)
    return values, windows, grids.ravel()


def make_plan(images: Array, layout: Layout) -> Plan:
    values, layer_windows, image_rows = distinct_windows(images, layout.layers)
    nothing = np.empty(0, np.int32)
    indices: list[Array] = []
    sections, used = [], 0
    for windows, kind in zip(layer_windows, layout.table[:, KIND], strict=True):
        sources = windows.ravel() if kind == POOL else nothing
        lists = _pairs(windows) if kind == PATCH else (nothing, sources, nothing, nothing)
        bounds = used + np.cumsum([0, *map(len, lists)])
        sections.append([len(windows), *bounds])
        indices += lists
        used = bounds[-1]
    pixels = np.zeros((len(values), LANES), np.float32)
    pixels[:, 0] = values
    return Plan(pixels, np.array(sections), np.concatenate(indices).astype(np.int32), image_rows)


def _pairs(windows: Array) -> tuple[Array, Array, Array, Array]:
    taps, sources, outputs, pairs = [0], [], [], []
    for column in windows.T:
        counts = np.bincount(column)
        rows = np.flatnonzero(counts)
        order = np.argsort(-counts[rows], kind="stable")
        rank = np.argsort(order, kind="stable")[np.searchsorted(rows, column)]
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
