"""Maps between activity and manifold: a point's image is a weighted mean of its nearest landmarks' images.

The weights are those of locally linear embedding (Roweis & Saul 2000).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from neuro_repro.measures.statistics import Floats

NEIGHBOURS = (*range(1, 11), *range(15, 51, 5))
RIDGES = np.logspace(-6, 0, 13)  # They are squared, so smaller ones would vanish in rounding.
FOLDS = 10
POINTS_AT_ONCE = 64


def _penalty(offsets: Floats, ridge: float | Floats) -> Floats:
    """[points, ridges], from the offsets [points, neighbours, size] of each point's neighbours."""
    spread = np.einsum("pks,pks->p", offsets, offsets) / offsets.shape[1]
    return np.where(spread > 0, spread, 1)[:, None] * np.square(ridge)


def weights_for_one_ridge(offsets: Floats, ridge: float) -> Floats:
    """[points, 1, neighbours]: the solution of (offsets offsets' + penalty) w = 1, scaled to sum to 1."""
    gram, diagonal = offsets @ offsets.mT, np.arange(offsets.shape[1])
    gram[:, diagonal, diagonal] += _penalty(offsets, ridge)
    weights = np.linalg.solve(gram, np.ones((len(diagonal), 1))).mT
    return weights / weights.sum(2, keepdims=True)


def weights_for_all_ridges(offsets: Floats) -> Floats:
    """[points, ridges, neighbours]: the same, from one eigendecomposition of the smaller Gram matrix."""
    few_neighbours = offsets.shape[1] <= offsets.shape[2]
    values, axes = np.linalg.eigh(offsets @ offsets.mT if few_neighbours else offsets.mT @ offsets)
    basis = axes if few_neighbours else offsets @ axes
    shrunk = basis.sum(1)[:, None] / (values.clip(0)[:, None] + _penalty(offsets, RIDGES)[..., None])
    weights = shrunk @ basis.mT if few_neighbours else 1 - shrunk @ basis.mT  # Woodbury's identity
    with np.errstate(invalid="ignore", divide="ignore"):
        return weights / weights.sum(2, keepdims=True)


@dataclass(frozen=True)
class LocalMap:
    sources: Floats  # [landmarks, size]
    images: Floats  # [landmarks, other size]
    neighbours: int
    ridge: float

    def __call__(self, points: Floats) -> Floats:
        search = NearestNeighbors(n_neighbors=self.neighbours, algorithm="brute").fit(self.sources)
        nearest = search.kneighbors(points, return_distance=False)
        images = np.empty((len(points), self.images.shape[1]))
        for rows in gen_batches(len(points), POINTS_AT_ONCE):
            offsets = self.sources[nearest[rows]]
            offsets -= points[rows, None]
            images[rows] = (weights_for_one_ridge(offsets, self.ridge) @ self.images[nearest[rows]])[:, 0]
        return images


def fit_maps(sources: Floats, targets: Sequence[Floats]) -> list[LocalMap]:
    """A map to each target, with the neighbours and ridge of least cross-validated squared error.

    The weights depend on the sources alone, so all targets share them.
    """
    # Landmarks come in order of remoteness, so taking every tenth gives folds that are spread evenly.
    fold = np.arange(len(sources)) % FOLDS
    apart = np.where(fold[:, None] == fold, np.inf, cdist(sources, sources, "sqeuclidean"))
    counts = [count for count in NEIGHBOURS if count <= (fold != 0).sum()]
    nearest = apart.argsort(1, kind="stable")[:, : counts[-1]]
    errors = np.zeros((len(targets), len(counts), len(RIDGES)))
    for rows in gen_batches(len(sources), POINTS_AT_ONCE):
        offsets = sources[nearest[rows]] - sources[rows, None]
        misses = [target[nearest[rows]] - target[rows, None] for target in targets]
        grams = [miss @ miss.mT for miss in misses]
        for index, count in enumerate(counts):
            weights = weights_for_all_ridges(offsets[:, :count])
            for error, gram in zip(errors, grams, strict=True):
                error[index] += np.einsum("prk,prk->r", weights @ gram[:, :count, :count], weights)
    best = [divmod(int(np.nanargmin(error)), len(RIDGES)) for error in errors]
    return [
        LocalMap(sources, target, counts[index], float(RIDGES[ridge]))
        for target, (index, ridge) in zip(targets, best, strict=True)
    ]
