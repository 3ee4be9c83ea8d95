"""Checks that a grid's map can be solved."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from neuro_repro.spec.base import Mistake
from neuro_repro.tasks.tabular import MOVES, Cell

if TYPE_CHECKING:
    from neuro_repro.tasks.grid.task import Grid


@lru_cache(256)
def check_routes(grid: "Grid") -> None:
    for line, text in enumerate(grid.map.splitlines(), 1):
        for mark in sorted(set(text) - {*"#.?GS", *grid.other_goals}):
            message = f"{mark!r} is not part of a map. Use # . G and S, or give it a reward in `other_goals`"
            raise Mistake(message, "map", line=line)
    goals, floor, starts = list(grid.marked_goals), grid.possible_goals, grid.starts
    if isinstance(grid.goal, tuple) and grid.goal not in grid.cells(".?G"):
        height, width = grid.image_shape
        raise Mistake(
            f"{list(grid.goal)} is not a free floor cell of this {height}x{width} map. Rows and columns "
            "count from 0 at the top left, walls included",
            "goal",
        )
    if grid.goal == "map" and not goals and grid.reward:
        raise Mistake(
            "the map has no goal. Mark one with G, or add `goal: random`; `reward: 0` needs none", "map"
        )
    if grid.goal == "random" and goals:
        raise Mistake(
            "the map marks a goal and the goal is `random`. Remove the mark, or write `goal: map`", "map"
        )
    if not starts or (grid.goal == "random" and len({*floor, *starts}) < max(2, len(grid.cells("S")) + 1)):
        raise Mistake("the map has no room for both a start and a goal. Add floor", "map")
    if grid.goal_moves:
        _check_room_to_move(grid, floor)
    rewarded = [cell for cell, pay in grid.marked_goals.items() if pay > 0]
    if not rewarded and grid.goal != "random":
        return  # Nothing has to be reached.
    distances = steps_from(rewarded or floor[:1], set(grid.cells()) - set(goals))
    for row, column in starts if goals else grid.cells():
        cell = f"row {row + 1}, column {column + 1} (counting from 1)"
        if (row, column) not in distances:
            target = "the goal" if goals else f"a goal at row {floor[0][0] + 1}, column {floor[0][1] + 1}"
            message = f"{target} cannot be reached from {cell}. Open a way, or make that cell a wall"
            raise Mistake(message, "map", line=row + 1)
        if goals and distances[row, column] > grid.time_limit:
            raise Mistake(
                f"the goal is {distances[row, column]} steps from {cell}, so it cannot be reached within the "
                f"`time_limit` of {grid.time_limit}. Raise that",
                "map",
                line=row + 1,
            )
    if not goals:
        _check_random_goals_in_time(grid, starts, floor)


def _check_random_goals_in_time(grid: "Grid", starts: list[Cell], goals: list[Cell]) -> None:
    """Looks for the farthest pair by going back and forth, which finds it in all but contrived mazes."""
    cell = starts[0]
    for others in (goals, starts, goals):
        distances = steps_from([cell], set(grid.cells()))
        cell = max(others, key=distances.__getitem__)
    if distances[cell] > grid.time_limit:
        raise Mistake(
            f"a random goal can be {distances[cell]} steps from a start; raise `time_limit` to at least that",
            "map",
        )


def _check_room_to_move(grid: "Grid", floor: list[Cell]) -> None:
    if grid.goal != "random":
        raise Mistake("only a random goal can be moved. Write `goal: random`, or move the G", "goal_moves")
    spans = [(min(axis), max(axis)) for axis in zip(*floor, strict=True)]
    farthest = min(
        max(max(at - low, high - at) for at, (low, high) in zip(cell, spans, strict=True)) for cell in floor
    )
    if farthest < grid.goal_distance:
        raise Mistake(
            f"a goal cannot always move that far here. Write `goal_distance: {farthest}`", "goal_moves"
        )


def steps_from(sources: Iterable[Cell], open_cells: set[Cell]) -> dict[Cell, int]:
    distances = dict.fromkeys(sources, 0)
    queue = deque(distances)
    while queue:
        row, column = here = queue.popleft()
        for down, right in MOVES:
            if (there := (row + down, column + right)) in open_cells and there not in distances:
                distances[there] = distances[here] + 1
                queue.append(there)
    return distances
