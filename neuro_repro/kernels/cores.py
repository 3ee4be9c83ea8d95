"""A GRU, an LSTM or an Elman layer, step by step, with its backward pass through a whole rollout.

A step's `drive` is its input's share of the gates, as a row of a table. `weights` are the recurrent ones
[units + 1, gates * units], bias last. Their shape says which core it is, and the gates lie as in torch.
"""

from typing import Any, NamedTuple

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layers import dense_forward
from neuro_repro.kernels.matrix import aligned, multiply, scatter_rows, transpose
from neuro_repro.kernels.simd import (
    LANES,
    add,
    divide,
    fma,
    full,
    load,
    maximum,
    padded,
    store,
    subtract,
    times,
    where_greater,
    zeros,
)

RNN, GRU, LSTM = 1, 3, 4  # their gates


class Tape(NamedTuple):
    """What the backward pass needs, each [steps, environments, ...]."""

    rows: Array  # in the table of drives
    episode_starts: Array
    before: Array  # the hidden state
    cells: Array  # an LSTM's, before the step
    gates: Array
    new: Array  # a GRU's candidate, or an LSTM's cell after the step
    after: Array

    @classmethod
    def empty(cls, shape: tuple[int, ...], gates: int, units: int) -> "Tape":
        widths = units, units * (gates == LSTM * units), gates, units, units
        return cls(
            np.empty(shape, np.int32), np.empty(shape, bool), *(aligned(*shape, width) for width in widths)
        )


