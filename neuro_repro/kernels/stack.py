"""Linear layers and recurrent cores for a stack of runs, with gradients. A run's bits ignore the others.

Tensors are [runs, ..., units], with the units padded to a multiple of 16.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.cores import Tape, backward_through, run_steps
from neuro_repro.kernels.layers import dense_backward, dense_forward
from neuro_repro.kernels.matrix import multiply, relu, relu_backward, sum_rows
from neuro_repro.kernels.simd import padded


def as_matrix(weight: Tensor, bias: Tensor, taps: int = 1, gates: int = 1) -> Tensor:
    """torch's parameters [runs, ...] as the kernels' padded matrices. Autograd takes the gradient back."""
    runs, outputs = len(bias), bias.shape[1] // gates
    weight, bias = weight.reshape(runs, gates, outputs, -1, taps), bias.reshape(runs, 1, gates, outputs)
    spare = padded(outputs) - outputs
    rows = pad(weight.permute(0, 4, 3, 1, 2), (0, spare, 0, 0, 0, padded(weight.shape[3]) - weight.shape[3]))
    return torch.cat([rows.flatten(1, 2), pad(bias, (0, spare))], 1).flatten(2).contiguous()


def widened(x: Tensor) -> Tensor:
    return pad(x, (0, padded(x.shape[-1]) - x.shape[-1]))


def linear(x: Tensor, matrices: Tensor, rectified: bool) -> Tensor:
    rows = x.flatten(1, -2).contiguous()
    if x.device.type == "cpu":
        y = _Linear.apply(rows, matrices, rectified)
    else:
        y = torch.baddbmm(matrices[:, -1:], rows, matrices[:, :-1])
        y = y.relu() if rectified else y
    return y.view(*x.shape[:-1], -1)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrices: Tensor, rectified: bool) -> Tensor:
        y = torch.empty(*x.shape[:2], matrices.shape[2])
        ctx.arrays = x.detach().numpy(), matrices.detach().numpy(), y.detach().numpy(), rectified
        _forward(*ctx.arrays)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        return *map(torch.from_numpy, _backward(*ctx.arrays, dy.numpy().copy())), None


@kernel
def _forward(x: Array, matrices: Array, y: Array, rectified: bool) -> None:
    for run in range(len(x)):
        dense_forward(x[run], matrices[run], y[run])
        if rectified:
            relu(y[run])


@kernel
def _backward(x: Array, matrices: Array, y: Array, rectified: bool, dy: Array) -> tuple[Array, Array]:
    dx, dmatrices, scratch = np.empty_like(x), np.empty_like(matrices), np.empty(matrices[0].size, np.float32)
    for run in range(len(x)):
        if rectified:
            relu_backward(y[run], dy[run])
        dense_backward(x[run], matrices[run], dy[run], dmatrices[run], dx[run], scratch)
    return dx, dmatrices


class Recurrence(torch.autograd.Function):
    """From the inputs' share of the gates [runs, steps, environments, gates] to the hidden states.

    `state` [runs, 2, environments, units] holds the hidden state and an LSTM's cell, and is moved on.
    """

    @staticmethod
    def forward(ctx: Any, drives: Tensor, matrices: Tensor, episode_starts: Array, state: Array) -> Tensor:
        runs, steps, environments, gates = drives.shape
        ctx.tape = Tape.empty((runs, steps, environments), gates, state.shape[-1])
        ctx.tape.rows[:] = np.arange(steps * environments).reshape(steps, environments)
        ctx.tape.episode_starts[:], ctx.matrices = episode_starts, matrices.detach().numpy()
        _recur(drives.detach().flatten(1, 2).numpy(), ctx.matrices, state, ctx.tape)
        return torch.from_numpy(ctx.tape.after)

    @staticmethod
    def backward(ctx: Any, dafter: Tensor) -> tuple[Tensor | None, ...]:
        gradients = _unwind(ctx.matrices, ctx.tape, dafter.contiguous().numpy())
        return *map(torch.from_numpy, gradients), None, None


@kernel
def _tape_of(tapes: Tape, run: int) -> Tape:
    rows, starts, before, cells, gates, new, after = tapes
    return Tape(rows[run], starts[run], before[run], cells[run], gates[run], new[run], after[run])


@kernel
def _recur(drives: Array, matrices: Array, state: Array, tapes: Tape) -> None:
    for run in range(len(drives)):
        run_steps(drives[run], matrices[run], state[run], _tape_of(tapes, run), 0, tapes.rows.shape[1])


@kernel
def _unwind(matrices: Array, tapes: Tape, dafter: Array) -> tuple[Array, Array]:
    ddrives = np.zeros_like(tapes.gates)
    dgates = np.empty_like(tapes.gates[0])
    dmatrices = np.empty_like(matrices)
    for run in range(len(matrices)):
        rows = tapes.rows[run].size
        backward_through(
            matrices[run], _tape_of(tapes, run), dafter[run], ddrives[run].reshape(rows, -1), dgates
        )
        multiply(tapes.before[run].reshape(rows, -1).T, dgates.reshape(rows, -1), dmatrices[run, :-1], False)
        sum_rows(dgates.reshape(rows, -1), dmatrices[run, -1:])
    return ddrives, dmatrices
