"""A task with finitely many states, as tables. Training and the Gymnasium environment both read these."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import numpy.typing as npt


@dataclass(frozen=True)
class Task:
    images: npt.NDArray[np.float32]  # [states, height, width]
    successors: npt.NDArray[np.int32]  # [states, actions]
    rewards: npt.NDArray[np.float32]  # [states, actions]
    ends: npt.NDArray[np.bool_]  # [states, actions]
    points: npt.NDArray[np.float64]  # [states, actions]; a test episode scores their sum, within 0 to 1
    starts: npt.NDArray[np.int32]  # equally likely
    time_limit: int
    variables: dict[str, npt.NDArray[Any]]  # each [states]
    scored_starts: npt.NDArray[np.int32] | None = None  # if only some trials count

    @property
    def test_starts(self) -> npt.NDArray[np.int32]:
        return self.starts if self.scored_starts is None else self.scored_starts

    def random_episode_length(self) -> float:
        """The expected number of steps in an episode of random actions."""
        states, actions = self.successors.shape
        alive, length = np.bincount(self.starts, minlength=states) / len(self.starts), 0.0
        for _ in range(min(self.time_limit, 2000)):
            length += alive.sum()
            flow = alive[:, None] * ~self.ends / actions
            alive = np.bincount(self.successors.ravel(), flow.ravel(), states).astype(float)
        return length + alive.sum() * max(0, self.time_limit - 2000)


class TabularEnv(gymnasium.Env[npt.NDArray[np.float32], np.int64]):
    def __init__(self, task: Task) -> None:
        self.task = task
        shape = (1, *task.images.shape[1:])
        self.observation_space = gymnasium.spaces.Box(-1, task.images.max(), shape, np.float32)
        self.action_space = gymnasium.spaces.Discrete(task.successors.shape[1])
        self.state = self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[npt.NDArray[np.float32], dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self._steps = int(self.np_random.choice(self.task.starts)), 0
        return self._observe()

    def step(self, action: np.int64) -> tuple[npt.NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ValueError(f"the action must be in {self.action_space}, not {action!r}")
        move = self.state, action
        self.state, self._steps = int(self.task.successors[move]), self._steps + 1
        ended = bool(self.task.ends[move])
        image, info = self._observe()
        return (
            image,
            float(self.task.rewards[move]),
            ended,
            not ended and self._steps >= self.task.time_limit,
            info,
        )

    def _observe(self) -> tuple[npt.NDArray[np.float32], dict[str, Any]]:
        info = {name: values[self.state].item() for name, values in self.task.variables.items()}
        return self.task.images[self.state, None].copy(), info
