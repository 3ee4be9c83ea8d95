"""Double DQN (van Hasselt et al. 2016) with auxiliary losses, on a table of states."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import torch

from neuro_repro.agents.dqn import experience
from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.dense_stack import DenseNetworks
from neuro_repro.agents.dqn.experience import EPISODE, STEPS, TESTED, UPDATES, Rules, Runs, Samples, Tables
from neuro_repro.agents.dqn.networks import BatchNetworks, TableNetworks
from neuro_repro.agents.dqn.state import (
    layouts,
    mdp_with_remembered_states,
    start_state,
    state_from,
    weights_of,
)
from neuro_repro.agents.dqn.update import Update
from neuro_repro.agents.module import AgentModule, Outcome
from neuro_repro.agents.predictive import Batch, Transitions
from neuro_repro.files import Arrays
from neuro_repro.kernels.batch_encoder import make_atlas
from neuro_repro.kernels.plan import make_plan

# Lightning's cost for a step is about that of an update, so each of its steps makes many.
UPDATES_PER_STEP = 200


class TabularDqnModule(AgentModule):
    """Trains its seeds in lockstep: each takes one step in its maze, then all are updated together."""

    start, state_from = staticmethod(start_state), staticmethod(state_from)
    dense_on: torch.device | None = None

    def load(self, states: dict[int, Arrays]) -> None:
        self.agent = agent = self.phase.agent_as(Dqn)
        self._tables: dict[int, Tables] = {}
        self._prepared: dict[int, Any] = {}  # each seed's images, in the form that its encoder takes
        for seed in states:
            mdp = mdp_with_remembered_states(self.history, seed)
            self._tables[seed] = Tables(*(getattr(mdp, name) for name in Tables._fields))
        self.rules = Rules(
            epsilon=agent.epsilon,
            batch_size=agent.batch_size,
            time_limit=mdp.time_limit,
            test_episodes=agent.test_episodes,
            # Where there are endings, a policy that has not found one by then is going in circles.
            test_steps=min(mdp.time_limit, len(mdp.ends)) if mdp.ends.any() else mdp.time_limit,
            target_every=agent.target_every,
            goal_leads_to_start=agent.at_goal == "bootstrap_from_start",
            bootstraps_endings=agent.at_goal != "stop",
            adjacent=agent.sampling == "adjacent",
        )
        self.is_checkpoint = np.isin(np.arange(self.phase.length), self.phase.checkpoints)
        self._restack({seed: state for seed, state in states.items() if seed not in self.outcomes})

    def _restack(self, states: dict[int, Arrays]) -> None:
        self.seeds = list(states)
        vars(self).pop("networks", None)
        if not states:
            return
        self.stack = {
            # torch aligns its memory to cache lines.
            name: torch.stack([torch.tensor(state[name]) for state in states.values()]).numpy()
            for name in states[self.seeds[0]]
        }
        self.runs = Runs(*(self.stack[name] for name in Runs._fields))
        self.tables = Tables(*map(np.stack, zip(*(self._tables[seed] for seed in states), strict=True)))
        self.update = Update(self.agent)
        sets = 2 if self.rules.adjacent and "positive" in self.agent.losses.active else 1
        shape = len(states), self.rules.batch_size
        columns = *torch.zeros(2, sets, *shape, dtype=torch.int64), *torch.zeros(3, sets, *shape)
        self.samples = Samples(np.zeros((sets, 2, *shape), np.int32), *(column.numpy() for column in columns))
        self._sampled_tensors = list(zip(*columns, strict=True))  # the same memory, for each set

    @cached_property
    def networks(self) -> DenseNetworks | BatchNetworks | TableNetworks:
        """Made on first use, when the device is known."""
        has_few_states, layout = self.phase.env.has_few_states, layouts(self.phase)["encoder"]
        # A task with many states has the same images for all seeds.
        for seed in self.seeds if has_few_states else self.seeds[:1]:
            if seed not in self._prepared:
                images = mdp_with_remembered_states(self.history, seed).images
                prepare = make_plan if has_few_states else make_atlas
                prepared = images if self.dense_on else prepare(images, layout)
                self._prepared |= dict.fromkeys([seed] if has_few_states else self.seeds, prepared)
        each = [self._prepared[seed] for seed in self.seeds]
        if self.dense_on:
            return DenseNetworks(self.phase, self.stack, each, self.dense_on)
        return (TableNetworks if has_few_states else BatchNetworks)(self.phase, self.stack, each)

    def on_fit_start(self) -> None:
        if self.device.type != "cpu":
            self.use_dense_form(self.device)

    def use_dense_form(self, device: torch.device) -> None:
        states, self.dense_on, self._prepared = self.states(), device, {}
        self._restack(states)

    def training_step(self, *_: object) -> None:
        for _update in range(UPDATES_PER_STEP):
            if not self.act():
                break
            self.learn()
        self.optimizers().step()  # type: ignore[union-attr]
        logs = {seed: self._log_of(run) for run, seed in enumerate(self.seeds)}
        logs |= {seed: outcome.log for seed, outcome in self.outcomes.items()}
        self.log_rows({seed: {n: c[-1] for n, c in log.items() if len(c)} for seed, log in logs.items()})

    def act(self) -> bool:
        """Steps every run, saves what is due, and draws the batch. False once all runs have finished."""
        while self.seeds:
            self.values = values = self.networks.value_table(self.runs, self.tables)
            run = experience.advance(self.runs, self.tables, values, self.rules, self.is_checkpoint)
            if run < 0:
                experience.sample(self.runs, self.tables, values, self.rules, self.samples)
                return True
            self._save(run)
        return False

    def learn(self) -> None:
        networks, states = self.networks, self.samples.states
        latents = networks.encode(states.reshape(-1, *states.shape[2:]))
        experience.bootstrap(self.values, self.runs.target_values, self.agent.discount, self.samples)
        sets: Any = self._sampled_tensors
        if self.dense_on:
            sets = [[column.to(self.dense_on) for column in columns] for columns in sets]
        batch = Batch(*latents[:2], *sets[0], for_prediction=Transitions(*latents[-2:], *sets[-1]))
        self.update(batch, networks, self.runs.loss_sums)

    def _log_of(self, run: int) -> Arrays:
        runs, episodes = self.runs, self.runs.counters[run, EPISODE]
        log = {"episode": np.arange(episodes), "step": runs.steps[run, :episodes]}
        log |= dict(zip(TESTED, runs.tests[run, :episodes].T, strict=True))
        log["reward"] = log["reward"].astype(np.float32)  # as the task holds it, so that 0.1 reads 0.1
        names = [f"{name}_loss" for name in self.agent.losses.active]
        return log | dict(zip(names, runs.losses[run, :episodes].T, strict=True))

    def _save(self, run: int) -> None:
        seed = self.seeds[run]
        episodes, steps, updates = map(int, self.runs.counters[run, [EPISODE, STEPS, UPDATES]])
        self.checkpoints[seed, episodes - 1] = self.plain_weights(seed)
        if episodes == self.phase.length:
            states = self.states()
            # A copy, since a view would keep the whole stack alive.
            final, log = deepcopy((states.pop(seed), self._log_of(run)))
            self.outcomes[seed] = Outcome(final, log, updates, steps)
            self._restack(states)

    def plain_weights(self, seed: int) -> Arrays:
        return weights_of(layouts(self.phase), self.states()[seed])

    def states(self) -> dict[int, Arrays]:
        if "networks" in vars(self):
            self.networks.synchronise()
        return {seed: {n: a[run, ...] for n, a in self.stack.items()} for run, seed in enumerate(self.seeds)}

    def remaining(self) -> float:
        return len(self.seeds) - self.runs.counters[:, EPISODE].sum() / self.phase.length if self.seeds else 0
