"""Coherence, place cells, skew and the expansion round a goal, on fields whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from neuro_repro.measures.fields import coherence, field_measures, skew
from neuro_repro.measures.geometry import goal_expansion, steps_between

ROWS, COLUMNS = np.indices((8, 8)).reshape(2, -1)
STEPS = steps_between(ROWS, COLUMNS)


@given(cell=st.integers(0, 63), width=st.floats(1, 2), seed=st.integers(0, 99))
def test_a_bump_is_a_place_field_until_its_cells_are_shuffled(cell, width, seed):
    bump = np.exp(-((ROWS - ROWS[cell]) ** 2 + (COLUMNS - COLUMNS[cell]) ** 2) / (2 * width**2))
    fields = np.column_stack([bump, np.random.default_rng(seed).permutation(bump)])
    assert coherence(fields, STEPS == 1)[0] > 0.9
    assert place_cells(fields).tolist() == [1, 0]


def place_cells(fields):
    return field_measures(fields, ROWS, COLUMNS, np.ones(len(ROWS)))["place_cells"]


def test_what_is_no_place_field():
    single_cell, broad = np.arange(64) == 20, 10 + ROWS
    fields = np.column_stack([single_cell, (ROWS + COLUMNS) % 2, broad, np.full(64, 0.1), -broad])
    assert place_cells(fields).tolist() == [0] * 5
    assert coherence(fields, STEPS == 1)[1:] == pytest.approx([-1, 1, 0, 0], abs=0.01)
    border = (ROWS % 7 == 0) | (COLUMNS % 7 == 0)
    two = np.exp(-(STEPS[[9, 54]] ** 2) / 4).max(0)
    spread = np.column_stack([COLUMNS, COLUMNS - 3.5, ROWS < 4, border, two])
    assert (coherence(spread, STEPS == 1) > 0.5).all()
    assert place_cells(spread).tolist() == [0] * 5
    assert np.isnan(place_cells(np.full((64, 1), np.nan))).all()


@given(turn=st.integers(0, 7))
def test_skew_is_negative_for_a_tail_behind_the_peak(turn):
    tail = np.array([1.0, 2, 4, 1, 0, 0, 0, 0])
    fields = np.column_stack([tail, tail[::-1], tail + 5, [0, 1, 4, 1, 0, 0, 3, 0], -tail])
    known = stats.skew(np.arange(8).repeat(tail.astype(int)))
    assert known < 0
    np.testing.assert_allclose(skew(np.roll(fields, turn, 0)), [known, -known, known, 0, np.nan], atol=1e-9)


def test_expansion_compares_steps_near_the_goal_with_the_others():
    steps, is_goal = steps_between(np.zeros(6), np.arange(6)), np.arange(6) == 0
    assert goal_expansion(np.array([[99.0, 0, 4, 5, 6, 7]]).T, steps, is_goal) == 2
    assert goal_expansion(np.column_stack([ROWS, COLUMNS]), STEPS, np.arange(64) == 27) == 0
    assert np.isnan(goal_expansion(np.ones((6, 2)), steps, is_goal))
    assert np.isnan(goal_expansion(np.eye(6), steps, np.zeros(6, bool)))
