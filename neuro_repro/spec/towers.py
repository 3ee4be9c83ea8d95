"""Settings of the accumulating-towers task. Distances are in centimetres."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from neuro_repro.spec.base import Count, Index, Reward, Settings

FIRST_TOWER = 6
"""No tower stands nearer the start, so that at the paper's visibility a trial opens with none shown."""

STEPS_AFTER_STEM = 23
"""One step into the arms, twelve to turn a right angle, and ten along an arm."""


class Camera(Settings):
    """The agent's eye: level, square, and 60 x 60 pixels."""

    field_of_view: float = Field(130.0, ge=30, le=150)
    """Degrees from one edge of the frame to the other."""

    height: float = Field(2.0, ge=0.5, le=5.5)
    """Centimetres above the floor. The walls are 6 cm high."""

    stripe_distance: float = Field(12.0, ge=0, le=10_000)
    """Centimetres of depth beyond which the walls' stripes fade to plain grey. 0 gives plain walls."""


class Rewards(Settings):
    """What each event pays. Every other step pays 0."""

    correct: Reward = 10.0
    """For reaching the end of the arm on the correct side."""

    wrong: Reward = 0.0
    """For reaching the end of the other arm."""

    overturn: Reward = -0.1
    """For trying to turn more than 15 degrees in the stem."""

    back_wall: Reward = -0.1
    """For a step that runs into the back wall."""


class Towers(Settings):
    """Walk down a corridor, then turn to the side on which more towers appeared."""

    actions: ClassVar[int] = 3
    image_shape: ClassVar[tuple[int, int]] = (60, 60)

    kind: Literal["towers"] = "towers"
    """Selects this task."""

    rule: Literal["more", "fewer"] = "more"
    """The correct side is that with more towers, or with fewer."""

    length: Count = Field(200, le=2000)
    """Centimetres from the start to the arms."""

    min_towers: Index = Field(1, le=1000)
    """The fewest towers on a side."""

    max_towers: Count = Field(15, le=1000)
    """The most towers on a side. Each side's count is uniform, and ties are drawn again."""

    gap: Count = Field(7, le=2000)
    """The least distance, centre to centre, between two towers on the same side, in centimetres."""

    visibility: Count = Field(5, le=2000)
    """A tower appears when it is this many centimetres ahead, and vanishes once passed."""

    delay: Index = Field(0, le=2000)
    """The last this many centimetres of `length` hold no towers."""

    time_limit: Count = Field(1000, le=1_000_000)
    """Steps after which an unfinished trial is cut short."""

    camera: Camera = Camera()
    """What the agent sees through."""

    rewards: Rewards = Rewards()
    """What the agent is paid."""

    @property
    def return_range(self) -> tuple[float, float]:
        pay = self.rewards
        steps, endings = (0, pay.overturn, pay.back_wall), (0, pay.correct, pay.wrong)
        return min(endings) + self.time_limit * min(steps), max(endings) + self.time_limit * max(steps)

    @property
    def drawing(self) -> str:
        return (
            f"A corridor of {self.length} cm with {self.min_towers} to {self.max_towers} towers on each side."
            f" The side with {self.rule} is correct."
        )

    @model_validator(mode="after")
    def _counts_can_differ(self) -> Self:
        if self.min_towers >= self.max_towers:
            raise ValueError(
                f"min_towers is {self.min_towers} and max_towers is {self.max_towers}, so no side can have "
                "more towers than the other. Make max_towers larger than min_towers."
            )
        return self

    @model_validator(mode="after")
    def _towers_fit(self) -> Self:
        needed = FIRST_TOWER + (self.max_towers - 1) * self.gap + 1 + self.delay
        if needed > self.length:
            raise ValueError(
                f"{self.max_towers} towers {self.gap} cm apart and a delay of {self.delay} cm need a length "
                f"of {needed} cm, but it is {self.length}. Raise length, or lower max_towers, gap or delay."
            )
        return self

    @model_validator(mode="after")
    def _time_suffices(self) -> Self:
        needed = self.length + STEPS_AFTER_STEM
        if needed > self.time_limit:
            raise ValueError(
                f"walking {self.length} cm, turning and walking an arm takes {needed} steps, but time_limit "
                f"is {self.time_limit}. Raise time_limit or lower length."
            )
        return self
