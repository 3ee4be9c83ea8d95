"""Advantage actor-critic (Mnih et al. 2016) with a recurrent core, on any task."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from neuro_repro.agents.a2c.agent import A2c, suits_kernels, suits_stacking
from neuro_repro.agents.a2c.dense import DensePolicy
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.objective import Objective
from neuro_repro.agents.a2c.parameters import start_state, state_from
from neuro_repro.agents.a2c.rollout import Policy, collect
from neuro_repro.agents.a2c.run import Run, copied
from neuro_repro.agents.a2c.stack import StackPolicy
from neuro_repro.agents.module import LOG, AgentModule, Outcome, log_columns
from neuro_repro.files import Arrays
from neuro_repro.tasks.batch import EnvBatch, Joined


class A2cModule(AgentModule):
    """Trains its seeds in lockstep. Under DDP each rank has the weights and a share of the environments."""

    start, state_from = staticmethod(start_state), staticmethod(state_from)

    def load(self, states: dict[int, Arrays]) -> None:
        self.settings, self.objective = self.phase.agent_as(A2c), Objective(self.phase, self._over_ranks)
        self.runs = {seed: Run(self.history, seed, state, self._over_ranks) for seed, state in states.items()}
        self.registered = nn.ParameterList(w for run in self.runs.values() for w in run.weights.values())
        self.updates = self.phase.checkpoints[-1] // self.settings.steps_per_update
        self._columns = [*LOG, "right_share", *self.objective.names]

    def on_fit_start(self) -> None:
        """Only now are the rank and the device known."""
        for run in self.runs.values():
            run.begin(self.global_rank, self.device)
        self.policy: Policy = DensePolicy(self.phase)
        if self.device.type == "cpu" and suits_kernels(self.phase):
            count = self.settings.environments // self.settings.ranks
            self.policy = FastPolicy(self.phase, self.settings.rollout, count)
        elif self.device.type == "cpu" and suits_stacking(self.phase):
            self.policy = StackPolicy(self.phase)

    def on_train_end(self) -> None:
        for seed, state in self.states().items():
            self.runs[seed].initial = state  # for a further `fit`

    def configure_optimizers(self) -> torch.optim.Optimizer:
        weights = [pair for run in self.runs.values() for pair in run.weights.items()]
        groups = [
            {"params": [weight for name, weight in weights if name.startswith(network)], "factor": factor}
            for network, factor in self.settings.rate_factors
        ]
        # Only the fused form gives the same bits on Intel and AMD.
        betas = self.settings.adam_beta1, self.settings.adam_beta2
        self.adam = torch.optim.Adam(groups, betas=betas, fused=True)
        for run in self.runs.values():
            self.adam.state.update(run.adam_state())
        return self.adam

    def training_step(self, *_: object) -> None:
        # Resumed runs may be at different points. Those behind catch up first, so all share one rate.
        done = min(len(run.rows) for run in self.runs.values())
        runs = [run for run in self.runs.values() if len(run.rows) == done]
        self.policy.begin([run.plain_weights() for run in runs], np.vstack([run.core_state for run in runs]))
        batches = [run.environments for run in runs]
        environments = Joined(batches) if isinstance(batches[0], EnvBatch) else batches[0]
        starts = np.hstack([run.episode_starts for run in runs])
        chances = np.hstack([run.chances() for run in runs])
        rollouts = collect(self.policy, environments, starts, chances).split(len(runs))
        results = list(zip(runs, rollouts, self.policy.outputs(), strict=True))
        terms = [self.objective.terms(*result) for result in results]
        # This scales both the learning rate and the update of the input statistics.
        decay = self.settings.rate_decay
        pace = min(1, (1 - done / self.updates) / decay) if decay else 1
        if terms[0].requires_grad:
            self._optimizer_step(runs, terms, pace)
        for (run, rollout, outputs), own in zip(results, terms, strict=True):
            run.advance(rollout, outputs, own.detach(), pace)
        self.log_rows(
            {run.seed: self._reported(zip(self._columns, run.rows[-1], strict=True)) for run in runs}
        )
        self._save(runs, (done + 1) * self.settings.steps_per_update)

    def _optimizer_step(self, runs: list[Run], terms: list[Tensor], pace: float) -> None:
        settings = self.settings
        self.adam.zero_grad()
        with settings.losses.blamed():
            self.manual_backward((torch.stack(terms) * terms[0].new_tensor(self.objective.weights)).sum())
        for run in runs if settings.gradient_clip else ():
            nn.utils.clip_grad_norm_(run.weights.values(), settings.gradient_clip or 0)
        for network in self.adam.param_groups:
            network["lr"] = settings.learning_rate * pace * network["factor"]
        self.optimizers().step()  # type: ignore[union-attr]

    def _over_ranks(self, tensor: Tensor) -> Tensor:
        if self.settings.ranks == 1:
            return tensor
        return self.trainer.strategy.reduce(tensor.clone(), reduce_op="mean")

    def _reported(self, columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        return {n: x for n, x in columns if self.phase.env.turns or n not in ("right_share", "balance_loss")}

    def _save(self, runs: list[Run], steps: int) -> None:
        for run in runs if steps in self.phase.checkpoints else ():
            self.checkpoints[run.seed, steps] = self.plain_weights(run.seed)
            if len(run.rows) == self.updates:
                log = self._reported(log_columns(self._columns, run.rows).items())
                self.outcomes[run.seed] = Outcome(run.state(self.adam), log, self.updates, steps)

    def plain_weights(self, seed: int) -> Arrays:
        return copied(self.runs[seed].plain_weights())

    def states(self) -> dict[int, Arrays]:
        unfinished = {seed: run for seed, run in self.runs.items() if len(run.rows) < self.updates}
        return {
            seed: run.state(self.adam) if hasattr(self, "policy") else run.initial
            for seed, run in unfinished.items()
        }

    def remaining(self) -> float:
        return sum(1 - len(run.rows) / self.updates for run in self.runs.values())
