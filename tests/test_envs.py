"""Every registered environment, and the grid's rules."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import neuro_repro  # noqa: F401
from neuro_repro.envs.grid import OPEN_ARENA, grid_task
from neuro_repro.spec.grid import Grid


@pytest.mark.parametrize("name", [name for name in gymnasium.registry if name.startswith("neuro_repro/")])
def test_gymnasiums_checker(name):
    with warnings.catch_warnings(action="error"), gymnasium.make(name) as env:
        check_env(env.unwrapped)


def test_moves_walls_edges_and_the_goal():
    env = gymnasium.make("neuro_repro/Grid-v0", map="S#.\n..G", reward=2)
    assert env.reset(seed=0)[0].tolist() == [[[1, -1, 0], [0, 0, 0]]]
    steps = [env.step(action) for action in (0, 1, 3, 2, 1, 1)]
    assert [(info["row"], info["column"]) for *_, info in steps] == [(0, 0)] * 3 + [(1, 0), (1, 1), (1, 2)]
    assert [step[1:4] for step in steps] == [(0, False, False)] * 5 + [(2, True, False)]


def test_the_time_limit_truncates():
    env = gymnasium.make("neuro_repro/Grid-v0", map="S.G", time_limit=2)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]


@given(seed=st.integers(0, 10_000))
def test_scrambling_reorders_pixels_and_nothing_else(seed):
    plain, scrambled = (
        grid_task(Grid(map=OPEN_ARENA, goal="random", pixels=p), seed) for p in ("plain", "scrambled")
    )
    assert sorted(plain.images.reshape(64, -1).T.tolist()) == sorted(
        scrambled.images.reshape(64, -1).T.tolist()
    )
    assert (plain.images != scrambled.images).any()
    np.testing.assert_array_equal(plain.ends, scrambled.ends)
    assert plain.starts.tolist() == np.flatnonzero(~plain.variables["goal"]).tolist()


def test_the_expected_length_of_a_random_episode():
    # One of the four moves reaches the goal.
    assert grid_task(Grid(map="SG"), 0).random_episode_length() == pytest.approx(4)
