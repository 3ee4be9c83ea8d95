"""A head for a stack of runs: ReLU of the input, a one-hot code beside it if any, then linear layers."""

from typing import Any

import numpy as np
import torch

from neuro_repro.kernels.layers import dense_backward, dense_forward, layer_weights
from neuro_repro.kernels.layout import INPUTS, OUTPUTS, RELU, Layout
from neuro_repro.kernels.matrix import Array, copy_rows, narrow_stack, relu, relu_backward, view
from neuro_repro.kernels.simd import kernel

NO_CODES = np.empty((0, 0), np.int64)


class Head:
    def __init__(self, layout: Layout, weights: Array, learns: bool, codes: int = 0) -> None:
        self._inputs, self._codes = layout.layers[0].inputs, codes
        self.weights = torch.from_numpy(weights).requires_grad_(learns)
        # Where each layer's input starts in a row of activations, counted in columns.
        starts = np.cumsum([0, layout.table[0, INPUTS], *layout.table[:, OUTPUTS]])
        self._shared = (weights, layout.table, starts)
        self._outputs = layout.layers[-1].outputs

    def __call__(self, x: torch.Tensor, codes: torch.Tensor | None = None) -> torch.Tensor:
        """From x [runs, batch, inputs] and integer codes [runs, batch] to [runs, batch, outputs].

        Plug-ins call this, and the kernels check no bounds.
        """
        inputs = self._inputs - (0 if codes is None else self._codes)
        if x.ndim != 3 or len(x) != len(self.weights) or x.shape[2] != inputs or x.dtype != torch.float32:
            raise ValueError(
                f"the network takes float32 [runs, batch, {inputs}], not {x.dtype} {list(x.shape)}"
            )
        numbers = NO_CODES if codes is None else codes.numpy()
        if codes is not None and (codes.shape != x.shape[:2] or numbers.view(np.uint64).max() >= self._codes):
            raise ValueError(f"actions must be int64 [runs, batch], from 0 to {self._codes - 1}")
        return _Apply.apply(self.weights, x, self, numbers)

    def evaluate(self, x: Array, first_run: int = 0) -> Array:
        """The same for an array, without gradient."""
        weights, *layout = self._shared
        return _forward(weights[first_run:], *layout, x, NO_CODES, self._outputs)


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, _: torch.Tensor, x: torch.Tensor, head: Head, codes: Array) -> torch.Tensor:
        ctx.head, ctx.inputs = head, (x.contiguous().numpy(), codes)
        return torch.from_numpy(_forward(*head._shared, *ctx.inputs, head._outputs))

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None]:
        dweights, dx = _backward(*ctx.head._shared, *ctx.inputs, dy.contiguous().numpy())
        return torch.from_numpy(dweights), torch.from_numpy(dx), None, None


@kernel
def _activations(work: Array, starts: Array, rows: int, level: int) -> Array:
    return view(work, rows * starts[level], rows, starts[level + 1] - starts[level])


@kernel
def _run_layers(
    weights: Array, table: Array, starts: Array, x: Array, codes: Array, run: int, layers: int, work: Array
) -> Array:
    _, rows, inputs = x.shape
    y = _activations(work, starts, rows, 0)
    copy_rows(x[run], y)
    if len(codes):
        for row in range(rows):
            y[row, inputs + codes[run, row]] = 1
    relu(y)
    for layer in range(layers):
        below, y = y, _activations(work, starts, rows, layer + 1)
        dense_forward(below, layer_weights(weights[run], table, layer), y)
        if table[layer, RELU]:
            relu(y)
    return y


@kernel
def _forward(weights: Array, table: Array, starts: Array, x: Array, codes: Array, outputs: int) -> Array:
    runs, rows, _ = x.shape
    out = narrow_stack(runs, rows, outputs)
    work = np.empty(rows * starts[-1], np.float32)
    for run in range(runs):
        copy_rows(_run_layers(weights, table, starts, x, codes, run, len(table), work), out[run])
    return out


@kernel
def _backward(
    weights: Array, table: Array, starts: Array, x: Array, codes: Array, dout: Array
) -> tuple[Array, Array]:
    runs, rows, inputs = x.shape
    dweights, dinput = np.empty_like(weights), narrow_stack(runs, rows, inputs)
    work, dwork = np.empty(rows * starts[-1], np.float32), np.empty(rows * starts[-1], np.float32)
    scratch = np.empty((table[:, INPUTS] * table[:, OUTPUTS]).max(), np.float32)
    for run in range(runs):
        # The hidden layers are so small that computing them again beats fetching them from memory.
        _run_layers(weights, table, starts, x, codes, run, len(table) - 1, work)
        dy = _activations(dwork, starts, rows, len(table))
        copy_rows(dout[run], dy)
        for layer in range(len(table) - 1, -1, -1):
            below, dx = _activations(work, starts, rows, layer), _activations(dwork, starts, rows, layer)
            dmatrix = layer_weights(dweights[run], table, layer)
            dense_backward(below, layer_weights(weights[run], table, layer), dy, dmatrix, dx, scratch)
            relu_backward(below, dx)
            dy = dx
        copy_rows(dy, dinput[run])
    return dweights, dinput
