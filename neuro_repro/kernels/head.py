"""A head for a stack of runs: ReLU of the input, a one-hot code beside it if any, then linear layers."""

from typing import Any

import numpy as np
import torch

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layers import dense_backward, dense_forward, layer_weights
from neuro_repro.kernels.layout import INPUTS, OUTPUTS, RELU, Layout
from neuro_repro.kernels.matrix import (
    aligned,
    aligned_floats,
    copy_rows,
    narrow_stack,
    relu,
    relu_backward,
    view,
)

NO_CODES = np.empty((0, 0), np.int64)


class Head:
    def __init__(self, layout: Layout, weights: Array, learns: bool, codes: int = 0) -> None:
        self._inputs, self._codes = layout.layers[0].inputs, codes
        self.weights = torch.from_numpy(weights).requires_grad_(learns)
        # Where each layer's input starts in a row of activations, counted in columns.
        starts = np.cumsum([0, layout.table[0, INPUTS], *layout.table[:, OUTPUTS]])
        self._network, self._row_width = (weights, layout.table, starts), starts[-1]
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
        if not torch.is_grad_enabled():
            return torch.from_numpy(self.evaluate(x.detach().contiguous().numpy(), codes=numbers))
        return _Apply.apply(self.weights, x, self, numbers)

    def evaluate(self, x: Array, first_run: int = 0, codes: Array = NO_CODES) -> Array:
        """The same for an array, without gradient."""
        weights, table, starts = self._network
        work = aligned(1, x.shape[1] * self._row_width)
        return _forward(weights[first_run:], table, starts, x, codes, self._outputs, work)


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, _: torch.Tensor, x: torch.Tensor, head: Head, codes: Array) -> torch.Tensor:
        runs, rows, ctx.inputs = x.shape
        ctx.head, ctx.work = head, aligned(runs, rows * head._row_width)
        return torch.from_numpy(
            _forward(*head._network, x.contiguous().numpy(), codes, head._outputs, ctx.work)
        )

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None]:
        dweights, dx = _backward(*ctx.head._network, ctx.work, ctx.inputs, dy.contiguous().numpy())
        return torch.from_numpy(dweights), torch.from_numpy(dx), None, None


@kernel
def _activations(work: Array, starts: Array, rows: int, level: int) -> Array:
    return view(work, rows * starts[level], rows, starts[level + 1] - starts[level])


@kernel
def _forward(
    weights: Array, table: Array, starts: Array, x: Array, codes: Array, outputs: int, work: Array
) -> Array:
    """`work` keeps the activations of each run, or has one row if no gradient is wanted."""
    runs, rows, inputs = x.shape
    out = narrow_stack(runs, rows, outputs)
    for run in range(runs):
        kept = work[run % len(work)]
        y = _activations(kept, starts, rows, 0)
        copy_rows(x[run], y)
        relu(y)
        if len(codes):
            for row in range(rows):
                y[row, np.uint64(inputs + codes[run, row])] = 1
        for layer in range(len(table)):
            below, y = y, _activations(kept, starts, rows, layer + 1)
            dense_forward(below, layer_weights(weights[run], table, layer), y)
            if table[layer, RELU]:
                relu(y)
        copy_rows(y, out[run])
    return out


@kernel
def _backward(
    weights: Array, table: Array, starts: Array, work: Array, inputs: int, dout: Array
) -> tuple[Array, Array]:
    runs, rows, _ = dout.shape
    dweights, dinput = np.empty_like(weights), narrow_stack(runs, rows, inputs)
    dwork = aligned_floats(work.shape[1])
    scratch = aligned_floats((table[:, INPUTS] * table[:, OUTPUTS]).max())
    for run in range(runs):
        dy = _activations(dwork, starts, rows, len(table))
        copy_rows(dout[run], dy)
        for layer in range(len(table) - 1, -1, -1):
            below, dx = _activations(work[run], starts, rows, layer), _activations(dwork, starts, rows, layer)
            dmatrix = layer_weights(dweights[run], table, layer)
            dense_backward(below, layer_weights(weights[run], table, layer), dy, dmatrix, dx, scratch)
            relu_backward(below, dx)
            dy = dx
        copy_rows(dy, dinput[run])
    return dweights, dinput
