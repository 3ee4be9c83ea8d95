"""What every loss has, and the stand-in for one from a plug-in."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

from pydantic import Field

from neuro_repro.spec.base import Settings
from neuro_repro.spec.layers import Width
from neuro_repro.spec.plugin import Part, blamed


class Loss(Settings):
    weight: float = Field(ge=0)
    """The factor on this loss in the total. 0 turns it off."""


class OwnLoss(Loss):
    part: Part
    head: tuple[Width, ...] = Field((), max_length=16)


def blame_own(losses: Mapping[str, Loss]) -> AbstractContextManager[None]:
    """For a backward pass, which a plug-in's loss can spoil."""
    names = [loss.part.plugin.name for loss in losses.values() if isinstance(loss, OwnLoss)]
    return blamed(names[0]) if names else nullcontext()
