"""A saved A2C that plays by its sampled policy."""

from collections.abc import Sequence

import numpy as np
import torch

from neuro_repro.agents.a2c.agent import A2c, suits_kernels
from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.rollout import sample_actions
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.agent import Actor
from neuro_repro.spec.phase import Phase


class A2cActor(Actor):
    """Acts with the kernels where it can, and also runs the torch network to record any other layer."""

    def __init__(self, phase: Phase, weights: Arrays, layers: Sequence[str]) -> None:
        self._shape, self._activity = phase.env.image_shape, Arrays()
        self._state = torch.zeros(1, phase.agent_as(A2c).state_size)
        self._fast = FastPolicy(phase, phase.env.time_limit, 1) if suits_kernels(phase) else None
        if self._fast:
            tensors = {name: torch.tensor(array) for name, array in weights.items()}
            self._fast.begin([tensors], self._state.numpy())
            layers = [layer for layer in layers if layer not in ("encoder", "core")]
        self._dense = DenseA2c(phase, weights) if layers or not self._fast else None
        for layer in layers:  # `output[0]` is the batch's only row, or an LSTM's hidden state.
            self._dense.get_submodule(phase.layers[layer][0]).register_forward_hook(  # type: ignore[union-attr]
                lambda _, __, output, layer=layer: self._activity.update({layer: output[0].flatten().numpy()})
            )

    @torch.no_grad()
    def act(self, frame: Array, is_episode_start: bool, random: np.random.Generator) -> int:
        if self._dense:
            starts = torch.tensor([[is_episode_start]])
            outputs, _, (self._state,), _ = self._dense(torch.tensor(frame), starts, self._state)
            logits = outputs[0].numpy()
        if self._fast:
            if is_episode_start:
                self._fast.rewind()
            logits = self._fast.step(frame.reshape(1, *self._shape), np.array([is_episode_start]))
        return sample_actions(logits, random.random(1))[0]

    def activity(self, layer: str) -> Array:
        if self._fast and layer not in self._activity:
            return self._fast.activity()[layer][0]
        return self._activity[layer]
