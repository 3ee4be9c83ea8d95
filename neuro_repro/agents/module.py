"""The LightningModule that every agent's builds on."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningModule

from neuro_repro.errors import InputError
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import History, Phase

# What every agent logs.
LOG = ("episode", "step", "score", "reward", "length")


def log_columns(names: Sequence[str], rows: Any) -> Arrays:
    columns = zip(names, np.asarray(rows).T, strict=True)
    return {name: column.astype(np.int64 if name in LOG[:2] else np.float32) for name, column in columns}


class Outcome(NamedTuple):
    """A finished phase of one run."""

    state: Arrays  # all that the next phase starts from
    log: Arrays  # the columns `LOG`, and whatever else the agent reports
    updates: int
    env_steps: int


class AgentModule(LightningModule, ABC):
    """Trains some seeds through one phase, and then stops the trainer.

    A seed's bits must not depend on the other seeds. `training_step` fills `checkpoints` and `outcomes`.
    """

    def __init__(self, history: History, states: dict[int, Arrays]) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.history, self.phase = history, history[-1]
        self.checkpoints: dict[tuple[int, int], Arrays] = {}  # by seed, and a number of `phase.checkpoints`
        self.outcomes: dict[int, Outcome] = {}
        self.metrics: dict[str, float] = {}
        self._latest: dict[int, dict[str, float]] = {}
        self.load(states)

    @staticmethod
    @abstractmethod
    def start(history: History, seed: int, previous: Arrays | None) -> Arrays:
        """A run's state at the start of the phase, from that at the end of the phase before."""

    @abstractmethod
    def load(self, states: dict[int, Arrays]) -> None:
        """Takes up each seed's state, from `start` or from `states`."""

    @abstractmethod
    def states(self) -> dict[int, Arrays]:
        """Of each unfinished seed, all that it takes to go on to the same bits."""

    @abstractmethod
    def plain_weights(self, seed: int) -> Arrays:
        """A copy of an unfinished seed's, named and shaped as in `phase.parameter_shapes`."""

    @abstractmethod
    def remaining(self) -> float:
        """The share of the phase that each seed has left, summed over seeds."""

    @staticmethod
    def state_from(phase: Phase, weights: Arrays) -> Arrays:
        """For `start_from`: what `start` takes as `previous`, from some networks' weights in a checkpoint."""
        raise InputError(
            f"The {phase.agent.kind} agent's module has no `state_from`, which `start_from` needs."
        )

    @classmethod
    def untrained_weights(cls, phase: Phase, seed: int) -> Arrays:
        """At the start of a run that begins with `phase`."""
        return cls((phase,), {seed: cls.start((phase,), seed, None)}).plain_weights(seed)

    def log_rows(self, rows: Mapping[int, Mapping[str, float]]) -> None:
        """Takes some seeds' newest rows of the log. Lightning gets each column's mean over all seeds."""
        for seed, row in rows.items():
            self._latest.setdefault(seed, {}).update((name, x) for name, x in row.items() if np.isfinite(x))
        for name in dict.fromkeys(name for row in self._latest.values() for name in row):
            values = [row[name] for row in self._latest.values() if name in row]
            self.metrics[name] = float(sum(values) / len(values))
            if not self.trainer.barebones:
                self.log(name, self.metrics[name], prog_bar=name == "score", batch_size=1)

    def train_dataloader(self) -> Iterator[int]:
        """Agents gather their own data."""
        return itertools.count()

    def configure_optimizers(self) -> Any:
        """By default the module has its own, and steps Lightning's stand-in only to count `global_step`."""

    def setup(self, stage: str) -> None:
        if self.trainer.world_size != (needed := self.phase.processes):
            raise InputError(f"This agent trains in {needed} process(es). Give the Trainer devices={needed}.")

    def on_train_batch_start(self, *_: Any) -> int | None:
        self.on_train_batch_end()
        return None if self.remaining() else -1

    def on_train_batch_end(self, *_: Any) -> None:
        self.trainer.should_stop |= not self.remaining()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """As tensors, which Lightning loads without running code."""
        runs = self.states(), self.checkpoints, self.outcomes
        checkpoint["runs"] = _converted(runs, np.ndarray, torch.tensor)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        states, self.checkpoints, outcomes = _converted(checkpoint["runs"], torch.Tensor, torch.Tensor.numpy)
        self.outcomes = {seed: Outcome(*outcome) for seed, outcome in outcomes.items()}
        self.load(states or {seed: outcome.state for seed, outcome in self.outcomes.items()})


class OneSeedModule(AgentModule):
    """For an agent whose seeds do not train as a batch. Its `state` holds all that changes."""

    def load(self, states: dict[int, Arrays]) -> None:
        ((self.seed, state),) = states.items()
        self.state = {name: array.copy() for name, array in state.items()}

    def plain_weights(self, seed: int) -> Arrays:
        return {name: self.state[name].copy() for name in self.phase.parameter_shapes}

    def states(self) -> dict[int, Arrays]:
        return {self.seed: self.state} if self.remaining() else {}


def _converted(tree: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _converted(branch, kind, convert) for key, branch in tree.items()}
    if isinstance(tree, tuple):
        return tuple(_converted(branch, kind, convert) for branch in tree)
    return convert(tree) if isinstance(tree, kind) else tree
