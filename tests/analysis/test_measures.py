"""Each measure on a case with a known answer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from neuro_repro.analysis.claims import Sample, rank_tests, verdict
from neuro_repro.analysis.geometry import layout_correlation, mean_cosine, principal_components, silent_share
from neuro_repro.analysis.learning import curve_measures, smoothed
from neuro_repro.analysis.statistics import holm, mean_interval

seeds = st.integers(0, 1000).map(np.random.default_rng)


@given(random=seeds, count=st.integers(2, 50))
def test_intervals_match_scipy_and_count_what_is_left_out(random, count):
    values = random.normal(size=count)
    found = mean_interval([np.nan, *values])
    assert (found["low"], found["high"]) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert found["seeds"] == count


def test_one_seed_has_no_interval_and_none_no_mean():
    found = mean_interval([[3.0, np.nan]])
    np.testing.assert_array_equal(
        [found["mean"], found["low"], found["seeds"]], [[3, np.nan], [np.nan] * 2, [1, 0]]
    )


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ([(np.arange(1.0, 9), True, 0)], "reproduced"),
        ([(np.arange(1.0, 9), False, 9)], "reproduced"),
        ([(np.arange(1.0, 9), True, 0), (np.arange(1.0, 9), False, 0)], "not reproduced"),
        ([(np.arange(1.0, 9), True, 0), (np.zeros(8), True, 0)], "inconclusive"),
        ([(np.arange(1.0, 7), True, 0)] * 2, "inconclusive"),  # each p is 1/32 before the correction
    ],
)
def test_verdicts(tests, expected):
    assert verdict(rank_tests([Sample(*test) for test in tests])) == expected


def test_smoothing_is_centred_and_skips_gaps():
    assert smoothed(np.array([[0, 3, np.nan, 9, 0]]), 3).tolist() == [[1.5, 1.5, 6, 4.5, 4.5]]


def test_curve_measures():
    measures = curve_measures(
        np.array([[0, 0.9, 1, 0.5], [0, 0, 0, 0.4]]), np.array([10, 20, 30, 40]), 1, 0.9
    )
    assert {name: values.tolist() for name, values in measures.items()} == {
        "area": [0.6, 0.1],
        "final": [0.5, 0.4],
        "time_to_criterion": [20, 40],
        "reached_criterion": [1, 0],
    }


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
