import numpy as np
import pytest
from support import assert_same, begin, finish, train

from neuro_repro.agents.successor.agent import Tables, places_in
from neuro_repro.spec.phase import Phase

FORK = {"kind": "grid", "map": "G.S.B\n#...#", "other_goals": {"B": 0.3}, "time_limit": 20}


def phase(agent=None, env=None, **schedule):
    return Phase(name="a", **schedule, agent={"kind": "successor"} | (agent or {}), env=FORK | (env or {}))


@pytest.mark.parametrize("epsilon", [1, 0.5])
def test_values_match_the_closed_form(epsilon):
    """Q = (I - discount x P)^-1 r, with P the moves of its own epsilon-greedy policy."""
    phases = [phase({"epsilon": epsilon, "learning_rate": rate}, steps=10_000) for rate in (0.3, 1)]
    mdp, tables = phases[0].env.mdp(0), Tables(train(*phases)[-1].weights[0])
    values, (states, actions) = tables.values(places_in(mdp.images)), mdp.rewards.shape
    policy = epsilon / actions + (1 - epsilon) * np.eye(actions)[values.argmax(1)]
    moves = (np.eye(states)[mdp.successors] * ~mdp.ends[..., None])[..., None] * policy
    expected = np.linalg.solve(
        np.eye(values.size) - 0.9 * moves.reshape(values.size, -1), mdp.rewards.ravel()
    )
    is_acted_in = ~mdp.variables["goal"]
    np.testing.assert_allclose(values[is_acted_in], expected.reshape(values.shape)[is_acted_in], atol=1e-4)


def test_new_rewards_change_its_way_with_the_representation_frozen():
    swapped = phase(env={"reward": 0.3, "other_goals": {"B": 1}}, episodes=20, freeze=["successor"])
    first, second = train(phase(episodes=200), swapped)
    assert (first.outcomes[0].log["score"][-1], second.outcomes[0].log["score"][-1]) == (1, 1)
    assert second.outcomes[0].log["score"][0] < 1
    np.testing.assert_array_equal(*(own.weights[0]["successor.output.weight"] for own in (first, second)))


@pytest.mark.parametrize("length", [{"episodes": 9}, {"steps": 333, "checkpoint_every": 100}])
def test_resumed_or_not(length):
    history = (phase({"epsilon": 0.3}, **length),)
    (whole,), stopped = train(*history), begin(history)
    finish(stopped, 4)
    resumed = finish(type(stopped)(history, stopped.states()))
    assert_same(whole.outcomes[0].state, resumed.outcomes[0].state)
    assert whole.outcomes[0].env_steps == length.get("steps", whole.outcomes[0].log["step"][-1])
