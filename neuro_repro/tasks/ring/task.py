"""The circular track."""

from math import ceil
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from neuro_repro.spec.base import Count, Mistake
from neuro_repro.spec.task import TimeLimit
from neuro_repro.streams import stream
from neuro_repro.tasks.tabular import MOVES, Maze, Mdp, own_goal


class Ring(Maze):
    """A track round the edge of a square arena, run clockwise. One random cell pays 1, and ends nothing."""

    main_variables = ("position",)

    side: Annotated[Count, Field(ge=3, le=62)] = 8
    """Cells along each side of the square."""
    time_limit: TimeLimit = 150
    """Steps in an episode."""

    @model_validator(mode="after")
    def _allows_a_lap(self) -> Self:
        if self.time_limit < self.states:
            raise Mistake(f"a lap takes {self.states} steps; raise `time_limit` to at least that", "side")
        return self

    @property
    def image_shape(self) -> tuple[int, int]:
        return self.side + 2, self.side + 2

    @property
    def states(self) -> int:
        return 4 * (self.side - 1)

    @property
    def return_range(self) -> tuple[float, float]:
        return 0, ceil(self.time_limit / self.states)

    @property
    def drawing(self) -> str:
        return f"A circular track of {self.states} cells."

    def caption(self, seed: int) -> list[str]:
        return [*super().caption(seed), own_goal(seed)]

    def mdp(self, seed: int) -> Mdp:
        """Actions: 0 up, 1 right, 2 down, 3 left. Only the one that leads clockwise moves the agent.

        Rewards: 1 on entering the seed's reward cell. Endings: truncated at `time_limit`.
        Score: the rewards earned, as a share of those that a runner who never stops is sure to get.
        """
        clockwise = np.repeat([1, 2, 3, 0], self.side - 1)
        moves = np.array(MOVES)[clockwise]
        rows, columns = (1 + moves.cumsum(0) - moves).T
        position = np.arange(self.states, dtype=np.int32)
        goal = stream(seed, "goal").integers(self.states)
        advances = clockwise[:, None] == np.arange(self.actions)
        successors = (position[:, None] + advances) % self.states
        rewards = (advances & (successors == goal)).astype(np.float32)
        return Mdp(
            images=self.images(rows, columns),
            successors=successors,
            rewards=rewards,
            ends=np.zeros_like(advances),
            points=rewards.astype(float) / max(1, self.time_limit // self.states),
            starts=position,
            time_limit=self.time_limit,
            variables={"row": rows, "column": columns, "goal": position == goal, "position": position},
        )
