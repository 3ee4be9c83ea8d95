"""Grid mazes."""

from typing import Any

import numpy as np

from neuro_repro.envs.tabular import TabularEnv, Task
from neuro_repro.spec.grid import MOVES, Grid
from neuro_repro.streams import stream

WALL, FLOOR, AGENT = -1, 0, 1
OPEN_ARENA = "\n".join(["#" * 10, *["#........#"] * 8, "#" * 10])


def grid_task(grid: Grid, seed: int) -> Task:
    """The maze of one seed, which decides a random goal and the order of scrambled pixels."""
    cells = grid.cells()
    state_of = {cell: state for state, cell in enumerate(cells)}
    floor = grid.cells(".")
    goals = grid.cells("G") or [floor[stream(seed, "goal").integers(len(floor))]]
    starts = grid.cells("S") or [cell for cell in floor if cell not in goals]
    is_goal = np.array([cell in goals for cell in cells])
    successors = np.array(
        [
            [state_of.get((r + down, c + right), state) for down, right in MOVES]
            for (r, c), state in state_of.items()
        ],
        np.int32,
    )

    rows, columns = np.array(cells).T
    images = np.full((len(cells), *grid.image_shape), WALL, np.float32)
    images[:, rows, columns] = FLOOR
    images[np.arange(len(cells)), rows, columns] = AGENT
    if grid.pixels == "scrambled":
        order = stream(seed, "pixels").permutation(images[0].size)
        images = images.reshape(len(cells), -1).take(order, axis=1).reshape(images.shape)

    return Task(
        images=images,
        successors=successors,
        rewards=np.where(is_goal[successors], grid.reward, 0).astype(np.float32),
        ends=is_goal[successors],
        starts=np.array([state_of[cell] for cell in starts], np.int32),
        time_limit=grid.time_limit,
        variables={"row": rows, "column": columns, "goal": is_goal},
    )


class GridEnv(TabularEnv):
    """`gymnasium.make("neuro_repro/Grid-v0", **settings)`, by default the first paper's 8x8 arena.

    Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall or off the map stays in place.
    Observations: float32 [1, rows, columns]; wall -1, floor 0, agent 1. The goal is not shown.
    Rewards: `reward` on entering a goal, otherwise 0.
    Endings: terminated at a goal, truncated at `time_limit`.

    `maze_seed` picks the random goal and the pixel order that the run with that seed has.
    """

    def __init__(self, maze_seed: int = 0, **settings: Any) -> None:
        if "map" not in settings:
            settings = {"map": OPEN_ARENA, "goal": "random", **settings}
        super().__init__(grid_task(Grid(**settings), maze_seed))
