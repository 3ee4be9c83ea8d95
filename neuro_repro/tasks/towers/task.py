"""The accumulating-towers task. Distances are in centimetres.

Its other modules load numba, so they are imported where they are used.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neuro_repro.files import Array, Arrays
from neuro_repro.spec.base import Count, Index, Mistake, Reward, Settings
from neuro_repro.spec.task import Env, Moment, Task, TimeLimit
from neuro_repro.streams import stream
from neuro_repro.workers import report

FORWARD, TURN_LEFT, TURN_RIGHT = range(3)
WALL_GREY = 80
FRAMES_REMEMBERED = 70_000
HAS_PYBULLET = bool(find_spec("pybullet"))
WITHOUT_PYBULLET = (
    "PyBullet is not installed, so the ray caster draws tests and recordings. Published results use PyBullet."
)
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


class Towers(Task):
    """Walk down a corridor, then turn to the side on which more towers appeared."""

    actions: ClassVar[int] = 3
    image_shape: ClassVar[tuple[int, int]] = (60, 60)
    dtype: ClassVar[str] = "uint8"
    divisor: ClassVar[float] = 255
    has_few_patches: ClassVar[bool] = True
    variables: ClassVar[tuple[str, ...]] = ("evidence", "position", "luminance", "in_arms", "heading")
    played_variables = ("action",)
    trial_variables: ClassVar[dict[str, str]] = {"choice": "choice", "outcome": "success"}
    main_variables = ("evidence", "position", "luminance")
    variable_units: ClassVar[dict[str, str]] = {
        "evidence": "towers",
        "position": "cm",
        "luminance": "grey level",
    }
    units_note = "Position is in cm and luminance in grey levels. "
    outcomes = ("success", "choice", "left_towers", "right_towers")
    turns = (TURN_LEFT, TURN_RIGHT)
    pixel_statistics = (WALL_GREY / 255, 0.25)
    needs_every_pixel = False
    test_renderer = "PyBullet" if HAS_PYBULLET else "the ray caster"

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

    time_limit: TimeLimit = 1000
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
    def track_length(self) -> float:
        return self.length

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

    def check_trainable(self) -> None:
        if self.rewards.wrong > self.rewards.correct:
            other = "fewer" if self.rule == "more" else "more"
            message = f"`wrong` pays more than `correct`. To reverse the task, write `rule: {other}` instead"
            raise Mistake(message, "env", "rewards")
        if max(self.rewards.overturn, self.rewards.back_wall) > 0:
            message = "paying for a mistake makes it better never to choose; write 0 or less"
            raise Mistake(message, "env", "rewards")

    def make(self, seed: int, renderer: str = "raycast", frames_remembered: int = 0) -> Env:
        from neuro_repro.tasks.towers.env import TowersEnv

        return TowersEnv(renderer, frames_remembered=frames_remembered, **self.model_dump())

    def batch(self, seed: int, names: Sequence[str]) -> Any:
        from neuro_repro.tasks.towers.batch import TowersBatch

        return TowersBatch(self, [stream(seed, name) for name in names])

    def test_env(self, seed: int) -> AbstractContextManager[Env]:
        """In PyBullet. It stays open, since drawing is slow and the next agent meets the same scenes."""
        if not HAS_PYBULLET:
            report(WITHOUT_PYBULLET)
            return super().test_env(seed)
        if self not in _open:
            if _open:
                _open.popitem()[1].close()
            _open[self] = self.make(seed, "pybullet", FRAMES_REMEMBERED)
        return nullcontext(_open[self])

    def warnings(self, rivals: Sequence[Task], seeds: range) -> Iterator[str]:
        if not HAS_PYBULLET:
            yield WITHOUT_PYBULLET

    def variables_at(self, moment: Moment) -> dict[str, Any]:
        known = moment.info | {"luminance": moment.frame.mean(), "action": moment.action}
        return {name: known[name] for name in (*self.variables, *self.played_variables)}

    def outcome(self, last_info: dict[str, Any]) -> dict[str, Any]:
        return {key: int(last_info[key]) for key in self.outcomes}

    def pictures(self, seed: int) -> Arrays:
        env = self.make(seed)
        frames = [env.reset(seed=0)[0], *(env.step(FORWARD)[0] for _ in range(self.length))]
        views = {"at the start": frames[0], "beside a tower": max(frames, key=lambda frame: frame.sum())}
        return {
            f"{{}}: {view}": frame[..., 0] for view, frame in (views | {"near the arms": frames[-5]}).items()
        }

    def caption(self, seed: int) -> list[str]:
        rule = f"It is rewarded for turning, at the end, to the side that had {self.rule} towers."
        return ["What the agent sees.", rule]

    def floor_plan(self) -> tuple[Array, str]:
        from neuro_repro.tasks.towers.scene import cells_from_above

        env: Any = self.make(0)
        env.reset(seed=0)
        note = (
            f"One trial; cells are 1 cm, left is at the top. A tower shows from {self.visibility} cm ahead."
        )
        return cells_from_above(env.towers), note


_open: dict[Towers, Env] = {}
