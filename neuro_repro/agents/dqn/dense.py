"""One trained DQN as a plain torch module: for recording, for users, and as the fast path's twin."""

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from neuro_repro.agents.dense import sequential
from neuro_repro.files import Arrays
from neuro_repro.spec.phase import Phase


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
