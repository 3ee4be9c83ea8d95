"""Settings of any Gymnasium environment with images and discrete actions."""

import importlib
import sys
from contextlib import AbstractContextManager, closing, redirect_stdout
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from neuro_repro.errors import InputError
from neuro_repro.spec.base import Count, Mistake, Settings
from neuro_repro.spec.plugin import Part, Plugin, blamed

# Only these are imported for an id. Gymnasium's own `module:id` would let any file run any module.
PACKAGES = {"MiniGrid-": "minigrid", "BabyAI-": "minigrid", "ALE/": "ale_py"}
MINIGRID_CODES = 10
LARGEST_BOUND = 65_535  # Beyond 16 bits, a bound only says how large the type's numbers can be.


class Interface(Settings):
    """What was found by making the environment once, so that a checkpoint opens without it."""

    key: str | None
    channels_last: bool
    shape: tuple[Count, Count, Count]  # channels, rows, columns
    dtype: Annotated[str, Field(pattern=r"^(u?int|float)\d+$|^bool$")]
    actions: Count
    version: str  # of its package
    # Whether unequal rewards at its endings all mean success. Checkpoints of format 1 took that for granted.
    pays_by_speed: bool = True
    white: float | None = None  # the largest size of a pixel, if that is known


class ImageTask(Settings):
    image_key: str | None = None
    """If observations are dicts, the entry that holds the image. The default is the only image."""
    channels_axis: Literal["first", "last"] | None = None
    """Where an image has its channels. The default is the shorter of those two axes."""
    white: float | None = Field(None, gt=0)
    """Pixels are divided by this. The default is the bound that the observation space gives, or 1 if it has
    none; for Minigrid's codes it is 10."""
    time_limit: Annotated[Count, Field(le=1_000_000)] = 1000
    """Steps after which an episode is cut off, unless the environment has a shorter limit."""
    best_return: float | None = None
    """With this, an episode's score is its return, on a scale from `worst_return` to here. Otherwise it is
    `success` or `is_success` in `info`, or lacking those, whether it terminated with a positive reward."""
    worst_return: float = 0.0
    """The return that scores 0."""

    @model_validator(mode="after")
    def _is_a_scale(self) -> Self:
        if self.best_return is None and self.worst_return:
            raise Mistake("this needs a `best_return` too; add it", "worst_return")
        if self.best_return is not None and self.best_return <= self.worst_return:
            raise Mistake(f"it must lie above `worst_return`, {self.worst_return:g}", "best_return")
        return self


class Gym(ImageTask):
    """Any Gymnasium environment with images and discrete actions."""

    return_range: ClassVar[tuple[float, float]] = (-np.inf, np.inf)

    kind: Literal["gymnasium"] = "gymnasium"
    """The kind of environment."""
    id: str
    """Its registered name. Minigrid's and ALE's are found if installed; a plug-in can register others."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keywords for `gymnasium.make`."""
    registered_by: SkipJsonSchema[Plugin | None] = None
    part: SkipJsonSchema[Part | None] = None
    interface: SkipJsonSchema[Interface | None] = None

    @property
    def found(self) -> Interface:
        return self.interface or examine(self)

    @property
    def channels(self) -> int:
        return self.found.shape[0]

    @property
    def image_shape(self) -> tuple[int, int]:
        return self.found.shape[1:]

    @property
    def actions(self) -> int:
        return self.found.actions

    @property
    def divisor(self) -> float:
        return self.white or self.found.white or (255 if self.found.dtype == "uint8" else 1)

    @property
    def drawing(self) -> str:
        channels, rows, columns = self.found.shape
        return (
            f"{self.id}: {self.actions} actions, and images of {rows}x{columns} with {channels} channel(s)."
        )

    def blamed(self) -> AbstractContextManager[None]:
        """Wraps each call of the environment, which is not our code."""
        plugin = self.part.plugin if self.part else self.registered_by
        return blamed(plugin.name if plugin else self.id)

    def make(self) -> gymnasium.Env[Any, Any]:
        if plugin := self.part.plugin if self.part else self.registered_by:
            plugin.register()
        if self.part:
            with self.blamed():
                env = self.part.build().make()
            if not isinstance(env, gymnasium.Env):
                raise InputError(f"{self.part.plugin.name}: `make` must return a gymnasium.Env, not {env!r}.")
            return env
        for prefix, package in PACKAGES.items():
            if self.id.startswith(prefix):
                try:
                    with redirect_stdout(None):  # pygame's greeting
                        importlib.import_module(package)
                except ImportError:
                    raise InputError(f"{self.id} needs a package: pip install {package}") from None
        if self.id not in gymnasium.registry:  # which also keeps out `module:id`
            guess = "".join(
                f" Did you mean `{id}`?" for id in get_close_matches(self.id, gymnasium.registry, 1)
            )
            raise InputError(
                f"no environment is registered as `{self.id}`.{guess} "
                "If a package of yours registers it, import that in a file, and name the file as `plugin`."
            )

        try:
            return gymnasium.make(self.id, **self.options)
        except Exception as error:  # Each environment refuses options in its own way.
            raise InputError(f"`{self.id}` cannot be made ({type(error).__name__}: {error}).") from error


def is_stock(id: str) -> bool:
    """Whether it is there without any plug-in."""
    entry_point = getattr(gymnasium.registry.get(id), "entry_point", None)
    return id.startswith(tuple(PACKAGES)) or str(entry_point).startswith(("gymnasium.", "neuro_repro."))


def _is_image(space: Any) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) in (2, 3)


@lru_cache
def examine(settings: Gym) -> Interface:
    with settings.blamed(), closing(settings.make()) as env:
        first, _ = env.reset(seed=0)
        observations, actions, key = env.observation_space, env.action_space, settings.image_key
        packages = [kind.__module__.partition(".")[0] for kind in type(env.unwrapped).__mro__]
        package = sys.modules["minigrid" if "minigrid" in packages else packages[0]]
    if not isinstance(actions, spaces.Discrete):
        raise Mistake(f"the agents need discrete actions, and `{settings.id}` has {actions}")
    if isinstance(observations, spaces.Dict):
        images = [name for name, space in observations.items() if _is_image(space)]
        key = key or (images[0] if len(images) == 1 else None)
        if key not in images:
            raise Mistake(
                f"set `image_key` to one of the observation's images: {', '.join(images) or '(none)'}"
            )
        observations = observations[key]
    elif key:
        raise Mistake(f"the observations of `{settings.id}` are no dicts; remove this key", "image_key")
    if not _is_image(observations):
        raise Mistake(
            f"the agents need images, and `{settings.id}` gives {observations}. A plug-in can wrap it"
        )
    box: Any = observations
    shape, bound = box.shape, float(max(abs(box.low.astype(float)).max(), box.high.max()))
    if package.__name__ == "minigrid" and np.max(first[key] if key else first) <= MINIGRID_CODES:
        bound = min(bound, MINIGRID_CODES)  # Its space says 255.
    axis = settings.channels_axis or ("last" if shape[-1] <= shape[0] else "first")
    last = len(shape) == 3 and axis == "last"
    return Interface(
        key=key,
        channels_last=last,
        shape=(shape[2], *shape[:2]) if last else (1, *shape)[-3:],
        dtype=str(observations.dtype),
        actions=int(actions.n),
        version=str(getattr(package, "__version__", "")),
        pays_by_speed=package.__name__ == "minigrid",
        white=bound if 0 < bound <= LARGEST_BOUND else None,
    )
