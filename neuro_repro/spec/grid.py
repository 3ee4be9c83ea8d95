"""Settings of a grid maze, and the checks that its map can be solved."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from textwrap import dedent
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator

from neuro_repro.spec.base import Count, Mistake, Settings

MAX_SIDE = 64
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left
Cell = tuple[int, int]


class Grid(Settings):
    """A maze seen from above. The agent has to find a goal that it cannot see."""

    actions: ClassVar[int] = len(MOVES)

    kind: Literal["grid"] = "grid"
    """The kind of environment."""
    map: str
    """Rows under `map: |`, with `#` for wall, `.` floor, `G` goal and `S` start. Without `S`,
    any floor is a start."""
    goal: Literal["map", "random"] = "map"
    """`map`: each `G` is a goal. `random`: each seed draws one floor cell."""
    pixels: Literal["plain", "scrambled"] = "plain"
    """`scrambled`: each seed sees the pixels in its own fixed random order, so the image hides the layout."""
    reward: float = Field(1.0, ge=-1e6, le=1e6)
    """The reward for entering a goal."""
    time_limit: Annotated[Count, Field(le=1_000_000)] = 150
    """Steps after which an episode is cut off."""

    @field_validator("map", mode="before")
    @classmethod
    def _tidy(cls, text: Any) -> str:
        if not isinstance(text, str) or not text.strip():
            raise ValueError(
                "no map found. Write `map: |` and indent the rows below it; otherwise # starts a comment"
            )
        rows = [row.rstrip() for row in dedent(text).rstrip().splitlines()]
        filled = [(line, row) for line, row in enumerate(rows, 1) if row]
        (first_line, first), width = filled[0], max(map(len, rows))
        for line, row in filled:
            if strange := next((char for char in row if char not in "#.GS"), None):
                raise Mistake(
                    f"{strange!r} in column {row.index(strange) + 1} is not part of a map. "
                    "Use # for wall, . floor, G goal and S start, in rows under `map: |`",
                    line=line,
                )
        if max(len(filled), width) > MAX_SIDE:
            raise ValueError(
                f"the map is {len(filled)}x{width}; the limit is {MAX_SIDE}x{MAX_SIDE}. Shrink it"
            )
        for line, row in enumerate(rows[first_line - 1 :], first_line):
            if len(row) != len(first):
                raise Mistake(
                    f"this row has {len(row)} cells and the first has {len(first)}; even them", line=line
                )
        return "\n".join(row for _, row in filled)

    @model_validator(mode="after")
    def _can_be_solved(self) -> "Grid":
        _check_routes(self)
        return self

    @property
    def image_shape(self) -> tuple[int, int]:
        rows = self.map.splitlines()
        return len(rows), len(rows[0])

    @property
    def drawing(self) -> str:
        return self.map + ("\nEach seed draws its own goal." if self.goal == "random" else "")

    def cells(self, marks: str = ".GS") -> list[Cell]:
        rows = self.map.splitlines()
        return [(r, c) for r, row in enumerate(rows) for c, char in enumerate(row) if char in marks]


@lru_cache(256)
def _check_routes(grid: Grid) -> None:
    goals, floor, starts = grid.cells("G"), grid.cells("."), grid.cells("S") or grid.cells(".")
    if grid.goal == "map" and not goals:
        raise Mistake("the map has no goal. Mark one with G, or add `goal: random`", "map")
    if grid.goal == "random" and goals:
        raise Mistake("the map has a G and the goal is `random`. Remove the G, or write `goal: map`", "map")
    if not starts or (not goals and len({*floor, *starts}) < max(2, len(grid.cells("S")) + 1)):
        raise Mistake("the map has no room for both a start and a goal. Add floor", "map")
    distances = _distances(goals or floor[:1], set(grid.cells()))
    for row, column in starts if goals else grid.cells():
        cell = f"row {row + 1}, column {column + 1}"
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


def _distances(sources: Iterable[Cell], open_cells: set[Cell]) -> dict[Cell, int]:
    distances = dict.fromkeys(sources, 0)
    queue = deque(distances)
    while queue:
        row, column = here = queue.popleft()
        for down, right in MOVES:
            if (there := (row + down, column + right)) in open_cells and there not in distances:
                distances[there] = distances[here] + 1
                queue.append(there)
    return distances
