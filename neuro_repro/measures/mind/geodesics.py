"""Distances along the manifold, and the dimension that they imply."""

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall

from neuro_repro.measures.statistics import Floats

# A step that is certain still has a length. Otherwise states that repeat in a fixed order would coincide.
LEAST_SURPRISE = 1e-3
# The dimension is measured between two distances: just past the landmarks' own spacing, and yet
# short of the manifold's edges. Each is a multiple of that spacing, capped at a quantile of all distances.
WINDOW_IN_SPACINGS, WINDOW_CAPS = np.array([1.5, 3.0]), (0.3, 0.6)


def geodesic_distances(log_p: Floats) -> Floats:
    """Shortest paths over steps of length sqrt(-log P), averaged over the two directions."""
    lengths = np.sqrt(np.maximum(-log_p, LEAST_SURPRISE))
    np.fill_diagonal(lengths, 0)
    paths = floyd_warshall(csgraph_from_dense(lengths / lengths.max()))
    return (paths + paths.T) / 2


def intrinsic_dimension(distances: Floats) -> float:
    """The exponent with which the number of pairs within a distance grows. NaN if it is undefined."""
    pairs = np.sort(distances[np.triu_indices(len(distances), 1)])
    spacing = np.median(np.sort(distances)[:, 1])
    near, far = np.minimum(WINDOW_IN_SPACINGS * spacing, np.quantile(pairs, WINDOW_CAPS))
    if np.isclose(near, far, atol=0):
        return np.nan
    radii = np.geomspace(near, far, 20)
    return float(np.polyfit(np.log(radii), np.log(pairs.searchsorted(radii, "right")), 1)[0])
