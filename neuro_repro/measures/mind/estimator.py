"""MIND as a scikit-learn transformer."""

from collections.abc import Iterable
from copy import copy
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import numpy.typing as npt
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from neuro_repro.errors import InputError
from neuro_repro.measures.mind.components import Components
from neuro_repro.measures.mind.forest import Forest
from neuro_repro.measures.mind.geodesics import geodesic_distances, intrinsic_dimension
from neuro_repro.measures.mind.landmarks import farthest_points
from neuro_repro.measures.mind.maps import LocalMap, fit_maps
from neuro_repro.measures.mind.sammon import sammon_embedding
from neuro_repro.measures.mind.states import distinct_states, steps_within
from neuro_repro.measures.mind.transitions import log_transitions
from neuro_repro.measures.statistics import Floats
from neuro_repro.measures.threads import on_one_thread

PRECISIONS = [np.float64, np.float32]


def automatic_leaf_size(steps: int, components: int) -> int:
    """About 50 leaves a tree. Fewer if a leaf would not have two steps for each component, down to 6."""
    return max(min(max(steps // 75, 2 * components, 10), steps // 8), 2)


class MIND(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Manifold inference from neural dynamics: states lie close if one is likely to follow the other.

    The method is that of Low et al. (2018) as used by Nieh et al. (2021, Nature 595:80), whose analysis
    of task videos also gives the numbers of trees, directions and landmarks.

    Parameters
    ----------
    n_components : dimensions of the manifold.
    n_trees : trees in the forest that predicts the next state.
    n_directions : random directions tried for each split.
    leaf_size : fewest steps in a leaf, or "auto" to suit the recording's size.
    n_landmarks : most states to embed. All other states are mapped from their nearest landmarks.
    pca_variance : share of the variance that the first step, a PCA, keeps.
    max_pca_components : most components that it keeps. Time grows with their number cubed.
    random_state : a seed or a NumPy generator. None gives another result each time.

    Attributes
    ----------
    embedding_ : the landmarks on the manifold, [landmarks, n_components].
    landmarks_ : the row of `X` of each landmark.
    geodesics_ : the distances between landmarks.
    stress_ : Sammon's stress of the embedding; 0 is a perfect match to the distances.
    intrinsic_dimension_ : the exponent with which the number of landmarks within a distance grows.
    leaf_size_, n_transitions_ : the leaf size used, and the number of steps learnt from.
    pca_, to_manifold_, from_manifold_ : the principal components and the two maps.
    """

    embedding_: Floats
    to_manifold_: LocalMap
    from_manifold_: LocalMap

    def __init__(
        self,
        n_components: int = 3,
        *,
        n_trees: int = 100,
        n_directions: int = 2,
        leaf_size: int | str = "auto",
        n_landmarks: int = 1000,
        pca_variance: float = 0.95,
        max_pca_components: int = 250,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.n_components = n_components
        self.n_trees = n_trees
        self.n_directions = n_directions
        self.leaf_size = leaf_size
        self.n_landmarks = n_landmarks
        self.pca_variance = pca_variance
        self.max_pca_components = max_pca_components
        self.random_state = random_state

    def fit(self, X: npt.ArrayLike, y: Any = None, groups: npt.ArrayLike | None = None) -> Self:
        """Learns from `X` [time, units], in order of time. `y` is ignored.

        `groups` names each row's trial. A row leads to the next only if both are in the same one.
        """
        self.fit_distances(X, groups)
        self.__dict__.update(self.in_dimensions([self.n_components])[self.n_components].__dict__)
        return self

    @on_one_thread
    def fit_distances(self, X: npt.ArrayLike, groups: npt.ArrayLike | None = None) -> Self:
        """The part of `fit` that is the same for every number of dimensions. See `in_dimensions`."""
        self._check_settings()
        activity = validate_data(self, X, dtype=PRECISIONS, ensure_min_samples=3)
        steps = steps_within(_checked_groups(groups, len(activity)))
        if len(steps) < 2:
            raise InputError(
                "MIND learns from steps within trials, but hardly any two neighbouring rows share a trial. "
                "Give each row its trial's name, and put the rows in order of time."
            )
        rows, state = distinct_states(activity)
        _check_enough(len(rows), 1)
        pca = Components.of(activity)
        pca = pca.leading(min(pca.needed_for(self.pca_variance), self.max_pca_components))
        states = pca.transform(activity)
        states /= np.sqrt(pca.variances.mean())
        states = states.astype(np.float32)[rows]

        rng = np.random.default_rng(self.random_state)
        landmarks = farthest_points(states, self.n_landmarks, rng)
        _check_enough(len(landmarks), 1)
        automatic = automatic_leaf_size(len(steps), states.shape[1])
        leaf_size = automatic if self.leaf_size == "auto" else int(self.leaf_size)
        forest = Forest(states, state[steps], state[steps + 1], landmarks, leaf_size, self.n_directions)
        trees = (forest.leaves(rng) for _ in range(self.n_trees))
        distances = geodesic_distances(log_transitions(states, landmarks, trees))

        self.__dict__.pop("embedding_", None)  # It belongs to the distances of an earlier fit.
        self.pca_, self.leaf_size_, self.n_transitions_ = pca, leaf_size, len(steps)
        self.landmarks_, self.geodesics_ = rows[landmarks], distances
        self.landmark_scores_ = pca.transform(activity[self.landmarks_])
        self.intrinsic_dimension_ = intrinsic_dimension(self.geodesics_)
        return self

    @on_one_thread
    def in_dimensions(self, dimensions: Iterable[int]) -> dict[int, Self]:
        """For each number of dimensions, the model that `fit` would give, without growing another forest."""
        check_is_fitted(self, "geodesics_")
        models = {count: copy(self).set_params(n_components=count) for count in dimensions}
        for count, model in models.items():
            model._check_settings()
            _check_enough(len(self.landmarks_), count)
            model.embedding_, model.stress_ = sammon_embedding(self.geodesics_, count)
            (model.from_manifold_,) = fit_maps(model.embedding_, [self.landmark_scores_])
        maps = fit_maps(self.landmark_scores_, [model.embedding_ for model in models.values()])
        for model, to_manifold in zip(models.values(), maps, strict=True):
            model.to_manifold_ = to_manifold
        return models

    @on_one_thread
    def transform(self, X: npt.ArrayLike) -> Floats:
        """Activity [time, units] to points on the manifold [time, n_components]. Rows are independent."""
        check_is_fitted(self, "embedding_")
        activity = validate_data(self, X, dtype=PRECISIONS, reset=False)
        rows, state = distinct_states(activity)
        return self.to_manifold_(self.pca_.transform(activity[rows]))[state]

    @on_one_thread
    def inverse_transform(self, X: npt.ArrayLike) -> Floats:
        """Points on the manifold to the activity expected there."""
        check_is_fitted(self, "embedding_")
        points = check_array(X, dtype=float)
        if points.shape[1] != self._n_features_out:
            raise InputError(f"X has {points.shape[1]} columns, but the manifold has {self._n_features_out}.")
        return self.pca_.inverse_transform(self.from_manifold_(points))

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def _check_settings(self) -> None:
        for name in ("n_components", "n_trees", "n_directions", "max_pca_components"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.n_landmarks, "n_landmarks", Integral, min_val=self.n_components + 1)
        check_scalar(
            self.pca_variance, "pca_variance", Real, min_val=0, max_val=1, include_boundaries="right"
        )
        if self.leaf_size != "auto":
            check_scalar(self.leaf_size, 'leaf_size, unless "auto",', Integral, min_val=2)


def _checked_groups(groups: npt.ArrayLike | None, rows: int) -> npt.NDArray[Any]:
    labels = np.zeros(rows) if groups is None else np.asarray(groups)
    if labels.shape not in ((rows,), (rows, 1)):
        raise InputError(f"groups has shape {labels.shape}, but needs one trial for each of X's {rows} rows.")
    return labels.ravel()


def _check_enough(states: int, dimensions: int) -> None:
    if states <= dimensions:
        raise InputError(
            f"A manifold of {dimensions} dimensions needs at least {dimensions + 1} distinct states, "
            f"but the activity has {states}."
        )
