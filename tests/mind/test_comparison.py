"""The held-out comparison of MIND with its controls, and its decoders."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from neuro_repro.errors import InputError
from neuro_repro.measures import decoding
from neuro_repro.measures.manifold import compare_manifolds, decoding_scores, reconstruction_scores
from neuro_repro.measures.samples import complete_samples

TRIALS = np.arange(1600) // 40


@pytest.fixture(scope="module")
def found(place_cells):
    activity, position = place_cells(2, 1600)
    variables = {"x": position[:, 0], "noise": np.random.default_rng(1).random(1600), "same": np.ones(1600)}
    return compare_manifolds(
        activity, TRIALS, variables, [1, 2], decoded_dims=[2], n_trees=8, n_landmarks=150
    )


def test_a_quarter_of_the_trials_is_held_out_whole_and_never_fitted(found):
    assert set(np.bincount(TRIALS, found.held_out)) == {0, 40}
    assert found.held_out.mean() == 0.25
    assert found.models["mind", 2].n_transitions_ == 30 * 39
    activity = found.samples.activity
    pca, held_out = PCA(2).fit(activity[~found.held_out]), activity[found.held_out]
    error = np.mean((pca.inverse_transform(pca.transform(held_out)) - held_out) ** 2)
    assert found.reconstruction.set_index(["method", "dims"]).loc[("pca", 2), "mse"] == pytest.approx(error)


def test_mind_finds_the_curved_sheet_that_its_controls_miss(found):
    index = found.reconstruction.query("dims == 2").set_index("method")["r_centred"]
    assert index["mind"] > 0.85
    assert index["mind"] > max(index["pca"], index["shuffled"]) + 0.1
    r = found.decoding.set_index(["variable", "method", "decoder"])["r"].sort_index()
    assert (r["x"][["mind", "full"]] > 0.9).all()
    assert (r["noise"].abs() < 0.2).all()
    assert r["same"].isna().all()
    assert set(found.decoding["dims"]) == {2, 40}


def test_unit_means_alone_raise_only_the_plain_index():
    rng = np.random.default_rng(0)
    plain, centred, _ = reconstruction_scores(*(rng.normal(size=(2, 500, 9)) + 10 * np.arange(9)))
    assert plain > 0.99
    assert abs(centred) < 0.05


def test_decoders_match_scikit_learns():
    rng = np.random.default_rng(0)
    features, held_out = rng.normal(5, 3, (2, 150, 2))
    values = np.c_[np.sin(features[:, 0]), 100 + features[:, 1]] + rng.normal(0, [0.1, 2], (150, 2))
    plain = LinearRegression().fit(features, values).predict(held_out)
    np.testing.assert_allclose(decoding.linear(features, values, held_out), plain)
    predicted = decoding.gaussian_process(features, values, held_out, rng)
    for column in range(2):
        tuned = GaussianProcessRegressor(1.0 * RBF(3.0) + WhiteKernel(0.1), normalize_y=True)
        plain = tuned.fit(features, values[:, column]).predict(held_out)
        assert np.std(predicted[:, column] - plain) < 0.15 * plain.std()


def test_missing_values_are_dropped_and_no_stretch_spans_them():
    activity, speed, trials = np.ones((30, 3)), np.ones(30), np.arange(30) // 15 * 1.0
    activity[:, 1] = activity[3, 0] = trials[20] = np.nan
    speed[8] = np.inf
    samples = complete_samples(activity, trials, {"speed": speed}, gaps=np.arange(30) == 25)
    stretches = [list(samples.rows[samples.stretch == number][[0, -1]]) for number in range(6)]
    assert stretches == [[0, 2], [4, 7], [9, 14], [15, 19], [21, 24], [25, 29]]
    np.testing.assert_array_equal(samples.activity, np.ones((27, 2)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trials": np.zeros(30)}, "one trial"),
        ({"dims": [31]}, "more than the activity's 30 units"),
        ({"variables": {"speed": np.full(30, np.nan)}}, "30 lack a value of speed"),
        ({"variables": {"speed": np.ones(29)}}, r"speed has shape \(29,\)"),
        ({"methods": ["umap"]}, "choose from mind, pca"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        compare_manifolds(
            np.eye(30), **{"trials": np.arange(30) // 5, "variables": {}, "dims": [2], **changes}
        )


@given(st.lists(st.integers(1, 30), min_size=2, max_size=6), st.floats(0.01, 20))
def test_smoothing_never_mixes_trials(lengths, bins):
    trial = np.repeat(range(len(lengths) + 1), [20, *lengths])
    samples = complete_samples(trial[:, None] ** 2.0, trial, {})
    np.testing.assert_allclose(samples.smoothed(bins, root=True).activity[:, 0], trial)


def test_smoothing_has_its_stated_width():
    smoothed = complete_samples(np.eye(61)[:, [30]], np.zeros(61), {}).smoothed(3, root=False).activity[:, 0]
    assert smoothed @ (np.arange(61) - 30) ** 2 == pytest.approx(9, rel=0.01)


@settings(max_examples=5)
@given(st.permutations(range(4)), st.floats(0, 6))
def test_scores_depend_on_no_order_of_labels_and_no_zero_of_angles(order, zero):
    rng = np.random.default_rng(0)
    label, angle = np.arange(200) % 4, rng.uniform(0, 2 * np.pi, 200)
    features = np.c_[np.eye(4)[label], np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (200, 6))

    def scores(**variables):
        samples = complete_samples(features, np.zeros(200), variables)
        samples = replace(samples, angles=["angle"], labels={"label": tuple("abcd")})
        return [row[2:] for row in decoding_scores(features, samples, np.arange(200) >= 150, 0)[::2]]

    (r, accuracy), (angle_r, _) = found = scores(label=label, angle=angle)
    assert min(r, angle_r) > 0.95
    assert accuracy == 1
    np.testing.assert_allclose(
        scores(label=np.array(order)[label], angle=(angle + zero) % (2 * np.pi)), found
    )


def test_the_numbers_are_the_same_on_any_number_of_threads(place_cells):
    activity, position = place_cells(2, 1600)

    def run(threads):
        with threadpool_limits(threads):
            found = compare_manifolds(
                activity, TRIALS, {"x": position[:, 0]}, [2], n_trees=2, n_landmarks=150
            )
        return np.r_[found.embeddings["mind", 2].ravel(), found.decoding["r"], found.reconstruction["r"]]

    np.testing.assert_array_equal(run(1), run(4))
