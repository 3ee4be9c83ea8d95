"""A score follows what the task pays."""

import gymnasium
import numpy as np
import pytest
from support import phase, towers_phase, train

from neuro_repro.errors import InputError
from neuro_repro.recording.record import evaluate, record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.load import load_experiment
from neuro_repro.tasks.grid.mdp import grid_mdp
from neuro_repro.tasks.grid.task import Grid
from neuro_repro.tasks.gymnasium.env import ImageEnv
from neuro_repro.tasks.gymnasium.task import Gymnasium

QUICK = {"learning_rate": 3e-3, "target_every": 50, "batch_size": 32}


def test_a_lesser_goal_earns_its_share_and_the_log_shows_the_shortcut():
    """So steep a discount makes the near goal the agent's choice."""
    own = phase({"map": "BS....G", "other_goals": {"B": 0.6}}, QUICK | {"discount": 0.5}, episodes=60)
    (notebook,) = train(own)
    assert [notebook.outcomes[0].log[name][-1] for name in ("score", "reward", "length")] == pytest.approx(
        [0.6, 0.6, 1]
    )
    (episode,) = evaluate(Checkpoint(notebook.weights[0], own, 0), range(1), 0)
    assert (episode["score"], episode["success"]) == (pytest.approx(0.6), 0)


def test_a_goal_that_lies_behind_another_does_not_count():
    task = grid_mdp(Grid(map=".B.G", reward=4, other_goals={"B": 1}), 0)
    right, left = 1, 3
    assert (task.points[0, right], task.points[2, left], task.points[2, right]) == (1, 0.25, 1)


def test_a_goal_that_is_too_far_does_not_count():
    assert grid_mdp(Grid(map="G......SB", other_goals={"B": 0.5}, time_limit=3), 0).points[7, 1] == 1


def test_the_far_corner_of_an_odd_maze_is_learned():
    own = phase({"map": ".....\n.....\n..G..\n.....\n....S"}, QUICK | {"learning_rate": 1e-3}, episodes=120)
    (notebook,) = train(own, seeds=(0, 1))
    for seed, outcome in notebook.outcomes.items():
        assert outcome.log["score"][-10:].mean() == 1
        latents = record(Checkpoint(notebook.weights[seed], own, seed), ["latent"], None, 0)["latent"]
        assert len(np.unique(latents.activity, axis=0)) == 25


@pytest.mark.parametrize("text", ["...\n...", "G..\n..."])
def test_a_phase_without_reward_scores_0(text):
    log = train(phase({"map": text, "reward": 0, "time_limit": 9}))[0].outcomes[0].log
    assert not log["score"].any()
    assert not log["reward"].any()
    assert "G" in text or (log["length"] == 9).all()


def test_a_goal_can_be_given_by_its_cell():
    moved, drawn = grid_mdp(Grid(map="G..\n.#.", goal=(1, 2)), 0), grid_mdp(Grid(map="...\n.#G"), 0)
    for table in ("images", "rewards", "ends", "points", "starts"):
        np.testing.assert_array_equal(getattr(moved, table), getattr(drawn, table))


@pytest.mark.parametrize("rule", ["more", "fewer"])
def test_the_towers_rule_decides_pay_and_success(rule):
    env = towers_phase({"rule": rule}).env.make(0)
    for seed in range(6):
        env.reset(seed=seed)
        for action in [0] * 21 + [2] * 12 + [0] * 10:
            _, reward, terminated, _, info = env.step(action)
        is_correct = (info["right_towers"] > info["left_towers"]) == (rule == "more")
        assert (terminated, info["success"], reward) == (True, is_correct, 10 * is_correct)


def test_towers_recordings_hold_each_trials_ending_even_for_the_last():
    own = towers_phase({"time_limit": 300}, {"initial": {"forward_bias": 1}}, steps=1)
    checkpoint = Checkpoint(train(own)[0].weights[0], own, 0)
    episodes = evaluate(checkpoint, range(4), 0)
    recording = record(checkpoint, ["core"], sum(e["steps"] for e in episodes[:3]) + 1, 0)["core"]
    variables = recording.variables
    assert any(episode["choice"] for episode in episodes)
    for name, key in {"choice": "choice", "outcome": "success"}.items():
        assert variables[name].tolist() == [episodes[trial][key] for trial in recording.trial]
    turns = (variables["action"][:-1] == 2) & variables["in_arms"][:-1] & (np.diff(recording.trial) == 0)
    assert set(np.diff(variables["heading"])[turns]) == {7.5}


