"""An encoder for a stack of runs, each with its own weights and its own fixed set of images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.adam import adam_step, clip_norm
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layers import (
    dense_backward,
    dense_forward,
    layer_weights,
    patch_backward,
    patch_forward,
    pool_backward,
    pool_forward,
)
from neuro_repro.kernels.layout import DENSE, INPUTS, KIND, OUTPUTS, POOL, RELU, Layout
from neuro_repro.kernels.matrix import (
    aligned,
    clear,
    gather_rows,
    narrow_stack,
    relu,
    relu_backward,
    scatter_rows,
    view,
)
from neuro_repro.kernels.plan import END, ROWS, SOURCES, TAPS, TERMS, USERS, Plan, stack_plans


class _Encoder(NamedTuple):
    weights: Array
    table: Array
    plan: Plan
    starts: Array  # where each layer's output begins in a row of `work`
    work: Array  # [runs, size]: every layer's output, kept for the backward pass
    scratch: Array
    latents: Array


class TableEncoder:
    """Holds the output for every image, and computes it with each distinct patch taken once."""

    def __init__(self, layout: Layout, plans: Sequence[Plan], weights: Array) -> None:
        plan = stack_plans(plans)
        inputs, outputs = layout.table[:, INPUTS], layout.table[:, OUTPUTS]
        starts = np.cumsum([0, *(plan.sections[:, :, ROWS].max(0) * outputs)])
        pairs = (plan.sections[:, :, TERMS] - plan.sections[:, :, SOURCES]).max(0)
        scratch = aligned((pairs * (inputs + outputs) + inputs * outputs).max())
        self.latents = narrow_stack(*plan.image_rows.shape, layout.layers[-1].outputs)
        self._arrays = _Encoder(
            weights, layout.table, plan, starts, aligned(len(plans), starts[-1]), scratch, self.latents
        )
        self._gradients = aligned(starts[-1]), aligned(1, layout.size)
        for run in range(len(plans)):
            _forward(self._arrays, run)

    def take(self, images: Array) -> Array:
        """From image numbers [n, runs, batch] to their outputs [n, runs, batch, size]."""
        return _take(self._arrays, images)

    def learn(
        self,
        images: Array,
        gradients: tuple[Array, ...],
        optimiser: tuple[Array, ...],
        rate: float,
        clip: float,
    ) -> None:
        """One Adam step, from the gradients of what `take(images)` gave.

        Backward, the step and the next forward pass follow one another run by run, while that
        run's weights are in the CPU's cache.
        """
        _learn(self._arrays, images, gradients, *self._gradients, optimiser, rate, clip)


@kernel
def _outputs(encoder: _Encoder, work: Array, run: int, layer: int) -> Array:
    return view(
        work, encoder.starts[layer], encoder.plan.sections[run, layer, ROWS], encoder.table[layer, OUTPUTS]
    )


@kernel
def _take(encoder: _Encoder, images: Array) -> Array:
    parts, runs, batch = images.shape
    taken = narrow_stack(parts * runs, batch, encoder.latents.shape[2])
    for part in range(parts):
        for run in range(runs):
            gather_rows(encoder.latents[run], images[part, run], taken[part * runs + run])
    return taken.reshape(parts, runs, batch, -1)


@kernel
def _windows(indices: Array, section: Array) -> Array:
    rows = section[ROWS]
    return view(indices, section[SOURCES], rows, (section[TERMS] - section[SOURCES]) // rows)


@kernel
def _forward(encoder: _Encoder, run: int) -> None:
    table, plan, work = encoder.table, encoder.plan, encoder.work[run]
    x, indices = plan.pixels[run], plan.indices[run]
    for layer in range(len(table)):
        y, at = _outputs(encoder, work, run, layer), plan.sections[run, layer]
        weights = layer_weights(encoder.weights[run], table, layer)
        if table[layer, KIND] == DENSE:
            dense_forward(x, weights, y)
        elif table[layer, KIND] == POOL:
            pool_forward(x, _windows(indices, at), y)
        else:
            taps, pair_rows = indices[at[TAPS] : at[SOURCES]], indices[at[SOURCES] : at[TERMS]]
            patch_forward(x, weights, taps, pair_rows, indices[at[TERMS] : at[USERS]], y, encoder.scratch)
        if table[layer, RELU]:
            relu(y)
        x = y
    gather_rows(x, plan.image_rows[run], encoder.latents[run])


@kernel
def _backward(encoder: _Encoder, run: int, dwork: Array, gradient: Array) -> None:
    """Starts from the gradient of the last layer's output in `dwork`."""
    table, plan, work, scratch = encoder.table, encoder.plan, encoder.work[run], encoder.scratch
    indices = plan.indices[run]
    for layer in range(len(table) - 1, -1, -1):
        y, dy = _outputs(encoder, work, run, layer), _outputs(encoder, dwork, run, layer)
        x = _outputs(encoder, work, run, layer - 1) if layer else plan.pixels[run]
        dx = _outputs(encoder, dwork, run, layer - 1) if layer else dy[:0]
        weights = layer_weights(encoder.weights[run], table, layer)
        dweights = layer_weights(gradient, table, layer)
        at = plan.sections[run, layer]
        if table[layer, RELU]:
            relu_backward(y, dy)
        if table[layer, KIND] == DENSE:
            dense_backward(x, weights, dy, dweights, dx, scratch)
        elif table[layer, KIND] == POOL:
            pool_backward(x, _windows(indices, at), y, dy, dx)
        else:
            taps, pair_rows = indices[at[TAPS] : at[SOURCES]], indices[at[SOURCES] : at[TERMS]]
            patch_backward(
                x, weights, taps, pair_rows, indices[at[USERS] : at[END]], dy, dweights, dx, scratch
            )


@kernel
def _learn(
    encoder: _Encoder,
    images: Array,
    dtaken: tuple[Array, ...],
    dwork: Array,
    gradient: Array,
    optimiser: tuple[Array, Array, Array],
    rate: float,
    clip: float,
) -> None:
    rows = np.empty(images.shape[2], np.int32)
    for run in range(len(encoder.weights)):
        doutput = _outputs(encoder, dwork, run, len(encoder.table) - 1)
        clear(doutput)
        for part in range(len(dtaken)):
            for i in range(len(rows)):
                rows[i] = encoder.plan.image_rows[run, images[part, run, i]]
            scatter_rows(dtaken[part][run], rows, doutput)
        _backward(encoder, run, dwork, gradient[0])
        clip_norm(gradient, clip)
        adam_step(encoder.weights, run, gradient, optimiser, rate)
        _forward(encoder, run)
