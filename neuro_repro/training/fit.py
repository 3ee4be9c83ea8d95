"""Trains one batch of seeds through one phase, inside a worker."""

import gc
import itertools
import os
import time
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from pytorch_lightning import Callback, Trainer

from neuro_repro.agents.base import Agent, Outcome
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History, Phase
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.training.gpus import claimed_gpus
from neuro_repro.training.store import Entry, Store
from neuro_repro.training.trainer import Devices, make_trainer, process_group
from neuro_repro.workers import report, workers

AGENTS = {
    "dqn": "neuro_repro.agents.dqn.module:DqnModule",
    "dqn on gymnasium": "neuro_repro.agents.dqn.gym_module:GymDqnModule",
    "a2c": "neuro_repro.agents.a2c.module:A2cModule",
}
SAVE_SECONDS = float(os.environ.get("NEURO_REPRO_SAVE_SECONDS", 15))


class Keeper(Callback):
    """Puts what the agent makes in the store, reports progress, and stops Lightning at the end."""

    def __init__(self, history: History, entries: dict[int, Entry], weight: float, writes: bool) -> None:
        self.phase, self.entries, self.weight, self.writes = history[-1], entries, weight, writes
        self.remaining: float = len(entries)
        self.saved = time.monotonic()

    def checkpoint(self, seed: int, number: int, weights: Arrays) -> None:
        if self.writes:
            Checkpoint(weights, self.phase, seed).save(self.entries[seed].checkpoint(number))

    def finish(self, seed: int, outcome: Outcome) -> None:
        if self.writes:
            self.entries[seed].save(
                outcome.state, outcome.log, updates=outcome.updates, env_steps=outcome.env_steps
            )

    def on_train_batch_end(self, trainer: Trainer, agent: Any, *_: Any) -> None:
        remaining = agent.remaining()
        trainer.should_stop = not remaining
        # All ranks take part in `states`, so they must agree on when.
        due = trainer.strategy.broadcast(time.monotonic() - self.saved > SAVE_SECONDS)
        states = agent.states() if due else {}
        if self.writes:
            report(float((self.remaining - remaining) * self.weight))
            for seed, state in states.items():
                self.entries[seed].save(state)
        self.remaining, self.saved = remaining, time.monotonic() if due else self.saved


def agent_class(phase: Phase) -> type[Agent]:
    return resolve_name(AGENTS.get(f"{phase.agent.kind} on {phase.env.kind}", AGENTS[phase.agent.kind]))


def fit(store: Store, history: History, seeds: list[int], weight: float = 1) -> None:
    """Reports `weight` of progress for each seed."""
    ranks, entries = history[-1].agent.ranks, store.entries(history, seeds)
    # A cluster hands out a killed worker's batch again, though some of its seeds may have finished.
    if not (seeds := [seed for seed in seeds if not entries[seed].is_finished()]):
        return
    with claimed_gpus(store.folder, ranks) if store.device == "cuda" else nullcontext(ranks) as devices:
        if ranks == 1:
            _fit(store, history, seeds, weight, devices)
            return
        with workers(ranks) as pool, TemporaryDirectory() as folder:
            job = Path(folder, "meeting"), store, history, seeds, weight, devices
            pool.map(f"{__name__}:fit_as_rank", [(rank, *job) for rank in range(ranks)], report)


def fit_as_rank(
    rank: int,
    meeting: Path,
    store: Store,
    history: History,
    seeds: list[int],
    weight: float,
    devices: Devices,
) -> None:
    with process_group(rank, history[-1].agent.ranks, meeting, store.device):
        _fit(store, history, seeds, weight, devices, rank)


def _fit(
    store: Store, history: History, seeds: list[int], weight: float, devices: Devices, rank: int = 0
) -> None:
    module = agent_class(history[-1])
    entries, earlier = store.entries(history, seeds), store.entries(history[:-1], seeds)

    def first_state(seed: int) -> Arrays:
        entries[seed].discard_if_damaged()
        if entries[seed].about():
            return entries[seed].state()
        return module.start(history, seed, earlier[seed].state() if len(history) > 1 else None)

    keeper = Keeper(history, entries, weight, writes=rank == 0)
    agent = module(history, {seed: first_state(seed) for seed in seeds}, keeper)
    make_trainer(store.device, devices, keeper).fit(agent, itertools.count())
    del agent
    gc.collect()  # Agent and trainer refer to each other, and the next batch needs their memory.