def test_the_a2c_logs_the_length_of_trials_across_updates():
    log = train(towers_phase({"length": 25, "time_limit": 48}))[0].outcomes[0].log
    np.testing.assert_array_equal(log["length"], [np.nan, 48, 48, np.nan])


class Line(gymnasium.Env):
    """Four places. Stepping off either end ends the episode."""

    def __init__(self, step=0, left=0, right=1, says=False, high=1, dtype="float32"):
        self.observation_space = gymnasium.spaces.Box(0, np.inf if high == "none" else high, (4, 4), dtype)
        self.action_space, self.pay, self.says = gymnasium.spaces.Discrete(2), (step, left, right), says

    def reset(self, *, seed=None, options=None):
        self.place = 1
        return np.zeros((4, 4), self.observation_space.dtype), {}

    def step(self, action):
        self.place += 2 * action - 1
        event = {-1: 1, 4: 2}.get(self.place, 0)
        info = {"success": event == 2} if self.says and event else {}
        return np.zeros((4, 4), self.observation_space.dtype), self.pay[event], event > 0, False, info


gymnasium.register("Line-v0", Line, disable_env_checker=True)


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ("{kind: gymnasium, id: Line-v0}", ""),
        ("{kind: gymnasium, id: Line-v0, options: {step: -0.1, left: -1}}", ""),
        ("{kind: gymnasium, id: Line-v0, options: {step: -1, right: 0, says: true}}", ""),
        (
            "{kind: gymnasium, id: Line-v0, options: {step: -1, right: 0}, best_return: -2,worst_return: -9}",
            "",
        ),
        (
            "{kind: gymnasium, id: Line-v0, options: {step: -1, right: 0}}",
            "costs and no positive.*best_return",
        ),
        ("{kind: gymnasium, id: Line-v0, options: {step: 1}}", "along the way.*best_return"),
        ("{kind: gymnasium, id: Line-v0, options: {left: 0.1}}", "unequal rewards.*best_return"),
        ("{kind: towers, rewards: {correct: 0, wrong: 10}}", "write `rule: fewer`"),
        ("{kind: corridor, wrong_lick: 1}", "must not pay"),
        ("{kind: grid, map: 'G.#.', goal: [0, 2]}", "not a free floor cell of this 1x4"),
        ("{kind: grid, map: 'G...', goal: [1]}", "write `map`, `random` or"),
    ],
)
def test_a_task_that_cannot_be_scored_is_refused_before_training(tmp_path, env, words):
    kind, unit = ("a2c", "steps") if "towers" in env else ("dqn", "episodes")
    path = tmp_path / "spec.yaml"
    path.write_text(f"name: a\nagent: {{kind: {kind}}}\nenv: {env}\nphases: [{{name: a, {unit}: 1}}]")
    if words:
        with pytest.raises(InputError, match=f"line 3: .*{words}"):
            load_experiment(path)
    else:
        assert load_experiment(path).variants[0].phases[0].env.id == "Line-v0"


def test_unequal_goals_that_show_only_in_training_stop_it():
    env = ImageEnv(Gymnasium(id="Line-v0", options={"left": 0.1}))
    env.reset()
    assert [env.step(0) for _ in range(2)][-1][-1]["score"] == 1
    env.reset()
    with pytest.raises(InputError, match=r"rewards of 0\.1 and 1.*best_return"):
        [env.step(1) for _ in range(3)]


@pytest.mark.parametrize(
    ("task", "white"),
    [
        (Gymnasium(id="Line-v0", options={"high": 255}), 255),
        (Gymnasium(id="Line-v0", options={"high": 3, "dtype": "uint8"}), 3),
        (Gymnasium(id="Line-v0", options={"high": "none"}), 1),
        (Gymnasium(id="Line-v0", options={"high": 255}, white=2), 2),
        (Gymnasium(id="MiniGrid-Empty-5x5-v0"), 10),
    ],
)
def test_pixels_are_scaled_by_their_range(task, white):
    assert task.divisor == white
