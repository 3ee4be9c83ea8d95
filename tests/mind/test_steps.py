"""Each step of MIND against a plain second version of its maths."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import multivariate_normal

from neuro_repro.measures.mind import maps
from neuro_repro.measures.mind.forest import INDEX_BITS, Forest, best_cut
from neuro_repro.measures.mind.geodesics import LEAST_SURPRISE, geodesic_distances
from neuro_repro.measures.mind.landmarks import farthest_points
from neuro_repro.measures.mind.ppca import Cloud
from neuro_repro.measures.mind.sammon import sammon_embedding, weighted_error
from neuro_repro.measures.mind.states import distinct_states
from neuro_repro.measures.mind.transitions import log_transitions

RNGS = st.integers(0, 2**32).map(np.random.default_rng)


def points(rng, count, size):
    return (rng.normal(size=(count, size)) * 0.7 ** np.arange(size) + rng.normal(size=size)).astype(
        np.float32
    )


def cloud(states, rows):
    return Cloud.of(states, np.asarray(rows), states.mean(0))


def plain_ppca(states):
    states = states.astype(float)
    covariance = np.atleast_2d(np.cov(states.T, bias=True))
    axes, values, _ = np.linalg.svd(covariance)
    kept = min(np.argmax(values.cumsum() > 0.95 * values.sum()) + 1, np.linalg.matrix_rank(covariance) - 1)
    values[kept:] = values[kept:].mean()
    return multivariate_normal(states.mean(0), axes * values @ axes.T)


@given(RNGS, st.integers(1, 9))
def test_a_leaf_is_probabilistic_pca(rng, size):
    states = points(rng, 60, size)
    leaf, plain = cloud(states, range(40)), plain_ppca(states[:40])
    np.testing.assert_allclose(leaf.log_density(states), plain.logpdf(states), rtol=1e-3, atol=1e-3)
    constant = 40 * size * (1 + np.log(2 * np.pi))
    assert leaf.loss + constant == pytest.approx(-2 * plain.logpdf(states[:40]).sum(), abs=0.02)


@given(RNGS, st.integers(1, 2400))
def test_moments_can_be_subtracted(rng, cut):
    states = points(rng, 2500, 5)
    rest = cloud(states, range(2500)).without(cloud(states, range(cut)))
    np.testing.assert_allclose(rest.mean, states[cut:].mean(0, dtype=float), atol=1e-5)
    np.testing.assert_allclose(rest.scatter / rest.count, np.cov(states[cut:].T, bias=True), atol=1e-4)


@given(RNGS, st.integers(1, 9), st.integers(1, 15), st.integers(1, 40))
def test_the_cut_has_the_least_squared_error_and_parts_no_ties(rng, size, least, levels):
    states, heights = points(rng, 30, size), np.sort(rng.integers(-levels, 0, 30))
    errors = {
        cut: sum(side.var(0, dtype=float).sum() * len(side) for side in (states[:cut], states[cut:]))
        for cut in range(least, 31 - least)
        if heights[cut - 1] < heights[cut]
    }
    keys = heights << INDEX_BITS | np.arange(30)
    assert best_cut(states, keys, states.mean(0, dtype=float), least) == min(
        errors, key=errors.get, default=0
    )


@given(RNGS, st.integers(1, 4))
def test_transitions_are_the_normalised_median_over_the_trees_leaves(rng, count):
    states = points(rng, 200, 3).cumsum(0)
    states = (states - states.mean(0)) / states.std()
    states += points(rng, 200, 3) / 5
    landmarks, steps = np.arange(0, 199, 20), np.arange(199)
    forest = Forest(states, steps, steps + 1, landmarks, leaf_size=15, directions=2)
    trees = [list(forest.leaves(rng)) for _ in range(count)]
    densities = np.full((count, len(landmarks), len(landmarks)), np.nan)
    for tree, leaves in zip(densities, trees, strict=True):
        assert len(leaves) > 1
        for leaf in leaves:
            assert len(leaf.sources) >= 15
            assert list(landmarks[leaf.landmarks]) == [state for state in landmarks if state in leaf.sources]
            tree[leaf.landmarks] = plain_ppca(states[leaf.sources + 1]).logpdf(states[landmarks])
    median = np.median(densities, axis=0)
    plain = median - np.log(np.exp(median).sum(1, keepdims=True))
    np.testing.assert_allclose(log_transitions(states, landmarks, trees), plain, rtol=1e-3, atol=1e-3)


@given(RNGS)
def test_each_landmark_is_the_farthest_from_those_before(rng):
    states = points(rng, 12, 4).repeat(3, axis=0)
    chosen = farthest_points(states, 30, rng)
    assert len(chosen) == 12
    for count in range(1, 12):
        apart = cdist(states, states[chosen[:count]]).min(1)
        assert apart[chosen[count]] == pytest.approx(apart.max(), rel=1e-3)


def test_distinct_states_come_in_order_and_zero_has_no_sign():
    rows, state = distinct_states(np.asfortranarray([[3, 0], [1, 2], [3, -0.0], [0, 0], [1, 2]]))
    assert (list(rows), list(state)) == ([0, 1, 3], [0, 1, 0, 2, 1])


@given(RNGS)
def test_geodesics_are_shortest_paths(rng):
    log_p = -(rng.exponential(size=(7, 7)) ** 4)
    log_p[0, 1] = log_p[1, 0] = 0
    paths = np.sqrt((-log_p).clip(LEAST_SURPRISE)) * (1 - np.eye(7))
    paths /= paths.max()
    for via, start, end in itertools.product(range(7), repeat=3):
        paths[start, end] = min(paths[start, end], paths[start, via] + paths[via, end])
    distances = geodesic_distances(log_p)
    np.testing.assert_allclose(distances, (paths + paths.T) / 2)
    assert distances[0, 1] > 0


@given(RNGS, st.integers(1, 4))
def test_sammons_error_and_its_gradient(rng, dimensions):
    wanted, start = rng.uniform(0.5, 2, 28), rng.normal(size=(dimensions, 8))

    def plain(flat):
        return ((pdist(flat.reshape(dimensions, 8).T) - wanted) ** 2 / wanted).sum()

    error, gradient = weighted_error(start, squareform(1 / wanted))
    assert error + wanted.sum() == pytest.approx(plain(start))
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(start.ravel(), plain), atol=1e-4)


def test_an_embedding_keeps_distances_that_fit_and_reports_those_that_do_not():
    apart = pdist(points(np.random.default_rng(0), 40, 3))
    embedding, stress = sammon_embedding(squareform(apart), 3)
    np.testing.assert_allclose(pdist(embedding), apart, atol=1e-6)
    assert stress < 1e-12
    flat, stress = sammon_embedding(squareform(apart), 2)
    assert stress == pytest.approx(((pdist(flat) - apart) ** 2 / apart).sum() / apart.sum())
    assert flat[:, 0].var() > flat[:, 1].var()


def plain_weights(offsets, ridge):
    gram = offsets @ offsets.T
    weights = np.linalg.solve(gram + ridge**2 / len(gram) * gram.trace() * np.eye(len(gram)), [1] * len(gram))
    return weights / weights.sum()


@given(RNGS, st.integers(1, 9), st.integers(1, 6), st.integers(4, len(maps.RIDGES) - 1))
def test_both_routes_give_the_weights_of_locally_linear_embedding(rng, neighbours, size, index):
    offsets, ridge = rng.normal(size=(2, neighbours, size)), maps.RIDGES[index]
    plain = [plain_weights(own, ridge) for own in offsets]
    np.testing.assert_allclose(maps.weights_for_one_ridge(offsets, ridge)[:, 0], plain, atol=1e-5)
    np.testing.assert_allclose(maps.weights_for_all_ridges(offsets)[:, index], plain, atol=1e-5)


def test_a_map_takes_the_settings_of_least_cross_validated_error():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(30, 3))
    targets = np.sin(2 * sources) + rng.normal(0, 0.2, (30, 3))

    def error(setting):
        total = 0
        for point in range(30):
            others = np.flatnonzero(np.arange(30) % 10 != point % 10)
            near = others[np.linalg.norm(sources[others] - sources[point], axis=1).argsort()[: setting[0]]]
            image = plain_weights(sources[near] - sources[point], setting[1]) @ targets[near]
            total += ((image - targets[point]) ** 2).sum()
        return total

    (fitted,) = maps.fit_maps(sources, [targets])
    settings = itertools.product([count for count in maps.NEIGHBOURS if count <= 27], maps.RIDGES)
    assert (fitted.neighbours, fitted.ridge) == min(settings, key=error)
