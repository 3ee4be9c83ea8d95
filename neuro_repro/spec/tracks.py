"""Settings of the first paper's other tasks: the circular track, the alternating T-maze and the corridor."""

from math import ceil
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neuro_repro.spec.base import Count, Index, Mistake, Reward, Settings

TimeLimit = Annotated[Count, Field(le=1_000_000)]


class Ring(Settings):
    """A track round the edge of a square arena, run clockwise. One random cell pays 1, and ends nothing."""

    actions: ClassVar[int] = 4

    kind: Literal["ring"] = "ring"
    """The kind of environment."""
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


class TMaze(Settings):
    """Up the stem, then left and right in turn. The image keeps a fading trace of the path."""

    actions: ClassVar[int] = 4
    image_shape: ClassVar[tuple[int, int]] = (7, 7)

    kind: Literal["t_maze"] = "t_maze"
    """The kind of environment."""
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


class Corridor(Settings):
    """Noise, then one of two gratings. Licking at the end pays 1 after the vertical one."""

    actions: ClassVar[int] = 3
    image_shape: ClassVar[tuple[int, int]] = (10, 60)

    kind: Literal["corridor"] = "corridor"
    """The kind of environment."""
    approach: Annotated[Count, Field(le=20)] = 5
    """Places that show noise."""
    grating: Annotated[Count, Field(le=10)] = 5
    """Places that show the grating, each shifted by a pixel."""
    wrong_lick: Reward = -1.0
    """The reward for licking after the angled grating. At 0 such trials have no wrong answer, and are not
    scored."""
    time_limit: TimeLimit = 100_000
    """Steps after which an episode is cut off."""

    @property
    def states(self) -> int:
        return 2 * (self.approach + self.grating + 1)

    @property
    def return_range(self) -> tuple[float, float]:
        return min(0, self.wrong_lick), 1

    @property
    def drawing(self) -> str:
        return f"A corridor with {self.approach} places of noise, then {self.grating} of a grating."
