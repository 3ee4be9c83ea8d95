"""Each rule of the paper, seen through the Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuro_repro.tasks.towers.env import TowersEnv
from neuro_repro.tasks.towers.rules import Trials
from neuro_repro.tasks.towers.task import FIRST_TOWER, FORWARD, TURN_LEFT, TURN_RIGHT, Towers

TO_ARMS = [FORWARD] * 201


def started(seed=0, **task):
    env = TowersEnv(renderer="raycast", **task)
    env.reset(seed=seed)
    return env


def play(env, actions):
    """The rewards of all the steps, and the last step's terminated, truncated and info."""
    steps = [env.step(action) for action in actions]
    return [step[1] for step in steps], *steps[-1][2:]


def layouts(task, count, seed=0):
    trials, generator = Trials(task, count), np.random.default_rng(seed)
    for trial in range(count):
        trials.start(trial, generator)
    return trials


def test_forward_goes_one_centimetre_down_the_stem_whatever_the_heading():
    rewards, _, _, info = play(started(), [TURN_RIGHT, TURN_RIGHT] + [FORWARD] * 7)
    assert (info["position"], info["lateral"], info["heading"]) == (7, 0, 15)
    assert not any(rewards)


@pytest.mark.parametrize(("turn", "sign"), [(TURN_LEFT, -1), (TURN_RIGHT, 1)])
def test_turns_stop_at_fifteen_degrees_in_the_stem_and_cost_beyond(turn, sign):
    env = started()
    steps = [env.step(turn) for _ in range(4)]
    assert [sign * step[4]["heading"] for step in steps] == [7.5, 15, 15, 15]
    assert [step[1] for step in steps] == [0, 0, -0.1, -0.1]
    assert steps[-1][4]["position"] == 0


def test_the_arms_begin_after_200_centimetres_and_turns_there_are_free():
    env = started()
    assert not play(env, [FORWARD] * 200)[3]["in_arms"]
    rewards, _, _, info = play(env, [FORWARD] + [TURN_LEFT] * 60)
    assert (info["in_arms"], info["position"], info["heading"]) == (True, 201, -450)
    assert not any(rewards)


def test_the_back_wall_stops_the_agent_and_costs():
    rewards, terminated, _, info = play(started(), TO_ARMS + [FORWARD] * 11)
    assert rewards[201:] == [0] * 8 + [-0.1] * 3
    assert (info["position"], terminated) == (209.5, False)


def test_there_is_no_way_back_into_the_stem():
    rewards, _, _, info = play(started(), TO_ARMS + [TURN_LEFT] * 24 + [FORWARD] * 5)
    assert info["position"] == 201
    assert not any(rewards)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("turn", "choice"), [(TURN_LEFT, -1), (TURN_RIGHT, 1)])
def test_the_side_with_more_towers_pays_ten_and_the_other_nothing(seed, turn, choice):
    rewards, terminated, truncated, info = play(started(seed), TO_ARMS + [turn] * 12 + [FORWARD] * 10)
    assert (terminated, truncated, info["choice"]) == (True, False, choice)
    assert info["evidence"] == info["right_towers"] - info["left_towers"]
    assert info["success"] == (info["evidence"] * choice > 0)
    assert rewards == [0] * 222 + [10 * info["success"]]


def test_rewards_come_from_the_settings():
    pay = {"correct": 1, "wrong": -2, "overturn": -3, "back_wall": -4}
    paid = set()
    for turn in (TURN_LEFT, TURN_RIGHT):
        actions = [turn] * 3 + [FORWARD] * 212 + [turn] * 10 + [FORWARD] * 8
        paid |= set(play(started(rewards=pay), actions)[0])
    assert paid == {0, *pay.values()}


def test_the_time_limit_truncates_and_does_not_terminate():
    env = started(time_limit=230)
    assert play(env, [FORWARD] * 229)[1:3] == (False, False)
    _, terminated, truncated, info = play(env, [FORWARD])
    assert (terminated, truncated, info["success"], info["choice"]) == (False, True, False, 0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(FORWARD)


def test_a_choice_on_the_last_allowed_step_is_an_ending():
    outcome = play(started(time_limit=223), TO_ARMS + [TURN_LEFT] * 12 + [FORWARD] * 10)
    assert outcome[1:3] == (True, False)


def test_counts_are_uniform_from_one_to_fifteen_and_never_tie():
    trials = layouts(Towers(), 6000)
    left, right = trials.counts().T
    assert (left != right).all()
    assert np.mean(right > left) == pytest.approx(0.5, abs=0.02)
    for side in (left, right):
        assert np.bincount(side)[0] == 0
        np.testing.assert_allclose(np.bincount(side)[1:], [400] * 15, rtol=0.2)
    assert trials.towers.any(axis=0)[:, FIRST_TOWER:].all()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 3), st.integers(1, 6), st.integers(1, 9), st.integers(0, 30), st.integers(0, 20))
def test_towers_keep_their_gap_and_stay_out_of_the_delay(fewest, spread, gap, delay, spare):
    most = fewest + spread
    length = FIRST_TOWER + (most - 1) * gap + 1 + delay + spare
    task = Towers(length=length, min_towers=fewest, max_towers=most, gap=gap, delay=delay)
    for side in layouts(task, 20).towers.reshape(-1, length):
        places = np.flatnonzero(side)
        assert fewest <= len(places) <= most
        assert (np.diff(places) >= gap).all()
        assert ((places >= FIRST_TOWER) & (places < length - delay)).all()


@pytest.mark.parametrize("visibility", [5, 12])
def test_evidence_counts_a_tower_from_when_it_appears(visibility):
    trials = Trials(Towers(visibility=visibility), 1)
    trials.towers[0, 0, 20] = trials.towers[0, 1, [40, 199]] = True
    evidence = []
    for _ in range(205):
        evidence.append(trials.evidence()[0])
        trials.step(np.array([FORWARD]))
    changes = np.flatnonzero(np.diff(evidence)) + 1
    assert list(changes + visibility) == [20, 40, 199]
    assert [evidence[place] for place in changes] == [-1, 0, 1]


@pytest.mark.parametrize("action", [-1, 3, 0.5, "left", [0, 1]])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = started()
    with pytest.raises(ValueError, match="action"):
        env.step(action)
    assert env.step(FORWARD)[4]["position"] == 1


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"length": 104}, "need a length of 105 cm, but it is 104"),
        ({"delay": 96}, "lower max_towers, gap or delay"),
        ({"min_towers": 4, "max_towers": 4}, "Make max_towers larger"),
        ({"time_limit": 222}, "takes 223 steps"),
        ({"length": True}, "whole number"),
        ({"camera": {"height": 7}}, "camera.height"),
        ({"rewards": {"correct": float("nan")}}, "rewards.correct"),
        ({"lenght": 100}, "lenght"),
        ({"renderer": "opengl"}, "use 'pybullet' or 'raycast'"),
        ({"render_mode": "human"}, "use 'rgb_array'"),
    ],
)
def test_impossible_settings_are_refused(task, message):
    with pytest.raises(ValueError, match=message):
        TowersEnv(**task)
