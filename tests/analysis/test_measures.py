"""Each measure on a case with a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from neuro_repro.measures.geometry import layout_correlation, mean_cosine, principal_components, silent_share
from neuro_repro.measures.learning import smoothed

seeds = st.integers(0, 1000).map(np.random.default_rng)


def test_smoothing_is_centred_and_skips_gaps():
    assert smoothed(np.array([[0, 3, np.nan, 9, 0]]), 3).tolist() == [[1.5, 1.5, 6, 4.5, 4.5]]


def test_silent_units():
    assert silent_share(np.array([[-5, 0, 1, 4e-5], [-5, 0, -9, 4e-5]]), 1e-4) == 0.75


@given(random=seeds)
def test_mean_cosine_is_over_all_pairs_of_active_states(random):
    activity = random.normal(size=(7, 4))
    assert mean_cosine(np.vstack([activity, np.zeros(4)])) == pytest.approx(
        1 - pdist(activity, "cosine").mean()
    )


@given(random=seeds)
def test_a_rotated_plane_keeps_its_distances_and_layout(random):
    cells = random.normal(size=(12, 2))
    activity = cells @ np.linalg.qr(random.normal(size=(6, 2)))[0].T + 5
    scores = principal_components(activity, 3)
    np.testing.assert_allclose(pdist(scores[:, :2]), pdist(cells))
    assert layout_correlation(activity, cdist(cells, cells)) == pytest.approx(1)


def test_broken_or_constant_activity_is_undefined_not_zero():
    broken, steps = np.full((3, 2), np.nan), cdist([[0], [1], [2]], [[0], [1], [2]])
    results = (
        silent_share(broken, 1),
        mean_cosine(broken),
        layout_correlation(broken, steps),
        layout_correlation(np.ones((3, 2)), steps),
    )
    assert np.isnan(results).all()
