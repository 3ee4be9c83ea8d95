"""Settings of a grid maze, and the checks that its map can be solved."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_uppercase
from textwrap import dedent
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.spec.base import Count, Index, Mistake, Reward, Settings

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
    goal: Literal["map", "random"] | tuple[Index, Index] = "map"
    """`map`: each `G` is a goal. `random`: each seed draws one of the cells marked `?`, or without
    any, a floor cell. `[row, column]`, from 0 at the top left: that cell, in place of any `G`."""
    goal_moves: Annotated[Index, Field(le=100)] = 0
    """How often a random goal has been moved. Phases with the same number have the same goal."""
    goal_distance: Count = 4
    """Each move takes it at least this many rows or columns away."""
    other_goals: dict[Annotated[str, Field(pattern="^[A-FH-RT-Z]$")], Reward] = Field(default_factory=dict)
    """More goals: for other capital letters of the map, their rewards."""
    shuffled: bool = False
    """Whether the cells swap their images at random, so that moves no longer lead where they seem to."""
    pixels: Literal["plain", "scrambled"] = "plain"
    """`scrambled`: each seed sees the pixels in its own fixed random order, so the image hides the layout."""
    reward: Reward = 1.0
    """The reward for entering `G`, or the `goal`. With 0 the map needs no goal: the maze is only explored."""
    time_limit: Annotated[Count, Field(le=1_000_000)] = 150
    """Steps after which an episode is cut off."""

    # Checkpoints of format 1 drew goals and shuffles in another way, and must go on seeing theirs.
    paired_draws: SkipJsonSchema[bool] = True

    @field_validator("goal", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: Any) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(
                f"found {value!r}; write `map`, `random` or [row, column], as in [1, 4]"
            ) from None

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
            if strange := next((char for char in row if char not in "#.?" + ascii_uppercase), None):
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
    def states(self) -> int:
        return len(self.cells())

    @property
    def possible_goals(self) -> list[Cell]:
        return self.cells("?") or self.cells(".")

    @property
    def marked_goals(self) -> dict[Cell, float]:
        own = [self.goal] if isinstance(self.goal, tuple) else self.cells("G")
        others = {cell: pay for mark, pay in self.other_goals.items() for cell in self.cells(mark)}
        return dict.fromkeys(own, self.reward) | others

    @property
    def return_range(self) -> tuple[float, float]:
        rewards = [0, self.reward, *self.other_goals.values()]
        return min(rewards), max(rewards)

    @property
    def starts(self) -> list[Cell]:
        """A random goal is yet to be taken out."""
        goals = self.marked_goals
        return self.cells("S") or [cell for cell in self.cells(".?G") if cell not in goals]

    @property
    def drawing(self) -> str:
        if not isinstance(self.goal, tuple):
            return self.map + ("\nEach seed draws its own goal." if self.goal == "random" else "")
        rows = [list(row) for row in self.map.replace("G", ".").splitlines()]
        rows[self.goal[0]][self.goal[1]] = "G"
        return "\n".join(map("".join, rows))

    def check_follows(self, previous: "Grid") -> None:
        if self.goal == previous.goal == "random" and self.possible_goals != previous.possible_goals:
            raise Mistake(
                "this change of the map would move each seed's random goal as well. "
                "Mark the cells where it may lie with ?, the same in both maps",
                "env",
                "map",
            )

    def cells(self, marks: str = ".?" + ascii_uppercase) -> list[Cell]:
        rows = self.map.splitlines()
        return [(r, c) for r, row in enumerate(rows) for c, char in enumerate(row) if char in marks]


@lru_cache(256)
def _check_routes(grid: Grid) -> None:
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


def _check_random_goals_in_time(grid: Grid, starts: list[Cell], goals: list[Cell]) -> None:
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


def _check_room_to_move(grid: Grid, floor: list[Cell]) -> None:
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
