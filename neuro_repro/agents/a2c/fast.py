"""The agent on the CPU kernels. What it computes while acting is the forward pass of the update."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from neuro_repro.agents.a2c.agent import A2c
from neuro_repro.agents.a2c.rollout import Outputs
from neuro_repro.files import Array
from neuro_repro.kernels.cores import Tape, backward_through, packed_state, plain_state, run_steps
from neuro_repro.kernels.matrix import copy_rows, relu_backward
from neuro_repro.kernels.simd import padded
from neuro_repro.kernels.stack import as_matrix
from neuro_repro.kernels.stream_encoder import StreamEncoder
from neuro_repro.kernels.stream_layers import StreamLayer, in_order
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase

FRAMES_REMEMBERED = 5000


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
        (self._core,) = networks["core"]
        gates = self._core.gates * padded(self._core.outputs)
        # The input's share of the gates depends on the frame alone, so it is the encoder's last layer.
        drive = Layer("drive", "linear", self._core.inputs, gates, relu=False)
        self._encoder = StreamEncoder([*networks["encoder"], drive], phase.env.image_shape)
        self._lowest = len(networks["encoder"]) if "encoder" in phase.freeze else 0
        self._recurrent = StreamLayer(gates, rectified=False)
        self._actor, self._critic = _Head(networks["actor"]), _Head(networks["critic"])
        self._tape = Tape.empty((steps, environments), gates, padded(self._core.outputs))
        self._needs_features = bool(phase.agent.active_losses)
        self._core_relu = phase.agent_as(A2c).core_relu

    def _readout(self, states: Array) -> Array:
        """What the heads get."""
        return np.maximum(states, 0) if self._core_relu else states

    def begin(self, runs: Sequence[Mapping[str, Tensor]], state: Array) -> None:
        (weights,) = runs

        def matrix(name: str, taps: int = 1, gates: int = 1) -> Tensor:
            weight, bias = (weights[name.format(part)][None] for part in ("weight", "bias"))
            return as_matrix(weight, bias, taps, gates).squeeze(0)

        def matrices(network: str) -> list[Tensor]:
            # The first layer takes a whole patch of pixels as one row.
            layers = enumerate(self._networks[network])
            return [matrix(f"{network}.{layer.name}.{{}}", layer.taps if i else 1) for i, layer in layers]

        name, gates = f"core.{self._core.name}.{{}}", self._core.gates
        core = [matrix(f"{name}_{side}", gates=gates) for side in ("ih", "hh")]
        self._matrices = [*matrices("encoder"), *core, *matrices("actor"), *matrices("critic")]
        layers = [*self._encoder.layers, self._recurrent, *self._actor.layers, *self._critic.layers]
        for layer, own in zip(layers, self._matrices, strict=True):
            layer.weights = own.detach().numpy()
        self._encoder.clear()
        self._state, self._step = packed_state(state, self._core.outputs), 0

    def rewind(self) -> None:
        """Forgets the steps so far. The weights stay, so what has been encoded does too, within bounds."""
        self._step = 0
        if self._encoder.frames_seen > FRAMES_REMEMBERED:
            self._encoder.clear()

    def step(self, frames: Array, episode_starts: Array) -> Array:
        step, self._step = self._step, self._step + 1
        tape = self._tape
        tape.rows[step], tape.episode_starts[step] = self._encoder.encode(frames), episode_starts
        run_steps(self._encoder.layers[-1].y, self._recurrent.weights, self._state, tape, step, step + 1)
        return self._actor.forward(self._readout(tape.after[step]), step * len(frames))

    def activity(self) -> dict[str, Array]:
        """At the last step, [environments, units]."""
        features = self._encoder.layers[-2].y[self._tape.rows[self._step - 1]]
        hidden = self._state[0, :, : self._core.outputs].copy()
        return {"encoder": features[:, : self._core.inputs], "core": hidden}

    def next_values(self, frames: Array, which: Array) -> Array:
        tape = Tape.empty((1, len(frames)), self._tape.gates.shape[2], self._state.shape[2])
        tape.rows[0], tape.episode_starts[0] = self._encoder.encode(frames), False
        state = self._state[:, which].copy()
        run_steps(self._encoder.layers[-1].y, self._recurrent.weights, state, tape, 0, 1)
        return self._critic.forward(self._readout(tape.after[0]), 0)[:, 0].copy()

    def outputs(self) -> list[Outputs]:
        logits, values, states, features = _Rollout.apply(self, *self._matrices[self._lowest :])
        rows, core = self._tape.rows, self._core
        shares = np.bincount(rows.ravel()).astype(np.float32) / np.float32(rows.size)
        mean = torch.from_numpy((shares @ self._encoder.layers[-2].y[: len(shares)])[: core.inputs])
        last = plain_state(self._state, core.outputs, core.kind)
        states, features = states[..., : core.outputs], features[..., : core.inputs]
        return [Outputs(logits, values, states, features, last, mean)]

    def forward(self) -> tuple[Array, ...]:
        rows, after = self._tape.rows, self._tape.after
        logits = self._actor.layers[-1].y[: rows.size, : self._actor.outputs]
        values = self._critic.forward(self._readout(after.reshape(rows.size, -1)), 0)
        features = self._encoder.layers[-2].y[rows if self._needs_features else rows[:0]]
        return logits.reshape(*rows.shape, -1).copy(), values.reshape(rows.shape).copy(), after, features

    def backward(
        self, dlogits: Array, dvalues: Array, dafter: Array | None, dfeatures: Array | None
    ) -> list[Array]:
        tape, count = self._tape, self._tape.rows.size
        states, dstates = self._readout(tape.after.reshape(count, -1)), np.zeros_like(tape.after)
        heads = [
            *self._actor.backward(states, dlogits.reshape(count, -1), dstates.reshape(count, -1)),
            *self._critic.backward(states, dvalues.reshape(count, -1), dstates.reshape(count, -1)),
        ]
        if self._core_relu:
            relu_backward(states, dstates.reshape(count, -1))
        if dafter is not None:
            dstates += dafter
        dgates = self._recurrent.zero_gradient(count).reshape(tape.gates.shape)
        backward_through(self._recurrent.weights, tape, dstates, self._encoder.zero_gradient(), dgates)
        recurrent = self._recurrent.backward(tape.before.reshape(count, -1), in_order(count), states[:0])
        dfeatures = states[:0] if dfeatures is None else dfeatures.reshape(count, -1)
        return [*self._encoder.backward(self._lowest, tape.rows.ravel(), dfeatures), recurrent, *heads]


class _Rollout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, policy: FastPolicy, *_: Tensor) -> tuple[Tensor, ...]:
        ctx.policy = policy
        ctx.set_materialize_grads(False)
        return tuple(map(torch.from_numpy, policy.forward()))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        arrays = (None if gradient is None else gradient.contiguous().numpy() for gradient in gradients)
        return None, *map(torch.from_numpy, ctx.policy.backward(*arrays))
