"""How units and populations are tuned to conditions and variables."""

from typing import Any

import numpy as np
import numpy.typing as npt
import scipy

from neuro_repro.measures.geometry import mean_cosine
from neuro_repro.measures.statistics import Floats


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
    ranks = scipy.stats.rankdata(curves[np.isfinite(curves).all(1)], axis=0)
    ranks, order = ranks - (len(ranks) + 1) / 2, np.arange(len(ranks)) - (len(ranks) - 1) / 2
    with np.errstate(invalid="ignore"):
        return order @ ranks / (np.linalg.norm(order) * np.linalg.norm(ranks, axis=0))


def preference_changes(before: Floats, after: Floats) -> Floats:
    """At each position of two sequences, the change in a unit's preference (Li & DiCarlo 2008).

    Responses are [preferred or other, position]. A preference is the first's minus the second's.
    """
    return (after[0] - after[1]) - (before[0] - before[1])


def selective_shares(indices: Floats, threshold: float) -> tuple[Floats, Floats]:
    """From selectivity [..., units], the shares of units above `threshold`, and below its negative."""
    return np.heaviside(indices - threshold, 0).mean(-1), np.heaviside(-indices - threshold, 0).mean(-1)


def bin_edges(values: Floats, bins: int) -> Floats:
    """A bin for each whole number, or equal bins; the outermost hundredth of the samples is left out."""
    low, high = np.nanquantile(values * 1, [0.005, 0.995], method="nearest")
    is_whole = np.array_equal(values, np.round(values * 1), equal_nan=True)
    is_whole &= values.dtype.kind != "f" or high - low < bins
    return np.arange(low - 0.5, high + 1) if is_whole else np.linspace(low, high + 1e-6, bins + 1)


def equal_bins(values: Floats, bins: int) -> Any:
    """Numbered from 0, between the lowest value and the highest."""
    return np.digitize(values, np.linspace(values.min(), values.max(), bins + 1)[1:-1])


def cell_numbers(values: Floats, bins: int) -> npt.NDArray[np.int64]:
    """From 0. Whole numbers that span no more than a maze keep a cell each; others get equal bins."""
    if (values % 1 == 0).all() and np.ptp(values * 1) < 64:
        return (values - min(0, values.min())).astype(np.int64)
    return equal_bins(values, bins)
