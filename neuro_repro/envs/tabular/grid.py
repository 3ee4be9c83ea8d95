"""Grid mazes."""

from typing import Any

import numpy as np
import numpy.typing as npt

from neuro_repro.envs.tabular.task import Task
from neuro_repro.spec.grid import MOVES, Cell, Grid
from neuro_repro.streams import stream

WALL, FLOOR, AGENT = -1, 0, 1
OPEN_ARENA = "\n".join(["#" * 10, *["#........#"] * 8, "#" * 10])


def birds_eye_images(
    shape: tuple[int, int], rows: npt.NDArray[Any], columns: npt.NDArray[Any]
) -> npt.NDArray[np.float32]:
    """An image for each of the agent's cells. Wherever it never is, there is wall."""
    images = np.full((len(rows), *shape), WALL, np.float32)
    images[:, rows, columns] = FLOOR
    images[np.arange(len(rows)), rows, columns] = AGENT
    return images


def _random_goal(grid: Grid, seed: int) -> Cell:
    random, floor = stream(seed, "goal"), grid.possible_goals
    goal = floor[random.integers(len(floor))]
    for _ in range(grid.goal_moves):
        far = [
            cell
            for cell in floor
            if max(abs(cell[0] - goal[0]), abs(cell[1] - goal[1])) >= grid.goal_distance
        ]
        goal = far[random.integers(len(far))]
    return goal


def grid_task(grid: Grid, seed: int) -> Task:
    """Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall or off the map stays in place.

    Observations: wall -1, floor 0, agent 1; goals are not shown. Rewards: a goal's, on entering it.
    Endings: terminated at a goal, truncated at `time_limit`. Score: the share of episodes that end rewarded.
    """
    cells = grid.cells()
    state_of = {cell: state for state, cell in enumerate(cells)}
    goals = grid.marked_goals or {_random_goal(grid, seed): grid.reward}
    starts = grid.cells("S") or [cell for cell in grid.cells(".?") if cell not in goals]
    is_goal = np.array([cell in goals for cell in cells])
    successors = np.array(
        [
            [state_of.get((r + down, c + right), state) for down, right in MOVES]
            for (r, c), state in state_of.items()
        ],
        np.int32,
    )
    rewards = np.array([goals.get(cell, 0) for cell in cells], np.float32)[successors]

    rows, columns = np.array(cells).T
    images = birds_eye_images(grid.image_shape, rows, columns)
    if grid.pixels == "scrambled":
        order = stream(seed, "pixels").permutation(images[0].size)
        images = images.reshape(len(cells), -1).take(order, axis=1).reshape(images.shape)
    if grid.shuffled:
        images = images[stream(seed, "shuffle").permutation(len(cells))]

    return Task(
        images=images,
        successors=successors,
        rewards=rewards,
        ends=is_goal[successors],
        points=(rewards > 0).astype(float),
        starts=np.array([state_of[cell] for cell in starts], np.int32),
        time_limit=grid.time_limit,
        variables={"row": rows, "column": columns, "goal": is_goal},
    )
