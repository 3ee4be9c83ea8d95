"""Tasks with finitely many states. Training and the Gymnasium environment both read their tables."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
import numpy.typing as npt

from neuro_repro.files import Array, Arrays
from neuro_repro.spec.task import Task

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left
WALL, FLOOR, AGENT = -1, 0, 1
Cell = tuple[int, int]


@dataclass
class Mdp:
    images: npt.NDArray[np.float32]  # [states, height, width]
    successors: npt.NDArray[np.int32]  # [states, actions]
    rewards: npt.NDArray[np.float32]  # [states, actions]
    ends: npt.NDArray[np.bool_]  # [states, actions]
    points: npt.NDArray[np.float64]  # [states, actions]; an episode scores their sum, within 0 to 1
    starts: npt.NDArray[np.int32]  # equally likely
    time_limit: int
    variables: Arrays  # each [states]
    test_starts: Any = None  # those of the trials that are scored; by default all

    def __post_init__(self) -> None:
        self.test_starts = self.starts if self.test_starts is None else self.test_starts

    def greedy_episodes(self, policy: Array) -> tuple[Array, Array, Array]:
        """The score, return and length from each test start, for an action in each state."""
        states, going = self.test_starts.copy(), np.arange(len(self.test_starts))
        rewards, points, steps = np.zeros(len(states)), np.zeros(len(states)), np.zeros(len(states), int)
        while len(going) and steps[going[0]] < self.time_limit:
            move = states[going], policy[states[going]]
            rewards[going] += self.rewards[move]
            points[going] += self.points[move]
            steps[going] += 1
            states[going], going = self.successors[move], going[~self.ends[move]]
        return points.clip(0, 1), rewards, steps

    def episode_length(self, epsilon: float = 1) -> float:
        """The expected steps in an episode, with this share of random actions, and otherwise the best."""
        states, actions = self.successors.shape
        values = np.zeros((states, actions))
        for _ in range(min(self.time_limit, 200) * bool(epsilon < 1 and self.ends.any())):
            values = self.rewards + 0.9 * ~self.ends * values.max(1)[self.successors]
        policy = epsilon / actions + (1 - epsilon) * np.eye(actions)[values.argmax(1)]
        alive, length = np.bincount(self.starts, minlength=states) / len(self.starts), 0.0
        for _ in range(min(self.time_limit, 2000)):
            length += alive.sum()
            flow = alive[:, None] * ~self.ends * policy
            alive = np.bincount(self.successors.ravel(), flow.ravel(), states).astype(float)
        return length + alive.sum() * max(0, self.time_limit - 2000)


class TabularTask(Task):
    @abstractmethod
    def mdp(self, seed: int) -> Mdp: ...

    def make(self, seed: int) -> "TabularEnv":
        return TabularEnv(_shared(self, seed))

    @property
    def has_few_states(self) -> bool:
        return True

    @property
    def states(self) -> int:
        return len(_shared(self).images)

    @property
    def actions(self) -> int:
        return _shared(self).successors.shape[1]

    @property
    def image_shape(self) -> tuple[int, int]:
        return _shared(self).images.shape[1:]

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(_shared(self).variables)

    def episode_length(self, epsilon: float) -> float:
        """An agent that is still learning acts as if at random, which is about a tenth of a phase."""
        return 0.1 * _episode_length(self, 1) + 0.9 * _episode_length(self, epsilon)

    def outcome(self, last_info: dict[str, Any]) -> dict[str, Any]:
        """A success scores 1, or in a task without endings, more than a half."""
        score = last_info["score"]
        return {"success": int(score == 1 or (score > 0.5 and not _shared(self).ends.any())), "score": score}


@lru_cache(8)
def _shared(task: TabularTask, seed: int = 0) -> Mdp:
    return task.mdp(seed)


@lru_cache
def _episode_length(task: TabularTask, epsilon: float) -> float:
    return _shared(task).episode_length(epsilon)


class Maze(TabularTask):
    """Seen from above. Its variables include `row`, `column` and `goal`."""

    @property
    def actions(self) -> int:
        return len(MOVES)

    @property
    def has_few_patches(self) -> bool:
        return True

    def images(self, rows: Array, columns: Array) -> npt.NDArray[np.float32]:
        """One for each of the agent's cells. Wherever it never is, there is wall."""
        images = np.full((len(rows), *self.image_shape), WALL, np.float32)
        images[:, rows, columns] = FLOOR
        images[np.arange(len(rows)), rows, columns] = AGENT
        return images

    def changing_pixels(self) -> Array:
        return np.ptp(_shared(self).images, axis=0) > 0 if self.has_few_patches else super().changing_pixels()

    def pictures(self, seed: int) -> Arrays:
        variables, cells = self.mdp(seed).variables, np.full(self.image_shape, "wall", object)
        cells[variables["row"], variables["column"]] = np.where(variables["goal"], "goal", "floor")
        return {"{}": cells}

    def caption(self, seed: int) -> list[str]:
        return ["The agent sees the walls and itself, but no goal."]


def own_goal(seed: int) -> str:
    return f"Each seed draws its own goal; this is seed {seed}'s."


class TabularEnv(gymnasium.Env[Array, Any]):
    def __init__(self, mdp: Mdp) -> None:
        self.mdp = mdp
        shape = (1, *mdp.images.shape[1:])
        self.observation_space = gymnasium.spaces.Box(-1, mdp.images.max(), shape, np.float32)
        self.action_space = gymnasium.spaces.Discrete(mdp.successors.shape[1])
        self.state, self._steps, self._points = 0, 0, 0.0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self._steps, self._points = int(self.np_random.choice(self.mdp.starts)), 0, 0.0
        return self._observe()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        is_plain = type(action) is int and 0 <= action < self.mdp.successors.shape[1]  # `contains` is slow.
        if not is_plain and not self.action_space.contains(action):
            raise ValueError(f"the action must be in {self.action_space}, not {action!r}")
        mdp, move = self.mdp, (self.state, action)
        self.state, self._steps = int(mdp.successors[move]), self._steps + 1
        self._points += mdp.points[move]
        terminated, (image, info) = bool(mdp.ends[move]), self._observe()
        truncated = not terminated and self._steps >= mdp.time_limit
        if terminated or truncated:
            info["score"] = float(np.clip(self._points, 0, 1))
        return image, float(mdp.rewards[move]), terminated, truncated, info

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        info = {name: values[self.state].item() for name, values in self.mdp.variables.items()}
        return self.mdp.images[self.state, None].copy(), info


def make_env(kind: str, maze_seed: int = 0, **settings: Any) -> TabularEnv:
    """For Gymnasium. `maze_seed` picks what the run with that seed has: its goal, pixel order or noise."""
    return TabularEnv(Task.named(kind)(**settings).mdp(maze_seed))
