"""What a Gymnasium environment's observations and actions are, found by making it once."""

import sys
from contextlib import closing
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from neuro_repro.spec.base import Count, Mistake, Settings
from neuro_repro.tasks.gymnasium.trials import TrialEpisodes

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
    is_flattened: bool = False  # to a vector, whose entries count as channels of one pixel
    has_trials: bool = False
    best_return: float | None = None  # its registered threshold, if nothing else can score it


def _is_image(space: Any) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) in (2, 3)


@lru_cache
def examine(settings: "Gymnasium") -> Interface:
    with settings.blamed(), closing(settings.make_own()) as env:
        first, _ = env.reset(seed=0)
        observations, actions, key = env.observation_space, env.action_space, settings.image_key
        packages = [kind.__module__.partition(".")[0] for kind in type(env.unwrapped).__mro__]
        is_neurogym = isinstance(env, TrialEpisodes)
        package = sys.modules["minigrid" if "minigrid" in packages else packages[0]]
    if not isinstance(actions, spaces.Discrete):
        raise Mistake(f"the agents need discrete actions, and `{settings.id}` has {actions}")
    version = str(getattr(package, "__version__", ""))
    if isinstance(observations, spaces.Dict):
        images = [name for name, space in observations.items() if _is_image(space)]
        key = key or (images[0] if len(images) == 1 else None)
        if (key or images) and key not in observations.spaces:
            raise Mistake(
                f"set `image_key` to one of the observation's entries: {', '.join(observations.spaces)}"
            )
        observations = observations[key] if key else observations
    elif key:
        raise Mistake(f"the observations of `{settings.id}` are no dicts; remove this key", "image_key")
    shared: dict[str, Any] = {"key": key, "actions": int(actions.n), "version": version}
    shared |= {"has_trials": is_neurogym, "pays_by_speed": package.__name__ == "minigrid"}
    if not _is_image(observations):
        if not observations.is_np_flattenable:
            raise Mistake(
                f"`{settings.id}` gives {observations}, which has no fixed size. A plug-in can wrap it"
            )
        vector = spaces.flatdim(observations), 1, 1
        return Interface(
            **shared, channels_last=False, shape=vector, dtype="float32", white=1, is_flattened=True
        )
    box: Any = observations
    shape, bound = box.shape, float(max(abs(box.low.astype(float)).max(), box.high.max()))
    if package.__name__ == "minigrid" and np.max(first[key] if key else first) <= MINIGRID_CODES:
        bound = min(bound, MINIGRID_CODES)  # Its space says 255.
    axis = settings.channels_axis or ("last" if shape[-1] <= shape[0] else "first")
    last = len(shape) == 3 and axis == "last"
    return Interface(
        **shared,
        channels_last=last,
        shape=(shape[2], *shape[:2]) if last else (1, *shape)[-3:],
        dtype=str(observations.dtype),
        white=bound if 0 < bound <= LARGEST_BOUND else None,
    )
