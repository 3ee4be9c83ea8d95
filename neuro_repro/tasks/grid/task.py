"""Grid mazes, drawn as text."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from textwrap import dedent
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.files import Arrays
from neuro_repro.spec.base import Count, Index, Mistake, Reward, one_message
from neuro_repro.spec.task import TimeLimit
from neuro_repro.tasks.grid.mdp import grid_mdp, random_goal
from neuro_repro.tasks.grid.routes import check_routes
from neuro_repro.tasks.tabular import Cell, Maze, Mdp, TabularEnv, own_goal

Goal = Literal["map", "random"] | tuple[Index, Index]
MAX_SIDE, SEEDS_NAMED = 64, 10
OPEN_ARENA = "\n".join(["#" * 10, *["#........#"] * 8, "#" * 10])


class Grid(Maze):
    """A maze seen from above. The agent has to find a goal that it cannot see."""

    main_variables = ("row", "column")

    map: str
    """Rows under `map: |`, with `#` for wall, `.` floor, `G` goal and `S` start. Without `S`,
    any floor is a start."""
    goal: Annotated[Goal, one_message("`map`, `random` or [row, column], as in [1, 4]")] = "map"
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
    time_limit: TimeLimit = 150
    """Steps after which an episode is cut off."""

    # Checkpoints of format 1 drew goals and shuffles in another way, and must go on seeing theirs.
    paired_draws: SkipJsonSchema[bool] = True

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
        check_routes(self)
        return self

    @property
    def image_shape(self) -> tuple[int, int]:
        rows = self.map.splitlines()
        return len(rows), len(rows[0])

    @property
    def states(self) -> int:
        return len(self.cells())

    @property
    def has_few_patches(self) -> bool:
        return self.pixels == "plain"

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

    def mdp(self, seed: int) -> Mdp:
        return grid_mdp(self, seed)

    def pictures(self, seed: int) -> Arrays:
        (cells,) = super().pictures(seed).values()
        for cell in self.cells("".join(self.other_goals)):
            cells[cell] = "other goal" if self.marked_goals[cell] >= 0 else "penalty"
        for cell in self.cells("S"):
            cells[cell] = "start"
        return {"{}" + self.shuffled * " (images shuffled)": cells}

    def caption(self, seed: int) -> list[str]:
        more = {
            own_goal(seed): self.goal == "random",
            "Its pixels are scrambled.": self.pixels == "scrambled",
        }
        return super().caption(seed) + [sentence for sentence, holds in more.items() if holds]

    def warnings(self, rivals: Sequence[Any], seeds: range) -> Iterator[str]:
        if self.return_range[0] < 0 == self.return_range[1]:
            yield "nothing pays, so every score is 0. `of: reward` shows the avoidance."
        grids = [grid for grid in rivals if grid.kind == self.kind and grid.goal == "random"]
        by_map = {grid.map: grid for grid in grids}
        # A goal that the spec moves differently is meant to differ.
        if len(by_map) < 2 or self != grids[0] or len({(g.goal_moves, g.goal_distance) for g in grids}) > 1:
            return
        if unpaired := [seed for seed in seeds if len({random_goal(g, seed) for g in by_map.values()}) > 1]:
            named = ", ".join(map(str, unpaired[:SEEDS_NAMED])) + ", ..." * (len(unpaired) > SEEDS_NAMED)
            yield (
                f"{len(unpaired)} of {len(seeds)} seeds ({named}) drew a goal that not every map allows, "
                "so their goals differ. Mark the same cells with ? in all maps."
            )

    def check_follows(self, previous: Any) -> None:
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


def make_env(maze_seed: int = 0, **settings: Any) -> TabularEnv:
    """For Gymnasium. Without a map it is the first paper's arena."""
    arena = {} if "map" in settings else {"map": OPEN_ARENA, "goal": "random"}
    return Grid(**arena | settings).make(maze_seed)
