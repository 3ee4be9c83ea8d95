"""Adam for a stack of runs, with torch's default settings.

torch's own versions give other bits on Intel than on AMD, or by a run's place in the stack.
"""

import numpy as np

from neuro_repro.files import Array
from neuro_repro.kernels.compiling import kernel
from neuro_repro.kernels.simd import (
    LANES,
    absolute,
    add,
    divide,
    fma,
    full,
    load,
    sqrt,
    store,
    times,
    where_greater,
    zeros,
)

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# The moments of a dead unit decay into denormal numbers, which are very slow on some CPUs.
NEGLIGIBLE = 1e-30


@kernel
def adam_step(
    weights: Array, run: int, gradient: Array, optimiser: tuple[Array, Array, Array], rate: float
) -> None:
    """Updates one row of weights [runs, size] from gradient [1, size].

    `optimiser` holds the means and squares [runs, size] and the step counts [runs].
    """
    means, squares, steps = optimiser
    steps[run] += 1
    correction = np.sqrt(1 - BETA2 ** steps[run])
    size = full(-rate * correction / (1 - BETA1 ** steps[run]))
    epsilon = full(EPSILON * correction)
    for j in range(0, weights.shape[1], LANES):
        slope = load(gradient, 0, j)
        mean = fma(full(BETA1), load(means, run, j), times(full(1 - BETA1), slope))
        square = fma(times(full(1 - BETA2), slope), slope, times(full(BETA2), load(squares, run, j)))
        store(means, run, j, where_greater(full(NEGLIGIBLE), absolute(mean), zeros(), mean))
        store(squares, run, j, where_greater(full(NEGLIGIBLE), square, zeros(), square))
        store(weights, run, j, fma(size, divide(mean, add(sqrt(square), epsilon)), load(weights, run, j)))


@kernel
def adam_steps(weights: Array, gradients: Array, optimiser: tuple[Array, Array, Array], rate: float) -> None:
    for run in range(len(weights)):
        adam_step(weights, run, gradients[run : run + 1], optimiser, rate)


@kernel
def clip_norm(gradient: Array, limit: float) -> None:
    """Shortens gradient [1, size] to `limit`, as torch's clip_grad_norm_ does."""
    if limit == np.inf:
        return
    squares, lanes = zeros(), np.empty((1, LANES), np.float32)
    for j in range(0, gradient.shape[1], LANES):
        squares = fma(load(gradient, 0, j), load(gradient, 0, j), squares)
    store(lanes, 0, 0, squares)
    factor = full(min(1.0, limit / (np.sqrt(lanes.sum()) + 1e-6)))
    for j in range(0, gradient.shape[1], LANES):
        store(gradient, 0, j, times(factor, load(gradient, 0, j)))
