"""One seed of the A2C as it trains: its weights, its environments and its log."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.parameters import MOMENTS, folded, group, track, unfold
from neuro_repro.agents.a2c.rollout import Outputs, Rollout
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.phase import History
from neuro_repro.streams import stream
from neuro_repro.tasks.batch import EnvBatch


def copied(tensors: dict[str, Tensor]) -> Arrays:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


class Run:
    def __init__(
        self, history: History, seed: int, state: Arrays, over_ranks: Callable[[Tensor], Tensor]
    ) -> None:
        self.phase, self.number, self.seed, self.initial = history[-1], len(history) - 1, seed, state
        self.settings = self.phase.agent_as(A2c)
        self.networks = self.phase.networks
        self._over_ranks, frozen = over_ranks, self.phase.freeze
        self.weights = {
            name: nn.Parameter(torch.tensor(state[f"weights/{name}"]), name.split(".")[0] not in frozen)
            for name in self.phase.parameter_shapes
        }
        self.inputs = {name: torch.tensor(array) for name, array in group(state, "inputs").items()}
        self.rows: list[Any] = list(state.get("log", ()))
        self._is_standardised = self.settings.standardise or any(
            array.any() for name, array in self.inputs.items() if name.endswith("mean")
        )

    def begin(self, rank: int, device: torch.device) -> None:
        task, count = self.phase.env, self.settings.environments // self.settings.ranks
        self._mine = slice(rank * count, (rank + 1) * count)
        names = [f"{self.number}/trials/{i}" for i in range(self.settings.environments)][self._mine]
        self.environments = task.batch(self.seed, names) or EnvBatch(task, self.seed, names)
        self.core_state = np.zeros((count, self.settings.state_size), np.float32)
        self.episode_starts = np.ones(count, bool)
        self._totals = np.zeros((count, 2))  # reward and steps so far
        if saved := {name: array[self._mine].copy() for name, array in group(self.initial, "each").items()}:
            self.core_state, self.episode_starts, self._totals = map(
                saved.pop, ("state", "episode_starts", "totals")
            )
            self.environments.restore(saved)
        self.inputs = {name: tensor.to(device) for name, tensor in self.inputs.items()}

    def adam_state(self) -> dict[Tensor, dict[str, Tensor]]:
        return {
            weight: {
                key: torch.tensor(self.initial[f"{key}/{name}"], device=weight.device) for key in MOMENTS
            }
            for name, weight in self.weights.items()
            if f"step/{name}" in self.initial
        }

    def plain_weights(self) -> dict[str, Tensor]:
        if not self._is_standardised:
            return dict(self.weights)
        return folded(self.networks, self.weights, self.inputs)

    def random(self, name: str) -> np.random.Generator:
        """For the present update."""
        return stream(self.seed, f"{self.number}/{name}/{len(self.rows)}")

    def chances(self) -> Array:
        chances = self.random("actions").random((self.settings.rollout, self.settings.environments))
        return chances[:, self._mine]

    def advance(self, rollout: Rollout, outputs: Outputs, terms: Tensor, pace: float) -> None:
        """After an update. The log's score, reward, length and side are of the trials that ended in it."""
        if self.settings.standardise:
            self._track_inputs(outputs, pace)
        self.core_state, self.episode_starts, totals = outputs.last_state, rollout.ended[-1], np.zeros(2)
        for rewards, ended in zip(rollout.rewards, rollout.ended, strict=True):
            self._totals[:, 0] += rewards
            self._totals[:, 1] += 1
            if ended.any():
                totals += self._totals[ended].sum(0)
                self._totals[ended] = 0
        counts = np.array([rollout.ended.sum(), rollout.scores.sum(), *totals, (rollout.choices > 0).sum()])
        trials, *sums = self._over_ranks(torch.from_numpy(counts).to(terms.device)).tolist()
        episodes = (self.rows[-1][0] if self.rows else 0) + round(trials * self.settings.ranks)
        steps = (len(self.rows) + 1) * self.settings.steps_per_update
        means = [x / trials if trials else np.nan for x in sums]
        self.rows.append([episodes, steps, *means, *self._over_ranks(terms).tolist()])

    @torch.no_grad()
    def _track_inputs(self, outputs: Outputs, pace: float) -> None:
        """The core's input is centred; its output, which varies little at first, is scaled too."""
        states = outputs.states.relu() if self.settings.core_relu else outputs.states
        mean = self._over_ranks(states.mean((0, 1)))
        variance = self._over_ranks((states - mean).square_().mean((0, 1)))
        feature = outputs.features.mean((0, 1)) if outputs.mean_feature is None else outputs.mean_feature
        of_states = mean, variance
        moments = {"core": (self._over_ranks(feature), None), "actor": of_states, "critic": of_states}
        for name in (name for name in moments if name not in self.phase.freeze):
            track(self.inputs, name, self.settings.standardise, pace, *moments[name])
            if self.inputs.pop(f"{name}.learned_unscaled", None) is not None:
                unfold(name, self.networks[name][0], self.weights, self.inputs)

    def state(self, adam: torch.optim.Optimizer) -> Arrays:
        own = {"state": self.core_state, "episode_starts": self.episode_starts, "totals": self._totals}
        own |= self.environments.state()
        shares: list[Any] = [own] * self.settings.ranks
        if self.settings.ranks > 1:
            distributed.all_gather_object(shares, own)
        tensors = {f"inputs/{name}": tensor for name, tensor in self.inputs.items()}
        for name, weight in self.weights.items():
            parts = {"weights": weight, **adam.state.get(weight, {})}
            tensors |= {f"{part}/{name}": tensor for part, tensor in parts.items()}
        state = {f"each/{name}": np.concatenate([share[name] for share in shares]) for name in own}
        return state | copied(tensors) | {"log": np.array(self.rows)}
