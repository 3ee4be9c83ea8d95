"""Any task's environments, stepped side by side."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import Array
from neuro_repro.spec.task import Task
from neuro_repro.streams import stream


class Step(NamedTuple):
    """Of a batch of environments, which start their next trial as soon as one ends."""

    reward: Array
    terminated: Array
    truncated: Array
    score: Array
    choice: Array  # -1 left or 1 right, in a task with `turns`
    last_frames: Array  # what each truncated trial saw last, so that a value can be bootstrapped from it


class EnvBatch:
    """An environment's trials come from its seed and name alone."""

    def __init__(self, task: Task, seed: int, names: Sequence[str]) -> None:
        self._seed, self._names, self._envs = seed, names, [task.make(seed) for _ in names]
        self._trials, self._steps = np.zeros((2, len(names)), np.int64)
        self._actions = np.zeros((len(names), task.time_limit), np.int32)
        self._frames = np.stack([self._start(index) for index in range(len(names))])
        self.in_arms, self._numbers = np.zeros(len(names), bool), np.arange(len(names))

    def _start(self, index: int) -> Array:
        self._envs[index].np_random = stream(self._seed, f"{self._names[index]}/{self._trials[index]}")
        return self._envs[index].reset()[0]

    def frames(self) -> Array:
        return self._frames.copy()

    def step(self, actions: Array) -> Step:
        self._actions[self._numbers, self._steps] = actions
        self._steps += 1
        *columns, infos = zip(
            *[env.step(action) for env, action in zip(self._envs, actions.tolist(), strict=True)], strict=True
        )
        self._frames, rewards, terminated, truncated = map(np.array, columns)
        last_frames, scores = self._frames[truncated], np.zeros(len(actions))
        for index in (terminated | truncated).nonzero()[0].tolist():
            self._trials[index], self._steps[index] = self._trials[index] + 1, 0
            self._frames[index], scores[index] = self._start(index), infos[index]["score"]
        return Step(rewards, terminated, truncated, scores, np.zeros(len(actions), np.int8), last_frames)

    def state(self) -> dict[str, Array]:
        """Gymnasium cannot save an environment, so this keeps what it takes to play its trial again."""
        arrays: dict[str, Array] = {
            "trials": self._trials,
            "steps": self._steps,
            "actions": self._actions,
            "frames": self._frames,
        }
        return {name: array.copy() for name, array in arrays.items()}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._trials, self._steps, self._actions = (
            state[name].copy() for name in ("trials", "steps", "actions")
        )
        for index, env in enumerate(self._envs):
            self._frames[index] = self._start(index)
            for action in self._actions[index, : self._steps[index]]:
                self._frames[index] = env.step(action)[0]
        if not np.array_equal(self._frames, state["frames"], equal_nan=True):
            raise InputError(
                "The run cannot resume: with the same seed and actions, the environment gave other images. "
                "Make its randomness follow `reset`'s seed, or start again in a new --out."
            )


class Joined:
    """Several runs' batches, of one size, as one."""

    def __init__(self, batches: Sequence[EnvBatch]) -> None:
        self._batches, self.in_arms = batches, np.concatenate([batch.in_arms for batch in batches])

    def frames(self) -> Array:
        return np.concatenate([batch.frames() for batch in self._batches])

    def step(self, actions: Array) -> Step:
        steps = map(EnvBatch.step, self._batches, actions.reshape(len(self._batches), -1))
        return Step(*map(np.concatenate, zip(*steps, strict=True)))
