"""Advantages, losses, endings, phases and resuming."""

from math import log

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import AIDS, assert_same, begin, finish, towers_phase, train

from neuro_repro.agents.a2c import losses
from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.a2c.module import A2cModule
from neuro_repro.agents.a2c.rollout import Rollout, advantages, sample_actions, squared_advantage_gradient
from neuro_repro.tasks.batch import Step


def test_advantages_on_paper():
    # The first environment's trial ends at step 1; the second's is cut off there, where the value is 8.
    ended = np.array([[0, 0], [1, 1], [0, 0]], bool)
    rewards = np.array([[1.0, 1], [2, 2], [0, 0]])
    bootstrap_values = np.array([[0.0, 0], [0, 8], [4, 4]])
    values = np.array([[1.0, 1], [2, 2], [6, 6]])
    estimates = advantages(
        Rollout(None, None, rewards, ended, None, None, bootstrap_values), values, 0.5, 0.5
    )
    assert estimates.tolist() == [[1 + 0.25 * 0, 1 + 0.25 * 4], [0, 4], [-4, -4]]


@given(seed=st.integers(0, 1000), discount=st.floats(0, 1), gae_lambda=st.floats(0, 1))
def test_a_value_loss_through_its_target_matches_autograd(seed, discount, gae_lambda):
    random, shape = np.random.default_rng(seed), (12, 3)
    ended, rewards = random.random(shape) < 0.2, random.normal(size=shape)
    bootstrap_values = random.normal(size=shape) * (ended & (random.random(shape) < 0.5))
    bootstrap_values[-1] = random.normal(size=3)
    values = torch.tensor(random.normal(size=shape), requires_grad=True)

    plain, estimate = [], torch.zeros(3)
    for step in reversed(range(12)):
        goes_on = torch.tensor(~ended[step] & (step < 11))
        following = torch.where(goes_on, values[(step + 1) % 12], torch.tensor(bootstrap_values[step]))
        difference = torch.tensor(rewards[step]) + discount * following - values[step]
        estimate = difference + discount * gae_lambda * goes_on * estimate
        plain.append(estimate)
    expected = torch.stack(plain).square().mean()

    rollout = Rollout(None, None, rewards, ended, None, None, bootstrap_values)
    estimates = advantages(rollout, values.detach().numpy(), discount, gae_lambda)
    gradient = squared_advantage_gradient(rollout, estimates, discount, gae_lambda)
    loss = losses.squared_advantage_loss(values, torch.tensor(estimates), torch.tensor(gradient))
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    np.testing.assert_allclose(*(torch.autograd.grad(of, values)[0] for of in (loss, expected)), atol=1e-6)


def test_the_value_target_setting_changes_the_gradient_and_not_the_loss():
    detached, attached = (
        train(towers_phase(agent={"detach_value_target": detach}, steps=1))[0].outcomes[0]
        for detach in (True, False)
    )
    assert attached.log["value_loss"] == pytest.approx(detached.log["value_loss"], rel=1e-5)
    bias = "exp_avg/critic.output.bias"
    assert attached.state[bias] != pytest.approx(detached.state[bias], rel=0.1)


def test_losses_on_paper():
    logits = torch.tensor([[[0.25, 0.25, 0.5]], [[0.5, 0.25, 0.25]]]).log()
    advantage, values = torch.tensor([[2.0], [-1.0]]), torch.zeros(2, 1, requires_grad=True)
    assert losses.policy_loss(logits, torch.tensor([[2], [1]]), advantage) == pytest.approx(
        (2 * log(2) - log(4)) / 2, abs=1e-6
    )
    assert losses.entropy(logits) == pytest.approx(1.5 * log(2))
    assert losses.balance_loss(logits, torch.tensor([[True], [False]]), (1, 2)) == pytest.approx(0.25**2)
    assert losses.balance_loss(logits, torch.tensor([[False], [False]]), (1, 2)) == 0
    loss = losses.value_loss(values, advantage)
    loss.backward()
    assert (loss.item(), values.grad.tolist()) == (2.5, [[-2], [1]])


