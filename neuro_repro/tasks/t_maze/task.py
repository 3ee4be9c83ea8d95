"""The alternating T-maze."""

from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from neuro_repro.spec.base import Index
from neuro_repro.spec.task import TimeLimit
from neuro_repro.tasks.tabular import MOVES, Cell, Maze, Mdp

UP, RIGHT, DOWN, LEFT = range(4)
CELLS = [(row, column) for row in range(1, 6) for column in range(1, 6) if row in (1, 5) or column % 2]
START, LEFT_CORNER, RIGHT_CORNER = (5, 3), (1, 1), (1, 5)
TARGETS = (LEFT_CORNER, START, RIGHT_CORNER, START)
REWARD, PENALTY, STEPS_BETWEEN_REWARDS = 5, -1, 6
# Where the agent may not go, by its cell and the number of its next target.
BARRIERS = {
    (LEFT_CORNER, 1): {RIGHT},
    (RIGHT_CORNER, 3): {LEFT},
    (START, 0): {LEFT, RIGHT},
    (START, 2): {LEFT, RIGHT},
}
# The number of the next target, and the path so far with the latest cell first.
State = tuple[int, tuple[Cell, ...]]


class TMaze(Maze):
    """Up the stem, then left and right in turn. The image keeps a fading trace of the path."""

    image_shape: ClassVar[tuple[int, int]] = (7, 7)
    has_few_states: ClassVar[bool] = False
    variables: ClassVar[tuple[str, ...]] = ("row", "column", "goal", "stem", "turn")
    main_variables = ("row", "column", "turn")

    memory: Annotated[Index, Field(le=6)] = 6
    """Earlier positions that show in the image."""
    fading: float = Field(0.9, gt=0, le=1)
    """The factor by which each of them is fainter than the next."""
    time_limit: TimeLimit = 2000
    """Steps in an episode."""

    @property
    def states(self) -> int:
        """A bound: a step has about three outcomes."""
        return 100 * 3**self.memory

    @property
    def return_range(self) -> tuple[float, float]:
        """A step costs at most 1, and rewards of 5 lie at least 6 steps apart."""
        return -self.time_limit, 5 * (self.time_limit // 6)

    @property
    def drawing(self) -> str:
        return f"An alternating T-maze, with a trace of {self.memory} steps."

    def mdp(self, seed: int) -> Mdp:
        """Actions: 0 up, 1 right, 2 down, 3 left.

        Rewards: 5 at the left corner, the start, the right corner and the start, in that order; -1 for
        walking into a wall or a barrier. Endings: truncated at `time_limit`.
        Score: the share of the best return.
        """
        return _enumerated(self)


def _step(state: State, action: int, memory: int) -> tuple[State, int]:
    target, path = state
    (row, column), (down, right) = path[0], MOVES[action]
    cell = row + down, column + right
    if cell not in CELLS or action in BARRIERS.get((path[0], target), ()):
        return (target, (path[0], *path[:memory])), PENALTY
    collected = cell == TARGETS[target]
    return ((target + collected) % len(TARGETS), (cell, *path[:memory])), REWARD * collected


@lru_cache(2)
def _enumerated(maze: TMaze) -> Mdp:
    states: list[State] = [(0, (START,))]
    numbers, successors, rewards = {states[0]: 0}, [], []
    for state in states:  # It grows as states are found.
        for action in range(maze.actions):
            following, reward = _step(state, action, maze.memory)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            successors.append(numbers[following])
            rewards.append(reward)

    rows, columns = np.array([path[0] for _, path in states]).T
    images = maze.images(rows, columns)
    for age in range(1, maze.memory + 1):
        state_numbers, cells = zip(
            *((n, path[age]) for n, (_, path) in enumerate(states) if age < len(path)), strict=True
        )
        images[(np.array(state_numbers), *np.array(cells).T)] += np.float32(maze.fading**age)
    reward_table = np.array(rewards, np.float32).reshape(-1, maze.actions)
    target = np.array([target for target, _ in states])
    return Mdp(
        images=images,
        successors=np.array(successors, np.int32).reshape(-1, maze.actions),
        rewards=reward_table,
        ends=np.zeros(reward_table.shape, bool),
        points=reward_table.astype(float) / (REWARD * max(1, maze.time_limit // STEPS_BETWEEN_REWARDS)),
        starts=np.zeros(1, np.int32),
        time_limit=maze.time_limit,
        variables={
            "row": rows,
            "column": columns,
            "goal": np.array([path[0] in TARGETS for _, path in states]),
            # Up the stem from 0, or -1; and the turn that is due, -1 left or 1 right.
            "stem": np.where(columns == START[1], START[0] - rows, -1),
            "turn": np.where(np.isin(target, (0, 3)), -1, 1),
        },
    )
