"""What a Gymnasium environment's observations and actions are, found by making it once."""

import sys
from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from neuro_repro.spec.base import Count, Mistake, Settings

if TYPE_CHECKING:
    from neuro_repro.tasks.gymnasium.task import Gymnasium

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


def _is_image(space: Any) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) in (2, 3)


@lru_cache
def examine(settings: "Gymnasium") -> Interface:
    with settings.blamed(), closing(settings.make_own()) as env:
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
