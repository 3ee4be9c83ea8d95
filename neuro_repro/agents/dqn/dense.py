"""One trained DQN as a plain torch module: for recording, for users, and as the fast path's twin."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from neuro_repro.agents.dense import load_weights, sequential
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.phase import Phase

IMAGES_AT_ONCE = 128


class DenseDqn(nn.Module):
    encoder: nn.Sequential
    value: nn.Sequential

    def __init__(self, phase: Phase, weights: Arrays | None = None) -> None:
        super().__init__()
        for name, layers in phase.networks.items():
            self.add_module(name, sequential(layers))
        self.actions, self._aliases = phase.env.actions, phase.agent.aliases
        if weights:
            load_weights(self, weights)

    def forward(self, images: Tensor) -> Tensor:
        """From images [batch, channels, rows, columns] to the value of each action."""
        return self.values(self.encoder(images))

    def values(self, latent: Tensor) -> Tensor:
        return self.value(latent.relu())

    def with_action(self, latent: Tensor, action: Tensor) -> Tensor:
        return torch.cat([latent.relu(), one_hot(action, self.actions)], dim=-1)

    def head(self, name: str, latent: Tensor, action: Tensor) -> Tensor:
        """The output of the prediction network, or of a plug-in's loss."""
        return self.get_submodule(name)(self.with_action(latent, action))

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self.head("prediction", latent, action)

    @torch.no_grad()
    def activity(self, layer: str, images: Array, actions: Tensor | None = None) -> Array:
        """A layer's response [images, units] to images [images, channels, rows, columns].

        Without `actions`, the response of a network that takes one is the mean over all actions.
        """
        name = self._aliases.get(layer, layer)
        network = name.partition(".")[0]
        if network not in ("encoder", "value") and actions is None:
            each = [self.activity(layer, images, torch.full((len(images),), a)) for a in range(self.actions)]
            return np.mean(each, axis=0)
        outputs: list[Tensor] = []
        module = self.get_submodule(name)
        with module.register_forward_hook(lambda _, __, output: outputs.append(output.flatten(1))):
            for first in range(0, len(images), IMAGES_AT_ONCE):
                part = slice(first, first + IMAGES_AT_ONCE)
                latent = self.encoder(torch.from_numpy(images[part]))
                if network == "value":
                    self.values(latent)
                elif network != "encoder" and actions is not None:
                    self.head(network, latent, actions[part])
                    if layer == "prediction":
                        outputs[-1] += latent
        return torch.cat(outputs).numpy()
