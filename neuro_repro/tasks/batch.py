"""Any task's environments, stepped side by side."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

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


Played = tuple[float, bool, bool, float, Array]  # reward, terminated, truncated, score and frame


class EnvBatch:
    """An environment's trials come from its seed and name alone. For so few, lists are faster than arrays."""

    def __init__(self, task: Task, seed: int, names: Sequence[str]) -> None:
        self._seed, self._names, self._envs = seed, names, [task.make(seed) for _ in names]
        self._trials, self._time_limit = [0] * len(names), task.time_limit
        self._actions: list[list[int]] = [[] for _ in names]  # of each one's present trial
        self.seen = [self._start(index) for index in range(len(names))]
        self.in_arms = np.zeros(len(names), bool)

    def _start(self, index: int) -> Array:
        self._envs[index].np_random = stream(self._seed, f"{self._names[index]}/{self._trials[index]}")
        return self._envs[index].reset()[0]

    def play(self, actions: Iterator[int]) -> list[Played]:
        """Takes one of `actions` for each environment."""
        played: list[Any] = []
        for index, env in enumerate(self._envs):
            self._actions[index].append(action := next(actions))
            frame, reward, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                played.append((reward, terminated, truncated, float(info["score"]), frame.copy()))
                self._trials[index], self._actions[index] = self._trials[index] + 1, []
                self.seen[index] = self._start(index)
            else:
                played.append((reward, False, False, 0.0, frame))
                self.seen[index] = frame
        return played

    def state(self) -> dict[str, Array]:
        """Gymnasium cannot save an environment, so this keeps what it takes to play its trial again."""
        actions = np.zeros((len(self._envs), self._time_limit), np.int32)
        for row, taken in zip(actions, self._actions, strict=True):
            row[: len(taken)] = taken
        steps, frames = np.array([len(taken) for taken in self._actions]), np.array(self.seen)
        return {"trials": np.array(self._trials), "steps": steps, "actions": actions, "frames": frames}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._trials = state["trials"].tolist()
        for index, env in enumerate(self._envs):
            self._actions[index] = state["actions"][index, : state["steps"][index]].tolist()
            self.seen[index] = self._start(index)
            for action in self._actions[index]:
                self.seen[index] = env.step(action)[0]
        if not np.array_equal(self.seen, state["frames"], equal_nan=True):
            raise InputError(
                "The run cannot resume: with the same seed and actions, the environment gave other images. "
                "Make its randomness follow `reset`'s seed, or start again in a new --out."
            )


class Joined:
    """Steps some runs' batches as one."""

    def __init__(self, batches: Sequence[EnvBatch]) -> None:
        self._batches, self.in_arms = batches, np.concatenate([batch.in_arms for batch in batches])

    def frames(self) -> Array:
        return np.array([frame for batch in self._batches for frame in batch.seen])

    def step(self, actions: Array) -> Step:
        remaining = iter(actions.tolist())
        played = [own for batch in self._batches for own in batch.play(remaining)]
        *columns, frames = zip(*played, strict=True)
        rewards, terminated, truncated, scores = map(np.array, columns)
        last_frames = np.array(list(compress(frames, truncated)))
        return Step(rewards, terminated, truncated, scores, np.zeros(len(played), np.int8), last_frames)
