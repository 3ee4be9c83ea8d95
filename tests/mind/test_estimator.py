"""MIND as its users meet it: on manifolds of known shape, on awkward data, and within scikit-learn."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from neuro_repro import MIND
from neuro_repro.measures.mind import estimator

SMALL = {"n_trees": 3, "n_landmarks": 40}


@pytest.mark.parametrize(("shape", "size", "dimension"), [("ring", 2, 1), (2, 2, 2), (3, 3, 3)])
def test_held_out_points_land_where_they_belong(place_cells, shape, size, dimension):
    activity, position = place_cells(shape, 4500)
    model = MIND(size, n_trees=15, n_landmarks=300).fit(activity[:4000])
    embedded = model.transform(activity[4000:])
    assert procrustes(position[4000:], embedded)[2] < 0.1
    assert np.corrcoef(model.inverse_transform(embedded).ravel(), activity[4000:].ravel())[0, 1] > 0.9
    assert model.intrinsic_dimension_ == pytest.approx(dimension, abs=0.5)


def test_distances_follow_the_dynamics_where_the_activitys_own_saturate(place_cells):
    activity, position = place_cells(2, 2000)
    model = MIND(n_trees=10, n_landmarks=200).fit_distances(activity)
    true = pdist(position[model.landmarks_])
    assert spearmanr(true, model.geodesics_[np.triu_indices(200, 1)]).statistic > 0.9
    assert spearmanr(true, pdist(activity[model.landmarks_])).statistic < 0.8


def test_the_defaults_suit_a_few_hundred_steps(place_cells):
    activity, position = place_cells(1, 300)
    assert abs(spearmanr(MIND(1).fit_transform(activity), position).statistic) > 0.95


def test_a_walk_on_a_ring_of_exactly_repeated_states_with_dead_units():
    angles = np.random.default_rng(0).integers(-1, 2, 600).cumsum() % 12 * np.pi / 6
    activity = np.c_[np.exp(3 * np.cos(angles[:, None] - np.arange(8))), np.zeros((600, 3))]
    model = MIND(2, n_trees=20).fit(activity)
    embedded = model.transform(activity)
    assert len(model.landmarks_) == 12
    assert len(np.unique(embedded, axis=0)) == 12
    assert procrustes(np.c_[np.cos(angles), np.sin(angles)], embedded)[2] < 0.2
    np.testing.assert_allclose(model.inverse_transform(embedded)[:, 8:], 0, atol=1e-9)


def test_states_that_repeat_in_a_fixed_order_stay_apart():
    model = MIND(2, n_trees=3).fit(np.tile(np.eye(5), (50, 1)))
    assert pdist(model.transform(np.eye(5))).min() > 0.1 * model.geodesics_.max()


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(12, 90), st.integers(1, 30), st.integers(2, 9), st.integers(-12, 12))
def test_any_small_recording_gives_finite_results(seed, steps, units, trial_steps, exponent):
    rng = np.random.default_rng(seed)
    activity = rng.poisson(0.3, (steps, units)) + np.arange(steps)[:, None] % 4
    activity = (activity * 10.0**exponent).astype(np.float32)
    model = MIND(2, **SMALL).fit(activity, groups=np.arange(steps) // trial_steps)
    assert np.isfinite(model.inverse_transform(model.transform(activity))).all()


def test_no_transition_crosses_trials(monkeypatch):
    seen, forest = [], estimator.Forest
    monkeypatch.setattr(estimator, "Forest", lambda *given: seen.extend(given[1:3]) or forest(*given))
    model = MIND(1, **SMALL).fit(np.random.default_rng(0).normal(size=(9, 3)), groups=list("aaabccaad"))
    assert list(zip(*seen, strict=True)) == [(0, 1), (1, 2), (4, 5), (6, 7)]
    assert model.n_transitions_ == 4


def test_one_forest_serves_every_number_of_dimensions(place_cells):
    activity, _ = place_cells(2, 400)
    for count, model in MIND(5, **SMALL).fit(activity).in_dimensions([1, 3]).items():
        np.testing.assert_array_equal(model.transform(activity), MIND(count, **SMALL).fit_transform(activity))


def test_it_clones_pickles_and_joins_a_pipeline(place_cells):
    activity, position = place_cells(2, 1000)
    trials, model = np.arange(1000) // 50, MIND(2, n_trees=5, n_landmarks=100)
    pipeline = make_pipeline(model, LinearRegression()).fit(activity, position, mind__groups=trials)
    assert pipeline.score(activity, position) > 0.8
    for twin in (pickle.loads(pickle.dumps(model)), clone(model).fit(activity, groups=trials)):
        np.testing.assert_array_equal(twin.transform(activity), model.transform(activity))
    assert list(model.get_feature_names_out()) == ["mind0", "mind1"]
    other_seed = clone(model).set_params(random_state=1).fit(activity, groups=trials)
    assert not np.array_equal(other_seed.embedding_, model.embedding_)


def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(MIND(2, n_trees=2, n_landmarks=12), on_fail=None, on_skip=None)
    assert [result for result in results if result["status"] == "failed"] == []


def test_a_fresh_process_gives_the_same_bits_without_torch_or_the_global_generator():
    script = (
        "import sys, numpy as np, neuro_repro; assert 'sklearn' not in sys.modules; np.random.seed(1);"
        f"model = neuro_repro.MIND(**{SMALL}).fit(np.random.default_rng(0).normal(size=(99, 5)).cumsum(0));"
        "assert 'torch' not in sys.modules and np.random.rand() == np.random.RandomState(1).rand();"
        "print(model.embedding_.tobytes().hex(), end='')"
    )
    here = MIND(**SMALL).fit(np.random.default_rng(0).normal(size=(99, 5)).cumsum(0))
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == here.embedding_.tobytes().hex()
    )


@pytest.mark.parametrize(
    ("changes", "activity", "groups", "message"),
    [
        ({}, np.eye(9), range(9), "hardly any two neighbouring rows"),
        ({}, np.eye(9), [0, 1], r"groups has shape \(2,\)"),
        ({}, np.ones((9, 3)), None, "the activity has 1"),
        ({}, np.eye(3)[[0, 1, 2] * 5], None, "at least 4 distinct states"),
        ({}, np.full((9, 3), np.nan), None, "NaN"),
        ({"leaf_size": "big"}, np.eye(9), None, "leaf_size"),
        ({"n_components": 0}, np.eye(9), None, "n_components"),
    ],
)
def test_mistakes_are_named(changes, activity, groups, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MIND(**SMALL, **changes).fit(activity, groups=groups)


def test_it_computes_on_one_thread_and_leaves_the_users_setting(monkeypatch):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    seen, eigh = set(), np.linalg.eigh
    monkeypatch.setattr(
        np.linalg, "eigh", lambda matrix: seen.update(threads() if matrix.ndim == 2 else ()) or eigh(matrix)
    )
    with threadpool_limits(2):
        MIND(2, n_trees=1, n_landmarks=30).fit(np.random.default_rng(0).normal(size=(200, 5)))
        assert (seen, threads()) == ({1}, {2})
