"""Measures of a population's activity [states, units]. Activity that is not finite gives NaN."""

import math

import numpy as np
import numpy.typing as npt
import scipy

from neuro_repro.measures.statistics import Floats

NEAR_GOAL = 2  # moves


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
    in_activity, in_maze = scipy.spatial.distance.pdist(activity)[connected], in_maze[connected]
    if not np.isfinite(in_activity).all() or min(len(np.unique(in_activity)), len(np.unique(in_maze))) < 2:
        return np.nan
    return float(scipy.stats.spearmanr(in_activity, in_maze).statistic)


def adjacent(rows: Floats, columns: Floats) -> npt.NDArray[np.bool_]:
    """[cells, cells]: whether two of a maze's open cells are one move apart."""
    cells = np.column_stack([rows, columns])
    return scipy.spatial.distance.cdist(cells, cells, "cityblock") == 1


def steps_between(rows: Floats, columns: Floats) -> Floats:
    """The moves between any two of a maze's open cells; infinite where there is no way."""
    return scipy.sparse.csgraph.shortest_path(
        scipy.sparse.csr_array(adjacent(rows, columns)), unweighted=True
    )


def goal_expansion(activity: Floats, steps_apart: Floats, is_goal: npt.NDArray[np.bool_]) -> float:
    """How many times farther apart adjacent cells lie near a goal than elsewhere, as a log to base 2.

    The goals themselves are left out, since an agent may never see them.
    """
    to_goal = steps_apart[:, is_goal].min(1, initial=np.inf)
    first, second = np.nonzero(np.triu(steps_apart == 1) & (to_goal > 0) & (to_goal[:, None] > 0))
    distances = np.linalg.norm(activity[first] - activity[second].astype(float), axis=1)
    is_near = np.maximum(to_goal[first], to_goal[second]) <= NEAR_GOAL
    if not (distances[is_near].any() and distances[~is_near].any()):
        return np.nan
    return float(np.log2(distances[is_near].mean() / distances[~is_near].mean()))


def gradients(points: Floats, first: Floats, second: Floats) -> tuple[float, float]:
    """The degrees between the directions in which two variables grow, by linear fits, and the lower of their
    rank correlations with the distance along those directions."""
    centred, variables = points - points.mean(0), np.column_stack([first, second])
    directions = np.linalg.lstsq(centred, variables - variables.mean(0))[0]
    ranks = [
        scipy.stats.spearmanr(centred @ direction, variable).statistic
        for direction, variable in zip(directions.T, variables.T, strict=True)
    ]
    return math.degrees(math.acos(np.clip(mean_cosine(directions.T), -1, 1))), float(np.min(ranks))


def path_split(points: Floats, progress: Floats, side: Floats) -> float:
    """How many times farther apart left (-1) and right (1) trials lie, on average, in the last quarter of
    `progress` (0 to 1) than in the first."""
    gaps = []
    for quarter in (progress < 0.25, (progress >= 0.75) & (progress <= 1)):
        left, right = points[quarter & (side < 0)], points[quarter & (side > 0)]
        gaps.append(np.linalg.norm(left.mean(0) - right.mean(0)) if len(left) and len(right) else np.nan)
    return float(gaps[1] / gaps[0]) if gaps[0] else np.nan
