"""Trains one batch of seeds through one phase, inside a worker."""

import gc
import os
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pytorch_lightning import Callback, Trainer

from neuro_repro.agents.start import first_state, module_of
from neuro_repro.files import Arrays
from neuro_repro.spec.checkpoint import Checkpoint
from neuro_repro.spec.phase import History
from neuro_repro.training.gpus import claimed_gpus
from neuro_repro.training.store import Store
from neuro_repro.training.trainer import Devices, make_trainer, process_group
from neuro_repro.workers import report, workers

SAVE_SECONDS = float(os.environ.get("NEURO_REPRO_SAVE_SECONDS", 15))
gc.freeze()  # The libraries' million lasting objects need not be searched for garbage after each batch.


@dataclass(frozen=True)
class Job:
    store: Store
    history: History
    seeds: list[int]
    label: str = ""
    seconds: float = 1  # expected for each seed; progress is reported in these
    logs: tuple[str, Path] | None = None  # the kind of logger, and its folder


class Keeper(Callback):
    """Moves what the module makes into the store, and reports its progress."""

    def __init__(self, job: Job) -> None:
        self.job, self.entries = job, job.store.entries(job.history, job.seeds)
        self.remaining, self.saved = float(len(job.seeds)), time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        # All ranks take part in `states`, so they must agree on when.
        due = trainer.strategy.broadcast(time.monotonic() - self.saved > SAVE_SECONDS)
        remaining, states = float(module.remaining()), module.states() if due else {}
        if trainer.is_global_zero:
            for (seed, number), weights in module.checkpoints.items():
                Checkpoint(weights, module.phase, seed).save(self.entries[seed].checkpoint(number))
            for seed, (state, log, updates, env_steps) in module.outcomes.items():
                self.entries[seed].save(state, log, updates=updates, env_steps=env_steps)
            for seed, state in states.items():
                self.entries[seed].save(state)
            done = (self.remaining - remaining) * self.job.seconds
            report((self.job.label, done, module.metrics.get("score")))
        module.checkpoints, module.outcomes = {}, {}
        self.remaining, self.saved = remaining, time.monotonic() if due else self.saved


def fit(job: Job) -> None:
    store, ranks = job.store, job.history[-1].processes
    # A cluster hands out a killed worker's batch again, though some of its seeds may have finished.
    entries = store.entries(job.history, job.seeds)
    job = replace(job, seeds=[seed for seed, entry in entries.items() if not entry.is_finished()])
    if not job.seeds:
        return
    with claimed_gpus(store.folder, ranks) if store.device == "cuda" else nullcontext(ranks) as devices:
        if ranks == 1:
            _fit(job, devices)
            return
        with workers(ranks) as pool, TemporaryDirectory() as folder:
            pool.map(
                fit_as_rank, [(rank, Path(folder, "meeting"), job, devices) for rank in range(ranks)], report
            )


def fit_as_rank(rank: int, meeting: Path, job: Job, devices: Devices) -> None:
    with process_group(rank, job.history[-1].processes, meeting, job.store.device):
        _fit(job, devices)


def _fit(job: Job, devices: Devices) -> None:
    history, phase, keeper = job.history, job.history[-1], Keeper(job)

    def state_of(seed: int) -> Arrays:
        keeper.entries[seed].discard_if_damaged()
        if keeper.entries[seed].about():
            return keeper.entries[seed].state()
        previous = job.store.entries(history[:-1], [seed])[seed].state() if len(history) > 1 else None
        return first_state(history, seed, previous)

    with phase.agent.blamed():
        module = module_of(phase)(history, {seed: state_of(seed) for seed in job.seeds})
        make_trainer(job.store.device, devices, keeper, logs=job.logs).fit(module)
    del module
    gc.collect()  # Module and trainer refer to each other, and the next batch needs their memory.
