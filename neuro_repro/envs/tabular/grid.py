"""Grid mazes."""

from itertools import product
from typing import Any

import numpy as np
import numpy.typing as npt

from neuro_repro.envs.tabular.task import Task
from neuro_repro.spec.grid import MOVES, Cell, Grid, steps_from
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


def _drawn_among(grid: Grid, cells: list[Cell]) -> list[Cell]:
    """Cells that include `cells` and do not depend on the inner walls, so that like maps get like draws."""
    if not grid.paired_draws:
        return cells
    height, width = grid.image_shape
    inner = list(product(range(1, height - 1), range(1, width - 1)))
    return inner if set(cells) <= set(inner) else list(product(range(height), range(width)))


def random_goal(grid: Grid, seed: int) -> Cell:
    """A draw that cannot be a goal is repeated, so a wall moves only the goals that it covers."""
    random, allowed = stream(seed, "goal"), set(grid.possible_goals)
    cells = grid.cells("?") or _drawn_among(grid, grid.possible_goals)

    def draw(candidates: list[Cell]) -> Cell:
        while (cell := candidates[random.integers(len(candidates))]) not in allowed:
            pass
        return cell

    goal = draw(cells)
    for _ in range(grid.goal_moves):
        goal = draw(
            [
                cell
                for cell in cells
                if max(abs(cell[0] - goal[0]), abs(cell[1] - goal[1])) >= grid.goal_distance
            ]
        )
    return goal


def _shuffled_states(grid: Grid, state_of: dict[Cell, int], seed: int) -> list[int]:
    """Whose image each state shows. One that draws a wall takes the wall's draw, so the others stay."""
    cells = _drawn_among(grid, list(state_of))
    drawn = {
        cell: cells[other]
        for cell, other in zip(cells, stream(seed, "shuffle").permutation(len(cells)), strict=True)
    }
    states = []
    for cell in state_of:
        other = drawn[cell]
        while other not in state_of:
            other = drawn[other]
        states.append(state_of[other])
    return states


def _best_rewards(cells: list[Cell], goals: dict[Cell, float]) -> npt.NDArray[np.float32]:
    """The most that can be earned from each cell, or infinity. A goal may block the way to another."""
    best, floor = dict.fromkeys(cells, np.inf), set(cells) - set(goals)
    for pay in sorted({pay for pay in goals.values() if pay > 0}):
        best |= dict.fromkeys(steps_from([goal for goal in goals if goals[goal] == pay], floor), pay)
    return np.array(list(best.values()), np.float32)


def grid_task(grid: Grid, seed: int) -> Task:
    """Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall or off the map stays in place.

    Observations: wall -1, floor 0, agent 1; goals are not shown. Rewards: a goal's, on entering it.
    Endings: terminated at a goal, truncated at `time_limit`.
    Score: the reward as a share of the best that could be reached; 0 for a penalty, or if nothing pays.
    """
    cells = grid.cells()
    state_of = {cell: state for state, cell in enumerate(cells)}
    goals = {random_goal(grid, seed): grid.reward} if grid.goal == "random" else grid.marked_goals
    starts = grid.cells("S") or [cell for cell in grid.starts if cell not in goals]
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
        images = images[_shuffled_states(grid, state_of, seed)]

    return Task(
        images=images,
        successors=successors,
        rewards=rewards,
        ends=is_goal[successors],
        points=rewards.clip(0).astype(float) / _best_rewards(cells, goals)[:, None],
        starts=np.array([state_of[cell] for cell in starts], np.int32),
        time_limit=grid.time_limit,
        variables={"row": rows, "column": columns, "goal": is_goal},
    )
