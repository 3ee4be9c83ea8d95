"""The networks of a stack of runs, on the fast kernels, with their optimiser."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf

import torch
from torch import Tensor

from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.experience import Runs, Tables
from neuro_repro.agents.dqn.state import OPTIMISER, layouts
from neuro_repro.agents.dqn.value_table import ValueTable
from neuro_repro.files import Array, Arrays
from neuro_repro.kernels.adam import adam_steps
from neuro_repro.kernels.batch_encoder import Atlas, BatchEncoder, FrameEncoder
from neuro_repro.kernels.encoder import TableEncoder
from neuro_repro.kernels.head import Head
from neuro_repro.kernels.plan import Plan
from neuro_repro.spec.phase import Phase


class StackedNetworks(ABC):
    """Works in place on the arrays of `stack`, which have one row for each run."""

    def __init__(self, phase: Phase, stack: Arrays) -> None:
        self._stack, self._layouts, self._agent = stack, layouts(phase), phase.agent_as(Dqn)
        self._optimisers = {
            name: tuple(stack[f"{name}.{part}"] for part in OPTIMISER) for name in self._layouts
        }
        self._encoder_learns = "encoder" not in phase.freeze
        self._rate, clip = self._agent.learning_rate, self._agent.encoder_clip or inf
        self._encoder_step = self._optimisers["encoder"], self._rate, clip
        self._heads = {
            name: Head(
                self._layouts[name],
                stack[f"{name}.weights"],
                learns=name not in phase.freeze,
                codes=0 if name == "value" else phase.env.actions,
            )
            for name in self._layouts
            if name != "encoder"
        }
        self._latents: list[Tensor] = []

    @abstractmethod
    def _take(self, states: Array) -> Array:
        """The latent states. A value table must then be up to date for the next states among them."""

    @abstractmethod
    def _train_encoder(self, gradients: dict[int, Array]) -> None: ...

    def encode(self, states: Array) -> list[Tensor]:
        """From state numbers [n, runs, batch], now and next in turn, to n tensors [runs, batch, units]."""
        self._latents = [torch.from_numpy(z).requires_grad_(self._encoder_learns) for z in self._take(states)]
        return self._latents

    def values(self, latent: Tensor) -> Tensor:
        return self._heads["value"](latent)

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self.head("prediction", latent, action)

    def head(self, name: str, latent: Tensor, action: Tensor) -> Tensor:
        return self._heads[name](latent, action)

    def optimizer_step(self) -> None:
        """One Adam step for each network that has a gradient."""
        for name, head in self._heads.items():
            if head.weights.grad is not None:
                weights, gradient = self._stack[f"{name}.weights"], head.weights.grad.numpy()
                adam_steps(weights, gradient, self._optimisers[name], self._rate)
                head.weights.grad = None
        gradients = {
            i: z.grad.contiguous().numpy() for i, z in enumerate(self._latents) if z.grad is not None
        }
        if gradients:
            self._train_encoder(gradients)

    def synchronise(self) -> None:  # noqa: B027
        """The stack's arrays are always up to date."""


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


class _OnDemand(StackedNetworks):
    _encoder: BatchEncoder

    def evaluate(self, images: Array, first: int = 0) -> Array:
        """From image numbers [runs, n], of the runs from `first` on, to values [runs, n, actions]."""
        return self._heads["value"].evaluate(self._encoder.encode(images[None], first)[0], first)

    def _take(self, states: Array) -> Array:
        return self._encoder.encode(states)

    def _train_encoder(self, gradients: dict[int, Array]) -> None:
        self._encoder.learn(gradients, *self._encoder_step)


class BatchNetworks(_OnDemand):
    """Encodes only the states that are needed, for tasks that have thousands."""

    def __init__(self, phase: Phase, stack: Arrays, atlases: Sequence[Atlas]) -> None:
        super().__init__(phase, stack)
        most_images = max(4 * self._agent.batch_size, 768)
        layout, weights = self._layouts["encoder"], stack["encoder.weights"]
        self._encoder = BatchEncoder(layout, atlases[0], weights, most_images)
        self._table = ValueTable(stack, self.evaluate, most_images, self._agent.target_every)

    def value_table(self, runs: Runs, tables: Tables) -> Array:
        return self._table.refreshed(runs, tables)

    def _take(self, states: Array) -> Array:
        latents = super()._take(states)
        for part in range(1, len(states), 2):
            self._table.put(states[part], self._heads["value"].evaluate(latents[part]))
        return latents


class FrameNetworks(_OnDemand):
    """Encodes the images that it was last shown, for Gymnasium's tasks."""

    def __init__(self, phase: Phase, stack: Arrays) -> None:
        super().__init__(phase, stack)
        layout, weights = self._layouts["encoder"], stack["encoder.weights"]
        encoder = FrameEncoder(layout, phase.image, weights, 2 * self._agent.batch_size)
        self._encoder, self.show = encoder, encoder.show
