"""How units and populations are tuned to conditions and variables."""

from typing import Any

import numpy as np
import numpy.typing as npt
from scipy.stats import rankdata

from neuro_repro.analysis.geometry import mean_cosine
from neuro_repro.analysis.statistics import Floats


def selectivity_index(first: Floats, second: Floats, everything: Floats) -> Floats:
    """For each unit, the difference of its mean responses over its standard deviation (Poort et al. 2015)."""
    return (first.mean(0, dtype=float) - second.mean(0, dtype=float)) / (
        everything.std(0, dtype=float) + 1e-10
    )


def turn_similarity(activity: Floats, place: npt.NDArray[Any], turn: npt.NDArray[Any], places: int) -> Floats:
    """At each place, the cosine between the mean activity before left (-1) and right (1) turns.

    Each turn's mean over the places is subtracted first. All is NaN if a place lacks either turn.
    """
    groups = [[activity[(place == at) & (turn == side)] for at in range(places)] for side in (-1, 1)]
    if not all(len(group) for side in groups for group in side):
        return np.full(places, np.nan)
    means = np.array([[group.mean(0, dtype=float) for group in side] for side in groups])
    means -= means.mean(1, keepdims=True)
    return np.array([mean_cosine(means[:, at]) for at in range(places)])


def tuning_curves(activity: Floats, variable: Floats, edges: Floats, least_samples: int) -> Floats:
    """Mean activity [bins, units]. A bin with fewer than `least_samples` is NaN."""
    bins, curves = np.digitize(variable, edges) - 1, np.full((len(edges) - 1, activity.shape[1]), np.nan)
    for number in range(len(curves)):
        if (inside := bins == number).sum() >= least_samples:
            curves[number] = activity[inside].mean(0, dtype=float)
    return curves


def monotonicity(curves: Floats) -> Floats:
    """Each unit's rank correlation with the order of the bins that have a value; NaN if it is constant."""
    ranks = rankdata(curves[np.isfinite(curves).all(1)], axis=0)
    ranks, order = ranks - (len(ranks) + 1) / 2, np.arange(len(ranks)) - (len(ranks) - 1) / 2
    with np.errstate(invalid="ignore"):
        return order @ ranks / (np.linalg.norm(order) * np.linalg.norm(ranks, axis=0))
