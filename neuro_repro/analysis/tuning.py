"""How a population tells two conditions apart."""

from typing import Any

import numpy as np
import numpy.typing as npt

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
