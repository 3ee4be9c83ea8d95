"""Advantage actor-critic (Mnih et al. 2016) with a GRU, on the towers task or any other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from neuro_repro.agents.a2c import losses
from neuro_repro.agents.a2c.agent import A2c, suits_kernels
from neuro_repro.agents.a2c.dense import DensePolicy
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.parameters import folded, group, start_state, track
from neuro_repro.agents.a2c.rollout import Policy, Rollout, advantages, collect, squared_advantage_gradient
from neuro_repro.agents.module import AgentModule, Outcome
from neuro_repro.errors import InputError
from neuro_repro.files import Arrays
from neuro_repro.spec.plugin import blamed
from neuro_repro.streams import stream
from neuro_repro.tasks.batch import EnvBatch

MOMENTS = ("step", "exp_avg", "exp_avg_sq")
LOG = ("episode", "step", "score", "reward", "length", "right_share")
TERMS = ("policy_loss", "value_loss", "entropy", "balance_loss")


class A2cModule(AgentModule):
    """Trains one seed. Under DDP each rank has the same weights and a share of the environments."""

    start = staticmethod(start_state)

    def load(self, states: dict[int, Arrays]) -> None:
        ((self.seed, self.initial),) = states.items()
        self.number, self.settings, self.turns = (
            len(self.history) - 1,
            self.phase.agent_as(A2c),
            self.phase.env.turns,
        )
        own = {name: loss for name, loss in self.settings.losses.own.items() if loss.weight}
        self.own_losses = {name: (loss, loss.part.build()) for name, loss in own.items()}
        self.columns = [*LOG, *TERMS, *(f"{name}_loss" for name in own)]
        self.inputs = {name: torch.tensor(array) for name, array in group(self.initial, "inputs").items()}
        self.weights = {
            name: nn.Parameter(
                torch.tensor(self.initial[f"weights/{name}"]), name.split(".")[0] not in self.phase.freeze
            )
            for name in self.phase.parameter_shapes
        }
        self.registered = nn.ParameterList(self.weights.values())
        self.updates = self.phase.checkpoints[-1] // self.settings.steps_per_update
        self.rows: list[Any] = list(self.initial.get("log", ()))

    def on_fit_start(self) -> None:
        """Only now are the rank and the device known."""
        settings, count = self.settings, self.settings.environments // self.settings.ranks
        self.mine = slice(self.global_rank * count, (self.global_rank + 1) * count)
        names = [f"{self.number}/trials/{i}" for i in range(settings.environments)][self.mine]
        task = self.phase.env
        self.environments = task.batch(self.seed, names) or EnvBatch(task, self.seed, names)
        self.state, self.episode_starts = (
            np.zeros((count, settings.core_size), np.float32),
            np.ones(count, bool),
        )
        self.trial_totals = np.zeros((count, 2))  # reward and steps so far
        if saved := {name: array[self.mine] for name, array in group(self.initial, "each").items()}:
            self.state, self.episode_starts, self.trial_totals = (
                saved.pop(name).copy() for name in ("state", "episode_starts", "totals")
            )
            self.environments.restore(saved)
        self.inputs = {name: tensor.to(self.device) for name, tensor in self.inputs.items()}
        self.policy: Policy = (
            FastPolicy(self.phase, settings.rollout, count)
            if self.device.type == "cpu" and suits_kernels(self.phase)
            else DensePolicy(self.phase)
        )

    def on_train_end(self) -> None:
        self.initial = self.states().get(self.seed, self.initial)  # for a further `fit`

    def configure_optimizers(self) -> torch.optim.Optimizer:
        groups = [
            {
                "params": [weight for name, weight in self.weights.items() if name.startswith(network)],
                "factor": factor,
            }
            for network, factor in self.settings.rate_factors
        ]
        # Only the fused form gives the same bits on Intel and AMD.
        betas = self.settings.adam_beta1, self.settings.adam_beta2
        self.adam = torch.optim.Adam(groups, betas=betas, fused=True)
        for name in group(self.initial, "step"):
            weight = self.weights[name]
            self.adam.state[weight] = {
                key: torch.tensor(self.initial[f"{key}/{name}"], device=weight.device) for key in MOMENTS
            }
        return self.adam

    def training_step(self, *_: object) -> None:
        settings = self.settings
        self.policy.begin(folded(self.phase, self.weights, self.inputs), self.state)
        chances = stream(self.seed, f"{self.number}/actions/{len(self.rows)}").random(
            (settings.rollout, settings.environments)
        )
        rollout = collect(self.policy, self.environments, self.episode_starts, chances[:, self.mine])
        logits, values, states, mean_feature = self.policy.outputs()

        estimates = advantages(rollout, values.detach().cpu().numpy(), settings.discount, settings.gae_lambda)
        actions, in_arms, advantage = (
            torch.from_numpy(a).to(self.device) for a in (rollout.actions, rollout.in_arms, estimates)
        )
        terms = torch.stack(
            [
                losses.policy_loss(logits, actions, advantage),
                self._value_loss(rollout, values, advantage),
                losses.entropy(logits),
                losses.balance_loss(logits, in_arms, self.turns, self._over_ranks)
                if self.turns
                else values.new_zeros(()),
                *self._own_terms(rollout, logits, values, actions, advantage),
            ]
        )
        if terms.requires_grad:
            factors = terms.new_tensor(
                [1, settings.value_weight, -settings.entropy_weight, settings.balance_weight]
                + [loss.weight for loss, _ in self.own_losses.values()]
            )
            self._optimizer_step((terms * factors).sum())
        if settings.standardise:
            self._track_inputs(states.relu() if settings.core_relu else states, mean_feature)
        self.state, self.episode_starts = states[-1].cpu().numpy().copy(), rollout.ended[-1]
        self._log(rollout, terms.detach())
        self._save()

    def _value_loss(self, rollout: Rollout, values: Tensor, advantage: Tensor) -> Tensor:
        settings = self.settings
        if settings.detach_value_target:
            return losses.value_loss(values, advantage)
        gradient = squared_advantage_gradient(
            rollout, advantage.cpu().numpy(), settings.discount, settings.gae_lambda
        )
        return losses.squared_advantage_loss(values, advantage, torch.from_numpy(gradient).to(self.device))

    def _own_terms(
        self, rollout: Rollout, logits: Tensor, values: Tensor, actions: Tensor, advantage: Tensor
    ) -> Iterator[Tensor]:
        for name, (settings, loss) in self.own_losses.items():
            rewards, ended = (torch.from_numpy(a).to(self.device) for a in (rollout.rewards, rollout.ended))
            steps = losses.Steps(logits, values, actions, rewards.float(), advantage, ended)
            with blamed(settings.part.plugin.name):
                term = loss.terms(steps).mean()
                if not self.rows and not torch.allclose(term, loss.terms(steps).mean(), equal_nan=True):
                    raise InputError(
                        f"The loss `{name}` differs when asked again; it must not use random numbers."
                    )
            yield term

    def _optimizer_step(self, loss: Tensor) -> None:
        settings = self.settings
        self.adam.zero_grad()
        with settings.losses.blamed():
            self.manual_backward(loss)
        if settings.gradient_clip:
            nn.utils.clip_grad_norm_(self.registered, settings.gradient_clip)
        for network in self.adam.param_groups:
            network["lr"] = settings.learning_rate * self._pace() * network["factor"]
        self.optimizers().step()  # type: ignore[union-attr]

    def _pace(self) -> float:
        """1, falling to 0 as the phase ends. The input statistics, which also move the network, slow too."""
        return min(1, self.remaining() / self.settings.rate_decay) if self.settings.rate_decay else 1

    def _over_ranks(self, tensor: Tensor) -> Tensor:
        return self.trainer.strategy.reduce(tensor.clone(), reduce_op="mean")

    def _track_inputs(self, states: Tensor, mean_feature: Tensor) -> None:
        """The GRU's input is centred; its output, which varies little at first, is scaled too."""
        mean = self._over_ranks(states.mean((0, 1)))
        variance = self._over_ranks((states - mean).square_().mean((0, 1)))
        statistics = {
            "core": (self._over_ranks(mean_feature), None),
            "actor": (mean, variance),
            "critic": (mean, variance),
        }
        for name, moments in statistics.items():
            if name not in self.phase.freeze:
                track(self.inputs, name, self.settings.standardise, self._pace(), *moments)

    def _log(self, rollout: Rollout, terms: Tensor) -> None:
        """Score, reward, length and side are those of the trials that ended in this rollout."""
        totals = np.zeros(2)
        for rewards, ended in zip(rollout.rewards, rollout.ended, strict=True):
            self.trial_totals[:, 0] += rewards
            self.trial_totals[:, 1] += 1
            totals += self.trial_totals[ended].sum(0)
            self.trial_totals[ended] = 0
        counts = [rollout.ended.sum(), rollout.scores.sum(), *totals, (rollout.choices > 0).sum()]
        trials, *sums = self._over_ranks(torch.tensor(counts, device=self.device)).tolist()
        episodes = (self.rows[-1][0] if self.rows else 0) + round(trials * self.settings.ranks)
        means = [total / trials if trials else np.nan for total in sums]
        self.rows.append(
            [
                episodes,
                (len(self.rows) + 1) * self.settings.steps_per_update,
                *means,
                *self._over_ranks(terms).tolist(),
            ]
        )

    def _named(self, values: Any) -> dict[str, Any]:
        columns = zip(self.columns, values, strict=True)
        return {name: x for name, x in columns if self.turns or name not in ("right_share", "balance_loss")}

    def _save(self) -> None:
        steps = len(self.rows) * self.settings.steps_per_update
        self.log_rows({self.seed: self._named(self.rows[-1])})
        if steps in self.phase.checkpoints:
            self.checkpoints[self.seed, steps] = self.plain_weights(self.seed)
        if not self.remaining():
            columns = self._named(np.array(self.rows).T).items()
            log = {n: column.astype(np.int64 if n in LOG[:2] else np.float32) for n, column in columns}
            self.outcomes[self.seed] = Outcome(self._state(), log, self.updates, steps)

    def plain_weights(self, seed: int) -> Arrays:
        return {
            name: _array(weight) for name, weight in folded(self.phase, self.weights, self.inputs).items()
        }

    def _state(self) -> Arrays:
        own = self.environments.state() | {
            "state": self.state,
            "episode_starts": self.episode_starts,
            "totals": self.trial_totals,
        }
        shares: list[Any] = [own] * self.settings.ranks
        if self.settings.ranks > 1:
            distributed.all_gather_object(shares, own)
        state = {f"each/{name}": np.concatenate([share[name] for share in shares]) for name in own}
        for name, weight in self.weights.items():
            state[f"weights/{name}"] = _array(weight)
            state |= {
                f"{key}/{name}": _array(moment) for key, moment in self.adam.state.get(weight, {}).items()
            }
        return (
            state
            | {f"inputs/{name}": _array(tensor) for name, tensor in self.inputs.items()}
            | {"log": np.array(self.rows)}
        )

    def states(self) -> dict[int, Arrays]:
        return {self.seed: self._state()} if self.remaining() else {}

    def remaining(self) -> float:
        return 1 - len(self.rows) / self.updates


def _array(tensor: Tensor) -> Any:
    return tensor.detach().cpu().numpy().copy()
