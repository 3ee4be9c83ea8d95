"""Principal components of the activity, centred and not scaled."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from neuro_repro.measures.statistics import Floats

ROWS_AT_ONCE = 2048  # A long recording is never copied whole in double precision.


def orient(axes: Floats) -> Floats:
    """Makes each column's largest entry positive, as an eigenvector's sign is arbitrary."""
    return axes * np.where(axes[abs(axes).argmax(0), np.arange(axes.shape[1])] < 0, -1, 1)


@dataclass(frozen=True)
class Components:
    mean: Floats  # [units]
    axes: Floats  # [units, components]
    variances: Floats  # [components], largest first

    @classmethod
    def of(cls, activity: Floats) -> "Components":
        mean = activity.mean(0, dtype=float)
        scatter = np.zeros((len(mean), len(mean)))
        for rows in gen_batches(len(activity), ROWS_AT_ONCE):
            centred = activity[rows] - mean
            scatter += centred.T @ centred
        variances, axes = np.linalg.eigh(scatter / len(activity))
        return cls(mean, orient(axes[:, ::-1]), variances[::-1].clip(0))

    def leading(self, count: int) -> "Components":
        return Components(self.mean, self.axes[:, :count].copy(), self.variances[:count])

    def needed_for(self, share: float) -> int:
        """The fewest components that hold this share of the variance."""
        held = self.variances.cumsum()
        return int(np.searchsorted(held, share * held[-1])) + 1

    def transform(self, activity: Floats) -> Floats:
        scores = np.empty((len(activity), self.axes.shape[1]))
        for rows in gen_batches(len(activity), ROWS_AT_ONCE):
            scores[rows] = (activity[rows] - self.mean) @ self.axes
        return scores

    def inverse_transform(self, scores: Floats) -> Floats:
        return scores @ self.axes.T + self.mean
