"""Any Gymnasium environment as the agents see it."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from neuro_repro.errors import InputError
from neuro_repro.files import Array

if TYPE_CHECKING:
    from neuro_repro.tasks.gymnasium.task import Gymnasium


class ImageEnv(gymnasium.Env[Array, Any]):
    """Gives frames [channels, rows, columns], takes actions from 0, and ends with a `score` in `info`."""

    def __init__(self, settings: "Gymnasium") -> None:
        self._settings, self._found, self._env = settings, settings.found, settings.make_own()
        self._first_action = int(getattr(self._env.action_space, "start", 0))
        self._rewards: list[float] = []
        space: Any = self._env.observation_space
        self._prize, self._space = 0.0, space[self._found.key] if self._found.key else space
        self._is_vector = self._found.is_flattened and isinstance(self._space, gymnasium.spaces.Box)
        self._time_limit = settings.time_limit

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._rewards = []
        with self._settings.blamed():
            observation, info = self._env.reset(seed=int(self.np_random.integers(2**31)))
            return self._frame(observation), dict(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        try:
            action = self._first_action + int(action)
            observation, reward, terminated, truncated, info = self._env.step(action)
            frame = self._frame(observation)
            reward = float(reward)
            terminated = bool(terminated)
            info = dict(info)
        except Exception:  # Entering `blamed` at every step would take as long as a simple task's own step.
            with self._settings.blamed():
                raise
        self._rewards.append(reward)
        truncated = not terminated and bool(truncated or len(self._rewards) >= self._time_limit)
        if terminated or truncated:
            info["score"] = self._score(terminated, info)
        return frame, reward, terminated, truncated, info

    def _score(self, terminated: bool, info: dict[str, Any]) -> float:
        best, worst = self._settings.full_marks, self._settings.worst_return
        if best is not None:
            return min(max((sum(self._rewards) - worst) / (best - worst), 0), 1)
        if self._found.has_trials:
            return float(info.get("score", 0))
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
        observation = observation[found.key] if found.key else observation
        if found.is_flattened:
            vector = observation if self._is_vector else gymnasium.spaces.flatten(self._space, observation)
            return np.array(vector, np.float32).reshape(found.shape)
        image = np.asarray(observation)
        image = np.moveaxis(image, -1, 0) if found.channels_last else np.array(image, copy=None, ndmin=3)
        if image.shape != found.shape:
            raise InputError(
                f"{self._settings.id} gave an image of {image.shape}, but declared {found.shape}."
            )
        return image.astype(found.dtype, order="C")

    def close(self) -> None:
        self._env.close()
