"""A saved DQN that plays greedily."""

import copy
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from neuro_repro.agents.dqn.agent import Dqn
from neuro_repro.agents.dqn.dense import DenseDqn
from neuro_repro.agents.dqn.update import total_loss
from neuro_repro.files import Array, Arrays
from neuro_repro.spec.agent import Actor
from neuro_repro.spec.phase import Phase

FRAMES_REMEMBERED, EXPOSURE_RATE = 2000, 1e-3


class DqnActor(Actor):
    def __init__(self, phase: Phase, weights: Arrays, layers: Sequence[str]) -> None:
        self._phase, self._layers, self._network = phase, layers, DenseDqn(phase, weights)
        self._remembered = lru_cache(FRAMES_REMEMBERED)(self._response)

    def _response(self, pixels: bytes) -> tuple[int, Arrays]:
        image = np.frombuffer(pixels, np.float32)[None]
        actions = self.best_actions(image)
        return int(actions[0]), {layer: self.respond(layer, image, actions)[0] for layer in self._layers}

    def act(self, frame: Array, is_episode_start: bool, random: np.random.Generator) -> int:
        action, self._activity = self._remembered(frame.astype(np.float32).tobytes())
        return action

    def activity(self, layer: str) -> Array:
        return self._activity[layer]

    def _scaled(self, images: Array) -> Array:
        return images.reshape(-1, *self._phase.image) / np.float32(self._phase.env.divisor)

    def respond(self, layer: str, images: Array, actions: Array | None = None) -> Array:
        chosen = None if actions is None else torch.from_numpy(actions)
        return self._network.activity(layer, self._scaled(images), chosen)

    def best_actions(self, images: Array) -> Array:
        return self.respond("value.output", images).argmax(1)

    def expose(self, images: Array, links: Array, updates: int, random: np.random.Generator) -> None:
        """With a new Adam, and without reward."""
        agent, network = self._phase.agent_as(Dqn), self._network
        scaled, target = torch.from_numpy(self._scaled(images)), copy.deepcopy(network)
        adam = torch.optim.Adam(network.parameters(), EXPOSURE_RATE, fused=True)
        for _ in range(updates):
            rows = random.permutation(agent.batch_size) % len(links)
            states, actions, next_states = torch.from_numpy(links[rows]).T
            next_actions = torch.from_numpy(random.integers(network.actions, size=len(rows)))
            moves = actions, next_actions, torch.zeros(len(rows))
            adam.zero_grad()
            total_loss(network, target, agent, scaled[states], scaled[next_states], *moves).backward()
            adam.step()
        self._remembered.cache_clear()
