"""Trains one batch of seeds through one phase, inside a worker."""

import gc
import itertools
import os
import time
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from neuro_repro.agents.base import Agent, Outcome
from neuro_repro.errors import InputError
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.training.store import Entry, Store
from neuro_repro.training.trainer import make_trainer, process_group
from neuro_repro.workers import report, workers

AGENTS = {"dqn": "neuro_repro.agents.dqn.module:DqnModule", "a2c": "neuro_repro.agents.a2c.module:A2cModule"}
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
            report((self.remaining - remaining) * self.weight)
            for seed, state in states.items():
                self.entries[seed].save(state)
        self.remaining, self.saved = remaining, time.monotonic() if due else self.saved


def fit(store: Store, history: History, seeds: list[int], weight: float = 1) -> None:
    """Reports `weight` of progress for each seed."""
    ranks = history[-1].agent.ranks
    if store.device == "cuda" and torch.cuda.device_count() < ranks:
        raise InputError(
            f"--device cuda: this needs {ranks} GPU(s), and torch {torch.__version__} "
            f"sees {torch.cuda.device_count()}. "
            "Install a CUDA build of torch, lower `agent.ranks`, or use --device cpu."
        )
    if ranks == 1:
        _fit(store, history, seeds, weight)
        return
    with workers(ranks) as pool, TemporaryDirectory() as folder:
        jobs = [(rank, Path(folder, "meeting"), store, history, seeds, weight) for rank in range(ranks)]
        pool.map(f"{__name__}:fit_as_rank", jobs, report)


def fit_as_rank(
    rank: int, meeting: Path, store: Store, history: History, seeds: list[int], weight: float
) -> None:
    with process_group(rank, history[-1].agent.ranks, meeting, store.device):
        _fit(store, history, seeds, weight, rank)


def _fit(store: Store, history: History, seeds: list[int], weight: float, rank: int = 0) -> None:
    module: type[Agent] = resolve_name(AGENTS[history[-1].agent.kind])
    entries, earlier = store.entries(history, seeds), store.entries(history[:-1], seeds)

    def first_state(seed: int) -> Arrays:
        if entries[seed].about():
            return entries[seed].state()
        return module.start(history, seed, earlier[seed].state() if len(history) > 1 else None)

    keeper = Keeper(history, entries, weight, writes=rank == 0)
    agent = module(history, {seed: first_state(seed) for seed in seeds}, keeper)
    make_trainer(store.device, history[-1].agent.ranks, keeper).fit(agent, itertools.count())
    del agent
    gc.collect()  # Agent and trainer refer to each other, and the next batch needs their memory.
