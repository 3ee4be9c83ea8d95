"""The three networks of a stack of runs, on the fast kernels, with their optimiser."""

from collections.abc import Sequence

import torch
from torch import Tensor

from neuro_repro.agents.dqn.state import OPTIMISER, layouts
from neuro_repro.files import Arrays
from neuro_repro.kernels.adam import adam_steps
from neuro_repro.kernels.encoder import TableEncoder
from neuro_repro.kernels.head import Head
from neuro_repro.kernels.matrix import Array
from neuro_repro.kernels.plan import Plan
from neuro_repro.spec.phase import Phase


class StackedNetworks:
    """Works in place on the arrays of `stack`, which have one row for each run."""

    def __init__(self, phase: Phase, stack: Arrays, plans: Sequence[Plan]) -> None:
        self._stack, self._layouts, self._rate = stack, layouts(phase), phase.agent.learning_rate
        self._optimisers = {
            name: tuple(stack[f"{name}.{part}"] for part in OPTIMISER) for name in self._layouts
        }
        self._encoder = TableEncoder(self._layouts["encoder"], plans, stack["encoder.weights"])
        self._encoder_learns = "encoder" not in phase.freeze
        self._heads = {
            name: Head(self._layouts[name], stack[f"{name}.weights"], learns=name not in phase.freeze)
            for name in ("value", "prediction")
        }

    def encode(self, images: Array) -> list[Tensor]:
        """From state numbers [n, runs, batch] to n latent states [runs, batch, units]."""
        latents = [
            torch.from_numpy(part).requires_grad_(self._encoder_learns) for part in self._encoder.take(images)
        ]
        self._encoded = images, latents
        return latents

    def values(self, latent: Tensor) -> Tensor:
        return self._heads["value"](latent)

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self._heads["prediction"](latent, action)

    def value_table(self) -> Array:
        """[runs, states, actions]"""
        return self._heads["value"].evaluate(self._encoder.latents)

    def descend(self) -> None:
        """One Adam step for each network that has a gradient."""
        for name, head in self._heads.items():
            if head.weights.grad is not None:
                adam_steps(
                    self._stack[f"{name}.weights"],
                    head.weights.grad.numpy(),
                    self._optimisers[name],
                    self._rate,
                )
                head.weights.grad = None
        images, latents = self._encoded
        if gradients := {i: z.grad.contiguous().numpy() for i, z in enumerate(latents) if z.grad is not None}:
            self._encoder.learn(
                images[list(gradients)], tuple(gradients.values()), self._optimisers["encoder"], self._rate
            )

    def weights_of(self, run: int) -> Arrays:
        """As `DenseDqn` names them."""
        return {
            f"{network}.{name}": array
            for network, layout in self._layouts.items()
            for name, array in layout.unpack(self._stack[f"{network}.weights"][run]).items()
        }
