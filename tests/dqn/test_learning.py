"""What is stored, what is bootstrapped, and what a phase carries over."""

from dataclasses import replace

import numpy as np
import pytest
from support import OTHER_ROOM, PREDICTIVE, assert_same, begin, finish, phase, train

from neuro_repro.agents.dqn.experience import STORED, UPDATES
from neuro_repro.agents.dqn.state import mdp_with_remembered_states
from neuro_repro.tasks.grid.mdp import grid_mdp
from neuro_repro.tasks.grid.task import Grid


def replay_of(notebook):
    state = notebook.outcomes[0].state
    return state["replay"][: state["counters"][STORED]]


def part(weights, network):
    return {name: array for name, array in weights.items() if name.startswith(network)}


def test_a_time_limit_is_not_an_ending(monkeypatch):
    def always_rewarded(grid, seed):
        task = grid_mdp(grid, seed)
        return replace(task, rewards=np.ones_like(task.rewards), ends=np.zeros_like(task.ends))

    monkeypatch.setattr(Grid, "mdp", always_rewarded)
    agent = begin((phase({"time_limit": 5}, {"learning_rate": 3e-3, "target_every": 25}, episodes=500),))
    networks = agent.networks
    finish(agent)
    np.testing.assert_allclose(networks.value_table(), 10, atol=0.3)


def test_values_approach_the_discounted_reward():
    env = {"map": "....G", "time_limit": 50}
    agent = begin((phase(env, {"encoder": [], "learning_rate": 3e-3, "target_every": 50}, episodes=150),))
    networks, notebook = agent.networks, finish(agent)
    np.testing.assert_allclose(networks.value_table()[0, :4, 1], 0.9 ** np.array([3, 2, 1, 0]), atol=0.02)
    assert notebook.outcomes[0].log["score"][-1] == 1


def test_the_online_network_chooses_and_the_target_network_values():
    agent = begin((phase(agent={"learning_rate": 1e-2}, episodes=500),))
    first = agent.networks.value_table()[0].copy()
    finish(agent, 1)
    agent.act()
    after = agent.samples.states[0, 1, 0]
    best = agent.values[0].argmax(1)[after]
    agent.learn()
    assert (best != first.argmax(1)[after]).any()
    np.testing.assert_allclose(agent.samples.next_values[0, 0], 0.9 * first[after, best], rtol=1e-6)


def test_no_transition_spans_a_reset():
    settings = phase({"time_limit": 7}, episodes=40)
    task, (notebook,) = grid_mdp(settings.env, 0), train(settings)
    state, action, after, next_action = replay_of(notebook).T
    np.testing.assert_array_equal(after, task.successors[state, action])
    within = np.setdiff1d(np.arange(len(state)), notebook.outcomes[0].log["step"] - 1)
    np.testing.assert_array_equal(next_action[within], action[within + 1])
    np.testing.assert_array_equal(after[within], state[within + 1])


def test_the_papers_goal_leads_to_the_episodes_start():
    settings = phase(agent={"at_goal": "bootstrap_from_start", "sampling": "adjacent"}, episodes=20)
    task, (notebook,) = grid_mdp(settings.env, 0), train(settings)
    state, action, after, next_action = replay_of(notebook).T
    ends = notebook.outcomes[0].log["step"]
    won = task.ends[state[ends - 1], action[ends - 1]]
    assert won.any()
    np.testing.assert_array_equal(after[ends - 1][won], state[np.r_[0, ends[:-1]]][won])
    np.testing.assert_array_equal(next_action[:-1], action[1:])


def test_adjacent_samples_are_neighbours_in_a_replay_that_has_wrapped():
    agent = begin(
        (phase(agent={"sampling": "adjacent", "replay_size": 11, "losses": PREDICTIVE}, episodes=500),)
    )
    for _ in range(60):
        agent.act()
        np.testing.assert_array_equal(agent.samples.next_actions[1], agent.samples.actions[0])
        agent.learn()


def test_losses_change_neither_updates_nor_target_copies():
    counts = []
    for losses in ({}, {"negative": {"weight": 1}}, PREDICTIVE):
        agent, copies = begin((phase(agent={"losses": losses, "target_every": 20}),)), []
        target = agent.runs.target_values.copy()
        while agent.act():
            if (target != agent.runs.target_values).any():
                copies.append(agent.runs.counters[0, UPDATES] - 1)
                target = agent.runs.target_values.copy()
            agent.learn()
        outcome = agent.outcomes[0]
        assert copies == list(range(0, outcome.updates, 20))
        assert outcome.updates == outcome.env_steps - 7 == outcome.state["encoder.adam_steps"]
        counts.append(outcome.updates)
    assert len(set(counts)) == 1


def test_conditions_with_one_seed_start_from_the_same_weights():
    first, second = (begin((phase(agent={"losses": losses}),), (0, 1)) for losses in ({}, PREDICTIVE))
    assert_same(first.plain_weights(1), second.plain_weights(1))
    assert (
        first.plain_weights(0)["encoder.conv1.weight"] != first.plain_weights(1)["encoder.conv1.weight"]
    ).all()


@pytest.mark.parametrize(
    "frozen", [["encoder"], ["value"], ["prediction"], ["encoder", "value", "prediction"]]
)
def test_frozen_networks_keep_their_bits_and_the_others_learn(frozen):
    agent = {"losses": PREDICTIVE}
    first, second = train(phase(agent=agent), phase(agent=agent, freeze=frozen))
    for name, before in first.weights[0].items():
        assert np.array_equal(before, second.weights[0][name]) == (name.split(".")[0] in frozen)


def test_a_later_learning_rate_takes_effect():
    history = phase(), phase(agent={"learning_rate": 0.03}, reset=["optimiser"])
    (first,) = train(history[0])
    agent = begin(history, before=first)
    agent.act()
    agent.learn()
    change = agent.plain_weights(0)["value.output.bias"] - first.weights[0]["value.output.bias"]
    assert abs(change).max() == pytest.approx(0.03, rel=1e-3)  # Adam's first step is the rate.


def test_a_reset_network_starts_anew_and_the_others_go_on():
    history = phase(), phase(reset=["value"])
    (first,) = train(history[0])
    agent = begin(history, before=first)
    weights = agent.plain_weights(0)
    assert_same(part(weights, "encoder"), part(first.weights[0], "encoder"))
    assert abs(weights["value.output.weight"] - first.weights[0]["value.output.weight"]).mean() > 0.05
    assert (agent.stack["value.adam_steps"], agent.stack["encoder.adam_steps"]) == (
        0,
        first.outcomes[0].updates,
    )


@pytest.mark.parametrize(
    ("second", "is_kept"),
    [
        ({}, True),
        ({"reset": ["replay"]}, False),
        ({"env": {"map": OTHER_ROOM}}, False),
        ({"env": {"map": OTHER_ROOM}, "keep": ["replay"]}, True),
    ],
)
def test_the_replay_is_kept_while_the_maze_stays_or_when_asked(second, is_kept):
    history = phase(), phase(**second)
    first, last = train(*history)
    old, new = replay_of(first), replay_of(last)
    assert len(new) == last.outcomes[0].env_steps + is_kept * len(old)
    if is_kept:
        before, now = grid_mdp(history[0].env, 0), mdp_with_remembered_states(history, 0)
        kept = new[: len(old)]
        np.testing.assert_array_equal(now.images[kept[:, [0, 2]]], before.images[old[:, [0, 2]]])
        np.testing.assert_array_equal(
            now.rewards[kept[:, 0], kept[:, 1]], before.rewards[old[:, 0], old[:, 1]]
        )
