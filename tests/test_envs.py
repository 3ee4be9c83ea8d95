"""Every registered environment, and the grid's rules."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import neuro_repro  # noqa: F401
from neuro_repro.tasks.grid.mdp import grid_mdp
from neuro_repro.tasks.grid.task import OPEN_ARENA, Grid


@pytest.mark.parametrize("name", [name for name in gymnasium.registry if name.startswith("neuro_repro/")])
def test_gymnasiums_checker(name):
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*PyBullet is not installed")
        with gymnasium.make(name) as env:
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
        grid_mdp(Grid(map=OPEN_ARENA, goal="random", pixels=p), seed) for p in ("plain", "scrambled")
    )
    assert sorted(plain.images.reshape(64, -1).T.tolist()) == sorted(
        scrambled.images.reshape(64, -1).T.tolist()
    )
    assert (plain.images != scrambled.images).any()
    np.testing.assert_array_equal(plain.ends, scrambled.ends)
    assert plain.starts.tolist() == np.flatnonzero(~plain.variables["goal"]).tolist()


def test_the_expected_length_of_a_random_episode():
    # One of the four moves reaches the goal.
    assert grid_mdp(Grid(map="SG"), 0).episode_length() == pytest.approx(4)


@given(seed=st.integers(0, 10_000))
def test_a_moved_goal_is_far_and_shuffling_only_swaps_images(seed):
    first, moved, shuffled = (
        grid_mdp(Grid(map=OPEN_ARENA, goal="random", **more), seed)
        for more in ({}, {"goal_moves": 1}, {"shuffled": True})
    )
    goals = np.array([divmod(task.variables["goal"].argmax(), 8) for task in (first, moved)])
    assert abs(goals[0] - goals[1]).max() >= 4
    assert sorted(first.images.tolist()) == sorted(shuffled.images.tolist()) != shuffled.images.tolist()
    np.testing.assert_array_equal(first.rewards, shuffled.rewards)


def test_each_goal_has_its_reward_and_scores_its_share_of_the_best():
    task = grid_mdp(Grid(map="#A#\nBSG", other_goals={"A": 0.5, "B": -1}), 0)
    (start,) = task.starts
    assert task.rewards[start].tolist() == [0.5, 1, 0, -1]
    assert (task.ends[start].tolist(), task.points[start].tolist()) == (
        [True, True, False, True],
        [0.5, 1, 0, 0],
    )


def test_the_ring_runs_clockwise_only_and_pays_once_a_lap():
    env = gymnasium.make("neuro_repro/Ring-v0")
    env.reset(seed=0)
    env.unwrapped.state = 0
    assert [env.step(action)[4]["position"] for action in (0, 2, 3)] == [0, 0, 0]
    lap = [env.step(action) for action in np.repeat([1, 2, 3, 0], 7)]
    assert [info["position"] for *_, info in lap] == [*range(1, 28), 0]
    assert [(info["row"], info["column"]) for *_, info in lap[6::7]] == [(1, 8), (8, 8), (8, 1), (1, 1)]
    assert (sum(step[1] for step in lap), any(step[2] for step in lap)) == (1, False)


FIGURE_OF_EIGHT = [0] * 4 + [3] * 2 + [2] * 4 + [1] * 2 + [0] * 4 + [1] * 2 + [2] * 4 + [3] * 2


def test_the_t_mazes_best_return_in_500_steps_is_415():
    env = gymnasium.make("neuro_repro/TMaze-v0")
    env.reset(seed=0)
    steps = [env.step(action) for action in (FIGURE_OF_EIGHT * 21)[:500]]
    assert sum(step[1] for step in steps) == 415
    assert [(info["stem"], info["turn"]) for *_, info in steps[11:16]] == [(cell, 1) for cell in range(5)]
    image = steps[3][0][0]
    np.testing.assert_allclose(image[1:6, 3], 0.9 ** np.arange(5), rtol=1e-6)


@pytest.mark.parametrize(
    "actions",
    [[1], [3], [2], [*FIGURE_OF_EIGHT[:6], 1], [*FIGURE_OF_EIGHT[:12], 3], [*FIGURE_OF_EIGHT[:18], 3]],
)
def test_the_t_mazes_walls_and_barriers_cost_1(actions):
    env = gymnasium.make("neuro_repro/TMaze-v0")
    *_, (*_, before), (_, reward, *_, after) = [env.reset(seed=0), *(env.step(action) for action in actions)]
    assert (reward, after) == (-1, before)


@pytest.mark.parametrize("last_action", [0, 2])
def test_the_corridor_pays_for_a_lick_at_the_end_alone(last_action):
    env, seen = gymnasium.make("neuro_repro/Corridor-v0"), {}
    for seed in range(8):
        image, info = env.reset(seed=seed)
        assert not info["grating"]
        while info["position"] < 9:
            assert env.step(2)[1:3] == (0, False)
            image, *_, info = env.step(0)
        seen[info["vertical"]] = image[0]
        assert env.step(last_action)[1:3] == (0 if last_action == 0 else 1 if info["vertical"] else -1, True)
    np.testing.assert_array_equal(seen[True], seen[False][::-1])
