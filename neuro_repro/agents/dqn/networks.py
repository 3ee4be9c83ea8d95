"""The three networks of a stack of runs, on the fast kernels, with their optimiser."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf

import numpy as np
import torch
from torch import Tensor

from neuro_repro.agents.dqn.experience import POSITION, STAGE, START, TEST_NEXT, UPDATES, Runs, Tables
from neuro_repro.agents.dqn.state import OPTIMISER, layouts
from neuro_repro.files import Arrays
from neuro_repro.kernels.adam import adam_steps
from neuro_repro.kernels.batch_encoder import Atlas, BatchEncoder
from neuro_repro.kernels.encoder import TableEncoder
from neuro_repro.kernels.head import Head
from neuro_repro.kernels.matrix import Array
from neuro_repro.kernels.plan import Plan
from neuro_repro.spec.dqn import Dqn
from neuro_repro.spec.phase import Phase


class StackedNetworks(ABC):
    """Works in place on the arrays of `stack`, which have one row for each run."""

    def __init__(self, phase: Phase, stack: Arrays) -> None:
        self._stack, self._layouts, self._agent = stack, layouts(phase), phase.agent_as(Dqn)
        self._optimisers = {
            name: tuple(stack[f"{name}.{part}"] for part in OPTIMISER) for name in self._layouts
        }
        self._encoder_learns = "encoder" not in phase.freeze
        self._encoder_step = (
            self._optimisers["encoder"],
            self._agent.learning_rate,
            self._agent.encoder_clip or inf,
        )
        self._heads = {
            name: Head(self._layouts[name], stack[f"{name}.weights"], learns=name not in phase.freeze)
            for name in ("value", "prediction")
        }
        self._latents: list[Tensor] = []

    @abstractmethod
    def value_table(self, runs: Runs, tables: Tables) -> Array:
        """[runs, states, actions], up to date wherever the runs' next step, test or target copy reads it."""

    @abstractmethod
    def _take(self, states: Array) -> Array:
        """The latent states. Also brings the value table up to date for the next states among them."""

    @abstractmethod
    def _train_encoder(self, gradients: dict[int, Array]) -> None: ...

    def encode(self, states: Array) -> list[Tensor]:
        """From state numbers [n, runs, batch], now and next in turn, to n tensors [runs, batch, units]."""
        self._latents = [
            torch.from_numpy(part).requires_grad_(self._encoder_learns) for part in self._take(states)
        ]
        return self._latents

    def values(self, latent: Tensor) -> Tensor:
        return self._heads["value"](latent)

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self._heads["prediction"](latent, action)

    def descend(self) -> None:
        """One Adam step for each network that has a gradient."""
        for name, head in self._heads.items():
            if head.weights.grad is not None:
                adam_steps(
                    self._stack[f"{name}.weights"],
                    head.weights.grad.numpy(),
                    self._optimisers[name],
                    self._agent.learning_rate,
                )
                head.weights.grad = None
        if gradients := {
            i: z.grad.contiguous().numpy() for i, z in enumerate(self._latents) if z.grad is not None
        }:
            self._train_encoder(gradients)

    def weights_of(self, run: int) -> Arrays:
        """As `DenseDqn` names them."""
        return {
            f"{network}.{name}": array
            for network, layout in self._layouts.items()
            for name, array in layout.unpack(self._stack[f"{network}.weights"][run]).items()
        }


class TableNetworks(StackedNetworks):
    """Encodes every state at every update, which is fastest when images differ in few pixels."""

    def __init__(self, phase: Phase, stack: Arrays, plans: Sequence[Plan]) -> None:
        super().__init__(phase, stack)
        self._encoder = TableEncoder(self._layouts["encoder"], plans, stack["encoder.weights"])

    def value_table(self, *_: object) -> Array:
        return self._heads["value"].evaluate(self._encoder.latents)

    def _take(self, states: Array) -> Array:
        self._states = states
        return self._encoder.take(states)

    def _train_encoder(self, gradients: dict[int, Array]) -> None:
        self._encoder.learn(self._states[list(gradients)], tuple(gradients.values()), *self._encoder_step)


class BatchNetworks(StackedNetworks):
    """Encodes only the states that are needed, for tasks that have thousands."""

    def __init__(self, phase: Phase, stack: Arrays, atlases: Sequence[Atlas]) -> None:
        super().__init__(phase, stack)
        most_images = max(4 * self._agent.batch_size, 256)
        self._encoder = BatchEncoder(
            self._layouts["encoder"], atlases[0], stack["encoder.weights"], most_images
        )
        self._table = np.zeros_like(stack["target_values"])
        self._runs = np.arange(len(self._table))[:, None]
        self._filled_at = np.full(len(self._table), -1)

    def value_table(self, runs: Runs, tables: Tables) -> Array:
        updates, position = runs.counters[:, UPDATES], runs.counters[:, [POSITION]]
        needs_all = (
            (runs.counters[:, STAGE] == TEST_NEXT)
            | (updates % self._agent.target_every == 0)
            | (self._filled_at < 0)
        )
        for run in np.flatnonzero(needs_all & (self._filled_at != updates)).tolist():
            self._fill(run)
            self._filled_at[run] = updates[run]
        near = np.hstack(
            [position, runs.counters[:, [START]], tables.successors[self._runs, position][:, 0]]
        ).astype(np.int32)
        self._table[self._runs, near] = self._heads["value"].evaluate(self._encoder.encode(near[None])[0])
        return self._table

    def _fill(self, run: int) -> None:
        head = Head(self._layouts["value"], self._stack["value.weights"][run : run + 1], learns=False)
        states = np.arange(self._table.shape[1], dtype=np.int32)
        for some in np.split(states, states[self._encoder.most_images :: self._encoder.most_images]):
            self._table[run, some] = head.evaluate(self._encoder.encode(some[None, None], run)[0])[0]

    def _take(self, states: Array) -> Array:
        latents = self._encoder.encode(states)
        for part in range(1, len(states), 2):
            self._table[self._runs, states[part]] = self._heads["value"].evaluate(latents[part])
        return latents

    def _train_encoder(self, gradients: dict[int, Array]) -> None:
        self._encoder.learn(gradients, *self._encoder_step)
