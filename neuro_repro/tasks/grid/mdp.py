"""A grid's tables of states, with the goal and the shuffle that a seed draws."""

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

from neuro_repro.streams import stream
from neuro_repro.tasks.grid.routes import steps_from
from neuro_repro.tasks.tabular import MOVES, Cell, Mdp

if TYPE_CHECKING:
    from neuro_repro.tasks.grid.task import Grid


def _inner_and_edge(grid: "Grid", own: list[Cell]) -> tuple[list[Cell], list[Cell]]:
    """The cells that draws are made among. They depend on the map's size alone, so like maps get like draws.

    The edge has a random stream of its own, which a maze with walls all round never depends on.
    """
    if not grid.paired_draws:
        return own, []
    height, width = grid.image_shape
    inner = list(product(range(1, height - 1), range(1, width - 1)))
    return inner, sorted(set(product(range(height), range(width))) - set(inner))


def random_goal(grid: "Grid", seed: int) -> Cell:
    """A draw that cannot be a goal is repeated, so a wall moves only the goals that it covers."""
    random, allowed = stream(seed, "goal"), set(grid.possible_goals)
    parts, goal = _inner_and_edge(grid, grid.possible_goals), None
    for move in range(grid.goal_moves + 1):
        inner, edge = (
            [cell for cell in part if not goal or _apart(cell, goal) >= grid.goal_distance] for part in parts
        )
        at_edge, goal = stream(seed, f"goal/edge/{move}"), None
        while goal not in allowed:
            index = at_edge.integers(len(edge) + len(inner))
            goal = edge[index] if index < len(edge) else inner[random.integers(len(inner))]
    assert goal
    return goal


def _apart(first: Cell, second: Cell) -> int:
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]))


def _shuffled_states(grid: "Grid", state_of: dict[Cell, int], seed: int) -> list[int]:
    """Whose image each state shows. One that draws a wall takes the wall's draw, so the others stay."""
    cells, edge = _inner_and_edge(grid, list(state_of))
    order, at_edge = stream(seed, "shuffle").permutation(len(cells)).tolist(), stream(seed, "shuffle/edge")
    for new in range(len(cells), len(cells) + len(edge)):  # Fisher and Yates's shuffle, a cell at a time
        order.append(new)
        other = at_edge.integers(new + 1)
        order[new], order[other] = order[other], new
    cells = cells + edge
    drawn = {cell: cells[other] for cell, other in zip(cells, order, strict=True)}
    states = []
    for cell in state_of:
        shown = drawn[cell]
        while shown not in state_of:
            shown = drawn[shown]
        states.append(state_of[shown])
    return states


def _best_rewards(grid: "Grid", goals: dict[Cell, float], starts: list[Cell]) -> npt.NDArray[np.float32]:
    """The most that can be earned from each cell, or infinity. A goal may lie behind another, or too far."""
    best, floor = dict.fromkeys(grid.cells(), np.inf), set(grid.cells()) - set(goals)
    for pay in sorted({pay for pay in goals.values() if pay > 0}):
        steps = steps_from([goal for goal in goals if goals[goal] == pay], floor)
        if any(steps.get(start, np.inf) <= grid.time_limit for start in starts):
            best |= dict.fromkeys(steps, pay)
    return np.array(list(best.values()), np.float32)


def grid_mdp(grid: "Grid", seed: int) -> Mdp:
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
    moves = [
        [state_of.get((r + dr, c + dc), state) for dr, dc in MOVES] for (r, c), state in state_of.items()
    ]
    successors = np.array(moves, np.int32)
    rewards = np.array([goals.get(cell, 0) for cell in cells], np.float32)[successors]

    rows, columns = np.array(cells).T
    images = grid.images(rows, columns)
    if grid.pixels == "scrambled":
        order = stream(seed, "pixels").permutation(images[0].size)
        images = images.reshape(len(cells), -1).take(order, axis=1).reshape(images.shape)
    if grid.shuffled:
        images = images[_shuffled_states(grid, state_of, seed)]

    return Mdp(
        images=images,
        successors=successors,
        rewards=rewards,
        ends=is_goal[successors],
        points=rewards.clip(0).astype(float) / _best_rewards(grid, goals, starts)[:, None],
        starts=np.array([state_of[cell] for cell in starts], np.int32),
        time_limit=grid.time_limit,
        variables={"row": rows, "column": columns, "goal": is_goal},
    )
