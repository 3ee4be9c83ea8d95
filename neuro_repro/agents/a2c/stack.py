"""Many runs of an agent without convolutions as one batch, on the CPU kernels."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.rollout import Outputs
from neuro_repro.files import Array
from neuro_repro.kernels.cores import packed_state, plain_state
from neuro_repro.kernels.stack import Recurrence, as_matrix, linear, widened
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase

Weights = Mapping[str, Tensor]


class Perceptron:
    """Linear layers, with each run's own weights."""

    def __init__(self, name: str, layers: Sequence[Layer], runs: Sequence[Weights]) -> None:
        self._layers = [(_matrices(runs, f"{name}.{layer.name}.{{}}"), layer.relu) for layer in layers]

    def __call__(self, x: Tensor) -> Tensor:
        for matrices, rectified in self._layers:
            x = linear(x, matrices, rectified)
        return x


def _matrices(runs: Sequence[Weights], name: str, gates: int = 1) -> Tensor:
    weight, bias = (torch.stack([own[name.format(part)] for own in runs]) for part in ("weight", "bias"))
    return as_matrix(weight, bias, gates=gates)


class Predictor:
    """One run's prediction network, as the predictive losses call it."""

    def __init__(self, layers: Sequence[Layer], weights: Weights) -> None:
        self._network = Perceptron("prediction", layers, [weights])
        self._actions = layers[0].inputs - layers[-1].outputs

    def predict(self, latent: Tensor, action: Tensor) -> Tensor:
        inputs = widened(torch.cat([latent, one_hot(action, self._actions)], -1))
        return latent + self._network(inputs)[..., : latent.shape[-1]]


class StackPolicy:
    """See `Policy`. It acts without gradients, then runs the whole rollout again with them."""

    def __init__(self, phase: Phase) -> None:
        self._networks, self._agent = phase.networks, phase.agent_as(A2c)
        self._divisor, self._actions = np.float32(phase.env.divisor), phase.env.actions

    def begin(self, runs: Sequence[Weights], state: Array) -> None:
        self._encoder, self._actor, self._critic = (
            Perceptron(name, self._networks[name], runs) for name in ("encoder", "actor", "critic")
        )
        (core,) = self._networks["core"]
        self._drive, self._recurrent = (
            _matrices(runs, f"core.{core.name}.{{}}_{side}", core.gates) for side in ("ih", "hh")
        )
        self._first = np.stack([packed_state(own, core.outputs) for own in np.split(state, len(runs))])
        self._state, self._seen = self._first.copy(), list[tuple[Tensor, Array]]()

    def _inputs(self, frames: Array) -> Tensor:
        """[runs, 1 step, environments, pixels]"""
        runs, _, environments, _ = self._first.shape
        return widened(
            torch.from_numpy(frames.reshape(runs, 1, environments, -1).astype(np.float32) / self._divisor)
        )

    def _run(self, inputs: Tensor, episode_starts: Array, state: Array) -> tuple[Tensor, Tensor, Tensor]:
        features = self._encoder(inputs)
        states = Recurrence.apply(
            linear(features, self._drive, False), self._recurrent, episode_starts, state
        )
        return features, states, states.relu() if self._agent.core_relu else states

    @torch.no_grad()
    def step(self, frames: Array, episode_starts: Array) -> Array:
        inputs = self._inputs(frames)
        self._seen.append((inputs, episode_starts.reshape(inputs.shape[:3])))
        *_, readout = self._run(*self._seen[-1], self._state)
        return self._actor(readout).numpy().reshape(len(frames), -1)[:, : self._actions]

    @torch.no_grad()
    def next_values(self, frames: Array, which: Array) -> Array:
        everyones = np.zeros((len(which), *frames.shape[1:]), frames.dtype)
        everyones[which] = frames
        inputs = self._inputs(everyones)
        *_, readout = self._run(inputs, np.zeros(inputs.shape[:3], bool), self._state.copy())
        return self._critic(readout).numpy()[..., 0].ravel()[which]

    def outputs(self) -> list[Outputs]:
        inputs, episode_starts = zip(*self._seen, strict=True)
        features, states, readout = self._run(
            torch.cat(inputs, 1), np.hstack(episode_starts), self._first.copy()
        )
        (core,) = self._networks["core"]
        logits, values = self._actor(readout)[..., : self._actions], self._critic(readout)[..., 0]
        parts = logits, values, states[..., : core.outputs], features[..., : core.inputs]
        return [
            Outputs._make([*own, plain_state(last, core.outputs, core.kind), None])
            for *own, last in zip(*(part.unbind() for part in parts), self._state, strict=True)
        ]
