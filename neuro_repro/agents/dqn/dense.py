"""One trained DQN as a plain torch module: for recording, for users, and as the fast path's twin."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from neuro_repro.agents.dense import sequential
from neuro_repro.files import Arrays
from neuro_repro.kernels.matrix import Array
from neuro_repro.spec.phase import Phase

IMAGES_AT_ONCE = 128


class DenseDqn(nn.Module):
    def __init__(self, phase: Phase, weights: Arrays) -> None:
        super().__init__()
        self.encoder = sequential(phase.networks["encoder"])
        self.value = sequential(phase.networks["value"])
        self.prediction = sequential(phase.networks["prediction"])
        self.actions = phase.networks["value"][-1].outputs
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, assign=True)

    def forward(self, images: Tensor) -> Tensor:
        """From images [batch, 1, rows, columns] to the value of each action."""
        return self.values(self.encoder(images))

    def values(self, latent: Tensor) -> Tensor:
        return self.value(latent.relu())

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        return latent + self.prediction(torch.cat([latent.relu(), one_hot(action, self.actions)], dim=1))

    @torch.no_grad()
    def activity(self, layer: str, images: Array, actions: Tensor | None = None) -> Array:
        """A layer's response [images, units] to images [images, rows, columns].

        Without `actions`, the prediction network's is the mean over all actions.
        """
        if layer.startswith("prediction") and actions is None:
            each = [self.activity(layer, images, torch.full((len(images),), a)) for a in range(self.actions)]
            return np.mean(each, axis=0)
        outputs: list[Tensor] = []
        module = self.get_submodule(
            {"latent": "encoder.output", "prediction": "prediction.output"}.get(layer, layer)
        )
        with module.register_forward_hook(lambda _, __, output: outputs.append(output.flatten(1))):
            for first in range(0, len(images), IMAGES_AT_ONCE):
                part = slice(first, first + IMAGES_AT_ONCE)
                latent = self.encoder(torch.from_numpy(images[part, None]))
                self.values(latent)
                if actions is not None:
                    predicted = self.predict(latent, actions[part])
                    if layer == "prediction":  # with the latent state added
                        outputs[-1] = predicted
        return torch.cat(outputs).numpy()
