"""Coordinates whose distances match given ones, the short ones most closely (Sammon 1969)."""

import numba
import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

from neuro_repro.measures.mind.components import Components
from neuro_repro.measures.statistics import Floats

ITERATIONS = 200
TOLERANCE = 1e-6


@numba.njit(cache=True, error_model="numpy")
def weighted_error(coordinates: Floats, inverse: Floats) -> tuple[float, Floats]:
    """The sum of (|y_i - y_j| - G_ij)^2 / G_ij - G_ij over pairs, with its gradient.

    `coordinates` is [dimensions, points], and `inverse` is 1 / G with a zero diagonal. Each inner loop adds
    to a row rather than to a number, so it is vectorised without fastmath.
    """
    dimensions, count = coordinates.shape
    gradient, errors, work = np.zeros((dimensions, count)), np.zeros(count), np.empty(count)
    for i in range(count):
        work[:] = 1e-200  # Points that coincide pull each other nowhere.
        for axis in range(dimensions):
            row, own = coordinates[axis], coordinates[axis, i]
            for j in range(count):
                work[j] += (row[j] - own) ** 2
        weights = inverse[i]
        for j in range(count):
            apart = np.sqrt(work[j])
            errors[j] += apart * (apart * weights[j] - 2)
            work[j] = 2 * (weights[j] - 1 / apart)
        for axis in range(dimensions):
            row, own, pull = coordinates[axis], coordinates[axis, i], gradient[axis]
            for j in range(count):
                pull[j] += work[j] * (row[j] - own)
    return errors.sum() / 2, gradient


def classical_scaling(distances: Floats, dimensions: int) -> Floats:
    products = -0.5 * distances**2
    products -= products.mean(0)
    products -= products.mean(1, keepdims=True)
    sizes, axes = eigh(products, subset_by_index=(len(products) - dimensions, len(products) - 1))
    return axes * np.sqrt(sizes.clip(0))


def sammon_embedding(distances: Floats, dimensions: int) -> tuple[Floats, float]:
    """The points [count, dimensions] on their principal axes, and their stress."""
    count, unit = len(distances), distances.mean()
    scaled = distances / unit
    inverse, total = np.divide(1, scaled, out=np.zeros_like(scaled), where=scaled > 0), scaled.sum() / 2

    def objective(flat: Floats) -> tuple[float, Floats]:
        error, gradient = weighted_error(flat.reshape(dimensions, count), inverse)
        return 1 + error / total, gradient.ravel() / total

    start = classical_scaling(scaled, dimensions).T.ravel()
    options = {"maxiter": ITERATIONS, "ftol": TOLERANCE, "gtol": 0}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    points = unit * result.x.reshape(dimensions, count).T
    return Components.of(points).transform(points), max(float(result.fun), 0)
