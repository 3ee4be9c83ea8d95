"""Tasks whose observations are no images, NeuroGym's and Atari's, and the A2C's seeds as one batch."""

import numpy as np
import pytest
from support import PREDICTIVE, assert_same, begin, finish, train

import neuro_repro
from neuro_repro.errors import InputError
from neuro_repro.recording.controls import untrained_twin
from neuro_repro.recording.record import record
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import Phase

A2C = {
    "kind": "a2c",
    "core_size": 9,
    "head_layers": [7],
    "environments": 3,
    "rollout": 11,
    "learning_rate": 1e-2,
}
DECISION = "PerceptualDecisionMaking-v0"


def phase(env, agent=None, steps=330):
    env = {"kind": "gymnasium", "id": env} if isinstance(env, str) else {"kind": "gymnasium"} | env
    return Phase(name="a", steps=steps, agent=A2C | (agent or {}), env=env)


@pytest.mark.parametrize(("id", "size", "ones"), [("FrozenLake-v1", 16, 1), ("Blackjack-v1", 45, 3)])
def test_discrete_observations_are_one_hot(id, size, ones):
    frame, _ = phase({"id": id, "best_return": 1}).env.make(0).reset(seed=0)
    assert (frame.shape, frame.sum(), frame.max()) == ((size, 1, 1), ones, 1)


def test_cartpole_is_scored_against_its_registered_threshold_and_keeps_its_numbers():
    task = phase("CartPole-v1").env
    assert (task.full_marks, task.divisor, phase("FrozenLake-v1").env.full_marks) == (475, 1, None)


@pytest.mark.parametrize(
    ("env", "agent"),
    [
        ("CartPole-v1", {"core": "rnn", "gradient_clip": 0.1, "rate_decay": 0.5}),
        (DECISION, {"core": "lstm", "losses": PREDICTIVE, "standardise": 0.1}),
        ({"kind": "grid", "map": "...\n...", "goal": "random", "time_limit": 7}, {}),
    ],
)
def test_a_seeds_bits_ignore_its_batch_and_being_resumed(env, agent):
    history = (phase(env, agent),)
    (alone,), stopped = train(*history, seeds=(1,)), begin(history, (0, 1, 2))
    finish(stopped, 4)
    newcomer = begin(history, (3,)).states()
    together = finish(type(stopped)(history, newcomer | stopped.states()))
    assert_same(alone.outcomes[1].state, together.outcomes[1].state)
    assert_same(alone.outcomes[1].log, together.outcomes[1].log)
    assert_same(train(*history, seeds=(3,))[0].weights[3], together.weights[3])


def test_the_recurrent_agent_learns_a_maze():
    maze = {"kind": "grid", "map": "S..#\n.#.G", "time_limit": 30}
    (result,) = train(phase(maze, {"environments": 16, "discount": 0.9}, 20_000), seeds=(0, 1))
    assert all(outcome.log["length"][-5:].mean() < 5 for outcome in result.outcomes.values())


@pytest.mark.parametrize("id", [DECISION, "yang19.go-v0"])
def test_a_neurogym_trial_follows_from_its_seed_and_scores_its_answer(id):
    used, new = (phase(id).env.make(0) for _ in range(2))
    for seed in range(5):
        used.reset(seed=99)
        used.step(1)
        (frame, info), (same, _) = used.reset(seed=seed), new.reset(seed=seed)
        np.testing.assert_array_equal(frame, same)
    answer = info["ground_truth"] + 1
    while id == DECISION and "score" not in info:
        frame, reward, terminated, _, info = used.step(answer * (not frame.any()))
    assert id != DECISION or (reward, terminated, info["score"]) == (1, True, 1)


@pytest.mark.parametrize("trials", [1, 3])
def test_neurogym_recordings_hold_the_trials_own_variables(trials):
    agent = untrained_twin(Checkpoint({}, phase({"id": DECISION, "trials": trials}), 0))
    recording = record(agent, ["core"], 600, 0)["core"]
    starts = np.flatnonzero(recording.variables["time"] == 0)
    assert np.bincount(recording.trial[starts])[:-1].tolist() == [trials] * recording.trial.max()
    for coherences in np.split(recording.variables["coh"], starts[1:]):
        assert len(set(coherences)) == 1
    assert set(recording.variables["ground_truth"]) == {0, 1}


@pytest.mark.parametrize("id", ["ALE/Pong-v5", "PongNoFrameskip-v4"])
def test_atari_gets_a_fitting_encoder_and_as_much_memory_as_is_asked(tmp_path, id):
    env = f"{{kind: gymnasium, id: {id}, best_return: 21, worst_return: -21, time_limit: 6}}"
    (tmp_path / "a.yaml").write_text(
        f"name: a\nagent: {{kind: dqn}}\nenv: {env}\nphases: [{{name: a, episodes: 1}}]"
    )
    with pytest.raises(InputError, match="Most goes to `replay_size`: make it smaller, or raise `memory_gb`"):
        neuro_repro.load_spec(tmp_path / "a.yaml")
    (large,) = neuro_repro.load_spec(tmp_path / "a.yaml", set={"memory_gb": 16}).variants[0].phases
    assert [layer.stride for layer in large.networks["encoder"][:3]] == [4, 2, 1]
    if "/" in id:
        small = {"agent.replay_size": 10, "agent.batch_size": 2, "agent.test_episodes": 1, "memory_gb": 2}
        (result,) = train(*neuro_repro.load_spec(tmp_path / "a.yaml", set=small).variants[0].phases)
        assert (result.outcomes[0].updates, result.outcomes[0].log["score"][0]) == (5, 0.5)
