"""Double DQN (van Hasselt et al. 2016) with the auxiliary losses of Fang & Stachenfeld."""

from typing import Any

import numpy as np
import torch

from neuro_repro.agents.base import Agent, Journal, Outcome
from neuro_repro.agents.dqn.dense_stack import DenseNetworks
from neuro_repro.agents.dqn.experience import (
    EPISODE,
    STEPS,
    TESTED,
    UPDATES,
    Rules,
    Runs,
    Tables,
    advance,
    bootstrap,
    sample,
)
from neuro_repro.agents.dqn.losses import Batch, Transitions
from neuro_repro.agents.dqn.networks import BatchNetworks, TableNetworks
from neuro_repro.agents.dqn.state import layouts, start_state, task_with_remembered_states
from neuro_repro.agents.dqn.update import Update
from neuro_repro.files import Arrays
from neuro_repro.kernels.batch_encoder import make_atlas
from neuro_repro.kernels.plan import make_plan
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.phase import History

# Lightning's cost for a step is about that of an update, so each of its steps makes many.
UPDATES_PER_STEP = 200
# Tasks with tens of thousands of images, which must be the same for all seeds.
MANY_STATES = ("t_maze",)


class DqnModule(Agent):
    """Trains its seeds in lockstep: each takes one step in its maze, then all are updated together."""

    start = staticmethod(start_state)

    def __init__(self, history: History, states: dict[int, Arrays], journal: Journal) -> None:
        super().__init__(history, states, journal)
        self.history, self.phase, self.journal = history, history[-1], journal
        self.dense_on: torch.device | None = None
        self.agent = agent = self.phase.agent_as(Dqn)
        self.losses = agent.losses.active
        layout = layouts(self.phase)["encoder"]
        self.mazes: dict[int, tuple[Tables, Any]] = {}
        self.has_many_states, atlas = self.phase.env.kind in MANY_STATES, None
        for seed in states:
            task = task_with_remembered_states(history, seed)
            if self.has_many_states and not atlas:
                atlas = make_atlas(task.images, layout)
            tables = Tables(*(getattr(task, name) for name in Tables._fields))
            self.mazes[seed] = tables, atlas or make_plan(task.images, layout)
        self.rules = Rules(
            epsilon=agent.epsilon,
            batch_size=agent.batch_size,
            time_limit=self.phase.env.time_limit,
            test_episodes=agent.test_episodes,
            # Where there are endings, a policy that has not found one by then is going in circles.
            test_steps=min(task.time_limit, len(task.ends)) if task.ends.any() else task.time_limit,
            target_every=agent.target_every,
            goal_leads_to_start=agent.at_goal == "bootstrap_from_start",
            bootstraps_endings=agent.at_goal != "stop",
            adjacent=agent.sampling == "adjacent",
        )
        self.is_checkpoint = np.isin(np.arange(self.phase.length), self.phase.checkpoints)
        self._restack(states)

    def _restack(self, states: dict[int, Arrays]) -> None:
        self.seeds = list(states)
        if not states:
            return
        self.stack = {
            # torch aligns its memory to cache lines.
            name: torch.stack([torch.tensor(state[name]) for state in states.values()]).numpy()
            for name in states[self.seeds[0]]
        }
        self.runs = Runs(*(self.stack[name] for name in Runs._fields))
        tables, plans = zip(*(self.mazes[seed] for seed in states), strict=True)
        self.tables = Tables(*map(np.stack, zip(*tables, strict=True)))
        self.networks: DenseNetworks | BatchNetworks | TableNetworks
        if self.dense_on:
            images = [task_with_remembered_states(self.history, seed).images for seed in states]
            self.networks = DenseNetworks(self.phase, self.stack, images, self.dense_on)
        elif self.has_many_states:
            self.networks = BatchNetworks(self.phase, self.stack, plans)
        else:
            self.networks = TableNetworks(self.phase, self.stack, plans)
        self.update = Update(self.agent)

        sets = 2 if self.rules.adjacent and "positive" in self.losses else 1
        shape = len(states), self.rules.batch_size
        actions, numbers = torch.zeros(sets, 2, *shape, dtype=torch.int64), torch.zeros(sets, 3, *shape)
        self.drawn = np.zeros((sets, 2, *shape), np.int32), actions.numpy(), numbers.numpy()
        self.drawn_columns: list[Any] = [(*actions[i], *numbers[i]) for i in range(sets)]

    def on_fit_start(self) -> None:
        if self.device.type != "cpu":
            self.use_dense_form(self.device)

    def use_dense_form(self, device: torch.device) -> None:
        states, self.dense_on = self.states(), device
        self._restack(states)

    def configure_optimizers(self) -> None:
        """The networks hold their own Adam, whose bits do not depend on the CPU."""

    def training_step(self, *_: object) -> None:
        for _update in range(UPDATES_PER_STEP):
            if not self.act():
                break
            self.learn()

    def act(self) -> bool:
        """Steps every run, saves what is due, and draws the batch. False once all runs have finished."""
        while self.seeds:
            self.values = values = self.networks.value_table(self.runs, self.tables)
            run = advance(self.runs, self.tables, values, self.rules, self.is_checkpoint)
            if run < 0:
                sample(self.runs, self.tables, values, self.rules, *self.drawn)
                return True
            self._save(run)
        return False

    def learn(self) -> None:
        networks, states = self.networks, self.drawn[0]
        latents = networks.encode(states.reshape(-1, *states.shape[2:]))
        bootstrap(self.values, self.runs.target_values, self.agent.discount, states, self.drawn[2])
        columns: Any = self.drawn_columns
        if self.dense_on:
            columns = [[column.to(self.dense_on) for column in part] for part in columns]
        batch = Batch(*latents[:2], *columns[0], for_prediction=Transitions(*latents[-2:], *columns[-1]))
        self.update(batch, networks, self.runs.loss_sums)

    def _save(self, run: int) -> None:
        seed, runs = self.seeds[run], self.runs
        episodes, steps, updates = map(int, runs.counters[run, [EPISODE, STEPS, UPDATES]])
        self.journal.checkpoint(seed, episodes - 1, self.networks.weights_of(run))
        if episodes == self.phase.length:
            states = self.states()
            log = {"episode": np.arange(episodes), "step": runs.steps[run]}
            log |= dict(zip(TESTED, runs.tests[run].T, strict=True))
            log["reward"] = log["reward"].astype(np.float32)  # as the task holds it, so that 0.1 reads 0.1
            log |= {f"{name}_loss": runs.losses[run, :, index] for index, name in enumerate(self.losses)}
            self.journal.finish(seed, Outcome(states.pop(seed), log, updates, steps))
            self._restack(states)

    def states(self) -> dict[int, Arrays]:
        self.networks.synchronise()
        return {
            seed: {name: a[run, ...] for name, a in self.stack.items()} for run, seed in enumerate(self.seeds)
        }

    def remaining(self) -> float:
        return len(self.seeds) - self.runs.counters[:, EPISODE].sum() / self.phase.length if self.seeds else 0
