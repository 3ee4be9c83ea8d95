"""The model in a leaf: probabilistic PCA (Tipping & Bishop 1999) of the states that come next."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy.linalg.lapack import ssyevd

from neuro_repro.measures.mind.states import Indices
from neuro_repro.measures.statistics import Floats

LEAF_VARIANCE = 0.95
# States are scaled to a mean variance of 1. Without a floor, a leaf of repeats has infinite density.
LEAST_VARIANCE = 1e-6
ROWS_AT_ONCE = 1024  # Keeps the gathered rows in the cache, and the single-precision sums short.


@numba.njit(cache=True)
def model_variances(eigenvalues: Floats) -> Floats:
    """Keeps the largest of the ascending eigenvalues, and replaces the others by their mean."""
    size, total, rank = len(eigenvalues), 0.0, 0
    for value in eigenvalues:
        total += max(value, 0.0)
        rank += value > LEAST_VARIANCE * max(eigenvalues[-1], 1.0)
    variances, kept, held = np.empty(size), 0, 0.0
    while kept < rank - 1 and held <= LEAF_VARIANCE * total:
        kept += 1
        variances[size - kept] = eigenvalues[size - kept]
        held += eigenvalues[size - kept]
    variances[: size - kept] = max((total - held) / (size - kept), LEAST_VARIANCE)
    return variances


@numba.njit(cache=True)
def _gather(states: Floats, rows: Indices, origin: Floats, total: Floats) -> Floats:
    """The rows less `origin`, which are also added to `total`."""
    block = np.empty((len(rows), len(origin)), np.float32)
    for i in range(len(rows)):
        state, offset = states[rows[i]], block[i]
        for j in range(len(origin)):
            offset[j] = state[j] - origin[j]
        for j in range(len(origin)):
            total[j] += offset[j]
    return block


@dataclass(frozen=True)
class Cloud:
    """A set of states, by its first two moments."""

    count: int
    mean: Floats
    scatter: Floats  # the sum of outer products about the mean

    @classmethod
    def of(cls, states: Floats, rows: Indices, near: Floats) -> "Cloud":
        """Sums about `near`, a point near the mean, so that single precision suffices."""
        origin = near.astype(np.float32)
        total, scatter = np.zeros(len(origin)), np.zeros((len(origin), len(origin)))
        for first in range(0, len(rows), ROWS_AT_ONCE):
            block = _gather(states, rows[first : first + ROWS_AT_ONCE], origin, total)
            scatter += block.T @ block
        shift = total / len(rows)
        return cls(len(rows), origin + shift, scatter - np.outer(total, shift))

    def without(self, part: "Cloud") -> "Cloud":
        count, apart = self.count - part.count, self.mean - part.mean
        between = np.outer(apart * (self.count * part.count / count), apart)
        return Cloud(count, self.mean + apart * (part.count / count), self.scatter - part.scatter - between)

    def _spectrum(self, with_axes: bool) -> tuple[Floats, Floats]:
        covariance = (self.scatter / self.count).astype(np.float32)
        room = 2 * covariance.size + 64 * len(covariance)  # With the default, LAPACK takes a slower route.
        eigenvalues, axes, failed = ssyevd(covariance.T, with_axes, lower=True, lwork=room, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The eigenvalues of a leaf's covariance did not converge.")
        return model_variances(eigenvalues), axes

    @cached_property
    def loss(self) -> float:
        """Twice the states' negative log likelihood under their model, less a constant for each state."""
        return self.count * float(np.log(self._spectrum(with_axes=False)[0]).sum())

    def log_density(self, points: Floats) -> Floats:
        variances, axes = self._spectrum(with_axes=True)
        whitened = (points - self.mean.astype(np.float32)) @ (axes / np.sqrt(variances)).astype(np.float32)
        return -0.5 * (np.einsum("ij,ij->i", whitened, whitened) + float(np.log(2 * np.pi * variances).sum()))
