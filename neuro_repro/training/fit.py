"""Trains one batch of seeds through one phase, inside a worker."""

import gc
import itertools
import logging
import time
import warnings
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from neuro_repro.agents.base import Agent, Outcome
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History
from neuro_repro.training.checkpoint import Checkpoint
from neuro_repro.training.store import Entry
from neuro_repro.workers import report

AGENTS = {"dqn": "neuro_repro.agents.dqn.module:DqnModule"}
SAVE_SECONDS = 15


class Keeper(Callback):
    """Puts what the agent makes in the store, reports progress, and stops Lightning at the end."""

    def __init__(self, history: History, entries: dict[int, Entry], weight: float) -> None:
        self.phase, self.entries, self.weight = history[-1], entries, weight
        self.remaining: float = len(entries)
        self.saved = time.monotonic()

    def checkpoint(self, seed: int, number: int, weights: Arrays) -> None:
        Checkpoint(weights, self.phase, seed).save(self.entries[seed].checkpoint(number))

    def finish(self, seed: int, outcome: Outcome) -> None:
        self.entries[seed].save(
            outcome.state, outcome.log, updates=outcome.updates, env_steps=outcome.env_steps
        )

    def on_train_batch_end(self, trainer: Trainer, agent: Any, *_: Any) -> None:
        remaining = agent.remaining()
        report((self.remaining - remaining) * self.weight)
        self.remaining = remaining
        trainer.should_stop = not remaining
        if time.monotonic() - self.saved > SAVE_SECONDS:
            for seed, state in agent.states().items():
                self.entries[seed].save(state)
            self.saved = time.monotonic()


def fit(store: Path, history: History, seeds: list[int], weight: float = 1) -> None:
    """Reports `weight` of progress for each seed."""
    torch.backends.nnpack.set_flags(False)  # Its bits depend on the CPU's caches.
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="pytorch_lightning")

    module: type[Agent] = resolve_name(AGENTS[history[-1].agent.kind])
    entries = Entry.of_seeds(store, history, seeds)
    earlier = Entry.of_seeds(store, history[:-1], seeds)
    keeper = Keeper(history, entries, weight)
    states = (
        (
            seed,
            entry.state()
            if entry.about()
            else module.start(history, seed, earlier[seed].state() if history[1:] else None),
        )
        for seed, entry in entries.items()
    )
    agent = module(history, dict(states), keeper)
    trainer = Trainer(accelerator="cpu", devices=1, max_epochs=1, barebones=True, callbacks=[keeper])
    trainer.fit(agent, itertools.count())
    del agent, trainer
    gc.collect()  # They refer to each other, and the next batch needs their memory.
