"""The successor representation (Dayan 1993), as a table over a maze's places and actions."""

from collections.abc import Sequence
from math import ceil, prod
from typing import Any

import numpy as np
from pydantic import Field

from neuro_repro.files import Array, Arrays
from neuro_repro.spec.agent import Actor, Agent, Cost
from neuro_repro.spec.base import Mistake, Share
from neuro_repro.spec.layers import Layer
from neuro_repro.spec.phase import Phase
from neuro_repro.spec.task import Task

SCORES = 100  # in a phase that is measured in steps


class Successor(Agent):
    """Learns how often each place will be entered, and what entering it pays. Their product is the value."""

    main_layer = "successor"
    units = ("episodes", "steps")
    is_memoryless = True
    caption = "From the place and the action, each unit gives the discounted entries into one place."

    discount: float = Field(0.9, ge=0, lt=1)
    """The discount on future entries."""
    learning_rate: float = Field(0.1, gt=0, le=1)
    """The step of the representation's temporal-difference update."""
    reward_rate: float = Field(0.5, gt=0, le=1)
    """The step by which a place's reward follows what it pays."""
    epsilon: Share = 1.0
    """The chance of a random action in training. The representation is of that policy. Tests are greedy."""

    @property
    def aliases(self) -> dict[str, str]:
        return {"successor": "successor.output"}

    def check_task(self, task: Task) -> None:
        if not (task.has_few_states and task.has_few_patches):
            raise Mistake(
                "the successor agent needs to see its place: use a plain `grid`, or a `ring`", "env"
            )

    def networks(self, task: Task) -> dict[str, list[Layer]]:
        """Both are linear, on one-hot inputs. A place is a pixel, so it keeps its unit when walls move."""
        places = prod(task.image_shape)
        return {
            "successor": [Layer("output", "linear", places * task.actions, places, relu=False)],
            "reward": [Layer("output", "linear", places, 1, relu=False)],
        }

    def checkpoints(self, phase: Phase) -> list[int]:
        if phase.episodes:
            return super().checkpoints(phase)
        between_scores = steps_per_score(phase)
        spacing = ceil((phase.checkpoint_every or phase.length) / between_scores) * between_scores
        return [*range(spacing, phase.length, spacing), phase.length]

    def cost(self, phase: Phase) -> Cost:
        memory = {"env": 12 * phase.parameter_count, phase.unit: 120 * (phase.episodes or SCORES)}
        return Cost(memory, 0, 2e-5)

    def module(self, task: Task) -> Any:
        from neuro_repro.agents.successor.module import SuccessorModule

        return SuccessorModule

    def actor(self, phase: Phase, weights: Arrays, layers: Sequence[str]) -> Actor:
        return Tables(weights)


def steps_per_score(phase: Phase) -> int:
    return ceil(phase.length / SCORES)


def places_in(images: Array) -> Array:
    """The agent is the brightest pixel."""
    return images.reshape(len(images), -1).argmax(1)


class Tables(Actor):
    """Views of the weights. Ties go to the first action."""

    def __init__(self, weights: Arrays) -> None:
        matrix = weights["successor.output.weight"]
        self.entries = matrix.T.reshape(len(matrix), -1, len(matrix))  # [place, action, later place]
        self.rewards = weights["reward.output.weight"][0]

    def values(self, places: Any) -> Array:
        return (self.entries[places] * self.rewards).sum(-1)

    def best_actions(self, images: Array) -> Array:
        return self.values(places_in(images)).argmax(1)

    def respond(self, layer: str, images: Array, actions: Array | None = None) -> Array:
        """Without `actions`, the mean over all."""
        places = places_in(images)
        entries = self.entries[places].mean(1) if actions is None else self.entries[places, actions]
        return (entries * self.rewards).sum(1, keepdims=True) if layer.startswith("reward") else entries

    def act(self, frame: Array, is_episode_start: bool, random: np.random.Generator) -> int:
        self._last = frame[None], self.best_actions(frame[None])
        return int(self._last[1][0])

    def activity(self, layer: str) -> Array:
        return self.respond(layer, *self._last)[0]