def test_actions_are_drawn_with_their_probabilities():
    chances = (np.arange(1000) + 0.5) / 1000
    logits = np.log(np.tile(np.float32([0.2, 0.5, 0.3]), (1000, 1))) + 100
    assert np.bincount(sample_actions(logits, chances)).tolist() == [200, 500, 300]


class AlwaysRewarded:
    """Pays 1 a step, and cuts each trial off after 5."""

    def __init__(self, _settings, generators):
        self.steps, self.in_arms = np.arange(len(generators)), np.zeros(len(generators), bool)

    def frames(self):
        return np.full((len(self.steps), 60, 60), 100, np.uint8)

    def step(self, _actions):
        self.steps += 1
        cut, never = self.steps % 5 == 0, self.in_arms
        return Step(np.ones(len(cut)), never, cut, never, never.astype(np.int8), self.frames()[cut])

    def state(self):
        return {}


def test_a_time_limit_is_not_an_ending(monkeypatch):
    monkeypatch.setattr("neuro_repro.tasks.towers.batch.TowersBatch", AlwaysRewarded)
    phase = towers_phase(
        agent={"discount": 0.9, "learning_rate": 0.03, "rate_decay": 0.5, "rollout": 10}, steps=12_000
    )
    network = DenseA2c(phase, train(phase)[0].weights[0])
    _, values, *_ = network(
        torch.full((5, 1, 60, 60), 100), torch.zeros(5, 1, dtype=bool), torch.zeros(1, 12)
    )
    np.testing.assert_allclose(values.detach(), 10, atol=0.3)


def test_only_a_finished_environments_state_is_cleared():
    agent = begin((towers_phase({"time_limit": 1000}, AIDS | {"rollout": 400}, steps=4000),))
    finish(agent, training_steps=2)
    policy = agent.policy
    episode_starts = policy._tape.episode_starts[1:]
    assert (episode_starts.any(1) & ~episode_starts.all(1)).any()
    assert not policy._tape.before[1:][episode_starts].any()
    np.testing.assert_array_equal(
        policy._tape.before[1:][~episode_starts], policy._tape.after[:-1][~episode_starts]
    )


@pytest.mark.parametrize("depth", [1, 2])
def test_resumed_or_not(depth):
    history = (towers_phase(agent=AIDS, steps=1024),) * depth
    *before, whole = [None, *train(*history)]
    stopped = begin(history, before=before[-1])
    finish(stopped, training_steps=3)
    resumed = finish(A2cModule(history, stopped.states()))
    assert_same(whole.weights[0], resumed.weights[0])
    assert_same(whole.outcomes[0].state, resumed.outcomes[0].state)
    assert_same(whole.outcomes[0].log, resumed.outcomes[0].log)


@pytest.mark.parametrize("frozen", [["encoder"], ["core"], ["actor"], ["encoder", "core", "actor", "critic"]])
def test_frozen_networks_keep_their_bits_and_the_others_learn(frozen):
    first, second = train(towers_phase(agent=AIDS), towers_phase({"length": 25}, AIDS, freeze=frozen))
    for name, before in first.weights[0].items():
        assert np.array_equal(before, second.weights[0][name]) == (name.split(".")[0] in frozen), name


def test_a_later_phase_resets_and_learns_at_its_own_rates():
    agent = {"learning_rate": 0.02, "rate_factors": {"actor": 0.5}}
    first, second = train(towers_phase(), towers_phase(agent=agent, steps=1, reset=["optimiser", "core"]))
    change = {name: abs(second.weights[0][name] - before).max() for name, before in first.weights[0].items()}
    # Adam's first step is the rate.
    assert change["critic.output.bias"] == pytest.approx(0.02, rel=1e-3)
    assert change["actor.output.bias"] == pytest.approx(0.01, rel=1e-3)
    assert change["core.gru.weight_hh"] > 0.1
    assert (second.outcomes[0].updates, second.outcomes[0].env_steps) == (1, 128)
