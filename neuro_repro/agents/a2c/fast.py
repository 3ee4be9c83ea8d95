"""The agent on the CPU kernels. What it computes while acting is the forward pass of the update."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.files import Array
from neuro_repro.kernels.gru import gru_backward, gru_step
from neuro_repro.kernels.matrix import aligned, copy_rows, relu_backward
from neuro_repro.kernels.simd import padded
from neuro_repro.kernels.stream_encoder import StreamEncoder
from neuro_repro.kernels.stream_layers import StreamLayer, in_order
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase

FRAMES_REMEMBERED = 5000


def _matrix(weight: Tensor, bias: Tensor, taps: int = 1, gates: int = 1) -> Tensor:
    """torch's parameters as the kernels' padded matrix. Autograd takes the gradient back."""
    weight, bias = weight.reshape(gates, len(bias) // gates, -1, taps), bias.reshape(gates, -1)
    _, outputs, inputs, _ = weight.shape
    rows = pad(weight.permute(3, 2, 0, 1), (0, padded(outputs) - outputs, 0, 0, 0, padded(inputs) - inputs))
    return (
        torch.cat([rows.flatten(0, 1), pad(bias, (0, padded(outputs) - outputs))[None]])
        .flatten(1)
        .contiguous()
    )


class _Head:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = [StreamLayer(layer.outputs, layer.relu) for layer in layers]
        self.outputs = layers[-1].outputs

    def forward(self, x: Array, first: int) -> Array:
        windows = in_order(len(x))
        for layer in self.layers:
            x = layer.forward(x, windows, first)
        return x[:, : self.outputs]

    def backward(self, x: Array, doutput: Array, dx: Array) -> list[Array]:
        windows, gradients = in_order(len(x)), []
        copy_rows(doutput, self.layers[-1].zero_gradient(len(x)))
        for below, layer in zip(self.layers[-2::-1], self.layers[:0:-1], strict=True):
            gradients.append(layer.backward(below.y, windows, below.zero_gradient(len(x))))
        return [self.layers[0].backward(x, windows, dx), *gradients[::-1]]


class FastPolicy:
    """See `Policy`."""

    def __init__(self, phase: Phase, steps: int, environments: int) -> None:
        self._networks = networks = phase.networks
        (gru,) = networks["core"]
        self._units, self._features, units = gru.outputs, gru.inputs, padded(gru.outputs)
        # The input's share of the gates depends on the frame alone, so it is the encoder's last layer.
        self._encoder = StreamEncoder(
            [*networks["encoder"], Layer("drive", "linear", gru.inputs, 3 * units, relu=False)],
            phase.env.image_shape,
        )
        self._lowest = len(networks["encoder"]) if "encoder" in phase.freeze else 0
        self._recurrent = StreamLayer(3 * units, rectified=False)
        self._actor, self._critic = _Head(networks["actor"]), _Head(networks["critic"])
        self._recurrent.y = aligned(steps * environments, 3 * units)
        self._gates = self._recurrent.y.reshape(steps, environments, -1)
        self._before, self._new, self._after = (aligned(steps, environments, units) for _ in range(3))
        self._rows = np.empty((steps, environments), np.int32)
        self._episode_starts = np.empty((steps, environments), bool)
        self._core_relu = phase.agent_as(A2c).core_relu

    def _readout(self, states: Array) -> Array:
        """What the heads get."""
        return np.maximum(states, 0) if self._core_relu else states

    def begin(self, weights: Mapping[str, Tensor], state: Array) -> None:
        def matrices(network: str) -> list[Tensor]:
            return [
                # The first layer takes a whole patch of pixels as one row.
                _matrix(
                    weights[f"{network}.{layer.name}.weight"],
                    weights[f"{network}.{layer.name}.bias"],
                    layer.taps if index else 1,
                )
                for index, layer in enumerate(self._networks[network])
            ]

        core = [
            _matrix(weights[f"core.gru.weight_{side}"], weights[f"core.gru.bias_{side}"], gates=3)
            for side in ("ih", "hh")
        ]
        self._matrices = [*matrices("encoder"), *core, *matrices("actor"), *matrices("critic")]
        layers = [*self._encoder.layers, self._recurrent, *self._actor.layers, *self._critic.layers]
        for layer, matrix in zip(layers, self._matrices, strict=True):
            layer.weights = matrix.detach().numpy()
        self._encoder.clear()
        self._state, self._step = np.pad(state, ((0, 0), (0, self._before.shape[2] - self._units))), 0

    def rewind(self) -> None:
        """Forgets the steps so far. The weights stay, so what has been encoded does too, within bounds."""
        self._step = 0
        if self._encoder.frames_seen > FRAMES_REMEMBERED:
            self._encoder.clear()

    def step(self, frames: Array, episode_starts: Array) -> Array:
        step, self._step = self._step, self._step + 1
        self._rows[step], self._episode_starts[step] = self._encoder.encode(frames), episode_starts
        before = self._before[step]
        before[:] = self._state
        before[episode_starts] = 0
        self._state = self._after[step]
        drives = self._encoder.layers[-1].y
        gru_step(
            drives,
            self._rows[step],
            self._recurrent.weights,
            before,
            self._gates[step],
            self._new[step],
            self._state,
        )
        return self._actor.forward(self._readout(self._state), step * len(frames))

    def activity(self) -> dict[str, Array]:
        """At the last step, [environments, units]."""
        features = self._encoder.layers[-2].y[self._rows[self._step - 1]]
        return {"encoder": features[:, : self._features], "core": self._state[:, : self._units].copy()}

    def next_values(self, frames: Array, which: Array) -> Array:
        rows, before = self._encoder.encode(frames), self._state[which]
        gates = np.empty_like(self._gates[0, : len(rows)])
        new = np.empty_like(before)
        after = np.empty_like(before)
        gru_step(self._encoder.layers[-1].y, rows, self._recurrent.weights, before, gates, new, after)
        return self._critic.forward(self._readout(after), 0)[:, 0].copy()

    def outputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        logits, values = _Rollout.apply(self, *self._matrices[self._lowest :])
        shares = np.bincount(self._rows.ravel()).astype(np.float32) / np.float32(self._rows.size)
        features = (shares @ self._encoder.layers[-2].y[: len(shares)])[: self._features]
        return logits, values, torch.from_numpy(self._after)[..., : self._units], torch.from_numpy(features)

    def forward(self) -> tuple[Array, Array]:
        shape = self._rows.shape
        logits = self._actor.layers[-1].y[: self._rows.size, : self._actor.outputs]
        values = self._critic.forward(self._readout(self._after.reshape(self._rows.size, -1)), 0)
        return logits.reshape(*shape, -1), values.reshape(shape)

    def backward(self, dlogits: Array, dvalues: Array) -> list[Array]:
        count = self._rows.size
        states, dstates = self._readout(self._after.reshape(count, -1)), np.zeros_like(self._after)
        heads = [
            *self._actor.backward(states, dlogits.reshape(count, -1), dstates.reshape(count, -1)),
            *self._critic.backward(states, dvalues.reshape(count, -1), dstates.reshape(count, -1)),
        ]
        if self._core_relu:
            relu_backward(states, dstates.reshape(count, -1))
        dgates = self._recurrent.zero_gradient(count).reshape(self._gates.shape)
        saved = (
            self._rows,
            self._recurrent.weights,
            self._before,
            self._gates,
            self._new,
            self._episode_starts,
        )
        gru_backward(*saved, dstates, self._encoder.zero_gradient(), dgates)
        recurrent = self._recurrent.backward(self._before.reshape(count, -1), in_order(count), states[:0])
        return [*self._encoder.backward(self._lowest), recurrent, *heads]


class _Rollout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, policy: FastPolicy, *_: Tensor) -> tuple[Tensor, ...]:
        ctx.policy = policy
        return tuple(map(torch.tensor, policy.forward()))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *map(torch.from_numpy, ctx.policy.backward(*(g.contiguous().numpy() for g in gradients)))
