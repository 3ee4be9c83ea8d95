"""The losses of one run's rollout, with their names and weights."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from neuro_repro.agents.a2c import losses
from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.rollout import Outputs, Rollout, advantages, squared_advantage_gradient
from neuro_repro.agents.a2c.run import Run
from neuro_repro.agents.a2c.stack import Predictor
from neuro_repro.agents.predictive import PREDICTIVE_LOSSES, Batch
from neuro_repro.errors import InputError
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.plugin import blamed


class Objective:
    def __init__(self, phase: Phase, over_ranks: Callable[[Tensor], Tensor]) -> None:
        self._agent = agent = phase.agent_as(A2c)
        self._turns, self._over_ranks, further = phase.env.turns, over_ranks, agent.losses.active
        self._predictive = {name: loss for name, loss in further.items() if name in PREDICTIVE_LOSSES}
        own = {name: loss.part for name, loss in agent.losses.own.items() if name in further}
        self._own = {name: (part.plugin.name, part.build()) for name, part in own.items()}
        self.names = ["policy_loss", "value_loss", "entropy", "balance_loss"]
        self.names += [f"{name}_loss" for name in further]
        self.weights = [1, agent.value_weight, -agent.entropy_weight, agent.balance_weight]
        self.weights += [loss.weight for loss in further.values()]

    def terms(self, run: Run, rollout: Rollout, outputs: Outputs) -> Tensor:
        agent, logits, values = self._agent, outputs.logits, outputs.values
        discounts = agent.discount, agent.gae_lambda
        estimates = advantages(rollout, values.numpy(force=True), *discounts)
        columns = rollout.actions, rollout.rewards.astype(np.float32), estimates, rollout.ended
        actions, rewards, advantage, ended = (torch.from_numpy(array).to(values.device) for array in columns)
        features, states = outputs.features, outputs.states
        steps = losses.Steps(logits, values, features, states, actions, rewards, advantage, ended)
        policy = losses.policy_loss(logits, actions, advantage)
        if agent.detach_value_target:
            value = losses.value_loss(values, advantage)
        else:
            gradient = torch.from_numpy(squared_advantage_gradient(rollout, estimates, *discounts))
            value = losses.squared_advantage_loss(values, advantage, gradient.to(values.device))
        entropy, balance = losses.entropy(logits), values.new_zeros(())
        if self._turns:
            in_arms = torch.from_numpy(rollout.in_arms).to(values.device)
            balance = losses.balance_loss(logits, in_arms, self._turns, self._over_ranks)
        further = *self._predictive_terms(run, steps), *self._own_terms(run, steps)
        return torch.stack([policy, value, entropy, balance, *further])

    def _predictive_terms(self, run: Run, steps: losses.Steps) -> Iterator[Tensor]:
        """On the rollout's transitions within episodes, in random order, as a replay would give them."""
        if not self._predictive:
            return
        within = np.flatnonzero(~steps.ended[:-1].numpy(force=True))
        now = torch.from_numpy(run.random("transitions").permutation(within)).to(steps.ended.device)
        after = now + steps.ended.shape[1]
        features, actions = steps.features.flatten(0, 1), steps.actions.flatten()
        ones = features.new_ones(len(now))
        moves = (x.index_select(0, rows) for x in (features, actions) for rows in (now, after))
        batch = Batch.of(*(column[None] for column in (*moves, ones, ones, ones)))
        predictor: Any = "prediction" in run.networks and Predictor(run.networks["prediction"], run.weights)
        for name, options in self._predictive.items():
            yield PREDICTIVE_LOSSES[name](batch, predictor, options).mean() if len(now) else ones.sum()

    def _own_terms(self, run: Run, steps: losses.Steps) -> Iterator[Tensor]:
        for name, (plugin, loss) in self._own.items():
            with blamed(plugin):
                term = loss.terms(steps).mean()
                if not run.rows and not torch.allclose(term, loss.terms(steps).mean(), equal_nan=True):
                    raise InputError(
                        f"The loss `{name}` differs when asked again; it must not use random numbers."
                    )
            yield term
