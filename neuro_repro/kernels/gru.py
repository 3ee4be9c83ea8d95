"""A GRU, one step at a time, with its backward pass through a whole rollout.

A step's `drive` is its input's share of the three gates, as a row of a table. `weights` are the
recurrent ones [units + 1, 3 * units], bias last. The gates lie as in torch: reset, update, new.
"""

from typing import Any

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.layers import dense_forward
from neuro_repro.kernels.matrix import multiply, scatter_rows, transpose
from neuro_repro.kernels.simd import (
    LANES,
    add,
    divide,
    fma,
    full,
    load,
    maximum,
    store,
    subtract,
    times,
    where_greater,
    zeros,
)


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
def _sigmoid(x: Any) -> Any:
    return divide(full(1.0), add(full(2.0), _expm1(subtract(zeros(), x))))


@kernel
def gru_step(
    drives: Array, rows: Array, weights: Array, before: Array, gates: Array, new: Array, after: Array
) -> None:
    """Fills `after`, and for backward `new` and `gates`: reset, update, and the recurrent share of new."""
    dense_forward(before, weights, gates)
    units = before.shape[1]
    for i in range(len(before)):
        row = rows[i]
        for j in range(0, 2 * units, LANES):
            store(gates, i, j, _sigmoid(add(load(drives, row, j), load(gates, i, j))))
        for j in range(0, units, LANES):
            total = fma(load(gates, i, j), load(gates, i, 2 * units + j), load(drives, row, 2 * units + j))
            grown = _expm1(add(total, total))
            tanh = divide(grown, add(grown, full(2.0)))
            store(new, i, j, tanh)
            store(after, i, j, fma(load(gates, i, units + j), subtract(load(before, i, j), tanh), tanh))


@kernel
def gru_backward(
    rows: Array,
    weights: Array,
    before: Array,
    gates: Array,
    new: Array,
    episode_starts: Array,
    dafter: Array,
    ddrives: Array,
    dgates: Array,
) -> None:
    """All but `weights` and `ddrives` are [steps, environments, ...]. Gradients stop at `episode_starts`.

    Adds to `ddrives`, and fills `dgates` with the gradient of the recurrent product.
    """
    steps, environments, units = before.shape
    transposed = np.empty((3 * units, units), np.float32)
    transpose(weights[:-1], transposed)
    carried = np.zeros((environments, units), np.float32)
    ddrive = np.empty((environments, 3 * units), np.float32)
    one = full(1.0)
    for step in range(steps - 1, -1, -1):
        gate, dgate, tanhs, states, dstates = gates[step], dgates[step], new[step], before[step], dafter[step]
        for i in range(environments):
            for j in range(0, units, LANES):
                reset, update, tanh = load(gate, i, j), load(gate, i, units + j), load(tanhs, i, j)
                dstate = add(load(dstates, i, j), load(carried, i, j))
                dtanh = times(dstate, subtract(one, update))
                dtotal = times(dtanh, subtract(one, times(tanh, tanh)))
                dshare = times(dtotal, reset)
                dreset = times(times(dshare, load(gate, i, 2 * units + j)), subtract(one, reset))
                dupdate = times(times(dtanh, update), subtract(load(states, i, j), tanh))
                store(dgate, i, j, dreset)
                store(dgate, i, units + j, dupdate)
                store(dgate, i, 2 * units + j, dshare)
                store(ddrive, i, j, dreset)
                store(ddrive, i, units + j, dupdate)
                store(ddrive, i, 2 * units + j, dtotal)
                store(carried, i, j, times(dstate, update))
        scatter_rows(ddrive, rows[step], ddrives)
        multiply(dgate, transposed, carried, True)
        for i in range(environments):
            if episode_starts[step, i]:
                carried[i] = 0
