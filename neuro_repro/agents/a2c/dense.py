"""The agent as a plain torch module: for GPUs, for testing saved agents, and as the fast path's twin."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.rollout import Outputs
from neuro_repro.agents.dense import load_weights, sequential
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.phase import Phase

CELLS = {"gru": nn.GRUCell, "lstm": nn.LSTMCell, "rnn": nn.RNNCell}


class DenseA2c(nn.Module):
    def __init__(self, phase: Phase, weights: Arrays | None = None) -> None:
        super().__init__()
        networks = phase.networks
        (core,) = networks["core"]
        self.encoder = sequential(networks["encoder"])
        self.core = nn.ModuleDict({core.name: CELLS[core.kind](core.inputs, core.outputs, device="meta")})
        if "prediction" in networks:
            self.prediction = sequential(networks["prediction"])
        self.actor, self.critic = sequential(networks["actor"]), sequential(networks["critic"])
        self._image, self._white = phase.image, phase.env.divisor
        self._core_relu = phase.agent_as(A2c).core_relu
        if weights:
            load_weights(self, weights)

    def forward(
        self, frames: Tensor, episode_starts: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From the task's frames [steps, batch, ...] to logits, values, states and features.

        The core starts from `state` [batch, units], and from zero at `episode_starts` [steps, batch]. An
        LSTM's state is twice as wide: its hidden state, then its cell.
        """
        images = frames.reshape(-1, *self._image).to(state.dtype) / self._white
        features = self.encoder(images.contiguous(memory_format=torch.channels_last))
        features = features.unflatten(0, episode_starts.shape)
        states, (cell,) = [], self.core.values()
        is_lstm = isinstance(cell, nn.LSTMCell)
        for feature, keep in zip(features, ~episode_starts[..., None], strict=True):
            kept = state * keep
            state = torch.cat(cell(feature, kept.chunk(2, 1)), 1) if is_lstm else cell(feature, kept)
            states.append(state)
        stacked = torch.cat(states)
        hidden = stacked.chunk(2, 1)[0] if is_lstm else stacked
        readout = hidden.relu() if self._core_relu else hidden
        outputs = self.actor(readout), self.critic(readout)[:, 0], stacked
        logits, values, stacked = (output.unflatten(0, episode_starts.shape) for output in outputs)
        return logits, values, stacked, features


class DensePolicy:
    """See `Policy`. It acts without gradients, then runs the whole rollout again with them."""

    def __init__(self, phase: Phase) -> None:
        self._network, self._units = DenseA2c(phase), phase.agent_as(A2c).core_size

    def begin(self, runs: Sequence[Mapping[str, Tensor]], state: Array) -> None:
        self._runs = [dict(weights) for weights in runs]
        self._first = self._state = torch.tensor(state).to(next(iter(runs[0].values())))
        self._seen: list[tuple[Array, Array]] = []

    def _run(self, frames: Array, episode_starts: Array, state: Tensor) -> list[tuple[Tensor, ...]]:
        """Each run's outputs, from its share of the environments."""
        tensors = (torch.from_numpy(array).to(state.device) for array in (frames, episode_starts))
        inputs = (tensor.chunk(len(self._runs), 1) for tensor in tensors)
        shares = zip(self._runs, zip(*inputs, state.chunk(len(self._runs)), strict=True), strict=True)
        return [functional_call(self._network, weights, share) for weights, share in shares]

    @torch.no_grad()
    def step(self, frames: Array, episode_starts: Array) -> Array:
        self._seen.append((frames, episode_starts))
        logits, _, states, _ = zip(*self._run(frames[None], episode_starts[None], self._state), strict=True)
        self._state = torch.cat(states, 1)[0]
        return torch.cat(logits, 1)[0].cpu().numpy()

    @torch.no_grad()
    def next_values(self, frames: Array, which: Array) -> Array:
        values, masks = [], np.split(which, len(self._runs))
        parts = np.split(frames, np.cumsum([mask.sum() for mask in masks])[:-1])
        states = self._state.chunk(len(masks))
        for weights, own, mask, state in zip(self._runs, parts, masks, states, strict=True):
            if len(own):
                seen = torch.from_numpy(own[None]).to(state.device)
                starts = state.new_zeros(1, len(own), dtype=torch.bool)
                inputs = seen, starts, state[torch.from_numpy(mask)]
                values.append(functional_call(self._network, weights, inputs)[1][0])
        return torch.cat(values).cpu().numpy()

    def outputs(self) -> list[Outputs]:
        frames, episode_starts = map(np.stack, zip(*self._seen, strict=True))
        return [
            Outputs(logits, values, states[..., : self._units], features, states[-1].numpy(force=True).copy())
            for logits, values, states, features in self._run(frames, episode_starts, self._first)
        ]
