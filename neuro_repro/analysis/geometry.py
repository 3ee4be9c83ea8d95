"""Measures of a population's activity [states, units]. Activity that is not finite gives NaN."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from neuro_repro.analysis.statistics import Floats


def silent_share(activity: Floats, threshold: float) -> float:
    """The share of units whose rectified activity sums to less than `threshold`."""
    if not np.isfinite(activity).all():
        return np.nan
    return float(np.mean(np.maximum(activity, 0).sum(0, dtype=float) < threshold))


def mean_cosine(activity: Floats) -> float:
    """Over all pairs of states. A state without any activity has no direction and is left out."""
    lengths = np.linalg.norm(activity.astype(float), axis=1)
    directions = activity[lengths != 0] / lengths[lengths != 0, None]
    states, total = len(directions), directions.sum(0)
    return float((total @ total - states) / (states * (states - 1))) if states > 1 else np.nan


def principal_components(activity: Floats, count: int) -> Floats:
    """The scores on the leading components, each with its largest score positive; zero past the rank."""
    if not np.isfinite(activity).all():
        return np.full((len(activity), count), np.nan)
    left, sizes, _ = np.linalg.svd(activity - activity.mean(0, dtype=float), full_matrices=False)
    scores = left[:, :count] * sizes[:count]
    scores *= np.sign(scores[abs(scores).argmax(0), np.arange(scores.shape[1])])
    return np.pad(scores, ((0, 0), (0, count - scores.shape[1])))


def layout_correlation(activity: Floats, steps_apart: Floats) -> float:
    """Spearman's correlation between distances in activity and in the maze [states, states]."""
    in_maze = steps_apart[np.triu_indices(len(activity), 1)]
    connected = np.isfinite(in_maze)
    in_activity, in_maze = pdist(activity)[connected], in_maze[connected]
    if not np.isfinite(in_activity).all() or min(len(np.unique(in_activity)), len(np.unique(in_maze))) < 2:
        return np.nan
    return float(spearmanr(in_activity, in_maze).statistic)
