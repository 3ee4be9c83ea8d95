"""A saved agent that acts one frame at a time, and shows the activity of some layers."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import torch

from neuro_repro.agents.a2c.dense import DenseA2c
from neuro_repro.agents.a2c.fast import FastPolicy
from neuro_repro.agents.a2c.rollout import sample_actions
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.files import Arrays
from neuro_repro.kernels.matrix import Array
from neuro_repro.spec.a2c import A2c
from neuro_repro.spec.gym import Gym
from neuro_repro.spec.towers import Towers
from neuro_repro.training.checkpoint import Checkpoint

FRAMES_REMEMBERED = 2000


class Actor(Protocol):
    def act(self, frame: Array, fresh: bool, chances: np.random.Generator) -> int:
        """`fresh` marks a trial's first frame."""

    def activity(self) -> Arrays:
        """[1, units] for each layer, at the last frame."""


def make_actor(checkpoint: Checkpoint, layers: Sequence[str]) -> Actor:
    if not isinstance(checkpoint.phase.agent, A2c):
        return GreedyDqn(checkpoint, layers)
    is_fast = isinstance(checkpoint.phase.env, Towers) and set(layers) <= {"encoder", "core"}
    return FastA2c(checkpoint) if is_fast else PlainA2c(checkpoint, layers)


class GreedyDqn:
    def __init__(self, checkpoint: Checkpoint, layers: Sequence[str]) -> None:
        phase = checkpoint.phase
        network = DenseDqn(phase, checkpoint.weights)
        white = phase.env.divisor if isinstance(phase.env, Gym) else 1

        @lru_cache(FRAMES_REMEMBERED)
        def respond(pixels: bytes) -> tuple[int, Arrays]:
            image = np.frombuffer(pixels, np.float32).reshape(1, *phase.image) / np.float32(white)
            action = int(network.activity("value.output", image).argmax())
            return action, {layer: network.activity(layer, image, torch.tensor([action])) for layer in layers}

        self._respond = respond

    def act(self, frame: Array, *_: Any) -> int:
        action, self._activity = self._respond(frame.astype(np.float32).tobytes())
        return action

    def activity(self) -> Arrays:
        return self._activity


class FastA2c:
    def __init__(self, checkpoint: Checkpoint) -> None:
        phase = checkpoint.phase
        self._policy = FastPolicy(phase, phase.env.time_limit, 1)
        weights = {name: torch.tensor(array) for name, array in checkpoint.weights.items()}
        self._policy.begin(weights, np.zeros((1, phase.agent_as(A2c).core_size), np.float32))

    def act(self, frame: Array, fresh: bool, chances: np.random.Generator) -> int:
        if fresh:
            self._policy.rewind()
        logits = self._policy.step(frame[None, ..., 0], np.array([fresh]))
        return sample_actions(logits, chances.random(1))[0]

    def activity(self) -> Arrays:
        return self._policy.activity()


class PlainA2c:
    def __init__(self, checkpoint: Checkpoint, layers: Sequence[str]) -> None:
        phase = checkpoint.phase
        self._network, self._activity = DenseA2c(phase, checkpoint.weights), Arrays()
        self._state = torch.zeros(1, phase.agent_as(A2c).core_size)
        for layer in layers:
            self._network.get_submodule(phase.layers[layer][0]).register_forward_hook(
                lambda _, __, output, layer=layer: self._activity.update({layer: output.flatten(1).numpy()})
            )

    @torch.no_grad()
    def act(self, frame: Array, fresh: bool, chances: np.random.Generator) -> int:
        logits, _, (self._state,), _ = self._network(
            torch.tensor(frame), torch.tensor([[fresh]]), self._state
        )
        return sample_actions(logits[0].numpy(), chances.random(1))[0]

    def activity(self) -> Arrays:
        return self._activity