def packed_state(state: Array, units: int) -> Array:
    """From torch's [environments, units, and an LSTM's as many again] to [2, environments, padded units]."""
    packed = np.zeros((2, len(state), padded(units)), np.float32)
    packed[: state.shape[1] // units, :, :units] = state.reshape(len(state), -1, units).swapaxes(0, 1)
    return packed


def plain_state(packed: Array, units: int, kind: str) -> Array:
    return np.hstack(list(packed[: 1 + (kind == "lstm"), :, :units]))


@kernel
def _expm1(x: Any) -> Any:
    """exp(x) - 1, cut off at |x| = 20, without libm: a series for x / 64, doubled six times."""
    small = times(maximum(full(-20.0), where_greater(x, full(20.0), full(20.0), x)), full(1 / 64))
    series = full(1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1):
        series = fma(series, small, full(1 / factorial))
    result = times(series, small)
    for _ in range(6):
        result = times(result, add(result, full(2.0)))
    return result


@kernel
def _tanh(x: Any) -> Any:
    grown = _expm1(add(x, x))
    return divide(grown, add(grown, full(2.0)))


@kernel
def _sigmoid(x: Any) -> Any:
    return divide(full(1.0), add(full(2.0), _expm1(subtract(zeros(), x))))


@kernel
def run_steps(drives: Array, weights: Array, state: Array, tape: Tape, first: int, stop: int) -> None:
    """Fills these steps of the tape from its rows and episode starts, and moves `state` on."""
    units = state.shape[2]
    kind = weights.shape[1] // units
    for step in range(first, stop):
        before, cells, gates, new = tape.before[step], tape.cells[step], tape.gates[step], tape.new[step]
        after, hidden, cell = tape.after[step], state[0], state[1]
        for i in range(len(before)):
            goes_on = not tape.episode_starts[step, i]
            for j in range(0, units, LANES):
                store(before, i, j, load(hidden, i, j) if goes_on else zeros())
                if kind == LSTM:
                    store(cells, i, j, load(cell, i, j) if goes_on else zeros())
        dense_forward(before, weights, gates)
        for i in range(len(before)):
            row = tape.rows[step, i]
            # A GRU keeps the recurrent share of its last gate, which the reset gate scales.
            for j in range(0, 2 * units if kind == GRU else kind * units, LANES):
                total = add(load(drives, row, j), load(gates, i, j))
                store(gates, i, j, _tanh(total) if kind == RNN or j // units == 2 else _sigmoid(total))
            for j in range(0, units, LANES):
                if kind == GRU:
                    share = load(gates, i, 2 * units + j)
                    tanh = _tanh(fma(load(gates, i, j), share, load(drives, row, 2 * units + j)))
                    store(new, i, j, tanh)
                    output = fma(load(gates, i, units + j), subtract(load(before, i, j), tanh), tanh)
                elif kind == LSTM:
                    written = times(load(gates, i, j), load(gates, i, 2 * units + j))
                    kept = fma(load(gates, i, units + j), load(cells, i, j), written)
                    store(new, i, j, kept)
                    store(cell, i, j, kept)
                    output = times(load(gates, i, 3 * units + j), _tanh(kept))
                else:
                    output = load(gates, i, j)
                store(after, i, j, output)
                store(hidden, i, j, output)


@kernel
def _through_sigmoid(gradient: Any, output: Any) -> Any:
    return times(times(gradient, output), subtract(full(1.0), output))


@kernel
def _through_tanh(gradient: Any, output: Any) -> Any:
    return times(gradient, subtract(full(1.0), times(output, output)))


@kernel
def backward_through(weights: Array, tape: Tape, dafter: Array, ddrives: Array, dgates: Array) -> None:
    """Adds to `ddrives`, and fills `dgates` with the gradient of the recurrent product.

    Gradients stop at episode starts.
    """
    steps, environments, units = dafter.shape
    kind, one = weights.shape[1] // units, full(1.0)
    transposed = np.empty((kind * units, units), np.float32)
    transpose(weights[:-1], transposed)
    carried, dcells = np.zeros((environments, units), np.float32), np.zeros((environments, units), np.float32)
    ddrive = np.empty((environments, kind * units), np.float32)
    for step in range(steps - 1, -1, -1):
        gate = tape.gates[step]
        dgate = dgates[step]
        new = tape.new[step]
        before = tape.before[step]
        cells = tape.cells[step]
        dstates = dafter[step]
        for i in range(environments):
            for j in range(0, units, LANES):
                dstate, direct = add(load(dstates, i, j), load(carried, i, j)), zeros()
                if kind == GRU:
                    reset, update, tanh = load(gate, i, j), load(gate, i, units + j), load(new, i, j)
                    dtanh = times(dstate, subtract(one, update))
                    dtotal = _through_tanh(dtanh, tanh)
                    dshare, direct = times(dtotal, reset), times(dstate, update)
                    dreset = times(times(dshare, load(gate, i, 2 * units + j)), subtract(one, reset))
                    dupdate = times(times(dtanh, update), subtract(load(before, i, j), tanh))
                    for part, (of_product, of_drive) in enumerate(
                        ((dreset, dreset), (dupdate, dupdate), (dshare, dtotal))
                    ):
                        store(dgate, i, part * units + j, of_product)
                        store(ddrive, i, part * units + j, of_drive)
                elif kind == LSTM:
                    write, forget, tanh = load(gate, i, j), load(gate, i, units + j), _tanh(load(new, i, j))
                    candidate, show = load(gate, i, 2 * units + j), load(gate, i, 3 * units + j)
                    dcell = add(load(dcells, i, j), _through_tanh(times(dstate, show), tanh))
                    store(dgate, i, j, _through_sigmoid(times(dcell, candidate), write))
                    store(dgate, i, units + j, _through_sigmoid(times(dcell, load(cells, i, j)), forget))
                    store(dgate, i, 2 * units + j, _through_tanh(times(dcell, write), candidate))
                    store(dgate, i, 3 * units + j, _through_sigmoid(times(dstate, tanh), show))
                    store(dcells, i, j, times(dcell, forget))
                else:
                    store(dgate, i, j, _through_tanh(dstate, load(gate, i, j)))
                store(carried, i, j, direct)
        scatter_rows(ddrive if kind == GRU else dgate, tape.rows[step], ddrives)
        multiply(dgate, transposed, carried, True)
        for i in range(environments):
            if tape.episode_starts[step, i]:
                carried[i], dcells[i] = 0, 0
