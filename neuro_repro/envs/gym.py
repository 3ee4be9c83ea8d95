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
        self._rewards: list[float] = []
        self._prize = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._rewards = []
        with self._settings.blamed():
            observation, info = self._env.reset(seed=int(self.np_random.integers(2**31)))
            return self._frame(observation), dict(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        with self._settings.blamed():
            observation, reward, terminated, truncated, info = self._env.step(
                self._first_action + int(action)
            )
            frame, reward, terminated, info = (
                self._frame(observation),
                float(reward),
                bool(terminated),
                dict(info),
            )
        self._rewards.append(reward)
        truncated = not terminated and bool(truncated or len(self._rewards) >= self._settings.time_limit)
        if terminated or truncated:
            info["score"] = self._score(terminated, info)
        return frame, reward, terminated, truncated, info

    def _score(self, terminated: bool, info: dict[str, Any]) -> float:
        best, worst = self._settings.best_return, self._settings.worst_return
        if best is not None:
            return min(max((sum(self._rewards) - worst) / (best - worst), 0), 1)
        if (success := info.get("success", info.get("is_success"))) is not None:
            return float(bool(success))
        *earlier, last = self._rewards
        # With pay for surviving, or only a cost for each step, an ending may as well be good as bad.
        if max(earlier, default=0) > 0 or (terminated and last < 0 and earlier[-1:] == [last]):
            raise InputError(
                f"{self._settings.id} gives rewards along the way, so an ending does not show success. "
                "Set `env.best_return`, and `env.worst_return` unless it is 0, to score by the return."
            )
        if terminated and last > 0 and not self._found.pays_by_speed:
            self._prize = self._prize or last
            if last != self._prize:
                raise InputError(
                    f"{self._settings.id} has ended with rewards of {self._prize:g} and {last:g}, so not "
                    "every reward is full marks. Set `env.best_return` to score by the return."
                )
        return float(terminated and last > 0)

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
