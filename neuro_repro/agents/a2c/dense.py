"""The agent as a plain torch module: for GPUs, for testing saved agents, and as the fast path's twin."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.dense import load_weights, sequential
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.phase import Phase


class DenseA2c(nn.Module):
    def __init__(self, phase: Phase, weights: Arrays | None = None) -> None:
        super().__init__()
        networks = phase.networks
        (gru,) = networks["core"]
        self.encoder = sequential(networks["encoder"])
        self.core = nn.ModuleDict({"gru": nn.GRUCell(gru.inputs, gru.outputs, device="meta")})
        self.actor, self.critic = sequential(networks["actor"]), sequential(networks["critic"])
        self._image, self._white = phase.image, phase.env.divisor
        self._core_relu = phase.agent_as(A2c).core_relu
        if weights:
            load_weights(self, weights)

    def forward(
        self, frames: Tensor, episode_starts: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From the task's frames [steps, batch, ...] to logits, values, states and features.

        The GRU starts from `state` [batch, units], and from zero wherever `episode_starts` [steps, batch].
        """
        images = frames.reshape(-1, *self._image).to(state.dtype) / self._white
        features = self.encoder(images.contiguous(memory_format=torch.channels_last)).unflatten(
            0, episode_starts.shape
        )
        states = []
        for feature, keep in zip(features, ~episode_starts[..., None], strict=True):
            state = self.core["gru"](feature, state * keep)
            states.append(state)
        stacked = torch.cat(states)
        readout = stacked.relu() if self._core_relu else stacked
        outputs = self.actor(readout), self.critic(readout)[:, 0], stacked
        logits, values, stacked = (output.unflatten(0, episode_starts.shape) for output in outputs)
        return logits, values, stacked, features


class DensePolicy:
    """See `Policy`. It acts without gradients, then runs the whole rollout again with them."""

    def __init__(self, phase: Phase) -> None:
        self._network = DenseA2c(phase)

    def begin(self, weights: Mapping[str, Tensor], state: Array) -> None:
        self._weights = dict(weights)
        self._first = self._state = torch.tensor(state).to(next(iter(weights.values())))
        self._seen: list[tuple[Array, Array]] = []

    def _run(self, frames: Array, episode_starts: Array, state: Tensor) -> tuple[Tensor, ...]:
        inputs = (torch.from_numpy(array).to(state.device) for array in (frames, episode_starts))
        return functional_call(self._network, self._weights, (*inputs, state))

    @torch.no_grad()
    def step(self, frames: Array, episode_starts: Array) -> Array:
        self._seen.append((frames, episode_starts))
        logits, _, (self._state,), _ = self._run(frames[None], episode_starts[None], self._state)
        return logits[0].cpu().numpy()

    @torch.no_grad()
    def next_values(self, frames: Array, which: Array) -> Array:
        episode_starts = np.zeros((1, len(frames)), bool)
        return (
            self._run(frames[None], episode_starts, self._state[torch.from_numpy(which)])[1][0].cpu().numpy()
        )

    def outputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        frames, episode_starts = map(np.stack, zip(*self._seen, strict=True))
        logits, values, states, features = self._run(frames, episode_starts, self._first)
        return logits, values, states.detach(), features.detach().mean((0, 1))
