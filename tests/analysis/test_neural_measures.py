"""Place fields, splitting, selectivity and the swap's rule, on cases with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuro_repro.analyses.preference_swap import choose_unit, swapped_links
from neuro_repro.measures.claims import decide
from neuro_repro.measures.fields import laps_ahead, peaks, skaggs_information
from neuro_repro.measures.statistics import Sample, shares, slope_weights
from neuro_repro.measures.tuning import selectivity_index, turn_similarity
from neuro_repro.tasks.grid.mdp import grid_mdp
from neuro_repro.tasks.grid.task import Grid

NAN = np.nan


def test_skaggs_information():
    fields = np.array(
        [[3, 0, 0, 0], [1, 1, -5, 0], [2, 2, 2, 2], [0, 0, 0, 0], [1, 0, NAN, NAN], [NAN] * 4]
    ).T
    np.testing.assert_allclose(skaggs_information(fields), [2, 1, 0, 0, 1, NAN])
    assert skaggs_information(fields[:, :1], np.array([1, 1, 2, 4])) == pytest.approx(3)


@given(seed=st.integers(0, 1000), scale=st.floats(0.01, 100))
def test_information_is_bounded_and_ignores_scale_and_order(seed, scale):
    fields = np.random.default_rng(seed).normal(size=(16, 3))
    information = skaggs_information(fields)
    assert ((information >= 0) & (information <= 4 + 1e-9)).all()
    np.testing.assert_allclose(skaggs_information(scale * fields[::-1]), information)


def test_information_agrees_with_pynapples():
    import pynapple
    import xarray

    random = np.random.default_rng(0)
    fields, occupancy = np.maximum(random.normal(1, size=(20, 4)), 0), random.integers(1, 50, 20)
    attributes = {"occupancy": occupancy, "rates": occupancy @ fields / occupancy.sum()}
    curves = xarray.DataArray(fields.T, {"unit": range(4), "place": range(20)}, attrs=attributes)
    expected = pynapple.compute_mutual_information(curves)["bits/spike"]
    np.testing.assert_allclose(skaggs_information(fields, occupancy), expected)


def test_peaks_and_their_shortest_way_round():
    found = peaks(np.array([[0, 1, 0, 0], [-1, -2, 0, -1], [NAN, 0, 0, 2]]).T)
    np.testing.assert_array_equal(found, [1, NAN, 3])
    np.testing.assert_array_equal(laps_ahead(found, 0, 4), [0.25, NAN, -0.25])


def test_turn_similarity_ignores_what_marks_a_turn_everywhere():
    place, turn = np.tile([0, 1, -1], 2), np.repeat([-1, 1], 3)
    activity = np.array([[1, 0], [-1, 0], [9, 9], [1, 1], [-1, -1], [9, 9.0]]) + 50 * (turn[:, None] > 0)
    assert turn_similarity(activity, place, turn, 2) == pytest.approx([0.5**0.5] * 2)
    assert np.isnan(turn_similarity(activity, place, turn, 3)).all()


def test_selectivity():
    frames = np.array([[3.0, 0, 7], [3, 0, 7], [1, 4, 7], [1, 4, 7]])
    assert selectivity_index(frames[:2], frames[2:], frames) == pytest.approx([2, -2, 0])


def test_the_swap_takes_the_unit_with_most_contrast_and_links_its_paths():
    task = grid_mdp(Grid(map="." * 12 + "G"), 0)
    responses = np.zeros((13, 2))
    responses[:, 0], responses[:12, 1] = 1, [1, 1, 1, 0, 0, 0, 0, 0.3, 0.2, 0.1, 0.1, 0.3]
    unit, preferred, other = choose_unit(responses, task)
    assert (unit, preferred.tolist(), other.tolist()) == (1, [0, 1, 2], [8, 9, 10])
    right, left = 1, 3
    links = [
        (0, right, 1),
        (1, left, 0),
        (1, right, 10),
        (10, left, 1),
        (8, right, 9),
        (9, left, 8),
        (9, right, 2),
        (2, left, 9),
    ]
    np.testing.assert_array_equal(swapped_links(task, preferred, other), links)
    assert choose_unit(responses[:, :1], task) is None


def test_slopes_and_shares():
    assert (np.array([[1.0, 3, 9], [2, 2, 2]]) @ slope_weights([0, 1, 4])) == pytest.approx([2, 0])
    assert shares(np.array([-9, 0.5, 1.5, 1.5, NAN]), np.array([0, 1, 2])).tolist() == [0.5, 0.5]


def test_an_unpaired_test_counts_the_seeds_left():
    test = decide(Sample.of([5, 6, 7, 8, NAN]), Sample.of([0, 1, 2, 3, 4]), True, 0, 0)
    assert (test["mean"], test["seeds"], test["verdict"]) == (4.5, 4, "reproduced")
