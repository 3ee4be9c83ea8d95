"""A stack of runs on the plain torch module, for GPUs."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.experience import Runs, Tables
from neuro_repro.agents.dqn.state import OPTIMISER, layouts
from neuro_repro.agents.dqn.value_table import ValueTable
from neuro_repro.files import Array, Arrays
from neuro_repro.kernels.adam import BETA1, BETA2, EPSILON
from neuro_repro.spec.phase import Phase

IMAGES_AT_ONCE = 512


class Link(NamedTuple):
    """A parameter in the module's shape, and its places in the flat rows."""

    parameter: Tensor
    weights: Tensor
    gradient: Tensor


class DenseStack:
    """Has the interface of `FrameNetworks`, and keeps each network as flat rows, as the kernels do."""

    def __init__(self, phase: Phase, stack: Arrays, device: torch.device) -> None:
        self._stack, self._agent, self.device = stack, phase.agent_as(Dqn), device
        self._module, self._layouts = DenseDqn(phase), layouts(phase)
        parts = "weights", *OPTIMISER
        self._rows = {
            name: {part: torch.from_numpy(stack[f"{name}.{part}"]).to(device) for part in parts}
            for name in self._layouts
        }
        self._gradients = {name: torch.zeros_like(rows["weights"]) for name, rows in self._rows.items()}
        self._links: dict[str, list[Link]] = {name: [] for name in self._layouts}
        self._parameters: dict[str, dict[str, Tensor]] = {name: {} for name in self._layouts}
        for name, layout in self._layouts.items():
            gradients = layout.views(self._gradients[name])
            for key, weights in layout.views(self._rows[name]["weights"]).items():
                shape = len(weights), *layout.shapes[key]
                parameter = nn.Parameter(weights.contiguous().view(shape).clone(), name not in phase.freeze)
                self._parameters[name][key] = parameter
                self._links[name].append(Link(parameter, weights, gradients[key]))

    def apply(self, network: str, x: Tensor, first: int = 0) -> Tensor:
        """To x [runs, batch, ...], which holds all runs or only run `first`."""
        module, parameters = self._module.get_submodule(network), self._parameters[network]
        chosen = {name: weight[first : first + len(x)] for name, weight in parameters.items()}
        return torch.vmap(partial(functional_call, module))(chosen, x)

    def show(self, images: Array) -> None:
        """Images [n, channels, rows, columns] take the numbers from 0. An axis of runs may come first."""
        tensor = torch.from_numpy(images).to(self.device)
        self._images = tensor.expand(len(self._stack["encoder.weights"]), *tensor.shape[-4:])

    def _encode(self, images: Array, first: int = 0) -> Tensor:
        runs = torch.arange(first, first + len(images), device=self.device)[:, None]
        return self.apply("encoder", self._images[runs, torch.from_numpy(images).to(runs)], first)

    @torch.no_grad()
    def evaluate(self, images: Array, first: int = 0) -> Array:
        return self.apply("value", self._encode(images, first).relu(), first).cpu().numpy()

    def encode(self, images: Array) -> list[Tensor]:
        return list(self._encode(np.hstack(list(images))).chunk(len(images), 1))

    def values(self, latent: Tensor) -> Tensor:
        return self.apply("value", latent.relu())

    def head(self, name: str, latent: Tensor, action: Tensor) -> Tensor:
        return self.apply(name, self._module.with_action(latent, action))

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self.head("prediction", latent, action)

    @torch.no_grad()
    def optimizer_step(self) -> None:
        """One Adam step for each network that has a gradient."""
        for name, links in self._links.items():
            if links[0].parameter.grad is None:
                continue
            (weights, *optimiser), gradient = self._rows[name].values(), self._gradients[name]
            for link in links:
                link.gradient.copy_(link.parameter.grad.reshape_as(link.gradient))  # type: ignore[union-attr]
            if name == "encoder" and (limit := self._agent.encoder_clip):
                length = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
                gradient *= (limit / (length + 1e-6)).clamp(max=1)
            adam_on_device(weights, gradient, optimiser, self._agent.learning_rate)
            for link in links:
                link.parameter.grad = None
                link.parameter.view_as(link.weights).copy_(link.weights)

    def synchronise(self) -> None:
        """Brings the stack's arrays up to date. On the CPU they are the same memory."""
        for name, parts in self._rows.items():
            for part, tensor in parts.items():
                self._stack[f"{name}.{part}"][...] = tensor.cpu().numpy()


def adam_on_device(weights: Tensor, gradient: Tensor, optimiser: Sequence[Tensor], rate: float) -> None:
    """torch's own Adam has one count of steps for a tensor, and each run needs its own."""
    means, squares, steps = optimiser
    steps += 1
    means.lerp_(gradient, 1 - BETA1)
    squares.lerp_(gradient.square(), 1 - BETA2)
    first, second = ((1 - beta ** steps[:, None].double()).float() for beta in (BETA1, BETA2))
    weights -= rate * means / first / ((squares / second).sqrt() + EPSILON)


class DenseNetworks(DenseStack):
    """For tabular tasks."""

    def __init__(self, phase: Phase, stack: Arrays, images: Sequence[Array], device: torch.device) -> None:
        super().__init__(phase, stack, device)
        shared = all(own is images[0] for own in images)
        self.show(np.stack(images[:1] if shared else images)[:, :, None])
        self._table = ValueTable(stack, self.evaluate, IMAGES_AT_ONCE, self._agent.target_every)

    def value_table(self, runs: Runs, tables: Tables) -> Array:
        return self._table.refreshed(runs, tables)

    def encode(self, states: Array) -> list[Tensor]:
        latents = super().encode(states)
        with torch.no_grad():
            for part in range(1, len(states), 2):
                self._table.put(states[part], self.values(latents[part]).cpu().numpy())
        return latents
