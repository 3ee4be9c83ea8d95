"""Choices, tuning and the geometry of paths, on cases with known answers."""

import numpy as np
import pytest

from neuro_repro.measures.choices import choice_measures, count_effect
from neuro_repro.measures.geometry import gradients, path_split
from neuro_repro.measures.tuning import monotonicity, tuning_curves

NAN = np.nan


def test_choices_count_a_time_out_as_an_error():
    left, right = np.array([1, 9, 5, 2, 7]), np.array([8, 1, 6, 1, 10])
    measures = choice_measures(
        left, right, choice := np.array([1, -1, -1, -1, 0]), choice * (right - left) > 0
    )
    found = [measures[key] for key in ("accuracy", "easy_accuracy", "errors", "errors_near_zero", "timeouts")]
    assert found == pytest.approx([0.6, 1, 2, 0.5, 0.2])


def test_the_count_matters_only_if_errors_follow_it():
    random = np.random.default_rng(0)
    difference, total, luck = random.integers(1, 6, 1000), random.integers(3, 30, 1000), random.random(1000)
    assert count_effect(difference, total, luck > 0.3 / difference) < 6.63
    assert count_effect(difference, total, luck > total / 60) > 30
    assert np.isnan(count_effect(difference, total, np.ones(1000, bool)))


def test_an_unvisited_bin_is_nan_and_a_constant_unit_has_no_trend():
    activity = np.array([[0, 5, 1], [2, 5, 1], [4, 3, 1], [9, 0, 1.0]])
    curves = tuning_curves(activity, np.array([0, 0, 1, 3]), np.arange(5) - 0.5, 1)
    np.testing.assert_array_equal(curves[:, 0], [1, 4, NAN, 9])
    np.testing.assert_allclose(monotonicity(curves), [1, -1, NAN])


def test_gradients():
    points = np.random.default_rng(0).normal(size=(200, 2))
    assert gradients(points, points[:, 0], points.sum(1)) == pytest.approx((45, 1))


def test_paths_that_fan_out():
    progress, side = np.tile([0.1, 0.5, 0.9, 1.2], 2), np.repeat([-1, 1], 4)
    assert path_split(np.column_stack([progress, progress * side]), progress, side) == pytest.approx(9)
