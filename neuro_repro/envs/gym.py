"""Any Gymnasium environment as the agents see it, alone and in a batch."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import Array
from neuro_repro.spec.gym import Gym
from neuro_repro.streams import stream


class ImageEnv(gymnasium.Env[Array, Any]):
    """Gives frames [channels, rows, columns], takes actions from 0, and ends with a `score` in `info`."""

    def __init__(self, settings: Gym) -> None:
        self._settings, self._found, self._env = settings, settings.found, settings.make()
        self._first_action = int(getattr(self._env.action_space, "start", 0))
        self._steps, self._return = 0, 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps, self._return = 0, 0.0
        with self._settings.blamed():
            observation, info = self._env.reset(seed=int(self.np_random.integers(2**31)))
        return self._frame(observation), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        with self._settings.blamed():
            observation, reward, terminated, truncated, info = self._env.step(
                self._first_action + int(action)
            )
        self._steps, self._return = self._steps + 1, self._return + float(reward)
        truncated = not terminated and (truncated or self._steps >= self._settings.time_limit)
        if terminated or truncated:
            success = bool(info.get("success", info.get("is_success", terminated and self._return > 0)))
            best = self._settings.best_return
            info = info | {"score": min(max(self._return / best, 0), 1) if best else float(success)}
        return self._frame(observation), float(reward), bool(terminated), bool(truncated), info

    def _frame(self, observation: Any) -> Array:
        found = self._found
        image = np.asarray(observation[found.key] if found.key else observation)
        image = (
            np.moveaxis(image, -1, 0) if found.channels_last else image[None] if image.ndim == 2 else image
        )
        if image.shape != found.shape:
            raise InputError(
                f"{self._settings.id} gave an image of {image.shape}, but declared {found.shape}."
            )
        return image.astype(found.dtype, order="C")

    def close(self) -> None:
        self._env.close()


class Step(NamedTuple):
    """Of a batch of environments, which start their next trial as soon as one ends."""

    reward: Array
    terminated: Array
    truncated: Array
    success: Array
    choice: Array  # in the towers task, -1 left or 1 right
    last_frames: Array  # what each truncated trial saw last, so that a value can be bootstrapped from it


class GymBatch:
    """Has the interface of `TowersBatch`. An environment's trials come from its seed and name alone."""

    def __init__(self, settings: Gym, seed: int, names: Sequence[str]) -> None:
        self._seed, self._names, self._envs = seed, names, [ImageEnv(settings) for _ in names]
        self._trials, self._steps = np.zeros((2, len(names)), np.int64)
        self._actions = np.zeros((len(names), settings.time_limit), np.int32)
        self._frames = np.stack([self._start(index) for index in range(len(names))])
        self.in_arms = np.zeros(len(names), bool)

    def _start(self, index: int) -> Array:
        self._envs[index].np_random = stream(self._seed, f"{self._names[index]}/{self._trials[index]}")
        return self._envs[index].reset()[0]

    def frames(self) -> Array:
        return self._frames.copy()

    def step(self, actions: Array) -> Step:
        self._actions[np.arange(len(actions)), self._steps] = actions
        self._steps += 1
        *columns, infos = zip(*map(ImageEnv.step, self._envs, actions), strict=True)
        self._frames, rewards, terminated, truncated = map(np.array, columns)
        last_frames, ended = self._frames[truncated], terminated | truncated
        scores = np.zeros(len(actions))
        for index in np.flatnonzero(ended).tolist():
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
