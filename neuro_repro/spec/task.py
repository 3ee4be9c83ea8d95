"""What every kind of task offers. Agents and analyses ask for these, never for a kind."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import lru_cache
from numbers import Real
from typing import Annotated, Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from pydantic import Field

from neuro_repro.files import Array, Arrays
from neuro_repro.spec.base import Count
from neuro_repro.spec.kinds import Kind

Env = gymnasium.Env[Array, Any]
TimeLimit = Annotated[Count, Field(le=1_000_000)]
CHANNELS_DRAWN, PROBED_STEPS = 6, 1000


class Moment(NamedTuple):
    """One step of play."""

    trial: int
    frame: Array
    info: dict[str, Any]
    action: int
    reward: float  # for that action
    next_info: dict[str, Any]


class Task(Kind):
    home = "tasks/*/task.py"
    played_variables: ClassVar[tuple[str, ...]] = ("action", "reward")  # in a recording of play
    trial_variables: ClassVar[dict[str, str]] = {}  # more of those, with their keys in a trial's last `info`
    main_variables: ClassVar[tuple[str, ...]] = ()  # what `manifold` and `tuning` take by default
    variable_units: ClassVar[dict[str, str]] = {}
    units_note: ClassVar[str] = ""  # those, for a caption
    outcomes: ClassVar[tuple[str, ...]] = ("success", "score")  # the keys of `outcome`
    turns: ClassVar[tuple[int, int] | None] = None  # the actions for left and right, if it ends in a choice
    pixel_statistics: ClassVar[tuple[float, float]] = (0, 1)  # mean and deviation, if they are known
    needs_every_pixel: ClassVar[bool] = True
    test_renderer: ClassVar[str] = ""  # what draws its `test_env`, for a caption

    time_limit: TimeLimit = 1000
    """Steps after which an episode is cut off."""

    @property
    @abstractmethod
    def actions(self) -> int: ...

    @property
    @abstractmethod
    def image_shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def make(self, seed: int) -> Env:
        """The environment of the run with this seed. Its last `info` has a `score` from 0 to 1."""

    @property
    def channels(self) -> int:
        return 1

    @property
    def dtype(self) -> str:
        return "float32"

    @property
    def divisor(self) -> float:
        """Agents divide the pixels by this."""
        return 1

    @property
    def has_few_patches(self) -> bool:
        """Whether its images share most patches, which the kernels then compute once."""
        return False

    @property
    def states(self) -> int:
        """How many there are, if it has an `mdp`."""
        return 0

    @property
    def has_few_states(self) -> bool:
        """Whether every state can be encoded at each update, and recorded once."""
        return False

    @property
    def track_length(self) -> float:
        """In the units of its `position`, if evidence is gathered along a track."""
        return 0

    @property
    def return_range(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def drawing(self) -> str:
        """For the terminal."""
        return f"{self.kind}: {self.actions} actions."

    @property
    def variables(self) -> tuple[str, ...]:
        """What a recording says of each state."""
        return _variables_in_random_play(self)

    def episode_length(self, epsilon: float) -> float:
        """For estimates of time. `epsilon` is the agent's share of random actions."""
        return min(self.time_limit, 100)

    def mdp(self, seed: int) -> Any:
        raise NotImplementedError(f"`{self.kind}` has no table of states")

    def batch(self, seed: int, names: Sequence[str]) -> Any:
        """Environments that step together faster than those of `make`, if it has such."""

    def test_env(self, seed: int) -> AbstractContextManager[Env]:
        """The environment in which saved agents are tested and recorded."""
        return closing(self.make(seed))

    def variables_at(self, moment: Moment) -> dict[str, Any]:
        return _numbers(moment.info) | {"action": moment.action, "reward": moment.reward}

    def outcome(self, last_info: dict[str, Any]) -> dict[str, Any]:
        return {"success": int(last_info["score"] > 0.5), "score": last_info["score"]}

    def changing_pixels(self) -> Array:
        """[rows, columns]: those that an encoder has to see."""
        return np.ones(self.image_shape, bool)

    def pictures(self, seed: int) -> Arrays:
        """Grey levels, or the names of a maze's cells, by title. In a title, {} stands for the phase."""
        with closing(self.make(seed)) as env:
            frame = env.reset(seed=0)[0].reshape(-1, *self.image_shape).astype(float)
        return {
            f"{{}}: channel {channel}": 255 * (image - image.min()) / (np.ptp(image) or 1)
            for channel, image in enumerate(frame[:CHANNELS_DRAWN])
        }

    def caption(self, seed: int) -> list[str]:
        """Sentences for the `pictures`."""
        return ["What the agent sees as an episode starts.", "Each channel spans black to white."]

    def floor_plan(self) -> tuple[Array, str]:
        """The names of the cells seen from above, and their caption."""
        raise NotImplementedError

    def check_trainable(self) -> None:
        """Raises a Mistake. Not asked of checkpoints, so that every stored agent opens."""

    def check_follows(self, previous: "Task") -> None:
        """Raises a Mistake if it cannot come after this task, of its own kind and size."""

    def shows_like(self, other: "Task") -> bool:
        """Whether one replay can hold the frames of both."""
        looks = [(t.kind, t.image_shape, t.channels, t.dtype, t.divisor, t.actions) for t in (self, other)]
        return looks[0] == looks[1]

    def warnings(self, rivals: Sequence["Task"], seeds: range) -> Iterator[str]:
        """`rivals` are the tasks of all conditions in its phase."""
        return iter(())


def _numbers(info: dict[str, Any]) -> dict[str, float]:
    return {
        name: float(value)
        for name, value in info.items()
        if isinstance(value, Real | np.bool_) and str(name).isidentifier()
    }


@lru_cache
def _variables_in_random_play(task: Task) -> tuple[str, ...]:
    random, found, has_ended = np.random.default_rng(0), dict[str, float](), True
    with closing(task.make(0)) as env:
        for step in range(PROBED_STEPS):
            if has_ended:
                _, info = env.reset(seed=step)
            found |= _numbers(info)
            _, _, terminated, truncated, info = env.step(random.integers(task.actions))
            has_ended = terminated or truncated
    return tuple(found)
